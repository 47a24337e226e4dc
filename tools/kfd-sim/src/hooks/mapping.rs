//! Mapping imported memory for the CPU, and ending shared virtual memory.
//!
//! These make the system calls themselves, since an allocator may call them from inside `dlsym`.

use std::ffi::{c_int, c_void};
use std::os::fd::AsRawFd;
use std::ptr;
use std::sync::{Arc, Mutex, Weak};

use crate::NEVER_POISONED;
use crate::backing::FILE_BYTES;
use crate::driver::Driver;
use crate::errno::Errno;
use crate::memory::{PAGE_BYTES, Pages};

/// The pages that each offset past the backing file's end stands for.
static IMPORTS: Mutex<Vec<Weak<Pages>>> = Mutex::new(Vec::new());

/// The offset at which a render node maps pages that may lie in another process's file.
pub fn offset_for(pages: &Arc<Pages>) -> u64 {
    let (mut imports, pages) = (IMPORTS.lock().expect(NEVER_POISONED), Arc::downgrade(pages));
    let is_free = |other: &Weak<Pages>| other.strong_count() == 0 || other.ptr_eq(&pages);
    let index = imports.iter().position(is_free).unwrap_or(imports.len());
    match imports.get_mut(index) {
        Some(free) => *free = pages,
        None => imports.push(pages),
    }
    FILE_BYTES + index as u64 * PAGE_BYTES
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mmap(
    start: *mut c_void,
    len: usize,
    protection: c_int,
    flags: c_int,
    fd: c_int,
    offset: u64,
) -> *mut c_void {
    let map = |fd: c_int, offset: u64| {
        // SAFETY: the arguments are the caller's, or name the memory that the caller means.
        let start =
            unsafe { libc::syscall(libc::SYS_mmap, start, len, protection, flags, fd, offset) };
        ptr::with_exposed_provenance_mut(start as usize)
    };
    if offset < FILE_BYTES || !Driver::running().is_some_and(|it| it.backing.is_behind(fd)) {
        return map(fd, offset);
    }
    let index = ((offset - FILE_BYTES) / PAGE_BYTES) as usize;
    let pages = (IMPORTS.lock().expect(NEVER_POISONED).get(index)).and_then(Weak::upgrade);
    match pages.filter(|pages| len as u64 <= pages.origin.len) {
        Some(pages) => map(pages.file.as_raw_fd(), pages.offset()),
        None => Errno::INVALID.raise(libc::MAP_FAILED),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mmap64(
    start: *mut c_void,
    len: usize,
    protection: c_int,
    flags: c_int,
    fd: c_int,
    offset: u64,
) -> *mut c_void {
    // SAFETY: on x86-64 the two are the same function.
    unsafe { mmap(start, len, protection, flags, fd, offset) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn munmap(start: *mut c_void, len: usize) -> c_int {
    let first = start.addr() as u64;
    if let Some(driver) = Driver::running().filter(|driver| driver.config.svm)
        && let Some(len) = (len as u64).checked_next_multiple_of(PAGE_BYTES)
    {
        driver.memory.svm.forget(first..first.saturating_add(len));
    }
    // SAFETY: the arguments are the caller's.
    unsafe { libc::syscall(libc::SYS_munmap, start, len) as c_int }
}
