//! Writing a kernel's hidden arguments, each where its metadata says.
//!
//! A launch packs the values into a few words, and copies from them as the kernel's list of
//! moves directs. Whole words keep the processor from stalling on its own narrower stores.

use std::collections::BTreeMap;

use amdgpu_code_object::{Argument, ArgumentKind};

use super::Grid;
use super::dispatch::Settings;
use crate::queue::Ring;

/// Bytes to move from a packed word into a word of the segment.
#[derive(Clone, Copy, Debug)]
struct Move {
    to: usize,
    from: usize,
    rotation: u32,
    /// Applies after the rotation.
    mask: u64,
}

/// How to fill one kernel's hidden arguments, in the order of the segment's words.
#[derive(Debug)]
pub(super) struct Hidden(Vec<Move>);

/// The first of [`pack`]'s words that the launch alone does not decide.
const FIRST_QUEUE_WORD: usize = 7;

/// The offset and size of a value within [`pack`]'s words.
fn source(kind: ArgumentKind) -> Option<(usize, usize)> {
    use ArgumentKind::*;
    Some(match kind {
        HiddenBlockCountX => (0, 4),
        HiddenBlockCountY => (4, 4),
        HiddenBlockCountZ => (8, 4),
        HiddenGroupSizeX => (12, 2),
        HiddenGroupSizeY => (14, 2),
        HiddenGroupSizeZ => (16, 2),
        HiddenRemainderX => (18, 2),
        HiddenRemainderY => (20, 2),
        HiddenRemainderZ => (22, 2),
        HiddenGlobalOffsetX => (24, 8),
        HiddenGlobalOffsetY => (32, 8),
        HiddenGlobalOffsetZ => (40, 8),
        HiddenDynamicLdsSize => (48, 4),
        HiddenGridDims => (52, 2),
        HiddenPrintfBuffer => (56, 8),
        HiddenHostcallBuffer => (64, 8),
        HiddenHeapV1 => (72, 8),
        HiddenPrivateBase => (80, 4),
        HiddenSharedBase => (84, 4),
        HiddenQueuePtr => (88, 8),
        _ => return None,
    })
}

#[inline(always)]
fn pack(ring: &Ring, settings: &Settings, grid: &Grid) -> [u64; 12] {
    let halves = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
    let quarters = |low: u16, high: u16| u32::from(low) | u32::from(high) << 16;
    let (count, group, rest) = (grid.whole_groups(), grid.group(), grid.remainder());
    let service = |index: usize| settings.services[index].unwrap_or_default().get();
    [
        halves(count[0], count[1]),
        halves(count[2], quarters(group[0], group[1])),
        halves(quarters(group[2], rest[0]), quarters(rest[1], rest[2])),
        settings.global_offset[0],
        settings.global_offset[1],
        settings.global_offset[2],
        halves(
            settings.dynamic_group_memory as u32,
            grid.dimensions().into(),
        ),
        service(0),
        service(1),
        service(2),
        halves(ring.native.apertures[0], ring.native.apertures[1]),
        ring.native.as_raw().addr() as u64,
    ]
}

impl Hidden {
    pub(super) fn new<'a>(arguments: impl Iterator<Item = &'a Argument<'a>>) -> Self {
        // Going byte by byte serves any alignment. In the usual layout they merge into whole words.
        let mut masks = BTreeMap::new();
        for argument in arguments {
            let (start, len) = source(argument.kind()).unwrap_or_default();
            let offsets = (argument.offset() as usize..).take(argument.size() as usize);
            for (from, to) in (start..start + len).zip(offsets) {
                let rotation = (to.wrapping_sub(from) % 8 * 8) as u32;
                *masks.entry((to / 8, from / 8, rotation)).or_default() |= 0xff << (to % 8 * 8);
            }
        }
        let moves = masks.into_iter();
        Self(
            moves
                .map(|((to, from, rotation), mask)| Move {
                    to,
                    from,
                    rotation,
                    mask,
                })
                .collect(),
        )
    }

    /// Where the last word that is written ends.
    pub(super) fn end(&self) -> usize {
        self.0.last().map_or(0, |last| (last.to + 1) * 8)
    }

    /// Whether any value is a service's address or a property of the queue.
    pub(super) fn depends_on_queue(&self) -> bool {
        self.0.iter().any(|step| step.from >= FIRST_QUEUE_WORD)
    }

    /// Writes whole words of a segment that holds all the arguments, with zero in their gaps.
    #[inline(always)]
    pub(super) fn write(&self, ring: &Ring, settings: &Settings, grid: &Grid, segment: &mut [u8]) {
        let packed = pack(ring, settings, grid);
        let (words, _) = segment.as_chunks_mut();
        let (mut index, mut word) = (0, 0);
        for step in &self.0 {
            let bytes = packed[step.from].rotate_left(step.rotation) & step.mask;
            word = if step.to == index {
                word | bytes
            } else {
                bytes
            };
            index = step.to;
            words[index] = word.to_le_bytes();
        }
    }
}
