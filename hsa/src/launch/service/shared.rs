//! Host memory that kernels write while the host reads it.

use std::sync::atomic::{AtomicU32, AtomicU64};

use crate::binding::{Address, Agent};
use crate::launch::context::Context;
use crate::launch::error::Result;
use crate::launch::memory::buffer::HostBuffer;

/// Host memory on which the GPU's atomics work, and which the host reaches only through atomics.
///
/// It is coherent if the link has atomics. If not, the GPU's cache does them, and the host sees the
/// results only after a flush.
///
/// Launches do not track their use of it, so its owner must keep it until they have finished.
pub(super) struct Shared {
    words: HostBuffer<u64>,
    host: usize,
}

impl Shared {
    pub(super) fn new(gpu: Agent, bytes: usize, fill: u32) -> Result<Self> {
        let pools = Context::get()?.pools;
        let mut pool = pools.host(gpu)?;
        if !pool.has_atomics_from(gpu)? {
            pool = pools.cached_host(gpu)?;
        }
        let mut words = pool.host_zeroed::<u64>(bytes.div_ceil(8))?;
        words.allow_access(gpu)?;
        let slice = words.as_mut_slice()?;
        if fill != 0 {
            bytemuck::cast_slice_mut(slice).fill(fill);
        }
        let host = slice.as_mut_ptr().expose_provenance();
        Ok(Self { words, host })
    }

    pub(super) fn address(&self, offset: usize) -> Address {
        self.words.storage.block.place.device.offset(offset)
    }

    pub(super) fn u32_at(&self, offset: usize) -> &AtomicU32 {
        // SAFETY: the place is ours and aligned, and each is only ever used at one size.
        unsafe { AtomicU32::from_ptr(self.place(offset)) }
    }

    pub(super) fn u64_at(&self, offset: usize) -> &AtomicU64 {
        // SAFETY: as in `u32_at`.
        unsafe { AtomicU64::from_ptr(self.place(offset)) }
    }

    fn place<T>(&self, offset: usize) -> *mut T {
        assert!(offset.is_multiple_of(size_of::<T>()) && offset < 8 * self.words.len());
        std::ptr::with_exposed_provenance_mut(self.host + offset)
    }
}
