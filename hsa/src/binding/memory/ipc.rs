//! Memory that processes share by a handle of plain bytes.

use std::ffi::c_void;
use std::ptr;

use hsa_sys::hsa_amd_ipc_memory_t;

use super::allocation::Allocation;
use super::pointer::PointerInfo;
use crate::binding::address::Address;
use crate::binding::agent::Agent;
use crate::binding::call::call;
use crate::binding::error::{Result, RuntimeError};
use crate::binding::handle::owned_handle;
use crate::binding::process;
use crate::binding::release::Release;
use crate::binding::served;
use crate::binding::status::Status;

/// What names an [`Allocation`] to another process.
#[doc(alias = "hsa_amd_ipc_memory_t")]
pub type IpcMemoryHandle = [u8; 32];

impl Allocation {
    /// A handle with which any process can [attach](IpcMemory::attach) this memory. Make only one:
    /// on some releases, making another can give a process that is attaching the wrong memory.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Ipc`] if the driver or this kind of memory does not allow it.
    ///
    /// # Safety
    ///
    /// ROCr carves allocations of up to 2 MiB out of blocks, and shares the whole block. Importers
    /// must stay within this allocation, and stop using a small one before it is dropped.
    #[doc(alias = "hsa_amd_ipc_memory_create")]
    pub unsafe fn ipc_handle(&self) -> Result<IpcMemoryHandle> {
        process::check_gpus_run()?;
        // ROCr wants the size on its own record, which 5.2 rounds up to a page.
        let size = PointerInfo::of(self.address())?.map_or(self.size(), |info| info.size);
        let mut raw = hsa_amd_ipc_memory_t::default();
        // SAFETY: the allocation is live, and the caller vouches for its importers.
        unsafe { call!(hsa_amd_ipc_memory_create(self.as_raw(), size, &mut raw)) }
            .map_err(RuntimeError::sharing)?;
        let is_dma_buf = served::note(self.address(), &raw.handle);
        if is_dma_buf && (size as i32) < 0 && !Release::loaded().exports_any_size() {
            let status = Status::INVALID_ARGUMENT;
            return Err(RuntimeError::Ipc { status });
        }
        Ok(bytemuck::cast(raw.handle))
    }
}

/// Another process's memory, which is mapped for GPUs of this one until this is dropped. It stays
/// valid if that process dies. Whoever gives the address to a GPU must keep this until that work has
/// finished.
///
/// ```
/// # let gpu = hsa::Runtime::init()?.gpus().next().unwrap();
/// let memory = gpu.find_pool(hsa::MemoryFlags::COARSE_GRAINED)?.unwrap().allocate(4 << 20)?;
/// // SAFETY: nothing uses the import, and the handle is that of a live allocation of this size.
/// let attached = unsafe { hsa::IpcMemory::attach(&memory.ipc_handle()?, 4 << 20, &[gpu]) }?;
/// assert_ne!(attached.address(), memory.address());
/// # Ok::<(), hsa::RuntimeError>(())
/// ```
#[derive(Debug)]
pub struct IpcMemory {
    raw: *mut c_void,
}

// SAFETY: the pointer only names the memory to ROCr, on any thread.
unsafe impl Send for IpcMemory {}
// SAFETY: as for `Send`.
unsafe impl Sync for IpcMemory {}

owned_handle!(IpcMemory, *mut c_void);

impl IpcMemory {
    /// Maps an exported allocation for `gpus`, or for every GPU if there are none.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Ipc`] if that fails. If the exporter has died, ROCr may take 10 seconds to
    /// find out.
    ///
    /// # Safety
    ///
    /// The handle is one that ROCr made, for an allocation of at least `size` bytes. The exporter
    /// has not freed that, or else has ended.
    #[doc(alias("hsa_amd_ipc_memory_attach", "hsa_amd_ipc_memory_detach"))]
    pub unsafe fn attach(handle: &IpcMemoryHandle, size: usize, gpus: &[Agent]) -> Result<Self> {
        process::check_gpus_run()?;
        gpus.iter().try_for_each(Agent::require_gpu)?;
        let handle = hsa_amd_ipc_memory_t {
            handle: bytemuck::cast(*handle),
        };
        let (agents, mut raw) = (
            Vec::from_iter(gpus.iter().map(Agent::as_raw)),
            ptr::null_mut(),
        );
        let count = u32::try_from(agents.len()).unwrap_or(0);
        // SAFETY: the caller vouches for the handle, and the list has that many agents.
        unsafe {
            call!(hsa_amd_ipc_memory_attach(
                &handle,
                size,
                count,
                agents.as_ptr(),
                &mut raw
            ))
        }
        .map_err(RuntimeError::sharing)?;
        Ok(Self { raw })
    }

    /// Takes over memory that `hsa_amd_ipc_memory_attach` gave.
    ///
    /// # Safety
    ///
    /// It is still attached, and nothing else detaches it.
    pub unsafe fn from_raw(raw: *mut c_void) -> Self {
        Self { raw }
    }

    /// Where it starts in this process.
    pub fn address(&self) -> Address {
        Address::of(self.raw)
    }
}

impl Drop for IpcMemory {
    fn drop(&mut self) {
        if process::may_free() {
            // SAFETY: the mapping is ours, and whoever gave it to a GPU promised to keep it.
            let _ = unsafe { call!(hsa_amd_ipc_memory_detach(self.raw)) };
        }
    }
}
