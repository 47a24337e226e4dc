//! Buffers, and copies between them.

mod allocation;
mod buffer;
mod copy;
mod create;
mod slice;
mod staging;
mod storage;

pub(crate) use allocation::{Allocation, Place};
pub use buffer::{Buffer, Device, Host, HostBuffer, HostMemory, Memory, Pinned, PinnedBuffer};
pub(crate) use copy::{enable_copy_profiling, has_unfinished_copies};
pub use slice::{Address, Slice, SliceMut};
pub(crate) use staging::{download, upload};
pub(crate) use storage::Storage;
