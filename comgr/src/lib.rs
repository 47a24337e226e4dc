//! Safe bindings to AMD's Code Object Manager (Comgr), the compiler library of ROCm. Use it to
//! compile OpenCL, HIP, LLVM IR and assembly into code objects for AMD GPUs.
//!
//! This crate builds on a machine without ROCm. It finds Comgr at run time, and one binary works
//! with ROCm 5.2 to 7. Compiling needs no GPU.
//!
//! # Compile a kernel
//!
//! A [`Build`] takes one or more [`Source`]s, a target GPU and options. [`Build::executable`] gives
//! a code object, which the `hsa` crate or HIP's `hipModuleLoadData` can load. The [`code_object`]
//! module reads its kernels, arguments and register counts.
//!
//! ```
//! use comgr::code_object::CodeObject;
//! use comgr::{Build, Source};
//!
//! const SCALE: &str = "kernel void scale(global float *x) { x[get_global_id(0)] *= FACTOR; }";
//!
//! let built = Build::new(Source::opencl("scale.cl", SCALE))
//!     .target("gfx1030".parse()?)
//!     .define("FACTOR", 2)
//!     .executable()?;
//!
//! let metadata = CodeObject::parse(built.bytes())?.metadata()?;
//! let kernel = &metadata.kernels()[0];
//! assert_eq!((kernel.name(), kernel.wavefront_size()), ("scale", 32));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! HIP goes through the same builder. A compile error is an [`Error::Build`], which displays the
//! compiler's log and also has each message as a [`Diagnostic`]:
//!
//! ```
//! use comgr::{Build, Error, Source};
//!
//! const FILL: &str = "#include <hip/hip_runtime.h>
//!     __global__ void fill(float *x) { x[threadIdx.x] = VALUE; }";
//!
//! let build = Build::new(Source::hip("fill.hip", FILL)).target("gfx90a".parse()?);
//! let Err(Error::Build(error)) = build.executable() else {
//!     panic!("VALUE is not defined yet");
//! };
//! assert_eq!(error.diagnostics()[0].line(), Some(2));
//!
//! build.define("VALUE", "1.5f").executable()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Where to go next
//!
//! Most programs need only the high-level API:
//!
//! | To | Use |
//! | --- | --- |
//! | compile a file, or link several sources | [`Source::file`], [`Build::source`] |
//! | pass the options of `clBuildProgram` | [`Build::opencl_options`] |
//! | compile code that was written for hipRTC | [`Build::hip_runtime`], [`Build::name_expression`] |
//! | get assembly, bitcode or a relocatable object | [`Build::assembly`], [`Build::bitcode`], [`Build::relocatable`] |
//! | skip builds whose inputs have not changed | [`Cache`] |
//! | build in parallel, or survive a compiler crash | [`Workers`] |
//! | choose which Comgr is loaded | [`Comgr::load`] |
//!
//! The low-level API wraps each handle of the C API. Search for a C name, such as
//! `amd_comgr_do_action`, to find its wrapper. [`sys`] has the raw function table.
//!
//! | To | Use |
//! | --- | --- |
//! | run single actions | [`ActionInfo`], on a [`DataSet`] of [`Data`] objects |
//! | walk the metadata of a code object or an ISA | [`Metadata`] |
//! | list symbols, or map addresses to source lines | [`Symbol`], [`Symbolizer`] |
//! | disassemble machine code | [`Disassembler`] |
//!
//! # What can end the process
//!
//! Comgr runs Clang, LLVM and LLD inside the calling process, and some inputs make them exit, crash
//! or hang. No wrapper can catch that. If you build source that you do not control, use
//! [`Workers`], which run Comgr in child processes.
//!
//! | Input | Result |
//! | --- | --- |
//! | An unknown or malformed `-mllvm` option; `-mllvm --help` | exit |
//! | An intrinsic or built-in that the target lacks, or an operation that LLVM cannot lower | abort or crash |
//! | Bitcode or a code object with damage that our checks miss | exit, crash or hang |
//! | Disassembling bytes that are not code | crash |
//! | Invalid IR given straight to a code generation [`Action`] | hang |
//! | [`Data::name_expression_symbol`] on a variable that hipRTC did not define | crash |
//! | Exiting the program while another thread builds | crash |
//!
//! LLVM also prints a few things to standard error rather than to the log, such as the details of
//! an error in inline assembly. [`Workers`] put them in the log.
//!
//! # Features
//!
//! - `tracing` records each native call as a `TRACE` event of target `comgr::call`, with the fields
//!   `function`, `status` and `nanos`.
//! - `link` links Comgr at build time, in place of the search at run time.

mod action;
mod action_info;
mod build;
mod cache;
mod callback;
mod data;
mod data_set;
mod diagnostic;
mod disassembler;
mod error;
mod exclusive;
mod isa;
mod job;
mod library;
mod llvm_options;
mod lookup;
mod metadata;
mod names;
mod pipeline;
mod release;
mod store;
mod symbol;
mod symbolizer;
mod text;
mod workers;

// Cargo runs no tests of a build script.
#[cfg(test)]
#[path = "../build.rs"]
#[expect(dead_code, reason = "only Cargo calls its `main`")]
mod build_script;

pub use action::Action;
pub use action_info::{ActionInfo, Language};
pub use amdgpu_code_object as code_object;
pub use amdgpu_code_object::TargetId;
pub use build::{Build, Built, Source};
pub use cache::Cache;
pub use comgr_sys as sys;
pub use data::{Data, DataKind};
pub use data_set::DataSet;
pub use diagnostic::{Diagnostic, Severity};
pub use disassembler::{Disassembler, Instruction};
pub use error::{Error, Result, Status};
pub use library::Comgr;
pub use lookup::FileLocation;
pub use metadata::{Metadata, MetadataKind};
pub use pipeline::{BuildError, Stage};
pub use release::Version;
pub use symbol::{Symbol, SymbolKind};
pub use symbolizer::Symbolizer;
pub use workers::{WorkerError, Workers, serve_if_worker};

/// Identifies this crate's version and source. It is part of each cache key, and a worker must have
/// the same one as its parent.
const BUILDER: &str = concat!(
    "comgr ",
    env!("CARGO_PKG_VERSION"),
    " (source ",
    env!("COMGR_SOURCE_HASH"),
    ")"
);
