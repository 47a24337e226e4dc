//! The scalar ALU. Sources are widened to 64 bits by their type, so each operation is written once.

use super::flow::INDEXED_RESULT;
use super::syntax::{Operand, Place, Scalar, Syntax};
use super::types::{self, B32, Condition, Kind, Type, field, leading_bits, lowest_bit};
use super::{Meaning, Rule, Use, action, change, vector};
use crate::wave::{EXEC, M0, SCC, VCC};
use scc::{FIRST, NON_ZERO, OVERFLOW, UNCHANGED};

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
mod scc {
    pub const UNCHANGED: u8 = 0;
    pub const NON_ZERO: u8 = 1;
    /// The result does not fit its type: a carry, a borrow or a signed overflow.
    pub const OVERFLOW: u8 = 2;
    /// The result is the first source and not the second.
    pub const FIRST: u8 = 3;
}

/// Operands, which make an instruction of a formula.
trait Binding {
    fn bind<const RULE: u8>(
        self,
        formula: impl Fn(Inputs) -> u64 + Send + Sync + 'static,
    ) -> Meaning;
}

#[derive(Clone, Copy)]
struct Alu {
    to: Scalar,
    sources: [Scalar; 2],
    result: Type,
    of: Type,
}

impl Binding for Alu {
    fn bind<const RULE: u8>(
        self,
        formula: impl Fn(Inputs) -> u64 + Send + Sync + 'static,
    ) -> Meaning {
        let (of, extension, result) = (self.of, self.of.extension(), self.result.extension());
        let meaning = change(move |wave| {
            let inputs = Inputs {
                a: extension.apply(self.sources[0].read(wave)),
                b: extension.apply(self.sources[1].read(wave)),
                old: self.to.read(wave),
                scc: wave.scc(),
                of,
            };
            let value = formula(inputs);
            self.to.write(wave, value);
            match RULE {
                NON_ZERO => wave.set_scc(result.apply(value) != 0),
                OVERFLOW => wave.set_scc(result.apply(value) != value),
                FIRST => wave.set_scc(value != inputs.b),
                _ => {}
            }
        });
        let to = [self.to.used(), Use::sgprs(SCC, (RULE != UNCHANGED).into())];
        meaning.flow(Rule::Computes, &self.sources.map(|it| it.used()), &to)
    }
}

/// Combines a source with EXEC, into EXEC. `copy` gets the old mask or the new.
struct SetExec {
    copy: Scalar,
    source: Scalar,
    of: Type,
    saves_old: bool,
}

impl Binding for SetExec {
    fn bind<const RULE: u8>(
        self,
        formula: impl Fn(Inputs) -> u64 + Send + Sync + 'static,
    ) -> Meaning {
        let Self {
            copy,
            source,
            of,
            saves_old,
        } = self;
        let (exec, extension) = (Scalar::new(EXEC, of.bits as usize / 32), of.extension());
        let meaning = change(move |wave| {
            let (a, b) = (source.read(wave), exec.read(wave));
            let (old, scc) = (0, false);
            let value = extension.apply(formula(Inputs { a, b, old, scc, of }));
            copy.write(wave, if saves_old { b } else { value });
            exec.write(wave, value);
            wave.set_scc(value != 0);
        });
        let both = [exec.used(), source.used()];
        let copied = &both[..if saves_old { 1 } else { 2 }];
        let meaning = meaning.flow(Rule::Computes, copied, &[copy.used()]);
        meaning.flow(Rule::Computes, &both, &[exec.used(), Use::sgprs(SCC, 1)])
    }
}

fn logic(stem: &str, binding: impl Binding) -> Option<Meaning> {
    Some(match stem {
        "and" => binding.bind::<NON_ZERO>(|x| x.a & x.b),
        "or" => binding.bind::<NON_ZERO>(|x| x.a | x.b),
        "xor" => binding.bind::<NON_ZERO>(|x| x.a ^ x.b),
        "nand" => binding.bind::<NON_ZERO>(|x| !(x.a & x.b)),
        "nor" => binding.bind::<NON_ZERO>(|x| !(x.a | x.b)),
        "xnor" => binding.bind::<NON_ZERO>(|x| !(x.a ^ x.b)),
        "andn1" | "and_not0" => binding.bind::<NON_ZERO>(|x| !x.a & x.b),
        "orn1" | "or_not0" => binding.bind::<NON_ZERO>(|x| !x.a | x.b),
        "andn2" | "and_not1" => binding.bind::<NON_ZERO>(|x| x.a & !x.b),
        "orn2" | "or_not1" => binding.bind::<NON_ZERO>(|x| x.a | !x.b),
        _ => return None,
    })
}

