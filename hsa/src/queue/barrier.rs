//! Barrier packets: how a queue waits for signals, other queues and copies.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::packet::{BARRIER_WIDTH, RELEASE_SYSTEM};
use super::{Packet, Ring};
use crate::sync::{Event, Fence, Registration, announce};
use crate::{Completion, Error, Result, Signal};

/// Something that a barrier waits for: a `&Signal` to become 0, or a `&Completion` to finish.
///
/// You need to name this type only to mix the two kinds in one list.
///
/// ```
/// # let (queue, done) = (samples::queue(), samples::launch_nothing(&samples::queue()));
/// # let gate = hsa::Signal::new(0)?;
/// queue.barrier_and([hsa::Dependency::from(&gate), (&done).into()])?.wait()?;
/// assert!(done.is_done()?);
/// # Ok::<(), hsa::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Dependency<'a>(Source<'a>);

#[derive(Clone, Copy, Debug)]
enum Source<'a> {
    Signal(&'a Signal),
    Completion(&'a Completion),
}

impl<'a> From<&'a Signal> for Dependency<'a> {
    fn from(signal: &'a Signal) -> Self {
        Self(Source::Signal(signal))
    }
}

impl<'a> From<&'a Completion> for Dependency<'a> {
    fn from(completion: &'a Completion) -> Self {
        Self(Source::Completion(completion))
    }
}

impl Dependency<'_> {
    /// What to wait for, or `None` for work that has succeeded.
    fn unmet(self) -> Result<Option<Wait>> {
        match self.0 {
            Source::Signal(signal) => Ok(Some(Wait::Signal(signal.clone()))),
            Source::Completion(completion) => completion.fence()?.map_or(Ok(None), Wait::for_work),
        }
    }
}

/// One of a barrier packet's signals, which is kept until the barrier has passed.
#[derive(Clone)]
enum Wait {
    Signal(Signal),
    Work(Fence, Event),
}

impl Wait {
    /// Returns `None` if the work has succeeded. Fails if it has failed, so that the queue gets no
    /// barrier that would never pass.
    fn for_work(fence: &Fence) -> Result<Option<Self>> {
        Ok(fence.event()?.map(|event| Self::Work(fence.clone(), event)))
    }

    fn signal(&self) -> u64 {
        match self {
            Self::Signal(signal) => signal.as_raw().handle,
            Self::Work(_, event) => event.as_raw().handle,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    And,
    Or,
    /// A barrier-AND that the crate adds by itself. Nobody waits for it, so it needs no flush.
    Implicit,
}

/// Collects dependencies, and submits barrier packets for them.
pub(crate) struct Barrier {
    ring: &'static Ring,
    waits: Vec<Wait>,
}

impl Barrier {
    pub(crate) fn new(ring: &'static Ring) -> Self {
        let waits = Vec::new();
        Self { ring, waits }
    }

    pub(crate) fn all<'a>(
        ring: &'static Ring,
        dependencies: impl Iterator<Item = Dependency<'a>>,
    ) -> Result<Completion> {
        let mut barrier = Self::new(ring);
        for dependency in dependencies {
            barrier.require(dependency.unmet()?)?;
        }
        barrier.submit(Kind::And)
    }

    pub(super) fn any<'a>(
        ring: &'static Ring,
        dependencies: impl Iterator<Item = Dependency<'a>>,
    ) -> Result<Completion> {
        let mut barrier = Self::new(ring);
        let (mut met, mut failure) = (false, None);
        for (index, dependency) in dependencies.enumerate() {
            if index == BARRIER_WIDTH {
                return Err(Error::TooManyDependencies);
            }
            match dependency.unmet() {
                Ok(None) => met = true,
                Ok(Some(wait)) => barrier.waits.push(wait),
                Err(error @ Error::Fault(_)) => failure = Some(error),
                Err(error) => return Err(error),
            }
        }
        match (met, barrier.waits.len()) {
            (true, _) => Self::new(ring).submit(Kind::And),
            (false, 0) => Err(failure.unwrap_or(Error::NothingToWaitFor)),
            (false, _) => barrier.submit(Kind::Or),
        }
    }

    /// Makes later packets wait for `fence`, once [`Barrier::finish`] has been called.
    pub(crate) fn require_fence(&mut self, fence: &Fence) -> Result<()> {
        match fence.end_on(self.ring) {
            Some(_) => Ok(()),
            None => self.require(Wait::for_work(fence)?),
        }
    }

    fn require(&mut self, wait: Option<Wait>) -> Result<()> {
        let is_new = |new: &Wait| self.waits.iter().all(|old| old.signal() != new.signal());
        let Some(wait) = wait.filter(is_new) else {
            return Ok(());
        };
        if self.waits.len() == BARRIER_WIDTH {
            self.finish()?;
        }
        self.waits.push(wait);
        Ok(())
    }

    /// Submits a barrier-AND, if there is anything to wait for.
    pub(crate) fn finish(&mut self) -> Result<()> {
        match self.waits.len() {
            0 => Ok(()),
            _ => self.submit(Kind::Implicit).map(drop),
        }
    }

    fn submit(&mut self, kind: Kind) -> Result<Completion> {
        let (ring, waits) = (self.ring, std::mem::take(&mut self.waits));
        let signals = std::array::from_fn(|index| waits.get(index).map_or(0, Wait::signal));
        let packet = Packet::barrier(signals, kind == Kind::Or);
        let work = waits.iter().filter_map(|wait| match wait {
            Wait::Work(fence, _) => Some(fence),
            Wait::Signal(_) => None,
        });
        let registrations: Vec<_> = work.clone().map(Registration::new).collect::<Result<_>>()?;

        let mut slot = ring.reserve(1)?;
        if !waits.is_empty() {
            slot.flush_earlier()?;
            let alternatives = if kind == Kind::Or { waits.len() } else { 1 };
            let listeners = registrations.iter().zip(work.clone());
            stop_on_failure(ring, slot.ticket(), alternatives, listeners);
            slot.hold((waits.clone(), registrations));
        }
        // SAFETY: a barrier only reads its signals, and the ring holds them.
        unsafe {
            match kind {
                Kind::Implicit => slot.push_other(packet, false),
                Kind::And | Kind::Or => slot.push_other(packet.with(RELEASE_SYSTEM), true),
            }
        }
        let completion = slot.commit();
        // Work that failed before we registered has been announced already, so announce it again.
        (work.filter(|fence| fence.status().is_err()).cloned()).for_each(announce);
        completion
    }
}

/// Fails the ring from the barrier's `ticket` on, once `alternatives` of its dependencies have
/// failed. Failed work fires no signal, so the GPU would wait at the barrier for ever.
fn stop_on_failure<'a, 'b>(
    ring: &'static Ring,
    ticket: u64,
    alternatives: usize,
    work: impl Iterator<Item = (&'a Registration, &'b Fence)>,
) {
    let failures = Arc::new(AtomicUsize::new(0));
    for (registration, fence) in work {
        let failures = Arc::clone(&failures);
        registration.run(fence, move |outcome| {
            if let Err(fault) = outcome
                && failures.fetch_add(1, Ordering::Relaxed) + 1 == alternatives
            {
                ring.stop_at(ticket, fault);
            }
        });
    }
}
