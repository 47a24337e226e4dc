//! Which fences and barrier bit a launch needs.
//!
//! Like HIP's, a launch has agent-scope fences, which are enough between kernels of one GPU. A
//! flush makes the results visible elsewhere. In the other direction, a launch acquires at system
//! scope if anything outside the GPU may have written what it uses. That includes its
//! kernargs, if the GPU may have cached what their block held a lap ago.

use std::ops::{BitOrAssign, Range};

use super::ticket::Ticket;
use crate::binding::FenceScope;

/// What a launch needs in order to see the right data.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Hazard {
    /// Whether something outside this queue may have written what it uses.
    pub(crate) acquire: bool,
    /// Whether it can spin until the host writes something.
    pub(crate) is_gated: bool,
    /// The packets of its queue with a ticket below this must finish first. Only a queue that
    /// overlaps launches needs this worked out.
    pub(crate) after: Ticket,
}

impl Hazard {
    /// The hazard of a launch that uses untracked memory, and so may conflict with anything.
    pub(crate) const UNKNOWN: Self = Self {
        after: Ticket::NEVER,
        ..Self::HOST
    };

    /// The hazard of a launch that can reach memory which the host writes unseen.
    pub(crate) const HOST: Self = Self {
        acquire: true,
        is_gated: true,
        after: Ticket::FIRST,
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
        self.is_gated |= other.is_gated;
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
    /// The end of the tickets whose kernarg blocks have not been read since that acquire.
    fresh_end: Ticket,
    /// How many tickets one acquire can serve.
    lap: u64,
}

impl Order {
    /// The queue has `blocks` kernarg blocks. On a GPU that `is_always_stale`, even coherent memory
    /// that the host writes unseen needs an acquire, so each launch has one, as in HIP.
    pub(crate) fn new(blocks: u32, is_always_stale: bool) -> Self {
        let lap = if is_always_stale { 0 } else { blocks.into() };
        Self {
            lap,
            ..Self::default()
        }
    }

    /// Notes a packet that may touch anything, or wait for a write to anything.
    pub(crate) fn note_unknown(&mut self, ticket: Ticket) {
        *self = Self {
            unknown_end: ticket + 1,
            lap: self.lap,
            ..Self::default()
        };
    }

    /// Has the next launch acquire at system scope.
    pub(crate) fn acquire_next(&mut self) {
        self.fresh_end = Ticket::FIRST;
    }

    /// The acquire fence of a launch that has no hazard, and kernargs that never change.
    #[inline]
    pub(crate) fn least_acquire(&self) -> FenceScope {
        if self.lap == 0 {
            FenceScope::System
        } else {
            FenceScope::Agent
        }
    }

    /// Notes a launch, and returns its acquire fence and barrier bit. It is the first of `free`, the
    /// tickets whose blocks no packet uses any more. `epoch` counts the times that something may
    /// have written memory that no `Usage` tracks.
    #[inline(always)]
    pub(crate) fn admit(
        &mut self,
        free: Range<Ticket>,
        hazard: Hazard,
        overlap: bool,
        epoch: u64,
    ) -> (FenceScope, bool) {
        let ticket = free.start;
        let barrier = !overlap || self.must_wait(ticket, hazard);
        if !hazard.acquire && self.epoch == epoch && ticket < self.fresh_end {
            return (FenceScope::Agent, barrier);
        }
        // Without a barrier, an earlier launch may still read its block after this acquire.
        let limit = if barrier { Ticket::NEVER } else { free.end };
        (self.epoch, self.fresh_end) = (epoch, limit.min(ticket + self.lap));
        (FenceScope::System, barrier)
    }

    #[inline(always)]
    fn must_wait(&mut self, ticket: Ticket, hazard: Hazard) -> bool {
        if hazard.after.max(self.unknown_end) <= self.finished {
            return false;
        }
        self.finished = ticket;
        if hazard.is_unknown() {
            self.unknown_end = ticket + 1;
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_launch_overlaps_unless_it_conflicts_with_one_that_may_still_run() {
        let after = |end| Hazard {
            after: Ticket::FIRST + end,
            ..Hazard::default()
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
        let bits = hazards.map(|it| {
            order
                .admit(tickets.next().unwrap()..Ticket::NEVER, it, true, 0)
                .1
        });
        assert_eq!(bits.map(u8::from), [0, 0, 1, 0, 1, 1, 0]);
    }

    /// Which of some launches acquire at system scope, if each finds two blocks free.
    fn acquires(mut order: Order, overlap: bool, epochs: [u64; 6]) -> [u8; 6] {
        std::array::from_fn(|index| {
            let ticket = Ticket::FIRST + index as u64;
            let (scope, _) = order.admit(
                ticket..ticket + 2,
                Hazard::default(),
                overlap,
                epochs[index],
            );
            u8::from(scope == FenceScope::System)
        })
    }

    #[test]
    fn an_outside_write_is_acquired_once() {
        let order = Order::new(64, false);
        assert_eq!(
            acquires(order, false, [1, 1, 2, 2, 2, 3]),
            [1, 0, 1, 0, 0, 1]
        );
    }

    #[test]
    fn an_acquire_lies_between_two_uses_of_a_kernarg_block() {
        let of = |always, overlap| acquires(Order::new(4, always), overlap, [1; 6]);
        assert_eq!(of(false, false), [1, 0, 0, 0, 1, 0]);
        assert_eq!(of(false, true), [1, 0, 1, 0, 1, 0]);
        assert_eq!(of(true, false), [1; 6]);
    }
}
