use std::ops::Range;

use crate::abi::Operation;

/// Which work a [`Recorder`](crate::Recorder), a [`Gate`](crate::Gate) or
/// [`Mistakes`](crate::Mistakes) applies to.
///
/// Tests that share a process stay out of each other's way by naming their own queue, kernel or
/// memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope(Filter);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Filter {
    All,
    Queue(u64),
    Kernel(String),
    KernelObject(u64),
    Memory(Range<u64>),
}

impl Scope {
    /// Everything, the copies that the runtime makes for itself included.
    pub fn all() -> Self {
        Self(Filter::All)
    }

    /// The dispatches and barrier packets of one queue, given as a pointer to its `hsa_queue_t`.
    pub fn queue<T>(queue: *const T) -> Self {
        Self(Filter::Queue(queue.addr() as u64))
    }

    /// The dispatches of every kernel with this symbol, with or without `.kd`. For a C++ kernel
    /// that is the mangled name.
    pub fn kernel(name: &str) -> Self {
        let name = name.strip_suffix(".kd").unwrap_or(name);
        Self(Filter::Kernel(name.to_owned()))
    }

    /// The dispatches of one loaded kernel, given as the `kernel_object` of its packets.
    pub fn kernel_object(address: u64) -> Self {
        Self(Filter::KernelObject(address))
    }

    /// Copies and fills that touch `len` bytes at a device address,
    /// and dispatches with a pointer argument into them.
    pub fn memory(address: u64, len: u64) -> Self {
        Self(Filter::Memory(address..address.saturating_add(len)))
    }

    pub(crate) fn covers(&self, operation: &Operation<'_>) -> bool {
        use Operation::{Barrier, Copy, Dispatch, Fill};
        match (&self.0, operation) {
            (Filter::All, _) => true,
            (Filter::Queue(ours), Dispatch { queue, .. } | Barrier { queue, .. }) => ours == queue,
            (Filter::Kernel(name), Dispatch { kernel, .. }) => name.as_bytes() == kernel.get(),
            (Filter::KernelObject(ours), Dispatch { packet, .. }) => *ours == packet.kernel_object,
            (Filter::Memory(range), Dispatch { pointers, .. }) => {
                pointers.get().iter().any(|pointer| range.contains(pointer))
            }
            (
                Filter::Memory(range),
                &Copy {
                    source,
                    destination,
                    len,
                },
            ) => overlaps(range, source, len) || overlaps(range, destination, len),
            (Filter::Memory(range), &Fill { destination, len }) => {
                overlaps(range, destination, len)
            }
            _ => false,
        }
    }
}

fn overlaps(range: &Range<u64>, start: u64, len: u64) -> bool {
    range.start.max(start) < range.end.min(start.saturating_add(len))
}
