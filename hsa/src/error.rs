//! The crate's error type.

use std::borrow::Cow;
use std::io;

use amdgpu_code_object::names;
use hsa_sys::{LoadError, MissingFunction};

use crate::{
    ArgumentProblem, Fault, ImageFormat, ImageProblem, ImageShape, LaunchProblem, ServiceProblem,
    Status,
};

/// The result of this crate's functions.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Anything that can go wrong in this crate.
///
/// # Errors common to the whole crate
///
/// A function's `# Errors` section lists the failures that are particular to it. It leaves out
/// these, which many functions share:
///
/// | Variant | Returned by | Cause |
/// | --- | --- | --- |
/// | [`Call`](Self::Call) | anything that calls ROCr | ROCr returned a [`Status`] that no other variant describes. |
/// | [`MissingFunction`](Self::MissingFunction) | anything that calls ROCr | The loaded release lacks the C function. |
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
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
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
        "ROCr found no GPU that it can use; check that this ROCm supports yours, access to /dev/dri/renderD*, and ROCR_VISIBLE_DEVICES; on WSL, install the amdrocm-wsl package"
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
    /// The loaded release lacks a function.
    #[error(transparent)]
    MissingFunction(#[from] MissingFunction),
    /// A native call failed.
    #[error("{function} failed with {status}")]
    #[non_exhaustive]
    Call {
        /// The function's C name.
        function: &'static str,
        /// What it returned.
        status: Status,
    },
    /// The GPU failed the work, or work that it depends on.
    #[error(transparent)]
    #[doc(alias = "hsa_amd_register_system_event_handler")]
    Fault(#[from] Fault),
    /// A wait timed out. The work continues, and can be waited for again.
    #[error("timed out; the work has not finished yet")]
    Timeout,
    /// A wait for any one of several signals or completions was given none, so it would never end.
    #[error("there is nothing to wait for; give at least one signal or completion")]
    NothingToWaitFor,
    /// The agent is not a GPU.
    #[error("this agent is not a GPU; pick one from `Runtime::gpus`")]
    NotAGpu,
    /// The name of one of the agent's instruction sets is not a target ID.
    #[error("the instruction set `{name}` is not an AMD GPU target")]
    #[non_exhaustive]
    UnknownIsa {
        /// The name that ROCr gave.
        name: String,
    },
    /// There is no room for an allocation.
    #[error("cannot allocate {bytes} bytes; free other buffers or use less")]
    #[non_exhaustive]
    OutOfMemory {
        /// The size asked for.
        bytes: usize,
    },
    /// The pool cannot hold this kind of buffer.
    #[error(
        "the pool cannot hold this buffer; it must allow allocation and, for a host buffer, be a CPU's and aligned enough"
    )]
    UnsuitablePool,
    /// The GPU has no link to the memory, so it cannot be given access to it.
    #[error("that GPU has no link to the buffer's memory; copy through a host buffer")]
    NoPeerAccess,
    /// The GPU that must use a buffer has not been given access to it.
    #[error("no suitable GPU has access to the buffers; call `allow_access`")]
    NoAccess,
    /// A range does not lie within a buffer.
    #[error("the range {start}..{end} is out of bounds for {len} elements")]
    #[non_exhaustive]
    OutOfBounds {
        /// The range's first index.
        start: usize,
        /// The index after the range.
        end: usize,
        /// The buffer's length.
        len: usize,
    },
    /// The two sides of a copy differ in length.
    #[error("cannot copy {from} elements into {to}; take a slice of the longer side")]
    #[non_exhaustive]
    LengthMismatch {
        /// The source's length.
        from: usize,
        /// The destination's length.
        to: usize,
    },
    /// A range of bytes has the wrong size or alignment for the element type that it is cast to.
    #[error(
        "the {bytes} bytes at {address:#x} cannot be elements of {size} bytes aligned to {align}; start and end the range at multiples of those"
    )]
    #[non_exhaustive]
    Cast {
        /// Where they start.
        address: u64,
        /// How many there are.
        bytes: usize,
        /// The size of the type.
        size: usize,
        /// Its alignment.
        align: usize,
    },
    /// Two buffers are not consecutive parts of one allocation.
    #[error(
        "cannot join the buffers; the second must start where the first ends, in the same allocation"
    )]
    NotAdjacent,
    /// The rows of a 2D copy would overlap.
    #[error("a pitch of {pitch} elements is less than the width of {width}")]
    #[non_exhaustive]
    Pitch {
        /// The distance between the starts of two rows.
        pitch: usize,
        /// The length of a row.
        width: usize,
    },
    /// The memory to adopt is not within one ROCr allocation that the GPU has mapped.
    #[error(
        "the {bytes} bytes at {address:#x} are not within one allocation of ROCr's that this GPU has mapped; check the length and the device"
    )]
    #[non_exhaustive]
    NotAdoptable {
        /// Where they start.
        address: u64,
        /// How many there are.
        bytes: usize,
    },
    /// The bytes are damaged, or hold no code for this GPU.
    #[error(transparent)]
    CodeObject(#[from] amdgpu_code_object::Error),
    /// A file of code could not be read.
    #[error("cannot read {}", path.display())]
    #[non_exhaustive]
    File {
        /// The file.
        path: std::path::PathBuf,
        /// The operating system's error.
        source: io::Error,
    },
    /// A library keeps its code in kpack archives, and none was found that has it for this GPU.
    #[error(
        "no kpack archive has this library's code for {}; install {}, or name it in ROCM_KPACK_PATH",
        Vec::from_iter(targets.iter().map(ToString::to_string)).join(" or "),
        search_paths.join(" or ")
    )]
    #[non_exhaustive]
    NoKpackArchive {
        /// Where the library says that the archives are, relative to its own folder.
        search_paths: Vec<String>,
        /// The GPU's ISAs.
        targets: Vec<crate::TargetId>,
    },
    /// This release of ROCr cannot load that code object version.
    #[error(
        "this ROCr loads code object versions up to {newest}, not {version}; rebuild with -mcode-object-version={newest}"
    )]
    #[non_exhaustive]
    CodeObjectTooNew {
        /// The object's version.
        version: u32,
        /// The newest that the release loads.
        newest: u32,
    },
    /// The code uses a symbol that nothing defines.
    #[error(
        "the code uses `{name}`, which is undefined; link it in, or pass it to `Loader::define`"
    )]
    #[non_exhaustive]
    UndefinedSymbol {
        /// The symbol's name.
        name: String,
    },
    /// An external variable's name contains a NUL.
    #[error("a variable's name cannot contain a NUL")]
    NulInName,
    /// The executable has no such kernel.
    #[error("there is no kernel `{name}`; the executable has {}{}", some_of(.available, names::short), template_advice(.name))]
    #[non_exhaustive]
    NoSuchKernel {
        /// The name asked for.
        name: String,
        /// The names of the executable's kernels.
        available: Vec<String>,
    },
    /// A C++ name fits several kernels.
    #[error("`{name}` could be {} kernels; give one's template arguments or parameters: {}", .candidates.len(), some_of(.candidates, |name| name.into()))]
    #[non_exhaustive]
    AmbiguousKernel {
        /// The name asked for.
        name: String,
        /// Their signatures, each of which finds its kernel.
        candidates: Vec<String>,
    },
    /// The executable exports no such variable.
    #[error(
        "the executable exports no variable `{name}`; see `Executable::symbols` for those that it does. One of OpenCL's needs __attribute__((visibility(\"protected\")))"
    )]
    #[non_exhaustive]
    NoSuchGlobal {
        /// The name asked for.
        name: String,
    },
    /// A global was accessed with a type of the wrong size.
    #[error("the global `{name}` has {size} bytes, not {given}")]
    #[non_exhaustive]
    GlobalSize {
        /// The variable's name.
        name: String,
        /// Its size.
        size: usize,
        /// The size of the type or slice.
        given: usize,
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
    /// The process has as many native queues as it may.
    #[error(
        "on one GPU a process can have {limit} queues, and {failed} of them have failed, which are never freed; drop a queue of the same settings, or restart the process"
    )]
    #[non_exhaustive]
    TooManyQueues {
        /// The most native queues that a process can have on a GPU.
        limit: usize,
        /// How many have failed.
        failed: usize,
    },
    /// One of this crate's background threads could not start.
    #[error("cannot start a thread; check the process's limits on threads and memory")]
    #[non_exhaustive]
    Thread {
        /// The operating system's error.
        source: io::Error,
    },
    /// A barrier-OR was given more dependencies than a packet holds.
    #[error("a barrier-OR takes at most five dependencies")]
    TooManyDependencies,
    /// A packet has the type `HSA_PACKET_TYPE_INVALID`, which marks an empty slot in a queue.
    #[error("the packet's type is INVALID (1), which would stall the queue; set its header")]
    InvalidPacket,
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
    /// An axis of a grid or of its work-groups is 0, or too large for a dispatch packet.
    #[error(
        "cannot make a grid from {size:?} and groups of {group:?}; each axis needs 1 to 2^32 - 1 work-items, in groups of 1 to 65535"
    )]
    #[non_exhaustive]
    InvalidGrid {
        /// The work-items or work-groups asked for.
        size: [usize; 3],
        /// The work-group size asked for.
        group: [usize; 3],
    },
    /// The agent has no images or samplers.
    #[error("this agent has no images, or HSA_DISABLE_IMAGE is set; use buffers")]
    NoImages,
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
    /// A kernel misused `printf`, `free` or another [`Service`](crate::Service).
    ///
    /// One wait on the kernel's queue returns this. The launch has run, and waiting again succeeds.
    /// The exception is [`ServiceProblem::HiddenProtocol`], which explains a [`Fault::Memory`]
    /// and is just as permanent.
    #[error("{} misused a service: {problem}", .kernel.as_ref().map_or("a kernel".into(), |name| format!("`{name}`")))]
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

impl Error {
    #[cold]
    pub(crate) fn launch(kernel: &str, problem: LaunchProblem) -> Self {
        let kernel = kernel.into();
        Self::Launch { kernel, problem }
    }
}

fn some_of(names: &[String], show: fn(&str) -> Cow<'_, str>) -> String {
    let mut shown = Vec::from_iter(names.iter().take(8).map(|name| show(name)));
    let rest = names.len() - shown.len();
    // Overloads have one short name.
    shown.dedup();
    match rest {
        _ if names.is_empty() => "none".into(),
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}

fn template_advice(name: &str) -> &'static str {
    match name.contains('<') {
        true => "; to instantiate a template, build with `name_expression`",
        false => "",
    }
}

fn in_brackets(text: &str) -> String {
    match text {
        "" => String::new(),
        _ => format!(" (`{text}`)"),
    }
}
