//! Listing the topology's folders, which exist nowhere on disk.
//!
//! The caller gets a real stream on `/`, so that every function that takes one stays safe; only
//! the entries that it reads are ours.

use std::ffi::{c_char, c_int};
use std::ops::Range;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};

use libc::{DIR, dirent64};

use super::text;
use crate::NEVER_POISONED;
use crate::config::{Config, DeviceNode};
use crate::errno::Errno;
use crate::topology::{self, Entry};

struct Listing {
    stream: usize,
    left: Range<usize>,
    /// Boxed, because the caller holds a pointer to it.
    entry: Box<dirent64>,
}

static LISTINGS: Mutex<Vec<Listing>> = Mutex::new(Vec::new());
/// Keeps other listings away from the lock, which a forked child could find held.
static ANY_OPEN: AtomicBool = AtomicBool::new(false);

fn open_listings() -> Option<MutexGuard<'static, Vec<Listing>>> {
    let any = ANY_OPEN.load(Ordering::Acquire);
    any.then(|| LISTINGS.lock().expect(NEVER_POISONED))
}

fn entry_count(path: &str) -> Result<usize, Errno> {
    let config = Config::get()?;
    match topology::lookup(config, path) {
        _ if config.device == DeviceNode::Missing => Err(Errno::NOT_FOUND),
        Some(Entry::NumberedFolder(count)) => Ok(count),
        Some(Entry::File(_)) => Err(Errno(libc::ENOTDIR)),
        None => Err(Errno::NOT_FOUND),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn opendir(path: *const c_char) -> *mut DIR {
    // SAFETY: this is the function's signature, and `path` is a C string.
    let (real, name) = unsafe { (real!(opendir: fn(*const c_char) -> *mut DIR), text(path)) };
    let count = match topology::relative(name).map(entry_count) {
        // SAFETY: the argument is the caller's.
        None => return unsafe { real(path) },
        Some(Err(errno)) => return errno.raise(ptr::null_mut()),
        Some(Ok(count)) => count,
    };
    // SAFETY: the path is a C string, and a `dirent64` holds only integers.
    let (stream, entry) = unsafe { (real(c"/".as_ptr()), std::mem::zeroed()) };
    if !stream.is_null() {
        let mut listings = LISTINGS.lock().expect(NEVER_POISONED);
        listings.push(Listing {
            stream: stream.addr(),
            left: 0..count,
            entry: Box::new(entry),
        });
        ANY_OPEN.store(true, Ordering::Release);
    }
    stream
}

/// The next entry, null at the end, or `None` if the stream is not one of ours.
fn next_entry(stream: *mut DIR) -> Option<*mut dirent64> {
    let mut listings = open_listings()?;
    let mut listings = listings.iter_mut();
    let Listing { left, entry, .. } = listings.find(|each| each.stream == stream.addr())?;
    let Some(number) = left.next() else {
        return Some(ptr::null_mut());
    };
    entry.d_ino = number as u64 + 1;
    entry.d_reclen = size_of::<dirent64>() as u16;
    entry.d_type = libc::DT_DIR;
    for (slot, byte) in entry.d_name.iter_mut().zip(format!("{number}\0").bytes()) {
        *slot = byte.cast_signed();
    }
    Some(&raw mut **entry)
}

macro_rules! readdir_hooks {
    ($($readdir:ident),*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $readdir(stream: *mut DIR) -> *mut dirent64 {
            // SAFETY: on x86-64 both functions have this signature; the stream is the caller's.
            let pass_on = || unsafe { real!($readdir: fn(*mut DIR) -> *mut dirent64)(stream) };
            next_entry(stream).unwrap_or_else(pass_on)
        }
    )*};
}

readdir_hooks!(readdir, readdir64);

#[unsafe(no_mangle)]
unsafe extern "C" fn closedir(stream: *mut DIR) -> c_int {
    if let Some(mut listings) = open_listings() {
        listings.retain(|listing| listing.stream != stream.addr());
        ANY_OPEN.store(!listings.is_empty(), Ordering::Release);
    }
    // SAFETY: this is the function's signature, and every stream is a real one.
    unsafe { real!(closedir: fn(*mut DIR) -> c_int)(stream) }
}
