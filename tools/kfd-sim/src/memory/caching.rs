//! What a GPU's L2 cache, and its link to the host, do with each kind of memory.

use kfd_emulator::Atomics;
use kfd_sim_control::Caching;

use super::Request;
use crate::config::Config;

impl Request {
    /// Whether a GPU can go on reading old bytes until an acquire at system scope.
    pub fn can_go_stale(&self, config: &Config, gpu: usize) -> bool {
        let caches_all = self.is_on_host() && config.gpus[gpu].generation() >= 12;
        match self.caching {
            Caching::FineGrained => caches_all,
            Caching::Uncached => caches_all && !config.uncached,
            _ => true,
        }
    }

    pub fn atomics(&self, config: &Config, gpu: usize) -> Atomics {
        if self.caching == Caching::CoarseGrained || !config.gpus[gpu].forwards_atomics {
            Atomics::All
        } else if !self.is_on_host() || config.gpus[gpu].is_integrated {
            Atomics::Integer
        } else if config.atomics {
            Atomics::Pcie
        } else {
            Atomics::None
        }
    }
}
