//! Loading libraries into a program before its own.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use kfd_sim_rocm::Rocm;
use kfd_sim_rocm::process::CommandExt;

/// The release's libraries that `program` is linked to. Loading them first makes it use them,
/// wherever it would look.
pub fn linked_libraries(rocm: &Rocm, program: &OsStr) -> Vec<PathBuf> {
    // This release is on the program's search path already, and no other program could load it.
    if rocm.c_library.is_some() {
        return Vec::new();
    }
    // Rust's linker needs binutils too, so this is there. It fails on a script, which links nothing.
    let mut readelf = Command::new("readelf");
    let needed = readelf.arg("--dynamic").arg(program).read();
    let needed = needed.unwrap_or_default();
    let is_needed = |library: &&PathBuf| {
        let name = library.file_name().and_then(OsStr::to_str);
        name.is_some_and(|name| needed.contains(name))
    };
    let own = [&rocm.hsa, &rocm.comgr, &rocm.hip].into_iter().flatten();
    let own: Vec<_> = own.filter(is_needed).cloned().collect();
    // They may need a newer C++ library than the program would find.
    let cxx = own.first().map(|it| it.with_file_name("libstdc++.so.6"));
    cxx.filter(|it| it.exists())
        .into_iter()
        .chain(own)
        .collect()
}

pub fn add(command: &mut Command, library: &Path) -> Result<()> {
    ensure!(
        !library.to_string_lossy().contains(':'),
        "cannot preload {}, since its path has a colon",
        library.display()
    );
    match (library.parent(), library.file_name()) {
        // LD_PRELOAD splits at spaces and has no quoting; the search path does not.
        (Some(folder), Some(name)) if folder.to_string_lossy().contains(' ') => {
            append(command, "LD_LIBRARY_PATH", folder);
            append(command, "LD_PRELOAD", name);
        }
        _ => append(command, "LD_PRELOAD", library),
    }
    Ok(())
}

/// Adds to a list in the command's environment. What is there, a sanitizer say, stays first.
pub fn append(command: &mut Command, variable: &str, item: impl Into<OsString>) {
    let mut list = match command.get_envs().find(|(name, _)| *name == variable) {
        Some((_, value)) => value.unwrap_or_default().to_owned(),
        None => env::var_os(variable).unwrap_or_default(),
    };
    if !list.is_empty() {
        list.push(":");
    }
    list.push(item.into());
    command.env(variable, list);
}
