//! The command: runs a program on a simulated GPU.

mod llvm;
mod preload;

use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Result, ensure};
use clap::Parser;
use kfd_sim_rocm::process::CommandExt;
use kfd_sim_rocm::{Options, Rocm, cache, cargo};

static LIBRARY: &[u8] = kfd_sim_embed::library!();

/// Runs a program on a simulated AMD GPU, with the installed ROCm or else a fetched one.
#[derive(Debug, Parser)]
#[command(name = "kfd-sim", version)]
struct Arguments {
    #[command(flatten)]
    options: Options,
    /// Be the emulator's disassembler
    #[arg(long, hide = true, exclusive = true)]
    serve_llvm: bool,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let outcome = if arguments.serve_llvm {
        llvm::serve().map(|()| ExitCode::SUCCESS)
    } else {
        command(&arguments.options).and_then(|mut command| command.hand_over())
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("kfd-sim: {error:#}");
        ExitCode::FAILURE
    })
}

fn command(options: &Options) -> Result<Command> {
    ensure!(
        cfg!(all(
            target_os = "linux",
            target_arch = "x86_64",
            target_env = "gnu"
        )),
        "the simulated driver runs only on x86-64 Linux with glibc"
    );
    let (rocm, this) = (
        options.release(Rocm::installed_or_fetched)?,
        env::current_exe()?,
    );
    let library = cache::derived("library", &this, ".so", |file| {
        Ok(fs::write(file, LIBRARY)?)
    })?;

    if cargo::is_cargo(&options.command) {
        let (mut cargo, runner) =
            cargo::with_runner(&options.command, &this, &options.arguments(&rocm))?;
        rocm.select_for(&mut cargo);
        // Cargo gives build scripts no runner, and without ours they could not load this Comgr.
        if rocm.c_library.is_some() {
            preload::add(cargo.env("KFD_SIM_BUILD_RUNNER", runner), &library)?;
        }
        return Ok(cargo);
    }

    let mut command = rocm.command(&options.command[0])?;
    command.args(&options.command[1..]);
    command.env_remove("KFD_SIM_BUILD_RUNNER");
    if !options.gpu.is_empty() {
        command.env("KFD_SIM_GPUS", options.gpu.join(","));
    } else if env::var_os("KFD_SIM_GPUS").is_none_or(|it| it.is_empty()) {
        command.env("KFD_SIM_GPUS", rocm.default_gpu());
    }
    if options.skip_kernels {
        command.env("KFD_SIM_KERNELS", "skip");
    }
    command.env("KFD_SIM_COMMAND", rocm.runnable(&this)?);
    let linked = preload::linked_libraries(&rocm, command.get_program());
    for library in [library].iter().chain(&linked) {
        preload::add(&mut command, library)?;
    }
    Ok(command)
}
