//! The binding's errors.

use std::{fmt, io};

use hsa_sys::{LoadError, MissingFunction};

use super::fault::GpuFault;
use super::feature::Feature;
use super::status::Status;

pub(super) type Result<T, E = RuntimeError> = std::result::Result<T, E>;

/// What can go wrong in a call of the binding.
///
/// Three are common to all that calls ROCr, and no `# Errors` section repeats them:
/// [`Call`](Self::Call), [`MissingFunction`](Self::MissingFunction) and [`Forked`](Self::Forked).
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum RuntimeError {
    /// The ROCr library could not be loaded.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// The driver's device, `/dev/kfd`, is missing.
    #[error(
        "cannot open /dev/kfd; load the amdgpu driver, or in a container pass --device /dev/kfd --device /dev/dri"
    )]
    #[non_exhaustive]
    NoDriver {
        /// Why opening it failed.
        source: io::Error,
    },
    /// This user may not open `/dev/kfd`.
    #[error("no permission to open /dev/kfd; join its group ({}usually `render`) and log in again",
        .group.map(|id| format!("ID {id}, ")).unwrap_or_default())]
    #[non_exhaustive]
    NoPermission {
        /// The ID of the group that owns it.
        group: Option<u32>,
        /// Why opening it failed.
        source: io::Error,
    },
    /// The driver is there, but ROCr has no GPU that it can use.
    #[error(
        "ROCr found no GPU that it can use; check that this ROCm supports yours, access to /dev/dri/renderD*, and ROCR_VISIBLE_DEVICES, HIP_VISIBLE_DEVICES and CUDA_VISIBLE_DEVICES; on WSL, install the amdrocm-wsl package"
    )]
    #[non_exhaustive]
    NoGpu {
        /// What `hsa_init` returned, if it failed.
        #[source]
        status: Option<Status>,
    },
    /// The process has already used another table of entry points.
    #[error("the runtime was already started from another table of entry points")]
    AlreadyStarted,
    /// This process was forked from one that had started the runtime.
    #[error("the HSA runtime does not survive a fork; fork before first using it, or exec")]
    Forked,
    /// This is a [tool](mod@crate::tool), and its program has shut the runtime down.
    #[error("the program has shut the HSA runtime down; finish with it in `Tool::unload`")]
    Unloaded,
    /// The loaded release lacks a function.
    #[error(transparent)]
    MissingFunction(#[from] MissingFunction),
    /// The loaded release or the driver lacks a feature.
    #[error("this machine lacks {0}")]
    Unsupported(Feature),
    /// ROCr could not export or import by an IPC handle.
    #[error(
        "cannot share by IPC handle; the exporter must still hold the memory, and both processes need the same ROCm and HSA_ENABLE_IPC_MODE_LEGACY; without AMD's own kernel module, use ROCm 6.3 or later and set that to 0, which before 7.2 may refuse 2 GiB or more"
    )]
    #[non_exhaustive]
    Ipc {
        /// What the call returned.
        #[source]
        status: Status,
    },
    /// A mask may leave a queue no compute unit on some die, or splits a pair that works as one.
    #[error(
        "the GPU cannot run on those compute units; keep one on each die, choose whole pairs from gfx10 on, and leave HSA_CU_MASK unset"
    )]
    InvalidCuMask,
    /// A native call failed.
    #[error("{function} failed with {status}")]
    #[non_exhaustive]
    Call {
        /// The function's C name.
        function: &'static str,
        /// What it returned.
        status: Status,
    },
    /// A handler of [system events](crate::Runtime::on_system_event) has taken a fault, so the
    /// GPU will change no signal again.
    #[error(transparent)]
    Fault(#[from] GpuFault),
    /// A wait timed out.
    #[error("timed out; the work has not finished yet")]
    Timeout,
    /// A wait for any one of several things was given none, so it would never end.
    #[error("there is nothing to wait for; give at least one signal or completion")]
    NothingToWaitFor,
    /// An asynchronous copy has no bytes.
    #[error("ROCr never signals the end of an empty copy; leave it out")]
    NothingToCopy,
    /// The agent is not a GPU.
    #[error("this agent is not a GPU; pick one from `Runtime::gpus`")]
    NotAGpu,
    /// There is no room for an allocation.
    #[error("cannot allocate {bytes} bytes; free other memory or use less")]
    #[non_exhaustive]
    OutOfMemory {
        /// The size asked for.
        bytes: usize,
    },
    /// A range does not lie within an allocation.
    #[error("{bytes} bytes at offset {offset} do not fit in an allocation of {size}")]
    #[non_exhaustive]
    OutOfBounds {
        /// Where the range starts.
        offset: usize,
        /// The range's length.
        bytes: usize,
        /// The allocation's.
        size: usize,
    },
    /// A name contains a NUL.
    #[error("a name cannot contain a NUL")]
    NulInName,
    /// Every slot of a queue holds a packet that the GPU has yet to read.
    #[error("the queue is full; wait for an earlier packet, and submit again")]
    QueueFull,
    /// A packet has the type `HSA_PACKET_TYPE_INVALID`, which marks an empty slot in a queue.
    #[error("the packet's type is INVALID (1), which would stall the queue; set its header")]
    InvalidPacket,
    /// A barrier packet was given more dependencies than it holds.
    #[error("a barrier packet takes at most five dependencies")]
    TooManyDependencies,
    /// An image or a sampler cannot be made.
    #[error(transparent)]
    Image(#[from] ImageProblem),
}

impl RuntimeError {
    /// The status of a failed native call.
    pub fn status(&self) -> Option<Status> {
        match self {
            Self::Call { status, .. } | Self::Ipc { status } => Some(*status),
            Self::NoGpu { status } => *status,
            _ => None,
        }
    }
}

/// Checks that `bytes` bytes at `offset` lie within `size`.
pub(super) fn check_within(offset: usize, bytes: usize, size: usize) -> Result<()> {
    if offset > size || bytes > size - offset {
        return Err(RuntimeError::OutOfBounds {
            offset,
            bytes,
            size,
        });
    }
    Ok(())
}

impl RuntimeError {
    /// ROCr calls every shortage of memory "out of resources".
    pub(super) fn allocating(self, bytes: usize) -> Self {
        if self.status() == Some(Status::OUT_OF_RESOURCES) {
            return Self::OutOfMemory { bytes };
        }
        self
    }

    /// ROCr calls nearly every failure to share an "invalid argument".
    pub(super) fn sharing(self) -> Self {
        self.status().map_or(self, |status| Self::Ipc { status })
    }
}

impl fmt::Debug for RuntimeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        crate::common::explain(self, f)
    }
}

/// Why an image cannot be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ImageProblem {
    /// The agent has no images or samplers.
    #[error("this agent has no images, or HSA_DISABLE_IMAGE is set; use buffers")]
    NoImages,
    /// The GPU does not have that format for that geometry.
    #[error("the GPU lacks that format; pick one from `Agent::image_formats`")]
    Format,
    /// An axis is 0, or is over the GPU's limit.
    #[error("the GPU does not offer that size; most take 1 to 16,384 pixels, and 8,192 layers")]
    Size,
    /// From gfx12 on, the width of a 2D array or a volume is not one that the GPU can address.
    ///
    /// These GPUs pad each row to 128 bytes, within layers that are sized for rows padded to 256
    /// bytes. Only widths for which both give the same length are accepted.
    #[error("on this GPU the rows of an array or a volume must be a multiple of 256 bytes")]
    RowLength,
}
