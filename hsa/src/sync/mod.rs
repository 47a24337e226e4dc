//! Knowing when GPU work has finished, and keeping what it uses alive until then.
//!
//! - A [`Fence`] names a packet or a copy. It holds no signal.
//! - An [`Event`] is a completion signal from a pool. One is taken only while the GPU or a waiter
//!   needs it.
//! - A [`Usage`] lists the fences that still use a buffer or an executable.
//! - A [`Completion`] is the public wrapper of a fence.
//!
//! *Ticket* and *flush* are defined in `queue/ring.rs`.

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
