//! What a tool's hooks are told of. All but a [`Submission`] are plain data, which a tool may keep.

use std::cell::Cell;
use std::sync::Arc;
use std::{fmt, io};

use super::code::{self, Kernel};
use crate::binding::address::Address;
use crate::binding::agent::Agent;
use crate::binding::packet::{KernelDispatch, Packet};

/// Names one of the program's hardware queues. Several of HIP's streams may share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct QueueId {
    /// Counts from 0 in the order of creation, and is never reused.
    pub number: u64,
    /// The GPU that runs it.
    pub gpu: Agent,
}

impl fmt::Display for QueueId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "queue {} of GPU {}", self.number, self.gpu.ordinal())
    }
}

/// A packet that the program has written, and the GPU has yet to see.
#[derive(Debug)]
pub struct Submission {
    pub(super) queue: QueueId,
    pub(super) index: u64,
    pub(super) packet: Cell<Packet>,
}

impl Submission {
    /// The queue that it is in.
    pub fn queue(&self) -> QueueId {
        self.queue
    }

    /// How many packets that queue has had before it.
    pub fn index(&self) -> u64 {
        self.index
    }

    /// The packet.
    pub fn packet(&self) -> Packet {
        self.packet.get()
    }

    /// Gives the GPU another packet in its place.
    ///
    /// # Safety
    ///
    /// `packet` meets the first two conditions of
    /// [`HardwareQueue::submit`](crate::HardwareQueue::submit), and does all that the program's
    /// soundness needs of the old one, such as completing its signal.
    pub unsafe fn replace(&self, packet: Packet) {
        self.packet.set(packet);
    }
}

/// A launch of a kernel.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Dispatch {
    /// The queue that it was put in.
    pub queue: QueueId,
    /// Its packet's [index](Submission::index).
    pub index: u64,
    /// The grid, the LDS and so on.
    pub packet: KernelDispatch,
    /// The kernel, unless the program has put it on the GPU without ROCr's loader.
    pub kernel: Option<Arc<Kernel>>,
}

impl Dispatch {
    /// Copies the first `len` bytes of its arguments as they are now. Once it has finished, the
    /// program may have reused that memory.
    ///
    /// # Errors
    ///
    /// The memory has been freed, or the host cannot reach it.
    pub fn read_arguments(&self, len: usize) -> io::Result<Vec<u8>> {
        code::read_memory(self.packet.kernarg_address, len)
    }
}

/// A copy that ROCr has made for the program. One that the program makes with a kernel, as HIP does
/// for some, is a [`Dispatch`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transfer {
    /// The destination, and the GPU whose memory it is. `None` stands for the host.
    pub to: (Address, Option<Agent>),
    /// The source, likewise.
    pub from: (Address, Option<Agent>),
    /// How many bytes it copied, without the gaps between a rectangle's rows.
    pub bytes: usize,
}

/// Memory that GPUs can be given access to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Memory {
    /// Where it starts, for GPUs.
    pub address: Address,
    /// The bytes that the program asked for.
    pub size: usize,
    /// The GPU whose memory it is. `None` stands for the host, or means that ROCr does not say.
    pub gpu: Option<Agent>,
    /// How the program came by it.
    pub origin: MemoryOrigin,
}

/// How the program came by some [`Memory`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum MemoryOrigin {
    /// It was allocated from a pool or a region.
    Allocated,
    /// It is the program's own, and page-locked.
    Locked,
    /// It was mapped as virtual memory, or from another process.
    Mapped,
}
