//! A dispatch on this project's emulator, which runs it a quantum at a time, between other
//! queues' packets.

use std::mem;
use std::sync::Arc;

use kfd_emulator::{Allocation, Device, Dispatch, Launch, Region, Status};

use super::work::Work;
use super::{Gpu, Stall};
use crate::memory::{Cause, Fault, Pinned};
use crate::mistakes::Mistake;
use crate::visibility::Retired;

/// Older device libraries put only the low byte of an event's ID in an interrupt.
const PARTIAL_EVENT_IDS: u32 = 256;
const SIGNAL_EVENT_IDS: u32 = 4096;

/// Dropping it abandons the kernel, as destroying its queue does on hardware.
#[derive(Debug)]
pub struct Execution {
    dispatch: Box<Dispatch>,
    work: Work,
}

/// What the emulator can reach during one quantum.
struct Quantum<'a> {
    gpu: Gpu<'a>,
    memory: Pinned<'a>,
}

impl Execution {
    pub fn start(launch: Launch, work: Work) -> Self {
        let dispatch = Box::new(Dispatch::new(launch));
        Self { dispatch, work }
    }

    /// Runs a quantum. If the kernel has not ended, it stays in `unfinished`.
    pub(super) fn resume(
        mut self,
        gpu: Gpu<'_>,
        order: Retired,
        unfinished: &mut Option<Self>,
    ) -> Result<Work, Stall> {
        let (status, fault) = gpu.driver.as_kernel(|| {
            let memory = gpu.driver.memory.pin();
            let quantum = Quantum { gpu, memory };
            let status = self.dispatch.resume(&quantum);
            (status, quantum.fault(status))
        });
        // The memory is no longer pinned: explaining takes the dynamic loader's lock, whose holder
        // may be waiting to allocate.
        let communicated = mem::replace(&mut self.work.communicates, self.dispatch.communicates());
        let failure = match (status, fault) {
            (_, Some(fault)) => fault.into(),
            (Status::Error(error), _) => error.into(),
            (Status::Mistake(check), _) => {
                let report = self.dispatch.explain().unwrap_or_default();
                self.work.mistake = Some(Mistake::new(check, report));
                return Ok(self.work);
            }
            (Status::Done, _) => {
                self.work.touches = self.dispatch.footprint();
                return Ok(self.work);
            }
            _ => {
                if self.work.communicates && !communicated {
                    // Others may learn from it that the packets before it have ended.
                    gpu.check_fences(order.communicating(), None);
                }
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
