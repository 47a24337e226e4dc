//! Finds two uses of the same bytes, one of them a write, that nothing orders.
//!
//! Machine code does not say which accesses are atomic in the source. On most GPUs an atomic store
//! is a plain one, and in LDS so is an atomic load. So a plain store does not race with a swap or a
//! volatile load, which follows it instead, and nor does a load that [`polls`].

use super::clock::{Clock, Stamp, wave_of};
use super::history::{Cell, Page, Words, cells};
use super::polling::polls;
use super::run::{Run, runs};
use super::{Check, Checker, Reach};
use crate::device::Device;
use crate::failure::{Detail, Place, Step, Stop};
use crate::memory::{Access, Manner, Role, Space, Verb};
use crate::wave::{Aligned, Wave, lanes_of_row};

const MOST_DEFERRED: usize = 2048;

/// An unordered write, which is a race if it changes the bytes.
#[derive(Debug)]
pub struct Suspect {
    conflict: Conflict,
    lane: usize,
    before: Option<[u8; 4]>,
}

/// An earlier use of some bytes of a word.
#[derive(Clone, Copy, Debug)]
pub struct Conflict {
    other: Cell,
    address: u64,
    bytes: u8,
}

/// A read of LDS that is not in its history yet. Most never get there, since a barrier comes
/// before the next write.
#[derive(Debug)]
pub struct Deferred {
    offsets: Aligned,
    lanes: u32,
    first_lane: usize,
    stamp: Stamp,
    site: usize,
}

impl Checker {
    /// Returns whether it could: that takes a barrier after the last write.
    #[inline(always)]
    pub(super) fn defer_read(&mut self, access: &Access<'_>, site: usize) -> bool {
        let (group, stamp) = (&mut *self.group, self.clock.now);
        let has_room = group.deferred.len() < MOST_DEFERRED && site < Cell::MOST_SITES;
        let defers = has_room && self.clock.is_behind(group.last_lds_write);
        if defers {
            let (offsets, lanes, first_lane) =
                (*access.offsets, access.lanes, access.manner.first_lane);
            group.deferred.push(Deferred {
                offsets,
                lanes,
                first_lane,
                stamp,
                site,
            });
        }
        defers
    }

    /// LDS is about to be written.
    pub(super) fn note_deferred_reads(&mut self) {
        let group = &mut *self.group;
        group.last_lds_write = self.clock.now;
        for Deferred {
            offsets,
            lanes,
            first_lane,
            stamp,
            site,
        } in group.deferred.drain(..)
        {
            let manner = &Manner {
                first_lane,
                ..self.sites[site].manner
            };
            let access = Access {
                manner,
                space: Space::Lds,
                base: 0,
                offsets: &offsets,
                lanes,
            };
            self.clock.as_of(stamp, |clock| {
                for mut run in runs(&access) {
                    let new = cell(stamp, site, &access, &run);
                    while let Some(words) = Words::take(&mut run.bytes) {
                        let page = &mut group.lds_history[words.page as usize];
                        note_read(page, &words, new.with_bytes(words.bytes), clock);
                    }
                }
            });
        }
    }

    #[inline(always)]
    pub(super) fn check_races(&mut self, reach: &Reach<'_>, run: &Run) -> Step {
        let (access, mut bytes) = (reach.access, run.bytes.clone());
        if reach.site >= Cell::MOST_SITES {
            return Ok(());
        }
        let new = cell(self.clock.now, reach.site, access, run);
        while let Some(words) = Words::take(&mut bytes) {
            let page = match access.space {
                Space::Lds => &mut self.group.lds_history[words.page as usize],
                _ => self.history.page(words.page),
            };
            let (new, found) = (new.with_bytes(words.bytes), &mut self.conflicts);
            match (access.manner.verb, access.manner.role) {
                (Verb::Load, Role::Data) => read(page, &words, new, &self.clock, found),
                (Verb::Load, _) => follow(page, &words, &mut self.clock),
                _ => write(page, &words, new, access.manner, &mut self.clock, found),
            }
        }
        if self.conflicts.is_empty() {
            return Ok(());
        }
        self.judge(reach, run)
    }

    #[cold]
    fn judge(&mut self, reach: &Reach<'_>, run: &Run) -> Step {
        let (access, role) = (reach.access, reach.access.manner.role);
        for conflict in std::mem::take(&mut self.conflicts) {
            let (other, lane) = (conflict.other, run.lane_at(access, conflict.address));
            let theirs = self.sites[other.site()].manner;
            let is_suspect = match (theirs.verb, theirs.role, role) {
                _ if !self.has(Check::Race) => false,
                _ if !access.writes() && self.polls(reach, reach.site) => {
                    acquire(&mut self.clock, other);
                    false
                }
                _ if !access.writes() => return Err(self.race(reach, conflict, lane)),
                (Verb::Load, ..) => !self.polls(reach, other.site()),
                (_, Role::Data, Role::Data | Role::Sum) | (_, Role::Sum, Role::Data) => true,
                _ => false,
            };
            // Its padding may differ.
            if is_suspect && reach.undefined_lanes & run.lanes == 0 {
                let before = reach.word(conflict.address);
                self.suspects.push(Suspect {
                    conflict,
                    lane,
                    before,
                });
            }
        }
        Ok(())
    }

