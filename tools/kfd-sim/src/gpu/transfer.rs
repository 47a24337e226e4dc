//! Copies and fills, whether by a copy engine or by one of the runtime's own kernels.

use kfd_emulator::{Check, Origin, Touch};

use super::work::{Subject, Work};
use super::{Gpu, Stall};
use crate::allocations::Record;
use crate::driver::Driver;
use crate::memory::Fault;
use crate::mistakes::Mistake;

impl Gpu<'_> {
    /// A copy that tests can watch. Its memory must stay allocated while it is held.
    pub(super) fn transfer(self, source: u64, destination: u64, len: u64) -> Result<Work, Stall> {
        let mut work = Work::new(Subject::Copy {
            source,
            destination,
            len,
        });
        if self.stray(source, len, "reads").is_none()
            && self.stray(destination, len, "writes").is_none()
        {
            self.probe(source, len)?;
            self.probe(destination, len)?;
        }
        self.admit(work.subject.operation())?;
        self.copy(source, destination, len, &mut work)?;
        Ok(work)
    }

    /// Does a part of `work`, unless that part strays.
    pub(super) fn copy(
        self,
        source: u64,
        destination: u64,
        len: u64,
        work: &mut Work,
    ) -> Result<(), Fault> {
        let memory = &self.driver.memory;
        let is_on_host = |address| memory.request_at(address).is_some_and(|it| it.is_on_host());
        let sides = [source, destination].map(is_on_host);
        let stray =
            (self.stray(source, len, "reads")).or_else(|| self.stray(destination, len, "writes"));
        if let Some(stray) = stray {
            work.mistake.get_or_insert(stray);
            return Ok(());
        }
        if sides[1] && work.mistake.is_none() {
            work.mistake = self.garbage(source, len);
        }
        memory.copy(self.index, source, destination, len)?;
        if let Some(to) = self.fresh(destination) {
            match self.fresh(source) {
                Some(from) => {
                    let bytes = source..source + len;
                    self.driver
                        .host_touch
                        .credit(&from.allocation, bytes.clone());
                    to.allocation
                        .note_copy(destination, &from.allocation, bytes);
                }
                None => to.allocation.note_written(destination..destination + len),
            }
        }
        work.touches
            .extend([touch(source, len, false), touch(destination, len, true)]);
        let mut traffic = self.driver.traffic();
        traffic.bytes_copied += len;
        match sides {
            [true, false] => traffic.bytes_uploaded += len,
            [false, true] => traffic.bytes_downloaded += len,
            _ => {}
        }
        Ok(())
    }

    pub(super) fn fill(self, destination: u64, len: u64, pattern: u32) -> Result<Work, Stall> {
        let mut work = Work::new(Subject::Fill { destination, len });
        if self.stray(destination, len, "writes").is_none() {
            self.probe(destination, len)?;
        }
        self.admit(work.subject.operation())?;
        work.mistake = self.stray(destination, len, "writes");
        if work.mistake.is_some() {
            return Ok(work);
        }
        self.for_each_piece(destination, len as usize, true, |_, host, len| {
            for word in 0..len / size_of::<u32>() {
                // SAFETY: the word lies within the piece, which is live and writable.
                unsafe { host.cast::<u32>().add(word).write_unaligned(pattern) };
            }
        })?;
        self.driver.note_written(destination, len);
        self.driver.traffic().bytes_filled += len;
        work.touches.push(touch(destination, len, true));
        Ok(work)
    }

    fn fresh(self, address: u64) -> Option<Record> {
        let record = self.driver.allocations.holding(address);
        record.filter(|it| it.origin == Origin::Fresh)
    }

    /// The mistake of a range that is not within one live allocation, as far as that is known.
    fn stray(self, start: u64, len: u64, verb: &str) -> Option<Mistake> {
        let Driver {
            allocations,
            memory,
            config,
            ..
        } = self.driver;
        if len == 0 || !config.checks(Check::Bounds) {
            return None;
        }
        let record = allocations.nearest(start, || memory.request_at(start).is_some())?;
        let (bytes, end) = (record.bytes(), start.saturating_add(len));
        let place = if record.allocation.is_freed() {
            "an allocation that was freed".into()
        } else if start < bytes.start {
            format!(
                "{} before the start of its allocation",
                count(bytes.start - start)
            )
        } else if end > bytes.end {
            format!("{} past the end of its allocation", count(end - bytes.end))
        } else {
            return None;
        };
        let (size, first) = (count(bytes.end - bytes.start), bytes.start);
        let report = format!(
            "a copy or fill {verb} {place}\n    it {verb} {} at {start:#x}\n    \
             the allocation has {size} at {first:#x}",
            count(len)
        );
        Some(Mistake::new(Check::Bounds, report))
    }

    /// The mistake of downloading a range.
    fn garbage(self, start: u64, len: u64) -> Option<Mistake> {
        let (allocation, bytes) = (self.fresh(start)?.allocation, start..start + len);
        allocation.garbage_in(bytes.clone())?;
        self.driver.host_touch.credit(&allocation, bytes.clone());
        let (address, store) = allocation.garbage_in(bytes)?;
        let whole = allocation.bytes();
        let (offset, size) = (address - whole.start, count(whole.end - whole.start));
        let report = format!(
            "a value made from bytes that nothing wrote is copied to the host\n    \
             it is at offset {offset} of the allocation of {size} at {:#x}\n    {store}",
            whole.start
        );
        Some(Mistake::new(Check::Uninitialised, report))
    }
}

fn touch(address: u64, len: u64, writes: bool) -> Touch {
    Touch {
        bytes: address..address + len,
        reads: !writes,
        writes,
    }
}

fn count(bytes: u64) -> String {
    format!("{bytes} byte{}", if bytes == 1 { "" } else { "s" })
}
