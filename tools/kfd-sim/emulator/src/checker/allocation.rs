//! An allocation as the program asked for it, and which of its bytes have been written.

use std::collections::BTreeMap;
use std::iter;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::heap::Blocks;

pub const PAGE_BYTES: u64 = 4096;
/// How many of the stores that left garbage in an allocation are remembered.
const MOST_CULPRITS: usize = 16;

/// What a byte of memory holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Unwritten,
    Written,
    /// A kernel made it from unwritten bytes.
    Garbage,
}

/// How an allocation starts, and who sees its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Device memory, all unwritten.
    Fresh,
    /// Device memory that others may write unseen, such as another process. All of it always
    /// counts as written.
    Shared,
    /// Likewise, and what a kernel stores in it has reached the host.
    Host,
}

/// The driver makes one for each allocation whose true size it knows. All addresses are the GPU's.
#[derive(Debug)]
pub struct Allocation {
    pub(super) bytes: Range<u64>,
    pub(super) origin: Origin,
    is_freed: AtomicBool,
    /// Every byte below this is written, so that most loads take no lock.
    written_until: AtomicU64,
    contents: Mutex<Contents>,
    heap: Mutex<Blocks>,
}

#[derive(Debug, Default)]
struct Contents {
    /// By number, the pages above `written_until` of which something is written. `None` is all.
    pages: BTreeMap<u64, Option<Box<[Content]>>>,
    /// Where garbage went, and a report of the store. The latest is last.
    culprits: Vec<(Range<u64>, String)>,
}

impl Allocation {
    /// One of exactly these bytes.
    pub fn new(bytes: Range<u64>, origin: Origin) -> Self {
        let is_fresh = origin == Origin::Fresh;
        Self {
            written_until: AtomicU64::new(if is_fresh { bytes.start } else { u64::MAX }),
            bytes,
            origin,
            is_freed: AtomicBool::new(false),
            contents: Mutex::default(),
            heap: Mutex::default(),
        }
    }

    /// Its addresses.
    pub fn bytes(&self) -> Range<u64> {
        self.bytes.clone()
    }

    /// Any access is a mistake from now on.
    pub fn free(&self) {
        self.is_freed.store(true, Relaxed);
        *self.contents() = Contents::default();
    }

    /// Whether [`free`](Self::free) was called.
    pub fn is_freed(&self) -> bool {
        self.is_freed.load(Relaxed)
    }

    /// Notes a fill, or a copy from the host.
    pub fn note_written(&self, range: Range<u64>) {
        self.set(range, Content::Written);
    }

    /// Notes a copy to `to`. What was unwritten or garbage stays so.
    pub fn note_copy(&self, to: u64, source: &Self, from: Range<u64>) {
        let moved = |range: &Range<u64>| range.start - from.start + to..range.end - from.start + to;
        let flaws = source.flaws(from.clone());
        let culprit = source.garbage_in(from.clone());
        self.note_written(moved(&from));
        (flaws.iter()).for_each(|(range, content)| self.set(moved(range), *content));
        if let Some((_, report)) = culprit {
            self.blame(moved(&from), report);
        }
    }

    /// The first byte of a range that a kernel made from unwritten ones, and the lines of a report
    /// on the store.
    pub fn garbage_in(&self, range: Range<u64>) -> Option<(u64, String)> {
        let mut flaws = self.flaws(range).into_iter();
        let address = flaws.find(|it| it.1 == Content::Garbage)?.0.start;
        let unknown = || "a kernel stored it, which has not ended or ran long ago".into();
        Some((address, self.culprit_of(address).unwrap_or_else(unknown)))
    }

    pub(super) fn culprit_of(&self, address: u64) -> Option<String> {
        let contents = self.contents();
        let culprit = contents.culprits.iter().rfind(|it| it.0.contains(&address));
        culprit.map(|it| it.1.clone())
    }

    pub(crate) fn blame(&self, range: Range<u64>, report: String) {
        let culprits = &mut self.contents().culprits;
        culprits.retain(|it| it.0 != range);
        culprits.drain(..(culprits.len() + 1).saturating_sub(MOST_CULPRITS));
        culprits.push((range, report));
    }

    /// Whether it is plain, without a lock, that all bytes below `end` are written.
    #[inline]
    pub(super) fn is_written_below(&self, end: u64) -> bool {
        end.min(self.bytes.end) <= self.written_until.load(Relaxed)
    }

