//! The vector ALU. An instruction is one or two [`Part`]s, which all read before any writes.

mod convert;
mod divide;
mod float;
mod integer;
mod lower;
mod operand;
mod operation;

use super::syntax::{Scalar, Syntax};
use super::types::{F16, F32, F64};
use super::{Action, action, out_of_registers};
use crate::failure::{Step, Stop};
use crate::simd;
use crate::wave::{EXEC, M0, ROW_LANES, Row, Wave};
use operand::{Destination, Origin, Source};
use operation::{MOST_SOURCES, Operation, Output};

/// The bit that stands for the result among indexed operands. The sources' are below it.
const INDEXED_RESULT: u32 = 1 << 3;

/// Room for the values that an instruction has in flight.
#[derive(Default)]
pub struct Workspace {
    /// By part, then by row.
    outputs: [[Output; 2]; 2],
    sources: Sources,
}

type Sources = [[Row; 2]; MOST_SOURCES];

/// One operation with its operands: half of a packed or dual instruction, or all of another.
#[derive(Clone)]
struct Part {
    operation: Operation,
    sources: Vec<Source>,
    destination: Option<Destination>,
    /// Where the lane mask goes.
    flag: Option<Scalar>,
    sets_exec: bool,
}

pub fn decode(syntax: &Syntax<'_>) -> Option<Action> {
    if syntax.mnemonic.starts_with("v_s_") {
        return decode_uniform(syntax);
    }
    let mut parts = lower::lower(syntax)?;
    if let Some(partner) = &syntax.partner {
        parts.extend(lower::lower(partner)?);
    }
    let always_indexed = match syntax.mnemonic {
        "v_movrels_b32" => 1,
        "v_movreld_b32" => INDEXED_RESULT,
        "v_movrelsd_b32" => INDEXED_RESULT | 1,
        _ => 0,
    };
    for part in &mut parts {
        part.sources.iter_mut().for_each(Source::prepare);
        part.destination.iter_mut().for_each(Destination::prepare);
    }
    let (rounding, dpp) = (parts[0].rounding_bits(), parts[0].sources[0].dpp.clone());
    action(move |wave, context| {
        check_rounding(wave, rounding)?;
        let active = dpp
            .as_ref()
            .map_or(wave.exec(), |it| it.active(wave.exec()));
        match wave.indexed_operands | always_indexed {
            0 => run(&parts, active, wave, &mut context.rows),
            operands => run(
                &index(&parts, wave, operands)?,
                active,
                wave,
                &mut context.rows,
            ),
        }
        Ok(())
    })
}

/// gfx12's floating-point instructions on SGPRs, which mean what the vector ones do.
pub fn decode_uniform(syntax: &Syntax<'_>) -> Option<Action> {
    let part = lower::uniform(syntax)?;
    action(move |wave, context| {
        check_rounding(wave, part.rounding_bits())?;
        let Workspace { outputs, sources } = &mut context.rows;
        let output = &mut outputs[0][0];
        part.compute(wave, 0, sources, output);
        match &part.destination {
            Some(destination) => destination.write_scalar(wave, &mut output.words),
            None => wave.set_scc(output.flags[0] != 0),
        }
        Ok(())
    })
}

fn check_rounding(wave: &Wave, bits: u32) -> Step {
    match wave.mode & bits {
        0 => Ok(()),
        _ => Err(Stop::illegal("the emulator rounds only to nearest")),
    }
}

impl Part {
    /// The bits of the MODE register that choose how the result is rounded.
    fn rounding_bits(&self) -> u32 {
        match self.destination.map(|it| it.of) {
            Some(F32) => 0b0011,
            Some(F16 | F64) => 0b1100,
            _ => 0,
        }
    }

    #[inline(always)]
    fn compute(&self, wave: &Wave, row: usize, spare: &mut Sources, output: &mut Output) {
        let mut inputs = [[&[0; ROW_LANES]; 2]; MOST_SOURCES];
        for (source, (input, spare)) in self.sources.iter().zip(inputs.iter_mut().zip(spare)) {
            *input = source.read(wave, row, spare);
        }
        (self.operation.run)(&inputs, output);
    }
}

fn run(parts: &[Part], active: u64, wave: &mut Wave, workspace: &mut Workspace) {
    simd::widest(
        #[inline(always)]
        || match (parts, wave.lanes) {
            // The commonest case gets a copy without loops.
            ([_], 32) => run_rows::<1>(&parts[..1], active, wave, workspace),
            (_, 32) => run_rows::<1>(parts, active, wave, workspace),
            _ => run_rows::<2>(parts, active, wave, workspace),
        },
    );
}

#[inline(always)]
fn run_rows<const ROWS: usize>(
    parts: &[Part],
    active: u64,
    wave: &mut Wave,
    workspace: &mut Workspace,
) {
    let lanes = [active as u32, (active >> ROW_LANES) as u32];
    let rows = 0..if ROWS == 2 && lanes[1] != 0 { 2 } else { 1 };

    for (part, outputs) in parts.iter().zip(&mut workspace.outputs) {
        for row in rows.clone() {
            part.compute(wave, row, &mut workspace.sources, &mut outputs[row]);
        }
    }
    for (part, outputs) in parts.iter().zip(&mut workspace.outputs) {
        let mut mask = 0;
        for row in rows.clone() {
            if let Some(destination) = &part.destination {
                destination.write(wave, row, lanes[row], &mut outputs[row].words);
            }
            if part.flag.is_some() || part.sets_exec {
                mask |= u64::from(outputs[row].mask() & lanes[row]) << (row * ROW_LANES);
            }
        }
        if let Some(flag) = part.flag {
            flag.write(wave, mask);
        }
        if part.sets_exec {
            wave.set_mask(EXEC, mask);
        }
    }
}

/// Adds M0 to the VGPR numbers of some operands.
#[cold]
fn index(parts: &[Part], wave: &Wave, operands: u32) -> Step<Vec<Part>> {
    let offset = |register: &mut usize, bits: u32| {
        *register += wave.sgpr(M0) as usize;
        let fits = *register + bits.div_ceil(32) as usize <= wave.reserved.vgprs;
        fits.then_some(()).ok_or_else(|| out_of_registers(wave))
    };
    let mut parts = parts.to_vec();
    for part in &mut parts {
        for (index, source) in part.sources.iter_mut().enumerate() {
            if let Origin::Vgpr(register) = &mut source.origin
                && operands >> index & 1 != 0
            {
                offset(register, source.of.bits)?;
            }
        }
        if let Some(destination) = &mut part.destination
            && operands & INDEXED_RESULT != 0
        {
            offset(&mut destination.register, destination.of.bits)?;
        }
    }
    Ok(parts)
}
