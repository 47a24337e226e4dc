//! Safe bindings to AMD's HSA runtime (ROCr): load GPU kernels, launch them, and move their data.
//!
//! ROCr is the layer under HIP and AMD's OpenCL. This crate builds without ROCm and finds the
//! library at run time, so one binary works with any ROCm from 5.2 on.
//!
//! The crate compiles nothing. It loads *code objects*, the ELF files that hold GPU kernels. Get
//! them from the `comgr` crate, from `hipcc` or `clang`, or from a HIP library.
//!
//! # Example
//!
//! ```standalone_crate
//! # let _folder = samples::file("saxpy.co", samples::code());
//! use hsa::{Grid, Runtime};
//!
//! let gpu = Runtime::get()?.first_gpu()?;
//!
//! // kernel void saxpy(float a, global const float *x, global float *y)
//! let code = std::fs::read("saxpy.co")?;
//! // SAFETY: we built that file.
//! let saxpy = unsafe { gpu.load(&code) }?.kernel("saxpy")?;
//!
//! let x = gpu.upload(&[1.0f32; 256])?;
//! let mut y = gpu.zeroed::<f32>(256)?;
//!
//! // 256 work-items, in work-groups of 64. The kernel reads `x` and writes `y`.
//! let queue = gpu.queue().build()?;
//! let launch = queue.launch(&saxpy).grid(Grid::covering(256, 64)?);
//! // SAFETY: each work-item touches one element of each buffer.
//! unsafe { launch.arg(2.0f32).arg(&x).arg(&mut y).submit() }?;
//!
//! // Reading `y` waits for the launch that writes it.
//! assert_eq!(y.to_vec()?, [2.0; 256]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # A tour
//!
//! | To | Start at | You get | HIP's term |
//! | --- | --- | --- | --- |
//! | find a GPU | [`Runtime::get`] | [`Agent`] | device |
//! | allocate memory | [`Agent::zeroed`], [`Agent::upload`] | [`Buffer`] | `hipMalloc` |
//! | share host memory | [`Agent::host_zeroed`], [`Agent::pin`] | [`HostBuffer`], [`PinnedBuffer`] | `hipHostMalloc`, `hipHostRegister` |
//! | load code | [`Agent::load`] | [`Executable`], with its [`Kernel`]s and [`Global`]s | module |
//! | get a place to run it | [`Agent::queue`] | [`Queue`] | stream |
//! | launch a kernel | [`Queue::launch`] | [`Launch`], over a [`Grid`] | `hipModuleLaunchKernel` |
//! | check its arguments' types | [`Kernel::typed`], or the `comgr-build` crate | | |
//! | wait for work, or time it | [`Launch::submit`], [`Buffer::copy_from_async`] | [`Completion`] | event |
//! | repeat launches cheaply | [`Launch::record`] | [`Recording`] | graph |
//! | use texture units | [`Agent::image`], [`Agent::sampler`] | [`Image`], [`Sampler`] | texture |
//! | make a queue wait for the host | [`Signal::new`] | [`Signal`] | `hipStreamWaitValue64` |
//!
//! To find the wrapper of a C function, search these docs for its name, such as
//! `hsa_amd_memory_lock`. For a function that has no wrapper, use [`Runtime::entry_points`] and the
//! `as_raw` methods.
//!
//! # What the crate guarantees
//!
//! - **Work on a buffer happens in the order of submission**, across queues, copies and the host.
//!   Pass `&buffer` to work that reads it and `&mut buffer` to work that writes it, and the crate
//!   adds the waits and fences.
//! - **Anything can be dropped or forgotten at any time**, on any thread. Dropping never waits for
//!   the GPU, and frees nothing that the GPU may still touch.
//! - **Little is `unsafe`.** Loading code and launching it are, because a kernel can write anywhere.
//!   So are adopting another library's memory and supplying a function table of your own.
//! - **A GPU [`Fault`] is an error** at each wait that it affects, not an abort.
//!
//! # Errors
//!
//! Each function lists the failures that are particular to it. Those that many share, such as a
//! failed native call, are [listed once, on `Error`](Error#errors-common-to-the-whole-crate).
//!
//! # Cargo features
//!
//! | Feature | Effect |
//! | --- | --- |
//! | `tracing` | Emits a `TRACE` event for each native call, with target `hsa::call` and fields `function`, `status` and `nanos`. A subscriber must not call this crate. |
//! | `link` | Links ROCr at build time instead of searching for it. |

mod binding;
mod common;
#[cfg(feature = "launch")]
mod launch;
#[cfg(all(doctest, feature = "launch"))]
mod manual;

/// The traits that mark plain data, which buffers hold and kernels take.
pub use bytemuck;
/// The raw types and functions, which `as_raw` methods return and take.
pub use hsa_sys as sys;

pub use binding::*;
#[cfg(feature = "launch")]
pub use launch::*;