fn formula(stem: &str, alu: Alu) -> Option<Meaning> {
    Some(match stem {
        "mov" | "sext" => alu.bind::<UNCHANGED>(|x| x.a),
        "cmov" => alu.bind::<UNCHANGED>(|x| if x.scc { x.a } else { x.old }),
        "cselect" => alu.bind::<UNCHANGED>(|x| if x.scc { x.a } else { x.b }),

        "add" | "add_co" => alu.bind::<OVERFLOW>(|x| x.a.wrapping_add(x.b)),
        "sub" | "sub_co" => alu.bind::<OVERFLOW>(|x| x.a.wrapping_sub(x.b)),
        "addc" | "add_co_ci" => alu.bind::<OVERFLOW>(|x| x.a + x.b + u64::from(x.scc)),
        "subb" | "sub_co_ci" => alu.bind::<OVERFLOW>(|x| x.a.wrapping_sub(x.b + u64::from(x.scc))),
        "add_nc" => alu.bind::<UNCHANGED>(|x| x.a.wrapping_add(x.b)),
        "sub_nc" => alu.bind::<UNCHANGED>(|x| x.a.wrapping_sub(x.b)),
        "lshl1_add" => alu.bind::<OVERFLOW>(|x| (x.a << 1) + x.b),
        "lshl2_add" => alu.bind::<OVERFLOW>(|x| (x.a << 2) + x.b),
        "lshl3_add" => alu.bind::<OVERFLOW>(|x| (x.a << 3) + x.b),
        "lshl4_add" => alu.bind::<OVERFLOW>(|x| (x.a << 4) + x.b),
        "mul" => alu.bind::<UNCHANGED>(|x| x.a.wrapping_mul(x.b)),
        "mul_hi" => alu.bind::<UNCHANGED>(|x| x.a.wrapping_mul(x.b) >> 32),
        "min" => alu.bind::<FIRST>(|x| x.signed().0.min(x.signed().1) as u64),
        "max" => alu.bind::<FIRST>(|x| x.signed().0.max(x.signed().1) as u64),
        "abs" => alu.bind::<NON_ZERO>(|x| x.signed().0.unsigned_abs()),
        "absdiff" => alu.bind::<NON_ZERO>(|x| (x.a.wrapping_sub(x.b) as i32).unsigned_abs().into()),

        "not" => alu.bind::<NON_ZERO>(|x| !x.a),
        "lshl" => alu.bind::<NON_ZERO>(|x| x.a << x.bit(x.b)),
        "lshr" => alu.bind::<NON_ZERO>(|x| x.a >> x.bit(x.b)),
        "ashr" => alu.bind::<NON_ZERO>(|x| (x.signed().0 >> x.bit(x.b)) as u64),
        "bfm" => alu.bind::<UNCHANGED>(|x| ((1 << x.bit(x.a)) - 1) << x.bit(x.b)),
        "bfe" => alu.bind::<NON_ZERO>(|x| {
            field(x.a, x.bit(x.b), x.b as u32 >> 16 & 0x7f, x.of.is_signed())
        }),
        "brev" => alu.bind::<UNCHANGED>(|x| x.a.reverse_bits() >> (64 - x.of.bits)),
        "bcnt0" => alu.bind::<NON_ZERO>(|x| (x.of.bits - x.a.count_ones()).into()),
        "bcnt1" => alu.bind::<NON_ZERO>(|x| x.a.count_ones().into()),
        "ff0" => alu.bind::<UNCHANGED>(|x| lowest_bit(x.of.extend(!x.a)).into()),
        "ff1" | "ctz" => alu.bind::<UNCHANGED>(|x| lowest_bit(x.a).into()),
        "flbit" | "clz" | "cls" => alu.bind::<UNCHANGED>(|x| leading_bits(x.a, x.of).into()),
        "bitset0" => alu.bind::<UNCHANGED>(|x| x.old & !(1 << x.bit(x.a))),
        "bitset1" => alu.bind::<UNCHANGED>(|x| x.old | 1 << x.bit(x.a)),
        "bitreplicate" => {
            alu.bind::<UNCHANGED>(|x| (0..32).map(|bit| (x.a >> bit & 1) * (3 << (2 * bit))).sum())
        }
        "wqm" => alu.bind::<NON_ZERO>(|x| occupied_quads(x.a).map(|at| 15 << (4 * at)).sum()),
        "quadmask" => alu.bind::<NON_ZERO>(|x| occupied_quads(x.a).map(|at| 1 << at).sum()),
        "pack_ll" => alu.bind::<UNCHANGED>(|x| x.a & 0xffff | x.b << 16),
        "pack_lh" => alu.bind::<UNCHANGED>(|x| x.a & 0xffff | x.b >> 16 << 16),
        "pack_hl" => alu.bind::<UNCHANGED>(|x| x.a >> 16 | x.b << 16),
        "pack_hh" => alu.bind::<UNCHANGED>(|x| x.a >> 16 | x.b >> 16 << 16),
        _ => logic(stem, alu)?,
    })
}

