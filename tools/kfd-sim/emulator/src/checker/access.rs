//! Takes each access through the checks.

use std::ops::Range;

use super::allocation::PAGE_BYTES;
use super::run::{Run, runs};
use super::values::is_defined;
use super::{Check, Checker};
use crate::device::Device;
use crate::failure::Step;
use crate::memory::{Access, Local, Manner, Role, Space, Verb};

/// An access that is being checked.
pub struct Reach<'a> {
    pub device: &'a dyn Device,
    pub access: &'a Access<'a>,
    pub site: usize,
    /// Those of the row that store something undefined.
    pub undefined_lanes: u32,
    lds: &'a [u32],
}

impl Reach<'_> {
    /// What the word around an address now holds.
    pub fn word(&self, address: u64) -> Option<[u8; 4]> {
        if self.access.space == Space::Lds {
            return self
                .lds
                .get(address as usize / 4)
                .map(|it| it.to_le_bytes());
        }
        self.device.read(address & !3, 4).try_into().ok()
    }
}

impl Checker {
    #[inline(always)]
    fn reach<'a>(
        &mut self,
        device: &'a dyn Device,
        access: &'a Access<'a>,
        local: &'a Local,
    ) -> Reach<'a> {
        let (manner, undefined) = (access.manner, &self.wave.undefined);
        let undefined_lanes = manner.data.from.map_or(0, |first| {
            let halves = if manner.bytes > 2 {
                0b11
            } else {
                1 << (manner.data.shift / 16)
            };
            let registers = (usize::from(first)..).take(manner.bytes.div_ceil(4));
            registers.fold(0, |any, it| any | undefined.lanes_of(it, halves)) >> manner.first_lane
        });
        Reach {
            device,
            access,
            site: self.sites.number(manner),
            undefined_lanes: undefined_lanes as u32,
            lds: &local.lds,
        }
    }

    /// Whether a plain load needs no checking at any of some bytes of global memory.
    #[inline(always)]
    pub fn is_settled(&mut self, manner: &Manner, bytes: Range<u64>) -> bool {
        let site = self.sites.number(manner);
        let window = &self.sites[site].window;
        let (first, last) = (
            bytes.start / PAGE_BYTES,
            bytes.end.wrapping_sub(1) / PAGE_BYTES,
        );
        (manner.role == Role::Data && last.wrapping_sub(first) < 8 && window.holds(&bytes))
            && (window.allocation.as_ref()).is_none_or(|it| it.is_written_below(bytes.end))
            && (first..last + 1).all(|page| self.history.page(page).is_settled(&self.clock))
    }

    /// The running wave is about to make an access, whose offsets are between the `extremes`.
    pub fn access(
        &mut self,
        device: &dyn Device,
        access: &Access<'_>,
        (least, most): (u32, u32),
        local: &Local,
    ) -> Step {
        let manner = access.manner;
        let start = access.base.wrapping_add(least.into());
        let hull = start..start.wrapping_add(u64::from(most - least) + manner.bytes as u64);
        let is_plain_load = (manner.verb, manner.role) == (Verb::Load, Role::Data);
        if self.wave.call.is_some()
            || is_plain_load
                && access.space == Space::Global
                && self.is_settled(manner, hull.clone())
        {
            return Ok(());
        }
        let reach = self.reach(device, access, local);
        match access.space {
            Space::Global => runs(access).try_for_each(|run| self.global(&reach, run))?,
            Space::Lds => self.lds(&reach, hull)?,
            Space::Scratch => self.scratch(&reach, local.scratch_bytes),
        }
        if manner.role != Role::Data {
            self.atomic(&reach);
        }
        Ok(())
    }

    /// The access has been made.
    #[inline(always)]
    pub fn accessed(&mut self, device: &dyn Device, access: &Access<'_>, local: &Local) -> Step {
        if self.suspects.is_empty() {
            return Ok(());
        }
        let reach = self.reach(device, access, local);
        self.confirm(&reach)
    }

    fn atomic(&mut self, reach: &Reach<'_>) {
        let access = reach.access;
        let is_seen_by_others = || {
            let address = access.address(access.lanes.trailing_zeros() as usize);
            (reach.device.region(address, false)).is_some_and(|it| it.is_fine_grained)
        };
        self.communicates |= access.space == Space::Global;
        // The host may pass on what it has seen, as it does for hostcalls.
        if access.space == Space::Global && access.manner.data.to.is_some() && is_seen_by_others() {
            self.synchronise();
        } else if access.writes() {
            self.clock.tick();
        }
    }

    #[inline(always)]
    fn global(&mut self, reach: &Reach<'_>, run: Run) -> Step {
        if self.sites[reach.site].window.holds(&run.bytes) {
            self.inside(reach, &run)
        } else {
            self.elsewhere(reach, run)
        }
    }

    #[inline(always)]
    fn inside(&mut self, reach: &Reach<'_>, run: &Run) -> Step {
        if self.has(Check::Race) || self.has(Check::Fence) {
            self.check_races(reach, run)?;
        }
        self.carry_global(reach, run)
    }

    /// For a run that is not where its site's last one was.
    #[inline(never)]
    fn elsewhere(&mut self, reach: &Reach<'_>, mut run: Run) -> Step {
        let (access, bytes) = (reach.access, run.bytes.clone());
        let (manner, lane) = (access.manner, run.first_lane(access));
        let window = self.bounds.window(reach.device, access, bytes.start);
        let window = window.map_err(|stop| stop.in_lane(lane))?;
        self.sites[reach.site].window = window.clone();
        if bytes.end <= window.bytes.end || window.check().is_none() && window.allocation.is_none()
        {
            return self.inside(reach, &run);
        } else if bytes.end - bytes.start > manner.bytes as u64 {
            return run
                .split(access)
                .try_for_each(|one| self.global(reach, one));
        }
        // Compilers widen a load up to its alignment, and an atomic on part of a word to the word.
        let is_aligned = manner.data.is_scalar || bytes.start.is_multiple_of(manner.bytes as u64);
        if window.check().is_some() {
            if !is_aligned || manner.verb == Verb::Store || manner.role == Role::Sum {
                return Err(self
                    .bounds
                    .leaves(&window, access, bytes.start)
                    .in_lane(lane));
            }
            run.bytes.end = window.bytes.end;
            let mark = self.mark(reach, &run, bytes.clone(), Some(window));
            self.taint(reach, &run, run.bytes.end..bytes.end, 0xff, mark);
        }
        self.inside(reach, &run)
    }

    /// What is past the end of LDS or scratch is refused when the access is made.
    #[inline(always)]
    fn lds(&mut self, reach: &Reach<'_>, hull: Range<u64>) -> Step {
        let (access, hull) = (reach.access, hull.start as usize..hull.end as usize);
        if hull.end > self.group.lds.len() {
            return Ok(());
        }
        let mut checks_races = self.has(Check::Race);
        if access.writes() {
            self.note_deferred_reads();
        } else {
            checks_races = checks_races
                && !(access.manner.role == Role::Data && self.defer_read(access, reach.site));
            if !checks_races && hull.len() <= 1024 && is_defined(&self.group.lds[hull]) {
                return Ok(());
            }
        }
        for run in runs(access) {
            if checks_races {
                self.check_races(reach, &run)?;
            }
            self.carry_local(reach, &run, run.bytes.start as usize);
        }
        Ok(())
    }

    fn scratch(&mut self, reach: &Reach<'_>, bytes_each: usize) {
        let all = Run {
            bytes: 0..0,
            lanes: reach.access.lanes,
        };
        for run in all
            .split(reach.access)
            .filter(|it| it.bytes.end <= bytes_each as u64)
        {
            let item = self.place(0, run.first_lane(reach.access)).item;
            self.carry_local(reach, &run, item * bytes_each + run.bytes.start as usize);
        }
    }
}
