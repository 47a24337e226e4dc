//! The packet processor of a compute queue.

use bytemuck::{Pod, Zeroable, cast};
use kfd_sim_control::{BarrierKind, QueueError};

use super::dispatch::Started;
use super::execution::Execution;
use super::signal::{self, Signal};
use super::{Gpu, Kernels, Ring, Stall, barrier, dispatch, queue, wait_until};
use crate::clock;
use crate::visibility::Retired;

const PACKET_BYTES: u64 = size_of::<Packet>() as u64;

const VENDOR: u8 = 0;
const INVALID: u8 = 1;
const DISPATCH: u8 = 2;
const BARRIER_AND: u8 = 3;
const BARRIER_OR: u8 = 5;

const VENDOR_PM4: u8 = 1;
const VENDOR_BARRIER_VALUE: u8 = 2;

/// What all packets have in common.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Packet {
    kind: u8,
    barrier_and_fences: u8,
    vendor_format: u8,
    reserved: [u8; 5],
    body: [u64; 6],
    completion: Signal,
}

impl Packet {
    fn retired(&self) -> Retired {
        let dependencies = match (self.kind, self.vendor_format) {
            (BARRIER_AND | BARRIER_OR, _) => &self.body[..5],
            (VENDOR, VENDOR_BARRIER_VALUE) => &self.body[..1],
            _ => &[],
        };
        let header = u16::from_le_bytes([self.kind, self.barrier_and_fences]);
        let waits = dependencies.iter().any(|&signal| signal != 0);
        Retired::aql(header, self.kind != DISPATCH, waits, self.completion.0 != 0)
    }
}

/// What is remembered of a packet that has to wait.
#[derive(Debug, Default)]
pub struct Progress {
    start_ticks: Option<u64>,
    dependencies_met: [bool; 5],
    execution: Option<Execution>,
}

/// Runs the packet at the GPU's position, and returns the next position.
pub fn step(
    gpu: Gpu<'_>,
    ring: &Ring,
    kernels: &mut Kernels,
    progress: &mut Progress,
) -> Result<u64, Stall> {
    let slot = ring.base + gpu.position * PACKET_BYTES % ring.bytes;
    // The producer publishes a packet by writing its first word last.
    let first_word = gpu.load_u32(slot)?;
    wait_until(first_word as u8 != INVALID)?;
    let packet: Packet = gpu.read(slot)?;

    let completion = packet.completion.non_null();
    if let Some(signal) = completion {
        signal.load(gpu)?;
        if progress.start_ticks.is_none() && queue::is_profiling(gpu, ring)? {
            progress.start_ticks = Some(clock::gpu_ticks());
        }
    }

    let met = &mut progress.dependencies_met;
    let (retired, mut work) = (packet.retired(), None);
    match (packet.kind, packet.vendor_format) {
        (DISPATCH, _) => {
            let started = match progress.execution.take() {
                Some(execution) => Started::Running(execution),
                None => dispatch::start(gpu, ring, kernels, slot, &cast(packet))?,
            };
            work = Some(match started {
                Started::Running(it) => it.resume(gpu, &mut progress.execution)?,
                Started::Done(work) => work,
            });
        }
        (BARRIER_AND, _) => barrier::run(gpu, ring, BarrierKind::And, &cast(packet), met)?,
        (BARRIER_OR, _) => barrier::run(gpu, ring, BarrierKind::Or, &cast(packet), met)?,
        (VENDOR, VENDOR_BARRIER_VALUE) => barrier::run_value(gpu, ring, &cast(packet))?,
        // The runtime sends PM4 to invalidate the instruction cache after loading code.
        (VENDOR, VENDOR_PM4) => kernels.invalidate(),
        _ => return Err(QueueError::InvalidPacket.into()),
    }

    let mut has_failed = false;
    gpu.retire(retired, work, &mut has_failed)?;
    retired.count(&mut gpu.driver.traffic());
    let next = gpu.position + 1;
    let start_ticks = std::mem::take(progress).start_ticks;
    gpu.store_u32(slot, first_word & !0xffff | u32::from(INVALID))?;
    gpu.store_u64(ring.read_index_address, next)?;
    if let Some(signal) = completion {
        if let Some(start_ticks) = start_ticks {
            signal.stamp(gpu, start_ticks, clock::gpu_ticks())?;
        }
        if has_failed && gpu.driver.copy_failures.fail_signal(signal.0) {
            signal.store(gpu, signal::FAILED)?;
        } else {
            signal.decrement(gpu)?;
        }
    }
    Ok(next)
}
