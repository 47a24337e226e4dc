//! The search order.

use std::collections::HashSet;
use std::iter;
use std::path::PathBuf;

use crate::error::{Attempt, Failure, Request};
use crate::paths::{named_files, variable};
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

/// Installations that `ldconfig` does not know of. They come before a distribution's library,
/// which tends to be older. They are skipped if the rpath or `LD_LIBRARY_PATH` has the library.
fn unregistered_roots(component: &Component) -> Vec<PathBuf> {
    let mut roots = Vec::from_iter(variable("ROCM_HOME"));
    roots.extend(os::core_packages());
    let has_it = |folder: &PathBuf| !named_files(folder, component).is_empty();
    if !roots.is_empty() && os::search_path().iter().any(has_it) {
        roots.clear();
    }
    roots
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
