//! Arrays of OpenCL's scalars and vectors, and how close a result must come to one.

use std::ffi::{CString, c_char};
use std::ptr;

use anyhow::{Context, Result, bail, ensure};
use half::f16;

/// An array such as `float3[2] 1 2 3 4 5 6 tolerance 4 ulp`.
#[derive(Debug)]
pub struct Values {
    scalar: Scalar,
    /// The bits of each scalar, and `None` for the padding of a vector of three.
    slots: Vec<Option<u64>>,
    tolerance: Tolerance,
}

/// What to do with an expected value that is NaN or infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NonFinite {
    /// The result must be NaN, or that infinity.
    Checked,
    /// Any result will do.
    Ignored,
}

#[derive(Clone, Copy, Debug)]
struct Scalar {
    bytes: usize,
    is_float: bool,
    is_signed: bool,
}

#[derive(Clone, Copy, Debug)]
enum Tolerance {
    Absolute(f64),
    /// Representable values apart, which for integers is their difference.
    Ulps(u64),
}

impl Values {
    pub(crate) fn parse(words: &[&str]) -> Result<Self> {
        let (name, words) = words.split_first().context("no type")?;
        let (name, length) = match name.strip_suffix(']').and_then(|it| it.split_once('[')) {
            Some((name, length)) => (name, Some(length.parse()?)),
            None => (*name, None),
        };
        let (name, width) = name.split_at(name.find(char::is_numeric).unwrap_or(name.len()));
        let width: usize = if width.is_empty() { 1 } else { width.parse()? };
        let scalar = Scalar::named(name)?;

        let (words, tolerance) = match words {
            [words @ .., "tolerance", count, "ulp"] => (words, Tolerance::Ulps(count.parse()?)),
            [words @ .., "tolerance", most] if scalar.is_float => {
                (words, Tolerance::Absolute(most.parse()?))
            }
            [words @ .., "tolerance", most] => (words, Tolerance::Ulps(most.parse()?)),
            _ => (words, Tolerance::Ulps(0)),
        };
        let length = length.unwrap_or(words.len() / width);
        let words = match words {
            ["repeat", words @ ..] => words,
            [] => &["0"],
            _ if words.len() == length * width => words,
            _ => bail!("{} values for {length} of {width}", words.len()),
        };
        let numbers = words.iter().map(|word| scalar.parse(word));
        let mut numbers = numbers.collect::<Result<Vec<_>>>()?.into_iter().cycle();
        let stride = width.next_power_of_two();
        let slot = |index| (index % stride < width).then(|| numbers.next()).flatten();
        Ok(Self {
            scalar,
            slots: (0..length * stride).map(slot).collect(),
            tolerance,
        })
    }

    /// The array as a kernel sees it.
    pub fn bytes(&self) -> Vec<u8> {
        (self.slots.iter())
            .flat_map(|slot| {
                slot.unwrap_or(0)
                    .to_le_bytes()
                    .into_iter()
                    .take(self.scalar.bytes)
            })
            .collect()
    }

    /// Fails at the first scalar of `found` that is not close enough.
    pub fn check(&self, found: &[u8], non_finite: NonFinite) -> Result<()> {
        let scalar = self.scalar;
        ensure!(found.len() >= self.slots.len() * scalar.bytes, "too short");
        let found = (found.chunks(scalar.bytes)).map(|bytes| {
            bytes
                .iter()
                .rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
        });
        for (index, (expected, found)) in self.slots.iter().zip(found).enumerate() {
            ensure!(
                expected.is_none_or(|expected| self.accepts(expected, found, non_finite)),
                "scalar {index} is {}, not {}",
                scalar.show(found),
                scalar.show(expected.unwrap_or(0)),
            );
        }
        Ok(())
    }

    fn accepts(&self, expected: u64, found: u64, non_finite: NonFinite) -> bool {
        let scalar = self.scalar;
        let [wanted, got] = [expected, found].map(|bits| scalar.float(bits));
        match self.tolerance {
            _ if !wanted.is_finite() && non_finite == NonFinite::Ignored => true,
            _ if wanted.is_nan() => got.is_nan(),
            _ if wanted.is_infinite() || got.is_nan() => wanted == got,
            Tolerance::Absolute(most) => (wanted - got).abs() <= most,
            Tolerance::Ulps(most) => {
                scalar.rank(expected).abs_diff(scalar.rank(found)) <= most.into()
            }
        }
    }
}

