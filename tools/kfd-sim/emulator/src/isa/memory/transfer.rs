//! Moves data between each active lane's registers and memory.

use kfd_sim_control::QueueError;
use kfd_sim_control::executor::{Atomics, Status};

use super::address::{Address, Addresses};
use super::atomic::{self, Update};
use crate::failure::{Step, Stop};
use crate::isa::Context;
use crate::isa::types::Type;
use crate::memory::{Access, Memory};
use crate::simd;
use crate::wave::{Wave, join, lanes_of};

/// One access of each lane. An instruction with two addresses has two.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub offset: i64,
    /// What is in memory.
    pub of: Type,
    pub kind: Kind,
}

#[derive(Clone, Copy)]
pub enum Kind {
    /// With `half`, into the 16 bits at that offset, and the rest of the register is kept.
    Load {
        to: usize,
        half: Option<u32>,
    },
    Store {
        from: usize,
        shift: u32,
    },
    Atomic {
        update: Update,
        class: Atomics,
        operands: [usize; 2],
        to: Option<usize>,
    },
}

/// Where each lane's access lies, for the GPU and for the host.
pub struct Places {
    addresses: Addresses,
    hosts: [*mut u8; 64],
}

impl Places {
    pub const NONE: Self = Self {
        addresses: Addresses::NONE,
        hosts: [std::ptr::null_mut(); 64],
    };
}

pub fn run(
    address: &Address,
    transfers: &[Transfer],
    wave: &mut Wave,
    context: &mut Context<'_>,
) -> Step {
    simd::widest(
        #[inline(always)]
        || match wave.lanes {
            32 => run_lanes::<32>(address, transfers, wave, context),
            _ => run_lanes::<64>(address, transfers, wave, context),
        },
    )
}

#[inline(always)]
fn run_lanes<const LANES: usize>(
    address: &Address,
    transfers: &[Transfer],
    wave: &mut Wave,
    context: &mut Context<'_>,
) -> Step {
    let Context { memory, places, .. } = context;
    address.resolve::<LANES>(wave, &mut places.addresses);
    for transfer in transfers {
        let inside = transfer.locate::<LANES>(wave, memory, places)?;
        match transfer.kind {
            // The commonest access of all.
            Kind::Load { to, .. }
                if transfer.of.bits == 32 && inside == u64::MAX >> (64 - LANES) =>
            {
                for (word, host) in wave.vgpr_mut(to)[..LANES].iter_mut().zip(&places.hosts) {
                    // SAFETY: `locate` found a readable word for every lane.
                    *word = unsafe { read_word(*host, 0, 4) };
                }
            }
            _ => transfer.apply(wave, inside, places)?,
        }
    }
    Ok(())
}

impl Transfer {
    /// Finds each active lane's bytes, and returns the lanes that are not past a buffer's end.
    #[inline(always)]
    fn locate<const LANES: usize>(
        &self,
        wave: &mut Wave,
        memory: &mut Memory<'_>,
        places: &mut Places,
    ) -> Step<u64> {
        let Places { addresses, hosts } = places;
        let access = Access {
            bytes: self.of.bits as usize / 8,
            write: !matches!(self.kind, Kind::Load { .. }),
        };
        let (address_of, mut inside) = (addresses.plus(self.offset), wave.exec());
        if let Some(end) = addresses.end {
            let is_past = |lane: &usize| address_of(*lane) + access.bytes as u64 > end;
            lanes_of(inside)
                .filter(is_past)
                .for_each(|lane| inside &= !(1 << lane));
        }
        let mut find = |lane| {
            let address = address_of(lane);
            let window = if addresses.is_global {
                memory.global(address, access)
            } else {
                memory.flat(wave, address, access)
            };
            let window = window.and_then(|window| match self.kind {
                Kind::Atomic { class, .. } if class > window.atomics => {
                    Err(atomic::dropped(address, window.atomics))
                }
                _ => Ok(window),
            });
            window.map_err(|stop| stop.in_lane(lane))
        };
        let Some(first) = lanes_of(inside).next() else {
            return Ok(0);
        };
        // Usually one window holds every lane, and a loop without branches shows it.
        let (mut window, mut misses) = (find(first)?, 0u64);
        for (lane, host) in hosts[..LANES].iter_mut().enumerate() {
            let is_inside;
            (*host, is_inside) = window.project(address_of(lane), lane);
            misses += u64::from(!is_inside);
        }
        for lane in lanes_of(if misses == 0 { 0 } else { inside }) {
            hosts[lane] = loop {
                match window.locate(address_of(lane), lane) {
                    Some(host) => break host,
                    None => window = find(lane)?,
                }
            };
        }
        Ok(inside)
    }

