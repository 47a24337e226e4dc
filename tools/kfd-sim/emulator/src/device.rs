//! What the driver gives the emulator, and what it gets back.
#![allow(missing_docs, reason = "only the driver uses it")]

use std::ops::Range;
use std::sync::Arc;
use std::{fmt, ptr};

use kfd_sim_control::{DispatchPacket, QueueError};

use crate::checker::{Allocation, Allocator, Check, Checks};

#[derive(Clone, Debug)]
pub struct Launch {
    /// The kernel's.
    pub name: String,
    pub packet: DispatchPacket,
    pub descriptor: [u8; 64],
    pub packet_address: u64,
    pub queue_address: u64,
    pub dispatch_id: u64,
    /// How many instructions a work-group may run.
    pub instruction_limit: u64,
    /// The topology's `gfx_target_version`.
    pub target_version: u32,
    /// How many waves the GPU holds at once.
    pub resident_waves: u32,
    /// How many threads may run its work-groups.
    pub threads: u32,
    pub checks: Checks,
    /// Whether it must note what it writes even without checks, since other launches have some.
    pub is_tracked: bool,
    pub allocator: Allocator,
    /// Those that point to global memory.
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Debug)]
pub struct Argument {
    /// For reports, such as "argument 2 (`out`)".
    pub label: String,
    pub address: u64,
    /// What the program has promised, if it has said. Of an allocation with loans, the kernel may
    /// use only those.
    pub loan: Option<Loan>,
}

/// The bytes from an argument's address on that a kernel may use.
#[derive(Clone, Copy, Debug)]
pub struct Loan {
    pub len: u64,
    pub writable: bool,
}

/// Bytes that a packet reads, writes or both.
#[derive(Clone, Debug)]
pub struct Touch {
    pub bytes: Range<u64>,
    pub reads: bool,
    pub writes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Done,
    Running,
    /// Every wave sleeps until something else changes memory.
    Waiting,
    Fault {
        address: u64,
        write: bool,
    },
    Error(QueueError),
    /// A check has stopped the kernel.
    Mistake(Check),
}

/// A mapping that the GPU can reach. The host may use its bytes at the same time.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub address: u64,
    pub len: usize,
    pub host: *mut u8,
    pub writable: bool,
    /// Whether others may watch its bytes change while a kernel runs.
    pub is_fine_grained: bool,
    pub atomics: Atomics,
}

impl Region {
    /// Holds no address.
    pub const NONE: Self = Self {
        address: 0,
        len: 0,
        host: ptr::null_mut(),
        writable: false,
        is_fine_grained: false,
        atomics: Atomics::None,
    };
}

/// The atomics that work on a [`Region`]. Each set holds the one before. A GPU skips the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Atomics {
    None,
    /// Integer add, swap and compare-and-swap.
    Pcie,
    Integer,
    All,
}

/// The driver, which translates every address.
///
/// # Safety
///
/// A region's bytes stay allocated for as long as `self` is borrowed.
pub unsafe trait Device: Sync {
    /// The mapping that holds an address, if it allows the access.
    fn region(&self, address: u64, write: bool) -> Option<Region>;

    /// The allocation that holds an address, live or freed, or else the one that an access there
    /// has most likely strayed from. `None` where the true sizes are not known.
    fn allocation(&self, address: u64) -> Option<Arc<Allocation>>;

    /// Whether the CPU may have written the page of device memory that holds an address.
    fn is_touched_by_host(&self, address: u64) -> bool;

    /// A wave has sent an interrupt, with this in M0.
    fn interrupt(&self, payload: u32);
}

impl dyn Device + '_ {
    /// As many of some bytes as the mapping has.
    pub(crate) fn read(&self, address: u64, len: usize) -> Vec<u8> {
        let Some(region) = self.region(address, false) else {
            return Vec::new();
        };
        let offset = (address - region.address) as usize;
        let mut bytes = vec![0; len.min(region.len - offset)];
        // SAFETY: the region holds that many bytes there.
        unsafe { ptr::copy(region.host.add(offset), bytes.as_mut_ptr(), bytes.len()) };
        bytes
    }
}

impl fmt::Debug for dyn Device + '_ {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Device")
    }
}
