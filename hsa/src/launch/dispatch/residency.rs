//! How many work-groups of a cooperative launch can be resident at once. With any more, those that
//! are would wait for the rest for ever.

use amdgpu_code_object::{Footprint, Kernel, KernelDescriptor};

use super::grid::Grid;
use crate::binding::Agent;
use crate::launch::error::launch::LaunchProblem;
use crate::launch::error::{Error, Result};
use crate::launch::service::grid::max_groups;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Residency {
    footprint: Footprint,
    /// The compute units, or pairs of them, that each hold whole work-groups.
    units: u32,
    /// The LDS that the footprint has counted.
    fixed_lds: usize,
    most: u64,
}

impl Residency {
    pub(crate) fn new(
        gpu: Agent,
        kernel: &Kernel<'_>,
        descriptor: KernelDescriptor,
    ) -> Result<Self> {
        let target = gpu.target()?;
        let units = gpu
            .cooperative_compute_units()
            .or_else(|_| gpu.compute_units())?;
        let unknown = || Error::launch(kernel.name(), LaunchProblem::NotCooperative);
        Ok(Self {
            footprint: Footprint::new(&target, kernel, descriptor).ok_or_else(unknown)?,
            units: units >> u32::from(descriptor.wgp_mode(&target)),
            fixed_lds: descriptor.group_segment_fixed_size() as usize,
            most: max_groups(gpu)?.into(),
        })
    }

    /// `lds` is all of a work-group's, fixed and dynamic.
    pub(crate) fn limit(&self, items: usize, lds: usize) -> u64 {
        let narrow = |value: usize| u32::try_from(value).unwrap_or(u32::MAX);
        let dynamic = lds.saturating_sub(self.fixed_lds);
        let occupancy = self.footprint.occupancy(narrow(items), narrow(dynamic));
        (u64::from(occupancy.resident_workgroups()) * u64::from(self.units)).min(self.most)
    }

    pub(crate) fn check(&self, grid: &Grid, lds: usize) -> Result<(), LaunchProblem> {
        let items = grid.group().map(usize::from).iter().product();
        let (groups, limit) = (grid.group_count(), self.limit(items, lds));
        if groups > limit {
            return Err(LaunchProblem::NotResident { groups, limit });
        }
        Ok(())
    }
}
