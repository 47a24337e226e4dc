//! Branches, calls, barriers, traps, messages and hardware registers.

use std::sync::LazyLock;
use std::time::Instant;

use kfd_sim_control::QueueError;
use kfd_sim_control::executor::Status;

use super::syntax::{Scalar, Syntax};
use super::types::{B32, B64, field};
use super::{Action, action};
use crate::failure::{Step, Stop};
use crate::memory::{LDS_APERTURE, SCRATCH_APERTURE};
use crate::wave::{FLAT_SCRATCH, M0, VCC, Wave};

/// The starts of mnemonics that only order, pace or cache. Here every instruction ends before the
/// next begins, and memory is coherent.
const WITHOUT_EFFECT: &[&str] = &[
    "s_nop",
    "v_nop",
    "s_wait",
    "s_delay_alu",
    "s_clause",
    "s_singleuse_vdst",
    "s_setprio",
    "s_wakeup",
    "s_inst_prefetch",
    "s_set_inst_prefetch_distance",
    "s_prefetch_",
    "s_icache_inv",
    "s_dcache_",
    "s_gl1_inv",
    "buffer_gl",
    "buffer_wb",
    "buffer_inv",
    "global_inv",
    "global_wb",
    // A wave counts as having arrived when it waits.
    "s_barrier_signal ",
    "s_ttracedata",
];

const TRAP_DEBUGGER: u16 = 3;
const MESSAGE_INTERRUPT: u16 = 1;
const MESSAGE_DEALLOCATE_VGPRS: u16 = 3;
const MESSAGE_REAL_TIME: u16 = 0x83;

const REGISTER_MODE: u16 = 1;
const REGISTER_APERTURES: u16 = 15;
const REGISTER_FLAT_SCRATCH: [u16; 2] = [20, 21];
const REGISTER_CYCLES: u16 = 29;
/// `HW_ID`, `XCC_ID`, `HW_ID1` and `HW_ID2`. Every wave runs on the first compute unit.
const REGISTER_PLACES: [u16; 4] = [4, 20, 23, 24];

/// Decodes what has no register among its operands.
pub fn decode(text: &str, immediate: u16) -> Option<Action> {
    if WITHOUT_EFFECT.iter().any(|start| text.starts_with(start)) {
        return action(|_, _| Ok(()));
    }
    let branch = |is_taken: fn(&Wave) -> bool| {
        action(move |wave, _| {
            if is_taken(wave) {
                wave.pc = relative(wave, immediate);
            }
            Ok(())
        })
    };
    let set_mode = |offset| action(move |wave, _| set_mode(wave, offset, 4, immediate.into()));
    match (text.split(' ').next()?, immediate) {
        ("s_endpgm", _) => action(|_, _| Err(Stop::End)),
        ("s_barrier" | "s_barrier_wait", _) => action(|_, _| Err(Stop::Barrier)),
        ("s_sleep", _) => action(|_, _| Err(Stop::Sleep)),
        ("s_branch", _) => branch(|_| true),
        ("s_cbranch_scc0", _) => branch(|wave| !wave.scc()),
        ("s_cbranch_scc1", _) => branch(Wave::scc),
        ("s_cbranch_vccz", _) => branch(|wave| wave.mask(VCC) == 0),
        ("s_cbranch_vccnz", _) => branch(|wave| wave.mask(VCC) != 0),
        ("s_cbranch_execz", _) => branch(|wave| wave.exec() == 0),
        ("s_cbranch_execnz", _) => branch(|wave| wave.exec() != 0),
        ("s_round_mode", _) => set_mode(0),
        ("s_denorm_mode", _) => set_mode(4),
        ("s_set_gpr_idx_off", _) => action(|wave, _| {
            wave.indexed_operands = 0;
            Ok(())
        }),
        ("s_trap", TRAP_DEBUGGER) | ("s_sendmsg", MESSAGE_DEALLOCATE_VGPRS) => {
            action(|_, _| Ok(()))
        }
        ("s_trap", _) => action(|_, _| {
            let status = Status::Error(QueueError::Trap);
            Err(Stop::failed(status, "the kernel trapped"))
        }),
        ("s_sendmsg", MESSAGE_INTERRUPT) => action(|wave, context| {
            context.memory.bus.interrupt(wave.sgpr(M0));
            Ok(())
        }),
        _ => None,
    }
}

