//! Setup for the hidden lines of the documentation's examples, so that they all run.
//!
//! The kernels are in `samples.cl`. Each function panics if it fails.
#![cfg(feature = "launch")]

use std::sync::LazyLock;
use std::{env, fs};

use comgr::{Build, Source, TargetId};
use hsa::{Agent, Completion, Executable, Grid, Kernel, Queue, Runtime};
use tempfile::TempDir;

const SOURCE: &str = include_str!("samples.cl");

/// The first GPU.
pub fn gpu() -> Agent {
    Runtime::get().unwrap().first_gpu().unwrap()
}

/// A new queue on that GPU.
pub fn queue() -> Queue {
    gpu().queue().build().unwrap()
}

/// Compiles OpenCL 2.0 for that GPU. The loader may be left to define symbols.
pub fn compile(source: &str) -> Vec<u8> {
    compile_for(gpu().target().unwrap(), source)
}

fn compile_for(target: TargetId, source: &str) -> Vec<u8> {
    let build = Build::new(Source::opencl("samples.cl", source)).standard("CL2.0");
    let build = build.option("-Wl,--warn-unresolved-symbols");
    build.target(target).executable().unwrap().into_bytes()
}

/// The kernels, compiled for that GPU.
pub fn code() -> &'static [u8] {
    static CODE: LazyLock<Vec<u8>> = LazyLock::new(|| compile(SOURCE));
    &CODE
}

/// The kernels, loaded.
pub fn program() -> Executable {
    // SAFETY: we compiled the code.
    unsafe { gpu().load(code()) }.unwrap()
}

/// One of the kernels.
pub fn kernel(name: &str) -> Kernel {
    program().kernel(name).unwrap()
}

/// A launch that does nothing.
pub fn launch_nothing(queue: &Queue) -> Completion {
    let nothing = kernel("nothing");
    // SAFETY: the kernel is empty.
    unsafe { queue.launch(&nothing).grid(Grid::SINGLE).submit() }.unwrap()
}

/// Submits `saxpy` for 1,024 elements, in groups of 64, with a factor of 2.
pub fn launch_saxpy(queue: &Queue) -> Completion {
    let saxpy = kernel("saxpy");
    let [x, mut y] = [(); 2].map(|()| gpu().zeroed::<f32>(1024).unwrap());
    let launch = queue.launch(&saxpy).grid(Grid::covering(1024, 64).unwrap());
    // SAFETY: each work-item touches one element of each buffer.
    unsafe { launch.arg(2.0f32).arg(&x).arg(&mut y).submit() }.unwrap()
}

/// The kernels, compiled for gfx90a.
pub fn code_for_gfx90a() -> Vec<u8> {
    compile_for("gfx90a".parse().unwrap(), SOURCE)
}

/// Moves the process to a new folder that has this file, until the result is dropped.
/// Examples share a process unless they are marked `standalone_crate`.
#[must_use]
pub fn file(name: &str, bytes: impl AsRef<[u8]>) -> TempDir {
    let folder = TempDir::new().unwrap();
    env::set_current_dir(&folder).unwrap();
    fs::write(name, bytes).unwrap();
    folder
}
