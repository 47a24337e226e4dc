//! From a vector instruction's text to its parts: finds the operation, and binds the operands to it.

use super::operand::{Destination, Field, Origin, Rest, Source};
use super::operation::Operation;
use super::{Part, convert, dot, float, integer, rounding, small_float};
use crate::isa::syntax::{Operand, Place, Scalar, Syntax};
use crate::isa::types::{self, F16, F32, F64, FLAG, Kind, Type};
use crate::mode::Rounding;
use crate::wave::{EXEC, LANE_ID, VCC};

/// A mnemonic, taken apart.
#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub stem: &'a str,
    pub result: Type,
    pub source: Type,
}

impl<'a> Name<'a> {
    fn parse(name: &'a str) -> Option<Self> {
        let (stem, result, source) = types::split(name)?;
        Some(Self {
            // gfx12 says which kind of minimum it means, and that `v_mad` has a carry.
            stem: if stem == "mad_co" { "mad" } else { stem }.trim_end_matches("_num"),
            result,
            source,
        })
    }
}

pub fn lower(syntax: &Syntax<'_>) -> Option<Vec<Part>> {
    let name = &syntax.mnemonic["v_".len()..];
    let name = name.trim_start_matches("dual_");
    if small_float::is_in(name) {
        return Some(vec![small_float::lower(syntax, name)?]);
    } else if let Some(byte) = name.strip_prefix("cvt_f32_ubyte") {
        let mut part = single(syntax, Name::parse("cvt_f32_u8")?)?;
        let field = &mut part.sources[0].field;
        *field = Field::new(field.offset + 8 * byte.parse::<u32>().ok()?, 8);
        return (field.offset < 32).then_some(vec![part]);
    }
    let name = Name::parse(name)?;
    if let Some(stem) = name.stem.strip_prefix("pk_") {
        let halves = [false, true].into_iter();
        return (halves.map(|is_high| packed(syntax, Name { stem, ..name }, is_high))).collect();
    } else if let Some((stem, half)) = name.stem.split_once("_mix") {
        return Some(vec![mixed(syntax, Name { stem, ..name }, half == "hi")?]);
    } else if name.stem == "swap" {
        let [a, b] = syntax.operands[..] else {
            return None;
        };
        let name = Name {
            stem: "mov",
            ..name
        };
        let moves = [[a, b], [b, a]].into_iter();
        return moves.map(|it| bind(syntax, name, &it)).collect();
    }
    Some(vec![single(syntax, name)?])
}

fn is_uniform(syntax: &Syntax<'_>) -> bool {
    syntax.mnemonic.trim_start_matches("v_").starts_with("s_")
}

/// An instruction whose result goes to an SGPR, or to SCC.
pub fn uniform(syntax: &Syntax<'_>) -> Option<Part> {
    let name = Name::parse(syntax.mnemonic.split_once("s_")?.1)?;
    if name.stem != "cvt_hi" {
        return single(syntax, name);
    }
    let mut part = single(
        syntax,
        Name {
            stem: "cvt",
            ..name
        },
    )?;
    part.sources[0].field = Field::half(true);
    Some(part)
}

fn operation(syntax: &Syntax<'_>, name: Name<'_>) -> Option<Operation> {
    let rounding = syntax.mode.rounding(name.result.bits);
    if rounding != Rounding::Nearest && name.result.is_float() && rounding::matters_to(name.stem) {
        return rounding::operation(name, rounding);
    }
    match name.source {
        _ if name.stem.starts_with("cvt") || name.stem == "pack" => {
            convert::operation(name, syntax.mode)
        }
        _ if name.stem.starts_with("dot") => dot::operation(name, syntax),
        F16 | F32 | F64 => float::operation(name),
        _ => integer::operation(name, syntax),
    }
}

/// How an operand is stored: as the mnemonic says, if the operation takes that kind of value.
fn stored_type(parameter: Type, named: Type) -> Type {
    let is_alike = parameter.is_float() == named.is_float() && parameter.bits == named.bits.max(32);
    match parameter.kind {
        Kind::Packed => parameter,
        _ if is_alike => named,
        // The exponent of `v_ldexp_f16`.
        Kind::Signed if named == F16 => Type::new(Kind::Signed, 16),
        _ => parameter,
    }
}

fn bind(syntax: &Syntax<'_>, name: Name<'_>, operands: &[Operand]) -> Option<Part> {
    bind_operation(syntax, name, operands, operation(syntax, name)?)
}

