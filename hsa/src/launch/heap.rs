//! The heap of device-side `malloc`.
//!
//! The device library manages it, in a block of state that starts as zeros. It asks the host for
//! slabs, from which it serves small requests, and for each large block.

use std::collections::HashMap;
use std::sync::Mutex;

use super::copy::place::Place;
use super::copy::staging::Staging;
use super::error::Result;
use super::error::service::ServiceProblem;
use super::pools::{allocate_for, is_mi300_or_mi350};
use crate::binding::{Address, Agent, Allocation, MemoryPool};
use crate::common::lock;

const STATE_BYTES: usize = 128 << 10;
/// `free` finds a small block's slab by masking its address.
const SLAB_BYTES: usize = 2 << 20;
/// `free` recognises a large block by this alignment.
const PAGE_BYTES: usize = 4096;
/// What ROCr and the driver may need beyond a request, for rounding and page tables.
const MARGIN: usize = 8 << 20;

/// The heaps of the GPUs that have needed one.
pub(crate) struct Heaps {
    staging: &'static Staging,
    all: Mutex<Vec<&'static Heap>>,
}

/// A GPU's heap, which all its queues and executables share. It lasts as long as the process.
pub(crate) struct Heap {
    gpu: Agent,
    pool: MemoryPool,
    /// On MI300 and MI350 from ROCr 6.4, an allocation that finds no room waits for every kernel
    /// that uses scratch. That may be the one which is waiting for the allocation.
    must_not_run_out: bool,
    state: Allocation,
    blocks: Mutex<Blocks>,
}

struct Blocks {
    /// Each block, with the size that it counts against the limit.
    by_address: HashMap<u64, (Allocation, usize)>,
    used: usize,
    limit: usize,
}

impl Heaps {
    pub(crate) fn new(staging: &'static Staging) -> Self {
        let all = Mutex::default();
        Self { staging, all }
    }

    pub(crate) fn of(&self, gpu: Agent) -> Result<&'static Heap> {
        let find = |all: &[&'static Heap]| all.iter().copied().find(|heap| heap.gpu == gpu);
        if let Some(heap) = find(&lock(&self.all)) {
            return Ok(heap);
        }
        gpu.require_gpu()?;
        let pool = self.staging.engines.pools.own(gpu)?;
        let must_not_run_out = pool.agent() == gpu && is_mi300_or_mi350(gpu)?;
        let state = allocate_for(gpu, pool, STATE_BYTES)?;
        // SAFETY: the memory is new, and has that many bytes.
        unsafe {
            self.staging
                .upload(Place::on(gpu, state.address()), &vec![0; STATE_BYTES])
        }?;
        let blocks = Mutex::new(Blocks {
            by_address: HashMap::new(),
            used: 0,
            limit: usize::MAX,
        });
        // Another thread may have made one meanwhile.
        let mut all = lock(&self.all);
        Ok(find(&all).unwrap_or_else(|| {
            let heap = &*Box::leak(Box::new(Heap {
                gpu,
                pool,
                must_not_run_out,
                state,
                blocks,
            }));
            all.push(heap);
            heap
        }))
    }
}

impl Heap {
    pub(crate) fn set_limit(&self, bytes: usize) {
        lock(&self.blocks).limit = bytes;
    }

    pub(crate) fn address(&self) -> Address {
        self.state.address()
    }

    /// Returns the address of a new block, or `None` if there is no room.
    pub(crate) fn allocate(&self, bytes: u64) -> Option<u64> {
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
        let mut memory = self.take(bytes)?;
        if !memory.address().get().is_multiple_of(align as u64) {
            memory = self.take(bytes + align)?;
        }
        let address = memory.address().get().next_multiple_of(align as u64);
        blocks.by_address.insert(address, (memory, bytes));
        blocks.used = used;
        Some(address)
    }

    fn take(&self, bytes: usize) -> Option<Allocation> {
        let is_short = |free: usize| free.saturating_sub(MARGIN) < bytes;
        if self.must_not_run_out && self.gpu.free_memory().is_ok_and(is_short) {
            return None;
        }
        allocate_for(self.gpu, self.pool, bytes).ok()
    }

    pub(crate) fn free(&self, address: u64) -> Result<(), ServiceProblem> {
        let mut blocks = lock(&self.blocks);
        let (_, bytes) =
            (blocks.by_address.remove(&address)).ok_or(ServiceProblem::BadFree { address })?;
        blocks.used -= bytes;
        Ok(())
    }
}
