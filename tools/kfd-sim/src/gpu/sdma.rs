//! The copy engine. Its packets vary in length, and never straddle the end of the ring.

use std::sync::atomic::Ordering;

use bytemuck::{Pod, Zeroable};

use super::signal::{self, Signal};
use super::work::{Subject, Work};
use super::{Gpu, Ring, Stall, wait_until};
use crate::clock;
use crate::visibility::Retired;

const PADDING: u8 = 0;
const COPY: u8 = 1;
const FENCE: u8 = 5;
const TRAP: u8 = 6;
const POLL: u8 = 8;
const ATOMIC_ADD: u8 = 10;
const TIMESTAMP: u8 = 13;
const CACHE_CONTROL: u8 = 17;

const COPY_LINEAR: u8 = 0;
const COPY_RECTANGLE: u8 = 4;

/// Runs the packet at the GPU's position, and returns the next position.
pub fn step(gpu: Gpu<'_>, ring: &Ring, has_failed: &mut bool) -> Result<u64, Stall> {
    let address = ring.base + gpu.position % ring.bytes;
    let header = gpu.load_u32(address)?;
    let run = match header.to_le_bytes() {
        [PADDING, ..] => skip_padding,
        [COPY, COPY_LINEAR, ..] => copy::<LinearCopy>,
        [COPY, COPY_RECTANGLE, ..] => copy::<RectangleCopy>,
        [FENCE, ..] if *has_failed => fail::<Fence>,
        [ATOMIC_ADD, ..] if *has_failed => fail::<AtomicAdd>,
        [FENCE, ..] => run::<Fence>,
        [TRAP, ..] => run::<Trap>,
        [POLL, ..] => run::<Poll>,
        [ATOMIC_ADD, ..] => run::<AtomicAdd>,
        [TIMESTAMP, ..] => run::<Timestamp>,
        [CACHE_CONTROL, ..] => run::<CacheControl>,
        _ => return Err(Stall::UnknownCopyPacket(header)),
    };
    let (len, work) = run(gpu, header, address + 4)?;
    let (next, opcode) = (gpu.position + 4 + len, header as u8);
    let signals = matches!(opcode, FENCE | ATOMIC_ADD);
    *has_failed &= !signals;
    gpu.driver.traffic().engine_copies += u64::from(opcode == COPY);
    gpu.retire(Retired::sdma(opcode == POLL, signals), work, has_failed)?;
    gpu.store_u64(ring.read_index_address, next)?;
    Ok(next)
}

/// The length of a packet's body, and its work if it is a copy.
type Outcome = Result<(u64, Option<Work>), Stall>;

fn skip_padding(_: Gpu<'_>, header: u32, _: u64) -> Outcome {
    Ok((4 * u64::from(header >> 16 & 0x3fff), None))
}

