//! Library folders and the dynamic loader on Unix.

use std::env;
use std::ffi::{CStr, OsStr, c_void};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use libloading::os::unix::Library;

use crate::Component;
pub(crate) use crate::paths::named_files as files_in;
use crate::paths::{newest_first, variable, wheels};

pub(crate) fn library_subfolders() -> Vec<String> {
    let multiarch = format!("lib/{}-linux-gnu", env::consts::ARCH);
    vec!["lib".into(), "lib64".into(), multiarch, "hsa/lib".into()]
}

/// Where AMD's packages install from ROCm 7.9 on.
pub(crate) fn core_packages() -> Vec<PathBuf> {
    cores_in(Path::new("/opt/rocm"))
}

/// The chosen `core`, then each `core-X.Y`. Those like `core-asan-X.Y` need a sanitizer's runtime.
fn cores_in(root: &Path) -> Vec<PathBuf> {
    let is_plain = |core: &PathBuf| {
        let name = core.file_name().unwrap_or_default().as_bytes();
        name.get("core-".len()).is_some_and(u8::is_ascii_digit)
    };
    let mut cores = vec![root.join("core")];
    cores.extend(newest_first(root, "core-").into_iter().filter(is_plain));
    cores.retain(|core| core.is_dir());
    cores
}

pub(crate) fn usual_roots() -> Vec<PathBuf> {
    let mut roots = vec![PathBuf::from("/opt/rocm")];
    roots.extend(newest_first(Path::new("/opt"), "rocm-"));
    roots.extend(variable("CONDA_PREFIX"));
    let environments = ["VIRTUAL_ENV", "CONDA_PREFIX"].map(variable);
    roots.extend(environments.into_iter().flatten().flat_map(wheels_under));
    let system = ["/usr/local", "/usr"].map(PathBuf::from);
    roots.extend(system.clone());
    let user = variable("HOME").map(|home| home.join(".local"));
    roots.extend(user.into_iter().chain(system).flat_map(wheels_under));
    roots
}

fn wheels_under(prefix: PathBuf) -> impl Iterator<Item = PathBuf> {
    (["lib", "lib64"].into_iter())
        .flat_map(move |lib| newest_first(&prefix.join(lib), "python"))
        .flat_map(|python| ["site-packages", "dist-packages"].map(|it| python.join(it)))
        .flat_map(wheels)
}

/// The folders that `LD_LIBRARY_PATH` names.
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub(crate) fn search_path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("LD_LIBRARY_PATH").unwrap_or_default()).collect()
}

/// The folders that the program's rpath and `LD_LIBRARY_PATH` name.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub(crate) fn search_path() -> Vec<PathBuf> {
    /// Both `Dl_serpath` and the start of `Dl_serinfo`: a name and its flags, or a size and a count.
    #[repr(C)]
    #[derive(Clone, Copy, Default)]
    struct Record(usize, libc::c_uint);

    let program = Library::this().into_raw();
    let mut header = Record::default();
    // SAFETY: the handle is the program's. The first request writes the header alone. The second
    // writes as many bytes as the header says: a record for each folder, then the C strings that
    // those point to.
    let mut folders: Vec<PathBuf> = unsafe {
        if libc::dlinfo(program, libc::RTLD_DI_SERINFOSIZE, (&raw mut header).cast()) != 0 {
            return Vec::new();
        }
        let mut records = vec![header; 1 + header.0.div_ceil(size_of::<Record>())];
        let start = records.as_mut_ptr();
        if libc::dlinfo(program, libc::RTLD_DI_SERINFO, start.cast()) != 0 {
            return Vec::new();
        }
        let name = |index| start.add(index).cast::<*const libc::c_char>().read();
        (1..=header.1 as usize)
            .map(|index| to_path(CStr::from_ptr(name(index))).into())
            .collect()
    };
    // The list ends with the system's own folders.
    let is_systems = |folder: &mut PathBuf| {
        let folder = folder.strip_prefix("/usr").or(folder.strip_prefix("/"));
        folder.is_ok_and(|it| library_subfolders().iter().any(|own| it == Path::new(own)))
    };
    while folders.pop_if(is_systems).is_some() {}
    folders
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chosen_core_comes_first_and_sanitized_ones_never() {
        let root = tempfile::tempdir().unwrap();
        for name in ["core-7.9", "core-asan-10.0", "core-10.0", "core", "lib"] {
            std::fs::create_dir(root.path().join(name)).unwrap();
        }
        let expected = ["core", "core-10.0", "core-7.9"].map(|name| root.path().join(name));
        assert_eq!(cores_in(root.path()), expected);
    }

    #[test]
    fn the_systems_own_folders_are_no_search_path() {
        assert!(!search_path().contains(&"/usr/lib".into()));
    }
}
