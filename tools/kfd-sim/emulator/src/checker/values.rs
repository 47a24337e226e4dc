//! Carries undefined bits between registers and memory, and says where they came from.

use std::ops::Range;
use std::sync::Arc;

use super::allocation::{Content, by_page, page_around};
use super::bounds::Window;
use super::registers::Mark;
use super::run::Run;
use super::{Allocation, Check, Checker, Origin, Reach};
use crate::device::Device;
use crate::failure::{Detail, Place, Step, Stop};
use crate::memory::{Role, Space, Verb};
use crate::wave::lanes_of_row;

/// How many stores of garbage a launch describes.
const MOST_CULPRITS: usize = 8;

/// A byte of LDS or scratch: its undefined bits, and their [`Mark`].
pub type LocalByte = [u8; 2];
/// The mark is made when it is loaded.
pub const UNWRITTEN: LocalByte = [0xff, 0];

/// Without an early exit, so that it is vectorised.
#[inline(always)]
pub fn is_defined(bytes: &[LocalByte]) -> bool {
    bytes.as_flattened().iter().fold(0, |any, it| any | it) == 0
}

/// A load that gave undefined bits.
#[derive(Clone, Debug)]
pub struct Cause {
    place: Place,
    space: Space,
    bytes: Range<u64>,
    /// What it went past the end of, if it did.
    window: Option<Window>,
}

/// A store that left garbage in device memory, which is a mistake if that reaches the host.
#[derive(Debug)]
pub struct Culprit {
    pub allocation: Arc<Allocation>,
    pub bytes: Range<u64>,
    pub place: Place,
    pub details: Vec<Detail>,
}

impl Checker {
    /// For a run that lies in its site's window.
    #[inline(always)]
    pub(super) fn carry_global(&mut self, reach: &Reach<'_>, run: &Run) -> Step {
        let allocation = &self.sites[reach.site].window.allocation;
        let is_written = (allocation.as_ref()).is_none_or(|it| it.is_written_below(run.bytes.end));
        if is_written && run.lanes & reach.undefined_lanes == 0 {
            return Ok(());
        }
        self.carry_flawed(reach, run)
    }

    #[inline(never)]
    fn carry_flawed(&mut self, reach: &Reach<'_>, run: &Run) -> Step {
        let (manner, bytes) = (reach.access.manner, run.bytes.clone());
        let Some(allocation) = self.sites[reach.site].window.allocation.clone() else {
            return Ok(());
        };
        let mut flaws = Vec::new();
        if manner.verb != Verb::Store && self.has(Check::Uninitialised) {
            flaws = self.flaws(reach.device, &allocation, bytes.clone());
        }
        if run.lanes & reach.undefined_lanes != 0 {
            for one in run.split(reach.access) {
                self.store_undefined(reach, &allocation, &one)?;
            }
        } else if manner.verb != Verb::Load {
            allocation.set(bytes, Content::Written);
        }
        for (flaw, content) in flaws {
            let mut mark = self.mark(reach, run, flaw.clone(), None);
            mark.0 |= u8::from(content == Content::Garbage) * Mark::COMPUTED;
            let is_word = flaw.end - flaw.start >= 4;
            self.taint(reach, run, flaw.clone(), 0xff, mark);
            if matches!(manner.role, Role::Sum | Role::Bits) && is_word {
                let lane = run.lane_at(reach.access, flaw.start);
                self.store_garbage(reach, &allocation, flaw, lane, mark)?;
            }
        }
        Ok(())
    }

    /// The bytes that nothing wrote. The CPU may have written any in a page that it has touched.
    fn flaws(
        &mut self,
        device: &dyn Device,
        allocation: &Allocation,
        bytes: Range<u64>,
    ) -> Vec<(Range<u64>, Content)> {
        let (flaws, mut is_outdated) = (allocation.flaws(bytes.clone()), false);
        let pieces = flaws.iter().flat_map(|it| by_page(it.0.clone()));
        for page in pieces.map(|it| page_around(it.start)) {
            if page.start != self.untouched_page && device.is_touched_by_host(page.start) {
                let flaws = allocation.flaws(page).into_iter();
                flaws.for_each(|it| allocation.set(it.0, Content::Written));
                is_outdated = true;
            } else {
                self.untouched_page = page.start;
            }
        }
        if is_outdated {
            allocation.flaws(bytes)
        } else {
            flaws
        }
    }

