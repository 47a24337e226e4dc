//! Which bits of a wave's registers are undefined: never written, or made from what never was.
//!
//! An instruction with undefined sources also runs on a *twin* wave, in which those bits are
//! inverted. The bits in which the results differ are undefined. So no instruction needs a rule of
//! its own, and what is masked off, shifted out or not selected never counts.

use std::array;

use super::effects::{Effects, Halves, halves, sgprs};
use crate::code::Instruction;
use crate::isa::{File, Rule, Use};
use crate::wave::{EXEC, M0, Registers, SCC, TTMP, V0, Wave, lanes_of};

/// The starts of the operations that only move bits, after `v_` or `s_`.
const MOVES: &[&str] = &[
    "mov", "pk_mov", "accvgpr", "swap", "cndmask", "cselect", "cmov", "and", "or", "bitop", "bfi",
    "bfe", "perm", "pack", "align", "lshl_b", "lshl_or", "lshlrev", "lshr", "ashr", "read",
    "write",
];

/// Where undefined bits come from: a number among the work-group's causes, and a flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mark(pub u8);

impl Mark {
    pub const UNKNOWN: Self = Self(1);
    const UNWRITTEN_REGISTER: Self = Self(2);
    const FIRST_CAUSE: u8 = 3;
    pub const MOST_CAUSES: usize = (Self::COMPUTED - Self::FIRST_CAUSE) as usize;
    /// They have been through arithmetic, so they are not just padding on its way.
    pub const COMPUTED: u8 = 1 << 7;

    pub fn of_cause(index: usize) -> Self {
        Self(Self::FIRST_CAUSE + index as u8)
    }

    pub fn cause(self) -> Option<usize> {
        Some(
            (self.0 & !Self::COMPUTED)
                .checked_sub(Self::FIRST_CAUSE)?
                .into(),
        )
    }

    pub fn is_unwritten_register(self) -> bool {
        self.0 & !Self::COMPUTED == Self::UNWRITTEN_REGISTER.0
    }

    pub fn is_computed(self) -> bool {
        self.0 & Self::COMPUTED != 0
    }
}

#[derive(Debug)]
pub struct Undefined {
    /// For each half of each vector register, the lanes in which `bits` counts.
    lanes: Vec<[u64; 2]>,
    /// Empty for as long as they are all ones.
    bits: Vec<[u32; 64]>,
    sgprs: [u32; 256],
    vgpr_marks: Vec<Mark>,
    sgpr_marks: [Mark; 256],
}

impl Default for Undefined {
    fn default() -> Self {
        Self {
            lanes: Vec::new(),
            bits: Vec::new(),
            sgprs: [0; 256],
            vgpr_marks: Vec::new(),
            sgpr_marks: [Mark::UNWRITTEN_REGISTER; 256],
        }
    }
}

impl Undefined {
    /// Only the `initial` registers and most special ones are defined. Without that, all are.
    pub fn new(wave: &Wave, initial: Option<Registers>) -> Self {
        let count = wave.rows.len() / 2;
        let mut undefined = Self {
            lanes: vec![[0; 2]; count],
            vgpr_marks: vec![Mark::UNWRITTEN_REGISTER; count],
            ..Self::default()
        };
        if let Some(Registers { sgprs, vgprs, .. }) = initial {
            undefined.lanes[count.min(V0 + vgprs)..].fill([u64::MAX >> (64 - wave.lanes); 2]);
            undefined.sgprs[sgprs..TTMP.into()].fill(u32::MAX);
            undefined.sgprs[usize::from(M0)] = u32::MAX;
            undefined.sgprs[usize::from(SCC)] = 1;
        }
        undefined
    }

