//! Memory that GPUs can reach, and copies.

mod allocation;
mod copy;
mod lock;
mod pointer;

pub use allocation::{Allocation, AllocationFlags};
pub use copy::{AsyncCopy, Pitched, RectCopy};
pub use lock::LockedMemory;
pub use pointer::{PointerInfo, PointerKind};
