//! For each word that a launch has used, its last writer and one reader.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;

use super::allocation::{PAGE_BYTES, by_page};
use super::clock::{Clock, Stamp};
use crate::device::Touch;

const PAGE_WORDS: usize = PAGE_BYTES as usize / 4;
const RECENT_PAGES: usize = 256;
/// A footprint leaves out what would take more ranges than this.
const MOST_TOUCHES: usize = 4096;
/// 64 MiB of them.
const MOST_SPARE_PAGES: usize = 8192;

/// One use of a word, or 0. It is the same for all words of a run, but for its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell(u64);

impl Cell {
    pub const NONE: Self = Self(0);
    pub const MOST_SITES: usize = 1 << 16;
    /// More than the bytes that a wave reaches with one access of consecutive lanes.
    const ANCHORS: u64 = 1 << 11;
    const SHARED: u64 = 1 << 4;

    /// `anchor` is where lane 0 would be, if the run reached back to it.
    #[inline(always)]
    pub fn new(stamp: Stamp, site: usize, anchor: u64) -> Self {
        Self(u64::from(stamp) << 32 | (site as u64) << 16 | (anchor % Self::ANCHORS) << 5)
    }

    /// The bits in which any differs from this. Without an early exit, so that it is vectorised.
    #[inline(always)]
    fn differences(self, cells: &[Self]) -> Self {
        Self(cells.iter().fold(0, |any, it| any | it.0 ^ self.0))
    }

    /// The one that all are, as they mostly are.
    #[inline(always)]
    pub fn common(cells: &[Self]) -> Option<Self> {
        let first = *cells.first()?;
        (first.differences(cells).0 == 0).then_some(first)
    }

    #[inline(always)]
    pub fn stamp(self) -> Stamp {
        (self.0 >> 32) as Stamp
    }

    #[inline(always)]
    pub fn site(self) -> usize {
        (self.0 >> 16) as u16 as usize
    }

    /// The lane that reached an address, with accesses of so many bytes.
    pub fn lane(self, address: u64, bytes: usize) -> usize {
        (address.wrapping_sub(self.0 >> 5) % Self::ANCHORS) as usize / bytes % 64
    }

    /// A bit for each byte of the word.
    #[inline(always)]
    pub fn bytes(self) -> u8 {
        self.0 as u8 & 0xf
    }

    #[inline(always)]
    pub fn with_bytes(self, bytes: u8) -> Self {
        Self(self.0 | u64::from(bytes))
    }

    /// For a read, whether another wave has made it too. For a write, whether it carries on
    /// those of other work-groups.
    #[inline(always)]
    pub fn is_shared(self) -> bool {
        self.0 & Self::SHARED != 0
    }

    #[inline(always)]
    pub fn shared(self, is_shared: bool) -> Self {
        Self(self.0 | (u64::from(is_shared) * Self::SHARED))
    }
}

type Cells = Box<[Cell; PAGE_WORDS]>;

thread_local! {
    /// From earlier launches. The allocator would give them back, and they would fault again.
    static SPARE: RefCell<Vec<Cells>> = const { RefCell::new(Vec::new()) };
}

#[derive(Debug, Default)]
pub struct Page {
    pub reads: Option<Cells>,
    pub writes: Option<Cells>,
    /// The first and the last stamp of a write.
    pub written: (Stamp, Stamp),
    /// How many words have been read, and when the last of them first was.
    pub read: (usize, Stamp),
}

impl Page {
    /// Whether a read would neither race nor be worth remembering.
    #[inline(always)]
    pub fn is_settled(&self, clock: &Clock) -> bool {
        self.writes.is_none() && self.read.0 == PAGE_WORDS && clock.is_before_group(self.read.1)
    }

    pub fn covering(bytes: usize) -> Vec<Self> {
        (0..bytes.div_ceil(4 * PAGE_WORDS))
            .map(|_| Self::default())
            .collect()
    }
}

#[inline(always)]
pub fn cells(cells: &mut Option<Cells>) -> &mut [Cell; PAGE_WORDS] {
    #[cold]
    fn blank() -> Cells {
        let Some(mut cells) = SPARE.with_borrow_mut(Vec::pop) else {
            return Box::new([Cell::NONE; PAGE_WORDS]);
        };
        cells.fill(Cell::NONE);
        cells
    }
    cells.get_or_insert_with(blank)
}

/// Cuts a page's cells into runs that each have one site and the same bytes. Most pages are one.
fn alike(cells: &[Cell]) -> impl Iterator<Item = &[Cell]> {
    let differences = cells[0].differences(cells);
    let is_one = (differences.site(), differences.bytes()) == (0, 0);
    let (whole, rest) = cells.split_at(if is_one { cells.len() } else { 0 });
    (whole.chunks(PAGE_WORDS)).chain(rest.chunk_by(PartialEq::eq))
}

