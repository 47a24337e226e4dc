//! Everything that waits for a fence without blocking a thread: futures, frees, copies, and
//! barriers that must learn of a failure.
//!
//! Failed work fires no signal. They are all in one list so that a fault can wake them.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::task::Waker;

use super::Fence;
use super::worker::EVENTS;
use crate::process::{self, lock};
use crate::{Fault, Result, callback};

/// A fence's [position](Fence::position), and a number that tells its waiters apart.
type Key = ((usize, u64), u64);

enum Action {
    Wake(Waker),
    Run(Box<dyn FnOnce(Result<(), Fault>) + Send>),
}

/// Wakers are users' code, so none is cloned, woken or dropped under this lock. No other lock is
/// taken under it.
static WAITERS: Mutex<BTreeMap<Key, (Fence, Action)>> = Mutex::new(BTreeMap::new());

/// A waiter's entry in the list, which is removed when this is dropped.
///
/// A waiter runs only once its fence is [announced](announce). A failure is always announced.
/// Success is announced only after [`Fence::watch`].
#[derive(Debug)]
pub(crate) struct Registration(Key);

impl Registration {
    pub(crate) fn new(fence: &Fence) -> Result<Self> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        EVENTS.start()?;
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        Ok(Self((fence.position(), number)))
    }

    /// The caller must poll the fence afterwards: it may have ended just before.
    pub(super) fn wake(&self, fence: &Fence, waker: &Waker) {
        self.set(fence, Action::Wake(waker.clone()));
    }

    pub(crate) fn run(&self, fence: &Fence, then: impl FnOnce(Result<(), Fault>) + Send + 'static) {
        self.set(fence, Action::Run(Box::new(then)));
    }

    fn set(&self, fence: &Fence, action: Action) {
        let previous = lock(&WAITERS).insert(self.0, (fence.clone(), action));
        drop(previous);
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        if !process::is_forked() {
            take(&self.0);
        }
    }
}

fn take(key: &Key) -> Option<(Fence, Action)> {
    lock(&WAITERS).remove(key)
}

/// Has the `hsa-events` thread run the waiters of `fence`, which has ended, and of any later
/// packets of its queue that have ended too.
pub(crate) fn announce(fence: Fence) {
    // If the thread cannot start, nobody has registered.
    let _ = EVENTS.run(move || run_ended(&fence));
}

/// Runs the waiters of `first` and of later packets of its queue, up to the first that is pending.
pub(super) fn run_ended(first: &Fence) {
    let (source, ticket) = first.position();
    let keys = ((source, ticket), 0)..=((source, u64::MAX), u64::MAX);
    let next = || {
        let waiters = lock(&WAITERS);
        let (key, (fence, _)) = waiters.range(keys.clone()).next()?;
        Some((*key, fence.clone()))
    };
    while let Some((key, fence)) = next()
        && run_if_ended(&key, &fence)
    {}
}

fn run_if_ended(key: &Key, fence: &Fence) -> bool {
    let outcome = match fence.status() {
        Ok(false) => return false,
        ended => ended.map(drop),
    };
    callback::contain(|| match take(key) {
        Some((_, Action::Wake(waker))) => waker.wake(),
        Some((_, Action::Run(then))) => then(outcome),
        None => {}
    });
    true
}

/// Tells every waiter of the fault that has ended the process's GPU work.
pub(crate) fn wake_all() {
    let _ = EVENTS.run(|| {
        let describe = |(key, (fence, _)): (&Key, &(Fence, Action))| (*key, fence.clone());
        let all: Vec<_> = lock(&WAITERS).iter().map(describe).collect();
        for (key, fence) in all {
            run_if_ended(&key, &fence);
        }
    });
}
