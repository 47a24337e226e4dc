//! The signals that the GPU completes in place of the program's, and leaves its times in.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;
use std::{mem, ptr, thread};

use hsa_sys::{HSA_STATUS_SUCCESS, hsa_signal_t};

use crate::binding::lease::{self, Running};
use crate::binding::signal::SignalRef;
use crate::binding::table::call_value;
use crate::common::lock;

/// How many of the process's 4,096 interrupts stand-ins may take.
const MAX_INTERRUPTS: usize = 256;

/// A signal whose value is 1 until its work has ended.
#[derive(Clone, Copy)]
pub(super) struct StandIn {
    pub(super) signal: &'static SignalRef,
    has_interrupt: bool,
}

impl StandIn {
    pub(super) fn value(self) -> i64 {
        self.signal.load(Ordering::Acquire).unwrap_or(1)
    }

    pub(super) fn has_fired(self) -> bool {
        self.value() < 1
    }
}

/// The stand-ins of one start of the runtime.
#[derive(Default)]
pub(super) struct StandIns {
    /// Those without an interrupt, and those with.
    free: [Mutex<Vec<StandIn>>; 2],
    interrupts: AtomicUsize,
    is_stopped: AtomicBool,
}

impl StandIns {
    /// Returns `None` if ROCr has no memory for a signal.
    pub(super) fn take(&self, is_awaited: bool) -> Option<StandIn> {
        if let Some(free) = lock(&self.free[usize::from(is_awaited)]).pop() {
            return Some(free);
        }
        let one_more = |count| (count < MAX_INTERRUPTS).then_some(count + 1);
        let order = Ordering::Relaxed;
        if is_awaited && (self.interrupts.fetch_update(order, order, one_more)).is_err() {
            return self.take(false);
        }
        let gpu_only = hsa_sys::HSA_AMD_SIGNAL_AMD_GPU_ONLY.0.into();
        let (attributes, mut raw) = (if is_awaited { 0 } else { gpu_only }, Default::default());
        // SAFETY: the list of consumers may be empty. The program is in a call, so ROCr runs.
        let status = unsafe {
            call_value!(hsa_amd_signal_create(
                1,
                0,
                ptr::null(),
                attributes,
                &mut raw
            ))
        };
        (status.ok()? == HSA_STATUS_SUCCESS).then(|| StandIn {
            // SAFETY: it lives until the runtime stops, after which `enter` keeps our threads away.
            signal: unsafe { SignalRef::from_raw(raw) },
            has_interrupt: is_awaited,
        })
    }

    /// Takes back one that no GPU will touch again.
    pub(super) fn put_back(&self, stand_in: StandIn) {
        let _ = stand_in.signal.store(1, Ordering::Relaxed);
        lock(&self.free[usize::from(stand_in.has_interrupt)]).push(stand_in);
    }

    /// Destroys the free ones, which some builds of ROCr would report as leaks when they stop.
    ///
    /// # Safety
    ///
    /// The runtime still runs, and no thread has [entered](Self::enter).
    pub(super) unsafe fn destroy(&self) {
        for stand_in in self.free.iter().flat_map(|it| mem::take(&mut *lock(it))) {
            let raw: hsa_signal_t = stand_in.signal.as_raw();
            (self.interrupts).fetch_sub(stand_in.has_interrupt.into(), Ordering::Relaxed);
            // SAFETY: nothing else has the signal.
            let _ = unsafe { call_value!(hsa_signal_destroy(raw)) };
        }
    }

    /// Lets a thread of ours touch signals and queues, unless the runtime has stopped.
    pub(super) fn enter(&self) -> Option<Running> {
        loop {
            let running = lease::enter().ok();
            if self.is_stopped.load(Ordering::SeqCst) {
                return None;
            } else if running.is_some() {
                return running;
            }
            // The runtime is about to stop, or to turn out to have another reference.
            thread::sleep(Duration::from_millis(1));
        }
    }

    pub(super) fn stop(&self) {
        self.is_stopped.store(true, Ordering::SeqCst);
    }

    pub(super) fn is_stopped(&self) -> bool {
        self.is_stopped.load(Ordering::SeqCst)
    }
}
