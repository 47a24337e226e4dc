//! The cache's folder, which holds builds, device-library subsets and precompiled headers under one
//! size limit. Each entry is private to its owner, written atomically, and checked when read.
//!
//! Format 1 is the folder `v1`. An entry is a file named by its key in hexadecimal. It holds the
//! SHA-256 of the key and the payload, and then the payload. A key covers this crate's source, so
//! all versions share the folder and its size limit, but never read each other's payloads.

use std::ffi::OsString;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

pub(crate) type Digest = [u8; 32];

/// Identifies this crate's version and source. It is part of each key, and a worker must have the
/// same one as its parent.
pub(crate) const BUILDER: &str = concat!(
    "comgr ",
    env!("CARGO_PKG_VERSION"),
    " (source ",
    env!("COMGR_SOURCE_HASH"),
    ")"
);

const FORMAT: &str = "v1";
const PARTIAL: &str = "partial-";

/// A file whose length is the number of blocks that the entries take, so that a write need not list
/// the folder.
const TALLY: &str = "tally";
const BLOCK: u64 = 4096;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Store {
    folder: OsString,
    max_blocks: u64,
}

impl Store {
    pub(crate) fn new(root: &Path, max_bytes: u64) -> Self {
        Self {
            folder: root.join(FORMAT).into(),
            max_blocks: max_bytes / BLOCK,
        }
    }

    pub(crate) fn folder(&self) -> &Path {
        self.folder.as_ref()
    }

    /// Whether an entry of this size would leave most of the room to others.
    pub(crate) fn has_ample_room(&self, bytes: usize) -> bool {
        bytes as u64 / BLOCK < self.max_blocks / 4
    }

    pub(crate) fn read(&self, key: &Digest) -> io::Result<Vec<u8>> {
        self.check_private()?;
        let mut file = File::open(self.path(key))?;
        let (mut stored, mut payload) = (Digest::default(), Vec::new());
        file.read_exact(&mut stored)?;
        file.read_to_end(&mut payload)?;
        if stored != checksum(key, &payload) {
            return Err(io::ErrorKind::InvalidData.into());
        }
        // Eviction goes by this time. A read-only cache still serves.
        let _ = file.set_modified(SystemTime::now());
        Ok(payload)
    }

    pub(crate) fn write(&self, key: &Digest, payload: &[u8]) -> io::Result<()> {
        let blocks = ((size_of::<Digest>() + payload.len()) as u64).div_ceil(BLOCK);
        if blocks > self.max_blocks {
            return Err(io::Error::other(
                "the build is larger than the cache's size limit",
            ));
        }
        let (mut folder, mut tally) = (DirBuilder::new(), File::options());
        #[cfg(unix)]
        {
            use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
            folder.mode(0o700);
            tally.mode(0o600);
        }
        folder.recursive(true).create(&self.folder)?;
        self.check_private()?;

        let mut tally = tally
            .create(true)
            .append(true)
            .open(self.folder().join(TALLY))?;
        let before = tally.metadata()?.len();
        // An empty tally may have been deleted and made again, so the entries are counted afresh.
        if before == 0 || before + blocks > self.max_blocks {
            tally.set_len(self.evict((self.max_blocks - blocks).min(self.max_blocks * 7 / 8))?)?;
        }
        tally.write_all(&vec![0; blocks as usize])?;

        let mut file = tempfile::Builder::new()
            .prefix(PARTIAL)
            .tempfile_in(&self.folder)?;
        file.write_all(&checksum(key, payload))?;
        file.write_all(payload)?;
        file.persist(self.path(key))?;
        Ok(())
    }

    /// Removes the entries used longest ago until the rest fit, and gives the blocks left.
    fn evict(&self, room: u64) -> io::Result<u64> {
        let mut entries: Vec<_> = (fs::read_dir(&self.folder)?.flatten())
            .filter(|entry| entry.file_name().to_str().is_some_and(is_ours))
            .filter_map(|entry| {
                let metadata = entry.metadata().ok()?;
                Some((
                    metadata.modified().ok()?,
                    metadata.len().div_ceil(BLOCK),
                    entry.path(),
                ))
            })
            .collect();
        entries.sort_unstable();
        let mut total: u64 = entries.iter().map(|(_, blocks, _)| blocks).sum();
        for (_, blocks, path) in entries {
            if total <= room {
                break;
            }
            // Another process may be evicting too.
            let _ = fs::remove_file(path);
            total -= blocks;
        }
        Ok(total)
    }

    fn path(&self, key: &Digest) -> PathBuf {
        let name: String = key.iter().map(|byte| format!("{byte:02x}")).collect();
        self.folder().join(name)
    }

    /// Whoever can write to the folder chooses the code that runs on the user's GPU.
    fn check_private(&self) -> io::Result<()> {
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            let folder = fs::metadata(&self.folder)?;
            // SAFETY: `geteuid` takes no arguments and cannot fail.
            let trusted = [0, unsafe { libc::geteuid() }];
            if folder.mode() & 0o022 != 0 || !trusted.contains(&folder.uid()) {
                return Err(io::Error::other("another user owns it or can write to it"));
            }
        }
        Ok(())
    }
}

/// The key of an entry. `what` must tell it from entries of every other kind.
pub(crate) fn key(what: &impl Serialize) -> Option<Digest> {
    Some(Sha256::digest(rmp_serde::to_vec(&(BUILDER, what)).ok()?).into())
}

fn is_ours(name: &str) -> bool {
    name.starts_with(PARTIAL) || (name.len() == 64 && name.bytes().all(|c| c.is_ascii_hexdigit()))
}

fn checksum(key: &Digest, payload: &[u8]) -> Digest {
    Sha256::new()
        .chain_update(key)
        .chain_update(payload)
        .finalize()
        .into()
}
