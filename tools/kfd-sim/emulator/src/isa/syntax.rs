//! Splits a line of assembly, as any LLVM from 15 on prints it, into operands and modifiers.

use std::cell::Cell;

use super::minifloat::{BFLOAT, HALF};
use super::types::{B32, BF16, F16, Type};
use super::{Line, Use};
use crate::memory::{LDS_APERTURE, Manner, Role, SCRATCH_APERTURE, Verb};
use crate::mode::Mode;
use crate::target::Target;
use crate::wave::{
    A0, DISCARD, EXEC, FLAT_SCRATCH, M0, Registers, SCC, TTMP, V0, VCC, Wave, ZERO, join,
};

/// Memory is coherent here, so what says how to cache it changes no result.
const CACHE_POLICIES: [&str; 9] = [
    "glc", "slc", "dlc", "scc", "sc0", "sc1", "nt", "th", "scope",
];

pub struct Syntax<'a> {
    pub target: Target,
    pub mode: Mode,
    pub address: u64,
    /// Without a suffix that only names the encoding.
    pub mnemonic: &'a str,
    pub operands: Vec<Operand>,
    /// The low half of the first word. Its text varies by release where it has fields.
    pub immediate: u16,
    /// A bit for each of three sources and the result that is the upper half of its register.
    /// It is taken from the encoding, since not every LLVM prints it.
    pub op_sel: u32,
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

/// A value that is the same in every lane. Every kind is read and written without a branch.
#[derive(Clone, Copy, Debug)]
pub struct Scalar {
    /// The low and the high word's.
    pub registers: [u8; 2],
    destinations: [u8; 2],
    /// 0 unless both registers are [`ZERO`].
    pub constant: u64,
}

impl Scalar {
    pub fn constant(constant: u64) -> Self {
        Self {
            registers: [ZERO; 2],
            destinations: [DISCARD; 2],
            constant,
        }
    }

    /// One register, or a pair.
    pub fn new(first: u8, count: usize) -> Self {
        let second = |absent| if count > 1 { first + 1 } else { absent };
        Self {
            registers: [first, second(ZERO)],
            destinations: [first, second(DISCARD)],
            constant: 0,
        }
    }

    #[inline(always)]
    pub fn read(&self, wave: &Wave) -> u64 {
        join(wave.sgpr(self.registers[0]), wave.sgpr(self.registers[1])) | self.constant
    }

    #[inline(always)]
    pub fn write(&self, wave: &mut Wave, value: u64) {
        wave.set_sgpr(self.destinations[0], value as u32);
        wave.set_sgpr(self.destinations[1], (value >> 32) as u32);
    }

    pub fn used(&self) -> Use {
        let count = self.registers.iter().filter(|it| **it != ZERO).count();
        Use::sgprs(self.registers[0], count)
    }
}

impl<'a> Syntax<'a> {
    pub fn parse(target: Target, mode: Mode, line: Line<'a>) -> Option<Self> {
        let Line {
            address,
            bytes,
            text,
        } = line;
        let word = u32::from_le_bytes(*bytes.first_chunk()?);
        let is_vop3 = word >> 26 == if target.is_cdna() { 0x34 } else { 0x35 }
            && !(target.is_cdna() && word >> 23 == 0x1a7);
        let (text, partner) = match text.split_once(" :: ") {
            Some((own, other)) => (
                own,
                Some(Box::new(Self::parse(
                    target,
                    mode,
                    Line {
                        text: other,
                        ..line
                    },
                )?)),
            ),
            None => (text, None),
        };
        let mut words = words(text);
        let mnemonic = words.next()?;
        let encodings = ["_dpp", "_sdwa", "_e32", "_e64"].iter();
        let mut syntax = Self {
            target,
            mode,
            address,
            mnemonic: encodings.fold(mnemonic, |name, suffix| name.trim_end_matches(suffix)),
            operands: Vec::new(),
            immediate: word as u16,
            op_sel: if is_vop3 { word >> 11 & 15 } else { 0 },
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
                    is_understood: (CACHE_POLICIES.contains(&name) || is_vop3 && name == "op_sel")
                        .into(),
                });
            }
        }
        Some(syntax)
    }

    /// What the instruction's cache bits and place say of an access that it makes.
    pub fn manner(&self, verb: Verb, bytes: usize) -> Manner {
        // With `slc` or `nt`, the same bits only mark data that is not used again.
        let has = |bits: &[&str]| {
            bits.iter().any(|it| self.has(it)) && !(self.has("slc") || self.has("nt"))
        };
        let scope = self.modifier("scope");
        let is_flag = has(&["glc", "dlc", "sc0", "sc1"]) || scope.is_some();
        Manner {
            is_coherent: verb == Verb::Load
                && (has(&["glc", "sc1"]) || matches!(scope, Some("SCOPE_DEV" | "SCOPE_SYS"))),
            role: if is_flag { Role::Flag } else { Role::Data },
            pc: self.address,
            site: ((self.address / 4) ^ (self.address / 1024)) as u8,
            ..Manner::plain(verb, bytes)
        }
    }

    fn add_operand(&mut self, mut operand: Operand) {
        // LLVM prints a wave32's registers. A wave64 has half as many, but for gfx11's A and B.
        let is_repeated = self.target.generation() == 11 && matches!(self.operands.len(), 1 | 2);
        if self.target.lanes == 64 && self.mnemonic.starts_with("v_wmma") && !is_repeated {
            operand.count = operand.count.div_ceil(2);
        }
        let used = &mut self.registers;
        let (count, first) = match operand.place {
            Place::Vgpr(register @ A0..) => (&mut used.agprs, register - A0),
            Place::Vgpr(register) => (&mut used.vgprs, register - V0),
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
            (Place::Sgpr(first), _) => return Some(Scalar::new(first, self.count)),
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
            (Place::Real(value), _) if of == F16 => HALF.nearest(value).into(),
            (Place::Real(value), _) if of == BF16 => BFLOAT.nearest(value).into(),
            (Place::Real(value), _) => (value as f32).to_bits().into(),
        };
        Some(Scalar::constant(constant))
    }

    /// A lane mask. LLVM prints those of gfx10 and later as a wave32's, whatever the wave.
    pub fn mask(&self, target: Target) -> Option<Scalar> {
        let count = target.rows();
        Self { count, ..*self }.scalar(Type::new(B32.kind, target.lanes as u32))
    }

    pub fn used(&self) -> Use {
        match self.place {
            Place::Vgpr(first) => Use::vgprs(first, self.count),
            Place::Sgpr(first) => Use::sgprs(first, self.count),
            _ => Use::CONSTANT,
        }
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
        "v" => Place::Vgpr(V0 + usize::from(first)),
        "a" => Place::Vgpr(A0 + usize::from(first)),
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
