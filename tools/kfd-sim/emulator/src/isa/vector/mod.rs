//! The vector ALU. An instruction is one or two [`Part`]s, which all read before any writes.
//!
//! A part becomes a sequence of operations on whole rows: those that modify its sources, its own,
//! and those that modify its result. Usually that is one operation, straight between registers.

mod convert;
mod divide;
mod dot;
mod float;
mod fuse;
mod integer;
mod lower;
mod operand;
mod operation;
mod rounding;
mod small_float;

pub use fuse::fuse;

use super::cross_lane::Dpp;
use super::flow::INDEXED_RESULT;
use super::syntax::{Scalar, Syntax};
use super::{Meaning, Rule, Use, action, change, out_of_registers};
use crate::mode::Mode;
use crate::wave::{
    DISCARD, EXEC, M0, ONE, ROW_LANES, SCC, SPARE_ACTIVE, SPARE_FLAGS, SPARE_MASK, TEMPORARY, V0,
    row_of,
};
use operand::{Destination, Origin, Rest, Source};
use operation::{Binding, Broadcast, MOST_SOURCES, Operation, hot};

/// One operation with its operands: half of a packed or dual instruction, or all of another.
struct Part {
    operation: Operation,
    sources: Vec<Source>,
    destination: Option<Destination>,
    /// The lane masks that take its flags.
    flags: Vec<u8>,
}

/// The pair of temporary registers for a source of the part in hand.
fn for_source(index: usize) -> usize {
    TEMPORARY + 2 * index
}

fn for_result(part: usize) -> usize {
    for_source(MOST_SOURCES + part)
}

fn for_broadcast(source: usize) -> usize {
    for_result(2 + source)
}

pub fn decode(syntax: &Syntax<'_>) -> Option<Meaning> {
    if syntax.mnemonic.starts_with("v_s_") {
        return decode_uniform(syntax);
    }
    let mut parts = lower::lower(syntax)?;
    if let Some(partner) = &syntax.partner {
        parts.extend(lower::lower(partner).filter(|_| partner.is_understood())?);
    }
    let mut sequence = Sequence::new(syntax, syntax.target.rows(), EXEC);
    if let Some(dpp) = Dpp::parse(syntax) {
        sequence.permute(&dpp, &mut parts)?;
    }
    let indexed = match syntax.mnemonic {
        "v_movrels_b32" => 1,
        "v_movreld_b32" => INDEXED_RESULT,
        "v_movrelsd_b32" => INDEXED_RESULT | 1,
        _ => syntax.mode.indexed_operands.into(),
    };
    if indexed != 0 {
        let [part] = parts.try_into().ok()?;
        return Some(sequence.indexed(part, indexed));
    }
    for part in &parts {
        let results = part.destination.iter().map(Destination::used);
        let results: Vec<_> = results
            .chain(part.flags.iter().map(|it| Use::mask(*it)))
            .collect();
        sequence.meaning = sequence
            .meaning
            .flow(Rule::Computes, &part.uses(), &results);
    }
    sequence.run(parts);
    Some(sequence.meaning)
}

/// Floating-point instructions on SGPRs, which mean what the vector ones do in the first lane.
pub fn decode_uniform(syntax: &Syntax<'_>) -> Option<Meaning> {
    let (mut part, mut sequence) = (lower::uniform(syntax)?, Sequence::new(syntax, 1, ONE));
    let (uses, temporary) = (part.uses(), for_result(1));
    let mut to = SCC;
    match &mut part.destination {
        Some(destination) => {
            to = destination.register as u8;
            (destination.register, destination.rest) = (temporary, Rest::Zero);
        }
        None => part.flags = vec![SCC],
    }
    sequence.run(vec![part]);
    if to != SCC {
        let copy = change(move |wave| wave.set_sgpr(to, wave.vgpr(temporary)[0]));
        sequence.meaning.append(copy);
    }
    Some((sequence.meaning).flow(Rule::Computes, &uses, &[Use::sgprs(to, 1)]))
}

impl Part {
    fn uses(&self) -> Vec<Use> {
        self.sources.iter().map(Source::used).collect()
    }
}

/// The actions of an instruction, so far.
struct Sequence {
    meaning: Meaning,
    mode: Mode,
    rows: usize,
    /// The mask of the lanes that write.
    active: u8,
}

impl Sequence {
    fn new(syntax: &Syntax<'_>, rows: usize, active: u8) -> Self {
        Self {
            meaning: Meaning::default(),
            mode: syntax.mode,
            rows,
            active,
        }
    }

    fn apply(&mut self, operation: &Operation, sources: &[Origin], result: usize, flags: u8) {
        // The second row must still see an SGPR that the first row's flags go to.
        let is_stable = |it: &Scalar| self.rows == 1 || !it.registers.contains(&flags);
        let scalar = match sources[0] {
            Origin::Scalar(it) if operation.takes_scalar && is_stable(&it) => Some(it),
            _ => None,
        };
        for row in 0..self.rows {
            let (mut places, mut broadcasts) = ([0; MOST_SOURCES], Vec::new());
            for (index, (source, of)) in sources.iter().zip(operation.parameters).enumerate() {
                places[index] = match *source {
                    Origin::Vgpr(register) => row_of(register, row) as u16,
                    Origin::Mask(mask) => self.mask_register(mask, row).into(),
                    Origin::Scalar(_) if index == 0 && scalar.is_some() => 0,
                    Origin::Scalar(scalar) => {
                        let spare = |word| row_of(for_broadcast(index) + word, 0) as u16;
                        broadcasts.extend((0..of.bits as usize / 32).map(|word| Broadcast {
                            row: spare(word),
                            register: scalar.registers[word],
                            constant: (scalar.constant >> (32 * word)) as u32,
                        }));
                        spare(0)
                    }
                };
            }
            // The second row uses what was broadcast for the first.
            broadcasts.retain(|_| row == 0);
            self.meaning.actions.push((operation.bind)(Binding {
                broadcasts: broadcasts.into(),
                sources: places,
                scalar,
                result: row_of(result, row) as u16,
                flags: flags + row as u8,
                active: self.active + row as u8,
            }));
        }
    }

