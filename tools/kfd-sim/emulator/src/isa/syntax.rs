//! Splits a line of assembly, as any LLVM from 15 on prints it, into operands and modifiers.

use std::cell::Cell;

use super::half;
use super::types::{B32, B64, Type};
use crate::memory::{LDS_APERTURE, SCRATCH_APERTURE};
use crate::target::Target;
use crate::wave::{AGPR, DISCARD, EXEC, FLAT_SCRATCH, M0, Registers, SCC, TTMP, VCC, Wave};

/// Memory is coherent here, so what says how to cache it changes nothing.
const CACHE_POLICIES: [&str; 9] = [
    "glc", "slc", "dlc", "scc", "sc0", "sc1", "nt", "th", "scope",
];

pub struct Syntax<'a> {
    pub target: Target,
    /// Without a suffix that only names the encoding.
    pub mnemonic: &'a str,
    pub operands: Vec<Operand>,
    /// The low half of the first word. Its text varies by release where it has fields.
    pub immediate: u16,
    pub registers: Registers,
    /// The other half of a dual-issue instruction.
    pub partner: Option<Box<Self>>,
    modifiers: Vec<Modifier<'a>>,
}

struct Modifier<'a> {
    name: &'a str,
    value: &'a str,
    is_understood: Cell<bool>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Operand {
    pub place: Place,
    /// How many registers it spans.
    pub count: usize,
    pub negate: bool,
    pub absolute: bool,
    pub sign_extend: bool,
    /// The upper 16 bits, as in `v1.h`.
    pub high: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Place {
    Vgpr(usize),
    Sgpr(u8),
    Integer(i64),
    Real(f64),
    /// `off` or `null`.
    #[default]
    Nothing,
    /// Text such as `hwreg(...)`, for the fields of the immediate.
    Fields,
}

/// A value that is the same in every lane.
#[derive(Clone, Copy, Debug)]
pub enum Scalar {
    Register(u8),
    Pair(u8),
    Constant(u64),
}

impl Scalar {
    #[inline]
    pub fn read(self, wave: &Wave) -> u64 {
        match self {
            Self::Register(register) => wave.sgpr(register).into(),
            Self::Pair(first) => wave.pair(first),
            Self::Constant(value) => value,
        }
    }

    #[inline]
    pub fn write(self, wave: &mut Wave, value: u64) {
        match self {
            Self::Register(register) => wave.set_sgpr(register, value as u32),
            Self::Pair(first) => wave.set_pair(first, value),
            Self::Constant(_) => {}
        }
    }
}

impl<'a> Syntax<'a> {
    pub fn parse(target: Target, bytes: &[u8], text: &'a str) -> Option<Self> {
        let (text, partner) = match text.split_once(" :: ") {
            Some((own, other)) => (own, Some(Box::new(Self::parse(target, bytes, other)?))),
            None => (text, None),
        };
        let mut words = words(text);
        let mnemonic = words.next()?;
        let encodings = ["_dpp", "_sdwa", "_e32", "_e64"].iter();
        let mut syntax = Self {
            target,
            mnemonic: encodings.fold(mnemonic, |name, suffix| name.trim_end_matches(suffix)),
            operands: Vec::new(),
            immediate: u16::from_le_bytes(*bytes.first_chunk()?),
            registers: partner.as_ref().map(|it| it.registers).unwrap_or_default(),
            partner,
            modifiers: Vec::new(),
        };
        let mut is_operand = true;
        for word in words {
            if is_operand {
                is_operand = word.ends_with(',');
                // An image instruction may list its address registers, as in `[v4, v1]`.
                let word = word.trim_end_matches(',');
                let list = word.strip_prefix('[').and_then(|it| it.strip_suffix(']'));
                for item in list.map_or(vec![word], |list| list.split(", ").collect()) {
                    syntax.add_operand(Operand::parse(item)?);
                }
            } else {
                let (name, value) = word.split_once(':').unwrap_or((word, ""));
                syntax.modifiers.push(Modifier {
                    name,
                    value,
                    is_understood: CACHE_POLICIES.contains(&name).into(),
                });
            }
        }
        Some(syntax)
    }

    fn add_operand(&mut self, operand: Operand) {
        let used = &mut self.registers;
        let (count, first) = match operand.place {
            Place::Vgpr(register @ AGPR..) => (&mut used.agprs, register - AGPR),
            Place::Vgpr(register) => (&mut used.vgprs, register),
            Place::Sgpr(register @ ..VCC) => (&mut used.sgprs, register.into()),
            _ => (&mut 0, 0),
        };
        *count = (*count).max(first + operand.count);
        self.operands.push(operand);
    }

    /// Whether every modifier has been asked for.
    pub fn is_understood(&self) -> bool {
        self.modifiers.iter().all(|it| it.is_understood.get())
    }

    pub fn modifier(&self, name: &str) -> Option<&'a str> {
        let modifier = self.modifiers.iter().find(|it| it.name == name)?;
        modifier.is_understood.set(true);
        Some(modifier.value)
    }

    pub fn has(&self, name: &str) -> bool {
        self.modifier(name).is_some()
    }

    pub fn number(&self, name: &str) -> Option<i64> {
        self.modifier(name).and_then(parse_integer)
    }

    /// A modifier such as `op_sel:[0,1,0]`.
    pub fn list(&self, name: &str) -> Option<Vec<usize>> {
        let items = self.modifier(name)?.trim_matches(['[', ']']).split(',');
        items.map(|item| item.parse().ok()).collect()
    }

    /// Whether an item of such a list is set.
    pub fn selects(&self, name: &str, index: usize) -> Option<bool> {
        Some(*self.list(name)?.get(index)? != 0)
    }
}

