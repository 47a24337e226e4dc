//! The C API, made safe: one type for each handle, and one method for each call.
//!
//! It has no policy. Unasked, it starts no thread, gives ROCr no handler, and pools nothing. Only
//! what is exported here is visible outside, so the layer on top has no more than any user has.

mod address;
mod agent;
mod attribute;
mod cache;
mod call;
mod callback;
mod clock;
mod detect;
mod error;
mod event;
mod executable;
mod extension;
mod fault;
mod feature;
mod handle;
mod image;
mod implicit;
mod isa;
mod lease;
mod memory;
mod packet;
mod pool;
mod process;
mod queue;
mod region;
mod release;
mod runtime;
mod served;
mod signal;
mod status;
mod table;
mod timing;
pub mod tool;
mod visible;

pub use address::Address;
pub use agent::{Agent, DeviceKind};
pub use cache::Cache;
pub use error::{ImageProblem, RuntimeError};
pub use event::SystemEvent;
pub use executable::*;
pub use extension::{Extension, ExtensionTable};
pub use fault::{FaultReason, GpuFault};
pub use feature::Feature;
pub use handle::Borrowed;
pub use image::*;
pub use implicit::ImplicitArgs;
pub use isa::{Isa, Wavefront};
pub use memory::*;
pub use packet::{Command, FenceScope, KernelDispatch, Packet};
pub use pool::{MemoryFlags, MemoryPool, PoolAccess, Segment};
pub use queue::*;
pub use region::Region;
pub use release::Release;
pub use runtime::Runtime;
pub use signal::*;
pub use status::Status;
pub use timing::Timestamps;
