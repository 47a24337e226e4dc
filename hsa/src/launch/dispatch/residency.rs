//! How many work-groups of a cooperative launch can be resident at once. With any more, those that
//! are would wait for the rest for ever.

use amdgpu_code_object::{Footprint, Kernel, KernelDescriptor};

use super::grid::Grid;
use crate::binding::Agent;
use crate::launch::error::launch::LaunchProblem;
use crate::launch::error::{Error, Result};
use crate::launch::service::grid::max_groups;

/// How many waves of a compute unit can have scratch memory at once.
const SCRATCH_WAVES: u32 = 32;
/// ROCr's addresses for the scratch memory of a die.
const SCRATCH_PER_DIE: usize = 1 << 32;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Residency {
    footprint: Footprint,
    /// The compute units, or pairs of them, that each hold whole work-groups.
    units: u32,
    /// The LDS that the footprint has counted.
    fixed_lds: usize,
    most: u64,
    lanes: usize,
    /// How many of its waves one of the units has scratch memory for.
    scratch_waves: u32,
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
        let has_scratch = descriptor.private_segment_fixed_size() > 0
            || descriptor.uses_dynamic_stack()
            || kernel.uses_dynamic_stack();
        let pairs = u32::from(descriptor.wgp_mode(&target));
        Ok(Self {
            lanes: kernel.wavefront_size().max(1) as usize,
            scratch_waves: if has_scratch {
                SCRATCH_WAVES << pairs
            } else {
                u32::MAX
            },
            footprint: Footprint::new(&target, kernel, descriptor).ok_or_else(unknown)?,
            units: units >> pairs,
            fixed_lds: descriptor.group_segment_fixed_size() as usize,
            most: max_groups(gpu)?.into(),
        })
    }

    /// `lds` is all of a work-group's, fixed and dynamic.
    pub(crate) fn limit(&self, items: usize, lds: usize) -> u64 {
        let narrow = |value: usize| u32::try_from(value).unwrap_or(u32::MAX);
        let dynamic = lds.saturating_sub(self.fixed_lds);
        let occupancy = self.footprint.occupancy(narrow(items), narrow(dynamic));
        let by_scratch = self.scratch_waves / narrow(items.div_ceil(self.lanes)).max(1);
        (u64::from(occupancy.resident_workgroups().min(by_scratch)) * u64::from(self.units))
            .min(self.most)
    }

    pub(crate) fn check(&self, grid: &Grid, lds: usize) -> Result<(), LaunchProblem> {
        let items = grid.group().map(usize::from).iter().product();
        let (groups, limit) = (grid.group_count(), self.limit(items, lds));
        if groups > limit {
            return Err(LaunchProblem::NotResident { groups, limit });
        }
        Ok(())
    }

    /// Short of scratch memory, ROCr would let fewer waves run at once. `private` is a work-item's.
    pub(crate) fn check_scratch(&self, gpu: Agent, grid: &Grid, private: usize) -> Result<()> {
        let items: usize = grid.group().map(usize::from).iter().product();
        let bytes = grid.group_count() as usize * items.next_multiple_of(self.lanes) * private;
        let addresses = || gpu.dies().unwrap_or(1).max(1) as usize * SCRATCH_PER_DIE;
        if bytes > 0 && bytes > gpu.free_memory().unwrap_or(usize::MAX).min(addresses()) {
            return Err(Error::OutOfMemory { bytes });
        }
        Ok(())
    }
}
