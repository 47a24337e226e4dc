//! Limits how many workers are busy, and keeps the idle ones.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::{fmt, mem};

use super::child::Child;

#[derive(Default)]
pub(super) struct Pool {
    state: Mutex<State>,
    freed: Condvar,
}

#[derive(Default)]
struct State {
    /// Each worker with the `-mllvm` options that it has been given. The most recently used is
    /// last.
    idle: Vec<(Vec<String>, Child)>,
    busy: usize,
}

/// The right to use one worker. Any worker left in it returns to the pool.
pub(super) struct Turn<'a> {
    pool: &'a Pool,
    llvm_options: Vec<String>,
    pub(super) child: Option<Child>,
}

impl Pool {
    /// Waits until fewer than `limit` workers are busy.
    ///
    /// LLVM keeps some `-mllvm` options for good, so a worker serves only one list of them.
    pub(super) fn take_turn(&self, limit: usize, llvm_options: Vec<String>) -> Turn<'_> {
        let mut state = (self
            .freed
            .wait_while(self.lock(), |state| state.busy >= limit))
        .unwrap_or_else(PoisonError::into_inner);
        state.busy += 1;
        // The most recently used worker is the likeliest to have the subsets that a build needs.
        let fitting = state.idle.iter().rposition(|(its, _)| *its == llvm_options);
        let child = fitting.map(|at| state.idle.remove(at).1);
        let is_crowded = state.busy + state.idle.len() > limit && !state.idle.is_empty();
        let displaced = (child.is_none() && is_crowded).then(|| state.idle.remove(0));
        drop((state, displaced));
        Turn {
            pool: self,
            llvm_options,
            child: child.and_then(Child::if_reusable),
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut state = self.pool.lock();
        state.busy -= 1;
        let llvm_options = mem::take(&mut self.llvm_options);
        (state.idle).extend(self.child.take().map(|child| (llvm_options, child)));
        // Clones of a pool may wait with different limits.
        self.pool.freed.notify_all();
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let state = self.lock();
        write!(f, "{} busy, {} idle", state.busy, state.idle.len())
    }
}
