//! Memory for kernargs.
//!
//! Like HIP's, it is of a kind that the GPU caches. So a launch that reuses a block must come after
//! an acquire at system scope, which [`Order`](crate::launch::track::order::Order) sees to.

use std::sync::atomic::{Ordering, fence};

use crate::binding::{Address, Agent, Allocation, AllocationFlags, MemoryPool, Packet, Status};
use crate::common::prefetch;
use crate::launch::error::Result;
use crate::launch::track::ticket::Ticket;

const CACHE_LINE: usize = 64;
/// Most launches write no more than this many bytes of their block.
const USUAL_LEN: usize = 2 * CACHE_LINE;

/// Allocates in a [pool for kernargs](crate::launch::pools::Pools::kernargs).
pub(crate) fn allocate(gpu: Agent, pool: MemoryPool, bytes: usize) -> Result<Allocation> {
    // Some command processors prefetch kernargs as if they were code. Up to 6.1 ROCr refuses the
    // flag, but makes all memory executable.
    let mut memory = match pool.allocate_with(bytes, AllocationFlags::EXECUTABLE) {
        Err(error) if error.status() == Some(Status::INVALID_ARGUMENT) => pool.allocate(bytes),
        outcome => outcome,
    }?;
    if pool.agent() != gpu {
        memory.allow_access(&[gpu])?;
    }
    Ok(memory)
}

/// Copies kernargs to where the GPU reads them, and makes sure that they have arrived.
///
/// Writes to VRAM are combined and posted, so a packet could overtake them. As HIP does, this
/// writes the last byte again after the others, and reads it back.
///
/// # Safety
///
/// `to` has room for the bytes, is from [`allocate`], and is not being read.
pub(crate) unsafe fn deliver(to: Address, bytes: &[u8]) {
    let Some((&last, rest)) = bytes.split_last() else {
        return;
    };
    let (start, end) = (to.as_ptr::<u8>(), to.offset(rest.len()).as_ptr::<u8>());
    // SAFETY: the caller vouches for the range, which the host can reach.
    unsafe {
        start.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        drain_writes();
        end.write_volatile(last);
        drain_writes();
        end.read_volatile();
    }
}

fn drain_writes() {
    // The compiler's own fence is a locked instruction, which need not empty write-combining buffers.
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE2.
    unsafe {
        std::arch::x86_64::_mm_mfence()
    };
    fence(Ordering::SeqCst);
}

/// One block for each packet that can be unfinished. A ticket uses block `ticket % blocks`.
pub(super) struct Kernargs {
    memory: Allocation,
    gpu: Agent,
    pool: MemoryPool,
    /// For each block, how many bytes were last written. The rest are zero.
    dirty: Box<[usize]>,
    stride: usize,
    /// Where a block in VRAM is put together, since the host's every access to that is slow.
    draft: Option<Vec<u8>>,
}

impl Kernargs {
    /// The size of a block, until a kernel needs more.
    pub(super) const FIRST_STRIDE: usize = 512;

    /// `blocks` and `stride` are powers of two.
    pub(super) fn new(gpu: Agent, pool: MemoryPool, blocks: usize, stride: usize) -> Result<Self> {
        Ok(Self {
            memory: allocate(gpu, pool, blocks.saturating_mul(stride))?,
            gpu,
            pool,
            dirty: vec![stride; blocks].into(),
            stride,
            draft: (pool.agent() == gpu).then(|| Vec::with_capacity(stride)),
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

    #[inline]
    pub(super) fn address(&self, ticket: Ticket) -> Address {
        let index = ticket.index_in(self.dirty.len());
        self.memory.address().offset(index * self.stride)
    }

    /// Zeroes a ticket's block, and returns its first `len` bytes. A packet that points to them
    /// must go through [`Kernargs::publish`].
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
        if let Some(draft) = &mut self.draft {
            draft.clear();
            draft.resize(len, 0);
            return draft;
        }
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

    /// If the packet points to a draft, copies that to the ticket's block and points it there.
    ///
    /// # Safety
    ///
    /// The block's last packet has finished.
    #[inline(always)]
    pub(super) unsafe fn publish(&mut self, ticket: Ticket, packet: Packet) -> Packet {
        let is_drafted =
            |draft: &&mut Vec<u8>| packet.with_kernargs(Address::of(draft.as_ptr())) == packet;
        let Some(draft) = self.draft.as_mut().filter(is_drafted) else {
            return packet;
        };
        let (index, len) = (ticket.index_in(self.dirty.len()), draft.len());
        draft.resize(len.max(std::mem::replace(&mut self.dirty[index], len)), 0);
        let block = self.memory.address().offset(index * self.stride);
        // SAFETY: neither length is over the stride, and no GPU reads the block.
        unsafe { deliver(block, draft) };
        packet.with_kernargs(block)
    }
}
