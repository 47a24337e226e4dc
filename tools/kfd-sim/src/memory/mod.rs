//! Allocations, and the translation of device addresses.
//!
//! A device address is not always one that the CPU can use: VRAM behind a small BAR is
//! inaccessible, and locked memory gets a second address. So every access is translated.

mod caching;
mod pinned;

use std::collections::HashMap;
use std::sync::RwLock;
use std::{fmt, ptr};

use kfd_sim_control::{Allocation, Caching, MemoryKind, abi};

pub use pinned::Pinned;

use crate::NEVER_POISONED;
use crate::backing::{self, Backing, View};
use crate::errno::Errno;

pub const PAGE_BYTES: u64 = 4096;

/// Where an allocation's bytes come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Vram { gpu: usize },
    System,
    Registers,
    UserPointer { host_address: u64 },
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
    pub fn is_on_host(&self) -> bool {
        matches!(self.source, Source::System | Source::UserPointer { .. })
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

#[derive(Debug)]
struct Block {
    handle: u64,
    request: Request,
    host_address: usize,
    _view: Option<View>,
    /// A bit for each GPU that has it mapped.
    gpus: u64,
}

#[derive(Debug, Default)]
struct Table {
    /// By rising address. Each packet searches this a dozen times, and few change it.
    blocks: Vec<Block>,
    addresses: HashMap<u64, u64>,
    vram_used: HashMap<usize, u64>,
    handles_given: u64,
    file_bytes_given: u64,
}

#[derive(Debug)]
pub struct Memory {
    table: RwLock<Table>,
    vram_bytes: u64,
}

impl Memory {
    pub fn new(vram_bytes: u64) -> Self {
        let table = RwLock::default();
        Self { table, vram_bytes }
    }

    /// Returns the handle, and the file offset at which the runtime can map the bytes.
    pub fn allocate(&self, backing: &Backing, request: Request) -> Result<(u64, u64), Errno> {
        let Request { address, len, .. } = request;
        let end = address.checked_add(len).ok_or(Errno::INVALID)?;
        let mut table = self.table.write().expect(NEVER_POISONED);
        let index = table.first_ending_after(address);
        let next = table.blocks.get(index);
        if len == 0 || next.is_some_and(|block| block.request.address < end) {
            return Err(Errno::INVALID);
        }
        if let Source::Vram { gpu } = request.source
            && len > self.vram_bytes - *table.vram_used.entry(gpu).or_default()
        {
            return Err(Errno::NO_MEMORY);
        }

        let offset = backing::FIRST_ALLOCATION_OFFSET + table.file_bytes_given;
        let (host_address, view) = match request.source {
            Source::UserPointer { host_address } => (present(host_address, len)?, None),
            _ => {
                let view = backing.view(offset, len)?;
                table.file_bytes_given += len.next_multiple_of(PAGE_BYTES);
                (view.address(), Some(view))
            }
        };
        if let Source::Vram { gpu } = request.source {
            *table.vram_used.entry(gpu).or_default() += len;
        }
        table.handles_given += 1;
        let handle = table.handles_given;
        let block = Block {
            handle,
            request,
            host_address,
            _view: view,
            gpus: 0,
        };
        table.addresses.insert(handle, address);
        table.blocks.insert(index, block);
        Ok((handle, offset))
    }

    pub fn free(&self, handle: u64) -> Result<Request, Errno> {
        let mut table = self.table.write().expect(NEVER_POISONED);
        let index = table.index_of(handle)?;
        let block = table.blocks.remove(index);
        table.addresses.remove(&handle);
        if let Source::Vram { gpu } = block.request.source {
            *table.vram_used.entry(gpu).or_default() -= block.request.len;
        }
        Ok(block.request)
    }

    /// The allocation that holds an address.
    pub fn request_at(&self, address: u64) -> Option<Request> {
        let table = self.table.read().expect(NEVER_POISONED);
        let next = table.blocks.get(table.first_ending_after(address))?;
        (next.request.address <= address).then_some(next.request)
    }

    pub fn set_mapped(&self, handle: u64, gpu: usize, mapped: bool) -> Result<(), Errno> {
        let mut table = self.table.write().expect(NEVER_POISONED);
        let index = table.index_of(handle)?;
        let block = &mut table.blocks[index];
        block.gpus = block.gpus & !(1 << gpu) | u64::from(mapped) << gpu;
        Ok(())
    }

    pub fn free_vram(&self, gpu: usize) -> u64 {
        let table = self.table.read().expect(NEVER_POISONED);
        self.vram_bytes - table.vram_used.get(&gpu).unwrap_or(&0)
    }

    pub fn allocations(&self) -> Vec<Allocation> {
        let describe = |block: &Block| {
            let kind = match block.request.source {
                Source::Vram { .. } => MemoryKind::Device,
                Source::System | Source::UserPointer { .. } => MemoryKind::Host,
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
                block.handle,
                address,
                len,
                kind,
                caching,
                executable,
                block.gpus,
            )
        };
        let table = self.table.read().expect(NEVER_POISONED);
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
        let table = self.table.read().expect(NEVER_POISONED);
        let mut done = 0;
        while done < len {
            let (host, available) = table.translate(access, address + done as u64)?;
            let piece = (len - done).min(available as usize);
            visit(done, host, piece);
            done += piece;
        }
        Ok(())
    }

    pub fn copy(&self, gpu: usize, source: u64, destination: u64, len: u64) -> Result<(), Fault> {
        let gpu = Some(gpu);
        let table = self.table.read().expect(NEVER_POISONED);
        let mut done = 0;
        while done < len {
            let (from, readable) = table.translate(Access { gpu, write: false }, source + done)?;
            let (to, room) = table.translate(Access { gpu, write: true }, destination + done)?;
            let piece = (len - done).min(readable).min(room);
            // SAFETY: both pieces lie in allocations, which the lock keeps alive.
            unsafe { ptr::copy(from, to, piece as usize) };
            done += piece;
        }
        Ok(())
    }
}

impl Table {
    fn first_ending_after(&self, address: u64) -> usize {
        let ends_before = |block: &Block| block.request.address + block.request.len <= address;
        self.blocks.partition_point(ends_before)
    }

    fn index_of(&self, handle: u64) -> Result<usize, Errno> {
        let address = self.addresses.get(&handle).ok_or(Errno::INVALID)?;
        Ok(self.first_ending_after(*address))
    }

    /// The host pointer for a device address, and how many bytes follow it in its allocation.
    fn translate(&self, access: Access, address: u64) -> Result<(*mut u8, u64), Fault> {
        let fault = |cause| Err(Fault { address, cause });
        let next = self.blocks.get(self.first_ending_after(address));
        let Some(block) = next.filter(|block| block.request.address <= address) else {
            return fault(Cause::NotAllocated);
        };
        if access.gpu.is_some_and(|gpu| block.gpus >> gpu & 1 == 0) {
            return fault(Cause::NotMapped);
        }
        if access.write && !block.request.writable {
            return fault(Cause::ReadOnly);
        }
        let offset = address - block.request.address;
        let host = ptr::with_exposed_provenance_mut(block.host_address + offset as usize);
        Ok((host, block.request.len - offset))
    }
}

/// Like the kernel, refuses to lock addresses at which the process has no memory.
fn present(host_address: u64, len: u64) -> Result<usize, Errno> {
    let start = ptr::with_exposed_provenance_mut(host_address as usize);
    // SAFETY: an asynchronous `msync` does nothing but check that the range is mapped.
    match unsafe { libc::msync(start, len as usize, libc::MS_ASYNC) } {
        0 => Ok(host_address as usize),
        _ => Err(Errno(libc::EFAULT)),
    }
}

#[cfg(test)]
mod tests {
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

    #[test]
    fn a_copy_crosses_allocations_and_faults_at_the_first_bad_byte() {
        let (backing, memory) = (Backing::new().unwrap(), Memory::new(1 << 20));
        let handles = [pages(0, 1, true), pages(1, 1, true), pages(2, 1, false)]
            .map(|request| memory.allocate(&backing, request).unwrap().0);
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
        let allocate = |first, count| memory.allocate(&backing, pages(first, count, true));
        let (handle, _) = allocate(0, 3).unwrap();
        assert_eq!(allocate(2, 1), Err(Errno::INVALID));
        assert_eq!(allocate(3, 2), Err(Errno::NO_MEMORY));
        memory.free(handle).unwrap();
        assert_eq!(memory.free_vram(0), 4 * PAGE_BYTES);
    }
}
