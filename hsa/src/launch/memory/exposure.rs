//! Host memory whose address the program has taken.
//!
//! The program can then write it unseen, and can hide a pointer to it wherever a kernel may look.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::binding::Address;
use crate::launch::context::Context;

/// Whether a block of host memory is exposed. While it is, the hub counts it.
#[derive(Debug, Default)]
pub(crate) struct Exposure(AtomicBool);

impl Exposure {
    pub(crate) fn is_set(&self) -> bool {
        self.0.load(Ordering::Acquire)
    }

    /// `start` is the block's address.
    pub(crate) fn set(&self, start: Address) {
        if let (false, Ok(context)) = (self.is_set(), Context::get()) {
            // Counted first, so that whoever sees the flag also sees the count.
            context.hub.exposed.add(start);
            if self.0.swap(true, Ordering::AcqRel) {
                context.hub.exposed.remove();
            }
        }
    }
}

impl Drop for Exposure {
    fn drop(&mut self) {
        if let Some(Ok(context)) = self.is_set().then(Context::get) {
            context.hub.exposed.remove();
        }
    }
}
