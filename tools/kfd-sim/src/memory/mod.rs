//! Allocations, and the translation of device addresses.
//!
//! A device address is not always one that the CPU can use: VRAM behind a small BAR is
//! inaccessible, and locked memory gets a second address. So every access is translated.

mod caching;
mod pages;
mod pinned;
pub mod svm;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::{fmt, ptr};

use kfd_sim_control::{Allocation, Caching, MemoryKind, abi};

pub use pages::{Metadata, Origin, Pages, Token};
pub use pinned::Pinned;
use svm::Svm;

use crate::NEVER_POISONED;
use crate::backing::{self, Backing};
use crate::config::MAX_GPUS;
use crate::errno::Errno;

pub const PAGE_BYTES: u64 = 4096;

/// Where an allocation's bytes come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Vram { gpu: usize },
    System,
    Registers,
    UserPointer { host_address: u64 },
    Svm,
}

#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub address: u64,
    pub len: u64,
    pub source: Source,
    pub writable: bool,
    pub executable: bool,
    pub caching: Caching,
}

impl Request {
    pub fn bytes(&self) -> Range<u64> {
        self.address..self.address + self.len
    }

    pub fn is_on_host(&self) -> bool {
        matches!(
            self.source,
            Source::System | Source::UserPointer { .. } | Source::Svm
        )
    }
}

/// An access to memory: by which GPU (`None` for a test's own), and whether it writes.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub gpu: Option<usize>,
    pub write: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    pub address: u64,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    NotAllocated,
    NotMapped,
    ReadOnly,
    NotExecutable,
    Misaligned,
    Injected,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let why = match self.cause {
            Cause::NotAllocated => "which was freed, or never given to the driver",
            Cause::NotMapped => "which this GPU was not given access to",
            Cause::ReadOnly => "which is read-only",
            Cause::NotExecutable => "which holds kernargs but is not executable",
            Cause::Misaligned => "which is not aligned for an atomic access",
            Cause::Injected => "as the test asked",
        };
        write!(f, "memory fault at {:#x}, {why}", self.address)
    }
}

/// Memory at a device address.
#[derive(Debug)]
struct Block {
    id: u64,
    request: Request,
    host_address: usize,
    pages: Option<Arc<Pages>>,
    /// A bit for each GPU that has it mapped.
    gpus: u64,
}

/// What a handle stands for. Unless its address is 0, it has the block there.
#[derive(Debug)]
struct Object {
    request: Request,
    pages: Option<Arc<Pages>>,
}

#[derive(Debug, Default)]
struct Table {
    /// By rising address. Each packet searches this a dozen times, and few change it.
    blocks: Vec<Block>,
    objects: HashMap<u64, Object>,
    ids_given: u64,
    file_bytes_given: u64,
}

#[derive(Debug)]
pub struct Memory {
    table: RwLock<Table>,
    pub svm: Svm,
    vram_bytes: u64,
    vram_used: [Arc<AtomicU64>; MAX_GPUS],
}

/// Where the host has an address, and the block around it.
struct Found {
    host: *mut u8,
    request: Request,
    /// The bytes from there to the block's end.
    room: u64,
}

impl Memory {
    pub fn new(vram_bytes: u64) -> Self {
        let (table, svm, vram_used) = Default::default();
        Self {
            table,
            svm,
            vram_bytes,
            vram_used,
        }
    }

    fn read(&self) -> RwLockReadGuard<'_, Table> {
        self.table.read().expect(NEVER_POISONED)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Table> {
        self.table.write().expect(NEVER_POISONED)
    }

    /// Returns the handle, and the file offset at which the runtime can map the bytes.
    pub fn allocate(
        &self,
        backing: &Backing,
        request: Request,
        origin: Origin,
    ) -> Result<(u64, u64), Errno> {
        let (mut table, len) = (self.write(), request.len);
        if len == 0 {
            return Err(Errno::INVALID);
        }
        let charged_to = match request.source {
            Source::UserPointer { .. } => return Ok((table.add(request, None)?, 0)),
            Source::Vram { gpu } if len > self.free_vram(gpu) => return Err(Errno::NO_MEMORY),
            Source::Vram { gpu } => Some(Arc::clone(&self.vram_used[gpu])),
            _ => None,
        };
        let start = backing::FIRST_ALLOCATION_OFFSET + table.file_bytes_given;
        let pages = Pages::new(&backing.file, start, origin, charged_to)?;
        table.file_bytes_given += Pages::footprint(len);
        let offset = pages.offset();
        Ok((table.add(request, Some(pages))?, offset))
    }

