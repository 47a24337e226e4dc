//! Instructions on floats of 8 and 4 bits. Each names the bytes of a register that it uses.

use super::lower::{self, Name, sub_dword};
use super::operand::{Field, Rest, Source};
use super::operation::{Operation, Packed, Wide, op};
use super::{Part, dot};
use crate::isa::minifloat::{self, Minifloat, round_to_odd};
use crate::isa::syntax::{Operand, Place, Syntax};
use crate::isa::types::{B32, F32, Type};

/// Whether an instruction is one of these.
pub fn is_in(name: &str) -> bool {
    ["fp8", "bf8", "fp4"]
        .iter()
        .any(|format| name.contains(format))
}

/// What a conversion does, besides converting.
#[derive(Clone, Copy)]
struct Form {
    /// How many values.
    count: u32,
    /// Whether the last source is a power of two that the small float is multiplied by.
    is_scaled: bool,
    is_stochastic: bool,
    saturates: bool,
}

pub fn lower(syntax: &Syntax<'_>, name: &str) -> Option<Part> {
    let words: Vec<_> = name.split('_').collect();
    let format = |name| Minifloat::parse(name, syntax.target);
    let (options, to, from) = match &words[..] {
        ["dot4", "f32", a, b] => {
            let operation = dot::of_small_floats([format(a)?, format(b)?]);
            return lower::bind_operation(syntax, plain_name(), &syntax.operands, operation);
        }
        ["cvt", options @ .., to, from] => (options, *to, *from),
        _ => return None,
    };
    let form = Form {
        count: 1 + u32::from(options.contains(&"pk")),
        is_scaled: options.contains(&"scalef32"),
        is_stochastic: options.contains(&"sr"),
        saturates: syntax.mode.saturates(),
    };
    // This and `op_sel` are the same bits.
    syntax.modifier("byte_sel");
    if is_in(from) {
        widening(syntax, form, format(from)?, format(to))
    } else {
        narrowing(syntax, form, format(to)?, Type::parse(from)?, format(from))
    }
}

fn plain_name() -> Name<'static> {
    Name {
        stem: "",
        result: F32,
        source: F32,
    }
}

/// Only the exponent of a scale counts.
fn factor(scale: f32) -> f64 {
    minifloat::scale(scale.to_bits() >> 23)
}

/// To `half`, or else to single precision.
fn widening(
    syntax: &Syntax<'_>,
    form: Form,
    small: Minifloat,
    half: Option<Minifloat>,
) -> Option<Part> {
    let element = move |packed: Packed, index: u32, scale: f32| {
        let value = f64::from(small.widen(packed.0 >> (index * small.bits))) * factor(scale);
        half.map_or((value as f32).to_bits(), |half| {
            half.narrow(value as f32, form.saturates)
        })
    };
    let operation = match (form.count, half) {
        (1, _) => op(move |a: Packed, scale: f32| Packed(element(a, 0, scale))),
        (_, None) => {
            op(move |a: Packed, scale: f32| Wide(element(a, 0, scale), element(a, 1, scale)))
        }
        _ => op(move |a: Packed, scale: f32| {
            Packed(element(a, 0, scale) | element(a, 1, scale) << 16)
        }),
    };
    let mut part = bind(syntax, form, operation)?;
    let (bits, selection) = (form.count * small.bits, syntax.op_sel & 3);
    let index = match bits {
        16 => selection & 1 | u32::from(syntax.operands[1].high),
        // gfx12 has the two bits the other way round.
        _ if !form.is_scaled => selection.reverse_bits() >> 30,
        _ => selection,
    };
    let offset = syntax
        .modifier("src0_sel")
        .map_or(Some(index * bits), |it| Some(sub_dword(it)?.offset))?;
    part.sources[0].field = Field::new(offset, bits.min(32 - offset));
    if let (Some(destination), Some(_), 1) = (&mut part.destination, half, form.count) {
        (destination.field, destination.rest) = (Field::half(syntax.op_sel >> 3 == 1), Rest::Kept);
    }
    Some(part)
}

fn narrowing(
    syntax: &Syntax<'_>,
    form: Form,
    small: Minifloat,
    from: Type,
    half: Option<Minifloat>,
) -> Option<Part> {
    let element = move |value: f32, scale: f32| {
        small.narrow(
            round_to_odd(f64::from(value) / factor(scale)),
            form.saturates,
        )
    };
    let pair = move |a, b, scale| Packed(element(a, scale) | element(b, scale) << small.bits);
    let operation = match (form.count, form.is_stochastic, half) {
        (2, false, None) => op(pair),
        (2, false, Some(half)) => {
            op(move |a: Packed, scale: f32| pair(half.widen(a.0), half.widen(a.0 >> 16), scale))
        }
        (1, true, _) => op(move |a: f32, random: Packed, scale: f32| {
            Packed(small.stochastic(
                (f64::from(a) / factor(scale)) as f32,
                random.0,
                form.saturates,
            ))
        }),
        _ => return None,
    };
    let mut part = bind(syntax, form, operation)?;
    if half.is_some() && form.is_stochastic {
        part.sources[0] = Source::new(&syntax.operands[1], from, syntax.target)?;
        part.sources[0].field = Field::half(syntax.op_sel & 1 == 1);
    }
    let (destination, bits) = (part.destination.as_mut()?, form.count * small.bits);
    let index = syntax.op_sel >> if bits == 16 { 3 } else { 2 };
    (destination.field, destination.rest) = (Field::new(index * bits, bits), Rest::Kept);
    Some(part)
}

/// Supplies a scale of 1 where the instruction has none.
fn bind(syntax: &Syntax<'_>, form: Form, operation: Operation) -> Option<Part> {
    let mut operands = syntax.operands.clone();
    if !form.is_scaled {
        operands.push(Operand {
            place: Place::Real(1.0),
            ..Default::default()
        });
    }
    let name = Name {
        result: B32,
        ..plain_name()
    };
    lower::bind_operation(syntax, name, &operands, operation)
}
