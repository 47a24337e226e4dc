//! The bytes of an allocation, which processes can share.
//!
//! They stay in the backing file of the process that allocated them, after a page for their
//! [`Label`]. A dma-buf is that file, opened anew and positioned at the label. Each opening that
//! needs the bytes has a lock on the label, which Linux drops with the last descriptor or mapping,
//! in whichever process. So the bytes outlive their exporter, as on a GPU.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::fs::File;
use std::io::{Seek, SeekFrom};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::process;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use bytemuck::{Pod, Zeroable};

use super::PAGE_BYTES;
use crate::NEVER_POISONED;
use crate::backing::{self, View};
use crate::errno::Errno;

const MAGIC: u64 = u64::from_le_bytes(*b"dma-buf\0");

/// How the memory was allocated.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Origin {
    pub len: u64,
    pub gpu_id: u32,
    pub flags: u32,
}

/// What an importer can learn, and what exporter and importer can tell each other.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Label {
    magic: u64,
    origin: Origin,
    /// The exporter's own flags, from its last request for an IPC handle.
    pub ipc_flags: u64,
    pub metadata: Metadata,
}

/// `amdgpu_bo_metadata`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Metadata {
    flags_and_tiling: [u64; 2],
    pub len: u32,
    pub words: [u32; 64],
    padding: u32,
}

/// Names a label to other processes, for as long as this one has the file open.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Token {
    process: u32,
    fd: c_int,
    label_at: u64,
}

#[derive(Debug)]
pub struct Pages {
    pub origin: Origin,
    /// It has no lock. All the pages of one file share it, so as not to run out of descriptors.
    pub file: Arc<File>,
    label_at: u64,
    view: View,
    /// A mapping that keeps our own lock, from when the pages are first shared.
    claim: OnceLock<View>,
    /// The count of used VRAM that the bytes are part of, in the process that allocated them.
    charged_to: Option<Arc<AtomicU64>>,
}

/// The pages that this process has shared or imported, by inode and label, and their files.
type Known = BTreeMap<(u64, u64), (Weak<Pages>, Weak<File>)>;

static KNOWN: Mutex<Known> = Mutex::new(BTreeMap::new());

impl Pages {
    /// How much of a file `len` bytes take.
    pub fn footprint(len: u64) -> u64 {
        PAGE_BYTES + len.next_multiple_of(PAGE_BYTES)
    }

    pub fn new(
        file: &Arc<File>,
        label_at: u64,
        origin: Origin,
        charged_to: Option<Arc<AtomicU64>>,
    ) -> Result<Arc<Self>, Errno> {
        let view = View::new(file, label_at + PAGE_BYTES, origin.len)?;
        if let Some(used) = &charged_to {
            used.fetch_add(origin.len, Ordering::Relaxed);
        }
        Ok(Arc::new(Self {
            origin,
            file: Arc::clone(file),
            label_at,
            view,
            claim: OnceLock::new(),
            charged_to,
        }))
    }

    pub fn from_dma_buf(fd: c_int) -> Result<Arc<Self>, Errno> {
        let (process, label_at) = (process::id(), backing::position(fd)?);
        Self::from_token(Token {
            process,
            fd,
            label_at,
        })
    }

    /// Gives the same pages for as long as the process has them.
    pub fn from_token(
        Token {
            process,
            fd,
            label_at,
        }: Token,
    ) -> Result<Arc<Self>, Errno> {
        let opened = backing::reopen(process, fd)?;
        let (inode, mut known) = (
            opened.metadata()?.ino(),
            KNOWN.lock().expect(NEVER_POISONED),
        );
        if let Some(pages) = known.get(&(inode, label_at)).and_then(|it| it.0.upgrade()) {
            return Ok(pages);
        }
        let mut neighbours = known.range((inode, 0)..=(inode, u64::MAX));
        let file = (neighbours.find_map(|(_, it)| it.1.upgrade())).unwrap_or(Arc::new(opened));
        // The lock comes first, so that a label which is there stays there.
        let claim = View::new(&locked(&file, label_at)?, label_at, PAGE_BYTES)?;
        let pages = Self::new(&file, label_at, read_label(&file, label_at)?.origin, None)?;
        pages.note_shared(claim, &mut known).map(|()| pages)
    }

