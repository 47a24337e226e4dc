//! Names for submitted work.

use std::mem::ManuallyDrop;
use std::sync::{Arc, Mutex};

use super::job::Job;
use super::waiters::run_ended;
use super::{Deadline, Event, Registration, announce};
use crate::process::{self, lock};
use crate::queue::Ring;
use crate::{Error, Fault, Result};

/// A packet or a copy that was submitted. Naming a packet costs no reference count.
///
/// Only `poll` and `wait` check for a forked child; other methods leave that to their caller.
#[derive(Clone, Debug)]
pub(crate) enum Fence {
    Packet { ring: &'static Ring, ticket: u64 },
    Copy(Arc<Job>),
}

impl Fence {
    /// Whether the work is known to have succeeded; an error if it never will. Adds no flush.
    pub(crate) fn status(&self) -> Result<bool, Fault> {
        match self {
            Self::Packet { ring, ticket } => ring.status(*ticket),
            Self::Copy(job) => job.status(),
        }
    }

    /// Like `status`, for the program's own waits and polls. Adds a flush if none covers the work.
    pub(crate) fn poll(&self) -> Result<bool> {
        process::check_not_forked()?;
        match self {
            Self::Packet { ring, ticket } => match ring.poll(*ticket) {
                Ok(true) => ring.services.deliver(ring, *ticket).map(|()| true),
                Err(Error::Fault(fault)) => Err(ring.services.explain(ring, fault)),
                unfinished => unfinished,
            },
            Self::Copy(job) => Ok(job.status()?),
        }
    }

    /// An event that fires once the work's results are visible everywhere, or `None` if they
    /// already are. Adds a flush if none covers the work.
    pub(crate) fn event(&self) -> Result<Option<Event>> {
        match self {
            Self::Packet { ring, ticket } => ring.event(*ticket),
            Self::Copy(job) => job.event(),
        }
    }

    pub(crate) fn wait(&self, deadline: Deadline) -> Result<()> {
        while !self.poll()? {
            let most = deadline.next_sleep()?;
            // If the work has just ended, the next poll says how.
            match self.event() {
                Ok(Some(event)) => event.sleep(most)?,
                Ok(None) | Err(Error::Fault(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Calls `then` on the `hsa-events` thread when the work succeeds or fails. It must not block.
    pub(crate) fn on_end(
        &self,
        then: impl FnOnce(Result<(), Fault>) + Send + 'static,
    ) -> Result<()> {
        ManuallyDrop::new(Registration::new(self)?).run(self, then);
        self.watch()
    }

    /// Makes sure that the waiters registered so far are run when the work ends.
    pub(super) fn watch(&self) -> Result<()> {
        match *self {
            Self::Packet { ring, ticket } => match ring.event(ticket) {
                Ok(Some(event)) => {
                    return event.on_fired(move || run_ended(&Self::Packet { ring, ticket: 0 }));
                }
                Ok(None) | Err(Error::Fault(_)) => {}
                Err(error) => return Err(error),
            },
            // A copy announces its own end.
            Self::Copy(ref job) if job.status() == Ok(false) => return Ok(()),
            Self::Copy(_) => {}
        }
        announce(self.clone());
        Ok(())
    }

    /// The address that identifies the queue or the copy, and the ticket, which is 0 for a copy.
    pub(super) fn position(&self) -> (usize, u64) {
        match self {
            Self::Packet { ring, ticket } => (std::ptr::from_ref(*ring).addr(), *ticket),
            Self::Copy(job) => (Arc::as_ptr(job).addr(), 0),
        }
    }

    /// One more than the ticket, if this is a packet of `queue`.
    #[inline]
    pub(crate) fn end_on(&self, queue: &Ring) -> Option<u64> {
        match self {
            Self::Packet { ring, ticket } if std::ptr::eq(*ring, queue) => Some(ticket + 1),
            _ => None,
        }
    }
}

/// Calls `then` once all `fences` have succeeded: at once if there are none, and otherwise on the
/// `hsa-events` thread. If a fence or this call fails, `then` is leaked with all that it owns.
pub(crate) fn after_all(fences: &[Fence], then: impl FnOnce() + Send + 'static) -> Result<()> {
    if fences.is_empty() {
        then();
        return Ok(());
    }
    let countdown = Arc::new(Mutex::new((fences.len(), ManuallyDrop::new(Some(then)))));
    fences.iter().try_for_each(|fence| {
        let countdown = Arc::clone(&countdown);
        fence.on_end(move |outcome| {
            let last = {
                let (left, then) = &mut *lock(&countdown);
                *left -= usize::from(outcome.is_ok());
                then.take_if(|_| *left == 0)
            };
            if let Some(then) = last {
                then();
            }
        })
    })
}
