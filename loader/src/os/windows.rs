//! Library folders and the dynamic loader on Windows.

use std::ffi::{OsString, c_void};
use std::os::windows::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::{env, ptr};

use libloading::os::windows::{LOAD_WITH_ALTERED_SEARCH_PATH, Library};

use crate::Component;
use crate::paths::{named_files, newest_first, variable, wheels};

#[link(name = "kernel32")]
unsafe extern "system" {
    fn GetModuleHandleExW(flags: u32, name: *const c_void, module: *mut *mut c_void) -> i32;
    fn GetModuleFileNameW(module: *mut c_void, name: *mut u16, capacity: u32) -> u32;
}

pub(crate) fn library_subfolders() -> Vec<String> {
    vec!["bin".into()]
}

pub(crate) fn usual_roots() -> Vec<PathBuf> {
    let mut roots = Vec::from_iter(variable("HIP_PATH"));
    if let Some(programs) = variable("ProgramFiles") {
        roots.extend(newest_first(&programs.join(r"AMD\ROCm"), ""));
    }
    roots.extend(variable("SystemRoot").map(|windows| windows.join("System32")));
    let environments = ["VIRTUAL_ENV", "CONDA_PREFIX"].map(variable);
    let mut pythons: Vec<_> = environments.into_iter().flatten().collect();
    if let Some(local) = variable("LOCALAPPDATA") {
        pythons.extend(newest_first(&local.join(r"Programs\Python"), "Python"));
    }
    roots.extend(
        pythons
            .iter()
            .flat_map(|it| wheels(it.join(r"Lib\site-packages"))),
    );
    roots
}

pub(crate) fn core_packages() -> Vec<PathBuf> {
    Vec::new()
}

/// The program's folder, and those that `PATH` names.
pub(crate) fn search_path() -> Vec<PathBuf> {
    let beside = env::current_exe()
        .ok()
        .and_then(|it| Some(it.parent()?.into()));
    let path = env::var_os("PATH").unwrap_or_default();
    beside.into_iter().chain(env::split_paths(&path)).collect()
}

/// The fixed names, then those that hold the ROCm version, such as `amd_comgr0702.dll`.
pub(crate) fn files_in(folder: &Path, component: &Component) -> Vec<PathBuf> {
    let mut files = named_files(folder, component);
    let is_dll = |file: &PathBuf| {
        file.extension()
            .is_some_and(|e| e.eq_ignore_ascii_case("dll"))
    };
    files.extend(
        newest_first(folder, component.stem)
            .into_iter()
            .filter(is_dll),
    );
    files
}

/// # Safety
///
/// The file's initialisers run.
pub(crate) unsafe fn open(file: &Path) -> Result<libloading::Library, libloading::Error> {
    // The flag finds the DLL's own dependencies beside it, and is defined for full paths only.
    let flags = if file.is_absolute() {
        LOAD_WITH_ALTERED_SEARCH_PATH
    } else {
        0
    };
    // SAFETY: the caller vouches for the file.
    unsafe { Library::load_with_flags(file, flags) }.map(Into::into)
}

/// Windows has no global symbol scope.
pub(crate) fn make_global(_: &Path) -> Result<(), libloading::Error> {
    Ok(())
}

/// The process's copies of the component.
pub(crate) fn mapped(component: &Component) -> Vec<PathBuf> {
    let names = component.file_names.iter().copied();
    names
        .filter(|name| Library::open_already_loaded(*name).is_ok())
        .map(Into::into)
        .collect()
}

/// The file mapped at an address in a library that is never unloaded.
pub(crate) fn file_holding(address: *const c_void) -> Option<PathBuf> {
    const UNCHANGED_REFCOUNT: u32 = 2;
    const FROM_ADDRESS: u32 = 4;
    const LONGEST_PATH: u32 = 32_768;

    let mut module = ptr::null_mut();
    let mut name = vec![0; LONGEST_PATH as usize];
    // SAFETY: the address is only looked up, and `name` has the capacity given.
    let length = unsafe {
        if GetModuleHandleExW(FROM_ADDRESS | UNCHANGED_REFCOUNT, address, &mut module) == 0 {
            return None;
        }
        GetModuleFileNameW(module, name.as_mut_ptr(), LONGEST_PATH)
    };
    (length > 0).then(|| OsString::from_wide(&name[..length as usize]).into())
}
