//! Integer and bitwise operations. Sources narrower than 32 bits arrive extended by their type.

use super::lower::Name;
use super::operation::{Operation, Packed, Value, Wide, hot, hottest, op};
use crate::isa::syntax::Syntax;
use crate::isa::types::{Condition, Type, leading_bits, lowest_bit};
use crate::simd;
use crate::wave::join;

pub fn operation(name: Name<'_>, syntax: &Syntax<'_>) -> Option<Operation> {
    if name.stem == "bitop3" {
        return Some(truth_table(syntax.number("bitop3").unwrap_or(0)));
    } else if syntax.has("clamp") {
        return saturating(name);
    }
    match (name.result.bits, name.source.is_signed()) {
        (64, true) => ordered::<i64>(name.stem).or_else(|| long(name)),
        (64, false) => ordered::<u64>(name.stem).or_else(|| long(name)),
        (_, true) => ordered::<i32>(name.stem).or_else(|| word(name)),
        (_, false) => ordered::<u32>(name.stem).or_else(|| word(name)),
    }
}

pub fn comparison<T: Value + PartialOrd>(stem: &str) -> Option<Operation> {
    let (_, condition) = stem.strip_prefix("cmp")?.split_once('_')?;
    let condition = Condition::parse(condition)?;
    Some(hottest(move |a: T, b: T| condition.holds(a, b)))
}

fn ordered<T: Value + Ord>(stem: &str) -> Option<Operation> {
    Some(match stem {
        _ if const { T::TYPE.bits == 64 } => comparison::<T>(stem)?,
        "min" => hot(T::min),
        "max" => hot(T::max),
        "min3" => op(|a: T, b: T, c: T| a.min(b).min(c)),
        "max3" => op(|a: T, b: T, c: T| a.max(b).max(c)),
        "med3" => hot(|a: T, b: T, c: T| a.min(b).max(a.max(b).min(c))),
        "minmax" => op(|a: T, b: T, c: T| a.min(b).max(c)),
        "maxmin" => op(|a: T, b: T, c: T| a.max(b).min(c)),
        _ => comparison::<T>(stem)?,
    })
}

