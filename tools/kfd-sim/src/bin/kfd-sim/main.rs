//! The command: runs a program on a simulated GPU.

#[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
#[path = "../../allow.rs"]
#[expect(dead_code, reason = "the command only parses the list")]
mod allow;
mod llvm;
mod preload;
#[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
mod supervise;

use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::Result;
use clap::Parser;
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
        run(&arguments.options)
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("kfd-sim: {error:#}");
        ExitCode::FAILURE
    })
}

#[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
fn run(options: &Options) -> Result<ExitCode> {
    let inherited = env::var(allow::VARIABLE).ok();
    let allowed = Vec::from_iter(inherited.iter().chain(&options.allow).map(String::as_str));
    let allowed = allowed.join(",");
    allow::Allowed::parse(&allowed)?;
    let mut command = command(options)?;
    command.env(allow::VARIABLE, allowed);
    supervise::run(command)
}

#[cfg(not(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu")))]
fn run(_: &Options) -> Result<ExitCode> {
    anyhow::bail!("the simulated driver runs only on x86-64 Linux with glibc")
}

fn command(options: &Options) -> Result<Command> {
    let (rocm, this) = (
        options.release(Rocm::installed_or_fetched)?,
        env::current_exe()?,
    );
    let library = cache::derived("library", &this, ".so", |file| {
        Ok(fs::write(file, LIBRARY)?)
    })?;

    if cargo::is_cargo(&options.command) {
        // Cargo would split a kernel's name at its spaces, and the variable passes the list on.
        let mut arguments = options.arguments(&rocm);
        arguments.retain(|it| !it.starts_with("--allow="));
        let (mut cargo, runner) = cargo::with_runner(&options.command, &this, &arguments)?;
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