/// What follows a packet's header.
trait Body: Pod {
    fn run(self, gpu: Gpu<'_>, header: u32) -> Result<(), Stall>;
}

trait CopyBody: Pod {
    fn run(self, gpu: Gpu<'_>, header: u32) -> Result<Work, Stall>;
}

fn run<B: Body>(gpu: Gpu<'_>, header: u32, body: u64) -> Outcome {
    gpu.read::<B>(body)?.run(gpu, header)?;
    Ok((size_of::<B>() as u64, None))
}

fn copy<B: CopyBody>(gpu: Gpu<'_>, header: u32, body: u64) -> Outcome {
    let work = gpu.read::<B>(body)?.run(gpu, header)?;
    Ok((size_of::<B>() as u64, Some(work)))
}

/// Stands in for a packet that starts with an address within a signal's value.
fn fail<B: Body>(gpu: Gpu<'_>, header: u32, body: u64) -> Outcome {
    let signal = Signal::around(gpu.read(body)?);
    if !gpu.driver.copy_failures.fail_signal(signal.0) {
        return run::<B>(gpu, header, body);
    }
    signal.store(gpu, signal::FAILED)?;
    Ok((size_of::<B>() as u64, None))
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed(4))]
struct LinearCopy {
    last_byte: u32,
    swap_modes: u32,
    source: u64,
    destination: u64,
}

impl CopyBody for LinearCopy {
    fn run(self, gpu: Gpu<'_>, _: u32) -> Result<Work, Stall> {
        let len = u64::from(self.last_byte & 0x3fff_ffff) + 1;
        gpu.transfer(self.source, self.destination, len)
    }
}

/// One side of a rectangle copy, measured in elements.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed(4))]
struct Surface {
    base: u64,
    x: u16,
    y: u16,
    z_and_last_column: u32,
    last_in_slice: u32,
}

impl Surface {
    fn row_address(self, y: u16, z: u16, element_bytes: u64, z_bits: u32) -> u64 {
        let pitch = u64::from(self.z_and_last_column >> z_bits) + 1;
        let slice = u64::from(self.last_in_slice) + 1;
        let y = u64::from(self.y) + u64::from(y);
        let z = u64::from(self.z_and_last_column % (1 << z_bits)) + u64::from(z);
        let element = u64::from(self.x) + y * pitch + z * slice;
        self.base.wrapping_add(element * element_bytes)
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct RectangleCopy {
    source: Surface,
    destination: Surface,
    last_x: u16,
    last_y: u16,
    last_z: u16,
    swap_modes: u16,
}

impl CopyBody for RectangleCopy {
    fn run(self, gpu: Gpu<'_>, header: u32) -> Result<Work, Stall> {
        let element_bytes = 1 << (header >> 29);
        let row_bytes = (u64::from(self.last_x) + 1) * element_bytes;
        let is_gfx12 = gpu.model().generation() >= 12;
        let z_bits = if is_gfx12 { 16 } else { 13 };
        let sides = [self.source, self.destination];
        let row = |y, z| sides.map(|side| side.row_address(y, z, element_bytes, z_bits));
        let [source, destination] = row(0, 0);
        let [_, last_row] = row(self.last_y, self.last_z);
        let mut work = Work::new(Subject::Copy {
            source,
            destination,
            len: last_row.wrapping_sub(destination) + row_bytes,
        });
        gpu.admit(work.subject.operation())?;
        for z in 0..=self.last_z {
            for y in 0..=self.last_y {
                let [source, destination] = row(y, z);
                gpu.copy(source, destination, row_bytes, &mut work)?;
            }
        }
        Ok(work)
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed(4))]
struct Fence {
    address: u64,
    value: u32,
}

impl Body for Fence {
    fn run(self, gpu: Gpu<'_>, _: u32) -> Result<(), Stall> {
        Ok(gpu.store_u32(self.address, self.value)?)
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Trap {
    event: u32,
}

impl Body for Trap {
    fn run(self, gpu: Gpu<'_>, _: u32) -> Result<(), Stall> {
        gpu.interrupt(self.event);
        Ok(())
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed(4))]
struct Poll {
    address: u64,
    value: u32,
    mask: u32,
    retries: u32,
}

impl Body for Poll {
    fn run(self, gpu: Gpu<'_>, header: u32) -> Result<(), Stall> {
        // The other form polls a register to flush the host data path, which is not simulated.
        let polls_memory = header >> 31 == 1;
        wait_until(
            !polls_memory
                || gpu.load_u32(self.address)? & self.mask == self.value
                || signal::has_failed(gpu.load_u64(self.address & !7)?),
        )
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed(4))]
struct AtomicAdd {
    address: u64,
    addend: u64,
    comparand: u64,
    retries: u32,
}

impl Body for AtomicAdd {
    fn run(self, gpu: Gpu<'_>, _: u32) -> Result<(), Stall> {
        let addend = self.addend;
        Ok(gpu.update_u64(self.address, |word| {
            word.fetch_add(addend, Ordering::AcqRel)
        })?)
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Timestamp {
    address: u64,
}

impl Body for Timestamp {
    fn run(self, gpu: Gpu<'_>, _: u32) -> Result<(), Stall> {
        Ok(gpu.store_u64(self.address, clock::gpu_ticks())?)
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct CacheControl {
    range_and_flags: [u32; 4],
}

impl Body for CacheControl {
    /// Simulated memory is always coherent.
    fn run(self, _: Gpu<'_>, _: u32) -> Result<(), Stall> {
        Ok(())
    }
}
