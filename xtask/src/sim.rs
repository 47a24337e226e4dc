//! `cargo xtask sim`: runs a program on the simulated driver.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};

use crate::process::CommandExt;
use crate::release::Release;
use crate::rocm::{self, Rocm};
use crate::{fetch, workspace};

const PROCESSORS: [&str; 5] = ["gfx1100", "gfx1030", "gfx90a", "gfx942", "gfx1201"];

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
            rocm.knows(gpu),
            "the {} release is older than {gpu}; choose another --gpu or a newer --rocm",
            rocm.name
        );
    }

    let mut runner = vec!["sim", "--rocm", rocm.name];
    if !gpus.is_empty() {
        runner.extend(["--gpu", &gpus]);
    }
    runner.extend(args.emulate.then_some("--emulate"));
    runner.push("--");
    if let Some(mut cargo) = rocm::through_cargo(&args.command, &runner)? {
        return cargo.hand_over();
    }

    let (program, arguments) = (&args.command[0], &args.command[1..]);
    let mut command = match program == "rocminfo" {
        true => rocm.command(rocminfo(&rocm)?)?,
        false => rocm.command(program)?,
    };
    let inherited = env::var("KFD_SIM_GPUS").unwrap_or_default();
    let gpus = if gpus.is_empty() { inherited } else { gpus };
    let gpus: Vec<_> = gpus.split_terminator(',').collect();
    let simulator = Simulator::build()?;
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
    if Release::named(rocm.name).is_ok_and(Release::moves) {
        return Vec::new();
    }
    // A script is linked to nothing.
    let needed = fetch::patchelf()
        .and_then(|mut patchelf| patchelf.arg("--print-needed").arg(program).read())
        .unwrap_or_default();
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
        None => (Release::named("5.2.3")?.fetch()?.rocminfo).context("found no rocminfo"),
    }
}

/// The built simulator.
#[derive(Debug)]
pub struct Simulator {
    library: PathBuf,
    emulator: OnceLock<PathBuf>,
}

impl Simulator {
    pub fn build() -> Result<Self> {
        ensure!(
            cfg!(all(target_os = "linux", target_arch = "x86_64")),
            "the simulated driver runs only on x86-64 Linux"
        );
        Ok(Self {
            library: build_library("kfd-sim")?,
            emulator: OnceLock::new(),
        })
    }

    /// Makes a preloaded command run its kernels. The first call builds the emulator.
    pub fn emulate(&self, command: &mut Command, rocm: &Rocm) -> Result<()> {
        let emulator = match self.emulator.get() {
            Some(built) => built.clone(),
            None => build_library("kfd-emulator")?,
        };
        let helper = rocm.runnable(&emulator.with_file_name("kfd-emulator-llvm"))?;
        command.env("KFD_SIM_EMULATOR_LLVM", helper);
        command.env("KFD_SIM_EXECUTOR", self.emulator.get_or_init(|| emulator));
        Ok(())
    }

    /// Without `gpus`, the machine has one that the release knows.
    pub fn preload(&self, command: &mut Command, rocm: &Rocm, gpus: &[&str]) {
        let gpus = match gpus {
            [] => default_gpus(rocm, 1).join(","),
            _ => gpus.join(","),
        };
        command.env("KFD_SIM_GPUS", gpus);
        add_preload(command, &self.library);
    }
}

fn build_library(package: &str) -> Result<PathBuf> {
    let target = workspace::target_dir()?;
    workspace::cargo()
        .args(["build", "--quiet", "--package", package, "--target-dir"])
        .arg(&target)
        .run()?;
    Ok(target.join(format!("debug/lib{}.so", package.replace('-', "_"))))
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

/// One or two processors that the release knows.
pub fn default_gpus(rocm: &Rocm, count: usize) -> Vec<&'static str> {
    let first = if rocm.knows("gfx1100") {
        "gfx1100"
    } else {
        "gfx1030"
    };
    [first, "gfx90a"].into_iter().take(count).collect()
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
