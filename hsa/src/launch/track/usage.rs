//! The work that still uses a buffer or an executable.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::sync::{Mutex, OnceLock, PoisonError};

use super::order::Hazard;
use super::ticket::{AtomicTicket, Ticket};
use crate::common::lock;
use crate::launch::error::Result;

/// With more unfinished copies than this, the parts of a buffer wait for them as one.
const MAX_COPIES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

/// What a [`Tracker`] needs to know of a packet or a copy.
pub(crate) trait Tracked: Clone + Debug {
    type Ring: Copy + PartialEq + Debug;

    fn packet(ring: Self::Ring, ticket: Ticket) -> Self;
    /// Its ring and ticket, unless it is a copy.
    fn as_packet(&self) -> Option<(Self::Ring, Ticket)>;
    /// A number that identifies its ring, or the copy.
    fn source(&self) -> usize;
    fn has_succeeded(&self) -> bool;
    /// Something like a copy, which ends with the last of `all`.
    fn all(all: Vec<Self>) -> Self;
    /// Whether launches on the ring drop the barrier bit where they can.
    fn overlaps(ring: Self::Ring) -> bool;

    /// The end of this packet, if it is on `ring`.
    #[inline]
    fn end_on(&self, ring: Self::Ring) -> Option<Ticket> {
        let (own, ticket) = self.as_packet()?;
        (own == ring).then(|| ticket + 1)
    }
}

/// The last writer of a resource, and its readers since.
///
/// Writing takes `&mut`, so the borrow checker does the locking. A flush covers all earlier
/// packets, so only the last ticket on each ring is kept. Most resources stay on one ring, so one
/// is *primary*: the one that wrote the resource or, after a write by a copy or the host, the first
/// to read it. Noting a use on the primary ring takes a plain store and no lock.
///
/// A *shared write* is by a kernel that is given `&` and is not known only to read. It is noted as a
/// read, and as a write besides.
#[derive(Debug)]
pub(crate) struct Tracker<W: Tracked> {
    writer: Option<W>,
    /// A ring whose next packet is sure to run after all writes, and to see what was written.
    primary: OnceLock<W::Ring>,
    /// The end of the last read on `primary`. Stored under that ring's lock.
    primary_read_end: AtomicTicket,
    /// Likewise, the end of the last shared write.
    primary_write_end: AtomicTicket,
    /// The last shared write on each other ring. Once this is set, `primary` is sure of nothing.
    other_writers: OnceLock<Box<Mutex<Vec<W>>>>,
    /// Copies that read, and the last read on each other ring.
    other_readers: Mutex<Vec<W>>,
    /// The uses of its parts, if it has been split or joined since it was written.
    parts: Option<Box<Parts<W>>>,
}

/// The sides of a split stay inside the whole, since the slices that borrow them may be forgotten,
/// and then could not merge them back. Splits can nest deeply, so nothing here recurses.
#[derive(Debug)]
struct Parts<W: Tracked> {
    sides: Vec<Tracker<W>>,
    /// The work of all the sides. Once the whole can be used again, they no longer change.
    merged: OnceLock<Merged<W>>,
}

/// Unfinished work, in a few entries however much there is.
#[derive(Clone, Debug)]
struct Merged<W> {
    writers: Vec<W>,
    all: Vec<W>,
}

impl<W: Tracked> Default for Tracker<W> {
    fn default() -> Self {
        Self {
            writer: None,
            primary: OnceLock::new(),
            primary_read_end: AtomicTicket::default(),
            primary_write_end: AtomicTicket::default(),
            other_writers: OnceLock::new(),
            other_readers: Mutex::default(),
            parts: None,
        }
    }
}

impl<W: Tracked> Tracker<W> {
    #[inline]
    fn is_primary(&self, ring: W::Ring) -> bool {
        self.primary.get() == Some(&ring) && self.other_writers.get().is_none()
    }

    /// Whether a read on `ring` is sure to need no barrier packet.
    #[inline(always)]
    pub(crate) fn read_is_ordered(&self, ring: W::Ring) -> bool {
        self.is_primary(ring) || self.is_unwritten()
    }