    /// The runs of a range that are not written, in order.
    pub(super) fn flaws(&self, range: Range<u64>) -> Vec<(Range<u64>, Content)> {
        let (contents, mut flaws) = (self.contents(), Vec::<(Range<u64>, Content)>::new());
        let mut add = |range: Range<u64>, content| match flaws.last_mut() {
            _ if content == Content::Written => {}
            Some(last) if (last.0.end, last.1) == (range.start, content) => last.0.end = range.end,
            _ => flaws.push((range, content)),
        };
        let start = range.start.max(self.written_until.load(Relaxed));
        for piece in by_page(start..range.end.min(self.bytes.end)) {
            match contents.pages.get(&(piece.start / PAGE_BYTES)) {
                None => add(piece, Content::Unwritten),
                Some(None) => {}
                Some(Some(page)) => {
                    let (bytes, mut start) = (&page[within_page(&piece)], piece.start);
                    if is_written(bytes) {
                        continue;
                    }
                    for run in bytes.chunk_by(PartialEq::eq) {
                        add(start..start + run.len() as u64, run[0]);
                        start += run.len() as u64;
                    }
                }
            }
        }
        flaws
    }

    pub(super) fn set(&self, range: Range<u64>, content: Content) {
        let range = range.start.max(self.bytes.start)..range.end.min(self.bytes.end);
        if self.origin != Origin::Fresh || range.is_empty() {
            return;
        }
        let mut contents = self.contents();
        let mut until = self.written_until.load(Relaxed);
        if content != Content::Written {
            contents.fill(range.start..until, Content::Written);
            until = until.min(range.start);
            contents.fill(range, content);
        } else if range.start <= until {
            until = contents.skip_written(until.max(range.end));
        } else {
            contents.fill(range, content);
        }
        self.written_until.store(until, Relaxed);
    }

    pub(super) fn heap(&self) -> MutexGuard<'_, Blocks> {
        self.heap.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Contents {
    fn fill(&mut self, range: Range<u64>, content: Content) {
        let page_of = |content| vec![content; PAGE_BYTES as usize].into_boxed_slice();
        for piece in by_page(range) {
            let number = piece.start / PAGE_BYTES;
            match (piece.end - piece.start, content) {
                (PAGE_BYTES, Content::Written) => drop(self.pages.insert(number, None)),
                (PAGE_BYTES, Content::Unwritten) => drop(self.pages.remove(&number)),
                _ => {
                    let page = self.pages.entry(number);
                    let page = page.or_insert_with(|| Some(page_of(Content::Unwritten)));
                    let page = page.get_or_insert_with(|| page_of(Content::Written));
                    page[within_page(&piece)].fill(content);
                }
            }
        }
    }

    /// The first byte from `until` on that is not written. Drops the pages below it.
    fn skip_written(&mut self, mut until: u64) -> u64 {
        while let Some(first) = self.pages.first_entry()
            && *first.key() <= until / PAGE_BYTES
        {
            if *first.key() == until / PAGE_BYTES {
                let rest = first.get().iter().flatten();
                let mut rest = rest.skip((until % PAGE_BYTES) as usize);
                match rest.position(|it| *it != Content::Written) {
                    Some(written) => return until + written as u64,
                    None => until = (first.key() + 1) * PAGE_BYTES,
                }
            }
            first.remove();
        }
        until
    }
}

/// Without an early exit, so that it is vectorised.
#[inline]
fn is_written(bytes: &[Content]) -> bool {
    (bytes.iter()).fold(true, |all, it| all & (*it == Content::Written))
}

/// The page that holds an address.
#[inline]
pub fn page_around(address: u64) -> Range<u64> {
    let start = address - address % PAGE_BYTES;
    start..start.saturating_add(PAGE_BYTES)
}

/// Cuts a range at the ends of pages.
#[inline]
pub fn by_page(mut range: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    iter::from_fn(move || {
        let start = (range.start < range.end).then_some(range.start)?;
        range.start = range.end.min(page_around(start).end);
        Some(start..range.start)
    })
}

fn within_page(piece: &Range<u64>) -> Range<usize> {
    let start = (piece.start % PAGE_BYTES) as usize;
    start..start + (piece.end - piece.start) as usize
}
