//! A dispatch on this project's emulator, which runs it a quantum at a time, between other
//! queues' packets.

use std::sync::Arc;

use kfd_emulator::{Allocation, Device, Dispatch, Launch, Region, Status, Touch};
use kfd_sim_control::Caching;

use super::work::Work;
use super::{Gpu, Stall};
use crate::clock;
use crate::memory::{Cause, Fault, Pinned, Request};
use crate::mistakes::Mistake;
use crate::visibility::Visibility;

/// Older device libraries put only the low byte of an event's ID in an interrupt.
const PARTIAL_EVENT_IDS: u32 = 256;
const SIGNAL_EVENT_IDS: u32 = 4096;

/// Dropping it abandons the kernel, as destroying its queue does on hardware.
#[derive(Debug)]
pub struct Execution {
    dispatch: Box<Dispatch>,
    work: Work,
    started: u64,
    /// How often the fence check had been settled when it started.
    settlements: Option<u64>,
}

/// What the emulator can reach during one quantum.
struct Quantum<'a> {
    gpu: Gpu<'a>,
    memory: Pinned<'a>,
}

impl Execution {
    pub fn start(gpu: Gpu<'_>, launch: Launch, work: Work) -> Self {
        let dispatch = Box::new(Dispatch::new(launch));
        let settlements = gpu.driver.visibility.as_ref().map(Visibility::settlements);
        Self {
            dispatch,
            work,
            started: clock::system_ticks(),
            settlements,
        }
    }

    /// Runs a quantum. If the kernel has not ended, it stays in `unfinished`.
    pub(super) fn resume(
        mut self,
        gpu: Gpu<'_>,
        unfinished: &mut Option<Self>,
    ) -> Result<Work, Stall> {
        let (status, fault) = gpu.driver.as_kernel(|| {
            let memory = gpu.driver.memory.pin();
            let quantum = Quantum { gpu, memory };
            let status =
                (gpu.driver.engine).emulate(self.started, || self.dispatch.resume(&quantum));
            (status, quantum.fault(status))
        });
        let visibility = gpu.driver.visibility.as_ref();
        if let Some(visibility) = visibility.filter(|_| self.dispatch.communicates()) {
            visibility.settle();
        }
        let failure = match (status, fault) {
            (_, Some(fault)) => fault.into(),
            (Status::Error(error), _) => error.into(),
            (Status::Mistake(check), _) => {
                let report = self.dispatch.explain().unwrap_or_default();
                self.work.mistake = Some(Mistake::new(check, report));
                return Ok(self.work);
            }
            (Status::Done, _) => {
                // It may be the one that another kernel has heard from.
                if let Some(visibility) =
                    visibility.filter(|it| Some(it.settlements()) == self.settlements)
                {
                    self.work.touches = self.dispatch.footprint();
                    if self.work.touches.iter().any(|it| may_be_flag(gpu, it)) {
                        self.work.touches.clear();
                        visibility.settle();
                    }
                }
                return Ok(self.work);
            }
            _ => {
                *unfinished = Some(self);
                let is_running = status == Status::Running;
                return Err(if is_running {
                    Stall::Running
                } else {
                    Stall::Waiting
                });
            }
        };
        if !gpu.driver.config.quiet {
            self.dispatch.explain().into_iter().for_each(crate::report);
        }
        Err(failure)
    }
}

/// On some GPUs, an atomic store for the host looks like any other store.
fn may_be_flag(gpu: Gpu<'_>, Touch { bytes, writes, .. }: &Touch) -> bool {
    let is_polled = |it: Request| it.is_on_host() && it.caching != Caching::CoarseGrained;
    *writes
        && bytes.end - bytes.start <= 8
        && gpu
            .driver
            .memory
            .request_at(bytes.start)
            .is_some_and(is_polled)
}

impl Quantum<'_> {
    fn fault(&self, status: Status) -> Option<Fault> {
        let Status::Fault { address, write } = status else {
            return None;
        };
        // What follows an allocation may be mapped, but one access does not span two.
        let cause = Cause::NotMapped;
        (self.find(address, write).err()).or(Some(Fault { address, cause }))
    }

    fn find(&self, address: u64, write: bool) -> Result<Region, Fault> {
        let Gpu { driver, index, .. } = self.gpu;
        self.memory.region(driver.config, index, address, write)
    }
}

// SAFETY: the table is pinned for as long as `self` lives.
unsafe impl Device for Quantum<'_> {
    fn region(&self, address: u64, write: bool) -> Option<Region> {
        self.find(address, write).ok()
    }

    fn allocation(&self, address: u64) -> Option<Arc<Allocation>> {
        let is_mapped = || self.memory.is_allocated(address);
        Some(
            self.gpu
                .driver
                .allocations
                .nearest(address, is_mapped)?
                .allocation,
        )
    }

    fn is_touched_by_host(&self, address: u64) -> bool {
        self.gpu.driver.host_touch.is_touched(address)
    }

    /// Wakes every signal event that may be meant. A waiter checks its signal's value anyway.
    fn interrupt(&self, payload: u32) {
        let step = match payload {
            ..PARTIAL_EVENT_IDS => PARTIAL_EVENT_IDS,
            _ => SIGNAL_EVENT_IDS,
        };
        let events = (payload..SIGNAL_EVENT_IDS).step_by(step as usize);
        events.for_each(|event| self.gpu.interrupt(event));
    }
}
