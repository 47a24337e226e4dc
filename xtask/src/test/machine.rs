//! What a bug report must say of the software under test.

use std::fs;
use std::path::Path;
use std::process::Command;

use kfd_sim_rocm::Rocm;
use kfd_sim_rocm::process::CommandExt;

use crate::workspace;

pub fn describe(releases: &[Rocm]) -> Vec<String> {
    let read = |path: &Path| fs::read_to_string(path).ok();
    let mut git = Command::new("git");
    git.current_dir(workspace::root())
        .args(["describe", "--always", "--dirty"]);
    let mut facts = vec![
        ("Commit", git.read().ok()),
        ("Kernel", Command::new("uname").arg("-srm").read().ok()),
        // The kernel's own driver has no version.
        (
            "AMD's driver module",
            read("/sys/module/amdgpu/version".as_ref()),
        ),
    ];
    for rocm in releases {
        let mut folders = rocm.hsa.iter().flat_map(|library| library.ancestors());
        let version = folders.find_map(|folder| read(&folder.join(".info/version")));
        facts.push(("ROCm", version.or(Some(rocm.name.into()))));
        // The name that the links lead to ends in the library's version.
        for (name, library) in [("ROCr", &rocm.hsa), ("Comgr", &rocm.comgr)] {
            let file = library.as_ref().and_then(|it| it.canonicalize().ok());
            facts.push((
                name,
                file.and_then(|it| Some(it.file_name()?.display().to_string())),
            ));
        }
    }
    let line = |(name, value): (_, Option<String>)| {
        format!("{name}: {}", value.as_deref().unwrap_or("none").trim())
    };
    facts.into_iter().map(line).collect()
}
