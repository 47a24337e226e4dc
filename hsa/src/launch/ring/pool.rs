//! The process's rings: giving a `Queue` one, and giving hardware queues back.
//!
//! Where ROCr cannot soundly destroy a queue, that of a dropped `Queue` is kept for the next one.
//! It is given up, and ROCr's memory for it leaked, only if it has failed or its place is needed.

use std::sync::Mutex;
use std::sync::atomic::Ordering;
use std::thread::{self, Thread};
use std::time::Duration;

use once_cell::sync::OnceCell;

use super::hardware::{Hardware, QueueFacts, RingKind};
use super::progress::Ring;
use super::quiet::LOOK_INTERVAL;
use super::settings::RingSettings;
use crate::binding::Agent;
use crate::common::deadline::Deadline;
use crate::common::lock;
use crate::launch::error::{Error, Result};
use crate::launch::pools::Pools;
use crate::launch::sync::hub::Hub;
use crate::launch::sync::worker::spawn;
use crate::launch::track::order::Order;
use crate::launch::track::ticket::Ticket;

/// The driver gives a process 127 queues on most GPUs, and ROCr and HIP need some. Debian's ROCr
/// 7.2 aborts when the driver refuses one, so we refuse first.
const MAX_QUEUES: usize = 100;
/// With this many dropped queues of the right kind still busy, a new one waits for the oldest.
const MAX_DRAINING: usize = 8;
/// How long that wait can last, for each busy queue. It must end, since the queues may be waiting
/// for the thread that is creating the new one.
const DRAIN_TIMEOUT: Duration = Duration::from_millis(50);

pub(crate) struct RingPool {
    hub: &'static Hub,
    pools: &'static Pools,
    rings: Mutex<Vec<Entry>>,
    /// Lets one thread at a time count the hardware queues, and add one.
    turn: Mutex<()>,
    watcher: OnceCell<Thread>,
}

struct Entry {
    ring: &'static Ring,
    owner: Owner,
}

#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Queue,
    /// It may still be running its last owner's packets.
    Nobody,
    /// Likewise, and a wait for those has timed out.
    Overdue,
}

/// What a ring without an owner is good for.
#[derive(Clone, Copy, PartialEq)]
enum Fitness {
    Busy,
    /// It is idle, and has a hardware queue.
    Spare,
    /// It is idle, and has none.
    Bare,
    /// It has failed, and its hardware queue has stopped.
    Dead,
}

impl Ring {
    fn fitness(&self) -> Fitness {
        let state = &mut *lock(&self.state);
        let end = self.retire(state);
        let is_settled = end
            .previous()
            .is_none_or(|last| self.epilogue.is_settled(last));
        match &state.stop {
            Some(stop) if stop.open.is_none() => Fitness::Dead,
            None if !state.ledger.is_busy() && is_settled && state.hardware.is_some() => {
                Fitness::Spare
            }
            None if !state.ledger.is_busy() && is_settled => Fitness::Bare,
            _ => Fitness::Busy,
        }
    }

    fn is_active(&self) -> bool {
        lock(&self.state)
            .hardware
            .as_ref()
            .is_some_and(|it| it.is_active)
    }

    /// The ring is spare or dead.
    fn give_back(&self) {
        let Some(mut hardware) = lock(&self.state).hardware.take() else {
            return;
        };
        // SAFETY: the queue is idle or has been stopped, and no ring has it any more.
        unsafe { hardware.inactivate() };
        // Destroying it waits for ROCr's handler thread, after a fault for ever.
        let _ = self.hub.blocking.spawn(|| drop(hardware));
    }

