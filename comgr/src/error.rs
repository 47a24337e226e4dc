//! What can go wrong.

use std::{fmt, io};

use comgr_sys::{LoadError, MissingFunction, amd_comgr_status_t};

use crate::{Action, BuildError, Version, WorkerError};

/// A `Result` whose error defaults to [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Any failure of this crate.
///
/// # Common errors
///
/// Each function documents its own errors. Any function that calls Comgr can also fail with:
///
/// - [`Error::Call`], if the native call returns a failure, such as [`Status::OUT_OF_RESOURCES`].
/// - [`Error::MissingFunction`], if the loaded release lacks the native function. Functions that
///   some releases lack say which have them. [`Version`] maps those to ROCm's releases.
/// - [`Error::InvalidInput`], if a string argument contains a NUL character.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No Comgr library could be loaded.
    #[error(transparent)]
    Load(#[from] LoadError),

    /// The library has a major version that this crate does not know, whose enums may be numbered
    /// differently.
    #[error("Comgr {0} is not supported: set COMGR_LIBRARY to one of version 1, 2 or 3")]
    UnknownVersion(Version),

    /// This release lacks a function.
    #[error(transparent)]
    MissingFunction(#[from] MissingFunction),

    /// This release lacks an action, a language, a data kind or a code object version.
    #[error("Comgr {version} does not support {what}")]
    #[non_exhaustive]
    Unsupported {
        /// What was asked for.
        what: String,
        /// The release that was asked.
        version: Version,
    },

    /// A native call returned a failure.
    #[error("{function} failed: {status}")]
    #[non_exhaustive]
    Call {
        /// The function's C name.
        function: &'static str,
        /// What it returned.
        status: Status,
    },

    /// An action, run through [`ActionInfo::run`](crate::ActionInfo::run), failed.
    #[error("the action {action:?} failed: {status}{}", on_new_line(log))]
    #[non_exhaustive]
    Action {
        /// The action.
        action: Action,
        /// What it returned.
        status: Status,
        /// Its log, which is empty if logging was off.
        log: String,
    },

    /// The compiler, assembler or linker rejected a build.
    #[error(transparent)]
    Build(#[from] BuildError),

    /// This release cannot build for the target.
    #[error("Comgr cannot build for {target}; the nearest targets are {}", nearest.join(", "))]
    #[non_exhaustive]
    UnknownTarget {
        /// The target that was asked for.
        target: String,
        /// Targets that this release has, the most alike first.
        nearest: Vec<String>,
    },

    /// A name, option or input was refused before it reached Comgr.
    #[error("{0}")]
    InvalidInput(String),

    /// A worker process crashed, hung or could not be started.
    #[error(transparent)]
    Worker(#[from] WorkerError),

    /// A file could not be read or written, or a thread or process could not be started.
    #[error("cannot {operation}")]
    #[non_exhaustive]
    Io {
        /// What was tried, with the path if there is one.
        operation: String,
        /// Why it failed.
        source: io::Error,
    },
}

impl Error {
    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::InvalidInput(message.into())
    }

    pub(crate) fn io(operation: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        |source| Self::Io {
            operation: operation.into(),
            source,
        }
    }
}

/// Turns the status `miss`, by which a look-up reports that it found nothing, into `None`.
pub(crate) fn found<T>(result: Result<T>, miss: Status) -> Result<Option<T>> {
    match result {
        Err(Error::Call { status, .. }) if status == miss => Ok(None),
        other => other.map(Some),
    }
}

pub(crate) fn on_new_line(text: &str) -> String {
    match text.trim_end() {
        "" => String::new(),
        text => format!("\n{text}"),
    }
}

/// A failure status of a native call.
#[doc(alias = "amd_comgr_status_t")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Status(amd_comgr_status_t);

impl Status {
    /// A failure with no more specific status.
    pub const ERROR: Self = Self(comgr_sys::AMD_COMGR_STATUS_ERROR);
    /// An argument, or the bytes of a data object, was not acceptable.
    pub const INVALID_ARGUMENT: Self = Self(comgr_sys::AMD_COMGR_STATUS_ERROR_INVALID_ARGUMENT);
    /// Memory ran out.
    pub const OUT_OF_RESOURCES: Self = Self(comgr_sys::AMD_COMGR_STATUS_ERROR_OUT_OF_RESOURCES);

    /// Wraps a status that a raw call returned.
    pub const fn from_raw(status: amd_comgr_status_t) -> Self {
        Self(status)
    }

    /// The number that the header gives this status.
    pub const fn code(self) -> u32 {
        self.0.0
    }
}

impl std::error::Error for Status {}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::ERROR => f.write_str("error"),
            Self::INVALID_ARGUMENT => f.write_str("invalid argument"),
            Self::OUT_OF_RESOURCES => f.write_str("out of resources"),
            Self(other) => write!(f, "status {}", other.0),
        }
    }
}
