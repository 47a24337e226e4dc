//! Instructions that move data between lanes, and the DPP modifiers that do.

use std::array;

use super::syntax::{Scalar, Syntax};
use super::types::B32;
use super::{Meaning, Rule, Use, change};
use crate::wave::{SPARE_ACTIVE, Wave, join, lanes_of};

pub fn decode(syntax: &Syntax<'_>) -> Option<Meaning> {
    let vgpr = |index: usize| syntax.operands.get(index)?.vgpr();
    let scalar = |index: usize| syntax.operands.get(index)?.scalar(B32);
    let read_lane = |lane: Option<Scalar>| {
        let (to, from) = (scalar(0)?, vgpr(1)?);
        Some(change(move |wave| {
            let lane = lane.map_or(wave.exec().trailing_zeros().into(), |it| it.read(wave));
            to.write(
                wave,
                wave.vgpr(from)[lane as usize & (wave.lanes - 1)].into(),
            );
        }))
    };
    // How many lanes the LDS crossbar joins.
    let span = match syntax.target.generation() {
        10 | 11 => 32,
        _ => syntax.target.lanes,
    };
    let addressed_lane = || {
        let (address, offset) = (vgpr(1)?, syntax.number("offset").unwrap_or(0) as u32);
        Some(move |wave: &Wave, lane: usize| {
            let selected = wave.vgpr(address)[lane].wrapping_add(offset) as usize / 4;
            lane & !(span - 1) | selected & (span - 1)
        })
    };
    let other_row = if syntax.mnemonic.contains('x') { 16 } else { 0 };
    let inactive = match syntax.op_sel & 3 {
        0 => Inactive::Skip,
        2 => Inactive::Zero,
        _ => Inactive::Read,
    };
    // The operand that has the data. The others after the result choose lanes.
    let (data, meaning) = match syntax.mnemonic {
        "v_readfirstlane_b32" => (1, read_lane(None)?),
        "v_readlane_b32" => (1, read_lane(Some(scalar(2)?))?),
        "v_writelane_b32" => {
            let (to, value, lane) = (vgpr(0)?, scalar(1)?, scalar(2)?);
            let write = change(move |wave| {
                let lane = lane.read(wave) as usize & (wave.lanes - 1);
                wave.vgpr_mut(to)[lane] = value.read(wave) as u32;
            });
            (1, write)
        }
        "v_permlane16_b32" | "v_permlanex16_b32" => {
            let (low, high) = (scalar(2)?, scalar(3)?);
            let source = move |wave: &Wave, lane: usize| {
                let selectors = join(low.read(wave) as u32, high.read(wave) as u32);
                (lane & !15 ^ other_row) | (selectors >> (lane % 16 * 4)) as usize & 15
            };
            (1, gather(vgpr(0)?, vgpr(1)?, inactive, source))
        }
        "v_permlane16_var_b32" | "v_permlanex16_var_b32" => {
            let selectors = vgpr(2)?;
            let source = move |wave: &Wave, lane: usize| {
                (lane & !15 ^ other_row) | wave.vgpr(selectors)[lane] as usize & 15
            };
            (1, gather(vgpr(0)?, vgpr(1)?, inactive, source))
        }
        "v_permlane64_b32" if syntax.target.lanes == 32 => return Some(Meaning::default()),
        "v_permlane64_b32" => {
            let source = |_: &Wave, lane| lane ^ 32;
            (1, gather(vgpr(0)?, vgpr(1)?, Inactive::Read, source))
        }
        "v_permlane16_swap_b32" => return Some(swap(vgpr(0)?, vgpr(1)?, 16)),
        "v_permlane32_swap_b32" => return Some(swap(vgpr(0)?, vgpr(1)?, 32)),
        "ds_swizzle_b32" if syntax.immediate < 0xc000 => {
            let pattern = usize::from(syntax.immediate);
            syntax.modifier("offset");
            let source = move |_: &Wave, lane| swizzle(pattern, lane);
            (1, gather(vgpr(0)?, vgpr(1)?, Inactive::Zero, source))
        }
        "ds_bpermute_b32" => (
            2,
            gather(vgpr(0)?, vgpr(2)?, Inactive::Zero, addressed_lane()?),
        ),
        "ds_permute_b32" => {
            let (to, from, destination) = (vgpr(0)?, vgpr(2)?, addressed_lane()?);
            let scatter = change(move |wave| {
                let mut values = [0; 64];
                for lane in lanes_of(wave.exec()) {
                    values[destination(wave, lane)] = wave.vgpr(from)[lane];
                }
                lanes_of(wave.exec()).for_each(|lane| wave.vgpr_mut(to)[lane] = values[lane]);
            });
            (2, scatter)
        }
        _ => return None,
    };
    let mut uses: Vec<_> = syntax.operands.iter().map(|it| it.used()).collect();
    let (from, to) = (uses.remove(data), uses.remove(0));
    Some(
        meaning
            .steered_by(&uses)
            .flow(Rule::CrossesLanes, &[from], &[to]),
    )
}

/// Swaps the odd runs of `run` lanes in one register with the even runs in another.
fn swap(first: usize, second: usize, run: usize) -> Meaning {
    let swap = change(move |wave| {
        let old = [first, second].map(|register| *wave.vgpr(register));
        for lane in lanes_of(wave.exec()) {
            let is_odd = lane & run != 0;
            let to = if is_odd { first } else { second };
            wave.vgpr_mut(to)[lane] = old[usize::from(is_odd)][lane ^ run];
        }
    });
    let both = [first, second].map(|register| Use::vgprs(register, 1));
    swap.flow(Rule::CrossesLanes, &both, &both)
}

