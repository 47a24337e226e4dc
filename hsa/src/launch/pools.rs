//! Which of ROCr's memory pools serve each agent.

use once_cell::sync::OnceCell;

use super::error::Result;
use super::error::buffer::BufferProblem;
use super::track::gpus::GpuSet;
use crate::binding::{Agent, Allocation, MemoryFlags, MemoryPool, Runtime};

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

    pub(crate) fn host_with(&self, agent: Agent, flags: MemoryFlags) -> Result<MemoryPool> {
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

/// Allocates memory that `gpu` can use, for our own purposes.
pub(crate) fn allocate_for(gpu: Agent, pool: MemoryPool, bytes: usize) -> Result<Allocation> {
    let mut memory = pool.allocate(bytes)?;
    if pool.agent() != gpu {
        memory.allow_access(&[gpu])?;
    }
    Ok(memory)
}
