//! Calls a library's C functions by name. Each argument is written `value => Type`, and the types
//! must be those of the function's prototype.

use anyhow::{Result, ensure};

/// Calls a function that returns a status, and gives the status.
macro_rules! status {
    ($library:expr, $name:ident($($argument:expr => $type:ty),*)) => {
        $library.get::<unsafe extern "C" fn($($type),*) -> i32>(stringify!($name))?($($argument),*)
    };
}

/// Calls a function that returns a status, and returns early unless it succeeds.
macro_rules! call {
    ($library:expr, $name:ident $arguments:tt) => {
        $crate::call::check(stringify!($name), $crate::call::status!($library, $name $arguments))?
    };
}

pub(crate) use {call, status};

#[inline]
pub(crate) fn check(function: &str, status: i32) -> Result<()> {
    ensure!(status == 0, "{function} failed with status {status}");
    Ok(())
}
