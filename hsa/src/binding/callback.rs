//! The trampolines between ROCr's callbacks and Rust.

use std::cell::Cell;
use std::ffi::c_void;

use hsa_sys::{HSA_STATUS_ERROR, HSA_STATUS_SUCCESS, hsa_status_t};

use super::error::Result;
use crate::common::contain;

thread_local! {
    static IN_HANDLER: Cell<bool> = const { Cell::new(false) };
}

/// Runs a closure that ROCr has called back, perhaps on its handler thread.
pub(super) fn run_handler<R>(handler: impl FnOnce() -> R) -> Option<R> {
    let outer = IN_HANDLER.replace(true);
    let result = contain(handler);
    IN_HANDLER.set(outer);
    result
}

/// Whether this thread may be ROCr's handler thread, which must not wait for itself.
pub(super) fn is_in_handler() -> bool {
    IN_HANDLER.get()
}

pub(super) type Visitor<T> = Option<unsafe extern "C" fn(T, *mut c_void) -> hsa_status_t>;

/// Gathers the handles that one of ROCr's `iterate` functions visits.
///
/// ROCr holds locks while it iterates, so users' closures run on the list afterwards.
pub(super) fn collect<T>(
    iterate: impl FnOnce(Visitor<T>, *mut c_void) -> Result<()>,
) -> Result<Vec<T>> {
    let mut items = Vec::new();
    iterate(Some(push::<T>), (&raw mut items).cast())?;
    Ok(items)
}

/// Adds an item to the list that [`collect`] is gathering.
///
/// # Safety
///
/// `items` is the pointer that a running [`collect`] passed to ROCr, for the same `T`.
pub(super) unsafe extern "C" fn push<T>(item: T, items: *mut c_void) -> hsa_status_t {
    // SAFETY: `collect` is still running, and does not touch its vector until ROCr returns.
    let items = unsafe { &mut *items.cast::<Vec<T>>() };
    contain(|| items.push(item)).map_or(HSA_STATUS_ERROR, |()| HSA_STATUS_SUCCESS)
}
