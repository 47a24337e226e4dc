//! The workspace's packages, and the programs that Cargo builds from them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::workspace;
use kfd_sim_rocm::process::CommandExt;

/// A member of the workspace.
#[derive(Debug, Deserialize)]
pub struct Package {
    pub name: String,
    id: String,
    manifest_path: PathBuf,
    features: HashMap<String, Vec<String>>,
    targets: Vec<Target>,
    /// The registries that it may go to, if they are restricted.
    publish: Option<Vec<String>>,
}

#[derive(Debug, Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
}

impl Package {
    pub fn all() -> Result<Vec<Self>> {
        #[derive(Deserialize)]
        struct Metadata {
            packages: Vec<Package>,
        }
        let json = workspace::cargo()
            .args(["metadata", "--no-deps", "--format-version=1"])
            .read()?;
        Ok(serde_json::from_str::<Metadata>(&json)?.packages)
    }

    /// False if its manifest has `publish = false`.
    pub fn is_published(&self) -> bool {
        self.publish.as_ref().is_none_or(|it| !it.is_empty())
    }

    pub fn has_test_program(&self, name: &str) -> bool {
        (self.targets.iter()).any(|it| it.name == name && it.kind == ["test"])
    }

    /// The names of its features, sorted, without `default`.
    pub fn features(&self) -> Vec<&str> {
        let mut names: Vec<_> = self.features.keys().map(String::as_str).collect();
        names.retain(|name| *name != "default");
        names.sort_unstable();
        names
    }
}

/// A built executable.
#[derive(Clone, Debug)]
pub struct Program {
    pub package: String,
    /// The folder of the package.
    pub folder: PathBuf,
    /// The name of the Cargo target.
    pub name: String,
    /// `lib`, `bin`, `test`, `example` and so on.
    pub kind: String,
    /// Whether it was built as a test or benchmark.
    pub is_test: bool,
    pub path: PathBuf,
}

/// Runs a Cargo command that builds, and lists the workspace's executables among the results.
pub fn build(cargo: &mut Command) -> Result<Vec<Program>> {
    #[derive(Deserialize)]
    struct Artifact {
        package_id: String,
        executable: PathBuf,
        target: Target,
        profile: Profile,
    }
    #[derive(Deserialize)]
    struct Profile {
        test: bool,
    }

    let packages = Package::all()?;
    cargo.args(["--quiet", "--message-format=json-render-diagnostics"]);
    let output = cargo
        .stderr(Stdio::inherit())
        .output()
        .context("cannot start cargo")?;
    anyhow::ensure!(output.status.success(), "the build failed");
    let mut programs: Vec<_> = (String::from_utf8_lossy(&output.stdout).lines())
        .filter_map(|message| serde_json::from_str::<Artifact>(message).ok())
        .filter_map(|artifact| {
            let package = packages.iter().find(|it| it.id == artifact.package_id)?;
            Some(Program {
                package: package.name.clone(),
                folder: package.manifest_path.parent().map(Path::to_owned)?,
                name: artifact.target.name,
                kind: artifact.target.kind.into_iter().next()?,
                is_test: artifact.profile.test,
                path: artifact.executable,
            })
        })
        .collect();
    programs.sort_by(|a, b| (&a.package, &a.name).cmp(&(&b.package, &b.name)));
    Ok(programs)
}
