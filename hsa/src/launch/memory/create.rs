//! Making buffers.

use bytemuck::Pod;

use super::block::Block;
use super::buffer::{Buffer, HostBuffer, PinnedBuffer};
use super::fill::fill_now;
use super::kind::Memory;
use super::storage::Storage;
use crate::binding::{Agent, DeviceKind, MemoryPool};
use crate::launch::context::Context;
use crate::launch::error::buffer::BufferProblem;
use crate::launch::error::{Error, Result};

/// # Buffers
impl Agent {
    /// Allocates `len` zeroed elements in this agent's own memory.
    ///
    /// An APU that has no memory of its own uses host memory. If there is no room, this waits for
    /// dropped buffers whose work is unfinished. It gives up after a second only if that work waits
    /// for a [`Signal`](crate::Signal) of yours.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if there is no room.
    ///
    /// # Examples
    ///
    /// ```
    /// let gpu = hsa::Runtime::get()?.first_gpu()?;
    /// let mut buffer = gpu.zeroed::<u32>(4)?;
    /// buffer.slice_mut(..2)?.write(&[1, 2])?;
    /// assert_eq!(buffer.to_vec()?, [1, 2, 0, 0]);
    /// # Ok::<(), hsa::Error>(())
    /// ```
    #[doc(alias = "hipMalloc", alias = "clCreateBuffer")]
    pub fn zeroed<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.with_access(Context::get()?.pools.own(*self)?.zeroed(len)?)
    }

    /// Like [`Agent::zeroed`], but does not take the time to clear the elements.
    ///
    /// They hold whatever was there, which may be data that this process has freed. That is safe,
    /// because any bytes are a valid `T`, they do not change by themselves, and the host only gets
    /// copies of them. But if a kernel uses them as indices, you must account for any contents when
    /// you call [`Launch::submit`](crate::Launch::submit).
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if there is no room.
    #[doc(alias = "hipMalloc")]
    #[doc(alias = "uninit")]
    pub fn uncleared<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.with_access(Context::get()?.pools.own(*self)?.uncleared(len)?)
    }

    /// Copies `values` into a new buffer in this agent's own memory.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if there is no room.
    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.uncleared(values.len())?;
        buffer.write(values)?;
        Ok(buffer)
    }

    /// Allocates `len` zeroed elements in coherent host memory that this agent can use.
    ///
    /// The host can [borrow](Buffer::as_slice) the elements, and copies need no staging.
    ///
    /// PCIe has only integer add, swap and compare-and-swap, and most GPUs before gfx12 silently
    /// skip any other atomic on this memory. Those work in a device buffer and a [pinned](Self::pin)
    /// one.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if there is no room, and [`BufferProblem::UnsuitablePool`](crate::BufferProblem::UnsuitablePool) if `T` needs more
    /// alignment than the pool has, which is a page.
    #[doc(alias = "hipHostMalloc")]
    pub fn host_zeroed<T: Pod>(&self, len: usize) -> Result<HostBuffer<T>> {
        self.with_access(Context::get()?.pools.host(*self)?.host_zeroed(len)?)
    }

    /// Page-locks a vector's elements, so that every GPU can use them without a copy.
    ///
    /// [`Buffer::into_vec`] gives the vector back.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Call`](crate::RuntimeError::Call) if the driver cannot lock the memory. The vector is then dropped.
    #[doc(alias = "hipHostRegister")]
    pub fn pin<T: Pod + Send + Sync>(&self, values: Vec<T>) -> Result<PinnedBuffer<T>> {
        let len = values.len();
        let block = Block::pin(values, Context::get()?.pools.cached_host(*self)?)?;
        Ok(Buffer::new(Storage::new(block), len))
    }

    /// The size in bytes of the memory that this GPU's buffers come from.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::NotAGpu`](crate::RuntimeError::NotAGpu) for any other agent.
    #[doc(alias = "totalGlobalMem", alias = "CL_DEVICE_GLOBAL_MEM_SIZE")]
    pub fn total_memory(&self) -> Result<usize> {
        self.require_gpu()?;
        Ok(Context::get()?.pools.own(*self)?.size()?)
    }

    fn with_access<T: Pod, M: Memory>(&self, mut buffer: Buffer<T, M>) -> Result<Buffer<T, M>> {
        if self.kind() == DeviceKind::Gpu {
            buffer.allow_access(*self)?;
        }
        Ok(buffer)
    }
}

/// # Buffers
impl MemoryPool {
    /// Allocates `len` zeroed elements in this pool.
    ///
    /// Only the pool's own agent can use the buffer, until [`Buffer::allow_access`] adds a GPU.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if there is no room, and [`BufferProblem::UnsuitablePool`](crate::BufferProblem::UnsuitablePool) if the pool
    /// [allows no allocation](Self::can_allocate).
    #[doc(alias = "hipExtMallocWithFlags")]
    pub fn zeroed<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.zeroed_as(len)
    }

    /// Like [`MemoryPool::zeroed`], but does not clear the elements. See [`Agent::uncleared`].
    ///
    /// # Errors
    ///
    /// As for [`MemoryPool::zeroed`].
    pub fn uncleared<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.uncleared_as(len)
    }

    /// Like [`MemoryPool::zeroed`], for a CPU's pool. The host can borrow the buffer's elements.
    ///
    /// # Errors
    ///
    /// [`BufferProblem::UnsuitablePool`](crate::BufferProblem::UnsuitablePool) if this is not a CPU's pool, or if `T` needs more
    /// [`alignment`](Self::alignment) than it has. Otherwise, as for [`MemoryPool::zeroed`].
    pub fn host_zeroed<T: Pod>(&self, len: usize) -> Result<HostBuffer<T>> {
        if self.agent().kind() != DeviceKind::Cpu || align_of::<T>() > self.alignment()? {
            return Err(Error::Buffer(BufferProblem::UnsuitablePool));
        }
        self.zeroed_as(len)
    }

    fn zeroed_as<T: Pod, M: Memory>(&self, len: usize) -> Result<Buffer<T, M>> {
        let buffer = self.uncleared_as::<T, M>(len)?;
        let bytes = len * size_of::<T>();
        // SAFETY: the allocation is new.
        unsafe { fill_now(buffer.storage.block.place, bytes, &[0]) }?;
        Ok(buffer)
    }

    fn uncleared_as<T: Pod, M: Memory>(&self, len: usize) -> Result<Buffer<T, M>> {
        let bytes = len.saturating_mul(size_of::<T>());
        Block::new(*self, bytes).map(|block| Buffer::new(Storage::new(block), len))
    }
}
