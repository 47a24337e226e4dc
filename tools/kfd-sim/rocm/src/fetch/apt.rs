//! Unpacks Debian packages through an apt with private state, which needs no root.

use std::env;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use super::{Recipe, once};
use crate::cache;
use crate::process::{CommandExt, which};
use crate::release::Release;

/// Lists the files that were unpacked, one a line.
const UNPACKED: &str = "packages.txt";
const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Suite {
    /// Debian 12. Its packages run on the machine's C library.
    Bookworm,
    /// Unstable. Its packages need its own C library.
    Sid,
    /// Packages that are on their way to unstable, on top of it.
    Experimental,
    /// Whatever the machine's own sources name, on Debian or a derivative.
    Own,
}

impl Suite {
    /// Its name, then that of the suite that has the rest of its dependencies.
    fn names(self) -> &'static [&'static str] {
        match self {
            Self::Bookworm => &["bookworm"],
            Self::Sid => &["sid"],
            Self::Experimental => &["experimental", "sid"],
            Self::Own => &[],
        }
    }
}

/// Where the packages unpacked under `root` keep their libraries.
pub fn library_folder(root: &Path) -> PathBuf {
    root.join(format!("usr/lib/{}-linux-gnu", env::consts::ARCH))
}

/// The machine's patchelf, or a fetched one.
pub fn patchelf() -> Result<Command> {
    if let Some(installed) = which("patchelf") {
        return Ok(Command::new(installed));
    }
    let recipe = Recipe::Debian(Suite::Own, &["patchelf"]);
    let root = once("patchelf", &recipe, |root| {
        unpack(Suite::Own, &["patchelf"], "", root)
    })?;
    Ok(Command::new(root.join("usr/bin/patchelf")))
}

/// Runs an apt command in a temporary folder that holds its state, and returns that folder.
fn apt(suite: Suite, command: &[&str], packages: &[&str]) -> Result<TempDir> {
    let state = tempfile::Builder::new()
        .prefix(".apt-")
        .tempdir_in(cache::folder()?)?;
    let configuration = configure(suite, state.path())?;
    for arguments in [
        &["update", "--error-on=any"],
        &[command, packages].concat()[..],
    ] {
        Command::new("apt-get")
            .current_dir(state.path().join("archives"))
            .args(["-q", "--yes", "-c"])
            .arg(&configuration)
            .args(arguments)
            .run()?;
    }
    Ok(state)
}

/// Piglit is 2 GB, of which the tests need 5 MB.
pub(super) fn unpack_files(package: &str, members: &[&str], root: &Path) -> Result<()> {
    let state = apt(Suite::Bookworm, &["download"], &[package])?;
    fs::create_dir_all(root)?;
    let script = r#"root=$1; shift
        dpkg-deb --fsys-tarfile *.deb | tar -x -C "$root" --no-same-owner --wildcards "$@""#;
    Command::new("bash")
        .current_dir(state.path().join("archives"))
        .args(["-o", "pipefail", "-c", script, "bash"])
        .arg(root)
        .args(members)
        .read()
        .map(drop)
}

pub(super) fn unpack_added(release: &Release, packages: &[&str], root: &Path) -> Result<()> {
    let Recipe::Debian(suite, _) = release.recipe else {
        bail!("the {} release is not Debian's", release.name);
    };
    let present = fs::read_to_string(release.recipe.fetch(release.name)?.join(UNPACKED))?;
    unpack(suite, packages, &present, root)
}

/// Leaves out any version of the packages whose files `present` lists.
pub(super) fn unpack(suite: Suite, packages: &[&str], present: &str, root: &Path) -> Result<()> {
    let download = ["install", "--download-only", "--no-install-recommends"];
    let state = apt(suite, &download, packages)?;
    fs::create_dir_all(root)?;
    let mut unpacked = String::new();
    for entry in fs::read_dir(state.path().join("archives"))? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let machine_has_it =
            matches!(suite, Suite::Bookworm | Suite::Own) && name.starts_with("libc6_");
        let is_same = |file: &str| file.split('_').next() == name.split('_').next();
        if name.ends_with(".deb") && !machine_has_it && !present.lines().any(is_same) {
            Command::new("dpkg-deb")
                .arg("--extract")
                .arg(entry.path())
                .arg(root)
                .read()?;
            unpacked += &format!("{name}\n");
        }
    }
    Ok(fs::write(root.join(UNPACKED), unpacked)?)
}

/// Whether this upstream version of a package is unpacked under `root`.
pub fn has_package(root: &Path, name: &str, version: &str) -> Result<bool> {
    let start = format!("{name}_{version}");
    Ok(fs::read_to_string(root.join(UNPACKED))?
        .lines()
        .any(|file| file.starts_with(&start)))
}

