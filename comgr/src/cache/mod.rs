//! Whole builds, kept on disk.

mod evidence;
mod key;
mod search;
mod slot;
mod watch;

use std::env;
use std::path::{Path, PathBuf};

pub(crate) use slot::Caching;

/// A folder of finished builds, which threads and processes can share.
///
/// A hit needs the same Comgr, source of this crate, target, options, sources and headers, those
/// on disk too. It repeats the warnings and does not load Comgr. A build whose inputs cannot all
/// be known is not kept, and trouble with the folder costs only speed:
/// [`Built::why_not_kept`](crate::Built::why_not_kept) tells of both. On Unix, a folder that
/// another user could write to is not used.
///
/// It also keeps device-library slices and HIP's precompiled header, which make a new process's
/// first build of a changed source several times as fast.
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

    /// Sets the size past which the builds used longest ago are removed. The default is 1 GiB.
    #[must_use]
    pub fn max_bytes(mut self, bytes: u64) -> Self {
        self.max_bytes = bytes;
        self
    }

    /// Its folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }
}
