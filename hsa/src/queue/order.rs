//! Which fences and barrier bit a launch needs.
//!
//! Like HIP's, a launch has agent-scope fences, which are enough between kernels of one GPU. A
//! flush makes the results visible elsewhere. In the other direction, a launch acquires at system
//! scope if anything outside the GPU may have written what it uses.

use std::ops::BitOrAssign;
use std::sync::atomic::{AtomicU64, Ordering};

use super::packet::{ACQUIRE_AGENT, ACQUIRE_SYSTEM, BARRIER_BIT};

/// Rises whenever something may have written memory that no `Usage` tracks.
static EPOCH: AtomicU64 = AtomicU64::new(1);

/// Makes the next launch on every queue acquire at system scope.
///
/// It is called when a copy ends, as one may have written a global, and when a wait returns, since
/// the program may then write memory that its kernels reach through raw pointers.
pub(crate) fn note_outside_write() {
    EPOCH.fetch_add(1, Ordering::Relaxed);
}

/// What a launch needs in order to see the right data.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Hazard {
    /// Whether something outside this queue may have written what it uses.
    pub(crate) acquire: bool,
    /// The packets of its queue with a ticket below this must finish first. Only a queue that
    /// overlaps launches needs this worked out.
    pub(crate) after: u64,
}

impl Hazard {
    /// The hazard of a launch that uses untracked memory, and so may conflict with anything.
    pub(crate) const UNKNOWN: Self = Self {
        acquire: true,
        after: u64::MAX,
    };
}

impl BitOrAssign for Hazard {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.acquire |= other.acquire;
        self.after = self.after.max(other.after);
    }
}

/// What a queue's earlier packets have established.
#[derive(Default)]
pub(super) struct Order {
    /// Packets with a lower ticket finish before the next one starts.
    finished: u64,
    /// One more than the ticket of the last packet that may conflict with anything.
    unknown_end: u64,
    /// The value of `EPOCH` at the last system-scope acquire.
    epoch: u64,
}

impl Order {
    /// Notes a packet that may touch anything, or wait for a write to anything.
    pub(super) fn note_unknown(&mut self, ticket: u64) {
        *self = Self {
            unknown_end: ticket + 1,
            ..Self::default()
        };
    }

    /// Notes a launch, and returns the header bits for its barrier bit and its acquire fence.
    #[inline(always)]
    pub(super) fn admit(&mut self, ticket: u64, hazard: Hazard, overlap: bool) -> u16 {
        let epoch = EPOCH.load(Ordering::Relaxed);
        let acquire = match hazard.acquire || epoch != self.epoch {
            true => ACQUIRE_SYSTEM,
            false => ACQUIRE_AGENT,
        };
        self.epoch = epoch;
        if !overlap {
            return acquire | BARRIER_BIT;
        }
        if hazard.after.max(self.unknown_end) <= self.finished {
            return acquire;
        }
        self.finished = ticket;
        if hazard.after == Hazard::UNKNOWN.after {
            self.unknown_end = ticket + 1;
        }
        acquire | BARRIER_BIT
    }
}
