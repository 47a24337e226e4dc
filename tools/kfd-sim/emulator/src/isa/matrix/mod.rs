//! Matrix instructions: WMMA on gfx11 and gfx12, and MFMA on CDNA.
//!
//! Single-precision products are added one by one, as hardware adds them. Narrower ones are summed
//! in double precision, and rounded once.

mod layout;
mod operand;

use super::minifloat::{self, Minifloat};
use super::syntax::{Operand, Syntax};
use super::types::{B32, F32, Kind, Type};
use super::{Meaning, Rule, Use};
use crate::simd;
use crate::wave::Wave;
use layout::{Shape, Strip};
use operand::{Lanes, Matrix, Number};

/// The formats that `cbsz` and `blgp` choose from in an `f8f6f4` instruction.
const SMALL_FORMATS: [&str; 5] = ["fp8", "bf8", "fp6", "bf6", "fp4"];
/// How many products share a scale.
const SCALED_RUN: usize = 32;

struct Product {
    shape: Shape,
    factors: [Factor; 2],
    addend: Addend,
    /// Whether the addend's magnitude is taken, and then whether it is negated.
    addend_signs: [bool; 2],
    result: Matrix,
    strips: Vec<Strip>,
    clamps: bool,
    /// gfx90a has no denormals in products of 16-bit floats.
    flushes: bool,
}

struct Factor {
    matrix: Matrix,
    /// For each `k`.
    steps: Vec<usize>,
    /// Whether the even elements are negated, and the odd ones.
    negated: [bool; 2],
    /// For each 16 lanes, the 16 whose elements they use.
    groups: [usize; 4],
    /// An operand, and the offset of the byte in it that is the scale's biased exponent.
    scale: Option<(Operand, u32)>,
}

enum Addend {
    Registers(Matrix),
    Constant(f64),
}

pub fn decode(syntax: &Syntax<'_>) -> Option<Meaning> {
    let product = Product::parse(syntax)?;
    let uses: Vec<_> = syntax.operands.iter().map(Operand::used).collect();
    let (mut to, mut from) = (uses[0], uses[1..].to_vec());
    let Matrix {
        number,
        offset,
        stride,
        ..
    } = product.result;
    if stride > number.bits() as usize {
        let half = |used: Use| used.field(offset as u32, 16);
        (to, from[2]) = (half(to), half(from[2]));
    }
    let run = simd::widest(
        #[inline(always)]
        move |wave, _| {
            product.run(wave);
            Ok(())
        },
    );
    Some(Meaning::from(run).flow(Rule::CrossesLanes, &from, &[to]))
}

