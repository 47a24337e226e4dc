//! Floats of 16 bits or fewer, as their bits. Operations compute in single precision, which has
//! enough bits that rounding twice gives the same sum, product, quotient and root as rounding once.
//!
//! The conversions have no branches, so that they can be vectorised.

use crate::target::Target;

const SINGLE_INFINITY: u32 = 0x7f80_0000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Minifloat {
    pub bits: u32,
    fraction_bits: u32,
    bias: u32,
    specials: Specials,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Specials {
    /// The greatest exponent is for infinities and NaNs.
    Ieee,
    /// All ones is NaN.
    OnlyNan,
    /// What would be -0 is NaN.
    UnsignedZero,
    None,
}

pub const HALF: Minifloat = Minifloat::new(16, 10, 15, Specials::Ieee);
pub const BFLOAT: Minifloat = Minifloat::new(16, 7, 127, Specials::Ieee);

impl Minifloat {
    const fn new(bits: u32, fraction_bits: u32, bias: u32, specials: Specials) -> Self {
        Self {
            bits,
            fraction_bits,
            bias,
            specials,
        }
    }

    pub fn parse(name: &str, target: Target) -> Option<Self> {
        Some(match name {
            "f16" => HALF,
            "bf16" => BFLOAT,
            "fp8" if target.has_fnuz_floats() => Self::new(8, 3, 8, Specials::UnsignedZero),
            "bf8" if target.has_fnuz_floats() => Self::new(8, 2, 16, Specials::UnsignedZero),
            "fp8" => Self::new(8, 3, 7, Specials::OnlyNan),
            "bf8" => Self::new(8, 2, 15, Specials::Ieee),
            "fp6" => Self::new(6, 3, 1, Specials::None),
            "bf6" => Self::new(6, 2, 3, Specials::None),
            "fp4" => Self::new(4, 1, 1, Specials::None),
            _ => return None,
        })
    }

    #[inline(always)]
    fn sign(self) -> u32 {
        1 << (self.bits - 1)
    }

    /// How many more bits the fraction of a single-precision number has.
    #[inline(always)]
    fn dropped_bits(self) -> u32 {
        23 - self.fraction_bits
    }

    /// The bits of the largest number.
    #[inline(always)]
    fn largest(self) -> u32 {
        let specials = match self.specials {
            Specials::Ieee => 1 << self.fraction_bits,
            Specials::OnlyNan => 1,
            Specials::UnsignedZero | Specials::None => 0,
        };
        self.sign() - 1 - specials
    }

    /// The smallest normal number.
    #[inline(always)]
    pub fn least(self) -> f32 {
        f32::from_bits((128 - self.bias) << 23)
    }

    /// Ignores the bits above its own.
    #[inline(always)]
    pub fn widen(self, bits: u32) -> f32 {
        let (sign, magnitude) = (bits & self.sign(), bits & (self.sign() - 1));
        let aligned = magnitude << self.dropped_bits();
        let normal = aligned + ((127 - self.bias) << 23);
        let denormal = f32::from_bits(normal + (1 << 23)) - self.least();
        let widened = if magnitude > self.largest() {
            aligned | SINGLE_INFINITY
        } else if self.specials == Specials::UnsignedZero && sign != 0 && magnitude == 0 {
            f32::NAN.to_bits()
        } else if magnitude >> self.fraction_bits == 0 {
            denormal.to_bits()
        } else {
            normal
        };
        f32::from_bits(sign << (32 - self.bits) | widened)
    }

    /// Rounds to nearest. With `saturates`, a finite value stays finite.
    #[inline(always)]
    pub fn narrow(self, value: f32, saturates: bool) -> u32 {
        let (magnitude, dropped) = (value.abs().to_bits(), self.dropped_bits());
        let rounded = if value.abs() < self.least() {
            // The last bit of this number is worth the smallest denormal.
            let carrier = (128 - self.bias + dropped) << 23;
            (value.abs() + f32::from_bits(carrier)).to_bits() - carrier
        } else {
            let nudge = (1 << (dropped - 1)) - 1 + (magnitude >> dropped & 1);
            (magnitude - ((127 - self.bias) << 23) + nudge) >> dropped
        };
        let keeps_finite = self.specials == Specials::None || saturates && value.is_finite();
        let mut narrowed = rounded.min(self.largest() + u32::from(!keeps_finite));
        if self.specials == Specials::Ieee && value.is_nan() {
            let fraction = (magnitude | 1 << 22) >> dropped & ((1 << self.fraction_bits) - 1);
            narrowed |= fraction;
        }
        let has_sign = self.specials != Specials::UnsignedZero || narrowed != 0;
        narrowed | (value.to_bits() >> 31 & u32::from(has_sign)) << (self.bits - 1)
    }

    #[inline(always)]
    pub fn nearest(self, value: f64) -> u32 {
        self.narrow(round_to_odd(value), false)
    }

    /// Rounds away from zero as often, for random bits, as `value` is near to the number there.
    pub fn stochastic(self, value: f32, random: u32, saturates: bool) -> u32 {
        if !value.is_finite() {
            return self.narrow(value, saturates);
        }
        let binade = f32::from_bits(value.to_bits() & SINGLE_INFINITY).max(self.least());
        let step = f64::from(binade) / f64::from(1 << self.fraction_bits);
        let nudge =
            f64::from(random >> (32 - self.dropped_bits())) / f64::from(1 << self.dropped_bits());
        let magnitude = (f64::from(value.abs()) / step + nudge).floor() * step;
        self.narrow(
            (magnitude.min(f32::MAX.into()) as f32).copysign(value),
            saturates,
        )
    }

    #[inline(always)]
    pub fn toward_zero(self, value: f32) -> u32 {
        let nearest = self.narrow(value, false);
        nearest - u32::from(self.widen(nearest).abs() > value.abs())
    }
}

/// A scale, which is only a biased exponent: the low byte of `bits`.
pub fn scale(bits: u32) -> f64 {
    match bits & 0xff {
        0xff => f64::NAN,
        biased => f64::from_bits(u64::from(biased + 1023 - 127) << 52),
    }
}

/// Keeps enough that rounding the result to fewer bits is the same as rounding `value`.
#[inline(always)]
pub fn round_to_odd(value: f64) -> f32 {
    const DROPPED: u64 = (1 << 29) - 1;
    let bits = value.to_bits();
    f64::from_bits((bits | ((bits & DROPPED) + DROPPED)) & !DROPPED) as f32
}
