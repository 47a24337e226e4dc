use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use crate::abi::{Control, Request};
use crate::watchers::{self, lock};
use crate::{Barrier, Dispatch, Scope, Transfer, Work};

/// A log of the latest [`CAPACITY`](Self::CAPACITY) dispatches, barrier packets, copies and fills
/// in a [`Scope`].
///
/// [`Simulator::record`](crate::Simulator::record) makes one, and dropping it stops the recording.
/// Work is logged before its completion signal fires, so it is here once a wait for it returns.
/// Work that a [`Gate`](crate::Gate) holds is logged when it is released or failed.
///
/// # Examples
///
/// ```standalone_crate
/// # use kfd_sim_control::{Scope, Simulator};
/// # let queue = samples::queue();
/// # let launch_saxpy_and_wait = || samples::launch_saxpy(&queue).wait().unwrap();
/// let log = Simulator::attach()?.record(Scope::kernel("saxpy"));
/// launch_saxpy_and_wait();
/// assert_eq!(log.dispatches()[0].packet.workgroup_size, [64, 1, 1]);
/// # Ok::<(), kfd_sim_control::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "recording stops when this is dropped"]
pub struct Recorder {
    control: &'static Control,
    shared: Arc<Shared>,
}

#[derive(Debug)]
pub(crate) struct Shared {
    scope: Scope,
    log: Mutex<Log>,
}

#[derive(Debug, Default)]
struct Log {
    latest: VecDeque<Work>,
    count: u64,
}

impl Recorder {
    /// How many entries the log keeps.
    pub const CAPACITY: usize = 4096;

    pub(crate) fn start(control: &'static Control, scope: Scope) -> Self {
        let log = Mutex::default();
        let shared = Arc::new(Shared { scope, log });
        watchers::change(control, |all| all.recorders.push(shared.clone()));
        Self { control, shared }
    }

    /// How many entries were logged, including those that are no longer kept.
    pub fn count(&self) -> u64 {
        lock(&self.shared.log).count
    }

    /// Everything kept, in the order in which it ran.
    pub fn work(&self) -> Vec<Work> {
        self.select(Some)
    }

    /// The kernel launches among [`work`](Self::work).
    pub fn dispatches(&self) -> Vec<Dispatch> {
        self.select(|work| match work {
            Work::Dispatch(dispatch) => Some(dispatch),
            _ => None,
        })
    }

    /// The barrier packets among [`work`](Self::work).
    pub fn barriers(&self) -> Vec<Barrier> {
        self.select(|work| match work {
            Work::Barrier(barrier) => Some(barrier),
            _ => None,
        })
    }

    /// The copies and fills among [`work`](Self::work).
    pub fn transfers(&self) -> Vec<Transfer> {
        self.select(|work| match work {
            Work::Transfer(transfer) => Some(transfer),
            _ => None,
        })
    }

    fn select<T>(&self, pick: impl FnMut(Work) -> Option<T>) -> Vec<T> {
        let log = lock(&self.shared.log);
        log.latest.iter().cloned().filter_map(pick).collect()
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        watchers::change(self.control, |all| {
            all.recorders
                .retain(|other| !Arc::ptr_eq(other, &self.shared));
        });
    }
}

impl Shared {
    pub(crate) fn note(&self, request: &Request<'_>) {
        if !self.scope.covers(&request.operation) {
            return;
        }
        let mut log = lock(&self.log);
        if log.latest.len() == Recorder::CAPACITY {
            log.latest.pop_front();
        }
        log.latest.push_back(Work::copied_from(request));
        log.count += 1;
    }
}
