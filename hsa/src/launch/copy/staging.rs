//! Blocking copies between ordinary Rust memory and a GPU.
//!
//! They pass through staging buffers of our own. ROCr's blocking copy would give the GPU access to
//! the caller's memory, and would never return after a fault.

use std::sync::Mutex;

use bytemuck::Pod;

use super::engine::{Chain, Engines};
use super::place::Place;
use crate::binding::{Agent, Allocation};
use crate::common::lock;
use crate::launch::error::{Error, Result};
use crate::launch::pools::allocate_for;
use crate::launch::sync::signals::PooledSignal;
use crate::launch::track::usage::Access;
use crate::launch::work::usage::Usage;

/// The most bytes that move at once.
const CHUNK: usize = 1 << 20;

pub(crate) struct Staging {
    pub(crate) engines: &'static Engines,
    /// The buffers that are not in use. There are two for each thread that has copied at the same
    /// time as others.
    idle: Mutex<Vec<(Agent, Allocation)>>,
}

/// A staging buffer: `CHUNK` bytes of host memory that one GPU can reach.
struct Stage<'a> {
    staging: &'a Staging,
    gpu: Agent,
    memory: Option<Allocation>,
    place: Place,
    copy: Option<PooledSignal>,
}

impl Stage<'_> {
    /// Waits for the stage's last copy, and returns its memory.
    fn ready(&mut self) -> Result<*mut u8> {
        self.copy
            .take()
            .iter()
            .try_for_each(|copy| self.staging.engines.wait(copy))?;
        Ok(self.place.device.as_ptr())
    }

    /// Starts a copy to or from the stage.
    ///
    /// # Safety
    ///
    /// The stage is idle, and is one of the two places. The other place has `bytes` bytes, and
    /// outlives the stage.
    unsafe fn start(&mut self, to: Place, from: Place, bytes: usize, chain: &Chain) -> Result<()> {
        // SAFETY: the stage holds its memory until it has waited. After a fault, nothing is freed.
        self.copy = Some(unsafe { self.staging.engines.start(to, from, bytes, chain) }?);
        Ok(())
    }
}

impl Drop for Stage<'_> {
    fn drop(&mut self) {
        // After a fault that ends all work, the memory is kept, but never used again.
        let _ = self.ready();
        lock(&self.staging.idle).extend(self.memory.take().map(|memory| (self.gpu, memory)));
    }
}

impl Staging {
    pub(crate) fn new(engines: &'static Engines) -> Self {
        let idle = Mutex::default();
        Self { engines, idle }
    }

    fn stage(&self, gpu: Agent) -> Result<Stage<'_>> {
        self.engines.hub.health.check()?;
        let pool = self.engines.pools.host(gpu)?;
        let idle = {
            let mut idle = lock(&self.idle);
            let index = idle.iter().position(|(agent, _)| *agent == gpu);
            index.map(|index| idle.swap_remove(index).1)
        };
        let memory = idle.map_or_else(|| allocate_for(gpu, pool, CHUNK), Ok)?;
        let place = Place {
            host: memory.address().get() as usize,
            owner: pool.agent(),
            ..Place::on(gpu, memory.address())
        };
        Ok(Stage {
            staging: self,
            gpu,
            memory: Some(memory),
            place,
            copy: None,
        })
    }

    /// Copies `bytes` to `to`, and blocks until that is done.
    ///
    /// # Safety
    ///
    /// `to` has room for `bytes`, and nothing else touches it if it is host memory.
    pub(crate) unsafe fn upload(&self, to: Place, bytes: &[u8]) -> Result<()> {
        if let Some(host) = to.host_ptr() {
            // SAFETY: the caller vouches for the room and that it is ours alone.
            unsafe { host.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
            return Ok(());
        }
        // One stage is filled while the other is copied.
        let mut stages = Vec::new();
        for (index, chunk) in bytes.chunks(CHUNK).enumerate() {
            if index < 2 {
                stages.push(self.stage(to.owner)?);
            }
            let stage = &mut stages[index % 2];
            // SAFETY: the stage is idle with room for a chunk, and is dropped before we return.
            unsafe {
                (stage.ready()?).copy_from_nonoverlapping(chunk.as_ptr(), chunk.len());
                stage.start(
                    to.offset(index * CHUNK),
                    stage.place,
                    chunk.len(),
                    &Chain::default(),
                )?;
            }
        }
        stages
            .iter_mut()
            .try_for_each(|stage| stage.ready().map(drop))
    }

    /// Fills `out` from `from` once the work in `usage` that conflicts with `access` has finished,
    /// and blocks until that is done.
    ///
    /// # Safety
    ///
    /// `from` has as many bytes as `out`. If it is host memory, only that work writes them.
    pub(crate) unsafe fn download(
        &self,
        from: Place,
        out: &mut [u8],
        usage: &Usage,
        access: Access,
    ) -> Result<()> {
        let (total, earlier) = (out.len(), usage.unfinished(access)?);
        let chain = (from.host == 0 && total > 0)
            .then(|| Chain::after(&earlier))
            .flatten();
        if chain.is_none() {
            usage.wait(access)?;
        }
        if let Some(host) = from.host_ptr() {
            // SAFETY: the caller vouches for the bytes, which `out` cannot overlap as it is exclusive.
            unsafe { host.copy_to_nonoverlapping(out.as_mut_ptr(), total) };
            return Ok(());
        }
        let request = |stage: &mut Stage<'_>, index: usize, chain: &Chain| match total
            .checked_sub(index * CHUNK)
        {
            // SAFETY: the chunk lies within `from`, and the stages are dropped before we return.
            Some(left @ 1..) => unsafe {
                stage.start(
                    stage.place,
                    from.offset(index * CHUNK),
                    left.min(CHUNK),
                    chain,
                )
            },
            _ => Ok(()),
        };
        // One stage is emptied while the other is copied.
        let (mut stages, chain) = (Vec::new(), chain.unwrap_or_default());
        for index in 0..total.div_ceil(CHUNK).min(2) {
            stages.push(self.stage(from.owner)?);
            request(&mut stages[index], index, &chain)?;
        }
        for (index, chunk) in out.chunks_mut(CHUNK).enumerate() {
            let stage = &mut stages[index % 2];
            let staged = stage.ready()?;
            if index == 0 {
                // The copy has waited for that work, but would also have run after its failure.
                usage.wait(access)?;
            }
            // SAFETY: the stage's copy of this chunk has finished.
            unsafe { staged.copy_to_nonoverlapping(chunk.as_mut_ptr(), chunk.len()) };
            request(stage, index + 2, &Chain::default())?;
        }
        Ok(())
    }
}

/// A vector to download into. Unlike `vec!`, this does not abort if the host has no room.
pub(crate) fn zeroed_vec<T: Pod>(len: usize) -> Result<Vec<T>> {
    let bytes = len * size_of::<T>();
    bytemuck::try_zeroed_vec(len).map_err(|()| Error::OutOfMemory { bytes })
}
