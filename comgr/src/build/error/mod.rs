//! How a build fails.

mod input;
mod rejection;
mod worker;

use std::{fmt, io};

use comgr_sys::LoadError;

pub use input::{InputError, OptionFault, SourceFault};
pub use rejection::{BuildError, Stage};
pub(super) use worker::Cause;
pub use worker::WorkerError;

use crate::binding::{ArgumentError, BindingError, Version};
use crate::build::text::with_causes;

/// A `Result` whose error defaults to [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure of a build or a worker. `?` converts a [`BindingError`] to it.
///
/// Its `Debug` form is its message with its causes, since `main` and `unwrap` print that.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The compiler, assembler or linker rejected the program.
    #[error(transparent)]
    Build(#[from] BuildError),

    /// A setting, option or source was refused before it reached Comgr.
    #[error(transparent)]
    InvalidInput(#[from] InputError),

    /// A worker process crashed, hung or could not be started.
    #[error(transparent)]
    Worker(#[from] WorkerError),

    /// No Comgr library could be loaded.
    #[error(transparent)]
    Load(#[from] LoadError),

    /// This release lacks something that the build needs, such as a code object version.
    #[error("Comgr {version} does not support {what}")]
    #[non_exhaustive]
    Unsupported {
        /// What was asked for.
        what: String,
        /// The release that was asked.
        version: Version,
    },

    /// This release cannot build for the target.
    #[error("Comgr cannot build for {target}; the nearest targets are {}", nearest.join(", "))]
    #[non_exhaustive]
    UnknownTarget {
        /// The target that was asked for.
        target: String,
        /// Targets that this release has, the most alike first.
        nearest: Vec<String>,
    },

    /// A file could not be read or written.
    #[error("cannot {operation}")]
    #[non_exhaustive]
    Io {
        /// What was tried, with the path if there is one.
        operation: String,
        /// Why it failed.
        source: io::Error,
    },

    /// A call to the binding failed in some other way.
    #[error(transparent)]
    Binding(BindingError),
}

impl Error {
    pub(super) fn io(operation: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        |source| Self::Io {
            operation: operation.into(),
            source,
        }
    }
}

impl From<BindingError> for Error {
    fn from(error: BindingError) -> Self {
        match error {
            BindingError::Load(error) => Self::Load(error),
            BindingError::Unsupported { what, version } => Self::Unsupported { what, version },
            BindingError::UnknownTarget { target, nearest } => {
                Self::UnknownTarget { target, nearest }
            }
            BindingError::InvalidInput(error) => error.into(),
            other => Self::Binding(other),
        }
    }
}

impl From<ArgumentError> for Error {
    fn from(error: ArgumentError) -> Self {
        InputError::Argument(error).into()
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&with_causes(self))
    }
}
