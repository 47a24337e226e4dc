//! The trampoline between ROCr's callbacks and Rust.

use std::ffi::c_void;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};

use hsa_sys::{HSA_STATUS_ERROR, HSA_STATUS_SUCCESS, hsa_signal_t, hsa_status_t};

use crate::call::call;
use crate::{Condition, Result};

/// Runs the body of a callback, so that no panic unwinds into C.
///
/// The panic hook has reported a panic by the time that this returns `None`.
pub(crate) fn contain<R>(body: impl FnOnce() -> R) -> Option<R> {
    // Dropping the payload could panic again.
    catch_unwind(AssertUnwindSafe(body))
        .map_err(std::mem::forget)
        .ok()
}

pub(crate) type Visitor<T> = Option<unsafe extern "C" fn(T, *mut c_void) -> hsa_status_t>;

/// Gathers the handles that one of ROCr's `iterate` functions visits.
///
/// ROCr holds locks while it iterates, so users' closures run on the list afterwards.
pub(crate) fn collect<T>(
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
pub(crate) unsafe extern "C" fn push<T>(item: T, items: *mut c_void) -> hsa_status_t {
    // SAFETY: `collect` is still running, and does not touch its vector until ROCr returns.
    let items = unsafe { &mut *items.cast::<Vec<T>>() };
    contain(|| items.push(item)).map_or(HSA_STATUS_ERROR, |()| HSA_STATUS_SUCCESS)
}

/// Visits items until the closure breaks or fails.
pub(crate) fn try_for_each<T, B, E>(
    items: impl IntoIterator<Item = T>,
    mut visit: impl FnMut(T) -> Result<ControlFlow<B>, E>,
) -> Result<Option<B>, E> {
    for item in items {
        if let ControlFlow::Break(value) = visit(item)? {
            return Ok(Some(value));
        }
    }
    Ok(None)
}

/// Defines `for_each_x` and `try_for_each_x` over a method that returns `Result<impl Iterator>`.
macro_rules! closure_iterators {
    ($name:ident: $item:ty, $list:ident) => {
        paste::paste! {
            #[doc = concat!("Calls `visit` with each item of [`Self::", stringify!($list), "`].")]
            ///
            /// # Errors
            ///
            #[doc = concat!("Those of [`Self::", stringify!($list), "`].")]
            pub fn [<for_each_ $name>](&self, visit: impl FnMut($item)) -> $crate::Result<()> {
                self.$list().map(|items| items.for_each(visit))
            }

            #[doc = concat!("Calls `visit` with each item of [`Self::", stringify!($list), "`]")]
            /// until it breaks, and returns the value that it broke with.
            ///
            /// # Errors
            ///
            /// The first error of `visit`, or one of
            #[doc = concat!("[`Self::", stringify!($list), "`].")]
            pub fn [<try_for_each_ $name>]<B, E: From<$crate::Error>>(
                &self,
                visit: impl FnMut($item) -> Result<std::ops::ControlFlow<B>, E>,
            ) -> Result<Option<B>, E> {
                $crate::callback::try_for_each(self.$list()?, visit)
            }
        }
    };
}

pub(crate) use closure_iterators;

/// Has ROCr's handler thread call `handler` once `signal` meets `condition`.
///
/// A handler that cannot be registered is leaked, like one whose signal never fires: what it
/// owns may be in use by the GPU.
///
/// # Safety
///
/// `signal` stays alive until the handler has run.
pub(crate) unsafe fn on_signal<F: FnOnce(i64) + Send + 'static>(
    signal: hsa_signal_t,
    condition: Condition,
    handler: F,
) -> Result<()> {
    unsafe extern "C" fn run<F: FnOnce(i64)>(value: i64, handler: *mut c_void) -> bool {
        crate::process::mark_background();
        // ROCr has read the value with a relaxed load.
        std::sync::atomic::fence(std::sync::atomic::Ordering::Acquire);
        // SAFETY: this is the box leaked below, and returning false ends the registration.
        let handler = unsafe { Box::from_raw(handler.cast::<F>()) };
        contain(|| handler(value));
        false
    }

    let (test, operand) = condition.to_raw();
    let handler = Box::into_raw(Box::new(handler)).cast();
    // SAFETY: the caller keeps the signal alive, and `run` expects a box of this `F`.
    unsafe {
        call!(hsa_amd_signal_async_handler(
            signal,
            test,
            operand,
            Some(run::<F>),
            handler
        ))
    }
}
