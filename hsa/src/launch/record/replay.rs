//! Submitting a recording.

use std::ops::Range;

use super::kept::sealed::Resource;
use super::recording::Recording;
use super::step::{Encoded, KeptUses, Resolved, Step, make_resident};
use super::summary::Summary;
use crate::binding::{Address, Signal};
use crate::launch::dispatch::loans::lend;
use crate::launch::dispatch::untracked::reaches_host;
use crate::launch::dispatch::uses::{order_after_other_work, track};
use crate::launch::error::Result;
use crate::launch::error::launch::LaunchProblem;
use crate::launch::queue::Queue;
use crate::launch::ring::reservation::Submitted;
use crate::launch::service::grid::Turn;
use crate::launch::service::provide::Provision;
use crate::launch::sync::checker::Checker;
use crate::launch::track::order::Hazard;
use crate::launch::track::ticket::Ticket;
use crate::launch::work::completion::Completion;
use crate::launch::work::usage::Usage;

/// # Recording
impl Queue {
    /// Submits a recording's launches as if one by one, but rings the doorbell only once.
    ///
    /// Any queue of their GPU can replay them. The completion covers everything recorded, and its
    /// timestamps span all the launches.
    ///
    /// This blocks until the queue has room for the whole recording. It submits the recording in
    /// several batches, with a doorbell each, in these cases:
    ///
    /// - The recording is longer than the queue.
    /// - A copy or fill ends a batch, as does a kernel that is cooperative or given a printf buffer.
    /// - The queue is full, and either stalls or is shared with another submitter.
    ///
    /// # Errors
    ///
    /// - [`Error::Launch`](crate::Error::Launch) if a kernel belongs to another GPU, or needs
    ///   hostcalls on a link without atomics.
    /// - [`Error::Argument`](crate::Error::Argument) or [`Error::Launch`](crate::Error::Launch) if
    ///   a buffer that was replaced through [`Recording::get_mut`] does not suit a launch.
    /// - [`Error::OutOfMemory`](crate::Error::OutOfMemory) if there is no room for kernargs or for
    ///   a service's buffer.
    /// - [`Error::Fault`](crate::Error::Fault) if this queue has failed, or earlier work on one of
    ///   the buffers has.
    ///
    /// If a later batch fails, the earlier ones still run.
    ///
    /// # Safety
    ///
    /// Each launch, with the grid, arguments and buffers that it has now, must meet the conditions
    /// of [`Launch::submit`](crate::Launch::submit).
    #[doc(alias = "hipGraphLaunch")]
    pub unsafe fn replay(&self, recording: &mut Recording) -> Result<Completion> {
        self.ring.hub.health.check()?;
        recording.refresh()?;
        let (ring, steps, kept) = (self.ring, &recording.steps, &mut recording.kept);
        let summary = (recording.summary).get_or_insert_with(|| Summary::new(steps, kept.len()));
        let mut plans = summary
            .executables
            .iter()
            .map(|&it| steps[it].kernel.plan());
        if let Some(plan) = plans.find(|plan| plan.gpu != ring.kind.gpu) {
            return Err(plan.refuse(LaunchProblem::WrongGpu));
        }
        let resident = match &mut recording.resident {
            Some(resident) => resident,
            none => none.insert(make_resident(steps, &mut recording.encoded, ring.kind.gpu)?),
        };
        let mut replay = Replay {
            resident: &resident.usage,
            queue: self,
            steps,
            encoded: &recording.encoded,
            kept,
            summary,
            first_stopwatch: None,
        };
        let (mut start, mut transfers) = (0, Vec::new());
        for transfer in &recording.transfers {
            // SAFETY: the caller vouches for the launches.
            unsafe { replay.launch(start..transfer.position) }?;
            transfers.push((transfer.start)(replay.kept)?);
            start = transfer.position;
        }
        // SAFETY: likewise.
        let last = unsafe { replay.launch(start..steps.len()) }?;
        if transfers.is_empty() {
            return Ok(last);
        }
        drop(last);
        Ok(self.barrier_and(&transfers)?.since(replay.first_stopwatch))
    }
}

