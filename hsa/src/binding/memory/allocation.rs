//! Memory from pools and regions.

use std::ffi::c_void;
use std::ptr;

use super::pointer::PointerInfo;
use crate::binding::address::Address;
use crate::binding::agent::{Agent, DeviceKind};
use crate::binding::call::call;
use crate::binding::error::{Result, RuntimeError, check_within};
use crate::binding::handle::owned_handle;
use crate::binding::pool::MemoryPool;
use crate::binding::process;
use crate::binding::region::Region;
use crate::binding::runtime::Runtime;
use crate::binding::served;

bitflags::bitflags! {
    /// What [`MemoryPool::allocate_with`] can ask for. A release refuses or ignores those that are
    /// newer than it is.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    #[doc(alias = "hsa_amd_memory_pool_flag_t")]
    pub struct AllocationFlags: u32 {
        /// Writes over PCIe are ordered as PCIe's own rules say.
        const PCIE = hsa_sys::HSA_AMD_MEMORY_POOL_PCIE_FLAG.0;
        /// It is physically contiguous.
        const CONTIGUOUS = hsa_sys::HSA_AMD_MEMORY_POOL_CONTIGUOUS_FLAG.0;
        /// GPUs may execute it. Up to ROCr 6.3, they may execute all memory.
        const EXECUTABLE = hsa_sys::HSA_AMD_MEMORY_POOL_EXECUTABLE_FLAG.0;
        /// GPUs do not cache it.
        const UNCACHED = hsa_sys::HSA_AMD_MEMORY_POOL_UNCACHED_FLAG.0;
    }
}

/// Memory from a [`MemoryPool`] or a [`Region`], which is freed when this is dropped.
///
/// It starts with whatever bytes were there. Its methods block until their copy has ended, which
/// is never if the GPU faults meanwhile. An [`AsyncCopy`](crate::AsyncCopy) does not block.
///
/// # Examples
///
/// ```
/// # let gpu = hsa::Runtime::init()?.gpus().next().unwrap();
/// let mut memory = gpu.find_pool(hsa::MemoryFlags::COARSE_GRAINED)?.unwrap().allocate(8)?;
/// memory.fill(0)?;
/// memory.write(2, b"abc")?;
/// let mut bytes = [1; 6];
/// memory.read(0, &mut bytes)?;
/// assert_eq!(&bytes, b"\0\0abc\0");
/// # Ok::<(), hsa::RuntimeError>(())
/// ```
#[derive(Debug)]
pub struct Allocation {
    raw: *mut c_void,
    size: usize,
    is_of_region: bool,
}

// SAFETY: ROCr's memory belongs to no thread, and writing it takes `&mut`.
unsafe impl Send for Allocation {}
// SAFETY: as for `Send`.
unsafe impl Sync for Allocation {}

owned_handle!(Allocation, *mut c_void, size: usize);

impl MemoryPool {
    /// Allocates `bytes` bytes, which only the pool's own agent can use at first.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::OutOfMemory`] if there is no room, and [`RuntimeError::Call`] for 0 bytes,
    /// or a pool that [allows no allocation](Self::can_allocate).
    #[doc(
        alias = "hsa_amd_memory_pool_allocate",
        alias = "hsa_amd_memory_pool_free"
    )]
    pub fn allocate(&self, bytes: usize) -> Result<Allocation> {
        self.allocate_with(bytes, AllocationFlags::empty())
    }

    /// Like [`MemoryPool::allocate`], with flags.
    ///
    /// # Errors
    ///
    /// As for [`MemoryPool::allocate`], and [`RuntimeError::Call`] if the release refuses a flag.
    pub fn allocate_with(&self, bytes: usize, flags: AllocationFlags) -> Result<Allocation> {
        let limit = self
            .can_allocate()?
            .then(|| self.max_allocation())
            .transpose()?;
        // SAFETY: pools last, and ROCr checks the rest.
        Allocation::new(bytes, limit, |size, out| unsafe {
            call!(hsa_amd_memory_pool_allocate(
                self.as_raw(),
                size,
                flags.bits(),
                out
            ))
        })
    }
}