    /// Readies an idle ring for a new `Queue`.
    fn equip(&'static self, pools: &Pools, settings: &RingSettings) -> Result<QueueFacts> {
        let is_always_stale = self.kind.gpu.target()?.caches_fine_grained_memory();
        let order = Order::new(self.kind.size, is_always_stale);
        let mut spare = lock(&self.state).hardware.take();
        if self
            .is_exposed
            .swap(settings.change_hardware(), Ordering::Relaxed)
        {
            spare = spare.and_then(|hardware| {
                hardware
                    .configured(self.kind, &RingSettings::default())
                    .ok()
            });
        }
        let create = || Hardware::new(self.kind, pools, |status| self.on_error(status));
        let mut hardware = spare.map_or_else(create, Ok)?;
        if settings.change_hardware() {
            hardware = hardware.configured(self.kind, settings)?;
        }
        let (facts, state) = (hardware.facts(), &mut *lock(&self.state));
        self.overlaps.store(settings.overlap, Ordering::Relaxed);
        self.is_masked
            .store(settings.is_masked(), Ordering::Relaxed);
        self.epilogue.take_assertion();
        (state.hardware, state.order, state.room_until) = (Some(hardware), order, Ticket::FIRST);
        state.ledger.flush_next();
        Ok(facts)
    }
}

impl RingPool {
    pub(crate) fn new(hub: &'static Hub, pools: &'static Pools) -> Self {
        let (rings, turn, watcher) = Default::default();
        Self {
            hub,
            pools,
            rings,
            turn,
            watcher,
        }
    }

    pub(crate) fn acquire(
        &'static self,
        kind: RingKind,
        settings: &RingSettings,
    ) -> Result<(&'static Ring, QueueFacts)> {
        let watcher = self
            .watcher
            .get_or_try_init(|| spawn("hsa-flush", || self.flush_quiet_rings()))?;
        loop {
            self.hub.health.check()?;
            let turn = lock(&self.turn);
            self.reap();
            let draining = match self.choose(kind, watcher)? {
                Ok(ring) => {
                    return ring
                        .equip(self.pools, settings)
                        .map(|facts| (ring, facts))
                        .inspect_err(|_| self.set_owner(ring, Owner::Nobody));
                }
                Err(draining) => draining,
            };
            drop(turn);
            if !self.wait_for(draining[0], DRAIN_TIMEOUT * draining.len() as u32)? {
                let mut rings = lock(&self.rings);
                let late = rings
                    .iter_mut()
                    .filter(|it| it.owner == Owner::Nobody && draining.contains(&it.ring));
                late.for_each(|it| it.owner = Owner::Overdue);
            }
        }
    }

    /// Takes a ring that has a hardware queue or may get one, or returns some to wait for.
    fn choose(
        &self,
        kind: RingKind,
        watcher: &Thread,
    ) -> Result<Result<&'static Ring, Vec<&'static Ring>>> {
        let mut rings = lock(&self.rings);
        let unowned = rings
            .iter()
            .filter(|it| it.owner != Owner::Queue && it.ring.kind.gpu == kind.gpu);
        let unowned = Vec::from_iter(unowned.map(|it| (it.ring, it.owner, it.ring.fitness())));
        let find = |wanted, any_kind| {
            let mut suitable = unowned.iter().filter(|it| any_kind || it.0.kind == kind);
            suitable.rfind(|it| it.2 == wanted).map(|it| it.0)
        };
        let busy = |owner, any_kind| {
            let all = unowned
                .iter()
                .filter(|it| (it.1, it.2) == (owner, Fitness::Busy));
            Vec::from_iter(
                all.map(|it| it.0)
                    .filter(|ring| any_kind || ring.kind == kind),
            )
        };
        let spare = find(Fitness::Spare, false);
        if spare.is_none() {
            // Each timeout doubles the number that may be busy, so stuck queues cause few timeouts.
            let draining = busy(Owner::Nobody, false);
            if draining.len() >= MAX_DRAINING.max(busy(Owner::Overdue, false).len()) {
                return Ok(Err(draining));
            }
            let active = rings
                .iter()
                .filter(|it| it.ring.kind.gpu == kind.gpu && it.ring.is_active());
            if active.count() >= MAX_QUEUES {
                match (find(Fitness::Spare, true), busy(Owner::Nobody, true)) {
                    (Some(other), _) => other.give_back(),
                    (None, none) if none.is_empty() => {
                        return Err(Error::TooManyQueues { limit: MAX_QUEUES });
                    }
                    (None, draining) => return Ok(Err(draining)),
                }
            }
        }
        let new = || &*Box::leak(Box::new(Ring::new(self.hub, kind, watcher.clone())));
        let ring = spare
            .or_else(|| find(Fitness::Bare, false))
            .unwrap_or_else(new);
        rings.retain(|it| it.ring != ring);
        rings.push(Entry {
            ring,
            owner: Owner::Queue,
        });
        Ok(Ok(ring))
    }

