//! A job's inputs.

use std::ffi::OsString;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::build::error::{Result, SourceFault};

pub(crate) const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";
pub(crate) const ELF_MAGIC: &[u8] = b"\x7fELF";

/// The largest source or header that a build accepts.
const MAX_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Kind {
    OpenCl,
    OpenClCpp,
    Hip,
    LlvmIr,
    Bitcode,
    Assembly,
    Relocatable,
}

impl Kind {
    /// Whether Clang's preprocessor and front end read it.
    pub(crate) fn is_c(self) -> bool {
        matches!(self, Self::OpenCl | Self::OpenClCpp | Self::Hip)
    }

    /// Whether it joins the build only at the final link.
    pub(crate) fn is_machine_code(self) -> bool {
        matches!(self, Self::Assembly | Self::Relocatable)
    }
}

/// A source whose bytes have been read.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Input {
    pub(crate) kind: Kind,
    pub(crate) name: String,
    /// The absolute path, if it came from a file.
    pub(crate) path: Option<OsString>,
    pub(crate) content: Content,
    pub(crate) name_expressions: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Content {
    Given(#[serde(with = "serde_bytes")] Vec<u8>),
    /// A bundle's entry, which is not what its file holds.
    Unpacked(#[serde(with = "serde_bytes")] Vec<u8>),
    /// The bitcode that another worker compiled it to.
    Compiled(#[serde(with = "serde_bytes")] Vec<u8>),
}

impl Input {
    pub(crate) fn bytes(&self) -> &[u8] {
        let (Content::Given(bytes) | Content::Unpacked(bytes) | Content::Compiled(bytes)) =
            &self.content;
        without_byte_order_mark(bytes)
    }

    pub(crate) fn needs_compiling(&self) -> bool {
        self.kind.is_c() && !matches!(self.content, Content::Compiled(_))
    }

    pub(crate) fn folder(&self) -> Option<&Path> {
        Path::new(self.path.as_ref()?).parent()
    }
}

/// Of Comgr's tools, only Clang's front end skips a byte order mark, and only at the very start of
/// a file.
pub(crate) fn without_byte_order_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

pub(crate) fn check_size(name: &str, size: u64) -> Result<()> {
    if size > MAX_BYTES {
        return Err(SourceFault::TooLarge { size }.of(name).into());
    }
    Ok(())
}
