//! A dispatch on this project's emulator, which runs it a quantum at a time, between other
//! queues' packets.

use std::ffi::c_void;

use kfd_sim_control::executor::{Bus, Device, Executor, Launch, Region, Status, Text};

use super::{Gpu, Stall};
use crate::memory::{Cause, Fault, Pinned};
use crate::visibility;

/// Older device libraries put only the low byte of an event's ID in an interrupt.
const PARTIAL_EVENT_IDS: u32 = 256;
const SIGNAL_EVENT_IDS: u32 = 4096;

/// Dropping it abandons the kernel, as destroying its queue does on hardware.
#[derive(Debug)]
pub struct Execution {
    executor: &'static Executor,
    dispatch: *mut c_void,
    reports: bool,
}

// SAFETY: the emulator lets any thread use a dispatch, one at a time.
unsafe impl Send for Execution {}

/// What the emulator can reach during one quantum.
struct Quantum<'a> {
    gpu: Gpu<'a>,
    memory: Pinned<'a>,
}

impl Execution {
    pub fn start(executor: &'static Executor, launch: &Launch, kernel: &str) -> Self {
        Self {
            executor,
            dispatch: (executor.start)(launch, Text::new(kernel.as_bytes())),
            reports: false,
        }
    }

    /// Runs a quantum. If the kernel has not ended, it stays in `unfinished`.
    pub(super) fn resume(
        mut self,
        gpu: Gpu<'_>,
        unfinished: &mut Option<Self>,
    ) -> Result<(), Stall> {
        let memory = gpu.driver.memory.pin();
        let quantum = Quantum { gpu, memory };
        // SAFETY: the dispatch is this executor's, and has not been finished.
        let resume = || unsafe { (self.executor.resume)(self.dispatch, &Bus::new(&quantum)) };
        let status = gpu.driver.as_kernel(resume);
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
            Status::Fault { address, write } => {
                // What follows an allocation may be mapped, but one access does not span two.
                let cause = Cause::NotMapped;
                let fault = quantum.find(address, write).err();
                fault.unwrap_or(Fault { address, cause }).into()
            }
        };
        // Explaining takes the dynamic loader's lock, whose holder may be waiting to allocate.
        drop(quantum);
        self.reports = !gpu.driver.config.quiet;
        Err(failure)
    }
}

impl Drop for Execution {
    fn drop(&mut self) {
        extern "C" fn report(message: Text<'_>) {
            crate::report(String::from_utf8_lossy(message.get()));
        }
        // SAFETY: the dispatch is this executor's, and is not used again.
        unsafe { (self.executor.finish)(self.dispatch, self.reports.then_some(report)) };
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
