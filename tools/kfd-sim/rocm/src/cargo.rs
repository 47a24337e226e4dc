//! Makes Cargo start the programs that it builds through one of ours.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

pub fn is_cargo(command: &[OsString]) -> bool {
    Path::new(&command[0]).file_stem() == Some("cargo".as_ref())
}

/// This Cargo command, set to start each program as `RUNNER ARGUMENTS... PROGRAM`, and those words.
/// Cargo and the compiler themselves stay on the machine's libraries.
pub fn with_runner(
    command: &[OsString],
    runner: &Path,
    arguments: &[String],
) -> Result<(Command, OsString)> {
    let mut cargo = Command::new(&command[0]);
    let mut words = OsString::from(runner);
    // Cargo splits the variable at spaces, so such a runner is named through PATH.
    if words.to_string_lossy().contains(char::is_whitespace) {
        let path = env::var_os("PATH").unwrap_or_default();
        let folders = runner.parent().map(Into::into).into_iter();
        cargo.env(
            "PATH",
            env::join_paths(folders.chain(env::split_paths(&path)))?,
        );
        words = runner.file_name().context("not a file")?.into();
    }
    words.push(format!(" {}", arguments.join(" ")));
    let triple = format!("{}_UNKNOWN_LINUX_GNU", env::consts::ARCH.to_uppercase());
    cargo.env(format!("CARGO_TARGET_{triple}_RUNNER"), &words);
    cargo.args(&command[1..]);
    Ok((cargo, words))
}
