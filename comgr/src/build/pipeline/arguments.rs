//! Helpers that make arguments for Clang.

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
