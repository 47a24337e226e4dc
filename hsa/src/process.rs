//! State of the whole process: whether a fork or a GPU fault has ended its use of the runtime, and
//! which threads run in the background.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use crate::{Error, Fault, Result, sync};

static FORKED: AtomicBool = AtomicBool::new(false);
static FAULT: OnceLock<Fault> = OnceLock::new();
/// Whether a call on one of the program's own threads has seen `FAULT`, and so returns it.
static NOTICED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static IS_BACKGROUND: Cell<bool> = const { Cell::new(false) };
}

/// Has a forked child set `FORKED`, so that checking for a fork needs no system call.
pub(crate) fn watch_for_fork() {
    #[cfg(unix)]
    {
        extern "C" fn in_child() {
            FORKED.store(true, Ordering::Relaxed);
        }
        // SAFETY: the handler only stores to an atomic, which is allowed straight after a fork.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    }
}

#[inline]
pub(crate) fn is_forked() -> bool {
    FORKED.load(Ordering::Relaxed)
}

/// A child has none of the GPU's mappings, and its copies of our locks may be held for ever.
#[inline]
pub(crate) fn check_not_forked() -> Result<()> {
    if is_forked() {
        return Err(Error::Forked);
    }
    Ok(())
}

/// Marks this thread as ours or ROCr's. Its errors reach no caller, so a fault that it sees does
/// not count as noticed.
pub(crate) fn mark_background() {
    IS_BACKGROUND.set(true);
}

/// Starts a background thread, which nothing joins.
pub(crate) fn spawn(name: &str, run: impl FnOnce() + Send + 'static) -> Result<Thread> {
    let started = thread::Builder::new().name(name.into()).spawn(|| {
        mark_background();
        run()
    });
    started
        .map(|handle| handle.thread().clone())
        .map_err(|source| Error::Thread { source })
}

/// Runs work whose errors reach no caller, such as a destructor's.
pub(crate) fn quietly<R>(work: impl FnOnce() -> R) -> R {
    let was_background = IS_BACKGROUND.replace(true);
    let result = work();
    IS_BACKGROUND.set(was_background);
    result
}

/// The fault that ended the process's GPU work, for the caller to return as an error.
#[inline]
pub(crate) fn fault() -> Option<Fault> {
    let fault = *FAULT.get()?;
    NOTICED.fetch_or(!IS_BACKGROUND.get(), Ordering::Relaxed);
    Some(fault)
}

/// Waits until one of the program's threads has been given the fault, or `timeout` runs out.
pub(crate) fn fault_is_noticed_within(timeout: Duration) -> bool {
    let start = Instant::now();
    while !NOTICED.load(Ordering::Relaxed) && start.elapsed() < timeout {
        thread::sleep(Duration::from_millis(5));
    }
    NOTICED.load(Ordering::Relaxed)
}

/// Fails if a fork or a fault means that no new GPU work may start.
#[inline]
pub(crate) fn check_healthy() -> Result<()> {
    check_not_forked()?;
    fault().map_or(Ok(()), |fault| Err(fault.into()))
}

/// Whether destructors may hand memory and code back to ROCr.
pub(crate) fn may_free() -> bool {
    !is_forked() && FAULT.get().is_none()
}

/// Records a fault after which the driver runs none of the process's queues. The first one stays.
pub(crate) fn poison(fault: Fault) {
    FAULT.get_or_init(|| fault);
    sync::wake_all();
}

/// Locks one of our mutexes. No user code runs under them, so their poison means nothing.
#[inline]
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
