//! Where memory is, and which GPUs can reach it.

use std::ffi::c_void;
use std::ptr;

use crate::Agent;
use crate::agent::GpuSet;

/// Where some bytes are, and who can reach them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    /// The address on GPUs.
    pub(crate) device: u64,
    /// The address on the host, or 0 for device memory. For pinned memory it differs from `device`.
    pub(crate) host: usize,
    pub(crate) owner: Agent,
    pub(crate) access: GpuSet,
}

impl Place {
    /// Memory of `gpu` that something else owns.
    pub(crate) fn on(gpu: Agent, address: u64) -> Self {
        Self {
            device: address,
            host: 0,
            owner: gpu,
            access: GpuSet::default().with(gpu),
        }
    }

    #[inline]
    pub(crate) fn offset(self, bytes: usize) -> Self {
        Self {
            device: self.device + bytes as u64,
            host: if self.host == 0 { 0 } else { self.host + bytes },
            ..self
        }
    }

    /// Whether both addresses are multiples of `align`.
    pub(super) fn is_aligned(&self, align: usize) -> bool {
        (self.device as usize | self.host).is_multiple_of(align)
    }

    pub(crate) fn device_ptr(&self) -> *mut c_void {
        ptr::with_exposed_provenance_mut(self.device as usize)
    }

    #[inline]
    pub(crate) fn host_ptr(&self) -> Option<*mut u8> {
        (self.host != 0).then(|| ptr::with_exposed_provenance_mut(self.host))
    }
}
