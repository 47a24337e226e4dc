//! Everything that waits for work without blocking a thread: futures, frees, copies, and barriers
//! that must learn of a failure.
//!
//! Failed work fires no signal. They are all in one list so that a fault can wake them.

use std::collections::BTreeMap;

use super::primitives::{Mutex, contain, lock};

type Action<O> = Box<dyn FnOnce(O) + Send>;

/// A waiter's place in the list: its ring or copy, its position there, and a number of its own.
pub(crate) type Key<P> = (usize, P, u64);

/// `P` is a position within a ring, and `O` is how work ends.
///
/// A waiter runs only when someone calls [`Waiters::run_ended`]. So whoever adds one must then
/// look at the work, which may have ended just before.
pub(crate) struct Waiters<P, O>(Mutex<List<P, O>>);

/// Actions hold users' wakers, so none is run or dropped under the lock.
struct List<P, O> {
    actions: BTreeMap<Key<P>, Action<O>>,
    added: u64,
}

impl<P: Copy + Ord, O> Waiters<P, O> {
    pub(crate) fn new() -> Self {
        let actions = BTreeMap::new();
        Self(Mutex::new(List { actions, added: 0 }))
    }

    pub(crate) fn add(
        &self,
        source: usize,
        position: P,
        action: impl FnOnce(O) + Send + 'static,
    ) -> Key<P> {
        let mut list = lock(&self.0);
        list.added += 1;
        let key = (source, position, list.added);
        list.actions.insert(key, Box::new(action));
        key
    }

    /// Removes a waiter, unless it has been run.
    pub(crate) fn take(&self, key: &Key<P>) -> Option<Action<O>> {
        lock(&self.0).actions.remove(key)
    }

    /// Runs the waiters of `source` from position `first` on, up to one that has no outcome yet.
    pub(crate) fn run_ended(&self, source: usize, first: P, outcome: impl Fn(P) -> Option<O>) {
        // Going by key ends even if each action adds itself again.
        let (mut from, newest) = ((source, first, 0), lock(&self.0).added);
        loop {
            let next = lock(&self.0)
                .actions
                .range(from..)
                .next()
                .map(|(key, _)| *key);
            let Some(key @ (_, position, number)) = next.filter(|key| key.0 == source) else {
                return;
            };
            let Some(outcome) = outcome(position) else {
                return;
            };
            from = (source, position, number + 1);
            if number <= newest
                && let Some(action) = self.take(&key)
            {
                contain(|| action(outcome));
            }
        }
    }

    /// Runs every waiter.
    pub(crate) fn run_all(&self, outcome: impl Fn() -> O) {
        let all = std::mem::take(&mut lock(&self.0).actions);
        for action in all.into_values() {
            contain(|| action(outcome()));
        }
    }
}
