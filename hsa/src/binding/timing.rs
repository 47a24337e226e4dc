//! When work ran on the device.

use std::time::Duration;

use super::agent::Agent;
use super::call::call;
use super::clock;
use super::error::Result;
use super::signal::SignalRef;

/// When work started and ended on the device, on the clock of
/// [`Runtime::timestamp`](crate::Runtime::timestamp).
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

    /// Returns the span from the start of this work to the end of `last`.
    #[must_use]
    pub fn until(self, last: Self) -> Self {
        let end = last.end;
        Self { end, ..self }
    }

    /// Moves the start up to `earliest`.
    pub(super) fn not_before(self, earliest: Duration) -> Self {
        let (start, end) = (self.start.max(earliest), self.end.max(earliest));
        Self { start, end }
    }

    pub(super) fn from_ticks(start: u64, end: u64) -> Result<Self> {
        let (start, end) = (clock::duration(start)?, clock::duration(end)?);
        Ok(Self { start, end })
    }
}

impl Agent {
    /// Puts a reading of this GPU's own clock on that of
    /// [`Runtime::timestamp`](crate::Runtime::timestamp).
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Call`](crate::RuntimeError::Call) if the agent is no GPU.
    #[doc(alias = "hsa_amd_profiling_convert_tick_to_system_domain")]
    pub fn time_of_tick(&self, tick: u64) -> Result<Duration> {
        let (gpu, mut ticks) = (self.as_raw(), 0);
        // SAFETY: agents last.
        unsafe {
            call!(hsa_amd_profiling_convert_tick_to_system_domain(
                gpu, tick, &mut ticks
            ))
        }?;
        // A tick from before that clock's zero wraps around.
        clock::duration(ticks.cast_signed().max(0).cast_unsigned())
    }

    /// ROCr learns the rate of a GPU's clock at the first tick that is later than its own start. An
    /// earlier one, such as the 0 of work that was not profiled, would make it keep a rate of NaN.
    pub(super) fn measure_clock(&self) {
        // Other agents refuse, and have no such clock.
        let _ = self.time_of_tick(u64::MAX);
    }
}

/// # Timestamps
///
/// A GPU leaves its times in the work's completion signal. ROCr does not check that it has, so the
/// times of work that was not profiled, or has not finished, mean nothing.
impl SignalRef {
    /// The times of the packet that completed this signal, on a
    /// [profiling](crate::HardwareQueue::set_profiling) queue of `gpu`.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::NotAGpu`](crate::RuntimeError::NotAGpu) for any other agent.
    #[doc(alias = "hsa_amd_profiling_get_dispatch_time")]
    pub fn dispatch_times(&self, gpu: Agent) -> Result<Timestamps> {
        gpu.require_gpu()?;
        let mut time = hsa_sys::hsa_amd_profiling_dispatch_time_t { start: 0, end: 0 };
        // SAFETY: the signal is alive, and the agent is a GPU.
        unsafe {
            call!(hsa_amd_profiling_get_dispatch_time(
                gpu.as_raw(),
                self.as_raw(),
                &mut time
            ))
        }?;
        Timestamps::from_ticks(time.start, time.end)
    }

    /// The times of the [profiled](crate::Runtime::set_copy_profiling) copy that completed this
    /// signal.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Call`](crate::RuntimeError::Call) if no copy has had the signal.
    #[doc(alias = "hsa_amd_profiling_get_async_copy_time")]
    pub fn copy_times(&self) -> Result<Timestamps> {
        let mut time = hsa_sys::hsa_amd_profiling_async_copy_time_t { start: 0, end: 0 };
        // SAFETY: the signal is alive.
        unsafe {
            call!(hsa_amd_profiling_get_async_copy_time(
                self.as_raw(),
                &mut time
            ))
        }?;
        Timestamps::from_ticks(time.start, time.end)
    }
}
