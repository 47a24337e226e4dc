//! Threads for the calls in which ROCr waits for the GPU, and after a fault waits for ever.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::worker::{EXIT_PATIENCE, Task, spawn};
use crate::common::{contain, lock};
use crate::launch::error::Result;

/// How long a thread waits for another task before it ends.
const LINGER: Duration = Duration::from_secs(1);

/// No task waits for another to end: there are as many threads as that takes.
#[derive(Default)]
pub(crate) struct BlockingPool {
    state: Mutex<State>,
    added: Condvar,
}

#[derive(Default)]
struct State {
    tasks: VecDeque<Task>,
    idle: usize,
    threads: usize,
}

impl BlockingPool {
    /// If this fails, the task is dropped without having run.
    pub(crate) fn spawn(&'static self, task: impl FnOnce() + Send + 'static) -> Result<()> {
        let mut state = lock(&self.state);
        if state.tasks.len() >= state.idle {
            spawn("hsa-blocking", || self.work())?;
            state.threads += 1;
            state.idle += 1;
        }
        state.tasks.push_back(Box::new(task));
        self.added.notify_one();
        Ok(())
    }

    pub(crate) fn is_busy(&self) -> bool {
        let state = lock(&self.state);
        state.idle < state.threads || !state.tasks.is_empty()
    }

    /// Waits a while for the calls that are under way.
    pub(crate) fn drain(&self) {
        let start = Instant::now();
        while self.is_busy() && start.elapsed() < EXIT_PATIENCE {
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    fn work(&self) {
        let mut state = lock(&self.state);
        loop {
            let waited = self
                .added
                .wait_timeout_while(state, LINGER, |it| it.tasks.is_empty());
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
            state.idle -= 1;
            let Some(task) = state.tasks.pop_front() else {
                state.threads -= 1;
                return;
            };
            drop(state);
            contain(task);
            state = lock(&self.state);
            state.idle += 1;
        }
    }
}
