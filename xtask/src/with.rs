//! `cargo xtask with`: runs a program on a release.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;

use crate::process::CommandExt;
use crate::rocm::Rocm;
use crate::runner;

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
    let rocm = Rocm::select(args.rocm.as_deref())?;
    if runner::is_cargo(&args.command) {
        let runner = ["with", "--rocm", rocm.name, "--"];
        return runner::cargo(&args.command, &rocm, &runner)?.hand_over();
    }
    let mut command = rocm.command(&args.command[0])?;
    command.args(&args.command[1..]).hand_over()
}
