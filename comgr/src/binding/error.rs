//! How a call to the binding fails.

use std::error::Error as _;
use std::ops::Range;
use std::path::PathBuf;
use std::{fmt, io};

use comgr_sys::{LoadError, MissingFunction};

use super::action::Action;
use super::data_kind::DataKind;
use super::status::Status;
use super::version::Version;

pub(super) type Result<T, E = BindingError> = std::result::Result<T, E>;

/// A failure of the binding. Its `Debug` form is its message, since `main` and `unwrap` print that.
///
/// # Common errors
///
/// Each function documents its own errors. Any function that calls Comgr can also fail with:
///
/// - [`BindingError::Call`], if the native call returns a failure, such as [`Status::OUT_OF_RESOURCES`].
/// - [`BindingError::MissingFunction`], if the loaded release lacks the native function. Functions that
///   some releases lack say which have them. [`Version`] maps those to ROCm's releases.
/// - [`BindingError::InvalidInput`], if a string argument contains a NUL character.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum BindingError {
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

    /// This release lacks an action, a language or a data kind.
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
    #[error("the action {action:?} failed: {status}{}", format!("\n{log}").trim_end())]
    #[non_exhaustive]
    Action {
        /// The action.
        action: Action,
        /// What it returned.
        status: Status,
        /// Its log, which is empty if logging was off.
        log: String,
    },

    /// This release does not know the processor.
    #[error("Comgr cannot build for {target}; the nearest targets are {}", nearest.join(", "))]
    #[non_exhaustive]
    UnknownTarget {
        /// The target that was asked for.
        target: String,
        /// Targets that this release has, the most alike first.
        nearest: Vec<String>,
    },

    /// An argument was refused before it reached Comgr.
    #[error(transparent)]
    InvalidInput(#[from] ArgumentError),

    /// Comgr gave an answer that makes no sense to this crate.
    #[error("{function} returned {value}, which this crate does not understand")]
    #[non_exhaustive]
    UnknownAnswer {
        /// The function's C name.
        function: &'static str,
        /// What it gave.
        value: String,
    },

    /// A file could not be read, or a thread could not be started.
    #[error("cannot {operation}")]
    #[non_exhaustive]
    Io {
        /// What was tried.
        operation: &'static str,
        /// Why it failed.
        source: io::Error,
    },
}

impl BindingError {
    pub(super) fn io(operation: &'static str) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { operation, source }
    }
}

impl fmt::Debug for BindingError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")?;
        self.source()
            .map_or(Ok(()), |source| write!(f, ": {source}"))
    }
}

/// An argument that Comgr would crash on, misread or damage files with.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum ArgumentError {
    #[error("{text:?} contains a NUL character")]
    Nul { text: String },
    #[error("the folder name {folder:?} is not UTF-8")]
    FolderNotUtf8 { folder: PathBuf },
    #[error("{name:?} cannot be a name: {fault}")]
    Name { name: String, fault: &'static str },
    #[error("two inputs are named {name:?}")]
    DuplicateName { name: String },
    #[error("{id:?} is not a bundle entry ID, such as hipv4-amdgcn-amd-amdhsa--gfx900")]
    BundleEntryId { id: String },
    #[error("{action:?} needs an ISA name")]
    NoIsaName { action: Action },
    #[error("{action:?} takes at most {limit} inputs of kind {kind:?}")]
    TooManyInputs {
        action: Action,
        kind: DataKind,
        limit: usize,
    },
    #[error("the data object is empty")]
    Empty,
    #[error("{name} is not {format}")]
    WrongFormat { name: String, format: &'static str },
    #[error("bytes {range:?} are not within a file of {length} bytes")]
    OutsideFile { range: Range<u64>, length: u64 },
    #[error("the bundle's entry for {isa_name} ends past its {length} bytes")]
    TruncatedBundle { isa_name: String, length: usize },
    #[error("{target} sets a feature that its processor does not have")]
    UnknownFeature { target: String },
    #[error("{isa_name} cannot be disassembled: LLVM decodes gfx8 and later")]
    NoDisassembler { isa_name: String },
    #[error("the handles come from different `Comgr`s")]
    OtherLibrary,
    #[error("a look-up of a symbol has not finished")]
    NestedLookUp,
}

/// Turns the status `miss`, by which a look-up reports that it found nothing, into `None`.
pub(super) fn found<T>(result: Result<T>, miss: Status) -> Result<Option<T>> {
    match result {
        Err(BindingError::Call { status, .. }) if status == miss => Ok(None),
        other => other.map(Some),
    }
}
