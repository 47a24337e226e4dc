//! Writing a kernel's hidden arguments, each where its metadata says.
//!
//! The offsets and sizes here all come from [`ImplicitArgs`]. A launch computes the few words of
//! that block which can hold a value. It copies bytes from them to the kernarg segment, by a list
//! of moves that was worked out from the metadata when the kernel was loaded.

use std::collections::BTreeMap;
use std::mem::offset_of;
use std::ops::Range;

use amdgpu_code_object::{Argument, ArgumentKind};

use super::grid::Grid;
use super::settings::Settings;
use crate::binding::ImplicitArgs;
use crate::launch::ring::hardware::QueueFacts;
use crate::launch::service::kind::Service;

/// The bytes of [`ImplicitArgs`] that hold a field, or one axis of it.
macro_rules! field {
    ($name:ident) => {
        bytes_of(offset_of!(ImplicitArgs, $name), 0, |block| &block.$name)
    };
    ($name:ident[$axis:expr]) => {
        bytes_of(offset_of!(ImplicitArgs, $name), $axis, |block| {
            &block.$name[0]
        })
    };
}

/// The bytes of the `index`th `T` from `offset`. The closure serves only to name `T`.
#[inline(always)]
const fn bytes_of<T>(offset: usize, index: usize, _: fn(&ImplicitArgs) -> &T) -> Range<usize> {
    offset + index * size_of::<T>()..offset + (index + 1) * size_of::<T>()
}

/// The hidden arguments that describe the grid. Most kernels of code object version 5 or 6 have
/// them all, laid out as in [`ImplicitArgs`].
const GRID_FIELDS: [(ArgumentKind, Range<usize>); 13] = [
    (ArgumentKind::HiddenBlockCountX, field!(block_count[0])),
    (ArgumentKind::HiddenBlockCountY, field!(block_count[1])),
    (ArgumentKind::HiddenBlockCountZ, field!(block_count[2])),
    (ArgumentKind::HiddenGroupSizeX, field!(group_size[0])),
    (ArgumentKind::HiddenGroupSizeY, field!(group_size[1])),
    (ArgumentKind::HiddenGroupSizeZ, field!(group_size[2])),
    (ArgumentKind::HiddenRemainderX, field!(remainder[0])),
    (ArgumentKind::HiddenRemainderY, field!(remainder[1])),
    (ArgumentKind::HiddenRemainderZ, field!(remainder[2])),
    (ArgumentKind::HiddenGlobalOffsetX, field!(global_offset[0])),
    (ArgumentKind::HiddenGlobalOffsetY, field!(global_offset[1])),
    (ArgumentKind::HiddenGlobalOffsetZ, field!(global_offset[2])),
    (ArgumentKind::HiddenGridDims, field!(grid_dims)),
];

/// The other hidden arguments that get a value. All the rest stay zero.
const OTHER_FIELDS: [(ArgumentKind, Range<usize>); 8] = [
    (ArgumentKind::HiddenDynamicLdsSize, field!(dynamic_lds_size)),
    (ArgumentKind::HiddenPrintfBuffer, field!(printf_buffer)),
    (ArgumentKind::HiddenHostcallBuffer, field!(hostcall_buffer)),
    (
        ArgumentKind::HiddenMultigridSyncArg,
        field!(multigrid_sync_arg),
    ),
    (ArgumentKind::HiddenHeapV1, field!(heap_v1)),
    (ArgumentKind::HiddenPrivateBase, field!(private_base)),
    (ArgumentKind::HiddenSharedBase, field!(shared_base)),
    (ArgumentKind::HiddenQueuePtr, field!(queue_ptr)),
];

/// The 8-byte words of [`ImplicitArgs`] that those fields occupy, in the order of the fields.
const WORDS: [usize; 14] = [
    field!(block_count).start / 8,
    field!(group_size).start / 8,
    field!(remainder).start / 8,
    field!(global_offset[0]).start / 8,
    field!(global_offset[1]).start / 8,
    field!(global_offset[2]).start / 8,
    field!(grid_dims).start / 8,
    field!(dynamic_lds_size).start / 8,
    field!(printf_buffer).start / 8,
    field!(hostcall_buffer).start / 8,
    field!(multigrid_sync_arg).start / 8,
    field!(heap_v1).start / 8,
    field!(private_base).start / 8,
    field!(queue_ptr).start / 8,
];
/// How many of [`WORDS`] hold the [`GRID_FIELDS`].
const GRID_WORDS: usize = 7;
/// How many words of a segment those span, with their gaps.
const GRID_SPAN: usize = WORDS[GRID_WORDS - 1] + 1;
/// How many of [`WORDS`] are the same on every queue.
const LAUNCH_WORDS: usize = GRID_WORDS + 1;

