//! The private interface between this crate and the preloaded driver.
//!
//! The two may come from different compilers, so everything here has a C layout. Any change needs
//! a new [`SYMBOL`], which makes a mismatched pair fail to attach.
#![allow(missing_docs, reason = "not public API")]

use std::ffi::{CStr, c_void};
use std::marker::PhantomData;

use crate::{
    Allocation, BarrierKind, Caching, DispatchPacket, MemoryKind, QueueError, QueueSettings,
    Traffic,
};

/// The name under which the driver exports its [`Control`] table.
pub const SYMBOL: &CStr = c"KFD_SIM_CONTROL_4";
/// Lists a file for each `kfd-sim` command above the process, which gets a byte for each mistake.
pub const TALLY_VARIABLE: &str = "KFD_SIM_TALLY";
pub const TALLY_FILE: &CStr = c"kfd-sim-tally";

/// Asked on the engine's thread before work runs, and again for as long as it answers `Hold`.
pub type Observer = extern "C" fn(&Request<'_>) -> Verdict;
/// Given a mistake's work, check and report. Returns whether a test takes it.
pub type Taker = extern "C" fn(&Request<'_>, &Slice<'_, u8>, &Slice<'_, u8>) -> bool;
pub type AllocationVisitor = unsafe extern "C" fn(*mut c_void, &Allocation);

#[derive(Debug)]
#[repr(C)]
pub struct Control {
    pub observe: extern "C" fn(Option<Observer>),
    pub offer_mistakes: extern "C" fn(Option<Taker>),
    pub wake: extern "C" fn(),
    pub queue_count: extern "C" fn() -> usize,
    pub queue_settings: extern "C" fn(u64, &mut QueueSettings) -> bool,
    pub traffic: extern "C" fn() -> Traffic,
    /// Starts or stops serving doorbells in batches. Returns how many batches there have been.
    pub set_batching: extern "C" fn(bool) -> u64,
    pub allocations: unsafe extern "C" fn(*mut c_void, AllocationVisitor),
    pub read: unsafe extern "C" fn(u64, *mut u8, usize) -> bool,
    pub write: unsafe extern "C" fn(u64, *const u8, usize) -> bool,
}

#[derive(Debug)]
#[repr(C)]
pub struct Request<'a> {
    /// The driver's queue number and the work's position in it: the same each time it is asked.
    pub id: [u64; 2],
    pub gpu: usize,
    pub operation: Operation<'a>,
}

#[derive(Debug)]
#[repr(C, u32)]
pub enum Operation<'a> {
    Dispatch {
        queue: u64,
        packet: DispatchPacket,
        kernel: Slice<'a, u8>,
        arguments: Slice<'a, u8>,
        pointers: Slice<'a, u64>,
    },
    Barrier {
        queue: u64,
        kind: BarrierKind,
        header: u16,
        dependencies: [u64; 5],
        completion_signal: u64,
    },
    Copy {
        source: u64,
        destination: u64,
        len: u64,
    },
    Fill {
        destination: u64,
        len: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, u32)]
pub enum Verdict {
    Run,
    Hold,
    Fault(u64),
    Fail(QueueError),
}

/// A `&[T]` with a defined layout.
#[derive(Debug)]
#[repr(C)]
pub struct Slice<'a, T> {
    start: *const T,
    len: usize,
    borrow: PhantomData<&'a [T]>,
}

impl<'a, T> Slice<'a, T> {
    pub fn new(items: &'a [T]) -> Self {
        Self {
            start: items.as_ptr(),
            len: items.len(),
            borrow: PhantomData,
        }
    }

    pub fn get(&self) -> &'a [T] {
        // SAFETY: `new` took these parts from a slice that is borrowed for `'a`.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }
    }
}

pub fn allocation(
    id: u64,
    address: u64,
    len: u64,
    kind: MemoryKind,
    caching: Caching,
    is_executable: bool,
    gpus: u64,
) -> Allocation {
    Allocation {
        id,
        address,
        len,
        kind,
        caching,
        is_executable,
        gpus,
    }
}

pub fn queue_settings(priority: u32, cu_mask: u32) -> QueueSettings {
    QueueSettings {
        priority,
        cu_mask,
        is_cooperative: false,
    }
}
