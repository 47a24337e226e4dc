//! Launches that are checked and encoded once, and submitted many times.

pub(crate) mod kept;
pub(crate) mod recording;
mod replay;
mod step;
mod summary;
mod transfer;
