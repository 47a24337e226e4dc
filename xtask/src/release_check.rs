//! `cargo xtask release-check`: what must hold before a release, and is too slow for every commit.

use std::env;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::artifacts::Package;
use crate::workspace::{self, cargo};
use crate::{install, released};
use kfd_sim_rocm::fetch::Recipe;
use kfd_sim_rocm::process::CommandExt;

/// The manifest's `rust-version`, with the Windows standard library.
const OLDEST_RUST: Recipe =
    Recipe::CondaForge(&["rust=1.88", "rust-std-x86_64-pc-windows-msvc=1.88"]);

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Only the checks whose titles contain this, such as API or Windows
    filter: Option<String>,
}

pub fn run(args: &Args) -> Result<()> {
    let wanted = args.filter.as_deref().unwrap_or_default().to_lowercase();
    let packages = Package::all()?;
    let mut ran = 0;
    let mut failed = Vec::new();
    let mut step = |title: String, result: &dyn Fn() -> Result<()>| {
        if !title.to_lowercase().contains(&wanted) {
            return;
        }
        ran += 1;
        eprintln!("== {title}");
        if let Err(error) = result() {
            eprintln!("error: {error:#}");
            failed.push(title);
        }
    };

    step("The released API".into(), &released::build_examples);
    for package in packages
        .iter()
        .filter(|package| !package.features().is_empty())
    {
        let features = package.features();
        let mut sets = [&[""], &features[..]].concat();
        let all = features.join(",");
        sets.extend((features.len() > 1).then_some(all.as_str()));
        for set in sets {
            step(format!("{} with features [{set}]", package.name), &|| {
                (cargo().args(["build", "--quiet", "--no-default-features"]))
                    .args(["--package", &package.name, "--features", set])
                    .run()
            });
        }
    }
    step("Rust 1.88".into(), &|| {
        check_with_oldest_rust()?.arg("--all-targets").run()
    });
    step("Windows".into(), &|| {
        check_with_oldest_rust()?
            .arg("--target=x86_64-pc-windows-msvc")
            .args(["--exclude=kfd-sim", "--exclude=kfd-emulator"])
            .run()
    });
    step("Packages".into(), &|| package(&packages).run());
    step("Installing comgr".into(), &install::comgr);
    step(
        "Installing kfd-sim from git".into(),
        &install::simulator_from_git,
    );
    step("Installing kfd-sim from packages".into(), &|| {
        install::simulator_from_packages(&mut package(&packages))
    });

    ensure!(ran > 0, "no check has `{wanted}` in its title");
    ensure!(failed.is_empty(), "these failed: {}", failed.join("; "));
    if wanted.is_empty() {
        println!("Ready to release");
    }
    Ok(())
}

fn check_with_oldest_rust() -> Result<Command> {
    let bin = OLDEST_RUST.fetch("rust-1.88")?.join("bin");
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([bin.clone()].into_iter().chain(env::split_paths(&path)))?;
    let mut cargo = Command::new(bin.join("cargo"));
    cargo
        .current_dir(workspace::root())
        .env("PATH", path)
        .env("RUSTC", bin.join("rustc"));
    // Cargo points this at the libraries of the toolchain that built xtask.
    cargo.env_remove("LD_LIBRARY_PATH");
    cargo.env(
        "CARGO_TARGET_DIR",
        workspace::target_dir()?.join("rust-1.88"),
    );
    cargo.args([
        "check",
        "--quiet",
        "--locked",
        "--workspace",
        "--all-features",
    ]);
    Ok(cargo)
}

fn package(packages: &[Package]) -> Command {
    let unpublished = packages.iter().filter(|it| !it.is_published());
    let mut cargo = cargo();
    cargo.args(["package", "--quiet", "--workspace", "--allow-dirty"]);
    cargo.args(unpublished.map(|it| format!("--exclude={}", it.name)));
    cargo
}
