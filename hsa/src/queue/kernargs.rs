//! The kernarg memory of a queue.

use crate::memory::Allocation;
use crate::{Agent, MemoryFlags, Result};

/// One block for each packet that can be unfinished, used again when its ticket comes round.
pub(super) struct Kernargs {
    memory: Allocation,
    blocks: usize,
    stride: usize,
}

impl Kernargs {
    /// The size of a block, until a kernel needs more.
    pub(super) const FIRST_STRIDE: usize = 512;

    /// `blocks` and `stride` are powers of two.
    pub(super) fn new(gpu: Agent, blocks: usize, stride: usize) -> Result<Self> {
        let pool = gpu.host_pool_with(MemoryFlags::KERNARG)?;
        let mut memory = Allocation::new(pool, blocks.saturating_mul(stride))?;
        memory.allow(gpu)?;
        Ok(Self {
            memory,
            blocks,
            stride,
        })
    }

    #[inline]
    pub(super) fn stride(&self) -> usize {
        self.stride
    }

    /// The first `size` bytes of a ticket's block, zeroed.
    ///
    /// # Safety
    ///
    /// `size` is at most the stride, and the block's last packet has finished.
    #[inline]
    pub(super) unsafe fn block(&mut self, ticket: u64, size: usize) -> &mut [u8] {
        let offset = (ticket as usize & (self.blocks - 1)) * self.stride;
        let block = std::ptr::with_exposed_provenance_mut::<u8>(self.memory.place.host + offset);
        // SAFETY: the block is in the allocation, and no GPU reads it.
        unsafe {
            block.write_bytes(0, size);
            std::slice::from_raw_parts_mut(block, size)
        }
    }
}
