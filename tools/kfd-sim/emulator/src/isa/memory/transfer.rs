//! Moves data between each active lane's registers and memory.

use std::mem;

use kfd_sim_control::QueueError;

use super::address::{Address, Places};
use super::atomic::{self, Update};
use super::mover::{
    Half, common_word, gather, load_coalesced, load_part, load_words, store_coalesced, store_part,
    store_words,
};
use crate::device::Status;
use crate::failure::{Step, Stop};
use crate::isa::syntax::Syntax;
use crate::isa::types::Type;
use crate::isa::{Action, Meaning, Rule, Use, action};
use crate::memory::{Access, Manner, Memory, Role, Space, Span, Verb};
use crate::mode::Mode;
use crate::simd;
use crate::wave::{Aligned, EXEC, ROW_LANES, Wave, join, lanes_of_row, row_of};

/// One access of each lane. An instruction with two addresses has two.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub address: Address,
    pub manner: Manner,
    /// What is in memory.
    pub of: Type,
    pub kind: Kind,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Load {
        to: usize,
        half: Option<Half>,
    },
    Store {
        from: usize,
        shift: u32,
    },
    Atomic {
        update: Update,
        operands: [usize; 2],
        to: Option<usize>,
    },
}

impl Transfer {
    pub fn meaning(mut self, syntax: &Syntax<'_>) -> Meaning {
        let (from, to, shift) = match self.kind {
            Kind::Load { to, half } => (None, Some(to), half.map_or(0, |it| it.shift)),
            Kind::Store { from, shift } => (Some(from), None, shift),
            Kind::Atomic { operands, to, .. } => (Some(operands[0]), to, 0),
        };
        let data = &mut self.manner.data;
        [data.from, data.to] = [from, to].map(|register| register.map(|it| it as u16));
        data.shift = shift as u8;

        let rows = (0..syntax.target.rows()).map(|row| {
            let mut transfer = self;
            transfer.manner.first_lane = row * ROW_LANES;
            transfer
        });
        let mut meaning = Meaning::default();
        if syntax.mode.is_checked
            && (self.manner.verb, self.manner.role) == (Verb::Store, Role::Data)
        {
            meaning.append(check_lanes(rows.clone().collect()));
        }
        meaning
            .actions
            .extend(rows.map(|it| it.action(syntax.mode)));
        let meaning = meaning.steered_by(&self.address.uses());
        let words = |first| Use::vgprs(first, self.manner.bytes.div_ceil(4));
        match self.kind {
            Kind::Load { to, half } => {
                let half = half.filter(|it| it.keeps_other);
                let to = half.map_or(words(to), |it| words(to).field(it.shift, 16));
                meaning.flow(Rule::Loads, &[], &[to])
            }
            Kind::Store { from, shift } => {
                meaning.flow(Rule::Stores, &[words(from).field(shift, self.of.bits)], &[])
            }
            Kind::Atomic { operands, to, .. } => {
                let meaning = meaning.flow(Rule::Stores, &operands.map(words), &[]);
                meaning.flow(Rule::Loads, &[], &[to.map_or(Use::CONSTANT, words)])
            }
        }
    }

    fn action(self, mode: Mode) -> Action {
        if simd::has_avx2() {
            // SAFETY: this CPU has the features.
            unsafe { self.fastest_action(mode) }
        } else {
            Box::new(move |wave, memory| self.run(wave, memory))
        }
    }

    /// The commonest kinds get code of their own.
    #[target_feature(enable = "avx2,bmi1,bmi2,fma")]
    fn fastest_action(self, mode: Mode) -> Action {
        macro_rules! with {
            ($register:expr, |$rows:ident, $span:ident| $mover:expr) => {{
                let first = row_of($register, self.row());
                Box::new(move |wave, memory| {
                    let active = wave.sgpr(EXEC + self.row() as u8);
                    if active == 0 {
                        return Ok(());
                    }
                    let places = self.address.first_places(wave, self.row(), active);
                    let extremes = simd::extremes_with_avx2(&places.offsets, active);
                    let end = u64::from(extremes.1) + self.manner.bytes as u64;
                    let is_whole = places.lanes == active && places.end.is_none_or(|it| end <= it);
                    let (access, $rows) = (
                        access(&self.manner, &places, active),
                        &mut wave.rows[first..],
                    );
                    if is_whole {
                        // SAFETY: these are the offsets' extremes, and the mover suits the transfer.
                        let done = unsafe { memory.reach_at_once(&access, extremes, |$span| $mover) };
                        if done? {
                            return Ok(());
                        }
                    }
                    self.run(wave, memory)
                })
            }};
        }
        match (self.kind, self.manner.bytes) {
            (Kind::Load { to, .. }, 4) => {
                let otherwise: Action = with!(to, |rows, span| load_coalesced(rows, span));
                if mode.is_traced {
                    return otherwise;
                }
                self.with_plain_load(row_of(to, self.row()), otherwise)
            }
            (Kind::Load { to, .. }, 8) => with!(to, |rows, span| load_words::<2>(rows, span)),
            (Kind::Load { to, .. }, 16) => with!(to, |rows, span| load_words::<4>(rows, span)),
            (Kind::Store { from, .. }, 4) => with!(from, |rows, span| store_coalesced(rows, span)),
            (Kind::Load { to: data, .. } | Kind::Store { from: data, .. }, _) => {
                with!(data, |rows, span| self.move_data(rows, span))
            }
            (Kind::Atomic { .. }, _) => Box::new(move |wave, memory| self.run(wave, memory)),
        }
    }

