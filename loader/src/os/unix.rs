//! Library folders and the dynamic loader on Unix.

use std::env;
use std::ffi::{CStr, OsStr, c_void};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use libloading::os::unix::Library;

use crate::Component;
pub(crate) use crate::search::named_files as files_in;
use crate::search::{newest_first, variable};

pub(crate) fn library_subfolders() -> Vec<String> {
    let multiarch = format!("lib/{}-linux-gnu", env::consts::ARCH);
    vec!["lib".into(), "lib64".into(), multiarch, "hsa/lib".into()]
}

pub(crate) fn usual_roots() -> Vec<PathBuf> {
    let mut roots = vec![PathBuf::from("/opt/rocm")];
    roots.extend(newest_first(Path::new("/opt"), "rocm-"));
    roots.extend(variable("CONDA_PREFIX"));
    for environment in ["VIRTUAL_ENV", "CONDA_PREFIX"]
        .into_iter()
        .filter_map(variable)
    {
        for python in newest_first(&environment.join("lib"), "python") {
            let wheels = ["_rocm_sdk_core", "torch"].map(|w| python.join("site-packages").join(w));
            roots.extend(wheels.into_iter().filter(|wheel| wheel.is_dir()));
        }
    }
    roots.extend(["/usr/local", "/usr"].map(PathBuf::from));
    roots
}

/// # Safety
///
/// The file's initialisers run.
pub(crate) unsafe fn open(file: &Path) -> Result<libloading::Library, libloading::Error> {
    // Local, so that Comgr's LLVM stays apart from the host's. Bound now, so that a missing
    // symbol is an error here and not a crash later.
    // SAFETY: the caller vouches for the file.
    unsafe { Library::open(Some(file), libc::RTLD_NOW | libc::RTLD_LOCAL) }.map(Into::into)
}

pub(crate) fn make_global(file: &Path) -> Result<(), libloading::Error> {
    let flags = libc::RTLD_NOW | libc::RTLD_NOLOAD | libc::RTLD_GLOBAL;
    // SAFETY: with RTLD_NOLOAD nothing is mapped and no initialiser runs.
    unsafe { Library::open(Some(file), flags) }.map(std::mem::forget)
}

/// There is no ROCm for Apple's systems, but the crates build there.
#[cfg(target_vendor = "apple")]
pub(crate) fn mapped(_: &Component) -> Vec<PathBuf> {
    Vec::new()
}

/// The process's copies of the component, in load order.
#[cfg(not(target_vendor = "apple"))]
pub(crate) fn mapped(component: &Component) -> Vec<PathBuf> {
    unsafe extern "C" fn note(
        info: *mut libc::dl_phdr_info,
        _: usize,
        all: *mut c_void,
    ) -> libc::c_int {
        // SAFETY: the loader passes a valid record whose name is null or a C string, and `all`
        // is the vector below, which nothing else uses during the iteration.
        unsafe {
            let name = (*info).dlpi_name;
            if !name.is_null() {
                (*all.cast::<Vec<PathBuf>>()).push(to_path(CStr::from_ptr(name)).into());
            }
        }
        0
    }

    let mut files = Vec::<PathBuf>::new();
    // SAFETY: `note` takes the vector that it is given here, and does not unwind.
    unsafe { libc::dl_iterate_phdr(Some(note), (&raw mut files).cast()) };
    // Wheels may put a hash after the stem: libamd_comgr-1a2b3c4d.so.2.
    let prefixes = [".so", "-"].map(|next| format!("lib{}{next}", component.stem));
    files.retain(|file| {
        let name = file.file_name().unwrap_or_default().as_bytes();
        prefixes
            .iter()
            .any(|prefix| name.starts_with(prefix.as_bytes()))
    });
    files
}

/// The file mapped at an address in a library that is never unloaded.
pub(crate) fn file_holding(address: *const c_void) -> Option<PathBuf> {
    let mut info = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: `dladdr` only looks the address up. On success it fills `info`, with a name that
    // lives as long as the library.
    let file = unsafe {
        if libc::dladdr(address, info.as_mut_ptr()) == 0 {
            return None;
        }
        to_path(CStr::from_ptr(info.assume_init().dli_fname))
    };
    // A package upgrade may have removed the file since it was mapped.
    Some(file.canonicalize().unwrap_or_else(|_| file.into()))
}

fn to_path(name: &CStr) -> &Path {
    Path::new(OsStr::from_bytes(name.to_bytes()))
}
