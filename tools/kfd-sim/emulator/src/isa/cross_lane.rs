//! Instructions that move data between lanes, and the DPP modifiers that do.

use std::array;

use super::syntax::{Scalar, Syntax};
use super::types::B32;
use super::{Action, action};
use crate::wave::{Wave, join, lanes_of};

pub fn decode(syntax: &Syntax<'_>) -> Option<Action> {
    let vgpr = |index: usize| syntax.operands.get(index)?.vgpr();
    let scalar = |index: usize| syntax.operands.get(index)?.scalar(B32);
    let read_lane = |lane: Option<Scalar>| {
        let (to, from) = (scalar(0)?, vgpr(1)?);
        action(move |wave, _| {
            let lane = lane.map_or(wave.exec().trailing_zeros().into(), |it| it.read(wave));
            to.write(wave, wave.vgpr(from)[lane as usize % wave.lanes].into());
            Ok(())
        })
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
            lane / span * span + selected % span
        })
    };
    match syntax.mnemonic {
        "v_readfirstlane_b32" => read_lane(None),
        "v_readlane_b32" => read_lane(Some(scalar(2)?)),
        "v_writelane_b32" => {
            let (to, value, lane) = (vgpr(0)?, scalar(1)?, scalar(2)?);
            action(move |wave, _| {
                let lane = lane.read(wave) as usize % wave.lanes;
                wave.vgpr_mut(to)[lane] = value.read(wave) as u32;
                Ok(())
            })
        }
        "v_permlane16_b32" | "v_permlanex16_b32" => {
            let other_row = if syntax.mnemonic.contains('x') { 16 } else { 0 };
            let (low, high) = (scalar(2)?, scalar(3)?);
            let inactive = match [0, 1].map(|index| syntax.selects("op_sel", index)) {
                [Some(true), _] => Inactive::Read,
                [_, Some(true)] => Inactive::Zero,
                _ => Inactive::Skip,
            };
            gather(vgpr(0)?, vgpr(1)?, inactive, move |wave, lane| {
                let selectors = join(low.read(wave) as u32, high.read(wave) as u32);
                (lane & !15 ^ other_row) | (selectors >> (lane % 16 * 4)) as usize & 15
            })
        }
        "v_permlane64_b32" => gather(vgpr(0)?, vgpr(1)?, Inactive::Read, |wave, lane| {
            (lane + 32) % wave.lanes
        }),
        "ds_swizzle_b32" => {
            let pattern = usize::from(syntax.immediate);
            syntax.modifier("offset");
            let source = move |_: &Wave, lane| swizzle(pattern, lane);
            gather(vgpr(0)?, vgpr(1)?, Inactive::Zero, source).filter(|_| pattern < 0xc000)
        }
        "ds_bpermute_b32" => gather(vgpr(0)?, vgpr(2)?, Inactive::Zero, addressed_lane()?),
        "ds_permute_b32" => {
            let (to, from, destination) = (vgpr(0)?, vgpr(2)?, addressed_lane()?);
            action(move |wave, _| {
                let mut values = [0; 64];
                for lane in lanes_of(wave.exec()) {
                    values[destination(wave, lane)] = wave.vgpr(from)[lane];
                }
                lanes_of(wave.exec()).for_each(|lane| wave.vgpr_mut(to)[lane] = values[lane]);
                Ok(())
            })
        }
        _ => None,
    }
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
    source: impl Fn(&Wave, usize) -> usize + Send + 'static,
) -> Option<Action> {
    action(move |wave, _| {
        let (exec, values) = (wave.exec(), *wave.vgpr(from));
        for lane in lanes_of(exec) {
            let source = source(wave, lane);
            wave.vgpr_mut(to)[lane] = match inactive {
                _ if exec >> source & 1 != 0 => values[source],
                Inactive::Read => values[source],
                Inactive::Zero => 0,
                Inactive::Skip => continue,
            };
        }
        Ok(())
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
    sources: [Option<u8>; 64],
    /// The lanes that the row and bank masks leave on.
    enabled: u64,
    reads_inactive: bool,
    /// Whether a lane without a source reads 0, or is turned off.
    reads_zero: bool,
}

impl Dpp {
    pub fn parse(syntax: &Syntax<'_>) -> Option<Self> {
        let [rows, banks] = ["row_mask", "bank_mask"].map(|it| syntax.number(it).unwrap_or(15));
        let is_enabled = |lane: &u32| rows >> (lane / 16) & banks >> (lane / 4 % 4) & 1 != 0;
        let source = dpp_pattern(syntax)?;
        Some(Self {
            sources: array::from_fn(|lane| source(lane).map(|it| it as u8)),
            enabled: (0..64).filter(is_enabled).map(|lane| 1 << lane).sum(),
            reads_inactive: syntax.has("fi"),
            reads_zero: syntax.has("bound_ctrl") || syntax.has("dpp8"),
        })
    }

    pub fn source(&self, lane: usize, exec: u64) -> Option<usize> {
        let is_readable = |source: &usize| self.reads_inactive || exec >> source & 1 != 0;
        self.sources[lane].map(usize::from).filter(is_readable)
    }

    /// The lanes that write a result.
    pub fn active(&self, exec: u64) -> u64 {
        let has_source = |lane: &usize| self.reads_zero || self.source(*lane, exec).is_some();
        let lanes = lanes_of(exec & self.enabled).filter(has_source);
        lanes.map(|lane| 1 << lane).sum()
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
