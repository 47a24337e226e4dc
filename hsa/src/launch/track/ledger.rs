//! One ring's tickets: which have a flush, which have finished, and which never will.

use std::collections::VecDeque;

use super::ticket::Ticket;

/// Who, besides the host, waits on a flush's signal.
///
/// If the flush fails, a copy engine must be let through and a queue must not. So one signal cannot
/// serve both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Borrower {
    Queues,
    Copies,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Flush<S> {
    /// The first ticket that it does not cover.
    pub(crate) end: Ticket,
    pub(crate) signal: S,
    pub(crate) borrower: Option<Borrower>,
}

/// `S` is a completion signal.
#[derive(Debug)]
pub(crate) struct Ledger<S> {
    // `retired <= flushed <= next`, unless the ring has failed.
    retired: Ticket,
    flushed: Ticket,
    next: Ticket,
    /// The ticket of the next launch to carry a flush, unless another flush is added first.
    flush_at: Ticket,
    interval: u64,
    /// The flushes that are not known to have fired, in order.
    flushes: VecDeque<Flush<S>>,
    /// The end of the last packet that may wait for the host.
    gated_end: Ticket,
    /// The first ticket that will never finish.
    failed_from: Ticket,
}

impl<S> Ledger<S> {
    /// `size` tickets can be unfinished at once.
    pub(crate) fn new(size: u32) -> Self {
        Self {
            retired: Ticket::FIRST,
            flushed: Ticket::FIRST,
            next: Ticket::FIRST,
            flush_at: Ticket::FIRST,
            // Often enough that a full queue is refilled before it drains.
            interval: u64::from(size / 8).max(40),
            flushes: VecDeque::with_capacity(32),
            gated_end: Ticket::FIRST,
            failed_from: Ticket::NEVER,
        }
    }

    #[inline]
    pub(crate) fn next(&self) -> Ticket {
        self.next
    }

    #[inline]
    pub(crate) fn issue(&mut self, count: u64) {
        self.next += count;
    }

    /// Whether a ticket that can still finish has no flush.
    #[inline]
    pub(crate) fn needs_flush(&self) -> bool {
        self.flushed < self.next && self.failed_from == Ticket::NEVER
    }

    /// How many launches can go without a flush, before the one that should carry one.
    #[inline]
    pub(crate) fn until_flush(&self) -> u64 {
        self.flush_at - self.next
    }

    /// Has the next launch carry a flush.
    #[inline]
    pub(crate) fn flush_next(&mut self) {
        self.flush_at = self.next;
    }

    /// Notes that the packet just appended completes `signal`, and covers all tickets so far.
    pub(crate) fn note_flush(&mut self, signal: S) {
        self.flushed = self.next;
        self.flush_at = self.next + (self.interval - 1);
        let (end, borrower) = (self.next, None);
        self.flushes.push_back(Flush {
            end,
            signal,
            borrower,
        });
    }

    /// The first flush that covers an unfinished ticket, if it has one.
    pub(crate) fn covering(&mut self, ticket: Ticket) -> Option<&mut Flush<S>> {
        let index = self.flushes.partition_point(|flush| flush.end <= ticket);
        self.flushes.get_mut(index)
    }

    /// Drops the flushes that have fired. Returns the first ticket not known to have finished.
    pub(crate) fn retire(&mut self, has_fired: impl Fn(&S) -> bool) -> Ticket {
        while let Some(flush) = self.flushes.front().filter(|it| has_fired(&it.signal)) {
            self.retired = flush.end;
            self.flushes.pop_front();
        }
        self.retired
    }

    /// Notes that the next packet may wait for the host, and so may never finish by itself.
    #[inline]
    pub(crate) fn note_gate(&mut self) {
        self.gated_end = self.next + 1;
    }

    /// Whether such a packet is not known to have finished.
    pub(crate) fn is_gated(&self) -> bool {
        self.retired < self.gated_end
    }

    /// Fails the unfinished tickets from `first` on, and returns the flushes that will never fire.
    pub(crate) fn fail_from(&mut self, first: Ticket) -> VecDeque<Flush<S>> {
        self.failed_from = self.failed_from.min(first.max(self.retired));
        let kept = self
            .flushes
            .partition_point(|it| it.end <= self.failed_from);
        self.flushes.split_off(kept)
    }

    pub(crate) fn has_failed(&self, ticket: Ticket) -> bool {
        ticket >= self.failed_from
    }

    /// The end of the tickets that have not failed.
    pub(crate) fn live_end(&self) -> Ticket {
        self.next.min(self.failed_from)
    }

    /// Whether any ticket is neither failed nor known to have finished.
    pub(crate) fn is_busy(&self) -> bool {
        self.retired < self.live_end()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Three flushes, `a` to `c`, that cover two tickets each.
    fn ledger() -> Ledger<char> {
        let mut ledger = Ledger::new(128);
        for signal in 'a'..='c' {
            ledger.issue(2);
            ledger.note_flush(signal);
        }
        ledger
    }

    fn ticket(number: u64) -> Ticket {
        Ticket::FIRST + number
    }

    #[test]
    fn a_ticket_is_covered_by_the_first_flush_after_it() {
        let mut ledger = ledger();
        assert!(!ledger.needs_flush());
        ledger.issue(1);
        assert!(ledger.needs_flush());
        let covering = (0..7).map(|it| ledger.covering(ticket(it)).map_or('-', |it| it.signal));
        assert_eq!(String::from_iter(covering), "aabbcc-");
    }

    #[test]
    fn flushes_retire_only_in_order() {
        let mut ledger = ledger();
        assert_eq!(ledger.retire(|&signal| signal == 'b'), ticket(0));
        assert_eq!(ledger.retire(|&signal| signal <= 'b'), ticket(4));
        assert!(ledger.is_busy());
        assert_eq!(ledger.retire(|_| true), ticket(6));
        assert!(!ledger.is_busy());
    }

    #[test]
    fn a_thousand_launches_carry_few_flushes() {
        let (mut ledger, mut flushes) = (Ledger::new(128), 0);
        for _ in 0..1000 {
            let is_due = ledger.until_flush() == 0;
            ledger.issue(1);
            if is_due {
                ledger.note_flush(());
                flushes += 1;
            }
        }
        assert_eq!(flushes, 25);
    }

    #[test]
    fn a_failure_spares_what_came_before_and_what_has_finished() {
        let mut ledger = ledger();
        let lost =
            |flushes: VecDeque<Flush<char>>| String::from_iter(flushes.iter().map(|it| it.signal));
        assert_eq!(lost(ledger.fail_from(ticket(4))), "c");
        assert!(!ledger.has_failed(ticket(3)) && ledger.has_failed(ticket(4)));
        ledger.retire(|&signal| signal == 'a');
        assert!(ledger.is_busy());
        assert_eq!(lost(ledger.fail_from(Ticket::FIRST)), "b");
        assert!(!ledger.has_failed(ticket(1)) && ledger.has_failed(ticket(2)));
        assert!(!ledger.is_busy());
    }

    #[test]
    fn a_gate_lasts_until_its_packet_retires() {
        let mut ledger = ledger();
        ledger.note_gate();
        ledger.issue(1);
        ledger.note_flush('d');
        ledger.retire(|&signal| signal <= 'c');
        assert!(ledger.is_gated());
        ledger.retire(|_| true);
        assert!(!ledger.is_gated());
    }
}
