//! What instructions mean. Each family turns a line of assembly into a closure, or gives `None`
//! for what it does not fully understand.

mod control;
mod cross_lane;
mod half;
mod image;
mod memory;
mod scalar;
mod syntax;
mod types;
mod vector;

use std::fmt;

pub use memory::SCRATCH_BUFFER;
pub use syntax::parse_integer;

use crate::failure::{Step, Stop};
use crate::memory::Memory;
use crate::target::Target;
use crate::wave::{Registers, Wave};
use syntax::Syntax;

type Action = Box<dyn Fn(&mut Wave, &mut Context<'_>) -> Step + Send>;

fn action(run: impl Fn(&mut Wave, &mut Context<'_>) -> Step + Send + 'static) -> Option<Action> {
    Some(Box::new(run))
}

/// What an instruction works with, besides its wave.
pub struct Context<'a> {
    pub memory: Memory<'a>,
    rows: vector::Workspace,
    places: memory::Places,
}

impl<'a> Context<'a> {
    pub fn new(memory: Memory<'a>) -> Self {
        Self {
            memory,
            rows: vector::Workspace::default(),
            places: memory::Places::NONE,
        }
    }
}

pub struct Instruction {
    action: Action,
    size: u64,
    registers: Registers,
    pub text: String,
}

impl Instruction {
    /// One that is not understood fails only if it is reached.
    pub fn decode(target: Target, bytes: &[u8], text: String) -> Self {
        let (action, registers) = understand(target, bytes, &text).unwrap_or_else(|| {
            let cause = "the emulator does not implement this instruction";
            let fail: Action = Box::new(move |_, _| Err(Stop::illegal(cause)));
            (fail, Registers::default())
        });
        Self {
            action,
            size: bytes.len() as u64,
            registers,
            text,
        }
    }

    #[inline]
    pub fn execute(&self, wave: &mut Wave, context: &mut Context<'_>) -> Step {
        if !self.registers.fit_in(&wave.reserved) {
            return Err(out_of_registers(wave));
        }
        let pc = wave.pc;
        wave.pc += self.size;
        (self.action)(wave, context).inspect_err(|stop| {
            if let Stop::Failed(_) = stop {
                wave.pc = pc;
            }
        })
    }
}

impl fmt::Debug for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

fn understand(target: Target, bytes: &[u8], text: &str) -> Option<(Action, Registers)> {
    if let Some(action) = control::decode(text, u16::from_le_bytes(*bytes.first_chunk()?)) {
        return Some((action, Registers::default()));
    }
    let syntax = Syntax::parse(target, bytes, text)?;
    let action = match text.split('_').next()? {
        "s" => (scalar::decode(&syntax))
            .or_else(|| control::decode_with_operands(&syntax))
            .or_else(|| memory::decode_scalar(&syntax)),
        "v" => cross_lane::decode(&syntax).or_else(|| vector::decode(&syntax)),
        "image" => image::decode(&syntax),
        _ => cross_lane::decode(&syntax).or_else(|| memory::decode(&syntax)),
    };
    action
        .filter(|_| syntax.is_understood())
        .zip(Some(syntax.registers))
}

#[cold]
fn out_of_registers(wave: &Wave) -> Stop {
    let Registers {
        sgprs,
        vgprs,
        agprs,
    } = wave.reserved;
    Stop::illegal(format!(
        "a register is past the {sgprs} SGPRs, {vgprs} VGPRs and {agprs} AGPRs that the kernel's \
         descriptor reserves"
    ))
}
