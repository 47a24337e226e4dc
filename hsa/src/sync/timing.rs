//! When work ran on the device.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use hsa_sys::hsa_signal_t;

use super::Event;
use super::event::{create_without_interrupt, value_of};
use crate::call::call;
use crate::{Agent, Result, Runtime, process};

/// When work started and ended on the device, on the clock of [`Runtime::timestamp`].
///
/// ```
/// # let queue = samples::gpu().queue().profiling(true).build()?;
/// # let (start, done) = (std::time::Instant::now(), samples::launch_nothing(&queue));
/// let on_the_gpu = done.timestamps()?.elapsed();
/// assert!(on_the_gpu <= start.elapsed());
/// # Ok::<(), hsa::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(
    alias = "hsa_amd_profiling_dispatch_time_t",
    alias = "hsa_amd_profiling_async_copy_time_t"
)]
pub struct Timestamps {
    start: Duration,
    end: Duration,
}

impl Timestamps {
    /// Returns when the work started.
    pub fn start(&self) -> Duration {
        self.start
    }

    /// Returns when the work ended.
    pub fn end(&self) -> Duration {
        self.end
    }

    /// Returns how long the work took.
    #[doc(alias = "hipEventElapsedTime")]
    pub fn elapsed(&self) -> Duration {
        self.end.saturating_sub(self.start)
    }

    fn from_ticks(start: u64, end: u64) -> Result<Self> {
        let runtime = Runtime::get()?;
        Ok(Self {
            start: runtime.duration(start),
            end: runtime.duration(end),
        })
    }

    /// `done` belongs to a profiled copy that has finished.
    pub(super) fn of_copy(done: &Event) -> Result<Self> {
        let mut time = hsa_sys::hsa_amd_profiling_async_copy_time_t { start: 0, end: 0 };
        let signal = done.as_raw();
        // SAFETY: an event's signal is never destroyed.
        unsafe { call!(hsa_amd_profiling_get_async_copy_time(signal, &mut time)) }?;
        Self::from_ticks(time.start, time.end)
    }
}

/// The completion signal of a profiled packet, where the GPU writes its times.
///
/// Nothing waits on it, so it has no interrupt, and a program can hold any number.
#[derive(Clone, Debug)]
pub(crate) struct Stopwatch(Arc<Owned>);

#[derive(Debug)]
struct Owned {
    raw: hsa_signal_t,
    gpu: Agent,
}

impl Stopwatch {
    pub(crate) fn new(gpu: Agent) -> Result<Self> {
        create_without_interrupt().map(|raw| Self(Arc::new(Owned { raw, gpu })))
    }

    pub(crate) fn as_raw(&self) -> hsa_signal_t {
        self.0.raw
    }

    /// Prepares it for another packet. Returns false if a completion still holds it.
    pub(crate) fn try_reset(&mut self) -> bool {
        // SAFETY: the signal is alive, and queues refuse a forked child.
        let value = Arc::get_mut(&mut self.0).map(|owned| unsafe { value_of(owned.raw) });
        value.map(|it| it.store(1, Ordering::Relaxed)).is_some()
    }

    /// The time from the start of this packet to the end of `last`. Both have finished.
    pub(super) fn until(&self, last: &Self) -> Result<Timestamps> {
        Timestamps::from_ticks(self.ticks()?.start, last.ticks()?.end)
    }

    fn ticks(&self) -> Result<hsa_sys::hsa_amd_profiling_dispatch_time_t> {
        let mut time = hsa_sys::hsa_amd_profiling_dispatch_time_t { start: 0, end: 0 };
        let (gpu, raw) = (self.0.gpu.as_raw(), self.0.raw);
        // SAFETY: the signal is alive, and belongs to a packet of that GPU.
        unsafe { call!(hsa_amd_profiling_get_dispatch_time(gpu, raw, &mut time)) }?;
        Ok(time)
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        if process::may_free() {
            // SAFETY: its queue holds a clone until the packet has finished.
            let _ = unsafe { call!(hsa_signal_destroy(self.raw)) };
        }
    }
}
