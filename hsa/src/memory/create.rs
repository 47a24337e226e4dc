//! Making buffers.

use bytemuck::Pod;

use super::{Allocation, Buffer, HostBuffer, Memory, PinnedBuffer, Storage};
use crate::call::call;
use crate::{Agent, DeviceKind, Error, MemoryPool, Result};

/// # Buffers
impl Agent {
    /// Allocates `len` zeroed elements in this agent's own memory.
    ///
    /// An APU that has no memory of its own uses host memory. If there is no room, this waits up to
    /// a second for dropped buffers whose work is unfinished.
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
        self.with_access(self.own_pool()?.zeroed(len)?)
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
    #[doc(alias = "hsa_amd_memory_pool_allocate", alias = "hipMalloc")]
    #[doc(alias = "uninit")]
    #[doc(alias = "hsa_amd_memory_pool_free", alias = "hipFree")]
    pub fn uncleared<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.with_access(self.own_pool()?.uncleared(len)?)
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
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if there is no room, and [`Error::UnsuitablePool`] if `T` needs more
    /// alignment than the pool has, which is a page.
    #[doc(alias = "hipHostMalloc")]
    pub fn host_zeroed<T: Pod>(&self, len: usize) -> Result<HostBuffer<T>> {
        self.with_access(self.host_pool()?.host_zeroed(len)?)
    }

    /// Page-locks a vector's elements, so that every GPU can use them without a copy.
    ///
    /// [`Buffer::into_vec`] gives the vector back.
    ///
    /// # Errors
    ///
    /// [`Error::Call`] if the driver cannot lock the memory. The vector is then dropped.
    #[doc(alias = "hsa_amd_memory_lock", alias = "hipHostRegister")]
    pub fn pin<T: Pod + Send + Sync>(&self, values: Vec<T>) -> Result<PinnedBuffer<T>> {
        let len = values.len();
        let allocation = Allocation::pin(values, self.host_pool()?.agent())?;
        Ok(Buffer::new(Storage::new(allocation), len))
    }

    /// The size in bytes of the memory that this GPU's buffers come from.
    ///
    /// # Errors
    ///
    /// [`Error::NotAGpu`] for any other agent.
    #[doc(alias = "totalGlobalMem", alias = "CL_DEVICE_GLOBAL_MEM_SIZE")]
    pub fn total_memory(&self) -> Result<usize> {
        self.require_gpu()?;
        self.own_pool()?.size()
    }

    /// How many bytes of this GPU's memory the driver could allocate now, to any process.
    ///
    /// ROCr carves allocations under 2 MiB out of blocks that it keeps, so those may not change the
    /// figure.
    ///
    /// # Errors
    ///
    /// [`Error::NotAGpu`] for any other agent, and [`Error::Call`] on ROCm 5.2, which lacks the
    /// attribute.
    #[doc(alias = "hipMemGetInfo", alias = "HSA_AMD_AGENT_INFO_MEMORY_AVAIL")]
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
    /// Allocates `len` zeroed elements in this pool.
    ///
    /// Only the pool's own agent can use the buffer, until [`Buffer::allow_access`] adds a GPU.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if there is no room, and [`Error::UnsuitablePool`] if the pool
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
    /// [`Error::UnsuitablePool`] if this is not a CPU's pool, or if `T` needs more
    /// [`alignment`](Self::alignment) than it has. Otherwise, as for [`MemoryPool::zeroed`].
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