    #[inline(never)]
    fn is_unwritten(&self) -> bool {
        self.writer.is_none() && self.parts.is_none() && self.shared_writes().next().is_none()
    }

    /// Whether a shared write on `ring` is sure to need no barrier packet.
    pub(crate) fn shared_write_is_ordered(&self, ring: W::Ring) -> bool {
        self.is_primary(ring) && self.parts.is_none() && lock(&self.other_readers).is_empty()
    }

    /// Whether a write on `ring` is sure to need no barrier packet.
    #[inline]
    pub(crate) fn write_is_ordered(&mut self, ring: W::Ring) -> bool {
        self.is_primary(ring) && self.other_readers_mut().is_empty() && self.parts.is_none()
    }

    /// The end of the last packet of `ring` that conflicts with `access`. It merges no parts, which
    /// cannot be done under a ring's lock.
    fn end_on(&self, ring: W::Ring, access: Access) -> Ticket {
        let mut end = Ticket::FIRST;
        self.visit_unmerged(access, &mut |work| {
            end = end.max(work.end_on(ring).unwrap_or_default())
        });
        end
    }

    /// Notes a read by a packet. The caller holds the ring's lock, so tickets only rise.
    #[inline(always)]
    pub(crate) fn note_read(&self, ring: W::Ring, ticket: Ticket) -> Hazard {
        if W::overlaps(ring) || !self.is_primary(ring) {
            return self.note_read_with_hazard(ring, ticket);
        }
        self.primary_read_end.store(ticket + 1);
        Hazard::default()
    }

    #[inline(never)]
    fn note_read_with_hazard(&self, ring: W::Ring, ticket: Ticket) -> Hazard {
        let was_primary = self.is_primary(ring);
        let acquire = if *self.primary.get_or_init(|| ring) == ring {
            self.primary_read_end.store(ticket + 1);
            !was_primary
        } else {
            let is_first = note_last(&self.other_readers, ring, ticket);
            is_first || self.shared_writes().any(|it| it.end_on(ring).is_none())
        };
        let after = self.end_on(ring, Access::Read);
        Hazard {
            acquire,
            after,
            is_gated: false,
        }
    }

    /// Notes a shared write, under the conditions of [`Tracker::note_write`].
    pub(crate) fn note_shared_write(&self, ring: W::Ring, ticket: Ticket) -> Hazard {
        let after = W::overlaps(ring).then(|| self.end_on(ring, Access::Write));
        let mut hazard = self.note_read(ring, ticket);
        hazard.after = after.unwrap_or_default();
        if self.primary.get() == Some(&ring) {
            self.primary_write_end.store(ticket + 1);
        } else {
            note_last(self.other_writers.get_or_init(Box::default), ring, ticket);
        }
        hazard
    }

    /// The last one on each ring. It allocates only if several rings have any.
    fn shared_writes(&self) -> impl Iterator<Item = W> {
        let others = self.other_writers.get().map(|it| lock(it).clone());
        let own = self.on_primary(&self.primary_write_end);
        own.into_iter().chain(others.into_iter().flatten())
    }

    /// Notes a write by a packet that runs after all earlier uses on other rings and by copies.
    #[inline(always)]
    pub(crate) fn note_write(&mut self, ring: W::Ring, ticket: Ticket) -> Hazard {
        if !W::overlaps(ring)
            && self.write_is_ordered(ring)
            && let Some(writer) = self.writer.as_mut().filter(|it| it.as_packet().is_some())
        {
            *writer = W::packet(ring, ticket);
            self.primary_read_end.store(Ticket::FIRST);
            self.primary_write_end.store(Ticket::FIRST);
            return Hazard::default();
        }
        self.note_write_with_hazard(ring, ticket)
    }

