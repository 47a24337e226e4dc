//! The evidence that a cached build is still valid: a hash of the state of the disk that it depends
//! on.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use super::search::Search;
use super::watch::{Watch, file_id};
use crate::build::job::scan::tested_names;
use crate::build::job::{Reads, Stamp};
use crate::build::store::Digest;

#[derive(Serialize, Deserialize)]
pub(super) struct Evidence {
    pub(super) reads: Reads,
    pub(super) search: Search,
    /// A hash of the libraries' stamps, the files' contents, and the paths that the search finds.
    digest: Digest,
}

impl Evidence {
    /// Records the state of the disk after a build. The error is the reason why the build cannot be
    /// cached.
    pub(super) fn gather(
        reads: Reads,
        mut search: Search,
        mut watch: Watch,
    ) -> Result<Self, String> {
        let contents = hash_files(&reads, |path, text| {
            let names =
                tested_names(text).map_err(|what| format!("{} uses {what}", path.display()));
            search.tested.extend(names?.into_iter().map(Into::into));
            Ok(())
        })?;
        let found = search.find(&reads);

        // Check for changes only after everything is hashed. A later change then alters the digest,
        // so the next look-up misses.
        let paths = (reads.files.iter().map(Path::new)).chain(found.iter().map(PathBuf::as_path));
        let mut embedded = reads.embedded.iter().map(PathBuf::from);
        let change = (paths.into_iter().find_map(|path| watch.change_on(path)))
            .or_else(|| embedded.find(|path| !watch.was_never_there(path)));
        if let Some(path) = change {
            return Err(format!("{} changed during the build", path.display()));
        }
        Ok(Self {
            digest: with_paths(contents, &found),
            reads,
            search,
        })
    }

    pub(super) fn still_holds(&self) -> bool {
        hash_files(&self.reads, |_, _| Ok(()))
            .is_ok_and(|hash| with_paths(hash, &self.search.find(&self.reads)) == self.digest)
    }
}

fn hash_files(
    reads: &Reads,
    mut visit: impl FnMut(&Path, &[u8]) -> Result<(), String>,
) -> Result<Sha256, String> {
    let mut hash = Sha256::new();
    for library in &reads.libraries {
        let stamp = Stamp::of(library).and_then(|stamp| rmp_serde::to_vec(&stamp).ok());
        hash.update(stamp.ok_or_else(|| format!("{library} was replaced after it was loaded"))?);
    }
    let mut first_names = HashMap::new();
    for (index, path) in reads.files.iter().map(Path::new).enumerate() {
        // A device or a pipe has no contents to compare.
        let text = (path.is_file().then(|| fs::read(path).ok()).flatten())
            .ok_or_else(|| format!("{} cannot be read again", path.display()))?;
        visit(path, &text)?;
        hash.update(Sha256::digest(text));
        // To `#pragma once`, a link to a file and a copy of it differ.
        let first = file_id(path).map_or(index, |id| *first_names.entry(id).or_insert(index));
        hash.update((first as u64).to_le_bytes());
    }
    Ok(hash)
}

fn with_paths(mut hash: Sha256, paths: &BTreeSet<PathBuf>) -> Digest {
    for path in paths {
        hash.update(path.as_os_str().as_encoded_bytes());
        hash.update([0]);
    }
    hash.finalize().into()
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    /// The evidence of a build that read `late/a.h` and an embedded header while `act` happened.
    fn gather(root: &Path, act: impl FnOnce()) -> Result<Evidence, String> {
        for folder in ["early", "late", "clang"] {
            fs::create_dir_all(root.join(folder)).unwrap();
        }
        fs::write(root.join("late/a.h"), "").unwrap();
        let watch = Watch::start([root]);
        act();
        let reads = Reads {
            files: [root.join("late/a.h").into()].into(),
            embedded: [root.join("clang/23/stddef.h").into()].into(),
            ..Reads::default()
        };
        let search = Search {
            folders: [root.join("early").into()].into(),
            tested: BTreeSet::new(),
        };
        Evidence::gather(reads, search, watch)
    }

    #[test]
    fn a_header_that_appears_ahead_during_a_build_is_a_change() {
        let root = tempfile::tempdir().unwrap();
        let early = root.path().join("early/a.h");
        let why = gather(root.path(), || fs::write(&early, "").unwrap()).err();
        let expected = format!("{} changed during the build", early.display());
        assert_eq!(why, Some(expected));
    }

    #[test]
    fn an_embedded_header_holds_until_the_disk_has_one() {
        let root = tempfile::tempdir().unwrap();
        let evidence = gather(root.path(), || {}).unwrap();
        assert!(evidence.still_holds());

        let folder = root.path().join("clang/23");
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join("stddef.h"), "").unwrap();
        assert!(!evidence.still_holds());

        // One that was on disk when Clang read it only looks like an embedded one.
        let removed = gather(root.path(), || fs::remove_dir_all(folder).unwrap());
        assert!(removed.is_err_and(|why| why.ends_with("stddef.h changed during the build")));
    }
}