impl Scalar {
    fn named(name: &str) -> Result<Self> {
        let (bytes, is_float) = match name.strip_prefix('u').unwrap_or(name) {
            "char" => (1, false),
            "short" => (2, false),
            "int" => (4, false),
            "long" => (8, false),
            "half" => (2, true),
            "float" => (4, true),
            "double" => (8, true),
            _ => bail!("no type {name}"),
        };
        Ok(Self {
            bytes,
            is_float,
            is_signed: !name.starts_with('u'),
        })
    }

    /// Numbers are in C's syntax, with hexadecimal floats.
    fn parse(self, word: &str) -> Result<u64> {
        let text = CString::new(word)?;
        let mut end: *mut c_char = ptr::null_mut();
        // SAFETY: `text` is a C string, and `end` is left pointing into it.
        let (bits, rest) = unsafe {
            let bits = if self.is_float {
                libc::strtod(text.as_ptr(), &mut end).to_bits()
            } else {
                libc::strtoull(text.as_ptr(), &mut end, 0)
            };
            (bits, *end)
        };
        ensure!(rest == 0, "not a number: {word}");
        Ok(match (self.is_float, self.bytes) {
            (true, 2) => f16::from_f64(f64::from_bits(bits)).to_bits().into(),
            (true, 4) => (f64::from_bits(bits) as f32).to_bits().into(),
            _ => bits & u64::MAX >> (64 - 8 * self.bytes),
        })
    }

    fn float(self, bits: u64) -> f64 {
        match (self.is_float, self.bytes) {
            (false, _) => bits as f64,
            (_, 2) => f16::from_bits(bits as u16).into(),
            (_, 4) => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// Its place among the type's values, in which neighbours are 1 apart and the zeros are equal.
    fn rank(self, bits: u64) -> i128 {
        let sign = 1 << (8 * self.bytes - 1);
        if !self.is_signed || bits < sign {
            bits.into()
        } else if self.is_float {
            -i128::from(bits - sign)
        } else {
            i128::from(bits) - 2 * i128::from(sign)
        }
    }

    fn show(self, bits: u64) -> String {
        if self.is_float {
            format!("{:e} ({bits:#x})", self.float(bits))
        } else {
            format!("{bits} ({bits:#x})")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(text: &str) -> Values {
        Values::parse(&text.split(' ').collect::<Vec<_>>()).unwrap()
    }

    fn accepts(expected: &str, found: &str) -> bool {
        let result = values(expected).check(&values(found).bytes(), NonFinite::Checked);
        result.is_ok()
    }

    #[test]
    fn a_tolerance_is_kept_to() {
        assert!(accepts("float 1 tolerance 2 ulp", "float 0x1.000004p0"));
        assert!(!accepts("float 1 tolerance 2 ulp", "float 0x1.000006p0"));
        assert!(accepts("double 1 tolerance 0.5", "double 1.5"));
        assert!(!accepts("double 1 tolerance 0.5", "double 1.51"));
        assert!(accepts("half 0", "half -0"));
        assert!(!accepts("half 1", "half -1"));
        assert!(!accepts("ulong -1", "ulong -2"));
        assert!(accepts("int -1 tolerance 2", "int 1"));
        assert!(!accepts("uint -1 tolerance 2", "uint 1"));
    }

    #[test]
    fn nan_and_infinity_equal_only_themselves() {
        assert!(accepts("float2 nan -inf", "float2 -nan -inf"));
        assert!(!accepts("float inf", "float -inf"));
        assert!(!accepts("float nan", "float 1"));
        assert!(!accepts("float 1 tolerance 4000000000 ulp", "float nan"));
    }

    #[test]
    fn a_vector_of_three_takes_the_room_of_four() {
        assert_eq!(
            values("char3[2] repeat 1 2").bytes(),
            [1, 2, 1, 0, 2, 1, 2, 0]
        );
        assert!(accepts("char3 1 2 3", "char4 1 2 3 9"));
    }
}
