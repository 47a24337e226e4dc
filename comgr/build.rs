//! Names the source that this crate is built from. A version number does not: every commit of a
//! Git or path dependency has the same one.

use std::path::Path;
use std::{fs, io};

/// The other crates decide on targets and actions. They lie beside this one in a checkout, and
/// from a registry their versions are fixed.
const SOURCES: [&str; 3] = ["src", "../code-object/src", "../comgr-sys/src"];

fn main() -> io::Result<()> {
    let mut hash = Fnv::default();
    // All or none: `cargo vendor` puts only some of them there, and must give a registry's hash.
    let folders = SOURCES.map(Path::new);
    let is_checkout = folders.iter().all(|folder| folder.is_dir());
    for folder in if is_checkout {
        &folders[..]
    } else {
        &folders[..1]
    } {
        println!("cargo::rerun-if-changed={}", folder.display());
        hash.add_tree(folder)?;
    }
    println!("cargo::rustc-env=COMGR_SOURCE_HASH={:016x}", hash.0);
    Ok(())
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
            match path.is_dir() {
                true => self.add_tree(&path)?,
                false => self.add(&fs::read(path)?),
            }
        }
        Ok(())
    }
}
