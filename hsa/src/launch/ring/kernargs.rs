//! The kernarg memory of a queue.

use crate::binding::{Agent, Allocation, MemoryPool};
use crate::common::prefetch;
use crate::launch::error::Result;
use crate::launch::pools::allocate_for;
use crate::launch::track::ticket::Ticket;

const CACHE_LINE: usize = 64;
/// Most launches write no more than this many bytes of their block.
const USUAL_LEN: usize = 2 * CACHE_LINE;

/// One block for each packet that can be unfinished. A ticket uses block `ticket % blocks`.
pub(super) struct Kernargs {
    memory: Allocation,
    gpu: Agent,
    pool: MemoryPool,
    /// For each block, how many bytes were last written. The rest are zero.
    dirty: Box<[usize]>,
    stride: usize,
}

impl Kernargs {
    /// The size of a block, until a kernel needs more.
    pub(super) const FIRST_STRIDE: usize = 512;

    /// `blocks` and `stride` are powers of two.
    pub(super) fn new(gpu: Agent, pool: MemoryPool, blocks: usize, stride: usize) -> Result<Self> {
        Ok(Self {
            memory: allocate_for(gpu, pool, blocks.saturating_mul(stride))?,
            gpu,
            pool,
            dirty: vec![stride; blocks].into(),
            stride,
        })
    }

    /// As many new blocks, of another size.
    pub(super) fn with_stride(&self, stride: usize) -> Result<Self> {
        Self::new(self.gpu, self.pool, self.dirty.len(), stride)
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
    pub(super) unsafe fn block(&mut self, ticket: Ticket, len: usize) -> &mut [u8] {
        let index = ticket.index_in(self.dirty.len());
        let start = self.memory.address().as_ptr::<u8>();
        let ahead = (index + prefetch::AHEAD) & (self.dirty.len() - 1);
        prefetch::for_writing(start.wrapping_add(ahead * self.stride));
        prefetch::for_writing(start.wrapping_add(ahead * self.stride + CACHE_LINE));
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
