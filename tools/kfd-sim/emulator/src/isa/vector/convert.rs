//! Conversions. Those to and from 16 bits or fewer are finished by the operands' types.

use super::integer::saturate;
use super::lower::Name;
use super::operation::{Operation, Packed, Value, hot, op};
use crate::isa::minifloat::{BFLOAT, HALF};
use crate::isa::types::{BF16, F16, F32, F64, Kind, Type};
use crate::mode::Mode;

const I32: Type = Type::new(Kind::Signed, 32);

pub fn operation(name: Name<'_>, mode: Mode) -> Option<Operation> {
    let Name {
        stem,
        result,
        source,
    } = name;
    let round: fn(f64) -> f64 = match stem {
        "cvt" => |value| value,
        "cvt_flr" | "cvt_floor" => f64::floor,
        "cvt_rpi" | "cvt_nearest" => |value| (value + 0.5).floor(),
        "cvt_off" => |value| value / 16.0,
        _ => return packing(name, mode.saturates()),
    };
    Some(match (source, result) {
        (BF16 | F16 | F32, F16 | F32) => hot(|a: f32| a),
        (I32, F32) => hot(|a: i32| a as f32),
        (
            Type {
                kind: Kind::Unsigned,
                ..
            },
            F32,
        ) => hot(|a: u32| a as f32),
        (F64, _) => to::<f64>(result, round),
        (F16 | F32, _) => to::<f32>(result, round),
        _ if source.is_signed() => to::<i32>(result, round),
        _ => to::<u32>(result, round),
    })
}

/// Every source fits a double exactly. An integer result saturates, and is 0 for NaN.
fn to<T: Value + Into<f64>>(result: Type, round: fn(f64) -> f64) -> Operation {
    match result {
        F64 => op(|a: T| a.into()),
        F16 | F32 => op(move |a: T| round(a.into()) as f32),
        _ => op(move |a: T| saturate(round(a.into()) as i64, result)),
    }
}

/// Conversions whose results share a register.
fn packing(name: Name<'_>, saturates: bool) -> Option<Operation> {
    let Name { result, source, .. } = name;
    let pack = |low: u32, high: u32| Packed(low & 0xffff | high << 16);
    let floats = |convert: fn(f64, Type) -> u32| {
        op(move |a: f32, b: f32| pack(convert(a.into(), result), convert(b.into(), result)))
    };
    Some(match (name.stem, source.kind) {
        ("pack" | "cvt_pk", _) if result == F16 || source == F16 && result.kind == Kind::Bits => {
            hot(move |a: f32, b: f32| pack(HALF.narrow(a, saturates), HALF.narrow(b, saturates)))
        }
        ("cvt_pk", _) if result == BF16 => {
            hot(move |a: f32, b: f32| pack(BFLOAT.narrow(a, false), BFLOAT.narrow(b, false)))
        }
        ("cvt_pkrtz" | "cvt_pk_rtz", _) => {
            hot(move |a: f32, b: f32| pack(HALF.toward_zero(a), HALF.toward_zero(b)))
        }
        ("cvt_sr", _) if result.bits == 16 => {
            let format = if result == F16 { HALF } else { BFLOAT };
            op(move |a: f32, random: Packed| {
                format.widen(format.stochastic(a, random.0, saturates))
            })
        }
        ("cvt_pknorm" | "cvt_pk_norm", _) => floats(|value, to| {
            let most = f64::from(saturate(i64::MAX, to));
            saturate((value.clamp(-1.0, 1.0) * most).round_ties_even() as i64, to)
        }),
        ("cvt_pk", Kind::Float) if result.bits == 8 => op(|a: f32, byte: u32, into: Packed| {
            let mut bytes = into.0.to_le_bytes();
            bytes[byte as usize % 4] = a.round_ties_even() as u8;
            Packed(u32::from_le_bytes(bytes))
        }),
        ("cvt_pk", Kind::Float) if !result.is_float() => {
            floats(|value, to| saturate(value as i64, to))
        }
        ("cvt_pk", Kind::Signed | Kind::Unsigned) => op(move |a: u32, b: u32| {
            let narrow = |value: u32| saturate(source.extend(value.into()) as i64, result);
            pack(narrow(a), narrow(b))
        }),
        _ => return None,
    })
}
