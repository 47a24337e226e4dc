//! What work-groups that run ahead of their turn read of global memory, and mean to write to it.
//!
//! Memory itself stays as it is until the journal is committed. Most loads read it directly, and
//! only widen the range that their site has read. The loads of an *exact* site are noted byte by
//! byte, and see the journal's own stores.

use std::collections::BTreeMap;
use std::ops::Range;
use std::{iter, ptr};

use super::{Access, Manner, Memory, Span, Verb};
use crate::failure::Step;
use crate::wave::{ROW_LANES, lanes_of_row};

const LINE_BYTES: usize = 128;
/// A row of the widest vector accesses, which is more than the widest scalar one.
const STAGE_BYTES: usize = 16 * ROW_LANES;
/// About 40 MB.
const MOST_LINES: usize = 1 << 18;

/// Any range widens this to itself.
const NO_BYTES: Range<usize> = Range {
    start: usize::MAX,
    end: 0,
};

/// A flag for each site.
pub type Sites = [bool; 256];

/// Its ranges are of the host's addresses, since a GPU may have two for the same bytes.
#[derive(Debug)]
pub struct Journal {
    exact: Sites,
    /// From the lowest to the highest byte that each other site has read.
    hulls: Box<[Range<usize>; 256]>,
    /// By host address, where each is among the `lines`.
    index: BTreeMap<usize, usize>,
    lines: Vec<Line>,
    /// The lanes' bytes, one after another, on their way in or out.
    stage: Box<[u8; STAGE_BYTES]>,
}

#[derive(Debug)]
struct Line {
    /// For the GPU. It is looked up again to commit, since it may have been freed meanwhile.
    address: u64,
    read: u128,
    written: u128,
    bytes: [u8; LINE_BYTES],
}

impl Journal {
    pub fn new(exact: Sites) -> Self {
        Self {
            exact,
            hulls: Box::new([NO_BYTES; 256]),
            index: BTreeMap::new(),
            lines: Vec::new(),
            stage: Box::new([0; STAGE_BYTES]),
        }
    }

    pub fn is_full(&self) -> bool {
        self.lines.len() > MOST_LINES
    }

    /// Notes the bytes around those of a load, unless its site is exact.
    #[inline(always)]
    pub(super) fn widen_hull(&mut self, site: u8, read: Range<usize>) -> bool {
        let site = usize::from(site);
        let is_direct = !self.exact[site];
        if is_direct {
            let hull = &mut self.hulls[site];
            *hull = hull.start.min(read.start)..hull.end.max(read.end);
        }
        is_direct
    }

    /// What an access uses in place of memory. For a load, it is filled.
    ///
    /// # Safety
    ///
    /// With `host` for its base, the bytes of the access may be read.
    pub(super) unsafe fn stage(&mut self, access: Access<'_>, host: *mut u8) -> *mut u8 {
        let (span, manner) = (access.span(host), access.manner);
        if manner.verb == Verb::Load {
            for (host, staged) in pieces(span, manner.bytes) {
                let (line, at) = (self.line(host.addr()), host.addr() % LINE_BYTES);
                let (line, to) = (&mut self.lines[line], &mut self.stage[staged]);
                // SAFETY: the piece is part of the span.
                unsafe { ptr::copy(host, to.as_mut_ptr(), to.len()) };
                let wanted = bits(at..at + to.len());
                line.read |= wanted & !line.written;
                for own in runs(wanted & line.written) {
                    to[own.start - at..own.end - at].copy_from_slice(&line.bytes[own]);
                }
            }
        }
        self.stage.as_mut_ptr()
    }

    /// Takes a store's bytes from the stage.
    #[inline(never)]
    pub(super) fn store(&mut self, access: Access<'_>, host: *mut u8) {
        let span = access.span(host);
        for (host, staged) in pieces(span, access.manner.bytes) {
            let (line, at) = (self.line(host.addr()), host.addr() % LINE_BYTES);
            let (line, within) = (&mut self.lines[line], at..at + staged.len());
            let distance = (host.addr() - at).wrapping_sub(span.host.addr());
            line.address = access.base.wrapping_add(distance as u64);
            line.written |= bits(within.clone());
            line.bytes[within].copy_from_slice(&self.stage[staged]);
        }
    }

