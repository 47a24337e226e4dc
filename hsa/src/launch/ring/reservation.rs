//! Putting packets in a ring.

use std::sync::MutexGuard;

use super::progress::{Ring, RingState};
use crate::binding::{Address, FenceScope, Packet, Signal};
use crate::common::deadline::MAX_SLEEP;
use crate::common::lock;
use crate::launch::error::Result;
use crate::launch::sync::grave::Holdings;
use crate::launch::track::order::Hazard;
use crate::launch::track::ticket::Ticket;

/// How often a submitter yields to the previous one, before taking its completion for held.
const MAX_YIELDS: usize = 16;

thread_local! {
    /// Its address tells threads apart, more cheaply than their IDs.
    static THIS_THREAD: u8 = const { 0 };
}

/// Holds the ring's lock, and room for some packets. It may be dropped before the first push, and
/// must be committed after it.
///
/// Pushing cannot fail, so a buffer never notes a ticket for which there is no packet.
pub(crate) struct Reservation {
    ring: &'static Ring,
    state: MutexGuard<'static, RingState>,
    first: Ticket,
    count: usize,
}

/// Packets that a ring has been given.
pub(crate) struct Submitted {
    pub(crate) ring: &'static Ring,
    pub(crate) last: Ticket,
    /// On a profiling queue, the signals that hold the times of the first and the last packet.
    pub(crate) stopwatches: Option<[Signal; 2]>,
}

impl Ring {
    /// Waits for room for `count` tickets, which is at most half the hardware queue's slots.
    ///
    /// It settles for fewer if other producers take the room, or if the queue stalls. A stalled
    /// queue may be waiting for one of those producers.
    pub(crate) fn reserve(&'static self, count: usize) -> Result<Reservation> {
        self.reserve_then(count, Ok)
    }

    /// For the hot path, where moving the lock's guard through a `Result` would stall the processor.
    #[inline(always)]
    pub(crate) fn reserve_then<T>(
        &'static self,
        count: usize,
        then: impl FnOnce(Reservation) -> Result<T>,
    ) -> Result<T> {
        self.hub.health.check()?;
        let mut state = lock(&self.state);
        if state.ledger.next() + count as u64 > state.room_until {
            state = self.wait_for_room(state, count as u64)?;
        }
        let submitter = THIS_THREAD.with(|it| std::ptr::from_ref(it).addr());
        let is_same_thread = std::mem::replace(&mut state.submitter, submitter) == submitter;
        if self.is_last_held(&state) {
            self.flush_held(&mut state, is_same_thread)?;
        }
        let first = state.ledger.next();
        let count = count.min((state.room_until - first) as usize);
        if self.kind.profiling {
            state.hardware().reset_stopwatches(first, count as u64)?;
        }
        then(Reservation {
            ring: self,
            state,
            first,
            count,
        })
    }

    /// Keeps a completion that the program holds from depending on what comes next.
    #[cold]
    fn flush_held(&self, state: &mut RingState, is_ours: bool) -> Result<()> {
        if is_ours {
            self.flush(state)?;
            // It will probably hold the next one too, and a signal on that launch saves a packet.
            state.ledger.flush_next();
            return Ok(());
        }
        // The other thread has only just unlocked the ring, and may be about to drop it.
        for _ in 0..MAX_YIELDS {
            if !state.ledger.needs_flush() || !self.is_last_held(state) {
                return Ok(());
            }
            std::thread::yield_now();
        }
        self.flush(state)
    }

    #[cold]
    fn wait_for_room<'a>(
        &'a self,
        mut state: MutexGuard<'a, RingState>,
        count: u64,
    ) -> Result<MutexGuard<'a, RingState>> {
        let (mut turn, mut stalled, first) = (None, false, state.ledger.next());
        loop {
            self.hub.health.check()?;
            if let Some(stop) = &state.stop {
                return Err(stop.failure.clone().into());
            }
            let (retired, next) = (self.retire(&mut state), state.ledger.next());
            let slots =
                state.hardware().writer.free_slots()? - u64::from(state.ledger.needs_flush());
            state.room_until = (retired + u64::from(self.kind.size)).min(next + slots / 2);
            let enough = if stalled || next != first { 1 } else { count };
            if next + enough <= state.room_until {
                return Ok(state);
            }
            let waits = retired < next && turn.is_some();
            let oldest = if waits {
                self.covering(&mut state, retired)?
            } else {
                None
            };
            let oldest = oldest.map(|flush| flush.signal.clone());
            drop(state);
            match oldest {
                Some(oldest) => {
                    oldest.sleep(MAX_SLEEP);
                    stalled = !oldest.has_fired();
                }
                None if turn.is_none() => turn = Some(lock(&self.turn)),
                // Everything has finished, and the GPU is about to move the read index.
                None => std::thread::yield_now(),
            }
            state = lock(&self.state);
        }
    }
}

