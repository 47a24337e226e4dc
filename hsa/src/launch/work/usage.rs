//! Waiting for the work that uses a buffer or an executable.

use super::item::{Work, after_all};
use crate::launch::error::fault::Lost;
use crate::launch::error::{Error, Result};
use crate::launch::sync::health::check_not_forked;
use crate::launch::track::usage::{Access, Tracked, Tracker};

pub(crate) type Usage = Tracker<Work>;

impl Tracker<Work> {
    /// Visits what must finish before `access`. A failure of that work is reported as the loss of
    /// a buffer.
    pub(crate) fn visit_conflicts(
        &self,
        access: Access,
        mut visit: impl FnMut(&Work) -> Result<()>,
    ) -> Result<()> {
        check_not_forked()?;
        self.try_for_each_conflict(access, |work| {
            visit(work).map_err(|error| match error {
                // The fault may instead be that of the queue which was to wait.
                Error::Fault(fault) if work.failure().is_some() => {
                    fault.losing(Lost::Buffer).into()
                }
                other => other,
            })
        })
    }

    /// The work that conflicts with `access` and is not known to have succeeded.
    pub(crate) fn pending(&self, access: Access) -> Result<Vec<Work>> {
        let mut pending = Vec::new();
        self.visit_conflicts(access, |work| {
            pending.extend((!work.has_succeeded()).then(|| work.clone()));
            Ok(())
        })?;
        Ok(pending)
    }

    /// Like `pending`, but fails if any of that work has.
    pub(crate) fn unfinished(&self, access: Access) -> Result<Vec<Work>> {
        self.visit_conflicts(access, |work| {
            work.failure().map_or(Ok(()), |it| Err(it.into()))
        })?;
        self.pending(access)
    }

    /// For destructors: [`after_all`] the work. A forked child leaks `free`.
    pub(crate) fn after_all(&self, free: impl FnOnce() + Send + 'static) {
        match self.pending(Access::Write) {
            Ok(pending) => after_all(&pending, free),
            Err(_) => std::mem::forget(free),
        }
    }

    /// Blocks until no work conflicts with `access`. To write a buffer, use `wait_to_write`.
    pub(crate) fn wait(&self, access: Access) -> Result<()> {
        self.visit_conflicts(access, Work::wait)
    }

    /// Blocks until the host may write, and makes each queue's next use acquire at system scope.
    pub(crate) fn wait_to_write(&mut self) -> Result<()> {
        self.wait(Access::Write)?;
        *self = Self::default();
        Ok(())
    }
}