    #[inline(never)]
    fn note_write_with_hazard(&mut self, ring: W::Ring, ticket: Ticket) -> Hazard {
        let (acquire, after) = (!self.is_primary(ring), self.end_on(ring, Access::Write));
        self.other_readers_mut().clear();
        self.primary_read_end.store(Ticket::FIRST);
        self.primary_write_end.store(Ticket::FIRST);
        self.other_writers.take();
        (self.primary, self.parts) = (OnceLock::from(ring), None);
        self.writer = Some(W::packet(ring, ticket));
        Hazard {
            acquire,
            after,
            is_gated: false,
        }
    }

    /// Notes that `copy` writes this resource and reads `source`, after all conflicting uses.
    pub(crate) fn note_copy(&mut self, source: Option<&Self>, copy: &W) {
        if let Some(source) = source {
            let mut readers = lock(&source.other_readers);
            // This copy runs after the one whose result it overwrites, so it replaces that one in
            // the list. Repeating a copy then does not grow the list.
            let overwritten = self.writer.as_ref().map(W::source);
            readers.pop_if(|last| last.as_packet().is_none() && Some(last.source()) == overwritten);
            readers.push(copy.clone());
            // Pruning only when the list is full keeps the cost of a copy constant. It is done
            // without the lock, which comes after a ring's.
            let full = (readers.len() == readers.capacity()).then(|| readers.clone());
            drop(readers);
            if let Some(mut finished) = full {
                finished.retain(|it| it.as_packet().is_none() && it.has_succeeded());
                let sources = BTreeSet::from_iter(finished.iter().map(W::source));
                let mut readers = lock(&source.other_readers);
                readers.retain(|it| !sources.contains(&it.source()));
                let kept = readers.len();
                readers.reserve(kept + 1);
            }
        }
        *self = Self::default();
        self.writer = Some(copy.clone());
    }

    /// Visits what must finish before `access`. `visit` runs with no lock held.
    pub(crate) fn try_for_each_conflict<E>(
        &self,
        access: Access,
        mut visit: impl FnMut(&W) -> Result<(), E>,
    ) -> Result<(), E> {
        if let Some(parts) = &self.parts {
            parts
                .merged()
                .conflicts(access)
                .iter()
                .try_for_each(&mut visit)?;
        }
        self.writer.iter().try_for_each(&mut visit)?;
        if access == Access::Read {
            return self.shared_writes().try_for_each(|work| visit(&work));
        }
        self.primary_read().iter().try_for_each(&mut visit)?;
        // A copy, since other threads may prune the list. It allocates only if that is not empty.
        let readers = lock(&self.other_readers).clone();
        readers.iter().try_for_each(visit)
    }

    fn primary_read(&self) -> Option<W> {
        self.on_primary(&self.primary_read_end)
    }

    fn on_primary(&self, end: &AtomicTicket) -> Option<W> {
        let ticket = end.load().previous()?;
        Some(W::packet(*self.primary.get()?, ticket))
    }

    /// Visits the same, and may repeat itself. It allocates only if unmerged parts nest.
    fn visit_unmerged(&self, access: Access, visit: &mut impl FnMut(&W)) {
        let (mut next, mut unvisited) = (Some(self), Vec::new());
        while let Some(usage) = next.take().or_else(|| unvisited.pop()) {
            usage.writer.iter().for_each(&mut *visit);
            if access == Access::Write {
                usage.primary_read().iter().for_each(&mut *visit);
                lock(&usage.other_readers).iter().for_each(&mut *visit);
            } else {
                usage.shared_writes().for_each(|work| visit(&work));
            }
            match usage
                .parts
                .as_ref()
                .map(|parts| (parts.merged.get(), &parts.sides))
            {
                Some((Some(merged), _)) => merged.conflicts(access).iter().for_each(&mut *visit),
                Some((None, sides)) => unvisited.extend(sides),
                None => {}
            }
        }
    }

    /// A tracker with the unfinished work of all of these.
    pub(crate) fn join(usages: &[&Self]) -> Self {
        let merged = Merged::of(usages.iter().copied());
        let primary = (usages.first().and_then(|first| first.primary.get()))
            .filter(|&&primary| usages.iter().all(|usage| usage.is_primary(primary)));
        Self {
            primary: primary.map_or_else(OnceLock::new, |&primary| primary.into()),
            // In `other_readers`, these would be taken for rings that have acquired the latest writes.
            parts: (!merged.all.is_empty()).then(|| Parts::boxed(Vec::new(), merged.into())),
            ..Self::default()
        }
    }

