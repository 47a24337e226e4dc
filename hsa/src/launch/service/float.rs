//! The digits of `%a`, `%e`, `%f` and `%g`. Rust's formatting rounds exactly, as glibc's does.

/// Widens a `half`, `float` or `double`.
pub(super) fn from_bits(value: u64, bits: u32) -> Option<f64> {
    match bits {
        16 => {
            let (exponent, fraction) = (value >> 10 & 0x1f, value & 0x3ff);
            let magnitude = match (exponent, fraction) {
                (0, _) => fraction as f64 / f64::from(1 << 24),
                (0x1f, 0) => f64::INFINITY,
                (0x1f, _) => f64::NAN,
                _ => f64::from_bits((exponent + 1023 - 15) << 52 | fraction << 42),
            };
            Some(if value >> 15 == 1 {
                -magnitude
            } else {
                magnitude
            })
        }
        32 => Some(f32::from_bits(value as u32).into()),
        64 => Some(f64::from_bits(value)),
        _ => None,
    }
}

/// `value` is not negative, and `letter` is in lower case. `alternate` is the flag `#`.
pub(super) fn digits(value: f64, letter: u8, precision: Option<usize>, alternate: bool) -> String {
    if !value.is_finite() {
        return if value.is_nan() { "nan" } else { "inf" }.into();
    }
    let places = precision.unwrap_or(6);
    let fixed = |places: usize| (format!("{value:.places$}"), None);
    let (mut mantissa, exponent) = match letter {
        b'a' => hexadecimal(value, precision),
        b'e' => scientific(value, places),
        b'f' => fixed(places),
        _ => {
            let places = places.saturating_sub(1);
            match scientific(value, places) {
                (_, Some(power)) if (-4..=places as i32).contains(&power) => {
                    fixed((places as i32 - power) as usize)
                }
                outside => outside,
            }
        }
    };
    if !mantissa.contains('.') {
        mantissa.push('.');
    }
    let mut mantissa = mantissa.as_str();
    if (letter == b'g' && !alternate) || (letter == b'a' && precision.is_none()) {
        mantissa = mantissa.trim_end_matches('0');
    }
    if !alternate {
        mantissa = mantissa.trim_end_matches('.');
    }
    match exponent {
        None => mantissa.into(),
        Some(power) if letter == b'a' => format!("{mantissa}p{power:+}"),
        Some(power) => format!("{mantissa}e{power:+03}"),
    }
}

fn scientific(value: f64, places: usize) -> (String, Option<i32>) {
    let text = format!("{value:.places$e}");
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (mantissa.into(), exponent.parse().ok())
}

fn hexadecimal(value: f64, precision: Option<usize>) -> (String, Option<i32>) {
    const PLACES: usize = 13;
    let (exponent, fraction) = (value.to_bits() >> 52, value.to_bits() & ((1 << 52) - 1));
    let (mut mantissa, power) = match (exponent, fraction) {
        (0, 0) => (0, 0),
        (0, _) => (fraction, -1022),
        _ => (1 << 52 | fraction, exponent as i32 - 1023),
    };
    let places = precision.unwrap_or(PLACES);
    if places < PLACES {
        // Rounds half to even. A carry makes the first digit 2, as in glibc.
        let dropped = 4 * (PLACES - places);
        mantissa += (1 << (dropped - 1)) - 1 + (mantissa >> dropped & 1);
    }
    let all = format!("{mantissa:014x}");
    let (whole, fraction) = all.split_at(1);
    (format!("{whole}.{fraction:0<places$.places$}"), Some(power))
}