/// What a lane does whose source lane is inactive.
#[derive(Clone, Copy, PartialEq)]
enum Inactive {
    Read,
    Zero,
    Skip,
}

fn gather(
    to: usize,
    from: usize,
    inactive: Inactive,
    source: impl Fn(&Wave, usize) -> usize + Send + Sync + 'static,
) -> Meaning {
    change(move |wave| {
        let (exec, values, mut results) = (wave.exec(), wave.vgpr(from), *wave.vgpr(to));
        for lane in lanes_of(exec) {
            let source = source(wave, lane) % 64;
            results[lane] = match inactive {
                _ if exec >> source & 1 != 0 => values[source],
                Inactive::Read => values[source],
                Inactive::Zero => 0,
                Inactive::Skip => continue,
            };
        }
        *wave.vgpr_mut(to) = results;
    })
}

fn swizzle(pattern: usize, lane: usize) -> usize {
    if pattern & 0x8000 != 0 {
        return lane & !3 | pattern >> (lane % 4 * 2) & 3;
    }
    let [and, or, xor] = [0, 5, 10].map(|shift| pattern >> shift & 31);
    lane & 32 | ((lane & and | or) ^ xor)
}

/// Data-parallel primitives: each lane takes its first source from another lane.
#[derive(Clone, Debug)]
pub struct Dpp {
    sources: Box<[Option<u8>; 64]>,
    /// The lanes that the row and bank masks leave on.
    enabled: u64,
    reads_inactive: bool,
    /// Whether a lane without a source reads 0, or is turned off.
    reads_zero: bool,
}

impl Dpp {
    pub fn parse(syntax: &Syntax<'_>) -> Option<Self> {
        let source = dpp_pattern(syntax)?;
        let [rows, banks] = ["row_mask", "bank_mask"].map(|it| syntax.number(it).unwrap_or(15));
        let is_enabled = |lane: &u32| rows >> (lane / 16) & banks >> (lane / 4 % 4) & 1 != 0;
        Some(Self {
            sources: Box::new(array::from_fn(|lane| source(lane).map(|it| it as u8))),
            enabled: (0..64).filter(is_enabled).map(|lane| 1 << lane).sum(),
            reads_inactive: syntax.has("fi"),
            reads_zero: syntax.has("bound_ctrl") || syntax.has("dpp8"),
        })
    }

    /// Moves a register's lanes into another, and leaves those that are to write a result in
    /// [`SPARE_ACTIVE`].
    pub fn permute(&self, from: usize, to: usize) -> Meaning {
        let dpp = self.clone();
        let permute = change(move |wave| {
            let (exec, values) = (wave.exec(), wave.vgpr(from));
            let readable = if dpp.reads_inactive { u64::MAX } else { exec };
            let (mut results, mut found) = ([0; 64], 0);
            for (lane, source) in dpp.sources[..wave.lanes].iter().enumerate() {
                if let Some(source) = source.filter(|it| readable >> (it % 64) & 1 != 0) {
                    results[lane] = values[usize::from(source % 64)];
                    found |= 1 << lane;
                }
            }
            *wave.vgpr_mut(to) = results;
            let able = if dpp.reads_zero { u64::MAX } else { found };
            wave.set_pair(SPARE_ACTIVE, exec & dpp.enabled & able);
        });
        permute.flow(
            Rule::CrossesLanes,
            &[Use::vgprs(from, 1)],
            &[Use::vgprs(to, 1)],
        )
    }
}

fn dpp_pattern(syntax: &Syntax<'_>) -> Option<Box<dyn Fn(usize) -> Option<usize>>> {
    if let Some(order) = syntax.list("quad_perm").or_else(|| syntax.list("dpp8")) {
        let span = order.len();
        return Some(Box::new(move |lane| {
            Some(lane / span * span + order[lane % span])
        }));
    }
    // From a lane and the modifier's number to the lane that it reads. A row has 16 lanes.
    type Pattern = fn(usize, usize) -> Option<usize>;
    let patterns: [(&str, Pattern); 13] = [
        ("row_shl", |lane, n| (lane % 16 + n < 16).then(|| lane + n)),
        ("row_shr", |lane, n| (lane % 16 >= n).then(|| lane - n)),
        ("row_ror", |lane, n| Some(lane & !15 | (lane + 16 - n) & 15)),
        ("row_mirror", |lane, _| Some(lane ^ 15)),
        ("row_half_mirror", |lane, _| Some(lane ^ 7)),
        ("row_xmask", |lane, n| Some(lane ^ n)),
        ("row_share", |lane, n| Some(lane & !15 | n)),
        ("row_newbcast", |lane, n| Some(lane & !15 | n)),
        ("row_bcast", |lane, n| (lane & !n).checked_sub(1)),
        ("wave_shl", |lane, _| (lane < 63).then_some(lane + 1)),
        ("wave_shr", |lane, _| lane.checked_sub(1)),
        ("wave_rol", |lane, _| Some((lane + 1) % 64)),
        ("wave_ror", |lane, _| Some((lane + 63) % 64)),
    ];
    let (name, pattern) = patterns.into_iter().find(|(name, _)| syntax.has(name))?;
    let number = syntax.number(name).unwrap_or(0) as usize;
    Some(Box::new(move |lane| pattern(lane, number)))
}
