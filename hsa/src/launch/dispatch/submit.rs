//! Submitting a launch: check, encode, track, and ring the doorbell. The hot path is for
//! plain launches: it allocates nothing, and takes one lock. It is inlined whole, so that the launch stays in
//! registers.

use super::arg::Arguments;
use super::check::{Checked, check, check_plain, locals_start};
use super::encode;
use super::grid::Grid;
use super::loans::lend;
use super::plan::Plan;
use super::settings::Settings;
use super::untracked::reaches_host;
use super::uses::{AsBorrowed, AsDeclared, order_after_other_work, track};
use crate::binding::Address;
use crate::launch::error::launch::LaunchProblem;
use crate::launch::error::{Error, Result};
use crate::launch::queue::Queue;
use crate::launch::ring::progress::Ring;
use crate::launch::ring::reservation::{Reservation, Submitted};
use crate::launch::service::grid::Turn;
use crate::launch::service::kind::Service;
use crate::launch::service::provide::Provision;
use crate::launch::track::order::Hazard;
use crate::launch::track::usage::Tracked;
use crate::launch::work::completion::Completion;
use crate::launch::work::item::Work;
use crate::launch::work::usage::Usage;

/// Runs an init or fini kernel: one work-item and no arguments.
///
/// # Safety
///
/// The kernel is harmless to run, and its code is not freed while `code` has pending work.
pub(crate) unsafe fn run_single(queue: &Queue, plan: &Plan, code: &Usage) -> Result<Completion> {
    let mut settings = Settings {
        grid: Some(Grid::SINGLE),
        ..Settings::default()
    };
    // SAFETY: the caller vouches for the kernel, with no hostcalls too.
    let run = |settings: &Settings| unsafe { dispatch(queue, plan, code, settings, &mut ()) };
    match run(&settings) {
        // Init and fini kernels call through pointers, so they declare every service, used or not.
        Err(Error::Launch {
            problem: LaunchProblem::NoAtomics,
            ..
        }) => {
            settings.services[Service::Hostcall as usize] = Some(Address::NULL);
            run(&settings)
        }
        outcome => outcome,
    }
}

/// # Safety
///
/// As for [`Launch::submit`](super::Launch::submit); `code` tracks the kernel's executable.
#[inline(always)]
pub(crate) unsafe fn dispatch(
    queue: &Queue,
    plan: &Plan,
    code: &Usage,
    settings: &Settings,
    args: &mut impl Arguments,
) -> Result<Completion> {
    let (gpu, exposed) = (queue.agent(), &queue.ring.hub.exposed);
    let Some(checked) = check_plain(gpu, plan, settings, args, exposed) else {
        // SAFETY: the caller's conditions are the same.
        let submitted = unsafe { dispatch_any(queue, plan, code, *settings, args) }?;
        return Ok(submitted.map_or(Completion::new(None), Completion::from));
    };
    order_after_other_work(queue.ring, &mut AsBorrowed(args))?;
    // SAFETY: the caller vouches for the kernel, and the launch is checked and ordered.
    unsafe {
        enqueue(
            queue,
            plan,
            code,
            settings,
            checked,
            args,
            None,
            #[inline(always)]
            |args, slot| track(queue.ring, slot.ticket(), &mut AsBorrowed(args)),
        )
    }
    .map(Completion::from)
}

/// Takes every launch that is not plain. Were it to return the `Completion`, the hot path would have
/// to build its own in memory too.
///
/// # Safety
///
/// As for [`dispatch`].
#[cold]
#[inline(never)]
unsafe fn dispatch_any(
    queue: &Queue,
    plan: &Plan,
    code: &Usage,
    mut settings: Settings,
    args: &mut impl Arguments,
) -> Result<Option<Submitted>> {
    let (ring, checked) = (queue.ring, check(queue.agent(), plan, &settings, args)?);
    if checked.grid.is_empty() {
        queue.flush()?;
        let last = Work::last_of(ring).and_then(|last| last.as_packet());
        return Ok(last.map(|(ring, last)| Submitted {
            ring,
            last,
            stopwatches: None,
        }));
    }
    let mut hazard = settings.hazard(&plan.needs);
    if reaches_host(plan, &ring.hub.exposed, args)? {
        hazard |= Hazard::HOST;
    }
    order_after_other_work(ring, &mut AsDeclared(plan, args))?;
    let provision = (!plan.needs.is_empty())
        .then(|| Provision::new(plan.request(&settings), || queue.services()))
        .transpose()?;
    if let Some(provision) = &provision {
        settings.services = provision.addresses;
    }
    let note = |args: &mut _, slot: &mut Reservation| {
        hazard |= track(ring, slot.ticket(), &mut AsDeclared(plan, args))?;
        hazard |= provision
            .as_ref()
            .map(|it| it.note(slot))
            .unwrap_or_default();
        Ok(hazard)
    };
    let turn = provision.as_ref().and_then(|it| it.turn.as_ref());
    // SAFETY: the caller vouches for the kernel, and the launch is checked and ordered.
    let submitted = unsafe { enqueue(queue, plan, code, &settings, checked, args, turn, note) };
    provision.into_iter().for_each(Provision::finish);
    submitted.map(Some)
}

/// Encodes and submits. `note` tracks the arguments, just before the packet is pushed.
///
/// # Safety
///
/// As for [`dispatch`], and the launch has been checked, and ordered after other work.
#[inline(always)]
#[expect(clippy::too_many_arguments, reason = "they stay in registers")]
unsafe fn enqueue<A: Arguments>(
    queue: &Queue,
    plan: &Plan,
    code: &Usage,
    settings: &Settings,
    checked: Checked,
    args: &mut A,
    turn: Option<&Turn>,
    note: impl FnOnce(&mut A, &mut Reservation) -> Result<Hazard>,
) -> Result<Submitted> {
    let ring = queue.ring;
    reserve_then(
        ring,
        turn,
        #[inline(always)]
        |mut slot| {
            let ticket = slot.ticket();
            slot.fit_kernargs(plan.block_size)?;
            let segment = slot.kernargs(plan.written_size);
            // The explicit arguments go second, as one may share a word with a hidden one.
            plan.hidden
                .write(&queue.facts, settings, &checked.grid, segment);
            encode::write_explicit(plan, locals_start(plan, settings), args, segment)?;
            let packet =
                encode::packet(plan, &checked).with_kernargs(Address::of(segment.as_ptr()));

            if let Some(checker) = plan.checker {
                lend(checker, slot.kernarg_address(), args);
            }
            let mut hazard = note(args, &mut slot)?;
            hazard |= code.note_read(ring, ticket);
            // SAFETY: the caller vouches for the kernel. The ring owns the kernargs, and the code and the
            // buffers have noted this ticket, so they outlive it.
            unsafe {
                match turn {
                    Some(turn) => turn.push(&mut slot, packet, hazard),
                    None => slot.push_launch(packet, hazard),
                }
            }
            slot.commit()
        },
    )
}

#[inline(always)]
fn reserve_then(
    ring: &'static Ring,
    turn: Option<&Turn>,
    then: impl FnOnce(Reservation) -> Result<Submitted>,
) -> Result<Submitted> {
    match turn {
        Some(turn) => then(turn.reserve()?),
        None => ring.reserve_then(1, then),
    }
}