    fn line(&mut self, host: usize) -> usize {
        *self
            .index
            .entry(host - host % LINE_BYTES)
            .or_insert_with(|| {
                self.lines.push(Line {
                    address: 0,
                    read: 0,
                    written: 0,
                    bytes: [0; LINE_BYTES],
                });
                self.lines.len() - 1
            })
    }

    fn has_written(&self, range: &Range<usize>) -> bool {
        let mut lines = (self.index).range(range.start - range.start % LINE_BYTES..range.end);
        lines.any(|(&start, &line)| {
            let within = range.start.saturating_sub(start)..(range.end - start).min(LINE_BYTES);
            self.lines[line].written & bits(within) != 0
        })
    }

    /// Marks the sites that may have missed what `writer` wrote. Returns whether there are any.
    pub fn suspect_sites(&self, writer: &Self, sites: &mut Sites) -> bool {
        let mut found = false;
        for (hull, is_suspect) in self.hulls.iter().zip(sites) {
            if !hull.is_empty() && writer.has_written(hull) {
                (*is_suspect, found) = (true, true);
            }
        }
        found
    }

    /// Whether an exact site has missed what an earlier group wrote.
    pub fn depends_on(&self, earlier: &Self) -> bool {
        let span = earlier
            .index
            .first_key_value()
            .zip(earlier.index.last_key_value());
        span.is_some_and(|((first, _), (last, _))| {
            self.index.range(first..=last).any(|(host, &line)| {
                let read = self.lines[line].read;
                let written = || {
                    earlier
                        .index
                        .get(host)
                        .map_or(0, |&it| earlier.lines[it].written)
                };
                read != 0 && read & written() != 0
            })
        })
    }

    /// Makes the stores, through a `memory` that has no journal.
    pub fn commit(self, memory: &mut Memory<'_>) -> Step {
        for mut line in self.lines {
            for run in runs(line.written) {
                let manner = Manner {
                    // So that the lines of different buffers seldom share a remembered region.
                    site: (line.address >> 21) as u8,
                    ..Manner::plain(Verb::Store, run.len())
                };
                memory.copy(
                    manner,
                    line.address + run.start as u64,
                    &mut line.bytes[run],
                )?;
            }
        }
        Ok(())
    }
}

/// Joins neighbouring lanes, and cuts at the ends of lines. Gives each piece's place on the stage.
fn pieces(span: Span<'_>, bytes: usize) -> impl Iterator<Item = (*mut u8, Range<usize>)> {
    let (mut lanes, mut host, mut staged) = (lanes_of_row(span.lanes).peekable(), span.host, 0..0);
    iter::from_fn(move || {
        if Range::is_empty(&staged) {
            let first = lanes.next()?;
            (host, staged) = (span.at(first), first * bytes..(first + 1) * bytes);
            while let Some(&next) = lanes.peek()
                && (span.at(next), next * bytes) == (host.wrapping_add(staged.len()), staged.end)
            {
                staged.end += bytes;
                lanes.next();
            }
        }
        let len = staged.len().min(LINE_BYTES - host.addr() % LINE_BYTES);
        let piece = (host, staged.start..staged.start + len);
        (host, staged.start) = (host.wrapping_add(len), staged.start + len);
        Some(piece)
    })
}

/// The mask of some bytes of a line, of which there is at least one.
fn bits(bytes: Range<usize>) -> u128 {
    u128::MAX >> (LINE_BYTES - bytes.len()) << bytes.start
}

fn runs(mut mask: u128) -> impl Iterator<Item = Range<usize>> {
    iter::from_fn(move || {
        let start = (mask != 0).then_some(mask.trailing_zeros() as usize)?;
        let run = start..start + (mask >> start).trailing_ones() as usize;
        mask &= !bits(run.clone());
        Some(run)
    })
}
