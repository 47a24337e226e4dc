//! Failing a ring, and stopping its hardware queue.

use std::collections::{HashSet, VecDeque};
use std::sync::{Arc, MutexGuard};

use super::progress::{Ring, RingState, Stop};
use crate::binding::{Address, Status};
use crate::common::lock;
use crate::launch::error::fault::Fault;
use crate::launch::sync::grave::{Grave, Holdings};
use crate::launch::sync::health::Failure;
use crate::launch::sync::signals::PooledSignal;
use crate::launch::track::ledger::{Borrower, Flush};
use crate::launch::track::ticket::Ticket;

/// What a packet holds, and its grave.
type Buried = (Holdings, Arc<Grave>);

/// The word of a dispatch packet that names its kernel.
const KERNEL_OBJECT: usize = 4;

impl Ring {
    /// ROCr has suspended the hardware queue, whose signals will never fire.
    pub(super) fn on_error(&'static self, status: Status) {
        let assertion = self
            .epilogue
            .take_assertion()
            .filter(|_| status == Status::EXCEPTION);
        let fault = match assertion {
            Some(message) => Fault::Assertion { message },
            None => Fault::Queue {
                status,
                lost: None,
                kernels: self.kernels_in_flight(),
            },
        };
        let failure = self.hub.health.failure(fault);
        if status == Status::MEMORY_FAULT {
            // The system's event follows, and says more. Nothing is freed after such a fault.
            failure.notice().dismiss();
            let mut state = lock(&self.state);
            std::mem::forget(self.fail(&mut state, Ticket::FIRST, failure));
            state
                .stop
                .iter_mut()
                .for_each(|stop| stop.is_memory_fault = true);
            return self.announce(Ticket::FIRST);
        }
        self.hub.events.run(move || {
            let mut state = lock(&self.state);
            if let Some(hardware) = &mut state.hardware {
                // SAFETY: the queue has reported an error, and the lock is held until it is failed.
                unsafe { hardware.inactivate() };
            }
            self.stop(state, Ticket::FIRST, failure);
        });
    }

    /// Fails the tickets from `barrier` on, which waits for work that has failed.
    pub(crate) fn stop_at(&'static self, barrier: Ticket, failure: Failure) {
        // After a fault that ends all work, ROCr must be left alone.
        if self.hub.health.may_free() {
            self.stop(lock(&self.state), barrier, failure);
        }
    }

    /// The GPU has stopped, or cannot get past `first`.
    fn stop(&'static self, mut state: MutexGuard<'_, RingState>, first: Ticket, failure: Failure) {
        let (lost, holdings) = self.fail(&mut state, first, failure);
        let last = state.ledger.live_end().previous();
        drop(state);
        for flush in &lost {
            match flush.borrower {
                // The engine is shared, and must go on. Those copies run, and then fail. Work that
                // has not failed may still be using what they write.
                Some(Borrower::Copies) => {
                    let signal = flush.signal.clone();
                    match flush.end.previous().and_then(|last| self.grave(last)) {
                        Some(grave) => grave.then(move || signal.fire()),
                        None => signal.fire(),
                    }
                }
                Some(Borrower::Queues) | None => flush.signal.cancel(),
            }
        }
        if let Some(grave) = self.grave(first) {
            grave.keep(lost);
        }
        holdings
            .into_iter()
            .for_each(|(holdings, grave)| holdings(&grave));
        self.announce(first);
        // The packets before a barrier still run.
        match last {
            Some(last) => {
                self.hub
                    .waiters
                    .add(self.source(), last, |_| self.tear_down());
                self.watch(last);
            }
            None => self.tear_down(),
        }
    }

    /// Refuses further packets, and fails those from `first` on. The first failure stays. Returns
    /// the flushes that will never fire, and what packets hold.
    fn fail(
        &self,
        state: &mut RingState,
        first: Ticket,
        failure: Failure,
    ) -> (VecDeque<Flush<PooledSignal>>, Vec<Buried>) {
        self.retire(state);
        state.room_until = Ticket::FIRST;
        let mut holdings = Vec::new();
        if state.stop.is_none() {
            let open = Grave::new(self.hub.events);
            let (mut last, mut graves) = (
                Arc::clone(&open),
                vec![(Ticket::FIRST, Arc::downgrade(&open))],
            );
            for (ticket, held) in std::mem::take(&mut state.held) {
                let grave = Grave::new(self.hub.events);
                std::mem::replace(&mut last, Arc::clone(&grave)).keep(Arc::clone(&grave));
                graves.push((ticket, Arc::downgrade(&grave)));
                holdings.push((held, grave));
            }
            state.stop = Some(Stop {
                failure,
                open: Some(open),
                graves,
                is_memory_fault: false,
            });
        }
        (state.ledger.fail_from(first), holdings)
    }

    /// Gives the driver's queue back, unless packets that have not failed may still be running.
    fn tear_down(&self) {
        let state = &mut *lock(&self.state);
        self.retire(state);
        let (Some(stop), Some(hardware), false) =
            (&mut state.stop, &mut state.hardware, state.ledger.is_busy())
        else {
            return;
        };
        // SAFETY: the queue has reported an error, or waits at a barrier, and takes no more packets.
        if !stop.is_memory_fault && unsafe { hardware.inactivate() } {
            stop.open = None;
        }
    }

    /// What keeps the memory of a failed ticket, unless the GPU can no longer touch it.
    pub(crate) fn grave(&self, ticket: Ticket) -> Option<Arc<Grave>> {
        let state = lock(&self.state);
        let graves = &state.stop.as_ref()?.graves;
        graves[graves.partition_point(|it| it.0 <= ticket) - 1]
            .1
            .upgrade()
    }

    /// The names of the kernels that may not have finished, oldest first and each once. They are
    /// read back from the hardware queue, so that a launch notes nothing.
    pub(super) fn kernels_in_flight(&self) -> Vec<String> {
        let mut guard = lock(&self.state);
        let state = &mut *guard;
        let unfinished = self.retire(state);
        let unfinished = (state.ledger.next() - unfinished) as usize;
        let Some(writer) = state.hardware.as_ref().map(|it| &it.writer) else {
            return Vec::new();
        };
        // A GPU may move the read index when a packet starts. In order, only that one still runs.
        let read = writer.read_index().ok().filter(|_| !self.overlaps());
        let oldest = read.unwrap_or(0).saturating_sub(1);
        let packets = writer.recent().take_while(|&(index, _)| index >= oldest);
        let bodies = packets.map(|(_, packet)| bytemuck::cast::<_, [u64; 8]>(packet.to_bytes()));
        // A flush has an empty body, and no ticket.
        let tickets = bodies
            .filter(|words| words[1..7] != [0; 6])
            .take(unfinished);
        let mut objects = Vec::from_iter(tickets.map(|words| Address::new(words[KERNEL_OBJECT])));
        drop(guard);
        let mut seen = HashSet::new();
        objects.reverse();
        objects.retain(|&object| seen.insert(object));
        let name = |object| self.hub.kernel_names.of(object);
        objects.into_iter().filter_map(name).collect()
    }

    /// Whether a memory fault could be this ring's.
    pub(super) fn may_fault(&self) -> bool {
        let state = &mut *lock(&self.state);
        self.retire(state);
        // A queue can report the fault before the system does.
        state.ledger.is_busy() || state.stop.as_ref().is_some_and(|stop| stop.is_memory_fault)
    }
}
