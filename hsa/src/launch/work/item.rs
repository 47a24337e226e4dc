//! Names for submitted work.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::job::Job;
use crate::binding::Runtime;
use crate::common::deadline::Deadline;
use crate::common::lock;
use crate::launch::error::{Error, Result};
use crate::launch::ring::progress::Ring;
use crate::launch::sync::grave::Grave;
use crate::launch::sync::health::{Failure, Outcome, Progress, check_not_forked};
use crate::launch::sync::hub::Hub;
use crate::launch::sync::waiters::Key;
use crate::launch::track::ticket::Ticket;
use crate::launch::track::usage::Tracked;

/// A packet or a job that was submitted. Naming a packet costs no reference count.
///
/// Only `poll` and `wait` check for a forked child; other methods leave that to their caller.
#[derive(Clone, Debug)]
pub(crate) enum Work {
    Packet { ring: &'static Ring, ticket: Ticket },
    Job(Arc<Job>),
}

/// A waiter's entry in the list, which is removed when this is dropped.
pub(crate) struct Registration(&'static Hub, Key<Ticket>);

impl Drop for Registration {
    fn drop(&mut self) {
        if !Runtime::is_forked() {
            self.0.waiters.take(&self.1);
        }
    }
}

impl Work {
    /// The last packet of the `Queue` that has `ring`. When it has finished, so have all the others.
    pub(crate) fn last_of(ring: &'static Ring) -> Option<Self> {
        ring.last_ticket()
            .filter(|&ticket| !ring.epilogue.is_closed(ticket))
            .map(|ticket| Self::Packet { ring, ticket })
    }

    pub(crate) fn hub(&self) -> &'static Hub {
        match self {
            Self::Packet { ring, .. } => ring.hub,
            Self::Job(job) => job.hub,
        }
    }

    /// How far the device is known to have come. It adds no flush.
    pub(crate) fn progress(&self) -> Progress {
        match self {
            Self::Packet { ring, ticket } => ring.progress(*ticket),
            Self::Job(job) => job.progress(),
        }
    }

    pub(crate) fn failure(&self) -> Option<Failure> {
        self.progress()?.err()
    }

    /// Whether the work may be waiting for the host, and so may never finish by itself.
    pub(crate) fn is_gated(&self) -> bool {
        match self {
            Self::Packet { ring, .. } => ring.is_gated(),
            Self::Job(job) => job.reliance().is_none(),
        }
    }

    /// For the program's own waits and polls: whether the work has finished, and its text has been
    /// delivered. It adds a flush if none covers the work.
    pub(crate) fn poll(&self) -> Result<bool> {
        check_not_forked()?;
        match self {
            Self::Packet { ring, ticket } => ring.poll(*ticket),
            Self::Job(job) => Ok(job.progress().transpose()?.is_some()),
        }
    }

    pub(crate) fn wait(&self) -> Result<()> {
        self.wait_timeout(Duration::MAX)
    }

    pub(crate) fn wait_timeout(&self, timeout: Duration) -> Result<()> {
        if self.poll()? {
            return Ok(());
        }
        let deadline = Deadline::after(timeout);
        while let Some(most) = deadline.next_sleep() {
            match self {
                Self::Packet { ring, ticket } => ring.sleep(*ticket, most)?,
                Self::Job(job) => job.signal()?.iter().for_each(|signal| signal.sleep(most)),
            }
            if self.poll()? {
                return Ok(());
            }
        }
        Err(Error::Timeout)
    }

    /// Calls `then` on the `hsa-events` thread if the work fails or, after [`Work::watch`], when it
    /// succeeds. It must not block. The caller must then look at the work, which may have ended.
    pub(crate) fn register(&self, then: impl FnOnce(Outcome) + Send + 'static) -> Registration {
        let ticket = self.as_packet().map_or(Ticket::FIRST, |(_, ticket)| ticket);
        Registration(
            self.hub(),
            self.hub().waiters.add(self.source(), ticket, then),
        )
    }

    /// Makes sure that the waiters registered so far are run when the work ends.
    pub(crate) fn watch(&self) {
        match self {
            Self::Packet { ring, ticket } => ring.watch(*ticket),
            Self::Job(job) if job.progress().is_some() => job.announce(),
            // A job announces its own end.
            Self::Job(_) => {}
        }
    }

    /// Calls `then` on the `hsa-events` thread when the work succeeds or fails. It must not block.
    pub(crate) fn on_end(&self, then: impl FnOnce(&Self, Outcome) + Send + 'static) {
        let this = self.clone();
        std::mem::forget(self.register(move |outcome| then(&this, outcome)));
        self.watch();
    }

    /// Keeps `grave` open until the GPU cannot touch what this work used.
    pub(crate) fn keep_open(&self, grave: &Arc<Grave>) {
        let grave = Arc::clone(grave);
        self.on_end(move |work, outcome| {
            let own = outcome.err().and_then(|_| match work {
                Self::Packet { ring, ticket } => ring.grave(*ticket),
                Self::Job(job) => job.grave(),
            });
            if let Some(own) = own {
                own.keep(grave);
            }
        });
    }

    /// A job that `all` must finish before. It does not end until its creator says so.
    pub(crate) fn job_after(hub: &'static Hub, all: Vec<Self>, is_timed: bool) -> Arc<Job> {
        let holdings = move |grave: &Arc<Grave>| all.iter().for_each(|it| it.keep_open(grave));
        Job::new(hub, is_timed, Box::new(holdings))
    }
}

/// Calls `then` on the `hsa-events` thread, when all of the work has succeeded or any has failed.
/// There is at least one.
pub(crate) fn when_all(all: &[Work], then: impl FnOnce(Outcome) + Send + 'static) {
    let countdown = Arc::new(Mutex::new((all.len(), Some(then))));
    for work in all {
        let countdown = Arc::clone(&countdown);
        work.on_end(move |_, outcome| {
            let last = {
                let (left, then) = &mut *lock(&countdown);
                *left -= 1;
                then.take_if(|_| *left == 0 || outcome.is_err())
            };
            if let Some(then) = last {
                then(outcome);
            }
        });
    }
}

/// Calls `free` once the GPU cannot touch what any of the work used, whether or not it succeeds: at
/// once if there is none, and otherwise on the `hsa-events` thread. After a fault that ends all GPU
/// work it is called too, and must itself leak what the GPU used.
pub(crate) fn after_all(all: &[Work], free: impl FnOnce() + Send + 'static) {
    let Some(first) = all.first() else {
        return free();
    };
    let grave = Grave::new(first.hub().events);
    grave.then(free);
    all.iter().for_each(|work| work.keep_open(&grave));
}

impl Tracked for Work {
    type Ring = &'static Ring;

    #[inline]
    fn packet(ring: &'static Ring, ticket: Ticket) -> Self {
        Self::Packet { ring, ticket }
    }

    #[inline]
    fn as_packet(&self) -> Option<(&'static Ring, Ticket)> {
        match *self {
            Self::Packet { ring, ticket } => Some((ring, ticket)),
            Self::Job(_) => None,
        }
    }

    fn source(&self) -> usize {
        match self {
            Self::Packet { ring, .. } => ring.source(),
            Self::Job(job) => job.source(),
        }
    }

    fn has_succeeded(&self) -> bool {
        matches!(self.progress(), Some(Ok(())))
    }

    /// The host fires its signal.
    fn all(all: Vec<Self>) -> Self {
        let job = Self::job_after(all[0].hub(), all.clone(), false);
        let ending = Arc::clone(&job);
        when_all(&all, move |outcome| ending.end(outcome));
        Self::Job(job)
    }

    #[inline]
    fn overlaps(ring: &'static Ring) -> bool {
        ring.overlaps()
    }
}
