//! What a `Queue` sets on whichever ring it gets.

use amdgpu_code_object::Family;

use crate::binding::{Agent, Priority, RuntimeError};
use crate::launch::error::Result;

#[derive(Clone, Debug, Default)]
pub(crate) struct RingSettings {
    pub(crate) overlap: bool,
    pub(crate) priority: Priority,
    pub(crate) cu_mask: Option<Vec<u32>>,
}

impl RingSettings {
    pub(super) fn is_masked(&self) -> bool {
        self.cu_mask.is_some() || is_process_masked()
    }

    /// Whether the hardware queue must be told of them.
    pub(super) fn change_hardware(&self) -> bool {
        self.priority != Priority::Normal || self.cu_mask.is_some()
    }
}

/// ROCr then takes compute units from every mask, and from 7.0 on does not say which are left.
fn is_process_masked() -> bool {
    std::env::var_os("HSA_CU_MASK").is_some_and(|mask| !mask.is_empty())
}

/// Refuses a mask on which a queue would hang. Its bits go round the GPU's dies.
pub(crate) fn check_cu_mask(gpu: Agent, mask: &[u32]) -> Result<()> {
    let (units, dies) = (
        gpu.compute_units()? as usize,
        gpu.dies().unwrap_or(1).max(1) as usize,
    );
    let is_on = |unit: usize| {
        mask.get(unit / 32)
            .is_some_and(|word| word >> (unit % 32) & 1 == 1)
    };
    let has_each_die = (0..dies).all(|die| (die..units).step_by(dies).any(is_on));
    let splits_a_pair = (0..units).any(|unit| is_on(unit) != is_on(unit ^ 1));
    let target = gpu.target()?;
    let works_in_pairs = target.has_wave32() && target.family() != Some(Family::Gfx125);
    if !has_each_die || is_process_masked() || (works_in_pairs && splits_a_pair) {
        return Err(RuntimeError::InvalidCuMask.into());
    }
    Ok(())
}
