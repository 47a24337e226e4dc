//! Which fences and barrier bit a launch needs.
//!
//! Like HIP's, a launch has agent-scope fences, which are enough between kernels of one GPU. A
//! flush makes the results visible elsewhere. In the other direction, a launch acquires at system
//! scope if anything outside the GPU may have written what it uses.

use std::ops::BitOrAssign;

use super::ticket::Ticket;
use crate::binding::FenceScope;

/// What a launch needs in order to see the right data.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Hazard {
    /// Whether something outside this queue may have written what it uses.
    pub(crate) acquire: bool,
    /// The packets of its queue with a ticket below this must finish first. Only a queue that
    /// overlaps launches needs this worked out.
    pub(crate) after: Ticket,
}

impl Hazard {
    /// The hazard of a launch that uses untracked memory, and so may conflict with anything.
    pub(crate) const UNKNOWN: Self = Self {
        acquire: true,
        after: Ticket::NEVER,
    };

    #[inline]
    pub(crate) fn is_unknown(self) -> bool {
        self.after == Self::UNKNOWN.after
    }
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
pub(crate) struct Order {
    /// Packets with a lower ticket finish before the next one starts.
    finished: Ticket,
    /// The end of the last packet that may conflict with anything.
    unknown_end: Ticket,
    /// The count of outside writes at the last system-scope acquire.
    epoch: u64,
}

impl Order {
    /// Notes a packet that may touch anything, or wait for a write to anything.
    pub(crate) fn note_unknown(&mut self, ticket: Ticket) {
        *self = Self {
            unknown_end: ticket + 1,
            ..Self::default()
        };
    }

    /// Notes a launch, and returns its acquire fence and barrier bit. `epoch` counts the times that
    /// something may have written memory that no `Usage` tracks.
    #[inline(always)]
    pub(crate) fn admit(
        &mut self,
        ticket: Ticket,
        hazard: Hazard,
        overlap: bool,
        epoch: u64,
    ) -> (FenceScope, bool) {
        let is_stale = std::mem::replace(&mut self.epoch, epoch) != epoch;
        let acquire = if hazard.acquire || is_stale {
            FenceScope::System
        } else {
            FenceScope::Agent
        };
        if !overlap {
            return (acquire, true);
        }
        if hazard.after.max(self.unknown_end) <= self.finished {
            return (acquire, false);
        }
        self.finished = ticket;
        if hazard.is_unknown() {
            self.unknown_end = ticket + 1;
        }
        (acquire, true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_launch_overlaps_unless_it_conflicts_with_one_that_may_still_run() {
        let after = |end| Hazard {
            acquire: false,
            after: Ticket::FIRST + end,
        };
        let hazards = [
            after(0),
            after(0),
            after(1),
            after(2),
            Hazard::UNKNOWN,
            after(0),
            after(0),
        ];
        let (mut order, mut tickets) = (Order::default(), (0..).map(|it| Ticket::FIRST + it));
        let bits = hazards.map(|it| order.admit(tickets.next().unwrap(), it, true, 0).1);
        assert_eq!(bits.map(u8::from), [0, 0, 1, 0, 1, 1, 0]);
    }

    #[test]
    fn an_outside_write_is_acquired_once() {
        let mut order = Order::default();
        let scopes = [1, 1, 2].map(|epoch| {
            order
                .admit(Ticket::FIRST, Hazard::default(), false, epoch)
                .0
        });
        assert_eq!(
            scopes,
            [FenceScope::System, FenceScope::Agent, FenceScope::System]
        );
    }
}
