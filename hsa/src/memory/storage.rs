//! A buffer's memory, which outlives the buffer while work uses it.

use std::fmt;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::Allocation;
use crate::process::{self, lock};
use crate::sync::{Access, Deadline, Usage};
use crate::{Error, MemoryPool, Result};

/// Running totals of the allocations that were dropped while the GPU used them.
#[derive(Clone, Copy)]
struct Deferred {
    dropped: u64,
    freed: u64,
}

static DEFERRED: Mutex<Deferred> = Mutex::new(Deferred {
    dropped: 0,
    freed: 0,
});
static FREED: Condvar = Condvar::new();

/// How long, in all, an allocation that finds no room waits for dropped buffers to be freed.
const MAX_WAIT: Duration = Duration::from_secs(1);

/// An allocation, and the unfinished work that uses it.
pub(crate) struct Storage {
    pub(crate) allocation: Allocation,
    pub(crate) usage: Usage,
}

impl Storage {
    pub(crate) fn new(allocation: Allocation) -> Self {
        let usage = Usage::default();
        Self { allocation, usage }
    }

    /// Allocates uninitialised memory.
    pub(crate) fn allocate(pool: MemoryPool, bytes: usize) -> Result<Self> {
        process::check_healthy()?;
        let deadline = Deadline::after(MAX_WAIT);
        loop {
            let before = *lock(&DEFERRED);
            match Allocation::new(pool, bytes) {
                Err(Error::OutOfMemory { .. })
                    if bytes <= pool.max_allocation()? && wait_for_a_free(before, deadline) => {}
                outcome => return outcome.map(Self::new),
            }
        }
    }
}

/// Waits for a free that was pending at `before`. Returns whether one came before the deadline.
fn wait_for_a_free(before: Deferred, deadline: Deadline) -> bool {
    let left = deadline.remaining();
    if before.freed == before.dropped || left.is_zero() {
        return false;
    }
    let wait = FREED.wait_timeout_while(lock(&DEFERRED), left, |now| now.freed == before.freed);
    !wait.unwrap_or_else(PoisonError::into_inner).1.timed_out()
}

impl fmt::Debug for Storage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = &self.allocation.place;
        f.debug_struct("Storage")
            .field("address", &format_args!("{:#x}", place.device))
            .field("agent", &place.owner)
            .finish_non_exhaustive()
    }
}

/// Never blocks. If work still uses the memory, the end of that work frees it.
///
/// Nothing else frees the memory, so a launch needs no reference count on its buffers: forgetting a
/// buffer only leaks it.
impl Drop for Storage {
    fn drop(&mut self) {
        // In a forked child this fails, and the allocation's own destructor does nothing.
        let users = process::quietly(|| self.usage.pending(Access::Write));
        if users.unwrap_or_default().is_empty() {
            return;
        }
        let empty = Allocation::empty(self.allocation.place.owner);
        let allocation = std::mem::replace(&mut self.allocation, empty);
        lock(&DEFERRED).dropped += 1;
        self.usage.after_all(move || {
            drop(allocation);
            lock(&DEFERRED).freed += 1;
            FREED.notify_all();
        });
    }
}
