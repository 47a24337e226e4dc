//! Hashes this crate's source, for cache keys and for the check that a worker matches its parent. A
//! version number would not do: every commit of a Git or path dependency has the same one.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// The other two crates affect builds too, since they define targets and action numbers. In a
/// checkout they lie beside this one. From a registry, their versions are fixed.
const SOURCES: [&str; 3] = ["src", "../code-object/src", "../comgr-sys/src"];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    if cfg!(not(feature = "build")) {
        return Ok(());
    }
    let folders = source_folders(Path::new(""));
    for folder in &folders {
        println!("cargo::rerun-if-changed={}", folder.display());
    }
    println!(
        "cargo::rustc-env=COMGR_SOURCE_HASH={:016x}",
        hash(&folders)?
    );
    Ok(())
}

/// The folders to hash, for the package in `package`.
fn source_folders(package: &Path) -> Vec<PathBuf> {
    let mut folders = Vec::from(SOURCES.map(|folder| package.join(folder)));
    // `cargo vendor` puts only some of the other crates at these paths. Its copy must have the same
    // hash as a registry's, so they count only if all are there.
    if !folders.iter().all(|folder| folder.is_dir()) {
        folders.truncate(1);
    }
    folders
}

fn hash(folders: &[PathBuf]) -> io::Result<u64> {
    let mut hash = Fnv::default();
    folders
        .iter()
        .try_for_each(|folder| hash.add_tree(folder))?;
    Ok(hash.0)
}

/// FNV-1a. Unlike the standard hasher it is the same with every Rust, so a program and its
/// workers may come from different compilers.
#[derive(Default)]
struct Fnv(u64);

impl Fnv {
    fn add(&mut self, bytes: &[u8]) {
        for &byte in bytes.len().to_string().as_bytes().iter().chain(bytes) {
            self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        }
    }

    fn add_tree(&mut self, folder: &Path) -> io::Result<()> {
        let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            let (name, path) = (entry.file_name(), entry.path());
            // Editors keep their locks and swap files under such names.
            if name.as_encoded_bytes().starts_with(b".") {
                continue;
            }
            self.add(name.as_encoded_bytes());
            if path.is_dir() {
                self.add_tree(&path)?
            } else {
                self.add(&fs::read(path)?)
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OWN: (&str, &str) = ("comgr/src/a/b.rs", "own");
    const SYS: (&str, &str) = ("comgr-sys/src/lib.rs", "sys");
    const READER: (&str, &str) = ("code-object/src/lib.rs", "reader");

    /// The hash of the package `comgr` in a new folder with these files.
    fn hash_of(files: &[(&str, &str)]) -> u64 {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        hash(&source_folders(&root.path().join("comgr"))).unwrap()
    }

    #[test]
    fn a_vendored_copy_has_the_hash_of_a_registrys() {
        assert_eq!(hash_of(&[OWN, SYS]), hash_of(&[OWN]));
    }

    #[test]
    fn in_a_checkout_every_source_counts_and_an_editors_files_do_not() {
        let files = [OWN, SYS, READER];
        let original = hash_of(&files);
        for index in 0..files.len() {
            let mut edited = files;
            edited[index].1 = "edited";
            assert_ne!(hash_of(&edited), original, "{}", files[index].0);
        }
        assert_ne!(
            hash_of(&[("comgr/src/a/c.rs", OWN.1), SYS, READER]),
            original
        );
        assert_eq!(
            hash_of(&[OWN, SYS, READER, ("comgr/src/.b.swp", "")]),
            original
        );
    }
}