    /// Returns a new handle.
    pub fn import(&self, request: Request, pages: Arc<Pages>) -> Result<u64, Errno> {
        self.write().add(request, Some(pages))
    }

    pub fn pages(&self, handle: u64) -> Result<Arc<Pages>, Errno> {
        let pages = self.read().objects.get(&handle).map(|it| it.pages.clone());
        pages.flatten().ok_or(Errno::INVALID)
    }

    pub fn free(&self, handle: u64) -> Result<Request, Errno> {
        let mut table = self.write();
        if let Ok(index) = table.index_of(handle) {
            table.blocks.remove(index);
        }
        let object = table.objects.remove(&handle).ok_or(Errno::INVALID)?;
        Ok(object.request)
    }

    /// Gives one GPU the pages from `offset` on, at an address that no handle has.
    pub fn map(
        &self,
        request: Request,
        pages: &Arc<Pages>,
        offset: u64,
        gpu: usize,
    ) -> Result<(), Errno> {
        let mut table = self.write();
        if offset.saturating_add(request.len) > pages.origin.len {
            return Err(Errno::INVALID);
        }
        table.evict_unmapped(request.address);
        let index = match table.mapping_of(pages, request.address) {
            Some(index) if table.blocks[index].gpus >> gpu & 1 == 0 => index,
            _ => table.insert(request, pages.host_address() + offset as usize, Some(pages))?,
        };
        table.blocks[index].gpus |= 1 << gpu;
        Ok(())
    }

    /// Undoes [`Memory::map`]. Returns the block, if no GPU has it any more.
    pub fn unmap(&self, address: u64, pages: &Pages, gpu: usize) -> Result<Option<Request>, Errno> {
        let mut table = self.write();
        let index = table.mapping_of(pages, address).ok_or(Errno::NOT_FOUND)?;
        table.blocks[index].gpus &= !(1 << gpu);
        Ok((table.blocks[index].gpus == 0).then(|| table.blocks.remove(index).request))
    }

    /// The block that holds an address.
    pub fn request_at(&self, address: u64) -> Option<Request> {
        let access = Access {
            gpu: None,
            write: false,
        };
        Some(self.translate(&self.read(), access, address).ok()?.request)
    }

    pub fn set_mapped(&self, handle: u64, gpu: usize, mapped: bool) -> Result<(), Errno> {
        let mut table = self.write();
        let index = table.index_of(handle)?;
        let block = &mut table.blocks[index];
        block.gpus = block.gpus & !(1 << gpu) | u64::from(mapped) << gpu;
        Ok(())
    }

    pub fn free_vram(&self, gpu: usize) -> u64 {
        self.vram_bytes - self.vram_used[gpu].load(Ordering::Relaxed)
    }

    pub fn allocations(&self) -> Vec<Allocation> {
        let describe = |block: &Block| {
            let kind = match block.request.source {
                Source::Vram { .. } => MemoryKind::Device,
                Source::System | Source::UserPointer { .. } | Source::Svm => MemoryKind::Host,
                Source::Registers => MemoryKind::Registers,
            };
            let Request {
                address,
                len,
                caching,
                executable,
                ..
            } = block.request;
            abi::allocation(
                block.id, address, len, kind, caching, executable, block.gpus,
            )
        };
        let table = self.read();
        table.blocks.iter().map(describe).collect()
    }

    /// Calls `visit` with the offset, host pointer and length of each contiguous piece of a range.
    /// The piece stays allocated during the call.
    pub fn for_each_piece(
        &self,
        access: Access,
        address: u64,
        len: usize,
        mut visit: impl FnMut(usize, *mut u8, usize),
    ) -> Result<(), Fault> {
        let table = self.read();
        let mut done = 0;
        while done < len {
            let Found { host, room, .. } = self.translate(&table, access, address + done as u64)?;
            let piece = (len - done).min(room as usize);
            visit(done, host, piece);
            done += piece;
        }
        Ok(())
    }

