use std::env;
use std::ffi::{CStr, c_void};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use crate::error::{Attempt, Failure, LoadError, Request};
use crate::{os, search};

/// One of ROCm's shared libraries, and how to recognise it.
#[derive(Debug)]
pub struct Component {
    pub(crate) title: &'static str,
    /// The name as a linker takes it.
    pub(crate) stem: &'static str,
    /// The newest first. The unversioned name is last, as only development packages have it.
    pub(crate) file_names: &'static [&'static str],
    pub(crate) variable: &'static str,
    /// A function that every release exports.
    pub(crate) anchor: &'static CStr,
}

/// The Code Object Manager.
pub static COMGR: Component = Component {
    title: "Comgr",
    stem: "amd_comgr",
    file_names: if cfg!(windows) {
        &["amd_comgr_3.dll", "amd_comgr_2.dll", "amd_comgr.dll"]
    } else {
        &[
            "libamd_comgr.so.3",
            "libamd_comgr.so.2",
            "libamd_comgr.so.1",
            "libamd_comgr.so",
        ]
    },
    variable: "COMGR_LIBRARY",
    anchor: c"amd_comgr_get_version",
};

/// The HSA runtime, ROCr.
pub static HSA: Component = Component {
    title: "the HSA runtime",
    stem: "hsa-runtime64",
    file_names: if cfg!(windows) {
        &["hsa-runtime64.dll"]
    } else {
        &["libhsa-runtime64.so.1", "libhsa-runtime64.so"]
    },
    variable: "HSA_LIBRARY",
    anchor: c"hsa_init",
};

impl Component {
    /// Opens the first library in the [search order](crate#search-order) that loads.
    ///
    /// # Errors
    ///
    /// No place in the search order has a library that opens and is this component. The error lists
    /// each place and why it failed.
    pub fn find(&'static self) -> Result<Library, LoadError> {
        let (request, places) = search::places(self);
        let mut attempts = Vec::new();
        for place in places {
            // SAFETY: the place holds the machine's ROCm, or is what the user's environment
            // names as such. Both are trusted as the system's library search path is.
            match place.and_then(|file| unsafe { self.attempt(&file) }) {
                Ok(library) => return Ok(library),
                Err(attempt) => attempts.push(attempt),
            }
        }
        Err(LoadError::new(self, request, attempts))
    }

    /// Every file or bare name that [`find`](Self::find) would try now, in order. Loads nothing.
    pub fn candidates(&self) -> Vec<PathBuf> {
        search::places(self).1.flatten().collect()
    }

    /// Opens a file. A bare name is left to the system's search.
    ///
    /// # Errors
    ///
    /// The system cannot load the file or one of its dependencies, or the file is another library.
    ///
    /// # Safety
    ///
    /// The file's initialisers run, so it must be a library that is sound to load.
    pub unsafe fn open(&'static self, path: &Path) -> Result<Library, LoadError> {
        // SAFETY: the caller vouches for the file.
        unsafe { self.attempt(path) }
            .map_err(|attempt| LoadError::new(self, Request::Path, vec![attempt]))
    }

    /// The first copy that the process has mapped, whether linked or opened.
    pub fn mapped(&self) -> Option<Library> {
        // SAFETY: the file is mapped, so its initialisers have run and opening only counts a user.
        os::mapped(self)
            .iter()
            .find_map(|file| unsafe { self.attempt(file) }.ok())
    }

    /// Makes the symbols of an open library visible to libraries that are loaded later.
    /// It loads nothing itself, and has no effect on Windows.
    ///
    /// # Errors
    ///
    /// The library at `path` is not loaded in this process.
    pub fn make_global(&'static self, path: &Path) -> Result<(), LoadError> {
        os::make_global(path).map_err(|error| {
            let attempt = Attempt {
                place: path.into(),
                failure: Failure::Open(error),
            };
            LoadError::new(self, Request::Path, vec![attempt])
        })
    }

    /// The lines that a build script prints to link this library.
    ///
    /// They name the first file in the search order. If there is none, on Windows, or when
    /// cross-compiling, they leave the search to the linker.
    pub fn cargo_link_instructions(&self) -> String {
        let watched = format!(
            "cargo::rerun-if-env-changed={}\ncargo::rerun-if-env-changed=ROCM_PATH\n\
             cargo::rerun-if-env-changed=ROCM_HOME",
            self.variable
        );
        // The search describes this machine, and Windows links an import library, not the DLL.
        let searchable = cfg!(unix) && env::var_os("HOST") == env::var_os("TARGET");
        let file = self
            .candidates()
            .into_iter()
            .find(|file| searchable && file.is_absolute());
        match file
            .as_deref()
            .and_then(|file| file.parent().zip(file.file_name()))
        {
            Some((folder, name)) => format!(
                "{watched}\ncargo::rustc-link-search=native={}\n\
                 cargo::rustc-link-lib=dylib:+verbatim={}",
                folder.display(),
                name.display()
            ),
            None => format!("{watched}\ncargo::rustc-link-lib=dylib={}", self.stem),
        }
    }

    /// # Safety
    ///
    /// As for [`open`](Self::open).
    unsafe fn attempt(&self, file: &Path) -> Result<Library, Attempt> {
        let failed = |failure| Attempt {
            place: file.into(),
            failure,
        };
        if file.is_dir() {
            return Err(failed(Failure::IsFolder));
        }
        // SAFETY: the caller vouches for the file.
        let handle = unsafe { os::open(file) }.map_err(|error| failed(Failure::Open(error)))?;
        let mut library = Library {
            handle: ManuallyDrop::new(handle),
            path: file.into(),
        };
        let anchor = library.symbol(self.anchor);
        if anchor.is_null() {
            return Err(failed(Failure::OtherLibrary(
                self.anchor.to_string_lossy().into(),
            )));
        }
        library.path = os::file_holding(anchor).unwrap_or(library.path);
        Ok(library)
    }
}

/// An open library. It stays mapped for the life of the process: reopening Comgr 2.4 kills the
/// process, and a reopened ROCr can fail to acquire the GPU.
#[derive(Debug)]
pub struct Library {
    handle: ManuallyDrop<libloading::Library>,
    path: PathBuf,
}

impl Library {
    /// The file that is really mapped, with symbolic links resolved.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The address of an exported symbol, or null.
    pub fn symbol(&self, name: &CStr) -> *mut c_void {
        // SAFETY: any symbol's address is a valid raw pointer, and it is not dereferenced.
        let symbol = unsafe { self.handle.get::<*mut c_void>(name) };
        symbol.map_or(std::ptr::null_mut(), |address| *address)
    }
}
