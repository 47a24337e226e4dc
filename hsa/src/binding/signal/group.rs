//! Groups of signals.

use std::borrow::Cow;
use std::sync::atomic::Ordering;
use std::time::Duration;

use hsa_sys::hsa_signal_group_t;

use super::value::SignalRef;
use super::wait::{self, Condition};
use crate::binding::agent::Agent;
use crate::binding::call::call;
use crate::binding::error::{Result, RuntimeError};
use crate::binding::handle::owned_handle;
use crate::binding::process;
use crate::binding::release::Release;

/// Signals that a thread can wait on together.
///
/// ```
/// use hsa::{Condition, Signal, SignalGroup};
///
/// let (first, second) = (Signal::new(1)?, Signal::new(0)?);
/// let group = SignalGroup::new(&[&first, &second])?;
/// assert_eq!(group.wait_any(|_| Condition::Less(1))?, (1, 0));
/// # Ok::<(), hsa::RuntimeError>(())
/// ```
#[derive(Debug)]
#[doc(alias = "hsa_signal_group_t")]
pub struct SignalGroup<'s> {
    raw: hsa_signal_group_t,
    signals: Cow<'s, [&'s SignalRef]>,
}

impl<'s> SignalGroup<'s> {
    /// Groups the signals, for every agent.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::NothingToWaitFor`] if there are none.
    #[doc(alias = "hsa_signal_group_create", alias = "hsa_signal_group_destroy")]
    pub fn new(signals: &[&'s SignalRef]) -> Result<Self> {
        let (count @ 1.., list) = SignalRef::list(signals) else {
            return Err(RuntimeError::NothingToWaitFor);
        };
        let agents = Vec::from_iter(Agent::discover()?.iter().map(Agent::as_raw));
        let mut raw = hsa_signal_group_t::default();
        // SAFETY: both lists have that many live handles, and ROCr copies them.
        unsafe {
            call!(hsa_signal_group_create(
                count,
                list,
                agents.len() as u32,
                agents.as_ptr(),
                &mut raw
            ))
        }?;
        let signals = signals.to_vec().into();
        Ok(Self { raw, signals })
    }

    /// Takes ownership of a C handle. ROCr cannot list a group's signals, so they are given too.
    ///
    /// # Safety
    ///
    /// `raw` is a live group of these signals in this order, which nothing else destroys.
    pub unsafe fn from_raw(raw: hsa_signal_group_t, signals: &'s [&'s SignalRef]) -> Self {
        let signals = signals.into();
        Self { raw, signals }
    }

    /// Sleeps until a signal meets the condition that `condition` gives for its index. Returns that
    /// index, and the value that met it.
    ///
    /// This waits as [`Signal::wait_any`](crate::Signal::wait_any) does.
    ///
    /// # Errors
    ///
    /// As for [`SignalRef::wait`].
    pub fn wait_any(&self, condition: impl FnMut(usize) -> Condition) -> Result<(usize, i64)> {
        self.wait_any_timeout(condition, Duration::MAX)
    }

    /// Like [`SignalGroup::wait_any`], with a time limit.
    ///
    /// # Errors
    ///
    /// As for [`SignalRef::wait_timeout`].
    pub fn wait_any_timeout(
        &self,
        condition: impl FnMut(usize) -> Condition,
        timeout: Duration,
    ) -> Result<(usize, i64)> {
        let waits = self.signals.iter().copied().zip((0..).map(condition));
        wait::any(&Vec::from_iter(waits), timeout)
    }

    /// Like [`SignalGroup::wait_any`], in one native wait whose load has `order`. A fault does not
    /// end it. From ROCm 6.4 on that wait writes out of bounds, so this is `wait_any` itself.
    ///
    /// # Errors
    ///
    /// As for [`SignalRef::wait`].
    #[doc(alias = "hsa_signal_group_wait_any_relaxed")]
    #[doc(alias = "hsa_signal_group_wait_any_scacquire")]
    pub fn sleep(
        &self,
        condition: impl FnMut(usize) -> Condition,
        order: Ordering,
    ) -> Result<(usize, i64)> {
        if !Release::loaded().wait_any_is_sound() {
            return self.wait_any(condition);
        }
        let conditions = Vec::from_iter((0..self.signals.len()).map(condition));
        let (tests, operands): (Vec<_>, Vec<_>) = conditions.iter().map(|it| it.to_raw()).unzip();
        let (raw, tests, operands) = (self.raw, tests.as_ptr(), operands.as_ptr());
        let (state, mut met, mut value) = (hsa_sys::HSA_WAIT_STATE_BLOCKED, Default::default(), 0);
        // SAFETY: the group is live, and both lists have an entry for each of its signals.
        unsafe {
            match order {
                Ordering::Relaxed => call!(hsa_signal_group_wait_any_relaxed(
                    raw, tests, operands, state, &mut met, &mut value
                )),
                _ => call!(hsa_signal_group_wait_any_scacquire(
                    raw, tests, operands, state, &mut met, &mut value
                )),
            }
        }?;
        let mut waits = self.signals.iter().zip(conditions);
        let index = waits.position(|(signal, test)| signal.as_raw() == met && test.holds(value));
        Ok((index.ok_or(RuntimeError::NothingToWaitFor)?, value))
    }
}

owned_handle!(SignalGroup<'s>, hsa_signal_group_t, signals: &'s [&'s SignalRef]);

impl Drop for SignalGroup<'_> {
    fn drop(&mut self) {
        if process::may_free() {
            // SAFETY: the group is ours.
            let _ = unsafe { call!(hsa_signal_group_destroy(self.raw)) };
        }
    }
}