struct Replay<'a> {
    queue: &'a Queue,
    steps: &'a [Step],
    encoded: &'a [Encoded],
    kept: &'a mut [Box<dyn Resource>],
    summary: &'a Summary,
    resident: &'a Usage,
    /// On a profiling queue, the signal that holds the times of the first launch.
    first_stopwatch: Option<Signal>,
}

impl<'a> Replay<'a> {
    fn buffers(&mut self) -> KeptUses<'_> {
        let (uses, kept) = (&self.summary.uses, &mut *self.kept);
        KeptUses { uses, kept }
    }

    /// Submits consecutive steps, after the other work that conflicts with them.
    ///
    /// # Safety
    ///
    /// As for [`Queue::replay`].
    unsafe fn launch(&mut self, mut steps: Range<usize>) -> Result<Completion> {
        let ring = self.queue.ring;
        if steps.len() == self.steps.len() {
            order_after_other_work(ring, &mut self.buffers())?;
        } else {
            let uses = self.steps[steps.clone()].iter().flat_map(|step| &step.uses);
            let (uses, kept) = (&Vec::from_iter(uses.copied()), &mut *self.kept);
            order_after_other_work(ring, &mut KeptUses { uses, kept })?;
        }
        while !steps.is_empty() {
            let (end, provisions) = self.provide(steps.clone())?;
            // SAFETY: the caller vouches for the launches, and they have been ordered.
            let (end, batch) = unsafe { self.submit(steps.start..end, provisions) }?;
            if let Some([first, _]) = &batch.stopwatches {
                self.first_stopwatch.get_or_insert_with(|| first.clone());
            }
            let completion = Completion::from(batch);
            if end == steps.end {
                return Ok(completion.since(self.first_stopwatch.clone()));
            }
            steps.start = end;
        }
        Ok(Completion::new(None))
    }

    /// Notes that the work up to `last` uses the buffers and the code of the steps in `batch`.
    fn track(&mut self, batch: Range<usize>, last: Ticket) -> Result<Hazard> {
        let ring = self.queue.ring;
        let mut hazard = self.resident.note_read(ring, last);
        if batch.len() == self.steps.len() {
            hazard |= track(ring, last, &mut self.buffers())?;
            for &index in &self.summary.executables {
                hazard |= self.steps[index].kernel.usage().note_read(ring, last);
            }
            return Ok(hazard);
        }
        // Going through the summary for each of many batches would be quadratic.
        for step in &self.steps[batch] {
            let (uses, kept) = (&step.uses, &mut *self.kept);
            hazard |= track(ring, last, &mut KeptUses { uses, kept })?;
            hazard |= step.kernel.usage().note_read(ring, last);
        }
        Ok(hazard)
    }

    /// Whether a step can reach untracked host memory, given what is exposed now.
    fn reaches_host(&mut self, index: usize) -> bool {
        let (step, exposed) = (&self.steps[index], &self.queue.ring.hub.exposed);
        let (args, kept) = (&step.args, &mut *self.kept);
        reaches_host(step.kernel.plan(), exposed, &mut Resolved { args, kept }).unwrap_or(true)
    }

    /// Tells a checker, if there is one, of a step's buffers.
    fn lend(&mut self, index: usize, kernargs: Address) {
        let (step, kept) = (&self.steps[index], &mut *self.kept);
        if let Some(checker) = step.kernel.plan().checker {
            let args = &step.args;
            lend(checker, kernargs, &mut Resolved { args, kept });
        }
    }

    /// Decides where the first batch of some steps ends, and provides its services.
    fn provide(
        &self,
        Range { start, end }: Range<usize>,
    ) -> Result<(usize, Vec<(usize, Provision<'a>)>)> {
        let end = end.min(start + self.queue.facts.slots as usize / 2);
        let (served, mut provisions) = (&self.summary.served, Vec::new());
        let later = &served[served.partition_point(|&index| index < start)..];
        for &index in later.iter().take_while(|&&index| index < end) {
            let step = &self.steps[index];
            let (queue, request) = (self.queue, step.kernel.plan().request(&step.settings));
            // Its turn must not cover other launches.
            if index > start && step.kernel.plan().residency.is_some() {
                return Ok((index, provisions));
            }
            let provision = Provision::new(request, || queue.services())?;
            let is_last = provision.is_exclusive();
            provisions.push((index, provision));
            if is_last {
                return Ok((index + 1, provisions));
            }
        }
        Ok((end, provisions))
    }

    /// Submits as much of `batch` as the ring gives room for, and returns where that ends.
    ///
    /// # Safety
    ///
    /// As for [`Queue::replay`], and other queues' and copies' use of the buffers is ordered first.
    unsafe fn submit(
        &mut self,
        mut batch: Range<usize>,
        provisions: Vec<(usize, Provision<'a>)>,
    ) -> Result<(usize, Submitted)> {
        let (ring, summary) = (self.queue.ring, self.summary);
        // A cooperative launch is a batch by itself.
        let turn = provisions.first().and_then(|it| it.1.turn.as_ref());
        let mut slot = turn.map_or_else(|| ring.reserve(batch.len()), Turn::reserve)?;
        batch.end = batch.start + slot.count();
        slot.fit_kernargs(summary.block_size)?;
        let (first, start) = (slot.ticket(), Ticket::FIRST + batch.start as u64);

        // The first launch waits for, and acquires, what any of them needs from earlier work.
        let last = first + (batch.len() as u64 - 1);
        let mut hazard = self.track(batch.clone(), last)?;
        if Checker::find().is_some() {
            for index in batch.clone() {
                if let Some(kernargs) = self.encoded[index].resident {
                    self.lend(index, kernargs);
                }
            }
        }
        let is_any_exposed = ring.hub.exposed.any();
        let mut served = provisions.iter().peekable();
        let mut index = batch.start;
        while index < batch.end {
            let (encoded, mut own) = (&self.encoded[index], summary.hazards[index]);
            own.after = match own.after - start {
                0 => Ticket::FIRST,
                _ if own.is_unknown() => own.after,
                steps => first + steps,
            };
            hazard |= own;
            if encoded.reaches_host || (is_any_exposed && self.reaches_host(index)) {
                hazard |= Hazard::HOST;
            }
            let mut packet = encoded.packet;
            if encoded.resident.is_none() {
                self.lend(index, slot.kernarg_address());
                let step = &self.steps[index];
                let mut settings = step.settings;
                if let Some((_, provision)) = served.next_if(|(step, _)| *step == index) {
                    settings.services = provision.addresses;
                    hazard |= provision.note(&mut slot);
                }
                let segment = slot.kernargs(step.kernargs.len());
                step.write_kernargs(&self.queue.facts, &settings, segment);
                packet = encoded.with_kernargs(Address::of(segment.as_ptr()));
            }
            let needed = std::mem::take(&mut hazard);
            // SAFETY: the caller vouches for the kernel. The ring owns its kernargs; the resident
            // ones, the code and the buffers have noted the last ticket, so they outlive it.
            unsafe {
                match turn {
                    Some(turn) => turn.push(&mut slot, packet, needed),
                    None => slot.push_launch(packet, needed),
                }
            }
            index += 1;

            if is_any_exposed {
                continue;
            }
            let rest = self.encoded[index..batch.end].iter();
            let run = (rest.zip(&summary.hazards[index..]))
                .take_while(|(encoded, own)| {
                    encoded.resident.is_some() && !encoded.reaches_host && !own.is_gated
                })
                .map(|(encoded, _)| &encoded.packet);
            // SAFETY: likewise. Their buffers are tracked, and the batch's first launch acquired
            // them.
            index += unsafe { slot.push_run(run) };
        }
        let submitted = slot.commit();
        provisions
            .into_iter()
            .for_each(|(_, provision)| provision.finish());
        Ok((batch.end, submitted?))
    }
}