    /// The commonest access of all: a word of global memory for every lane, and no trace.
    #[target_feature(enable = "avx2,bmi1,bmi2,fma")]
    fn with_plain_load(self, to: usize, otherwise: Action) -> Action {
        let (address, manner, exec) = (self.address, self.manner, EXEC + self.row() as u8);
        let Some((low, high)) = address
            .global_rows(self.row())
            .filter(|_| !self.manner.is_coherent)
        else {
            return otherwise;
        };
        Box::new(move |wave, memory| {
            let base = match high {
                Some(high) => common_word(&wave.rows[high]).map(|high| join(0, high)),
                None => Some(address.scalar.read(wave)),
            };
            if let (Some(base), u32::MAX) = (base, wave.sgpr(exec))
                && let (base, offsets) =
                    (base.wrapping_add_signed(address.constant), &wave.rows[low])
                && let Some(host) =
                    memory.peek(&manner, base, simd::extremes_with_avx2(offsets, u32::MAX))
            {
                // SAFETY: every offset is between the extremes.
                wave.rows[to] = unsafe { gather(host, offsets) };
                return Ok(());
            }
            otherwise(wave, memory)
        })
    }

    #[inline(always)]
    fn row(&self) -> usize {
        self.manner.first_lane / ROW_LANES
    }

    /// Does any transfer, wherever its lanes reach.
    #[inline(never)]
    fn run(&self, wave: &mut Wave, memory: &mut Memory<'_>) -> Step {
        let (mut left, mut outcome) = (wave.sgpr(EXEC + self.row() as u8), Ok(()));
        while left != 0 && outcome.is_ok() {
            let places = self.address.first_places(wave, self.row(), left);
            let lanes = inside(&places, self.manner.bytes);
            if lanes != places.lanes {
                self.straddle(wave, memory, &places, places.lanes & !lanes)?;
            }
            // SAFETY: the span is for this transfer.
            let mut transfer = |span: Span<'_>| unsafe {
                match self.kind {
                    Kind::Load { to: data, .. } | Kind::Store { from: data, .. } => {
                        self.move_data(&mut wave.rows[row_of(data, self.row())..], span);
                    }
                    Kind::Atomic {
                        update,
                        operands,
                        to,
                    } if outcome.is_ok() => {
                        outcome = self.update(wave, span, update, operands, to);
                    }
                    Kind::Atomic { .. } => {}
                }
            };
            memory.reach(&access(&self.manner, &places, lanes), &mut transfer)?;
            left &= !places.lanes;
        }
        outcome
    }

    /// Does the lanes that are not wholly inside their buffer, whose range counts for each word.
    fn straddle(
        &self,
        wave: &mut Wave,
        memory: &mut Memory<'_>,
        places: &Places,
        lanes: u32,
    ) -> Step {
        let (data, zeroed) = match self.kind {
            Kind::Store { from, .. } => (from, 0),
            Kind::Atomic { to: None, .. } => return Ok(()),
            Kind::Atomic { to: Some(to), .. } | Kind::Load { to, half: None } => (to, u32::MAX),
            Kind::Load {
                to,
                half: Some(half),
            } => (to, half.replaced()),
        };
        let is_split = self.manner.bytes > 4 && !matches!(self.kind, Kind::Atomic { .. });
        let mut one_word = *self;
        one_word.manner.bytes = 4;
        for word in 0..self.manner.bytes.div_ceil(4) {
            let rows = &mut wave.rows[row_of(data + word, self.row())..];
            lanes_of_row(lanes).for_each(|lane| rows[0].0[lane] &= !zeroed);
            if is_split {
                let registers = [self.manner.data.from, self.manner.data.to];
                [one_word.manner.data.from, one_word.manner.data.to] =
                    registers.map(|first| first.map(|it| it + word as u16));
                let access = Access {
                    base: places.base + 4 * word as u64,
                    ..access(
                        &one_word.manner,
                        places,
                        lanes & inside(places, 4 * word + 4),
                    )
                };
                // SAFETY: the span is for that transfer.
                memory.reach(&access, &mut |span| unsafe {
                    one_word.move_data(rows, span)
                })?;
            }
        }
        Ok(())
    }

    /// Does a load or store. `rows` starts at the first data register's.
    ///
    /// # Safety
    ///
    /// [`Memory::reach`] gave the span for this transfer.
    #[inline(always)]
    unsafe fn move_data(&self, rows: &mut [Aligned], span: Span<'_>) {
        // SAFETY: each reads or writes the transfer's bytes.
        unsafe {
            match (self.kind, self.manner.bytes) {
                (Kind::Load { half, .. }, 1 | 2) => load_part(&mut rows[0].0, span, self.of, half),
                (Kind::Load { .. }, 4) => load_words::<1>(rows, span),
                (Kind::Load { .. }, 8) => load_words::<2>(rows, span),
                (Kind::Load { .. }, 12) => load_words::<3>(rows, span),
                (Kind::Load { .. }, 16) => load_words::<4>(rows, span),
                (Kind::Store { shift, .. }, 1 | 2) => store_part(&rows[0].0, span, self.of, shift),
                (Kind::Store { .. }, 4) => store_words::<1>(rows, span),
                (Kind::Store { .. }, 8) => store_words::<2>(rows, span),
                (Kind::Store { .. }, 12) => store_words::<3>(rows, span),
                (Kind::Store { .. }, 16) => store_words::<4>(rows, span),
                _ => unreachable!("no load or store has another size"),
            }
        }
    }

    /// # Safety
    ///
    /// The transfer's bytes may be read and written at each lane of the span.
    unsafe fn update(
        &self,
        wave: &mut Wave,
        span: Span<'_>,
        update: Update,
        operands: [usize; 2],
        to: Option<usize>,
    ) -> Step {
        let (bytes, of) = (self.manner.bytes, self.of.extension());
        for lane in lanes_of_row(span.lanes) {
            let (host, lane) = (span.at(lane), self.manner.first_lane + lane);
            if !host.addr().is_multiple_of(bytes) {
                let status = Status::Error(QueueError::ApertureViolation);
                let cause = format!("a {bytes}-byte atomic is not aligned");
                return Err(Stop::failed(status, cause).in_lane(lane));
            }
            let word = |register: usize| wave.vgpr(register)[lane];
            let [a, b] = operands.map(|first| of.apply(join(word(first), word(first + bytes / 8))));
            // SAFETY: the caller vouches for the bytes, which are aligned.
            let old = unsafe { atomic::apply(host, bytes, |it| update(of.apply(it), a, b)) };
            let registers = to.into_iter().flat_map(|to| to..to + bytes / 4);
            for (index, register) in registers.enumerate() {
                wave.vgpr_mut(register)[lane] = (old >> (32 * index)) as u32;
            }
        }
        Ok(())
    }
}