    /// The suspects' access has been made.
    #[cold]
    pub(super) fn confirm(&mut self, reach: &Reach<'_>) -> Step {
        for Suspect {
            conflict,
            lane,
            before,
        } in std::mem::take(&mut self.suspects)
        {
            if let Some((before, after)) = before.zip(reach.word(conflict.address))
                && (0..4).any(|it| conflict.bytes >> it & 1 != 0 && before[it] != after[it])
            {
                return Err(self.race(reach, conflict, lane));
            }
        }
        Ok(())
    }

    pub(super) fn polls(&mut self, reach: &Reach<'_>, site: usize) -> bool {
        let site = &mut self.sites[site];
        *(site.polls).get_or_insert_with(|| polls(reach.device, self.target, site.manner.pc))
    }

    fn race(&self, reach: &Reach<'_>, conflict: Conflict, lane: usize) -> Stop {
        let Conflict { other, address, .. } = conflict;
        let (access, theirs) = (reach.access, self.sites[other.site()].manner);
        let (noun, label) = match theirs.verb {
            Verb::Load => ("a read", "the read"),
            Verb::Store => ("a write", "the earlier write"),
            Verb::Atomic(_) => ("an atomic", "the atomic"),
        };
        let (by, advice) = if self.clock.is_own_group(other.stamp()) {
            ("wavefront", "no barrier is between them")
        } else {
            ("work-group", "no atomic orders them")
        };
        let (what, space) = (access.describe(), access.space.name());
        let cause = format!("{what} of {space} races with {noun} by another {by}: {advice}");
        let place = Place {
            group: self.clock.group_of(other.stamp()),
            item: wave_of(other.stamp()) * self.target.lanes
                + other.lane(address, theirs.bytes.max(1)),
            pc: theirs.pc,
        };
        let label = if self.clock.is_ordered(other.stamp()) {
            "the read, which other wavefronts made as this one did"
        } else {
            label
        };
        let stop = Stop::mistake(Check::Race, cause).in_lane(lane);
        (stop.with(Detail::At(label, place))).with(self.locate(reach.device, access.space, address))
    }

