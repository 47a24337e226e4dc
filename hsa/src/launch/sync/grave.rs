//! Freeing what failed work used, once the GPU cannot touch it.
//!
//! Work is known to have failed before that is so. Its queue may not have been stopped yet, and a
//! buffer remembers only its last writer, which may fail while an earlier user still runs. So failed
//! work has a grave, and each of those things keeps a reference to it.

use std::sync::{Arc, Mutex};

use super::worker::{Task, Worker};
use crate::common::lock;

/// Has its tasks run when its last reference is dropped.
pub(crate) struct Grave {
    worker: &'static Worker,
    tasks: Mutex<Vec<Task>>,
}

/// What a packet or a copy holds while it is unfinished. It is dropped if the work succeeds. If
/// the work fails, it is called, and keeps the grave open until nothing before the work is running.
pub(crate) type Holdings = Box<dyn FnOnce(&Arc<Grave>) + Send>;

impl Grave {
    pub(crate) fn new(worker: &'static Worker) -> Arc<Self> {
        let tasks = Mutex::default();
        Arc::new(Self { worker, tasks })
    }

    pub(crate) fn then(&self, task: impl FnOnce() + Send + 'static) {
        lock(&self.tasks).push(Box::new(task));
    }

    pub(crate) fn keep(&self, value: impl Send + 'static) {
        self.then(move || drop(value));
    }
}

/// Graves keep each other in chains of any length, so this does not recurse.
impl Drop for Grave {
    fn drop(&mut self) {
        for task in std::mem::take(&mut *lock(&self.tasks)) {
            self.worker.clean_up(task);
        }
    }
}
