//! Takes Comgr's temporary paths out of what users read.

use std::env;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

/// Where Comgr makes its temporary folders. On Unix, LLVM reads more variables than Rust does.
pub(super) fn temporary_root() -> PathBuf {
    let named = ["TMPDIR", "TMP", "TEMP", "TEMPDIR"]
        .into_iter()
        .find_map(env::var_os);
    named
        .filter(|_| cfg!(unix))
        .map_or_else(env::temp_dir, PathBuf::from)
}

/// The name of the input at `path`, if that is in a temporary folder of Comgr's.
pub(super) fn temporary_name(path: &str) -> Option<&str> {
    (path.match_indices("comgr-"))
        .find_map(|(at, start)| after_temporary_folder(&path[at + start.len()..]))
}

/// Makes the paths that start at `folder` relative to it.
pub(super) fn relative_to(text: &str, folder: &Path) -> String {
    let prefix = format!("{}{MAIN_SEPARATOR}", folder.display());
    let mut pieces = text.split(&prefix);
    let mut clean = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        if !clean.is_empty() && !clean.ends_with([' ', '\n', '(']) {
            clean.push_str(&prefix);
        }
        clean.push_str(piece);
    }
    clean
}

/// Turns each `ROOT/comgr-XXXXXX/input/NAME`, and the like, into `NAME`.
pub(crate) fn without_temporary_paths(text: &str, root: &Path) -> String {
    let prefix = root.join("comgr-");
    let prefix = prefix.to_string_lossy();
    let mut pieces = text.split(&*prefix);
    let mut clean = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match after_temporary_folder(piece) {
            Some(name) => clean.push_str(name),
            None => clean.extend([&*prefix, piece]),
        }
    }
    clean
}

fn after_temporary_folder(text: &str) -> Option<&str> {
    let rest = text
        .trim_start_matches(|c: char| c.is_ascii_hexdigit() || c == '-')
        .strip_prefix(['/', '\\'])?;
    ["input", "include", "output"]
        .iter()
        .find_map(|folder| rest.strip_prefix(folder)?.strip_prefix(['/', '\\']))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_folder_goes_only_from_the_start_of_a_path() {
        let log = "/src/k.cl:1: from /src/a/src/b.h (/src/d.h)\n/usr/src/c.h";
        assert_eq!(
            relative_to(log, Path::new("/src")),
            "k.cl:1: from a/src/b.h (d.h)\n/usr/src/c.h"
        );
    }

    #[test]
    fn only_comgrs_own_folders_go() {
        let log = "from /t mp/comgr-1a-0-2b/include/a/b.h:1: /t mp/comgr-demo/input/c.cl";
        assert_eq!(
            without_temporary_paths(log, Path::new("/t mp/")),
            "from a/b.h:1: /t mp/comgr-demo/input/c.cl"
        );
    }
}
