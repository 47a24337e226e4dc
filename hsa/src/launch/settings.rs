//! What a launch's builder methods set.

use super::Grid;
use super::plan::Plan;
use crate::queue::Hazard;
use crate::{Address, Service};

/// Everything about a launch but its arguments.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Settings {
    pub(super) grid: Option<Grid>,
    pub(super) global_offset: [u64; 3],
    pub(super) dynamic_group_memory: usize,
    pub(super) stack: Option<usize>,
    /// The addresses that the caller supplies, indexed by `Service`.
    pub(super) services: [Option<Address>; 3],
}

impl Settings {
    /// Nothing tracks the memory behind a service address that the caller supplies, so a launch
    /// with one may conflict with anything.
    #[inline(always)]
    pub(super) fn hazard(&self, plan: &Plan) -> Hazard {
        let is_used = |service: &Service| {
            self.services[*service as usize].is_some_and(|address| address != Address::NULL)
        };
        match plan.needs.iter().any(is_used) {
            true => Hazard::UNKNOWN,
            false => Hazard::default(),
        }
    }
}
