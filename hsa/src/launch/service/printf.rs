//! Printf buffers, which a launch fills and the host empties when it has ended.
//!
//! A queue has a few buffers. When all are in use, a barrier packet makes the GPU wait for the
//! oldest to be emptied, so that the submitting thread does not have to.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::opencl::UNWRITTEN;
use super::output::Output;
use super::protocols::Protocols;
use super::records::LARGE_RECORD;
use super::shared::Shared;
use crate::binding::{Address, Agent, Signal};
use crate::launch::error::service::ServiceProblem;
use crate::launch::error::{Error, Result};

/// As in AMD's runtimes.
pub(super) const DEFAULT_CAPACITY: usize = 4 << 20;
/// The device library computes offsets in 32 bits, which must not overflow.
const MAX_CAPACITY: usize = 1 << 30;
const MAX_BUFFERS: usize = 4;

/// The offsets in a buffer of its count of used bytes, its size, and its records.
const USED: usize = 0;
const SIZE: usize = 4;
const RECORDS: usize = 8;

pub(super) struct PrintfBuffer {
    memory: Shared,
    capacity: usize,
    /// How many launches have had the buffer, and how many of those were printed.
    filled: AtomicUsize,
    emptied: AtomicUsize,
    /// Launch `n` can start when gate `n % 2` is 0.
    gates: [Signal; 2],
}

impl PrintfBuffer {
    fn new(gpu: Agent, capacity: usize) -> Result<Self> {
        let buffer = Self {
            memory: Shared::new(gpu, RECORDS + capacity + LARGE_RECORD, UNWRITTEN)?,
            capacity,
            filled: AtomicUsize::new(0),
            emptied: AtomicUsize::new(0),
            gates: [Signal::new(1)?, Signal::new(1)?],
        };
        buffer.write_header();
        Ok(buffer)
    }

    /// A record that does not fit leaves no trace, so a nearly full buffer is reported as
    /// truncated. The spare room keeps that from happening to a launch that stays within the
    /// capacity.
    fn room(&self) -> usize {
        self.capacity + LARGE_RECORD
    }

    fn write_header(&self) {
        self.memory.u32_at(USED).store(0, Relaxed);
        self.memory
            .u32_at(SIZE)
            .store((RECORDS + self.room()) as u32, Relaxed);
    }

    pub(super) fn address(&self) -> Address {
        self.memory.address(0)
    }

    /// What the next launch must wait for, if anything.
    pub(super) fn gate(&self) -> Option<&Signal> {
        let filled = self.filled.load(Relaxed);
        (self.emptied.load(Acquire) < filled).then(|| &self.gates[filled % 2])
    }

    /// Takes the records, unless the header is damaged, and leaves the buffer as new.
    fn take(&self) -> Option<Vec<u32>> {
        let used = self.memory.u32_at(USED).load(Relaxed) as usize;
        self.write_header();
        let words = (0..used.min(self.room()) / 4).map(|index| {
            let word = self.memory.u32_at(RECORDS + 4 * index);
            let value = word.load(Relaxed);
            word.store(UNWRITTEN, Relaxed);
            value
        });
        Some(words.collect()).filter(|_| used <= self.room() && used.is_multiple_of(4))
    }

    fn admit_next(&self) {
        let emptied = self.emptied.load(Relaxed);
        // These fail only in a forked child.
        let _ = self.gates[emptied % 2].store(1, Release);
        let _ = self.gates[(emptied + 1) % 2].store(0, Release);
        self.emptied.store(emptied + 1, Release);
    }
}

/// A launch whose records have yet to be printed.
#[derive(Clone)]
pub(super) struct Printing {
    buffer: Arc<PrintfBuffer>,
    protocols: Arc<Protocols>,
    kernel: Arc<str>,
}

impl Printing {
    pub(super) fn new(buffer: Arc<PrintfBuffer>, kernel: &str, protocols: &Arc<Protocols>) -> Self {
        Self {
            buffer,
            protocols: Arc::clone(protocols),
            kernel: kernel.into(),
        }
    }

    pub(super) fn kernel(&self) -> &str {
        &self.kernel
    }

    pub(super) fn note_submitted(&self) {
        self.buffer.filled.fetch_add(1, Relaxed);
    }

    /// Prints the records of a launch that has ended. If it failed, the GPU may still be using
    /// the buffer.
    pub(super) fn print(
        &self,
        succeeded: bool,
        mut send: impl FnMut(Output<'_>) -> Result<(), ServiceProblem>,
    ) -> Result<(), ServiceProblem> {
        let (buffer, formats) = (&self.buffer, &self.protocols.formats);
        let words = buffer.take();
        if succeeded {
            buffer.admit_next();
        }
        let words = words.ok_or(ServiceProblem::bad_data(
            "the printf buffer's header is damaged",
        ))?;
        let records = bytemuck::cast_slice(&words);
        let mut outcome = formats.print_all(records, &mut send);
        if records.len() + formats.largest_record() > buffer.room() {
            let (kernel, capacity) = (self.kernel(), buffer.capacity);
            outcome = outcome.and(send(Output::Truncated { kernel, capacity }));
        }
        // A fault can leave a record half written, and is the error to report.
        outcome.or_else(|problem| if succeeded { Err(problem) } else { Ok(()) })
    }
}

/// A queue's buffers, the least recently used first.
pub(super) struct PrintfBuffers {
    buffers: VecDeque<Arc<PrintfBuffer>>,
    capacity: usize,
}

impl Default for PrintfBuffers {
    fn default() -> Self {
        Self {
            buffers: VecDeque::new(),
            capacity: DEFAULT_CAPACITY,
        }
    }
}

impl PrintfBuffers {
    pub(super) fn next(&mut self, gpu: Agent) -> Result<Arc<PrintfBuffer>> {
        let Self { buffers, capacity } = self;
        buffers.retain(|buffer| buffer.capacity == *capacity);
        let idle = buffers.iter().position(|buffer| buffer.gate().is_none());
        let chosen = idle.or((buffers.len() == MAX_BUFFERS).then_some(0));
        let buffer = match chosen.and_then(|index| buffers.remove(index)) {
            Some(buffer) => buffer,
            None => Arc::new(PrintfBuffer::new(gpu, *capacity)?),
        };
        buffers.push_back(Arc::clone(&buffer));
        Ok(buffer)
    }

    pub(super) fn set_capacity(&mut self, bytes: usize) -> Result<()> {
        if bytes > MAX_CAPACITY {
            return Err(Error::OutOfMemory { bytes });
        }
        self.capacity = bytes.next_multiple_of(8);
        Ok(())
    }
}
