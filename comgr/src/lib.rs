//! Safe bindings to AMD's Code Object Manager (Comgr): compile OpenCL and HIP for AMD GPUs.
//!
//! This crate builds without ROCm, and one binary works with ROCm 5.2 to 7.
//!
//! ```
//! use comgr::{Comgr, Source};
//!
//! const SCALE: &str = "kernel void scale(global float *x) { x[get_global_id(0)] *= FACTOR; }";
//!
//! let built = Comgr::load()?
//!     .build(Source::opencl("scale.cl", SCALE))
//!     .target("gfx1030".parse()?)
//!     .define("FACTOR", 2)
//!     .executable()?;
//!
//! let object = comgr::code_object::CodeObject::parse(built.bytes())?;
//! assert_eq!(object.metadata()?.kernels()[0].name(), "scale");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Two levels
//!
//! Most programs need only [`Build`], perhaps with a [`Cache`] and [`Workers`].
//!
//! Below it, each concept of the C API is a handle made from [`Comgr`]: [`Data`], [`DataSet`],
//! [`ActionInfo`], [`Metadata`], [`Symbolizer`] and [`Disassembler`].
//!
//! # What can end the process
//!
//! Comgr runs Clang, LLVM and LLD inside the calling process, and they answer some inputs by
//! exiting, crashing or hanging. No wrapper can catch that, but [`Workers`] contain it.
//!
//! | Input | Result |
//! | --- | --- |
//! | An unknown or malformed `-mllvm` option; `-mllvm --help` | exit |
//! | An intrinsic or built-in that the target lacks, or an operation that LLVM cannot lower | abort or crash |
//! | Damaged bitcode or a damaged code object, beyond what is checked first | exit, crash or hang |
//! | Disassembling bytes that are not code | crash |
//! | Invalid IR given straight to a code generation [`Action`] | hang |
//! | A name expression's variable that hiprtc did not define | crash |
//! | Exiting the program while another thread builds | crash |
//!
//! LLVM also prints a few things to standard error rather than to the log, such as the details of
//! an error in inline assembly. [`Workers`] put them in the log.
//!
//! # Features
//!
//! - `tracing`: each native call is a `TRACE` event of target `comgr::call`, with the fields
//!   `function`, `status` and `nanos`.
//! - `link`: links Comgr at build time, in place of the search at run time.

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
mod wave64;
mod workers;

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

/// This crate's version and source, which cached builds and workers must share.
const BUILDER: &str = concat!(
    "comgr ",
    env!("CARGO_PKG_VERSION"),
    " (source ",
    env!("COMGR_SOURCE_HASH"),
    ")"
);
