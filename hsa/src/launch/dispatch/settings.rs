//! What a launch's builder methods set.

use super::grid::Grid;
use crate::binding::Address;
use crate::launch::service::kind::Service;
use crate::launch::track::order::Hazard;

/// Everything about a launch but its arguments.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Settings {
    pub(crate) grid: Option<Grid>,
    pub(crate) global_offset: [u64; 3],
    pub(crate) dynamic_group_memory: usize,
    pub(crate) stack: Option<usize>,
    /// The addresses that the caller supplies, indexed by `Service`.
    pub(crate) services: [Option<Address>; 4],
}

impl Settings {
    /// Nothing tracks the memory behind a service address that the caller supplies, so a launch
    /// with one may conflict with anything.
    #[inline(always)]
    pub(crate) fn hazard(&self, needs: &[Service]) -> Hazard {
        let is_used = |service: &Service| {
            self.services[*service as usize].is_some_and(|address| address != Address::NULL)
        };
        if needs.iter().any(is_used) {
            Hazard::UNKNOWN
        } else {
            Hazard::default()
        }
    }
}
