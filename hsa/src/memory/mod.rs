//! Buffers, and copies between them.

mod address;
mod adopt;
mod allocation;
mod buffer;
mod copy;
mod create;
mod fill;
mod kind;
mod parts;
mod place;
mod rectangle;
mod refused;
mod slice;
mod span;
mod staging;
mod storage;
mod transfer;

pub use address::Address;
pub(crate) use allocation::Allocation;
pub use buffer::{Buffer, HostBuffer, PinnedBuffer};
pub use kind::{Device, Host, HostMemory, Memory, Pinned};
pub(crate) use place::Place;
pub use rectangle::Rectangle;
pub use refused::Refused;
pub use slice::{Slice, SliceMut};
pub(crate) use span::same_length;
pub(crate) use staging::{download, upload, zeroed_vec};
pub(crate) use storage::Storage;
pub(crate) use transfer::{enable_copy_profiling, has_unfinished_copies};
