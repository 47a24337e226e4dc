//! Records what a module says of its kernels and their metadata will not.
//!
//! The metadata has no type for a parameter of HIP's, and before version 5 it does not say whether
//! work-groups must be whole. `amdgpu_code_object` reads the record, and describes its format.

use std::collections::{HashMap, HashSet};

use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader as _, SectionHeader as _};
use object::{LittleEndian as LE, bytes_of, bytes_of_slice};

use super::bitcode::{ATTRIBUTE_GROUP_BLOCK, MODULE_BLOCK, STRING_TABLE_BLOCK, blob};
use super::bitstream::{Block, Item, Record};

const SECTION: &[u8] = b".comgr.kernels\0";

/// Adds the record to the object that was generated from `bitcode`, if their layouts are known.
pub(super) fn record(bitcode: &[u8], object: Vec<u8>) -> Vec<u8> {
    let text = describe(bitcode).filter(|text| !text.is_empty());
    (text.and_then(|text| with_section(&object, &text))).unwrap_or(object)
}

fn describe(bitcode: &[u8]) -> Option<Vec<u8>> {
    const ATTRIBUTE_LIST_BLOCK: u64 = 9;
    const TYPE_BLOCK: u64 = 17;
    /// The records among the types that are none: their count, and a structure's name.
    const NOT_TYPES: [u64; 2] = [1, 19];
    const FUNCTION: u64 = 8;
    const KERNEL_CONVENTION: u64 = 91;

    let names = blob(bitcode, STRING_TABLE_BLOCK)?;
    let (mut lists, mut groups, mut types) = (Vec::new(), HashMap::new(), Vec::new());
    let mut text = Vec::new();
    for item in Block::top_level(bitcode)?.inner(MODULE_BLOCK)? {
        match item {
            Item::Block(ATTRIBUTE_LIST_BLOCK, block) => lists.extend(block.records()),
            Item::Block(ATTRIBUTE_GROUP_BLOCK, block) => {
                groups.extend(block.records().filter_map(|group| Group::read(&group)));
            }
            Item::Block(TYPE_BLOCK, block) => {
                types.extend(block.records().filter(|it| !NOT_TYPES.contains(&it.code)));
            }
            Item::Record(function) if function.code == FUNCTION => {
                let &[start, length, signature, KERNEL_CONVENTION, 0, _, list, ..] =
                    &function.operands[..]
                else {
                    continue;
                };
                let list = (list as usize).checked_sub(1).and_then(|at| lists.get(at));
                let ids = list.into_iter().flat_map(|list| &list.operands);
                let attributes = HashSet::from_iter(ids.filter_map(|id| groups.get(id)));
                text.extend(names.get(start as usize..)?.get(..length as usize)?);
                let words = words(types.get(signature as usize)?, &types, &attributes)?;
                text.extend(format!("\0{words}\0").bytes());
            }
            _ => {}
        }
    }
    Some(text)
}

fn words(
    signature: &Record<'_>,
    types: &[Record<'_>],
    attributes: &HashSet<&Group>,
) -> Option<String> {
    const VECTOR: u64 = 12;

    let is_whole = attributes.contains(&Group::WholeGroups);
    let mut words = vec![String::from(if is_whole { "whole" } else { "partial" })];
    // Whether it is variadic and what it returns come first.
    for (position, &id) in (1..).zip(signature.operands.get(2..)?) {
        let parameter = types.get(id as usize)?;
        let word = match (parameter.code, &parameter.operands[..]) {
            _ if attributes.contains(&Group::OnlyRead(position)) => Some("read".into()),
            (VECTOR, &[lanes, lane]) => {
                scalar(types.get(lane as usize)?).map(|lane| format!("{lane}x{lanes}"))
            }
            _ => scalar(parameter).map(String::from),
        };
        words.push(word.unwrap_or_else(|| "-".into()));
    }
    Some(words.join(" "))
}

fn scalar(of: &Record<'_>) -> Option<&'static str> {
    const FLOAT: u64 = 3;
    const DOUBLE: u64 = 4;
    const INTEGER: u64 = 7;
    const HALF: u64 = 10;
    const BFLOAT: u64 = 23;

    Some(match (of.code, &of.operands[..]) {
        (HALF | BFLOAT, _) => "f16",
        (FLOAT, _) => "f32",
        (DOUBLE, _) => "f64",
        (INTEGER, [8]) => "i8",
        (INTEGER, [16]) => "i16",
        (INTEGER, [32]) => "i32",
        (INTEGER, [64]) => "i64",
        _ => return None,
    })
}

/// What matters of a group of attributes.
#[derive(PartialEq, Eq, Hash)]
enum Group {
    WholeGroups,
    /// The parameter at this position, counted from 1.
    OnlyRead(u64),
}

impl Group {
    /// Gives the group's number too.
    fn read(group: &Record<'_>) -> Option<(u64, Self)> {
        const OF_FUNCTION: u64 = 0xffff_ffff;
        const READ_NONE: u64 = 20;
        const READ_ONLY: u64 = 21;

        let (&[id, position], attributes) = group.operands.split_first_chunk()?;
        if position == OF_FUNCTION {
            let text = group.text();
            let (_, value) = text.split_once("uniform-work-group-size\0")?;
            return (!value.starts_with("false")).then_some((id, Self::WholeGroups));
        }
        // Attributes without a value come first, each as 0 and its key.
        let mut plain = attributes.chunks_exact(2).take_while(|pair| pair[0] == 0);
        let is_only_read = plain.any(|pair| matches!(pair[1], READ_NONE | READ_ONLY));
        is_only_read.then_some((id, Self::OnlyRead(position)))
    }
}

/// Appends a section that is not loaded, and new tables of the sections and of their names.
fn with_section(object: &[u8], contents: &[u8]) -> Option<Vec<u8>> {
    let mut header = *FileHeader64::<LE>::parse(object).ok()?;
    let mut sections = header.section_headers(LE, object).ok()?.to_vec();
    let index = header.section_strings_index(LE, object).ok()?;
    let names = sections.get_mut(index.0)?;
    let (old_names, mut added) = (names.data(LE, object).ok()?, *names);

    let mut bytes = [object, old_names, SECTION].concat();
    names.sh_offset.set(LE, object.len() as u64);
    names.sh_size.set(LE, (bytes.len() - object.len()) as u64);
    added.sh_name.set(LE, old_names.len().try_into().ok()?);
    added.sh_type.set(LE, elf::SHT_PROGBITS);
    added.sh_offset.set(LE, bytes.len() as u64);
    added.sh_size.set(LE, contents.len() as u64);
    sections.push(added);
    bytes.extend(contents);

    bytes.resize(bytes.len().next_multiple_of(8), 0);
    header.e_shoff.set(LE, bytes.len() as u64);
    // A count that the header cannot hold is the size of section 0.
    if header.e_shnum.get(LE) == 0 {
        let count = sections.len() as u64;
        sections[0].sh_size.set(LE, count);
    } else {
        header.e_shnum.set(LE, sections.len().try_into().ok()?);
    }
    bytes.extend(bytes_of_slice(&sections));
    bytes[..size_of_val(&header)].copy_from_slice(bytes_of(&header));
    Some(bytes)
}
