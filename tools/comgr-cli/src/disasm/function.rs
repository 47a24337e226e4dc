//! Cuts a code object into functions.

use std::collections::{BTreeMap, HashMap};

use amdgpu_code_object::{CodeObject, CodeSection, Symbol, SymbolKind};
use anyhow::{Context, Result};
use comgr::{Instruction, TargetId, Workers};

/// What compilers put between functions: zeros, `s_nop 0` and `s_code_end`.
const PADDING: [u32; 3] = [0, 0xbf80_0000, 0xbf9f_0000];

/// Instructions that never go on to the next.
const ENDINGS: [&str; 4] = ["s_endpgm", "s_branch", "s_setpc_b64", "s_set_pc_i64"];

/// The code from one function's symbol to the next.
pub struct Function<'a> {
    pub section: usize,
    pub address: u64,
    pub code: &'a [u8],
    /// Whether a variable's symbol starts it.
    pub is_data: bool,
    /// The symbols in it, its own included, by address.
    pub labels: BTreeMap<u64, Vec<&'a str>>,
}

pub fn functions<'a>(
    object: &CodeObject<'a>,
    symbols: &'a [Symbol<'a>],
) -> Result<Vec<Function<'a>>> {
    let mut by_section = HashMap::<_, Vec<_>>::new();
    for symbol in symbols.iter().filter(|symbol| !symbol.name().is_empty()) {
        by_section
            .entry(symbol.section_index())
            .or_default()
            .push(symbol);
    }
    let sections = object.code_sections()?.into_iter();
    let split = |section: CodeSection<'a>| {
        split(
            section,
            &by_section
                .remove(&Some(section.index()))
                .unwrap_or_default(),
        )
    };
    Ok(sections.flat_map(split).collect())
}

/// Cuts a section at each function's symbol, where an instruction is sure to start, and around each
/// variable.
fn split<'a>(section: CodeSection<'a>, symbols: &[&'a Symbol<'a>]) -> Vec<Function<'a>> {
    let (base, bytes) = (section.address(), section.bytes());
    let addresses = base..base + bytes.len() as u64;
    let mut labels = BTreeMap::<_, Vec<_>>::new();
    let mut sizes = BTreeMap::from([(base, (0, false))]);
    for symbol in symbols
        .iter()
        .filter(|symbol| addresses.contains(&symbol.value()))
    {
        labels
            .entry(symbol.value())
            .or_default()
            .push(symbol.name());
        let (start, size) = (symbol.value(), symbol.size());
        if symbol.kind() == SymbolKind::Function {
            sizes.insert(start, (size, false));
        } else if symbol.kind() == SymbolKind::Object && size > 0 {
            sizes.insert(start, (size, true));
            if let Some(end) = start
                .checked_add(size)
                .filter(|end| addresses.contains(end))
            {
                sizes.entry(end).or_insert((0, false));
            }
        }
    }

    let mut functions = Vec::new();
    let mut rest = bytes;
    for (address, (size, is_data)) in sizes.into_iter().rev() {
        let code;
        (rest, code) = rest.split_at((address - base) as usize);
        let code = without_padding(code, size);
        let labels = labels.split_off(&address);
        if !code.is_empty() {
            functions.push(Function {
                section: section.index(),
                address,
                code,
                is_data,
                labels,
            });
        }
    }
    functions.reverse();
    functions
}

/// Trims the padding after a function. Cutting at its stated `size` would lose any functions
/// without symbols that follow it.
fn without_padding(code: &[u8], size: u64) -> &[u8] {
    let mut kept = code;
    while let Some((before, last)) = kept.split_last_chunk()
        && before.len() as u64 >= size
        && PADDING.contains(&u32::from_le_bytes(*last))
    {
        kept = before;
    }
    // Past the stated size, a word of zeros may be half of the last instruction.
    if kept.len() as u64 > size && code[kept.len()..].starts_with(&[0; 4]) {
        return &code[..kept.len() + 4];
    }
    kept
}

impl Function<'_> {
    /// Its instructions, and the address from which they could not be decoded, if any.
    ///
    /// Nothing tells where the next instruction starts after one that is unknown, so all the rest
    /// is given as data. That is no fault if no instruction leads there.
    pub fn decode(
        &self,
        workers: &Workers,
        target: &TargetId,
    ) -> Result<(Vec<Instruction>, Option<u64>)> {
        if self.is_data {
            return Ok((self.data_from(self.address).collect(), None));
        }
        let mut all = (workers.disassemble(target, self.code, self.address))
            .with_context(|| format!("cannot disassemble the code at {:#x}", self.address))?;
        // These zeros were kept in case they ended an instruction.
        all.pop_if(|last| self.code[(last.address() - self.address) as usize..] == [0; 4]);
        let Some(count) = all.iter().position(|it| !it.is_decoded()) else {
            return Ok((all, None));
        };
        let address = all[count].address();
        all.truncate(count);
        let ends = |last: &Instruction| ENDINGS.iter().any(|it| last.text().starts_with(it));
        let end = self.address + self.code.len() as u64;
        let mut destinations = all.iter().filter_map(Instruction::branch_target);
        let is_reached =
            !all.last().is_some_and(ends) || destinations.any(|to| (address..end).contains(&to));
        all.extend(self.data_from(address));
        Ok((all, is_reached.then_some(address)))
    }

    fn data_from(&self, address: u64) -> impl Iterator<Item = Instruction> {
        let words = self.code[(address - self.address) as usize..].chunks(4);
        words.zip((address..).step_by(4)).map(|(bytes, address)| {
            let text = match bytes.first_chunk() {
                Some(&word) => format!(".long {:#010x}", u32::from_le_bytes(word)),
                None => format!(
                    ".byte {}",
                    Vec::from_iter(bytes.iter().map(|it| format!("{it:#04x}"))).join(", ")
                ),
            };
            Instruction::new(address, bytes.len(), text, None)
        })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.labels
            .get(&self.address)
            .into_iter()
            .flatten()
            .copied()
    }

    /// Whether it runs with 64 lanes. `lanes` is the wavefront size of each kernel, by name.
    pub fn is_wave64(&self, lanes: &HashMap<&str, u32>, instructions: &[Instruction]) -> bool {
        // A function has the wavefront size of the kernels that call it.
        let shared = || {
            lanes
                .values()
                .min()
                .filter(|&least| Some(least) == lanes.values().max())
        };
        // Failing that, its scalar instructions tell: with 32 lanes they use only `exec_lo`.
        let has_wide_mask = |instruction: &Instruction| {
            let mut words = instruction.text().split([' ', ',']);
            words.any(|word| matches!(word, "exec" | "vcc") || word.ends_with("saveexec_b64"))
        };
        match self
            .names()
            .find_map(|name| lanes.get(name))
            .or_else(shared)
        {
            Some(&lanes) => lanes == 64,
            None => instructions.iter().any(has_wide_mask),
        }
    }
}
