//! Reads AMD GPU code objects and offload bundles, without ROCm and without `unsafe`.
//!
//! - [`Container`] finds the code objects in any file: a bare object, an offload bundle or
//!   binary, a kpack archive, or a HIP or OpenMP program, library or object.
//! - [`CodeObject`] reads one code object: its [`TargetId`], kernel [`Metadata`], [`Symbol`]s and
//!   [`Global`]s.
//! - [`Footprint`] computes a kernel's [`Occupancy`], and what limits it.
//! - [`BundleWriter`] packs code objects for several targets into an offload bundle.
//!
//! Everything borrows from the bytes it is given. Damaged input gives an [`Error`] that says what
//! is wrong and where, and [`Limits`] bounds what a small file can make the reader allocate.
//!
//! ```standalone_crate
//! # let _folder = samples::file("librocrand.so", samples::code_for_gfx90a());
//! use amdgpu_code_object::Container;
//!
//! let file = std::fs::read("librocrand.so")?;
//! let image = Container::new(&file).best_match(&["gfx90a:sramecc+:xnack-".parse()?])?;
//! assert_eq!(image.target().processor(), "gfx90a");
//! for kernel in image.parse()?.metadata()?.kernels() {
//!     println!("{}: {} VGPRs", kernel.name(), kernel.vgpr_count());
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Features
//!
//! - `compression` (default) reads compressed bundles and compressed kpack archives.
//! - `demangle` adds the module `names`, which demangles and matches C++ names.

#![forbid(unsafe_code)]

mod code_object;
mod container;
mod cursor;
mod descriptor;
mod elf;
mod error;
mod family;
mod global;
mod limits;
mod metadata;
mod msgpack;
#[cfg(feature = "demangle")]
pub mod names;
mod needs;
mod occupancy;
mod processor;
mod relocation;
mod symbol;
mod target;
mod validate;

pub use code_object::{CodeObject, CodeSection};
pub use container::{
    BundleWriter, Container, Content, Contents, Image, Images, KpackReference, Unreadable,
};
pub use descriptor::{KernelDescriptor, Registers};
pub use error::{Error, Result};
pub use family::Family;
pub use global::Global;
pub use limits::Limits;
pub use metadata::{
    Access, AddressSpace, Argument, ArgumentKind, Kernel, KernelKind, Metadata, Parameter,
    RustType, Scalar, Value,
};
pub use needs::Needs;
pub use occupancy::{Bottleneck, Footprint, Occupancy, Resource};
pub use symbol::{Binding, Symbol, SymbolKind};
pub use target::{ParseTargetError, TargetId};
