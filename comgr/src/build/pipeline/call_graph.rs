//! Which functions of some relocatable objects can reach which, as their relocations tell.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use amdgpu_code_object::{Binding, CodeObject, Symbol, SymbolKind};
use object::LittleEndian as LE;
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader as _, SectionHeader as _};

use super::modes::{MODES_SYMBOL, Modes};

/// An object, one of its sections, and an offset in that.
type Place = (usize, usize, u64);

/// A function or a variable. A variable leads on to the functions whose addresses it holds.
pub(super) struct Node<'a> {
    pub(super) object: usize,
    pub(super) name: String,
    /// Empty for a variable.
    pub(super) code: &'a [u8],
    /// Its stack frame in bytes, if its object's `.stack_sizes` has it.
    pub(super) frame: Option<u64>,
    refers_to: BTreeSet<Place>,
}

#[derive(Default)]
pub(super) struct CallGraph<'a> {
    nodes: BTreeMap<Place, Node<'a>>,
    /// The definition that the linker takes for each global name.
    globals: HashMap<String, Place>,
    modes: Vec<Option<Modes>>,
}

impl<'a> CallGraph<'a> {
    pub(super) fn new(objects: impl Iterator<Item = &'a CodeObject<'a>>) -> Self {
        let mut graph = Self::default();
        let objects: Vec<_> = (objects.map(|o| (o, o.symbols().unwrap_or_default()))).collect();
        for (index, (object, symbols)) in objects.iter().enumerate() {
            graph.add_nodes(index, object, symbols);
        }
        for binding in [Binding::Global, Binding::Weak] {
            for (index, (_, symbols)) in objects.iter().enumerate() {
                for symbol in symbols.iter().filter(|symbol| symbol.binding() == binding) {
                    if let Some(place) = place_of(index, symbol) {
                        graph.globals.entry(symbol.name().into()).or_insert(place);
                    }
                }
            }
        }
        for (index, (object, _)) in objects.iter().enumerate() {
            graph.add_references(index, object.bytes());
        }
        graph
    }

