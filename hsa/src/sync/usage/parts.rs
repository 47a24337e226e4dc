//! Tracking the parts of a buffer separately, and the whole again afterwards.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock};

use super::{Access, Fence, Usage};
use crate::Result;
use crate::process::{self, lock};
use crate::queue::Ring;

/// The usages of a resource's parts. Splitting a slice over and over nests them as deeply, so
/// nothing here recurses.
#[derive(Default)]
pub(super) struct Parts(Vec<Usage>);

impl Parts {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The parts, their parts, and so on. It allocates only if they nest.
    pub(super) fn iter(&self) -> impl Iterator<Item = &Usage> {
        let (mut level, mut unvisited) = (self.0.iter(), Vec::new());
        std::iter::from_fn(move || {
            let usage = level.next().or_else(|| unvisited.pop())?;
            unvisited.extend(&usage.parts.0);
            Some(usage)
        })
    }

    /// One more than the last ticket of `ring` that conflicts with `access`, or 0.
    #[inline]
    pub(super) fn end_on(&self, ring: &Ring, access: Access) -> u64 {
        let mut end = 0;
        if !self.is_empty() {
            for_each_conflict(self.iter(), access, |fence| {
                end = end.max(fence.end_on(ring).unwrap_or(0));
            });
        }
        end
    }
}

impl fmt::Debug for Parts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Parts({})", self.0.len())
    }
}

impl Drop for Parts {
    fn drop(&mut self) {
        while let Some(mut usage) = self.0.pop() {
            self.0.append(&mut usage.parts.0);
        }
    }
}

/// Visits the work that conflicts with `access` to one of the `usages`, leaving out their parts.
#[inline(never)]
fn for_each_conflict<'a>(
    usages: impl Iterator<Item = &'a Usage>,
    access: Access,
    mut visit: impl FnMut(&Fence),
) {
    for usage in usages {
        let Ok(()) = usage.visit_own::<Infallible>(access, |fence| {
            visit(fence);
            Ok(())
        });
    }
}

/// The unfinished copies, and each queue's last unfinished packet, that conflict with `access`.
fn unfinished(usages: &[&Usage], access: Access) -> impl Iterator<Item = Fence> + use<> {
    let parts = usages.iter().flat_map(|usage| usage.parts.iter());
    let mut last = BTreeMap::<usize, Fence>::new();
    for_each_conflict(usages.iter().copied().chain(parts), access, |fence| {
        let (source, place) = fence.position();
        if last
            .get(&source)
            .is_none_or(|kept| kept.position().1 < place)
        {
            last.insert(source, fence.clone());
        }
    });
    (last.into_values()).filter(|fence| process::quietly(|| fence.status()) != Ok(true))
}

impl Usage {
    /// A usage with the unfinished work of all of these, and no more entries than that needs.
    pub(crate) fn join(usages: &[&Self]) -> Result<Self> {
        process::check_not_forked()?;
        let writers = unfinished(usages, Access::Read).map(|fence| Self {
            writer: Some(fence),
            ..Self::default()
        });
        let all: Vec<_> = unfinished(usages, Access::Write).collect();
        // These go in a part. In our own `other_readers` they would be taken for queues that have
        // already acquired the latest writes.
        let readers = (!all.is_empty()).then(|| Self {
            other_readers: Mutex::new(all),
            ..Self::default()
        });
        let primary = (usages.first().and_then(|first| first.primary.get()))
            .filter(|primary| usages.iter().all(|usage| usage.is_primary(primary)));
        Ok(Self {
            primary: primary.map_or_else(OnceLock::new, |&primary| primary.into()),
            parts: Parts(writers.chain(readers).collect()),
            ..Self::default()
        })
    }

    /// A usage with the same unfinished work.
    pub(crate) fn duplicate(&mut self) -> Result<Self> {
        process::check_not_forked()?;
        if !self.parts.is_empty() {
            return Self::join(&[self]);
        }
        Ok(Self {
            writer: self.writer.clone(),
            primary: self.primary.clone(),
            primary_read_end: AtomicU64::new(self.primary_read_end.load(Ordering::Relaxed)),
            other_readers: Mutex::new(lock(&self.other_readers).clone()),
            parts: Parts::default(),
        })
    }

    /// Splits this into two usages with the same unfinished work. They stay inside this one, since
    /// the slices that borrow them may be forgotten, and then could not merge them back.
    pub(crate) fn split(&mut self) -> Result<(&mut Self, &mut Self)> {
        *self = Self {
            parts: Parts(vec![self.duplicate()?, self.duplicate()?]),
            ..Self::default()
        };
        let (first, second) = self.parts.0.split_at_mut(1);
        Ok((&mut first[0], &mut second[0]))
    }
}
