//! The name of a cache entry: a hash of all that is known before a build runs.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::{env, fs};

use comgr_sys::ComgrEntryPoints;

use crate::binding::Comgr;
use crate::build::job::{Job, Stamp, environment};
use crate::build::store::{self, Digest};

/// The key of `job` when it runs on `comgr`, or by default on the library that discovery would
/// find. It is `None` if that library's file is unknown.
pub(super) fn of(job: &Job, comgr: Option<Comgr>) -> Option<Key> {
    let files = library_files(comgr)?;
    let libraries = Vec::from_iter(files.iter().map(|file| (Stamp::of(file), file.as_os_str())));
    // Debug information records the current folder.
    let appended = environment::appended_options();
    let mut options = job.options.iter().chain(&appended);
    let has_debug_information = options.any(|option| option.starts_with("-g"));
    let folder = has_debug_information
        .then(env::current_dir)
        .and_then(Result::ok);
    let folder = folder.map(PathBuf::into_os_string);
    let described = ("build", libraries, environment::variables(), folder, job);
    Some(Key {
        digest: store::key(&described)?,
        library: <[_; 1]>::try_from(files).ok().map(|[file]| file),
    })
}

pub(super) struct Key {
    pub(super) digest: Digest,
    /// The Comgr that the key assumes. It is `None` if the dynamic linker will choose the file.
    pub(super) library: Option<PathBuf>,
}

/// The file of the Comgr that would run the job. If only loading it would tell, these are all the
/// files that decide the choice.
fn library_files(comgr: Option<Comgr>) -> Option<Vec<PathBuf>> {
    if let Some(comgr) = comgr {
        return Some(vec![comgr.path()?.into()]);
    }
    // Once Comgr is loaded, its file becomes the first candidate. The key must not change with
    // that. Otherwise entries written after loading would miss in the next process, which has not
    // loaded Comgr yet.
    static LEFT_TO_SYSTEM: OnceLock<Vec<PathBuf>> = OnceLock::new();
    if let Some(files) = LEFT_TO_SYSTEM.get().filter(|_| !is_named()) {
        return Some(files.clone());
    }
    if let Some(loaded) = ComgrEntryPoints::loaded() {
        return Some(vec![loaded.path()?.into()]);
    }
    let candidates = ComgrEntryPoints::candidates();
    match candidates.first()? {
        file if file.is_absolute() => Some(vec![fs::canonicalize(file).ok()?]),
        _ => Some(
            LEFT_TO_SYSTEM
                .get_or_init(|| system_search(candidates))
                .clone(),
        ),
    }
}

fn is_named() -> bool {
    env::var_os("COMGR_LIBRARY").is_some_and(|file| !file.is_empty())
}

/// Every file that bears on where the system finds a bare library name.
fn system_search(candidates: Vec<PathBuf>) -> Vec<PathBuf> {
    let list = env::var_os(if cfg!(windows) {
        "PATH"
    } else {
        "LD_LIBRARY_PATH"
    });
    let folders: Vec<_> = list.iter().flat_map(env::split_paths).collect();
    let bare = candidates.iter().filter(|name| name.is_relative());
    let in_folders = bare.flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
    (in_folders.chain(candidates.iter().cloned()))
        .chain(["/etc/ld.so.cache".into()])
        // The program may name folders of its own to search.
        .chain(env::current_exe())
        .collect()
}
