//! What a build gives back.

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf};

use super::Output;
use super::diagnostic::{self, Diagnostic};
use crate::cache::Caching;
use crate::error::on_new_line;

/// The output of a build that succeeded, with its warnings.
#[derive(Clone)]
pub struct Built {
    bytes: Vec<u8>,
    log: String,
    diagnostics: Vec<Diagnostic>,
    files: Vec<PathBuf>,
    caching: Caching,
}

impl Built {
    pub(super) fn new(output: Output, caching: Caching) -> Self {
        Self {
            diagnostics: diagnostic::parse(&output.log),
            bytes: output.bytes,
            log: output.log,
            files: output.reads.files.into_iter().map(PathBuf::from).collect(),
            caching,
        }
    }

    /// The output.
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
    pub fn log(&self) -> &str {
        &self.log
    }

    /// Whether it came from a [`Cache`](crate::Cache).
    pub fn is_cached(&self) -> bool {
        matches!(self.caching, Caching::Hit)
    }

    /// Why the build's [`Cache`](crate::Cache) did not keep it, as a message for people.
    ///
    /// `None` if it was kept, came from the cache, or had no cache.
    pub fn why_not_kept(&self) -> Option<&str> {
        match &self.caching {
            Caching::NotKept(reason) => Some(reason),
            _ => None,
        }
    }

    /// The OpenCL and HIP sources on disk, and every file that they or assembly included.
    ///
    /// A build script can pass these to `cargo::rerun-if-changed`.
    pub fn included_files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(PathBuf::as_path)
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

/// The part of a build that failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// Preprocessing alone.
    Preprocess,
    /// From OpenCL, HIP or IR text to bitcode.
    Compile,
    /// Checking bitcode, and linking it with other bitcode and the device libraries.
    LinkBitcode,
    /// From bitcode to machine code.
    Codegen,
    /// From assembly to machine code.
    Assemble,
    /// Linking objects.
    Link,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Preprocess => "preprocessing",
            Self::Compile => "compiling",
            Self::LinkBitcode => "linking bitcode",
            Self::Codegen => "code generation",
            Self::Assemble => "assembling",
            Self::Link => "linking",
        })
    }
}

/// A build that the compiler, assembler or linker rejected. It displays with its whole log.
///
/// ```
/// use comgr::{Build, Error, Source, Stage};
///
/// let source = Source::opencl("typo.cl", "kernel void typo() {\n  flaot x;\n}");
/// let Err(Error::Build(error)) = Build::new(source).target("gfx900".parse()?).executable() else {
///     unreachable!()
/// };
/// assert_eq!(error.stage(), Stage::Compile);
/// let first = &error.diagnostics()[0];
/// assert_eq!((first.file(), first.line()), (Some("typo.cl"), Some(2)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, thiserror::Error)]
#[error("{stage} failed{}", on_new_line(log))]
pub struct BuildError {
    stage: Stage,
    log: String,
    diagnostics: Vec<Diagnostic>,
}

impl BuildError {
    pub(crate) fn new(stage: Stage, log: String) -> Self {
        Self {
            stage,
            diagnostics: diagnostic::parse(&log),
            log,
        }
    }

    /// The stage that failed.
    pub fn stage(&self) -> Stage {
        self.stage
    }

    /// The errors, with the warnings and notes among them.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Everything that the stages logged, source excerpts included.
    pub fn log(&self) -> &str {
        &self.log
    }
}
