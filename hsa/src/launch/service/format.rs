//! C's `printf`, with OpenCL's vectors, over arguments that a kernel wrote.
//!
//! The text is glibc's in the C locale. The C library is not called: the format is the kernel's.

use super::float;
use crate::launch::error::service::ServiceProblem;

/// The most bytes of one call, as the kernel sends it and as it is printed.
pub(super) const MAX_CALL: usize = 1 << 20;
/// The largest width, and the largest precision of a number. C promises 4095.
const MAX_FIELD: usize = 1 << 15;

/// What a conversion takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Wanted {
    Int,
    /// A `long`, a pointer or a floating-point number.
    Wide,
    String,
}

/// The arguments of one call.
pub(super) trait Arguments<'a> {
    /// The bytes of the next one. A string may go on past its NUL.
    fn next(&mut self, wanted: Wanted) -> Option<&'a [u8]>;
}

/// HIP's arguments: a number takes 8 bytes, and a string and its NUL a multiple of 8.
pub(super) struct Words<'a>(pub(super) &'a [u8]);

impl<'a> Arguments<'a> for Words<'a> {
    fn next(&mut self, wanted: Wanted) -> Option<&'a [u8]> {
        let len = match wanted {
            Wanted::Int => 4,
            Wanted::Wide => 8,
            Wanted::String => until_nul(self.0).len(),
        };
        let nul = usize::from(wanted == Wanted::String);
        Some(&self.0.split_off(..(len + nul).next_multiple_of(8))?[..len])
    }
}

/// Splits off a string at its NUL, if it has one.
pub(super) fn until_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or(bytes)
}

/// Appends the text of one call to `out`. After an error, `out` has the text before it.
pub(super) fn print<'a>(
    format: &[u8],
    arguments: &mut impl Arguments<'a>,
    out: &mut Vec<u8>,
) -> Result<(), ServiceProblem> {
    let refuse = |reason| ServiceProblem::Format {
        format: String::from_utf8_lossy(&format[..format.len().min(200)]).into_owned(),
        reason,
    };
    let (mut rest, limit) = (format, out.len() + MAX_CALL);
    while let Some(percent) = rest.iter().position(|&byte| byte == b'%') {
        out.extend(&rest[..percent]);
        rest = &rest[percent + 1..];
        Conversion::parse(&mut rest, arguments)
            .and_then(|conversion| conversion.print(arguments, out))
            .map_err(refuse)?;
        if out.len() > limit {
            return Err(refuse("its text is over 1 MiB"));
        }
    }
    out.extend(rest);
    Ok(())
}

/// The letter and the number of elements of each conversion that takes one argument, up to the
/// first that is bad or has a `*`.
pub(super) fn conversions(mut format: &[u8]) -> impl Iterator<Item = (u8, usize)> {
    let all = std::iter::from_fn(move || {
        format = &format[format.iter().position(|&byte| byte == b'%')? + 1..];
        Conversion::parse(&mut format, &mut Words(&[])).ok()
    });
    all.filter(|it| it.letter != b'%')
        .map(|it| (it.letter, it.lanes.unwrap_or(1)))
}

const MISSING: &str = "the kernel recorded too few arguments for it";
const MISMATCH: &str = "an argument does not have the size of its conversion";

/// One `%` and what follows it.
#[derive(Debug, Default)]
struct Conversion {
    left: bool,
    zeros: bool,
    alternate: bool,
    /// What stands before a number that is not negative.
    plus: &'static str,
    width: usize,
    precision: Option<usize>,
    /// The length of an OpenCL vector.
    lanes: Option<usize>,
    /// The size of an integer, if a length modifier gives it.
    bits: Option<u32>,
    letter: u8,
}

fn eat(text: &mut &[u8], prefix: &str) -> bool {
    let rest = text.strip_prefix(prefix.as_bytes());
    *text = rest.unwrap_or(text);
    rest.is_some()
}

fn eat_digits(text: &mut &[u8]) -> i64 {
    let mut value = 0i64;
    while let [digit @ b'0'..=b'9', rest @ ..] = *text {
        value = value
            .saturating_mul(10)
            .saturating_add((digit - b'0').into());
        *text = rest;
    }
    value
}

/// Reads a little-endian number, and gives its size in bits too.
fn read(bytes: &[u8]) -> Result<(u64, u32), &'static str> {
    if !matches!(bytes.len(), 1 | 2 | 4 | 8) {
        return Err(MISMATCH);
    }
    let mut word = [0; 8];
    word[..bytes.len()].copy_from_slice(bytes);
    Ok((u64::from_le_bytes(word), 8 * bytes.len() as u32))
}

