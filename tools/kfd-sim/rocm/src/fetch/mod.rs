//! Fetches packages into the cache, without root.

mod apt;
mod wheel;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::cache;
use crate::process::{CommandExt, which};
use crate::release::Release;
pub use apt::{Suite, has_package, library_folder, patchelf};
pub use wheel::Wheel;

/// Packages that are unpacked together, with their dependencies.
#[derive(Debug)]
pub enum Recipe {
    CondaForge(&'static [&'static str]),
    Debian(Suite, &'static [&'static str]),
    /// The files of one Debian 12 package that match these patterns, with no dependencies.
    DebianFiles(&'static str, &'static [&'static str]),
    /// Packages of a Debian release's suite, and those of their dependencies that the release lacks.
    AddedTo(&'static Release, &'static [&'static str]),
    Wheel(Wheel),
    /// Packages from PyPI, as `NAME==VERSION`, for `PYTHONPATH`.
    Python(&'static [&'static str]),
}

impl Recipe {
    /// Whether the machine has the package manager that this needs.
    fn has_manager(&self) -> bool {
        which(self.manager()).is_some()
    }

    /// The cache's folder of that name, holding the packages, fetched unless it is already there.
    pub fn fetch(&self, name: &str) -> Result<PathBuf> {
        once(name, self, |folder| {
            anyhow::ensure!(self.has_manager(), "install {} to fetch it", self.manager());
            match *self {
                Self::CondaForge(packages) => Command::new("micromamba")
                    .args(["create", "--yes", "--override-channels"])
                    .args(["--channel", "conda-forge", "--prefix"])
                    .arg(folder)
                    .args(packages)
                    .run(),
                Self::Debian(suite, packages) => {
                    apt::unpack(suite, packages, "", folder)?;
                    apt::relocate(folder)
                }
                Self::DebianFiles(package, members) => apt::unpack_files(package, members, folder),
                Self::AddedTo(release, packages) => apt::unpack_added(release, packages, folder),
                Self::Wheel(ref wheel) => wheel.unpack(folder),
                Self::Python(packages) => wheel::pip_install(folder).args(packages).run(),
            }
        })
    }

    fn manager(&self) -> &'static str {
        match self {
            Self::CondaForge(_) => "micromamba",
            Self::Debian(..) | Self::DebianFiles(..) | Self::AddedTo(..) => "apt-get",
            Self::Wheel(_) | Self::Python(_) => "python3",
        }
    }
}

/// Has `fill` make the cache's folder of that name, unless that was done for the same recipe.
fn once(name: &str, recipe: &Recipe, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let folder = cache::folder()?.join(name);
    let _lock = cache::lock(name)?;
    fill_unless_stamped(&folder, recipe, |folder| {
        eprintln!("Fetching {name} into {}", folder.display());
        fill(folder)
    })
    .with_context(|| format!("cannot fetch {name}"))?;
    Ok(folder)
}

/// Packages record their own path, so they cannot be renamed into place. The folder counts only
/// once it holds a stamp, which is written last and names the path and the recipe.
fn fill_unless_stamped(
    folder: &Path,
    recipe: &Recipe,
    fill: impl FnOnce(&Path) -> Result<()>,
) -> Result<()> {
    let (stamp, expected) = (folder.join(".fetched"), format!("{folder:?} {recipe:?}\n"));
    if fs::read_to_string(&stamp).is_ok_and(|found| found == expected) {
        return Ok(());
    }
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    fill(folder)?;
    Ok(fs::write(stamp, expected)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_finished_fetch_of_the_same_recipe_is_reused() {
        let store = tempfile::tempdir().unwrap();
        let folder = store.path().join("release");
        let fetches = |packages, succeeds| {
            let mut called = false;
            let result = fill_unless_stamped(&folder, &Recipe::CondaForge(packages), |folder| {
                called = true;
                fs::create_dir(folder).expect("what was there is gone");
                anyhow::ensure!(succeeds);
                Ok(())
            });
            assert_eq!(result.is_ok(), succeeds);
            called
        };
        assert!(fetches(&["a"], false));
        assert!(fetches(&["a"], true));
        assert!(!fetches(&["a"], true));
        assert!(fetches(&["b"], true));
    }
}
