//! Disassembles code from any LLVM with the one that is installed.
//!
//! Releases differ in what they write into fields that the hardware ignores, and in whether they
//! know register halves. What this LLVM rejects is offered again in the forms that others use. The
//! emulator reads the halves from the original bits.

use amdgpu_code_object::TargetId;
use anyhow::Result;
use comgr::{Comgr, Disassembler};

/// The longest instruction's.
const WORDS: usize = 5;
type Words = [u32; WORDS];

/// The size and text of each instruction.
pub fn all(comgr: Comgr, target: &TargetId, mut code: &[u8]) -> Result<Vec<(usize, String)>> {
    let (disassembler, mut lines) = (comgr.disassembler(target)?, Vec::new());
    let generation = target.generation().unwrap_or(0);
    while let Some(plain) = disassembler.instructions(code, 0).next().transpose()? {
        let mut line = (plain.size(), plain.to_string());
        if is_rejected(&line.1) {
            line = respell(&disassembler, generation, code)?.unwrap_or(line);
        }
        code = &code[line.0..];
        lines.push(line);
    }
    Ok(lines)
}

/// LLVM prints what it cannot decode as data, and a register that it does not expect with a comment.
fn is_rejected(text: &str) -> bool {
    text.starts_with('.') || text.contains("/*")
}

fn respell(
    disassembler: &Disassembler,
    generation: u32,
    code: &[u8],
) -> Result<Option<(usize, String)>> {
    let (mut words, len) = ([0; WORDS], code.len().min(size_of::<Words>()));
    bytemuck::bytes_of_mut(&mut words)[..len].copy_from_slice(&code[..len]);
    let stand_in = StandIn::find(words).filter(|_| generation >= 11);
    words = stand_in.as_ref().map_or(words, |it| it.words);
    for words in spellings(words, generation) {
        let code = &bytemuck::bytes_of(&words)[..len];
        let Some(found) = disassembler.instructions(code, 0).next().transpose()? else {
            break;
        };
        let text = found.to_string();
        if !is_rejected(&text) {
            let text = stand_in.map_or(text.clone(), |it| {
                text.replacen("v_not_b16", it.mnemonic, 1)
            });
            return Ok(Some((found.size(), text)));
        }
    }
    Ok(None)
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

/// Encodings that mean the same but for register halves, those with the fewest changes first.
fn spellings(words: Words, generation: u32) -> Vec<Words> {
    const INLINE_ZERO: u32 = 0x80;
    const EXEC: u32 = 0x7e;
    // Each is a word, and the bits to flip in it.
    let mut changes: Vec<(usize, u32)> = Vec::new();
    let [first, second, ..] = words;
    if generation >= 10 && matches!(first >> 26, 0x33 | 0x35) {
        // After LLVM 22 an unused source is the constant 0. Before it, only s0 decodes.
        let unused = [18, 9, 0]
            .into_iter()
            .take_while(|at| second >> at & 0x1ff == INLINE_ZERO);
        changes.extend(unused.scan(0, |flips, at| {
            *flips |= INLINE_ZERO << at;
            Some((1, *flips))
        }));
        // LLVM 15 leaves the unused destination of `v_cmpx` at 0. LLVM 22 decodes only EXEC.
        if first >> 24 == 0xd4 && first & 0xff == 0 {
            changes.push((0, EXEC));
        }
        // `op_sel`, in the long encoding.
        if generation >= 11 && first >> 26 == 0x35 {
            changes.push((0, first & 0x7800));
        }
    } else if generation >= 11 && first >> 31 == 0 {
        // The top bit of each register's number, in a short encoding. With DPP, the first source
        // is in the next word.
        changes.extend([17, 9].map(|at| (0, first & 0x80 << at)));
        match first & 0x1ff {
            0xe9 | 0xea | 0xfa => changes.push((1, second & 0x80)),
            source => changes.push((0, source & source >> 1 & 0x80)),
        }
        // A unary instruction's or a comparison's opcode is where others have a register.
        match first >> 25 {
            0x3f => changes[1].1 = 0,
            0x3e => changes[0].1 = 0,
            _ => {}
        }
    }
    changes.retain(|change| change.1 != 0);
    let mut subsets: Vec<u32> = (0..1 << changes.len()).collect();
    subsets.sort_by_key(|subset| subset.count_ones());
    let apply = |subset: u32| {
        let mut changed = words;
        for (_, &(word, flips)) in (0..).zip(&changes).filter(|(at, _)| subset >> at & 1 == 1) {
            changed[word] = changed[word] & !flips | !words[word] & flips;
        }
        changed
    };
    subsets.into_iter().map(apply).collect()
}
