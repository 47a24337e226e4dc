//! The private interface between the driver and this project's emulator.
//!
//! The driver translates every address, and runs a kernel a *quantum* at a time:
//! a bounded number of instructions, after which the driver serves other queues.
#![allow(missing_docs, reason = "not public API")]

use std::ffi::c_void;
use std::marker::PhantomData;
use std::{fmt, ptr};

use crate::abi::Slice;
use crate::{DispatchPacket, QueueError};

/// UTF-8.
pub type Text<'a> = Slice<'a, u8>;

#[derive(Debug)]
#[repr(C)]
pub struct Executor {
    /// Takes the kernel's name, and returns a dispatch to pass to `resume` and `finish`.
    pub start: extern "C" fn(&Launch, Text<'_>) -> *mut c_void,
    /// Runs the dispatch for a quantum.
    pub resume: unsafe extern "C" fn(*mut c_void, &Bus<'_>) -> Status,
    /// Frees a dispatch, ended or not. If it failed, the callback is told how.
    pub finish: unsafe extern "C" fn(*mut c_void, Option<extern "C" fn(Text<'_>)>),
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Launch {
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, u32)]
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
}

/// An allocation that the GPU can reach. The host may use its bytes at the same time.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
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
#[repr(u8)]
pub enum Atomics {
    None,
    /// Integer add, swap and compare-and-swap.
    Pcie,
    Integer,
    All,
}

/// The driver's side of a [`Bus`].
///
/// # Safety
///
/// A region's bytes stay allocated for as long as `self` is borrowed.
pub unsafe trait Device: Sync {
    /// The allocation that holds an address, if it allows the access.
    fn region(&self, address: u64, write: bool) -> Option<Region>;
    /// A wave has sent an interrupt, with this in M0.
    fn interrupt(&self, payload: u32);
}

/// A `&dyn Device` with a defined layout.
#[repr(C)]
pub struct Bus<'a> {
    device: *const c_void,
    region: unsafe extern "C" fn(*const c_void, u64, bool, &mut Region) -> bool,
    interrupt: unsafe extern "C" fn(*const c_void, u32),
    borrow: PhantomData<&'a ()>,
}

// SAFETY: it stands for a `&Device`, which is `Sync`.
unsafe impl Sync for Bus<'_> {}

impl<'a> Bus<'a> {
    pub fn new<D: Device>(device: &'a D) -> Self {
        unsafe extern "C" fn region<D: Device>(
            device: *const c_void,
            address: u64,
            write: bool,
            found: &mut Region,
        ) -> bool {
            // SAFETY: a bus passes the device that it borrows.
            let region = unsafe { &*device.cast::<D>() }.region(address, write);
            region.map(|region| *found = region).is_some()
        }
        unsafe extern "C" fn interrupt<D: Device>(device: *const c_void, payload: u32) {
            // SAFETY: as above.
            unsafe { &*device.cast::<D>() }.interrupt(payload);
        }
        Self {
            device: ptr::from_ref(device).cast(),
            region: region::<D>,
            interrupt: interrupt::<D>,
            borrow: PhantomData,
        }
    }

    pub fn region(&self, address: u64, write: bool) -> Option<Region> {
        let mut found = Region::NONE;
        // SAFETY: `new` paired the function with the device.
        unsafe { (self.region)(self.device, address, write, &mut found) }.then_some(found)
    }

    pub fn interrupt(&self, payload: u32) {
        // SAFETY: as above.
        unsafe { (self.interrupt)(self.device, payload) }
    }
}

impl fmt::Debug for Bus<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bus").finish_non_exhaustive()
    }
}
