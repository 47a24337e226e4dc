//! Programs that were written against the last release, built against this checkout.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use kfd_sim_rocm::process::CommandExt;

use crate::workspace::{self, cargo};

const RELEASED: &str = "53c522b";

/// The steps of the changelog that those programs need: the name that a step is about, text of the
/// programs, and what replaces it.
const UPGRADES: [[&str; 3]; 1] = [["serve_if_worker", "comgr::serve_if_worker();", ""]];

const MANIFEST: &str = r#"
[package]
name = "released-examples"
edition = "2024"

[workspace]

[dev-dependencies]
anyhow = "1"
bytemuck = { version = "1", features = ["derive"] }
comgr = { path = "../../comgr", features = ["tracing"] }
hsa = { path = "../../hsa", features = ["tracing"] }
pollster = "0.4"
tracing = "0.1"
tracing-subscriber = { version = "0.3", default-features = false, features = ["registry"] }
"#;

pub fn build_examples() -> Result<()> {
    let (root, project) = (workspace::root(), tempfile::tempdir()?);
    let git = || {
        let mut git = Command::new("git");
        git.current_dir(root);
        git
    };
    let changelog = fs::read_to_string(root.join("CHANGELOG.md"))?;
    for [name, ..] in UPGRADES {
        ensure!(changelog.contains(name), "the changelog lacks {name}");
    }

    for package in ["comgr", "hsa"] {
        let tree = format!("{RELEASED}:{package}/examples");
        let files = git().args(["ls-tree", "-r", "--name-only", &tree]).read()?;
        for name in files.lines() {
            let old = git().arg("show").arg(format!("{tree}/{name}")).read()?;
            let upgrade = |text: String, [_, old, new]: &[&str; 3]| text.replace(old, new);
            let file = project.path().join("examples").join(name);
            fs::create_dir_all(file.with_file_name(""))?;
            fs::write(file, UPGRADES.iter().fold(old, upgrade))?;
        }
    }
    let manifest = project.path().join("Cargo.toml");
    let folder = serde_json::to_string(root)?;
    let text = MANIFEST.replace(r#""../.."#, folder.trim_end_matches('"'));
    fs::write(&manifest, text)?;
    fs::copy(root.join("Cargo.lock"), project.path().join("Cargo.lock"))?;
    (cargo().args(["check", "--quiet", "--examples", "--keep-going"]))
        .arg("--manifest-path")
        .arg(manifest)
        .env("CARGO_TARGET_DIR", workspace::target_dir()?)
        .run()
}
