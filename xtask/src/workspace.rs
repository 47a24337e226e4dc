//! This checkout and its Cargo.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Context, Result};

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("xtask is inside the workspace")
}

/// This program's path, as it was at the first call. Building the tests replaces the file, after which
/// Linux adds " (deleted)" to `current_exe`.
pub fn xtask() -> &'static Path {
    static PATH: LazyLock<PathBuf> =
        LazyLock::new(|| env::current_exe().expect("/proc is mounted"));
    &PATH
}

/// Cargo's output folder, wherever it is configured to be: this program is in it.
pub fn target_dir() -> Result<PathBuf> {
    Ok(xtask()
        .ancestors()
        .nth(2)
        .context("xtask is outside Cargo's target folder")?
        .into())
}

/// The Cargo that started this program, run in the workspace's root.
pub fn cargo() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(root());
    cargo
}
