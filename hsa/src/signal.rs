//! Signals: 64-bit values that the host and GPUs update and wait on.

use std::sync::Arc;
use std::sync::atomic::{self, Ordering};
use std::time::Duration;

use hsa_sys::{HSA_WAIT_STATE_BLOCKED, hsa_signal_condition_t, hsa_signal_t};

use crate::call::{call, call_value};
use crate::queue::note_outside_write;
use crate::sync::{CLOSURES, Deadline};
use crate::{Error, Result, Runtime, callback, process};

/// A test of a signal's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias = "hsa_signal_condition_t")]
pub enum Condition {
    /// The value equals this.
    Equal(i64),
    /// The value differs from this.
    NotEqual(i64),
    /// The value is less than this.
    Less(i64),
    /// The value is this or more.
    AtLeast(i64),
}

impl Condition {
    fn holds(self, value: i64) -> bool {
        match self {
            Self::Equal(operand) => value == operand,
            Self::NotEqual(operand) => value != operand,
            Self::Less(operand) => value < operand,
            Self::AtLeast(operand) => value >= operand,
        }
    }

    pub(crate) fn to_raw(self) -> (hsa_signal_condition_t, i64) {
        match self {
            Self::Equal(operand) => (hsa_sys::HSA_SIGNAL_CONDITION_EQ, operand),
            Self::NotEqual(operand) => (hsa_sys::HSA_SIGNAL_CONDITION_NE, operand),
            Self::Less(operand) => (hsa_sys::HSA_SIGNAL_CONDITION_LT, operand),
            Self::AtLeast(operand) => (hsa_sys::HSA_SIGNAL_CONDITION_GTE, operand),
        }
    }
}

/// A shared 64-bit value that threads and queues can wait on.
///
/// Launches and copies need no signal from you: each returns a [`Completion`](crate::Completion).
/// Use a signal to make a queue wait for the host, or in a packet of your own. Clones are the same
/// signal, which is destroyed when nothing uses it any more.
///
/// Operations take the standard library's orderings. Where HSA has no such form, as for a `Release`
/// load, they use a stronger one.
///
/// # Examples
///
/// ```
/// use std::sync::atomic::Ordering;
///
/// # let queue = hsa::Runtime::get()?.first_gpu()?.queue().build()?;
/// let gate = hsa::Signal::new(1)?;
/// let passed = queue.barrier_and([&gate])?; // the queue stops here until the value is 0
/// assert!(!passed.is_done()?);
/// gate.store(0, Ordering::Release)?;
/// passed.wait()?;
/// # Ok::<(), hsa::Error>(())
/// ```
#[derive(Clone, Debug)]
#[doc(alias = "hsa_signal_t", alias = "hsa_signal_destroy")]
pub struct Signal(Arc<Owned>);

#[derive(Debug)]
struct Owned(hsa_signal_t);

impl Drop for Owned {
    fn drop(&mut self) {
        if process::may_free() {
            // SAFETY: waits borrow the signal, and packets and handlers hold a clone.
            let _ = unsafe { call!(hsa_signal_destroy(self.0)) };
        }
    }
}

pub(crate) fn create(value: i64) -> Result<hsa_signal_t> {
    let mut raw = hsa_signal_t::default();
    // SAFETY: no consumers are listed, which lets every agent wait on it.
    unsafe { call!(hsa_signal_create(value, 0, std::ptr::null(), &mut raw)) }?;
    Ok(raw)
}

/// Defines read-modify-write operations, each from its C functions for the four orderings.
macro_rules! updates {
    ($(
        $(#[$doc:meta])*
        $name:ident($($argument:ident),+) -> $result:ty =
            $relaxed:ident | $acquire:ident | $release:ident | $both:ident;
    )*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        ///
        /// [`Error::Forked`] in a forked child.
        pub fn $name(&self, $($argument: i64,)+ order: Ordering) -> Result<$result> {
            let raw = self.usable()?;
            // SAFETY: `self` keeps the signal alive, and it is mapped in this process.
            Ok(unsafe {
                match order {
                    Ordering::Relaxed => call_value!($relaxed(raw, $($argument),+)),
                    Ordering::Acquire => call_value!($acquire(raw, $($argument),+)),
                    Ordering::Release => call_value!($release(raw, $($argument),+)),
                    _ => call_value!($both(raw, $($argument),+)),
                }
            }?)
        }
    )*};
}

