//! What a build gives back.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use super::cache::{Caching, Dependencies};
use super::diagnostic::{self, Diagnostic};
use super::job::{Output, Reads};

/// The output of a build that succeeded, with its warnings.
#[derive(Clone)]
pub struct Built {
    bytes: Vec<u8>,
    log: String,
    diagnostics: Vec<Diagnostic>,
    reads: Reads,
    lowered_names: BTreeMap<String, String>,
    caching: Caching,
}

impl Built {
    pub(super) fn new(output: Output, caching: Caching) -> Self {
        Self {
            diagnostics: diagnostic::parse(&output.log),
            bytes: output.bytes,
            log: output.log,
            reads: output.reads,
            lowered_names: output.lowered_names,
            caching,
        }
    }

    /// The output: a code object, bitcode or text.
    #[doc(alias = "hiprtcGetCode")]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The output, without a copy.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// The output as text, for assembly and preprocessed source.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.bytes)
    }

    /// The warnings, remarks and notes of all stages.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Everything that the stages logged, source excerpts included.
    #[doc(alias = "hiprtcGetProgramLog")]
    #[doc(alias = "clGetProgramBuildInfo")]
    pub fn log(&self) -> &str {
        &self.log
    }

    /// The mangled name of a [name expression](crate::Build::name_expression). Use it to look the
    /// kernel or variable up in the code object.
    ///
    /// It is `None` if the build was not given that expression, or only preprocessed.
    #[doc(alias = "hiprtcGetLoweredName")]
    pub fn lowered_name(&self, expression: &str) -> Option<&str> {
        self.lowered_names
            .get(expression.trim())
            .map(String::as_str)
    }

    /// Whether it came from a [`Cache`](crate::Cache).
    pub fn is_cached(&self) -> bool {
        matches!(self.caching, Caching::Hit(_))
    }

    /// Why the build's [`Cache`](crate::Cache) did not store it, as a message for people.
    ///
    /// It is `None` if the result was stored or came from the cache, or if the build had no cache.
    pub fn why_not_kept(&self) -> Option<&str> {
        match &self.caching {
            Caching::NotKept(reason) => Some(reason),
            _ => None,
        }
    }

    /// The files that the build read: each [`Source::file`](crate::Source::file), and every file
    /// that a source included.
    pub fn included_files(&self) -> impl Iterator<Item = &Path> {
        self.reads.files.iter().map(Path::new)
    }

    /// What a build system must watch to know when to build again.
    ///
    /// It is the [`Cache`](crate::Cache) that works this out, so it is `None` if the build had none
    /// or [was not kept](Self::why_not_kept). Such a build may depend on anything.
    pub fn dependencies(&self) -> Option<Dependencies> {
        match &self.caching {
            Caching::Hit(search) | Caching::Kept(search) => {
                Some(Dependencies::new(&self.reads, search))
            }
            Caching::Unused | Caching::NotKept(_) => None,
        }
    }
}

impl AsRef<[u8]> for Built {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl fmt::Debug for Built {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Built")
            .field("len", &self.bytes.len())
            .field("diagnostics", &self.diagnostics)
            .field("is_cached", &self.is_cached())
            .field("why_not_kept", &self.why_not_kept())
            .finish()
    }
}
