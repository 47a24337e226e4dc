//! Clang's list of the files that one compilation read.

use std::path::{Component, Path, PathBuf};
use std::{fs, mem};

use tempfile::NamedTempFile;

use super::log::temporary_name;
use crate::build::job::Reads;
use crate::build::text::path_from_bytes;

/// The make target in the list.
const TARGET: &str = "output";

/// The file in which Clang lists what one compilation reads.
pub(super) struct Listing(Option<NamedTempFile>);

impl Listing {
    /// Asks for it in `options`, unless they ask for one already: Clang writes only the last.
    pub(super) fn request(options: &mut Vec<String>) -> Self {
        let asks = |option: &String| option.contains("-dependency-file");
        let file = (!options.iter().any(asks))
            .then(NamedTempFile::new)
            .and_then(Result::ok);
        if let Some(path) = file.as_ref().and_then(|file| file.path().to_str()) {
            // Comgr 3's cache preprocesses in a job of its own. With `-Xclang`, the job after it
            // would overwrite the listing.
            for word in ["-dependency-file", path, "-MT", TARGET, "-sys-header-deps"] {
                options.extend(["-Xpreprocessor".into(), word.into()]);
            }
        }
        Self(file)
    }

    /// What Clang listed, once Comgr has removed its temporary folder.
    pub(super) fn into_reads(self) -> Reads {
        let rule = self.0.and_then(|file| fs::read(file.path()).ok());
        rule.as_deref().and_then(prerequisites).map_or_else(
            || Reads {
                doubt: Some("Clang did not list the files that it read".into()),
                ..Reads::default()
            },
            sorted,
        )
    }
}

/// Sorts paths by where their files came from.
fn sorted(paths: Vec<PathBuf>) -> Reads {
    let mut reads = Reads::default();
    for path in paths {
        // A path that led out of Comgr's folder counts as a file, which is then found missing.
        let name = path.to_str().and_then(temporary_name);
        let is_builtin = || path.iter().any(|part| part == "clang" || part == "c++");
        match name.filter(|name| stays_within(name)) {
            _ if path.exists() => reads.files.insert(path.into()),
            Some(name) => reads.from_memory.insert(name.into()),
            None if is_builtin() => reads.embedded.insert(path.into()),
            None => reads.files.insert(path.into()),
        };
    }
    reads
}

/// The paths in a make rule as Clang writes it. `None` if it is not whole.
fn prerequisites(rule: &[u8]) -> Option<Vec<PathBuf>> {
    let mut rest = (rule.strip_prefix(TARGET.as_bytes())?.strip_prefix(b":"))
        .filter(|rest| rest.ends_with(b"\n"))?;
    let (mut paths, mut path) = (Vec::new(), Vec::new());
    loop {
        rest = match rest {
            [b'\\', byte @ (b' ' | b'#'), rest @ ..] | [b'$', byte @ b'$', rest @ ..] => {
                path.push(*byte);
                rest
            }
            [b'\\', b'\r' | b'\n', rest @ ..] | [b' ' | b'\r' | b'\n', rest @ ..] => {
                if !path.is_empty() {
                    paths.push(path_from_bytes(mem::take(&mut path)));
                }
                rest
            }
            [byte, rest @ ..] => {
                path.push(*byte);
                rest
            }
            [] => return Some(paths),
        };
    }
}

fn stays_within(relative: &str) -> bool {
    let step = |depth: usize, part| match part {
        Component::ParentDir => depth.checked_sub(1),
        Component::Normal(_) => Some(depth + 1),
        _ => Some(depth),
    };
    Path::new(relative).components().try_fold(0, step).is_some()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn each_listed_path_goes_by_where_it_came_from() {
        let rule = b"output: /t/comgr-1a-0-2b/include/a/b.h \\\n  /no/a\\ b\\#$$.h \
                     /no/lib/clang/23/include/stddef.h /no/include/c++/v1/tuple\n";
        let reads = sorted(prerequisites(rule).unwrap());
        assert_eq!(reads.from_memory, ["a/b.h".into()].into());
        assert_eq!(reads.files, ["/no/a b#$.h".into()].into());
        assert_eq!(reads.embedded.len(), 2);
        assert!(prerequisites(&rule[..20]).is_none() && prerequisites(b"").is_none());
    }
}
