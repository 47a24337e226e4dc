//! Memory that was dropped while the GPU used it, and allocations that wait for it.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::error::Result;
use super::ring::pool::RingPool;
use super::sync::hub::Hub;
use super::work::item::{Work, after_all};
use crate::binding::{Agent, DeviceKind, MemoryPool, RuntimeError};
use crate::common::deadline::MAX_SLEEP;
use crate::common::{contain, lock};

/// How long an allocation waits for frees that seem to be waiting for the program. The thread that
/// would let them go on may be the one that is allocating.
const PATIENCE: Duration = Duration::from_secs(1);

pub(crate) struct Frees {
    hub: &'static Hub,
    rings: &'static RingPool,
    state: Mutex<State>,
    freed: Condvar,
}

#[derive(Default)]
struct State {
    /// The owner of each dropped allocation, and the work that still uses it.
    pending: BTreeMap<u64, (DeviceOrHost, Vec<Work>)>,
    dropped: u64,
    freed: u64,
}

/// A GPU, or `None` for the host, whose pools all draw on the same memory.
type DeviceOrHost = Option<Agent>;

fn memory_of(owner: Agent) -> DeviceOrHost {
    (owner.kind() != DeviceKind::Cpu).then_some(owner)
}

impl Frees {
    pub(crate) fn new(hub: &'static Hub, rings: &'static RingPool) -> Self {
        let (state, freed) = Default::default();
        Self {
            hub,
            rings,
            state,
            freed,
        }
    }

    /// Drops `memory`, which is `owner`'s, [after all](after_all) of `users`.
    pub(crate) fn defer(
        &'static self,
        owner: Agent,
        users: Vec<Work>,
        memory: impl Send + 'static,
    ) {
        after_all(&users, self.pending(owner, users.clone(), memory));
    }

    /// Notes a free that is to come, and returns what makes it.
    pub(crate) fn pending<M: Send + 'static>(
        &'static self,
        owner: Agent,
        users: Vec<Work>,
        memory: M,
    ) -> impl FnOnce() + Send + use<M> {
        let mut state = lock(&self.state);
        state.dropped += 1;
        let number = state.dropped;
        state.pending.insert(number, (memory_of(owner), users));
        move || {
            contain(|| drop(memory));
            let mut state = lock(&self.state);
            state.pending.remove(&number);
            state.freed += 1;
            self.freed.notify_all();
        }
    }

    /// Allocates, and while there is no room, waits for pending frees that can still happen.
    pub(crate) fn allocate<T>(
        &self,
        pool: MemoryPool,
        bytes: usize,
        allocate: fn(&MemoryPool, usize) -> Result<T, RuntimeError>,
    ) -> Result<T> {
        loop {
            self.hub.health.check()?;
            let freed = lock(&self.state).freed;
            match allocate(&pool, bytes) {
                Err(RuntimeError::OutOfMemory { .. })
                    if bytes <= pool.max_allocation()? && self.wait(pool.agent(), freed)? => {}
                outcome => {
                    return outcome.or_else(|error| self.hub.health.check().and(Err(error.into())));
                }
            }
        }
    }

    /// Waits until the count of frees is past `freed`. Returns false if that may never help.
    fn wait(&self, owner: Agent, freed: u64) -> Result<bool> {
        let mut last_hope = Instant::now();
        while last_hope.elapsed() < PATIENCE {
            self.hub.health.check()?;
            let state = lock(&self.state);
            let pending = state.pending.values().filter(|it| it.0 == memory_of(owner));
            let pending = Vec::from_iter(pending.map(|it| it.1.clone()));
            if state.freed != freed || pending.is_empty() {
                return Ok(state.freed != freed);
            }
            drop(
                self.freed
                    .wait_timeout(state, MAX_SLEEP)
                    .unwrap_or_else(PoisonError::into_inner),
            );
            // Without users, it waits for a destructor of the program's.
            let mut on_gpus = pending.iter().filter(|users| !users.is_empty());
            let has_closed_gate = self.rings.has_closed_gate();
            if on_gpus.any(|users| !(has_closed_gate && users.iter().any(Work::is_gated))) {
                last_hope = Instant::now();
            }
        }
        Ok(false)
    }
}
