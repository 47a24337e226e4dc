//! The work that still uses a buffer or an executable.

mod parts;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use self::parts::Parts;
use super::{Deadline, Fence, after_all};
use crate::process::{self, lock};
use crate::queue::{Hazard, Ring};
use crate::{Error, Lost, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

/// The last writer of a resource, and its readers since.
///
/// Writing takes `&mut`, so the borrow checker does the locking. A flush covers all earlier
/// packets, so only the last ticket on each queue is kept. Most resources stay on one queue, so one
/// queue is *primary*: the one that wrote the resource or, after a write by a copy or the host, the
/// first to read it. Noting a use on the primary queue takes a plain store and no lock.
#[derive(Debug, Default)]
pub(crate) struct Usage {
    writer: Option<Fence>,
    /// A queue whose next packet is sure to run after `writer`, and to see what was written.
    primary: OnceLock<&'static Ring>,
    /// One more than the ticket of the last read on `primary`, or 0. Stored under that queue's
    /// lock.
    primary_read_end: AtomicU64,
    /// Copies that read, and the last read on each other queue.
    other_readers: Mutex<Vec<Fence>>,
    /// The uses of its parts, if it has been split or joined since it was written.
    parts: Parts,
}

impl Usage {
    #[inline]
    fn is_primary(&self, ring: &Ring) -> bool {
        self.primary
            .get()
            .is_some_and(|primary| std::ptr::eq(*primary, ring))
    }

    /// Whether a read on `ring` is sure to need no barrier packet.
    #[inline]
    pub(crate) fn read_is_ordered(&self, ring: &Ring) -> bool {
        self.is_primary(ring) || (self.writer.is_none() && self.parts.is_empty())
    }

    /// Whether a write on `ring` is sure to need no barrier packet.
    #[inline]
    pub(crate) fn write_is_ordered(&mut self, ring: &Ring) -> bool {
        self.is_primary(ring) && self.other_readers_mut().is_empty() && self.parts.is_empty()
    }

    #[inline]
    fn writer_end_on(&self, ring: &Ring) -> u64 {
        let writer = self.writer.as_ref();
        writer.and_then(|writer| writer.end_on(ring)).unwrap_or(0)
    }

    /// Notes a read by a packet. The caller holds the ring's lock, so tickets only rise.
    #[inline(always)]
    pub(crate) fn note_read(&self, ring: &'static Ring, ticket: u64) -> Hazard {
        if ring.overlaps() || !self.is_primary(ring) {
            return self.note_read_with_hazard(ring, ticket);
        }
        self.primary_read_end.store(ticket + 1, Ordering::Release);
        Hazard::default()
    }

    #[inline(never)]
    fn note_read_with_hazard(&self, ring: &'static Ring, ticket: u64) -> Hazard {
        let acquire = if self.is_primary(ring) {
            self.primary_read_end.store(ticket + 1, Ordering::Release);
            false
        } else {
            self.note_read_elsewhere(ring, ticket)
        };
        let after = (self.writer_end_on(ring)).max(self.parts.end_on(ring, Access::Read));
        Hazard { acquire, after }
    }

    /// Returns whether this is the queue's first use since the last write.
    fn note_read_elsewhere(&self, ring: &'static Ring, ticket: u64) -> bool {
        if self.primary.set(ring).is_ok() {
            self.primary_read_end.store(ticket + 1, Ordering::Release);
            return true;
        }
        let mut readers = lock(&self.other_readers);
        let fence = Fence::Packet { ring, ticket };
        let earlier = readers.iter().position(|it| it.end_on(ring).is_some());
        match earlier {
            Some(index) => readers[index] = fence,
            None => readers.push(fence),
        }
        earlier.is_none()
    }

    /// Notes a write by a packet that runs after all earlier uses on other queues and by copies.
    #[inline(always)]
    pub(crate) fn note_write(&mut self, ring: &'static Ring, ticket: u64) -> Hazard {
        if !ring.overlaps()
            && self.write_is_ordered(ring)
            && let Some(writer @ Fence::Packet { .. }) = &mut self.writer
        {
            (*writer, *self.primary_read_end.get_mut()) = (Fence::Packet { ring, ticket }, 0);
            return Hazard::default();
        }
        self.note_write_with_hazard(ring, ticket)
    }

    #[inline(never)]
    fn note_write_with_hazard(&mut self, ring: &'static Ring, ticket: u64) -> Hazard {
        let (acquire, primary_read_end) = (
            !self.is_primary(ring),
            std::mem::take(self.primary_read_end.get_mut()),
        );
        let last_read = if acquire {
            self.primary = OnceLock::from(ring);
            let mut readers = self.other_readers_mut().iter();
            readers.find_map(|it| it.end_on(ring)).unwrap_or(0)
        } else {
            primary_read_end
        };
        let mut after = self.writer_end_on(ring).max(last_read);
        if !self.parts.is_empty() {
            after = after.max(std::mem::take(&mut self.parts).end_on(ring, Access::Write));
        }
        self.writer = Some(Fence::Packet { ring, ticket });
        self.other_readers_mut().clear();
        Hazard { acquire, after }
    }

    /// Notes that `copy` writes this resource and reads `source`, after all conflicting uses.
    pub(super) fn note_copy(&mut self, source: Option<&Self>, copy: &Fence) {
        if let Some(source) = source {
            let mut readers = lock(&source.other_readers);
            // This copy runs after the one whose result it overwrites, so it replaces that one in
            // the list. Repeating a copy then does not grow the list.
            let overwritten = self.writer.as_ref().map(Fence::position);
            readers.pop_if(|last| {
                matches!(last, Fence::Copy(_)) && Some(last.position()) == overwritten
            });
            // Pruning only when the list would grow keeps the cost of a copy constant.
            if readers.len() == readers.capacity() {
                readers.retain(|it| !matches!(it, Fence::Copy(_)) || it.status() != Ok(true));
                let kept = readers.len();
                readers.reserve(kept);
            }
            readers.push(copy.clone());
        }
        *self = Self {
            writer: Some(copy.clone()),
            ..Self::default()
        };
    }

    /// Visits what must finish before `access`. `visit` runs with no lock held.
    pub(crate) fn try_for_each_conflict(
        &self,
        access: Access,
        mut visit: impl FnMut(&Fence) -> Result<()>,
    ) -> Result<()> {
        process::check_not_forked()?;
        let mut visit = |fence: &Fence| {
            visit(fence).map_err(|error| match error {
                // The fault may instead be that of the queue which was to wait.
                Error::Fault(fault) if fence.status().is_err() => fault.losing(Lost::Buffer).into(),
                other => other,
            })
        };
        let mut usages = std::iter::once(self).chain(self.parts.iter());
        usages.try_for_each(|usage| usage.visit_own(access, &mut visit))
    }

    /// Like `try_for_each_conflict`, but leaves out the parts.
    fn visit_own<E>(
        &self,
        access: Access,
        mut visit: impl FnMut(&Fence) -> Result<(), E>,
    ) -> Result<(), E> {
        self.writer.iter().try_for_each(&mut visit)?;
        if access == Access::Read {
            return Ok(());
        }
        let last_read = self.primary_read_end.load(Ordering::Acquire).checked_sub(1);
        if let Some((&ring, ticket)) = self.primary.get().zip(last_read) {
            visit(&Fence::Packet { ring, ticket })?;
        }
        let reader = |index| lock(&self.other_readers).get(index).cloned();
        (0..).map_while(reader).try_for_each(|fence| visit(&fence))
    }

    /// The work that conflicts with `access` and is not known to have succeeded.
    pub(crate) fn pending(&self, access: Access) -> Result<Vec<Fence>> {
        let mut fences = Vec::new();
        self.try_for_each_conflict(access, |fence| {
            if fence.status() != Ok(true) {
                fences.push(fence.clone());
            }
            Ok(())
        })?;
        Ok(fences)
    }

    /// For destructors: calls `free` once all work has succeeded, and otherwise leaks it.
    pub(crate) fn after_all(&self, free: impl FnOnce() + Send + 'static) {
        process::quietly(|| match self.pending(Access::Write) {
            Ok(fences) => drop(after_all(&fences, free)),
            Err(_) => std::mem::forget(free),
        });
    }

    /// Blocks until no work conflicts with `access`. To write a buffer, use `wait_to_write`.
    pub(crate) fn wait(&self, access: Access) -> Result<()> {
        self.try_for_each_conflict(access, |fence| fence.wait(Deadline::NEVER))
    }

    /// Blocks until the host may write, and makes each queue's next use acquire at system scope.
    pub(crate) fn wait_to_write(&mut self) -> Result<()> {
        self.wait(Access::Write)?;
        *self = Self::default();
        Ok(())
    }

    #[inline]
    fn other_readers_mut(&mut self) -> &mut Vec<Fence> {
        (self.other_readers.get_mut()).unwrap_or_else(PoisonError::into_inner)
    }
}
