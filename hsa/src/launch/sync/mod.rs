//! Waiting for signals, on threads and with closures, and hearing of failures.

pub(crate) mod blocking;
pub(crate) mod checker;
pub(crate) mod grave;
pub(crate) mod health;
pub(crate) mod hub;
mod kernel_names;
mod primitives;
pub(crate) mod signals;
pub(crate) mod waiters;
mod watch;
pub(crate) mod worker;
