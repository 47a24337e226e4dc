//! Decodes code from any LLVM with the one that is installed.
//!
//! Releases differ in what they write into fields that the hardware ignores, and in which
//! processors' register halves they know: ROCm 7.2 knows gfx11's, but not gfx12's. What this LLVM
//! rejects is offered again in the forms that others use, and the halves are put back in its text.

use super::error::Result;
use super::instruction::Instruction;

/// The longest instruction's.
const WORDS: usize = 5;
type Words = [u32; WORDS];

/// The bits of `op_sel` in the first word of the long encoding: three sources, and the result.
const OP_SEL: u32 = 0xf << 11;
const VCC: u32 = 0x6a;

/// The first instruction of `code`, which is for a processor of this generation.
pub(super) fn decode(
    generation: u32,
    code: &[u8],
    as_written: impl Fn(&[u8]) -> Result<Instruction>,
) -> Result<Instruction> {
    let (mut bytes, len) = ([[0; 4]; WORDS], code.len().min(size_of::<Words>()));
    bytes.as_flattened_mut()[..len].copy_from_slice(&code[..len]);
    let words = bytes.map(u32::from_le_bytes);
    let by_llvm = |words: Words| as_written(&words.map(u32::to_le_bytes).as_flattened()[..len]);
    let decode = |words: Words| -> Result<Instruction> {
        let found = by_llvm(words)?;
        // An LLVM may also accept `op_sel`, and then not print it.
        if found.is_decoded()
            && let Some(change) = Change::op_sel(words, generation)
            && by_llvm(change.applied_to(words))? == found
        {
            return Ok(found.with_text(|text| change.restore(text)));
        }
        Ok(found)
    };
    let plain = decode(words)?;
    if plain.is_decoded() {
        return Ok(plain);
    }

    let stand_in = StandIn::find(words).filter(|_| generation >= 11);
    let words = stand_in.as_ref().map_or(words, |it| it.words);
    let changes = changes(words, generation);
    let mut subsets = Vec::from_iter(u32::from(stand_in.is_none())..1 << changes.len());
    subsets.sort_by_key(|subset| subset.count_ones());
    for subset in subsets {
        let chosen = (0..).zip(&changes).filter(|(at, _)| subset >> at & 1 == 1);
        let chosen = chosen.map(|(_, change)| change);
        let changed = (chosen.clone()).fold(words, |words, change| change.applied_to(words));
        let found = decode(changed)?;
        if found.is_decoded() {
            return Ok(found.with_text(|text| {
                chosen.for_each(|change| change.restore(text));
                if let Some(stand_in) = stand_in {
                    *text = text.replacen("v_not_b16", stand_in.mnemonic, 1);
                }
            }));
        }
    }
    Ok(plain)
}

/// An LLVM that does not know register halves lacks the instructions that only move them. So they
/// pass for `v_not_b16`, which has the same operands.
struct StandIn {
    mnemonic: &'static str,
    words: Words,
}

impl StandIn {
    fn find(mut words: Words) -> Option<Self> {
        const NOT: u32 = 0x69;
        // Where the opcode is, in the short and the long encoding of a unary instruction.
        let shift = match words[0] >> 23 {
            0xfc..=0xff => 9,
            0x1ab => 16,
            _ => return None,
        };
        let opcode = words[0] >> shift & if shift == 9 { 0xff } else { 0x7f };
        let mnemonic = match opcode {
            0x1c => "v_mov_b16",
            0x66 => "v_swap_b16",
            _ => return None,
        };
        words[0] ^= (opcode ^ NOT) << shift;
        Some(Self { mnemonic, words })
    }
}

/// Bits to flip in one word of an instruction.
struct Change {
    word: usize,
    flips: u32,
    meaning: Meaning,
}

/// What the bits of a [`Change`] said.
enum Meaning {
    Nothing,
    /// The operand with this many VGPRs before it is an upper half.
    UpperHalf(usize),
    OpSel,
    /// The result goes to the scalar registers with this number, and not only to EXEC.
    Mask(u32),
}

impl Change {
    fn op_sel([first, ..]: Words, generation: u32) -> Option<Self> {
        (generation >= 11 && first >> 26 == 0x35 && first & OP_SEL != 0).then_some(Self {
            word: 0,
            flips: first & OP_SEL,
            meaning: Meaning::OpSel,
        })
    }

    fn applied_to(&self, mut words: Words) -> Words {
        words[self.word] ^= self.flips;
        words
    }

