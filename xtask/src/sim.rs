//! `cargo xtask sim`: runs a program on the simulated driver.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, iter};

use anyhow::{Context, Result, ensure};

use crate::process::CommandExt;
use crate::rocm::{PROCESSORS, Rocm};
use crate::{runner, workspace};

const EMULATOR: &str = "libkfd_emulator.so";

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The release, such as 6.3.3, 7.2, sid or installed [default: 6.3.3]
    #[arg(long, value_name = "RELEASE")]
    rocm: Option<String>,
    /// A GPU to simulate; repeat it for several [default: gfx1100, or gfx1030 if ROCr is too old]
    #[arg(long, value_parser = PROCESSORS, ignore_case = true, value_delimiter = ',')]
    gpu: Vec<String>,
    /// Run kernels' instructions on the emulator; without this, a launch does nothing
    #[arg(long)]
    emulate: bool,
    /// The simulator is built already, as it is when Cargo starts xtask as its runner
    #[arg(long, hide = true)]
    built: bool,
    /// The program and its arguments; for `cargo`, what it builds runs on the simulator
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let rocm = Rocm::select(args.rocm.as_deref())?;
    ensure!(
        rocm.hsa.is_some(),
        "the {} release has no HSA runtime to run on the simulator",
        rocm.name
    );
    let gpus = args.gpu.join(",").to_lowercase();
    for gpu in gpus.split_terminator(',') {
        ensure!(
            rocm.processors.contains(&gpu),
            "the {} release is older than {gpu}; choose another --gpu or a newer --rocm",
            rocm.name
        );
    }

    let simulator = if args.built {
        Simulator::built()?
    } else {
        Simulator::build(args.emulate)?
    };
    if runner::is_cargo(&args.command) {
        let mut runner = vec!["sim", "--built", "--rocm", rocm.name];
        if !gpus.is_empty() {
            runner.extend(["--gpu", &gpus]);
        }
        runner.extend(args.emulate.then_some("--emulate"));
        runner.push("--");
        return runner::cargo(&args.command, &rocm, &runner)?.hand_over();
    }

    let (program, arguments) = (&args.command[0], &args.command[1..]);
    let mut command = if program == "rocminfo" {
        rocm.command(rocminfo(&rocm)?)?
    } else {
        rocm.command(program)?
    };
    let inherited = env::var("KFD_SIM_GPUS").unwrap_or_default();
    let gpus = if gpus.is_empty() { inherited } else { gpus };
    let gpus: Vec<_> = gpus.split_terminator(',').collect();
    simulator.preload(&mut command, &rocm, &gpus);
    if args.emulate {
        simulator.emulate(&mut command, &rocm)?;
    }
    for library in linked_libraries(&rocm, command.get_program()) {
        add_preload(&mut command, &library);
    }
    command.args(arguments).hand_over()
}

/// The release's libraries that `program` is linked to. Loading them first makes it use them,
/// wherever it would look.
fn linked_libraries(rocm: &Rocm, program: &OsStr) -> Vec<PathBuf> {
    // This release is on the program's search path already, and no other program could load it.
    if rocm.c_library.is_some() {
        return Vec::new();
    }
    // Rust's linker needs binutils too, so this is there. It fails on a script, which links nothing.
    let mut readelf = Command::new("readelf");
    let needed = readelf.arg("--dynamic").arg(program).read();
    let needed = needed.unwrap_or_default();
    let is_needed = |library: &&PathBuf| {
        let name = library.file_name().and_then(OsStr::to_str);
        name.is_some_and(|name| needed.contains(name))
    };
    let own = [&rocm.hsa, &rocm.comgr, &rocm.hip].into_iter().flatten();
    let own: Vec<_> = own.filter(is_needed).cloned().collect();
    // They may need a newer C++ library than the program would find.
    let cxx = own.first().map(|it| it.with_file_name("libstdc++.so.6"));
    cxx.filter(|it| it.exists())
        .into_iter()
        .chain(own)
        .collect()
}

