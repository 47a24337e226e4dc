//! Failures as the kernel reports them.

use std::ffi::c_int;
use std::io;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Errno(pub c_int);

impl Errno {
    pub const INVALID: Self = Self(libc::EINVAL);
    pub const NO_MEMORY: Self = Self(libc::ENOMEM);
    pub const NOT_FOUND: Self = Self(libc::ENOENT);

    pub fn last() -> Self {
        io::Error::last_os_error().into()
    }

    /// Sets the thread's `errno` and passes on the C function's failure value.
    pub fn raise<T>(self, failure: T) -> T {
        // SAFETY: the C library returns the address of this thread's own `errno`.
        unsafe { *libc::__errno_location() = self.0 };
        failure
    }
}

impl From<io::Error> for Errno {
    fn from(error: io::Error) -> Self {
        Self(error.raw_os_error().unwrap_or(libc::EIO))
    }
}
