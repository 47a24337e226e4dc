//! The cache of finished builds on disk.
//!
//! An entry is named by a [`key`], which covers all that is known before the build. It holds the
//! output and the [`evidence`]: what the build turned out to read, which each look-up checks again.

mod dependencies;
mod entry;
mod evidence;
mod key;
mod search;
mod watch;

use std::env;
use std::path::{Path, PathBuf};

pub use dependencies::Dependencies;
pub(crate) use entry::{Caching, through};

use crate::build::store::Store;

/// A folder of finished builds, which threads and processes can share.
///
/// A build hits if its target, options, sources and headers are unchanged, those on disk included.
/// Comgr and the source of this crate must be the same too. A hit repeats the warnings, and does
/// not load Comgr.
///
/// A cache never makes a build fail. If the folder cannot be written, or the build has inputs that
/// cannot be tracked, the result is not stored and
/// [`Built::why_not_kept`](crate::Built::why_not_kept) says why. On Unix, a folder that another
/// user could write to is not used.
///
/// The cache also stores subsets of the device libraries and hipRTC's precompiled header. With
/// them, a new process builds a changed source faster.
///
/// ```
/// use comgr::{Build, Cache, Source};
///
/// # let folder = tempfile::tempdir()?;
/// let build = Build::new(Source::opencl("idle.cl", "kernel void idle() {}"))
///     .target("gfx1030".parse()?)
///     .cache(&Cache::new(folder.path()));
/// assert!(!build.executable()?.is_cached());
/// assert!(build.executable()?.is_cached());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
    max_bytes: u64,
}

impl Cache {
    /// A cache in `folder`, which is made when the first build is kept.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
            max_bytes: 1 << 30,
        }
    }

    /// The cache in `COMGR_CACHE_DIR`, or else in `comgr-builds` within the user's cache folder.
    ///
    /// `None` if the user has no home folder.
    pub fn for_user() -> Option<Self> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        if let Some(folder) = variable("COMGR_CACHE_DIR") {
            return Some(Self::new(folder));
        }
        let caches = variable(if cfg!(windows) {
            "LOCALAPPDATA"
        } else {
            "XDG_CACHE_HOME"
        })
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cache")))?;
        Some(Self::new(caches.join("comgr-builds")))
    }

    /// Sets the size limit, past which the least recently used entries are removed. The default is
    /// 1 GiB.
    #[must_use]
    pub fn max_bytes(mut self, bytes: u64) -> Self {
        self.max_bytes = bytes;
        self
    }

    /// Its folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub(crate) fn store(&self) -> Store {
        Store::new(&self.folder, self.max_bytes)
    }
}
