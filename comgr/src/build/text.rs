//! Text and paths from LLVM's bytes.

use std::error::Error;
use std::iter;
use std::path::PathBuf;

pub(super) fn into_text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into())
}

/// Converts a path from LLVM's encoding: any bytes on Unix, and UTF-8 elsewhere.
pub(crate) fn path_from_bytes(bytes: Vec<u8>) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into();
    #[cfg(not(unix))]
    into_text(bytes).into()
}

/// A log that follows a message.
pub(super) fn on_new_line(text: &str) -> String {
    format!("\n{text}").trim_end().into()
}

/// An error's message, followed by those of its causes.
pub(super) fn with_causes(error: &dyn Error) -> String {
    let chain = iter::successors(Some(error), |&error| error.source());
    Vec::from_iter(chain.map(ToString::to_string)).join(": ")
}
