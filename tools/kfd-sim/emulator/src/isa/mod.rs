//! What instructions mean. Each family turns a line of assembly into closures, or gives `None` for
//! what it does not fully understand.
//!
//! To add an instruction, find its family. A vector operation is usually one line: a closure over
//! one lane's values, whose parameter types say how to read its operands.

mod control;
mod cross_lane;
mod flow;
mod global_barrier;
mod image;
mod matrix;
mod memory;
mod minifloat;
mod scalar;
mod syntax;
mod types;
mod vector;

pub use flow::{File, Flow, Rule, Use};
pub use memory::SCRATCH_BUFFER;
pub use syntax::parse_integer;

use crate::failure::{Step, Stop};
use crate::memory::Memory;
use crate::mode::Mode;
use crate::target::Target;
use crate::wave::{M0, Registers, Wave};
use syntax::Syntax;

pub type Action = Box<dyn Fn(&mut Wave, &mut Memory<'_>) -> Step + Send + Sync>;

#[derive(Default)]
pub struct Meaning {
    pub actions: Vec<Action>,
    pub flows: Vec<Flow>,
    /// Whether it uses the program counter, waits, or changes the mode.
    pub ends_block: bool,
}

fn action(run: impl Fn(&mut Wave, &mut Memory<'_>) -> Step + Send + Sync + 'static) -> Meaning {
    Meaning::from(Box::new(run) as Action)
}

/// An action that only changes the wave, and cannot fail.
#[inline(always)]
fn change(run: impl Fn(&mut Wave) + Send + Sync + 'static) -> Meaning {
    action(move |wave, _| {
        run(wave);
        Ok(())
    })
}

impl From<Action> for Meaning {
    fn from(action: Action) -> Self {
        Self {
            actions: vec![action],
            ..Self::default()
        }
    }
}

impl Meaning {
    fn flow(mut self, rule: Rule, from: &[Use], to: &[Use]) -> Self {
        let (from, to) = (from.to_vec(), to.to_vec());
        self.flows.push(Flow {
            rule,
            from,
            to,
            indexed: 0,
        });
        self
    }

    /// Says which operands of the last flow are offset by M0.
    fn indexing(mut self, operands: u32) -> Self {
        let Some(flow) = self.flows.last_mut().filter(|_| operands != 0) else {
            return self;
        };
        flow.indexed = operands;
        self.steered_by(&[Use::sgprs(M0, 1)])
    }

    fn steered_by(self, from: &[Use]) -> Self {
        self.flow(Rule::Steers, from, &[])
    }

    fn ending_block(mut self) -> Self {
        self.ends_block = true;
        self
    }

    fn append(&mut self, next: Self) {
        self.actions.extend(next.actions);
        self.flows.extend(next.flows);
    }
}

/// One instruction, as LLVM has disassembled it.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub address: u64,
    pub bytes: &'a [u8],
    pub text: &'a str,
}

/// Faster actions for two instructions that follow each other, if there are any.
pub fn fuse(target: Target, mode: Mode, first: Line<'_>, second: Line<'_>) -> Option<Vec<Action>> {
    let parse = |line| Syntax::parse(target, mode, line);
    first
        .text
        .starts_with("v_add_co_u32")
        .then(|| vector::fuse(&parse(first)?, &parse(second)?))?
}

/// An instruction that is not understood fails only if it is reached.
pub fn decode(target: Target, mode: Mode, line: Line<'_>) -> (Meaning, Registers) {
    let understand = || {
        let (text, immediate) = (line.text, u16::from_le_bytes(*line.bytes.first_chunk()?));
        if let Some(meaning) = control::decode(target, text, immediate) {
            return Some((meaning, Registers::default()));
        }
        let syntax = Syntax::parse(target, mode, line)?;
        let meaning = match text.split('_').take(2).collect::<Vec<_>>()[..] {
            ["s", _] => (scalar::decode(&syntax))
                .or_else(|| control::decode_with_operands(&syntax))
                .or_else(|| memory::decode_scalar(&syntax)),
            ["v", "mfma" | "wmma"] => matrix::decode(&syntax),
            ["v", _] => cross_lane::decode(&syntax).or_else(|| vector::decode(&syntax)),
            ["image", _] => image::decode(&syntax),
            ["ds", "gws"] => global_barrier::decode(&syntax),
            _ => cross_lane::decode(&syntax).or_else(|| memory::decode(&syntax)),
        };
        (meaning.filter(|_| syntax.is_understood())).zip(Some(syntax.registers))
    };
    understand().unwrap_or_else(|| {
        let cause = "the emulator does not implement this instruction";
        let fail = action(move |_, _| Err(Stop::illegal(cause)));
        (fail.ending_block(), Registers::default())
    })
}

#[cold]
pub fn out_of_registers(wave: &Wave) -> Stop {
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