    fn mask_register(&mut self, mask: Scalar, row: usize) -> u8 {
        let constant = (mask.constant >> (ROW_LANES * row)) as u32;
        if constant == 0 {
            return mask.registers[row];
        }
        (self.meaning).append(change(move |wave| wave.set_sgpr(SPARE_MASK, constant)));
        SPARE_MASK
    }

    fn run(&mut self, parts: Vec<Part>) {
        let later_uses = parts.get(1).map(Part::uses).unwrap_or_default();
        let mut writes = Vec::new();
        for (index, part) in parts.into_iter().enumerate() {
            let written = part.destination.map_or(Use::CONSTANT, |it| it.used());
            let must_wait = index == 0 && later_uses.iter().any(|it| it.overlaps(written));
            writes.extend(self.compute(part, for_result(index), must_wait));
        }
        for (operation, temporary, to) in writes {
            self.apply(&operation, &[temporary, to].map(Origin::Vgpr), to, DISCARD);
        }
    }

    /// Returns the operation that is still to write the result, from a temporary register.
    fn compute(
        &mut self,
        part: Part,
        temporary: usize,
        must_wait: bool,
    ) -> Option<(Operation, usize, usize)> {
        let mut origins = Vec::new();
        for (index, source) in part.sources.iter().enumerate() {
            let mut origin = source.origin;
            for modifier in source.modifiers(self.mode) {
                self.apply(&modifier, &[origin], for_source(index), DISCARD);
                origin = Origin::Vgpr(for_source(index));
            }
            origins.push(origin);
        }
        let to = part.destination.map_or(temporary, |it| it.register);
        let mut modifiers = (part.destination).map_or(Vec::new(), |it| it.modifiers(self.mode));
        if must_wait && modifiers.is_empty() {
            modifiers.push(hot(|a: u32| a));
        }
        let flags = match part.flags[..] {
            [] => DISCARD,
            [only] => only,
            _ => SPARE_FLAGS,
        };
        let last = modifiers.pop();
        self.apply(
            &part.operation,
            &origins,
            last.as_ref().map_or(to, |_| temporary),
            flags,
        );
        for modifier in modifiers {
            self.apply(&modifier, &[Origin::Vgpr(temporary)], temporary, DISCARD);
        }
        for mask in part.flags.into_iter().filter(|mask| *mask != flags) {
            let [from, to] = [flags, mask].map(|first| Scalar::new(first, self.rows));
            (self.meaning).append(change(move |wave| to.write(wave, from.read(wave))));
        }
        last.map(|operation| (operation, temporary, to))
    }

    /// Gives the first source of the one part the values of other lanes.
    fn permute(&mut self, dpp: &Dpp, parts: &mut [Part]) -> Option<()> {
        let [part] = parts else { return None };
        let source = &mut part.sources[0];
        let Origin::Vgpr(first) = source.origin else {
            return None;
        };
        for word in 0..source.of.bits.div_ceil(32) as usize {
            (self.meaning).append(dpp.permute(first + word, for_source(0) + word));
        }
        (source.origin, self.active) = (Origin::Vgpr(for_source(0)), SPARE_ACTIVE);
        Some(())
    }

    /// Adds M0 to the VGPR numbers of some operands, by working on copies of those.
    fn indexed(mut self, mut part: Part, mut operands: u32) -> Meaning {
        let copy = |used: Use, temporary: usize, is_back: bool| {
            action(move |wave, _| {
                let first = used.first + wave.sgpr(M0) as usize;
                if first + used.count > V0 + wave.reserved.vgprs {
                    return Err(out_of_registers(wave));
                }
                let (from, to) = if is_back {
                    (temporary, first)
                } else {
                    (first, temporary)
                };
                let rows = row_of(from, 0)..row_of(from + used.count, 0);
                wave.rows.copy_within(rows, row_of(to, 0));
                Ok(())
            })
        };
        let (uses, result) = (
            part.uses(),
            part.destination.map_or(Use::CONSTANT, |it| it.used()),
        );
        let results: Vec<_> = [result]
            .into_iter()
            .chain(part.flags.iter().map(|it| Use::mask(*it)))
            .collect();
        for (index, source) in part.sources.iter_mut().enumerate().take(3) {
            if operands >> index & 1 != 0 && matches!(source.origin, Origin::Vgpr(_)) {
                self.meaning
                    .append(copy(uses[index], for_source(index), false));
                source.origin = Origin::Vgpr(for_source(index));
            } else {
                operands &= !(1 << index);
            }
        }
        let mut back = Meaning::default();
        if let Some(destination) = part
            .destination
            .as_mut()
            .filter(|_| operands & INDEXED_RESULT != 0)
        {
            destination.register = for_result(1);
            self.meaning.append(copy(result, for_result(1), false));
            back = copy(result, for_result(1), true);
        }
        self.run(vec![part]);
        self.meaning.append(back);
        self.meaning
            .flow(Rule::Computes, &uses, &results)
            .indexing(operands)
    }
}
