//! Which files a build read.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::binding::Comgr;

/// What went into a build besides its job. Paths are spelled as Clang looked them up.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Reads {
    /// Sources and headers on disk, those that Clang skipped or only tested for included.
    pub(crate) files: BTreeSet<OsString>,
    /// The names of the headers that we gave Comgr from memory.
    pub(crate) from_memory: BTreeSet<OsString>,
    /// Headers that Comgr holds itself, and shows to Clang at paths that are not on disk.
    pub(crate) embedded: BTreeSet<OsString>,
    /// Comgr, the parts of LLVM that it is linked to, and the library with hipRTC's header.
    pub(crate) libraries: BTreeSet<String>,
    /// Why these lists may be incomplete. A build with a doubt is not cached.
    pub(crate) doubt: Option<String>,
}

impl Reads {
    pub(crate) fn merge(&mut self, other: Self) {
        self.files.extend(other.files);
        self.from_memory.extend(other.from_memory);
        self.embedded.extend(other.embedded);
        self.libraries.extend(other.libraries);
        self.doubt = self.doubt.take().or(other.doubt);
    }
}

/// A file's size and modification time. They stand in for contents that are too large to hash at
/// every look-up.
#[derive(PartialEq, Serialize)]
pub(crate) struct Stamp {
    size: u64,
    modified: SystemTime,
}

impl Stamp {
    pub(crate) fn of(path: impl AsRef<Path>) -> Option<Self> {
        let metadata = fs::metadata(path).ok()?;
        Some(Self {
            size: metadata.len(),
            modified: metadata.modified().ok()?,
        })
    }
}

/// Comgr's file and, where it is linked to a shared LLVM, those too.
pub(crate) fn loaded_libraries(comgr: Comgr) -> BTreeSet<String> {
    let maps = fs::read("/proc/self/maps").unwrap_or_default();
    let maps = String::from_utf8_lossy(&maps);
    let is_compiler = |path: &&str| {
        ["/libamd_comgr", "/libLLVM", "/libclang", "/liblld"]
            .iter()
            .any(|name| path.contains(name))
    };
    // A file that was replaced is listed as "(deleted)", which has no stamp and is not cached.
    let mapped = maps
        .lines()
        .filter_map(|line| Some(&line[line.find('/')?..]));
    (mapped.filter(is_compiler).map(String::from))
        .chain(comgr.path().map(|path| path.display().to_string()))
        .collect()
}
