//! Decoded instructions, kept by the page.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use crate::checker::{Counting, Effects};
use crate::failure::{Step, Stop};
use crate::isa::{self, Action, File, Flow, Line, Rule};
use crate::llvm::Llvm;
use crate::memory::Memory;
use crate::mode::Mode;
use crate::target::Target;
use crate::wave::{Registers, Wave};

const PAGE_BYTES: usize = 4096;
/// How far an instruction that starts in a page can reach past it.
const OVERHANG_BYTES: usize = 16;
/// Past this much code, all is forgotten: decoded, it takes a hundred times the room.
const MOST_PAGES: usize = 1024;
/// A jump into a block makes another, so this bounds how much is decoded twice.
const MOST_BLOCK_INSTRUCTIONS: usize = 128;

/// All the code that the process has run.
#[derive(Debug, Default)]
pub struct Code {
    pub llvm: Llvm,
    pages: HashMap<(Target, u64), Page>,
    quantum: u64,
}

#[derive(Debug, Default)]
struct Page {
    /// What was decoded. Other code may be loaded at the same address between two quanta.
    bytes: Vec<u8>,
    compared_in_quantum: u64,
    /// The size and text of each instruction, by the word that it starts at.
    lines: Vec<Option<(usize, Arc<str>)>>,
    blocks: HashMap<(u64, Mode), Arc<Block>>,
}

/// Instructions that run one after another. Only the last may branch, wait or change the mode.
pub struct Block {
    pub addresses: Range<u64>,
    pub mode: Mode,
    /// Those of every instruction, in order.
    pub actions: Vec<Action>,
    pub instructions: Vec<Instruction>,
    /// For the checker, as is the number of instructions up to each load and to the end.
    pub effects: Effects,
    pub pauses: Vec<usize>,
}

#[derive(Debug)]
pub struct Instruction {
    pub address: u64,
    pub text: Arc<str>,
    pub flows: Vec<Flow>,
    /// For the checker.
    pub effects: Effects,
    pub counting: Counting,
    pub registers: Registers,
    /// Its part of the block's.
    pub actions: Range<usize>,
}

impl Code {
    pub fn lock() -> MutexGuard<'static, Self> {
        static CODE: LazyLock<Mutex<Code>> = LazyLock::new(Mutex::default);
        CODE.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn begin_quantum(&mut self) {
        self.quantum += 1;
        if self.pages.len() > MOST_PAGES {
            self.pages.clear();
        }
    }

    /// The block that a wave runs next.
    pub fn block(&mut self, target: Target, wave: &Wave, memory: &Memory<'_>) -> Step<Arc<Block>> {
        if !wave.pc.is_multiple_of(4) {
            return Err(Stop::illegal("a jump to an address that is not aligned"));
        }
        let (start, offset) = split(wave.pc);
        let page = self.pages.entry((target, start)).or_default();
        if page.compared_in_quantum != self.quantum {
            page.refresh(start, memory)?;
            page.compared_in_quantum = self.quantum;
        }
        if let Some(block) = page.blocks.get(&(wave.pc, wave.mode)) {
            return Ok(block.clone());
        } else if page.lines[offset / 4].is_none() {
            page.disassemble(&mut self.llvm, target, offset)?;
        }
        let block = Arc::new(page.decode(target, wave.pc, wave.mode));
        page.blocks.insert((wave.pc, wave.mode), block.clone());
        Ok(block)
    }

    pub fn text(&self, target: Target, pc: u64) -> Option<&str> {
        let (start, offset) = split(pc);
        let page = self.pages.get(&(target, start))?;
        Some(&page.lines.get(offset / 4)?.as_ref()?.1)
    }
}

impl Page {
    fn refresh(&mut self, start: u64, memory: &Memory<'_>) -> Step {
        let mut bytes = [0; PAGE_BYTES + OVERHANG_BYTES];
        let (own, overhang) = bytes.split_at_mut(PAGE_BYTES);
        memory.fetch(start, own)?;
        // There may be no next page, and then no instruction reaches into it.
        let _ = memory.fetch(start + PAGE_BYTES as u64, overhang);
        if self.bytes != bytes {
            *self = Self {
                bytes: bytes.to_vec(),
                lines: vec![None; PAGE_BYTES / 4],
                ..Self::default()
            };
        }
        Ok(())
    }

    fn disassemble(&mut self, llvm: &mut Llvm, target: Target, mut offset: usize) -> Step {
        let lines = llvm.disassemble(target, &self.bytes[offset..]);
        for (size, text) in lines.map_err(|error| Stop::illegal(format!("{error:#}")))? {
            let Some(slot @ None) = self.lines.get_mut(offset / 4) else {
                break;
            };
            *slot = Some((size, text.into()));
            offset += size;
        }
        Ok(())
    }

    fn decode(&self, target: Target, start: u64, mode: Mode) -> Block {
        let (mut address, mut offset) = (start, split(start).1);
        let (mut actions, mut instructions) = (Vec::new(), Vec::<Instruction>::new());
        // For the checker, a block uses vector registers under one EXEC.
        let (mut effects, mut pauses, mut changes_exec) = (Effects::default(), Vec::new(), false);
        // The last instruction that does anything, and its place.
        let mut previous: Option<(Line<'_>, usize)> = None;
        while let Some(Some((size, text))) = self.lines.get(offset / 4) {
            let bytes = &self.bytes[offset..][..*size];
            let line = Line {
                address,
                bytes,
                text,
            };
            let (mut meaning, registers) = isa::decode(target, mode, line);
            let (mut own_effects, mut counting) = Default::default();
            if mode.is_checked {
                let uses = meaning
                    .flows
                    .iter()
                    .flat_map(|it| it.from.iter().chain(&it.to));
                if changes_exec && uses.clone().any(|it| it.file == File::Vector) {
                    break;
                }
                let mut results = meaning.flows.iter().flat_map(|it| &it.to);
                counting = Counting::new(target, text, results.clone().any(|it| it.count > 0));
                changes_exec |= results.any(|it| it.holds_exec());
                for effects in [&mut effects, &mut own_effects] {
                    effects.add(&meaning.flows, target.rows());
                }
                let loads = meaning.flows.iter().any(|it| it.rule == Rule::Loads);
                pauses.extend(loads.then_some(instructions.len() + 1));
            }
            if !meaning.actions.is_empty()
                && let Some((first, index)) = previous.replace((line, instructions.len()))
                && !(mode.is_checked || mode.is_traced)
                && let Some(both) = isa::fuse(target, mode, first, line)
            {
                // The second does the work of both.
                let end = instructions[index].actions.start;
                (instructions[index..].iter_mut()).for_each(|it| it.actions = end..end);
                actions.truncate(end);
                meaning.actions = both;
            }
            instructions.push(Instruction {
                address,
                text: text.clone(),
                flows: meaning.flows,
                effects: own_effects,
                counting,
                registers,
                actions: actions.len()..actions.len() + meaning.actions.len(),
            });
            actions.extend(meaning.actions);
            (address, offset) = (address + *size as u64, offset + size);
            if meaning.ends_block || instructions.len() == MOST_BLOCK_INSTRUCTIONS {
                break;
            }
        }
        pauses.push(instructions.len());
        pauses.dedup();
        Block {
            effects,
            pauses,
            addresses: start..address,
            mode,
            actions,
            instructions,
        }
    }
}

impl fmt::Debug for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.instructions.fmt(f)
    }
}

/// The start of the page, and the offset in it.
fn split(address: u64) -> (u64, usize) {
    let offset = address as usize % PAGE_BYTES;
    (address - offset as u64, offset)
}
