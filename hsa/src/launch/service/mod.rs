//! What kernels ask of the host through hidden arguments: `printf`, `assert` and `malloc`.
//!
//! A `Queue` gets its services when a kernel first declares one. One thread answers its hostcalls
//! while kernels run, and prints each printf buffer after its launch. No other thread runs the sink.

mod float;
mod format;
pub(crate) mod grid;
mod hostcall;
pub(crate) mod kind;
mod message;
mod opencl;
pub(crate) mod output;
mod printf;
pub(crate) mod protocols;
pub(crate) mod provide;
mod records;
pub(crate) mod server;
mod shared;
pub(crate) mod state;
