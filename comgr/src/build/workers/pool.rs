//! Limits how many workers are busy, and keeps the idle ones.

use std::path::PathBuf;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::{fmt, mem, process};

use once_cell::race::OnceBox;

use super::child::Child;
use crate::build::job::environment::Variables;

/// What a worker keeps for good. It serves only requests that would set it up the same way.
#[derive(Default, PartialEq)]
pub(super) struct Setup {
    pub(super) llvm_options: Vec<String>,
    pub(super) variables: Variables,
    pub(super) library: Option<PathBuf>,
    pub(super) temporary_folder: PathBuf,
}

pub(super) struct Pool {
    /// The process whose children the workers are.
    owner: u32,
    state: Mutex<State>,
    freed: Condvar,
    /// The pool that takes this one's place after a `fork`. The copy of this one is never touched
    /// again: its workers are another process's, and a thread that was not copied may hold its lock.
    forked: OnceBox<Pool>,
}

#[derive(Default)]
struct State {
    /// The most recently used is last.
    idle: Vec<(Setup, Child)>,
    busy: usize,
}

/// The right to use one worker. Any worker left in it returns to the pool.
pub(super) struct Turn<'a> {
    pool: &'a Pool,
    setup: Setup,
    pub(super) child: Option<Child>,
}

impl Pool {
    /// Waits until fewer than `limit` workers are busy.
    pub(super) fn take_turn(&self, limit: usize, setup: Setup) -> Turn<'_> {
        let pool = self.of_this_process();
        let is_full = |state: &mut State| state.busy >= limit;
        let state = pool.freed.wait_while(pool.lock(), is_full);
        let mut state = state.unwrap_or_else(PoisonError::into_inner);
        state.busy += 1;
        // The most recently used worker is the likeliest to have the subsets that a build needs.
        let fitting = state.idle.iter().rposition(|(its, _)| *its == setup);
        let child = fitting.map(|at| state.idle.remove(at).1);
        let is_crowded = state.busy + state.idle.len() > limit && !state.idle.is_empty();
        let displaced = (child.is_none() && is_crowded).then(|| state.idle.remove(0));
        drop((state, displaced));
        Turn {
            pool,
            setup,
            child: child.and_then(Child::if_reusable),
        }
    }

    fn of_this_process(&self) -> &Self {
        if self.owner == process::id() {
            return self;
        }
        self.forked.get_or_init(Box::default).of_this_process()
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Default for Pool {
    fn default() -> Self {
        Self {
            owner: process::id(),
            state: Mutex::default(),
            freed: Condvar::new(),
            forked: OnceBox::new(),
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        if self.owner != process::id() {
            mem::forget(mem::take(&mut self.state));
        }
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut state = self.pool.lock();
        state.busy -= 1;
        let setup = mem::take(&mut self.setup);
        (state.idle).extend(self.child.take().map(|child| (setup, child)));
        // Clones of a pool may wait with different limits.
        self.pool.freed.notify_all();
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let state = self.of_this_process().lock();
        write!(f, "{} busy, {} idle", state.busy, state.idle.len())
    }
}
