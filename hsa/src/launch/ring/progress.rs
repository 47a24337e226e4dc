//! A ring, and which of its packets have finished.

use std::collections::VecDeque;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::thread::Thread;
use std::time::Duration;

use super::epilogue::Epilogue;
use super::hardware::{Hardware, RingKind};
use crate::binding::{Packet, Signal};
use crate::common::lock;
use crate::launch::error::{Error, Result};
use crate::launch::sync::grave::{Grave, Holdings};
use crate::launch::sync::health::{Failure, Progress};
use crate::launch::sync::hub::Hub;
use crate::launch::sync::signals::PooledSignal;
use crate::launch::track::ledger::{Borrower, Flush, Ledger};
use crate::launch::track::order::Order;
use crate::launch::track::ticket::{AtomicTicket, Ticket};

pub(crate) struct Ring {
    pub(crate) hub: &'static Hub,
    pub(crate) kind: RingKind,
    pub(crate) epilogue: Epilogue,
    /// Changes only when a new `Queue` takes the ring.
    pub(super) overlaps: AtomicBool,
    /// Whether some compute units may be barred to it. Likewise.
    pub(crate) is_masked: AtomicBool,
    /// Whether the hardware queue's settings may have been changed, as through its C handle.
    pub(crate) is_exposed: AtomicBool,
    /// The end of the finished tickets. Stored under the lock.
    retired: AtomicTicket,
    /// What `retired` was when the program last waited or polled. Stored under the lock.
    observed: AtomicTicket,
    /// The end of the work whose completion was dropped last.
    dropped: AtomicTicket,
    /// Whether the thread that flushes quiet rings has its eye on this one. Stored under the lock.
    pub(super) is_watched: AtomicBool,
    pub(super) watcher: Thread,
    pub(super) state: Mutex<RingState>,
    /// Lets only one producer at a time wait for room. Otherwise each flush would wake them all.
    pub(super) turn: Mutex<()>,
}

pub(super) struct RingState {
    pub(super) ledger: Ledger<PooledSignal>,
    /// The end of the tickets that have a kernarg block, a slot, and a slot for their flush.
    pub(super) room_until: Ticket,
    /// The end of the last launch to use untracked memory.
    pub(super) untracked_end: Ticket,
    pub(super) order: Order,
    /// The thread that reserved last.
    pub(super) submitter: usize,
    /// Present while a `Queue` has the ring, or work on it is unfinished.
    pub(super) hardware: Option<Hardware>,
    /// What each unfinished packet holds. It is dropped under the lock.
    pub(super) held: VecDeque<(Ticket, Holdings)>,
    /// The program's own signals that unfinished barriers wait for.
    pub(super) gates: VecDeque<(Ticket, Signal)>,
    pub(super) stop: Option<Stop>,
    /// The next ticket when the watcher last looked, and for how many looks it has been that.
    pub(super) quiet: (Ticket, u32),
}

/// Why a ring has failed, and when its work's memory can be freed.
pub(super) struct Stop {
    pub(super) failure: Failure,
    pub(super) is_memory_fault: bool,
    /// The first grave, until the hardware queue has been stopped.
    pub(super) open: Option<Arc<Grave>>,
    /// The grave of the tickets from each of these on. Each keeps the next one open.
    pub(super) graves: Vec<(Ticket, Weak<Grave>)>,
}

impl RingState {
    #[inline(always)]
    pub(super) fn hardware(&mut self) -> &mut Hardware {
        self.hardware
            .as_mut()
            .expect("a ring with work has its queue")
    }
}

impl Ring {
    pub(super) fn new(hub: &'static Hub, kind: RingKind, watcher: Thread) -> Self {
        let state = RingState {
            ledger: Ledger::new(kind.size),
            room_until: Ticket::FIRST,
            untracked_end: Ticket::FIRST,
            order: Order::default(),
            submitter: 0,
            hardware: None,
            held: VecDeque::new(),
            gates: VecDeque::new(),
            stop: None,
            quiet: (Ticket::FIRST, 0),
        };
        Self {
            hub,
            kind,
            epilogue: Epilogue::default(),
            overlaps: AtomicBool::new(false),
            is_masked: AtomicBool::new(false),
            is_exposed: AtomicBool::new(false),
            retired: AtomicTicket::default(),
            observed: AtomicTicket::default(),
            dropped: AtomicTicket::default(),
            is_watched: AtomicBool::new(false),
            watcher,
            state: Mutex::new(state),
            turn: Mutex::new(()),
        }
    }

