//! Handing copies to ROCr.

use std::sync::{Mutex, PoisonError, RwLock};

use super::Place;
use crate::call::{call, call_value};
use crate::process::lock;
use crate::sync::{BLOCKING, Event};
use crate::{Agent, DeviceKind, Error, Result, Runtime, process};

/// Whether copies record timestamps. ROCr's switch is not safe to flip while a copy is starting.
static PROFILING: RwLock<bool> = RwLock::new(false);

/// The completion signals of the copies that ROCr has been given. Those that have fired are removed
/// when the next copy starts.
static STARTED: Mutex<Vec<Event>> = Mutex::new(Vec::new());

pub(crate) fn has_unfinished_copies() -> bool {
    !lock(&STARTED).iter().all(Event::has_fired)
}

pub(crate) fn enable_copy_profiling() -> Result<()> {
    process::check_not_forked()?;
    let mut enabled = PROFILING.write().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: the lock keeps our other threads from starting copies meanwhile.
    unsafe { call!(hsa_amd_profiling_async_copy_enable(true)) }?;
    *enabled = true;
    Ok(())
}

/// Calls `start`, which must arrange for `done` to fire, and counts the copy as unfinished until it
/// does.
pub(super) fn track(done: &Event, start: impl FnOnce() -> Result<()>) -> Result<()> {
    process::check_healthy()?;
    let _profiling = PROFILING.read().unwrap_or_else(PoisonError::into_inner);
    let mut started = lock(&STARTED);
    started.retain(|event| !event.has_fired());
    start()?;
    started.push(done.clone());
    Ok(())
}

/// Runs a blocking `transfer` on our thread, then sets `done` as ROCr would: to 0, or to -1 after a
/// failure.
pub(super) fn start_on_thread(
    done: &Event,
    transfer: impl FnOnce() -> Result<()> + Send + 'static,
) -> Result<()> {
    let event = done.clone();
    track(done, || {
        BLOCKING.run(move || {
            let value = transfer().map_or(-1, |()| 0);
            // SAFETY: an event's signal is never destroyed, and a forked child lacks this thread.
            let _ = unsafe { call_value!(hsa_signal_store_screlease(event.as_raw(), value)) };
        })
    })
}

/// A copy of at least one byte: ROCr never signals the end of an empty one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Transfer {
    to: (u64, Agent),
    from: (u64, Agent),
    bytes: usize,
}

impl Transfer {
    /// Picks the two agents to name to ROCr, which picks the copy engine from them. That engine's
    /// GPU must have access to both places.
    pub(super) fn new(to: Place, from: Place, bytes: usize) -> Result<Self> {
        let reaches_both = |gpu: &Agent| to.access.contains(*gpu) && from.access.contains(*gpu);
        let owner_can_copy = |side: Place| side.host != 0 || reaches_both(&side.owner);
        let (to, from) = match (to.host, from.host) {
            (1.., 1..) => ((to.host as u64, to.owner), (from.host as u64, from.owner)),
            _ if owner_can_copy(to) && owner_can_copy(from) => {
                ((to.device, to.owner), (from.device, from.owner))
            }
            _ => {
                let gpu = Runtime::get()?.gpus().find(reaches_both);
                let gpu = gpu.ok_or(Error::NoAccess)?;
                ((to.device, gpu), (from.device, gpu))
            }
        };
        Ok(Self { to, from, bytes })
    }

    /// The GPU that copies, unless both sides are in host memory.
    pub(super) fn gpu(&self) -> Option<Agent> {
        let mut agents = [self.from.1, self.to.1].into_iter();
        agents.find(|agent| agent.kind() == DeviceKind::Gpu)
    }

    /// Whether the copy will record timestamps, if it starts from now on.
    pub(super) fn is_timed(&self) -> bool {
        // A copy within the host is on no device, and ROCr 5.2 records no times for it.
        self.gpu().is_some() && *PROFILING.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Starts the copy now.
    ///
    /// # Safety
    ///
    /// The places have the bytes and do not overlap. Until `done` fires, they and `done` stay
    /// alive, and the host neither touches the destination nor writes the source.
    pub(super) unsafe fn start(self, done: &Event) -> Result<()> {
        let pointer = |address| std::ptr::with_exposed_provenance_mut(address as usize);
        // SAFETY: the caller vouches for the memory, and `new` for the agents. An empty list of
        // dependencies must be null.
        track(done, || unsafe {
            call!(hsa_amd_memory_async_copy(
                pointer(self.to.0),
                self.to.1.as_raw(),
                pointer(self.from.0),
                self.from.1.as_raw(),
                self.bytes,
                0,
                std::ptr::null(),
                done.as_raw()
            ))
        })
    }
}
