//! A native queue, and which of its packets have finished.
//!
//! Every launch and barrier has a *ticket*: its number on the queue, counted from 0. Most packets
//! carry no completion signal. A *flush* is a completion signal on a packet with the barrier bit
//! and a system-scope release. When it fires, every ticket so far has finished and its writes are
//! visible everywhere: the flush *covers* those tickets. It is either on a ticket's own packet, or
//! on an empty barrier packet that has no ticket.
//!
//! Two rules keep a flush from being held up:
//!
//! - The native queue keeps a slot free after each ticket, so adding a flush never waits for room.
//! - A flush goes before each packet that waits for something, so only launches lie between a
//!   ticket and its flush. One also goes before a run of launches that use untracked memory,
//!   through which a kernel could wait for the host.

use std::collections::VecDeque;
use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};

use super::kernargs::Kernargs;
use super::native::{Cursor, NativeQueue};
use super::order::Order;
use super::{Packet, Reservation, note_outside_write};
use crate::process::{self, lock};
use crate::service::Services;
use crate::sync::{Deadline, Event, Fence, Stopwatch, announce};
use crate::{Agent, Fault, Result};

const MEMORY_FAULT: u32 = hsa_sys::HSA_STATUS_ERROR_MEMORY_FAULT.0;

pub(crate) struct Ring {
    pub(crate) native: NativeQueue,
    pub(crate) gpu: Agent,
    pub(crate) services: Services,
    /// How many tickets can be unfinished at once.
    pub(super) size: u32,
    pub(super) profiling: bool,
    /// Changes only when a new `Queue` takes the ring.
    overlaps: AtomicBool,
    /// Packets with a lower ticket have finished. Stored under the lock.
    retired: AtomicU64,
    /// What `retired` was when the program last waited or polled. Stored under the lock.
    observed: AtomicU64,
    /// Never held while waiting.
    state: Mutex<State>,
    /// Lets only one producer at a time wait for room. Otherwise each flush would wake them all.
    turn: Mutex<()>,
}

pub(super) struct State {
    pub(super) next_ticket: u64,
    /// Tickets below this have a kernarg block, a slot, and a slot for their flush.
    room_until: u64,
    /// The ticket of the next launch to carry a flush, unless another flush is added first.
    pub(super) flush_at: u64,
    /// Tickets below this have a flush.
    flushed: u64,
    /// The flushes that have yet to fire, each with the first ticket that it does not cover.
    flushes: VecDeque<(u64, Event)>,
    /// The first ticket that will never finish, and why.
    failure: Option<(u64, Fault)>,
    /// One more than the ticket of the last launch to use untracked memory.
    pub(super) untracked_end: u64,
    pub(super) cursor: Cursor,
    pub(super) order: Order,
    pub(super) kernargs: Kernargs,
    /// On a profiling queue, the completion signals of the last `size` tickets.
    pub(super) stopwatches: Box<[Stopwatch]>,
    /// Values that packets use. Each is dropped, under the lock, once the tickets below its number
    /// have finished.
    pub(super) held: VecDeque<(u64, Box<dyn Send>)>,
}

impl Ring {
    /// `size` is a power of two. `create` runs last, since a native queue cannot be given back.
    pub(super) fn new(
        gpu: Agent,
        size: u32,
        profiling: bool,
        create: impl FnOnce() -> Result<NativeQueue>,
    ) -> Result<Self> {
        let stopwatches = (0..size).filter(|_| profiling).map(|_| Stopwatch::new(gpu));
        let state = State {
            next_ticket: 0,
            room_until: 0,
            flush_at: 0,
            flushed: 0,
            flushes: VecDeque::with_capacity(32),
            failure: None,
            untracked_end: 0,
            cursor: Cursor::default(),
            order: Order::default(),
            kernargs: Kernargs::new(gpu, size as usize, Kernargs::FIRST_STRIDE)?,
            stopwatches: stopwatches.collect::<Result<_>>()?,
            held: VecDeque::new(),
        };
        Ok(Self {
            native: create()?,
            gpu,
            services: Services::default(),
            size,
            profiling,
            overlaps: AtomicBool::new(false),
            retired: AtomicU64::new(0),
            observed: AtomicU64::new(0),
            state: Mutex::new(state),
            turn: Mutex::new(()),
        })
    }

