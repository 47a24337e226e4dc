//! Waiting for a signal's value, on a thread or with a handler.

use std::ffi::c_void;
use std::sync::atomic::{self, Ordering};
use std::time::Duration;

use hsa_sys::{HSA_WAIT_STATE_BLOCKED, hsa_signal_condition_t, hsa_signal_t};

use super::value::SignalRef;
use crate::binding::call::call;
use crate::binding::error::{Result, RuntimeError};
use crate::binding::release::Release;
use crate::binding::table::call_value;
use crate::binding::{callback, clock, process};
use crate::common::deadline::Deadline;

/// How often signals are polled where ROCr cannot wait for them.
const POLL_INTERVAL: Duration = Duration::from_micros(200);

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
    /// Whether `value` passes the test.
    pub fn holds(self, value: i64) -> bool {
        match self {
            Self::Equal(operand) => value == operand,
            Self::NotEqual(operand) => value != operand,
            Self::Less(operand) => value < operand,
            Self::AtLeast(operand) => value >= operand,
        }
    }

    pub(super) fn to_raw(self) -> (hsa_signal_condition_t, i64) {
        match self {
            Self::Equal(operand) => (hsa_sys::HSA_SIGNAL_CONDITION_EQ, operand),
            Self::NotEqual(operand) => (hsa_sys::HSA_SIGNAL_CONDITION_NE, operand),
            Self::Less(operand) => (hsa_sys::HSA_SIGNAL_CONDITION_LT, operand),
            Self::AtLeast(operand) => (hsa_sys::HSA_SIGNAL_CONDITION_GTE, operand),
        }
    }
}

impl SignalRef {
    /// Sleeps until `condition` holds, and returns the value that met it. The load of that value
    /// has acquire ordering.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Fault`] if the condition does not hold, and a handler of system events has
    /// been told of a fault.
    pub fn wait(&self, condition: Condition) -> Result<i64> {
        self.wait_timeout(condition, Duration::MAX)
    }

    /// Like [`wait`](Self::wait), with a time limit.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Timeout`] once `timeout` has passed. Otherwise, as for [`wait`](Self::wait).
    pub fn wait_timeout(&self, condition: Condition, timeout: Duration) -> Result<i64> {
        let deadline = Deadline::after(timeout);
        let mut value = self.load(Ordering::Acquire)?;
        while !condition.holds(value) {
            process::check_gpus_run()?;
            value = self.sleep(
                condition,
                deadline.next_sleep().ok_or(RuntimeError::Timeout)?,
                Ordering::Acquire,
            )?;
        }
        Ok(value)
    }

    /// Makes one native wait of at most about `most`, and returns the value that it last saw. It
    /// may return before the condition holds or the time is up.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hsa_signal_wait_relaxed", alias = "hsa_signal_wait_scacquire")]
    pub fn sleep(&self, until: Condition, most: Duration, order: Ordering) -> Result<i64> {
        let (raw, (test, operand)) = (self.usable()?, until.to_raw());
        // ROCr would spin, and some releases assert that a signal for GPUs has no such wait.
        if !self.has_interrupt()? {
            if !until.holds(self.load(Ordering::Relaxed)?) {
                std::thread::sleep(most.min(POLL_INTERVAL));
            }
            return self.load(order);
        }
        let (ticks, state) = (clock::ticks(most)?, HSA_WAIT_STATE_BLOCKED);
        // SAFETY: `self` keeps the signal alive.
        Ok(unsafe {
            match order {
                Ordering::Relaxed => {
                    call_value!(hsa_signal_wait_relaxed(raw, test, operand, ticks, state))
                }
                _ => call_value!(hsa_signal_wait_scacquire(raw, test, operand, ticks, state)),
            }
        }?)
    }

    /// Makes one native wait of at most about `most`, and returns whether each condition has held.
    /// The loads have acquire ordering. ROCr can sleep for all that time even if they soon do.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::MissingFunction`] before ROCm 6.4.
    /// [`Signal::wait_all`](crate::Signal::wait_all) works on every release.
    #[doc(alias = "hsa_amd_signal_wait_all")]
    pub fn sleep_on_all(waits: &[(&Self, Condition)], most: Duration) -> Result<bool> {
        process::check_not_forked()?;
        let Ok(count @ 1..) = u32::try_from(waits.len()) else {
            return Ok(waits.is_empty());
        };
        let (mut signals, mut tests, mut operands) = columns(waits);
        let (mut values, ticks) = (vec![0; waits.len()], clock::ticks(most)?);
        // SAFETY: the four lists have `count` entries, and `waits` keeps every signal alive.
        let outcome = unsafe {
            call_value!(hsa_amd_signal_wait_all(
                count,
                signals.as_mut_ptr(),
                tests.as_mut_ptr(),
                operands.as_mut_ptr(),
                ticks,
                HSA_WAIT_STATE_BLOCKED,
                values.as_mut_ptr()
            ))
        }?;
        atomic::fence(Ordering::Acquire);
        Ok(outcome != u32::MAX)
    }

