//! Keeps every allocation in place while the emulator runs for a quantum.

use std::sync::RwLockReadGuard;

use kfd_emulator::Region;
use kfd_sim_control::Caching;

use super::{Access, Fault, Found, Memory, Table};
use crate::config::Config;

/// Its thread must not use the [`Memory`] meanwhile: a second read lock can wait behind a writer.
#[derive(Debug)]
pub struct Pinned<'a>(&'a Memory, RwLockReadGuard<'a, Table>);

impl Memory {
    pub fn pin(&self) -> Pinned<'_> {
        Pinned(self, self.read())
    }
}

impl Pinned<'_> {
    pub fn is_allocated(&self, address: u64) -> bool {
        let access = Access {
            gpu: None,
            write: false,
        };
        self.0.translate(&self.1, access, address).is_ok()
    }

    /// The whole allocation that holds `address`, as `gpu` reaches it.
    pub fn region(
        &self,
        config: &Config,
        gpu: usize,
        address: u64,
        write: bool,
    ) -> Result<Region, Fault> {
        let access = Access {
            gpu: Some(gpu),
            write,
        };
        let Found { host, request, .. } = self.0.translate(&self.1, access, address)?;
        Ok(Region {
            address: request.address,
            len: request.len as usize,
            host: host.wrapping_sub((address - request.address) as usize),
            writable: request.writable,
            is_fine_grained: request.caching != Caching::CoarseGrained,
            atomics: request.atomics(config, gpu),
        })
    }
}
