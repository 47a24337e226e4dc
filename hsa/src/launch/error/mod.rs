//! The errors of the layer on top.

pub(crate) mod buffer;
pub(crate) mod code;
pub(crate) mod fault;
pub(crate) mod launch;
pub(crate) mod service;

use std::{fmt, io};

use hsa_sys::LoadError;

use self::buffer::BufferProblem;
use self::code::{CodeProblem, some_of};
use self::fault::Fault;
use self::launch::{ArgumentProblem, LaunchProblem};
use self::service::ServiceProblem;
use crate::binding::{ImageFormat, ImageProblem, ImageShape, RuntimeError};

/// The result of what is built on the binding.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What can go wrong with buffers, executables, queues and launches. A [`RuntimeError`] of the
/// binding converts to one.
///
/// # Common errors
///
/// A function's `# Errors` section lists the failures that are particular to it. It leaves out
/// these, which many functions share:
///
/// | Variant | Returned by | Cause |
/// | --- | --- | --- |
/// | [`Runtime`](Self::Runtime) | anything that calls ROCr | A native call failed, or the loaded release lacks it. |
/// | [`Forked`](Self::Forked) | any fallible function | The process was forked after the runtime had started. |
/// | [`Fault`](Self::Fault) | anything that allocates, loads, submits or waits | A [`Fault::Memory`] or [`Fault::Hardware`] has ended all GPU work in the process, or work that the call depends on has failed. |
/// | [`Service`](Self::Service) | anything that waits for a launch, such as reading a buffer that it writes | A kernel on that queue misused `printf` or `free`. |
/// | [`Thread`](Self::Thread) | anything that submits or waits | One of this crate's threads, which start on first use, could not start. |
///
/// # Examples
///
/// Falling back to the CPU on a machine without ROCm:
///
/// ```
/// let gpus = match hsa::Runtime::get() {
///     Ok(runtime) => runtime.gpus().count(),
///     Err(hsa::Error::Load(_) | hsa::Error::NoDriver { .. }) => 0, // use the CPU
///     Err(error) => return Err(error),
/// };
/// # assert!(gpus > 0);
/// # Ok::<(), hsa::Error>(())
/// ```
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The ROCr library could not be loaded.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// The driver's device is missing: a [`RuntimeError::NoDriver`].
    #[error(transparent)]
    NoDriver(RuntimeError),
    /// This user may not open the driver's device: a [`RuntimeError::NoPermission`].
    #[error(transparent)]
    NoPermission(RuntimeError),
    /// ROCr has no GPU that it can use: a [`RuntimeError::NoGpu`].
    #[error(transparent)]
    NoGpu(RuntimeError),
    /// This process was forked from one that had started the runtime.
    #[error("{}", RuntimeError::Forked)]
    Forked,
    /// The binding failed in a way that no other variant describes.
    #[error(transparent)]
    Runtime(RuntimeError),
    /// A buffer does not suit what was asked of it.
    #[error(transparent)]
    Buffer(#[from] BufferProblem),
    /// Code cannot be loaded, or lacks what was asked of it.
    #[error(transparent)]
    Code(#[from] CodeProblem),
    /// The GPU failed the work, or work that it depends on.
    #[error(transparent)]
    Fault(#[from] Fault),
    /// A wait timed out. The work continues, and can be waited for again.
    #[error("{}", RuntimeError::Timeout)]
    Timeout,
    /// There is no room for an allocation.
    #[error("cannot allocate {bytes} bytes; free other buffers or use less")]
    #[non_exhaustive]
    OutOfMemory {
        /// The size asked for.
        bytes: usize,
    },
    /// The bytes are damaged, or hold no code for this GPU.
    #[error(transparent)]
    CodeObject(#[from] amdgpu_code_object::Error),
    /// A C++ name fits several kernels.
    #[error("`{name}` could be {} kernels; give one's template arguments or parameters: {}", .candidates.len(), some_of(.candidates, |name| name.into()))]
    #[non_exhaustive]
    AmbiguousKernel {
        /// The name asked for.
        name: String,
        /// Their signatures, each of which finds its kernel.
        candidates: Vec<String>,
    },
    /// The GPU has no queue that large.
    #[error("a queue can hold at most {limit} packets, not {requested}")]
    #[non_exhaustive]
    QueueTooLarge {
        /// The size asked for.
        requested: u32,
        /// The largest size.
        limit: u32,
    },
    /// The process has as many queues on the GPU as it may.
    #[error(
        "a process can have {limit} queues on a GPU, and all are in use or still running work; drop one, or share one between threads"
    )]
    #[non_exhaustive]
    TooManyQueues {
        /// The most queues on one GPU.
        limit: usize,
    },
    /// One of this crate's background threads could not start.
    #[error("cannot start a thread; check the process's limits on threads and memory")]
    #[non_exhaustive]
    Thread {
        /// The operating system's error.
        source: io::Error,
    },
    /// A recording has no such launch, argument or buffer.
    #[error(
        "this recording has no such launch, argument or buffer; use what its `record` and `keep` returned"
    )]
    NotRecorded,
    /// The work recorded no timestamps.
    #[error(
        "no timestamps were recorded; use `QueueBuilder::profiling` or `Runtime::enable_copy_profiling`, and ask a launch or a copy, since a flush has none"
    )]
    NotProfiled,
    /// An axis of a work-group is 0, or a grid or its groups are too large for a dispatch packet.
    #[error(
        "cannot make a grid from {size:?} and groups of {group:?}; each axis needs under 2^32 work-items, in groups of 1 to 65535"
    )]
    #[non_exhaustive]
    InvalidGrid {
        /// The work-items or work-groups asked for.
        size: [usize; 3],
        /// The work-group size asked for.
        group: [usize; 3],
    },
    /// The GPU does not support an image of that shape and format.
    #[error("cannot make an image of {:?} pixels, {:?} {:?}: {problem}", .shape.size(), .format.order(), .format.channel_type())]
    #[non_exhaustive]
    Image {
        /// The shape asked for.
        shape: ImageShape,
        /// The format asked for.
        format: ImageFormat,
        /// What is wrong.
        problem: ImageProblem,
    },
    /// A kernel misused `printf`, `free` or another [`Service`](crate::Service), or its text could
    /// not be written.
    ///
    /// The launch has run. One wait for it, or for later work on its queue, returns this.
    #[error("cannot serve {}: {problem}", .kernel.as_ref().map_or("a kernel".into(), |name| format!("`{name}`")))]
    #[non_exhaustive]
    Service {
        /// The kernel's name, or `None` for a hostcall, which does not say where it came from.
        kernel: Option<String>,
        /// What is wrong.
        problem: ServiceProblem,
    },
    /// A launch was refused. Nothing was submitted.
    #[error("cannot launch `{kernel}`: {problem}")]
    #[non_exhaustive]
    Launch {
        /// The kernel's name.
        kernel: String,
        /// What is wrong.
        problem: LaunchProblem,
    },
    /// A launch was refused for one of its arguments. Nothing was submitted.
    #[error("cannot launch `{kernel}` with argument {index}{}: {problem}", in_brackets(.declaration))]
    #[non_exhaustive]
    Argument {
        /// The kernel's name.
        kernel: String,
        /// The argument's position, from 0.
        index: usize,
        /// Its type and name, as far as the metadata has them.
        declaration: String,
        /// What is wrong.
        problem: ArgumentProblem,
    },
}

impl From<RuntimeError> for Error {
    #[cold]
    fn from(error: RuntimeError) -> Self {
        match error {
            RuntimeError::Load(error) => Self::Load(error),
            RuntimeError::NoDriver { .. } => Self::NoDriver(error),
            RuntimeError::NoPermission { .. } => Self::NoPermission(error),
            RuntimeError::NoGpu { .. } => Self::NoGpu(error),
            RuntimeError::Forked => Self::Forked,
            RuntimeError::Timeout => Self::Timeout,
            RuntimeError::Fault(fault) => Self::Fault(fault.into()),
            RuntimeError::OutOfMemory { bytes } => Self::OutOfMemory { bytes },
            other => Self::Runtime(other),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        crate::common::explain(self, f)
    }
}

impl Error {
    #[cold]
    pub(crate) fn launch(kernel: &str, problem: LaunchProblem) -> Self {
        let kernel = kernel.into();
        Self::Launch { kernel, problem }
    }
}

fn in_brackets(text: &str) -> String {
    match text {
        "" => String::new(),
        _ => format!(" (`{text}`)"),
    }
}
