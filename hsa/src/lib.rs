//! Safe bindings to AMD's HSA runtime (ROCr): agents, memory, signals, executables and queues.
//!
//! The crate builds without ROCm, and finds the library at run time. It compiles nothing: get
//! code objects from the `comgr` crate, or from any other compiler.
//!
//! ```standalone_crate
//! # let _folder = samples::file("saxpy.co", samples::code());
//! use hsa::{Grid, Runtime};
//!
//! let gpu = Runtime::get()?.first_gpu()?;
//! // kernel void saxpy(float a, global const float *x, global float *y)
//! let code = std::fs::read("saxpy.co")?;
//! // SAFETY: we built that file.
//! let saxpy = unsafe { gpu.load(&code) }?.kernel("saxpy")?;
//! let queue = gpu.queue().build()?;
//!
//! let (x, mut y) = (gpu.upload(&[1.0f32; 256])?, gpu.zeroed::<f32>(256)?);
//! let launch = queue.launch(&saxpy).grid(Grid::covering(256, 64)?);
//! // SAFETY: each work-item touches one element of each buffer.
//! unsafe { launch.arg(2.0f32).arg(&x).arg(&mut y).submit() }?;
//! assert_eq!(y.to_vec()?, [2.0; 256]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # What the crate guarantees
//!
//! - Loading code and launching it are `unsafe`, because a kernel can write anywhere, and so is
//!   adopting another library's memory. The rest is safe.
//! - Work on a [`Buffer`] happens in the order of submission, across queues, copies and the host.
//! - Anything can be dropped or forgotten at any time, on any thread. Dropping never waits for
//!   the GPU, and frees nothing that the GPU may still touch.
//! - A GPU [`Fault`] is an error at each wait that it affects, not an abort.
//!
//! # Features
//!
//! | Feature | Effect |
//! | --- | --- |
//! | `tracing` | Emits a `TRACE` event for each native call, with target `hsa::call` and fields `function`, `status` and `nanos`. A subscriber must not call this crate. |
//! | `link` | Links ROCr at build time instead of searching for it. |

mod agent;
mod attribute;
mod call;
mod callback;
mod error;
mod executable;
mod fault;
mod image;
mod isa;
mod launch;
#[cfg(doctest)]
mod manual;
mod memory;
mod pool;
mod process;
mod queue;
mod region;
mod release;
mod runtime;
mod service;
mod signal;
mod status;
mod sync;

/// Target IDs and kernel metadata, and the reader of code objects and bundles.
pub use amdgpu_code_object as code_object;
pub use amdgpu_code_object::TargetId;
/// The traits that mark plain data, which buffers hold and kernels take.
pub use bytemuck;
/// The raw types and functions, which `as_raw` methods return and take.
pub use hsa_sys as sys;

pub use agent::{Agent, DeviceKind};
pub use error::{Error, Result};
pub use executable::{Executable, Global, Kernel, Loader, Symbol, SymbolKind};
pub use fault::{Fault, FaultReason, Lost};
pub use image::{
    Addressing, ChannelOrder, ChannelType, Filter, Geometry, Image, ImageFormat, ImageProblem,
    ImageShape, Sampler, SamplerBuilder,
};
pub use isa::Isa;
pub use launch::{
    AnyArg, ArgumentProblem, Arguments, Bytes, Extent, Grid, ImplicitArgs, Keep, Kept, KernelArg,
    Launch, LaunchProblem, Local, Recording,
};
pub use memory::{
    Address, Buffer, Device, Host, HostBuffer, HostMemory, Memory, Pinned, PinnedBuffer, Rectangle,
    Refused, Slice, SliceMut,
};
pub use pool::{MemoryFlags, MemoryPool, PoolAccess, Segment};
pub use queue::{Dependency, Packet, Queue, QueueBuilder};
pub use region::Region;
pub use runtime::Runtime;
pub use service::{Output, Service, ServiceProblem};
pub use signal::{Condition, Signal};
pub use status::Status;
pub use sync::{Completion, Timestamps};
