//! Reads a bitcode module's symbols, and what it was compiled for.
//!
//! Each function gives `None` for a layout that it does not know.

use std::collections::BTreeSet;
use std::iter;

use super::bitstream::{self, Block, Item, Record};

const INFO_BLOCK: u64 = 0;
pub(super) const MODULE_BLOCK: u64 = 8;
pub(super) const ATTRIBUTE_GROUP_BLOCK: u64 = 10;
const CONSTANTS_BLOCK: u64 = 11;
const METADATA_BLOCK: u64 = 15;
pub(super) const STRING_TABLE_BLOCK: u64 = 23;
const SYMBOL_TABLE_BLOCK: u64 = 25;

const VARIABLE: u64 = 7;
/// A variable, a function, an alias and an ifunc. They are numbered in order, before the constants.
const GLOBALS: [u64; 4] = [VARIABLE, 8, 14, 15];
/// The only record among the constants that is not one.
const SET_TYPE: u64 = 1;

/// The module flag that holds the code object version times 100: up to LLVM 18, and since.
pub(super) const VERSION_FLAGS: [&str; 2] =
    ["amdgpu_code_object_version", "amdhsa_code_object_version"];

#[derive(Default)]
pub(super) struct Symbols {
    pub(super) undefined: BTreeSet<String>,
    /// Those that other modules can see, weak ones too.
    pub(super) defined: BTreeSet<String>,
    pub(super) private: BTreeSet<String>,
}

/// Reads the table that LLVM adds for linkers. Intrinsics are left out.
pub(super) fn symbols(bitcode: &[u8]) -> Option<Symbols> {
    const UNDEFINED: usize = 1 << 3;
    const GLOBAL: usize = 1 << 10;

    let (table, strings) = (
        blob(bitcode, SYMBOL_TABLE_BLOCK)?,
        blob(bitcode, STRING_TABLE_BLOCK)?,
    );
    let word = |at: usize| Some(u32::from_le_bytes(*table.get(at..)?.first_chunk()?) as usize);
    if !matches!(word(0)?, 2 | 3) {
        return None;
    }
    // The header has the version, then the producer, modules, comdats and symbols as ranges.
    let (start, count) = (word(28)?, word(32)?);
    let mut symbols = Symbols::default();
    for at in (start..).step_by(24).take(count) {
        let name = str::from_utf8(strings.get(word(at)?..)?.get(..word(at + 4)?)?).ok()?;
        let set = match word(at + 20)? & (UNDEFINED | GLOBAL) {
            _ if name.starts_with("llvm.") => continue,
            0 => &mut symbols.private,
            GLOBAL => &mut symbols.defined,
            _ => &mut symbols.undefined,
        };
        set.insert(name.into());
    }
    Some(symbols)
}

pub(super) fn blob(bitcode: &[u8], id: u64) -> Option<&[u8]> {
    Some(Block::top_level(bitcode)?.inner(id)?.records().next()?.blob)
}

/// A module's functions and variables, and the constants that are numbered after them.
struct Globals<'a> {
    records: Vec<Record<'a>>,
    constants: Vec<Record<'a>>,
    strings: &'a [u8],
}

impl<'a> Globals<'a> {
    fn of(bitcode: &'a [u8]) -> Option<Self> {
        let (mut info, mut records, mut constants) = (None, Vec::new(), Vec::new());
        for item in Block::top_level(bitcode)?.inner(MODULE_BLOCK)? {
            match item {
                Item::Record(record) if GLOBALS.contains(&record.code) => records.push(record),
                Item::Block(INFO_BLOCK, block) => info = Some(block),
                Item::Block(CONSTANTS_BLOCK, block) => {
                    let all = block.inheriting(CONSTANTS_BLOCK, info.take()?).records();
                    constants.extend(all.filter(|record| record.code != SET_TYPE));
                }
                _ => {}
            }
        }
        let strings = blob(bitcode, STRING_TABLE_BLOCK)?;
        Some(Self {
            records,
            constants,
            strings,
        })
    }

    /// A global's record starts with its name's place.
    fn name(&self, global: &Record<'_>) -> Option<&'a str> {
        let &[start, length] = global.operands.first_chunk()?;
        str::from_utf8(self.strings.get(start as usize..)?.get(..length as usize)?).ok()
    }

    fn constant(&self, value: usize) -> Option<&Record<'a>> {
        self.constants.get(value.checked_sub(self.records.len())?)
    }

    /// Each defined variable's name and the number of its value, which its fifth operand counts
    /// from 1.
    fn variables(&self) -> impl Iterator<Item = (&'a str, usize)> {
        let variables = self.records.iter().filter(|global| global.code == VARIABLE);
        variables.filter_map(|it| {
            Some((
                self.name(it)?,
                (*it.operands.get(4)? as usize).checked_sub(1)?,
            ))
        })
    }
}

/// Each variable that starts as the address of a function or variable, with that one's name.
pub(super) fn pointers(bitcode: &[u8]) -> Option<Vec<(&str, &str)>> {
    const CAST: u64 = 11;

    let globals = Globals::of(bitcode)?;
    let uncast = |&value: &usize| {
        let constant = globals.constant(value)?;
        (constant.code == CAST).then_some(*constant.operands.get(2)? as usize)
    };
    let pointer = |(name, value)| {
        let value = iter::successors(Some(value), uncast).take(8).last()?;
        Some((name, globals.name(globals.records.get(value)?)?))
    };
    Some(globals.variables().filter_map(pointer).collect())
}

/// The value that a variable starts with, if that is a positive integer.
pub(super) fn integer(bitcode: &[u8], variable: &str) -> Option<u64> {
    let globals = Globals::of(bitcode)?;
    let (_, value) = globals.variables().find(|(name, _)| *name == variable)?;
    positive(globals.constant(value)?)
}

