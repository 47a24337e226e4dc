//! A native queue, with what its packets need until they have finished.
//!
//! Every packet has a ticket, counted from 0, and carries the barrier bit, so packets finish in
//! ticket order. Each slot has a completion signal and an argument block that are used again.

use std::collections::VecDeque;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};

use super::Packet;
use super::native::NativeQueue;
use crate::memory::Allocation;
use crate::process::{self, lock};
use crate::sync::{Deadline, Event, Fence, Timing};
use crate::{Agent, Completion, Fault, MemoryFlags, Result, Signal};

/// The size of an argument block, until a kernel needs more.
const FIRST_STRIDE: usize = 512;

pub(crate) struct Ring {
    pub(crate) native: NativeQueue,
    pub(crate) gpu: Agent,
    pub(super) profiling: bool,
    /// Packets with a lower ticket have finished. Stored under the lock.
    retired: AtomicU64,
    /// Never held while waiting.
    state: Mutex<State>,
    /// Lets one producer at a time wait for room: each finished packet would wake them all.
    turn: Mutex<()>,
}

struct State {
    next_ticket: u64,
    /// Tickets below this have a slot that neither we nor the GPU still use.
    room_until: u64,
    fault: Option<Fault>,
    slots: Box<[Slot]>,
    /// Events that were still held elsewhere when their slot came round again.
    displaced: VecDeque<Event>,
    /// One block of `stride` bytes for each slot.
    arguments: Allocation,
    stride: usize,
    /// Smaller blocks of earlier times, each with the ticket of the first packet not to use them.
    outgrown: Vec<(u64, Allocation)>,
}

struct Slot {
    event: Event,
    /// Whether the event was cloned, so that it cannot simply be armed again.
    lent: bool,
    held: Vec<Held>,
}

/// What a barrier packet waits for, kept alive until it has passed.
#[derive(Debug)]
pub(super) enum Held {
    Signal(Signal),
    Event(Event),
}

/// The right to fill the next slot. Dropping it leaves the queue as it was.
pub(crate) struct Reservation {
    ring: &'static Ring,
    state: MutexGuard<'static, State>,
}

impl Slot {
    fn lend(&mut self) -> Event {
        self.lent = true;
        self.event.clone()
    }
}

impl State {
    #[inline]
    fn index(&self, ticket: u64) -> usize {
        ticket as usize & (self.slots.len() - 1)
    }

    #[inline]
    fn slot(&mut self, ticket: u64) -> &mut Slot {
        &mut self.slots[self.index(ticket)]
    }

    /// Gives the next slot, whose event was lent, one that nobody else holds. Arming a held event
    /// would make its holders wait for a later packet, which might be waiting for them.
    fn replace_event(&mut self) -> Result<()> {
        let index = self.index(self.next_ticket);
        if !self.slots[index].event.try_recycle() {
            let unused = self.displaced.iter_mut().position(Event::try_recycle);
            let unused = unused.and_then(|position| self.displaced.remove(position));
            let event = unused.map_or_else(Event::new, Ok)?;
            if self.displaced.len() == self.slots.len() {
                self.displaced.pop_front();
            }
            let held = std::mem::replace(&mut self.slots[index].event, event);
            self.displaced.push_back(held);
        }
        self.slots[index].lent = false;
        Ok(())
    }
}

fn allocate_arguments(gpu: Agent, slots: usize, stride: usize) -> Result<Allocation> {
    let pool = gpu.host_pool_with(MemoryFlags::KERNARG)?;
    let mut memory = Allocation::new(pool, slots.saturating_mul(stride))?;
    memory.allow(gpu)?;
    Ok(memory)
}

impl Ring {
    /// `size` is a power of two. `create` runs last, since a native queue cannot be given back.
    pub(super) fn new(
        gpu: Agent,
        size: usize,
        profiling: bool,
        create: impl FnOnce() -> Result<NativeQueue>,
    ) -> Result<Self> {
        let slot = |event| Slot {
            event,
            lent: false,
            held: Vec::new(),
        };
        let state = State {
            next_ticket: 0,
            room_until: 0,
            fault: None,
            slots: (0..size)
                .map(|_| Event::new().map(slot))
                .collect::<Result<_>>()?,
            displaced: VecDeque::new(),
            arguments: allocate_arguments(gpu, size, FIRST_STRIDE)?,
            stride: FIRST_STRIDE,
            outgrown: Vec::new(),
        };
        Ok(Self {
            native: create()?,
            gpu,
            profiling,
            retired: AtomicU64::new(0),
            state: Mutex::new(state),
            turn: Mutex::new(()),
        })
    }

    /// Waits for a free slot.
    #[inline]
    pub(crate) fn reserve(&'static self) -> Result<Reservation> {
        process::check_healthy()?;
        let mut state = lock(&self.state);
        if state.next_ticket >= state.room_until {
            state = self.wait_for_room(state)?;
        }
        let ticket = state.next_ticket;
        if state.slot(ticket).lent {
            state.replace_event()?;
        }
        Ok(Reservation { ring: self, state })
    }

