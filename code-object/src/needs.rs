//! What a kernel needs of its launcher that the metadata does not say, read from its machine code.
//!
//! Nothing is decoded in full. The code is searched for a few exact words, and what is found in one
//! function counts for all that refer to it.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap, HashSet};

use object::LittleEndian as LE;

use crate::relocation::Relocation;
use crate::{
    ArgumentKind, Binding, CodeObject, CodeSection, Family, Result, Symbol, SymbolKind, TargetId,
};

const POINTER_SIZE: u64 = 8;

/// What a kernel does, itself or in the functions that it names, from
/// [`CodeObject::kernel_needs`]. It leaves out functions whose address the kernel is passed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    hardware_barrier: bool,
    software_barrier: bool,
    managed_variable: Option<String>,
    variables: bool,
}

impl Needs {
    /// Whether it waits for its whole grid, as `grid_group::sync` does, and so needs a cooperative
    /// launch. Many more kernels declare `hidden_multigrid_sync_arg`.
    pub fn grid_sync(&self) -> bool {
        self.hardware_barrier || self.software_barrier
    }

    /// Whether it does so on `gpu` with the hardware's barrier (GWS), which another kernel must set
    /// up. The device library counts in memory on CDNA 3 and 4, and from gfx11 on.
    pub fn hardware_barrier(&self, gpu: &TargetId) -> bool {
        let counts_in_memory = matches!(gpu.family(), Some(Family::Cdna3 | Family::Cdna4))
            || gpu.generation() >= Some(11);
        // Code that is not optimised has both kinds.
        self.hardware_barrier && !(self.software_barrier && counts_in_memory)
    }

    /// The symbol of a `__managed__` variable that it uses. That is a pointer, which a loader must
    /// set to a copy of the symbol that has `.managed` added to the name.
    pub fn managed_variable(&self) -> Option<&str> {
        self.managed_variable.as_deref()
    }

    /// Whether it uses a variable in which a program could have stored a pointer.
    pub fn variables(&self) -> bool {
        self.variables
    }
}

pub(crate) fn of_kernels(object: &CodeObject<'_>) -> Result<HashMap<String, Needs>> {
    let (symbols, imports) = (object.symbols()?, object.dynamic_symbols()?);
    let (mut links, mut variables) = (Vec::new(), Vec::new());
    for relocation in Relocation::all(&object.elf)? {
        let from = relocation.entry.r_offset.get(LE);
        let index = (relocation.symbol as usize).checked_sub(1);
        match index.and_then(|index| imports.get(index)) {
            Some(symbol) if !symbol.is_defined() => variables.push(from),
            symbol => {
                let addend = relocation.entry.r_addend.get(LE);
                let base = symbol.map_or(0, Symbol::value);
                links.push((from, base.wrapping_add_signed(addend)));
            }
        }
    }
    let slots = links.iter().map(|link| link.0).chain(variables.clone());
    let mut graph = Graph::new(&symbols, slots);
    variables.extend(symbols.iter().filter(is_variable).map(Symbol::value));

    let mut found = Found::default();
    let words = Words::of(object.target().generation().unwrap_or(u32::MAX));
    for section in object.code_sections()? {
        words.search(&section, &mut found);
    }
    graph.link(links.into_iter().chain(found.references));

    let names = symbols.iter().map(Symbol::name);
    let managed = HashSet::<_>::from_iter(names.filter_map(|it| it.strip_suffix(".managed")));
    let managed = symbols.iter().filter(|it| managed.contains(it.name()));
    let managed = graph.users(managed.map(|it| (it.value(), it.name())));
    let [variables, hardware, software] =
        [variables, found.hardware_barriers, found.software_barriers]
            .map(|places| graph.users(places.into_iter().map(|place| (place, ()))));
    // A barrier that a program wrote for itself is on memory of its own, and needs no argument.
    let mut declaring = HashSet::new();
    if !software.is_empty() {
        for kernel in object.metadata()?.kernels() {
            let mut kinds = kernel.hidden_arguments().map(|argument| argument.kind());
            if kinds.any(|kind| kind == ArgumentKind::HiddenMultigridSyncArg) {
                declaring.insert(kernel.symbol().to_owned());
            }
        }
    }

    let functions = symbols
        .iter()
        .filter(|it| it.kind() == SymbolKind::Function);
    let needs = functions.filter_map(|function| {
        let (at, symbol) = (function.value(), format!("{}.kd", function.name()));
        let needs = Needs {
            hardware_barrier: hardware.contains_key(&at),
            software_barrier: software.contains_key(&at) && declaring.contains(&symbol),
            managed_variable: managed.get(&at).map(|&name| name.into()),
            variables: variables.contains_key(&at),
        };
        (needs != Needs::default()).then_some((symbol, needs))
    });
    Ok(needs.collect())
}

/// The host can write an exported variable even if kernels cannot.
fn is_variable(symbol: &&Symbol<'_>) -> bool {
    symbol.kind() == SymbolKind::Object
        && symbol.size() >= POINTER_SIZE
        && (symbol.is_writable() || symbol.binding() != Binding::Local)
        && !symbol.name().ends_with(".kd")
}

