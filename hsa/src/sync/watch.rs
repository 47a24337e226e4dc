//! Lets only one thread or handler wait for an event inside ROCr. Other threads wait for that one.
//!
//! In ROCr 5.2, and in later releases on a driver without event ages, a second waiter on a signal
//! spins. If that waiter is ROCr's handler thread, it also stops reporting memory faults.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::Event;
use super::worker::{EVENTS, Task};
use crate::process::lock;
use crate::{Condition, Result, callback, signal};

const FIRED: Condition = Condition::Less(1);

#[derive(Default)]
pub(super) struct Watch {
    state: Mutex<State>,
    vacated: Condvar,
}

#[derive(Default)]
struct State {
    /// Whether a thread or a handler is waiting in ROCr.
    occupied: bool,
    /// How many threads sleep until that wait ends.
    followers: usize,
    /// What the `hsa-events` thread runs when the event has fired.
    task: Option<Task>,
}

impl Watch {
    /// Sleeps for at most `most`, and no longer than until `event` fires.
    pub(super) fn sleep(&self, event: &Event, most: Duration) -> Result<()> {
        let mut state = lock(&self.state);
        if state.occupied {
            // If the event has fired, do not wait for its handler, which may be behind others.
            if !event.has_fired() {
                state.followers += 1;
                let woken = self.vacated.wait_timeout(state, most);
                woken.unwrap_or_else(PoisonError::into_inner).0.followers -= 1;
            }
            return Ok(());
        }
        state.occupied = true;
        drop(state);
        // SAFETY: an event's signal is never destroyed.
        let slept = unsafe { signal::sleep(event.as_raw(), FIRED, most) };
        let mut state = lock(&self.state);
        match state.task {
            None => self.vacate(&mut state),
            Some(_) => hand_to_handler(state, event)?,
        }
        slept.map(drop)
    }

    /// Sets the task, unless one is waiting already.
    pub(super) fn set(&self, event: &Event, task: Task) -> Result<()> {
        let mut state = lock(&self.state);
        state.task.get_or_insert(task);
        match state.occupied {
            true => Ok(()),
            false => hand_to_handler(state, event),
        }
    }

    fn vacate(&self, state: &mut State) {
        state.occupied = false;
        if state.followers > 0 {
            self.vacated.notify_all();
        }
    }
}

/// If this fails the handler is leaked, and with it the event and its task.
fn hand_to_handler(mut state: MutexGuard<'_, State>, event: &Event) -> Result<()> {
    state.occupied = true;
    drop(state);
    let (raw, event) = (event.as_raw(), event.clone());
    let handler = move |_| {
        let mut state = lock(&event.watch().state);
        event.watch().vacate(&mut state);
        let task = state.task.take();
        drop(state);
        // Whoever set the task has started the thread.
        let _ = task.map(|task| EVENTS.run(task));
    };
    // SAFETY: an event's signal is never destroyed.
    unsafe { callback::on_signal(raw, FIRED, handler) }
}
