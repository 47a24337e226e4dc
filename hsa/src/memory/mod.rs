//! Buffers, and copies between them.

mod address;
mod adopt;
mod allocation;
mod buffer;
mod copy;
mod create;
mod fill;
mod parts;
mod rectangle;
mod slice;
mod staging;
mod storage;
mod transfer;

pub use address::Address;
pub(crate) use allocation::{Allocation, Place};
pub use buffer::{Buffer, Device, Host, HostBuffer, HostMemory, Memory, Pinned, PinnedBuffer};
pub use parts::Refused;
pub use rectangle::Rectangle;
pub use slice::{Slice, SliceMut};
pub(crate) use staging::{download, upload};
pub(crate) use storage::Storage;
pub(crate) use transfer::{enable_copy_profiling, has_unfinished_copies};
