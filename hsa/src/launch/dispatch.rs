//! Submitting a launch: check, encode, track, and ring the doorbell. This is the hot path: it
//! allocates nothing, and takes one lock. It is inlined whole, so that the launch stays in
//! registers.

use super::arg::sealed::Described;
use super::arg::{Arg, Arguments};
use super::check::{check, locals_start};
use super::plan::Plan;
use super::{Grid, Service, encode};
use crate::queue::{Barrier, Hazard, Ring};
use crate::sync::{Access, Usage};
use crate::{Address, Completion, Result};

/// Everything about a launch but its arguments.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Settings {
    pub(super) grid: Option<Grid>,
    pub(super) global_offset: [u64; 3],
    pub(super) dynamic_group_memory: usize,
    pub(super) stack: Option<usize>,
    /// By `Service`.
    pub(super) services: [Option<Address>; 3],
}

impl Settings {
    /// A service's memory is not tracked.
    #[inline(always)]
    pub(super) fn hazard(&self, plan: &Plan) -> Hazard {
        let is_used = |service: &Service| self.services[*service as usize] != Some(Address::NULL);
        match plan.needs.iter().any(is_used) {
            true => Hazard::UNKNOWN,
            false => Hazard::default(),
        }
    }
}

/// Runs an init or fini kernel: one work-item, no arguments, and no services.
///
/// # Safety
///
/// The kernel is harmless to run, and its code is not freed while `code` has pending work.
pub(crate) unsafe fn run_single(
    ring: &'static Ring,
    plan: &Plan,
    code: &Usage,
) -> Result<Completion> {
    let settings = Settings {
        grid: Some(Grid::SINGLE),
        services: Service::ALL.map(|_| Some(Address::NULL)),
        ..Settings::default()
    };
    // SAFETY: the caller vouches for the kernel.
    unsafe { dispatch(ring, plan, code, &settings, &mut ()) }
}

/// # Safety
///
/// As for [`Launch::submit`](super::Launch::submit); `code` tracks the kernel's executable.
#[inline(always)]
pub(super) unsafe fn dispatch(
    ring: &'static Ring,
    plan: &Plan,
    code: &Usage,
    settings: &Settings,
    args: &mut impl Arguments,
) -> Result<Completion> {
    let checked = check(ring.gpu, plan, settings, args)?;
    order_after_other_work(ring, args)?;

    let mut slot = ring.reserve(1)?;
    let ticket = slot.ticket();
    let segment = slot.kernargs(plan.segment_size, plan.segment_align)?;
    // The explicit arguments go second, as one may share a word with a hidden one.
    plan.hidden.write(ring, settings, &checked.grid, segment);
    encode::write_explicit(plan, locals_start(plan, settings), args, segment)?;
    let packet = encode::packet(plan, &checked, segment.as_mut_ptr());

    let mut hazard = track(ring, ticket, args)?;
    hazard |= code.note_read(ring, ticket);
    hazard |= settings.hazard(plan);
    // SAFETY: the caller vouches for the kernel. The ring owns the kernargs, and the code and the
    // buffers have noted this ticket, so they outlive it.
    unsafe { slot.push_launch(packet, hazard) };
    slot.commit()
}

/// Submits barriers for unfinished copies and other queues' packets that conflict with ours.
#[inline(always)]
pub(super) fn order_after_other_work(ring: &'static Ring, args: &mut impl Arguments) -> Result<()> {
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
        usage.try_for_each_conflict(access, |fence| barrier.require_fence(fence))
    })
    .map(drop)?;
    barrier.finish()
}

/// Notes in each buffer that `ticket` uses it. The caller holds the ring's lock.
#[inline(always)]
pub(super) fn track(ring: &'static Ring, ticket: u64, args: &mut impl Arguments) -> Result<Hazard> {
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
