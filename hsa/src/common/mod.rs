//! Plumbing that both layers use, and that knows nothing of HSA.

pub(crate) mod deadline;
pub(crate) mod iterate;
pub(crate) mod prefetch;

use std::error::Error;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Runs `body` so that no panic unwinds out of it, into C or through one of our threads.
///
/// The panic hook has reported a panic by the time that this returns `None`.
pub(crate) fn contain<R>(body: impl FnOnce() -> R) -> Option<R> {
    // Dropping the payload could panic again.
    catch_unwind(AssertUnwindSafe(body))
        .map_err(std::mem::forget)
        .ok()
}

/// Locks one of our mutexes. A panic leaves none of their data half changed.
#[inline]
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Writes an error's message and its causes. This is each error's `Debug`, which is what a `main`
/// that returns one prints.
pub(crate) fn explain(error: &dyn Error, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    write!(f, "{error}")?;
    std::iter::successors(error.source(), |cause| (*cause).source())
        .try_for_each(|cause| write!(f, ": {cause}"))
}
