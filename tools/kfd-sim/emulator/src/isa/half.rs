//! Half-precision floats, as their bits. Operations compute in single precision, which has enough
//! bits that rounding twice gives the same sum, product, quotient and root as rounding once.

const INFINITY: u32 = 0x7c00;
const QUIET: u32 = 0x200;
const LEAST_EXPONENT: i32 = -14;

/// Ignores the upper half of `bits`.
pub fn widen(bits: u32) -> f32 {
    let magnitude = (bits & 0x7fff) << 13;
    let magnitude = match bits & INFINITY {
        INFINITY => magnitude | f32::INFINITY.to_bits(),
        _ => (f32::from_bits(magnitude) * power_of_two(127 - 15) as f32).to_bits(),
    };
    f32::from_bits((bits & 0x8000) << 16 | magnitude)
}

pub fn nearest(value: f64) -> u32 {
    narrow(value, f64::round_ties_even, INFINITY)
}

pub fn toward_zero(value: f64) -> u32 {
    let limit = INFINITY - u32::from(value.is_finite());
    narrow(value, f64::trunc, limit)
}

fn narrow(value: f64, round: impl Fn(f64) -> f64, limit: u32) -> u32 {
    let sign = u32::from(value.is_sign_negative()) << 15;
    if value.is_nan() {
        return sign | INFINITY | QUIET | (value.to_bits() >> 42) as u32 & 0x3ff;
    }
    let magnitude = value.abs().min(65536.0);
    let exponent = ((magnitude.to_bits() >> 52) as i32 - 1023).max(LEAST_EXPONENT);
    // A normal number's leading bit, and a carry out of the fraction, add to the exponent.
    let significand = round(magnitude * power_of_two(10 - exponent)) as u32;
    sign | ((((exponent - LEAST_EXPONENT) as u32) << 10) + significand).min(limit)
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}
