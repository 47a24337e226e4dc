//! From a wave's addresses to the host's. Every access of a kernel passes [`Memory::reach`], or
//! one of its shortcuts.

mod access;
mod journal;

use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
use std::{mem, ptr};

use kfd_sim_control::QueueError;

pub use access::{Access, Manner, Role, Space, Span, Verb};
pub use journal::{Journal, Sites};

use crate::checker::{Check, Checker};
use crate::device::{Atomics, Device, Region, Status};
use crate::failure::{Step, Stop};
use crate::simd;
use crate::trace::Trace;
use crate::wave::{Aligned, LANE_IDS, ROW_LANES, Wave, lanes_of_row};

// As the driver reports them to the runtime. Each is 4 GiB long.
pub const LDS_APERTURE: u64 = 1 << 48;
pub const SCRATCH_APERTURE: u64 = 2 << 48;

/// LDS has this much more than is reserved, since LLVM may widen a read up to its alignment.
pub const LDS_PADDING_BYTES: usize = 16;

const REMEMBERED_REGIONS: usize = 32;

/// What a work-group takes with it from one turn to the next.
#[derive(Debug, Default)]
pub struct Local {
    /// With its padding.
    pub lds: Vec<u32>,
    pub lds_bytes: usize,
    /// The private memory of each work-item, one after another.
    pub scratch: Vec<u32>,
    pub scratch_bytes: usize,
    pub trace: Option<Box<Trace>>,
}

/// What one thread's waves can reach during one quantum, in which the driver frees nothing.
#[derive(Debug)]
pub struct Memory<'a> {
    pub device: &'a dyn Device,
    pub checker: Option<Box<Checker>>,
    /// The queue whose launch this is.
    pub queue: u64,
    /// The running work-group's, swapped in for its turn.
    pub local: Local,
    /// The number in its group of the running wave's first work-item.
    pub first_item: usize,
    /// Takes the stores to global memory, while groups run ahead of their turn.
    pub journal: Option<Journal>,
    /// Whether anything was written, which may be what another wave waits for.
    pub written: bool,
    /// Whether a wave did something by which it may wait for another work-group, or the host.
    pub communicated: bool,
    /// The one that each site reached last.
    regions: [Region; REMEMBERED_REGIONS],
    /// The host's address for the last access of each site.
    previous: [usize; 256],
}

impl<'a> Memory<'a> {
    pub fn new(device: &'a dyn Device, queue: u64) -> Self {
        Self {
            device,
            checker: None,
            queue,
            local: Local::default(),
            first_item: 0,
            journal: None,
            written: false,
            communicated: false,
            regions: [Region::NONE; REMEMBERED_REGIONS],
            previous: [0; 256],
        }
    }

