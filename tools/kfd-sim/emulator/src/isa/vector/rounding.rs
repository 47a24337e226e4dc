//! Arithmetic that rounds up, down or toward zero. It is rare, and done in software.

use rustc_apfloat::ieee::{Double, Half, Single};
use rustc_apfloat::{Float as Soft, FloatConvert, Round};

use super::float::Float;
use super::lower::Name;
use super::operation::{Operation, Value, op};
use crate::isa::types::{F16, F32, F64};
use crate::mode::Rounding;

/// Whether the mode can change the result. The others are exact or approximate, or have a rounding
/// of their own.
pub fn matters_to(stem: &str) -> bool {
    [
        "add", "sub", "mul", "fma", "mad", "mac", "ldexp", "div_fmas",
    ]
    .iter()
    .any(|start| stem.starts_with(start))
        || stem == "cvt"
}

pub fn operation(name: Name<'_>, rounding: Rounding) -> Option<Operation> {
    let round = match rounding {
        Rounding::Nearest => Round::NearestTiesToEven,
        Rounding::Up => Round::TowardPositive,
        Rounding::Down => Round::TowardNegative,
        Rounding::TowardZero => Round::TowardZero,
    };
    let formula = match name.result {
        F16 => formula::<Half>(name.stem),
        F32 => formula::<Single>(name.stem),
        F64 => formula::<Double>(name.stem),
        _ => None,
    }?;
    Some(match name.result {
        F64 => bind::<f64>(name, formula, round),
        _ => bind::<f32>(name, formula, round),
    })
}

/// Every source and result fits a double exactly.
type Formula = fn([f64; 3], Round) -> f64;

fn bind<F: Float>(name: Name<'_>, formula: Formula, round: Round) -> Operation {
    fn convert<T: Value + Into<f64>, F: Float>(formula: Formula, round: Round) -> Operation {
        op(move |a: T| F::narrow(formula([a.into(); 3], round)))
    }
    let run = move |a: F, b: f64, c: f64| F::narrow(formula([a.into(), b, c], round));
    match (name.stem, name.source) {
        ("cvt", F64) => convert::<f64, F>(formula, round),
        ("cvt", source) if source.is_float() => convert::<f32, F>(formula, round),
        ("cvt", source) if source.is_signed() => convert::<i32, F>(formula, round),
        ("cvt", _) => convert::<u32, F>(formula, round),
        ("ldexp", _) => op(move |a: F, exponent: i32| run(a, exponent.into(), 0.0)),
        ("add" | "sub" | "subrev" | "mul", _) => op(move |a: F, b: F| run(a, b.into(), 0.0)),
        _ => op(move |a: F, b: F, c: F| run(a, b.into(), c.into())),
    }
}

fn formula<S>(stem: &str) -> Option<Formula>
where
    S: Soft + FloatConvert<Double>,
    Double: FloatConvert<S>,
{
    macro_rules! soft {
        (|$a:pat_param, $b:pat_param, $c:pat_param, $round:ident| $value:expr) => {
            |sources, $round| {
                let double = |it: f64| Double::from_bits(it.to_bits().into());
                let [$a, $b, $c]: [S; 3] =
                    sources.map(|it| double(it).convert_r($round, &mut false).value);
                let result: Double = $value.convert(&mut false).value;
                f64::from_bits(result.to_bits() as u64)
            }
        };
    }
    Some(match stem {
        "cvt" => soft!(|a, _, _, round| a),
        "add" => soft!(|a, b, _, round| a.add_r(b, round).value),
        "sub" => soft!(|a, b, _, round| a.sub_r(b, round).value),
        "subrev" => soft!(|a, b, _, round| b.sub_r(a, round).value),
        "mul" => soft!(|a, b, _, round| a.mul_r(b, round).value),
        "fma" | "fmac" | "fmaak" | "fmamk" => {
            soft!(|a, b, c, round| a.mul_add_r(b, c, round).value)
        }
        "ldexp" => {
            soft!(|a, exponent, _, round| { a.scalbn_r(exponent.to_i128(32).value as i32, round) })
        }
        _ => return None,
    })
}
