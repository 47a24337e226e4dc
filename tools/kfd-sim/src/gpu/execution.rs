//! A dispatch on this project's emulator, which runs it a quantum at a time, between other
//! queues' packets.

use std::sync::Arc;

use kfd_emulator::{Allocation, Device, Dispatch, Launch, Region, Status};
use kfd_sim_control::QueueError;

use super::{Gpu, Stall};
use crate::memory::{Cause, Fault, Pinned};
use crate::visibility;

/// Older device libraries put only the low byte of an event's ID in an interrupt.
const PARTIAL_EVENT_IDS: u32 = 256;
const SIGNAL_EVENT_IDS: u32 = 4096;

/// Dropping it abandons the kernel, as destroying its queue does on hardware.
#[derive(Debug)]
pub struct Execution(Box<Dispatch>);

/// What the emulator can reach during one quantum.
struct Quantum<'a> {
    gpu: Gpu<'a>,
    memory: Pinned<'a>,
}

impl Execution {
    pub fn start(launch: Launch) -> Self {
        Self(Box::new(Dispatch::new(launch)))
    }

    /// Runs a quantum. If the kernel has not ended, it stays in `unfinished`.
    pub(super) fn resume(
        mut self,
        gpu: Gpu<'_>,
        unfinished: &mut Option<Self>,
    ) -> Result<(), Stall> {
        let memory = gpu.driver.memory.pin();
        let quantum = Quantum { gpu, memory };
        let status = gpu.driver.as_kernel(|| self.0.resume(&quantum));
        let failure = match status {
            Status::Done => return Ok(()),
            Status::Running | Status::Waiting => {
                *unfinished = Some(self);
                let is_running = status == Status::Running;
                return Err(if is_running {
                    Stall::Running
                } else {
                    Stall::Waiting
                });
            }
            Status::Error(error) => error.into(),
            Status::Mistake(_) => QueueError::Trap.into(),
            Status::Fault { address, write } => {
                // What follows an allocation may be mapped, but one access does not span two.
                let cause = Cause::NotMapped;
                let fault = quantum.find(address, write).err();
                fault.unwrap_or(Fault { address, cause }).into()
            }
        };
        // Explaining takes the dynamic loader's lock, whose holder may be waiting to allocate.
        drop(quantum);
        if !gpu.driver.config.quiet {
            self.0.explain().into_iter().for_each(crate::report);
        }
        Err(failure)
    }
}

impl Quantum<'_> {
    fn find(&self, address: u64, write: bool) -> Result<Region, Fault> {
        let Gpu { driver, index, .. } = self.gpu;
        self.memory.region(driver.config, index, address, write)
    }
}

// SAFETY: the table is pinned for as long as `self` lives.
unsafe impl Device for Quantum<'_> {
    fn region(&self, address: u64, write: bool) -> Option<Region> {
        // The emulator's own threads ask here before they touch any memory.
        visibility::set_is_device(true);
        self.find(address, write).ok()
    }

    fn allocation(&self, _: u64) -> Option<Arc<Allocation>> {
        None
    }

    fn is_touched_by_host(&self, _: u64) -> bool {
        true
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