    /// Returns whether the ring has stopped being busy in time.
    fn wait_for(&self, ring: &Ring, timeout: Duration) -> Result<bool> {
        let deadline = Deadline::after(timeout);
        while ring.fitness() == Fitness::Busy {
            self.hub.health.check()?;
            let Some(most) = deadline.next_sleep() else {
                return Ok(false);
            };
            match ring
                .last_ticket()
                .map(|last| ring.signal(last))
                .transpose()?
                .flatten()
            {
                Some(signal) => signal.sleep(most),
                None => thread::sleep(most.min(Duration::from_millis(1))),
            }
        }
        Ok(true)
    }

    fn set_owner(&self, ring: &Ring, owner: Owner) {
        lock(&self.rings)
            .iter_mut()
            .filter(|it| it.ring == ring)
            .for_each(|it| it.owner = owner);
    }

    /// The caller then has [`RingPool::reap`] called, once the ring's work has ended.
    pub(crate) fn release(&self, ring: &Ring) {
        ring.epilogue.close(lock(&ring.state).ledger.next());
        self.set_owner(ring, Owner::Nobody);
    }

    /// Gives back the hardware queues that are not worth keeping.
    pub(crate) fn reap(&self) {
        let keeps_spares = !self.pools.runtime.release().destroys_queues();
        lock(&self.rings).retain(|Entry { ring, owner }| {
            let fitness = (*owner != Owner::Queue).then(|| ring.fitness());
            if fitness == Some(Fitness::Dead) || (fitness == Some(Fitness::Spare) && !keeps_spares)
            {
                ring.give_back();
            }
            fitness != Some(Fitness::Dead)
        });
    }

    /// Whether a packet of ours may be running on `gpu`, or on any GPU if that is `None`.
    pub(crate) fn has_unfinished_work(&self, gpu: Option<Agent>) -> bool {
        let is_there = |ring: &Ring| gpu.is_none_or(|gpu| gpu == ring.kind.gpu);
        lock(&self.rings)
            .iter()
            .any(|it| is_there(it.ring) && it.ring.may_fault())
    }

    /// The kernels that a fault of `gpu`, or of any GPU, may have come from.
    pub(crate) fn kernels_in_flight(&self, gpu: Option<Agent>) -> Vec<String> {
        let rings = lock(&self.rings);
        let there = (rings.iter().map(|it| it.ring))
            .filter(|ring| gpu.is_none_or(|gpu| gpu == ring.kind.gpu) && ring.may_fault());
        there.flat_map(Ring::kernels_in_flight).collect()
    }

    /// Whether any barrier waits for the program to change a signal of its own.
    pub(crate) fn has_closed_gate(&self) -> bool {
        lock(&self.rings).iter().any(|it| it.ring.has_closed_gate())
    }

    fn flush_quiet_rings(&self) {
        loop {
            let watched = lock(&self.rings)
                .iter()
                .filter(|it| it.ring.flush_if_quiet())
                .count();
            if watched == 0 {
                thread::park();
            }
            thread::sleep(LOOK_INTERVAL);
        }
    }
}