/// Writes a configuration under which apt sees only that suite, and an empty system.
fn configure(suite: Suite, state: &Path) -> Result<PathBuf> {
    for folder in ["lists/partial", "archives/partial", "empty"] {
        fs::create_dir_all(state.join(folder))?;
    }
    fs::write(state.join("status"), "")?;
    let sources = match suite.names() {
        [] => String::new(),
        names => replace_sources(names, state)?,
    };

    let path = state.join("apt.conf");
    let state = state.display();
    // A mirror's copy of sid can be past its date. Signatures are still checked.
    let configuration = format!(
        r#"Dir::State "{state}";
Dir::State::status "{state}/status";
Dir::Cache "{state}";
Acquire::Check-Valid-Until "false";
Acquire::Languages "none";
Acquire::Retries "3";
#clear APT::Update;
#clear Acquire::IndexTargets::deb::DEP-11;
{sources}"#
    );
    fs::write(&path, configuration)?;
    Ok(path)
}

/// The settings that put these suites of Debian, the preferred one first, in place of the machine's.
fn replace_sources(suites: &[&str], state: &Path) -> Result<String> {
    let mirror = mirror()?;
    ensure!(
        Path::new(KEYRING).exists(),
        "install the package debian-archive-keyring"
    );
    let source = |suite| format!("deb [signed-by={KEYRING}] {mirror} {suite} main\n");
    let sources: String = suites.iter().map(source).collect();
    fs::write(state.join("sources.list"), sources)?;
    let (state, preferred) = (state.display(), suites[0]);
    Ok(format!(
        r#"Dir::Etc::SourceList "{state}/sources.list";
Dir::Etc::SourceParts "{state}/empty";
Dir::Etc::Preferences "{state}/empty/none";
Dir::Etc::PreferencesParts "{state}/empty";
APT::Default-Release "{preferred}";
"#
    ))
}

fn mirror() -> Result<String> {
    if let Some(mirror) = env::var("DEBIAN_MIRROR")
        .ok()
        .filter(|mirror| !mirror.is_empty())
    {
        return Ok(mirror);
    }
    let sources = Command::new("apt-get")
        .args([
            "indextargets",
            "--no-release-info",
            "--format",
            "$(REPO_URI) $(COMPONENT)",
        ])
        .read()?;
    let mirror = debian_mirror(&sources)
        .context("apt's sources name no Debian mirror; set DEBIAN_MIRROR to the URL of one")?;
    Ok(mirror.into())
}

/// The first source that looks like Debian's archive, not its security archive or a vendor's.
fn debian_mirror(sources: &str) -> Option<&str> {
    let uris = || {
        sources
            .lines()
            .filter_map(|line| line.strip_suffix(" main"))
    };
    uris()
        .find(|uri| uri.ends_with("/debian/"))
        .or_else(|| uris().find(|uri| uri.contains("debian") && !uri.contains("security")))
}

/// Points the unpacked libraries and programs at each other. `LD_LIBRARY_PATH` would do that too,
/// but would also reach the machine's own programs when a test starts one.
pub(super) fn relocate(root: &Path) -> Result<()> {
    let libraries = library_folder(root);
    let llvm = root.join("usr/lib/llvm-19");
    let unmerged = root.join(libraries.strip_prefix(root.join("usr"))?);
    let search = env::join_paths([&libraries, &unmerged, &llvm.join("lib")])?;

    // DT_RPATH also serves a file's indirect dependencies, so only two kinds of file need it:
    // those that are opened first, and those with a search path of their own, which hides it.
    let opened_first = ["libamd", "libhip", "libhsa", "libclang", "rocminfo"];
    for folder in [
        &libraries,
        &root.join("usr/bin"),
        &llvm.join("lib"),
        &llvm.join("bin"),
    ] {
        for entry in fs::read_dir(folder).into_iter().flatten() {
            let entry = entry?;
            let (file, name) = (entry.path(), entry.file_name());
            if !entry.file_type()?.is_file() || !is_elf(&file) {
                continue;
            }
            let own_path = patchelf()?
                .arg("--print-rpath")
                .arg(&file)
                .read()
                .unwrap_or_default();
            if !own_path.trim().is_empty()
                || opened_first
                    .iter()
                    .any(|first| name.to_string_lossy().starts_with(first))
            {
                patchelf()?
                    .args(["--force-rpath", "--set-rpath"])
                    .arg(&search)
                    .arg(&file)
                    .read()?;
            }
        }
    }
    Ok(())
}

fn is_elf(file: &Path) -> bool {
    let mut magic = [0; 4];
    File::open(file)
        .and_then(|mut file| file.read_exact(&mut magic))
        .is_ok()
        && &magic == b"\x7fELF"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mirror_is_debians_own_archive() {
        let sources = "http://vendor.example/debian/ stable\n\
                       http://mirror.example/debian-security/ main\n\
                       http://mirror.example/debian/ main\n";
        assert_eq!(
            debian_mirror(sources),
            Some("http://mirror.example/debian/")
        );
        assert_eq!(debian_mirror("http://mirror.example/ubuntu/ main\n"), None);
    }
}
