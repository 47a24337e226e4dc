//! The loop that runs a wave's blocks.

use std::mem;
use std::ops::Range;
use std::sync::Arc;

use crate::code::{Block, Code, Instruction};
use crate::failure::{Step, Stop};
use crate::isa;
use crate::memory::Memory;
use crate::target::Target;
use crate::wave::Wave;

const CACHED_BLOCKS: usize = 1024;

/// Runs the waves of one launch on one thread, for one quantum.
#[derive(Debug)]
pub struct Runner<'a> {
    pub memory: Memory<'a>,
    target: Target,
    /// By a hash of the start.
    cache: Box<[Option<Cached>; CACHED_BLOCKS]>,
}

/// A block, and whether it keeps to the registers that the launch reserves.
type Cached = (Arc<Block>, bool);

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
        (self.memory.checker.iter_mut()).for_each(|it| it.begin_turn(wave.index));
        let outcome = self.run_blocks(wave, executed, until);
        self.memory.checker.iter_mut().for_each(|it| it.end_turn());
        outcome
    }

    fn run_blocks(&mut self, wave: &mut Wave, executed: &mut u64, until: u64) -> Step {
        let memory = &mut self.memory;
        while *executed < until {
            let (block, fits) = match &mut self.cache[wave.pc as usize / 4 % CACHED_BLOCKS] {
                Some(hit) if (hit.0.addresses.start, hit.0.mode) == (wave.pc, wave.mode) => hit,
                slot => slot.insert(look_up(self.target, wave, memory)?),
            };
            *executed += block.instructions.len() as u64;
            wave.pc = block.addresses.end;
            let is_plain = *fits && !block.mode.is_traced;
            if is_plain && !block.mode.is_checked {
                block.run(0..block.actions.len(), wave, memory)?;
            } else {
                block.run_watched(is_plain, wave, memory)?;
            }
        }
        Ok(())
    }
}

/// The block that a wave runs next.
#[inline(never)]
fn look_up(target: Target, wave: &Wave, memory: &Memory<'_>) -> Step<Cached> {
    let block = Code::lock().block(target, wave, memory)?;
    let fits = (block.instructions.iter()).all(|it| it.registers.fit_in(&wave.reserved));
    Ok((block, fits))
}

impl Block {
    #[inline(always)]
    fn run(&self, actions: Range<usize>, wave: &mut Wave, memory: &mut Memory<'_>) -> Step {
        let mut left = self.actions[actions.clone()].iter();
        let outcome = left.try_for_each(|action| action(wave, memory));
        if let Err(Stop::Failed(_)) = outcome {
            let done = actions.end - left.len();
            let failed = (self.instructions).partition_point(|it| it.actions.end < done);
            wave.pc = self.instructions[failed].address;
        }
        outcome
    }

    /// One that `is_plain` runs at full speed for as long as all that it reads is defined.
    #[inline(never)]
    fn run_watched(&self, is_plain: bool, wave: &mut Wave, memory: &mut Memory<'_>) -> Step {
        let (mut done, mut action) = (0, 0);
        if let Some(checker) = &mut memory.checker {
            checker.enter(memory.device, self, wave)?;
            if is_plain && checker.skip(&self.effects, wave) {
                for &pause in &self.pauses {
                    let end = self.instructions[pause - 1].actions.end;
                    self.run(mem::replace(&mut action, end)..end, wave, memory)?;
                    done = pause;
                    if memory
                        .checker
                        .as_ref()
                        .is_some_and(|it| it.has_loaded_undefined)
                    {
                        break;
                    }
                }
            }
        }
        for instruction in &self.instructions[done..] {
            let outcome = self.step(instruction, wave, memory);
            if let Err(Stop::Failed(_)) = outcome {
                wave.pc = instruction.address;
            }
            outcome?;
        }
        Ok(())
    }

    #[inline(always)]
    fn step(&self, instruction: &Instruction, wave: &mut Wave, memory: &mut Memory<'_>) -> Step {
        if !instruction.registers.fit_in(&wave.reserved) {
            return Err(isa::out_of_registers(wave));
        }
        (memory.local.trace.iter_mut()).for_each(|it| it.before(instruction, wave));
        let (exec, device) = (wave.exec(), memory.device);
        let twin = match &mut memory.checker {
            Some(checker) => checker.before(device, instruction, wave)?,
            None => None,
        };
        let outcome = self.run(instruction.actions.clone(), wave, memory);
        if matches!(outcome, Err(Stop::Failed(_))) {
            return outcome;
        }
        (memory.local.trace.iter_mut()).for_each(|it| it.after(instruction, wave));
        if let Some(mut twin) = twin {
            self.run(instruction.actions.clone(), &mut twin, memory)?;
            if let Some(checker) = &mut memory.checker {
                checker.after(device, instruction, (wave, twin), exec)?;
            }
        }
        outcome
    }
}
