//! Lets only one thread or handler wait for a signal inside ROCr. Other threads wait for that one.
//!
//! In ROCr 5.2, and in later releases on a driver without event ages, a second waiter on a signal
//! spins. If that waiter is ROCr's handler thread, it also stops reporting memory faults.

use std::sync::PoisonError;
use std::time::Duration;

use super::primitives::{Condvar, Mutex, lock};

/// `T` is a task to run when the signal has changed.
pub(super) struct Watch<T> {
    state: Mutex<State<T>>,
    vacated: Condvar,
}

struct State<T> {
    /// Whether a thread or a handler is waiting in ROCr.
    occupied: bool,
    /// How many threads sleep until that wait ends.
    followers: usize,
    task: Option<T>,
}

/// The caller must register a handler on the signal, which calls [`Watch::handled`].
pub(super) struct NeedsHandler;

impl<T> Watch<T> {
    pub(super) fn new() -> Self {
        let (state, vacated) = (
            State {
                occupied: false,
                followers: 0,
                task: None,
            },
            Condvar::new(),
        );
        Self {
            state: Mutex::new(state),
            vacated,
        }
    }

    /// Calls `wait` to sleep in ROCr, or sleeps for at most `most` behind whoever is doing so.
    #[must_use]
    pub(super) fn sleep(
        &self,
        most: Duration,
        has_changed: impl FnOnce() -> bool,
        wait: impl FnOnce(),
    ) -> Option<NeedsHandler> {
        let mut state = lock(&self.state);
        if state.occupied {
            // If the signal has changed, do not wait for its handler, which may be behind others.
            if !has_changed() {
                state.followers += 1;
                let woken = self.vacated.wait_timeout(state, most);
                woken.unwrap_or_else(PoisonError::into_inner).0.followers -= 1;
            }
            return None;
        }
        state.occupied = true;
        drop(state);
        wait();
        let mut state = lock(&self.state);
        if state.task.is_some() {
            return Some(NeedsHandler);
        }
        self.vacate(&mut state);
        None
    }

    /// Sets the task, unless one is waiting already.
    #[must_use]
    pub(super) fn set(&self, task: T) -> Option<NeedsHandler> {
        let mut state = lock(&self.state);
        state.task.get_or_insert(task);
        (!std::mem::replace(&mut state.occupied, true)).then_some(NeedsHandler)
    }

    /// Notes that the handler has been called, and returns the task to run.
    pub(super) fn handled(&self) -> Option<T> {
        let mut state = lock(&self.state);
        self.vacate(&mut state);
        state.task.take()
    }

    fn vacate(&self, state: &mut State<T>) {
        state.occupied = false;
        if state.followers > 0 {
            self.vacated.notify_all();
        }
    }
}
