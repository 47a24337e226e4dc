//! Branches, calls, barriers, traps, messages and hardware registers.

use std::sync::LazyLock;
use std::time::Instant;

use kfd_sim_control::QueueError;

use super::syntax::{Scalar, Syntax};
use super::types::{B32, B64, field};
use super::{Meaning, Rule, Use, action, change};
use crate::device::Status;
use crate::failure::Stop;
use crate::memory::{LDS_APERTURE, SCRATCH_APERTURE};
use crate::target::Target;
use crate::wave::{EXEC, FLAT_SCRATCH, M0, SCC, VCC, Wave};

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
pub fn decode(target: Target, text: &str, immediate: u16) -> Option<Meaning> {
    if is_acquire(text) {
        return Some(action(|_, memory| memory.communicate()));
    } else if WITHOUT_EFFECT.iter().any(|start| text.starts_with(start)) {
        return Some(Meaning::default());
    }
    let branch = |tested: Scalar, if_zero: bool| {
        let branch = change(move |wave| {
            if (tested.read(wave) == 0) == if_zero {
                wave.pc = relative(wave, immediate);
            }
        });
        branch.steered_by(&[tested.used()])
    };
    let [scc, vcc, exec] = [(SCC, 1), (VCC, target.rows()), (EXEC, target.rows())]
        .map(|(first, count)| Scalar::new(first, count));
    let set_mode = |offset| change(move |wave| set_mode(wave, offset, 4, immediate.into()));
    let meaning = match (text.split(' ').next()?, immediate) {
        ("s_endpgm", _) => action(|_, _| Err(Stop::End)),
        ("s_barrier" | "s_barrier_wait", _) => action(|_, _| Err(Stop::Barrier)),
        ("s_sleep", _) => action(|_, memory| memory.communicate().and(Err(Stop::Sleep))),
        ("s_branch", _) => branch(Scalar::constant(0), true),
        ("s_cbranch_scc0", _) => branch(scc, true),
        ("s_cbranch_scc1", _) => branch(scc, false),
        ("s_cbranch_vccz", _) => branch(vcc, true),
        ("s_cbranch_vccnz", _) => branch(vcc, false),
        ("s_cbranch_execz", _) => branch(exec, true),
        ("s_cbranch_execnz", _) => branch(exec, false),
        ("s_round_mode", _) => set_mode(0),
        ("s_denorm_mode", _) => set_mode(4),
        ("s_set_gpr_idx_off", _) => change(|wave| wave.mode.indexed_operands = 0),
        ("s_trap", TRAP_DEBUGGER) | ("s_sendmsg", MESSAGE_DEALLOCATE_VGPRS) => {
            return Some(Meaning::default());
        }
        ("s_trap", _) => action(|_, _| {
            let status = Status::Error(QueueError::Trap);
            Err(Stop::failed(status, "the kernel trapped"))
        }),
        ("s_sendmsg", MESSAGE_INTERRUPT) => {
            action(|wave, memory| memory.interrupt(wave.sgpr(M0))).steered_by(&[Use::sgprs(M0, 1)])
        }
        _ => return None,
    };
    Some(meaning.ending_block())
}

/// Whether it empties the caches that a wave would otherwise read for ever, whatever other
/// work-groups wrote.
fn is_acquire(text: &str) -> bool {
    match text.split(' ').next() {
        Some("buffer_inv") => text.contains("sc1"),
        Some("global_inv") => text.contains("SCOPE_DEV") || text.contains("SCOPE_SYS"),
        Some(name) => name == "buffer_gl1_inv" || name.starts_with("buffer_wbinvl1"),
        None => false,
    }
}

pub fn decode_with_operands(syntax: &Syntax<'_>) -> Option<Meaning> {
    let immediate = syntax.immediate;
    let operand = |index: usize, of| syntax.operands.get(index)?.scalar(of);
    let assign = |value: fn(&Wave) -> u64| {
        let to = operand(0, B64)?;
        Some(change(move |wave| to.write(wave, value(wave))).flow(
            Rule::Computes,
            &[],
            &[to.used()],
        ))
    };
    let call = |link: Scalar, callee: Scalar| {
        let call = change(move |wave| {
            let callee = callee.read(wave);
            link.write(wave, wave.pc);
            wave.pc = callee;
        });
        (call.steered_by(&[callee.used()])).flow(Rule::Computes, &[], &[link.used()])
    };
    let meaning = match syntax.mnemonic {
        "s_getpc_b64" => assign(|wave| wave.pc)?,
        "s_setpc_b64" => call(Scalar::constant(0), operand(0, B64)?),
        "s_swappc_b64" => call(operand(0, B64)?, operand(1, B64)?),
        "s_call_b64" => {
            let mut call = assign(|wave| wave.pc)?;
            call.append(change(move |wave| wave.pc = relative(wave, immediate)));
            call
        }
        "s_memtime" | "s_memrealtime" => assign(|_| ticks())?,
        "s_sendmsg_rtn_b32" | "s_sendmsg_rtn_b64" if immediate & 0xff == MESSAGE_REAL_TIME => {
            assign(|_| ticks())?
        }
        "s_set_gpr_idx_on" => {
            let index = operand(0, B32)?;
            let set = change(move |wave| {
                wave.mode.indexed_operands = (immediate >> 8 & 15) as u8;
                wave.set_sgpr(M0, index.read(wave) as u32 & 0xff);
            });
            set.flow(Rule::Computes, &[index.used()], &[Use::sgprs(M0, 1)])
        }
        "s_getreg_b32" => get_register(operand(0, B32)?, immediate)?,
        "s_setreg_b32" | "s_setreg_imm32_b32" => set_register(operand(1, B32)?, immediate)?,
        _ => return None,
    };
    Some(meaning.ending_block())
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

fn get_register(to: Scalar, immediate: u16) -> Option<Meaning> {
    let (register, offset, width) = register_field(immediate);
    let read: fn(&Wave) -> u64 = match register {
        REGISTER_MODE => |wave| wave.mode.register.into(),
        REGISTER_APERTURES => |_| LDS_APERTURE >> 32 | SCRATCH_APERTURE >> 48,
        REGISTER_CYCLES => |_| ticks(),
        _ if REGISTER_PLACES.contains(&register) => |_| 0,
        _ => return None,
    };
    let get = change(move |wave| to.write(wave, field(read(wave), offset, width, false)));
    Some(get.flow(Rule::Computes, &[], &[to.used()]))
}

fn set_register(from: Scalar, immediate: u16) -> Option<Meaning> {
    let (register, offset, width) = register_field(immediate);
    if register == REGISTER_MODE {
        let set = change(move |wave| set_mode(wave, offset, width, from.read(wave)));
        return Some(set.steered_by(&[from.used()]));
    }
    let half = REGISTER_FLAT_SCRATCH
        .iter()
        .position(|it| *it == register)?;
    let to = Scalar::new(FLAT_SCRATCH + half as u8, 1);
    let set = change(move |wave| to.write(wave, from.read(wave)));
    Some(set.flow(Rule::Computes, &[from.used()], &[to.used()]))
}

fn set_mode(wave: &mut Wave, offset: u32, width: u32, value: u64) {
    let mask = (field(u64::MAX, 0, width, false) << offset) as u32;
    wave.mode.register = wave.mode.register & !mask | (value << offset) as u32 & mask;
}
