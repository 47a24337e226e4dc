//! Atomic operations. They are the host's own, so the host can take part.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicU64};

use crate::device::Atomics;
use crate::isa::minifloat::{BFLOAT, HALF, Minifloat};
use crate::isa::types::{BF16, Type};
use crate::memory::Role;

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
        ("pk_add", true, _) if of == BF16 => |old, a, _| add_pairs(BFLOAT, old, a),
        ("pk_add", true, 16) => |old, a, _| add_pairs(HALF, old, a),
        _ => return None,
    })
}

fn add_pairs(format: Minifloat, a: u64, b: u64) -> u64 {
    let half = |word: u64, at: u32| format.widen(word as u32 >> at);
    let sum = |at| format.narrow(half(a, at) + half(b, at), false) << at;
    (sum(0) | sum(16)).into()
}

/// The smallest set that has an operation.
pub fn class(name: &str, of: Type) -> Atomics {
    match name {
        _ if of.is_float() => Atomics::All,
        "add" | "swap" | "cmpswap" => Atomics::Pcie,
        _ => Atomics::Integer,
    }
}

pub fn role(name: &str) -> Role {
    match name {
        "or" | "xor" => Role::Bits,
        _ if ["add", "sub", "inc", "dec", "min", "max"]
            .iter()
            .any(|it| name.contains(it)) =>
        {
            Role::Sum
        }
        _ => Role::Flag,
    }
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
