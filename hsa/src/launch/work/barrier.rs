//! Barrier packets: how a queue waits for signals, other queues and copies.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::completion::Completion;
use super::item::{Registration, Work};
use super::job::Reliance;
use crate::binding::{FenceScope, Packet, RuntimeError, Signal, SignalRef};
use crate::launch::error::{Error, Result};
use crate::launch::ring::progress::Ring;
use crate::launch::sync::signals::PooledSignal;
use crate::launch::track::ledger::Borrower;
use crate::launch::track::ticket::Ticket;
use crate::launch::track::usage::Tracked;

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

/// One of a barrier packet's signals, which is kept until the barrier has passed.
enum Wait {
    /// A signal of the program's own.
    Program(Signal),
    /// A signal that one of our threads sets.
    Host(Signal),
    Work(Work, PooledSignal),
}

impl Wait {
    /// Returns `None` if the work has succeeded. Fails if it has failed, so that the queue gets no
    /// barrier that would never pass.
    fn for_work(work: &Work, waiter: &Ring) -> Result<Option<Self>> {
        let signal = match work {
            Work::Packet { ring, ticket } => ring.lend(*ticket, Borrower::Queues)?,
            // Such a copy's signal fires even if it fails. That is harmless only to a ring which
            // has then failed already.
            Work::Job(job) => match job.reliance().unwrap_or_default() {
                Reliance::Nothing => job.signal()?,
                Reliance::Ring(source) if source == waiter.source() => job.signal()?,
                Reliance::Ring(_) | Reliance::Several => None,
            },
        };
        match (signal, work.progress()) {
            (_, Some(outcome)) => outcome.map(|()| None).map_err(Error::from),
            (Some(signal), None) => Ok(Some(Self::Work(work.clone(), signal))),
            // No signal of its own suits, so the host passes the news on.
            (None, None) => Self::for_work(&Work::all(vec![work.clone()]), waiter),
        }
    }

    fn signal(&self) -> &SignalRef {
        match self {
            Self::Program(signal) | Self::Host(signal) => signal,
            Self::Work(_, signal) => signal,
        }
    }

    fn work(&self) -> Option<&Work> {
        match self {
            Self::Work(work, _) => Some(work),
            Self::Program(_) | Self::Host(_) => None,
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

    /// What to wait for, or `None` for work that has succeeded.
    fn unmet(&self, Dependency(source): Dependency<'_>) -> Result<Option<Wait>> {
        match source {
            Source::Signal(signal) => Ok(Some(Wait::Program(signal.clone()))),
            Source::Completion(completion) => completion
                .work()?
                .map_or(Ok(None), |work| Wait::for_work(work, self.ring)),
        }
    }

    pub(crate) fn all<'a>(
        mut self,
        dependencies: impl Iterator<Item = Dependency<'a>>,
    ) -> Result<Completion> {
        for dependency in dependencies {
            self.require(self.unmet(dependency)?)?;
        }
        self.submit(Kind::And)
    }

    pub(crate) fn any<'a>(
        mut self,
        dependencies: impl Iterator<Item = Dependency<'a>>,
    ) -> Result<Completion> {
        let (mut met, mut failed) = (false, None);
        for (index, dependency) in dependencies.enumerate() {
            if index == Packet::BARRIER_WIDTH {
                return Err(RuntimeError::TooManyDependencies.into());
            }
            if let Source::Completion(completion) = dependency.0
                && let Some(failure) = completion.work()?.and_then(Work::failure)
            {
                failed = Some(failure);
                continue;
            }
            match self.unmet(dependency) {
                Ok(None) => met = true,
                Ok(Some(wait)) => self.waits.push(wait),
                // It has failed just now.
                Err(Error::Fault(fault)) => failed = Some(self.ring.hub.health.failure(fault)),
                Err(error) => return Err(error),
            }
        }
        match (met, self.waits.len(), failed) {
            (true, ..) => Self::new(self.ring).submit(Kind::And),
            (false, 0, Some(failure)) => Err(failure.into()),
            (false, 0, None) => Err(RuntimeError::NothingToWaitFor.into()),
            (false, ..) => self.submit(Kind::Or),
        }
    }

    /// Makes later packets wait until one of our threads has `gate` set to 0.
    pub(crate) fn wait_for_host(mut self, gate: &Signal) -> Result<()> {
        self.waits.push(Wait::Host(gate.clone()));
        self.submit(Kind::And).map(drop)
    }

    /// Makes later packets wait for `work`, once [`Barrier::finish`] has been called.
    pub(crate) fn require_work(&mut self, work: &Work) -> Result<()> {
        match work.end_on(self.ring) {
            Some(_) => Ok(()),
            None => self.require(Wait::for_work(work, self.ring)?),
        }
    }

    fn require(&mut self, wait: Option<Wait>) -> Result<()> {
        let is_new = |new: &Wait| {
            self.waits
                .iter()
                .all(|old| old.signal().as_raw() != new.signal().as_raw())
        };
        let Some(wait) = wait.filter(is_new) else {
            return Ok(());
        };
        if self.waits.len() == Packet::BARRIER_WIDTH {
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
        let signals = Vec::from_iter(waits.iter().map(Wait::signal));
        let packet = match kind {
            Kind::And => Packet::barrier_and(&signals)?,
            Kind::Or => Packet::barrier_or(&signals)?,
            Kind::Implicit => Packet::barrier_and(&signals)?.with_release(FenceScope::None),
        };
        let work = Vec::from_iter(waits.iter().filter_map(Wait::work).cloned());
        let is_gated = work.len() < waits.len() || work.iter().any(Work::is_gated);

        let mut slot = ring.reserve(1)?;
        if !waits.is_empty() {
            slot.flush_earlier()?;
            if is_gated {
                slot.note_gate(waits.iter().filter_map(|wait| match wait {
                    Wait::Program(signal) => Some(signal.clone()),
                    Wait::Host(_) | Wait::Work(..) => None,
                }));
            }
            let alternatives = if kind == Kind::Or { waits.len() } else { 1 };
            let registrations = stop_on_failure(ring, slot.ticket(), alternatives, &work);
            slot.hold(Box::new(move |grave| {
                waits
                    .iter()
                    .filter_map(Wait::work)
                    .for_each(|work| work.keep_open(grave));
                grave.keep((waits, registrations));
            }));
        }
        // SAFETY: a barrier only reads its signals, and the ring holds them.
        unsafe { slot.push_other(packet, kind != Kind::Implicit) };
        let submitted = slot.commit();
        // Work that failed before we registered has been announced already, so announce it again.
        work.iter()
            .filter(|it| it.failure().is_some())
            .for_each(Work::watch);
        submitted.map(Completion::from)
    }
}

/// Fails the ring from the barrier's `ticket` on, once `alternatives` of its dependencies have
/// failed. Failed work fires no signal, so the GPU would wait at the barrier for ever.
fn stop_on_failure(
    ring: &'static Ring,
    ticket: Ticket,
    alternatives: usize,
    work: &[Work],
) -> Vec<Registration> {
    let failures = Arc::new(AtomicUsize::new(0));
    let register = |work: &Work| {
        let failures = Arc::clone(&failures);
        work.register(move |outcome| {
            if let Err(failure) = outcome
                && failures.fetch_add(1, Ordering::Relaxed) + 1 == alternatives
            {
                ring.stop_at(ticket, failure);
            }
        })
    };
    work.iter().map(register).collect()
}
