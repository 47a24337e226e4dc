//! The project's development tasks: `cargo xtask --help`.

mod artifacts;
mod bench;
mod bindings;
mod capture;
mod demo;
mod install;
mod llvm;
mod release_check;
mod released;
mod rocm;
mod sim;
mod suites;
mod table;
mod test;
mod with;
mod workspace;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

/// The project's development tasks. Each fetches what it needs into `.rocm`.
#[derive(Debug, Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Compiles a kernel and launches it, on a GPU or else on the emulator
    Demo(demo::Args),
    /// Checks formatting, clippy, docs and generated code, then tests on every release
    Test(test::Args),
    /// Measures each benchmark beside its peer
    Bench(bench::Args),
    /// Regenerates the -sys crates from the headers of every release
    Bindgen(bindings::Args),
    /// Runs a program on a ROCm release
    With(with::Args),
    /// Runs a program on a ROCm release and a simulated GPU, as kfd-sim does
    Sim(kfd_sim_rocm::Options),
    /// Runs the tests of ggml, rocRAND and rocBLAS, and Triton's kernels, on the emulator
    Suites(suites::Args),
    /// Checks the released API, features, the oldest Rust, Windows and packaging
    ReleaseCheck(release_check::Args),
}

fn main() -> ExitCode {
    // Before any build can replace the file.
    workspace::xtask();
    // SAFETY: there is no other thread yet.
    unsafe {
        std::env::set_var(
            kfd_sim_rocm::cache::VARIABLE,
            workspace::root().join(".rocm"),
        )
    };
    run(Task::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(task: Task) -> Result<ExitCode> {
    match task {
        Task::Test(args) => return test::run(&args),
        Task::With(args) => return with::run(&args),
        Task::Sim(args) => return sim::run(&args),
        Task::Suites(args) => return suites::run(&args),
        Task::Demo(args) => demo::run(&args)?,
        Task::Bench(args) => bench::run(&args)?,
        Task::Bindgen(args) => return bindings::run(&args),
        Task::ReleaseCheck(args) => release_check::run(&args)?,
    }
    Ok(ExitCode::SUCCESS)
}
