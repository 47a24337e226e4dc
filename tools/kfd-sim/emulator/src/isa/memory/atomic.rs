//! Atomic operations. They are the host's own, so the host can take part.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicU64};

use kfd_sim_control::executor::Atomics;

use crate::failure::Stop;
use crate::isa::half;
use crate::isa::types::Type;

/// From the value in memory and two operands, each extended by its type, to the new value.
pub type Update = fn(u64, u64, u64) -> u64;

/// A compare-and-swap's operands are the new value, then the expected one.
pub fn update(name: &str, of: Type) -> Option<Update> {
    fn single(bits: u64) -> f32 {
        f32::from_bits(bits as u32)
    }
    Some(match (name, of.is_float(), of.bits) {
        ("swap" | "wrxchg" | "storexchg", false, _) => |_, new, _| new,
        ("cmpswap" | "cmpst" | "cmpstore", false, _) => {
            |old, new, expected| if old == expected { new } else { old }
        }
        ("add", false, _) => |old, a, _| old.wrapping_add(a),
        ("sub", false, _) => |old, a, _| old.wrapping_sub(a),
        ("rsub", false, _) => |old, a, _| a.wrapping_sub(old),
        ("csub" | "sub_clamp", false, _) => |old, a, _| old.saturating_sub(a),
        ("inc", false, _) => |old, most, _| if old >= most { 0 } else { old + 1 },
        ("dec", false, _) => |old, most, _| old.wrapping_sub(1).min(most),
        ("and", false, _) => |old, a, _| old & a,
        ("or", false, _) => |old, a, _| old | a,
        ("xor", false, _) => |old, a, _| old ^ a,
        ("mskor", false, _) => |old, mask, a| old & !mask | a,
        ("min", false, _) if of.is_signed() => |old, a, _| (old as i64).min(a as i64) as u64,
        ("max", false, _) if of.is_signed() => |old, a, _| (old as i64).max(a as i64) as u64,
        ("min", false, _) => |old, a, _| old.min(a),
        ("max", false, _) => |old, a, _| old.max(a),
        ("add", true, 32) => |old, a, _| (single(old) + single(a)).to_bits().into(),
        ("min", true, 32) => |old, a, _| single(old).min(single(a)).to_bits().into(),
        ("max", true, 32) => |old, a, _| single(old).max(single(a)).to_bits().into(),
        ("add", true, 64) => |old, a, _| (f64::from_bits(old) + f64::from_bits(a)).to_bits(),
        ("min", true, 64) => |old, a, _| f64::from_bits(old).min(f64::from_bits(a)).to_bits(),
        ("max", true, 64) => |old, a, _| f64::from_bits(old).max(f64::from_bits(a)).to_bits(),
        ("pk_add", true, 16) => |old, a, _| {
            let half_at = |word: u64, at: u32| f64::from(half::widen(word as u32 >> at));
            let sum = |at| half::nearest(half_at(old, at) + half_at(a, at)) << at;
            (sum(0) | sum(16)).into()
        },
        _ => return None,
    })
}

/// The smallest set that has an operation.
pub fn class(name: &str, of: Type) -> Atomics {
    match name {
        _ if of.is_float() => Atomics::All,
        "add" | "swap" | "cmpswap" => Atomics::Pcie,
        _ => Atomics::Integer,
    }
}

/// Hardware would skip the instruction and return 0, which is never what a kernel means.
#[cold]
pub fn dropped(address: u64, available: Atomics) -> Stop {
    let why = match available {
        Atomics::None => "fine-grained host memory, over a link without PCIe atomics",
        Atomics::Pcie => {
            "fine-grained host memory, and PCIe has only integer add, swap and compare-and-swap"
        }
        Atomics::Integer | Atomics::All => "fine-grained memory, on which it has no float atomics",
    };
    Stop::illegal(format!(
        "this GPU would drop the atomic at {address:#x}: that is {why}; use coarse-grained memory"
    ))
}

/// Changes a word of 4 or 8 bytes, and returns what it held.
///
/// # Safety
///
/// The word is aligned, and may be read and written.
pub unsafe fn apply(word: *mut u8, bytes: usize, change: impl Fn(u64) -> u64) -> u64 {
    // SAFETY: the caller vouches for the word.
    let outcome = unsafe {
        match bytes {
            4 => AtomicU32::from_ptr(word.cast())
                .fetch_update(SeqCst, SeqCst, |old| Some(change(old.into()) as u32))
                .map(u64::from)
                .map_err(u64::from),
            _ => AtomicU64::from_ptr(word.cast())
                .fetch_update(SeqCst, SeqCst, |old| Some(change(old))),
        }
    };
    outcome.unwrap_or_else(|old| old)
}
