//! Submitting a recording.

use std::collections::HashSet;
use std::ops::Range;

use super::kept::sealed::Resource;
use super::step::{Encoded, Recorded, Resolved, Step, make_resident};
use super::{KeptUse, Recording};
use crate::launch::dispatch::{order_after_other_work, track};
use crate::queue::{Hazard, Ring};
use crate::service::{self, Provision};
use crate::sync::Usage;
use crate::{Address, Completion, LaunchProblem, Queue, Result, process};

/// What a recording's launches use, taken together. A replay is tracked as one launch that uses it.
pub(super) struct Summary {
    /// Lists each buffer once, as written if any launch writes it.
    uses: Vec<Recorded>,
    /// For each executable, a step that runs it.
    executables: Vec<usize>,
    /// The steps whose kernels declare services.
    served: Vec<usize>,
    /// Each step's hazard. Its `after` counts steps here, and becomes a ticket at the replay.
    hazards: Vec<Hazard>,
    block_size: usize,
}

impl Summary {
    fn new(steps: &[Step], kept: usize) -> Self {
        let mut uses: Vec<Option<KeptUse>> = vec![None; kept];
        // For each buffer, one more than the last step to write it, and to use it at all.
        let (mut written, mut used) = (vec![0; kept], vec![0; kept]);
        let mut hazards = Vec::with_capacity(steps.len());
        for (end, step) in (1..).zip(steps) {
            let mut hazard = step.settings.hazard(step.kernel.plan());
            for arg in &step.args {
                match *arg {
                    Recorded::Kept(KeptUse { index, writes, .. }) => {
                        let last = if writes { &used } else { &written };
                        hazard.after = hazard.after.max(last[index]);
                    }
                    Recorded::Address(address) if address != Address::NULL => {
                        hazard = Hazard::UNKNOWN;
                    }
                    _ => {}
                }
            }
            hazards.push(hazard);
            for kept in step.args.iter().filter_map(Recorded::kept) {
                uses[kept.index].get_or_insert(*kept).writes |= kept.writes;
                used[kept.index] = end;
                if kept.writes {
                    written[kept.index] = end;
                }
            }
        }
        let (indices, mut seen) = (0..steps.len(), HashSet::new());
        let is_new_code = |&index: &usize| seen.insert(&raw const *steps[index].kernel.usage());
        let is_served = |&index: &usize| !steps[index].kernel.plan().needs.is_empty();
        let block_sizes = steps.iter().map(|step| step.kernel.plan().block_size);
        Self {
            uses: uses.into_iter().flatten().map(Recorded::Kept).collect(),
            executables: indices.clone().filter(is_new_code).collect(),
            served: indices.filter(is_served).collect(),
            hazards,
            block_size: block_sizes.max().unwrap_or(0),
        }
    }
}

/// # Recording
impl Queue {
    /// Submits a recording's launches as if one by one, but rings the doorbell only once.
    ///
    /// Any queue of their GPU can replay them. The completion is that of the last launch, and its
    /// timestamps span all the launches.
    ///
    /// This blocks until the queue has room for the whole recording. It submits the recording in
    /// several batches, with a doorbell each, in these cases:
    ///
    /// - The recording is longer than the queue.
    /// - A kernel is given a printf buffer, which ends a batch.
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
        process::check_healthy()?;
        recording.refresh()?;
        let (ring, steps, kept) = (self.ring, &recording.steps, &mut recording.kept);
        let summary = (recording.summary).get_or_insert_with(|| Summary::new(steps, kept.len()));
        let mut plans = summary
            .executables
            .iter()
            .map(|&it| steps[it].kernel.plan());
        if let Some(plan) = plans.find(|plan| plan.gpu != ring.gpu) {
            return Err(plan.refuse(LaunchProblem::WrongGpu));
        }
        let resident = match &mut recording.resident {
            Some(resident) => resident,
            none => none.insert(make_resident(steps, &mut recording.encoded, ring.gpu)?),
        };
        let mut replay = Replay {
            resident: &resident.storage.usage,
            ring,
            steps,
            encoded: &recording.encoded,
            kept,
            summary,
        };
        order_after_other_work(ring, &mut replay.buffers())?;
        let (mut start, mut completion) = (0, Completion::new(None));
        while start < steps.len() {
            let (end, provisions) = replay.provide(start)?;
            // SAFETY: the caller vouches for the launches.
            let (end, part) = unsafe { replay.submit(start..end, provisions) }?;
            (start, completion) = (end, completion.followed_by(part));
        }
        Ok(completion)
    }
}

