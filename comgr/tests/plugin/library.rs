//! A shared library that builds kernels, as a Python extension would.

use comgr::{Build, Error, Source};

/// Builds a kernel, with an option that ends LLVM's process or without.
///
/// Returns 0 for success, 1 if the worker exited, and 2 if none could start.
#[unsafe(no_mangle)]
pub extern "C" fn build(is_fatal: bool) -> i32 {
    let options = ["-mllvm", "-no-such"].into_iter().filter(|_| is_fatal);
    let build = Build::new(Source::opencl("k.cl", "kernel void k() {}")).options(options);
    match build.target("gfx900".parse().unwrap()).executable() {
        Ok(_) => 0,
        Err(Error::Worker(error)) if error.exit_status().is_some() => 1,
        Err(error) if error.to_string().contains("Comgr::load()?.build(") => 2,
        Err(error) => panic!("{error}"),
    }
}
