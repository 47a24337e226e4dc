//! Flushing a ring that has gone quiet, so that the end of its last launch is seen.

use std::sync::atomic::Ordering;
use std::time::Duration;

use super::progress::{Ring, RingState};
use crate::common::lock;

/// How often a ring with unflushed tickets is looked at.
pub(super) const LOOK_INTERVAL: Duration = Duration::from_millis(4);

/// After this many looks, a launch whose completion is held is flushed. With fewer, a submitter that
/// was preempted just before it dropped one would often cause a flush.
const LOOKS_FOR_HELD: u32 = 3;

/// After this many looks, and once the GPU has read all packets, work that nobody holds is flushed
/// too. A later fault, ours or another library's, then does not count against it.
const LOOKS_FOR_DROPPED: u32 = 12;

impl Ring {
    /// The caller has just appended tickets, and holds the lock.
    #[inline(always)]
    pub(super) fn watch_if_unflushed(&self, state: &RingState) {
        if !self.is_watched.load(Ordering::Relaxed) && state.ledger.needs_flush() {
            self.is_watched.store(true, Ordering::Relaxed);
            self.watcher.unpark();
        }
    }

    /// Returns whether to look again.
    pub(super) fn flush_if_quiet(&self) -> bool {
        if !self.is_watched.load(Ordering::Relaxed) {
            return false;
        }
        let state = &mut *lock(&self.state);
        let (next, (seen, looks)) = (state.ledger.next(), state.quiet);
        let looks = if seen == next {
            looks.saturating_add(1)
        } else {
            0
        };
        state.quiet = (next, looks);
        if !state.ledger.needs_flush() || !self.hub.health.may_free() {
            // A busy submitter is spared the system call that would wake this thread again.
            let goes_on = looks < LOOKS_FOR_DROPPED;
            self.is_watched.store(goes_on, Ordering::Relaxed);
            return goes_on;
        }
        let writer = &state.hardware().writer;
        let is_drained = || {
            writer
                .free_slots()
                .is_ok_and(|free| free == u64::from(writer.size()))
        };
        if (looks >= LOOKS_FOR_DROPPED && is_drained())
            || (looks >= LOOKS_FOR_HELD && self.is_last_held(state))
        {
            // If there is no signal to be had, the next look tries again.
            let _ = self.flush(state);
        }
        true
    }
}
