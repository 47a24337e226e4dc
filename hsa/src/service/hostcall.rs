//! Hostcall buffers: a wavefront fills a packet, rings a doorbell, and spins until it is answered.
//!
//! The device library that was linked into the kernel decides which of two protocols it speaks.
//! Both take the same hidden argument, and the metadata does not say.

use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use amdgpu_code_object::{Binding, CodeObject};

use super::ServiceProblem;
use super::shared::Shared;
use crate::{Address, Agent, Buffer, Result, Signal};

/// A packet's payload has eight words for each of 64 lanes, on wave32 too.
const LANE_BYTES: usize = 64;
const PAYLOAD_BYTES: usize = 64 * LANE_BYTES;
/// Where the packets' headers start, after the words that describe the buffer.
const HEADERS: usize = 64;
/// Room for a header of either protocol and, in the phase protocol, the packet's two phases.
const HEADER_ROOM: usize = 24;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Protocol {
    /// Packets move between a free and a ready stack.
    #[default]
    Stack,
    /// A packet is pending while its device phase and host phase differ. AMD's device libraries
    /// have it when built with `USE_NEW_HOSTCALL_IMPL`.
    Phase,
}

impl Protocol {
    /// Only the phase protocol's code has this static variable. A linker may give it a suffix.
    pub(super) fn of(object: &CodeObject<'_>) -> Result<Self> {
        let symbols = object.symbols()?;
        let mut statics = symbols
            .iter()
            .filter(|it| it.binding() == Binding::Local && it.size() == 8);
        Ok(
            match statics.any(|it| it.name().split('.').next() == Some("last_signal_time")) {
                true => Self::Phase,
                false => Self::Stack,
            },
        )
    }
}

/// Takes a service's number and one lane's request, and returns the first word of the reply.
pub(super) type Handler<'a> = dyn FnMut(u32, [u64; 8]) -> u64 + 'a;

pub(super) struct HostcallBuffer {
    protocol: Protocol,
    memory: Shared,
    packets: usize,
    pub(super) doorbell: Signal,
    /// The phase protocol's bit for each packet. PCIe has no atomic OR, so it is in device memory.
    occupied: Option<Buffer<u32>>,
}

impl HostcallBuffer {
    const READY_STACK: usize = 32;

    pub(super) fn new(gpu: Agent, protocol: Protocol) -> Result<Self> {
        // Each resident wavefront can hold one. The stacks never use packet 0.
        let packets =
            gpu.compute_units()? as usize * gpu.max_waves_per_compute_unit()? as usize + 1;
        let occupied = (protocol == Protocol::Phase).then(|| gpu.zeroed(packets.div_ceil(32)));
        let this = Self {
            protocol,
            memory: Shared::new(gpu, HEADERS + packets * (HEADER_ROOM + PAYLOAD_BYTES), 0)?,
            packets,
            doorbell: Signal::new(1)?,
            occupied: occupied.transpose()?,
        };
        let at = |offset| this.memory.address(offset).get();
        let (headers, payloads) = (at(HEADERS), at(this.payload(0)));
        let (doorbell, count) = (this.doorbell.as_raw().handle, packets as u64);
        let description = match &this.occupied {
            None => {
                for packet in 1..packets {
                    this.memory
                        .u64_at(HEADERS + 24 * packet)
                        .store(packet as u64 - 1, Relaxed);
                }
                // The stack protocol does not read the last word. It is for `was_misread`.
                [
                    headers,
                    payloads,
                    doorbell,
                    count - 1,
                    0,
                    this.index_mask(),
                    count,
                ]
            }
            Some(occupied) => {
                let [device, host] = this.phases(0).map(at);
                [
                    device,
                    host,
                    occupied.address().get(),
                    headers,
                    payloads,
                    doorbell,
                    count,
                ]
            }
        };
        for (index, word) in description.into_iter().enumerate() {
            this.memory.u64_at(8 * index).store(word, Relaxed);
        }
        Ok(this)
    }

    pub(super) fn address(&self) -> Address {
        self.memory.address(0)
    }

