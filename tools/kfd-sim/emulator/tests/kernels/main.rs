//! Runs compiled kernels on every GPU of the machine, at each of its wave sizes.
//!
//! Piglit covers OpenCL's library. These cover what it lacks, and the emulator's own promises.
#![cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]

mod arithmetic;
mod atomics;
mod cross_lane;
mod failures;
mod instructions;
mod matrix;
mod memory;
mod mistakes;
mod snippets;
mod start;
mod support;
mod threads;
mod waiting;
