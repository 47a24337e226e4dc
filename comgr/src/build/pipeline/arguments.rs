//! Helpers that make arguments and inputs for Clang.

use std::io::Write;

use tempfile::NamedTempFile;

use crate::build::error::{Error, Result};

pub(super) fn strings<const N: usize>(words: [&str; N]) -> Vec<String> {
    words.map(String::from).into()
}

/// Passes each word straight to Clang's front end, past its driver.
pub(super) fn for_frontend<const N: usize>(words: [&str; N]) -> Vec<String> {
    let pairs = words.iter().map(|word| strings(["-Xclang", word]));
    pairs.flatten().collect()
}

/// A file for an option to name, which lasts as long as the value.
pub(super) fn temporary_file(bytes: &[u8]) -> Result<NamedTempFile> {
    let written = NamedTempFile::new().and_then(|mut file| file.write_all(bytes).map(|()| file));
    written.map_err(Error::io("write a temporary file"))
}

/// Adds a `#line` directive, so that diagnostics, `__FILE__` and debug information give `name` and
/// not a temporary path.
pub(super) fn labelled(name: &str, text: &[u8]) -> Vec<u8> {
    let escape = |c: char| match c {
        '"' | '\\' | '?' => format!("\\{c}"),
        c if c.is_ascii_control() => "_".into(),
        c => c.into(),
    };
    let name: String = name.chars().map(escape).collect();
    [format!("#line 1 \"{name}\"\n").as_bytes(), text].concat()
}
