//! Shared virtual memory: attributes of the process's own pages. Nothing ever migrates.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

use kfd_sim_control::Caching;

use super::{Request, Source};
use crate::NEVER_POISONED;

/// As a location: none, or several.
pub const NOWHERE: u32 = u32::MAX;
const HOST_ACCESS: u32 = 1 << 0;
const COHERENT: u32 = 1 << 1;
const READ_ONLY: u32 = 1 << 3;
const EXECUTABLE: u32 = 1 << 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attributes {
    pub preferred: u32,
    pub prefetched: u32,
    pub flags: u32,
    pub granularity: u32,
    /// A bit for each GPU that has access, and for each of those that must not migrate the pages.
    pub gpus: u64,
    pub in_place: u64,
}

const UNSET: Attributes = Attributes {
    preferred: NOWHERE,
    prefetched: NOWHERE,
    flags: HOST_ACCESS | COHERENT,
    granularity: 9,
    gpus: 0,
    in_place: 0,
};

/// The attributes from each address up to the next that is listed.
#[derive(Debug, Default)]
pub struct Svm(Mutex<BTreeMap<u64, Attributes>>);

fn at(steps: &BTreeMap<u64, Attributes>, address: u64) -> (u64, Attributes) {
    let last = steps.range(..=address).next_back();
    last.map_or((0, UNSET), |(start, attributes)| (*start, *attributes))
}

impl Svm {
    fn steps(&self) -> MutexGuard<'_, BTreeMap<u64, Attributes>> {
        self.0.lock().expect(NEVER_POISONED)
    }

    pub fn change(&self, range: Range<u64>, change: impl Fn(&mut Attributes)) {
        let mut steps = self.steps();
        for edge in [range.start, range.end] {
            let (_, attributes) = at(&steps, edge);
            steps.insert(edge, attributes);
        }
        steps.range_mut(range.clone()).for_each(|it| change(it.1));
        let edges = Vec::from_iter(steps.range(range.start..=range.end).map(|it| *it.0));
        for edge in edges {
            if at(&steps, edge.saturating_sub(1)).1 == steps[&edge] {
                steps.remove(&edge);
            }
        }
    }

    pub fn forget(&self, range: Range<u64>) {
        self.change(range, |attributes| *attributes = UNSET);
    }

    /// The attributes of each part of a range.
    pub fn within(&self, range: Range<u64>) -> Vec<Attributes> {
        let steps = self.steps();
        let parts = steps.range(range.start + 1..range.end).map(|it| *it.1);
        parts.chain([at(&steps, range.start).1]).collect()
    }

    /// The pages around `address` that behave alike, if any GPU has access, and which GPUs have.
    pub fn find(&self, address: u64) -> Option<(Request, u64)> {
        let steps = self.steps();
        let (start, Attributes { flags, gpus, .. }) = at(&steps, address);
        let (end, _) = steps.range(address.checked_add(1)?..).next()?;
        let request = Request {
            address: start,
            len: end - start,
            source: Source::Svm,
            writable: flags & READ_ONLY == 0,
            executable: flags & EXECUTABLE != 0,
            caching: if flags & COHERENT == 0 {
                Caching::CoarseGrained
            } else {
                Caching::FineGrained
            },
        };
        (gpus != 0).then_some((request, gpus))
    }
}
