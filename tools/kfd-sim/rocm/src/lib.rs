//! Finds or fetches a ROCm release, and runs programs on it. `kfd-sim` and `xtask` share this.
#![allow(missing_docs, clippy::missing_errors_doc, reason = "not public API")]

pub mod cache;
pub mod cargo;
pub mod fetch;
mod options;
pub mod process;
pub mod release;
mod rocm;

pub use options::Options;
pub use rocm::{PROCESSORS, Rocm};
