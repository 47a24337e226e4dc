//! Making buffers.

use bytemuck::Pod;

use super::{Allocation, Buffer, HostBuffer, Memory, PinnedBuffer, Storage};
use crate::call::call;
use crate::{Agent, DeviceKind, Error, MemoryPool, Result};

/// # Buffers
impl Agent {
    /// Allocates `len` zeroed elements in this agent's own memory.
    pub fn zeroed<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.with_access(self.own_pool()?.zeroed(len)?)
    }

    /// Allocates `len` elements in this agent's own memory, without taking the time to clear them.
    ///
    /// They hold whatever was there, which may be data that this process has freed. That is safe:
    /// any bytes are a valid `T`, they are fixed from the start, and the host only gets copies. It
    /// is [`Launch::submit`](crate::Launch::submit) that must be right for any contents, should a
    /// kernel take them for indices.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`].
    #[doc(alias = "hsa_amd_memory_pool_allocate", alias = "uninit")]
    pub fn uncleared<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.with_access(self.own_pool()?.uncleared(len)?)
    }

    /// Copies `values` into a new buffer in this agent's own memory.
    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.uncleared(values.len())?;
        buffer.write(values)?;
        Ok(buffer)
    }

    /// Allocates `len` zeroed elements in coherent host memory that this agent can use.
    pub fn host_zeroed<T: Pod>(&self, len: usize) -> Result<HostBuffer<T>> {
        self.with_access(self.host_pool()?.host_zeroed(len)?)
    }

    /// Locks a vector's elements in place, for every GPU to use without a copy.
    ///
    /// The vector is dropped if this fails.
    pub fn pin<T: Pod + Send + Sync>(&self, values: Vec<T>) -> Result<PinnedBuffer<T>> {
        let len = values.len();
        let allocation = Allocation::pin(values, self.host_pool()?.agent())?;
        Ok(Buffer::new(Storage::new(allocation), len))
    }

    /// How many bytes of this GPU's memory the driver could allocate now, to any process.
    ///
    /// ROCr carves allocations under 2 MiB out of blocks that it keeps, so those may not show.
    ///
    /// # Errors
    ///
    /// [`Error::NotAGpu`], or [`Error::Call`] on ROCm 5.2, which cannot tell.
    #[doc(alias = "HSA_AMD_AGENT_INFO_MEMORY_AVAIL")]
    pub fn free_memory(&self) -> Result<usize> {
        self.require_gpu()?;
        self.attribute(hsa_sys::HSA_AMD_AGENT_INFO_MEMORY_AVAIL.0)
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
    /// Allocates `len` zeroed elements, for the pool's own agent until
    /// [`allow_access`](Buffer::allow_access) adds others.
    pub fn zeroed<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.zeroed_as(len)
    }

    /// Like [`MemoryPool::zeroed`], but leaves what was there: see [`Agent::uncleared`].
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`], or [`Error::UnsuitablePool`] if it allows no allocation.
    pub fn uncleared<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.uncleared_as(len)
    }

    /// Like [`MemoryPool::zeroed`] in a CPU's pool, giving a buffer that the host can borrow.
    pub fn host_zeroed<T: Pod>(&self, len: usize) -> Result<HostBuffer<T>> {
        if self.agent().kind() != DeviceKind::Cpu || align_of::<T>() > self.alignment()? {
            return Err(Error::UnsuitablePool);
        }
        self.zeroed_as(len)
    }

    fn zeroed_as<T: Pod, M: Memory>(&self, len: usize) -> Result<Buffer<T, M>> {
        let buffer = self.uncleared_as(len)?;
        let (place, bytes) = (buffer.storage.allocation.place, len * size_of::<T>());
        match place.host_ptr() {
            _ if bytes == 0 => {}
            // SAFETY: the allocation is new and has the bytes.
            Some(host) => unsafe { host.write_bytes(0, bytes) },
            // SAFETY: the allocation is new, and was rounded up to whole words.
            None => unsafe {
                call!(hsa_amd_memory_fill(
                    place.device_ptr(),
                    0,
                    bytes.div_ceil(4)
                ))
            }?,
        }
        Ok(buffer)
    }

    fn uncleared_as<T: Pod, M: Memory>(&self, len: usize) -> Result<Buffer<T, M>> {
        let bytes = len.saturating_mul(size_of::<T>());
        Storage::allocate(*self, bytes).map(|storage| Buffer::new(storage, len))
    }
}
