//! Every file that a build's `#include` lines could find, so that a new header that shadows another
//! causes a miss.
//!
//! Clang lists the files that it found, but not by which names or where it looked first. So each
//! suffix of each path is tried in each folder that Clang could have searched.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::build::job::Reads;

/// With more names than this to try in a folder, it is faster to list the folder.
const FEW: usize = 32;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Search {
    /// The folders that options and variables name.
    pub(super) folders: BTreeSet<OsString>,
    /// The names that `__has_include` tests.
    pub(super) tested: BTreeSet<OsString>,
}

#[derive(Default)]
struct Found {
    files: BTreeSet<PathBuf>,
    /// The paths at which the search ended for want of a file or folder, if those are wanted.
    absent: Option<BTreeSet<PathBuf>>,
}

impl Search {
    pub(super) fn find(&self, reads: &Reads) -> BTreeSet<PathBuf> {
        self.run(reads, Found::default()).files
    }

    /// The files that are there, and the paths at which more could appear.
    pub(super) fn find_with_absent(&self, reads: &Reads) -> (BTreeSet<PathBuf>, BTreeSet<PathBuf>) {
        let empty = Found {
            files: BTreeSet::new(),
            absent: Some(BTreeSet::new()),
        };
        let Found { files, absent } = self.run(reads, empty);
        (files, absent.unwrap_or_default())
    }

    fn run(&self, reads: &Reads, mut found: Found) -> Found {
        let paths = || reads.files.iter().chain(&reads.embedded).map(Path::new);
        let mut names = Names::default();
        for path in paths().chain(reads.from_memory.iter().map(Path::new)) {
            let mut tail = path.components();
            while tail.clone().next().is_some() {
                names.add(tail.as_path());
                tail.next();
            }
        }
        for name in self.tested.iter().map(Path::new) {
            names.add(name);
            if name.has_root() && name.is_file() {
                found.files.insert(name.into());
            } else if name.has_root()
                && let Some(absent) = &mut found.absent
            {
                absent.insert(name.into());
            }
        }
        if names.below.is_empty() {
            return found;
        }
        let system = system_folders();
        let folders: BTreeSet<_> = (paths().filter_map(Path::parent))
            .chain(self.folders.iter().map(Path::new))
            .chain(system.iter().map(PathBuf::as_path))
            .collect();
        for folder in folders {
            names.find_in(folder, &mut found);
        }
        found
    }
}

/// Clang's default include folders, as far as they can be known without running it.
fn system_folders() -> Vec<PathBuf> {
    let multiarch = format!("/usr/include/{}-linux-gnu", std::env::consts::ARCH);
    let roots = [
        "/usr/local/include",
        "/usr/include",
        &multiarch,
        "/opt/rocm/include",
    ];
    let versions = |root: &&str| fs::read_dir(Path::new(root).join("c++")).ok();
    let libraries = roots.iter().filter_map(versions).flatten().flatten();
    (libraries.map(|entry| entry.path()))
        .chain(roots.map(PathBuf::from))
        .collect()
}

/// A tree of relative paths. Its keys are in lower case, for file systems that ignore case.
#[derive(Default)]
struct Names<'a> {
    spellings: BTreeSet<&'a OsStr>,
    below: BTreeMap<String, Names<'a>>,
}

impl<'a> Names<'a> {
    fn add(&mut self, name: &'a Path) {
        let mut node = self;
        for part in name.components() {
            if let Component::Normal(_) | Component::ParentDir = part {
                node = node.below.entry(folded(part.as_os_str())).or_default();
                node.spellings.insert(part.as_os_str());
            }
        }
    }

    fn find_in(&self, folder: &Path, found: &mut Found) {
        let listing = (self.below.len() > FEW && found.absent.is_none())
            .then(|| fs::read_dir(folder.join(".")));
        let nodes: Vec<_> = match listing {
            Some(Ok(entries)) => (entries.flatten().map(|entry| folded(&entry.file_name())))
                .chain(["..".into()])
                .filter_map(|name| self.below.get(&name))
                .collect(),
            Some(Err(_)) if !folder.is_dir() => return,
            _ => self.below.values().collect(),
        };
        for node in nodes {
            for path in node.spellings.iter().map(|name| folder.join(name)) {
                match fs::metadata(&path) {
                    Ok(entry) if entry.is_dir() => node.find_in(&path, found),
                    Ok(_) => drop(found.files.insert(path)),
                    Err(_) => drop(found.absent.as_mut().map(|absent| absent.insert(path))),
                }
            }
        }
    }
}

fn folded(name: &OsStr) -> String {
    name.to_string_lossy().to_lowercase()
}
