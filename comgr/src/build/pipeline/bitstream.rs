//! LLVM's bitstream: nested blocks of records, each a list of numbers.
//!
//! Damaged bytes end a block early. Telling what is wrong with them is left to LLVM.

use std::iter;

use crate::build::job::BITCODE_MAGIC;

/// What can come next in a block. Higher numbers choose an abbreviation.
const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const PLAIN_RECORD: u64 = 3;

/// More than LLVM writes. Literals take no bits, so this bounds the work for each bit read.
const MAX_FIELDS: u64 = 64;

pub(super) enum Item<'a> {
    Block(u64, Block<'a>),
    Record(Record<'a>),
}

pub(super) struct Record<'a> {
    pub(super) code: u64,
    pub(super) operands: Vec<u64>,
    pub(super) blob: &'a [u8],
}

impl Record<'_> {
    /// The operands, as one character each.
    pub(super) fn text(&self) -> String {
        self.operands.iter().map(|&c| char::from(c as u8)).collect()
    }
}

/// How an abbreviation encodes one operand.
#[derive(Clone, Copy)]
enum Field {
    Literal(u64),
    Fixed(u64),
    Variable(u64),
    Char6,
    /// A length, then that many of the next field.
    Array,
    Blob,
}

/// The items of a block. Inner blocks are stepped over until they are iterated themselves.
pub(super) struct Block<'a> {
    bits: Bits<'a>,
    /// The size in bits of the number that starts each item.
    width: u64,
    abbreviations: Vec<Vec<Field>>,
}

impl<'a> Block<'a> {
    pub(super) fn top_level(bitcode: &'a [u8]) -> Option<Self> {
        Some(Self::new(bitcode.strip_prefix(BITCODE_MAGIC)?, 2))
    }

    fn new(bytes: &'a [u8], width: u64) -> Self {
        Self {
            bits: Bits::new(bytes),
            width,
            abbreviations: Vec::new(),
        }
    }

    pub(super) fn inner(mut self, wanted: u64) -> Option<Self> {
        self.find_map(|item| match item {
            Item::Block(id, block) if id == wanted => Some(block),
            _ => None,
        })
    }

    pub(super) fn records(self) -> impl Iterator<Item = Record<'a>> {
        self.filter_map(|item| match item {
            Item::Record(record) => Some(record),
            Item::Block(..) => None,
        })
    }

    /// Takes on the abbreviations that the block `info` defines for all blocks numbered `id`.
    pub(super) fn inheriting(mut self, id: u64, mut info: Self) -> Self {
        const SET_BLOCK: u64 = 1;
        let mut is_ours = false;
        loop {
            let item = info.next();
            let defined = info.abbreviations.drain(..);
            self.abbreviations.extend(defined.filter(|_| is_ours));
            match item {
                Some(Item::Record(r)) if r.code == SET_BLOCK => is_ours = r.operands == [id],
                Some(_) => {}
                None => return self,
            }
        }
    }

    fn abbreviation(&mut self) -> Option<Vec<Field>> {
        let bits = &mut self.bits;
        let count = bits.variable(5).filter(|&count| count <= MAX_FIELDS)?;
        let field = |_| match bits.fixed(1)? {
            1 => bits.variable(8).map(Field::Literal),
            _ => match bits.fixed(3)? {
                1 => bits.variable(5).map(Field::Fixed),
                2 => bits.variable(5).map(Field::Variable),
                3 => Some(Field::Array),
                4 => Some(Field::Char6),
                5 => Some(Field::Blob),
                _ => None,
            },
        };
        (0..count).map(field).collect()
    }

    fn record(&mut self, id: u64) -> Option<Record<'a>> {
        let plain = [Field::Variable(6), Field::Array, Field::Variable(6)];
        let mut fields = match id - PLAIN_RECORD {
            0 => plain.iter(),
            n => self.abbreviations.get(n as usize - 1)?.iter(),
        };
        let bits = &mut self.bits;
        let code = bits.scalar(*fields.next()?)?;
        let (mut operands, mut blob) = (Vec::new(), &[][..]);
        while let Some(&field) = fields.next() {
            match field {
                Field::Array => {
                    let element = *fields.next()?;
                    for _ in 0..bits.variable(6)? {
                        let before = bits.at;
                        operands.push(bits.scalar(element).filter(|_| bits.at > before)?);
                    }
                }
                Field::Blob => {
                    let length = bits.variable(6)?;
                    blob = bits.aligned_bytes(length)?;
                }
                scalar => operands.push(bits.scalar(scalar)?),
            }
        }
        Some(Record {
            code,
            operands,
            blob,
        })
    }
}

impl<'a> Iterator for Block<'a> {
    type Item = Item<'a>;

    fn next(&mut self) -> Option<Item<'a>> {
        loop {
            match self.bits.fixed(self.width)? {
                END_BLOCK => return None,
                ENTER_BLOCK => {
                    let (id, width) = (self.bits.variable(8)?, self.bits.variable(4)?);
                    let words = u32::from_le_bytes(*self.bits.aligned_bytes(4)?.first_chunk()?);
                    let bytes = self.bits.aligned_bytes(u64::from(words) * 4)?;
                    return Some(Item::Block(id, Self::new(bytes, width)));
                }
                DEFINE_ABBREVIATION => {
                    let fields = self.abbreviation()?;
                    self.abbreviations.push(fields);
                }
                id => return self.record(id).map(Item::Record),
            }
        }
    }
}

/// The numbers in `bytes`, each in chunks of six bits.
pub(super) fn numbers(bytes: &[u8]) -> impl Iterator<Item = u64> {
    let mut bits = Bits::new(bytes);
    iter::from_fn(move || bits.variable(6))
}

struct Bits<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Bits<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    fn fixed(&mut self, width: u64) -> Option<u64> {
        let end = self.at + (width <= 32).then_some(width as usize)?;
        let bytes = self.bytes.get(self.at / 8..end.div_ceil(8))?;
        let word = (bytes.iter().rev()).fold(0, |word, &byte| word << 8 | u64::from(byte));
        let value = word >> (self.at % 8) & ((1 << width) - 1);
        self.at = end;
        Some(value)
    }

    /// A number in chunks of `width` bits, the highest of which says that another follows.
    fn variable(&mut self, width: u64) -> Option<u64> {
        let (digits, mut value) = (width.checked_sub(1).filter(|&n| n > 0)?, 0);
        for shift in (0..64).step_by(digits as usize) {
            let chunk = self.fixed(width)?;
            value |= (chunk & ((1 << digits) - 1)) << shift;
            if chunk >> digits == 0 {
                return Some(value);
            }
        }
        None
    }

    fn scalar(&mut self, field: Field) -> Option<u64> {
        const CHAR6: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
        match field {
            Field::Literal(value) => Some(value),
            Field::Fixed(width) => self.fixed(width),
            Field::Variable(width) => self.variable(width),
            Field::Char6 => Some(CHAR6[self.fixed(6)? as usize].into()),
            Field::Array | Field::Blob => None,
        }
    }

    /// Takes `length` bytes, which start and end at 32-bit boundaries.
    fn aligned_bytes(&mut self, length: u64) -> Option<&'a [u8]> {
        let start = self.at.next_multiple_of(32) / 8;
        let bytes = self.bytes.get(start..)?.get(..length.try_into().ok()?)?;
        self.at = (start + bytes.len()).next_multiple_of(4) * 8;
        Some(bytes)
    }
}
