//! The loaded library, and the one function that every native call goes through.

use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::{fmt, ptr};

use comgr_sys::{AMD_COMGR_STATUS_SUCCESS, ComgrEntryPoints, MissingFunction, amd_comgr_status_t};
use once_cell::sync::OnceCell;

use super::data_kind::DataKind;
use super::error::{ArgumentError, BindingError, Result};
use super::exclusive::lock;
use super::release::Release;
use super::status::Status;
use super::text::static_text;
use super::version::Version;

/// Calls a Comgr function by its C name. It expands to an unsafe call.
macro_rules! call {
    ($comgr:expr, $function:ident($($argument:expr),* $(,)?)) => {
        $comgr.call(
            stringify!($function),
            $comgr.as_raw().$function,
            |function| function($($argument),*),
        )
    };
}
pub(super) use call;

/// A loaded Code Object Manager library, from which every other handle is made.
///
/// The library is never unloaded, so this is `Copy` and nothing borrows from it.
///
/// ```
/// let comgr = comgr::Comgr::load()?;
/// println!("Comgr {} from {:?}", comgr.version(), comgr.path());
/// # Ok::<(), comgr::BindingError>(())
/// ```
#[derive(Clone, Copy)]
pub struct Comgr(&'static Library);

struct Library {
    entry_points: ComgrEntryPoints,
    release: Release,
}

impl Comgr {
    /// Finds and loads Comgr. After the first success, this returns the same library.
    ///
    /// If `COMGR_LIBRARY` is set, it names the only file to try. Otherwise the search takes a copy
    /// that the process has already loaded, then looks under `ROCM_PATH`, on the system's library
    /// path, and in the usual installation folders.
    ///
    /// # Errors
    ///
    /// - [`BindingError::Load`] if no library loads. It lists each place that was tried.
    /// - [`BindingError::UnknownVersion`] if the library's major version is not 1, 2 or 3.
    pub fn load() -> Result<Self> {
        static DISCOVERED: OnceCell<Comgr> = OnceCell::new();
        DISCOVERED
            // SAFETY: discovery fills the table from an installed Comgr.
            .get_or_try_init(|| unsafe { Self::from_raw(ComgrEntryPoints::load()?.clone()) })
            .copied()
    }

    /// Whether [`load`](Self::load) succeeds. This loads the library if it is there.
    pub fn is_available() -> bool {
        Self::load().is_ok()
    }

    /// Loads the library at `path`, for the rest of the process.
    ///
    /// # Errors
    ///
    /// - [`BindingError::Load`] if the file does not load, or is not Comgr.
    /// - [`BindingError::UnknownVersion`] if its major version is not 1, 2 or 3.
    ///
    /// # Safety
    ///
    /// The file must be a Comgr library, since loading runs its initialisers. No other Comgr
    /// release may be in the process: two copies of LLVM can corrupt each other.
    pub unsafe fn from_path(path: impl AsRef<Path>) -> Result<Self> {
        // SAFETY: the caller vouches for the file, and so for the table filled from it.
        unsafe { Self::from_raw(ComgrEntryPoints::from_path(path.as_ref())?) }
    }

    /// Wraps a function table that the caller filled, and keeps it for the rest of the process.
    ///
    /// # Errors
    ///
    /// - [`BindingError::MissingFunction`] if the table has no `amd_comgr_get_version`.
    /// - [`BindingError::UnknownVersion`] if the major version is not 1, 2 or 3.
    ///
    /// # Safety
    ///
    /// Each function in the table must behave as the Comgr function of its name does, and stay
    /// callable until the process ends.
    pub unsafe fn from_raw(entry_points: ComgrEntryPoints) -> Result<Self> {
        let get_version = entry_points
            .amd_comgr_get_version
            .ok_or(MissingFunction::new("amd_comgr_get_version"))?;
        let (mut major, mut minor) = (0, 0);
        // SAFETY: both pointers are to live integers.
        unsafe { get_version(&mut major, &mut minor) };

        let comgr = Self(Box::leak(Box::new(Library {
            release: Release::new(Version::new(major, minor))?,
            entry_points,
        })));
        // The list keeps the library reachable, so that leak checkers do not report it.
        static KEPT: Mutex<Vec<Comgr>> = Mutex::new(Vec::new());
        KEPT.lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(comgr);
        comgr.initialise_llvm();
        Ok(comgr)
    }

    /// Before ROCm 5.6, Comgr sets LLVM up on first use without a lock. Reading symbols does
    /// that before it looks at the bytes, so the failure that follows is expected.
    fn initialise_llvm(self) {
        let _lock = lock();
        if let Ok(data) = self.data(DataKind::Executable, b"not ELF") {
            let _ = data.symbol("");
        }
    }

    /// The interface version that the library reports, such as 2.8 for ROCm 6.3.
    #[doc(alias = "amd_comgr_get_version")]
    pub fn version(self) -> Version {
        self.0.release.version()
    }

    /// The file that was loaded, if it is known.
    pub fn path(self) -> Option<&'static Path> {
        self.as_raw().path()
    }

    /// The function table, for what this crate does not wrap.
    pub fn as_raw(self) -> &'static ComgrEntryPoints {
        &self.0.entry_points
    }

    pub(super) fn release(self) -> &'static Release {
        &self.0.release
    }

    /// Handles are pointers into one library, and mean nothing to another.
    pub(super) fn check_same(self, other: Self) -> Result<()> {
        if self == other {
            return Ok(());
        }
        Err(ArgumentError::OtherLibrary.into())
    }

    #[inline]
    pub(super) fn call<F>(
        self,
        name: &'static str,
        slot: Option<F>,
        invoke: impl FnOnce(F) -> amd_comgr_status_t,
    ) -> Result<()> {
        let function = slot.ok_or_else(|| MissingFunction::new(name))?;
        #[cfg(feature = "tracing")]
        let start = tracing::enabled!(target: "comgr::call", tracing::Level::TRACE)
            .then(std::time::Instant::now);
        let status = invoke(function);
        #[cfg(feature = "tracing")]
        if let Some(start) = start {
            let nanos = start.elapsed().as_nanos() as u64;
            tracing::trace!(target: "comgr::call", function = name, status = status.0, nanos);
        }
        if status == AMD_COMGR_STATUS_SUCCESS {
            return Ok(());
        }
        Err(BindingError::Call {
            function: name,
            status: Status::from_raw(status),
        })
    }

    /// The library's own name for a status, such as `INVALID_ARGUMENT`.
    ///
    /// # Errors
    ///
    /// [`BindingError::Call`] if the library does not know the status.
    #[doc(alias = "amd_comgr_status_string")]
    pub fn status_name(self, status: Status) -> Result<&'static str> {
        let (status, mut name) = (amd_comgr_status_t(status.code()), ptr::null());
        // SAFETY: `name` is a live pointer, which success sets to a string literal.
        unsafe {
            call!(self, amd_comgr_status_string(status, &mut name))?;
            static_text("amd_comgr_status_string", name)
        }
    }
}

/// Two are equal if their handles can be mixed.
impl PartialEq for Comgr {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self.0, other.0)
    }
}

impl Eq for Comgr {}

impl fmt::Debug for Comgr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Comgr")
            .field("version", &self.version())
            .field("path", &self.path())
            .finish()
    }
}