impl Reservation {
    /// How many tickets were reserved: at least one.
    pub(crate) fn count(&self) -> usize {
        self.count
    }

    /// The ticket of the next packet to be pushed.
    #[inline]
    pub(crate) fn ticket(&self) -> Ticket {
        self.state.ledger.next()
    }

    /// Keeps `holdings` until the next packet has ended.
    pub(crate) fn hold(&mut self, holdings: Holdings) {
        let ticket = self.ticket();
        self.state.held.push_back((ticket, holdings));
    }

    /// Notes that the next packet may wait for the host, and for which of the program's signals.
    pub(crate) fn note_gate(&mut self, signals: impl IntoIterator<Item = Signal>) {
        let ticket = self.ticket();
        self.state.ledger.note_gate();
        self.state
            .gates
            .extend(signals.into_iter().map(|signal| (ticket, signal)));
    }

    /// Has the next launch carry a flush.
    pub(crate) fn flush_next(&mut self) {
        self.state.ledger.flush_next();
    }

    /// Makes sure that kernarg blocks have `size` bytes, and are aligned to it up to a page.
    #[inline(always)]
    pub(crate) fn fit_kernargs(&mut self, size: usize) -> Result<()> {
        if size > self.state.hardware().kernargs.stride() {
            return self.widen(size.next_power_of_two());
        }
        Ok(())
    }

    /// Zeroes the next packet's kernarg block, and returns its first `len` bytes.
    #[inline(always)]
    pub(crate) fn kernargs(&mut self, len: usize) -> &mut [u8] {
        let (ticket, kernargs) = (self.ticket(), &mut self.state.hardware().kernargs);
        // SAFETY: the length is within the block, and `reserve` has seen its last packet finish.
        unsafe { kernargs.block(ticket, len.min(kernargs.stride())) }
    }

    /// Where the GPU will read the next packet's kernarg block.
    #[inline]
    pub(crate) fn kernarg_address(&mut self) -> Address {
        let ticket = self.ticket();
        self.state.hardware().kernargs.address(ticket)
    }

    #[cold]
    fn widen(&mut self, stride: usize) -> Result<()> {
        let kernargs = &mut self.state.hardware().kernargs;
        let outgrown = std::mem::replace(kernargs, kernargs.with_stride(stride)?);
        self.hold(Box::new(|grave| grave.keep(outgrown)));
        self.state.order.acquire_next();
        Ok(())
    }

