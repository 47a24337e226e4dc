use std::error::Error as _;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::Component;

/// A library could not be loaded. The message lists each place tried and why it failed.
/// So does its `Debug` form, which is what `unwrap` and `main` print.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub struct LoadError {
    component: &'static Component,
    request: Request,
    attempts: Arc<[Attempt]>,
}

const _: () = {
    const fn crosses_threads<T: Send + Sync>() {}
    crosses_threads::<LoadError>();
};

/// How the places were chosen. The error's advice depends on it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Request {
    Search,
    Variable,
    Path,
}

impl LoadError {
    pub(crate) fn new(
        component: &'static Component,
        request: Request,
        attempts: Vec<Attempt>,
    ) -> Self {
        Self {
            component,
            request,
            attempts: attempts.into(),
        }
    }

    /// The places tried, in order. Each keeps the system loader's error as its source.
    pub fn attempts(&self) -> &[Attempt] {
        &self.attempts
    }
}

impl fmt::Debug for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Component {
            title, variable, ..
        } = self.component;
        write!(f, "cannot load {title}; tried:")?;
        for attempt in self.attempts() {
            write!(f, "\n  {attempt}")?;
            // libloading says only which call failed. The system's words are in its source.
            if let Some(error) = attempt.source() {
                let words = error.source().unwrap_or(error).to_string();
                let repeated = format!("{}: ", attempt.place.display());
                write!(f, ": {}", words.strip_prefix(&repeated).unwrap_or(&words))?;
            }
        }
        match self.request {
            Request::Search => write!(
                f,
                "\nInstall ROCm, set ROCM_PATH to its folder, or set {variable} to the library file."
            ),
            Request::Variable => write!(
                f,
                "\n{variable} is set, so nothing else was tried. Set it to the library file, \
                 or unset it to search (ROCM_PATH takes a folder)."
            ),
            Request::Path => Ok(()),
        }
    }
}

/// One place where the search did not find a usable library. It displays the reason.
#[derive(Debug)]
pub struct Attempt {
    pub(crate) place: PathBuf,
    pub(crate) failure: Failure,
}

impl Attempt {
    /// The file, folder or bare library name.
    pub fn place(&self) -> &Path {
        &self.place
    }
}

impl fmt::Display for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place.display(), self.failure)
    }
}

impl std::error::Error for Attempt {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.failure.source()
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("not opened")]
    Open(#[source] libloading::Error),
    #[error("a folder, not a library file")]
    IsFolder,
    #[error("another library: it does not export {0}")]
    OtherLibrary(String),
    #[error("no such folder")]
    NoFolder,
    #[error("no {names} in it or in {subfolders}")]
    NotInFolder { names: String, subfolders: String },
}

/// The loaded release does not export a function.
///
/// ```
/// let error = rocm_loader::MissingFunction::new("hsa_amd_vmem_map");
/// assert_eq!(error.name(), "hsa_amd_vmem_map");
/// ```
#[derive(Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the loaded library does not export {name}; use a ROCm release that does")]
#[non_exhaustive]
pub struct MissingFunction {
    name: &'static str,
}

impl fmt::Debug for MissingFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl MissingFunction {
    /// The error for the function with this C name.
    pub const fn new(name: &'static str) -> Self {
        Self { name }
    }

    /// The function's C name.
    pub const fn name(&self) -> &'static str {
        self.name
    }
}
