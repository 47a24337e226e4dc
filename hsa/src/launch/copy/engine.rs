//! Handing copies to ROCr, with the signals that they wait for.
//!
//! An engine runs its copies in order, and the whole process shares it. So it is given only signals
//! that are sure to fire without the host's help. If their work fails, we fire them.

use std::sync::Mutex;

use super::place::Place;
use crate::binding::{Address, Agent, AsyncCopy, RuntimeError, SignalRef};
use crate::common::deadline::MAX_SLEEP;
use crate::common::lock;
use crate::launch::error::Result;
use crate::launch::error::buffer::BufferProblem;
use crate::launch::error::fault::Fault;
use crate::launch::pools::Pools;
use crate::launch::sync::hub::Hub;
use crate::launch::sync::signals::PooledSignal;
use crate::launch::track::ledger::Borrower;
use crate::launch::track::usage::Tracked;
use crate::launch::work::item::Work;
use crate::launch::work::job::{OnEngine, Reliance};

pub(crate) struct Engines {
    pub(crate) hub: &'static Hub,
    pub(crate) pools: &'static Pools,
    /// Each copy's own signal, and those that it waits for. The ones that have ended are removed
    /// when the next copy starts.
    started: Mutex<Vec<(PooledSignal, Vec<PooledSignal>)>>,
}

/// Work that an engine can wait for by itself.
#[derive(Default)]
pub(crate) struct Chain {
    signals: Vec<PooledSignal>,
    work: Vec<Work>,
    reliance: Reliance,
}

impl Chain {
    /// Returns `None` if the host must wait for any of `earlier`.
    pub(crate) fn after(earlier: &[Work]) -> Option<Self> {
        let mut chain = Self::default();
        for work in earlier.iter().filter(|work| !work.has_succeeded()) {
            let (reliance, signal) = match work {
                Work::Packet { ring, ticket } => (
                    Reliance::Ring(ring.source()),
                    ring.lend(*ticket, Borrower::Copies),
                ),
                Work::Job(job) => (
                    job.reliance().unwrap_or(Reliance::Several),
                    job.reliance().map_or(Ok(None), |_| job.signal()),
                ),
            };
            match signal.ok()? {
                Some(signal) => chain.signals.push(signal),
                None if work.has_succeeded() => continue,
                None => return None,
            }
            chain.work.push(work.clone());
            chain.reliance = chain.reliance.and(reliance);
        }
        Some(chain)
    }

    pub(crate) fn into_state(self) -> OnEngine {
        let Self { work, reliance, .. } = self;
        let earlier_failure = Box::new(move || work.iter().find_map(Work::failure));
        OnEngine {
            reliance,
            earlier_failure,
        }
    }
}

impl Engines {
    pub(crate) fn new(hub: &'static Hub, pools: &'static Pools) -> Self {
        let started = Mutex::default();
        Self {
            hub,
            pools,
            started,
        }
    }

    pub(crate) fn has_unfinished_copies(&self) -> bool {
        !lock(&self.started).iter().all(|(done, _)| done.has_fired())
    }

    /// Picks the two agents to name to ROCr, which picks the copy engine from them. That engine's
    /// GPU must have access to both places.
    pub(crate) fn plan(&self, to: Place, from: Place, bytes: usize) -> Result<AsyncCopy> {
        let reaches_both = |gpu: &Agent| to.access.contains(*gpu) && from.access.contains(*gpu);
        let owner_can_copy = |side: Place| side.host != 0 || reaches_both(&side.owner);
        let (to, from) = match (to.host_ptr(), from.host_ptr()) {
            (Some(into), Some(out)) => (
                (Address::of(into), to.owner),
                (Address::of(out), from.owner),
            ),
            _ if owner_can_copy(to) && owner_can_copy(from) => {
                ((to.device, to.owner), (from.device, from.owner))
            }
            _ => {
                let gpu = self.pools.members(to.access).find(reaches_both);
                let gpu = gpu.ok_or(BufferProblem::NoAccess)?;
                ((to.device, gpu), (from.device, gpu))
            }
        };
        Ok(AsyncCopy { to, from, bytes })
    }

    /// Calls `start`, which gives ROCr a copy, and keeps its signals until it has ended.
    pub(crate) fn track(
        &self,
        chain: &Chain,
        done: &PooledSignal,
        start: impl FnOnce(&[&SignalRef]) -> Result<(), RuntimeError>,
    ) -> Result<()> {
        self.hub.health.check()?;
        // The copy can fault before `start` returns, and must be known as ours by then.
        let mut started = lock(&self.started);
        started.retain(|(done, _)| !done.has_fired());
        started.push((done.clone(), chain.signals.clone()));
        // ROCr blocks while its engine is full.
        drop(started);
        let after = Vec::from_iter(chain.signals.iter().map(|signal| &**signal));
        let forget = |_: &_| lock(&self.started).retain(|it| it.0.as_raw() != done.as_raw());
        Ok(start(&after).inspect_err(forget)?)
    }

    /// Starts a copy that the caller will wait for.
    ///
    /// # Safety
    ///
    /// The places have the bytes, at least one, and do not overlap. Until the signal fires they
    /// stay alive, and the host neither touches the destination nor writes the source.
    pub(crate) unsafe fn start(
        &self,
        to: Place,
        from: Place,
        bytes: usize,
        chain: &Chain,
    ) -> Result<PooledSignal> {
        let (copy, done) = (self.plan(to, from, bytes)?, self.hub.signals.take()?);
        // SAFETY: the caller vouches for the memory, and `track` keeps the signals.
        self.track(chain, &done, |after| unsafe { copy.start(after, &done) })?;
        Ok(done)
    }

    /// Sleeps until such a copy has ended. It has, too, if this fails with [`Fault::Copy`].
    pub(crate) fn wait(&self, done: &PooledSignal) -> Result<()> {
        while !done.has_fired() {
            self.hub.health.check()?;
            done.sleep(MAX_SLEEP);
        }
        self.hub.note_outside_write();
        if done.is_negative() {
            return Err(Fault::Copy.into());
        }
        Ok(())
    }
}
