//! Just enough of AMD's own runtimes to serve as peers in tests and benchmarks.
#![allow(clippy::missing_errors_doc, reason = "tests only pass the errors on")]

pub mod bench;
mod call;
mod hip;
pub mod hiprtc;
pub mod opencl;

pub use hip::{Function, Graph, Hip, Size, argument};