    /// If nothing that some instructions read is undefined, defines what they write.
    #[inline]
    pub fn skip(&mut self, effects: &Effects, exec: u64) -> bool {
        let any = |uses: &[(usize, Halves)]| {
            (uses.iter()).fold(0, |any, &(it, halves)| any | self.lanes_of(it, halves))
        };
        let scalar = effects.sgprs_read.iter();
        let scalar = scalar.fold(0, |any, it| any | self.sgprs[usize::from(*it)]);
        let vector = any(&effects.vgprs_read) & exec | any(&effects.vgprs_crossed);
        if vector != 0 || scalar != 0 || effects.is_indexed {
            return false;
        }
        for &(register, halves) in &effects.vgprs_written {
            self.define_vgpr(register, halves, exec);
        }
        for register in &effects.sgprs_written {
            self.sgprs[usize::from(*register)] = 0;
        }
        true
    }

    #[inline(always)]
    pub fn lanes_of(&self, register: usize, halves: Halves) -> u64 {
        let [low, high] = self.lanes[register];
        low & spread(halves) | high & spread(halves >> 1)
    }

    #[inline(always)]
    pub fn define_vgpr(&mut self, register: usize, halves: Halves, lanes: u64) {
        let [low, high] = &mut self.lanes[register];
        *low &= !(lanes & spread(halves));
        *high &= !(lanes & spread(halves >> 1));
    }

    pub fn define(&mut self, used: Use, wave: &Wave) {
        if used.file == File::Vector {
            (used.numbers()).for_each(|it| self.define_vgpr(it, halves(used), wave.exec()));
        } else {
            sgprs(used, wave.lanes / 32).for_each(|it| self.sgprs[usize::from(it)] = 0);
        }
    }

    pub fn vgpr(&self, register: usize, lane: usize) -> (u32, Mark) {
        let [low, high] = self.lanes[register].map(|it| (it >> lane & 1) as u32 * 0xffff);
        let bits = self.bits.get(register).map_or(u32::MAX, |it| it[lane]);
        (bits & (high << 16 | low), self.vgpr_marks[register])
    }

    pub fn sgpr(&self, register: u8) -> (u32, Mark) {
        let register = usize::from(register);
        (self.sgprs[register], self.sgpr_marks[register])
    }

    /// Makes some more bits undefined.
    pub fn taint_vgpr(&mut self, register: usize, lane: usize, bits: u32, mark: Mark) {
        self.set_vgpr(register, lane, self.vgpr(register, lane).0 | bits);
        self.vgpr_marks[register] = mark;
    }

    pub fn taint_sgpr(&mut self, register: usize, bits: u32, mark: Mark) {
        self.sgprs[register] |= bits;
        self.sgpr_marks[register] = mark;
    }

    fn set_vgpr(&mut self, register: usize, lane: usize, bits: u32) {
        self.bits.resize(self.lanes.len(), [u32::MAX; 64]);
        self.bits[register][lane] = bits;
        for (lanes, half) in self.lanes[register]
            .iter_mut()
            .zip([bits << 16, bits >> 16])
        {
            *lanes = *lanes & !(1 << lane) | u64::from(half != 0) << lane;
        }
    }

    /// The first of some lanes in which a use has undefined bits, and their mark.
    pub fn find(&self, used: Use, wave: &Wave, lanes: u64) -> Option<(Option<usize>, Mark)> {
        if used.file != File::Vector {
            let mut found = sgprs(used, wave.lanes / 32).map(|it| self.sgpr(it));
            return found.find(|it| it.0 != 0).map(|it| (None, it.1));
        }
        used.numbers().filter(|it| *it >= V0).find_map(|register| {
            let lane = lanes_of(self.lanes_of(register, halves(used)) & lanes).next()?;
            Some((Some(lane), self.vgpr_marks[register]))
        })
    }

    /// Gives the twin what an instruction uses.
    pub fn prepare(&self, twin: &mut Wave, instruction: &Instruction, wave: &Wave) {
        twin.set_pair(EXEC, wave.pair(EXEC));
        twin.set_sgpr(M0, wave.sgpr(M0));
        let flows = instruction.flows.iter();
        for used in flows.flat_map(|it| it.sources(wave).chain(it.results(wave))) {
            if used.file != File::Vector {
                for register in sgprs(used, wave.lanes / 32) {
                    twin.set_sgpr(register, wave.sgpr(register) ^ self.sgpr(register).0);
                }
                continue;
            }
            for register in used.numbers().filter(|it| *it >= V0) {
                let words = twin.vgpr_mut(register);
                *words = *wave.vgpr(register);
                for lane in lanes_of(self.lanes_of(register, 0b11)) {
                    words[lane] ^= self.vgpr(register, lane).0;
                }
            }
        }
    }