    #[cold]
    fn wait_for_room<'a>(
        &'a self,
        mut state: MutexGuard<'a, State>,
    ) -> Result<MutexGuard<'a, State>> {
        let mut turn = None;
        loop {
            process::check_healthy()?;
            if let Some(fault) = state.fault {
                return Err(fault.into());
            }
            let retired = self.retire(&mut state);
            let size = state.slots.len() as u64;
            state.room_until = retired.min(self.native.read_index()?) + size;
            if state.next_ticket < state.room_until {
                return Ok(state);
            }
            let full = state.next_ticket - retired == size;
            let oldest = (full && turn.is_some()).then(|| state.slot(retired).lend());
            drop(state);
            match oldest {
                Some(oldest) => oldest.wait(Deadline::NEVER)?,
                None if turn.is_none() => turn = Some(lock(&self.turn)),
                // The packet has finished, and the GPU is about to move the read index.
                None => std::thread::yield_now(),
            }
            state = lock(&self.state);
        }
    }

    /// Lets go of what finished packets held. Returns the ticket of the first unfinished one.
    fn retire(&self, state: &mut State) -> u64 {
        let mut retired = self.retired.load(Ordering::Relaxed);
        while retired < state.next_ticket {
            let slot = state.slot(retired);
            if !slot.event.has_fired() {
                break;
            }
            if !slot.lent {
                slot.event.rearm();
            }
            slot.held.clear();
            retired += 1;
        }
        state.outgrown.retain(|(end, _)| *end > retired);
        self.retired.store(retired, Ordering::Release);
        retired
    }

    /// The event of a packet, unless it has finished.
    #[inline]
    pub(crate) fn pending(&self, ticket: u64) -> Option<Event> {
        if ticket < self.retired.load(Ordering::Acquire) {
            return None;
        }
        let mut state = lock(&self.state);
        (ticket >= self.retire(&mut state)).then(|| state.slot(ticket).lend())
    }

    pub(super) fn last_ticket(&self) -> Option<u64> {
        lock(&self.state).next_ticket.checked_sub(1)
    }

    /// Whether the ring works and has nothing to do.
    pub(super) fn is_idle(&self) -> bool {
        let mut state = lock(&self.state);
        state.fault.is_none() && self.retire(&mut state) == state.next_ticket
    }

    /// Whether the ring works and has unfinished packets.
    pub(super) fn is_busy(&self) -> bool {
        let mut state = lock(&self.state);
        state.fault.is_none() && self.retire(&mut state) < state.next_ticket
    }

    /// Refuses further packets, as those from `ticket` on will never run. Returns their events.
    pub(crate) fn stop_at(&self, ticket: u64, fault: Fault) -> Vec<Event> {
        let mut state = lock(&self.state);
        state.fault.get_or_insert(fault);
        state.room_until = 0;
        let unfinished = ticket.max(self.retire(&mut state))..state.next_ticket;
        unfinished.map(|ticket| state.slot(ticket).lend()).collect()
    }
}

impl fmt::Debug for Ring {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ring")
            .field("raw", &self.native.as_raw())
            .field("gpu", &self.gpu)
            .field("size", &self.native.size)
            .field("in_device_memory", &self.native.in_device_memory)
            .finish_non_exhaustive()
    }
}

impl Reservation {
    #[inline]
    pub(crate) fn ticket(&self) -> u64 {
        self.state.next_ticket
    }

    pub(super) fn hold(&mut self, held: Held) {
        let ticket = self.ticket();
        self.state.slot(ticket).held.push(held);
    }

    /// The slot's argument block, zeroed. It is aligned to `align`, a power of two up to a page.
    #[inline]
    pub(crate) fn arguments(&mut self, size: usize, align: usize) -> Result<&mut [u8]> {
        if size.max(align) > self.state.stride {
            self.widen(size.max(align).next_power_of_two())?;
        }
        let state = &*self.state;
        let address = state.arguments.place.host + state.index(state.next_ticket) * state.stride;
        let block = std::ptr::with_exposed_provenance_mut::<u8>(address);
        // SAFETY: the block is in the allocation, its last packet has finished, and we hold the lock.
        unsafe {
            block.write_bytes(0, size);
            Ok(std::slice::from_raw_parts_mut(block, size))
        }
    }

    #[cold]
    fn widen(&mut self, stride: usize) -> Result<()> {
        let wider = allocate_arguments(self.ring.gpu, self.state.slots.len(), stride)?;
        let old = std::mem::replace(&mut self.state.arguments, wider);
        self.state.stride = stride;
        let end = self.ticket();
        self.state.outgrown.push((end, old));
        Ok(())
    }

    /// # Safety
    ///
    /// The packet is harmless to run, and what it names stays valid until it has finished.
    #[inline(always)]
    pub(crate) unsafe fn publish(mut self, packet: Packet) -> Result<Completion> {
        let (ring, ticket) = (self.ring, self.ticket());
        self.state.next_ticket += 1;
        let slot = self.state.slot(ticket);
        // SAFETY: we hold the lock, `reserve` found room, and the slot keeps its signal.
        unsafe {
            ring.native
                .publish(ticket, packet.finish(slot.event.as_raw()))
        }?;
        let timing = match ring.profiling {
            true => Timing::Packet(ring.gpu, slot.lend()),
            false => Timing::Off,
        };
        Ok(Completion::new(
            Some(Fence::Packet { ring, ticket }),
            timing,
        ))
    }
}
