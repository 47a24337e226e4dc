//! Barrier packets.

use bytemuck::{Pod, Zeroable};
use kfd_sim_control::abi::Operation;
use kfd_sim_control::{BarrierKind, QueueError};

use super::signal::{self, Signal};
use super::{Gpu, Ring, Stall, queue, wait_until};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct BarrierPacket {
    header: u16,
    reserved0: [u16; 3],
    dependencies: [Signal; 5],
    reserved1: u64,
    completion: Signal,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct BarrierValuePacket {
    header: u16,
    reserved0: [u16; 3],
    signal: Signal,
    value: i64,
    mask: i64,
    condition: u32,
    reserved1: [u32; 5],
    completion: Signal,
}

/// A dependency is met once it has been seen at zero. A null one is met for AND, but not for OR.
pub fn run(
    gpu: Gpu<'_>,
    ring: &Ring,
    kind: BarrierKind,
    packet: &BarrierPacket,
    met: &mut [bool; 5],
) -> Result<(), Stall> {
    let needs_all = kind == BarrierKind::And;
    for (met, dependency) in met.iter_mut().zip(packet.dependencies) {
        *met = match dependency.non_null() {
            Some(signal) => *met || has_ended(signal.load(gpu)?),
            None => needs_all,
        };
    }
    wait_until(if needs_all {
        !met.contains(&false)
    } else {
        met.contains(&true)
    })?;
    gpu.admit(Operation::Barrier {
        queue: queue::address(ring),
        kind,
        header: packet.header,
        dependencies: packet.dependencies.map(|signal| signal.0),
        completion_signal: packet.completion.0,
    })
}

fn has_ended(value: i64) -> bool {
    value == 0 || signal::has_failed(value.cast_unsigned())
}

pub fn run_value(gpu: Gpu<'_>, ring: &Ring, packet: &BarrierValuePacket) -> Result<(), Stall> {
    if let Some(signal) = packet.signal.non_null() {
        let value = signal.load(gpu)? & packet.mask;
        let is_met = signal::meets(value, packet.condition, packet.value);
        wait_until(is_met.ok_or(QueueError::InvalidPacket)?)?;
    }
    gpu.admit(Operation::Barrier {
        queue: queue::address(ring),
        kind: BarrierKind::Value,
        header: packet.header,
        dependencies: [packet.signal.0, 0, 0, 0, 0],
        completion_signal: packet.completion.0,
    })
}
