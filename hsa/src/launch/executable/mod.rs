//! Code that is loaded on a GPU.

pub(crate) mod global;
pub(crate) mod kernel;
pub(crate) mod loaded;
pub(crate) mod loader;
mod managed;
mod module;
mod select;
mod target;
