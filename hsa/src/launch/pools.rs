//! Which of ROCr's memory pools serve each agent.

use amdgpu_code_object::Family;
use once_cell::sync::OnceCell;

use super::error::Result;
use super::error::buffer::BufferProblem;
use super::track::gpus::GpuSet;
use crate::binding::{Agent, Allocation, MemoryFlags, MemoryPool, PoolAccess, Runtime};

pub(crate) struct Pools {
    pub(crate) runtime: &'static Runtime,
    chosen: Box<[Chosen]>,
}

struct Chosen {
    agent: Agent,
    own: OnceCell<MemoryPool>,
    host: OnceCell<MemoryPool>,
}

impl Pools {
    pub(crate) fn new(runtime: &'static Runtime) -> Self {
        let chosen = runtime.agents().map(|agent| Chosen {
            agent,
            own: OnceCell::new(),
            host: OnceCell::new(),
        });
        Self {
            runtime,
            chosen: chosen.collect(),
        }
    }

    fn of(&self, agent: Agent) -> Result<&Chosen> {
        let found = self.chosen.iter().find(|it| it.agent == agent);
        Ok(found.ok_or(BufferProblem::UnsuitablePool)?)
    }

    /// The pool for the agent's own buffers. An APU may have none, and then uses host memory.
    pub(crate) fn own(&self, agent: Agent) -> Result<MemoryPool> {
        let find = || {
            agent
                .find_pool(MemoryFlags::COARSE_GRAINED)?
                .map_or_else(|| self.host(agent), Ok)
        };
        self.of(agent)?.own.get_or_try_init(find).copied()
    }

    /// Coherent host memory near the agent.
    pub(crate) fn host(&self, agent: Agent) -> Result<MemoryPool> {
        let find = || self.host_with(agent, MemoryFlags::FINE_GRAINED);
        self.of(agent)?.host.get_or_try_init(find).copied()
    }

    /// Host memory that the GPU's L2 cache keeps, and does all atomics on.
    pub(crate) fn cached_host(&self, gpu: Agent) -> Result<MemoryPool> {
        self.host_with(gpu, MemoryFlags::COARSE_GRAINED)
            .or_else(|_| self.host(gpu))
    }

    /// Where HIP puts kernargs: in VRAM on MI300 and MI350, if the host can write there.
    pub(crate) fn kernargs(&self, gpu: Agent) -> Result<MemoryPool> {
        let (own, host) = (self.own(gpu)?, self.cached_host(gpu)?);
        let in_vram = is_mi300_or_mi350(gpu)? && own.access(host.agent())? != PoolAccess::Never;
        Ok(if in_vram { own } else { host })
    }

    fn host_with(&self, agent: Agent, flags: MemoryFlags) -> Result<MemoryPool> {
        for cpu in agent.nearest_cpu().into_iter().chain(self.runtime.cpus()) {
            if let Some(pool) = cpu.find_pool(flags)? {
                return Ok(pool);
            }
        }
        Err(BufferProblem::UnsuitablePool.into())
    }

    /// The GPUs in `set`.
    pub(crate) fn members(&self, set: GpuSet) -> impl Iterator<Item = Agent> + use<> {
        self.runtime
            .agents()
            .filter(move |&agent| set.contains(agent))
    }
}

pub(crate) fn is_mi300_or_mi350(gpu: Agent) -> Result<bool> {
    let family = gpu.target()?.family();
    Ok(matches!(family, Some(Family::Cdna3 | Family::Cdna4)))
}

/// Allocates memory that `gpu` can use, for our own purposes.
pub(crate) fn allocate_for(gpu: Agent, pool: MemoryPool, bytes: usize) -> Result<Allocation> {
    let mut memory = pool.allocate(bytes)?;
    if pool.agent() != gpu {
        memory.allow_access(&[gpu])?;
    }
    Ok(memory)
}