    fn add_nodes(&mut self, index: usize, object: &CodeObject<'a>, symbols: &[Symbol<'a>]) {
        let marks = symbols.iter().filter(|s| s.name() == MODES_SYMBOL);
        let marks: BTreeSet<_> = marks.map(|mark| Modes::from_bits(mark.value())).collect();
        (self.modes).push(marks.first().copied().filter(|_| marks.len() == 1));

        let sections = object.code_sections().unwrap_or_default();
        let sections: HashMap<_, _> = sections.iter().map(|s| (s.index(), s.bytes())).collect();
        // A local label without a type is a branch target within a function.
        let starts_node = |symbol: &&Symbol<'_>| match symbol.kind() {
            SymbolKind::Function | SymbolKind::Object => true,
            _ => symbol.binding() != Binding::Local,
        };
        let starts: BTreeMap<_, _> = (symbols.iter().filter(starts_node))
            .filter_map(|symbol| Some((place_of(index, symbol)?, symbol)))
            .collect();
        for (&place @ (_, section, start), symbol) in &starts {
            // Assembly need not give sizes.
            let next = starts.range(place..=(index, section, u64::MAX)).nth(1);
            let end = match symbol.size() {
                0 => next.map_or(u64::MAX, |(next, _)| next.2),
                size => start.saturating_add(size),
            };
            let code = (sections.get(&section))
                .filter(|_| symbol.kind() != SymbolKind::Object)
                .and_then(|all| all.get(start as usize..all.len().min(end as usize)));
            let node = Node {
                object: index,
                name: symbol.name().into(),
                code: code.unwrap_or_default(),
                frame: None,
                refers_to: BTreeSet::new(),
            };
            self.nodes.insert(place, node);
        }
    }

    /// Gives up on damaged tables, which the linker then reports.
    fn add_references(&mut self, index: usize, bytes: &[u8]) -> Option<()> {
        let sections = FileHeader64::<LE>::parse(bytes).ok()?;
        let sections = sections.sections(LE, bytes).ok()?;
        let symbols = sections.symbols(LE, bytes, elf::SHT_SYMTAB).ok()?;
        for table in sections.iter() {
            let Some((relocations, _)) = table.rela(LE, bytes).ok()? else {
                continue;
            };
            let from = table.info_link(LE);
            let section = sections.section(from).ok()?;
            let is_frames = sections.section_name(LE, section).ok()? == b".stack_sizes";
            for relocation in relocations {
                let Some(to) = self.target(index, relocation, &symbols, is_frames) else {
                    continue;
                };
                let at = relocation.r_offset.get(LE);
                if is_frames {
                    // An entry is a function's address, and then its frame's size.
                    let entry = section.data(LE, bytes).ok()?.get(at as usize..)?;
                    let frame = object::Bytes(entry.get(8..)?).read_uleb128().ok()?;
                    self.nodes.get_mut(&to)?.frame = Some(frame);
                } else if let Some(from) = self.containing((index, from.0, at)) {
                    self.nodes.get_mut(&from)?.refers_to.insert(to);
                }
            }
        }
        Some(())
    }

    /// The node that a relocation points into: the object's `own`, or the one that is linked.
    fn target(
        &self,
        index: usize,
        relocation: &elf::Rela64<LE>,
        symbols: &object::read::elf::SymbolTable<'_, FileHeader64<LE>>,
        own: bool,
    ) -> Option<Place> {
        const REL32_LO: u32 = 10;
        const REL32_HI: u32 = 11;
        let number = object::SymbolIndex(relocation.r_sym(LE, false) as usize);
        let symbol = symbols.symbol(number).ok()?;
        if symbol.st_bind() != elf::STB_LOCAL && !own {
            let name = symbols.symbol_name(LE, symbol).ok()?;
            return self.globals.get(str::from_utf8(name).ok()?).copied();
        }
        // The addend also makes up for the distance from the `s_getpc` before it.
        let bias = match relocation.r_type(LE, false).0 {
            REL32_LO => 4,
            REL32_HI => return None,
            _ => 0,
        };
        let section = symbols.symbol_section(LE, symbol, number).ok()??;
        let offset = (symbol.st_value.get(LE)).checked_add_signed(relocation.r_addend.get(LE))?;
        self.containing((index, section.0, offset.checked_sub(bias)?))
    }

    fn containing(&self, place @ (object, section, _): Place) -> Option<Place> {
        let (start, _) = self.nodes.range((object, section, 0)..=place).next_back()?;
        Some(*start)
    }

    pub(super) fn has_calls_between_objects(&self) -> bool {
        let leaves = |node: &Node<'_>| node.refers_to.iter().any(|to| to.0 != node.object);
        self.nodes.values().any(leaves)
    }

    pub(super) fn named(&self, name: &str) -> Option<Place> {
        self.globals.get(name).copied()
    }

    /// The modes of an object that we compiled.
    pub(super) fn modes(&self, object: usize) -> Option<Modes> {
        self.modes[object]
    }

    /// Every node that `start` can reach, and the deepest stack that its calls need, ignoring
    /// recursion and unknown frames.
    pub(super) fn reach(&self, start: Place) -> (Vec<&Node<'a>>, u64) {
        let mut depths = BTreeMap::new();
        let stack = self.depth(start, &mut depths);
        let reached = depths.keys().filter_map(|place| self.nodes.get(place));
        (reached.collect(), stack)
    }

    fn depth(&self, place: Place, known: &mut BTreeMap<Place, u64>) -> u64 {
        let (None, Some(node)) = (known.get(&place), self.nodes.get(&place)) else {
            return known.get(&place).copied().unwrap_or(0);
        };
        known.insert(place, 0);
        let below = node.refers_to.iter().map(|&to| self.depth(to, known)).max();
        let depth = node.frame.unwrap_or(0).saturating_add(below.unwrap_or(0));
        known.insert(place, depth);
        depth
    }
}

fn place_of(object: usize, symbol: &Symbol<'_>) -> Option<Place> {
    Some((object, symbol.section_index()?, symbol.value()))
}
