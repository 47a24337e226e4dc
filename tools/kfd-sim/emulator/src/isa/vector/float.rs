//! Floating-point operations. Half-precision sources arrive in single precision.
//!
//! What hardware approximates, such as a reciprocal or a sine, is correctly rounded here.

use std::f64::consts::TAU;
use std::ops::{Add, Mul, Sub};

use super::lower::Name;
use super::operation::{Operation, Packed, Value, hot, hottest, op};
use super::{divide, integer};
use crate::isa::minifloat::{HALF, round_to_odd};
use crate::isa::types::{F16, F32, F64, Type};

unsafe extern "C" {
    safe fn scalbn(value: f64, exponent: i32) -> f64;
    safe fn frexp(value: f64, exponent: &mut i32) -> f64;
}

pub trait Float:
    Value + PartialOrd + Into<f64> + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
    fn narrow(value: f64) -> Self;
    fn fma(self, factor: Self, addend: Self) -> Self;
}

impl Float for f32 {
    #[inline(always)]
    fn narrow(value: f64) -> Self {
        value as f32
    }

    #[inline(always)]
    fn fma(self, factor: Self, addend: Self) -> Self {
        self.mul_add(factor, addend)
    }
}

impl Float for f64 {
    #[inline(always)]
    fn narrow(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn fma(self, factor: Self, addend: Self) -> Self {
        self.mul_add(factor, addend)
    }
}

/// The layout of a floating-point type.
#[derive(Clone, Copy)]
pub struct Format {
    pub fraction_bits: i32,
    /// The exponent of the largest number.
    pub bias: i32,
}

impl Format {
    pub const fn of(float: Type) -> Self {
        let (fraction_bits, bias) = match float.bits {
            16 => (10, 15),
            32 => (23, 127),
            _ => (52, 1023),
        };
        Self {
            fraction_bits,
            bias,
        }
    }

    /// The smallest normal number.
    pub fn least(self) -> f64 {
        f64::from_bits(((1024 - self.bias) as u64) << 52)
    }