/// Defines stores, each from its C functions for the two orderings.
macro_rules! stores {
    ($($(#[$doc:meta])* $name:ident = $relaxed:ident | $release:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        ///
        /// [`Error::Forked`] in a forked child.
        pub fn $name(&self, value: i64, order: Ordering) -> Result<()> {
            let raw = self.usable()?;
            // SAFETY: `self` keeps the signal alive, and it is mapped in this process.
            unsafe {
                match order {
                    Ordering::Relaxed => call_value!($relaxed(raw, value)),
                    _ => call_value!($release(raw, value)),
                }
            }?;
            // ROCr's strongest store is a plain release.
            if order == Ordering::SeqCst {
                atomic::fence(order);
            }
            Ok(())
        }
    )*};
}

impl Signal {
    /// Creates a signal with this value. It starts the runtime, if that has not been done.
    ///
    /// # Errors
    ///
    /// Those of [`Runtime::get`].
    #[doc(alias = "hsa_signal_create", alias = "hsa_amd_signal_create")]
    #[doc(alias = "hsa_signal_destroy")]
    pub fn new(value: i64) -> Result<Self> {
        Runtime::get()?;
        create(value).map(|raw| Self(Arc::new(Owned(raw))))
    }

    /// The native handle, valid while a clone of this signal lives.
    pub fn as_raw(&self) -> hsa_signal_t {
        self.0.0
    }

    fn usable(&self) -> Result<hsa_signal_t> {
        process::check_not_forked().map(|()| self.as_raw())
    }

    /// Reads the value.
    ///
    /// # Errors
    ///
    /// [`Error::Forked`] in a forked child.
    #[doc(alias = "hsa_signal_load_relaxed")]
    #[doc(alias = "hsa_signal_load_scacquire")]
    pub fn load(&self, order: Ordering) -> Result<i64> {
        let raw = self.usable()?;
        // SAFETY: `self` keeps the signal alive, and it is mapped in this process.
        Ok(unsafe {
            match order {
                Ordering::Relaxed => call_value!(hsa_signal_load_relaxed(raw)),
                _ => call_value!(hsa_signal_load_scacquire(raw)),
            }
        }?)
    }

    stores! {
        /// Sets the value.
        #[doc(alias = "hsa_signal_store_relaxed")]
        #[doc(alias = "hsa_signal_store_screlease")]
        store = hsa_signal_store_relaxed | hsa_signal_store_screlease;

        /// Sets the value without waking the threads that wait on it.
        #[doc(alias = "hsa_signal_silent_store_relaxed")]
        #[doc(alias = "hsa_signal_silent_store_screlease")]
        silent_store = hsa_signal_silent_store_relaxed | hsa_signal_silent_store_screlease;
    }

    updates! {
        /// Sets the value, and returns the previous one.
        #[doc(alias("hsa_signal_exchange_relaxed", "hsa_signal_exchange_scacquire"))]
        #[doc(alias("hsa_signal_exchange_screlease", "hsa_signal_exchange_scacq_screl"))]
        swap(value) -> i64 = hsa_signal_exchange_relaxed | hsa_signal_exchange_scacquire
            | hsa_signal_exchange_screlease | hsa_signal_exchange_scacq_screl;

        /// Sets the value to `new` if it is `current`, and returns the previous one.
        #[doc(alias("hsa_signal_cas_relaxed", "hsa_signal_cas_scacquire"))]
        #[doc(alias("hsa_signal_cas_screlease", "hsa_signal_cas_scacq_screl"))]
        compare_and_swap(current, new) -> i64 = hsa_signal_cas_relaxed | hsa_signal_cas_scacquire
            | hsa_signal_cas_screlease | hsa_signal_cas_scacq_screl;

        /// Adds to the value.
        #[doc(alias("hsa_signal_add_relaxed", "hsa_signal_add_scacquire"))]
        #[doc(alias("hsa_signal_add_screlease", "hsa_signal_add_scacq_screl"))]
        add(value) -> () = hsa_signal_add_relaxed | hsa_signal_add_scacquire
            | hsa_signal_add_screlease | hsa_signal_add_scacq_screl;

        /// Subtracts from the value.
        #[doc(alias("hsa_signal_subtract_relaxed", "hsa_signal_subtract_scacquire"))]
        #[doc(alias("hsa_signal_subtract_screlease", "hsa_signal_subtract_scacq_screl"))]
        subtract(value) -> () = hsa_signal_subtract_relaxed | hsa_signal_subtract_scacquire
            | hsa_signal_subtract_screlease | hsa_signal_subtract_scacq_screl;

        /// Clears the bits that are not in `mask`.
        #[doc(alias("hsa_signal_and_relaxed", "hsa_signal_and_scacquire"))]
        #[doc(alias("hsa_signal_and_screlease", "hsa_signal_and_scacq_screl"))]
        and(mask) -> () = hsa_signal_and_relaxed | hsa_signal_and_scacquire
            | hsa_signal_and_screlease | hsa_signal_and_scacq_screl;

        /// Sets the bits in `mask`.
        #[doc(alias("hsa_signal_or_relaxed", "hsa_signal_or_scacquire"))]
        #[doc(alias("hsa_signal_or_screlease", "hsa_signal_or_scacq_screl"))]
        or(mask) -> () = hsa_signal_or_relaxed | hsa_signal_or_scacquire
            | hsa_signal_or_screlease | hsa_signal_or_scacq_screl;

        /// Flips the bits in `mask`.
        #[doc(alias("hsa_signal_xor_relaxed", "hsa_signal_xor_scacquire"))]
        #[doc(alias("hsa_signal_xor_screlease", "hsa_signal_xor_scacq_screl"))]
        xor(mask) -> () = hsa_signal_xor_relaxed | hsa_signal_xor_scacquire
            | hsa_signal_xor_screlease | hsa_signal_xor_scacq_screl;
    }

    /// Sleeps until `condition` holds, and returns the value that met it. The load of that value
    /// has acquire ordering.
    ///
    /// # Errors
    ///
    /// [`Error::Fault`] if a memory or hardware fault has ended the process's GPU work, and the
    /// condition does not hold.
    #[doc(alias = "hsa_signal_wait_scacquire")]
    pub fn wait(&self, condition: Condition) -> Result<i64> {
        self.wait_timeout(condition, Duration::MAX)
    }

    /// Like [`Signal::wait`], with a time limit.
    ///
    /// # Errors
    ///
    /// [`Error::Timeout`] once `timeout` has passed. Otherwise, as for [`Signal::wait`].
    pub fn wait_timeout(&self, condition: Condition, timeout: Duration) -> Result<i64> {
        let deadline = Deadline::after(timeout);
        let mut value = self.load(Ordering::Acquire)?;
        while !condition.holds(value) {
            process::check_healthy()?;
            // SAFETY: `self` keeps the signal alive.
            value = unsafe { sleep(self.as_raw(), condition, deadline.next_sleep()?) }?;
        }
        note_outside_write();
        Ok(value)
    }

    /// Sleeps until one of the conditions holds, and returns its index and the value that met it.
    /// The load of that value has acquire ordering.
    ///
    /// From ROCm 6.4 on, this polls every 200 µs, because ROCr's own function writes out of bounds.
    ///
    /// # Errors
    ///
    /// [`Error::NothingToWaitFor`] if `waits` is empty. Otherwise, as for [`Signal::wait`].
    #[doc(alias = "hsa_amd_signal_wait_any")]
    pub fn wait_any(waits: &[(&Signal, Condition)]) -> Result<(usize, i64)> {
        Self::wait_any_timeout(waits, Duration::MAX)
    }

    /// Like [`Signal::wait_any`], with a time limit.
    ///
    /// # Errors
    ///
    /// [`Error::Timeout`] once `timeout` has passed. Otherwise, as for [`Signal::wait_any`].
    pub fn wait_any_timeout(
        waits: &[(&Signal, Condition)],
        timeout: Duration,
    ) -> Result<(usize, i64)> {
        if waits.is_empty() {
            return Err(Error::NothingToWaitFor);
        }
        let deadline = Deadline::after(timeout);
        let met = 'wait: loop {
            for (index, (signal, condition)) in waits.iter().enumerate() {
                let value = signal.load(Ordering::Acquire)?;
                if condition.holds(value) {
                    break 'wait (index, value);
                }
            }
            process::check_healthy()?;
            if let Some(met) = sleep_on_any(waits, deadline.next_sleep()?)? {
                break met;
            }
        };
        note_outside_write();
        Ok(met)
    }

    /// Waits for each of the conditions in turn. They need not all hold at the same time.
    ///
    /// # Errors
    ///
    /// As for [`Signal::wait`].
    pub fn wait_all(waits: &[(&Signal, Condition)]) -> Result<()> {
        Self::wait_all_timeout(waits, Duration::MAX)
    }

    /// Like [`Signal::wait_all`], with one time limit for all the waits.
    ///
    /// # Errors
    ///
    /// [`Error::Timeout`] once `timeout` has passed. Otherwise, as for [`Signal::wait`].
    pub fn wait_all_timeout(waits: &[(&Signal, Condition)], timeout: Duration) -> Result<()> {
        let deadline = Deadline::after(timeout);
        waits.iter().try_for_each(|(signal, condition)| {
            signal
                .wait_timeout(*condition, deadline.remaining())
                .map(drop)
        })
    }

    /// Arranges for `handler` to be called with the value, once, when `condition` holds.
    ///
    /// Handlers run one at a time on a thread of this crate's, so a slow handler delays other
    /// handlers but no GPU work. A handler may drop anything from this crate. If it panics, only
    /// that handler ends.
    ///
    /// A handler cannot be cancelled. If the condition never holds, the handler and the signal are
    /// leaked.
    ///
    /// # Errors
    ///
    /// [`Error::Thread`] if the thread cannot start, or [`Error::Call`] if ROCr refuses the
    /// handler.
    ///
    /// # Examples
    ///
    /// ```
    /// use std::sync::{atomic::Ordering, mpsc};
    ///
    /// let (signal, (sender, receiver)) = (hsa::Signal::new(0)?, mpsc::channel());
    /// signal.notify(hsa::Condition::AtLeast(3), move |value| sender.send(value).unwrap())?;
    /// signal.add(5, Ordering::Release)?;
    /// assert_eq!(receiver.recv(), Ok(5));
    /// # Ok::<(), hsa::Error>(())
    /// ```
    #[doc(alias = "hsa_amd_signal_async_handler")]
    pub fn notify(
        &self,
        condition: Condition,
        handler: impl FnOnce(i64) + Send + 'static,
    ) -> Result<()> {
        process::check_not_forked()?;
        CLOSURES.start()?;
        let signal = self.clone();
        let handler = move |value| {
            note_outside_write();
            let _ = CLOSURES.run(move || handler(value));
            drop(signal);
        };
        // SAFETY: the handler owns a clone of the signal.
        unsafe { callback::on_signal(self.as_raw(), condition, handler) }
    }
}

