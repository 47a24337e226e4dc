//! Checking a launch against its kernel's metadata and the GPU's limits.

use super::arg::Arguments;
use super::arg::sealed::Described;
use super::arg::{Arg, Role};
use super::grid::Grid;
use super::plan::{Parameter, ParameterKind, Plan};
use super::settings::Settings;
use super::types;
use crate::binding::Agent;
use crate::launch::error::Result;
use crate::launch::error::launch::{ArgumentProblem, LaunchProblem};
use crate::launch::service::kind::Service;
use crate::launch::track::exposed::Exposed;

/// The stack of a kernel whose use the compiler could not bound, unless the launch sets one.
const DEFAULT_STACK: usize = 1024;
/// A wavefront's scratch size is a 13-bit count of KiB, shared among 64 lanes.
const MAX_STACK: usize = 8191 * 1024 / 64;

/// The grid, scratch and LDS of a launch that has passed its checks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Checked {
    pub(crate) grid: Grid,
    pub(crate) private_memory: usize,
    pub(crate) group_memory: usize,
}

/// Passes the usual launch in a few instructions. It gives `None` for one that is wrong, and for one
/// that needs more than its arguments copied and its buffers tracked as they were borrowed.
#[inline(always)]
pub(crate) fn check_plain(
    gpu: Agent,
    plan: &Plan,
    settings: &Settings,
    args: &mut impl Arguments,
    exposed: &Exposed,
) -> Option<Checked> {
    let (mut is_plain, mut given) = (plan.is_plain, 0);
    let visited = args.visit(
        #[inline(always)]
        |Described(arg)| {
            let plain = plan.parameters.get(given).map(|it| &it.plain);
            given += arg.parameters(0);
            is_plain = is_plain
                && match (&arg, plain) {
                    (&Arg::Value(bytes, given), Some(plain)) => {
                        plain.size == bytes.len()
                            && plain.values.contains(given)
                            && !exposed.has_address(bytes, |_| true)
                    }
                    (Arg::Read(_, reach) | Arg::Write(_, reach), Some(plain)) => {
                        let is_shared = matches!(arg, Arg::Read(..));
                        let buffers = if is_shared {
                            plain.shared_buffers
                        } else {
                            plain.mutable_buffers
                        };
                        buffers.contains(reach.element)
                            && reach.role == Role::Buffer
                            && reach.is_argument
                            && reach.gpus.intersects(plan.gpu_set)
                    }
                    _ => false,
                };
            Ok(())
        },
    );
    // The closure never fails, and this spares a call of the error's destructor.
    let is_visited = visited.map(drop).map_err(std::mem::forget).is_ok();
    is_plain = is_visited && is_plain && given == plan.parameters.len();
    let group_memory = locals_start(plan, settings);
    if !is_plain || exposed.any() || group_memory > plan.limits.group_memory {
        return None;
    }
    let (grid, private_memory) = check_settings(gpu, plan, settings).ok()?;
    (!grid.is_empty()).then_some(Checked {
        grid,
        private_memory,
        group_memory,
    })
}

pub(crate) fn check(
    gpu: Agent,
    plan: &Plan,
    settings: &Settings,
    args: &mut impl Arguments,
) -> Result<Checked> {
    if let Some(problem) = &plan.unsupported {
        return Err(plan.refuse(problem.clone()));
    }
    if plan.has_hardware_barrier && settings.services[Service::GridSync as usize].is_some() {
        return Err(plan.refuse(LaunchProblem::OwnGridSync));
    }
    let (grid, private_memory) = check_settings(gpu, plan, settings).map_err(|p| plan.refuse(p))?;
    let group_memory = check_arguments(plan, locals_start(plan, settings), args)?;
    if let Some(residency) = &plan.residency {
        (residency.check(&grid, group_memory)).map_err(|problem| plan.refuse(problem))?;
        residency.check_scratch(gpu, &grid, private_memory)?;
    }
    Ok(Checked {
        grid,
        private_memory,
        group_memory,
    })
}

