//! Putting packets in a ring.

use std::sync::MutexGuard;

use super::kernargs::Kernargs;
use super::packet::{ACQUIRE_AGENT, BARRIER_BIT, RELEASE_AGENT, RELEASE_SYSTEM};
use super::ring::State;
use super::{Hazard, Packet, Ring};
use crate::sync::{Event, Fence, Stopwatch};
use crate::{Completion, Result};

const FLUSH_BITS: u16 = BARRIER_BIT | RELEASE_SYSTEM;

/// Holds the ring's lock, and room for some packets. It may be dropped before the first push, and
/// must be committed after it.
///
/// Pushing cannot fail, so a buffer never notes a ticket for which there is no packet.
pub(crate) struct Reservation {
    ring: &'static Ring,
    state: MutexGuard<'static, State>,
    first: u64,
    count: usize,
}

impl Reservation {
    #[inline(always)]
    pub(super) fn new(
        ring: &'static Ring,
        mut state: MutexGuard<'static, State>,
        count: usize,
    ) -> Result<Self> {
        if ring.profiling {
            reset_stopwatches(ring, &mut state, count)?;
        }
        let first = state.next_ticket;
        Ok(Self {
            ring,
            state,
            first,
            count,
        })
    }

    /// How many tickets were reserved: at least one.
    pub(crate) fn count(&self) -> usize {
        self.count
    }

    /// The ticket of the next packet to be pushed.
    #[inline]
    pub(crate) fn ticket(&self) -> u64 {
        self.state.next_ticket
    }

    /// Keeps `value` until the next packet has finished. It is dropped under the ring's lock.
    pub(crate) fn hold(&mut self, value: impl Send + 'static) {
        let end = self.ticket() + 1;
        self.state.held.push_back((end, Box::new(value)));
    }

    /// Makes sure that kernarg blocks have `size` bytes, and are aligned to it up to a page.
    #[inline(always)]
    pub(crate) fn fit_kernargs(&mut self, size: usize) -> Result<()> {
        match size > self.state.kernargs.stride() {
            true => self.widen(size.next_power_of_two()),
            false => Ok(()),
        }
    }

    /// Zeroes the next packet's kernarg block, and returns its first `len` bytes.
    #[inline(always)]
    pub(crate) fn kernargs(&mut self, len: usize) -> &mut [u8] {
        let (ticket, kernargs) = (self.ticket(), &mut self.state.kernargs);
        // SAFETY: the length is within the block, and `reserve` has seen its last packet finish.
        unsafe { kernargs.block(ticket, len.min(kernargs.stride())) }
    }

    #[cold]
    fn widen(&mut self, stride: usize) -> Result<()> {
        let wider = Kernargs::new(self.ring.gpu, self.ring.size as usize, stride)?;
        let outgrown = std::mem::replace(&mut self.state.kernargs, wider);
        self.hold(outgrown);
        Ok(())
    }

    /// Pushes a dispatch packet, adding its fences and barrier bit.
    ///
    /// # Safety
    ///
    /// The packet is within the reserved count and harmless to run, and what it names stays valid
    /// until it has finished.
    #[inline(always)]
    pub(crate) unsafe fn push_launch(&mut self, packet: Packet, hazard: Hazard) {
        let (ticket, state) = (self.ticket(), &mut *self.state);
        if hazard.after == Hazard::UNKNOWN.after
            && std::mem::replace(&mut state.untracked_end, ticket + 1) != ticket
        {
            // This starts a run of launches with untracked memory, so flush what came before. If
            // no signal can be created, the first wait reports that.
            let _ = self.ring.append_flush(state);
        }
        let flush = ticket >= state.flush_at;
        let packet = packet.with(state.order.admit(ticket, hazard, self.ring.overlaps()));
        // SAFETY: the caller vouches for the packet, and `reserve` for the room.
        unsafe {
            match (flush, self.ring.profiling) {
                (false, false) => self.append(packet.with(RELEASE_AGENT)),
                (true, false) => self.push_signalled(packet.with(FLUSH_BITS), true),
                (_, true) => self.push_signalled(packet.with(RELEASE_AGENT), flush),
            }
        }
    }