pub fn decode_with_operands(syntax: &Syntax<'_>) -> Option<Action> {
    let immediate = syntax.immediate;
    let operand = |index: usize, of| syntax.operands.get(index)?.scalar(of);
    let assign = |value: fn(&Wave) -> u64| {
        let to = operand(0, B64)?;
        action(move |wave, _| {
            to.write(wave, value(wave));
            Ok(())
        })
    };
    let call = |link: Scalar, callee: Scalar| {
        action(move |wave, _| {
            let callee = callee.read(wave);
            link.write(wave, wave.pc);
            wave.pc = callee;
            Ok(())
        })
    };
    match syntax.mnemonic {
        "s_getpc_b64" => assign(|wave| wave.pc),
        "s_setpc_b64" => call(Scalar::Constant(0), operand(0, B64)?),
        "s_swappc_b64" => call(operand(0, B64)?, operand(1, B64)?),
        "s_call_b64" => {
            let link = operand(0, B64)?;
            action(move |wave, _| {
                link.write(wave, wave.pc);
                wave.pc = relative(wave, immediate);
                Ok(())
            })
        }
        "s_memtime" | "s_memrealtime" => assign(|_| ticks()),
        "s_sendmsg_rtn_b32" | "s_sendmsg_rtn_b64" if immediate & 0xff == MESSAGE_REAL_TIME => {
            assign(|_| ticks())
        }
        "s_set_gpr_idx_on" => {
            let index = operand(0, B32)?;
            action(move |wave, _| {
                wave.indexed_operands = u32::from(immediate) >> 8 & 15;
                wave.set_sgpr(M0, index.read(wave) as u32 & 0xff);
                Ok(())
            })
        }
        "s_getreg_b32" => get_register(operand(0, B32)?, immediate),
        "s_setreg_b32" | "s_setreg_imm32_b32" => set_register(operand(1, B32)?, immediate),
        _ => None,
    }
}

fn relative(wave: &Wave, words: u16) -> u64 {
    let bytes = i64::from(words.cast_signed()) * 4;
    wave.pc.wrapping_add_signed(bytes)
}

/// A clock of 100 MHz.
fn ticks() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    // A second ahead, since the device libraries take a time of 0 for long ago.
    START.elapsed().as_nanos() as u64 / 10 + 100_000_000
}

/// The register, and the offset and width of the field, in `hwreg(...)`.
fn register_field(immediate: u16) -> (u16, u32, u32) {
    let bits = u32::from(immediate);
    (immediate & 63, bits >> 6 & 31, (bits >> 11) + 1)
}

fn get_register(to: Scalar, immediate: u16) -> Option<Action> {
    let (register, offset, width) = register_field(immediate);
    let read: fn(&Wave) -> u64 = match register {
        REGISTER_MODE => |wave| wave.mode.into(),
        REGISTER_APERTURES => |_| LDS_APERTURE >> 32 | SCRATCH_APERTURE >> 48,
        REGISTER_CYCLES => |_| ticks(),
        _ if REGISTER_PLACES.contains(&register) => |_| 0,
        _ => return None,
    };
    action(move |wave, _| {
        to.write(wave, field(read(wave), offset, width, false));
        Ok(())
    })
}

fn set_register(from: Scalar, immediate: u16) -> Option<Action> {
    let (register, offset, width) = register_field(immediate);
    if register == REGISTER_MODE {
        return action(move |wave, _| set_mode(wave, offset, width, from.read(wave)));
    }
    let half = REGISTER_FLAT_SCRATCH
        .iter()
        .position(|it| *it == register)?;
    action(move |wave, _| {
        wave.set_sgpr(FLAT_SCRATCH + half as u8, from.read(wave) as u32);
        Ok(())
    })
}

fn set_mode(wave: &mut Wave, offset: u32, width: u32, value: u64) -> Step {
    let mask = (field(u64::MAX, 0, width, false) << offset) as u32;
    wave.mode = wave.mode & !mask | (value << offset) as u32 & mask;
    Ok(())
}