impl Region {
    /// Allocates `bytes` bytes, which the agents that list the region can use.
    ///
    /// # Errors
    ///
    /// As for [`MemoryPool::allocate`].
    #[doc(alias = "hsa_memory_allocate", alias = "hsa_memory_free")]
    pub fn allocate(&self, bytes: usize) -> Result<Allocation> {
        let limit = self
            .can_allocate()?
            .then(|| self.max_allocation())
            .transpose()?;
        // SAFETY: regions last, and ROCr checks the rest.
        let mut memory = Allocation::new(bytes, limit, |size, out| unsafe {
            call!(hsa_memory_allocate(self.as_raw(), size, out))
        })?;
        memory.is_of_region = true;
        Ok(memory)
    }
}

impl Allocation {
    fn new(
        bytes: usize,
        limit: Option<usize>,
        allocate: impl FnOnce(usize, &mut *mut c_void) -> Result<()>,
    ) -> Result<Self> {
        process::check_gpus_run()?;
        // ROCr's rounding up would overflow.
        if bytes > limit.unwrap_or(usize::MAX).min(isize::MAX as usize) {
            return Err(RuntimeError::OutOfMemory { bytes });
        }
        let mut raw = ptr::null_mut();
        allocate(bytes, &mut raw).map_err(|error| error.allocating(bytes))?;
        // SAFETY: it is new.
        Ok(unsafe { Self::from_raw(raw, bytes) })
    }

    /// Takes ownership of memory that `hsa_amd_memory_pool_allocate` or `hsa_memory_allocate` gave.
    /// Either function's counterpart frees both kinds.
    ///
    /// # Safety
    ///
    /// `raw` is the start of a live allocation of at least `size` bytes, which nothing else frees
    /// or uses.
    pub unsafe fn from_raw(raw: *mut c_void, size: usize) -> Self {
        Self {
            raw,
            size,
            is_of_region: false,
        }
    }

    /// Where it starts. Host memory has the same address for the host and for GPUs.
    #[inline]
    pub fn address(&self) -> Address {
        Address::of(self.raw)
    }

    /// Its size, in bytes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Lets these agents use the memory, besides its owner. Others that could lose their access.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Call`] if the list is empty, or an agent has no link to the memory.
    #[doc(alias = "hsa_amd_agents_allow_access")]
    pub fn allow_access(&mut self, agents: &[Agent]) -> Result<()> {
        let agents = Vec::from_iter(agents.iter().map(Agent::as_raw));
        let count = u32::try_from(agents.len()).unwrap_or(0);
        // SAFETY: the pointer is the start of a live allocation, and the flags must be null.
        unsafe {
            call!(hsa_amd_agents_allow_access(
                count,
                agents.as_ptr(),
                ptr::null(),
                self.raw
            ))
        }
    }

    fn range(&self, offset: usize, bytes: usize) -> Result<Address> {
        check_within(offset, bytes, self.size).map(|()| self.address().offset(offset))
    }

    /// Copies `bytes` in, at `offset`.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::OutOfBounds`] if they do not fit.
    pub fn write(&mut self, offset: usize, bytes: &[u8]) -> Result<()> {
        // ROCr page-locks the source, which fails for memory that is read-only.
        let (to, writable) = (self.range(offset, bytes.len())?, bytes.to_vec());
        let from = Address::of(writable.as_ptr());
        in_pieces(to, bytes.len(), |done, len| {
            // SAFETY: both ranges are ours, and have the bytes.
            unsafe { Runtime::copy(to.offset(done), from.offset(done), len) }
        })
    }

