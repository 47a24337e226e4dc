//! LLVM 19: libclang for the generator, and clang and its tools for the tests.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use kfd_sim_rocm::fetch::{Recipe, Suite};

const PACKAGES: &[&str] = &["clang-19", "clang-tools-19", "llvm-19", "lld-19"];
const CONDA_FORGE: Recipe = Recipe::CondaForge(&[
    "clang=19",
    "clang-tools=19",
    "libclang=19",
    "llvm-tools=19",
    "lld=19",
]);

/// The prefix of an installed LLVM 19 that has everything, or of a fetched one.
pub fn prefix() -> Result<PathBuf> {
    let tools = ["clang", "clang-offload-bundler", "llvm-objcopy", "ld.lld"];
    let complete = |prefix: &&Path| {
        tools
            .iter()
            .all(|tool| prefix.join("bin").join(tool).is_file())
            && libclang(prefix).is_ok()
    };
    let installed = ["/usr/lib/llvm-19", "/usr/lib64/llvm19", "/usr/lib/llvm/19"].map(Path::new);
    if let Some(prefix) = installed.into_iter().find(complete) {
        return Ok(prefix.into());
    }
    // Each has a folder of its own, so that a failed attempt does not remove what another fetched.
    let from_apt = |suite, name| -> Result<_> {
        let root = Recipe::Debian(suite, PACKAGES).fetch(name)?;
        Ok(root.join("usr/lib/llvm-19"))
    };
    let fetched = from_apt(Suite::Bookworm, "llvm-19")
        .or_else(|_| CONDA_FORGE.fetch("llvm-19-conda"))
        .or_else(|_| from_apt(Suite::Own, "llvm-19-distribution"));
    fetched.context("LLVM 19 is not installed (clang, its tools, libclang and lld)")
}

pub fn libclang(prefix: &Path) -> Result<PathBuf> {
    [
        "lib/libclang-19.so.1",
        "lib/libclang.so",
        "lib64/libclang.so",
    ]
    .into_iter()
    .map(|name| prefix.join(name))
    .find(|file| file.is_file())
    .with_context(|| format!("no libclang under {}", prefix.display()))
}
