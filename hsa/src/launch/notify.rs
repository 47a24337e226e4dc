//! Running a user's closure when a signal changes.

use std::sync::atomic::Ordering;

use super::context::Context;
use super::error::Result;
use crate::binding::{Condition, Signal};

/// # Handlers that may block
impl Signal {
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
    /// [`Error::Thread`](crate::Error::Thread) if the thread cannot start.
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
    pub fn notify(
        &self,
        condition: Condition,
        handler: impl FnOnce(i64) + Send + 'static,
    ) -> Result<()> {
        let context = Context::get()?;
        let closures = context.closures()?;
        let pass_on = move |value| {
            context.hub.note_outside_write();
            closures.run(move || handler(value));
        };
        if self.has_interrupt()? && !context.pools.runtime.release().handlers_can_hide_faults() {
            return Ok(self.on_value(condition, pass_on)?);
        }
        let (signal, mut pass_on) = (self.clone(), Some(pass_on));
        context.hub.events.poll(move || {
            let met = signal
                .load(Ordering::Acquire)
                .ok()
                .filter(|&value| condition.holds(value));
            met.and_then(|value| pass_on.take().map(|pass_on| pass_on(value)))
                .is_some()
        });
        Ok(())
    }
}