/// Returns the grid, and each work-item's private memory.
#[inline(always)]
fn check_settings(
    gpu: Agent,
    plan: &Plan,
    settings: &Settings,
) -> Result<(Grid, usize), LaunchProblem> {
    if plan.gpu != gpu {
        return Err(LaunchProblem::WrongGpu);
    }
    let grid = settings.grid.ok_or(LaunchProblem::NoGrid)?;
    check_grid(plan, &grid)?;
    let needed = if plan.dynamic_stack {
        plan.private_memory
            .max(settings.stack.unwrap_or(DEFAULT_STACK))
    } else {
        plan.private_memory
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
    let (limit, [most_x, most_y, most_z]) = (limits.group_items, limits.group_axes);
    if u64::from(width) * u64::from(height) * u64::from(depth) > u64::from(limit)
        || (width > most_x) | (height > most_y) | (depth > most_z)
    {
        return Err(LaunchProblem::GroupTooLarge { group, limit });
    }
    if grid.remainder() != [0; 3] && plan.metadata.needs_whole_groups() && !grid.is_empty() {
        return Err(LaunchProblem::PartialGroup { items, group });
    }
    if u128::from(x) * u128::from(y) * u128::from(z) > u128::from(limits.grid_items) {
        return Err(LaunchProblem::GridTooLarge { items });
    }
    if let Some(limit) = plan.max_groups {
        let groups = [0, 1, 2].map(|axis| items[axis].div_ceil(group[axis].into()));
        if (0..3).any(|axis| groups[axis] > limit[axis]) {
            return Err(LaunchProblem::TooManyGroups { groups, limit });
        }
    }
    Ok(())
}

/// `extern __shared__` starts where the fixed part ends, so `__local` pointers go after it.
#[inline(always)]
pub(crate) fn locals_start(plan: &Plan, settings: &Settings) -> usize {
    (plan.group_memory).saturating_add(settings.dynamic_group_memory)
}

/// Makes room for a `__local` pointer at the `end` of group memory, and returns its offset.
#[inline(always)]
pub(crate) fn place_local(end: &mut usize, bytes: usize, align: usize) -> usize {
    let offset = end.checked_next_multiple_of(align).unwrap_or(usize::MAX);
    *end = offset.saturating_add(bytes);
    offset
}

/// Returns the group memory needed.
fn check_arguments(
    plan: &Plan,
    mut group_memory: usize,
    args: &mut impl Arguments,
) -> Result<usize> {
    let mut given = 0;
    args.visit(|Described(arg)| {
        let (accessible, is_argument) = match &arg {
            Arg::Read(_, reach) | Arg::Write(_, reach) => {
                (reach.gpus.intersects(plan.gpu_set), reach.is_argument)
            }
            Arg::Packed(block) => {
                given += plan.parameters.len();
                return check_packed(plan, block).map_err(|problem| plan.refuse(problem));
            }
            Arg::Kept(_) => return Err(plan.refuse(LaunchProblem::KeptElsewhere)),
            _ => (true, true),
        };
        if !is_argument {
            return (accessible.then_some(())).ok_or_else(|| plan.refuse(LaunchProblem::NoAccess));
        }
        given += 1;
        let Some(parameter) = plan.parameters.get(given - 1) else {
            return Ok(());
        };
        let refuse = |problem| plan.refuse_argument(given - 1, problem);
        if !accessible {
            return Err(refuse(ArgumentProblem::NoAccess));
        }
        check_kind(parameter.kind, &arg, &mut group_memory).map_err(refuse)?;
        check_type(parameter, &arg).map_err(refuse)
    })
    .map(drop)?;
    let (expected, limit) = (plan.parameters.len(), plan.limits.group_memory);
    if given != expected {
        return Err(plan.refuse(LaunchProblem::ArgumentCount { expected, given }));
    }
    if group_memory > limit {
        let needed = group_memory;
        return Err(plan.refuse(LaunchProblem::GroupMemory { needed, limit }));
    }
    Ok(group_memory)
}

fn check_type(parameter: &Parameter, arg: &Arg<'_>) -> Result<(), ArgumentProblem> {
    let Some(given) = arg.given_type().map(|of| of()) else {
        return Ok(());
    };
    // Zero has the same bits in every type.
    let is_zero = || matches!(arg, Arg::Value(bytes, _) if bytes.iter().all(|&byte| byte == 0));
    let expected = match (parameter.exact, parameter.known.scalar()) {
        (Some(exact), _) if exact != given => exact.name(),
        (None, Some(scalar)) if !types::passes(&parameter.known, given) && !is_zero() => {
            scalar.name()
        }
        _ => return Ok(()),
    };
    let given = given.name();
    Err(ArgumentProblem::Type { expected, given })
}

fn check_packed(plan: &Plan, block: &[u8]) -> Result<(), LaunchProblem> {
    let (expected, given) = (plan.explicit_size, block.len());
    let align = (plan.metadata.kernarg_segment_align() as usize).max(1);
    if !(expected..=expected.next_multiple_of(align)).contains(&given) {
        return Err(LaunchProblem::PackedSize { expected, given });
    }
    Ok(())
}

fn check_kind(
    kind: ParameterKind,
    arg: &Arg<'_>,
    group_memory: &mut usize,
) -> Result<(), ArgumentProblem> {
    use ParameterKind::{Handle, Local, Tracked, Value};
    match (kind, arg) {
        (Value { size }, Arg::Value(bytes, _)) if size != bytes.len() => {
            Err(ArgumentProblem::Size {
                expected: size,
                given: bytes.len(),
            })
        }
        (Tracked { role, written }, Arg::Read(_, reach) | Arg::Write(_, reach))
            if role.takes(reach.role) =>
        {
            match arg {
                Arg::Read(..) if written => Err(ArgumentProblem::NotMutable),
                _ if written && !reach.is_writable => Err(ArgumentProblem::ReadOnlyFormat),
                _ => Ok(()),
            }
        }
        (Value { .. }, Arg::Value(..)) | (Tracked { .. } | Handle, Arg::Address(_)) => Ok(()),
        (Local { align }, &Arg::Local(bytes)) => {
            place_local(group_memory, bytes, align);
            Ok(())
        }
        _ => Err(ArgumentProblem::Kind {
            expected: match kind {
                Value { .. } => "a value",
                Tracked { role, .. } => role.name(),
                Local { .. } => "`Local` memory",
                Handle => "an `Address`",
            },
            given: match arg {
                Arg::Value(..) | Arg::Packed(_) => "a value",
                Arg::Kept(_) => "a recording's buffer",
                Arg::Read(_, reach) | Arg::Write(_, reach) => reach.role.name(),
                Arg::Local(_) => "`Local` memory",
                Arg::Address(_) => "an `Address`",
            },
        }),
    }
}
