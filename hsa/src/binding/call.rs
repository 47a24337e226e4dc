//! Calling the functions that return a status.

use hsa_sys::{HSA_STATUS_SUCCESS, hsa_status_t};

use super::error::{Result, RuntimeError};
use super::status::Status;
use super::{lease, process, table};

/// Calls a function of the process's table, or with `table =>` of an extension's, and turns a bad
/// status into an error that names it.
macro_rules! call {
    ($name:ident($($argument:expr),* $(,)?)) => {
        $crate::binding::call::checked(
            stringify!($name),
            $crate::binding::table::installed().and_then(|table| table.$name),
            |function| function($($argument),*),
        )
    };
    ($table:expr => $name:ident($($argument:expr),* $(,)?)) => {
        $crate::binding::call::checked(
            stringify!($name),
            $table.$name,
            |function| function($($argument),*),
        )
    };
}

pub(super) use call;

#[inline]
pub(super) fn checked<F>(
    function: &'static str,
    pointer: Option<F>,
    run: impl FnOnce(F) -> hsa_status_t,
) -> Result<()> {
    process::check_not_forked()?;
    let _running = lease::admit(function)?;
    match table::invoke(function, pointer, run, |status| status.0)? {
        HSA_STATUS_SUCCESS => Ok(()),
        status => Err(RuntimeError::Call {
            function,
            status: Status::from_raw(status),
        }),
    }
}
