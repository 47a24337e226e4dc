//! The one place that every native call passes through.

use hsa_sys::{HSA_STATUS_SUCCESS, HsaEntryPoints, MissingFunction, hsa_status_t};
use once_cell::sync::OnceCell;

use crate::{Error, Result, Status, process};

static TABLE: OnceCell<&'static HsaEntryPoints> = OnceCell::new();

/// Makes `table` the process's table, unless it has another already.
pub(crate) fn install(table: &'static HsaEntryPoints) -> Result<()> {
    if std::ptr::eq(*TABLE.get_or_init(|| table), table) {
        Ok(())
    } else {
        Err(Error::AlreadyStarted)
    }
}

#[inline]
pub(crate) fn table() -> Option<&'static HsaEntryPoints> {
    TABLE.get().copied()
}

/// Calls a function that returns a status, and turns a bad one into an error naming it.
macro_rules! call {
    ($name:ident($($argument:expr),* $(,)?)) => {
        $crate::call::checked(
            stringify!($name),
            |table| table.$name,
            |function| function($($argument),*),
        )
    };
}

/// Calls a function that has no status. The caller must have ruled out a forked child.
macro_rules! call_value {
    ($name:ident($($argument:expr),* $(,)?)) => {
        $crate::call::invoke(
            stringify!($name),
            |table| table.$name,
            |function| function($($argument),*),
            |_| 0,
        )
    };
}

pub(crate) use {call, call_value};

#[inline]
pub(crate) fn checked<F>(
    function: &'static str,
    select: impl FnOnce(&HsaEntryPoints) -> Option<F>,
    run: impl FnOnce(F) -> hsa_status_t,
) -> Result<()> {
    process::check_not_forked()?;
    let status = invoke(function, select, run, |&status| {
        Status::from_raw(status).code()
    })?;
    if status == HSA_STATUS_SUCCESS {
        return Ok(());
    }
    let status = Status::from_raw(status);
    Err(Error::Call { function, status })
}

#[inline]
pub(crate) fn invoke<F, R>(
    name: &'static str,
    select: impl FnOnce(&HsaEntryPoints) -> Option<F>,
    run: impl FnOnce(F) -> R,
    #[cfg_attr(not(feature = "tracing"), expect(unused_variables))] status: impl FnOnce(&R) -> u32,
) -> Result<R, MissingFunction> {
    let function = table()
        .and_then(select)
        .ok_or_else(|| MissingFunction::new(name))?;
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
    crate::callback::contain(|| tracing::trace!(target: "hsa::call", function, status, nanos));
}