    /// The number that identifies the ring among rings and copies.
    #[inline]
    pub(crate) fn source(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    /// Whether launches drop the barrier bit where they can.
    #[inline]
    pub(crate) fn overlaps(&self) -> bool {
        self.overlaps.load(Ordering::Relaxed)
    }

    /// Notes that a completion of `ticket` was dropped. If several threads race here, the worst
    /// result is a needless flush.
    #[inline]
    pub(crate) fn note_dropped(&self, ticket: Ticket) {
        self.dropped.store(ticket + 1);
    }

    /// Whether the program may still hold the completion of the last ticket.
    #[inline]
    pub(super) fn is_last_held(&self, state: &RingState) -> bool {
        self.dropped.load() != state.ledger.next()
    }

    /// Drops what finished packets held. Returns the first ticket not known to have finished.
    pub(super) fn retire(&self, state: &mut RingState) -> Ticket {
        let retired = state.ledger.retire(PooledSignal::has_fired);
        while state.held.front().is_some_and(|it| it.0 < retired) {
            state.held.pop_front();
        }
        while state.gates.front().is_some_and(|it| it.0 < retired) {
            state.gates.pop_front();
        }
        self.retired.store(retired);
        retired
    }

    /// Appends a flush in a barrier packet, if any ticket lacks one. The caller rings the doorbell.
    pub(super) fn append_flush(&self, state: &mut RingState) -> Result<()> {
        if state.ledger.needs_flush() {
            let signal = self.hub.signals.take()?;
            // SAFETY: the last ticket reserved this slot, and the ring keeps the signal.
            unsafe {
                state
                    .hardware()
                    .writer
                    .append(Packet::MARKER.completing(&signal))
            };
            state.ledger.note_flush(signal);
        }
        Ok(())
    }

    pub(super) fn flush(&self, state: &mut RingState) -> Result<()> {
        self.append_flush(state)?;
        Ok(state.hardware().writer.commit()?)
    }

    fn check(&self, state: &mut RingState, ticket: Ticket) -> Progress {
        if ticket < self.retire(state) {
            return Some(Ok(()));
        }
        let stop = state
            .stop
            .as_ref()
            .filter(|_| state.ledger.has_failed(ticket));
        self.hub.health.unfinished(stop.map(|stop| &stop.failure))
    }

    /// The first flush that covers a ticket, unless that has ended. One is added if there is none.
    pub(super) fn covering<'a>(
        &self,
        state: &'a mut RingState,
        ticket: Ticket,
    ) -> Result<Option<&'a mut Flush<PooledSignal>>> {
        if self.check(state, ticket).is_some() {
            return Ok(None);
        }
        if state.ledger.covering(ticket).is_none() {
            self.flush(state)?;
        }
        Ok(state.ledger.covering(ticket))
    }

    /// How far the GPU is known to have come. It adds no flush.
    #[inline]
    pub(crate) fn progress(&self, ticket: Ticket) -> Progress {
        if ticket < self.retired.load() {
            return Some(Ok(()));
        }
        self.check(&mut lock(&self.state), ticket)
    }

    /// The signal for the host to wait on, unless the ticket has ended.
    pub(crate) fn signal(&self, ticket: Ticket) -> Result<Option<PooledSignal>> {
        if ticket < self.retired.load() {
            return Ok(None);
        }
        let state = &mut *lock(&self.state);
        Ok(self
            .covering(state, ticket)?
            .map(|flush| flush.signal.clone()))
    }

    /// The signal for `borrower` to wait on, unless the ticket has ended or no signal suits.
    pub(crate) fn lend(&self, ticket: Ticket, borrower: Borrower) -> Result<Option<PooledSignal>> {
        let state = &mut *lock(&self.state);
        self.retire(state);
        // A copy engine that waits for the host would hold up every other copy.
        if borrower == Borrower::Copies && state.ledger.is_gated() {
            return Ok(None);
        }
        let flush = self.covering(state, ticket)?;
        Ok(flush.and_then(|it| {
            (*it.borrower.get_or_insert(borrower) == borrower).then(|| it.signal.clone())
        }))
    }

    /// For the program's own waits and polls: whether the ticket has finished, its epilogue too.
    /// It adds a flush if none covers the ticket.
    pub(crate) fn poll(&self, ticket: Ticket) -> Result<bool> {
        let outcome = if ticket < self.observed.load() {
            Some(Ok(()))
        } else {
            self.observe(ticket)?
        };
        match outcome.filter(|_| self.epilogue.is_settled(ticket)) {
            Some(outcome) => outcome
                .map_err(Error::from)
                .and_then(|()| self.epilogue.take_problem(ticket))
                .map(|()| true),
            None => Ok(false),
        }
    }

    fn observe(&self, ticket: Ticket) -> Result<Progress> {
        let state = &mut *lock(&self.state);
        if self.covering(state, ticket)?.is_some() {
            return Ok(None);
        }
        let progress = self.check(state, ticket);
        self.hub.note_outside_write();
        self.observed.store(self.retired.load());
        // A program that has drained the queue often waits for its next launch too. A signal on
        // that launch saves a packet.
        if !state.ledger.is_busy() {
            state.ledger.flush_next();
        }
        Ok(progress)
    }

    /// Sleeps for at most `most`, and no longer than until [`Ring::poll`] may have news.
    pub(crate) fn sleep(&self, ticket: Ticket, most: Duration) -> Result<()> {
        match self.signal(ticket)? {
            Some(signal) => signal.sleep(most),
            None => self.epilogue.sleep(ticket, most),
        }
        Ok(())
    }

    /// Makes sure that the ticket's waiters so far are run when it ends.
    pub(crate) fn watch(&'static self, ticket: Ticket) {
        let watch = move |signal: Option<PooledSignal>| match signal {
            Some(signal) => signal.on_change(|| self.run_waiters(Ticket::FIRST)),
            None => self.announce(ticket),
        };
        // This fails only while there is no signal to be had for a flush.
        let attempt = move || self.signal(ticket).map(watch).is_ok();
        if !attempt() {
            self.hub.events.poll(attempt);
        }
    }

    /// Has the `hsa-events` thread run the waiters of the tickets from `first` on that have ended.
    pub(crate) fn announce(&'static self, first: Ticket) {
        self.hub.events.run(move || self.run_waiters(first));
    }

    fn run_waiters(&self, first: Ticket) {
        self.hub
            .waiters
            .run_ended(self.source(), first, |ticket| self.progress(ticket));
    }

    /// Notes that the oldest epilogue, which is `ticket`'s, has been done.
    pub(crate) fn settle(&'static self, ticket: Ticket) {
        self.epilogue.settle_oldest();
        self.announce(ticket);
        // That stops at the first ticket that is running, and later ones may have failed.
        let state = lock(&self.state);
        if state.stop.is_some() {
            self.announce(state.ledger.live_end());
        }
    }

    pub(crate) fn last_ticket(&self) -> Option<Ticket> {
        lock(&self.state).ledger.next().previous()
    }

    /// The first ticket that is not known to have finished.
    pub(crate) fn first_unfinished(&self) -> Ticket {
        self.retire(&mut lock(&self.state))
    }

    /// Whether an unfinished packet may be waiting for the host.
    pub(crate) fn is_gated(&self) -> bool {
        let state = &mut *lock(&self.state);
        self.retire(state);
        state.ledger.is_gated()
    }

    /// Whether a barrier waits for a signal of the program's own that is not 0.
    pub(super) fn has_closed_gate(&self) -> bool {
        let state = &mut *lock(&self.state);
        self.retire(state);
        let is_closed =
            |signal: &Signal| signal.load(Ordering::Relaxed).is_ok_and(|value| value != 0);
        state
            .gates
            .iter()
            .any(|(ticket, signal)| !state.ledger.has_failed(*ticket) && is_closed(signal))
    }
}

impl PartialEq for Ring {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// Takes no lock, which in a forked child might be held for ever.
impl fmt::Debug for Ring {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Ring({self:p})")
    }
}
