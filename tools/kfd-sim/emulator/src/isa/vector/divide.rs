//! The instructions that only serve a longer sequence: IEEE division, and reducing an angle.

use super::float::{Float, Format, exponent, ldexp};

/// The fraction of 2/π, most significant word first.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9836e4e441529,
    0xfc2757d1f534ddc0,
    0xdb6295993c439041,
    0xfe5163abdebbc561,
    0xb7246e3a424dd2e0,
    0x06492eea09d1921c,
    0xfe1deb1cb129a73e,
    0xe88235f52ebb4484,
    0xe99c7026b45f7e41,
    0x3991d639835339f4,
    0x9c845f8bbdf9283b,
    0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f,
    0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea,
    0x6bfb5fb11f8d5d08,
    0x56033046fc7b6bab,
];

/// The power of two by which a division is scaled.
fn scaling<F: Float>() -> i32 {
    2 * F::TYPE.bits as i32
}

/// Scales `value`, which is the numerator or the denominator, so that no step of the division
/// meets a denormal or overflows. The flag says that the quotient is scaled too.
pub fn scale<F: Float>(value: F, denominator: F, numerator: F) -> (F, bool) {
    let [value, denominator, numerator]: [f64; 3] = [value, denominator, numerator].map(F::into);
    let (format, by) = (Format::of(F::TYPE), scaling::<F>());
    let is_tiny = |it: f64| it.abs() < format.least();
    let is_huge = exponent(numerator) - exponent(denominator) >= (format.bias + 1) / 4 * 3;
    let (of_denominator, of_numerator) = match () {
        _ if numerator == 0.0 || denominator == 0.0 => return (F::narrow(f64::NAN), true),
        _ if is_huge => (by, 0),
        _ if is_tiny(denominator) => (by, by),
        _ => match (
            is_tiny(denominator.recip()),
            is_tiny(numerator / denominator),
        ) {
            (true, true) => (-by, 0),
            (true, false) => (-by, -by),
            (false, true) => (0, by),
            _ if exponent(numerator) + format.bias - 1 <= format.fraction_bits + 1 => (by, by),
            _ => (0, 0),
        },
    };
    let by = if value == denominator {
        of_denominator
    } else {
        of_numerator
    };
    (F::narrow(ldexp(value, by)), of_denominator != of_numerator)
}

/// The last step of the quotient, with its scaling undone and one rounding in all.
pub fn fma_and_unscale<F: Float>(a: F, b: F, quotient: F, is_scaled: bool) -> F {
    let sum = a.fma(b, quotient);
    if !is_scaled {
        return sum;
    }
    let by = scaling::<F>() * if quotient.into().abs() >= 2.0 { 1 } else { -1 };
    let unscale = |value: f64| F::narrow(ldexp(value, by));
    // A sum that lies halfway between two denormals may have been rounded to there.
    let format = Format::of(F::TYPE);
    let halfway = ldexp(format.least(), -by - format.fraction_bits - 1);
    let dropped = sum.into() - ldexp(unscale(sum.into()).into(), -by);
    let error: f64 = a.fma(b, quotient - sum).into();
    if by < 0 && dropped.abs() == halfway && error != 0.0 {
        unscale(sum.into() + halfway.copysign(error))
    } else {
        unscale(sum.into())
    }
}

/// Gives the quotient its sign, or replaces it where an operand is zero, infinite or NaN.
pub fn fix_up<F: Float>(quotient: F, denominator: F, numerator: F) -> F {
    let [quotient, denominator, numerator]: [f64; 3] =
        [quotient, denominator, numerator].map(F::into);
    let is_special = |it: f64| it == 0.0 || !it.is_finite();
    if is_special(numerator) || is_special(denominator) {
        return F::narrow(numerator / denominator);
    }
    let format = Format::of(F::TYPE);
    let magnitude = match exponent(numerator) - exponent(denominator) {
        scale if scale < -(format.bias + format.fraction_bits) => 0.0,
        _ if quotient.is_nan() => f64::INFINITY,
        _ => quotient,
    };
    F::narrow(magnitude.copysign(numerator.signum() * denominator.signum()))
}

/// The 53 bits of 2/π, counted from those that matter for `angle`, that `segment` selects.
pub fn two_over_pi_segment(angle: f64, segment: u32) -> f64 {
    let biased = (angle.to_bits() >> 52 & 0x7ff) as usize;
    let skipped = segment as usize % 32 * 53 + biased.saturating_sub(1077);
    let word = |index| u128::from(TWO_OVER_PI.get(skipped / 64 + index).copied().unwrap_or(0));
    let bits = (word(0) << 64 | word(1)) << (skipped % 64) >> (128 - 53);
    // For the largest angles the result would be denormal, so it is scaled up.
    let scale = if biased >= 1968 { 128 } else { 0 };
    ldexp(bits as f64, scale - 53 - skipped as i32)
}