    /// Fails if two lanes of one store give the same bytes different values. `accesses` has all
    /// its lanes.
    pub fn check_lanes(&self, device: &dyn Device, accesses: &[Access<'_>], wave: &Wave) -> Step {
        if !self.has(Check::Race) || self.wave.call.is_some() {
            return Ok(());
        }
        // Open addressing, with each lane's number plus one.
        let (mut table, mut places) = ([0u8; 256], [(Space::Global, 0); 64]);
        for access in accesses {
            let Manner {
                bytes,
                first_lane,
                data,
                ..
            } = *access.manner;
            let (first, shift) = (data.from.map_or(0, usize::from), data.shift);
            for lane in lanes_of_row(access.lanes).map(|it| first_lane + it) {
                let place = (access.space, access.address(lane));
                let mut slot = ((place.1 as u32).wrapping_mul(0x9e37_79b9) >> 24) as u8;
                let holder = |slot: u8| usize::from(table[usize::from(slot)]).checked_sub(1);
                while holder(slot).is_some_and(|it| places[it] != place) {
                    slot = slot.wrapping_add(1);
                }
                let mask = u32::MAX >> (32 - 8 * bytes.min(4)) << shift;
                let differs = |other: &usize| {
                    (first..first + bytes.div_ceil(4)).any(|it| {
                        let undefined = |lane| self.wave.undefined.vgpr(it, lane).0;
                        let (words, padding) = (wave.vgpr(it), undefined(lane) | undefined(*other));
                        (words[lane] ^ words[*other]) & mask & !padding != 0
                    })
                };
                if let Some(other) = holder(slot).filter(differs) {
                    let (what, space) = (access.describe(), access.space.name());
                    let cause = format!(
                        "two lanes of {what} give the same bytes of {space} different values"
                    );
                    let other = self.place(access.manner.pc, other);
                    let stop = Stop::mistake(Check::Race, cause).in_lane(lane);
                    return Err(stop
                        .with(Detail::At("the other lane", other))
                        .with(self.locate(device, place.0, place.1)));
                }
                (table[usize::from(slot)], places[lane]) = (lane as u8 + 1, place);
            }
        }
        Ok(())
    }
}

/// Notes each use among some cells that `is_unordered`, and that has bytes in common.
#[inline(always)]
fn find(
    cells: &[Cell],
    words: &Words,
    found: &mut Vec<Conflict>,
    is_unordered: impl Fn(Cell) -> bool,
) {
    let is_harmless = |it: Cell| it.bytes() & words.bytes == 0 || !is_unordered(it);
    if Cell::common(&cells[words.indices.clone()]).is_some_and(is_harmless) {
        return;
    }
    let mut harmless = Cell::NONE;
    for (&other, index) in cells[words.indices.clone()]
        .iter()
        .zip(words.indices.start..)
    {
        let bytes = other.bytes() & words.bytes;
        if other == harmless {
            continue;
        } else if bytes != 0 && is_unordered(other) {
            let address = words.address(index, bytes);
            found.push(Conflict {
                other,
                address,
                bytes,
            });
        } else {
            harmless = other;
        }
    }
}

/// Replaces some cells, asking once for each run of equal ones. Returns how many were empty.
#[inline(always)]
fn update(cells: &mut [Cell], replace: impl Fn(Cell) -> Cell) -> usize {
    if let Some(old) = Cell::common(cells) {
        cells.fill(replace(old));
        return usize::from(old == Cell::NONE) * cells.len();
    }
    let (mut old, mut new, mut fresh) = (None, Cell::NONE, 0);
    for cell in cells {
        if Some(*cell) != old {
            (old, new) = (Some(*cell), replace(*cell));
        }
        fresh += usize::from(*cell == Cell::NONE);
        *cell = new;
    }
    fresh
}

#[inline(always)]
fn cell(stamp: Stamp, site: usize, access: &Access<'_>, run: &Run) -> Cell {
    let distance = run.first_lane(access) * access.manner.bytes;
    Cell::new(stamp, site, run.bytes.start.wrapping_sub(distance as u64))
}

#[inline(always)]
fn read(page: &mut Page, words: &Words, new: Cell, clock: &Clock, found: &mut Vec<Conflict>) {
    if let Some(writes) = &page.writes
        && !clock.are_behind(page.written.0, page.written.1)
    {
        find(&writes[..], words, found, |it| {
            !clock.is_ordered(it.stamp())
        });
    }
    note_read(page, words, new, clock);
}

/// A later write is most likely to race with the oldest read that is still unordered, so that stays.
#[inline(always)]
fn note_read(page: &mut Page, words: &Words, new: Cell, clock: &Clock) {
    let fresh = update(
        &mut cells(&mut page.reads)[words.indices.clone()],
        #[inline(always)]
        |old| {
            if clock.is_behind(old.stamp()) {
                new
            } else if !clock.is_ordered(old.stamp()) {
                old.shared((old.site(), old.bytes()) == (new.site(), new.bytes()))
            } else if old.is_shared() {
                old
            } else if old.stamp() == new.stamp() {
                new.with_bytes(old.bytes())
            } else {
                new
            }
        },
    );
    if fresh > 0 {
        page.read = (page.read.0 + fresh, page.read.1.max(clock.now));
    }
}

#[inline(always)]
fn write(
    page: &mut Page,
    words: &Words,
    new: Cell,
    manner: &Manner,
    clock: &mut Clock,
    found: &mut Vec<Conflict>,
) {
    page.written = (
        page.writes.as_ref().map_or(clock.now, |_| page.written.0),
        clock.now,
    );
    if let Some(reads) = &page.reads {
        find(&reads[..], words, found, |it| {
            !clock.is_ordered(it.stamp()) || it.is_shared() && !clock.is_behind(it.stamp())
        });
    }
    find(&cells(&mut page.writes)[..], words, found, |it| {
        !clock.is_ordered(it.stamp())
    });
    if manner.data.to.is_some() {
        follow(page, words, clock);
    }
    update(&mut cells(&mut page.writes)[words.indices.clone()], |old| {
        let is_foreign = old != Cell::NONE && (old.is_shared() || !clock.is_own_group(old.stamp()));
        // A store of part of the word leaves the flags that other groups have in the rest.
        let new = new.shared(is_foreign && (manner.verb != Verb::Store || words.bytes != 0xf));
        new.with_bytes(if old.stamp() == new.stamp() {
            old.bytes()
        } else {
            0
        })
    });
}

/// The running wave has read some words atomically, and so follows their last writers.
fn follow(page: &Page, words: &Words, clock: &mut Clock) {
    let writes = page.writes.iter().flat_map(|it| &it[words.indices.clone()]);
    writes
        .filter(|it| **it != Cell::NONE)
        .for_each(|it| acquire(clock, *it));
}

fn acquire(clock: &mut Clock, write: Cell) {
    let of_all = write.is_shared() || !clock.is_own_group(write.stamp());
    clock.acquire(write.stamp(), of_all);
}
