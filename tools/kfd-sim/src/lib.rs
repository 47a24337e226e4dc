//! A simulated AMD GPU kernel driver (KFD), for running the real HSA runtime without a GPU.
//!
//! Preloaded into a process, this library answers for `/dev/kfd`, the render nodes and the
//! topology in sysfs, and plays the GPU's packet processors and copy engines on a thread.
//! Kernels run on `kfd-emulator`. The command in `bin` carries the library, and preloads it:
//!
//! ```sh
//! kfd-sim --gpu gfx1100,gfx90a -- rocminfo
//! ```
//!
//! Tests steer it through the `kfd-sim-control` crate.
#![cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]

mod allocations;
mod allow;
mod backing;
mod batches;
mod build_script;
mod checker;
mod clock;
mod config;
mod control;
mod copy_failures;
mod driver;
mod engine;
mod errno;
mod events;
mod gpu;
mod hooks;
mod ioctl;
mod memory;
mod mistakes;
mod model;
mod tool;
mod topology;
mod visibility;

/// Writes a line to standard error. Unlike `eprintln!`, it cannot panic inside the host program.
fn report(message: impl std::fmt::Display) {
    use std::io::Write;
    let _ = std::io::stderr().write_all(format!("kfd-sim: {message}\n").as_bytes());
}

/// Why locks are unwrapped: a panic in a hook or on the engine's thread aborts the process.
const NEVER_POISONED: &str = "a panic in the simulator aborts";
