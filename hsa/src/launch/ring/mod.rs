//! Rings: hardware queues, with what is known of their packets.
//!
//! A ring is never freed, so work can name it without counting references. Its hardware queue comes
//! and goes, and its tickets count on from one `Queue` to the next.
//!
//! Two rules keep a flush from being held up:
//!
//! - The hardware queue keeps a slot free after each ticket, so adding a flush never waits for room.
//! - A flush goes before each packet that waits for something, and after each launch whose
//!   completion is still held. One also goes before a run of launches that use untracked memory,
//!   through which a kernel could wait for the host.

pub(crate) mod epilogue;
mod failure;
pub(crate) mod hardware;
pub(crate) mod kernargs;
pub(crate) mod pool;
pub(crate) mod progress;
mod quiet;
pub(crate) mod reservation;
pub(crate) mod settings;
