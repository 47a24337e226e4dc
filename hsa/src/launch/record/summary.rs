//! What a replay needs to know of a recording as a whole.

use std::collections::HashSet;

use super::step::{Recorded, Step};
use crate::binding::Address;
use crate::launch::dispatch::arg::KeptUse;
use crate::launch::track::order::Hazard;
use crate::launch::track::ticket::Ticket;

/// What a recording's launches use, taken together. A replay is tracked as one launch that uses it.
pub(super) struct Summary {
    /// Lists each buffer once, as written if any launch writes it.
    pub(super) uses: Vec<Recorded>,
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
        let mut uses: Vec<Option<KeptUse>> = vec![None; kept];
        // For each buffer, one more than the last step to write it, and to use it at all.
        let (mut written, mut used) = (vec![Ticket::FIRST; kept], vec![Ticket::FIRST; kept]);
        let mut hazards = Vec::with_capacity(steps.len());
        for (end, step) in (1..).map(|end| Ticket::FIRST + end).zip(steps) {
            let mut hazard = step.settings.hazard(&step.kernel.plan().needs);
            for arg in &step.args {
                match *arg {
                    Recorded::Kept(KeptUse { index, writes, .. }) => {
                        let last = if writes { &used } else { &written };
                        hazard.after = hazard.after.max(last[index]);
                    }
                    Recorded::Address(address) if address != Address::NULL => {
                        hazard = Hazard::UNKNOWN;
                    }
                    _ => {}
                }
            }
            hazards.push(hazard);
            for kept in step.args.iter().filter_map(Recorded::kept) {
                uses[kept.index].get_or_insert(*kept).writes |= kept.writes;
                used[kept.index] = end;
                if kept.writes {
                    written[kept.index] = end;
                }
            }
        }
        let (indices, mut seen) = (0..steps.len(), HashSet::new());
        let is_new_code = |&index: &usize| seen.insert(&raw const *steps[index].kernel.usage());
        let is_served = |&index: &usize| !steps[index].kernel.plan().needs.is_empty();
        let block_sizes = steps.iter().map(|step| step.kernel.plan().block_size);
        Self {
            uses: uses.into_iter().flatten().map(Recorded::Kept).collect(),
            executables: indices.clone().filter(is_new_code).collect(),
            served: indices.filter(is_served).collect(),
            hazards,
            block_size: block_sizes.max().unwrap_or(0),
        }
    }
}