    /// Pushes as many of `packets` as can share one plain header, and returns how many. It stops at
    /// the next flush, and pushes none on a queue that overlaps launches or is profiled.
    ///
    /// # Safety
    ///
    /// As for [`Reservation::push_launch`], which must be the last call on this reservation. None
    /// of the launches needs a system-scope acquire, or touches memory that is not tracked.
    #[inline(always)]
    pub(crate) unsafe fn push_run<'a>(
        &mut self,
        packets: impl Iterator<Item = &'a Packet>,
    ) -> usize {
        const IN_ORDER: u16 = ACQUIRE_AGENT | BARRIER_BIT | RELEASE_AGENT;
        if self.ring.profiling || self.ring.overlaps() {
            return 0;
        }
        let before_flush = self.state.flush_at.saturating_sub(self.ticket());
        // A copy of the cursor stays in registers.
        let (mut cursor, mut count) = (self.state.cursor, 0);
        for packet in packets.take(before_flush as usize) {
            // SAFETY: the caller vouches for the packet, and `reserve` for the room.
            unsafe { self.ring.native.append(&mut cursor, packet.with(IN_ORDER)) };
            count += 1;
        }
        self.state.cursor = cursor;
        self.state.next_ticket += count as u64;
        count
    }

    /// Flushes the earlier tickets, as must be done before a packet that waits for something.
    pub(super) fn flush_earlier(&mut self) -> Result<()> {
        self.ring.append_flush(&mut self.state)
    }

    /// Pushes a barrier or a packet of the program's own, with the barrier bit. With `flush` it
    /// gets a signal, but its fences are the caller's.
    ///
    /// # Safety
    ///
    /// As for [`Reservation::push_launch`].
    pub(super) unsafe fn push_other(&mut self, packet: Packet, flush: bool) {
        let ticket = self.ticket();
        self.state.order.note_unknown(ticket);
        // SAFETY: the caller vouches for the packet.
        unsafe { self.push_signalled(packet.with(BARRIER_BIT), flush) }
    }

    /// Pushes a packet that may need a completion signal.
    ///
    /// On a profiling queue the signal is a stopwatch, so a flush needs a barrier packet after it.
    /// Otherwise the packet's own signal is the flush. If no signal can be created for a flush, the
    /// first wait tries again, and can report the error.
    #[inline(never)]
    unsafe fn push_signalled(&mut self, packet: Packet, flush: bool) {
        let ring = self.ring;
        let stopwatch = self.stopwatch(self.ticket()).map(Stopwatch::as_raw);
        let event = (flush && !ring.profiling).then(Event::new);
        let event = event.and_then(Result::ok);
        let signal = stopwatch.or(event.as_ref().map(Event::as_raw));
        // SAFETY: our callers vouch for the packet, and the ring keeps either kind of signal.
        unsafe { self.append(packet.completing(signal.unwrap_or_default())) };
        match event {
            Some(event) => ring.note_flush(&mut self.state, event),
            None if flush => drop(ring.append_flush(&mut self.state)),
            None => {}
        }
    }

    #[inline(always)]
    unsafe fn append(&mut self, packet: Packet) {
        // SAFETY: our callers vouch for the packet, and `reserve` for the room.
        unsafe { self.ring.native.append(&mut self.state.cursor, packet) };
        self.state.next_ticket += 1;
    }

    #[inline]
    fn stopwatch(&self, ticket: u64) -> Option<&Stopwatch> {
        let index = ticket as usize & (self.ring.size as usize - 1);
        self.state.stopwatches.get(index)
    }

    /// Rings the doorbell for the packets pushed, of which there is at least one.
    #[inline(always)]
    pub(crate) fn commit(mut self) -> Result<Completion> {
        let (ring, ticket) = (self.ring, self.ticket() - 1);
        ring.native.commit(&mut self.state.cursor)?;
        let first = ring.profiling.then(|| self.stopwatch(self.first)).flatten();
        let ends = first.and_then(|first| Some((first, self.stopwatch(ticket)?)));
        let stopwatches = ends.map(|(first, last)| [first.clone(), last.clone()]);
        let fence = Fence::Packet { ring, ticket };
        Ok(Completion::timed(Some(fence), stopwatches))
    }
}

/// Gives the next `count` tickets stopwatches that no completion holds.
#[cold]
fn reset_stopwatches(ring: &Ring, state: &mut State, count: usize) -> Result<()> {
    for ticket in (state.next_ticket as usize..).take(count) {
        let stopwatch = &mut state.stopwatches[ticket & (ring.size as usize - 1)];
        if !stopwatch.try_reset() {
            *stopwatch = Stopwatch::new(ring.gpu)?;
        }
    }
    Ok(())
}
