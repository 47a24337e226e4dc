//! Following the work of one queue, or all copies, to its end.
//!
//! Work completes a [`StandIn`]. If it had a signal of the program's, we then *relay*: give that
//! signal the times, and complete it. This adds no packet, so a queue holds as much as it did. A
//! thread of the track's own does it, which runs no hook.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{mem, thread};

use hsa_sys::{amd_signal_t, hsa_amd_profiling_async_copy_time_t, hsa_signal_t};

use super::event::{Dispatch, Transfer};
use super::stand_in::{StandIn, StandIns};
use crate::binding::address::Address;
use crate::binding::process;
use crate::binding::signal::{Condition, SignalRef};
use crate::binding::table::call_value;
use crate::binding::timing::Timestamps;
use crate::common::lock;

/// How soon a relay is made whose work has overtaken earlier work.
const RELAY_PERIOD: Duration = Duration::from_millis(1);
/// How long the thread that relays waits for more to do, before it ends.
const RELAY_LINGER: Duration = Duration::from_secs(1);

pub(super) enum Work {
    Dispatch(Dispatch),
    Copy(Transfer),
    /// A packet that has a stand-in only so that its signal does not overtake a relay.
    Other,
}

/// What all tracks share.
#[derive(Default)]
pub(super) struct Shared {
    pub(super) stand_ins: StandIns,
    /// How many relays have yet to end.
    pub(super) owed: AtomicUsize,
    /// The times of each signal's last copy, which ROCr keeps where we cannot write them.
    pub(super) copy_times: Mutex<HashMap<hsa_signal_t, hsa_amd_profiling_async_copy_time_t>>,
}

struct Pending<T> {
    stand_in: StandIn,
    /// Whether it waits for all earlier work of its track, and so holds up all that is later.
    is_ordered: bool,
    item: T,
}

struct Relay {
    /// Null once the program has destroyed it.
    theirs: hsa_signal_t,
    is_copy: bool,
}

#[derive(Default)]
struct State {
    work: VecDeque<Pending<Work>>,
    relays: VecDeque<Pending<Relay>>,
    finished: Vec<(Work, Timestamps)>,
    /// When the last dispatch that was taken ended.
    last_end: Duration,
    has_thread: bool,
    /// Whether its unfinished work will never end.
    has_failed: bool,
}

pub(super) struct Track {
    shared: &'static Shared,
    state: Mutex<State>,
    has_relays: Condvar,
}

/// Removes what has fired, in order. What fired before one of these is among them.
fn take_fired<T>(list: &mut VecDeque<Pending<T>>) -> Vec<Pending<T>> {
    let mut fired = Vec::new();
    while list.front().is_some_and(|it| it.stand_in.has_fired()) {
        fired.extend(list.pop_front());
    }
    let unordered = list.iter().skip(1).take_while(|it| !it.is_ordered).count();
    if unordered > 0 {
        // From the back, since an earlier one may fire after we have looked at it.
        let mut front = Vec::from_iter(list.drain(..=unordered));
        let first = fired.len();
        while let Some(pending) = front.pop() {
            if pending.stand_in.has_fired() {
                fired.push(pending);
            } else {
                list.push_front(pending);
            }
        }
        fired[first..].reverse();
    }
    fired
}

impl Track {
    pub(super) fn new(shared: &'static Shared) -> Arc<Self> {
        Arc::new(Self {
            shared,
            state: Mutex::default(),
            has_relays: Condvar::new(),
        })
    }

    /// Whether a signal that the GPU completed itself could overtake one that we relay.
    pub(super) fn is_relaying(&self) -> bool {
        !lock(&self.state).relays.is_empty()
    }

    /// Follows work that has been given `stand_in` in place of `theirs`, which may be null. Returns
    /// how much is now waiting to be taken.
    ///
    /// # Safety
    ///
    /// `theirs` lives until it has been completed, or [forgotten](Self::forget).
    pub(super) unsafe fn follow(
        self: &Arc<Self>,
        work: Work,
        stand_in: StandIn,
        theirs: hsa_signal_t,
        is_ordered: bool,
    ) -> usize {
        let mut state = lock(&self.state);
        if theirs.handle != 0 {
            let is_copy = matches!(work, Work::Copy(_));
            self.shared.owed.fetch_add(1, Ordering::SeqCst);
            state.relays.push_back(Pending {
                stand_in,
                is_ordered,
                item: Relay { theirs, is_copy },
            });
            if !state.has_thread {
                // Without a thread, `take_finished` still relays.
                let (track, thread) = (Arc::clone(self), thread::Builder::new());
                let thread = thread.name("hsa-relay".into());
                state.has_thread = thread.spawn(move || track.keep_relaying()).is_ok();
            } else if state.relays.len() == 1 {
                self.has_relays.notify_one();
            }
        }
        state.work.push_back(Pending {
            stand_in,
            is_ordered,
            item: work,
        });
        state.work.len()
    }

    /// Adds work that is over. Returns how much is now waiting to be taken.
    pub(super) fn note_finished(&self, work: Work, times: Timestamps) -> usize {
        let mut state = lock(&self.state);
        state.finished.push((work, times));
        state.finished.len()
    }

    fn keep_relaying(&self) {
        while self.wait_for_relays() {
            let Some(_running) = self.shared.stand_ins.enter() else {
                return;
            };
            let oldest = lock(&self.state).relays.front().map(|it| it.stand_in);
            if let Some(oldest) = oldest {
                let _ = oldest.signal.sleep(
                    Condition::Less(1),
                    RELAY_PERIOD,
                    std::sync::atomic::Ordering::Acquire,
                );
                drop(self.relayed());
            }
        }
    }

