//! Just enough of AMD's own runtimes to serve as peers in tests and benchmarks.

pub mod bench;
mod call;
mod hip;
pub mod hiprtc;
pub mod opencl;

pub use hip::{Function, Graph, Hip, Size, argument};