/// Makes one native wait, which may return before the condition holds or the time is up.
///
/// # Safety
///
/// `signal` stays alive for the call.
pub(crate) unsafe fn sleep(signal: hsa_signal_t, until: Condition, most: Duration) -> Result<i64> {
    let ticks = Runtime::get()?.ticks(most);
    let (test, operand) = until.to_raw();
    // SAFETY: the caller keeps the signal alive, and `Runtime::get` has ruled out a fork.
    Ok(unsafe {
        call_value!(hsa_signal_wait_scacquire(
            signal,
            test,
            operand,
            ticks,
            HSA_WAIT_STATE_BLOCKED
        ))
    }?)
}

fn sleep_on_any(waits: &[(&Signal, Condition)], most: Duration) -> Result<Option<(usize, i64)>> {
    let runtime = Runtime::get()?;
    let count = u32::try_from(waits.len());
    let (true, Ok(count)) = (runtime.release.wait_any_is_sound, count) else {
        // ROCr has no other wait for several signals that can time out, so the caller polls.
        std::thread::sleep(most.min(Duration::from_micros(200)));
        return Ok(None);
    };
    let mut signals: Vec<_> = waits.iter().map(|(signal, _)| signal.as_raw()).collect();
    let (mut tests, mut operands): (Vec<_>, Vec<_>) = waits
        .iter()
        .map(|(_, condition)| condition.to_raw())
        .unzip();
    let mut value = 0;
    // SAFETY: the three lists have `count` entries, and `waits` keeps every signal alive.
    let index = unsafe {
        call_value!(hsa_amd_signal_wait_any(
            count,
            signals.as_mut_ptr(),
            tests.as_mut_ptr(),
            operands.as_mut_ptr(),
            runtime.ticks(most),
            HSA_WAIT_STATE_BLOCKED,
            &mut value
        ))
    }? as usize;
    // The native wait is relaxed.
    atomic::fence(Ordering::Acquire);
    let met = waits
        .get(index)
        .filter(|(_, condition)| condition.holds(value));
    Ok(met.map(|_| (index, value)))
}
