//! A vector instruction's sources and result. Each of their modifiers is an operation of its own.
//!
//! Operations see only 32- and 64-bit values: narrower ones are widened and narrowed here.

use super::float::Float;
use super::operation::{Operation, Wide, hot};
use crate::isa::Use;
use crate::isa::minifloat::{BFLOAT, HALF};
use crate::isa::syntax::{Operand, Scalar};
use crate::isa::types::{BF16, F16, F32, F64, FLAG, Type};
use crate::mode::Mode;
use crate::target::Target;
use crate::wave::ZERO;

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

    fn mask(self) -> u32 {
        u32::MAX >> (32 - self.bits)
    }

    fn extract(self, signed: bool) -> Operation {
        let (mask, sign) = (self.mask(), u32::from(signed) << (self.bits - 1));
        hot(move |a: u32| (a >> self.offset & mask ^ sign).wrapping_sub(sign))
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Origin {
    Vgpr(usize),
    Scalar(Scalar),
    Mask(Scalar),
}

#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub origin: Origin,
    pub of: Type,
    pub field: Field,
    pub sign_extend: bool,
    pub absolute: bool,
    pub negate: bool,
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
        })
    }

    pub fn used(&self) -> Use {
        let Field { offset, bits } = self.field;
        match self.origin {
            Origin::Vgpr(first) => {
                let registers = Use::vgprs(first, self.of.bits.div_ceil(32) as usize);
                registers.field(offset, bits.min(self.of.bits))
            }
            Origin::Mask(mask) if mask.registers[0] != ZERO => Use::mask(mask.registers[0]),
            Origin::Scalar(scalar) | Origin::Mask(scalar) => scalar.used(),
        }
    }

    /// What makes an operation's source of the registers, in order.
    pub fn modifiers(&self, mode: Mode) -> Vec<Operation> {
        let (of, mut offset, mut steps) = (self.of, self.field.offset, Vec::new());
        if self.field.bits < of.bits.min(32) {
            steps.push(self.field.extract(self.sign_extend));
            offset = 0;
        }
        if self.absolute || self.negate {
            let sign = 1 << (offset + (of.bits - 1) % 32);
            let [clear, flip] = [self.absolute, self.negate].map(|it| u32::from(it) * sign);
            steps.push(match of.bits {
                64 => hot(move |a: Wide| Wide(a.0, a.1 & !clear ^ flip)),
                _ => hot(move |a: u32| a & !clear ^ flip),
            });
        }
        if mode.flushes_sources(of.bits) {
            steps.extend(flush(of, offset));
        }
        match of {
            F16 => steps.push(hot(move |a: u32| HALF.widen(a >> offset))),
            BF16 => steps.push(hot(move |a: u32| a >> offset << 16)),
            FLAG | Type { bits: 32.., .. } => {}
            _ => steps.push(Field::new(offset, of.bits).extract(of.is_signed())),
        }
        steps
    }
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
}

impl Destination {
    pub fn used(&self) -> Use {
        let registers = Use::vgprs(self.register, self.of.bits.div_ceil(32) as usize);
        match self.rest {
            Rest::Kept => registers.field(self.field.offset, self.field.bits),
            Rest::Zero | Rest::Sign => registers,
        }
    }

    /// What makes the registers of an operation's result, in order. The second source of each is
    /// what the register held.
    pub fn modifiers(&self, mode: Mode) -> Vec<Operation> {
        let (mut steps, saturates) = (Vec::new(), mode.saturates());
        if self.clamp || self.scale != 1.0 {
            steps.push(match self.of {
                F64 => self.adjust::<f64>(mode),
                _ => self.adjust::<f32>(mode),
            });
        }
        match self.of {
            F16 => steps.push(hot(move |a: f32| HALF.narrow(a, saturates))),
            BF16 => steps.push(hot(|a: f32| BFLOAT.narrow(a, false))),
            _ => {}
        }
        if mode.flushes_results(self.of.bits) {
            steps.extend(flush(self.of, 0));
        }
        if self.field != Field::WHOLE {
            let (offset, mask) = (self.field.offset, self.field.mask());
            let sign = u32::from(self.rest == Rest::Sign) << (self.field.bits - 1);
            let kept = if self.rest == Rest::Kept {
                !(mask << offset)
            } else {
                0
            };
            steps.push(hot(move |new: u32, old: u32| {
                (new & mask ^ sign).wrapping_sub(sign) << offset | old & kept
            }));
        }
        steps
    }

    fn adjust<F: Float>(self, mode: Mode) -> Operation {
        let (scale, clamps_nan) = (f64::from(self.scale), mode.clamps_nan_to_zero());
        hot(move |a: F| {
            F::narrow(match a.into() * scale {
                value if !self.clamp => value,
                value if value.is_nan() && clamps_nan => 0.0,
                value => value.clamp(0.0, 1.0) + 0.0,
            })
        })
    }
}

/// Replaces a denormal at some offset with zero, if the type has any.
fn flush(of: Type, offset: u32) -> Option<Operation> {
    let word =
        |exponent: u32, sign: u32| hot(move |a: u32| if a & exponent == 0 { a & sign } else { a });
    match of {
        F16 => Some(word(0x7c00 << offset, 0x8000 << offset)),
        F32 => Some(word(0xff << 23, 1 << 31)),
        F64 => Some(hot(|a: Wide| match a.1 & 0x7ff << 20 {
            0 => Wide(0, a.1 & 1 << 31),
            _ => a,
        })),
        _ => None,
    }
}
