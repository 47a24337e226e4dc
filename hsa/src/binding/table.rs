//! The process's table of functions, and the one point that every native call passes.

use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

use hsa_sys::{HsaEntryPoints, MissingFunction};

/// ROCr is one runtime for the whole process, so its handles carry no table.
static TABLE: AtomicPtr<HsaEntryPoints> = AtomicPtr::new(ptr::null_mut());

/// Makes `table` the process's table. Returns false if it has another already.
pub(super) fn install(table: &'static HsaEntryPoints) -> bool {
    let (none, table) = (ptr::null_mut(), ptr::from_ref(table).cast_mut());
    let installed = TABLE.compare_exchange(none, table, Ordering::AcqRel, Ordering::Acquire);
    installed.is_ok() || installed == Err(table)
}

/// A tool gets a new table each time that ROCr starts.
pub(super) fn replace(table: &'static HsaEntryPoints) {
    TABLE.store(ptr::from_ref(table).cast_mut(), Ordering::Release);
}

#[inline]
pub(super) fn installed() -> Option<&'static HsaEntryPoints> {
    // SAFETY: it is null, or came from a `&'static`.
    unsafe { TABLE.load(Ordering::Acquire).as_ref() }
}

/// Calls a function that has no status. The caller must have ruled out a forked child.
macro_rules! call_value {
    ($name:ident($($argument:expr),* $(,)?)) => {
        $crate::binding::table::invoke(
            stringify!($name),
            $crate::binding::table::installed().and_then(|table| table.$name),
            |function| function($($argument),*),
            |_| 0,
        )
    };
}

pub(super) use call_value;

#[inline]
pub(super) fn invoke<F, R>(
    name: &'static str,
    function: Option<F>,
    run: impl FnOnce(F) -> R,
    #[cfg_attr(not(feature = "tracing"), expect(unused_variables))] status: impl FnOnce(&R) -> u32,
) -> Result<R, MissingFunction> {
    let function = function.ok_or_else(|| MissingFunction::new(name))?;
    #[cfg(feature = "tracing")]
    if tracing::level_filters::LevelFilter::current() >= tracing::Level::TRACE {
        let start = std::time::Instant::now();
        let result = run(function);
        record(name, status(&result), start.elapsed());
        return Ok(result);
    }
    Ok(run(function))
}

#[cfg(feature = "tracing")]
#[cold]
fn record(function: &'static str, status: u32, took: std::time::Duration) {
    let nanos = u64::try_from(took.as_nanos()).unwrap_or(u64::MAX);
    // A subscriber's panic must not come between starting GPU work and noting what it uses.
    crate::common::contain(|| tracing::trace!(target: "hsa::call", function, status, nanos));
}