fn word(name: Name<'_>) -> Option<Operation> {
    let Name {
        stem,
        result,
        source,
    } = name;
    let (signed, shifts) = (source.is_signed(), source.bits - 1);
    Some(match stem {
        "mov" | "movrels" | "movreld" | "movrelsd" | "accvgpr_read" | "accvgpr_write"
        | "accvgpr_mov" => hottest(|a: u32| a),
        "cndmask" => hottest(|a: u32, b: u32, flag: bool| if flag { b } else { a }),

        "add" | "add_nc" => hottest(u32::wrapping_add),
        "sub" | "sub_nc" => hot(u32::wrapping_sub),
        "subrev" | "subrev_nc" => hot(|a: u32, b: u32| b.wrapping_sub(a)),
        "add_co" => hottest(u32::overflowing_add),
        "sub_co" => hot(u32::overflowing_sub),
        "subrev_co" => op(|a: u32, b: u32| b.overflowing_sub(a)),
        "addc_co" | "add_co_ci" => hottest(add),
        "subb_co" | "sub_co_ci" => hot(subtract),
        "subbrev_co" | "subrev_co_ci" => op(|a: u32, b: u32, borrow: bool| subtract(b, a, borrow)),
        "add3" => hot(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_add(c)),
        "mul" | "mul_lo" => hottest(u32::wrapping_mul),
        "mul_hi" if signed => hot(|a: i32, b: i32| ((i64::from(a) * i64::from(b)) >> 32) as i32),
        "mul_hi" => hot(|a: u32, b: u32| ((u64::from(a) * u64::from(b)) >> 32) as u32),
        "mad" | "mad_legacy" => hot(|a: u32, b: u32, c: u32| a.wrapping_mul(b).wrapping_add(c)),

        "not" => hot(|a: u32| !a),
        "and" => hottest(|a: u32, b: u32| a & b),
        "or" => hottest(|a: u32, b: u32| a | b),
        "xor" => hottest(|a: u32, b: u32| a ^ b),
        "xnor" => op(|a: u32, b: u32| !(a ^ b)),
        "or3" => hot(|a: u32, b: u32, c: u32| a | b | c),
        "xor3" => hot(|a: u32, b: u32, c: u32| a ^ b ^ c),
        "and_or" => hot(|a: u32, b: u32, c: u32| a & b | c),
        "xad" => hot(|a: u32, b: u32, c: u32| (a ^ b).wrapping_add(c)),
        "bfi" => hot(|mask: u32, a: u32, b: u32| a & mask | b & !mask),

        "lshlrev" => hottest(move |by: u32, a: u32| a.wrapping_shl(by & shifts)),
        "lshrrev" => hottest(move |by: u32, a: u32| a.wrapping_shr(by & shifts)),
        "ashrrev" => hottest(move |by: u32, a: i32| a.wrapping_shr(by & shifts)),
        "lshl_add" => hot(|a: u32, by: u32, c: u32| a.wrapping_shl(by).wrapping_add(c)),
        "lshl_or" => hot(|a: u32, by: u32, c: u32| a.wrapping_shl(by) | c),
        "add_lshl" => hot(|a: u32, b: u32, by: u32| a.wrapping_add(b).wrapping_shl(by)),
        "alignbit" => {
            hot(|high: u32, low: u32, by: u32| shift_right(Wide(low, high), by % 32, 0).0)
        }
        "alignbyte" => op(|high: u32, low: u32, by: u32| (join(low, high) >> (by % 4 * 8)) as u32),
        "bfm" => op(|width: u32, at: u32| (!u32::MAX.wrapping_shl(width)).wrapping_shl(at)),
        "bfe" if signed => hot(|a: i32, at: u32, width: u32| {
            let mask = !u32::MAX.wrapping_shl(width);
            let sign = mask ^ mask >> 1;
            (a.wrapping_shr(at) as u32 & mask ^ sign).wrapping_sub(sign)
        }),
        "bfe" => {
            hot(|a: u32, at: u32, width: u32| a.wrapping_shr(at) & !u32::MAX.wrapping_shl(width))
        }
        "bfrev" => op(u32::reverse_bits),
        "perm" => hot(permute_bytes),

        "bcnt" => op(|a: u32, b: u32| b.wrapping_add(a.count_ones())),
        "ffbh" | "clz" | "cls" => op(move |a: u32| leading_bits(a.into(), source)),
        "ffbl" | "ctz" => op(|a: u32| lowest_bit(a.into())),
        "mbcnt_lo" | "mbcnt_hi" => {
            let first = if stem == "mbcnt_lo" { 0 } else { 32 };
            op(move |mask: u32, sum: u32, lane: u32| {
                let below = u64::from(mask) << first & !u64::MAX.wrapping_shl(lane);
                sum.wrapping_add(below.count_ones())
            })
        }

        "sad" | "sad_hi" | "msad" => {
            let (shift, skips_zero) = (if stem == "sad_hi" { 16 } else { 0 }, stem == "msad");
            op(move |a: Packed, b: Packed, sum: Packed| {
                let pairs = elements(a, source).zip(elements(b, source));
                let pairs = pairs.filter(|(_, b)| !skips_zero || *b != 0);
                let distance: u64 = pairs.map(|(a, b)| a.abs_diff(b)).sum();
                Packed(sum.0.wrapping_add((distance as u32) << shift))
            })
        }
        "sat_pk" => op(move |a: Packed| {
            let bytes = elements(a, source).map(|it| saturate(it, result));
            Packed(bytes.zip([0, 8]).map(|(byte, at)| byte << at).sum())
        }),
        "ashr_pk" => op(move |a: i32, b: i32, by: u32| {
            let byte = |value: i32| saturate(value.wrapping_shr(by).into(), result) & 0xff;
            byte(a) | byte(b) << 8
        }),
        "prng" => op(|a: u32| (a << 1) ^ ((a >> 31) * 197)),
        "lerp" => op(move |a: Packed, b: Packed, rounding: Packed| {
            let [a, b, rounding] = [a, b, rounding].map(|it| it.0.to_le_bytes().map(u32::from));
            let mean = |at: usize| ((a[at] + b[at] + rounding[at] % 2) / 2) as u8;
            Packed(u32::from_le_bytes([0, 1, 2, 3].map(mean)))
        }),
        _ => return None,
    })
}

fn long(Name { stem, source, .. }: Name<'_>) -> Option<Operation> {
    Some(match stem {
        "mov" => hot(|a: u64| a),
        "lshlrev" => hottest(|by: u32, a: Wide| shift_left(a, by)),
        "lshrrev" => hottest(|by: u32, a: Wide| shift_right(a, by, 0)),
        "ashrrev" => hottest(|by: u32, a: Wide| shift_right(a, by, (a.1 as i32 >> 31) as u32)),
        "lshl_add" => hot(|a: Wide, by: u32, c: Wide| {
            let shifted = shift_left(a, by % 8);
            let (low, carry) = add(shifted.0, c.0, false);
            Wide(low, add(shifted.1, c.1, carry).0)
        }),
        // The flag is bit 64 of the sum, which for signed numbers is its sign.
        "mad" if source.is_signed() => op(|a: i32, b: i32, c: i64| {
            let sum = i128::from(i64::from(a) * i64::from(b)) + i128::from(c);
            (sum as i64, sum < 0)
        }),
        "mad" => hot(|a: u32, b: u32, c: u64| (u64::from(a) * u64::from(b)).overflowing_add(c)),
        _ => return None,
    })
}