    /// Moves the data of the lanes that `locate` has just returned.
    fn apply(&self, wave: &mut Wave, inside: u64, places: &Places) -> Step {
        let Places { addresses, hosts } = places;
        let (of, bytes) = (self.of, self.of.bits as usize / 8);
        let outside = lanes_of(wave.exec() & !inside);
        let lanes = lanes_of(inside).map(|lane| (lane, hosts[lane]));

        match self.kind {
            // In one piece, since this is also what a 64-bit atomic load compiles to.
            Kind::Load { to, .. } if bytes == 8 && inside == wave.exec() => {
                for (lane, host) in lanes {
                    // SAFETY: `locate` found `bytes` readable bytes there.
                    let value = unsafe { host.cast::<u64>().read_unaligned() };
                    wave.vgpr_mut(to)[lane] = value as u32;
                    wave.vgpr_mut(to + 1)[lane] = (value >> 32) as u32;
                }
            }
            Kind::Load { to, .. } if bytes >= 4 => {
                for word in 0..bytes / 4 {
                    let register = wave.vgpr_mut(to + word);
                    outside.clone().for_each(|lane| register[lane] = 0);
                    for (lane, host) in lanes.clone() {
                        // SAFETY: as above.
                        register[lane] = unsafe { read_word(host, word, bytes) };
                    }
                }
            }
            Kind::Load { to, half } => {
                let (mask, shift) = half.map_or((u32::MAX, 0), |at| (0xffff << at, at));
                let register = wave.vgpr_mut(to);
                outside.for_each(|lane| register[lane] &= !mask);
                for (lane, host) in lanes {
                    // SAFETY: as above.
                    let value = of.extend(unsafe { read_word(host, 0, bytes) }.into()) as u32;
                    register[lane] = register[lane] & !mask | value << shift & mask;
                }
            }
            Kind::Store { from, shift } => {
                for (lane, host) in lanes {
                    let word = |index| wave.vgpr(from + index)[lane] >> shift;
                    // SAFETY: `locate` found `bytes` writable bytes there.
                    unsafe { write_words(host, bytes, word) };
                }
            }
            Kind::Atomic {
                update,
                operands,
                to,
                ..
            } => {
                let outside = outside.map(|lane| (lane, std::ptr::null_mut()));
                for (lane, host) in lanes.chain(outside) {
                    if !host.addr().is_multiple_of(bytes) {
                        let status = Status::Error(QueueError::ApertureViolation);
                        let address = addresses.plus(self.offset)(lane);
                        let cause = format!("a {bytes}-byte atomic at {address:#x} is not aligned");
                        return Err(Stop::failed(status, cause).in_lane(lane));
                    }
                    let word = |register: usize| wave.vgpr(register)[lane];
                    let read = |first| of.extend(join(word(first), word(first + bytes / 8)));
                    let [a, b] = operands.map(read);
                    let old = if host.is_null() {
                        0
                    } else {
                        // SAFETY: `locate` found `bytes` writable bytes there, which are aligned.
                        unsafe { atomic::apply(host, bytes, |it| update(of.extend(it), a, b)) }
                    };
                    for (index, register) in
                        to.into_iter().flat_map(|to| to..to + bytes / 4).enumerate()
                    {
                        wave.vgpr_mut(register)[lane] = (old >> (32 * index)) as u32;
                    }
                }
            }
        }
        Ok(())
    }
}

/// One word of a value of `bytes` bytes, or all of a smaller one.
///
/// # Safety
///
/// The value may be read.
#[inline]
unsafe fn read_word(value: *const u8, word: usize, bytes: usize) -> u32 {
    // SAFETY: each read lies within the value.
    unsafe {
        match bytes {
            1 => value.read().into(),
            2 => value.cast::<u16>().read_unaligned().into(),
            _ => value.cast::<u32>().add(word).read_unaligned(),
        }
    }
}

/// # Safety
///
/// `bytes` bytes may be written at `to`.
#[inline]
unsafe fn write_words(to: *mut u8, bytes: usize, word: impl Fn(usize) -> u32) {
    // SAFETY: each write lies within those bytes.
    unsafe {
        match bytes {
            1 => to.write(word(0) as u8),
            2 => to.cast::<u16>().write_unaligned(word(0) as u16),
            // In one piece, since this is also what a 64-bit atomic store compiles to.
            8 => to.cast::<u64>().write_unaligned(join(word(0), word(1))),
            _ => (0..bytes / 4).for_each(|at| to.cast::<u32>().add(at).write_unaligned(word(at))),
        }
    }
}
