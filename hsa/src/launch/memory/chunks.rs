//! What backs a growable buffer.

use crate::binding::{AddressRange, Agent, Mapping, MemoryPool, PoolAccess};
use crate::launch::context::Context;
use crate::launch::error::Result;
use crate::launch::error::buffer::BufferProblem;

/// Reserved addresses, with memory behind their start.
pub(super) struct Chunks {
    pub(super) pool: MemoryPool,
    pub(super) range: AddressRange,
    pub(super) mappings: Vec<Mapping>,
    /// The bytes asked for, those with memory, and those that may not be zero.
    pub(super) capacity: usize,
    pub(super) mapped: usize,
    pub(super) used: usize,
}

impl Chunks {
    pub(super) fn allow(&mut self, gpu: Agent) -> Result<()> {
        let release = Context::get()?.pools.runtime.release();
        if self.pool.access(gpu)? == PoolAccess::Never || !release.maps_virtual_memory_for_peers() {
            return Err(BufferProblem::NoPeerAccess.into());
        }
        let mut mappings = self.mappings.iter_mut();
        Ok(mappings.try_for_each(|mapping| mapping.allow_access(&[gpu]))?)
    }
}
