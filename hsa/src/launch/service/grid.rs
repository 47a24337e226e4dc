//! What `grid.sync()` needs of the host: a counter, and the GPU to itself.
//!
//! Two grids that ran at once could each hold a part of the GPU, and wait for the rest. So they take
//! turns in the GPU's shared queue, as HIP's do. An error in that queue aborts the process. A kernel
//! therefore runs there only if it needs the hardware's barrier, which no other queue has. Any other
//! stays on its own queue, while a barrier packet holds its place.

use std::cell::Cell;
use std::sync::atomic::Ordering;

use crate::binding::{Address, Agent, Packet, RuntimeError, Signal};
use crate::launch::context::Context;
use crate::launch::error::launch::LaunchProblem;
use crate::launch::error::{Error, Result};
use crate::launch::memory::buffer::Buffer;
use crate::launch::ring::progress::Ring;
use crate::launch::ring::reservation::Reservation;
use crate::launch::shared_queue::SharedQueue;
use crate::launch::shared_queue::barrier_setup::GROUPS_OFFSET;
use crate::launch::track::order::Hazard;
use crate::launch::track::ticket::Ticket;
use crate::launch::track::usage::Tracked;
use crate::launch::work::item::{Work, after_all};

/// The device library's record of a launch, in a cache line. For one GPU, all of it starts as zero
/// but the number of work-groups.
type Record = [u32; 16];
const GROUPS: usize = GROUPS_OFFSET / 4;

/// No grid has more work-groups than the GPU holds waves, and the barrier counts in 16 bits.
pub(crate) fn max_groups(gpu: Agent) -> Result<u32> {
    Ok((gpu.compute_units()? * gpu.max_waves_per_compute_unit()?).min(u16::MAX.into()))
}

/// One queue's records, one for each number of work-groups. A barrier that has passed leaves its
/// counter ready for the next, so the host never writes them again.
pub(super) struct Records(Buffer<Record>);

impl Records {
    pub(super) fn new(gpu: Agent) -> Result<Self> {
        let record = |groups| std::array::from_fn(|word| if word == GROUPS { groups } else { 0 });
        gpu.upload(&Vec::from_iter((0..=max_groups(gpu)?).map(record)))
            .map(Self)
    }

    pub(super) fn address(&self, groups: u64) -> Result<Address> {
        let groups = groups as usize;
        Ok(self.0.slice(groups..=groups)?.address())
    }
}

/// A cooperative launch that is being submitted. Dropping it asks for its turn, so the ring must not
/// be locked then.
pub(crate) struct Turn {
    ring: &'static Ring,
    shared: &'static SharedQueue,
    /// What the ring waits for: the turn, or the end of a kernel that runs in the shared queue.
    gate: Signal,
    place: Place,
    /// The launch's ticket and packet, once it has been pushed.
    launch: Cell<Option<(Ticket, Packet)>>,
}

enum Place {
    /// On its own ring, straight behind its gate. Clearing `held` ends the turn.
    Own { held: Signal },
    /// In the shared queue, after this packet.
    Shared { setup: Packet },
}

impl Turn {
    /// `hardware_barrier` is the launch's record, if it needs that barrier.
    pub(super) fn new(
        ring: &'static Ring,
        kernel: &str,
        hardware_barrier: Option<Address>,
    ) -> Result<Self> {
        let refuse = |error| match error {
            Error::Runtime(RuntimeError::Call { .. }) => {
                Error::launch(kernel, LaunchProblem::NotCooperative)
            }
            other => other,
        };
        let shared = Context::get()?
            .shared_queue(ring.kind.gpu)
            .map_err(refuse)?;
        let gate = Signal::without_interrupt(1)?;
        let place = match hardware_barrier {
            Some(record) => Place::Shared {
                setup: shared.setup(record)?,
            },
            None => Place::Own {
                held: Signal::without_interrupt(1)?,
            },
        };
        Ok(Self {
            ring,
            shared,
            gate,
            place,
            launch: Cell::new(None),
        })
    }

    /// Reserves the launch's ticket, for [`Turn::push`].
    ///
    /// The ring stays locked from the gate to the kernel. A packet between them would run during the
    /// turn, and could wait for a launch whose turn comes later.
    pub(crate) fn reserve(&self) -> Result<Reservation> {
        let has_gate = matches!(self.place, Place::Own { .. });
        let count = 1 + usize::from(has_gate);
        let mut slot = loop {
            let slot = self.ring.reserve(count)?;
            if slot.count() == count {
                break slot;
            }
        };
        slot.flush_now()?;
        if has_gate {
            // SAFETY: the reservation is new, has both tickets, and has been flushed.
            unsafe { slot.submit_gate(&self.gate) }?;
        }
        Ok(slot)
    }

    /// Pushes the launch, or a barrier packet that stands for it.
    ///
    /// # Safety
    ///
    /// As for [`Reservation::push_launch`].
    pub(crate) unsafe fn push(
        &self,
        slot: &mut Reservation,
        mut packet: Packet,
        mut hazard: Hazard,
    ) {
        let ticket = slot.ticket();
        // SAFETY: the caller vouches for the launch, and its ticket ends only when it has.
        unsafe {
            if let Place::Own { .. } = self.place {
                hazard.after = hazard.after.max(ticket);
                slot.flush_next();
                slot.push_launch(packet, hazard);
            } else {
                packet = slot.push_stand_in(packet, &self.gate);
            }
        }
        self.launch.set(Some((ticket, packet)));
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let (ring, shared, gate) = (self.ring, self.shared, self.gate.clone());
        match (&self.place, self.launch.get()) {
            (Place::Shared { .. }, None) => {}
            (&Place::Shared { setup }, Some((ticket, launch))) => {
                submit_before(
                    ring,
                    ticket,
                    shared,
                    [setup, launch.completing(&gate)],
                    None,
                );
            }
            (Place::Own { .. }, None) => drop(gate.store(0, Ordering::Release)),
            (Place::Own { held }, Some((ticket, _))) => {
                let first = ticket.previous().expect("the gate came before it");
                let (held, wait) = (held.clone(), Packet::barrier_and(&[held]));
                let wait = wait.expect("a barrier packet has room for one signal");
                let packets = [Packet::MARKER.completing(&gate), wait.completing(&held)];
                submit_before(ring, first, shared, packets, Some([gate, held.clone()]));
                let end_turn = move || drop(held.store(0, Ordering::Release));
                after_all(&[Work::packet(ring, ticket)], end_turn);
            }
        }
    }
}

/// Gives the shared queue the packets that open the ring's gate at `ticket`, once the ring has come
/// that far. If it fails before, they never run.
fn submit_before(
    ring: &'static Ring,
    ticket: Ticket,
    shared: &'static SharedQueue,
    packets: [Packet; 2],
    signals: Option<[Signal; 2]>,
) {
    let submit = move || {
        signals.into_iter().for_each(|signals| shared.keep(signals));
        // SAFETY: whoever launched vouched for the kernel. The ring keeps what that uses until the
        // gate has opened, and the shared queue keeps the other signals.
        let submit = move || unsafe { shared.submit(packets) };
        let attempt = move || !ring.hub.health.may_free() || submit().unwrap_or(true);
        if !attempt() {
            ring.hub.events.poll(attempt);
        }
    };
    match ticket.previous().map(|last| Work::packet(ring, last)) {
        Some(earlier) if !earlier.has_succeeded() => earlier.on_end(move |_, outcome| {
            if outcome.is_ok() {
                submit();
            }
        }),
        _ => submit(),
    }
}
