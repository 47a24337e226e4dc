//! Hostcall buffers: a wavefront fills a packet, rings a doorbell, and spins until it is answered.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::shared::Shared;
use crate::binding::{Address, Agent, Signal};
use crate::launch::error::Result;
use crate::launch::error::service::ServiceProblem;

/// A packet's payload has eight words for each of 64 lanes, on wave32 too.
const LANE_BYTES: usize = 64;
const PAYLOAD_BYTES: usize = 64 * LANE_BYTES;
/// Where the packets' headers start, after the words that describe the buffer.
const HEADERS: usize = 64;
const HEADER_BYTES: usize = 24;

/// Takes a service's number and one lane's request, and returns the first word of the reply.
pub(super) type Handler<'a> = dyn FnMut(u32, [u64; 8]) -> u64 + 'a;

/// Packets move between a free and a ready stack.
pub(super) struct HostcallBuffer {
    memory: Shared,
    packets: usize,
}

impl HostcallBuffer {
    const READY_STACK: usize = 32;

    /// `doorbell` must outlive the launches that get the buffer.
    pub(super) fn new(gpu: Agent, doorbell: &Signal) -> Result<Self> {
        // Each resident wavefront can hold one. The stacks never use packet 0.
        let packets =
            gpu.compute_units()? as usize * gpu.max_waves_per_compute_unit()? as usize + 1;
        let memory = Shared::new(gpu, HEADERS + packets * (HEADER_BYTES + PAYLOAD_BYTES), 0)?;
        let this = Self { memory, packets };
        for packet in 1..packets {
            this.memory
                .u64_at(HEADERS + HEADER_BYTES * packet)
                .store(packet as u64 - 1, Relaxed);
        }
        let at = |offset| this.memory.address(offset).get();
        let (count, doorbell) = (packets as u64, doorbell.as_raw().handle);
        // No kernel of ours reads the last word. With it, one of the phase protocol that we could
        // not recognise faults, where it would otherwise spin for ever.
        let description = [
            at(HEADERS),
            at(this.payload(0)),
            doorbell,
            count - 1,
            0,
            this.index_mask(),
            count,
        ];
        for (index, word) in description.into_iter().enumerate() {
            this.memory.u64_at(8 * index).store(word, Relaxed);
        }
        Ok(this)
    }

    pub(super) fn address(&self) -> Address {
        self.memory.address(0)
    }

    /// Answers the pending packets. Returns whether there were any.
    ///
    /// A packet's header holds a link to the next packet, the mask of active lanes, the service's
    /// number and a ready bit. A link is a tag above a packet's index.
    pub(super) fn serve(&self, handler: &mut Handler<'_>) -> Result<bool, ServiceProblem> {
        let mut link = self.memory.u64_at(Self::READY_STACK).swap(0, Acquire);
        for served in 0..self.packets {
            let packet = (link & self.index_mask()) as usize;
            if link == 0 {
                return Ok(served > 0);
            } else if packet >= self.packets {
                break;
            }
            let header = HEADERS + HEADER_BYTES * packet;
            link = self.memory.u64_at(header).load(Relaxed);
            self.serve_lanes(packet, header + 8, handler);
            self.memory.u32_at(header + 20).store(0, Release);
        }
        Err(ServiceProblem::bad_data("the hostcall buffer is damaged"))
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

    fn payload(&self, packet: usize) -> usize {
        HEADERS + HEADER_BYTES * self.packets + PAYLOAD_BYTES * packet
    }
}
