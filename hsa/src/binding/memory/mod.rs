//! Memory that GPUs can reach, and copies.

mod allocation;
mod copy;
#[cfg(unix)]
mod dma_buf;
mod hints;
mod ipc;
mod lock;
mod notes;
mod pointer;
mod svm;
mod vmem;

pub use allocation::{Allocation, AllocationFlags};
pub use copy::{AsyncCopy, Pitched, RectCopy};
#[cfg(unix)]
pub use dma_buf::DmaBufMemory;
pub use ipc::{IpcMemory, IpcMemoryHandle};
pub use lock::LockedMemory;
pub use pointer::{PointerInfo, PointerKind};
pub use svm::{Advice, SvmMemory, SvmState};
pub use vmem::{AddressRange, Mapping, PhysicalMemory};
