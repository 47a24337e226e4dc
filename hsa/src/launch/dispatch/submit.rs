//! Submitting a launch: check, encode, track, and ring the doorbell. This is the hot path: it
//! allocates nothing, and takes one lock. It is inlined whole, so that the launch stays in
//! registers.

use super::arg::Arg;
use super::arg::Arguments;
use super::arg::sealed::Described;
use super::check::{Checked, check, locals_start};
use super::encode;
use super::grid::Grid;
use super::plan::Plan;
use super::settings::Settings;
use crate::binding::Address;
use crate::launch::error::launch::LaunchProblem;
use crate::launch::error::{Error, Result};
use crate::launch::queue::Queue;
use crate::launch::ring::progress::Ring;
use crate::launch::ring::reservation::Reservation;
use crate::launch::service::kind::Service;
use crate::launch::service::provide::Provision;
use crate::launch::track::order::Hazard;
use crate::launch::track::ticket::Ticket;
use crate::launch::track::usage::Access;
use crate::launch::work::barrier::Barrier;
use crate::launch::work::completion::Completion;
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
    let checked = check(queue.agent(), plan, settings, args)?;
    order_after_other_work(queue.ring, args)?;
    // SAFETY: the caller vouches for the kernel, and the launch is checked and ordered.
    unsafe {
        match plan.needs.is_empty() {
            true => enqueue(queue, plan, code, settings, checked, args, |_| {
                Hazard::default()
            }),
            false => enqueue_with_services(queue, plan, code, *settings, checked, args),
        }
    }
}

/// # Safety
///
/// As for [`enqueue`].
#[cold]
#[inline(never)]
unsafe fn enqueue_with_services(
    queue: &Queue,
    plan: &Plan,
    code: &Usage,
    mut settings: Settings,
    checked: Checked,
    args: &mut impl Arguments,
) -> Result<Completion> {
    let mut hazard = settings.hazard(&plan.needs);
    let provision = Provision::new(plan.request(settings.services), || queue.services())?;
    settings.services = provision.addresses;
    let note = |slot: &mut Reservation| {
        hazard |= provision.note(slot);
        hazard
    };
    // SAFETY: the caller's conditions are the same.
    let completion = unsafe { enqueue(queue, plan, code, &settings, checked, args, note) };
    provision.finish();
    completion
}

/// Encodes, tracks and submits. `note` is called just before the packet is pushed.
///
/// # Safety
///
/// As for [`dispatch`], and the launch has been checked, and ordered after other work.
#[inline(always)]
unsafe fn enqueue(
    queue: &Queue,
    plan: &Plan,
    code: &Usage,
    settings: &Settings,
    checked: Checked,
    args: &mut impl Arguments,
    note: impl FnOnce(&mut Reservation) -> Hazard,
) -> Result<Completion> {
    let ring = queue.ring;
    let mut slot = ring.reserve(1)?;
    let ticket = slot.ticket();
    slot.fit_kernargs(plan.block_size)?;
    let segment = slot.kernargs(plan.written_size);
    // The explicit arguments go second, as one may share a word with a hidden one.
    plan.hidden
        .write(&queue.facts, settings, &checked.grid, segment);
    encode::write_explicit(plan, locals_start(plan, settings), args, segment)?;
    let packet = encode::packet(plan, &checked).with_kernargs(Address::of(segment.as_ptr()));

    let mut hazard = track(ring, ticket, args)?;
    hazard |= code.note_read(ring, ticket);
    hazard |= note(&mut slot);
    // SAFETY: the caller vouches for the kernel. The ring owns the kernargs, and the code and the
    // buffers have noted this ticket, so they outlive it.
    unsafe { slot.push_launch(packet, hazard) };
    slot.commit().map(Completion::from)
}

/// Submits barriers for unfinished copies and other queues' packets that conflict with ours.
#[inline(always)]
pub(crate) fn order_after_other_work(ring: &'static Ring, args: &mut impl Arguments) -> Result<()> {
    let mut ordered = true;
    args.visit(
        #[inline(always)]
        |Described(arg)| {
            ordered &= match arg {
                Arg::Read(usage, _) => usage.read_is_ordered(ring),
                Arg::Write(usage, _) => usage.write_is_ordered(ring),
                _ => true,
            };
            Ok(())
        },
    )
    .map(drop)?;
    match ordered {
        true => Ok(()),
        false => submit_barriers(ring, args),
    }
}

#[inline(never)]
fn submit_barriers(ring: &'static Ring, args: &mut impl Arguments) -> Result<()> {
    let mut barrier = Barrier::new(ring);
    args.visit(|Described(arg)| {
        let (usage, access) = match arg {
            Arg::Read(usage, _) if !usage.read_is_ordered(ring) => (usage, Access::Read),
            Arg::Write(usage, _) => (&*usage, Access::Write),
            _ => return Ok(()),
        };
        usage.visit_conflicts(access, |work| barrier.require_work(work))
    })
    .map(drop)?;
    barrier.finish()
}

/// Notes in each buffer that `ticket` uses it. The caller holds the ring's lock.
#[inline(always)]
pub(crate) fn track(
    ring: &'static Ring,
    ticket: Ticket,
    args: &mut impl Arguments,
) -> Result<Hazard> {
    let mut hazard = Hazard::default();
    args.visit(
        #[inline(always)]
        |Described(arg)| {
            match arg {
                Arg::Read(usage, _) => hazard |= usage.note_read(ring, ticket),
                Arg::Write(usage, _) => hazard |= usage.note_write(ring, ticket),
                Arg::Address(address) if address != Address::NULL => hazard = Hazard::UNKNOWN,
                _ => {}
            }
            Ok(())
        },
    )
    .map(drop)?;
    Ok(hazard)
}
