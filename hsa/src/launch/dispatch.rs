//! Checking a launch and turning it into a packet. This is the hot path: it allocates nothing,
//! and takes one lock. It is inlined whole, so that the launch stays in registers.

use hsa_sys::hsa_kernel_dispatch_packet_t;

use super::arg::sealed::Described;
use super::arg::{Arg, Arguments};
use super::plan::{ParameterKind, Plan};
use super::{ArgumentProblem, Grid, LaunchProblem, Service};
use crate::queue::{Barrier, Ring};
use crate::sync::{Access, Usage};
use crate::{Address, Completion, Packet, Result};

/// The stack of a kernel whose use the compiler could not bound, unless the launch sets one.
const DEFAULT_STACK: usize = 1024;
/// A wavefront's scratch size is a 13-bit count of KiB, shared among 64 lanes.
const MAX_STACK: usize = 8191 * 1024 / 64;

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
    let (grid, private_memory) =
        check_settings(ring, plan, settings).map_err(|p| plan.refuse(p))?;
    // `extern __shared__` starts where the fixed part ends, so `__local` pointers go after it.
    let locals_start = plan
        .group_memory
        .saturating_add(settings.dynamic_group_memory);
    let (group_memory, ordered) = check_arguments(ring, plan, locals_start, args)?;
    if !ordered {
        order_after_other_work(ring, args)?;
    }

    let mut slot = ring.reserve()?;
    let ticket = slot.ticket();
    let segment = slot.arguments(plan.segment_size, plan.segment_align)?;
    // The explicit arguments go second, as one may share a word with a hidden one.
    plan.hidden.write(ring, settings, &grid, segment);
    write_explicit(ring, ticket, plan, locals_start, args, segment)?;
    code.note_read(ring, ticket);
    let ([x, y, z], [width, height, depth]) = (grid.items(), grid.group());
    let packet = hsa_kernel_dispatch_packet_t {
        header: Packet::DISPATCH_HEADER,
        setup: grid.dimensions().into(),
        workgroup_size_x: width,
        workgroup_size_y: height,
        workgroup_size_z: depth,
        grid_size_x: x,
        grid_size_y: y,
        grid_size_z: z,
        private_segment_size: private_memory as u32,
        group_segment_size: group_memory as u32,
        kernel_object: plan.object,
        kernarg_address: segment.as_mut_ptr().cast(),
        ..Default::default()
    };
    // SAFETY: the caller vouches for the kernel. The slot owns the arguments, and the code and
    // the buffers have noted this ticket, so they outlive it.
    unsafe { slot.publish(packet.into()) }
}

/// Returns the grid, and each work-item's private memory.
#[inline(always)]
fn check_settings(
    ring: &Ring,
    plan: &Plan,
    settings: &Settings,
) -> Result<(Grid, usize), LaunchProblem> {
    if plan.gpu != ring.gpu {
        return Err(LaunchProblem::WrongGpu);
    }
    let grid = settings.grid.ok_or(LaunchProblem::NoGrid)?;
    check_grid(plan, &grid)?;
    let unprovided = |service: &&Service| settings.services[**service as usize].is_none();
    if let Some(&service) = plan.needs.iter().find(unprovided) {
        return Err(LaunchProblem::MissingService(service));
    }
    let needed = match plan.dynamic_stack {
        true => plan
            .private_memory
            .max(settings.stack.unwrap_or(DEFAULT_STACK)),
        false => plan.private_memory,
    };
    if plan.dynamic_stack && needed > MAX_STACK {
        let limit = MAX_STACK;
        return Err(LaunchProblem::Stack { needed, limit });
    }
    Ok((grid, needed))
}

#[inline(always)]
fn check_grid(plan: &Plan, grid: &Grid) -> Result<(), LaunchProblem> {
    let (items, group, limits) = (grid.items(), grid.group(), &plan.limits);
    let ([x, y, z], [width, height, depth]) = (items, group);
    if let Some(required) = plan.metadata.required_workgroup_size()
        && required != [width.into(), height.into(), depth.into()]
    {
        return Err(LaunchProblem::RequiredGroup { group, required });
    }
    let limit = limits.group_items;
    if u64::from(width) * u64::from(height) * u64::from(depth) > u64::from(limit)
        || (0..3).any(|axis| group[axis] > limits.group_axes[axis])
    {
        return Err(LaunchProblem::GroupTooLarge { group, limit });
    }
    if grid.remainder() != [0; 3] && plan.metadata.uniform_workgroup_size() {
        return Err(LaunchProblem::PartialGroup { items, group });
    }
    if u128::from(x) * u128::from(y) * u128::from(z) > u128::from(limits.grid_items) {
        return Err(LaunchProblem::GridTooLarge { items });
    }
    Ok(())
}

/// Makes room for a `__local` pointer at the `end` of group memory, and returns its offset.
#[inline(always)]
fn place_local(end: &mut usize, bytes: usize, align: usize) -> usize {
    let offset = end.checked_next_multiple_of(align).unwrap_or(usize::MAX);
    *end = offset.saturating_add(bytes);
    offset
}

