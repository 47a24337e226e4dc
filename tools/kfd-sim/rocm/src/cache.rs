//! The folder that holds fetched releases, and the files that are made from programs.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use fs4::fs_std::FileExt;
use walkdir::WalkDir;

/// Names a folder to use in place of `kfd-sim` in the user's cache.
pub const VARIABLE: &str = "KFD_SIM_CACHE";

pub fn folder() -> Result<PathBuf> {
    let named = env::var_os(VARIABLE).filter(|it| !it.is_empty());
    let folder = (named.map(PathBuf::from))
        .or_else(|| Some(dirs::cache_dir()?.join("kfd-sim")))
        .with_context(|| format!("there is no home folder; set {VARIABLE}"))?;
    fs::create_dir_all(&folder)
        .with_context(|| format!("cannot create {}; set {VARIABLE}", folder.display()))?;
    Ok(folder.canonicalize()?)
}

/// Waits until no other process or thread holds the lock of this name. Closing the file releases it.
pub(crate) fn lock(name: &str) -> Result<File> {
    let file = File::create(folder()?.join(format!(".{name}.lock")))?;
    FileExt::lock_exclusive(&file)?;
    Ok(file)
}

/// A file that `make` derives from `original`, again whenever that changes. Its name is the
/// original's, with `suffix`.
///
/// The files of one `kind` keep their originals' places relative to each other, since programs find
/// each other that way. Those whose originals are gone are removed.
pub fn derived(
    kind: &str,
    original: &Path,
    suffix: &str,
    make: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    // Making it twice would replace a file that another process is already running.
    let _lock = lock(kind)?;
    derive_in(
        &folder()?.join(kind),
        &original.canonicalize()?,
        suffix,
        make,
    )
}

/// What [`derived`] would return without a suffix, if it has nothing to make.
pub(crate) fn already_derived(kind: &str, original: &Path) -> Result<Option<PathBuf>> {
    let original = original.canonicalize()?;
    let file = folder()?.join(kind).join(original.strip_prefix("/")?);
    Ok(is_current(&file, original.metadata()?.modified()?).then_some(file))
}

fn is_current(file: &Path, original_modified: SystemTime) -> bool {
    (file.metadata().and_then(|it| it.modified())).is_ok_and(|time| time == original_modified)
}

fn derive_in(
    root: &Path,
    original: &Path,
    suffix: &str,
    make: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let (mut file, metadata) = (root.join(original.strip_prefix("/")?), original.metadata()?);
    file.as_mut_os_string().push(suffix);
    let modified = metadata.modified()?;
    if is_current(&file, modified) {
        return Ok(file);
    }
    for entry in WalkDir::new(root)
        .contents_first(true)
        .into_iter()
        .flatten()
    {
        let (path, is_folder) = (entry.path(), entry.file_type().is_dir());
        let its_original = Path::new("/").join(path.strip_prefix(root)?);
        if is_folder && !its_original.is_dir() {
            fs::remove_dir(path)?;
        } else if !is_folder
            && !Path::new(its_original.to_string_lossy().trim_end_matches(suffix)).is_file()
        {
            fs::remove_file(path)?;
        }
    }
    let folder = file.parent().context("not a file")?;
    fs::create_dir_all(folder)?;
    let staging = tempfile::tempdir_in(folder)?;
    let staged = staging.path().join("file");
    make(&staged)?;
    fs::set_permissions(&staged, metadata.permissions())?;
    File::open(&staged)?.set_modified(modified)?;
    fs::rename(staged, &file)?;
    Ok(file)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_derived_file_follows_its_original() -> Result<()> {
        let (root, programs) = (tempfile::tempdir()?, tempfile::tempdir()?);
        let [one, two] = ["one", "two"].map(|name| programs.path().join(name));
        let derive = |original: &Path, text: &str| {
            derive_in(root.path(), original, ".so", |file| {
                Ok(fs::write(file, text)?)
            })
        };
        let first = File::create(&one)?;
        derive(&one, "first")?;
        assert_eq!(fs::read_to_string(derive(&one, "second")?)?, "first");
        first.set_modified(SystemTime::UNIX_EPOCH)?;
        let copy = derive(&one, "third")?;
        assert_eq!(fs::read_to_string(&copy)?, "third");

        fs::rename(&one, &two)?;
        assert_eq!(derive(&two, "")?, copy.with_file_name("two.so"));
        assert!(!copy.exists());
        File::create(&one)?;
        derive(&one, "")?;
        assert!(copy.with_file_name("two.so").exists());
        Ok(())
    }
}
