//! Tells Cargo when to run the build script again.

use std::collections::BTreeSet;
use std::path::{self, Path};
use std::time::SystemTime;
use std::{fs, io};

use comgr::{Built, Dependencies};

/// Prints the instructions for these builds. `folder` is ours to replace.
pub(crate) fn print(built: &[Built], folder: &Path) {
    let known: Option<Vec<_>> = built.iter().map(Built::dependencies).collect();
    let is_watched = known
        .as_deref()
        .is_some_and(|all| link_absent_paths(all, folder).is_ok());
    let all = known.unwrap_or_default();
    for variable in BTreeSet::from_iter(all.iter().flat_map(Dependencies::variables)) {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    // Cargo always reruns for a path that is not there, and `cargo -v` shows its name.
    let always = folder.with_file_name("the kernels have inputs that cannot be watched");
    let files = BTreeSet::from_iter(all.iter().flat_map(Dependencies::files));
    for file in files
        .into_iter()
        .chain([if is_watched { folder } else { &always }])
    {
        // An instruction ends at a line break.
        let file = file.to_string_lossy().replace('\n', " ");
        println!("cargo::rerun-if-changed={file}");
    }
}

/// Cargo cannot wait for a file to appear, and watching the folder that it would appear in means
/// scanning all that lies below, `target` too. But it passes over a dangling link in a watched
/// folder, and once the link leads somewhere, finds it newer than the script's last start.
fn link_absent_paths(all: &[Dependencies], folder: &Path) -> io::Result<()> {
    #[cfg(unix)]
    use std::os::unix::fs::symlink;
    #[cfg(windows)]
    use std::os::windows::fs::symlink_file as symlink;

    let _ = fs::remove_dir_all(folder);
    fs::create_dir(folder)?;
    let absent = BTreeSet::from_iter(all.iter().flat_map(Dependencies::absent_paths));
    for (number, path) in absent.into_iter().enumerate() {
        symlink(path::absolute(path)?, folder.join(number.to_string()))?;
    }
    fs::File::open(folder)?.set_modified(SystemTime::UNIX_EPOCH)
}