/// The same bytes of each of some words of one page.
#[derive(Clone, Debug)]
pub struct Words {
    pub page: u64,
    pub indices: Range<usize>,
    pub bytes: u8,
}

impl Words {
    /// The first of some bytes, and takes them off.
    #[inline(always)]
    pub fn take(bytes: &mut Range<u64>) -> Option<Self> {
        let Range { start, end } = by_page(bytes.clone()).next()?;
        let (word, offset, len) = (start / 4, start % 4, end - start);
        let (count, each) = match offset {
            0 if len >= 4 => (len / 4, 4),
            _ => (1, len.min(4 - offset)),
        };
        bytes.start += count * each;
        let first = word as usize % PAGE_WORDS;
        Some(Self {
            page: word / PAGE_WORDS as u64,
            indices: first..first + count as usize,
            bytes: (0xf >> (4 - each)) << offset,
        })
    }

    /// Of the first of some `bytes` of a word.
    pub fn address(&self, index: usize, bytes: u8) -> u64 {
        4 * (self.page * PAGE_WORDS as u64 + index as u64) + u64::from(bytes.trailing_zeros())
    }
}

/// That of global memory.
#[derive(Debug)]
pub struct History {
    pages: Vec<Page>,
    indices: HashMap<u64, usize>,
    /// A page's number and index, by a hash of the number.
    recent: Box<[(u64, usize); RECENT_PAGES]>,
}

impl History {
    pub fn new() -> Self {
        Self {
            pages: Vec::new(),
            indices: HashMap::new(),
            recent: Box::new([(u64::MAX, 0); RECENT_PAGES]),
        }
    }

    #[inline(always)]
    pub fn page(&mut self, number: u64) -> &mut Page {
        // Buffers often lie a power of two apart.
        let slot = (number ^ (number >> 8).wrapping_mul(37)) as usize % RECENT_PAGES;
        if self.recent[slot].0 != number {
            self.recent[slot] = (number, self.look_up(number));
        }
        &mut self.pages[self.recent[slot].1]
    }

    #[inline(never)]
    fn look_up(&mut self, number: u64) -> usize {
        *self.indices.entry(number).or_insert_with(|| {
            self.pages.push(Page::default());
            self.pages.len() - 1
        })
    }

    pub fn forget(&mut self, mut bytes: Range<u64>) {
        while let Some(words) = Words::take(&mut bytes) {
            if let Some(&index) = self.indices.get(&words.page) {
                let Page {
                    reads,
                    writes,
                    read,
                    ..
                } = &mut self.pages[index];
                read.1 = Stamp::MAX;
                let cells = reads.iter_mut().chain(writes);
                cells.for_each(|it| it[words.indices.clone()].fill(Cell::NONE));
            }
        }
    }

    /// The ranges that were read, and those that were written, at the sites that `count`.
    pub fn footprint(&self, counts: impl Fn(usize) -> bool) -> Vec<Touch> {
        let mut pages: Vec<_> = self.indices.iter().collect();
        pages.sort_unstable();
        let touches = |writes: bool| {
            let mut ranges = Vec::<Range<u64>>::new();
            let mut add = |bytes: Range<u64>| {
                if let Some(last) = ranges.last_mut().filter(|it| it.end == bytes.start) {
                    last.end = bytes.end;
                } else if ranges.len() < MOST_TOUCHES / 2 {
                    ranges.push(bytes);
                }
            };
            for &(number, &index) in &pages {
                let (page, mut start) = (&self.pages[index], number * PAGE_BYTES);
                let cells = if writes { &page.writes } else { &page.reads };
                for run in cells.iter().flat_map(|it| alike(&it[..])) {
                    let bytes = start..start + 4 * run.len() as u64;
                    start = bytes.end;
                    match run[0].bytes() {
                        used if used == 0 || !counts(run[0].site()) => {}
                        0xf => add(bytes),
                        used => (bytes.filter(|it| used >> (it % 4) & 1 != 0))
                            .for_each(|it| add(it..it + 1)),
                    }
                }
            }
            let reads = !writes;
            (ranges.into_iter()).map(move |bytes| Touch {
                bytes,
                reads,
                writes,
            })
        };
        touches(false).chain(touches(true)).collect()
    }
}

impl Drop for History {
    fn drop(&mut self) {
        let used = self.pages.drain(..).flat_map(|it| [it.reads, it.writes]);
        let _ = SPARE.try_with(|spare| {
            let room = MOST_SPARE_PAGES - spare.borrow().len();
            spare.borrow_mut().extend(used.flatten().take(room));
        });
    }
}