/// Has the checker compare the lanes of a store, unless their addresses rise.
fn check_lanes(rows: Vec<Transfer>) -> Meaning {
    action(move |wave, memory| {
        let places = |row: &Transfer| {
            let active = wave.sgpr(EXEC + row.row() as u8);
            (active != 0).then(|| row.address.first_places(wave, row.row(), active))
        };
        let places = [places(&rows[0]), rows.get(1).and_then(places)];
        let accesses = places.iter().zip(&rows).filter_map(|(places, row)| {
            let places = places.as_ref().filter(|it| it.space != Space::Scratch)?;
            Some(access(
                &row.manner,
                places,
                inside(places, row.manner.bytes),
            ))
        });
        let mut end = 0;
        if accesses.clone().all(|it| rises(&it, &mut end)) {
            return Ok(());
        }
        memory.check_lanes(&accesses.collect::<Vec<_>>(), wave)
    })
}

/// Whether the lanes' addresses rise, from `end` on. It moves that past the last.
#[inline(always)]
fn rises(access: &Access<'_>, end: &mut u64) -> bool {
    let (offsets, lanes) = (&access.offsets.0, access.lanes);
    if lanes == u32::MAX {
        let pairs = offsets.iter().zip(&offsets[1..]);
        let first = mem::replace(end, access.address(ROW_LANES - 1).saturating_add(1));
        return first <= access.address(0) && pairs.fold(true, |all, (a, b)| all & (a < b));
    }
    let mut addresses = lanes_of_row(lanes).map(|lane| access.address(lane));
    addresses.all(|it| mem::replace(end, it.saturating_add(1)) <= it)
}

#[inline(always)]
fn access<'a>(manner: &'a Manner, places: &'a Places, lanes: u32) -> Access<'a> {
    Access {
        manner,
        space: places.space,
        base: places.base,
        offsets: &places.offsets,
        lanes,
    }
}

/// The lanes that have so many bytes before their buffer's end.
#[inline(always)]
fn inside(places: &Places, bytes: usize) -> u32 {
    if places.space == Space::Lds {
        // Past its end, LDS too reads as zero and ignores writes. That is a mistake, except at
        // 0xf00000, where the kernels of rocBLAS and hipBLASLt send lanes on purpose.
        return places.lanes & simd::lanes_where(|lane| places.offsets.0[lane] >> 20 != 0xf);
    }
    let Some(end) = places.end else {
        return places.lanes;
    };
    end.checked_sub(bytes as u64).map_or(0, |last| {
        let last = last.min(u32::MAX.into()) as u32;
        places.lanes & simd::lanes_where(|lane| places.offsets.0[lane] <= last)
    })
}
