//! Adds 64 bits at once where a kernel takes two instructions, as it does for most addresses.

use super::operand::Origin;
use super::operation::{Wide, hottest};
use super::{Sequence, integer};
use crate::isa::Action;
use crate::isa::syntax::{Operand, Syntax};
use crate::isa::types::B32;
use crate::wave::{DISCARD, EXEC};

/// The actions of an addition with a carry out, and then of one with that carry in.
pub fn fuse(low: &Syntax<'_>, high: &Syntax<'_>) -> Option<Vec<Action>> {
    let ([to, carry, a, b], [to_high, carry_out, a_high, b_high, carry_in]) =
        (&low.operands[..], &high.operands[..])
    else {
        return None;
    };
    let (result, flags, last_flags) = (to.vgpr()?, carry.sgpr()?, carry_out.sgpr()?);
    let is_changed = |it: &Operand| {
        let is_carry = it.sgpr().is_some_and(|it| (flags..flags + 2).contains(&it));
        is_carry || it.vgpr() == Some(result)
    };
    let is_one_sum = ["v_addc_co_u32", "v_add_co_ci_u32"].contains(&high.mnemonic)
        && (low.is_understood() && high.is_understood() && low.mode.indexed_operands == 0)
        && (to_high.vgpr() == Some(result + 1) && carry_in.sgpr() == Some(flags))
        && (![DISCARD, EXEC].contains(&flags) && [DISCARD, flags].contains(&last_flags))
        && !(is_changed(a_high) || is_changed(b_high));
    let pairs = |a_high, b_high| Some([join(a, a_high)?, join(b, b_high)?]);
    let sources = pairs(a_high, b_high)
        .or_else(|| pairs(b_high, a_high))
        .filter(|_| is_one_sum)?;

    #[inline(always)]
    fn add(a: Wide, b: Wide) -> (Wide, [bool; 2]) {
        let (low, carry) = a.0.overflowing_add(b.0);
        let (high, carry_out) = integer::add(a.1, b.1, carry);
        (Wide(low, high), [carry, carry_out])
    }
    let operation = match last_flags {
        DISCARD => hottest(|a, b| (add(a, b).0, add(a, b).1[0])),
        _ => hottest(|a, b| (add(a, b).0, add(a, b).1[1])),
    };
    let mut sequence = Sequence::new(low, low.target.rows(), EXEC);
    sequence.apply(&operation, &sources, result, flags);
    Some(sequence.meaning.actions)
}

/// Two words as one source, if they can be.
fn join(low: &Operand, high: &Operand) -> Option<Origin> {
    if let Some(first) = low.vgpr() {
        return (high.vgpr() == Some(first + 1)).then_some(Origin::Vgpr(first));
    }
    let (mut both, high) = (low.scalar(B32)?, high.scalar(B32)?);
    both.registers[1] = high.registers[0];
    both.constant |= high.constant << 32;
    Some(Origin::Scalar(both))
}
