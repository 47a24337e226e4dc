//! Whether a fork or a GPU fault has ended the process's use of the runtime.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::error::{Result, RuntimeError};
use super::fault::GpuFault;

static FORKED: AtomicBool = AtomicBool::new(false);
/// Set only if the program handles system events. Otherwise ROCr aborts at a fault.
static FAULT: OnceLock<GpuFault> = OnceLock::new();

/// How many [`ForkWatch`]es there are.
static WATCHES: AtomicUsize = AtomicUsize::new(0);

/// While one lives, a forked child sets `FORKED`, so that checking for a fork needs no system call.
pub(super) struct ForkWatch(());

impl ForkWatch {
    pub(super) fn new() -> Self {
        #[cfg(unix)]
        {
            extern "C" fn in_child() {
                FORKED.fetch_or(WATCHES.load(Ordering::SeqCst) > 0, Ordering::Relaxed);
            }
            // A second handler is harmless, whereas a child could wait on a `Once` for ever.
            static HAS_HANDLER: AtomicBool = AtomicBool::new(false);
            if !HAS_HANDLER.load(Ordering::Acquire) {
                // SAFETY: the handler only uses atomics, which is allowed straight after a fork.
                unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
                HAS_HANDLER.store(true, Ordering::Release);
            }
        }
        WATCHES.fetch_add(1, Ordering::SeqCst);
        Self(())
    }
}

impl Drop for ForkWatch {
    fn drop(&mut self) {
        WATCHES.fetch_sub(1, Ordering::SeqCst);
    }
}

#[inline]
pub(super) fn is_forked() -> bool {
    FORKED.load(Ordering::Relaxed)
}

/// A child has none of the GPU's mappings, and its copies of ROCr's locks may be held for ever.
#[inline]
pub(super) fn check_not_forked() -> Result<()> {
    if is_forked() {
        return Err(RuntimeError::Forked);
    }
    Ok(())
}

/// Fails if a call that waits for the GPU would never return.
pub(super) fn check_gpus_run() -> Result<()> {
    check_not_forked()?;
    FAULT.get().map_or(Ok(()), |&fault| Err(fault.into()))
}

/// Whether destructors may hand anything back to ROCr. After a fault, the GPU's queues have stopped
/// at some unknown point, and several of ROCr's destructors would wait for them.
pub(super) fn may_free() -> bool {
    check_gpus_run().is_ok()
}

pub(super) fn note_fault(fault: GpuFault) {
    FAULT.get_or_init(|| fault);
}
