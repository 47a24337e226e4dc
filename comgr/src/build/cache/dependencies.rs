//! What a cached build depends on, for a build system to watch.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::search::Search;
use crate::build::job::{Reads, environment};

/// Everything outside a [`Build`](crate::Build) that could change its output, from
/// [`Built::dependencies`](crate::Built::dependencies).
#[derive(Clone, Debug)]
pub struct Dependencies {
    files: BTreeSet<PathBuf>,
    absent: BTreeSet<PathBuf>,
}

impl Dependencies {
    pub(in crate::build) fn new(reads: &Reads, search: &Search) -> Self {
        let (mut files, absent) = search.find_with_absent(reads);
        files.extend(reads.files.iter().map(PathBuf::from));
        files.extend(reads.libraries.iter().map(PathBuf::from));
        Self { files, absent }
    }

    /// The sources, the headers that were read or could have been found, and the compiler's
    /// libraries.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(PathBuf::as_path)
    }

    /// Where nothing is now, and a new header could shadow another or change a `__has_include`.
    pub fn absent_paths(&self) -> impl Iterator<Item = &Path> {
        self.absent.iter().map(PathBuf::as_path)
    }

    /// The names of the environment variables, whether or not they are set.
    pub fn variables(&self) -> impl Iterator<Item = String> {
        environment::names().into_iter()
    }
}