    /// Takes the results of an instruction that has run on both waves, whose EXEC was `exec`.
    pub fn compare(&mut self, twin: &Wave, instruction: &Instruction, wave: &Wave, exec: u64) {
        let flows = instruction.flows.iter();
        let sources = || flows.clone().flat_map(|it| it.sources(wave));
        let crosses = flows.clone().any(|it| it.rule == Rule::CrossesLanes);
        let lanes = if crosses { u64::MAX } else { exec };
        let marks = sources().filter_map(|it| self.find(it, wave, lanes));
        let mark = marks.map(|it| it.1).max().map(|Mark(mark)| {
            let is_move = |half: &str| {
                let name = half[2..].trim_start_matches("dual_");
                half.starts_with("ds_") || MOVES.iter().any(|it| name.starts_with(it))
            };
            let moves = instruction.text.split(" :: ").any(is_move);
            Mark(if moves { mark } else { mark | Mark::COMPUTED })
        });
        // Two values seldom settle a comparison, so any of a wholly undefined value counts. In a test
        // for equality, that may be a byte or a half that was loaded.
        let is_equality = ["_eq_", "_ne_", "_lg_"]
            .iter()
            .any(|it| instruction.text.contains(it));
        let widths = if is_equality {
            &[u32::MAX, 0xffff, 0xff][..]
        } else {
            &[u32::MAX]
        };
        let whole = || sources().fold(0, |all, it| all | self.whole(it, wave, widths));
        let unsettled = match instruction.text.get(..5) {
            Some("v_cmp") => whole() & exec,
            Some("s_cmp") => whole() & 1,
            _ => 0,
        };
        for used in flows.flat_map(|it| it.results(wave)) {
            if used.file != File::Vector {
                for (word, register) in sgprs(used, wave.lanes / 32).enumerate() {
                    let bits = wave.sgpr(register) ^ twin.sgpr(register);
                    let register = usize::from(register);
                    self.sgprs[register] = bits | (unsettled >> (32 * word.min(1))) as u32;
                    self.sgpr_marks[register] = mark.unwrap_or(self.sgpr_marks[register]);
                }
                continue;
            }
            for register in used.numbers().filter(|it| *it >= V0) {
                let (ours, theirs) = (wave.vgpr(register), twin.vgpr(register));
                let bits: [u32; 64] = array::from_fn(|lane| ours[lane] ^ theirs[lane]);
                self.lanes[register] = [0; 2];
                for lane in (0..wave.lanes).filter(|lane| bits[*lane] != 0) {
                    self.set_vgpr(register, lane, bits[lane]);
                }
                self.vgpr_marks[register] = mark.unwrap_or(self.vgpr_marks[register]);
            }
        }
    }

    /// The lanes in which the undefined bits of a use are one of some `widths`, and the rest are 0.
    fn whole(&self, used: Use, wave: &Wave, widths: &[u32]) -> u64 {
        let is_whole = |undefined: u32, value: u32| {
            let (undefined, value) = (undefined & used.bits(), value & used.bits());
            undefined != 0
                && value & !undefined == 0
                && widths.iter().any(|it| it & used.bits() == undefined)
        };
        if used.file != File::Vector {
            let all = sgprs(used, 1).all(|it| is_whole(self.sgpr(it).0, wave.sgpr(it)));
            return spread((all && used.count > 0).into());
        }
        let all = |lane: &usize| {
            (used.numbers()).all(|it| is_whole(self.vgpr(it, *lane).0, wave.vgpr(it)[*lane]))
        };
        let lanes = lanes_of(self.lanes_of(used.first, halves(used))).filter(all);
        lanes.map(|lane| 1 << lane).sum()
    }
}

/// All ones if the lowest bit is set.
#[inline(always)]
fn spread(bits: u8) -> u64 {
    u64::from(bits & 1).wrapping_neg()
}
