//! Buffers that several processes use.

#[cfg(unix)]
use std::os::fd::{BorrowedFd, OwnedFd};
use std::{mem, process};

use bytemuck::{Pod, Zeroable};

use super::block::{Backing, Block};
use super::buffer::Buffer;
use super::kind::Shared;
use super::refused::Refused;
use super::storage::Storage;
use crate::binding::{Address, Agent, IpcMemory, IpcMemoryHandle};
use crate::launch::context::Context;
use crate::launch::copy::place::Place;
use crate::launch::error::Result;
use crate::launch::error::buffer::BufferProblem;

/// ROCr carves allocations of up to this size out of blocks, and can export only a whole block.
const MAX_FRAGMENT: usize = 2 << 20;

/// A buffer that other processes can import, from [`Buffer::into_shared`].
///
/// Exporting is safe. An importer can write the elements at any time, but any bytes are a valid
/// `T`, the host gets only copies of them, and the memory holds nothing else. It lasts until this
/// buffer and all imports are gone, whichever process ends first.
///
/// A buffer tracks only its own process's work. To hand the elements over, one side calls
/// [`synchronize`](Buffer::synchronize) and then tells the other, as by a pipe or a
/// [shared signal](crate::Signal::shared). That side calls `synchronize` too, before its next use.
///
/// # Examples
///
/// ```
/// # let gpu = hsa::Runtime::get()?.first_gpu()?;
/// let mut weights = gpu.upload(&[1.0f32, 2.0])?.into_shared()?;
/// let handle = weights.ipc_handle()?;
///
/// // In any process:
/// // SAFETY: `weights` still lives.
/// let imported = unsafe { gpu.import::<f32>(&handle) }?;
/// assert_eq!(imported.to_vec()?, [1.0, 2.0]);
/// # Ok::<(), hsa::Error>(())
/// ```
pub type SharedBuffer<T> = Buffer<T, Shared>;

/// What names a [`SharedBuffer`] to another process. It is also a `hipIpcMemHandle_t`.
pub type IpcHandle = [u8; 64];

/// What HIP keeps in its handle.
#[derive(Clone, Copy)]
#[repr(C)]
struct Fields {
    memory: IpcMemoryHandle,
    /// Where the elements end and start in that memory.
    end: u64,
    start: u64,
    process: u32,
    device: u32,
    reserved: u64,
}

// SAFETY: the fields are integers, with no padding.
unsafe impl Zeroable for Fields {}
// SAFETY: as for `Zeroable`.
unsafe impl Pod for Fields {}

/// # Sharing
impl<T: Pod> Buffer<T> {
    /// Readies the buffer to be exported to other processes.
    ///
    /// Unless it is a whole allocation of over 2 MiB, the elements move to a new address, where
    /// they take at least 4 MiB. So share one large buffer, and not many small ones.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::NotAGpu`](crate::RuntimeError::NotAGpu) if it is in host memory, and those of
    /// [`Agent::zeroed`] and [`Buffer::copy_from`]. The [`Refused`] gives the buffer back.
    pub fn into_shared(self) -> Result<SharedBuffer<T>, Refused<Self>> {
        let len = self.len;
        let mut storage = match self.copy_if_fragment() {
            Ok(copy) => copy.unwrap_or(self.storage),
            Err(error) => return Err(Refused::new(error, self)),
        };
        let backing = &mut storage.block.backing;
        *backing = match mem::replace(backing, Backing::Empty) {
            Backing::Pool(pool, memory) => Backing::Exported(pool, memory, None),
            other => other,
        };
        Ok(Buffer::new(storage, len))
    }

    fn copy_if_fragment(&self) -> Result<Option<Storage>> {
        let (pools, Block { place, backing, .. }) = (Context::get()?.pools, &self.storage.block);
        place.owner.require_gpu()?;
        let pool = match backing {
            Backing::Pool(_, memory) if memory.size() > MAX_FRAGMENT => return Ok(None),
            Backing::Pool(pool, _) => *pool,
            _ => pools.own(place.owner)?,
        };
        let bytes = self.slice(..)?.span.bytes();
        let mut copy = pool.zeroed::<u8>(bytes.max(2 * MAX_FRAGMENT))?;
        if bytes > 0 {
            pools
                .members(place.access)
                .try_for_each(|gpu| copy.allow_access(gpu))?;
            copy.slice_mut(..bytes)?
                .copy_from_async(self.slice(..)?.cast()?)?;
        }
        Ok(Some(copy.storage))
    }
}

