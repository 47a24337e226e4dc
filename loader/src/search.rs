//! The search order.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{self, Path, PathBuf};
use std::{env, fs, iter};

use crate::error::{Attempt, Failure, Request};
use crate::{Component, os};

/// A file or bare name to open, or a folder that turned out to hold none.
type Place = Result<PathBuf, Attempt>;

/// The places in order. Lazy, so that an early success reads no folders.
pub(crate) fn places(component: &Component) -> (Request, Box<dyn Iterator<Item = Place> + '_>) {
    if let Some(file) = variable(component.variable) {
        return (Request::Variable, Box::new(iter::once(Ok(file))));
    }
    let under = |root| files_under(root, component);
    let mut seen = HashSet::new();
    let places = (os::mapped(component).into_iter().map(Ok))
        .chain(variable("ROCM_PATH").into_iter().flat_map(under))
        .chain((iter::once_with(|| unregistered_roots(component)).flatten()).flat_map(under))
        .chain(component.file_names.iter().map(|name| Ok(name.into())))
        .chain(iter::once_with(os::usual_roots).flatten().flat_map(under))
        .filter(move |place| match place {
            Ok(path) | Err(Attempt { place: path, .. }) => seen.insert(path.clone()),
        });
    (Request::Search, Box::new(places))
}

/// Installations that the system's search does not know of. They come before a distribution's
/// library, which tends to be older, but yield to a search path that the program or its user set.
fn unregistered_roots(component: &Component) -> Vec<PathBuf> {
    let mut roots = Vec::from_iter(variable("ROCM_HOME"));
    roots.extend(os::core_packages());
    let has_it = |folder: &PathBuf| !named_files(folder, component).is_empty();
    if !roots.is_empty() && os::search_path().iter().any(has_it) {
        roots.clear();
    }
    roots
}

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

/// The component's files in an installation's root or library folder.
fn files_under(root: PathBuf, component: &Component) -> Vec<Place> {
    let subfolders = os::library_subfolders();
    let files: Vec<_> = (subfolders.iter().map(|subfolder| root.join(subfolder)))
        .chain([root.clone()])
        .flat_map(|folder| os::files_in(&folder, component))
        .map(Ok)
        .collect();
    if !files.is_empty() {
        return files;
    }
    let failure = if root.is_dir() {
        Failure::NotInFolder {
            names: component.file_names.join(" or "),
            subfolders: subfolders.join(", "),
        }
    } else {
        Failure::NoFolder
    };
    vec![Err(Attempt {
        place: root,
        failure,
    })]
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