    /// Whether a kernel of the phase protocol was given this buffer of the stack protocol.
    ///
    /// The header is laid out so that such a kernel faults instead of spinning for ever. It reads
    /// the last word as a packet count, and the doorbell's address as that of its `occupied`
    /// bitmap. So it claims a packet by setting a bit in the signal's first field, `kind`, and then
    /// faults on the payloads, whose address it reads as null. The changed `kind` is the evidence.
    pub(super) fn was_misread(&self) -> bool {
        let kind = std::ptr::with_exposed_provenance_mut(self.doorbell.as_raw().handle as usize);
        // SAFETY: a handle is the address of an `amd_signal_t`, whose kind the host never changes.
        let kind = unsafe { AtomicI64::from_ptr(kind) }.load(Relaxed);
        kind != hsa_sys::AMD_SIGNAL_KIND_USER.0 as i64
    }

    /// Answers the pending packets. Returns whether there were any.
    pub(super) fn serve(&self, handler: &mut Handler<'_>) -> Result<bool, ServiceProblem> {
        match self.protocol {
            Protocol::Stack => self.serve_stack(handler),
            Protocol::Phase => Ok(self.serve_phases(handler)),
        }
    }

    /// A packet's header holds a link to the next packet, the mask of active lanes, the service's
    /// number and a ready bit. A link is a tag above a packet's index.
    fn serve_stack(&self, handler: &mut Handler<'_>) -> Result<bool, ServiceProblem> {
        let mut link = self.memory.u64_at(Self::READY_STACK).swap(0, Acquire);
        for served in 0..self.packets {
            let packet = (link & self.index_mask()) as usize;
            if link == 0 {
                return Ok(served > 0);
            } else if packet >= self.packets {
                break;
            }
            let header = HEADERS + 24 * packet;
            link = self.memory.u64_at(header).load(Relaxed);
            self.serve_lanes(packet, header + 8, handler);
            self.memory.u32_at(header + 20).store(0, Release);
        }
        Err(ServiceProblem::bad_data("the hostcall buffer is damaged"))
    }

    /// A packet's header holds the mask of active lanes and the service's number.
    fn serve_phases(&self, handler: &mut Handler<'_>) -> bool {
        let mut served = false;
        for packet in 0..self.packets {
            let [device, host] = self.phases(packet).map(|offset| self.memory.u32_at(offset));
            let phase = device.load(Acquire);
            if phase != host.load(Relaxed) {
                self.serve_lanes(packet, HEADERS + 16 * packet, handler);
                host.store(phase, Release);
                served = true;
            }
        }
        served
    }

    /// `request` is the offset of the mask of active lanes, which the service's number follows.
    fn serve_lanes(&self, packet: usize, request: usize, handler: &mut Handler<'_>) {
        let active = self.memory.u64_at(request).load(Relaxed);
        let service = self.memory.u32_at(request + 8).load(Relaxed);
        for lane in (0..64).filter(|lane| active >> lane & 1 == 1) {
            let word = |index| {
                self.memory
                    .u64_at(self.payload(packet) + lane * LANE_BYTES + 8 * index)
            };
            let reply = handler(
                service,
                std::array::from_fn(|index| word(index).load(Relaxed)),
            );
            word(0).store(reply, Relaxed);
            word(1).store(0, Relaxed);
        }
    }

    fn index_mask(&self) -> u64 {
        self.packets.next_power_of_two() as u64 - 1
    }

    /// The offsets of a packet's device phase and host phase.
    fn phases(&self, packet: usize) -> [usize; 2] {
        [16, 20].map(|before| HEADERS + before * self.packets + 4 * packet)
    }

    fn payload(&self, packet: usize) -> usize {
        HEADERS + HEADER_ROOM * self.packets + PAYLOAD_BYTES * packet
    }
}

/// Whether the GPU's atomics on host memory are atomic with the host's, as hostcall needs.
pub(super) fn has_host_atomics(gpu: Agent) -> Result<bool> {
    use hsa_sys::hsa_amd_memory_pool_link_info_t as Link;

    let pool = gpu.host_pool()?;
    let hops: u32 =
        pool.attribute_for(gpu, hsa_sys::HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS)?;
    if hops == 0 {
        return Ok(true);
    }
    let link: [u8; size_of::<Link>()] =
        pool.attribute_for(gpu, hsa_sys::HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO)?;
    Ok(link[std::mem::offset_of!(Link, atomic_support_64bit)] != 0)
}
