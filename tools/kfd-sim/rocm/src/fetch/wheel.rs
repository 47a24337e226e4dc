//! Unpacks wheels from PyPI.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::patchelf;
use crate::process::CommandExt;

/// A wheel that is fetched for the libraries in it. None of its Python runs.
#[derive(Debug)]
pub struct Wheel {
    /// As `NAME==VERSION`.
    pub requirement: &'static str,
    pub sha256: &'static str,
    /// The path of its ROCr.
    pub rocr: &'static str,
}

impl Wheel {
    pub(super) fn unpack(&self, folder: &Path) -> Result<()> {
        fs::create_dir_all(folder)?;
        let pinned = folder.join("requirements.txt");
        let line = format!("{} --hash=sha256:{}\n", self.requirement, self.sha256);
        fs::write(&pinned, line)?;
        pip_install(folder)
            .args(["--no-deps", "--no-compile"])
            .args(["--require-hashes", "--requirement"])
            .arg(pinned)
            .run()?;

        // A library with a RUNPATH ignores the program's search path, and would mix the machine's
        // C++ and math libraries with another release's C library. One with an RPATH does not.
        let rocr = folder.join(self.rocr);
        let search = patchelf()?.arg("--print-rpath").arg(&rocr).read()?;
        let as_rpath = ["--force-rpath", "--set-rpath", search.trim()];
        patchelf()?.args(as_rpath).arg(&rocr).read().map(drop)
    }
}

pub(super) fn pip_install(folder: &Path) -> Command {
    let mut pip = Command::new("python3");
    pip.args(["-m", "pip", "install", "--only-binary=:all:", "--target"]);
    pip.arg(folder);
    pip
}
