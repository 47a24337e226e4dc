//! Which work has finished, and who must wait for whom. This is plain data, which needs no ROCr.
//!
//! Every launch and barrier has a *ticket*: its number on its ring. Most packets carry no
//! completion signal. A *flush* is a completion signal on a packet with the barrier bit and a
//! system-scope release. When it fires, every ticket so far has finished and its writes are visible
//! everywhere: the flush *covers* those tickets. It is either on a ticket's own packet, or on an
//! empty barrier packet that has no ticket.

pub(crate) mod exposed;
pub(crate) mod gpus;
pub(crate) mod ledger;
pub(crate) mod order;
pub(crate) mod ticket;
pub(crate) mod usage;
#[cfg(test)]
mod usage_tests;