    /// # Safety
    ///
    /// The signal lives until the handler starts.
    pub(super) unsafe fn register<F>(&self, condition: Condition, handler: F) -> Result<()>
    where
        F: FnOnce(i64) + Send + 'static,
    {
        unsafe extern "C" fn run<F: FnOnce(i64)>(value: i64, handler: *mut c_void) -> bool {
            // ROCr has read the value with a relaxed load.
            atomic::fence(Ordering::Acquire);
            // SAFETY: this is the box leaked below, and returning false ends the registration.
            let handler = unsafe { Box::from_raw(handler.cast::<F>()) };
            callback::run_handler(|| handler(value));
            false
        }

        let (raw, (test, operand)) = (self.usable()?, condition.to_raw());
        let handler = Box::into_raw(Box::new(handler));
        // SAFETY: the caller keeps the signal alive, and `run` expects a box of this `F`.
        unsafe {
            call!(hsa_amd_signal_async_handler(
                raw,
                test,
                operand,
                Some(run::<F>),
                handler.cast()
            ))
        }
        // SAFETY: ROCr has refused the box, so it is still ours.
        .inspect_err(|_| drop(unsafe { Box::from_raw(handler) }))
    }

    /// Has ROCr's handler thread call `handler` once, with the value, when `condition` holds.
    /// [`Signal::on_value`](crate::Signal::on_value) has the details.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Call`] if the signal was made without an interrupt.
    pub fn on_value(
        &'static self,
        condition: Condition,
        handler: impl FnOnce(i64) + Send + 'static,
    ) -> Result<()> {
        // SAFETY: the signal lives for ever.
        unsafe { self.register(condition, handler) }
    }
}

/// Sleeps until one of the conditions holds, and returns its index and the value that met it.
pub(super) fn any(waits: &[(&SignalRef, Condition)], timeout: Duration) -> Result<(usize, i64)> {
    if waits.is_empty() {
        return Err(RuntimeError::NothingToWaitFor);
    }
    let deadline = Deadline::after(timeout);
    loop {
        for (index, (signal, condition)) in waits.iter().enumerate() {
            let value = signal.load(Ordering::Acquire)?;
            if condition.holds(value) {
                return Ok((index, value));
            }
        }
        process::check_gpus_run()?;
        if let Some(met) = sleep_on_any(waits, deadline.next_sleep().ok_or(RuntimeError::Timeout)?)?
        {
            return Ok(met);
        }
    }
}

fn columns(
    waits: &[(&SignalRef, Condition)],
) -> (Vec<hsa_signal_t>, Vec<hsa_signal_condition_t>, Vec<i64>) {
    let (tests, operands) = waits.iter().map(|it| it.1.to_raw()).unzip();
    (
        waits.iter().map(|it| it.0.as_raw()).collect(),
        tests,
        operands,
    )
}

fn sleep_on_any(waits: &[(&SignalRef, Condition)], most: Duration) -> Result<Option<(usize, i64)>> {
    // ROCr would spin if any signal lacks an interrupt.
    let can_sleep = Release::loaded().wait_any_is_sound()
        && (waits.iter()).all(|it| it.0.has_interrupt().unwrap_or(false));
    let Some(count) = u32::try_from(waits.len()).ok().filter(|_| can_sleep) else {
        // ROCr has no other wait for several signals that can time out, so the caller polls.
        std::thread::sleep(most.min(POLL_INTERVAL));
        return Ok(None);
    };
    let (mut signals, mut tests, mut operands) = columns(waits);
    let (mut value, ticks) = (0, clock::ticks(most)?);
    // SAFETY: the three lists have `count` entries, and `waits` keeps every signal alive.
    let index = unsafe {
        call_value!(hsa_amd_signal_wait_any(
            count,
            signals.as_mut_ptr(),
            tests.as_mut_ptr(),
            operands.as_mut_ptr(),
            ticks,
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
