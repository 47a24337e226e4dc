//! What `grid.sync()` needs of the host: a counter, and the GPU to itself.
//!
//! HIP runs cooperative launches on one shared queue, whose errors abort the process. Ours stay on
//! their own queues, and take turns.

use std::sync::MutexGuard;
use std::sync::atomic::Ordering;

use crate::binding::{Address, Agent, Signal};
use crate::launch::context::Context;
use crate::launch::error::Result;
use crate::launch::memory::buffer::Buffer;
use crate::launch::ring::progress::Ring;
use crate::launch::track::ticket::Ticket;
use crate::launch::track::usage::Tracked;
use crate::launch::work::barrier::Barrier;
use crate::launch::work::item::{Work, after_all};

/// The device library's record of a launch, in a cache line. For one GPU, all of it starts as zero
/// but the number of work-groups.
type Record = [u32; 16];
const GROUPS: usize = 10;

/// No grid has more work-groups than the GPU holds waves, and the barrier counts in 16 bits.
pub(crate) fn max_groups(gpu: Agent) -> Result<u32> {
    Ok((gpu.compute_units()? * gpu.max_waves_per_compute_unit()?).min(u16::MAX.into()))
}

/// One queue's records, one for each number of work-groups. A barrier that has passed leaves its
/// counter ready for the next, so the host never writes them again.
pub(super) struct Records(Buffer<Record>);

impl Records {
    pub(super) fn new(gpu: Agent) -> Result<Self> {
        let record = |groups| std::array::from_fn(|word| if word == GROUPS { groups } else { 0 });
        gpu.upload(&Vec::from_iter((0..=max_groups(gpu)?).map(record)))
            .map(Self)
    }

    pub(super) fn address(&self, groups: u64) -> Result<Address> {
        let groups = groups as usize;
        Ok(self.0.slice(groups..=groups)?.address())
    }
}

/// The right to submit a GPU's next cooperative launch. Two that ran at once could each hold a part
/// of the GPU, and wait for the rest.
pub(super) struct Turn {
    ring: &'static Ring,
    earlier: MutexGuard<'static, Vec<Work>>,
}

impl Turn {
    /// Makes the ring's later packets wait for those launches on other rings.
    pub(super) fn take(ring: &'static Ring) -> Result<Self> {
        let mut earlier = Context::get()?.cooperative_launches(ring.kind.gpu);
        earlier.retain(|work| work.progress().is_none());
        let others = Vec::from_iter(
            earlier
                .iter()
                .filter(|it| it.end_on(ring).is_none())
                .cloned(),
        );
        if !others.is_empty() {
            // Through the host, so that their failure is not this queue's.
            let gate = Signal::new(1)?;
            Barrier::new(ring).wait_for_host(&gate)?;
            after_all(&others, move || drop(gate.store(0, Ordering::Release)));
        }
        Ok(Self { ring, earlier })
    }

    pub(super) fn note(&mut self, ticket: Ticket) {
        self.earlier.retain(|it| it.end_on(self.ring).is_none());
        self.earlier.push(Work::packet(self.ring, ticket));
    }
}
