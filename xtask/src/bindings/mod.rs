//! `cargo xtask bindgen`: writes the union of every release's headers into the -sys crates.

mod api;
mod parse;
mod render;
mod union;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::{llvm, workspace};
use api::Api;
use kfd_sim_rocm::Rocm;
use kfd_sim_rocm::process::CommandExt;
use kfd_sim_rocm::release::RELEASES;
use parse::Declarations;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Write nothing, and fail if the committed code differs
    #[arg(long)]
    check: bool,
}

/// The text of each generated file, by its path in the crate.
type Files = BTreeMap<PathBuf, String>;

pub fn run(args: &Args) -> Result<ExitCode> {
    let llvm = llvm::prefix()?;
    let libclang = llvm::libclang(&llvm)?;
    // bindgen takes its libclang from the environment only, so start again with that set.
    if env::var_os("LIBCLANG_PATH").as_deref() != Some(libclang.as_os_str()) {
        let mut again = Command::new(workspace::xtask());
        again.arg("bindgen").args(args.check.then_some("--check"));
        return again.env("LIBCLANG_PATH", libclang).hand_over();
    }
    let mut clang = Command::new(llvm.join("bin/clang"));
    let resources = PathBuf::from(clang.arg("-print-resource-dir").read()?.trim());
    for api in [&api::COMGR, &api::HSA] {
        generate(api, &resources.join("include"), args.check)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn generate(api: &Api, builtin_headers: &Path, only_check: bool) -> Result<()> {
    let mut releases = Vec::new();
    for release in RELEASES
        .iter()
        .filter(|it| (it.complete || api.reads_oldest_release) && !it.is_rocr_alone())
    {
        let rocm = Rocm::fetch(release)?;
        if rocm.has_moved {
            let (name, package) = (release.name, api.package);
            ensure!(
                only_check,
                "{name} has newer packages; see docs/development.md to adopt them"
            );
            eprintln!("{name} is newer than {package}, so only the other releases are checked");
            return check_names(api, &releases);
        }
        let include = rocm.include.context("the release has no headers")?;
        let name = (api.rocm_version)(release.versions);
        let declarations = parse::release(api, name, &include, builtin_headers);
        releases.push(declarations.with_context(|| format!("cannot read {name}'s headers"))?);
    }
    let version = releases.last().context("no releases")?.version;
    let files = render::files(api, version, &union::merge(api, releases)?)?;
    if only_check {
        check(api, &files)
    } else {
        write(api, &files)
    }
}

fn write(api: &Api, files: &Files) -> Result<()> {
    let package = workspace::root().join(api.package);
    for stale in committed(api)?
        .keys()
        .filter(|path| !files.contains_key(*path))
    {
        fs::remove_file(package.join(stale))?;
    }
    for (path, text) in files {
        let path = package.join(path);
        fs::create_dir_all(path.parent().context("not a file")?)?;
        fs::write(path, text)?;
    }
    Ok(())
}

fn check(api: &Api, files: &Files) -> Result<()> {
    let committed = committed(api)?;
    let paths = files
        .keys()
        .chain(committed.keys().filter(|path| !files.contains_key(*path)));
    let drifted: Vec<_> = paths
        .filter(|path| files.get(*path) != committed.get(*path))
        .collect();
    ensure!(
        drifted.is_empty(),
        "{} differs from the headers in {drifted:?}; run `cargo xtask bindgen`",
        api.package
    );
    Ok(())
}

/// What can be checked once the newest headers are gone: that no older declaration is missing.
fn check_names(api: &Api, releases: &[Declarations]) -> Result<()> {
    let code: String = (committed(api)?.into_iter())
        .filter_map(|(path, text)| path.starts_with("src").then_some(text))
        .collect();
    let words: HashSet<_> = code
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .collect();
    for item in releases.iter().flat_map(|release| &release.items) {
        ensure!(
            words.contains(item.name.as_str()),
            "{} lacks {}",
            api.package,
            item.name
        );
    }
    Ok(())
}

fn committed(api: &Api) -> Result<Files> {
    let package = workspace::root().join(api.package);
    let mut files = Files::new();
    for folder in [render::SOURCES, render::TESTS] {
        for entry in fs::read_dir(package.join(folder)).into_iter().flatten() {
            let path = entry?.path();
            let text = fs::read_to_string(&path)?.replace("\r\n", "\n");
            files.insert(path.strip_prefix(&package)?.into(), text);
        }
    }
    Ok(files)
}
