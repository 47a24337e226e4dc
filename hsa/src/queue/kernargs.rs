//! The kernarg memory of a queue.

use super::prefetch;
use crate::memory::Allocation;
use crate::{Agent, MemoryFlags, Result};

/// Most launches write no more than this many bytes of their block.
const USUAL_LEN: usize = 2 * prefetch::LINE;

/// One block for each packet that can be unfinished. A ticket uses block `ticket % blocks`.
pub(super) struct Kernargs {
    memory: Allocation,
    /// For each block, how many bytes were last written. The rest are zero.
    dirty: Box<[usize]>,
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
            dirty: vec![stride; blocks].into(),
            stride,
        })
    }

    #[inline]
    pub(super) fn stride(&self) -> usize {
        self.stride
    }

    /// Zeroes a ticket's block, and returns its first `len` bytes.
    ///
    /// Most of a kernarg segment is unused hidden arguments, which are still zero. Not writing them
    /// saves taking their cache lines back from the GPU.
    ///
    /// # Safety
    ///
    /// `len` is at most the stride, and the block's last packet has finished.
    #[inline(always)]
    pub(super) unsafe fn block(&mut self, ticket: u64, len: usize) -> &mut [u8] {
        let index = ticket as usize & (self.dirty.len() - 1);
        let start = std::ptr::with_exposed_provenance_mut::<u8>(self.memory.place.host);
        let ahead = (index + prefetch::AHEAD) & (self.dirty.len() - 1);
        prefetch::for_writing(start.wrapping_add(ahead * self.stride));
        prefetch::for_writing(start.wrapping_add(ahead * self.stride + prefetch::LINE));
        let block = start.wrapping_add(index * self.stride);
        // SAFETY: the block is in the allocation, and no GPU reads it.
        unsafe {
            match std::mem::replace(&mut self.dirty[index], len) {
                // A constant size compiles to a few stores, with no call of `memset`.
                ..=USUAL_LEN => block.write_bytes(0, USUAL_LEN),
                dirty => block.write_bytes(0, dirty),
            }
            std::slice::from_raw_parts_mut(block, len)
        }
    }
}