    /// Prepares an idle ring for a new `Queue`.
    pub(super) fn reset(&self, overlap: bool) {
        self.services.reset(self);
        let mut state = lock(&self.state);
        self.overlaps.store(overlap, Ordering::Relaxed);
        state.order = Order::default();
        state.flush_at = state.next_ticket;
    }

    /// Whether launches drop the barrier bit where they can.
    #[inline]
    pub(crate) fn overlaps(&self) -> bool {
        self.overlaps.load(Ordering::Relaxed)
    }

    /// The most tickets that one reservation can have. That is the queue's size, except on the
    /// largest queue, whose native queue cannot be twice as large.
    pub(crate) fn batch_limit(&self) -> usize {
        self.native.size as usize / 2
    }

    /// Waits for room for `count` tickets, which is at most [`Ring::batch_limit`].
    ///
    /// It settles for fewer if other producers take the room, or if the queue stalls. A stalled
    /// queue may be waiting for one of those producers.
    #[inline(always)]
    pub(crate) fn reserve(&'static self, count: usize) -> Result<Reservation> {
        process::check_healthy()?;
        let mut state = lock(&self.state);
        if state.next_ticket + count as u64 > state.room_until {
            state = self.wait_for_room(state, count as u64)?;
        }
        let room = (state.room_until - state.next_ticket) as usize;
        Reservation::new(self, state, count.min(room))
    }

