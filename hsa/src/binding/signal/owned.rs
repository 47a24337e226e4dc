//! Signals that we own.

use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use hsa_sys::{hsa_amd_signal_attribute_t, hsa_signal_t};

use super::value::SignalRef;
use super::wait::{self, Condition};
use crate::binding::address::Address;
use crate::binding::call::call;
use crate::binding::error::Result;
use crate::binding::process;
use crate::binding::runtime::Runtime;
use crate::binding::served;
use crate::common::deadline::Deadline;

/// A shared 64-bit value that threads, queues and copies can change and wait on.
///
/// Clones are the same signal, which is destroyed with the last of them. [`SignalRef`] has its
/// operations.
///
/// # Examples
///
/// ```
/// use std::sync::atomic::Ordering;
///
/// let signal = hsa::Signal::new(1)?;
/// let theirs = signal.clone();
/// std::thread::spawn(move || theirs.subtract(1, Ordering::Release));
/// assert_eq!(signal.wait(hsa::Condition::Less(1))?, 0);
/// # Ok::<(), hsa::RuntimeError>(())
/// ```
#[derive(Clone, Debug)]
#[doc(alias = "hsa_signal_t", alias = "hsa_signal_destroy")]
pub struct Signal(Arc<Owned>);

#[derive(Debug)]
struct Owned(hsa_signal_t);

impl Drop for Owned {
    fn drop(&mut self) {
        if process::may_free() {
            // SAFETY: waits borrow the signal, and handlers hold a clone. Whoever gave it to a
            // packet or a copy promised to keep it.
            let destroy = || _ = unsafe { call!(hsa_signal_destroy(self.0)) };
            served::free(Address::new(self.0.handle), destroy);
        }
    }
}

fn create(value: i64) -> Result<hsa_signal_t> {
    Runtime::ensure_started()?;
    let mut raw = hsa_signal_t::default();
    // SAFETY: no consumers are listed, which lets every agent wait on it.
    unsafe { call!(hsa_signal_create(value, 0, std::ptr::null(), &mut raw)) }?;
    Ok(raw)
}

impl Signal {
    /// Creates a signal with this value. It starts the runtime, if that has not been done.
    ///
    /// # Errors
    ///
    /// Those of [`Runtime::init`].
    #[doc(alias = "hsa_signal_create", alias = "hsa_signal_destroy")]
    pub fn new(value: i64) -> Result<Self> {
        create(value).map(|raw| Self(Arc::new(Owned(raw))))
    }

    /// Creates a signal that takes none of the driver's [interrupts](SignalRef::has_interrupt). It
    /// suits work that only other work waits for.
    ///
    /// # Errors
    ///
    /// Those of [`Runtime::init`].
    #[doc(alias = "hsa_amd_signal_create")]
    pub fn without_interrupt(value: i64) -> Result<Self> {
        Self::with_attribute(value, hsa_sys::HSA_AMD_SIGNAL_AMD_GPU_ONLY)
    }

    pub(super) fn with_attribute(
        value: i64,
        attribute: hsa_amd_signal_attribute_t,
    ) -> Result<Self> {
        Runtime::ensure_started()?;
        let (mut raw, consumers) = (hsa_signal_t::default(), std::ptr::null());
        let attributes = attribute.0.into();
        // SAFETY: the list of consumers may be empty.
        unsafe {
            call!(hsa_amd_signal_create(
                value, 0, consumers, attributes, &mut raw
            ))
        }?;
        Ok(Self(Arc::new(Owned(raw))))
    }

