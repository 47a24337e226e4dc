//! Submitted work: naming it, waiting for it, and making other work wait for it.

pub(crate) mod barrier;
pub(crate) mod completion;
pub(crate) mod item;
pub(crate) mod job;
pub(crate) mod usage;