impl Operand {
    fn parse(mut text: &str) -> Option<Self> {
        let mut strip = |open: &str, close: &str| {
            let inner = text
                .strip_prefix(open)
                .and_then(|it| it.strip_suffix(close));
            // The sign of a number is part of the number.
            let is_sign = |inner: &&str| open == "-" && inner.starts_with(|c: char| c.is_numeric());
            let inner = inner.filter(|inner| !is_sign(inner));
            inner.map(|inner| text = inner).is_some()
        };
        let negate = strip("-", "") | strip("neg(", ")");
        let absolute = strip("|", "|");
        let sign_extend = strip("sext(", ")");
        let high = strip("", ".h");
        for (open, close) in [("", ".l"), ("lit(", ")"), ("src_", "")] {
            strip(open, close);
        }
        let (place, count) = match text {
            "off" | "null" => (Place::Nothing, 0),
            "scc" => (Place::Sgpr(SCC), 1),
            "m0" => (Place::Sgpr(M0), 1),
            "shared_base" => (Place::Integer(LDS_APERTURE as i64), 0),
            "private_base" => (Place::Integer(SCRATCH_APERTURE as i64), 0),
            _ if text.ends_with(')') => (Place::Fields, 0),
            _ => (special_pair(text).or_else(|| registers(text)))
                .or_else(|| Some((Place::Integer(parse_integer(text)?), 0)))
                .or_else(|| Some((Place::Real(text.parse().ok()?), 0)))?,
        };
        Some(Self {
            place,
            count,
            negate,
            absolute,
            sign_extend,
            high,
        })
    }

    pub fn vgpr(&self) -> Option<usize> {
        match self.place {
            Place::Vgpr(register) => Some(register),
            _ => None,
        }
    }

    pub fn sgpr(&self) -> Option<u8> {
        match self.place {
            Place::Sgpr(register) => Some(register),
            Place::Nothing => Some(DISCARD),
            _ => None,
        }
    }

    /// Registers have their own width. `of` says what a constant's bits are.
    pub fn scalar(&self, of: Type) -> Option<Scalar> {
        let constant = match (self.place, of.bits) {
            (Place::Sgpr(first), _) if self.count > 1 => return Some(Scalar::Pair(first)),
            (Place::Sgpr(register), _) => return Some(Scalar::Register(register)),
            (Place::Vgpr(_) | Place::Fields, _) => return None,
            (Place::Nothing, _) => 0,
            // A literal has 32 bits. Smaller numbers are inline constants.
            (Place::Integer(bits @ 65..=0xffff_ffff), 64) => match of {
                _ if of.is_float() => (bits as u64) << 32,
                _ if of.is_signed() => bits as i32 as u64,
                _ => bits as u64,
            },
            (Place::Integer(value), 64) => value as u64,
            (Place::Integer(value), _) => (value as u32).into(),
            (Place::Real(value), 64) => value.to_bits(),
            (Place::Real(value), 16) if of.is_float() => half::nearest(value).into(),
            (Place::Real(value), _) => (value as f32).to_bits().into(),
        };
        Some(Scalar::Constant(constant))
    }

    /// A lane mask. LLVM prints those of gfx10 and later as a wave32's, whatever the wave.
    pub fn mask(&self, target: Target) -> Option<Scalar> {
        let (count, of) = if target.lanes == 64 {
            (2, B64)
        } else {
            (1, B32)
        };
        Self { count, ..*self }.scalar(of)
    }
}

/// Splits at the spaces that are outside brackets, and drops a comment.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let words = text.split(move |c| {
        depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
        c == ' ' && depth == 0
    });
    let words = words.filter(|word| !word.is_empty());
    words.take_while(|word| !word.starts_with(';'))
}

fn special_pair(text: &str) -> Option<(Place, usize)> {
    let pairs = [("vcc", VCC), ("exec", EXEC), ("flat_scratch", FLAT_SCRATCH)];
    pairs.into_iter().find_map(|(name, first)| {
        Some(match text.strip_prefix(name)? {
            "" => (Place::Sgpr(first), 2),
            "_lo" => (Place::Sgpr(first), 1),
            "_hi" => (Place::Sgpr(first + 1), 1),
            _ => return None,
        })
    })
}

fn registers(text: &str) -> Option<(Place, usize)> {
    let (file, range) = text.split_at(text.find(|c: char| !c.is_ascii_lowercase())?);
    let range = range.trim_matches(['[', ']']);
    let (first, last) = range.split_once(':').unwrap_or((range, range));
    let (first, last): (u8, u8) = (first.parse().ok()?, last.parse().ok()?);
    let place = match file {
        "v" => Place::Vgpr(first.into()),
        "a" => Place::Vgpr(AGPR + usize::from(first)),
        "s" => Place::Sgpr(first),
        "ttmp" => Place::Sgpr(TTMP + first),
        _ => return None,
    };
    Some((place, usize::from(last.checked_sub(first)?) + 1))
}

/// A decimal or hexadecimal number.
pub fn parse_integer(text: &str) -> Option<i64> {
    let hexadecimal = |digits| u64::from_str_radix(digits, 16).ok().map(u64::cast_signed);
    match text.split_once("0x") {
        Some(("", digits)) => hexadecimal(digits),
        Some(("-", digits)) => hexadecimal(digits).map(i64::wrapping_neg),
        _ => text.parse().ok(),
    }
}
