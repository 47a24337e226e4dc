//! Page-locking the program's own memory.

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr;

use crate::binding::address::Address;
use crate::binding::agent::Agent;
use crate::binding::call::call;
use crate::binding::error::Result;
use crate::binding::handle::owned_handle;
use crate::binding::pool::MemoryPool;
use crate::binding::process;

/// Host memory that is page-locked and mapped for GPUs, until this is dropped.
///
/// ```
/// # hsa::Runtime::init()?;
/// let mut bytes = vec![0u8; 4096];
/// // SAFETY: the vector outlives the lock.
/// let locked = unsafe { hsa::LockedMemory::new(&raw mut bytes[..], None, &[]) }?;
/// assert_ne!(locked.address(), hsa::Address::NULL);
/// locked.unlock()?;
/// # Ok::<(), hsa::RuntimeError>(())
/// ```
#[derive(Debug)]
pub struct LockedMemory {
    /// The host's address.
    raw: *mut c_void,
    device: Address,
}

// SAFETY: the pointer only names the memory to ROCr, on any thread.
unsafe impl Send for LockedMemory {}
// SAFETY: as for `Send`.
unsafe impl Sync for LockedMemory {}

owned_handle!(LockedMemory, *mut c_void, device: Address);

impl LockedMemory {
    /// Locks `bytes` for `gpus`, or for every GPU if there are none. The memory then behaves as
    /// that of `pool`, which is a CPU's. Without one, it is coarse grained, but fine grained on
    /// ROCr 6.3.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Call`](crate::RuntimeError::Call) if the driver cannot lock the memory, as
    /// when it is read-only or empty.
    ///
    /// # Safety
    ///
    /// The memory stays allocated until it is unlocked. A drop does not unlock it after a fault or
    /// a fork, so free it only once [`LockedMemory::unlock`] has succeeded.
    #[doc(alias = "hsa_amd_memory_lock", alias = "hsa_amd_memory_lock_to_pool")]
    pub unsafe fn new(bytes: *mut [u8], pool: Option<MemoryPool>, gpus: &[Agent]) -> Result<Self> {
        process::check_gpus_run()?;
        let (raw, size, mut device) = (bytes.cast(), bytes.len(), ptr::null_mut());
        let mut agents = Vec::from_iter(gpus.iter().map(Agent::as_raw));
        let count = i32::try_from(agents.len()).unwrap_or(i32::MAX);
        let list = if count == 0 {
            ptr::null_mut()
        } else {
            agents.as_mut_ptr()
        };
        // SAFETY: the caller vouches for the memory, and the list has that many agents.
        unsafe {
            match pool {
                None => call!(hsa_amd_memory_lock(raw, size, list, count, &mut device)),
                Some(pool) => call!(hsa_amd_memory_lock_to_pool(
                    raw,
                    size,
                    list,
                    count,
                    pool.as_raw(),
                    0,
                    &mut device
                )),
            }
        }?;
        let device = Address::of(device);
        Ok(Self { raw, device })
    }

    /// Takes over the lock of the memory at `raw`, which GPUs have at `device`.
    ///
    /// # Safety
    ///
    /// ROCr has locked that memory, and nothing else unlocks it.
    pub unsafe fn from_raw(raw: *mut c_void, device: Address) -> Self {
        Self { raw, device }
    }

    /// Where GPUs have the memory, which need not be where the host has it.
    pub fn address(&self) -> Address {
        self.device
    }

    /// Unlocks the memory, as a drop does, and tells whether that worked.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Fault`](crate::RuntimeError::Fault) after a GPU fault.
    #[doc(alias = "hsa_amd_memory_unlock")]
    pub fn unlock(self) -> Result<()> {
        ManuallyDrop::new(self).release()
    }

    fn release(&mut self) -> Result<()> {
        process::check_gpus_run()?;
        // SAFETY: the lock is ours, and whoever gave the memory to a GPU promised to keep it.
        unsafe { call!(hsa_amd_memory_unlock(self.raw)) }
    }
}

impl Drop for LockedMemory {
    fn drop(&mut self) {
        let _ = self.release();
    }
}
