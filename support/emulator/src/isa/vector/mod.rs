//! The vector ALU. An instruction is one or two [`Part`]s, which all read before any writes.

mod convert;
mod divide;
mod float;
mod integer;
mod lower;
mod operand;
mod operation;

use super::syntax::{Scalar, Syntax};
use super::{Action, action, out_of_registers};
use crate::failure::{Step, Stop};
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
    sources: [[Row; 2]; MOST_SOURCES],
}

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
    // The bits of the MODE register that choose how the result is rounded.
    let rounding = |part: &Part| match part.destination?.of {
        of if of.is_float() => Some(if of.bits == 32 { 0b0011 } else { 0b1100 }),
        _ => None,
    };
    let rounding = parts.iter().find_map(rounding).unwrap_or(0);
    action(move |wave, context| {
        if wave.mode & rounding != 0 {
            return Err(Stop::illegal("the emulator rounds only to nearest"));
        }
        match wave.indexed_operands | always_indexed {
            0 => run(&parts, wave, &mut context.rows),
            operands => run(&index(&parts, wave, operands)?, wave, &mut context.rows),
        }
        Ok(())
    })
}

fn run(parts: &[Part], wave: &mut Wave, workspace: &mut Workspace) {
    let active = match &parts[0].sources[0].dpp {
        Some(dpp) => dpp.active(wave.exec()),
        None => wave.exec(),
    };
    let rows = [active as u32, (active >> ROW_LANES) as u32];

    for (part, outputs) in parts.iter().zip(&mut workspace.outputs) {
        for row in (0..2).filter(|row| rows[*row] != 0) {
            let mut inputs = [[&[0; ROW_LANES]; 2]; MOST_SOURCES];
            let slots = inputs.iter_mut().zip(&mut workspace.sources);
            for (source, (input, spare)) in part.sources.iter().zip(slots) {
                *input = source.read(wave, row, spare);
            }
            (part.operation.run)(&inputs, &mut outputs[row]);
        }
    }
    for (part, outputs) in parts.iter().zip(&mut workspace.outputs) {
        let mut mask = 0;
        for row in (0..2).filter(|row| rows[*row] != 0) {
            if let Some(destination) = &part.destination {
                destination.write(wave, row, rows[row], &mut outputs[row].words);
            }
            if part.operation.has_flag {
                mask |= u64::from(outputs[row].mask() & rows[row]) << (row * ROW_LANES);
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
