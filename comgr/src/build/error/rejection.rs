//! A program that the compiler, assembler or linker rejected.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::build::diagnostic::{self, Diagnostic};
use crate::build::text::on_new_line;

/// The part of a build that failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
/// So does its `Debug` form, which is what `unwrap` and `main` print.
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
#[derive(Clone, thiserror::Error)]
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

impl fmt::Debug for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
