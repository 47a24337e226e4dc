//! Reads a vector instruction's sources and writes its result, with all their modifiers.
//!
//! Operations see only 32- and 64-bit values: narrower ones are widened and narrowed here.

use std::array;

use super::operation::Output;
use crate::isa::cross_lane::Dpp;
use crate::isa::half;
use crate::isa::syntax::{Operand, Scalar};
use crate::isa::types::{F16, F32, F64, FLAG, Type};
use crate::target::Target;
use crate::wave::{ROW_LANES, Row, Wave, join};

// Bits of the MODE register, for single precision. Those for the other two follow.
const KEEPS_DENORMAL_SOURCES: u32 = 1 << 4;
const KEEPS_DENORMAL_RESULTS: u32 = 1 << 5;
const CLAMPS_NAN_TO_ZERO: u32 = 1 << 8;

const LANE_BITS: Row = {
    let (mut bits, mut lane) = ([0; ROW_LANES], 0);
    while lane < ROW_LANES {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

/// Some of a register's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub offset: u32,
    pub bits: u32,
}

impl Field {
    pub const WHOLE: Self = Self::new(0, 32);

    pub const fn new(offset: u32, bits: u32) -> Self {
        Self { offset, bits }
    }

    pub fn half(is_high: bool) -> Self {
        Self::new(16 * u32::from(is_high), 16)
    }

    fn extract(self, row: &mut Row, signed: bool) {
        let (above, unused) = (32 - self.bits - self.offset, 32 - self.bits);
        if signed {
            map(row, |it| ((it << above) as i32 >> unused) as u32)
        } else {
            map(row, |it| it << above >> unused)
        }
    }
}

/// The bits of the MODE register under which an operand is used as it is.
#[derive(Clone, Copy, Debug)]
pub struct Plain(u64);

impl Plain {
    pub const NEVER: Self = Self(u64::MAX);

    fn new(is_modified: bool, of: Type, keeps_single: u32) -> Self {
        match of {
            _ if is_modified => Self::NEVER,
            F32 => Self(keeps_single.into()),
            F16 | F64 => Self((keeps_single << 2).into()),
            _ => Self(0),
        }
    }

    #[inline(always)]
    fn holds(self, wave: &Wave) -> bool {
        self.0 & !u64::from(wave.mode) == 0
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Origin {
    Vgpr(usize),
    Scalar(Scalar),
    Mask(Scalar),
    LaneId,
}

#[derive(Clone, Debug)]
pub struct Source {
    pub origin: Origin,
    pub of: Type,
    pub field: Field,
    pub sign_extend: bool,
    pub absolute: bool,
    pub negate: bool,
    pub dpp: Option<Box<Dpp>>,
    pub plain: Plain,
}

impl Source {
    pub fn new(operand: &Operand, of: Type, target: Target) -> Option<Self> {
        let origin = match operand.vgpr() {
            _ if of == FLAG => Origin::Mask(operand.mask(target)?),
            Some(_) if operand.count * 32 < of.bits as usize => return None,
            Some(register) => Origin::Vgpr(register),
            None => Origin::Scalar(operand.scalar(of)?),
        };
        Some(Self {
            origin,
            of,
            field: if operand.high {
                Field::half(true)
            } else {
                Field::WHOLE
            },
            sign_extend: operand.sign_extend,
            absolute: operand.absolute,
            negate: operand.negate,
            dpp: None,
            plain: Plain::NEVER,
        })
    }

    /// Call this once the modifiers are set.
    pub fn prepare(&mut self) {
        let is_narrow = self.of.bits < 32 && self.of != FLAG || self.field != Field::WHOLE;
        let is_modified = is_narrow || self.absolute || self.negate || self.dpp.is_some();
        self.plain = Plain::new(is_modified, self.of, KEEPS_DENORMAL_SOURCES);
    }

    /// The words of one row of lanes: the registers themselves if nothing changes them.
    #[inline(always)]
    pub fn read<'a>(&self, wave: &'a Wave, row: usize, spare: &'a mut [Row; 2]) -> [&'a Row; 2] {
        if !self.plain.holds(wave) {
            self.read_modified(wave, row, spare);
        } else if let Origin::Vgpr(low) = self.origin {
            let high = low + usize::from(self.of.bits == 64);
            return [&wave.vgprs[low][row], &wave.vgprs[high][row]];
        } else {
            self.copy(wave, row, spare);
        }
        [&spare[0], &spare[1]]
    }

    #[inline(always)]
    fn copy(&self, wave: &Wave, row: usize, words: &mut [Row; 2]) {
        let is_wide = self.of.bits == 64;
        match self.origin {
            Origin::Vgpr(first) => {
                for (register, words) in (first..=first + usize::from(is_wide)).zip(words) {
                    *words = match &self.dpp {
                        Some(dpp) => permute(dpp, wave, register, row),
                        None => wave.vgprs[register][row],
                    };
                }
            }
            Origin::Scalar(scalar) => {
                let value = scalar.read(wave);
                words[0] = [value as u32; ROW_LANES];
                if is_wide {
                    words[1] = [(value >> 32) as u32; ROW_LANES];
                }
            }
            Origin::Mask(mask) => {
                let mask = (mask.read(wave) >> (row * ROW_LANES)) as u32;
                words[0] = LANE_BITS;
                map(&mut words[0], |bit| mask & bit);
            }
            Origin::LaneId => words[0] = array::from_fn(|lane| (row * ROW_LANES + lane) as u32),
        }
    }

    #[inline(never)]
    fn read_modified(&self, wave: &Wave, row: usize, words: &mut [Row; 2]) {
        self.copy(wave, row, words);
        let of = self.of;
        if self.field != Field::WHOLE {
            self.field.extract(&mut words[0], self.sign_extend);
        }
        if self.absolute || self.negate {
            let sign = 1 << ((of.bits - 1) % 32);
            let [clear, flip] = [self.absolute, self.negate].map(|it| u32::from(it) * sign);
            map(&mut words[of.bits as usize / 64], |it| it & !clear ^ flip);
        }
        if flushes(wave, of, KEEPS_DENORMAL_SOURCES) {
            flush(words, of);
        }
        if of == F16 {
            map(&mut words[0], |bits| half::widen(bits).to_bits());
        } else if of.bits < 32 && of != FLAG {
            Field::new(0, of.bits).extract(&mut words[0], of.is_signed());
        }
    }
}

#[inline(never)]
fn permute(dpp: &Dpp, wave: &Wave, register: usize, row: usize) -> Row {
    let (exec, values) = (wave.exec(), wave.vgpr(register));
    let source = |lane| dpp.source(row * ROW_LANES + lane, exec);
    array::from_fn(|lane| source(lane).map_or(0, |it| values[it]))
}

/// What becomes of the bits of a register that are outside the field that is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rest {
    Kept,
    Zero,
    Sign,
}

#[derive(Clone, Copy, Debug)]
pub struct Destination {
    pub register: usize,
    pub of: Type,
    pub field: Field,
    pub rest: Rest,
    /// For floats: the output modifier's factor, and whether to clamp to between 0 and 1.
    pub scale: f32,
    pub clamp: bool,
    pub plain: Plain,
}

impl Destination {
    /// Call this once the modifiers are set.
    pub fn prepare(&mut self) {
        let is_modified = self.clamp || self.scale != 1.0 || self.field != Field::WHOLE;
        self.plain = Plain::new(is_modified, self.of, KEEPS_DENORMAL_RESULTS);
    }

    #[inline(always)]
    pub fn write(&self, wave: &mut Wave, row: usize, active: u32, words: &mut [Row; 2]) {
        if !self.plain.holds(wave) {
            self.modify(wave, &wave.vgprs[self.register][row], words);
        }
        blend(&mut wave.vgprs[self.register][row], &words[0], active);
        if self.of.bits == 64 {
            blend(&mut wave.vgprs[self.register + 1][row], &words[1], active);
        }
    }

    /// Writes the first lane to the SGPR of this number.
    pub fn write_scalar(&self, wave: &mut Wave, words: &mut [Row; 2]) {
        self.modify(wave, &[0; ROW_LANES], words);
        wave.sgprs[self.register] = words[0][0];
    }

    #[inline(never)]
    fn modify(&self, wave: &Wave, old: &Row, words: &mut [Row; 2]) {
        if self.clamp || self.scale != 1.0 {
            let adjust = |value: f64| match value * f64::from(self.scale) {
                value if !self.clamp => value,
                value if value.is_nan() && wave.mode & CLAMPS_NAN_TO_ZERO != 0 => 0.0,
                value => value.clamp(0.0, 1.0) + 0.0,
            };
            match self.of {
                F64 => map_wide(words, |it| adjust(f64::from_bits(it)).to_bits()),
                _ => map(&mut words[0], |it| {
                    (adjust(f32::from_bits(it).into()) as f32).to_bits()
                }),
            }
        }
        if self.of == F16 {
            map(&mut words[0], |it| half::nearest(f32::from_bits(it).into()));
        }
        if flushes(wave, self.of, KEEPS_DENORMAL_RESULTS) {
            flush(words, self.of);
        }
        if self.field != Field::WHOLE {
            let Field { offset, bits } = self.field;
            Field::new(0, bits).extract(&mut words[0], self.rest == Rest::Sign);
            let kept = match self.rest {
                Rest::Kept => !(u32::MAX >> (32 - bits) << offset),
                Rest::Zero | Rest::Sign => 0,
            };
            for (new, old) in words[0].iter_mut().zip(old) {
                *new = *new << offset | old & kept;
            }
        }
    }
}

impl Output {
    #[inline(always)]
    pub fn mask(&self) -> u32 {
        let mut mask = 0;
        for (flag, bit) in self.flags.iter().zip(&LANE_BITS) {
            mask |= flag & bit;
        }
        mask
    }
}

#[inline(always)]
fn blend(to: &mut Row, from: &Row, active: u32) {
    if active == u32::MAX {
        *to = *from;
        return;
    }
    for lane in 0..ROW_LANES {
        let chosen = u32::from(active & LANE_BITS[lane] != 0).wrapping_neg();
        to[lane] = from[lane] & chosen | to[lane] & !chosen;
    }
}

fn flushes(wave: &Wave, of: Type, keeps_single: u32) -> bool {
    !Plain::new(false, of, keeps_single).holds(wave)
}

/// Replaces denormals with zero.
fn flush(words: &mut [Row; 2], of: Type) {
    let (sign, exponent) = match of {
        F16 => (1 << 15, 0x1f << 10),
        F32 => (1 << 31, 0xff << 23),
        _ => (1 << 63, 0x7ff << 52),
    };
    map_wide(words, |it| if it & exponent == 0 { it & sign } else { it });
}

#[inline(always)]
fn map(row: &mut Row, change: impl Fn(u32) -> u32) {
    row.iter_mut().for_each(|word| *word = change(*word));
}

fn map_wide([low, high]: &mut [Row; 2], change: impl Fn(u64) -> u64) {
    for (low, high) in low.iter_mut().zip(high) {
        let value = change(join(*low, *high));
        (*low, *high) = (value as u32, (value >> 32) as u32);
    }
}
