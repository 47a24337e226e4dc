//! The sparse, nameless file that stands for every device file.
//!
//! Each offset that the driver hands out for `mmap` is a true offset into it, so `mmap` and `close`
//! need no hook.

use std::ffi::{CStr, c_int};
use std::fs::File;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::ptr;

use crate::config::MAX_GPUS;
use crate::errno::Errno;

const FILE_BYTES: u64 = 1 << 62;
pub const FIRST_ALLOCATION_OFFSET: u64 = doorbell_offset(MAX_GPUS);
/// The signals' mailboxes, which the runtime maps from here only if it has no GPU to allocate on.
pub const MAILBOX_OFFSET: u64 = 1 << 31;

/// ROCr 5.2 takes the low 32 bits of a GPU's first doorbell as the offset within its page.
pub const fn doorbell_offset(gpu: usize) -> u64 {
    (gpu as u64 + 1) << 32
}

pub fn nameless_file(label: &CStr) -> Result<File, Errno> {
    // SAFETY: `label` is a C string.
    match unsafe { libc::memfd_create(label.as_ptr(), libc::MFD_CLOEXEC) } {
        -1 => Err(Errno::last()),
        // SAFETY: the descriptor is new, so nothing else owns it.
        fd => Ok(unsafe { File::from_raw_fd(fd) }),
    }
}

#[derive(Debug)]
pub struct Backing {
    file: File,
    identity: (u64, u64),
}

impl Backing {
    pub fn new() -> Result<Self, Errno> {
        let file = nameless_file(c"kfd-sim")?;
        file.set_len(FILE_BYTES)?;
        let metadata = file.metadata()?;
        let identity = (metadata.dev(), metadata.ino());
        Ok(Self { file, identity })
    }

    pub fn duplicate(&self) -> Result<OwnedFd, Errno> {
        Ok(self.file.try_clone()?.into())
    }

    pub fn is_behind(&self, fd: c_int) -> bool {
        let mut status = MaybeUninit::<libc::stat>::uninit();
        // SAFETY: `fstat` takes any descriptor, and fills `status` when it returns 0.
        unsafe {
            libc::fstat(fd, status.as_mut_ptr()) == 0 && {
                let status = status.assume_init_ref();
                (status.st_dev, status.st_ino) == self.identity
            }
        }
    }

    /// Maps the GPU's own view of a range, which is writable whatever the CPU is allowed.
    pub fn view(&self, offset: u64, len: u64) -> Result<View, Errno> {
        let (len, fd) = (len as usize, self.file.as_raw_fd());
        let protection = libc::PROT_READ | libc::PROT_WRITE;
        let flags = libc::MAP_SHARED;
        // SAFETY: with no address given, the mapping replaces nothing.
        match unsafe { libc::mmap(ptr::null_mut(), len, protection, flags, fd, offset as i64) } {
            libc::MAP_FAILED => Err(Errno::NO_MEMORY),
            start => Ok(View {
                address: start.expose_provenance(),
                len,
            }),
        }
    }
}

/// A mapping that owns its range of the file, and gives the pages back when dropped.
#[derive(Debug)]
pub struct View {
    address: usize,
    len: usize,
}

impl View {
    pub fn address(&self) -> usize {
        self.address
    }
}

impl Drop for View {
    fn drop(&mut self) {
        let start = ptr::with_exposed_provenance_mut(self.address);
        // SAFETY: this is the mapping that `Backing::view` made, and no borrow of it is left.
        unsafe {
            libc::madvise(start, self.len, libc::MADV_REMOVE);
            libc::munmap(start, self.len);
        }
    }
}