    /// Returns false if the thread is to end.
    fn wait_for_relays(&self) -> bool {
        let is_empty = |state: &mut State| state.relays.is_empty();
        let waited =
            (self.has_relays).wait_timeout_while(lock(&self.state), RELAY_LINGER, is_empty);
        let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        state.has_thread = !state.relays.is_empty() && Self::can_finish(&state);
        state.has_thread
    }

    fn can_finish(state: &State) -> bool {
        !state.has_failed && process::check_gpus_run().is_ok()
    }

    /// Completes the program's signals of all finished work, in order. The lock that it returns has
    /// kept the program from destroying one meanwhile.
    fn relayed(&self) -> MutexGuard<'_, State> {
        let mut state = lock(&self.state);
        self.relay_under(&mut state);
        state
    }

    fn relay_under(&self, state: &mut State) {
        for relay in take_fired(&mut state.relays) {
            if relay.item.theirs.handle != 0 {
                // SAFETY: `follow`'s caller vouched for the signal, and it has not been forgotten.
                unsafe { self.complete(relay.stand_in, &relay.item) };
            }
            self.shared.owed.fetch_sub(1, Ordering::SeqCst);
        }
    }

    /// Does to the program's signal what the GPU has done to its stand-in.
    unsafe fn complete(&self, stand_in: StandIn, &Relay { theirs, is_copy }: &Relay) {
        let ours = stand_in.signal.as_raw();
        // SAFETY: both signals are live, and a handle is the address of an `amd_signal_t`.
        let theirs = unsafe {
            if is_copy {
                let mut times = Default::default();
                let _ = call_value!(hsa_amd_profiling_get_async_copy_time(ours, &mut times));
                lock(&self.shared.copy_times).insert(theirs, times);
            } else {
                let [from, to] = [ours, theirs].map(|it| Address::new(it.handle));
                let (from, to) = (from.as_ptr::<amd_signal_t>(), to.as_ptr::<amd_signal_t>());
                (&raw mut (*to).start_ts).write_volatile((*from).start_ts);
                (&raw mut (*to).end_ts).write_volatile((*from).end_ts);
            }
            SignalRef::from_raw(theirs)
        };
        let _ = match stand_in.value() {
            // That is how ROCr says that a copy has failed.
            failure @ ..0 => theirs.store(failure, Ordering::Release),
            _ => theirs.subtract(1, Ordering::Release),
        };
    }

    /// The program is destroying a signal, which it may know to be done with before we do.
    pub(super) fn forget(&self, signal: hsa_signal_t) {
        let mut state = self.relayed();
        let relays = state.relays.iter_mut().map(|relay| &mut relay.item.theirs);
        (relays.filter(|it| **it == signal)).for_each(|it| *it = hsa_signal_t::default());
    }

    /// Takes the finished work with its times. One thread at a time may.
    pub(super) fn take_finished(&self) -> Vec<(Work, Timestamps)> {
        let mut state = lock(&self.state);
        let fired = take_fired(&mut state.work);
        // No stand-in is reused before its relay.
        self.relay_under(&mut state);
        let (mut finished, mut last_end) = (mem::take(&mut state.finished), state.last_end);
        drop(state);
        for Pending {
            stand_in,
            is_ordered,
            item,
        } in fired
        {
            let times = match &item {
                Work::Dispatch(dispatch) => {
                    let times = stand_in.signal.dispatch_times(dispatch.queue.gpu).ok();
                    // ROCr's mapping from the GPU's clock jumps a little each time that it is renewed.
                    let earliest = if is_ordered { last_end } else { Duration::ZERO };
                    let times = times.map(|times| times.not_before(earliest));
                    times.inspect(|times| last_end = last_end.max(times.end()))
                }
                Work::Copy(_) if stand_in.value() == 0 => stand_in.signal.copy_times().ok(),
                Work::Copy(_) | Work::Other => None,
            };
            self.shared.stand_ins.put_back(stand_in);
            finished.extend(times.map(|times| (item, times)));
        }
        lock(&self.state).last_end = last_end;
        finished
    }

    /// Whether there is anything to take, now or later.
    pub(super) fn is_busy(&self) -> bool {
        let state = lock(&self.state);
        !state.finished.is_empty() || !state.work.is_empty() && Self::can_finish(&state)
    }

    pub(super) fn in_flight(&self) -> Vec<Dispatch> {
        let state = self.relayed();
        let unfinished = state.work.iter().filter(|it| !it.stand_in.has_fired());
        let dispatches = unfinished.filter_map(|pending| match &pending.item {
            Work::Dispatch(dispatch) => Some(dispatch.clone()),
            _ => None,
        });
        dispatches.collect()
    }

    /// Notes that ROCr has stopped the queue.
    pub(super) fn fail(&self) {
        self.relayed().has_failed = true;
    }

    /// Drops the unfinished work of a queue that the GPU is done with.
    pub(super) fn abandon(&self) {
        let mut state = self.relayed();
        state.has_failed = true;
        let relays = mem::take(&mut state.relays);
        self.shared.owed.fetch_sub(relays.len(), Ordering::SeqCst);
        state.work.retain(|pending| {
            let has_fired = pending.stand_in.has_fired();
            if !has_fired {
                self.shared.stand_ins.put_back(pending.stand_in);
            }
            has_fired
        });
    }
}
