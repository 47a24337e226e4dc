//! A matrix in registers, and the same as doubles, which hold every element exactly.

use crate::isa::minifloat::{BFLOAT, HALF, Minifloat, round_to_odd};
use crate::isa::types::{F32, F64, Kind, Type};
use crate::wave::{Wave, join};

/// One element of each lane.
pub type Lanes = [f64; 64];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Small(Minifloat),
    /// Single precision, of whose fraction only ten bits count.
    Truncated,
    Plain(Type),
}

impl Number {
    pub fn bits(self) -> u32 {
        match self {
            Self::Small(format) => format.bits,
            Self::Truncated => 32,
            Self::Plain(of) => of.bits,
        }
    }

    /// From each lane's low and high word.
    #[inline(always)]
    pub fn widen(self, low: &[u32; 64], high: &[u32; 64], to: &mut [f64]) {
        macro_rules! each {
            (|$low:ident, $high:pat_param| $value:expr) => {
                for (to, (&$low, &$high)) in to.iter_mut().zip(low.iter().zip(high)) {
                    *to = $value.into();
                }
            };
        }
        match self {
            Self::Small(HALF) => each!(|bits, _| HALF.widen(bits)),
            Self::Small(BFLOAT) => each!(|bits, _| f32::from_bits(bits << 16)),
            Self::Small(format) => each!(|bits, _| format.widen(bits)),
            Self::Truncated => each!(|bits, _| f32::from_bits(bits & !0x1fff)),
            Self::Plain(F32) => each!(|bits, _| f32::from_bits(bits)),
            Self::Plain(F64) => each!(|low, high| f64::from_bits(join(low, high))),
            Self::Plain(of) => {
                let (mask, sign) = (
                    u32::MAX >> (32 - of.bits),
                    u32::from(of.kind == Kind::Signed) << (of.bits - 1),
                );
                each!(|bits, _| (bits & mask ^ sign).wrapping_sub(sign) as i32);
            }
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Matrix {
    pub number: Number,
    pub first: usize,
    /// How many elements each lane has.
    pub count: usize,
    /// In bits: where the first starts, and how far it is to the next.
    pub offset: usize,
    pub stride: usize,
}

impl Matrix {
    fn place(&self, element: usize) -> (usize, u32) {
        let bit = self.offset + element * self.stride;
        (self.first + bit / 32, bit as u32 % 32)
    }

    #[inline(always)]
    pub fn read(&self, wave: &Wave) -> Vec<Lanes> {
        let mut elements = vec![[0.0; 64]; self.count];
        for (element, to) in elements.iter_mut().enumerate() {
            let (register, shift) = self.place(element);
            let reaches_next = shift + self.number.bits() > 32;
            let (mut low, high) = (
                *wave.vgpr(register),
                wave.vgpr(register + usize::from(reaches_next)),
            );
            if shift != 0 {
                for (low, high) in low.iter_mut().zip(high) {
                    *low = *low >> shift | high << (32 - shift);
                }
            }
            self.number.widen(&low, high, &mut to[..wave.lanes]);
        }
        elements
    }

    /// Writes every lane, active or not. An integer that does not fit wraps, unless it `clamps`.
    #[inline(always)]
    pub fn write(&self, wave: &mut Wave, elements: &[Lanes], clamps: bool) {
        for (element, values) in elements.iter().enumerate() {
            let ((register, shift), values) = (self.place(element), &values[..wave.lanes]);
            macro_rules! each {
                ($register:expr, |$value:ident, $old:pat_param| $word:expr) => {
                    for (word, &$value) in wave.vgpr_mut($register).iter_mut().zip(values) {
                        let $old = *word;
                        *word = $word;
                    }
                };
            }
            match self.number {
                Number::Small(format) => each!(register, |value, old| {
                    old & !(0xffff << shift) | format.narrow(round_to_odd(value), false) << shift
                }),
                Number::Plain(F32) | Number::Truncated => {
                    each!(register, |value, _| (value as f32).to_bits())
                }
                Number::Plain(F64) => {
                    each!(register, |value, _| value.to_bits() as u32);
                    each!(register + 1, |value, _| (value.to_bits() >> 32) as u32);
                }
                Number::Plain(_) if clamps => each!(register, |value, _| value as i32 as u32),
                // The sum leaves an integer's two's complement in the low bits.
                Number::Plain(_) => each!(register, |value, _| (value + (3u64 << 51) as f64)
                    .to_bits()
                    as u32),
            }
        }
    }
}
