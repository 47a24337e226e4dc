//! Decoded instructions, kept by the page, and the loop that runs them.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use crate::failure::{Step, Stop};
use crate::isa::{self, Action, Flow, Line};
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
const CACHED_BLOCKS: usize = 1024;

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
struct Block {
    addresses: Range<u64>,
    mode: Mode,
    /// Those of every instruction, in order.
    actions: Vec<Action>,
    instructions: Vec<Instruction>,
}

#[derive(Debug)]
pub struct Instruction {
    pub address: u64,
    pub text: Arc<str>,
    pub flows: Vec<Flow>,
    registers: Registers,
    /// Its part of the block's.
    actions: Range<usize>,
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
    fn block(&mut self, target: Target, wave: &Wave, memory: &Memory<'_>) -> Step<Arc<Block>> {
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
            if !meaning.actions.is_empty()
                && let Some((first, index)) = previous.replace((line, instructions.len()))
                && !mode.is_observed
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
                registers,
                actions: actions.len()..actions.len() + meaning.actions.len(),
            });
            actions.extend(meaning.actions);
            (address, offset) = (address + *size as u64, offset + size);
            if meaning.ends_block || instructions.len() == MOST_BLOCK_INSTRUCTIONS {
                break;
            }
        }
        Block {
            addresses: start..address,
            mode,
            actions,
            instructions,
        }
    }
}

/// Runs the waves of one launch on one thread, for one quantum.
#[derive(Debug)]
pub struct Runner<'a> {
    pub memory: Memory<'a>,
    target: Target,
    /// By a hash of the start.
    cache: Box<[Option<Checked>; CACHED_BLOCKS]>,
}

/// A block, and whether it keeps to the registers that the launch reserves.
type Checked = (Arc<Block>, bool);

impl<'a> Runner<'a> {
    pub fn new(target: Target, memory: Memory<'a>) -> Self {
        Self {
            memory,
            target,
            cache: Box::new([const { None }; CACHED_BLOCKS]),
        }
    }

    /// Runs a wave until it stops, or the count of what is `executed` has reached `until`. A
    /// failure leaves the program counter at the instruction that failed.
    pub fn run(&mut self, wave: &mut Wave, executed: &mut u64, until: u64) -> Step {
        let memory = &mut self.memory;
        while *executed < until {
            let (block, fits) = match &mut self.cache[wave.pc as usize / 4 % CACHED_BLOCKS] {
                Some(hit) if (hit.0.addresses.start, hit.0.mode) == (wave.pc, wave.mode) => hit,
                slot => slot.insert(look_up(self.target, wave, memory)?),
            };
            *executed += block.instructions.len() as u64;
            wave.pc = block.addresses.end;
            if *fits && !block.mode.is_observed {
                block.run(wave, memory)?;
            } else {
                block.step_through(wave, memory)?;
            }
        }
        Ok(())
    }
}

/// The block that a wave runs next.
#[inline(never)]
fn look_up(target: Target, wave: &Wave, memory: &Memory<'_>) -> Step<Checked> {
    let block = Code::lock().block(target, wave, memory)?;
    let fits = (block.instructions.iter()).all(|it| it.registers.fit_in(&wave.reserved));
    Ok((block, fits))
}

impl Block {
    #[inline(always)]
    fn run(&self, wave: &mut Wave, memory: &mut Memory<'_>) -> Step {
        let mut actions = self.actions.iter();
        let outcome = actions.try_for_each(|action| action(wave, memory));
        if let Err(Stop::Failed(_)) = outcome {
            let done = self.actions.len() - actions.len();
            let failed = self
                .instructions
                .partition_point(|it| it.actions.end < done);
            wave.pc = self.instructions[failed].address;
        }
        outcome
    }

    #[inline(never)]
    fn step_through(&self, wave: &mut Wave, memory: &mut Memory<'_>) -> Step {
        for instruction in &self.instructions {
            let outcome = self.step(instruction, wave, memory);
            if let Err(Stop::Failed(_)) = outcome {
                wave.pc = instruction.address;
            }
            outcome?;
        }
        Ok(())
    }

    fn step(&self, instruction: &Instruction, wave: &mut Wave, memory: &mut Memory<'_>) -> Step {
        if !instruction.registers.fit_in(&wave.reserved) {
            return Err(isa::out_of_registers(wave));
        } else if let Some(observer) = &mut memory.local.observer {
            observer.before(instruction, wave)?;
        }
        let mut actions = self.actions[instruction.actions.clone()].iter();
        let outcome = actions.try_for_each(|action| action(wave, memory));
        if let Some(observer) = &mut memory.local.observer
            && !matches!(outcome, Err(Stop::Failed(_)))
        {
            observer.after(instruction, wave)?;
        }
        outcome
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
