//! What HSA lets a program say about memory, for other runtimes than ROCr to act on.

use super::allocation::Allocation;
use crate::binding::agent::Agent;
use crate::binding::call::call;
use crate::binding::error::Result;
use crate::binding::pool::MemoryPool;
use crate::binding::runtime::Runtime;
use crate::binding::status::Status;

/// # Hints
///
/// No tested ROCr acts on these.
impl Runtime {
    /// Says that agents will use this memory of the program's own.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Call`](crate::RuntimeError::Call) if it is empty.
    ///
    /// # Safety
    ///
    /// It overlaps no registered memory, and is deregistered before it is freed.
    #[doc(alias = "hsa_memory_register")]
    pub unsafe fn register_memory(&self, memory: *mut [u8]) -> Result<()> {
        // SAFETY: the caller vouches for the memory.
        unsafe { call!(hsa_memory_register(memory.cast(), memory.len())) }
    }

    /// Undoes [`Runtime::register_memory`].
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    ///
    /// # Safety
    ///
    /// Exactly this memory is registered.
    #[doc(alias = "hsa_memory_deregister")]
    pub unsafe fn deregister_memory(&self, memory: *mut [u8]) -> Result<()> {
        // SAFETY: the caller vouches for the memory.
        unsafe { call!(hsa_memory_deregister(memory.cast(), memory.len())) }
    }
}

/// # Hints
///
/// No tested ROCr acts on these.
impl Allocation {
    /// Says that `agent` will read and write this coarse-grained memory next.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hsa_memory_assign_agent")]
    pub fn assign_to(&mut self, agent: Agent) -> Result<()> {
        let access = hsa_sys::HSA_ACCESS_PERMISSION_RW;
        // SAFETY: the allocation is live, and agents last.
        unsafe {
            call!(hsa_memory_assign_agent(
                self.as_raw(),
                agent.as_raw(),
                access
            ))
        }
    }

    /// Moves the memory to `pool`, keeping its address.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Call`](crate::RuntimeError::Call) unless its own pool
    /// [allows that](MemoryPool::can_migrate_to).
    #[doc(alias = "hsa_amd_memory_migrate")]
    pub fn migrate(&mut self, pool: MemoryPool) -> Result<()> {
        // SAFETY: the allocation is live, pools last, and the flags must be 0.
        unsafe { call!(hsa_amd_memory_migrate(self.as_raw(), pool.as_raw(), 0)) }
    }
}

impl MemoryPool {
    /// Whether its allocations can [move](Allocation::migrate) to `other`. No tested ROCr lets them.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hsa_amd_memory_pool_can_migrate")]
    pub fn can_migrate_to(&self, other: Self) -> Result<bool> {
        let (from, to, mut can) = (self.as_raw(), other.as_raw(), false);
        // SAFETY: pools last.
        match unsafe { call!(hsa_amd_memory_pool_can_migrate(from, to, &mut can)) } {
            // That is how ROCr says no.
            Err(error) if error.status() == Some(Status::OUT_OF_RESOURCES) => Ok(false),
            outcome => outcome.map(|()| can),
        }
    }
}
