//! The scalar ALU. Sources are widened to 64 bits by their type, so each operation is written once.

use super::syntax::{Operand, Place, Scalar, Syntax};
use super::types::{self, B32, Condition, Kind, Type, field, leading_bits, lowest_bit};
use super::{Action, action, vector};
use crate::wave::{EXEC, M0, VCC};

#[derive(Clone, Copy)]
struct Inputs {
    a: u64,
    b: u64,
    /// What the destination held.
    old: u64,
    scc: bool,
    of: Type,
}

impl Inputs {
    fn bit(self, index: u64) -> u32 {
        index as u32 & (self.of.bits - 1)
    }

    fn signed(self) -> (i64, i64) {
        (self.a.cast_signed(), self.b.cast_signed())
    }
}

/// How an operation sets SCC.
#[derive(Clone, Copy)]
enum Scc {
    Unchanged,
    NonZero,
    /// The result does not fit its type: a carry, a borrow or a signed overflow.
    Overflow,
    /// The result is the first source and not the second.
    First,
}

type Formula = fn(Inputs) -> u64;

fn logic(stem: &str) -> Option<Formula> {
    Some(match stem {
        "and" => |x| x.a & x.b,
        "or" => |x| x.a | x.b,
        "xor" => |x| x.a ^ x.b,
        "nand" => |x| !(x.a & x.b),
        "nor" => |x| !(x.a | x.b),
        "xnor" => |x| !(x.a ^ x.b),
        "andn1" | "and_not0" => |x| !x.a & x.b,
        "orn1" | "or_not0" => |x| !x.a | x.b,
        "andn2" | "and_not1" => |x| x.a & !x.b,
        "orn2" | "or_not1" => |x| x.a | !x.b,
        _ => return None,
    })
}

fn formula(stem: &str) -> Option<(Scc, Formula)> {
    use Scc::{First, NonZero, Overflow, Unchanged};
    Some(match stem {
        "mov" | "sext" => (Unchanged, |x| x.a),
        "cmov" => (Unchanged, |x| if x.scc { x.a } else { x.old }),
        "cselect" => (Unchanged, |x| if x.scc { x.a } else { x.b }),

        "add" | "add_co" => (Overflow, |x| x.a.wrapping_add(x.b)),
        "sub" | "sub_co" => (Overflow, |x| x.a.wrapping_sub(x.b)),
        "addc" | "add_co_ci" => (Overflow, |x| x.a + x.b + u64::from(x.scc)),
        "subb" | "sub_co_ci" => (Overflow, |x| x.a.wrapping_sub(x.b + u64::from(x.scc))),
        "add_nc" => (Unchanged, |x| x.a.wrapping_add(x.b)),
        "sub_nc" => (Unchanged, |x| x.a.wrapping_sub(x.b)),
        "lshl1_add" => (Overflow, |x| (x.a << 1) + x.b),
        "lshl2_add" => (Overflow, |x| (x.a << 2) + x.b),
        "lshl3_add" => (Overflow, |x| (x.a << 3) + x.b),
        "lshl4_add" => (Overflow, |x| (x.a << 4) + x.b),
        "mul" => (Unchanged, |x| x.a.wrapping_mul(x.b)),
        "mul_hi" => (Unchanged, |x| x.a.wrapping_mul(x.b) >> 32),
        "min" => (First, |x| x.signed().0.min(x.signed().1) as u64),
        "max" => (First, |x| x.signed().0.max(x.signed().1) as u64),
        "abs" => (NonZero, |x| x.signed().0.unsigned_abs()),
        "absdiff" => (NonZero, |x| {
            (x.a.wrapping_sub(x.b) as i32).unsigned_abs().into()
        }),

        "not" => (NonZero, |x| !x.a),
        "lshl" => (NonZero, |x| x.a << x.bit(x.b)),
        "lshr" => (NonZero, |x| x.a >> x.bit(x.b)),
        "ashr" => (NonZero, |x| (x.signed().0 >> x.bit(x.b)) as u64),
        "bfm" => (Unchanged, |x| ((1 << x.bit(x.a)) - 1) << x.bit(x.b)),
        "bfe" => (NonZero, |x| {
            field(x.a, x.bit(x.b), x.b as u32 >> 16 & 0x7f, x.of.is_signed())
        }),
        "brev" => (Unchanged, |x| x.a.reverse_bits() >> (64 - x.of.bits)),
        "bcnt0" => (NonZero, |x| (x.of.bits - x.a.count_ones()).into()),
        "bcnt1" => (NonZero, |x| x.a.count_ones().into()),
        "ff0" => (Unchanged, |x| lowest_bit(x.of.extend(!x.a)).into()),
        "ff1" | "ctz" => (Unchanged, |x| lowest_bit(x.a).into()),
        "flbit" | "clz" | "cls" => (Unchanged, |x| leading_bits(x.a, x.of).into()),
        "bitset0" => (Unchanged, |x| x.old & !(1 << x.bit(x.a))),
        "bitset1" => (Unchanged, |x| x.old | 1 << x.bit(x.a)),
        "bitreplicate" => (Unchanged, |x| {
            (0..32).map(|bit| (x.a >> bit & 1) * (3 << (2 * bit))).sum()
        }),
        "wqm" => (NonZero, |x| {
            occupied_quads(x.a).map(|at| 15 << (4 * at)).sum()
        }),
        "quadmask" => (NonZero, |x| occupied_quads(x.a).map(|at| 1 << at).sum()),
        "pack_ll" => (Unchanged, |x| x.a & 0xffff | x.b << 16),
        "pack_lh" => (Unchanged, |x| x.a & 0xffff | x.b >> 16 << 16),
        "pack_hl" => (Unchanged, |x| x.a >> 16 | x.b << 16),
        "pack_hh" => (Unchanged, |x| x.a >> 16 | x.b >> 16 << 16),
        _ => (NonZero, logic(stem)?),
    })
}

