//! Memory that processes and APIs share by a file descriptor.

use std::ffi::c_void;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, IntoRawFd, OwnedFd};
use std::ptr;

use super::allocation::Allocation;
use crate::binding::address::Address;
use crate::binding::agent::Agent;
use crate::binding::call::call;
use crate::binding::error::{Result, RuntimeError};
use crate::binding::feature::Feature;
use crate::binding::handle::owned_handle;
use crate::binding::process;

impl Allocation {
    /// A dma-buf that holds this memory of a GPU's, and the offset at which it does.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Unsupported`] without [`Feature::DmaBuf`], and [`RuntimeError::Call`] for
    /// host memory.
    ///
    /// # Safety
    ///
    /// As for [`Allocation::ipc_handle`].
    #[doc(alias = "hsa_amd_portable_export_dmabuf")]
    pub unsafe fn dma_buf(&self) -> Result<(OwnedFd, usize)> {
        Feature::DmaBuf.require()?;
        let (mut fd, mut offset) = (-1, 0);
        // SAFETY: the allocation is live and no import, and the descriptor is new.
        unsafe {
            call!(hsa_amd_portable_export_dmabuf(
                self.as_raw(),
                self.size(),
                &mut fd,
                &mut offset
            ))?;
            Ok((OwnedFd::from_raw_fd(fd), offset as usize))
        }
    }

    /// Like [`Allocation::dma_buf`], for a device that reaches the memory over PCIe, such as a
    /// network card.
    ///
    /// # Errors
    ///
    /// As for [`Allocation::dma_buf`]. It needs ROCm 7, and a GPU with a large BAR.
    ///
    /// # Safety
    ///
    /// As for [`Allocation::ipc_handle`].
    #[doc(alias = "hsa_amd_portable_export_dmabuf_v2")]
    pub unsafe fn dma_buf_over_pcie(&self) -> Result<(OwnedFd, usize)> {
        Feature::DmaBuf.require()?;
        let (mut fd, mut offset) = (-1, 0);
        let (raw, flags) = (
            self.as_raw(),
            hsa_sys::HSA_AMD_DMABUF_MAPPING_TYPE_PCIE.0.into(),
        );
        // SAFETY: the allocation is live and no import, and the descriptor is new.
        unsafe {
            call!(hsa_amd_portable_export_dmabuf_v2(
                raw,
                self.size(),
                &mut fd,
                &mut offset,
                flags
            ))?;
            Ok((OwnedFd::from_raw_fd(fd), offset as usize))
        }
    }

    /// Closes a dma-buf as dropping it does, but reports a failure.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Unsupported`] without [`Feature::DmaBuf`].
    #[doc(alias = "hsa_amd_portable_close_dmabuf")]
    pub fn close_dma_buf(dma_buf: OwnedFd) -> Result<()> {
        Feature::DmaBuf.require()?;
        // SAFETY: the descriptor is ours to close.
        unsafe { call!(hsa_amd_portable_close_dmabuf(dma_buf.into_raw_fd())) }
    }
}

/// The memory of a dma-buf, which is mapped for GPUs but not for the host, until this is dropped.
/// Whoever gives the address to a GPU must keep this until that work has finished.
///
/// ```
/// use std::os::fd::AsFd;
///
/// # let gpu = hsa::Runtime::init()?.gpus().next().unwrap();
/// let vram = gpu.find_pool(hsa::MemoryFlags::COARSE_GRAINED)?.unwrap();
/// // SAFETY: no other library uses virtual memory.
/// let dma_buf = unsafe { vram.allocate_physical(2 << 20)?.export() }?;
/// assert_eq!(hsa::DmaBufMemory::import(dma_buf.as_fd(), &[gpu])?.size(), 2 << 20);
/// # Ok::<(), hsa::RuntimeError>(())
/// ```
#[derive(Debug)]
pub struct DmaBufMemory {
    raw: *mut c_void,
    size: usize,
}

// SAFETY: the pointer only names the memory to ROCr, on any thread.
unsafe impl Send for DmaBufMemory {}
// SAFETY: as for `Send`.
unsafe impl Sync for DmaBufMemory {}

owned_handle!(DmaBufMemory, *mut c_void, size: usize);

impl DmaBufMemory {
    /// Maps a whole dma-buf for `gpus`. The descriptor can be closed afterwards.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::NotAGpu`] for any other agent or none, and [`RuntimeError::Call`] unless it
    /// is the memory of an AMD GPU.
    #[doc(alias("hsa_amd_interop_map_buffer", "hsa_amd_interop_unmap_buffer"))]
    pub fn import(dma_buf: BorrowedFd<'_>, gpus: &[Agent]) -> Result<Self> {
        process::check_gpus_run()?;
        gpus.first().ok_or(RuntimeError::NotAGpu)?;
        gpus.iter().try_for_each(Agent::require_gpu)?;
        let mut agents = Vec::from_iter(gpus.iter().map(Agent::as_raw));
        let (count, mut size, mut raw) = (agents.len() as u32, 0, ptr::null_mut());
        // SAFETY: the list has that many agents, the driver checks the descriptor, and the metadata
        // is optional.
        unsafe {
            call!(hsa_amd_interop_map_buffer(
                count,
                agents.as_mut_ptr(),
                dma_buf.as_raw_fd(),
                0,
                &mut size,
                &mut raw,
                ptr::null_mut(),
                ptr::null_mut()
            ))
        }?;
        Ok(Self { raw, size })
    }

    /// Takes over memory that `hsa_amd_interop_map_buffer` gave.
    ///
    /// # Safety
    ///
    /// It has `size` bytes and is still mapped, and nothing else unmaps it.
    pub unsafe fn from_raw(raw: *mut c_void, size: usize) -> Self {
        Self { raw, size }
    }

    /// Where it starts in this process.
    pub fn address(&self) -> Address {
        Address::of(self.raw)
    }

    /// Its size, in bytes.
    pub fn size(&self) -> usize {
        self.size
    }
}

impl Drop for DmaBufMemory {
    fn drop(&mut self) {
        if process::may_free() {
            // SAFETY: the mapping is ours, and whoever gave it to a GPU promised to keep it.
            let _ = unsafe { call!(hsa_amd_interop_unmap_buffer(self.raw)) };
        }
    }
}
