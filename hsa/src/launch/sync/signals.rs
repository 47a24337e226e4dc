//! The completion signals of flushes and copies.

use std::fmt;
use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use super::checker::Checker;
use super::watch::{NeedsHandler, Watch};
use super::worker::{Task, Worker};
use crate::binding::{Condition, Runtime, Signal, SignalRef};
use crate::common::lock;
use crate::launch::error::Result;

/// How many signals may have an interrupt. The driver has 4,096 for a whole process, and ROCr's
/// handler thread looks at every watched signal each time that it wakes.
const INTERRUPTS: usize = 512;

/// A signal's value while its work is unfinished. The GPU subtracts 1.
const PENDING: i64 = 1;
/// The value that ends the host's waits for failed work, and that no barrier passes at.
const CANCELLED: i64 = 2;
const CHANGED: Condition = Condition::NotEqual(PENDING);

/// No signal is ever destroyed, because ROCr's host-to-host copy thread still touches one just
/// after it has fired.
pub(crate) struct SignalPool {
    events: &'static Worker,
    /// Allocated at once, so that a launch which takes a new signal allocates nothing.
    entries: Box<[OnceLock<Entry>]>,
    idle: Mutex<Idle>,
}

#[derive(Default)]
struct Idle {
    with_interrupt: Vec<&'static Entry>,
    without: Vec<&'static Entry>,
    /// How many of the entries are filled.
    made: usize,
}

struct Entry {
    pool: &'static SignalPool,
    signal: &'static SignalRef,
    /// Without one, we poll. A handler would make ROCr's thread spin.
    has_interrupt: bool,
    holders: AtomicUsize,
    watch: Watch<Task>,
}

/// A signal that returns to the pool with its last clone. So whoever starts the work keeps one
/// until nothing can change the signal any more.
pub(crate) struct PooledSignal(&'static Entry);

impl SignalPool {
    pub(super) fn new(events: &'static Worker) -> Self {
        let entries = (0..INTERRUPTS).map(|_| OnceLock::new()).collect();
        let with_interrupt = Vec::with_capacity(INTERRUPTS);
        let idle = Mutex::new(Idle {
            with_interrupt,
            ..Idle::default()
        });
        Self {
            events,
            entries,
            idle,
        }
    }

    pub(crate) fn take(&'static self) -> Result<PooledSignal> {
        let mut idle = lock(&self.idle);
        let entry = match idle.with_interrupt.pop().or_else(|| idle.without.pop()) {
            Some(entry) => entry,
            None if idle.made < INTERRUPTS => {
                let entry = self.entry(Signal::new_static(PENDING)?)?;
                idle.made += 1;
                self.entries[idle.made - 1].get_or_init(|| entry)
            }
            None => {
                let signal = Box::leak(Box::new(Signal::without_interrupt(PENDING)?));
                Box::leak(Box::new(self.entry(signal)?))
            }
        };
        drop(idle);
        entry.holders.store(1, Ordering::Relaxed);
        entry.signal.silent_store(PENDING, Ordering::Relaxed)?;
        Ok(PooledSignal(entry))
    }

    fn entry(&'static self, signal: &'static SignalRef) -> Result<Entry> {
        if let Some(checker) = Checker::find() {
            (checker.may_fail)(signal.as_raw().handle);
        }
        Ok(Entry {
            pool: self,
            signal,
            has_interrupt: signal.has_interrupt()?,
            holders: AtomicUsize::new(0),
            watch: Watch::new(),
        })
    }
}

// Operations on a signal fail only in a forked child, which is refused before it gets here.
impl PooledSignal {
    fn value(&self) -> i64 {
        self.load(Ordering::Acquire).unwrap_or(PENDING)
    }

    /// Whether the work has ended, so that the GPU no longer touches what it used.
    pub(crate) fn has_fired(&self) -> bool {
        self.value() < PENDING
    }

    /// Whether ROCr has marked the copy as failed.
    pub(crate) fn is_negative(&self) -> bool {
        self.value() < 0
    }

    /// Fires it from the host.
    pub(crate) fn fire(&self) {
        let _ = self.store(0, Ordering::Release);
    }

    /// Ends the host's waits for a signal that will never fire.
    pub(crate) fn cancel(&self) {
        let _ = self.store(CANCELLED, Ordering::Release);
    }

    /// Sleeps for at most `most`, and no longer than until the signal fires or is cancelled.
    pub(crate) fn sleep(&self, most: Duration) {
        let wait = || drop(self.0.signal.sleep(CHANGED, most, Ordering::Acquire));
        let next = self.0.watch.sleep(most, || self.value() != PENDING, wait);
        self.hand_to_handler(next);
    }

    /// Calls `then` on the `hsa-events` thread when the signal fires or is cancelled. If an earlier
    /// closure is still waiting, `then` is dropped instead, so all those for one signal must do the
    /// same thing.
    pub(crate) fn on_change(&self, then: impl FnOnce() + Send + 'static) {
        self.hand_to_handler(self.0.watch.set(Box::new(then)));
    }

    fn hand_to_handler(&self, need: Option<NeedsHandler>) {
        let Some(NeedsHandler) = need else { return };
        let this = self.clone();
        if !self.0.has_interrupt
            || self
                .0
                .signal
                .on_value(CHANGED, move |_| this.run_task())
                .is_err()
        {
            let this = self.clone();
            let changed = move || (this.value() != PENDING).then(|| this.run_task()).is_some();
            self.0.pool.events.poll(changed);
        }
    }

    fn run_task(&self) {
        if let Some(task) = self.0.watch.handled() {
            self.0.pool.events.run(task);
        }
    }
}

impl Deref for PooledSignal {
    type Target = SignalRef;

    fn deref(&self) -> &SignalRef {
        self.0.signal
    }
}

impl Clone for PooledSignal {
    fn clone(&self) -> Self {
        self.0.holders.fetch_add(1, Ordering::Relaxed);
        Self(self.0)
    }
}

impl Drop for PooledSignal {
    fn drop(&mut self) {
        if self.0.holders.fetch_sub(1, Ordering::AcqRel) == 1 && !Runtime::is_forked() {
            let idle = &mut *lock(&self.0.pool.idle);
            let list = if self.0.has_interrupt {
                &mut idle.with_interrupt
            } else {
                &mut idle.without
            };
            list.push(self.0);
        }
    }
}

impl fmt::Debug for PooledSignal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.signal.fmt(f)
    }
}
