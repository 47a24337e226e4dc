//! The sparse, nameless file that stands for every device file.
//!
//! Each offset that the driver hands out for `mmap` is a true offset into it, unless the memory is
//! another process's. What else a descriptor stands for, a GPU or a dma-buf, is told by its position.

use std::ffi::{CStr, c_int};
use std::fs::File;
use std::io::{Seek, SeekFrom};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;
use std::{fs, ptr};

use crate::config::MAX_GPUS;
use crate::errno::Errno;

/// No true offset reaches this.
pub const FILE_BYTES: u64 = 1 << 62;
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

/// Opens the backing file of a process, this one too, with a position and locks of its own.
pub fn reopen(process: u32, fd: c_int) -> Result<File, Errno> {
    let path = format!("/proc/{process}/fd/{fd}");
    if fs::read_link(&path)?.as_os_str() != "/memfd:kfd-sim (deleted)" {
        return Err(Errno::INVALID);
    }
    Ok(File::options().read(true).write(true).open(path)?)
}

pub fn position(fd: c_int) -> Result<u64, Errno> {
    // SAFETY: this takes any descriptor, and does not move it.
    u64::try_from(unsafe { libc::lseek(fd, 0, libc::SEEK_CUR) }).map_err(|_| Errno::last())
}

#[derive(Debug)]
pub struct Backing {
    pub file: Arc<File>,
    identity: (u64, u64),
}

impl Backing {
    pub fn new() -> Result<Self, Errno> {
        let file = nameless_file(c"kfd-sim")?;
        file.set_len(FILE_BYTES)?;
        let metadata = file.metadata()?;
        let identity = (metadata.dev(), metadata.ino());
        let file = Arc::new(file);
        Ok(Self { file, identity })
    }

    pub fn open_at(&self, position: u64) -> Result<OwnedFd, Errno> {
        let mut file = reopen(std::process::id(), self.file.as_raw_fd())?;
        file.seek(SeekFrom::Start(position))?;
        Ok(file.into())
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
}

/// A mapping of a file, which is writable whatever the CPU is allowed.
#[derive(Debug)]
pub struct View {
    address: usize,
    len: usize,
}

impl View {
    pub fn new(file: &File, offset: u64, len: u64) -> Result<Self, Errno> {
        let (len, fd) = (len as usize, file.as_raw_fd());
        let protection = libc::PROT_READ | libc::PROT_WRITE;
        let flags = libc::MAP_SHARED;
        // SAFETY: with no address given, the mapping replaces nothing.
        match unsafe { libc::mmap(ptr::null_mut(), len, protection, flags, fd, offset as i64) } {
            libc::MAP_FAILED => Err(Errno::NO_MEMORY),
            start => Ok(Self {
                address: start.expose_provenance(),
                len,
            }),
        }
    }

    pub fn address(&self) -> usize {
        self.address
    }
}

impl Drop for View {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `new` made, and no borrow of it is left.
        unsafe { libc::munmap(ptr::with_exposed_provenance_mut(self.address), self.len) };
    }
}