    /// Creates a signal that is never destroyed, as for a pool. This allocates no Rust memory.
    ///
    /// # Errors
    ///
    /// Those of [`Runtime::init`].
    pub fn new_static(value: i64) -> Result<&'static SignalRef> {
        // SAFETY: the signal is new, and nothing destroys it.
        create(value).map(|raw| unsafe { SignalRef::from_raw(raw) })
    }

    /// Takes ownership of a C handle. [`SignalRef::from_raw`] borrows one.
    ///
    /// # Safety
    ///
    /// As for [`SignalRef::from_raw`], and nothing else destroys the signal.
    pub unsafe fn from_raw(raw: hsa_signal_t) -> Self {
        Self(Arc::new(Owned(raw)))
    }

    /// The C handle, which the caller must now destroy.
    ///
    /// # Errors
    ///
    /// The signal itself, if it has other clones.
    pub fn into_raw(self) -> Result<hsa_signal_t, Self> {
        let owned = Arc::try_unwrap(self.0).map_err(Self)?;
        Ok(std::mem::ManuallyDrop::new(owned).0)
    }

    /// Whether this is the signal's only clone.
    pub fn is_unique(&mut self) -> bool {
        Arc::get_mut(&mut self.0).is_some()
    }

    /// Has ROCr's handler thread call `handler` once, with the value, when `condition` holds.
    ///
    /// That one thread also gives kernels their scratch memory and reports faults, so the handler
    /// must be brief, and must not wait for GPU work. It cannot be cancelled: if the condition
    /// never holds, the handler and the signal are leaked.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Call`](crate::RuntimeError::Call) if the signal was made without an
    /// interrupt.
    #[doc(alias = "hsa_amd_signal_async_handler")]
    pub fn on_value(
        &self,
        condition: Condition,
        handler: impl FnOnce(i64) + Send + 'static,
    ) -> Result<()> {
        let signal = self.clone();
        let handler = move |value| {
            handler(value);
            drop(signal);
        };
        // SAFETY: the handler owns a clone of the signal.
        unsafe { self.register(condition, handler) }
    }

    /// Sleeps until one of the conditions holds, and returns its index and the value that met it.
    /// The load of that value has acquire ordering.
    ///
    /// From ROCm 6.4 on, this polls every 200 µs, because ROCr's own function writes out of bounds.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::NothingToWaitFor`](crate::RuntimeError::NothingToWaitFor) if `waits` is
    /// empty. Otherwise, as for [`SignalRef::wait`].
    #[doc(alias = "hsa_amd_signal_wait_any")]
    pub fn wait_any(waits: &[(&Self, Condition)]) -> Result<(usize, i64)> {
        Self::wait_any_timeout(waits, Duration::MAX)
    }

    /// Like [`Signal::wait_any`], with a time limit.
    ///
    /// # Errors
    ///
    /// As for [`Signal::wait_any`] and [`SignalRef::wait_timeout`].
    pub fn wait_any_timeout(
        waits: &[(&Self, Condition)],
        timeout: Duration,
    ) -> Result<(usize, i64)> {
        let borrowed = waits.iter().map(|&(signal, test)| (&**signal, test));
        wait::any(&Vec::from_iter(borrowed), timeout)
    }

    /// Waits for each of the conditions in turn. They need not all hold at the same time.
    ///
    /// # Errors
    ///
    /// As for [`SignalRef::wait`].
    pub fn wait_all(waits: &[(&Self, Condition)]) -> Result<()> {
        Self::wait_all_timeout(waits, Duration::MAX)
    }

    /// Like [`Signal::wait_all`], with one time limit for all the waits.
    ///
    /// # Errors
    ///
    /// As for [`SignalRef::wait_timeout`].
    pub fn wait_all_timeout(waits: &[(&Self, Condition)], timeout: Duration) -> Result<()> {
        let deadline = Deadline::after(timeout);
        for (signal, condition) in waits {
            signal.wait_timeout(*condition, deadline.remaining())?;
        }
        Ok(())
    }
}

impl Deref for Signal {
    type Target = SignalRef;

    #[inline]
    fn deref(&self) -> &SignalRef {
        // SAFETY: the signal lives as long as `self`.
        unsafe { SignalRef::from_raw(self.0.0) }
    }
}
