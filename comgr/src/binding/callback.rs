//! The trampoline through which C calls a user's closure.

use std::any::Any;
use std::ffi::c_void;
use std::ops::ControlFlow;
use std::panic::{self, AssertUnwindSafe};

use comgr_sys::{AMD_COMGR_STATUS_SUCCESS, amd_comgr_status_t};

use super::error::{BindingError, Result};

/// What a C callback finds behind its user data. `Item` is the callback's other arguments.
struct Visit<'a, Item> {
    step: &'a mut dyn FnMut(Item) -> ControlFlow<()>,
    stopped: bool,
    panic: Option<Box<dyn Any + Send>>,
}

/// Calls `iterate` with the user data for [`trampoline`], which passes each item to `visitor` until
/// that breaks, fails or panics.
///
/// Every Comgr ignores a callback's status and iterates to the end, so later items are skipped
/// here.
pub(super) fn visit<Item, B, E: From<BindingError>>(
    mut visitor: impl FnMut(Item) -> Result<ControlFlow<B>, E>,
    iterate: impl FnOnce(*mut c_void) -> Result<()>,
) -> Result<Option<B>, E> {
    let mut outcome = None;
    let mut visit = Visit {
        step: &mut |item| {
            outcome = visitor(item).map(ControlFlow::break_value).transpose();
            match outcome {
                Some(_) => ControlFlow::Break(()),
                None => ControlFlow::Continue(()),
            }
        },
        stopped: false,
        panic: None,
    };
    let status = iterate((&raw mut visit).cast());
    if let Some(payload) = visit.panic {
        panic::resume_unwind(payload);
    }
    match outcome {
        Some(outcome) => outcome.map(Some),
        None => Ok(status.map(|()| None)?),
    }
}

/// # Safety
///
/// `user_data` must be what a running [`visit`] of the same `Item` gave to its `iterate`.
pub(super) unsafe fn trampoline<Item>(item: Item, user_data: *mut c_void) -> amd_comgr_status_t {
    // SAFETY: `visit` does not touch its `Visit` until `iterate` returns, and callbacks for one
    // iteration never nest.
    let visit = unsafe { &mut *user_data.cast::<Visit<'_, Item>>() };
    if !visit.stopped {
        let flow = panic::catch_unwind(AssertUnwindSafe(|| (visit.step)(item)));
        visit.stopped = !matches!(flow, Ok(ControlFlow::Continue(())));
        visit.panic = flow.err();
    }
    AMD_COMGR_STATUS_SUCCESS
}

/// What the closure of a `for_each_…` method returns to its `try_for_each_…` method.
pub(super) const CONTINUE: Result<ControlFlow<()>> = Ok(ControlFlow::Continue(()));
