//! The runtime's own copy and fill kernels, whose effect is played here natively. They also carry
//! code to the device, so nothing can be loaded without them.

use bytemuck::{Pod, Zeroable};
use kfd_sim_control::DispatchPacket;

use super::dispatch::{Descriptor, PROPERTY_WAVE32};
use super::work::Work;
use super::{Gpu, Stall};
use crate::memory::PAGE_BYTES;

#[derive(Clone, Copy, Debug)]
pub enum Blit {
    AlignedCopy,
    MisalignedCopy,
    Fill,
}

/// A copy's arguments are the bounds of its phases; only the first and last matter here.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PhaseBound {
    source: u64,
    destination: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct FillArguments {
    start: u64,
    second_phase: u64,
    end: u64,
    pattern: u32,
    work_items: u32,
}

impl Blit {
    /// These kernels have no names, but their descriptors are the same in every release, but
    /// that ROCr 7.15 has them in wave32.
    pub fn recognise(packet: &DispatchPacket, descriptor: &Descriptor) -> Option<Self> {
        let is_built_in = packet.kernel_object.is_multiple_of(PAGE_BYTES)
            && packet.workgroup_size == [64, 1, 1]
            && descriptor.entry_offset == 256
            && descriptor.kernarg_bytes == 0
            && descriptor.resources2 == 0x84
            && descriptor.properties & !PROPERTY_WAVE32 == 8;
        let register_counts = descriptor.resources1 & 0x3ff;
        match register_counts {
            0xc2 if is_built_in => Some(Self::AlignedCopy),
            0x82 if is_built_in => Some(Self::MisalignedCopy),
            0x81 if is_built_in => Some(Self::Fill),
            _ => None,
        }
    }

    pub fn run(self, gpu: Gpu<'_>, kernarg: u64) -> Result<Work, Stall> {
        let (first, last) = match self {
            Self::AlignedCopy => gpu.read(kernarg).map(|b: [PhaseBound; 5]| (b[0], b[4]))?,
            Self::MisalignedCopy => gpu.read(kernarg).map(|b: [PhaseBound; 3]| (b[0], b[2]))?,
            Self::Fill => return fill(gpu, gpu.read(kernarg)?),
        };
        let len = last.source.wrapping_sub(first.source);
        gpu.transfer(first.source, first.destination, len)
    }
}

fn fill(gpu: Gpu<'_>, arguments: FillArguments) -> Result<Work, Stall> {
    let destination = arguments.start;
    let len = arguments.end.wrapping_sub(destination);
    gpu.fill(destination, len, arguments.pattern)
}
