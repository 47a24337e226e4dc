//! A ring's hardware queue, and the memory that goes with it.

use std::sync::atomic::Ordering;

use super::kernargs::Kernargs;
use super::settings::RingSettings;
use crate::binding::{Address, Agent, HardwareQueue, PacketWriter, Signal, Status};
use crate::launch::error::Result;
use crate::launch::pools::Pools;
use crate::launch::track::ticket::Ticket;

/// What a hardware queue is made for. A later `Queue` can reuse one of the same kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RingKind {
    pub(crate) gpu: Agent,
    /// How many tickets can be unfinished at once: a power of two.
    pub(crate) size: u32,
    pub(crate) profiling: bool,
}

/// The constants of a hardware queue, some of which kernels take as hidden arguments.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct QueueFacts {
    pub(crate) address: Address,
    pub(crate) apertures: [u32; 2],
    pub(crate) slots: u32,
}

pub(super) struct Hardware {
    pub(super) writer: PacketWriter,
    pub(super) kernargs: Kernargs,
    /// On a profiling queue, the completion signals of the last `size` tickets, where the GPU
    /// writes their times. Nothing waits on them, so they have no interrupts.
    stopwatches: Box<[Signal]>,
    /// Whether it still takes one of the driver's queues.
    pub(super) is_active: bool,
}

impl Hardware {
    pub(super) fn new(
        kind: RingKind,
        pools: &Pools,
        on_error: impl Fn(Status) + Send + Sync + 'static,
    ) -> Result<Self> {
        let RingKind {
            gpu,
            size,
            profiling,
        } = kind;
        let pool = pools.kernargs(gpu)?;
        let kernargs = Kernargs::new(gpu, pool, size as usize, Kernargs::FIRST_STRIDE)?;
        let stopwatches = (0..size)
            .filter(|_| profiling)
            .map(|_| Signal::without_interrupt(1));
        let stopwatches = stopwatches.collect::<Result<_, _>>()?;
        // Twice the slots, so that flushes do not count against the size.
        let mut queue = HardwareQueue::new(gpu, (2 * size).min(gpu.max_queue_size()?), on_error)?;
        if profiling {
            queue.set_profiling(true)?;
        }
        Ok(Self {
            writer: PacketWriter::new(queue)?,
            kernargs,
            stopwatches,
            is_active: true,
        })
    }

    pub(super) fn facts(&self) -> QueueFacts {
        QueueFacts {
            address: Address::of(self.writer.as_raw()),
            apertures: self.writer.apertures(),
            slots: self.writer.size(),
        }
    }

    /// Changes the settings of an idle queue.
    pub(super) fn configured(mut self, kind: RingKind, settings: &RingSettings) -> Result<Self> {
        let mut queue = self.writer.into_inner();
        queue.set_priority(settings.priority)?;
        queue.set_cu_mask(settings.cu_mask.as_deref().unwrap_or_default())?;
        queue.set_profiling(kind.profiling)?;
        self.writer = PacketWriter::new(queue)?;
        Ok(self)
    }

    /// Gives the driver's queue back. Returns whether the GPU is sure to be done with it.
    ///
    /// # Safety
    ///
    /// As for [`HardwareQueue::inactivate`].
    pub(super) unsafe fn inactivate(&mut self) -> bool {
        // SAFETY: the conditions are the same.
        self.is_active = self.is_active && unsafe { self.writer.inactivate() }.is_err();
        !self.is_active
    }

    #[inline]
    pub(super) fn stopwatch(&self, ticket: Ticket) -> Option<&Signal> {
        let count = self.stopwatches.len();
        (count > 0).then(|| &self.stopwatches[ticket.index_in(count)])
    }

    /// Gives `count` tickets stopwatches that no completion holds.
    #[cold]
    pub(super) fn reset_stopwatches(&mut self, first: Ticket, count: u64) -> Result<()> {
        for ticket in (0..count).map(|index| first + index) {
            let stopwatch = &mut self.stopwatches[ticket.index_in(self.stopwatches.len())];
            if stopwatch.is_unique() {
                stopwatch.silent_store(1, Ordering::Relaxed)?;
            } else {
                *stopwatch = Signal::without_interrupt(1)?;
            }
        }
        Ok(())
    }
}
