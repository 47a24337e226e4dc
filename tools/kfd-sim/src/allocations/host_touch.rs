//! Which pages of device memory the CPU has touched through the BAR.
//!
//! The GPU reaches them through a mapping of its own. So a page is in the page tables at the
//! program's address only if the CPU has touched it, or one nearby.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::ptr;

use kfd_emulator::Allocation;

use crate::memory::PAGE_BYTES;

const PRESENT_OR_SWAPPED: u64 = 3 << 62;

#[derive(Debug)]
pub struct HostTouch(Option<File>);

impl HostTouch {
    pub fn new() -> Self {
        Self(File::open("/proc/self/pagemap").ok())
    }

    /// Makes a new allocation untouched. Its pages are its own, in a shared mapping.
    pub fn reset(bytes: Range<u64>) {
        let start = ptr::with_exposed_provenance_mut(bytes.start as usize);
        // SAFETY: a shared mapping keeps its contents.
        unsafe {
            libc::madvise(
                start,
                (bytes.end - bytes.start) as usize,
                libc::MADV_DONTNEED,
            )
        };
    }

    pub fn is_touched(&self, address: u64) -> bool {
        self.touched(address..address + 1).next().is_some()
    }

    /// Counts the touched pages of a range as written.
    pub fn credit(&self, allocation: &Allocation, bytes: Range<u64>) {
        (self.touched(bytes)).for_each(|page| allocation.note_written(page..page + PAGE_BYTES));
    }

    /// Where Linux does not tell, that is all of them.
    fn touched(&self, bytes: Range<u64>) -> impl Iterator<Item = u64> {
        let pages = bytes.start / PAGE_BYTES..bytes.end.div_ceil(PAGE_BYTES);
        let mut entries = vec![PRESENT_OR_SWAPPED; (pages.end - pages.start) as usize];
        if let Some(file) = &self.0 {
            let _ = file.read_exact_at(bytemuck::cast_slice_mut(&mut entries), pages.start * 8);
        }
        let touched = pages
            .zip(entries)
            .filter(|it| it.1 & PRESENT_OR_SWAPPED != 0);
        touched.map(|(page, _)| page * PAGE_BYTES)
    }
}