struct Replay<'a> {
    ring: &'static Ring,
    steps: &'a [Step],
    encoded: &'a [Encoded],
    kept: &'a mut [Box<dyn Resource>],
    summary: &'a Summary,
    resident: &'a Usage,
}

impl Replay<'_> {
    fn buffers(&mut self) -> Resolved<'_> {
        let (args, kept) = (&self.summary.uses, &mut *self.kept);
        Resolved { args, kept }
    }

    /// Decides where the batch that begins at `start` ends, and provides its steps' services.
    fn provide(&self, start: usize) -> Result<(usize, Vec<(usize, Provision)>)> {
        let end = self.steps.len().min(start + self.ring.batch_limit());
        let (served, mut provisions) = (&self.summary.served, Vec::new());
        let later = &served[served.partition_point(|&index| index < start)..];
        for &index in later.iter().take_while(|&&index| index < end) {
            let step = &self.steps[index];
            let provision =
                service::provide(self.ring, step.kernel.plan(), step.settings.services)?;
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
        provisions: Vec<(usize, Provision)>,
    ) -> Result<(usize, Completion)> {
        let (ring, summary) = (self.ring, self.summary);
        let mut slot = ring.reserve(batch.len())?;
        batch.end = batch.start + slot.count();
        slot.fit_kernargs(summary.block_size)?;
        let (first, start) = (slot.ticket(), batch.start as u64);
        let ticket_of = |step: usize| first + step as u64 - start;

        // The first launch waits for, and acquires, what any of them needs from earlier work.
        let last = ticket_of(batch.end - 1);
        let mut hazard = track(ring, last, &mut self.buffers())?;
        hazard |= self.resident.note_read(ring, last);
        for &index in &summary.executables {
            hazard |= self.steps[index].kernel.usage().note_read(ring, last);
        }
        let mut served = provisions.iter().peekable();
        let mut index = batch.start;
        while index < batch.end {
            let (encoded, mut own) = (&self.encoded[index], summary.hazards[index]);
            own.after = match own.after.saturating_sub(start) {
                0 => 0,
                _ if own.after == Hazard::UNKNOWN.after => own.after,
                steps => first + steps,
            };
            hazard |= own;
            let mut packet = encoded.packet;
            if !encoded.is_resident {
                let step = &self.steps[index];
                let mut settings = step.settings;
                if let Some((_, provision)) = served.next_if(|(step, _)| *step == index) {
                    settings.services = provision.addresses;
                    hazard |= provision.note(ticket_of(index));
                }
                let segment = slot.kernargs(step.kernargs.len());
                step.write_kernargs(ring, &settings, segment);
                packet = packet.with_kernargs(segment);
            }
            // SAFETY: the caller vouches for the kernel. The ring owns its kernargs; the resident
            // ones, the code and the buffers have noted the last ticket, so they outlive it.
            unsafe { slot.push_launch(packet, std::mem::take(&mut hazard)) };
            index += 1;

            let rest = self.encoded[index..batch.end].iter();
            let run = (rest.zip(&summary.hazards[index..]))
                .take_while(|(encoded, own)| {
                    encoded.is_resident && own.after != Hazard::UNKNOWN.after
                })
                .map(|(encoded, _)| &encoded.packet);
            // SAFETY: likewise. Their buffers are tracked, and the batch's first launch acquired
            // them.
            index += unsafe { slot.push_run(run) };
        }
        let completion = slot.commit();
        for (index, provision) in provisions {
            if batch.contains(&index) {
                provision.finish(ticket_of(index));
            }
        }
        Ok((batch.end, completion?))
    }
}