/// Binds the operands, with the modifiers that are written on them.
pub fn bind_operation(
    syntax: &Syntax<'_>,
    name: Name<'_>,
    operands: &[Operand],
    operation: Operation,
) -> Option<Part> {
    let target = syntax.target;
    let is_class = name.stem.ends_with("_class");
    let mut operands = operands.iter().copied();

    let result = operation.result.and_then(|_| operands.next());
    let destination = match (result, operation.result) {
        (Some(operand), Some(of)) => Some(destination(syntax, name, &operand, of)?),
        _ => None,
    };
    // From gfx10 on, `v_cmpx` writes only EXEC, and does not name it.
    let mut flags = Vec::new();
    if operation.has_flag && operands.len() > 2 {
        flags.push(operands.next()?.sgpr()?);
    }
    flags.extend(name.stem.starts_with("cmpx").then_some(EXEC));

    let mut sources = Vec::new();
    for (index, &parameter) in operation.parameters.iter().enumerate() {
        // What a product is added to has the type of the sum.
        let named = if index == 2 { name.result } else { name.source };
        let mut source = match (operands.next(), stored_type(parameter, named)) {
            // Denormals are classified as they are, so the bits are not read as a float's.
            (Some(operand), _) if is_class && index == 0 => Source {
                of: Type::new(Kind::Bits, named.bits),
                ..Source::new(&operand, named, target)?
            },
            // A constant is one element of a pair.
            (Some(operand), of)
                if of.kind == Kind::Packed && named.is_float() && named.bits == 16 =>
            {
                Source {
                    of,
                    ..Source::new(&operand, named, target)?
                }
            }
            (Some(operand), of) => Source::new(&operand, of, target)?,
            // What is not written is VCC if it is a mask, and otherwise the accumulator.
            (None, FLAG) => {
                let vcc = Operand {
                    place: Place::Sgpr(VCC),
                    ..Operand::default()
                };
                Source::new(&vcc, FLAG, target)?
            }
            (None, of) => Source::new(&result?, of, target)?,
        };
        if name.stem.starts_with("mbcnt") && index == 2 {
            source.origin = Origin::Vgpr(LANE_ID);
        }
        sources.push(source);
    }
    operands.next().is_none().then_some(Part {
        operation,
        sources,
        destination,
        flags,
    })
}

fn destination(
    syntax: &Syntax<'_>,
    name: Name<'_>,
    operand: &Operand,
    computed: Type,
) -> Option<Destination> {
    let of = match name.stem {
        "ashr_pk" => Type::new(Kind::Bits, 16),
        "sat_pk" if syntax.target.generation() >= 11 => Type::new(Kind::Bits, 16),
        _ => stored_type(computed, name.result),
    };
    // On gfx9, the 16-bit instructions that gfx8 had clear the upper half.
    let is_from_gfx8 = syntax.operands.len() < 4
        && !matches!(name.stem, "add" | "sub" if of.is_signed())
        || ["legacy", "madak", "madmk"]
            .iter()
            .any(|it| name.stem.contains(it));
    let register = match operand.place {
        Place::Vgpr(register) if operand.count * 32 >= of.bits as usize => register,
        Place::Sgpr(register) if is_uniform(syntax) => register.into(),
        _ => return None,
    };
    let [factor, divisor] = ["mul", "div"].map(|it| syntax.number(it).unwrap_or(1) as f32);
    let scales = syntax.target.generation() >= 12 || syntax.mode.allows_scaling(of.bits);
    Some(Destination {
        register,
        of,
        field: match of.bits {
            16 => Field::half(operand.high),
            _ => Field::WHOLE,
        },
        rest: if syntax.target.is_cdna() && is_from_gfx8 {
            Rest::Zero
        } else {
            Rest::Kept
        },
        scale: if scales { factor / divisor } else { 1.0 },
        clamp: of.is_float() && syntax.has("clamp"),
    })
}

