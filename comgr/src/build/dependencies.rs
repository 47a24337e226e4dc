//! Which files a build read.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::{fs, iter, mem};

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::log::temporary_name;
use super::source::Kind;
use super::steps::Steps;
use crate::cache::{assembler_includes, environment, loaded_libraries};

/// The make target in Clang's listing.
const TARGET: &str = "output";

/// What went into a build besides its job. Paths are spelled as Clang looked them up.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Reads {
    /// Sources and headers on disk, those that Clang skipped or only tested for included.
    pub(crate) files: BTreeSet<OsString>,
    /// The names of the headers that we gave Comgr from memory.
    pub(crate) from_memory: BTreeSet<OsString>,
    /// Headers that Comgr holds itself, and shows to Clang at paths that are not on disk.
    pub(crate) embedded: BTreeSet<OsString>,
    /// Comgr, and the parts of LLVM that it is linked to.
    pub(crate) libraries: BTreeSet<String>,
    /// Why this may not be all.
    pub(crate) doubt: Option<String>,
}

impl Reads {
    pub(crate) fn merge(&mut self, other: Self) {
        self.files.extend(other.files);
        self.from_memory.extend(other.from_memory);
        self.embedded.extend(other.embedded);
        self.libraries.extend(other.libraries);
        self.doubt = self.doubt.take().or(other.doubt);
    }

    /// Adds what Clang listed, once Comgr has removed its temporary folder.
    pub(super) fn add_listed(&mut self, listing: Listing) {
        let rule = listing.0.and_then(|file| fs::read(file.path()).ok());
        match rule.as_deref().and_then(prerequisites) {
            Some(paths) => paths.into_iter().for_each(|path| self.add(path)),
            None => self.doubt = Some("Clang did not list the files that it read".into()),
        }
    }

    fn add(&mut self, path: PathBuf) {
        // A path that led out of Comgr's folder counts as a file, which is then found missing.
        let name = path.to_str().and_then(temporary_name);
        let is_builtin = || path.iter().any(|part| part == "clang" || part == "c++");
        match name.filter(|name| stays_within(name)) {
            _ if path.exists() => self.files.insert(path.into()),
            Some(name) => self.from_memory.insert(name.into()),
            None if is_builtin() => self.embedded.insert(path.into()),
            None => self.files.insert(path.into()),
        };
    }

    /// The assembler lists nothing, so this looks for its files as it does.
    fn add_assembler_includes(&mut self, text: &[u8], folders: &[&Path]) {
        let mut waiting = Vec::from_iter(assembler_includes(text).flatten());
        while let Some(name) = waiting.pop() {
            let mut paths = folders.iter().map(|folder| folder.join(&name));
            if let Some(path) = paths.find(|path| path.is_file())
                && self.files.insert(path.clone().into())
                && let Ok(text) = fs::read(path)
            {
                waiting.extend(assembler_includes(&text).flatten());
            }
        }
    }
}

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
}

impl Steps<'_> {
    /// All that the finished build read.
    pub(super) fn take_reads(&mut self) -> Reads {
        let mut reads = mem::take(&mut self.reads);
        for input in self.job.inputs.iter().filter(|i| i.kind == Kind::Assembly) {
            let folders = (iter::once(Path::new("")).chain(input.folder()))
                .chain(self.options.include_dirs.iter().map(Path::new));
            reads.add_assembler_includes(input.bytes(), &Vec::from_iter(folders));
        }
        if let Some(name) = environment::changed_since_first_build() {
            reads.doubt = Some(format!("{name} changed after Comgr had read it"));
        }
        if self.job.is_for_cache {
            reads.libraries = loaded_libraries(self.comgr);
        }
        reads
    }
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

/// A path as LLVM spells it.
pub(crate) fn path_from_bytes(bytes: Vec<u8>) -> PathBuf {
    #[cfg(unix)]
    return <OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into();
    #[cfg(not(unix))]
    crate::text::into_text(bytes).into()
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
        let mut reads = Reads::default();
        (prerequisites(rule).unwrap().into_iter()).for_each(|path| reads.add(path));
        assert_eq!(reads.from_memory, ["a/b.h".into()].into());
        assert_eq!(reads.files, ["/no/a b#$.h".into()].into());
        assert_eq!(reads.embedded.len(), 2);
        assert!(prerequisites(&rule[..20]).is_none() && prerequisites(b"").is_none());
    }
}