    /// Makes an access: `transfer` moves the data, and is called until every lane has had its
    /// turn. It may read the access's bytes at each lane of a span, and write them if the access
    /// does.
    pub fn reach(&mut self, access: &Access<'_>, transfer: &mut dyn FnMut(Span<'_>)) -> Step {
        let mut left = access.lanes;
        if left != 0 && (self.checker.is_some() || self.local.trace.is_some()) {
            self.observe(access, simd::extremes(&access.offsets.0, left))?;
        }
        while left != 0 {
            let lanes = match access.space {
                Space::Global => self.find_region(*access, left)?,
                Space::Lds | Space::Scratch => self.check_local(access).map(|()| left)?,
            };
            let extremes = simd::extremes(&access.offsets.0, lanes);
            self.transfer(&Access { lanes, ..*access }, extremes, &mut *transfer)?;
            left &= !lanes;
        }
        self.observed(access)
    }

    /// Does the same for a load or store that is like its site's last, and otherwise nothing.
    /// Returns whether it did.
    ///
    /// # Safety
    ///
    /// Each lane's offset is from `least` to `most`.
    #[inline(always)]
    pub unsafe fn reach_at_once(
        &mut self,
        access: &Access<'_>,
        (least, most): (u32, u32),
        transfer: impl FnOnce(Span<'_>),
    ) -> Step<bool> {
        let is_allowed = if access.space == Space::Global {
            let (region, start) = (
                self.region_of(access.manner.site),
                access.base.wrapping_add(least.into()),
            );
            holds(region, start, (most - least) as usize + access.manner.bytes)
                && (region.writable || !access.writes())
                && !access.manner.is_coherent
        } else {
            self.has_room(access, most)
        };
        if is_allowed {
            self.observe(access, (least, most))?;
            self.transfer(access, (least, most), transfer)?;
            self.observed(access)?;
        }
        Ok(is_allowed)
    }

    #[inline(always)]
    fn observe(&mut self, access: &Access<'_>, extremes: (u32, u32)) -> Step {
        // Each gets a copy, so that the access itself can stay in the host's registers.
        if let Some(trace) = &mut self.local.trace {
            trace.access(&{ *access });
        }
        match &mut self.checker {
            Some(checker) => checker.access(self.device, &{ *access }, extremes, &self.local),
            None => Ok(()),
        }
    }

    #[inline(always)]
    fn observed(&mut self, access: &Access<'_>) -> Step {
        match &mut self.checker {
            Some(checker) => checker.accessed(self.device, &{ *access }, &self.local),
            None => Ok(()),
        }
    }

    pub fn check_lanes(&self, accesses: &[Access<'_>], wave: &Wave) -> Step {
        let checker = self.checker.as_ref();
        checker.map_or(Ok(()), |it| it.check_lanes(self.device, accesses, wave))
    }

    /// Makes an access whose lanes have been checked, and if global lie in their site's region.
    #[inline(always)]
    fn transfer(
        &mut self,
        access: &Access<'_>,
        extremes: (u32, u32),
        transfer: impl FnOnce(Span<'_>),
    ) -> Step {
        self.written |= access.writes();
        let (mut span, mut staged) = (access.span(ptr::null_mut()), None);
        let moved;
        if access.space == Space::Global {
            let is_direct;
            let Manner { site, bytes, .. } = *access.manner;
            (span.host, is_direct) =
                self.approach(site, access.base, extremes, bytes, access.writes());
            if !is_direct {
                let stage = self.stage(*access, span.host)?;
                moved = Aligned(simd::row(|lane| {
                    LANE_IDS[lane] * access.manner.bytes as u32
                }));
                (staged, span.host, span.offsets) = (Some(span.host), stage, &moved);
            }
        } else if access.space == Space::Lds {
            span.host = self.local.lds.as_mut_ptr().cast();
        } else {
            let (scratch, stride) = (self.local.scratch.as_mut_ptr(), self.local.scratch_bytes);
            // The row's lanes end within the group's scratch, which is for whole waves.
            let first_item = self.first_item + access.manner.first_lane;
            let own = |it: usize| access.offsets.0[it].wrapping_add(LANE_IDS[it] * stride as u32);
            moved = Aligned(simd::row(own));
            (span.host, span.offsets) = (
                scratch.wrapping_byte_add(first_item * stride).cast(),
                &moved,
            );
        }
        transfer(span);
        if let (Some(host), Some(journal)) = (staged, &mut self.journal)
            && access.writes()
        {
            journal.store(*access, host);
        }
        Ok(())
    }

    /// The host's address for the base of a load that is not coherent, if it is like its site's last
    /// and needs no checks. Its bytes may then be read at any offset between the extremes.
    #[inline(always)]
    pub fn peek(
        &mut self,
        manner: &Manner,
        base: u64,
        (least, most): (u32, u32),
    ) -> Option<*const u8> {
        let Manner { site, bytes, .. } = *manner;
        let (start, len) = (
            base.wrapping_add(least.into()),
            (most - least) as usize + bytes,
        );
        let needs_checks =
            |it: &mut Box<Checker>| !it.is_settled(manner, start..start + len as u64);
        if !holds(self.region_of(site), start, len)
            || self.checker.as_mut().is_some_and(needs_checks)
        {
            return None;
        }
        let (host, is_direct) = self.approach(site, base, (least, most), bytes, false);
        is_direct.then_some(host.cast_const())
    }

    /// The host's address for a base in a site's region, and whether the journal lets an access go
    /// there directly.
    #[inline(always)]
    fn approach(
        &mut self,
        site: u8,
        base: u64,
        (least, most): (u32, u32),
        bytes: usize,
        writes: bool,
    ) -> (*mut u8, bool) {
        let region = self.region_of(site);
        let host = (region.host).wrapping_add(base.wrapping_sub(region.address) as usize);
        let (first, last) = (
            host.wrapping_add(least as usize),
            host.wrapping_add(most as usize),
        );
        // A site's addresses usually advance in equal steps. The host cannot see that, since all
        // sites share its instructions.
        let previous = mem::replace(&mut self.previous[usize::from(site)], first.addr());
        let ahead = first.addr().wrapping_sub(previous).wrapping_mul(2);
        for end in [first, last] {
            // SAFETY: every x86-64 CPU has SSE, and any address may be prefetched.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(end.wrapping_add(ahead).cast()) };
        }
        let hull = first.addr()..last.addr() + bytes;
        let is_direct =
            (self.journal.as_mut()).is_none_or(|it| !writes && it.widen_hull(site, hull));
        (host, is_direct)
    }

    #[inline(always)]
    fn region_of(&self, site: u8) -> &Region {
        &self.regions[usize::from(site) % REMEMBERED_REGIONS]
    }

    #[inline(always)]
    fn reserved(&self, space: Space) -> usize {
        match space {
            Space::Lds => self.local.lds_bytes,
            _ => self.local.scratch_bytes,
        }
    }

    /// Whether LDS or scratch has room for an access at an offset.
    #[inline(always)]
    fn has_room(&self, access: &Access<'_>, offset: u32) -> bool {
        let is_padded = access.space == Space::Lds && !access.writes();
        let checked = if is_padded { 1 } else { access.manner.bytes };
        offset as usize + checked <= self.reserved(access.space)
    }

    fn check_local(&self, access: &Access<'_>) -> Step {
        let is_past = |lane: &usize| !self.has_room(access, access.offsets.0[*lane]);
        let Some(lane) = lanes_of_row(access.lanes).find(is_past) else {
            return Ok(());
        };
        let (what, offset) = (access.describe(), access.offsets.0[lane] as i32);
        let (name, reserved) = (access.space.name(), self.reserved(access.space));
        let mut cause = format!("{what} at offset {offset} of {name}, which has {reserved} bytes");
        if let Ok(offset) = usize::try_from(offset) {
            cause += &format!(
                ", ends {} past them",
                offset + access.manner.bytes - reserved
            );
        }
        let stop = match &self.checker {
            Some(checker) if checker.has(Check::Bounds) => Stop::mistake(Check::Bounds, cause),
            _ => Stop::failed(Status::Error(QueueError::ApertureViolation), cause),
        };
        Err(stop.in_lane(access.manner.first_lane + lane))
    }

    /// Remembers the region of the first of some lanes, and returns those that lie in it.
    fn find_region(&mut self, access: Access<'_>, lanes: u32) -> Step<u32> {
        let (manner, first) = (access.manner, lanes.trailing_zeros() as usize);
        let (address, write) = (access.address(first), access.writes());
        let in_lane = |stop: Stop| stop.in_lane(manner.first_lane + first);
        let slot = usize::from(manner.site) % REMEMBERED_REGIONS;
        let mut region = self.regions[slot];
        if !holds(&region, address, manner.bytes) || write && !region.writable {
            region = self.region(&access, address).map_err(in_lane)?;
            self.regions[slot] = region;
        }
        match manner.verb {
            Verb::Atomic(class) if class > region.atomics => {
                return Err(in_lane(dropped(address, region.atomics)));
            }
            Verb::Atomic(_) => self.communicate()?,
            _ if manner.is_coherent => self.communicate()?,
            _ => {}
        }
        let inside = |lane: &usize| holds(&region, access.address(*lane), manner.bytes);
        Ok(lanes_of_row(lanes).filter(inside).map(|it| 1 << it).sum())
    }

    fn region(&self, access: &Access<'_>, address: u64) -> Step<Region> {
        let write = access.writes();
        let fault = |address, cause: &str| {
            let cause = format!(
                "memory fault in {} at {address:#x}{cause}",
                access.describe()
            );
            Stop::failed(Status::Fault { address, write }, cause)
        };
        match self.device.region(address, write) {
            Some(region) if holds(&region, address, access.manner.bytes) => Ok(region),
            Some(it) => Err(fault(
                it.address + it.len as u64,
                ", the end of its allocation",
            )),
            None => Err(fault(address, "")),
        }
    }

    /// The journal's place for the bytes of an access, which has those of a load already.
    #[inline(never)]
    fn stage(&mut self, access: Access<'_>, host: *mut u8) -> Step<*mut u8> {
        // The host may be watching, and would see the stores late and out of order.
        if access.writes() && self.region_of(access.manner.site).is_fine_grained {
            self.communicate()?;
        }
        let journal = self.journal.as_mut().expect("only a journal has a stage");
        // SAFETY: the access's lanes have been checked.
        Ok(unsafe { journal.stage(access, host) })
    }

    /// A wave is about to do what others may see, or wait for them. One that runs ahead of its
    /// turn fails, and is run again in its turn.
    pub fn communicate(&mut self) -> Step {
        self.communicated = true;
        match self.journal {
            Some(_) => Err(Stop::illegal("a work-group communicated out of turn")),
            None => Ok(()),
        }
    }

    pub fn interrupt(&mut self, payload: u32) -> Step {
        self.communicate().map(|()| self.device.interrupt(payload))
    }

    /// A load or store of global memory by one lane, or by the scalar unit.
    #[inline]
    pub fn copy(&mut self, manner: Manner, address: u64, data: &mut [u8]) -> Step {
        let (bytes, data) = (data.len(), data.as_mut_ptr());
        let access = Access {
            manner: &Manner { bytes, ..manner },
            space: Space::Global,
            base: address,
            offsets: &Aligned([0; ROW_LANES]),
            lanes: 1,
        };
        let mut transfer = |span: Span<'_>| {
            let (from, to) = match manner.verb {
                Verb::Load => (span.at(0), data),
                _ => (data, span.at(0)),
            };
            // SAFETY: `data` has as many bytes as the span allows.
            unsafe { ptr::copy(from, to, bytes) }
        };
        // SAFETY: the only offset is 0.
        if !unsafe { self.reach_at_once(&access, (0, 0), transfer) }? {
            self.reach(&access, &mut transfer)?;
        }
        Ok(())
    }

    /// Reads on the GPU's behalf and not a wave's: code, and preloaded arguments.
    pub fn fetch(&self, address: u64, to: &mut [u8]) -> Step {
        let manner = &Manner::plain(Verb::Load, to.len());
        let access = Access {
            manner,
            space: Space::Global,
            base: address,
            offsets: &Aligned([0; ROW_LANES]),
            lanes: 1,
        };
        let region = self.region(&access, address)?;
        let host = region
            .host
            .wrapping_add((address - region.address) as usize);
        // SAFETY: the region holds that many bytes there.
        unsafe { ptr::copy(host, to.as_mut_ptr(), to.len()) };
        Ok(())
    }
}

#[inline(always)]
fn holds(region: &Region, address: u64, len: usize) -> bool {
    let offset = address.wrapping_sub(region.address) as usize;
    offset < region.len && len <= region.len - offset
}

/// Hardware would skip the instruction and return 0, which is never what a kernel means.
fn dropped(address: u64, available: Atomics) -> Stop {
    let why = match available {
        Atomics::None => "fine-grained host memory, over a link without PCIe atomics",
        Atomics::Pcie => {
            "fine-grained host memory, and PCIe has only integer add, swap and compare-and-swap"
        }
        Atomics::Integer | Atomics::All => "fine-grained memory, on which it has no float atomics",
    };
    Stop::illegal(format!(
        "this GPU would drop the atomic at {address:#x}: that is {why}; use coarse-grained memory"
    ))
}
