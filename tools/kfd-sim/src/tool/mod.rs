//! The simulator as a tool of ROCr's, which is how it learns the true size of each allocation.
//!
//! It is loaded before the program's own tools, so they see each call as the program made it.

/// Calls the function that a replacement stands in for.
macro_rules! next {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        let function = $crate::tool::replaced().$name;
        function.expect("only a function that is there is replaced")($($argument),*)
    }};
}

/// Defines functions with the names of ROCr's, and `replace`, which puts them in a table. In each,
/// `$driver` is the driver, and `$call` passes the call on as it came. The result is a status, unless
/// it is named.
macro_rules! replacements {
    ($driver:ident, $call:ident: $(fn $name:ident $parameters:tt $body:block)*) => {
        replacements!($driver, $call: $(fn $name $parameters -> hsa_status_t $body)*);
    };
    ($driver:ident, $call:ident:
        $(fn $name:ident($($argument:ident: $type:ty),* $(,)?) -> $result:ty $body:block)*
    ) => {
        $(unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            // SAFETY: the arguments are the program's.
            let $call = || unsafe { next!($name($($argument),*)) };
            match Driver::running() {
                Some($driver) => $body,
                None => $call(),
            }
        })*

        pub fn replace(functions: &mut ApiFunctions) {
            $(functions.$name = functions.$name.and(Some($name as _));)*
        }
    };
}

mod copies;
mod mappings;
mod pools;
mod quarantine;
mod waits;

use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

use hsa_sys::{ApiFunctions, HsaApiTable};

use crate::driver::Driver;

/// Each start of ROCr leaks one.
static REPLACED: AtomicPtr<ApiFunctions> = AtomicPtr::new(ptr::null_mut());

fn replaced() -> &'static ApiFunctions {
    // SAFETY: `on_load` sets it before it replaces anything, and it is never freed.
    unsafe { &*REPLACED.load(Ordering::Acquire) }
}

/// # Safety
/// ROCr calls this, each time that it starts.
#[unsafe(export_name = "OnLoad")]
unsafe extern "C" fn on_load(table: *mut HsaApiTable) -> bool {
    if let Some(driver) = Driver::running() {
        driver.allocations.clear();
        driver.loans.forget(0..u64::MAX);
        driver.copy_failures.clear();
        quarantine::abandon();
        // SAFETY: the table is ROCr's, and nothing calls through it yet.
        let mut functions = unsafe { HsaApiTable::functions(table) };
        REPLACED.store(
            Box::into_raw(Box::new(functions.clone())),
            Ordering::Release,
        );
        if driver.config.checks_anything() {
            copies::replace(&mut functions);
            pools::replace(&mut functions);
            mappings::replace(&mut functions);
        }
        if driver.config.runs_kernels {
            waits::replace(&mut functions);
        }
        // SAFETY: likewise, and each replacement answers as ROCr would.
        unsafe { HsaApiTable::set_functions(table, functions) };
    }
    true
}
