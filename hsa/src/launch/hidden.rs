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
#[derive(Clone, Copy, Debug, PartialEq)]
struct Move {
    to: usize,
    from: usize,
    rotation: u32,
    /// Applies after the rotation.
    mask: u64,
}

impl Move {
    #[inline(always)]
    fn take(&self, packed: &[u64; 12]) -> u64 {
        packed[self.from].rotate_left(self.rotation) & self.mask
    }
}

/// How to fill one kernel's hidden arguments.
#[derive(Clone, Debug)]
pub(super) struct Hidden {
    /// The word at which the kernel has all of [`STANDARD`], as most do.
    standard: Option<usize>,
    /// The rest, in the order of the segment's words.
    moves: Vec<Move>,
}

/// The shape of a launch in the block of code object versions 5 and 6.
const STANDARD: [Move; 7] = {
    const fn word(to: usize, from: usize, rotation: u32, mask: u64) -> Move {
        Move {
            to,
            from,
            rotation,
            mask,
        }
    }
    [
        word(0, 0, 0, !0),
        word(1, 1, 0, !0),
        word(2, 2, 0, !0),
        word(5, 3, 0, !0),
        word(6, 4, 0, !0),
        word(7, 5, 0, !0),
        word(8, 6, 32, 0xffff),
    ]
};
const STANDARD_WORDS: usize = 9;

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
        let to_move = |((to, from, rotation), mask)| Move {
            to,
            from,
            rotation,
            mask,
        };
        let mut moves: Vec<_> = masks.into_iter().map(to_move).collect();
        let standard = moves.first().map(|first| first.to).filter(|&start| {
            let within = moves.iter().filter(|it| it.to < start + STANDARD_WORDS);
            within
                .map(|it| Move {
                    to: it.to - start,
                    ..*it
                })
                .eq(STANDARD)
        });
        if standard.is_some() {
            moves.drain(..STANDARD.len());
        }
        Self { standard, moves }
    }

    /// Where the last word that is written ends.
    pub(super) fn end(&self) -> usize {
        let standard = self.standard.map_or(0, |start| start + STANDARD_WORDS);
        8 * self.moves.last().map_or(standard, |last| last.to + 1)
    }

    /// Whether any value is a service's address or a property of the queue.
    pub(super) fn depends_on_queue(&self) -> bool {
        self.moves.iter().any(|step| step.from >= FIRST_QUEUE_WORD)
    }

    /// Writes whole words of a segment that holds all the arguments, with zero in their gaps.
    #[inline(always)]
    pub(super) fn write(&self, ring: &Ring, settings: &Settings, grid: &Grid, segment: &mut [u8]) {
        let (words, _) = segment.as_chunks_mut();
        if let Some(start) = self.standard {
            let (packed, words) = (
                pack(ring, settings, grid),
                &mut words[start..][..STANDARD_WORDS],
            );
            for step in STANDARD {
                words[step.to] = step.take(&packed).to_le_bytes();
            }
        }
        if self.moves.is_empty() {
            return;
        }
        // Packing again keeps the words above out of memory, which the indexing here needs.
        let (packed, mut index, mut word) = (pack(ring, settings, grid), 0, 0);
        for step in &self.moves {
            let bytes = step.take(&packed);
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