    /// Bytes that are only copied along with defined ones are a structure's padding. So are any
    /// that the runtime's own kernels copy.
    fn store_undefined(
        &mut self,
        reach: &Reach<'_>,
        allocation: &Arc<Allocation>,
        one: &Run,
    ) -> Step {
        let (manner, lane) = (reach.access.manner, one.first_lane(reach.access));
        let bytes: Vec<_> = (0..manner.bytes)
            .map(|it| self.stored_byte(reach, lane, it))
            .collect();
        let is_padding = self.is_runtimes || bytes.iter().any(|it| it[0] != 0xff);
        let mut end = one.bytes.start;
        for run in bytes.chunk_by(PartialEq::eq) {
            let ([bits, mark], range) = (run[0], end..end + run.len() as u64);
            end = range.end;
            let mark = Mark(mark);
            if bits == 0 {
                allocation.set(range, Content::Written);
            } else if self.cause(mark).is_some_and(|it| it.window.is_some()) {
                return Err(self.misuse(reach.device, mark, "is stored").in_lane(lane));
            } else if mark.is_computed() || !is_padding {
                self.store_garbage(reach, allocation, range, lane, mark)?;
            } else if bits == 0xff {
                allocation.set(range, Content::Unwritten);
            } else {
                allocation.set(range, Content::Written);
            }
        }
        Ok(())
    }

    fn store_garbage(
        &mut self,
        reach: &Reach<'_>,
        allocation: &Arc<Allocation>,
        bytes: Range<u64>,
        lane: usize,
        mark: Mark,
    ) -> Step {
        if allocation.origin == Origin::Host {
            return Err(self
                .misuse(reach.device, mark, "is stored in host memory")
                .in_lane(lane));
        }
        allocation.set(bytes.clone(), Content::Garbage);
        let place = self.place(reach.access.manner.pc, lane);
        let is_known =
            |it: &&mut Culprit| it.place.pc == place.pc && Arc::ptr_eq(&it.allocation, allocation);
        if let Some(known) = self.culprits.iter_mut().find(is_known) {
            known.bytes = known.bytes.start.min(bytes.start)..known.bytes.end.max(bytes.end);
        } else if self.culprits.len() < MOST_CULPRITS {
            let mut details = vec![self.locate(reach.device, Space::Global, bytes.start)];
            details.extend(self.provenance(reach.device, mark));
            let allocation = allocation.clone();
            self.culprits.push(Culprit {
                allocation,
                bytes,
                place,
                details,
            });
        }
        Ok(())
    }

    /// For LDS and scratch, where the run's bytes start so far into the group's.
    #[inline(always)]
    pub(super) fn carry_local(&mut self, reach: &Reach<'_>, run: &Run, first: usize) {
        let (verb, len) = (
            reach.access.manner.verb,
            (run.bytes.end - run.bytes.start) as usize,
        );
        let bytes = &mut self.group.local(reach.access.space)[first..first + len];
        if run.lanes & reach.undefined_lanes != 0 || verb != Verb::Store && !is_defined(bytes) {
            self.carry_local_flawed(reach, run, first);
        } else if verb == Verb::Store {
            bytes.fill([0; 2]);
        }
    }

    #[inline(never)]
    fn carry_local_flawed(&mut self, reach: &Reach<'_>, run: &Run, first: usize) {
        let (access, manner) = (reach.access, reach.access.manner);
        for one in run.split(access) {
            let (lane, mut old) = (one.first_lane(access), [[0; 2]; 16]);
            let first = first + (one.bytes.start - run.bytes.start) as usize;
            let (range, old) = (first..first + manner.bytes, &mut old[..manner.bytes]);
            if manner.verb != Verb::Store {
                old.copy_from_slice(&self.group.local(access.space)[range.clone()]);
            }
            let (mut end, mut sum) = (one.bytes.start, None);
            for same in old.chunk_by(PartialEq::eq) {
                let ([bits, mark], bytes) = (same[0], end..end + same.len() as u64);
                end = bytes.end;
                if bits != 0 {
                    let fresh = (mark == 0).then(|| self.mark(reach, &one, bytes.clone(), None));
                    let mark = fresh.unwrap_or(Mark(mark));
                    self.taint(reach, &one, bytes, bits, mark);
                    let keeps =
                        manner.role == Role::Sum || manner.role == Role::Bits && same.len() >= 4;
                    sum = keeps.then_some([0xff, mark.0 | Mark::COMPUTED]);
                }
            }
            for (index, at) in range.enumerate().filter(|_| access.writes()) {
                let byte = sum.unwrap_or_else(|| self.stored_byte(reach, lane, index));
                self.group.local(access.space)[at] = byte;
            }
        }
    }

