//! From a wave's addresses to the host's. LDS and scratch lie at their apertures, so every
//! access has a flat address.

use std::ptr;

use kfd_sim_control::QueueError;
use kfd_sim_control::executor::{Atomics, Bus, Region, Status};

use crate::failure::{Step, Stop};
use crate::wave::Wave;

// As the driver reports them to the runtime. Each is 4 GiB long.
pub const LDS_APERTURE: u64 = 1 << 48;
pub const SCRATCH_APERTURE: u64 = 2 << 48;

/// LDS has this much more than is reserved, since LLVM may widen a read up to its alignment.
pub const LDS_PADDING_BYTES: usize = 16;

/// A range of addresses at which accesses of one size and direction are allowed.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    start: u64,
    /// How many addresses an access may start at.
    starts: u64,
    host: *mut u8,
    /// The distance between two lanes' copies, for scratch.
    lane_stride: usize,
    pub atomics: Atomics,
}

impl Window {
    fn new(start: u64, len: usize, bytes: usize, host: *mut u8) -> Self {
        Self {
            start,
            starts: (len + 1).saturating_sub(bytes) as u64,
            host,
            lane_stride: 0,
            atomics: Atomics::All,
        }
    }

    pub fn locate(&self, address: u64, lane: usize) -> Option<*mut u8> {
        let (host, is_inside) = self.project(address, lane);
        is_inside.then_some(host)
    }

    /// Like `locate`, but without a branch.
    #[inline(always)]
    pub fn project(&self, address: u64, lane: usize) -> (*mut u8, bool) {
        let offset = address.wrapping_sub(self.start);
        let own = self.host.wrapping_add(lane * self.lane_stride);
        (own.wrapping_add(offset as usize), offset < self.starts)
    }
}

/// The size and direction of an access.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub bytes: usize,
    pub write: bool,
}

impl Access {
    fn describe(self) -> String {
        let verb = if self.write { "write" } else { "read" };
        format!("a {}-byte {verb}", self.bytes)
    }
}

/// What a work-group can reach during one quantum, in which the driver frees nothing.
#[derive(Debug)]
pub struct Memory<'a> {
    pub bus: &'a Bus<'a>,
    /// The running work-group's LDS, swapped in for its turn.
    pub lds: Vec<u32>,
    pub lds_bytes: usize,
    /// Whether anything was written, which may be what another wave waits for.
    pub written: bool,
    regions: Vec<Region>,
}

impl<'a> Memory<'a> {
    pub fn new(bus: &'a Bus<'a>, lds_bytes: usize) -> Self {
        Self {
            bus,
            lds: Vec::new(),
            lds_bytes,
            written: false,
            regions: Vec::new(),
        }
    }

    /// The window that holds a flat address. It is valid until the instruction ends.
    pub fn flat(&mut self, wave: &mut Wave, address: u64, access: Access) -> Step<Window> {
        let start = address >> 32 << 32;
        let (name, reserved, window) = match start {
            LDS_APERTURE => {
                let checked = if access.write { access.bytes } else { 1 };
                let host = self.lds.as_mut_ptr().cast();
                let window = Window::new(start, self.lds_bytes, checked, host);
                ("LDS", self.lds_bytes, window)
            }
            SCRATCH_APERTURE => {
                let lane_stride = size_of_val(&wave.scratch[..]) / wave.lanes;
                let host = wave.scratch.as_mut_ptr().cast();
                let mut window = Window::new(start, lane_stride, access.bytes, host);
                window.lane_stride = lane_stride;
                ("scratch", lane_stride, window)
            }
            _ => return self.global(address, access),
        };
        self.written |= access.write;
        window.locate(address, 0).map(|_| window).ok_or_else(|| {
            let (access, offset) = (access.describe(), address as i32);
            Stop::failed(
                Status::Error(QueueError::ApertureViolation),
                format!("{access} at offset {offset} of {name}, which has {reserved} bytes"),
            )
        })
    }

    /// The window that holds an address of global memory. It is valid until the quantum ends.
    pub fn global(&mut self, address: u64, access: Access) -> Step<Window> {
        const MOST_REMEMBERED: usize = 16;
        self.written |= access.write;
        let window = |it: &Region| {
            let mut window = Window::new(it.address, it.len, access.bytes, it.host);
            window.atomics = it.atomics;
            let allowed = it.writable || !access.write;
            (allowed && window.locate(address, 0).is_some()).then_some(window)
        };
        if let Some(window) = self.regions.iter().find_map(window) {
            return Ok(window);
        }
        let fault = |address, cause: &str| {
            let (write, access) = (access.write, access.describe());
            let cause = format!("memory fault in {access} at {address:#x}{cause}");
            Stop::failed(Status::Fault { address, write }, cause)
        };
        let region = self.bus.region(address, access.write);
        let region = region.ok_or_else(|| fault(address, ""))?;
        self.regions.truncate(MOST_REMEMBERED - 1);
        self.regions.insert(0, region);
        let end = region.address + region.len as u64;
        window(&region).ok_or_else(|| fault(end, ", the end of its allocation"))
    }

    /// Copies to global memory, within one allocation.
    pub fn write(&mut self, address: u64, from: &[u8]) -> Step {
        let (bytes, write) = (from.len(), true);
        let window = self.global(address, Access { bytes, write })?;
        if let Some(host) = window.locate(address, 0) {
            // SAFETY: the window allows writing that many bytes there.
            unsafe { ptr::copy(from.as_ptr(), host, bytes) };
        }
        Ok(())
    }

    /// Copies from global memory, within one allocation.
    pub fn read(&mut self, address: u64, to: &mut [u8]) -> Step {
        let (bytes, write) = (to.len(), false);
        let window = self.global(address, Access { bytes, write })?;
        if let Some(host) = window.locate(address, 0) {
            // SAFETY: the window allows that many bytes there.
            unsafe { ptr::copy(host, to.as_mut_ptr(), bytes) };
        }
        Ok(())
    }
}