    /// Fills `out` with the bytes from `offset` on.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::OutOfBounds`] if there are not that many.
    pub fn read(&self, offset: usize, out: &mut [u8]) -> Result<()> {
        // `out` may lie in a pool's memory, which ROCr would take for mapped on the GPU.
        let (from, mut ordinary) = (self.range(offset, out.len())?, vec![0; out.len()]);
        let to = Address::of(ordinary.as_mut_ptr());
        in_pieces(from, out.len(), |done, len| {
            // SAFETY: both ranges have the bytes, and nothing writes ours.
            unsafe { Runtime::copy(to.offset(done), from.offset(done), len) }
        })?;
        out.copy_from_slice(&ordinary);
        Ok(())
    }

    /// Repeats `word` over all the bytes.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    pub fn fill(&mut self, word: u32) -> Result<()> {
        let (words, rest) = (self.size / 4, self.size % 4);
        // SAFETY: the allocation is aligned, ours, and has those words.
        unsafe { Runtime::fill(self.address(), word, words) }?;
        self.write(4 * words, &word.to_ne_bytes()[..rest])
    }
}

/// Calls `copy` with the offset and length of each piece of some bytes that ROCr takes for one.
///
/// It keeps its record of a dma-buf that has been unmapped. If a copy starts in such a record and
/// ends past it, ROCr takes the memory for the host's.
fn in_pieces(
    start: Address,
    bytes: usize,
    copy: impl Fn(usize, usize) -> Result<()>,
) -> Result<()> {
    process::check_gpus_run()?;
    let mut done = 0;
    while done < bytes {
        let (next, left) = (start.offset(done), bytes - done);
        let end = PointerInfo::of(next)?.map(|it| it.device_base.offset(it.size).get());
        let known = end.filter(|end| *end > next.get());
        let len = known.map_or(left, |end| left.min((end - next.get()) as usize));
        copy(done, len)?;
        done += len;
    }
    Ok(())
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if process::may_free() {
            // SAFETY: the memory is ours, and whoever gave it to a GPU promised to keep it.
            served::free(self.address(), || unsafe {
                let _ = if self.is_of_region {
                    call!(hsa_memory_free(self.raw))
                } else {
                    call!(hsa_amd_memory_pool_free(self.raw))
                };
            });
        }
    }
}

/// # Blocking copies
impl Runtime {
    /// Copies bytes between any two places: a GPU's memory, or any of the host's.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Call`] if ROCr cannot page-lock a side that is ordinary host memory, as when
    /// it is read-only.
    ///
    /// # Safety
    ///
    /// Both places have that many bytes, and do not overlap. Meanwhile nothing else touches the
    /// destination or writes the source. Host memory that ROCr has allocated or locked is mapped on
    /// the GPU that has the other side.
    #[doc(alias = "hsa_memory_copy")]
    pub unsafe fn copy(to: Address, from: Address, bytes: usize) -> Result<()> {
        process::check_gpus_run()?;
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: the caller vouches for both places.
        unsafe { call!(hsa_memory_copy(to.as_ptr(), from.as_ptr(), bytes)) }
    }

    /// Sets `count` 32-bit words of memory that ROCr has allocated.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Call`] if ROCr does not know the memory.
    ///
    /// # Safety
    ///
    /// The address is aligned, and has that many words, which nothing else touches meanwhile.
    #[doc(alias = "hsa_amd_memory_fill")]
    pub unsafe fn fill(to: Address, word: u32, count: usize) -> Result<()> {
        process::check_gpus_run()?;
        let is_host = |info: PointerInfo| {
            info.host_base == info.device_base
                && info.owner.is_some_and(|it| it.kind() == DeviceKind::Cpu)
        };
        // Where no GPU has the memory mapped, ROCr would repeat only the word's lowest byte.
        if PointerInfo::of(to)?.is_some_and(is_host) {
            // SAFETY: the caller vouches for the words, which are in host memory.
            (0..count).for_each(|index| unsafe { to.as_ptr::<u32>().add(index).write(word) });
            return Ok(());
        }
        // SAFETY: the caller vouches for the words.
        unsafe { call!(hsa_amd_memory_fill(to.as_ptr(), word, count)) }
    }
}
