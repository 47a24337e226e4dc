//! The state that a compute queue shares with the runtime: scratch, profiling and errors.

use std::mem::offset_of;
use std::sync::atomic::Ordering;

use bytemuck::{Pod, Zeroable};
use kfd_sim_control::QueueError;

use super::signal::Signal;
use super::{Gpu, Ring, Stall, wait_until};
use crate::memory::Fault;

const PROPERTY_PROFILING: u32 = 1 << 3;
const FIRMWARE_RECLAIMS_SCRATCH: u32 = 1 << 0;
const RUNTIME_RECLAIMS_SCRATCH: u32 = 1 << 1;
const NEEDS_WAVE64_SCRATCH: u64 = 1;
const NEEDS_WAVE32_SCRATCH: u64 = 0x400;

/// The start of `amd_queue_v2_t`. What follows `inactive_signal` exists only if the runtime
/// reclaims scratch.
#[repr(C)]
struct State {
    public_queue: [u8; 40],
    capabilities: u32,
    reserved: [u32; 3],
    write_index: u64,
    apertures_and_limits: [u8; 64],
    read_index: u64,
    scratch_description: [u8; 40],
    scratch_bytes_per_wave64_lane: u32,
    properties: u32,
    /// The last packet that may use the scratch which the queue has now.
    scratch_max_use_index: u64,
    /// How the GPU calls for the runtime's help.
    inactive_signal: Signal,
    alternate_scratch: [u8; 56],
    /// To take scratch back, the runtime waits for this packet to finish.
    scratch_last_used_index: u64,
}

/// The start of the area in which a queue's waves are saved.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SaveAreaHeader {
    wave_state_layout: [u32; 6],
    error_bits_address: u64,
    error_event: u32,
    reserved: u32,
}

/// The address of the queue's `hsa_queue_t`.
pub fn address(ring: &Ring) -> u64 {
    let read_index = offset_of!(State, read_index) as u64;
    ring.read_index_address.wrapping_sub(read_index)
}

fn field(ring: &Ring, offset: usize) -> u64 {
    address(ring).wrapping_add(offset as u64)
}

fn inactive_signal(gpu: Gpu<'_>, ring: &Ring) -> Result<Signal, Fault> {
    gpu.read(field(ring, offset_of!(State, inactive_signal)))
}

pub fn is_profiling(gpu: Gpu<'_>, ring: &Ring) -> Result<bool, Fault> {
    let properties = gpu.load_u32(field(ring, offset_of!(State, properties)))?;
    Ok(properties & PROPERTY_PROFILING != 0)
}

/// Waits until the queue has `bytes` of scratch per work-item, asking the runtime for it.
pub fn require_scratch(gpu: Gpu<'_>, ring: &Ring, bytes: u32, wave32: bool) -> Result<(), Stall> {
    if bytes == 0 {
        return Ok(());
    }
    // The runtime clears the signal when it has answered an earlier request.
    let signal = inactive_signal(gpu, ring)?;
    wait_until(signal.load(gpu)? == 0)?;

    let per_lane = field(ring, offset_of!(State, scratch_bytes_per_wave64_lane));
    let per_lane = u64::from(gpu.load_u32(per_lane)?);
    let (available, request) = if wave32 {
        (2 * per_lane, NEEDS_WAVE32_SCRATCH)
    } else {
        (per_lane, NEEDS_WAVE64_SCRATCH)
    };
    let is_reclaimable = agree_on_reclaiming(gpu, ring)?;
    let max_use = field(ring, offset_of!(State, scratch_max_use_index));
    if u64::from(bytes) > available || (is_reclaimable && gpu.position > gpu.load_u64(max_use)?) {
        signal.store(gpu, request)?;
        return Err(Stall::Waiting);
    }
    if is_reclaimable {
        let last_used = field(ring, offset_of!(State, scratch_last_used_index));
        gpu.store_u64(last_used, gpu.position)?;
    }
    Ok(())
}

/// Whether the runtime may take scratch back while the queue runs. It offers that only to firmware
/// which is new enough, and then expects the firmware's answer.
fn agree_on_reclaiming(gpu: Gpu<'_>, ring: &Ring) -> Result<bool, Fault> {
    let address = field(ring, offset_of!(State, capabilities));
    let capabilities = gpu.load_u32(address)?;
    let is_offered = capabilities & RUNTIME_RECLAIMS_SCRATCH != 0;
    if is_offered {
        gpu.store_u32(address, capabilities | FIRMWARE_RECLAIMS_SCRATCH)?;
    }
    Ok(is_offered)
}

/// Tells the runtime why the queue has stopped.
pub fn raise_error(gpu: Gpu<'_>, ring: &Ring, error: QueueError) -> Result<(), Fault> {
    // ROCr 6 takes an exception code through the save area, and 5.2 a value in the signal.
    let (code, signal_value) = match error {
        QueueError::InvalidDimensions => (16, 2),
        QueueError::GroupMemoryTooLarge => (17, 4),
        QueueError::InvalidKernel => (18, 8),
        QueueError::InvalidPacket => (20, 32),
        QueueError::WorkgroupTooLarge => (21, 64),
        QueueError::Trap => (2, 0xffff_ffff_8000_0000),
        QueueError::ApertureViolation => (6, 1 << 29),
        _ => (4, 1 << 30),
    };
    let header = match ring.save_area {
        0 => SaveAreaHeader::zeroed(),
        address => gpu.read(address)?,
    };
    if header.error_bits_address == 0 {
        return inactive_signal(gpu, ring)?.store(gpu, signal_value);
    }
    gpu.update_u64(header.error_bits_address, |bits| {
        bits.fetch_or(1 << (code - 1), Ordering::AcqRel)
    })?;
    gpu.interrupt(header.error_event);
    Ok(())
}