impl Conversion {
    fn parse<'a>(
        text: &mut &[u8],
        arguments: &mut impl Arguments<'a>,
    ) -> Result<Self, &'static str> {
        let mut this = Self::default();
        while let [flag, rest @ ..] = *text {
            match flag {
                b'-' => this.left = true,
                b'0' => this.zeros = true,
                b'#' => this.alternate = true,
                b'+' => this.plus = "+",
                b' ' if this.plus.is_empty() => this.plus = " ",
                // The C locale does not group digits.
                b' ' | b'\'' => {}
                _ => break,
            }
            *text = rest;
        }
        let mut count = |text: &mut &[u8]| {
            if !eat(text, "*") {
                return Ok(eat_digits(text));
            }
            read(arguments.next(Wanted::Int).ok_or(MISSING)?).map(|(n, _)| (n as i32).into())
        };
        let width = count(text)?;
        this.left |= width < 0;
        this.width = width.unsigned_abs() as usize;
        if eat(text, ".") {
            this.precision = count(text)?.try_into().ok();
        }
        if eat(text, "v") {
            let lanes = Some(eat_digits(text) as usize).filter(|n| matches!(n, 2 | 3 | 4 | 8 | 16));
            this.lanes = Some(lanes.ok_or("a vector has 2, 3, 4, 8 or 16 elements")?);
        }
        let short = [("hh", 8), ("hl", 32), ("h", 16)];
        let long = ["ll", "l", "j", "z", "t", "L"].map(|modifier| (modifier, 64));
        let modifier = short
            .into_iter()
            .chain(long)
            .find(|(name, _)| eat(text, name));
        this.bits = modifier.map(|(_, bits)| bits);
        this.letter = *text
            .split_off_first()
            .ok_or("it ends inside a conversion")?;
        let digits = this.precision.filter(|_| this.letter != b's');
        if this.width.max(digits.unwrap_or(0)) > MAX_FIELD {
            return Err("a width or precision is over 32768");
        }
        Ok(this)
    }

    fn print<'a>(
        &self,
        arguments: &mut impl Arguments<'a>,
        out: &mut Vec<u8>,
    ) -> Result<(), &'static str> {
        let wanted = match (self.letter, self.bits, self.lanes) {
            (b'%', ..) => {
                out.push(b'%');
                return Ok(());
            }
            // Nothing is stored, as in AMD's runtimes.
            (b'n', ..) => return arguments.next(Wanted::Wide).map(drop).ok_or(MISSING),
            (b's', None, None) => Wanted::String,
            (b'c', None, None) => Wanted::Int,
            (b'p', None, None) => Wanted::Wide,
            (b'd' | b'i' | b'o' | b'u' | b'x' | b'X', Some(64), _) => Wanted::Wide,
            (b'd' | b'i' | b'o' | b'u' | b'x' | b'X', ..) => Wanted::Int,
            (b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G', ..) => Wanted::Wide,
            _ => return Err("it has a conversion that GPUs do not offer"),
        };
        let bytes = arguments.next(wanted).ok_or(MISSING)?;
        if wanted == Wanted::String {
            let text = until_nul(bytes);
            let shown = self.precision.unwrap_or(usize::MAX).min(text.len());
            self.pad(out, "", &text[..shown], false);
            return Ok(());
        }
        // The compiler may widen elements, so their size comes from the argument's. Three take the
        // room of four.
        let lanes = self.lanes.unwrap_or(1);
        let size = bytes.len() / lanes.next_power_of_two();
        for lane in 0..lanes {
            let (value, bits) = read(&bytes[lane * size..][..size])?;
            if lane > 0 {
                out.push(b',');
            }
            match self.letter {
                b'c' => self.pad(out, "", &[value as u8], false),
                b'p' if value == 0 => self.pad(out, "", b"(nil)", false),
                b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'p' => self.integer(value, bits, out),
                _ => self.float(float::from_bits(value, bits).ok_or(MISMATCH)?, out),
            }
        }
        Ok(())
    }

    fn integer(&self, stored: u64, stored_bits: u32, out: &mut Vec<u8>) {
        let unused = 64 - self.bits.unwrap_or(64).min(stored_bits);
        let (value, signed) = (
            stored << unused >> unused,
            (stored << unused) as i64 >> unused,
        );
        let marked = self.alternate && value != 0;
        let (prefix, mut digits) = match self.letter {
            b'd' | b'i' if signed < 0 => ("-", signed.unsigned_abs().to_string()),
            b'd' | b'i' => (self.plus, value.to_string()),
            b'u' => ("", value.to_string()),
            b'o' => ("", format!("{value:o}")),
            b'x' => (if marked { "0x" } else { "" }, format!("{value:x}")),
            b'X' => (if marked { "0X" } else { "" }, format!("{value:X}")),
            _ => (
                match self.plus {
                    "+" => "+0x",
                    " " => " 0x",
                    _ => "0x",
                },
                format!("{value:x}"),
            ),
        };
        if value == 0 {
            digits.clear();
        }
        let mut least = self.precision.unwrap_or(1);
        if self.letter == b'o' && self.alternate {
            least = least.max(digits.len() + 1);
        }
        let digits = format!("{digits:0>least$}");
        self.pad(out, prefix, digits.as_bytes(), self.precision.is_none());
    }

    fn float(&self, value: f64, out: &mut Vec<u8>) {
        let letter = self.letter.to_ascii_lowercase();
        let mut prefix = String::from(if value.is_sign_negative() {
            "-"
        } else {
            self.plus
        });
        if letter == b'a' && value.is_finite() {
            prefix += "0x";
        }
        let mut digits = float::digits(value.abs(), letter, self.precision, self.alternate);
        if self.letter != letter {
            prefix.make_ascii_uppercase();
            digits.make_ascii_uppercase();
        }
        self.pad(out, &prefix, digits.as_bytes(), value.is_finite());
    }

    /// Fills the width: with spaces on one side, or with zeros after `prefix`.
    fn pad(&self, out: &mut Vec<u8>, prefix: &str, body: &[u8], zeros_allowed: bool) {
        let gap = self.width.saturating_sub(prefix.len() + body.len());
        let (before, zeros, after) = match (self.left, self.zeros && zeros_allowed) {
            (true, _) => (0, 0, gap),
            (false, true) => (0, gap, 0),
            (false, false) => (gap, 0, 0),
        };
        out.resize(out.len() + before, b' ');
        out.extend(prefix.bytes());
        out.resize(out.len() + zeros, b'0');
        out.extend(body);
        out.resize(out.len() + after, b' ');
    }
}

#[cfg(test)]
#[path = "format_tests.rs"]
mod tests;
