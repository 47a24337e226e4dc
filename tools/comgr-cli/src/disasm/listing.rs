//! Prints one function.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use amdgpu_code_object::{Symbol, names};
use comgr::Instruction;

use super::function::Function;
use super::source::SourceLines;
use crate::output::printable;

/// How to print the functions of one code object.
pub struct Listing<'a> {
    /// With `--no-addresses`, the symbols by address, which are printed in place of offsets.
    pub symbols: Option<BTreeMap<u64, &'a Symbol<'a>>>,
    pub source: Option<SourceLines>,
}

impl Listing<'_> {
    pub fn print(
        &mut self,
        function: &Function<'_>,
        instructions: &[Instruction],
        out: &mut impl Write,
    ) -> io::Result<()> {
        let starts_instruction = |address: &u64| {
            instructions
                .binary_search_by_key(address, Instruction::address)
                .is_ok()
        };
        let destinations = instructions.iter().filter_map(Instruction::branch_target);
        let destinations: BTreeSet<_> = destinations.filter(starts_instruction).collect();
        let labels = destinations
            .into_iter()
            .enumerate()
            .map(|(number, address)| {
                let label = match function.labels.get(&address) {
                    Some(names) => printable(names[0]),
                    None if self.symbols.is_some() => format!(".L{number}").into(),
                    None => format!(".L{address:x}").into(),
                };
                (address, label)
            });
        let labels = BTreeMap::from_iter(labels);

        writeln!(out)?;
        let mut program_counter = None;
        for instruction in instructions {
            let address = instruction.address();
            match (function.labels.get(&address), labels.get(&address)) {
                (Some(names), _) => names.iter().try_for_each(|name| print_symbol(name, out))?,
                (None, Some(label)) => writeln!(out, "{label}:")?,
                (None, None) => {}
            }
            if let Some(source) = &mut self.source {
                source.print(function.section, address, out)?;
            }
            // A branch's last operand is a count of words, which a label says better.
            let destination = instruction
                .branch_target()
                .and_then(|to| labels.get(&to).cloned());
            let operand = destination.or_else(|| {
                self.pointee(instruction, &mut program_counter)
                    .map(Cow::from)
            });
            let text = match operand.zip(instruction.text().rsplit_once(' ')) {
                Some((operand, (head, _))) => format!("{head} {operand}").into(),
                None => Cow::from(instruction.text()),
            };
            if self.symbols.is_some() {
                writeln!(out, "    {text}")?;
                continue;
            }
            write!(out, "    {text:<58} ; {address:06x}:")?;
            let bytes =
                &function.code[(address - function.address) as usize..][..instruction.size()];
            for word in bytes.chunks(4) {
                let value = word
                    .iter()
                    .rfold(0, |value, &byte| value << 8 | u32::from(byte));
                write!(out, " {value:0digits$x}", digits = word.len() * 2)?;
            }
            writeln!(out)?;
        }
        Ok(())
    }

    /// Code reaches functions and constants by adding a distance to the result of `s_getpc_b64`.
    /// This names what such an addition reaches. `pending` holds that register and its value.
    fn pointee(
        &self,
        instruction: &Instruction,
        pending: &mut Option<(String, u64)>,
    ) -> Option<String> {
        let symbols = self.symbols.as_ref()?;
        let (mnemonic, operands) = instruction.text().split_once(' ')?;
        if mnemonic == "s_getpc_b64" {
            let (low, _) = operands.strip_prefix("s[")?.split_once(':')?;
            *pending = Some((
                format!("s{low}, s{low}, 0x"),
                instruction.address().wrapping_add(4),
            ));
        }
        let is_sum = matches!(mnemonic, "s_add_u32" | "s_add_co_u32");
        let (start, base) =
            pending.take_if(|(start, _)| is_sum && operands.starts_with(&**start))?;
        let distance = u32::from_str_radix(&operands[start.len()..], 16).ok()? as i32;
        let address = base.wrapping_add_signed(distance.into());
        let nearest = symbols.range(..=address).next_back();
        let inside = nearest.map(|(start, symbol)| (symbol, address - start));
        Some(
            match inside.filter(|(symbol, offset)| *offset < symbol.size().max(1)) {
                Some((symbol, 0)) => format!("{}@pc", printable(symbol.name())),
                Some((symbol, offset)) => format!("{}@pc+{offset}", printable(symbol.name())),
                None => "unnamed@pc".into(),
            },
        )
    }
}

fn print_symbol(name: &str, out: &mut impl Write) -> io::Result<()> {
    let signature = names::signature(name);
    if signature != name {
        writeln!(out, "; {}", printable(&signature))?;
    }
    writeln!(out, "{}:", printable(name))
}
