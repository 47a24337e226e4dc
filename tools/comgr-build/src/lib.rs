//! Builds OpenCL and HIP kernels with a crate, and generates a typed Rust function for each.
//!
//! In `build.rs`:
//!
//! ```no_run
//! fn main() -> Result<(), comgr_build::Error> {
//!     comgr_build::Builder::new("kernels/blas.cl")
//!         .targets(["gfx90a", "gfx1030", "gfx1100"])
//!         .generate("blas.rs")
//! }
//! ```
//!
//! In the crate, which depends on `hsa`:
//!
//! ```text
//! mod blas {
//!     include!(concat!(env!("OUT_DIR"), "/blas.rs"));
//! }
//!
//! // kernel void saxpy(float a, global const float *x, global float *y, uint n)
//! let kernels = unsafe { blas::load(gpu) }?;
//! let launch = kernels.saxpy(&queue, 2.0, &x, &mut y, 1000);
//! unsafe { launch.grid(hsa::Grid::covering(1000, 256)?).submit() }?;
//! ```
//!
//! The program embeds the code for every target, so it needs no Comgr to run. With
//! [`Builder::write`] a crate can commit the result, and then needs none to build either.
//!
//! # What is generated
//!
//! | Item | Meaning |
//! | --- | --- |
//! | `BUNDLE` | The bytes of an offload bundle, with a code object for each target. |
//! | `load(gpu)` | Loads the code for that GPU, and returns `Kernels`. |
//! | `Kernels::NAME(queue, ...)` | Starts an `hsa::Launch` of the kernel, with its arguments. |
//! | The field `Kernels::NAME` | The `hsa::Kernel` itself, for its globals, occupancy or a recording. |
//!
//! | The kernel has | Its function takes |
//! | --- | --- |
//! | `float`, `uint`, `float4` and so on | `f32`, `u32`, `[f32; 4]`: its [`RustType`](comgr::code_object::RustType) |
//! | `global const float *`, `constant float *` | `&Buffer<f32>` or `Slice<f32>` |
//! | `global float *` | `&mut Buffer<f32>` or `SliceMut<f32>` |
//! | `local float *` | `Local` |
//! | an image, a sampler | `&Image`, or `&mut Image` if it is written; `&Sampler` |
//! | a number of HIP's, or a pointer to one | what `hsa::PassesFor` and `hsa::Pointer` allow |
//! | a structure, a `typedef`, `half`, or any other HIP value | any plain type of the same size |
//! | a pointer to one of those | a buffer or slice of any element type |
//!
//! The last two are checked at the launch, and each function's documentation names such arguments.
//! [`Builder::rust_type`] supplies the type for OpenCL.

mod builder;
mod error;
mod function;
mod identifier;
mod render;
mod rerun;

pub use builder::Builder;
/// The compiler, whose [`Build`](comgr::Build) is given to [`Builder::configure`].
pub use comgr;
pub use error::Error;
