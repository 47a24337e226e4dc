//! What a replay needs to know of a recording as a whole.

use std::collections::HashSet;

use super::step::{Mode, Recorded, Step};
use crate::binding::Address;
use crate::launch::track::order::Hazard;
use crate::launch::track::ticket::Ticket;

/// What a recording's launches use, taken together. A replay is tracked as one launch that uses it.
pub(super) struct Summary {
    /// Lists each buffer once, as written if any launch writes it.
    pub(super) uses: Vec<(usize, Mode)>,
    /// For each executable, a step that runs it.
    pub(super) executables: Vec<usize>,
    /// The steps whose kernels declare services.
    pub(super) served: Vec<usize>,
    /// Each step's hazard. Its `after` is as if the replay's tickets were a ring's first.
    pub(super) hazards: Vec<Hazard>,
    pub(super) block_size: usize,
}

impl Summary {
    pub(super) fn new(steps: &[Step], kept: usize) -> Self {
        let mut uses: Vec<Option<Mode>> = vec![None; kept];
        // For each buffer, one more than the last step to write it, and to use it at all.
        let (mut written, mut used) = (vec![Ticket::FIRST; kept], vec![Ticket::FIRST; kept]);
        let mut hazards = Vec::with_capacity(steps.len());
        for (end, step) in (1..).map(|end| Ticket::FIRST + end).zip(steps) {
            let mut hazard = step.settings.hazard(&step.kernel.plan().needs);
            let is_untracked =
                |arg: &_| matches!(arg, Recorded::Address(it) if *it != Address::NULL);
            if step.args.iter().any(is_untracked) {
                hazard = Hazard::UNKNOWN;
            }
            for &(index, mode) in &step.uses {
                let last = if mode == Mode::Read { &written } else { &used };
                hazard.after = hazard.after.max(last[index]);
            }
            hazards.push(hazard);
            for &(index, mode) in &step.uses {
                uses[index] = uses[index].max(Some(mode));
                used[index] = end;
                if mode != Mode::Read {
                    written[index] = end;
                }
            }
        }
        let (indices, mut seen) = (0..steps.len(), HashSet::new());
        let is_new_code = |&index: &usize| seen.insert(&raw const *steps[index].kernel.usage());
        let is_served = |&index: &usize| !steps[index].kernel.plan().needs.is_empty();
        let block_sizes = steps.iter().map(|step| step.kernel.plan().block_size);
        Self {
            uses: (0..)
                .zip(uses)
                .filter_map(|(index, mode)| Some((index, mode?)))
                .collect(),
            executables: indices.clone().filter(is_new_code).collect(),
            served: indices.filter(is_served).collect(),
            hazards,
            block_size: block_sizes.max().unwrap_or(0),
        }
    }
}