    fn stored_byte(&self, reach: &Reach<'_>, lane: usize, index: usize) -> LocalByte {
        let data = reach.access.manner.data;
        let Some(first) = data.from else {
            return [0; 2];
        };
        let (bits, mark) = self
            .wave
            .undefined
            .vgpr(usize::from(first) + index / 4, lane);
        match (bits >> data.shift >> (index % 4 * 8)) as u8 {
            0 => [0; 2],
            bits => [bits, mark.0],
        }
    }

    /// Makes the same `bits` of some loaded bytes undefined.
    pub(super) fn taint(
        &mut self,
        reach: &Reach<'_>,
        run: &Run,
        bytes: Range<u64>,
        bits: u8,
        mark: Mark,
    ) {
        let (access, manner) = (reach.access, reach.access.manner);
        let Some(to) = manner.data.to.map(usize::from) else {
            return;
        };
        // An atomic on one or two bytes is a compare-and-swap loop on the word around them.
        let is_part = manner.bytes == 4 && bytes.end - bytes.start < 4;
        if is_part && (manner.role != Role::Data || self.polls(reach, reach.site)) {
            return;
        }
        self.has_loaded_undefined = true;
        for lane in lanes_of_row(run.lanes) {
            let start = access.address(lane);
            let within = |address: u64| (address.saturating_sub(start) as usize).min(manner.bytes);
            let (from, until) = (within(bytes.start), within(bytes.end));
            for word in (from / 4..until.div_ceil(4)).filter(|_| from < until) {
                let is_meant = |it: usize| (from..until).contains(&(4 * word + it));
                let bits = [0, 1, 2, 3].map(|it| u8::from(is_meant(it)) * bits);
                let (bits, undefined) = (u32::from_le_bytes(bits), &mut self.wave.undefined);
                if manner.data.is_scalar {
                    undefined.taint_sgpr(to + word, bits, mark);
                } else {
                    let lane = manner.first_lane + lane;
                    undefined.taint_vgpr(to + word, lane, bits << manner.data.shift, mark);
                }
            }
        }
    }

    /// A group remembers the latest such load of each instruction.
    pub(super) fn mark(
        &mut self,
        reach: &Reach<'_>,
        run: &Run,
        bytes: Range<u64>,
        window: Option<Window>,
    ) -> Mark {
        let place = self.place(
            reach.access.manner.pc,
            run.lane_at(reach.access, bytes.start),
        );
        let (causes, space) = (&mut self.group.causes, reach.access.space);
        let is_alike =
            |it: &Cause| (it.place.pc, it.window.is_some()) == (place.pc, window.is_some());
        let index = causes.iter().position(is_alike).unwrap_or(causes.len());
        if index == Mark::MOST_CAUSES {
            return Mark::UNKNOWN;
        }
        let cause = Cause {
            place,
            space,
            bytes,
            window,
        };
        let (lanes, wave) = (self.target.lanes, self.wave.index);
        match causes.get_mut(index) {
            // Only its first lane.
            Some(known) if known.place.item < place.item && known.place.item / lanes == wave => {}
            Some(known) => *known = cause,
            None => causes.push(cause),
        }
        Mark::of_cause(index)
    }

    fn cause(&self, mark: Mark) -> Option<&Cause> {
        self.group.causes.get(mark.cause()?)
    }

    /// The mistake of undefined bits that `act`, as in "decides a branch".
    pub(super) fn misuse(&self, device: &dyn Device, mark: Mark, act: &str) -> Stop {
        let window = self.cause(mark).and_then(|it| it.window.as_ref());
        let (check, source) = match window.and_then(Window::check) {
            Some(Check::Contract) => (Check::Contract, "past the slice that the kernel was given"),
            Some(check) => (check, "past the end of an allocation"),
            None => (Check::Uninitialised, "that nothing wrote"),
        };
        let stop = Stop::mistake(check, format!("a value made from bytes {source} {act}"));
        self.provenance(device, mark)
            .into_iter()
            .fold(stop, Stop::with)
    }

    fn provenance(&self, device: &dyn Device, mark: Mark) -> Vec<Detail> {
        let Some(cause) = self.cause(mark) else {
            let note = Detail::Note("it comes from a register that nothing wrote".into());
            return mark
                .is_unwritten_register()
                .then_some(note)
                .into_iter()
                .collect();
        };
        let (load, bytes) = (Detail::At("the load", cause.place), cause.bytes.clone());
        if let Some(window) = &cause.window {
            return vec![load, Detail::Note(self.bounds.locate_in(window, bytes))];
        }
        let mut details = vec![load, self.locate(device, cause.space, bytes.start)];
        let allocation = device
            .allocation(bytes.start)
            .filter(|_| cause.space == Space::Global);
        let earlier = allocation.and_then(|it| it.culprit_of(bytes.start));
        details.extend(earlier.map(Detail::Note));
        details
    }
}
