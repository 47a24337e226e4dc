//! Runs AMD GPU machine code for `kfd-sim`, the simulated driver.
//!
//! ```sh
//! cargo xtask sim --emulate --gpu gfx90a -- cargo test
//! ```
//!
//! LLVM disassembles each page of code once, in a helper process (`llvm`). `isa` turns each
//! line of assembly into a closure, so no encoding is written here and all GPUs share one set of
//! meanings. `dispatch` runs a kernel's waves in turns, and returns to the driver about every
//! millisecond, so that a kernel which waits holds up nothing else.
#![cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]

mod code;
mod dispatch;
mod exports;
mod failure;
mod isa;
mod llvm;
mod memory;
mod simd;
mod source_line;
mod start;
mod target;
mod wave;