    #[cold]
    fn wait_for_room<'a>(
        &'a self,
        mut state: MutexGuard<'a, State>,
        count: u64,
    ) -> Result<MutexGuard<'a, State>> {
        let (mut turn, mut stalled, first) = (None, false, state.next_ticket);
        loop {
            process::check_healthy()?;
            if let Some((_, fault)) = state.failure {
                return Err(fault.into());
            }
            let (retired, next) = (self.retire(&mut state), state.next_ticket);
            let slots = self.native.free_slots(&state.cursor)? - u64::from(state.flushed < next);
            state.room_until = (retired + u64::from(self.size)).min(next + slots / 2);
            let enough = if stalled || next != first { 1 } else { count };
            if next + enough <= state.room_until {
                return Ok(state);
            }
            let waits = retired < next && turn.is_some();
            let oldest = waits.then(|| self.covering_flush(&mut state, retired));
            drop(state);
            match oldest {
                Some(oldest) => {
                    let oldest = oldest?;
                    oldest.sleep(Deadline::NEVER.next_sleep()?)?;
                    stalled = !oldest.has_fired();
                }
                None if turn.is_none() => turn = Some(lock(&self.turn)),
                // Everything has finished, and the GPU is about to move the read index.
                None => std::thread::yield_now(),
            }
            state = lock(&self.state);
        }
    }

    /// Drops what finished packets held. Returns the first ticket not known to have finished.
    fn retire(&self, state: &mut State) -> u64 {
        let mut retired = self.retired.load(Ordering::Relaxed);
        while let Some((end, event)) = state.flushes.front()
            && event.has_fired()
        {
            retired = *end;
            state.flushes.pop_front();
        }
        while state.held.front().is_some_and(|(end, _)| *end <= retired) {
            state.held.pop_front();
        }
        self.retired.store(retired, Ordering::Release);
        retired
    }

    /// Notes that the packet just appended completes `event`, and covers all tickets so far.
    pub(super) fn note_flush(&self, state: &mut State, event: Event) {
        state.flushed = state.next_ticket;
        state.flushes.push_back((state.flushed, event));
        // Often enough that a full queue is refilled before it drains, and a wait for an early
        // launch does not last until the end of a long run.
        state.flush_at = state.flushed + u64::from(self.size / 8).max(32) - 1;
    }

    /// Appends a flush in a barrier packet, if any ticket lacks one. The caller rings the doorbell.
    pub(super) fn append_flush(&self, state: &mut State) -> Result<()> {
        if state.flushed < state.next_ticket {
            let event = Event::new()?;
            let packet = Packet::FLUSH.completing(event.as_raw());
            // SAFETY: the last ticket reserved this slot, and the ring keeps the event.
            unsafe { self.native.append(&mut state.cursor, packet) };
            self.note_flush(state, event);
        }
        Ok(())
    }

    /// The first flush that covers an unfinished ticket. One is added if there is none.
    fn covering_flush(&self, state: &mut State, ticket: u64) -> Result<Event> {
        if ticket >= state.flushed {
            self.append_flush(state)?;
            self.native.commit(&mut state.cursor)?;
        }
        let index = state.flushes.partition_point(|(end, _)| *end <= ticket);
        Ok(state.flushes[index].1.clone())
    }

    fn check(&self, state: &mut State, ticket: u64) -> Result<bool, Fault> {
        if ticket < self.retire(state) {
            return Ok(true);
        }
        let failure = state.failure.filter(|(first, _)| ticket >= *first);
        // A queue can report a memory fault too, but without the address.
        (process::fault().or(failure.map(|(_, fault)| fault))).map_or(Ok(false), Err)
    }

    /// See [`Fence::status`].
    #[inline]
    pub(crate) fn status(&self, ticket: u64) -> Result<bool, Fault> {
        if ticket < self.retired.load(Ordering::Acquire) {
            return Ok(true);
        }
        self.check(&mut lock(&self.state), ticket)
    }

    /// See [`Fence::event`].
    pub(crate) fn event(&self, ticket: u64) -> Result<Option<Event>> {
        if ticket < self.retired.load(Ordering::Acquire) {
            return Ok(None);
        }
        let mut state = lock(&self.state);
        match self.check(&mut state, ticket)? {
            true => Ok(None),
            false => self.covering_flush(&mut state, ticket).map(Some),
        }
    }

    /// See [`Fence::poll`].
    pub(crate) fn poll(&self, ticket: u64) -> Result<bool> {
        if ticket < self.observed.load(Ordering::Acquire) {
            return Ok(true);
        }
        let mut state = lock(&self.state);
        if !self.check(&mut state, ticket)? {
            return self.covering_flush(&mut state, ticket).map(|_| false);
        }
        let retired = self.retired.load(Ordering::Relaxed);
        note_outside_write();
        self.observed.store(retired, Ordering::Release);
        // A program that has drained the queue often waits for its next launch too. A signal on
        // that launch saves a packet.
        if retired == state.next_ticket {
            state.flush_at = retired;
        }
        Ok(true)
    }

    pub(crate) fn last_ticket(&self) -> Option<u64> {
        lock(&self.state).next_ticket.checked_sub(1)
    }

    /// The last packet. When it has finished, so have all the others.
    pub(super) fn last(&'static self) -> Option<Fence> {
        let ticket = self.last_ticket()?;
        Some(Fence::Packet { ring: self, ticket })
    }

    /// Whether the ring works and has packets that are not known to have finished.
    pub(super) fn is_busy(&self) -> bool {
        let mut state = lock(&self.state);
        state.failure.is_none() && self.retire(&mut state) < state.next_ticket
    }

    /// Whether a memory fault could be this ring's. Packets before a failed barrier still run.
    pub(super) fn may_fault(&self) -> bool {
        let mut state = lock(&self.state);
        let end = match state.failure {
            // A queue can report the fault before the system does.
            Some((_, Fault::Queue { status, .. })) if status.code() == MEMORY_FAULT => return true,
            Some((first, _)) => first,
            None => state.next_ticket,
        };
        self.retire(&mut state) < end
    }

    pub(super) fn has_failed(&self) -> bool {
        lock(&self.state).failure.is_some()
    }

    /// Refuses further packets, and fails those from `ticket` on. The first fault stays.
    pub(crate) fn stop_at(&'static self, ticket: u64, fault: Fault) {
        let mut state = lock(&self.state);
        let (first, _) = state.failure.get_or_insert((ticket, fault));
        *first = ticket.min(*first);
        state.room_until = 0;
        drop(state);
        announce(Fence::Packet { ring: self, ticket });
    }
}

impl fmt::Debug for Ring {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ring")
            .field("raw", &self.native.as_raw())
            .field("gpu", &self.gpu)
            .field("size", &self.size)
            .field("in_device_memory", &self.native.in_device_memory)
            .finish_non_exhaustive()
    }
}
