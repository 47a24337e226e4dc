//! Paths from variables and folder listings, for the search on every system.

use std::cmp::Reverse;
use std::path::{self, Path, PathBuf};
use std::{env, fs};

use crate::Component;

/// The folders of ROCm's and PyTorch's wheels among a Python's packages.
pub(crate) fn wheels(packages: PathBuf) -> impl Iterator<Item = PathBuf> {
    let wheels = ["_rocm_sdk_core", "torch"].map(|wheel| packages.join(wheel));
    wheels.into_iter().filter(|wheel| wheel.is_dir())
}

/// The path in a variable, made absolute so that the system does not search for a bare file name.
pub(crate) fn variable(name: &str) -> Option<PathBuf> {
    let value = env::var_os(name).filter(|value| !value.is_empty())?;
    Some(path::absolute(&value).unwrap_or_else(|_| value.into()))
}

/// The entries of `folder` whose names start with `prefix`, the highest version first.
pub(crate) fn newest_first(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let mut found: Vec<_> = (fs::read_dir(folder).into_iter().flatten().flatten())
        .filter_map(|entry| {
            let name = entry.file_name();
            let version: Vec<u32> = (name.to_str()?.strip_prefix(prefix)?)
                .split(|c: char| !c.is_ascii_digit())
                .filter_map(|number| number.parse().ok())
                .collect();
            Some((Reverse(version), entry.path()))
        })
        .collect();
    found.sort();
    found.into_iter().map(|(_, path)| path).collect()
}

/// The files in `folder` that have one of the component's fixed names.
pub(crate) fn named_files(folder: &Path, component: &Component) -> Vec<PathBuf> {
    let files = component.file_names.iter().map(|name| folder.join(name));
    // A dangling link is kept, so that the error names it.
    files
        .filter(|file| file.symlink_metadata().is_ok())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_sort_as_numbers() {
        let opt = tempfile::tempdir().unwrap();
        for name in ["rocm-6.2.4", "rocm-6.10.0", "other", "rocm-5.7.1"] {
            fs::create_dir(opt.path().join(name)).unwrap();
        }
        let expected = ["rocm-6.10.0", "rocm-6.2.4", "rocm-5.7.1"].map(|n| opt.path().join(n));
        assert_eq!(newest_first(opt.path(), "rocm-"), expected);
    }
}
