//! The environment variables that affect a build.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::OnceLock;

/// Clang searches the folders in these for headers.
const INCLUDE_LISTS: [&str; 3] = ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"];
/// Comgr finds HIP's headers and Clang's in these installations.
const ROOTS: [&str; 4] = ["ROCM_PATH", "ROCM_HOME", "HIP_PATH", "LLVM_PATH"];
/// These choose device libraries, configuration files, and the LLVM under a Comgr.
const OTHERS: [&str; 3] = [
    "HIP_DEVICE_LIB_PATH",
    "CLANG_NO_DEFAULT_CONFIG",
    "LD_LIBRARY_PATH",
];
const APPENDED: &str = "AMD_COMGR_DRIVER_OPTIONS_APPEND";

pub(crate) type Variables = BTreeMap<String, OsString>;

pub(crate) fn variables() -> Variables {
    let named = env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value)));
    let is_listed = |name: &str| INCLUDE_LISTS.contains(&name) || OTHERS.contains(&name);
    named
        .filter(|(name, _)| is_comgrs(name) || is_listed(name))
        .collect()
}

/// The variables that can affect a build. Of Comgr's own, only those that are set can all be known.
pub(crate) fn names() -> BTreeSet<String> {
    let known = INCLUDE_LISTS
        .iter()
        .chain(&ROOTS)
        .chain(&OTHERS)
        .chain(&["COMGR_LIBRARY", APPENDED]);
    known
        .map(|&name| name.into())
        .chain(variables().into_keys())
        .collect()
}

/// Whether Comgr reads this variable. Each release adds some, so every `AMD_COMGR_` variable
/// counts, except those of Comgr's own cache.
fn is_comgrs(name: &str) -> bool {
    let is_own = name.starts_with("AMD_COMGR_") && !name.starts_with("AMD_COMGR_CACHE");
    is_own || ROOTS.contains(&name)
}

/// The name of a variable that has changed since the first call, if any has. Comgr reads its
/// variables only once, so it may still use the old value. Every build calls this.
pub(crate) fn changed_since_first_build() -> Option<String> {
    static FIRST: OnceLock<Variables> = OnceLock::new();
    let now = variables();
    let first = FIRST.get_or_init(|| now.clone());
    let mut names = first.keys().chain(now.keys());
    (names.find(|&name| is_comgrs(name) && first.get(name) != now.get(name))).cloned()
}

/// The options that Comgr adds to each run of Clang's driver, in releases after ROCm 7.2.
pub(crate) fn appended_options() -> Vec<String> {
    let line = env::var_os(APPENDED).unwrap_or_default();
    Vec::from_iter(line.to_string_lossy().split_whitespace().map(String::from))
}

/// The folders that the variables have Clang search for headers.
pub(crate) fn include_folders() -> Vec<PathBuf> {
    let lists = INCLUDE_LISTS.into_iter().filter_map(env::var_os);
    let roots = ROOTS.into_iter().filter_map(env::var_os);
    (lists.flat_map(|list| Vec::from_iter(env::split_paths(&list))))
        .chain(roots.map(|root| PathBuf::from(root).join("include")))
        .collect()
}
