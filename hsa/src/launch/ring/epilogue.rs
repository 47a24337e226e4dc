//! What the host owes a launch after the GPU has finished it, and what went wrong in serving it.
//!
//! A wait does not return before its launches' epilogues are settled. It never runs one itself.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use crate::common::lock;
use crate::launch::error::{Error, Result};
use crate::launch::sync::health::{Health, Notice};
use crate::launch::track::ticket::Ticket;

/// Older problems that no wait has taken are printed instead.
const MAX_PROBLEMS: usize = 64;

#[derive(Default)]
pub(crate) struct Epilogue {
    /// Spares the waits on a ring without services a lock.
    was_used: AtomicBool,
    state: Mutex<State>,
    settled: Condvar,
}

#[derive(Default)]
struct State {
    debts: VecDeque<Ticket>,
    /// Each with the tickets whose waits may return it.
    problems: VecDeque<(Range<Ticket>, Error, Arc<Notice>)>,
    /// The message of the first failed `assert`, kept until the trap that follows it.
    assertion: Option<String>,
    /// The end of the tickets of the last `Queue` that was dropped.
    closed_at: Ticket,
}

impl Epilogue {
    /// The caller holds the ring's lock, so no wait can overtake this.
    pub(crate) fn owe(&self, ticket: Ticket) {
        lock(&self.state).debts.push_back(ticket);
        self.was_used.store(true, Ordering::Release);
    }

    pub(super) fn settle_oldest(&self) {
        lock(&self.state).debts.pop_front();
        self.settled.notify_all();
    }

    /// Whether nothing is owed to `ticket` or to an earlier one.
    #[inline]
    pub(crate) fn is_settled(&self, ticket: Ticket) -> bool {
        !self.was_used.load(Ordering::Acquire) || lock(&self.state).is_settled(ticket)
    }

    pub(super) fn sleep(&self, ticket: Ticket, most: Duration) {
        drop(
            self.settled
                .wait_timeout_while(lock(&self.state), most, |it| !it.is_settled(ticket)),
        );
    }

    /// Has one wait for `ticket`, or for later work of the same `Queue`, return `error`. A ticket
    /// has one problem at most.
    pub(crate) fn report(&self, health: &Health, ticket: Ticket, error: Error) {
        let is_known = |state: &State| state.problems.back().is_some_and(|it| it.0.start == ticket);
        if is_known(&lock(&self.state)) {
            return;
        }
        let (notice, mut state) = (health.notice(&error), lock(&self.state));
        let end = if ticket < state.closed_at {
            state.closed_at
        } else {
            Ticket::NEVER
        };
        state.problems.push_back((ticket..end, error, notice));
        if state.problems.len() > MAX_PROBLEMS {
            state.problems.pop_front();
        }
        self.was_used.store(true, Ordering::Release);
    }

    #[inline]
    pub(super) fn take_problem(&self, ticket: Ticket) -> Result<()> {
        if !self.was_used.load(Ordering::Acquire) {
            return Ok(());
        }
        let problems = &mut lock(&self.state).problems;
        let index = problems.iter().position(|it| it.0.contains(&ticket));
        let Some((_, error, notice)) = index.and_then(|index| problems.remove(index)) else {
            return Ok(());
        };
        notice.hear();
        Err(error)
    }

    pub(crate) fn note_assertion(&self, message: impl FnOnce() -> String) {
        lock(&self.state).assertion.get_or_insert_with(message);
    }

    pub(super) fn take_assertion(&self) -> Option<String> {
        lock(&self.state).assertion.take()
    }

    /// Whether the ticket is that of a `Queue` that has been dropped.
    pub(crate) fn is_closed(&self, ticket: Ticket) -> bool {
        ticket < lock(&self.state).closed_at
    }

    /// Keeps the problems of the tickets before `end` from the ring's next `Queue`.
    pub(super) fn close(&self, end: Ticket) {
        let mut state = lock(&self.state);
        state.closed_at = end;
        state
            .problems
            .iter_mut()
            .for_each(|(tickets, ..)| tickets.end = tickets.end.min(end));
    }
}

impl State {
    fn is_settled(&self, ticket: Ticket) -> bool {
        self.debts.front().is_none_or(|&first| first > ticket)
    }
}
