//! A tool that says what a GPU fault hit in any ROCm program, and which kernels were in flight.
//!
//! `HSA_TOOLS_LIB=target/release/examples/libcrash_report.so PROGRAM`
#![forbid(unsafe_code)]

use std::collections::VecDeque;
use std::sync::Mutex;

use hsa::code_object::{Argument, ArgumentKind};
use hsa::tool::{self, Dispatch, LoadError, Memory, QueueId, Tool, Watch};
use hsa::{GpuFault, Runtime, Status};

/// How many freed allocations are remembered.
const MAX_FREED: usize = 1 << 16;
/// How many of each queue's dispatches are shown. The later ones have rarely started.
const MAX_SHOWN: usize = 8;

#[derive(Default)]
struct CrashReport {
    /// The latest first.
    freed: Mutex<VecDeque<Memory>>,
}

impl CrashReport {
    /// Where an address is, from the allocation that it lies in or nearest to. Of several, that is a
    /// live one, or else the last to be freed.
    fn locate(&self, address: u64) -> String {
        let live = tool::live_memory().into_iter().map(|it| (it, "live"));
        let freed = self.freed.lock().unwrap();
        let all = live.chain(freed.iter().map(|&it| (it, "freed")));
        let placed = all.map(|(memory, state)| {
            let (start, size) = (memory.address.get(), memory.size as u64);
            let (distance, offset, words) = match address.checked_sub(start) {
                None => (start - address, start - address, "before"),
                Some(offset) if offset < size => (0, offset, "into"),
                Some(offset) => (offset - size + 1, offset - size, "past the end of"),
            };
            (distance, offset, words, state, memory)
        });
        let Some((_, offset, words, state, memory)) = placed.min_by_key(|it| it.0) else {
            return "in no allocation".into();
        };
        let (start, size) = (memory.address.get(), memory.size);
        let owner = (memory.gpu).map_or("the host".into(), |it| format!("GPU {}", it.ordinal()));
        format!(
            "{offset} bytes {words} a {state} allocation of {size} bytes at {start:#x} on {owner}"
        )
    }

    fn describe(&self, argument: &Argument<'_>, bytes: &[u8]) -> String {
        let mut word = [0; 8];
        let Some(start) = word.get_mut(..bytes.len()) else {
            return format!("{bytes:02x?}");
        };
        start.copy_from_slice(bytes);
        let word = u64::from_le_bytes(word);
        match (argument.kind(), argument.type_name()) {
            (ArgumentKind::GlobalBuffer, _) if word == 0 => "null".into(),
            (ArgumentKind::GlobalBuffer, _) => format!("{word:#x}, {}", self.locate(word)),
            (_, Some("float")) => f32::from_bits(word as u32).to_string(),
            (_, Some("double")) => f64::from_bits(word).to_string(),
            (_, Some("int")) => (word as i32).to_string(),
            _ => format!("{word} ({word:#x})"),
        }
    }

    fn print(&self, dispatch: &Dispatch) {
        let (packet, kernel) = (&dispatch.packet, dispatch.kernel.as_deref());
        let (grid, group) = (packet.grid_size, packet.workgroup_size);
        let name = kernel.map_or("an unknown kernel", |it| it.name());
        eprintln!("  {name}, grid {grid:?} in groups of {group:?}");
        let Some(metadata) = kernel.and_then(|it| it.metadata()) else {
            return;
        };
        let bytes = match dispatch.read_arguments(metadata.kernarg_segment_size() as usize) {
            Ok(bytes) => bytes,
            Err(error) => return eprintln!("    its arguments cannot be read: {error}"),
        };
        for (index, argument) in metadata.explicit_arguments().enumerate() {
            let start = argument.offset() as usize;
            let value = bytes.get(start..start + argument.size() as usize);
            let value = self.describe(argument, value.unwrap_or_default());
            let name = (argument.name()).map_or(format!("argument {index}"), String::from);
            eprintln!("    {name} = {value}");
        }
    }

    fn print_all(&self, in_flight: &[Dispatch]) {
        if in_flight.is_empty() {
            eprintln!("No kernel was in flight.");
        }
        for dispatches in in_flight.chunk_by(|a, b| a.queue == b.queue) {
            eprintln!("In flight on {}, oldest first:", dispatches[0].queue);
            let (shown, others) = dispatches.split_at(dispatches.len().min(MAX_SHOWN));
            shown.iter().for_each(|dispatch| self.print(dispatch));
            if !others.is_empty() {
                eprintln!("  and {} more", others.len());
            }
        }
    }
}

impl Tool for CrashReport {
    fn load(_: &Runtime) -> Result<Self, LoadError> {
        Ok(Self::default())
    }

    fn watch(&self) -> Watch {
        Watch::DISPATCHES
    }

    fn memory_freed(&self, memory: Memory) {
        let mut freed = self.freed.lock().unwrap();
        freed.push_front(memory);
        freed.truncate(MAX_FREED);
    }

    fn gpu_faulted(&self, fault: GpuFault, in_flight: &[Dispatch]) {
        if let GpuFault::Memory {
            address, reason, ..
        } = fault
        {
            eprintln!("crash_report: GPU memory fault at {address:#x} ({reason})");
            eprintln!("That is {}.", self.locate(address));
        } else {
            eprintln!("crash_report: {fault}");
        }
        self.print_all(in_flight);
    }

    fn queue_failed(&self, queue: QueueId, status: Status, in_flight: &[Dispatch]) {
        eprintln!("crash_report: {queue} stopped with {status}");
        self.print_all(in_flight);
    }
}

hsa::tool!(CrashReport);