/// The values of [`WORDS`] for one launch.
///
/// This compiles to shifts in registers. Filling in an `ImplicitArgs` and casting it does not: the
/// processor then stalls on reading whole words back from narrower stores.
#[inline(always)]
fn pack(queue: &QueueFacts, settings: &Settings, grid: &Grid) -> [u64; WORDS.len()] {
    let mut words = [0; size_of::<ImplicitArgs>() / 8];
    let mut put = |field: Range<usize>, value: u64| {
        words[field.start / 8] |= value << (field.start % 8 * 8);
    };
    let (count, group, rest) = (grid.whole_groups(), grid.group(), grid.remainder());
    for axis in 0..3 {
        put(field!(block_count[axis]), count[axis].into());
        put(field!(group_size[axis]), group[axis].into());
        put(field!(remainder[axis]), rest[axis].into());
        put(field!(global_offset[axis]), settings.global_offset[axis]);
    }
    put(field!(grid_dims), grid.dimensions().into());
    // The launch's checks have bounded this by the GPU's LDS.
    let dynamic_lds = settings.dynamic_group_memory as u32;
    put(field!(dynamic_lds_size), dynamic_lds.into());
    let address = |of: Service| settings.services[of as usize].unwrap_or_default().get();
    put(field!(printf_buffer), address(Service::Printf));
    put(field!(hostcall_buffer), address(Service::Hostcall));
    put(field!(multigrid_sync_arg), address(Service::GridSync));
    put(field!(heap_v1), address(Service::Heap));
    put(field!(private_base), queue.apertures[0].into());
    put(field!(shared_base), queue.apertures[1].into());
    put(field!(queue_ptr), queue.address.get());
    std::array::from_fn(|index| words[WORDS[index]])
}

/// Copies some bytes from one of [`pack`]'s words to a word of the kernarg segment.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Move {
    to: usize,
    from: usize,
    rotation: u32,
    /// Applies after the rotation.
    mask: u64,
}

/// The moves that copy each range of [`ImplicitArgs`] to a range of the segment, in the order of
/// the segment's words.
fn moves(copies: impl Iterator<Item = (Range<usize>, Range<usize>)>) -> Vec<Move> {
    // Going byte by byte serves any alignment. In the usual layout the bytes merge into words.
    let mut masks = BTreeMap::new();
    for (from, to) in copies.flat_map(|(from, to)| from.zip(to)) {
        let word = WORDS.iter().position(|&word| word == from / 8);
        let word = word.expect("`WORDS` covers every field");
        let rotation = (to.wrapping_sub(from) % 8 * 8) as u32;
        *masks.entry((to / 8, word, rotation)).or_default() |= 0xff << (to % 8 * 8);
    }
    let to_move = |((to, from, rotation), mask)| Move {
        to,
        from,
        rotation,
        mask,
    };
    masks.into_iter().map(to_move).collect()
}

/// How to fill one kernel's hidden arguments.
#[derive(Clone, Debug)]
pub(crate) struct Hidden {
    /// The word of the segment at which the kernel has all the [`GRID_FIELDS`] in their usual
    /// layout, if it does. They are then written without a loop.
    grid_start: Option<usize>,
    /// The rest, in the order of the segment's words.
    moves: Vec<Move>,
}

impl Hidden {
    pub(crate) fn new<'a>(arguments: impl Iterator<Item = &'a Argument<'a>>) -> Self {
        let mut all = moves(arguments.filter_map(|argument| {
            let mut fields = GRID_FIELDS.into_iter().chain(OTHER_FIELDS);
            let (_, from) = fields.find(|(kind, _)| *kind == argument.kind())?;
            let to = argument.offset() as usize;
            Some((from, to..to + argument.size() as usize))
        }));
        let grid_start = all.first().map(|first| first.to).filter(|&start| {
            let shifted = |bytes: &Range<usize>| 8 * start + bytes.start..8 * start + bytes.end;
            let usual = (GRID_FIELDS.iter()).map(|(_, bytes)| (bytes.clone(), shifted(bytes)));
            let within = all.iter().filter(|it| it.to < start + GRID_SPAN);
            within.eq(&moves(usual))
        });
        if grid_start.is_some() {
            all.drain(..GRID_WORDS);
        }
        Self {
            grid_start,
            moves: all,
        }
    }

    /// The offset in the segment at which the last word that is written ends.
    pub(crate) fn end(&self) -> usize {
        let grid_end = self.grid_start.map_or(0, |start| start + GRID_SPAN);
        8 * self.moves.last().map_or(grid_end, |last| last.to + 1)
    }

    /// Whether any value is a service's address or a property of the queue.
    pub(crate) fn depends_on_queue(&self) -> bool {
        self.moves.iter().any(|step| step.from >= LAUNCH_WORDS)
    }

    /// Writes the hidden arguments into `segment`, which reaches at least to [`Hidden::end`]. It
    /// writes whole words, with zero in the bytes that belong to no hidden argument.
    #[inline(always)]
    pub(crate) fn write(
        &self,
        queue: &QueueFacts,
        settings: &Settings,
        grid: &Grid,
        segment: &mut [u8],
    ) {
        let (words, _) = segment.as_chunks_mut();
        if let Some(start) = self.grid_start {
            let (packed, words) = (
                pack(queue, settings, grid),
                &mut words[start..][..GRID_SPAN],
            );
            for index in 0..GRID_WORDS {
                words[WORDS[index]] = packed[index].to_le_bytes();
            }
        }
        if self.moves.is_empty() {
            return;
        }
        // This loop indexes its words, so they must be in memory. Packing them a second time lets
        // those above stay in registers.
        let (packed, mut index, mut word) = (pack(queue, settings, grid), 0, 0);
        for step in &self.moves {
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