/// Whether the value of a `denormal-fp-math` attribute has denormals flushed.
pub(super) fn is_flushing(mode: &str) -> bool {
    mode.starts_with("preserve-sign") || mode.starts_with("positive-zero")
}

/// What a module was compiled for, as far as it says.
#[derive(Default)]
pub(super) struct Origin {
    pub(super) processors: BTreeSet<String>,
    /// Each list that some function has, such as `+cumode,+wavefrontsize32`.
    pub(super) features: BTreeSet<String>,
    pub(super) code_object_version: Option<u8>,
    /// Whether all its functions flush `float` denormals.
    pub(super) flushes: Option<bool>,
}

pub(super) fn origin(bitcode: &[u8]) -> Option<Origin> {
    const TRIPLE: u64 = 2;

    let (mut origin, mut info, mut values) = (Origin::default(), None, Vec::new());
    for item in Block::top_level(bitcode)?.inner(MODULE_BLOCK)? {
        match item {
            Item::Record(r) if r.code == TRIPLE => origin.processors.extend(processor(&r.text())),
            Item::Record(r) if GLOBALS.contains(&r.code) => values.push(None),
            Item::Block(INFO_BLOCK, block) => info = Some(block),
            Item::Block(ATTRIBUTE_GROUP_BLOCK, groups) => {
                groups.records().for_each(|r| origin.add_group(&r.text()));
            }
            Item::Block(CONSTANTS_BLOCK, block) => {
                values.extend(integers(block.inheriting(CONSTANTS_BLOCK, info.take()?)));
            }
            Item::Block(METADATA_BLOCK, block) => {
                let flag = version_flag(block, &values).and_then(|n| (n / 100).try_into().ok());
                origin.code_object_version = flag.or(origin.code_object_version);
            }
            _ => {}
        }
    }
    Some(origin)
}

impl Origin {
    fn add_group(&mut self, attributes: &str) {
        // A string attribute is the number 4, then its key and its value, each ending in 0.
        let value = |key| {
            let (_, rest) = attributes.split_once(&format!("\x04{key}\0"))?;
            rest.split('\0').next().filter(|value| !value.is_empty())
        };
        self.processors.extend(value("target-cpu").map(Into::into));
        let denormals = value("denormal-fp-math-f32").or(value("denormal-fp-math"));
        if value("target-cpu").or(denormals).is_some() {
            self.flushes = Some(self.flushes != Some(false) && denormals.is_some_and(is_flushing));
        }
        if value("target-cpu").or(value("target-features")).is_some() {
            (self.features).insert(value("target-features").unwrap_or_default().into());
        }
        // Older modules have no flag, but may state the size of version 4's hidden arguments.
        if value("amdgpu-implicitarg-num-bytes") == Some("56") {
            self.code_object_version = Some(4);
        }
    }
}

/// From LLVM 23 the triple names the processor: `amdgpu9.42` is gfx942, and `amdgpu10.3` a family.
fn processor(triple: &str) -> Option<String> {
    let number = triple.split('-').next()?.strip_prefix("amdgpu")?;
    match number.split_once('.') {
        Some((major, rest)) if rest.len() > 1 => Some(format!("gfx{major}{rest}")),
        _ if number.is_empty() => None,
        _ => Some(format!("gfx{}-generic", number.replace('.', "-"))),
    }
}

/// Each constant's value, if it is a positive integer.
fn integers(constants: Block<'_>) -> impl Iterator<Item = Option<u64>> {
    let constants = constants.records().filter(|r| r.code != SET_TYPE);
    constants.map(|record| positive(&record))
}

fn positive(constant: &Record<'_>) -> Option<u64> {
    const INTEGER: u64 = 4;
    match (constant.code, &constant.operands[..]) {
        (INTEGER, &[value]) if value & 1 == 0 => Some(value >> 1),
        _ => None,
    }
}

/// A flag is a node of three: a behaviour, a name and a value. Nodes count their operands from 1,
/// strings first and then constants.
fn version_flag(metadata: Block<'_>, values: &[Option<u64>]) -> Option<u64> {
    const CONSTANT: u64 = 2;
    const NODE: u64 = 3;
    const STRINGS: u64 = 35;

    let (mut strings, mut constants) = (Vec::new(), Vec::new());
    let index = |operand: u64| (operand as usize).checked_sub(1);
    for record in metadata.records() {
        match (record.code, &record.operands[..]) {
            (STRINGS, &[count, start]) => {
                let (lengths, mut text) = record.blob.split_at_checked(start as usize)?;
                for length in bitstream::numbers(lengths).take(count as usize) {
                    strings.push(text.split_off(..length as usize)?);
                }
            }
            (CONSTANT, &[_, value]) => constants.push(*values.get(value as usize)?),
            (NODE, &[_, name, value]) => {
                let name = index(name).and_then(|at| strings.get(at).copied());
                if VERSION_FLAGS.iter().any(|f| name == Some(f.as_bytes())) {
                    return *constants.get(index(value)?.checked_sub(strings.len())?)?;
                }
            }
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_triple_can_name_the_processor() {
        for (triple, name) in [
            ("amdgpu9.42-amd-amdhsa", Some("gfx942")),
            ("amdgpu9.0a-amd-amdhsa", Some("gfx90a")),
            ("amdgpu10.30-amd-amdhsa", Some("gfx1030")),
            ("amdgpu10.3-amd-amdhsa", Some("gfx10-3-generic")),
            ("amdgpu11-amd-amdhsa", Some("gfx11-generic")),
            ("amdgpu-amd-amdhsa", None),
            ("amdgcn-amd-amdhsa", None),
        ] {
            assert_eq!(processor(triple).as_deref(), name, "{triple}");
        }
    }
}
