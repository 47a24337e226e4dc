//! Checking a launch against its kernel's metadata and the GPU's limits.

use amdgpu_code_object::RustType;

use super::arg::Arguments;
use super::arg::sealed::Described;
use super::arg::{Arg, GivenType};
use super::grid::Grid;
use super::plan::{ParameterKind, Plan};
use super::settings::Settings;
use crate::binding::Agent;
use crate::launch::error::Result;
use crate::launch::error::launch::{ArgumentProblem, LaunchProblem};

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

#[inline(always)]
pub(crate) fn check(
    gpu: Agent,
    plan: &Plan,
    settings: &Settings,
    args: &mut impl Arguments,
) -> Result<Checked> {
    let (grid, private_memory) = check_settings(gpu, plan, settings).map_err(|p| plan.refuse(p))?;
    let group_memory = check_arguments(plan, locals_start(plan, settings), args)?;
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
    if let Some(dimensions) = plan.cluster {
        return Err(LaunchProblem::Cluster { dimensions });
    }
    let grid = settings.grid.ok_or(LaunchProblem::NoGrid)?;
    check_grid(plan, &grid)?;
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
#[inline(always)]
fn check_arguments(
    plan: &Plan,
    mut group_memory: usize,
    args: &mut impl Arguments,
) -> Result<usize> {
    let mut given = 0;
    args.visit(
        #[inline(always)]
        |Described(arg)| {
            let (accessible, is_argument) = match &arg {
                Arg::Read(_, reach) | Arg::Write(_, reach) => {
                    (reach.gpus.intersects(plan.gpu_set), reach.address.is_some())
                }
                Arg::Packed(block) => {
                    given += plan.parameters.len();
                    return check_packed(plan, block).map_err(|problem| plan.refuse(problem));
                }
                Arg::Kept(_) => return Err(plan.refuse(LaunchProblem::KeptElsewhere)),
                _ => (true, true),
            };
            if !is_argument {
                return (accessible.then_some(()))
                    .ok_or_else(|| plan.refuse(LaunchProblem::NoAccess));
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
            match &plan.types {
                Some(types) => check_type(types[given - 1], arg.given_type()).map_err(refuse),
                None => Ok(()),
            }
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
    Ok(group_memory)
}

#[inline(never)]
fn check_type(expected: Option<RustType>, given: GivenType) -> Result<(), ArgumentProblem> {
    match expected.zip(given.map(|of| of())) {
        Some((expected, given)) if expected != given => Err(ArgumentProblem::Type {
            expected: expected.name(),
            given: given.name(),
        }),
        _ => Ok(()),
    }
}

fn check_packed(plan: &Plan, block: &[u8]) -> Result<(), LaunchProblem> {
    let (expected, given) = (plan.explicit_size, block.len());
    let align = (plan.metadata.kernarg_segment_align() as usize).max(1);
    match (expected..=expected.next_multiple_of(align)).contains(&given) {
        true => Ok(()),
        false => Err(LaunchProblem::PackedSize { expected, given }),
    }
}

#[inline(always)]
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