    /// Pushes a dispatch packet, setting its fences and barrier bit.
    ///
    /// # Safety
    ///
    /// The packet is within the reserved count and harmless to run, and what it names stays valid
    /// until it has ended.
    #[inline(always)]
    pub(crate) unsafe fn push_launch(&mut self, packet: Packet, hazard: Hazard) {
        let (ring, ticket, state) = (self.ring, self.ticket(), &mut *self.state);
        let flush = state.ledger.until_flush() == 0;
        if hazard.is_gated {
            state.ledger.note_gate();
            if std::mem::replace(&mut state.untracked_end, ticket + 1) != ticket {
                // This starts a run of launches with untracked memory, so flush what came before.
                // If there is no signal to be had, the first wait reports that.
                let _ = ring.append_flush(state);
            }
        }
        let (tickets, epoch) = (ticket..state.room_until, ring.hub.epoch());
        let (acquire, barrier) = state.order.admit(tickets, hazard, ring.overlaps(), epoch);
        // SAFETY: `reserve` has seen the block's last packet finish.
        let packet = unsafe { state.hardware().kernargs.publish(ticket, packet) };
        let packet = (packet.with_acquire(acquire).with_barrier_bit(barrier))
            .with_release(FenceScope::Agent);
        let flushing = || {
            packet
                .with_barrier_bit(true)
                .with_release(FenceScope::System)
        };
        // SAFETY: the caller vouches for the packet, and `reserve` for the room.
        unsafe {
            match (flush, ring.kind.profiling) {
                (false, false) => self.append(packet),
                (true, false) => self.push_signalled(flushing(), true),
                (_, true) => self.push_signalled(packet, flush),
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
        if self.ring.kind.profiling || self.ring.overlaps() {
            return 0;
        }
        let acquire = self.state.order.least_acquire();
        let in_order = |packet: &Packet| {
            (packet.with_barrier_bit(true).with_acquire(acquire)).with_release(FenceScope::Agent)
        };
        let run = packets
            .take(self.state.ledger.until_flush() as usize)
            .map(in_order);
        // SAFETY: the caller vouches for the packets, and `reserve` for the room.
        let count = unsafe { self.state.hardware().writer.extend(run) };
        self.state.ledger.issue(count);
        count as usize
    }

    /// Flushes the earlier tickets, as must be done before a packet that waits for something.
    pub(crate) fn flush_earlier(&mut self) -> Result<()> {
        self.ring.append_flush(&mut self.state)
    }

    /// The same, for when the reservation may yet be dropped.
    pub(crate) fn flush_now(&mut self) -> Result<()> {
        self.ring.flush(&mut self.state)
    }

    /// Submits a barrier packet that waits for `gate`, and keeps the lock and the other tickets. The
    /// reservation may then still be dropped.
    ///
    /// # Safety
    ///
    /// Nothing has been pushed, two tickets are reserved, and the earlier ones have been flushed.
    pub(crate) unsafe fn submit_gate(&mut self, gate: &Signal) -> Result<()> {
        // SAFETY: the caller's conditions include those.
        unsafe { self.push_wait(gate) };
        (self.first, self.count) = (self.ticket(), self.count - 1);
        Ok(self.state.hardware().writer.commit()?)
    }

    /// Gives a launch's ticket to a barrier packet that waits for `done`, and returns the launch for
    /// another queue to run.
    ///
    /// # Safety
    ///
    /// The packet is within the reserved count, and the earlier tickets have been flushed.
    pub(crate) unsafe fn push_stand_in(&mut self, launch: Packet, done: &Signal) -> Packet {
        let ticket = self.ticket();
        // SAFETY: `reserve` has seen the block's last packet finish, and the caller vouches for the rest.
        unsafe {
            let launch = self.state.hardware().kernargs.publish(ticket, launch);
            self.push_wait(done);
            launch
        }
    }

    /// # Safety
    ///
    /// As for [`Reservation::push_stand_in`].
    unsafe fn push_wait(&mut self, signal: &Signal) {
        let wait =
            Packet::barrier_and(&[signal]).expect("a barrier packet has room for one signal");
        let kept = signal.clone();
        self.note_gate([]);
        self.hold(Box::new(|grave| grave.keep(kept)));
        // SAFETY: the ring holds the signal, and the caller vouches for the room.
        unsafe { self.push_other(wait, true) };
    }

    /// Pushes a barrier or a packet of the program's own, with the barrier bit. With `flush` it
    /// gets a signal, but its fences are the caller's.
    ///
    /// # Safety
    ///
    /// As for [`Reservation::push_launch`].
    pub(crate) unsafe fn push_other(&mut self, packet: Packet, flush: bool) {
        let ticket = self.ticket();
        self.state.order.note_unknown(ticket);
        // SAFETY: the caller vouches for the packet.
        unsafe { self.push_signalled(packet.with_barrier_bit(true), flush) }
    }

    /// Pushes a packet that may need a completion signal.
    ///
    /// On a profiling queue the signal is a stopwatch, so a flush needs a barrier packet after it.
    /// Otherwise the packet's own signal is the flush. If there is no signal to be had for a flush,
    /// the first wait tries again, and can report the error.
    #[inline(never)]
    unsafe fn push_signalled(&mut self, packet: Packet, flush: bool) {
        let (ring, ticket) = (self.ring, self.ticket());
        let own = (flush && !ring.kind.profiling)
            .then(|| ring.hub.signals.take().ok())
            .flatten();
        let stopwatch = self
            .state
            .hardware()
            .stopwatch(ticket)
            .map(|it| it.as_raw());
        let signal = stopwatch.or(own.as_ref().map(|it| it.as_raw()));
        // SAFETY: our callers vouch for the packet, and the ring keeps either kind of signal.
        unsafe { self.append(packet.with_completion_signal(signal.unwrap_or_default())) };
        match own {
            Some(signal) => self.state.ledger.note_flush(signal),
            None if flush => drop(ring.append_flush(&mut self.state)),
            None => {}
        }
    }

    #[inline(always)]
    unsafe fn append(&mut self, packet: Packet) {
        // SAFETY: our callers vouch for the packet, and `reserve` for the room.
        unsafe { self.state.hardware().writer.append(packet) };
        self.state.ledger.issue(1);
    }

    /// Rings the doorbell for the packets pushed, of which there is at least one.
    #[inline(always)]
    pub(crate) fn commit(mut self) -> Result<Submitted> {
        let (ring, first, last) = (
            self.ring,
            self.first,
            self.ticket().previous().unwrap_or_default(),
        );
        ring.watch_if_unflushed(&self.state);
        let hardware = self.state.hardware();
        hardware.writer.commit()?;
        let ends = ring
            .kind
            .profiling
            .then(|| hardware.stopwatch(first).zip(hardware.stopwatch(last)));
        let stopwatches = ends
            .flatten()
            .map(|(first, last)| [first.clone(), last.clone()]);
        Ok(Submitted {
            ring,
            last,
            stopwatches,
        })
    }
}
