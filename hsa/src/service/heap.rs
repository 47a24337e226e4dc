//! The heap of device-side `malloc`.
//!
//! The device library manages it, in a block of state that starts as zeros. It asks the host for
//! slabs, from which it serves small requests, and for each large block.

use std::collections::HashMap;
use std::sync::Mutex;

use super::ServiceProblem;
use crate::memory::Allocation;
use crate::process::{self, lock};
use crate::queue::note_outside_write;
use crate::{Address, Agent, Buffer, Result};

const STATE_BYTES: usize = 128 << 10;
/// `free` finds a small block's slab by masking its address.
const SLAB_BYTES: usize = 2 << 20;
/// `free` recognises a large block by this alignment.
const PAGE_BYTES: usize = 4096;

static HEAPS: Mutex<Vec<&'static Heap>> = Mutex::new(Vec::new());

/// A GPU's heap, which all its queues and executables share. It lasts as long as the process.
pub(super) struct Heap {
    gpu: Agent,
    state: Buffer<u8>,
    blocks: Mutex<Blocks>,
}

struct Blocks {
    /// Each block, with the size that it counts against the limit.
    by_address: HashMap<u64, (Allocation, usize)>,
    used: usize,
    limit: usize,
}

/// # Device-side `malloc`
impl Agent {
    /// Limits the memory that `malloc` in this GPU's kernels can hold. Past the limit, `malloc`
    /// returns null. By default it can take all of the GPU's memory.
    ///
    /// Blocks over 3 KiB count in whole 4 KiB pages. Smaller blocks fall into 16 size classes, and
    /// come from slabs of 2 MiB. Each class in use takes at least one slab, and slabs are never
    /// freed.
    ///
    /// # Errors
    ///
    /// - [`Error::NotAGpu`](crate::Error::NotAGpu) if the agent is not a GPU.
    /// - [`Error::OutOfMemory`](crate::Error::OutOfMemory) if it has no room for the heap's 128 KiB
    ///   of state.
    #[doc(alias = "hipLimitMallocHeapSize")]
    pub fn set_heap_limit(&self, bytes: usize) -> Result<()> {
        lock(&Heap::of(*self)?.blocks).limit = bytes;
        Ok(())
    }
}

impl Heap {
    pub(super) fn of(gpu: Agent) -> Result<&'static Self> {
        process::check_not_forked()?;
        gpu.require_gpu()?;
        let mut heaps = lock(&HEAPS);
        if let Some(heap) = heaps.iter().find(|heap| heap.gpu == gpu) {
            return Ok(heap);
        }
        let heap = Box::leak(Box::new(Self {
            gpu,
            state: gpu.zeroed(STATE_BYTES)?,
            blocks: Mutex::new(Blocks {
                by_address: HashMap::new(),
                used: 0,
                limit: usize::MAX,
            }),
        }));
        note_outside_write();
        heaps.push(heap);
        Ok(heap)
    }

    pub(super) fn address(&self) -> Address {
        self.state.address()
    }

    /// Returns the address of a new block, or `None` if there is no room.
    pub(super) fn allocate(&self, bytes: u64) -> Option<u64> {
        let bytes = usize::try_from(bytes)
            .ok()?
            .checked_next_multiple_of(PAGE_BYTES)?;
        let mut blocks = lock(&self.blocks);
        let used = blocks
            .used
            .checked_add(bytes)
            .filter(|&used| bytes > 0 && used <= blocks.limit)?;
        let align = if bytes == SLAB_BYTES {
            SLAB_BYTES
        } else {
            PAGE_BYTES
        };
        let pool = self.gpu.own_pool().ok()?;
        let mut memory = Allocation::new(pool, bytes).ok()?;
        if !memory.place.device.is_multiple_of(align as u64) {
            memory = Allocation::new(pool, bytes + align).ok()?;
        }
        memory.allow(self.gpu).ok()?;
        let address = memory.place.device.next_multiple_of(align as u64);
        blocks.by_address.insert(address, (memory, bytes));
        blocks.used = used;
        Some(address)
    }

    pub(super) fn free(&self, address: u64) -> Result<(), ServiceProblem> {
        let mut blocks = lock(&self.blocks);
        let (_, bytes) =
            (blocks.by_address.remove(&address)).ok_or(ServiceProblem::BadFree { address })?;
        blocks.used -= bytes;
        Ok(())
    }
}