#[inline(always)]
fn shift_left(Wide(low, high): Wide, by: u32) -> Wide {
    let (shifted, carried) = (low.wrapping_shl(by), (low >> 1).wrapping_shr(!by));
    let is_far = simd::spread(by & 32 != 0);
    Wide(
        shifted & !is_far,
        choose(is_far, high.wrapping_shl(by) | carried, shifted),
    )
}

/// The bits that come in are those of `fill`.
#[inline(always)]
fn shift_right(Wide(low, high): Wide, by: u32, fill: u32) -> Wide {
    let funnel = |low: u32, high: u32| low.wrapping_shr(by) | (high << 1).wrapping_shl(!by);
    let (is_far, upper) = (simd::spread(by & 32 != 0), funnel(high, fill));
    Wide(
        choose(is_far, funnel(low, high), upper),
        choose(is_far, upper, fill),
    )
}

/// Bit by bit.
#[inline(always)]
fn choose(by: u32, clear: u32, set: u32) -> u32 {
    clear & !by | set & by
}

/// Each bit of the result is the bit of `table` that the three sources' bits number.
fn truth_table(table: i64) -> Operation {
    let rows: [u32; 8] = std::array::from_fn(|row| (table as u32 >> row & 1).wrapping_neg());
    hot(move |a: u32, b: u32, c: u32| {
        let quarter = |at: usize| choose(c, rows[at], rows[at + 1]);
        choose(
            a,
            choose(b, quarter(0), quarter(2)),
            choose(b, quarter(4), quarter(6)),
        )
    })
}

#[inline(always)]
pub fn add(a: u32, b: u32, carry: bool) -> (u32, bool) {
    let sum = a.wrapping_add(b).wrapping_add(carry.into());
    (sum, (a & b | (a | b) & !sum) >> 31 != 0)
}

#[inline(always)]
fn subtract(a: u32, b: u32, borrow: bool) -> (u32, bool) {
    let difference = a.wrapping_sub(b).wrapping_sub(borrow.into());
    (difference, (!a & b | (!a | b) & difference) >> 31 != 0)
}

#[inline(always)]
fn permute_bytes(high: u32, low: u32, selectors: u32) -> u32 {
    let byte = |index: u32| if index & 4 == 0 { low } else { high }.wrapping_shr(index * 8) & 0xff;
    let select = |at: u32| match selectors >> at & 0xff {
        index @ ..8 => byte(index),
        half @ 8..12 => (byte(half * 2 + 1) >> 7) * 0xff,
        other => u32::from(other != 12) * 0xff,
    };
    select(0) | select(8) << 8 | select(16) << 16 | select(24) << 24
}

/// The elements of a register, lowest first.
pub fn elements(register: Packed, of: Type) -> impl Iterator<Item = i64> {
    (0..32 / of.bits).map(move |at| of.extend((register.0 >> (at * of.bits)).into()) as i64)
}

pub fn saturate(value: i64, to: Type) -> u32 {
    let most = (1 << (to.bits - u32::from(to.is_signed()))) - 1;
    value.clamp(if to.is_signed() { !most } else { 0 }, most) as u32
}

/// With `clamp`, a result that does not fit its type becomes the nearest that does.
fn saturating(Name { stem, result, .. }: Name<'_>) -> Option<Operation> {
    let exact = move |value: u32| result.extend(value.into()) as i64;
    let formula: fn(i64, i64) -> i64 = match stem.trim_end_matches("_nc") {
        "add" => |a, b| a + b,
        "sub" => |a, b| a - b,
        "subrev" => |a, b| b - a,
        "mul" | "mul_lo" => i64::saturating_mul,
        "mad" | "mad_legacy" if result.bits <= 32 => {
            return Some(op(move |a: u32, b: u32, c: u32| {
                saturate(exact(a) * exact(b) + exact(c), result)
            }));
        }
        _ => return None,
    };
    Some(op(move |a: u32, b: u32| {
        saturate(formula(exact(a), exact(b)), result)
    }))
}
