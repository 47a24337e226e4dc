//! The functions that this library interposes. Each has the contract of the C function of its name.
//!
//! `open`, `ioctl` and `sem_open` are variadic in C. On x86-64 their optional arguments travel in
//! the same registers as fixed ones, so they are declared here with all of them.

/// The C library's own definition of an interposed function.
macro_rules! real {
    ($name:ident: fn($($argument:ty),*) -> $result:ty) => {{
        static ADDRESS: std::sync::atomic::AtomicPtr<std::ffi::c_void> =
            std::sync::atomic::AtomicPtr::new(std::ptr::null_mut());
        let address = $crate::hooks::next_definition(&ADDRESS, concat!(stringify!($name), "\0"));
        std::mem::transmute::<
            *mut std::ffi::c_void,
            unsafe extern "C" fn($($argument),*) -> $result,
        >(address)
    }};
}

mod buffers;
mod drm;
pub mod environment;
mod files;
mod listing;
pub mod mapping;

use std::ffi::{CStr, c_char, c_int, c_uint, c_ulong, c_void};
use std::sync::atomic::{AtomicPtr, Ordering};

use libc::{FILE, mode_t, sem_t};

use crate::driver::Driver;
use crate::errno::Errno;

/// Takes no lock, since a hook can be entered again from inside `dlsym`.
fn next_definition(cache: &AtomicPtr<c_void>, name_with_nul: &str) -> *mut c_void {
    let mut address = cache.load(Ordering::Relaxed);
    if address.is_null() {
        // SAFETY: `real!` ends the name with a NUL.
        address = unsafe { libc::dlsym(libc::RTLD_NEXT, name_with_nul.as_ptr().cast()) };
        assert!(!address.is_null(), "the C library lacks {name_with_nul}");
        cache.store(address, Ordering::Relaxed);
    }
    address
}

/// The text of a C string, or none if it is null or not UTF-8 and so cannot be a name of ours.
///
/// # Safety
/// `string` must be null or a C string that lasts for `'a`.
unsafe fn text<'a>(string: *const c_char) -> &'a str {
    if string.is_null() {
        return "";
    }
    // SAFETY: the caller vouches for the string.
    unsafe { CStr::from_ptr(string) }.to_str().unwrap_or("")
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ioctl(fd: c_int, request: c_ulong, arguments: *mut c_void) -> c_int {
    if crate::ioctl::is_gpu_request(request)
        && let Some(driver) = Driver::running()
        && driver.backing.is_behind(fd)
    {
        // SAFETY: the caller passes the arguments that it would give the kernel.
        let result = unsafe { crate::ioctl::handle(driver, request, arguments) };
        return result.map_or_else(|errno| errno.raise(-1), |()| 0);
    }
    // SAFETY: this is the function's signature, and the arguments are the caller's.
    unsafe { real!(ioctl: fn(c_int, c_ulong, *mut c_void) -> c_int)(fd, request, arguments) }
}

/// ROCr 5.2 would otherwise share a semaphore and memory with every process on the machine.
#[unsafe(no_mangle)]
unsafe extern "C" fn sem_open(
    name: *const c_char,
    flags: c_int,
    mode: mode_t,
    value: c_uint,
) -> *mut sem_t {
    // SAFETY: `name` is a C string; this is the function's signature, with the caller's arguments.
    unsafe {
        if text(name).trim_start_matches('/') == "hsakmt_semaphore" {
            return Errno(libc::EACCES).raise(libc::SEM_FAILED);
        }
        let real = real!(sem_open: fn(*const c_char, c_int, mode_t, c_uint) -> *mut sem_t);
        real(name, flags, mode, value)
    }
}

/// The `rocminfo` of ROCm 5.2 asks the shell whether the kernel module is loaded.
#[unsafe(no_mangle)]
unsafe extern "C" fn popen(command: *const c_char, mode: *const c_char) -> *mut FILE {
    // SAFETY: both commands are C strings, and this is the function's signature.
    unsafe {
        let command = match text(command) {
            "lsmod | grep amdgpu" => c"echo amdgpu".as_ptr(),
            _ => command,
        };
        real!(popen: fn(*const c_char, *const c_char) -> *mut FILE)(command, mode)
    }
}
