//! Our way of launching kernels, on top of the binding: tracked buffers, queues that order their
//! work, recordings and device services.
//!
//! Imports run one way, from the last group here to the first.

// Plain data, with no ROCr.
mod error;
mod track;
// Knowing when work has ended, and starting it.
mod copy;
mod frees;
mod heap;
mod pools;
mod ring;
mod shared_queue;
mod sync;
mod work;
// The owner of all that state.
mod context;
// What users hold.
mod builder;
mod dispatch;
mod executable;
mod image;
mod memory;
mod notify;
mod queue;
mod record;
mod service;

pub use amdgpu_code_object::TargetId;

pub use builder::Launch;
pub use dispatch::any::AnyArg;
pub use dispatch::arg::{Arguments, Bytes, KernelArg, Local};
pub use dispatch::grid::{Extent, Grid};
pub use dispatch::types::{PassesFor, Pointer};
pub use error::buffer::BufferProblem;
pub use error::code::CodeProblem;
pub use error::fault::{Fault, Lost};
pub use error::launch::{ArgumentProblem, LaunchProblem};
pub use error::service::ServiceProblem;
pub use error::{Error, Result};
pub use executable::global::Global;
pub use executable::kernel::Kernel;
pub use executable::loaded::Executable;
pub use executable::loader::Loader;
pub use image::pixels::Image;
pub use image::sampler::{Sampler, SamplerBuilder};
pub use memory::buffer::{Buffer, HostBuffer, PinnedBuffer};
pub use memory::growable::GrowableBuffer;
pub use memory::kind::{Device, Growable, Host, HostMemory, Managed, Memory, Pinned, Shared};
pub use memory::managed::ManagedBuffer;
pub use memory::rectangle::Rectangle;
pub use memory::refused::Refused;
pub use memory::sharing::{IpcHandle, SharedBuffer};
pub use memory::slice::{Slice, SliceMut};
pub use queue::{Queue, QueueBuilder};
pub use record::kept::{Keep, Kept};
pub use record::recording::Recording;
pub use service::kind::Service;
pub use service::output::Output;
pub use work::barrier::Dependency;
pub use work::completion::Completion;
