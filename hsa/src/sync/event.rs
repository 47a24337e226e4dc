//! The completion signals of flushes and copies.

use std::fmt;
use std::mem::offset_of;
use std::sync::atomic::{AtomicI64, AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use hsa_sys::{amd_signal_t, hsa_signal_t};

use super::Deadline;
use super::watch::Watch;
use super::worker::{EVENTS, POLL_INTERVAL};
use crate::call::call;
use crate::process::{self, lock};
use crate::{Fault, Result, queue, signal};

/// How many events may have an interrupt. The driver has 4,096 for a whole process, and ROCr's
/// handler thread looks at every watched signal each time that it wakes.
const INTERRUPTS: usize = 512;

/// The idle signals. None is ever destroyed, because ROCr's host-to-host copy thread still touches
/// a signal just after it has fired.
struct Pool {
    with_interrupt: Vec<&'static Pooled>,
    without: Vec<&'static Pooled>,
    /// How many have an interrupt, in use or not.
    interrupts: usize,
}

/// Static, so that a launch which takes a new signal still allocates nothing.
static WITH_INTERRUPT: [OnceLock<Pooled>; INTERRUPTS] = [const { OnceLock::new() }; INTERRUPTS];

static POOL: Mutex<Pool> = Mutex::new(Pool {
    with_interrupt: Vec::new(),
    without: Vec::new(),
    interrupts: 0,
});

/// A signal that is 1 while its work is pending. It returns to the pool with its last clone, so
/// whoever starts the work keeps one until the signal has fired.
pub(crate) struct Event(&'static Pooled);

struct Pooled {
    raw: hsa_signal_t,
    wake: Wake,
    holders: AtomicUsize,
    watch: Watch,
}

/// How the host learns that a signal has fired.
#[derive(Clone, Copy, PartialEq)]
enum Wake {
    Interrupt,
    /// ROCr had no interrupt to give, so a host wait spins. We poll it instead of using a handler:
    /// ROCr's handler thread would spin too, and up to ROCm 6.1 report no memory fault meanwhile.
    Spin,
    /// It was created past our limit of interrupts. ROCr allows no host wait on it, so we poll it.
    Poll,
}

impl Pool {
    fn take(&mut self) -> Result<&'static Pooled> {
        if let Some(idle) = self.with_interrupt.pop().or_else(|| self.without.pop()) {
            return Ok(idle);
        }
        let (raw, wake) = if self.interrupts < INTERRUPTS {
            let raw = signal::create(1)?;
            let state = std::ptr::with_exposed_provenance::<amd_signal_t>(raw.handle as usize);
            // SAFETY: a handle is the address of an `amd_signal_t`, where this field is constant.
            match unsafe { (*state).event_mailbox_ptr } {
                0 => (raw, Wake::Spin),
                _ => (raw, Wake::Interrupt),
            }
        } else {
            (create_without_interrupt()?, Wake::Poll)
        };
        let (holders, watch) = Default::default();
        let pooled = Pooled {
            raw,
            wake,
            holders,
            watch,
        };
        if wake != Wake::Interrupt {
            return Ok(Box::leak(Box::new(pooled)));
        }
        self.with_interrupt.reserve(INTERRUPTS);
        self.interrupts += 1;
        Ok(WITH_INTERRUPT[self.interrupts - 1].get_or_init(|| pooled))
    }
}

pub(super) fn create_without_interrupt() -> Result<hsa_signal_t> {
    let (mut raw, consumers) = (hsa_signal_t::default(), std::ptr::null());
    let attributes = hsa_sys::HSA_AMD_SIGNAL_AMD_GPU_ONLY.0.into();
    // SAFETY: the list of consumers may be empty.
    unsafe { call!(hsa_amd_signal_create(1, 0, consumers, attributes, &mut raw)) }?;
    Ok(raw)
}

/// A signal's value, reached as the GPU reaches it: a store through ROCr would be a system call.
///
/// # Safety
///
/// The signal outlives the reference, and this is no forked child.
pub(super) unsafe fn value_of<'a>(signal: hsa_signal_t) -> &'a AtomicI64 {
    let address = signal.handle as usize + offset_of!(amd_signal_t, __bindgen_anon_1);
    // SAFETY: a handle is the address of an `amd_signal_t`, whose value is only accessed
    // atomically.
    unsafe { AtomicI64::from_ptr(std::ptr::with_exposed_provenance_mut(address)) }
}

impl Event {
    pub(crate) fn new() -> Result<Self> {
        let event = Self(lock(&POOL).take()?);
        event.0.holders.store(1, Ordering::Relaxed);
        event.value().store(1, Ordering::Relaxed);
        Ok(event)
    }

    pub(crate) fn as_raw(&self) -> hsa_signal_t {
        self.0.raw
    }

    fn value(&self) -> &AtomicI64 {
        // SAFETY: the signal is never destroyed, and a forked child is refused before it gets here.
        unsafe { value_of(self.0.raw) }
    }

    /// Whether the work has ended, so that the GPU no longer touches what it used.
    pub(crate) fn has_fired(&self) -> bool {
        self.value().load(Ordering::Acquire) < 1
    }

    /// Whether a copy has succeeded; an error if it never will.
    pub(super) fn copy_status(&self) -> Result<bool, Fault> {
        match self.value().load(Ordering::Acquire) {
            0 => {
                queue::note_outside_write();
                Ok(true)
            }
            ..0 => Err(Fault::Copy),
            _ => process::fault().map_or(Ok(false), Err),
        }
    }

    /// Sleeps until a copy that has started ends.
    pub(crate) fn wait_for_copy(&self) -> Result<()> {
        while !self.copy_status()? {
            self.sleep(Deadline::NEVER.next_sleep()?)?;
        }
        Ok(())
    }

    /// Sleeps for at most `most`, and no longer than until the signal fires.
    pub(crate) fn sleep(&self, most: Duration) -> Result<()> {
        if self.0.wake == Wake::Poll {
            std::thread::sleep(most.min(POLL_INTERVAL));
            return Ok(());
        }
        self.0.watch.sleep(self, most)
    }

    /// Calls `then` on the `hsa-events` thread when the signal fires, and leaks it if that never
    /// happens. If an earlier callback is still waiting, `then` is dropped instead, so all
    /// callbacks for one event must do the same thing.
    pub(super) fn on_fired(&self, then: impl FnOnce() + Send + 'static) -> Result<()> {
        match self.0.wake {
            Wake::Interrupt => self.0.watch.set(self, Box::new(then)),
            Wake::Spin | Wake::Poll => EVENTS.run_when_fired(self.clone(), Box::new(then)),
        }
    }

    pub(super) fn watch(&self) -> &Watch {
        &self.0.watch
    }
}

impl Clone for Event {
    fn clone(&self) -> Self {
        self.0.holders.fetch_add(1, Ordering::Relaxed);
        Self(self.0)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        if self.0.holders.fetch_sub(1, Ordering::AcqRel) == 1 && process::may_free() {
            let mut pool = lock(&POOL);
            match self.0.wake {
                Wake::Interrupt => pool.with_interrupt.push(self.0),
                Wake::Spin | Wake::Poll => pool.without.push(self.0),
            }
        }
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Event({:#x})", self.0.raw.handle)
    }
}