/// Splits `f32_32x32x8bf16_1k` or `f32_16x16x1_4b_f32` into the result's type, the three sizes, and
/// the types of A and B.
fn split_name(name: &str) -> Option<(&str, [usize; 3], [&str; 2])> {
    let (result, rest) = name.trim_start_matches("scale_").split_once('_')?;
    let (m, rest) = rest.split_once('x')?;
    let (n, rest) = rest.split_once('x')?;
    let (k, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
    let mut types = rest
        .split('_')
        .filter(|word| word.starts_with(char::is_alphabetic));
    let a = types.next()?;
    let sizes = [m.parse().ok()?, n.parse().ok()?, k.parse().ok()?];
    Some((result, sizes, [a, types.next().unwrap_or(a)]))
}

impl Product {
    fn parse(syntax: &Syntax<'_>) -> Option<Self> {
        let target = syntax.target;
        let (result, [m, n, k], mut types) = split_name(&syntax.mnemonic["v_mfma_".len()..])?;
        let [d, a, b, c, scales @ ..] = &syntax.operands[..] else {
            return None;
        };
        let is_set = |list, index| syntax.selects(list, index) == Some(true);
        let [mut cbsz, abid, mut blgp] =
            ["cbsz", "abid", "blgp"].map(|it| syntax.number(it).unwrap_or(0) as usize);
        if types[0] == "f8f6f4" {
            types = [SMALL_FORMATS.get(cbsz)?, SMALL_FORMATS.get(blgp)?];
            (cbsz, blgp) = (0, 0);
        }
        let number =
            |name: &str, is_signed: bool| match (Minifloat::parse(name, target), Type::parse(name))
            {
                (Some(format), _) => Some(Number::Small(format)),
                (
                    _,
                    Some(Type {
                        kind: Kind::Packed,
                        bits,
                    }),
                ) => Some(Number::Plain(Type::new(
                    if is_signed {
                        Kind::Signed
                    } else {
                        Kind::Unsigned
                    },
                    bits,
                ))),
                (_, of) => of
                    .map(Number::Plain)
                    .or((name == "xf32").then_some(Number::Truncated)),
            };

        let sum = number(result, true)?;
        // gfx11 gives a 16-bit result a register of its own, and `op_sel` says which half.
        let is_loose = target.generation() == 11 && sum.bits() == 16;
        let stride = if is_loose { 32 } else { sum.bits() as usize };
        let blocks = if target.is_cdna() {
            d.count * 32 / stride * 64 / (m * n)
        } else {
            1
        };
        let shape = Shape { m, n, k, blocks };
        let matrix = |operand: &Operand, number, count, offset, stride| {
            let fits = count > 0 && count * stride <= 32 * operand.count;
            let first = operand.vgpr().filter(|_| fits)?;
            Some(Matrix {
                number,
                first,
                count,
                offset,
                stride,
            })
        };
        let offset = 16 * usize::from(is_loose && is_set("op_sel", 2));
        let accumulator =
            |operand| matrix(operand, sum, m * n * blocks / target.lanes, offset, stride);

        let factor = |index: usize, operand: &Operand| {
            let number = number(types[index], is_set("neg_lo", index))?;
            let bits = number.bits() as usize;
            let count = match target.generation() {
                9 => m * k * blocks / 64,
                11 => k,
                _ => (m * k / target.lanes).max(32 / bits),
            };
            let is_half = bits == 16 && !target.is_cdna();
            let negates = |list| is_half && is_set(list, index) || is_set("neg", index);
            let byte =
                || u32::from(is_set("op_sel", index)) + 2 * u32::from(is_set("op_sel_hi", index));
            Some(Factor {
                matrix: matrix(operand, number, count, 0, bits)?,
                steps: shape.steps(count, number.bits()),
                negated: ["neg_lo", "neg_hi"].map(negates),
                groups: lane_groups(blgp * index),
                scale: scales.get(index).map(|scale| (*scale, 8 * byte())),
            })
        };
        let factors = [factor(0, a)?, factor(1, b)?];
        let addend = match c.vgpr() {
            Some(_) => Addend::Registers(accumulator(c)?),
            None => {
                let (bits, mut value) = (c.scalar(Type::parse(result)?)?.constant, [0.0]);
                sum.widen(&[bits as u32; 64], &[(bits >> 32) as u32; 64], &mut value);
                Addend::Constant(value[0])
            }
        };
        // These do nothing to an integer, though rocBLAS's kernels set the second.
        let addend_signs = [is_set("neg_hi", 2), is_set("neg_lo", 2) | is_set("neg", 2)];
        let block_of_a = |block: usize| (block >> cbsz << cbsz) + abid;
        (block_of_a(blocks.checked_sub(1)?) < blocks).then_some(())?;
        Some(Self {
            shape,
            flushes: target.version == 9_00_10 && factors[0].matrix.number.bits() == 16,
            factors,
            addend,
            addend_signs: addend_signs.map(|it| it && result != "i32"),
            result: accumulator(d)?,
            strips: shape.strips(target, sum.bits(), block_of_a),
            clamps: syntax.has("clamp"),
        })
    }

    #[inline(always)]
    fn run(&self, wave: &mut Wave) {
        let (a, b) = (
            self.read(&self.factors[0], wave),
            self.read(&self.factors[1], wave),
        );
        let mut sums = match &self.addend {
            Addend::Registers(matrix) => matrix.read(wave),
            Addend::Constant(value) => vec![[*value; 64]; self.result.count],
        };
        let (a, b, c) = (a.as_flattened(), b.as_flattened(), sums.as_flattened_mut());
        let [absolute, negate] = self.addend_signs;
        if absolute || negate {
            for sum in &mut *c {
                *sum = if absolute { sum.abs() } else { *sum } * if negate { -1.0 } else { 1.0 };
            }
        }
        let single = |a: f64, b: f64, c: f64| f64::from((a as f32).mul_add(b as f32, c as f32));
        match (self.shape.strip_width(), self.factors[0].matrix.number) {
            (16, Number::Plain(F32)) => self.accumulate::<16>(a, b, c, single),
            (_, Number::Plain(F32)) => self.accumulate::<4>(a, b, c, single),
            (16, _) => self.accumulate::<16>(a, b, c, f64::mul_add),
            _ => self.accumulate::<4>(a, b, c, f64::mul_add),
        }
        if self.flushes {
            flush(c, f32::MIN_POSITIVE);
        }
        self.result.write(wave, &sums, self.clamps);
    }

    #[inline(always)]
    fn accumulate<const WIDTH: usize>(
        &self,
        a: &[f64],
        b: &[f64],
        c: &mut [f64],
        fma: impl Fn(f64, f64, f64) -> f64,
    ) {
        let [steps_of_a, steps_of_b] = [&self.factors[0].steps, &self.factors[1].steps];
        for strip in &self.strips {
            let (c, mut sums) = (&mut c[strip.c..][..WIDTH], [0.0; WIDTH]);
            sums.copy_from_slice(c);
            for (step_of_a, step_of_b) in steps_of_a.iter().zip(steps_of_b) {
                let (a, b) = (a[strip.a + step_of_a], &b[strip.b + step_of_b..][..WIDTH]);
                for column in 0..WIDTH {
                    sums[column] = fma(a, b[column], sums[column]);
                }
            }
            c.copy_from_slice(&sums);
        }
    }

    #[inline(always)]
    fn read(&self, factor: &Factor, wave: &Wave) -> Vec<Lanes> {
        let mut elements = factor.matrix.read(wave);
        for (index, lanes) in elements.iter_mut().enumerate() {
            if factor.negated[index % 2] {
                lanes.iter_mut().for_each(|value| *value = -*value);
            }
            if factor.groups != lane_groups(0) {
                *lanes =
                    std::array::from_fn(|lane| lanes[factor.groups[lane / 16] * 16 + lane % 16]);
            }
        }
        let values = elements.as_flattened_mut();
        if let (true, Number::Small(format)) = (self.flushes, factor.matrix.number) {
            flush(values, format.least());
        }
        if let Some((scale, shift)) = factor.scale {
            let (rows, uniform) = (
                self.shape.m,
                scale.scalar(B32).map_or(0, |it| it.read(wave) as u32),
            );
            let words = scale
                .vgpr()
                .map_or([uniform; 64], |register| *wave.vgpr(register));
            let scales = words.map(|word| minifloat::scale(word >> shift));
            for (k, step) in factor.steps.iter().enumerate() {
                let column = values[*step..][..rows]
                    .iter_mut()
                    .zip(&scales[k / SCALED_RUN * rows..]);
                column.for_each(|(value, scale)| *value *= scale);
            }
        }
        elements
    }
}

/// What `blgp` means.
fn lane_groups(pattern: usize) -> [usize; 4] {
    match pattern {
        0 => [0, 1, 2, 3],
        1 => [0, 1, 0, 1],
        2 => [2, 3, 2, 3],
        3 => [1, 2, 3, 0],
        broadcast => [broadcast % 4; 4],
    }
}

#[inline(always)]
fn flush(values: &mut [f64], least: f32) {
    for value in values {
        *value *= if value.abs() < least.into() { 0.0 } else { 1.0 };
    }
}
