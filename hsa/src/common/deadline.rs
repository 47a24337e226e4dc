//! Timeouts, and splitting a long wait into short sleeps.

use std::time::{Duration, Instant};

/// The signals of failed work never fire, so a wait wakes this often to check for a fault.
pub(crate) const MAX_SLEEP: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Deadline(Option<Instant>);

impl Deadline {
    pub(crate) fn after(timeout: Duration) -> Self {
        Self(Instant::now().checked_add(timeout))
    }

    pub(crate) fn remaining(self) -> Duration {
        self.0.map_or(Duration::MAX, |end| {
            end.saturating_duration_since(Instant::now())
        })
    }

    /// How long to sleep next, or `None` if the time is up.
    pub(crate) fn next_sleep(self) -> Option<Duration> {
        Some(self.remaining().min(MAX_SLEEP)).filter(|left| !left.is_zero())
    }
}