fn occupied_quads(mask: u64) -> impl Iterator<Item = u32> {
    (0..16).filter(move |quad| mask >> (4 * quad) & 15 != 0)
}

pub fn decode(syntax: &Syntax<'_>) -> Option<Meaning> {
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
    } else if let Some((stem, kind @ ("saveexec" | "wrexec"))) = stem.rsplit_once('_') {
        let (copy, source, saves_old) = (first, a, kind == "saveexec");
        return logic(
            stem,
            SetExec {
                copy,
                source,
                of,
                saves_old,
            },
        );
    } else if stem.starts_with("movrel") {
        return move_relative(&stem, &operands);
    }
    let (to, sources) = (first, [a, b]);
    let mut meaning = formula(
        &stem,
        Alu {
            to,
            sources,
            result,
            of,
        },
    )?;
    let (flow, scc) = (meaning.flows.first_mut()?, Use::sgprs(SCC, 1));
    match &stem[..] {
        "cmov" => flow.from.extend([to.used(), scc]),
        "cselect" | "addc" | "add_co_ci" | "subb" | "sub_co_ci" => flow.from.push(scc),
        "bitset0" | "bitset1" => flow.from.push(to.used()),
        _ => {}
    }
    Some(meaning)
}

fn compare(stem: &str, of: Type, a: Scalar, b: Scalar) -> Option<Meaning> {
    let meaning = if let Some(wanted) = stem.strip_prefix("bitcmp") {
        let wanted: u64 = wanted.parse().ok()?;
        change(move |wave| {
            wave.set_scc(a.read(wave) >> (b.read(wave) as u32 % of.bits) & 1 == wanted)
        })
    } else {
        let (condition, extension) = (Condition::parse(&stem["cmp_".len()..])?, of.extension());
        change(move |wave| {
            // Signed order serves all: 64-bit values are only compared for equality.
            let read = |source: &Scalar| extension.apply(source.read(wave)).cast_signed();
            wave.set_scc(condition.holds(read(&a), read(&b)));
        })
    };
    Some(meaning.flow(Rule::Computes, &[a.used(), b.used()], &[Use::sgprs(SCC, 1)]))
}

/// A move whose source or destination is offset by M0.
fn move_relative(stem: &str, operands: &[Operand]) -> Option<Meaning> {
    let indexed = ["movreld", "movrels"].iter().position(|it| *it == stem)?;
    let [to, from] = operands[..] else {
        return None;
    };
    let first = operands[indexed].sgpr()?;
    let of = Type::new(Kind::Bits, 32 * to.count as u32);
    let sides = [to.scalar(of)?, from.scalar(of)?];
    let meaning = action(move |wave, _| {
        let register = usize::from(first) + wave.sgpr(M0) as usize;
        if register + to.count > wave.reserved.sgprs.min(VCC.into()) {
            return Err(super::out_of_registers(wave));
        }
        let mut sides = sides;
        sides[indexed] = Scalar::new(register as u8, to.count);
        sides[0].write(wave, sides[1].read(wave));
        Ok(())
    });
    let meaning = meaning.flow(Rule::Computes, &[from.used()], &[to.used()]);
    Some(meaning.indexing([INDEXED_RESULT, 1][indexed]))
}
