//! Decoded instructions, kept by the page, and the loop that runs them.

use std::collections::HashMap;

use crate::failure::{Step, Stop};
use crate::isa::{Context, Instruction};
use crate::llvm::Llvm;
use crate::target::Target;
use crate::wave::Wave;

const PAGE_BYTES: usize = 4096;
/// How far an instruction that starts in a page can reach past it.
const OVERHANG_BYTES: usize = 16;
/// Past this much code, all is forgotten: decoded, it takes a hundred times the room.
const MOST_PAGES: usize = 1024;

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
    /// By the word that each starts at.
    instructions: Vec<Option<Instruction>>,
}

impl Code {
    pub fn begin_quantum(&mut self) {
        self.quantum += 1;
        if self.pages.len() > MOST_PAGES {
            self.pages.clear();
        }
    }

    /// Runs a wave until it stops, or no instructions are `left`. A failure leaves the program
    /// counter at the instruction that failed.
    pub fn run(
        &mut self,
        target: Target,
        wave: &mut Wave,
        context: &mut Context<'_>,
        left: &mut u64,
    ) -> Step {
        while *left > 0 {
            let (start, _) = split(wave.pc);
            let page = self.fetch(target, wave.pc, context)?;
            // Rotating puts a misaligned address out of range.
            let slot = |pc: u64| page.get(pc.wrapping_sub(start).rotate_right(2) as usize);
            while let Some(Some(instruction)) = slot(wave.pc)
                && *left > 0
            {
                *left -= 1;
                instruction.execute(wave, context)?;
            }
        }
        Ok(())
    }

    /// The instructions of the page around `pc`, of which the one at `pc` is decoded.
    fn fetch(
        &mut self,
        target: Target,
        pc: u64,
        context: &mut Context<'_>,
    ) -> Step<&[Option<Instruction>]> {
        if !pc.is_multiple_of(4) {
            return Err(Stop::illegal("a jump to an address that is not aligned"));
        }
        let (start, offset) = split(pc);
        let page = self.pages.entry((target, start)).or_default();
        if page.compared_in_quantum != self.quantum {
            let mut bytes = [0; PAGE_BYTES + OVERHANG_BYTES];
            let (own, overhang) = bytes.split_at_mut(PAGE_BYTES);
            context.memory.read(start, own)?;
            // There may be no next page, and then no instruction reaches into it.
            let _ = context.memory.read(start + PAGE_BYTES as u64, overhang);
            if page.bytes != bytes {
                page.bytes = bytes.to_vec();
                page.instructions = (0..PAGE_BYTES / 4).map(|_| None).collect();
            }
            page.compared_in_quantum = self.quantum;
        }
        if page.instructions[offset / 4].is_none() {
            let lines = self.llvm.disassemble(target, &page.bytes[offset..]);
            let lines = lines.map_err(|error| Stop::illegal(format!("{error:#}")))?;
            let mut at = offset;
            for (size, text) in lines {
                let Some(slot @ None) = page.instructions.get_mut(at / 4) else {
                    break;
                };
                *slot = Some(Instruction::decode(target, &page.bytes[at..][..size], text));
                at += size;
            }
        }
        Ok(&page.instructions)
    }

    pub fn text(&self, target: Target, pc: u64) -> Option<&str> {
        let (start, offset) = split(pc);
        let page = self.pages.get(&(target, start))?;
        Some(&page.instructions.get(offset / 4)?.as_ref()?.text)
    }
}

/// The start of the page, and the offset in it.
fn split(address: u64) -> (u64, usize) {
    let offset = address as usize % PAGE_BYTES;
    (address - offset as u64, offset)
}