    /// Adds the meaning to the text of the changed instruction.
    fn restore(&self, text: &mut String) {
        match self.meaning {
            Meaning::Nothing => {}
            Meaning::UpperHalf(position) => {
                if let Some(end) = end_of_vgpr(text, position) {
                    text.insert_str(end, ".h");
                }
            }
            Meaning::Mask(VCC) => *text = text.replacen("exec", "vcc", 1),
            Meaning::Mask(first) => {
                *text = text.replacen("exec", &format!("s[{first}:{}]", first + 1), 1);
            }
            Meaning::OpSel => {
                // Of the comparisons, only `v_cmpx` names no result, and none has a bit for it.
                let sources = text.matches(", ").count() + usize::from(text.starts_with("v_cmpx"));
                let result = (!text.starts_with("v_cmp")).then_some(3);
                let bits = (0..sources.min(3)).chain(result);
                let bits = Vec::from_iter(bits.map(|at| (self.flips >> (11 + at) & 1).to_string()));
                *text += &format!(" op_sel:[{}]", bits.join(","));
            }
        }
    }
}

/// Where the operand with `position` VGPRs before it ends, if it is one such as `v7`.
fn end_of_vgpr(text: &str, position: usize) -> Option<usize> {
    let (_, operands) = text.split_once(' ')?;
    let mut ends = operands.match_indices('v').filter_map(|(at, _)| {
        let number = operands[at + 1..].trim_start_matches('[');
        let rest = number.trim_start_matches(|c: char| c.is_ascii_digit());
        (rest.len() < number.len()).then_some(text.len() - rest.len())
    });
    ends.nth(position)
}

/// The changes that leave an instruction's meaning alone, but for register halves.
fn changes(words: Words, generation: u32) -> Vec<Change> {
    const INLINE_ZERO: u32 = 0x80;
    const EXEC: u32 = 0x7e;
    let [first, second, ..] = words;
    if generation >= 11 && first >> 31 == 0 {
        return upper_halves(first, second);
    }
    // From LLVM 21 on, `v_cmpx` must name EXEC even before gfx10, where it has a second result.
    if matches!(generation, 8 | 9) && first >> 24 == 0xd0 {
        let mask = first & 0xff;
        let change = (mask.is_multiple_of(2) && (mask <= 100 || mask == VCC)).then_some(Change {
            word: 0,
            flips: mask ^ EXEC,
            meaning: Meaning::Mask(mask),
        });
        return Vec::from_iter(change);
    }
    if generation < 10 || !matches!(first >> 26, 0x33 | 0x35) {
        return Vec::new();
    }
    // After LLVM 22 an unused source is the constant 0. Before it, only s0 decodes.
    let unused = [18, 9, 0].into_iter();
    let unused = unused.take_while(|at| second >> at & 0x1ff == INLINE_ZERO);
    // LLVM 15 leaves the unused destination of `v_cmpx` at 0. LLVM 22 decodes only EXEC.
    let cmpx = (first >> 24 == 0xd4 && first & 0xff == 0).then_some((0, EXEC));
    let ignored = unused.map(|at| (1, INLINE_ZERO << at)).chain(cmpx);
    let ignored = ignored.map(|(word, flips)| Change {
        word,
        flips,
        meaning: Meaning::Nothing,
    });
    ignored.chain(Change::op_sel(words, generation)).collect()
}

/// In the short encodings, the top bit of a 16-bit operand's register selects the upper half.
fn upper_halves(first: u32, second: u32) -> Vec<Change> {
    const UNARY: u32 = 0x3f;
    const COMPARISON: u32 = 0x3e;
    // The word and the top bit of each VGPR's field, in the order of the text.
    let fields = [
        (first >> 25 != COMPARISON).then_some((0, 0x80 << 17)),
        match first & 0x1ff {
            // With DPP, the first source is in the next word.
            0xe9 | 0xea | 0xfa => Some((1, 0x80)),
            source => (source >= 0x100).then_some((0, 0x80)),
        },
        (first >> 25 != UNARY).then_some((0, 0x80 << 9)),
    ];
    let changes = fields.into_iter().flatten().enumerate();
    let changes = changes.map(|(position, (word, bit))| Change {
        word,
        flips: [first, second][word] & bit,
        meaning: Meaning::UpperHalf(position),
    });
    changes.filter(|change| change.flips != 0).collect()
}
