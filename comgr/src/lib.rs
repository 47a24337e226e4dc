//! Safe bindings to AMD's Code Object Manager (Comgr), the compiler library of ROCm. Use it to
//! compile OpenCL, HIP, LLVM IR and assembly into code objects for AMD GPUs.
//!
//! This crate builds on a machine without ROCm. It finds Comgr at run time, and one binary works
//! with ROCm 5.2 to 7.2. Compiling needs no GPU.
//!
//! The crate has two layers. *The binding* is the C API made safe. *The builder*, behind the
//! default feature `build`, goes from sources to a code object in one call, on any release.
//!
//! # The binding
//!
//! Each handle of the C API has a type, which frees it when dropped. Its `as_raw` and `into_raw`
//! lead to C, and its `from_raw` and `borrow_raw` lead back. Search for a C name, such as
//! `amd_comgr_do_action`, to find its wrapper. [`sys`] has the raw function table.
//!
//! ```
//! use comgr::{Action, Comgr, DataKind, Language};
//!
//! let comgr = Comgr::load()?;
//! let source = comgr.named_data(DataKind::Source, "idle.cl", "kernel void idle() {}")?;
//! let mut info = comgr.action_info()?;
//! info.set_isa_name("amdgcn-amd-amdhsa--gfx1030")?;
//! info.set_language(Language::OpenCl12)?;
//!
//! let bitcode = info.run(Action::CompileToBitcode, &comgr.data_set_of([&source])?)?;
//! let objects = info.run(Action::CodegenToRelocatable, &bitcode)?;
//! let executable = info.run(Action::LinkToExecutable, &objects)?.get(DataKind::Executable, 0)?;
//! executable.for_each_symbol(|symbol| println!("{}", symbol.name()))?;
//! # Ok::<(), comgr::BindingError>(())
//! ```
//!
//! The example `actions` adds OpenCL's built-ins and the device libraries.
//!
//! | To | Use |
//! | --- | --- |
//! | run single actions | [`ActionInfo`], on a [`DataSet`] of [`Data`] objects |
//! | walk the metadata of a code object or an ISA | [`Metadata`] |
//! | list symbols, or map addresses to source lines | [`Data::for_each_symbol`], [`Symbolizer`] |
//! | disassemble machine code | [`Disassembler`] |
//!
//! Where C takes a callback, a `for_each_…` method takes a closure. With its `try_for_each_…` form,
//! the closure can stop early or fail. Calls fail with a [`BindingError`].
//!
#![cfg_attr(feature = "build", doc = concat!("\n", include_str!("build/overview.md")))]
//!
//! # What can end the process
//!
//! Comgr runs Clang, LLVM and LLD inside the calling process, and some inputs make them exit, crash
//! or hang. No wrapper can catch that, so `Build::new` runs Comgr in a child process. The binding
//! and `Comgr::build` run it in yours.
//!
//! | Input | Result |
//! | --- | --- |
//! | An unknown or malformed `-mllvm` option; `-mllvm --help` | exit |
//! | An intrinsic or built-in that the target lacks, or an operation that LLVM cannot lower | abort or crash |
//! | Bitcode or a code object with damage that our checks miss | exit, crash or hang |
//! | A full temporary folder | exit or abort |
//! | Disassembling bytes that are not code | crash |
//! | Invalid IR given straight to a code generation [`Action`] | hang |
//! | [`Data::name_expression_symbol`] on a variable that hipRTC did not define | crash |
//! | Exiting the program while another thread builds | crash |
//!
//! LLVM also prints a few things to standard error rather than to the log, such as the details of
//! an error in inline assembly. `Build::new` puts them in the log.
//!
//! # Features
//!
//! - `build`, on by default, adds the builder. Without it the crate is the binding alone.
//! - `tracing` records each native call as a `TRACE` event of target `comgr::call`, with the fields
//!   `function`, `status` and `nanos`. A worker's calls are not recorded.
//! - `link` links Comgr at build time, in place of the search at run time.

mod binding;
#[cfg(feature = "build")]
mod build;

// Cargo runs no tests of a build script.
#[cfg(test)]
#[path = "../build.rs"]
#[expect(dead_code, reason = "only Cargo calls its `main`")]
mod build_script;

pub use amdgpu_code_object as code_object;
pub use amdgpu_code_object::TargetId;
pub use binding::*;
#[cfg(feature = "build")]
pub use build::*;
pub use comgr_sys as sys;
