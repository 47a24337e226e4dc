//! Where memory is, and which GPUs can reach it.

use std::ptr;

use crate::binding::{Address, Agent};
use crate::launch::track::gpus::GpuSet;

/// Where some bytes are, and who can reach them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    /// The address on GPUs.
    pub(crate) device: Address,
    /// The address on the host, or 0 for device memory. For pinned memory it differs from `device`.
    pub(crate) host: usize,
    pub(crate) owner: Agent,
    pub(crate) access: GpuSet,
}

impl Place {
    /// Memory of `gpu` that something else owns.
    pub(crate) fn on(gpu: Agent, address: Address) -> Self {
        Self {
            device: address,
            host: 0,
            owner: gpu,
            access: GpuSet::of(gpu),
        }
    }

    #[inline]
    pub(crate) fn offset(self, bytes: usize) -> Self {
        Self {
            device: self.device.offset(bytes),
            host: if self.host == 0 { 0 } else { self.host + bytes },
            ..self
        }
    }

    /// Whether the host or some GPU reaches both places.
    pub(crate) fn meets(self, other: Self) -> bool {
        (self.host != 0 && other.host != 0) || self.access.intersects(other.access)
    }

    /// Whether both addresses are multiples of `align`.
    pub(crate) fn is_aligned(&self, align: usize) -> bool {
        (self.device.get() as usize | self.host).is_multiple_of(align)
    }

    #[inline]
    pub(crate) fn host_ptr(&self) -> Option<*mut u8> {
        (self.host != 0).then(|| ptr::with_exposed_provenance_mut(self.host))
    }
}
