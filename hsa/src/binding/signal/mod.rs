//! Signals: 64-bit values that the host and GPUs update and wait on.

mod group;
mod ipc;
mod owned;
mod value;
mod wait;

pub use group::SignalGroup;
pub use ipc::IpcSignalHandle;
pub use owned::Signal;
pub use value::SignalRef;
pub use wait::Condition;