/// Returns the group memory needed, and whether the buffers are sure to need no barrier.
#[inline(always)]
fn check_arguments(
    ring: &Ring,
    plan: &Plan,
    mut group_memory: usize,
    args: &mut impl Arguments,
) -> Result<(usize, bool)> {
    let (mut given, mut ordered) = (0, true);
    args.visit(
        #[inline(always)]
        |Described(mut arg)| {
            let accessible = match &mut arg {
                Arg::Read(storage, _) => {
                    ordered &= storage.usage.read_is_ordered(ring);
                    storage.allocation.place.access.contains(ring.gpu)
                }
                Arg::Write(storage, _) => {
                    ordered &= storage.usage.write_is_ordered(ring);
                    storage.allocation.place.access.contains(ring.gpu)
                }
                _ => true,
            };
            if matches!(arg, Arg::Read(_, None) | Arg::Write(_, None)) {
                return (accessible.then_some(()))
                    .ok_or_else(|| plan.refuse(LaunchProblem::NoAccess));
            }
            given += 1;
            let Some(parameter) = plan.parameters.get(given - 1) else {
                return Ok(());
            };
            let checked = match accessible {
                true => check_kind(parameter.kind, &arg, &mut group_memory),
                false => Err(ArgumentProblem::NoAccess),
            };
            checked.map_err(|problem| plan.refuse_argument(given - 1, problem))
        },
    )
    .map(drop)?;
    let (expected, limit) = (plan.parameters.len(), plan.limits.group_memory);
    if given != expected {
        return Err(plan.refuse(LaunchProblem::ArgumentCount { expected, given }));
    }
    if group_memory > limit {
        let needed = group_memory;
        return Err(plan.refuse(LaunchProblem::GroupMemory { needed, limit }));
    }
    Ok((group_memory, ordered))
}

#[inline(always)]
fn check_kind(
    kind: ParameterKind,
    arg: &Arg<'_>,
    group_memory: &mut usize,
) -> Result<(), ArgumentProblem> {
    use ParameterKind::{Buffer, Handle, Local, Value};
    match (kind, arg) {
        (Value { size }, Arg::Value(bytes)) if size != bytes.len() => Err(ArgumentProblem::Size {
            expected: size,
            given: bytes.len(),
        }),
        (Buffer { written: true }, Arg::Read(..)) => Err(ArgumentProblem::NotMutable),
        (Value { .. }, Arg::Value(_))
        | (Buffer { .. }, Arg::Read(..) | Arg::Write(..))
        | (Buffer { .. } | Handle, Arg::Address(_)) => Ok(()),
        (Local { align }, &Arg::Local(bytes)) => {
            place_local(group_memory, bytes, align);
            Ok(())
        }
        _ => Err(ArgumentProblem::Kind {
            expected: match kind {
                Value { .. } => "a value",
                Buffer { .. } => "a buffer",
                Local { .. } => "`Local` memory",
                Handle => "an `Address`",
            },
            given: match arg {
                Arg::Value(_) => "a value",
                Arg::Read(..) | Arg::Write(..) => "a buffer",
                Arg::Local(_) => "`Local` memory",
                Arg::Address(_) => "an `Address`",
            },
        }),
    }
}

/// Submits barriers for unfinished copies and other queues' packets that conflict with ours.
#[inline(never)]
fn order_after_other_work(ring: &'static Ring, args: &mut impl Arguments) -> Result<()> {
    let mut barrier = Barrier::new(ring);
    args.visit(|Described(arg)| {
        let (usage, access) = match arg {
            Arg::Read(storage, _) if !storage.usage.read_is_ordered(ring) => {
                (&storage.usage, Access::Read)
            }
            Arg::Write(storage, _) => (&storage.usage, Access::Write),
            _ => return Ok(()),
        };
        usage.try_for_each_conflict(access, |fence| barrier.require_fence(fence))
    })
    .map(drop)?;
    barrier.flush()
}

/// Writes arguments that have passed their check, and notes in each buffer that `ticket` uses it.
#[inline(always)]
fn write_explicit(
    ring: &'static Ring,
    ticket: u64,
    plan: &Plan,
    mut group_memory: usize,
    args: &mut impl Arguments,
    segment: &mut [u8],
) -> Result<()> {
    let mut index = 0;
    args.visit(
        #[inline(always)]
        |Described(arg)| {
            let next = plan.parameters.get(index);
            let mut put = |bytes: &[u8]| {
                segment[plan.parameters[index].offset..][..bytes.len()].copy_from_slice(bytes);
                index += 1;
            };
            let address = match arg {
                Arg::Value(bytes) => {
                    put(bytes);
                    None
                }
                Arg::Local(bytes) => {
                    if let Some(ParameterKind::Local { align }) = next.map(|next| next.kind) {
                        put(&(place_local(&mut group_memory, bytes, align) as u32).to_le_bytes());
                    }
                    None
                }
                Arg::Address(address) => Some(address),
                Arg::Read(storage, address) => {
                    storage.usage.note_read(ring, ticket);
                    address
                }
                Arg::Write(storage, address) => {
                    storage.usage.note_write(ring, ticket);
                    address
                }
            };
            if let Some(address) = address {
                put(&address.get().to_le_bytes());
            }
            Ok(())
        },
    )
    .map(drop)
}