    /// A tracker with the same unfinished work.
    pub(crate) fn duplicate(&mut self) -> Self {
        if self.parts.is_some()
            || self.other_writers.get().is_some()
            || self.other_readers_mut().len() > MAX_COPIES
        {
            *self = Self::join(&[self]);
        }
        let merged = self.parts.as_ref().map(|parts| parts.merged().clone());
        Self {
            writer: self.writer.clone(),
            primary: self.primary.clone(),
            primary_read_end: AtomicTicket::new(self.primary_read_end.load()),
            primary_write_end: AtomicTicket::new(self.primary_write_end.load()),
            other_writers: OnceLock::new(),
            other_readers: Mutex::new(self.other_readers_mut().clone()),
            parts: merged.map(|merged| Parts::boxed(Vec::new(), merged.into())),
        }
    }

    /// Splits this into two trackers with the same unfinished work.
    pub(crate) fn split(&mut self) -> (&mut Self, &mut Self) {
        let sides = vec![self.duplicate(), std::mem::take(self)];
        let parts = self.parts.insert(Parts::boxed(sides, OnceLock::new()));
        let (first, second) = parts.sides.split_at_mut(1);
        (&mut first[0], &mut second[0])
    }

    #[inline]
    fn other_readers_mut(&mut self) -> &mut Vec<W> {
        (self.other_readers.get_mut()).unwrap_or_else(PoisonError::into_inner)
    }
}

/// Puts a packet in place of its ring's earlier one in `list`. Returns true if there was none.
fn note_last<W: Tracked>(list: &Mutex<Vec<W>>, ring: W::Ring, ticket: Ticket) -> bool {
    let (mut list, packet) = (lock(list), W::packet(ring, ticket));
    let earlier = list.iter().position(|it| it.end_on(ring).is_some());
    match earlier {
        Some(index) => list[index] = packet,
        None => list.push(packet),
    }
    earlier.is_none()
}

impl<W: Tracked> Parts<W> {
    fn boxed(sides: Vec<Tracker<W>>, merged: OnceLock<Merged<W>>) -> Box<Self> {
        Box::new(Self { sides, merged })
    }

    fn merged(&self) -> &Merged<W> {
        self.merged.get_or_init(|| Merged::of(self.sides.iter()))
    }
}

impl<W: Tracked> Drop for Parts<W> {
    fn drop(&mut self) {
        while let Some(side) = self.sides.pop() {
            self.sides.extend(
                side.parts
                    .into_iter()
                    .flat_map(|mut it| std::mem::take(&mut it.sides)),
            );
        }
    }
}

impl<W: Tracked> Merged<W> {
    fn of<'a>(usages: impl Iterator<Item = &'a Tracker<W>> + Clone) -> Self
    where
        W: 'a,
    {
        let unfinished = |access| {
            let (mut last, ticket) = (BTreeMap::<usize, W>::new(), |it: &W| {
                Some(it.as_packet()?.1)
            });
            let mut note = |work: &W| {
                let kept = last.entry(work.source()).or_insert_with(|| work.clone());
                if ticket(kept) < ticket(work) {
                    *kept = work.clone();
                }
            };
            usages
                .clone()
                .for_each(|usage| usage.visit_unmerged(access, &mut note));
            let unfinished = last.into_values().filter(|work| !work.has_succeeded());
            let (mut packets, copies): (Vec<_>, Vec<_>) =
                unfinished.partition(|it| it.as_packet().is_some());
            if copies.len() > MAX_COPIES {
                packets.push(W::all(copies));
            } else {
                packets.extend(copies);
            }
            packets
        };
        Self {
            writers: unfinished(Access::Read),
            all: unfinished(Access::Write),
        }
    }

    fn conflicts(&self, access: Access) -> &[W] {
        match access {
            Access::Read => &self.writers,
            Access::Write => &self.all,
        }
    }
}
