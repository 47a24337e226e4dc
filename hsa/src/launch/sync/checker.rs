//! A checker in the process, such as an emulator's, as allocators have Valgrind.
//!
//! It exports `gpu_checker_1`, which returns its table or null. Without one, a launch pays for one
//! branch.

use std::sync::LazyLock;

#[derive(Debug)]
#[repr(C)]
pub(crate) struct Checker {
    /// Ends the loans of the last launch whose kernargs were at this address.
    pub(crate) begin_launch: extern "C" fn(kernargs: u64),
    pub(crate) lend: extern "C" fn(kernargs: u64, address: u64, bytes: u64, loan: Loan),
    /// Says that a copy may make this signal negative, at which many programs would hang.
    pub(crate) may_fail: extern "C" fn(signal: u64),
}

#[repr(u32)]
pub(crate) enum Loan {
    Read,
    Write,
    /// Of a whole allocation, through pointers that the launch does not show.
    Indirect,
}

impl Checker {
    pub(crate) fn find() -> Option<&'static Self> {
        static FOUND: LazyLock<Option<&Checker>> = LazyLock::new(|| {
            #[cfg(target_os = "linux")]
            // SAFETY: the name is a C string, and whoever exports it gives it this type.
            unsafe {
                type Ask = extern "C" fn() -> Option<&'static Checker>;
                let symbol = libc::dlsym(libc::RTLD_DEFAULT, c"gpu_checker_1".as_ptr());
                std::mem::transmute::<*mut libc::c_void, Option<Ask>>(symbol)?()
            }
            #[cfg(not(target_os = "linux"))]
            None
        });
        *FOUND
    }
}
