//! The lock that lets one thread at a time into LLVM, and the large stack that actions run on.

use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{panic, thread};

use crate::{Error, Result};

/// Clang recurses once per `else if`: 1,500 of them overflow Rust's default 2 MiB.
/// Pages that are never touched cost nothing.
const STACK_BYTES: usize = 256 << 20;

thread_local! {
    static ON_LARGE_STACK: Cell<bool> = const { Cell::new(false) };
}

/// Each action rewrites LLVM's global options, which the disassembler, the symbolizer and the
/// bitcode reader read. Comgr locks only actions, and before 2.5 not even those.
pub(crate) fn lock() -> MutexGuard<'static, ()> {
    static LLVM: Mutex<()> = Mutex::new(());
    LLVM.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work` on a large stack while this thread waits. Nested calls share one stack.
pub(crate) fn on_large_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    if ON_LARGE_STACK.get() {
        return work();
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
                work()
            })
            .map_err(Error::io("start the compiler's thread"))?
            .join()
            .unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}
