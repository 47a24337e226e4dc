//! `cargo xtask with`: runs a program on a release.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;

use kfd_sim_rocm::Rocm;
use kfd_sim_rocm::cargo;
use kfd_sim_rocm::process::CommandExt;
use kfd_sim_rocm::release::DEFAULT;

use crate::{rocm, workspace};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The release, such as 6.3.3, sid or installed [default: 6.3.3]
    #[arg(long, value_name = "RELEASE")]
    rocm: Option<String>,
    /// The program and its arguments; for `cargo`, what it builds runs on the release
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let rocm = (args.rocm.as_deref()).map_or_else(Rocm::fetched_or_installed, Rocm::named)?;
    if cargo::is_cargo(&args.command) {
        let runner = ["with", "--rocm", rocm.name, "--"].map(String::from);
        let (mut cargo, _) = cargo::with_runner(&args.command, workspace::xtask(), &runner)?;
        // Without the simulator's help, a build script cannot get another C library.
        match rocm.c_library {
            Some(_) => Rocm::fetch(DEFAULT)?.select_for(&mut cargo),
            None => rocm.select_for(&mut cargo),
        }
        return cargo.hand_over();
    }
    let mut command = rocm::command(&rocm, &args.command[0])?;
    command.args(&args.command[1..]).hand_over()
}
