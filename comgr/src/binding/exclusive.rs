//! The lock that lets one thread at a time into LLVM, and the large stack that actions run on.

use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{panic, thread};

use super::error::{BindingError, Result};

/// Clang recurses once per `else if`: 1,500 of them overflow Rust's default 2 MiB.
/// Pages that are never touched cost nothing.
const STACK_BYTES: usize = 256 << 20;

thread_local! {
    static ON_LARGE_STACK: Cell<bool> = const { Cell::new(false) };
}

/// Each action rewrites LLVM's global options, which the disassembler, the symbolizer and the
/// bitcode reader read. Comgr locks only actions, and before 2.5 not even those.
pub(super) fn lock() -> MutexGuard<'static, ()> {
    static LLVM: Mutex<()> = Mutex::new(());
    LLVM.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work` on a thread with a stack that is large enough for Clang, while this thread waits.
///
/// Each action starts such a thread for itself. The actions within `work` share one.
///
/// # Errors
///
/// [`BindingError::Io`] if the thread cannot be started.
pub fn with_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    if ON_LARGE_STACK.get() {
        return Ok(work());
    }
    #[cfg(feature = "tracing")]
    let work = {
        let subscriber = tracing::dispatcher::get_default(Clone::clone);
        let span = tracing::Span::current();
        move || tracing::dispatcher::with_default(&subscriber, || span.in_scope(work))
    };
    thread::scope(|scope| {
        thread::Builder::new()
            .name("comgr".into())
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, || {
                ON_LARGE_STACK.set(true);
                Ok(work())
            })
            .map_err(BindingError::io("start the compiler's thread"))?
            .join()
            .unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}
