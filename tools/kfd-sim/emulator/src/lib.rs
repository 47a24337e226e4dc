//! Runs AMD GPU machine code for `kfd-sim`, the simulated driver.
//!
//! LLVM disassembles each page of code once, in a helper process (`llvm`). `isa` turns each
//! line of assembly into closures over 32 lanes, so all GPUs share one set of meanings. `dispatch`
//! runs a kernel's work-groups in turn, or in `parallel` where that gives the same results, and
//! returns to the driver about every millisecond, so that a kernel which waits holds up nothing
//! else. The `checker` looks for mistakes meanwhile.
#![cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]

mod checker;
mod code;
mod device;
mod dispatch;
mod failure;
mod group;
mod isa;
mod llvm;
mod memory;
mod mode;
mod parallel;
mod report;
mod runner;
mod simd;
mod source_line;
mod start;
mod target;
mod trace;
mod wave;

pub use checker::{Allocation, Allocator, Check, Checks, Origin};
pub use device::{Argument, Atomics, Device, Launch, Loan, Region, Status, Touch};
pub use dispatch::Dispatch;
pub use source_line::find_code_objects;
