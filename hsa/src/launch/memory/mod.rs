//! Buffers, and copies between them.

mod adopt;
pub(crate) mod block;
pub(crate) mod buffer;
mod chunks;
mod copy;
mod create;
pub(crate) mod exposure;
mod fill;
pub(crate) mod growable;
pub(crate) mod kind;
pub(crate) mod managed;
mod parts;
pub(crate) mod rectangle;
pub(crate) mod refused;
pub(crate) mod sharing;
pub(crate) mod slice;
pub(crate) mod span;
mod staged;
pub(crate) mod storage;
