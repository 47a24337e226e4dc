//! Installs the commands as a user would, outside the checkout, and tries them.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use kfd_sim_rocm::Rocm;
use kfd_sim_rocm::process::CommandExt;
use kfd_sim_rocm::release::DEFAULT;

use crate::workspace::{self, cargo};

pub fn comgr() -> Result<()> {
    let root = tempfile::tempdir()?;
    install(root.path())
        .args(last_commit()?)
        .arg("comgr-cli")
        .run()?;
    let mut comgr = Rocm::fetched_or_installed()?.command(root.path().join("bin/comgr"))?;
    comgr.arg("info").run()
}

pub fn simulator_from_git() -> Result<()> {
    let root = tempfile::tempdir()?;
    install(root.path())
        .args(last_commit()?)
        .arg("kfd-sim")
        .run()?;
    try_simulator(root.path())
}

/// `package` is the Cargo command that makes the packages.
pub fn simulator_from_packages(package: &mut Command) -> Result<()> {
    let root = tempfile::tempdir()?;
    package
        .args(["--no-verify", "--target-dir"])
        .arg(root.path())
        .run()?;
    let mut install = install(root.path());
    let suffix = concat!("-", env!("CARGO_PKG_VERSION"), ".crate");
    for entry in root.path().join("package").read_dir()? {
        let (entry, folder) = (entry?, root.path().join("sources"));
        if let Some(name) = entry.file_name().to_string_lossy().strip_suffix(suffix) {
            let folder = folder.join(name);
            fs::create_dir_all(&folder)?;
            let mut tar = Command::new("tar");
            tar.args(["--strip-components=1", "-xf"]).arg(entry.path());
            tar.current_dir(&folder).run()?;
            // These stand in for the registry.
            install.arg(format!("--config=patch.crates-io.{name}.path={folder:?}"));
        }
    }
    install.args(["--path", "sources/kfd-sim"]).run()?;
    try_simulator(root.path())
}

fn install(root: &Path) -> Command {
    let mut cargo = cargo();
    cargo.args(["install", "--quiet", "--debug", "--root"]);
    cargo.arg(root).current_dir(root);
    cargo
}

fn last_commit() -> Result<[String; 2]> {
    let mut git = Command::new("git");
    let commit = (git
        .args(["rev-parse", "HEAD"])
        .current_dir(workspace::root()))
    .read()?;
    let url = format!("--git=file://{}", workspace::root().display());
    Ok([url, format!("--rev={}", commit.trim())])
}

/// Runs the README's example in a new crate, and a program that is linked to HIP.
fn try_simulator(root: &Path) -> Result<()> {
    let readme = fs::read_to_string(workspace::root().join("README.md"))?;
    let example = readme
        .split("```rust\n")
        .nth(1)
        .and_then(|rest| rest.split("```").next());
    let project = root.join("saxpy");
    cargo()
        .args(["new", "--quiet", "--vcs=none"])
        .arg(&project)
        .run()?;
    fs::write(
        project.join("src/main.rs"),
        example.context("the README has no example")?,
    )?;
    let mut add = cargo();
    add.args(["add", "--quiet", "comgr", "hsa"])
        .args(last_commit()?);
    add.current_dir(&project).run()?;
    let simulator = root.join("bin/kfd-sim");
    let mut example = Command::new(&simulator);
    example.args(["--", "cargo", "run", "--quiet"]);
    example.current_dir(project).run()?;

    let rocm = Rocm::fetch(DEFAULT)?;
    let libraries = rocm.hip.as_deref().and_then(Path::parent);
    Command::new("rustc")
        .arg(workspace::root().join("xtask/hip_program.rs"))
        .args(["--edition=2024", "--deny=warnings", "-L"])
        .arg(libraries.context("the release has no HIP")?)
        .current_dir(root)
        .run()?;
    let mut hip = Command::new(&simulator);
    hip.args(["--rocm", rocm.name, "--", "./hip_program"]);
    hip.current_dir(root).run()
}
