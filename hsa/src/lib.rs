//! Safe bindings to AMD's HSA runtime (ROCr), and a layer on top that launches kernels.
//!
//! ROCr is what HIP and AMD's OpenCL are built on. This crate builds without ROCm and finds the
//! library at run time, so one binary works with many releases. It compiles nothing: get *code
//! objects*, the ELF files that hold kernels, from the `comgr` crate, `hipcc` or a HIP library.
//!
//! | Feature | Effect |
//! | --- | --- |
//! | `launch`, a default | Adds tracked buffers, ordered queues, recordings and device services. Without it, the crate is the binding alone. |
//! | `metadata`, part of `launch` | Adds the reader of code objects, which gives a [tool](mod@tool) its kernels' metadata and demangled names. |
//! | `tracing` | Emits a `TRACE` event for each native call, with target `hsa::call` and fields `function`, `status` and `nanos`. A subscriber must not call this crate. |
//! | `link` | Links ROCr at build time instead of searching for it. |
//!
//! # The binding
//!
//! It is the C API made safe, with one type for each handle and one method for each call. Unasked,
//! it starts no thread and gives ROCr no handler.
//!
//! ```
//! use hsa::{Condition, HardwareQueue, Packet, Runtime, Signal};
//!
//! let runtime = Runtime::init()?;
//! for gpu in runtime.gpus() {
//!     let queue = HardwareQueue::new(gpu, 64, |status| eprintln!("{status}"))?;
//!     let done = Signal::new(1)?;
//!     // SAFETY: a marker touches only its signal, which outlives the wait.
//!     unsafe { queue.submit(Packet::MARKER.completing(&done)) }?;
//!     done.wait(Condition::Less(1))?;
//!     println!("{} answers", gpu.name()?);
//! }
//! # Ok::<(), hsa::RuntimeError>(())
//! ```
//!
//! | For | See |
//! | --- | --- |
//! | the system and its devices | [`Runtime`], [`Agent`], [`Isa`], [`Cache`], [`SystemEvent`], [`Extension`] |
//! | signals | [`Signal`], [`SignalRef`], [`SignalGroup`] |
//! | queues and AQL | [`HardwareQueue`], [`Packet`], [`KernelDispatch`], [`PacketWriter`] |
//! | memory | [`MemoryPool`], [`Region`], [`Allocation`], [`LockedMemory`], [`AsyncCopy`], [`PointerInfo`] |
//! | virtual and shared memory | [`AddressRange`], [`PhysicalMemory`], [`IpcMemory`], `DmaBufMemory`, [`SvmMemory`] |
//! | code | [`CodeObjectReader`], [`NativeExecutable`], [`Symbol`], [`LoaderExtension`] |
//! | images | [`NativeImage`], [`NativeSampler`] |
//!
//! An owned handle is freed on drop, and a [`Borrowed`] one is not. Each has `as_raw`, and an
//! `unsafe` way back. To find the wrapper of a C function, search these docs for its name, such as
//! `hsa_amd_memory_lock`. For one that has no wrapper, use [`Runtime::entry_points`].
#![cfg_attr(feature = "launch", doc = include_str!("launch/overview.md"))]

mod binding;
mod common;
#[cfg(feature = "launch")]
mod launch;
#[cfg(all(doctest, feature = "launch"))]
mod manual;

/// Target IDs and kernel metadata, and the reader of code objects and bundles.
#[cfg(feature = "metadata")]
pub use amdgpu_code_object as code_object;
/// The traits that mark plain data, which buffers hold and kernels take.
pub use bytemuck;
/// The raw types and functions, which `as_raw` methods return and take.
pub use hsa_sys as sys;

pub use binding::*;
#[cfg(feature = "launch")]
pub use launch::*;
