//! Ordering a launch by the buffers that it uses.

use super::arg::sealed::Described;
use super::arg::{Arg, Arguments};
use super::plan::Plan;
use crate::binding::Address;
use crate::launch::error::Result;
use crate::launch::ring::progress::Ring;
use crate::launch::track::order::Hazard;
use crate::launch::track::ticket::Ticket;
use crate::launch::track::usage::Access;
use crate::launch::work::barrier::Barrier;
use crate::launch::work::usage::Usage;

/// One use of memory by a launch.
pub(crate) enum Use<'a> {
    Read(&'a Usage),
    /// Of a buffer that was passed as shared, for a pointer that is not known to be only read.
    SharedWrite(&'a Usage),
    Write(&'a mut Usage),
    /// Through an `Address`.
    Untracked,
}

impl<'a> Use<'a> {
    #[inline(always)]
    pub(crate) fn of(arg: Arg<'a>, may_write_shared: bool) -> Option<Self> {
        match arg {
            Arg::Read(usage, reach) if may_write_shared && reach.is_argument => {
                Some(Self::SharedWrite(usage))
            }
            Arg::Read(usage, _) => Some(Self::Read(usage)),
            Arg::Write(usage, _) => Some(Self::Write(usage)),
            Arg::Address(address) if address != Address::NULL => Some(Self::Untracked),
            _ => None,
        }
    }
}

pub(crate) trait Uses {
    fn visit(&mut self, each: impl FnMut(Use<'_>) -> Result<()>) -> Result<()>;
}

/// Arguments whose shared buffers are known to be only read.
pub(crate) struct AsBorrowed<'a, A>(pub(crate) &'a mut A);

impl<A: Arguments> Uses for AsBorrowed<'_, A> {
    #[inline(always)]
    fn visit(&mut self, mut each: impl FnMut(Use<'_>) -> Result<()>) -> Result<()> {
        self.0
            .visit(
                #[inline(always)]
                |Described(arg)| match Use::of(arg, false) {
                    Some(used) => each(used),
                    None => Ok(()),
                },
            )
            .map(drop)
    }
}

/// Any arguments that have been checked against the plan.
pub(crate) struct AsDeclared<'a, A>(pub(crate) &'a Plan, pub(crate) &'a mut A);

impl<A: Arguments> Uses for AsDeclared<'_, A> {
    fn visit(&mut self, mut each: impl FnMut(Use<'_>) -> Result<()>) -> Result<()> {
        let (parameters, mut index) = (&self.0.parameters, 0);
        self.1
            .visit(|Described(arg)| {
                let may_write = parameters
                    .get(index)
                    .is_some_and(|it| it.may_write_shared());
                index += arg.parameters(parameters.len());
                Use::of(arg, may_write).map_or(Ok(()), &mut each)
            })
            .map(drop)
    }
}

/// Submits barriers for unfinished copies and other queues' packets that conflict with ours.
#[inline(always)]
pub(crate) fn order_after_other_work(ring: &'static Ring, uses: &mut impl Uses) -> Result<()> {
    let mut ordered = true;
    uses.visit(
        #[inline(always)]
        |used| {
            ordered &= match used {
                Use::Read(usage) => usage.read_is_ordered(ring),
                Use::SharedWrite(usage) => usage.shared_write_is_ordered(ring),
                Use::Write(usage) => usage.write_is_ordered(ring),
                Use::Untracked => true,
            };
            Ok(())
        },
    )?;
    if ordered {
        Ok(())
    } else {
        submit_barriers(ring, uses)
    }
}

#[cold]
fn submit_barriers(ring: &'static Ring, uses: &mut impl Uses) -> Result<()> {
    let mut barrier = Barrier::new(ring);
    uses.visit(|used| {
        let (usage, access) = match used {
            Use::Read(usage) if !usage.read_is_ordered(ring) => (usage, Access::Read),
            Use::SharedWrite(usage) => (usage, Access::Write),
            Use::Write(usage) => (&*usage, Access::Write),
            _ => return Ok(()),
        };
        usage.visit_conflicts(access, |work| barrier.require_work(work))
    })?;
    barrier.finish()
}

/// Notes in each buffer that `ticket` uses it. The caller holds the ring's lock.
#[inline(always)]
pub(crate) fn track(ring: &'static Ring, ticket: Ticket, uses: &mut impl Uses) -> Result<Hazard> {
    let mut hazard = Hazard::default();
    uses.visit(
        #[inline(always)]
        |used| {
            hazard |= match used {
                Use::Read(usage) => usage.note_read(ring, ticket),
                Use::SharedWrite(usage) => usage.note_shared_write(ring, ticket),
                Use::Write(usage) => usage.note_write(ring, ticket),
                Use::Untracked => Hazard::UNKNOWN,
            };
            Ok(())
        },
    )?;
    Ok(hazard)
}
