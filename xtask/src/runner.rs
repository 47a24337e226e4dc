//! Makes Cargo start the programs that it builds through xtask.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::release::DEFAULT;
use crate::rocm::Rocm;
use crate::workspace;

pub fn is_cargo(command: &[OsString]) -> bool {
    Path::new(&command[0]).file_stem() == Some("cargo".as_ref())
}

/// This Cargo command, set to start each program that it builds as `xtask RUNNER... PROGRAM`.
/// Cargo and the compiler themselves stay on the machine's libraries.
pub fn cargo(command: &[OsString], rocm: &Rocm, runner: &[&str]) -> Result<Command> {
    // Cargo splits the runner at spaces, so xtask is named through PATH.
    let xtask = workspace::xtask();
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(env::split_paths(&path).chain(xtask.parent().map(Into::into)))?;
    let triple = format!("{}_UNKNOWN_LINUX_GNU", env::consts::ARCH.to_uppercase());
    let mut cargo = Command::new(&command[0]);
    cargo.args(&command[1..]).env("PATH", path);
    cargo.env(
        format!("CARGO_TARGET_{triple}_RUNNER"),
        format!("xtask {}", runner.join(" ")),
    );
    if let Some(comgr) = comgr_for_build_scripts(rocm) {
        cargo.env("COMGR_LIBRARY", comgr);
    }
    Ok(cargo)
}

/// A build script may compile kernels, but Cargo starts it without the runner. So it cannot load
/// a release that needs its own C library, and gets the caller's Comgr or the default release's.
fn comgr_for_build_scripts(rocm: &Rocm) -> Option<PathBuf> {
    if rocm.c_library.is_none() {
        return rocm.comgr.clone();
    }
    if env::var_os("COMGR_LIBRARY").is_some_and(|it| !it.is_empty()) {
        return None;
    }
    let warn = |error: &_| eprintln!("warning: build scripts get no Comgr: {error:#}");
    Rocm::fetch(DEFAULT).inspect_err(warn).ok()?.comgr
}
