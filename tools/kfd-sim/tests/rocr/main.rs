//! The real HSA runtime on the simulated driver, called straight through `hsa-sys`.
#![cfg(target_os = "linux")]

/// Calls a function of the runtime.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let table = hsa_sys::HsaEntryPoints::load().unwrap();
        let function = table.$function.expect(stringify!($function));
        // SAFETY: each test passes live handles, and buffers of the sizes that the call needs.
        unsafe { function($($argument),*) }
    }};
}

/// Calls a function of the runtime that must succeed.
macro_rules! check {
    ($function:ident $arguments:tt) => {
        assert_eq!(call!($function $arguments), hsa_sys::HSA_STATUS_SUCCESS, stringify!($function))
    };
}

mod bounds;
mod copies;
mod dispatches;
mod faults;
mod fences;
mod hardware;
mod images;
mod kernel;
mod machine;
mod machines;
mod process;
mod queue;
mod traffic;
