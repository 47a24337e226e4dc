//! `cargo xtask sim`: this checkout's `kfd-sim`.

use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use kfd_sim_rocm::process::CommandExt;
use kfd_sim_rocm::{Options, Rocm};

use crate::artifacts::{self, Program};
use crate::{rocm, workspace};

pub fn run(options: &Options) -> Result<ExitCode> {
    let rocm = options.release(Rocm::fetched_or_installed)?;
    let mut command = Simulator::build()?.command(&rocm, options)?;
    command.args(&options.command).hand_over()
}

/// The built command.
#[derive(Debug)]
pub struct Simulator(pub PathBuf);

impl Simulator {
    pub fn build() -> Result<Self> {
        let target = workspace::target_dir()?;
        if !target.join("debug/kfd-sim").exists() {
            eprintln!("Building the simulator");
        }
        let mut cargo = workspace::cargo();
        cargo.args(["build", "--package=kfd-sim", "--target-dir"]);
        // Another project's setting, which would move the files to another folder.
        cargo.arg(target).env_remove("CARGO_BUILD_TARGET");
        Self::among(&artifacts::build(&mut cargo)?).context("Cargo did not build kfd-sim")
    }

    pub fn among(programs: &[Program]) -> Option<Self> {
        let is_it = |it: &&Program| it.name == "kfd-sim" && it.kind == "bin" && !it.is_test;
        Some(Self(programs.iter().find(is_it)?.path.clone()))
    }

    /// A command that lacks only the program to run.
    pub fn command(&self, rocm: &Rocm, options: &Options) -> Result<Command> {
        let mut command = Command::new(&self.0);
        command.args(options.arguments(rocm));
        rocm::describe_to_tests(rocm, &mut command)?;
        Ok(command)
    }
}
