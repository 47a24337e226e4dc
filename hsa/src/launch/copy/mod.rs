//! Moving bytes: on a copy engine, through staging buffers, or on a thread of ours.

pub(crate) mod engine;
pub(crate) mod fill;
pub(crate) mod place;
pub(crate) mod rows;
pub(crate) mod schedule;
pub(crate) mod staging;
