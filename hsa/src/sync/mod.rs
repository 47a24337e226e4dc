//! Knowing when GPU work has finished, and keeping what it uses alive until then.
//!
//! A [`Fence`] names a packet or a copy. It holds no signal: an [`Event`], a signal from a bounded
//! pool, is taken only while the GPU or a waiter needs one. A [`Usage`] lists the fences that still
//! use a buffer or an executable. [`Completion`] is the public face of a fence.

mod completion;
mod deadline;
mod event;
mod fence;
mod job;
mod timing;
mod usage;
mod waiters;
mod watch;
mod worker;

pub use completion::Completion;
pub(crate) use deadline::Deadline;
pub(crate) use event::Event;
pub(crate) use fence::{Fence, after_all};
pub(crate) use job::submit_copy;
pub(crate) use timing::Stopwatch;
pub use timing::Timestamps;
pub(crate) use usage::{Access, Usage};
pub(crate) use waiters::{Registration, announce, wake_all};
pub(crate) use worker::{BLOCKING, CLOSURES};