fn occupied_quads(mask: u64) -> impl Iterator<Item = u32> {
    (0..16).filter(move |quad| mask >> (4 * quad) & 15 != 0)
}

pub fn decode(syntax: &Syntax<'_>) -> Option<Action> {
    let (stem, result, of) = types::split(syntax.mnemonic.strip_prefix("s_")?)?;
    if result.is_float() || of.is_float() {
        return vector::decode_uniform(syntax);
    }
    let of = if stem.starts_with("pack") { B32 } else { of };

    // A `k` marks a 16-bit constant as the last source, after the destination as the first.
    let mut operands = syntax.operands.clone();
    let mut stem = stem.to_owned();
    if let Some(name @ ("movk" | "cmovk" | "addk" | "mulk" | "cmpk")) = stem.split('_').next() {
        let constant = field(syntax.immediate.into(), 0, 16, of.is_signed());
        operands.last_mut()?.place = Place::Integer(constant as i64);
        if matches!(name, "addk" | "mulk") {
            operands.insert(0, operands[0]);
        }
        stem = stem.replacen('k', "", 1);
    }
    let source = |index: usize| {
        operands
            .get(index)
            .unwrap_or(&Operand::default())
            .scalar(of)
    };
    let [first, a, b] = [source(0)?, source(1)?, source(2)?];

    if stem.starts_with("cmp_") || stem.starts_with("bitcmp") {
        return compare(&stem, of, first, a);
    } else if let Some(stem) = stem.strip_suffix("_saveexec") {
        return set_exec(logic(stem)?, of, first, a, true);
    } else if let Some(stem) = stem.strip_suffix("_wrexec") {
        return set_exec(logic(stem)?, of, first, a, false);
    } else if stem.starts_with("movrel") {
        return move_relative(&stem, &operands);
    }
    let (rule, formula) = formula(&stem)?;
    action(move |wave, _| {
        let inputs = Inputs {
            a: of.extend(a.read(wave)),
            b: of.extend(b.read(wave)),
            old: first.read(wave),
            scc: wave.scc(),
            of,
        };
        let value = formula(inputs);
        first.write(wave, value);
        wave.set_scc(match rule {
            Scc::Unchanged => inputs.scc,
            Scc::NonZero => result.extend(value) != 0,
            Scc::Overflow => result.extend(value) != value,
            Scc::First => value != inputs.b,
        });
        Ok(())
    })
}

fn compare(stem: &str, of: Type, a: Scalar, b: Scalar) -> Option<Action> {
    if let Some(wanted) = stem.strip_prefix("bitcmp") {
        let wanted: u64 = wanted.parse().ok()?;
        return action(move |wave, _| {
            wave.set_scc(a.read(wave) >> (b.read(wave) as u32 % of.bits) & 1 == wanted);
            Ok(())
        });
    }
    let condition = Condition::parse(&stem["cmp_".len()..])?;
    action(move |wave, _| {
        // Signed order serves all: 64-bit values are only compared for equality.
        let [a, b] = [a, b].map(|source| of.extend(source.read(wave)).cast_signed());
        wave.set_scc(condition.holds(a, b));
        Ok(())
    })
}

/// Combines a source with EXEC, into EXEC. `copy` gets the old mask or the new.
fn set_exec(
    formula: Formula,
    of: Type,
    copy: Scalar,
    source: Scalar,
    saves_old: bool,
) -> Option<Action> {
    let exec = match of.bits {
        32 => Scalar::Register(EXEC),
        _ => Scalar::Pair(EXEC),
    };
    action(move |wave, _| {
        let (a, b) = (source.read(wave), exec.read(wave));
        let (old, scc) = (0, false);
        let value = of.extend(formula(Inputs { a, b, old, scc, of }));
        copy.write(wave, if saves_old { b } else { value });
        exec.write(wave, value);
        wave.set_scc(value != 0);
        Ok(())
    })
}

/// A move whose source or destination is offset by M0.
fn move_relative(stem: &str, operands: &[Operand]) -> Option<Action> {
    let indexed = ["movreld", "movrels"].iter().position(|it| *it == stem)?;
    let [to, from] = operands[..] else {
        return None;
    };
    let first = operands[indexed].sgpr()?;
    let of = Type::new(Kind::Bits, 32 * to.count as u32);
    let sides = [to.scalar(of)?, from.scalar(of)?];
    action(move |wave, _| {
        let register = usize::from(first) + wave.sgpr(M0) as usize;
        if register + to.count > wave.reserved.sgprs.min(VCC.into()) {
            return Err(super::out_of_registers(wave));
        }
        let mut sides = sides;
        sides[indexed] = match to.count {
            1 => Scalar::Register(register as u8),
            _ => Scalar::Pair(register as u8),
        };
        sides[0].write(wave, sides[1].read(wave));
        Ok(())
    })
}