    fn note_shared(self: &Arc<Self>, claim: View, known: &mut Known) -> Result<(), Errno> {
        self.claim.get_or_init(|| claim);
        known.retain(|_, (pages, _)| pages.strong_count() > 0);
        let key = (self.file.metadata()?.ino(), self.label_at);
        known.insert(key, (Arc::downgrade(self), Arc::downgrade(&self.file)));
        Ok(())
    }

    pub fn host_address(&self) -> usize {
        self.view.address()
    }

    /// Where the bytes are in [`Pages::file`].
    pub fn offset(&self) -> u64 {
        self.label_at + PAGE_BYTES
    }

    pub fn token(self: &Arc<Self>) -> Result<Token, Errno> {
        let mut known = KNOWN.lock().expect(NEVER_POISONED);
        if self.claim.get().is_none() {
            let claim = View::new(
                &locked(&self.file, self.label_at)?,
                self.label_at,
                PAGE_BYTES,
            )?;
            let (magic, origin) = (MAGIC, self.origin);
            self.set_label(Label {
                magic,
                origin,
                ..Label::zeroed()
            })?;
            self.note_shared(claim, &mut known)?;
        }
        Ok(Token {
            process: process::id(),
            fd: self.file.as_raw_fd(),
            label_at: self.label_at,
        })
    }

    pub fn dma_buf(self: &Arc<Self>) -> Result<OwnedFd, Errno> {
        let mut file = locked(&self.file, self.token()?.label_at)?;
        file.seek(SeekFrom::Start(self.label_at))?;
        Ok(file.into())
    }

    /// The pages have been shared.
    pub fn label(&self) -> Result<Label, Errno> {
        read_label(&self.file, self.label_at)
    }

    pub fn set_label(&self, label: Label) -> Result<(), Errno> {
        Ok((self.file).write_all_at(bytemuck::bytes_of(&label), self.label_at)?)
    }
}

/// If a bare dma-buf is the last to let go, the bytes stay until every process has closed the file.
impl Drop for Pages {
    fn drop(&mut self) {
        if let Some(used) = &self.charged_to {
            used.fetch_sub(self.origin.len, Ordering::Relaxed);
        }
        let was_shared = self.claim.take().is_some();
        let (fd, start) = (self.file.as_raw_fd(), self.label_at as i64);
        if !was_shared || lock(&self.file, self.label_at, libc::F_WRLCK).is_ok() {
            let mode = libc::FALLOC_FL_PUNCH_HOLE | libc::FALLOC_FL_KEEP_SIZE;
            // SAFETY: this takes any descriptor and range.
            unsafe { libc::fallocate(fd, mode, start, Self::footprint(self.origin.len) as i64) };
            if was_shared {
                let _ = lock(&self.file, self.label_at, libc::F_UNLCK);
            }
        }
    }
}

fn read_label(file: &File, at: u64) -> Result<Label, Errno> {
    let mut label = Label::zeroed();
    file.read_exact_at(bytemuck::bytes_of_mut(&mut label), at)?;
    (label.magic == MAGIC)
        .then_some(label)
        .ok_or(Errno::INVALID)
}

fn locked(file: &File, at: u64) -> Result<File, Errno> {
    let file = backing::reopen(process::id(), file.as_raw_fd())?;
    lock(&file, at, libc::F_RDLCK).map(|()| file)
}

fn lock(file: &File, at: u64, kind: c_int) -> Result<(), Errno> {
    let range = libc::flock {
        l_type: kind as i16,
        l_whence: libc::SEEK_SET as i16,
        l_start: at as i64,
        l_len: 1,
        l_pid: 0,
    };
    // SAFETY: this command takes a `flock`.
    match unsafe { libc::fcntl(file.as_raw_fd(), libc::F_OFD_SETLK, &range) } {
        0 => Ok(()),
        _ => Err(Errno::last()),
    }
}
