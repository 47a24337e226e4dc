//! Finds a register that is read before the wait for its load.
//!
//! What is outstanding depends only on the path that a wave took. So each block is worked through
//! once for each state in which it is entered.

use std::collections::HashMap;

use super::Check;
use crate::code::{Block, Instruction};
use crate::failure::{Detail, Place, Step, Stop};
use crate::isa::{File, Use, parse_integer};
use crate::target::Target;
use crate::wave::V0;

const REMEMBERED_BLOCKS: usize = 512;
/// Each load behind a branch may double them. Past this, a new one counts as nothing outstanding.
const MOST_STATES: usize = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Counter {
    /// `vmcnt`, or `loadcnt`.
    Vector,
    /// `lgkmcnt`, or `dscnt`.
    Lds,
    /// gfx12's `kmcnt`.
    Scalar,
}

/// What an instruction does to the counters.
#[derive(Debug, Default)]
pub struct Counting {
    /// The first covers its results.
    raises: Vec<Counter>,
    /// Scalar loads return in any order, so only a wait for 0 covers one.
    is_unordered: bool,
    /// Until no more than so many are outstanding.
    waits: Vec<(Counter, u8)>,
}

impl Counting {
    pub fn new(target: Target, text: &str, has_results: bool) -> Self {
        use Counter::{Lds, Scalar, Vector};
        let (name, operands) = text.split_once(' ').unwrap_or((text, ""));
        let scalar = if target.generation() >= 12 {
            Scalar
        } else {
            Lds
        };
        let starts = |prefixes: &[&str]| prefixes.iter().any(|it| name.starts_with(it));
        let is_unordered = starts(&["s_load", "s_buffer_load", "s_mem", "s_sendmsg"]);
        // From gfx10 on, what returns nothing has a counter of its own.
        let counts = target.is_cdna() || has_results || name.contains("_inv");
        let raises = match name.split('_').next() {
            _ if is_unordered => vec![scalar],
            Some("ds") => vec![Lds],
            Some("flat") if counts => vec![Vector, Lds],
            Some("flat") => vec![Lds],
            Some("global" | "buffer" | "scratch" | "image") if counts => vec![Vector],
            _ => Vec::new(),
        };
        let number = |text: &str| parse_integer(text).unwrap_or(0);
        let last = number(operands.rsplit(' ').next().unwrap_or(""));
        let field = |name: &str| {
            let value = operands.split_once(name)?.1.split_once(')')?.0;
            Some(number(value) as u8)
        };
        let (low, high) = (last as u8 & 63, (last >> 8) as u8 & 63);
        let waits = match name {
            "s_waitcnt" if target.generation() < 12 => {
                let fields = [(Vector, field("vmcnt(")), (Lds, field("lgkmcnt("))];
                (fields.iter().filter_map(|it| Some((it.0, it.1?)))).collect()
            }
            "s_waitcnt" | "s_wait_idle" => vec![(Vector, 0), (Lds, 0), (Scalar, 0)],
            "s_waitcnt_vmcnt" | "s_wait_loadcnt" => vec![(Vector, low)],
            "s_waitcnt_lgkmcnt" | "s_wait_dscnt" | "s_wait_storecnt_dscnt" => vec![(Lds, low)],
            "s_wait_loadcnt_dscnt" => vec![(Vector, high), (Lds, low)],
            "s_wait_kmcnt" => vec![(Scalar, low)],
            _ => Vec::new(),
        };
        Self {
            raises,
            is_unordered,
            waits,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Load {
    pc: u64,
    result: Use,
    counter: Counter,
    is_unordered: bool,
    /// How many more have raised the counter since.
    later: u8,
}

/// The loads that a wave has not waited for, by their number among [`Waits::states`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outstanding(u32);

#[derive(Debug)]
pub struct Waits {
    target: Target,
    states: Vec<Vec<Load>>,
    numbers: HashMap<Vec<Load>, Outstanding>,
    /// A block's address, and the states before and after it, by a hash of the first two.
    passed: Vec<(u64, Outstanding, Outstanding)>,
}

impl Waits {
    pub fn new(target: Target) -> Self {
        Self {
            target,
            states: vec![Vec::new()],
            numbers: [Default::default()].into(),
            passed: vec![Default::default(); REMEMBERED_BLOCKS],
        }
    }

    /// Returns what is outstanding after a block. `place` has the wave's first work-item.
    #[inline]
    pub fn pass(&mut self, block: &Block, before: Outstanding, place: Place) -> Step<Outstanding> {
        let start = block.addresses.start;
        let slot = (start as usize / 4 + 61 * before.0 as usize) % REMEMBERED_BLOCKS;
        if (self.passed[slot].0, self.passed[slot].1) != (start, before) {
            self.passed[slot] = (start, before, self.work_through(block, before, place)?);
        }
        Ok(self.passed[slot].2)
    }

    #[inline(never)]
    fn work_through(
        &mut self,
        block: &Block,
        before: Outstanding,
        place: Place,
    ) -> Step<Outstanding> {
        let mut loads = self.states[before.0 as usize].clone();
        for instruction in &block.instructions {
            let mut sources = uses(instruction, false);
            let find = |used| loads.iter().find(|it| it.result.overlaps(used));
            if let Some(load) = sources.find_map(find) {
                let stop = Stop::mistake(
                    Check::Wait,
                    "a register is read before the wait for its load",
                );
                let place = Place {
                    pc: load.pc,
                    ..place
                };
                return Err(stop
                    .at(instruction.address)
                    .with(Detail::At("the load", place)));
            }
            self.count(instruction, &mut loads);
        }
        if self.states.len() == MOST_STATES {
            return Ok(self.numbers.get(&loads).copied().unwrap_or_default());
        }
        Ok(*self.numbers.entry(loads).or_insert_with_key(|loads| {
            self.states.push(loads.clone());
            Outstanding(self.states.len() as u32 - 1)
        }))
    }

    fn count(&self, instruction: &Instruction, loads: &mut Vec<Load>) {
        let counting = &instruction.counting;
        for &(counter, most) in &counting.waits {
            let is_covered = |it: &Load| most == 0 || !it.is_unordered && it.later >= most;
            loads.retain(|it| it.counter != counter || !is_covered(it));
        }
        for &counter in &counting.raises {
            // A wave stalls while a counter is full.
            let is_short = counter == Counter::Lds && self.target.is_cdna();
            let full = if is_short { 15 } else { 63 };
            loads.retain_mut(|it| {
                it.later += u8::from(it.counter == counter);
                it.counter != counter || it.later < full
            });
        }
        if let Some(&counter) = counting.raises.first() {
            loads.extend(uses(instruction, true).map(|result| Load {
                pc: instruction.address,
                result,
                counter,
                is_unordered: counting.is_unordered,
                later: 0,
            }));
        }
    }
}

/// The sources or results that are known before the instruction runs, and that hardware has.
fn uses(instruction: &Instruction, are_results: bool) -> impl Iterator<Item = Use> {
    let flows = instruction.flows.iter().filter(|it| !it.is_indexed());
    let uses = flows.flat_map(move |it| if are_results { &it.to } else { &it.from });
    uses.filter_map(|&used| match used.file {
        File::Vector => (used.first >= V0).then_some(used),
        File::Scalar | File::Mask => Some(Use::sgprs(used.first as u8, used.count)),
    })
}
