//! Dot products of the elements of two registers, added to a third.

use super::integer::{elements, saturate};
use super::lower::Name;
use super::operation::{Operation, Packed, hot, op};
use crate::isa::minifloat::{BFLOAT, HALF, Minifloat, round_to_odd};
use crate::isa::syntax::Syntax;
use crate::isa::types::Kind::{Signed, Unsigned};
use crate::isa::types::{BF16, F32, Type};

pub fn operation(name: Name<'_>, syntax: &Syntax<'_>) -> Option<Operation> {
    if name.source.is_float() {
        of_pairs(name, syntax)
    } else {
        Some(of_integers(name, syntax))
    }
}

/// The sum is rounded once.
fn of_pairs(name: Name<'_>, syntax: &Syntax<'_>) -> Option<Operation> {
    // For each product: where its two factors are, and its sign.
    let products = [("op_sel", "neg_lo", false), ("op_sel_hi", "neg_hi", true)];
    let [low, high] = products.map(|(selection, negation, is_high)| {
        let is_set = |list, index| syntax.selects(list, index).filter(|_| name.result == F32);
        let offsets = [0, 1].map(|it| 16 * u32::from(is_set(selection, it).unwrap_or(is_high)));
        let is_negated = is_set(negation, 0) != is_set(negation, 1);
        (offsets, if is_negated { -1.0 } else { 1.0 })
    });
    // On the addend, these negate it and take its magnitude.
    let [negate, absolute] = ["neg_lo", "neg_hi"].map(|it| syntax.selects(it, 2) == Some(true));
    let [flip, clear] = [negate, absolute].map(|it| u32::from(it) << 31);
    let is_narrowed = name.result != F32;
    macro_rules! with {
        ($format:expr) => {
            hot(
                #[inline(always)]
                move |a: Packed, b: Packed, sum: f32| {
                    let widen = |bits: u32| f64::from($format.widen(bits));
                    let product =
                        |([x, y], sign): ([u32; 2], f64)| widen(a.0 >> x) * widen(b.0 >> y) * sign;
                    let sum = f32::from_bits(sum.to_bits() & !clear ^ flip);
                    let sum = product(low) + product(high) + f64::from(sum);
                    if is_narrowed {
                        round_to_odd(sum)
                    } else {
                        sum as f32
                    }
                },
            )
        };
    }
    let operation = if name.source == BF16 {
        with!(BFLOAT)
    } else {
        with!(HALF)
    };
    name.stem.starts_with("dot2").then_some(operation)
}

pub fn of_small_floats([first, second]: [Minifloat; 2]) -> Operation {
    op(move |a: Packed, b: Packed, sum: f32| {
        let product = |at: u32| f64::from(first.widen(a.0 >> at) * second.widen(b.0 >> at));
        ([0, 8, 16, 24].map(product).iter().sum::<f64>() + f64::from(sum)) as f32
    })
}

fn of_integers(Name { result, source, .. }: Name<'_>, syntax: &Syntax<'_>) -> Operation {
    // For the type `iu8`, this modifier says which sources are signed.
    let is_signed = |index| (syntax.selects("neg_lo", index) == Some(true)) | source.is_signed();
    let clamp = syntax.has("clamp");
    if source.bits == 8 && !clamp {
        let signs = [0, 1].map(|index| i32::from(is_signed(index)) << 7);
        return hot(move |a: Packed, b: Packed, sum: Packed| {
            let byte = |word: u32, at: u32, sign| ((word >> at & 0xff) as i32 ^ sign) - sign;
            let product = |at| byte(a.0, at, signs[0]) * byte(b.0, at, signs[1]);
            Packed((sum.0).wrapping_add_signed(product(0) + product(8) + product(16) + product(24)))
        });
    }
    let of = [0, 1].map(|it| Type::new(if is_signed(it) { Signed } else { Unsigned }, source.bits));
    op(move |a: Packed, b: Packed, sum: Packed| {
        let products = elements(a, of[0])
            .zip(elements(b, of[1]))
            .map(|(a, b)| a * b);
        let sum = products.sum::<i64>() + result.extend(sum.0.into()) as i64;
        Packed(if clamp {
            saturate(sum, result)
        } else {
            sum as u32
        })
    })
}