    pub fn copy(&self, gpu: usize, source: u64, destination: u64, len: u64) -> Result<(), Fault> {
        let gpu = Some(gpu);
        let table = self.read();
        let mut done = 0;
        while done < len {
            let from = self.translate(&table, Access { gpu, write: false }, source + done)?;
            let to = self.translate(&table, Access { gpu, write: true }, destination + done)?;
            let piece = (len - done).min(from.room).min(to.room);
            // SAFETY: both pieces lie in allocations, which the lock keeps alive.
            unsafe { ptr::copy(from.host, to.host, piece as usize) };
            done += piece;
        }
        Ok(())
    }

    fn translate(&self, table: &Table, access: Access, address: u64) -> Result<Found, Fault> {
        let fault = |cause| Fault { address, cause };
        let next = table.blocks.get(table.first_ending_after(address));
        let block = next.filter(|block| block.request.address <= address);
        let in_svm = || (self.svm.find(address)).map(|(it, gpus)| (it, gpus, it.address as usize));
        let found = block.map(|it| (it.request, it.gpus, it.host_address));
        let (request, gpus, start) = found.or_else(in_svm).ok_or(fault(Cause::NotAllocated))?;
        if access.gpu.is_some_and(|gpu| gpus >> gpu & 1 == 0) {
            return Err(fault(Cause::NotMapped));
        }
        if access.write && !request.writable {
            return Err(fault(Cause::ReadOnly));
        }
        let offset = address - request.address;
        Ok(Found {
            host: ptr::with_exposed_provenance_mut(start + offset as usize),
            request,
            room: request.len - offset,
        })
    }
}

impl Table {
    fn first_ending_after(&self, address: u64) -> usize {
        let ends_before = |block: &Block| block.request.address + block.request.len <= address;
        self.blocks.partition_point(ends_before)
    }

    fn index_of(&self, handle: u64) -> Result<usize, Errno> {
        let address = self.objects.get(&handle).map(|it| it.request.address);
        let address = address.filter(|it| *it != 0).ok_or(Errno::INVALID)?;
        Ok(self.first_ending_after(address))
    }

    /// An allocation takes its addresses only on the GPUs that have it mapped. Before 6.4, ROCr
    /// reserves addresses by allocating host memory that none ever has.
    fn evict_unmapped(&mut self, address: u64) {
        let index = self.first_ending_after(address);
        let is_unmapped = |it: &Block| it.gpus == 0 && it.request.address <= address;
        if self.blocks.get(index).is_some_and(is_unmapped) {
            let start = self.blocks.remove(index).request.address;
            let requests = self.objects.values_mut().map(|it| &mut it.request);
            requests
                .filter(|it| it.address == start)
                .for_each(|it| it.address = 0);
        }
    }

    fn mapping_of(&self, pages: &Pages, address: u64) -> Option<usize> {
        let index = self.first_ending_after(address);
        let block = self.blocks.get(index)?;
        let is_same = ptr::eq(&**block.pages.as_ref()?, pages);
        (is_same && block.request.address == address).then_some(index)
    }

    /// Returns the new object's handle.
    fn add(&mut self, request: Request, pages: Option<Arc<Pages>>) -> Result<u64, Errno> {
        let host_address = match request.source {
            Source::UserPointer { host_address } => present(host_address, request.len)?,
            _ => pages.as_ref().map_or(0, |pages| pages.host_address()),
        };
        if request.address != 0 {
            self.insert(request, host_address, pages.as_ref())?;
        }
        self.ids_given += 1;
        let object = Object { request, pages };
        self.objects.insert(self.ids_given, object);
        Ok(self.ids_given)
    }