    fn flush(self, value: f64) -> f64 {
        if value.abs() < self.least() {
            value * 0.0
        } else {
            value
        }
    }
}

pub fn operation(name: Name<'_>) -> Option<Operation> {
    let Name { stem, source, .. } = name;
    let format = Format::of(source);
    let is_fma = matches!(stem, "fma" | "fmac" | "fmaak" | "fmamk");
    Some(match (stem, source) {
        ("cmp_class" | "cmpx_class", F64) => {
            op(move |a: u64, set: Packed| set.0 >> class(a, source) & 1 != 0)
        }
        ("cmp_class" | "cmpx_class", _) => {
            hot(move |a: u32, set: Packed| set.0 >> class(a.into(), source) & 1 != 0)
        }
        // Rounding to single precision first would be rounding twice.
        (_, F16) if is_fma => {
            hot(|a: f32, b: f32, c: f32| round_to_odd(f64::from(a) * f64::from(b) + f64::from(c)))
        }
        // These round the product, and have no denormals.
        ("mad" | "mac" | "madak" | "madmk", F16 | F32) | ("mad_legacy", F16) => {
            let round = move |value: f64| match source {
                F16 => format.flush(HALF.widen(HALF.nearest(value)).into()),
                _ => format.flush((value as f32).into()),
            };
            op(move |a: f32, b: f32, c: f32| {
                let [a, b, c] = [a, b, c].map(|it| format.flush(it.into()));
                round(round(a * b) + c) as f32
            })
        }
        ("mul_legacy" | "mul_dx9_zero", F32) => {
            op(|a: f32, b: f32| if a == 0.0 || b == 0.0 { 0.0 } else { a * b })
        }
        ("trig_preop", F64) => op(divide::two_over_pi_segment),
        (_, F64) => arithmetic::<f64>(stem, is_fma, source)?,
        _ => arithmetic::<f32>(stem, is_fma, source)?,
    })
}

fn arithmetic<F: Float>(stem: &str, is_fma: bool, of: Type) -> Option<Operation> {
    let format = Format::of(of);
    let unary = |formula: fn(f64) -> f64| op(move |a: F| F::narrow(formula(a.into())));
    // In single precision these take and give no denormals, whatever the mode.
    let least = if of == F32 { format.least() } else { 0.0 };
    let flush = move |value: f64| {
        if value.abs() < least {
            value * 0.0
        } else {
            value
        }
    };
    let transcendental =
        |formula: fn(f64) -> f64| op(move |a: F| F::narrow(flush(formula(flush(a.into())))));
    let ternary = |formula: fn(F, F, F) -> F| op(formula);
    Some(match stem {
        "add" => hot(F::add),
        "sub" => hot(F::sub),
        "subrev" => hot(|a: F, b: F| b - a),
        "mul" => hottest(F::mul),
        _ if is_fma => hottest(F::fma),

        "min" => hot(minimum::<F>),
        "max" => hot(maximum::<F>),
        "min3" => hot(|a: F, b: F, c: F| minimum(minimum(a, b), c)),
        "max3" => hot(|a: F, b: F, c: F| maximum(maximum(a, b), c)),
        "minmax" => ternary(|a, b, c| maximum(minimum(a, b), c)),
        "maxmin" => ternary(|a, b, c| minimum(maximum(a, b), c)),
        "minimum" => op(least_or_nan::<F>),
        "maximum" => op(greatest_or_nan::<F>),
        "minimum3" => ternary(|a, b, c| least_or_nan(least_or_nan(a, b), c)),
        "maximum3" => ternary(|a, b, c| greatest_or_nan(greatest_or_nan(a, b), c)),
        "minimummaximum" => ternary(|a, b, c| greatest_or_nan(least_or_nan(a, b), c)),
        "maximumminimum" => ternary(|a, b, c| least_or_nan(greatest_or_nan(a, b), c)),
        "med3" => ternary(|a, b, c| {
            if is_nan(a) || is_nan(b) || is_nan(c) {
                minimum(minimum(a, b), c)
            } else {
                maximum(minimum(a, b), minimum(maximum(a, b), c))
            }
        }),

        "trunc" => hot(|a: F| F::narrow(a.into().trunc())),
        "floor" => hot(|a: F| F::narrow(a.into().floor())),
        "ceil" => unary(f64::ceil),
        "rndne" => hot(|a: F| F::narrow(a.into().round_ties_even())),
        "fract" => {
            let below_one = 1.0 - ldexp(0.5, -format.fraction_bits);
            op(move |a: F| F::narrow((a.into() - a.into().floor()).clamp(0.0, below_one)))
        }
        "frexp_mant" => unary(|a| frexp(a, &mut 0)),
        "frexp_exp" => op(|a: F| exponent(a.into())),
        "ldexp" => op(|a: F, exponent: i32| F::narrow(ldexp(a.into(), exponent))),

        "rcp" | "rcp_iflag" => hot(move |a: F| F::narrow(flush(flush(a.into()).recip()))),
        "sqrt" => hot(move |a: F| F::narrow(flush(a.into()).sqrt())),
        "rsq" => transcendental(|a| a.sqrt().recip()),
        "exp" => transcendental(f64::exp2),
        "log" => transcendental(f64::log2),
        "sin" => unary(sine_of_turns),
        "cos" => unary(|turns| sine_of_turns(0.25 - (turns - turns.round()).abs())),

        "div_scale" => op(divide::scale::<F>),
        "div_fmas" => op(divide::fma_and_unscale::<F>),
        "div_fixup" | "div_fixup_legacy" => op(divide::fix_up::<F>),
        _ => integer::comparison::<F>(stem)?,
    })
}

/// The power of two by which a fraction from a half up to one gives `value`; 0 if there is none.
#[inline]
pub fn exponent(value: f64) -> i32 {
    let mut exponent = 0;
    if value.is_normal() {
        exponent = (value.to_bits() >> 52 & 0x7ff) as i32 - 1022;
    } else if value.is_finite() {
        frexp(value, &mut exponent);
    }
    exponent
}

#[inline]
pub fn ldexp(value: f64, exponent: i32) -> f64 {
    match exponent {
        -1022..=1023 => value * f64::from_bits(((exponent + 1023) as u64) << 52),
        _ => scalbn(value, exponent),
    }
}

/// Folds the angle into a quarter turn first, so that the zeros are exact.
fn sine_of_turns(turns: f64) -> f64 {
    let angle = if turns.abs() > 0.5 {
        turns - turns.round()
    } else {
        turns
    };
    (angle.abs().min(0.5 - angle.abs()).copysign(angle) * TAU).sin() + angle * 0.0
}

#[inline(always)]
fn is_nan<F: Float>(value: F) -> bool {
    value.partial_cmp(&value).is_none()
}

#[inline(always)]
fn from_bits<F: Float>(bits: u64) -> F {
    F::from_words(bits as u32, (bits >> 32) as u32)
}

/// A NaN loses to a number, and -0 is less than +0.
#[inline(always)]
pub fn minimum<F: Float>(a: F, b: F) -> F {
    if a == b {
        from_bits(a.bits() | b.bits())
    } else {
        choose(a, b, a < b)
    }
}

#[inline(always)]
pub fn maximum<F: Float>(a: F, b: F) -> F {
    if a == b {
        from_bits(a.bits() & b.bits())
    } else {
        choose(a, b, a > b)
    }
}

fn least_or_nan<F: Float>(a: F, b: F) -> F {
    if is_nan(a) || is_nan(b) {
        a + b
    } else {
        minimum(a, b)
    }
}

fn greatest_or_nan<F: Float>(a: F, b: F) -> F {
    if is_nan(a) || is_nan(b) {
        a + b
    } else {
        maximum(a, b)
    }
}

#[inline(always)]
fn choose<F: Float>(a: F, b: F, prefers_first: bool) -> F {
    match (is_nan(a), is_nan(b)) {
        // Compilers take the maximum of a number and itself to make a NaN quiet.
        (true, true) => a + b,
        (_, true) => a,
        _ if prefers_first => a,
        _ => b,
    }
}

/// The bit of `v_cmp_class`'s mask that stands for a value.
#[inline(always)]
fn class(bits: u64, of: Type) -> u32 {
    let (sign, least_normal) = (1 << (of.bits - 1), 1 << Format::of(of).fraction_bits);
    let (magnitude, infinity) = (bits & (sign - 1), sign - least_normal);
    if magnitude > infinity {
        return u32::from(magnitude & least_normal >> 1 != 0);
    }
    // Zero, denormal, normal or infinite: the classes run outwards from the two zeros.
    let reaches = |step| u32::from(magnitude >= step);
    let size = reaches(1) + reaches(least_normal) + reaches(infinity);
    if bits & sign == 0 { 6 + size } else { 5 - size }
}