/// An instruction of one part, with its half-register or sub-dword selections.
fn single(syntax: &Syntax<'_>, name: Name<'_>) -> Option<Part> {
    let mut part = bind(syntax, name, &syntax.operands)?;
    // An instruction with a carry has the register for that in place of `op_sel`.
    let has_carry = part.operation.has_flag && part.destination.is_some();
    let mut selections = if has_carry { 0 } else { syntax.op_sel };
    if name.stem.starts_with("dot") {
        selections &= !0b11;
    } else if name.stem == "fmac" {
        // The accumulator is the half that is written.
        selections = selections & !0b100 | selections >> 1 & 0b100;
    }
    if let Some(destination) = &mut part.destination {
        if selections >> 3 == 1 && destination.of.bits == 16 {
            (destination.field, destination.rest) = (Field::half(true), Rest::Kept);
        }
        if let Some(selection) = syntax.modifier("dst_sel") {
            let field = sub_dword(selection)?;
            if field != Field::WHOLE {
                destination.field = field;
            }
            destination.rest = match syntax.modifier("dst_unused")? {
                "UNUSED_PRESERVE" => Rest::Kept,
                "UNUSED_SEXT" => Rest::Sign,
                _ => Rest::Zero,
            };
        }
    }
    for (index, source) in part.sources.iter_mut().enumerate() {
        if (selections & 0b111) >> index & 1 == 1 && source.of != FLAG {
            source.field = Field::half(true);
        } else if let Some(selection) = syntax.modifier(&format!("src{index}_sel")) {
            source.field = sub_dword(selection)?;
        }
    }
    Some(part)
}

pub fn sub_dword(selection: &str) -> Option<Field> {
    let (bits, index) = match selection.split_once('_') {
        Some(("BYTE", index)) => (8, index),
        Some(("WORD", index)) => (16, index),
        _ => return (selection == "DWORD").then_some(Field::WHOLE),
    };
    Some(Field::new(bits * index.parse::<u32>().ok()?, bits))
}

/// The part of a `v_pk_` instruction that computes one half of the result.
fn packed(syntax: &Syntax<'_>, name: Name<'_>, is_high: bool) -> Option<Part> {
    let (selection, negation) = if is_high {
        ("op_sel_hi", "neg_hi")
    } else {
        ("op_sel", "neg_lo")
    };
    let selects = |index| syntax.selects(selection, index).unwrap_or(is_high);
    let mut part;
    if name.stem == "mov" {
        // Each half comes from a source of its own.
        let index = usize::from(is_high);
        let operands = [syntax.operands[0], *syntax.operands.get(1 + index)?];
        part = bind(syntax, name, &operands)?;
        syntax.modifier("op_sel_hi");
        select_half(
            &mut part.sources[0],
            syntax.selects("op_sel", index) == Some(true),
        );
    } else {
        part = bind(syntax, name, &syntax.operands)?;
        for (index, source) in part.sources.iter_mut().enumerate() {
            select_half(source, selects(index));
            source.negate = syntax.selects(negation, index) == Some(true);
        }
    }
    let destination = part.destination.as_mut()?;
    match destination.of.bits {
        16 => (destination.field, destination.rest) = (Field::half(is_high), Rest::Kept),
        _ => destination.register += usize::from(is_high),
    }
    Some(part)
}

fn select_half(source: &mut Source, is_high: bool) {
    match &mut source.origin {
        _ if source.of.bits == 16 => source.field = Field::half(is_high),
        Origin::Vgpr(register) => *register += usize::from(is_high),
        Origin::Scalar(scalar) => match scalar.used().count {
            2 => *scalar = Scalar::new(scalar.registers[usize::from(is_high)], 1),
            0 if is_high => *scalar = Scalar::constant(0),
            _ => {}
        },
        Origin::Mask(_) => {}
    }
}

/// A multiply-add in single precision, any of whose operands may be in half precision.
fn mixed(syntax: &Syntax<'_>, name: Name<'_>, is_high: bool) -> Option<Part> {
    let single = Name {
        result: F32,
        source: F32,
        ..name
    };
    let mut part = bind(syntax, single, &syntax.operands)?;
    for (index, source) in part.sources.iter_mut().enumerate() {
        let is_high = syntax.selects("op_sel", index) == Some(true);
        if syntax.selects("op_sel_hi", index) == Some(true) {
            *source = Source::new(syntax.operands.get(1 + index)?, F16, syntax.target)?;
            source.field = Field::half(is_high);
        }
    }
    let destination = part.destination.as_mut()?;
    if name.result == F16 {
        (syntax.mode.rounding(16) == Rounding::Nearest).then_some(())?;
        (destination.of, destination.field) = (F16, Field::half(is_high));
        destination.rest = Rest::Kept;
    }
    Some(part)
}