    /// Returns the new block's index.
    fn insert(
        &mut self,
        request: Request,
        host_address: usize,
        pages: Option<&Arc<Pages>>,
    ) -> Result<usize, Errno> {
        let end = request.address.checked_add(request.len);
        let index = self.first_ending_after(request.address);
        let next = self.blocks.get(index).map(|it| it.request.address);
        if end.is_none_or(|end| next.is_some_and(|next| next < end)) {
            return Err(Errno::INVALID);
        }
        self.ids_given += 1;
        let block = Block {
            id: self.ids_given,
            request,
            host_address,
            pages: pages.cloned(),
            gpus: 0,
        };
        self.blocks.insert(index, block);
        Ok(index)
    }
}

/// Like the kernel, refuses to lock addresses at which the process has no memory.
pub fn present(host_address: u64, len: u64) -> Result<usize, Errno> {
    let start = ptr::with_exposed_provenance_mut(host_address as usize);
    // SAFETY: an asynchronous `msync` does nothing but check that the range is mapped.
    match unsafe { libc::msync(start, len as usize, libc::MS_ASYNC) } {
        0 => Ok(host_address as usize),
        _ => Err(Errno(libc::EFAULT)),
    }
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::FileExt;

    use super::*;

    const BASE: u64 = 0x10_0000;

    fn pages(first: u64, count: u64, writable: bool) -> Request {
        Request {
            address: BASE + first * PAGE_BYTES,
            len: count * PAGE_BYTES,
            source: Source::Vram { gpu: 0 },
            writable,
            executable: false,
            caching: Caching::CoarseGrained,
        }
    }

    fn origin(Request { len, .. }: Request) -> Origin {
        Origin {
            len,
            gpu_id: 0,
            flags: 0,
        }
    }

    #[test]
    fn shared_bytes_last_until_their_last_user_lets_go() {
        let (backing, memory) = (Backing::new().unwrap(), Memory::new(1 << 20));
        let request = pages(0, 1, true);
        let (handle, offset) = memory.allocate(&backing, request, origin(request)).unwrap();
        backing.file.write_all_at(&[7], offset).unwrap();
        let first_byte = || {
            let mut byte = [0];
            backing.file.read_exact_at(&mut byte, offset).unwrap();
            byte[0]
        };
        let dma_buf = memory.pages(handle).unwrap().dma_buf().unwrap();
        let token = memory.pages(handle).unwrap().token().unwrap();
        memory.free(handle).unwrap();
        let imported = Pages::from_dma_buf(dma_buf.as_raw_fd()).unwrap();
        drop(dma_buf);
        drop(Pages::from_token(token).unwrap());
        assert_eq!(first_byte(), 7);
        drop(imported);
        assert_eq!(first_byte(), 0);
        assert!(Pages::from_token(token).is_err());
    }

    #[test]
    fn a_copy_crosses_allocations_and_faults_at_the_first_bad_byte() {
        let (backing, memory) = (Backing::new().unwrap(), Memory::new(1 << 20));
        let handles = [pages(0, 1, true), pages(1, 1, true), pages(2, 1, false)].map(|request| {
            memory
                .allocate(&backing, request, origin(request))
                .unwrap()
                .0
        });
        let fault = |page, cause| {
            let address = BASE + page * PAGE_BYTES;
            Err(Fault { address, cause })
        };
        let across = |page| memory.copy(0, BASE, BASE + page * PAGE_BYTES - 8, 16);

        assert_eq!(across(1), fault(0, Cause::NotMapped));
        for handle in handles {
            memory.set_mapped(handle, 0, true).unwrap();
        }
        assert_eq!(across(1), Ok(()));
        assert_eq!(across(2), fault(2, Cause::ReadOnly));
        memory.free(handles[1]).unwrap();
        assert_eq!(across(1), fault(1, Cause::NotAllocated));
    }

    #[test]
    fn vram_is_finite_and_allocations_cannot_overlap() {
        let (backing, memory) = (Backing::new().unwrap(), Memory::new(4 * PAGE_BYTES));
        let allocate = |first, count| {
            let request = pages(first, count, true);
            memory.allocate(&backing, request, origin(request))
        };
        let (handle, _) = allocate(0, 3).unwrap();
        assert_eq!(allocate(2, 1), Err(Errno::INVALID));
        assert_eq!(allocate(3, 2), Err(Errno::NO_MEMORY));
        memory.free(handle).unwrap();
        assert_eq!(memory.free_vram(0), 4 * PAGE_BYTES);
    }
}
