//! Which registers some instructions need defined, and which they then define. Worked out once,
//! this lets a whole block run unwatched.

use crate::isa::{File, Flow, Rule, Use};
use crate::wave::V0;

/// A bit for the low half of a vector register, and one for the high.
pub type Halves = u8;

#[derive(Debug, Default)]
pub struct Effects {
    /// Read before they are written, in the active lanes.
    pub vgprs_read: Vec<(usize, Halves)>,
    /// Read, or written, in any lane.
    pub vgprs_crossed: Vec<(usize, Halves)>,
    pub vgprs_written: Vec<(usize, Halves)>,
    pub sgprs_read: Vec<u8>,
    pub sgprs_written: Vec<u8>,
    /// Whether M0 says which registers are used.
    pub is_indexed: bool,
}

impl Effects {
    /// Adds the next instruction. EXEC must be the same for all that use vector registers.
    pub fn add(&mut self, flows: &[Flow], rows: usize) {
        let crosses = flows.iter().any(|it| it.rule == Rule::CrossesLanes);
        for flow in flows {
            self.is_indexed |= flow.is_indexed();
            (flow.from.iter()).for_each(|used| self.read(*used, rows, crosses));
        }
        for flow in flows {
            for &used in &flow.to {
                if used.file != File::Vector {
                    sgprs(used, rows).for_each(|it| insert(&mut self.sgprs_written, it));
                } else if crosses && flow.rule != Rule::Loads || used.bytes.count_ones() == 1 {
                    // Some of it may be kept.
                    self.read(used, rows, crosses);
                } else {
                    let written = &mut self.vgprs_written;
                    used.numbers()
                        .for_each(|it| merge(written, it, halves(used)));
                }
            }
        }
    }

    fn read(&mut self, used: Use, rows: usize, crosses: bool) {
        if used.file != File::Vector {
            let fresh = sgprs(used, rows).filter(|it| !self.sgprs_written.contains(it));
            return fresh.for_each(|it| insert(&mut self.sgprs_read, it));
        }
        for register in used.numbers().filter(|it| *it >= V0) {
            let written = self.vgprs_written.iter().find(|it| it.0 == register);
            let fresh = halves(used) & !written.map_or(0, |it| it.1);
            if crosses {
                merge(&mut self.vgprs_crossed, register, halves(used));
            } else if fresh != 0 {
                merge(&mut self.vgprs_read, register, fresh);
            }
        }
    }
}

pub fn halves(used: Use) -> Halves {
    u8::from(used.bytes & 0b11 != 0) | u8::from(used.bytes & 0b1100 != 0) << 1
}

/// The SGPRs of a use that is not of vector registers.
pub fn sgprs(used: Use, rows: usize) -> impl Iterator<Item = u8> {
    let count = if used.file == File::Mask {
        rows
    } else {
        used.count
    };
    (used.first..used.first + count).map(|it| it as u8)
}

fn insert(registers: &mut Vec<u8>, register: u8) {
    if !registers.contains(&register) {
        registers.push(register);
    }
}

fn merge(registers: &mut Vec<(usize, Halves)>, register: usize, halves: Halves) {
    match registers.iter_mut().find(|it| it.0 == register) {
        Some(known) => known.1 |= halves,
        None => registers.push((register, halves)),
    }
}