/// The release's own `rocminfo`, or else the oldest, which runs on every later runtime.
fn rocminfo(rocm: &Rocm) -> Result<PathBuf> {
    match &rocm.rocminfo {
        Some(own) => Ok(own.clone()),
        None => (Rocm::select(Some("5.2.3"))?.rocminfo).context("found no rocminfo"),
    }
}

/// The built simulator and emulator.
#[derive(Debug)]
pub struct Simulator {
    folder: PathBuf,
}

impl Simulator {
    pub fn build(with_emulator: bool) -> Result<Self> {
        ensure!(
            cfg!(all(target_os = "linux", target_arch = "x86_64")),
            "the simulated driver runs only on x86-64 Linux"
        );
        let simulator = Self::built()?;
        if with_emulator && !simulator.folder.join(EMULATOR).exists() {
            eprintln!("Building the emulator");
        }
        // Built together, they would share features, and the simulator would be compiled twice.
        for package in iter::once("kfd-sim").chain(with_emulator.then_some("kfd-emulator")) {
            workspace::cargo()
                .args(["build", "--quiet", "--package", package, "--target-dir"])
                .arg(workspace::target_dir()?)
                // Another project's setting, which would move the libraries to another folder.
                .env_remove("CARGO_BUILD_TARGET")
                .run()?;
        }
        Ok(simulator)
    }

    fn built() -> Result<Self> {
        let folder = workspace::target_dir()?.join("debug");
        Ok(Self { folder })
    }

    /// Puts the command on a machine with these GPUs or, without any, the release's default one.
    pub fn preload(&self, command: &mut Command, rocm: &Rocm, gpus: &[&str]) {
        let gpus = match gpus {
            [] => rocm.default_gpu().into(),
            _ => gpus.join(","),
        };
        command.env("KFD_SIM_GPUS", gpus);
        add_preload(command, &self.folder.join("libkfd_sim.so"));
    }

    /// Makes a preloaded command run its kernels.
    pub fn emulate(&self, command: &mut Command, rocm: &Rocm) -> Result<()> {
        let helper = rocm.runnable(&self.folder.join("kfd-emulator-llvm"))?;
        command.env("KFD_SIM_EMULATOR_LLVM", helper);
        command.env("KFD_SIM_EXECUTOR", self.folder.join(EMULATOR));
        Ok(())
    }
}

fn add_preload(command: &mut Command, library: &Path) {
    match (library.parent(), library.file_name()) {
        // LD_PRELOAD splits at spaces and has no quoting; the search path does not.
        (Some(folder), Some(name)) if folder.to_string_lossy().contains(' ') => {
            append(command, "LD_LIBRARY_PATH", folder);
            append(command, "LD_PRELOAD", name);
        }
        _ => append(command, "LD_PRELOAD", library),
    }
}

/// Adds to a list in the command's environment. What is there, a sanitizer say, stays first.
fn append(command: &mut Command, variable: &str, item: impl Into<OsString>) {
    let mut list = match command.get_envs().find(|(name, _)| *name == variable) {
        Some((_, value)) => value.unwrap_or_default().to_owned(),
        None => env::var_os(variable).unwrap_or_default(),
    };
    if !list.is_empty() {
        list.push(":");
    }
    list.push(item.into());
    command.env(variable, list);
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_folder_with_a_space_stays_out_of_ld_preload() {
        let library = "/my projects/target/debug/libkfd_sim.so".as_ref();
        let mut command = Command::new("true");
        command.env("LD_PRELOAD", "libasan.so");
        command.env_remove("LD_LIBRARY_PATH");
        add_preload(&mut command, library);

        let variables = command.get_envs();
        let variables: Vec<_> = variables
            .map(|(name, value)| format!("{}={}", name.display(), value.unwrap().display()))
            .collect();
        let expected = [
            "LD_LIBRARY_PATH=/my projects/target/debug",
            "LD_PRELOAD=libasan.so:libkfd_sim.so",
        ];
        assert_eq!(variables, expected);
    }
}
