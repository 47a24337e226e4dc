//! What can go wrong.

use std::error::Error as _;
use std::path::PathBuf;
use std::{fmt, io, iter};

use amdgpu_code_object::{ParseTargetError, TargetId};

/// Any failure of this crate.
///
/// Its `Debug` form is the message with its causes, since that is what a build script prints when
/// `main` returns it.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Comgr was not found, or a source could not be read or built.
    #[error(transparent)]
    Comgr(#[from] comgr::Error),

    /// The compiler's output could not be read.
    #[error(transparent)]
    CodeObject(#[from] amdgpu_code_object::Error),

    /// A target is not a target ID.
    #[error(transparent)]
    Target(#[from] ParseTargetError),

    /// No target was given.
    #[error("no GPU to build for: call `targets`, with names such as gfx1100")]
    NoTargets,

    /// The sources define no kernel.
    #[error("the sources define no kernel; a HIP template needs a `name_expression`")]
    NoKernels,

    /// One Rust function cannot serve all the targets.
    #[error(
        "the kernel `{kernel}` must exist with the same arguments for {} and {}",
        targets[0], targets[1]
    )]
    #[non_exhaustive]
    TargetsDiffer {
        /// The kernel's name.
        kernel: String,
        /// Two targets that disagree.
        targets: Box<[TargetId; 2]>,
    },

    /// Two kernels would have the same name in Rust.
    #[error("the kernels `{}` and `{}` would both be `{name}` in Rust: rename one", kernels[0], kernels[1])]
    #[non_exhaustive]
    NameClash {
        /// The name in Rust.
        name: String,
        /// The names in the source.
        kernels: [String; 2],
    },

    /// No argument has the type that was given to [`Builder::rust_type`](crate::Builder::rust_type).
    #[error("no OpenCL kernel has an argument of type `{0}`, or a pointer to it")]
    UnusedType(String),

    /// [`Builder::generate`](crate::Builder::generate) was called outside a build script.
    #[error("OUT_DIR is not set: call `generate` in a build script, and `write` anywhere else")]
    NoOutDir,

    /// The name of the file to write does not end in `.rs`, or is not UTF-8.
    #[error("{0:?} must have a UTF-8 name that ends in .rs")]
    FileName(PathBuf),

    /// A file could not be written.
    #[error("cannot write {}", path.display())]
    #[non_exhaustive]
    Write {
        /// The file.
        path: PathBuf,
        /// Why not.
        source: io::Error,
    },
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")?;
        iter::successors(self.source(), |cause| (*cause).source())
            .try_for_each(|cause| write!(f, ": {cause}"))
    }
}
