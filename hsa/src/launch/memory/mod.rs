//! Buffers, and copies between them.

mod adopt;
pub(crate) mod block;
pub(crate) mod buffer;
mod copy;
mod create;
mod fill;
pub(crate) mod kind;
mod parts;
pub(crate) mod rectangle;
pub(crate) mod refused;
pub(crate) mod slice;
pub(crate) mod span;
pub(crate) mod storage;