/// The addresses of the instructions that matter.
#[derive(Default)]
struct Found {
    /// Each place that computes an address, and that address.
    references: Vec<(u64, u64)>,
    hardware_barriers: Vec<u64>,
    software_barriers: Vec<u64>,
}

/// A generation's encodings of some instructions.
struct Words {
    /// `s_getpc_b64 s[0:1]`
    get_pc: u32,
    /// `s_sleep 1`
    sleep: u32,
    /// The first word of `ds_gws_barrier`.
    gws_barrier: Option<u32>,
}

impl Words {
    /// A scalar instruction's destination register.
    const DESTINATION: u32 = 0x007f_0000;
    /// How many words from its `s_sleep` the rest of the software barrier is looked for.
    const BARRIER_SPAN: usize = 256;

    fn of(generation: u32) -> Self {
        let (get_pc, sleep, gws_barrier) = match generation {
            8 | 9 => (0xbe80_1c00, 0xbf8e_0001, Some(0xd93b_0000)),
            ..=10 => (0xbe80_1f00, 0xbf8e_0001, Some(0xd876_0000)),
            11 => (0xbe80_4700, 0xbf83_0001, Some(0xd876_0000)),
            _ => (0xbe80_4700, 0xbf83_0001, None),
        };
        Self {
            get_pc,
            sleep,
            gws_barrier,
        }
    }

    fn search(&self, section: &CodeSection<'_>, found: &mut Found) {
        let (code, _) = section.bytes().as_chunks::<4>();
        for (index, &word) in code.iter().enumerate() {
            let (word, at) = (
                u32::from_le_bytes(word),
                section.address() + 4 * index as u64,
            );
            if word & !Self::DESTINATION == self.get_pc {
                let offset = Self::added_to(word & Self::DESTINATION, &code[index + 1..]);
                let target = offset.map(|offset| (at + 4).wrapping_add_signed(offset.into()));
                found.references.extend(target.map(|target| (at, target)));
            } else if Some(word) == self.gws_barrier {
                found.hardware_barriers.push(at);
            } else if word == self.sleep {
                // The device library's barrier counts arrivals in the low half of a word.
                let near = &code[index.saturating_sub(Self::BARRIER_SPAN)..];
                let near = &near[..near.len().min(2 * Self::BARRIER_SPAN)];
                let has = |literal: u32| near.contains(&literal.to_le_bytes());
                if has(0x1_0000) && (has(0xffff) || has(0xffff_0000)) {
                    found.software_barriers.push(at);
                }
            }
        }
    }

    /// The literal that one of the first instructions of `code` adds to a scalar register.
    fn added_to(destination: u32, code: &[[u8; 4]]) -> Option<i32> {
        // A SOP2 instruction whose second operand is a literal, of 32 bits or of 64.
        let wanted = 0x8000_fe00 | destination | destination >> 16;
        let is_sum = |pair: &&[[u8; 4]]| u32::from_le_bytes(pair[0]) & 0xc07f_feff == wanted;
        let pair = code.windows(2).take(4).find(is_sum)?;
        Some(i32::from_le_bytes(pair[1]))
    }
}

/// Which parts of an executable refer to which. A part is a symbol, a slot of the global offset
/// table, or a gap between those, and goes by its first address.
struct Graph {
    starts: BTreeSet<u64>,
    referrers: HashMap<u64, Vec<u64>>,
}

impl Graph {
    fn new(symbols: &[Symbol<'_>], slots: impl Iterator<Item = u64>) -> Self {
        let sized = symbols.iter().filter(|symbol| symbol.size() > 0);
        let firsts = HashSet::<_>::from_iter(sized.clone().map(Symbol::value));
        let ends = sized.map(|symbol| symbol.value().saturating_add(symbol.size()));
        let mut graph = Self {
            starts: firsts.iter().copied().chain(ends).collect(),
            referrers: HashMap::new(),
        };
        let loose = Vec::from_iter(slots.filter(|&slot| !firsts.contains(&graph.part(slot))));
        let bounds = |slot: u64| [slot, slot.saturating_add(POINTER_SIZE)];
        graph.starts.extend(loose.into_iter().flat_map(bounds));
        graph
    }

    fn part(&self, address: u64) -> u64 {
        *self.starts.range(..=address).next_back().unwrap_or(&0)
    }

    fn link(&mut self, references: impl Iterator<Item = (u64, u64)>) {
        for (from, to) in references {
            let (from, to) = (self.part(from), self.part(to));
            self.referrers.entry(to).or_default().push(from);
        }
    }

    /// Each part that leads to one of these addresses, with that one's label.
    fn users<T: Copy>(&self, places: impl Iterator<Item = (u64, T)>) -> HashMap<u64, T> {
        let mut unvisited = Vec::from_iter(places.map(|(at, label)| (self.part(at), label)));
        let mut users = HashMap::new();
        while let Some((part, label)) = unvisited.pop() {
            if let Entry::Vacant(entry) = users.entry(part) {
                entry.insert(label);
                let referrers = self.referrers.get(&part).into_iter().flatten();
                unvisited.extend(referrers.map(|&referrer| (referrer, label)));
            }
        }
        users
    }
}
