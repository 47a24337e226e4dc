//! The parts of the context that all work shares.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};

use super::blocking::BlockingPool;
use super::health::{Failure, Health, Outcome};
use super::kernel_names::KernelNames;
use super::signals::SignalPool;
use super::waiters::Waiters;
use super::worker::Worker;
use crate::common::deadline::MAX_SLEEP;
use crate::launch::error::Result;
use crate::launch::error::fault::Fault;
use crate::launch::track::exposed::Exposed;
use crate::launch::track::ticket::Ticket;

pub(crate) struct Hub {
    pub(crate) health: Health,
    /// Frees memory and code, starts copies and wakes futures. Its tasks never wait for the GPU.
    pub(crate) events: &'static Worker,
    pub(crate) blocking: BlockingPool,
    pub(crate) signals: SignalPool,
    pub(crate) waiters: Waiters<Ticket, Outcome>,
    pub(crate) exposed: Exposed,
    pub(crate) kernel_names: KernelNames,
    epoch: AtomicU64,
}

impl Hub {
    pub(crate) fn start() -> Result<&'static Self> {
        let events = Box::leak(Box::new(Worker::start("hsa-events")?));
        Ok(Box::leak(Box::new(Self {
            health: Health::default(),
            events,
            blocking: BlockingPool::default(),
            signals: SignalPool::new(events),
            waiters: Waiters::new(),
            exposed: Exposed::default(),
            kernel_names: KernelNames::default(),
            epoch: AtomicU64::new(1),
        })))
    }

    /// Makes the next launch on every queue acquire at system scope.
    ///
    /// It is called when a copy ends, as one may have written a global, and when a wait returns,
    /// since the program may then write memory that its kernels reach through raw pointers.
    pub(crate) fn note_outside_write(&self) {
        self.epoch.fetch_add(1, Ordering::Relaxed);
    }

    /// How many such writes there have been, counted from 1.
    #[inline]
    pub(crate) fn epoch(&self) -> u64 {
        self.epoch.load(Ordering::Relaxed)
    }

    /// Fails all work, and tells its waiters.
    pub(crate) fn poison(&'static self, fault: Fault) -> &'static Failure {
        let failure = self.health.poison(fault);
        self.events
            .run(|| self.waiters.run_all(|| Err(failure.clone())));
        failure
    }

    /// Makes a call in which ROCr waits for the GPU, on another thread. A fault leaves that thread
    /// stuck for ever, and is returned here.
    pub(crate) fn call_blocking<T: Send + 'static>(
        &'static self,
        call: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.health.check()?;
        let (sender, receiver) = channel();
        self.blocking.spawn(move || drop(sender.send(call())))?;
        loop {
            match receiver.recv_timeout(MAX_SLEEP) {
                // The fault is heard only if this thread gets it.
                Ok(result) => return result.or_else(|error| self.health.check().and(Err(error))),
                Err(RecvTimeoutError::Timeout) => self.health.check()?,
                Err(RecvTimeoutError::Disconnected) => panic!("a call panicked on `hsa-blocking`"),
            }
        }
    }
}