/// # Exporting
///
/// Both methods first wait for all work on the buffer, so that an importer sees its results.
impl<T: Pod> Buffer<T, Shared> {
    /// Plain bytes with which another process can [import](Agent::import) the buffer while it lives.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Ipc`](crate::RuntimeError::Ipc) if the driver does not allow it, and
    /// [`BufferProblem::Split`] if [`split_off`](Self::split_off) has ever been called.
    #[doc(alias = "hipIpcGetMemHandle")]
    pub fn ipc_handle(&mut self) -> Result<IpcHandle> {
        self.synchronize()?;
        let gpus = Context::get()?.pools.runtime.gpus();
        let device = gpus.take_while(|gpu| *gpu != self.agent()).count() as u32;
        let Backing::Exported(_, memory, handle) = &mut self.storage.block.backing else {
            return Err(BufferProblem::Split.into());
        };
        let memory = match handle {
            Some(handle) => **handle,
            // SAFETY: the allocation is no fragment.
            None => **handle.insert(Box::new(unsafe { memory.ipc_handle() }?)),
        };
        Ok(bytemuck::cast(Fields {
            memory,
            end: (self.len * size_of::<T>()) as u64,
            process: process::id(),
            device,
            ..Fields::zeroed()
        }))
    }

    /// A dma-buf that starts with the elements, and keeps them allocated. Another process can
    /// [import](Agent::import_dma_buf) it, as can Vulkan, or a network card's driver.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Unsupported`](crate::RuntimeError::Unsupported) before ROCm 5.6, and
    /// [`BufferProblem::Split`] if [`split_off`](Self::split_off) has ever been called.
    #[cfg(unix)]
    #[doc(alias = "hipMemGetHandleForAddressRange")]
    pub fn dma_buf(&mut self) -> Result<OwnedFd> {
        self.synchronize()?;
        let Backing::Exported(_, memory, _) = &self.storage.block.backing else {
            return Err(BufferProblem::Split.into());
        };
        // SAFETY: the allocation is no fragment, and so has no offset either.
        Ok(unsafe { memory.dma_buf() }?.0)
    }
}

/// # Memory of other processes
///
/// An import stays valid if its exporter ends, and only this GPU can use it. [`SharedBuffer`] says
/// how to take turns.
impl Agent {
    /// Makes a buffer of the memory that [`Buffer::ipc_handle`] or `hipIpcGetMemHandle` has named.
    ///
    /// # Errors
    ///
    /// - [`RuntimeError::Ipc`](crate::RuntimeError::Ipc) if the exporter has ended, which can take
    ///   10 seconds to find out, or uses another ROCm.
    /// - [`BufferProblem::Cast`] unless the bytes are a whole number of `T`, and aligned for it.
    ///
    /// # Safety
    ///
    /// The handle is one that those functions made. Its process has not freed the memory, or else
    /// has ended. If that is HIP's, the process also keeps it until this buffer's work has finished.
    #[doc(alias = "hipIpcOpenMemHandle", alias = "hipIpcCloseMemHandle")]
    pub unsafe fn import<T: Pod>(&self, handle: &IpcHandle) -> Result<Buffer<T>> {
        Context::get()?.hub.health.check()?;
        let Fields {
            memory, end, start, ..
        } = bytemuck::cast(*handle);
        // SAFETY: the caller vouches for the handle. ROCr refuses a size of zero.
        let memory = unsafe { IpcMemory::attach(&memory, end.max(1) as usize, &[*self]) }?;
        let all = self.imported(memory.address(), end as usize, memory);
        part(all, start as usize, end.saturating_sub(start) as usize)
    }

    /// Makes a buffer of the `len` elements that start `offset` bytes into a dma-buf. The descriptor
    /// can be closed afterwards.
    ///
    /// # Errors
    ///
    /// - [`RuntimeError::Call`](crate::RuntimeError::Call) unless it is the memory of an AMD GPU.
    /// - [`BufferProblem::OutOfBounds`] if it has too few bytes.
    /// - [`BufferProblem::Cast`] if the offset is not aligned for `T`.
    ///
    /// # Safety
    ///
    /// A dma-buf can hold more than its exporter meant to share. These bytes must be yours to read
    /// and write until the buffer's work has finished, as those of [`Buffer::dma_buf`] always are.
    #[cfg(unix)]
    #[doc(alias = "hipImportExternalMemory")]
    pub unsafe fn import_dma_buf<T: Pod>(
        &self,
        dma_buf: BorrowedFd<'_>,
        offset: usize,
        len: usize,
    ) -> Result<Buffer<T>> {
        Context::get()?.hub.health.check()?;
        let memory = crate::binding::DmaBufMemory::import(dma_buf, &[*self])?;
        let all = self.imported(memory.address(), memory.size(), memory);
        part(all, offset, len.saturating_mul(size_of::<T>()))
    }

    fn imported(
        self,
        start: Address,
        bytes: usize,
        mapping: impl Send + Sync + 'static,
    ) -> Buffer<u8> {
        let (place, backing) = (Place::on(self, start), Backing::Imported(Box::new(mapping)));
        Buffer::new(Storage::new(Block::of(place, backing)), bytes)
    }
}

fn part<T: Pod>(mut all: Buffer<u8>, start: usize, bytes: usize) -> Result<Buffer<T>> {
    all.slice(start..start.saturating_add(bytes))?;
    (all.storage.block.place, all.len) = (all.storage.block.place.offset(start), bytes);
    Ok(all.cast()?)
}
