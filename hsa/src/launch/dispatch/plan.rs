//! What every launch of a kernel needs, worked out once from its metadata.

use std::sync::Arc;

use amdgpu_code_object::{
    self as object, Argument, ArgumentKind, KernelDescriptor, Needs, RustType,
};

use super::arg::Role;
use super::hidden::Hidden;
use super::residency::Residency;
use super::settings::Settings;
use super::types::Scalars;
use crate::binding::{Address, Agent, Geometry, RuntimeError};
use crate::launch::error::launch::{ArgumentProblem, LaunchProblem};
use crate::launch::error::{Error, Result};
use crate::launch::service::kind::Service;
use crate::launch::service::protocols::Protocols;
use crate::launch::service::provide::Request;
use crate::launch::shared_queue::barrier_setup;
use crate::launch::sync::checker::Checker;
use crate::launch::track::gpus::GpuSet;

/// Kernarg segments come from page-aligned memory.
pub(crate) const MAX_ARGUMENT_ALIGN: usize = 4096;

/// A GPU's limits on launches.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub(crate) group_axes: [u16; 3],
    pub(crate) group_items: u32,
    /// No axis has a limit but the packet's 32 bits. From 7.0 on, ROCr's `GRID_MAX_DIM` repeats
    /// HIP's limits, which count work-groups and do not bind a packet.
    pub(crate) grid_items: u64,
    pub(crate) groups: [u32; 3],
    pub(crate) group_memory: usize,
}

impl Limits {
    pub(crate) fn of(gpu: Agent) -> Result<Self> {
        Ok(Self {
            group_axes: gpu.max_workgroup_dimensions()?,
            group_items: gpu.max_workgroup_size()?,
            grid_items: gpu
                .isas()?
                .next()
                .ok_or(RuntimeError::NotAGpu)?
                .max_grid_size()?,
            groups: gpu.target()?.max_workgroups(),
            group_memory: gpu.max_group_memory()?,
        })
    }
}

/// An explicit argument. It lies within the kernarg segment.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Parameter {
    pub(crate) offset: usize,
    pub(crate) kind: ParameterKind,
    pub(crate) known: object::Parameter,
    /// The only type that passes, if the kernel is typed.
    pub(crate) exact: Option<RustType>,
    pub(crate) plain: Plain,
}

/// The arguments that are right for a parameter beyond doubt, and need nothing but to be copied and
/// tracked. Any other takes the slower way through all the checks.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Plain {
    pub(crate) size: usize,
    pub(crate) values: Scalars,
    pub(crate) shared_buffers: Scalars,
    pub(crate) mutable_buffers: Scalars,
}

impl Parameter {
    /// Whether a buffer that is passed as shared must be ordered as if the kernel wrote it.
    pub(crate) fn may_write_shared(&self) -> bool {
        matches!(
            self.kind,
            ParameterKind::Tracked {
                role: Role::Buffer,
                ..
            }
        ) && self.known.is_written().is_none()
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum ParameterKind {
    Value {
        size: usize,
    },
    /// A pointer to global memory, an image or a sampler, in 8 bytes.
    Tracked {
        role: Role,
        written: bool,
    },
    /// An offset into group memory, in at least 4 bytes.
    Local {
        align: usize,
    },
    /// A pipe or a queue, in 8 bytes.
    Handle,
}

#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub(crate) metadata: object::Kernel<'static>,
    pub(crate) gpu: Agent,
    pub(crate) gpu_set: GpuSet,
    /// The address of the kernel's descriptor.
    pub(crate) object: Address,
    pub(crate) dynamic_stack: bool,
    pub(crate) limits: Limits,
    /// The most work-groups along each axis, if the GPU or the kernel has a limit.
    pub(crate) max_groups: Option<[u32; 3]>,
    /// Why no launch of the kernel can work.
    pub(crate) unsupported: Option<LaunchProblem>,
    /// Present if its launches are cooperative.
    pub(crate) residency: Option<Box<Residency>>,
    /// Whether its `grid.sync()` uses the hardware's barrier (GWS).
    pub(super) has_hardware_barrier: bool,
    /// Whether it is known to load pointers from memory, which could lead anywhere.
    pub(crate) follows_pointers: bool,
    /// Whether it uses a variable that could hold a pointer.
    pub(crate) uses_variables: bool,
    /// Whether it is supported, follows no pointers and needs no services.
    pub(crate) is_plain: bool,
    /// The larger of the kernarg segment's size and alignment.
    pub(crate) block_size: usize,
    /// Where the explicit arguments end.
    pub(crate) explicit_size: usize,
    /// Where the last argument that gets a value ends, in whole words. The rest stays zero.
    pub(crate) written_size: usize,
    pub(crate) checker: Option<&'static Checker>,
    pub(crate) group_memory: usize,
    pub(crate) private_memory: usize,
    pub(crate) parameters: Box<[Parameter]>,
    pub(crate) hidden: Hidden,
    pub(crate) needs: Vec<Service>,
    pub(crate) protocols: Arc<Protocols>,
}

impl Plan {
    /// This reads the code object rather than ask ROCr, which always reports an alignment of 16, and in 5.2
    /// never a dynamic stack.
    pub(crate) fn new(
        metadata: &object::Kernel<'static>,
        descriptor: &KernelDescriptor,
        object: Address,
        gpu: Agent,
        limits: Limits,
        (protocols, code): (Arc<Protocols>, &Needs),
        has_raw_externals: bool,
    ) -> Result<Self> {
        let size = metadata.kernarg_segment_size() as usize;
        let align = (metadata.kernarg_segment_align() as usize).max(16);
        let parameters: Box<[Parameter]> =
            (metadata.explicit_arguments().zip(metadata.parameters()))
                .map(|(argument, known)| parameter(argument, known, size))
                .collect::<Option<_>>()
                .filter(|_| align.is_power_of_two() && align <= MAX_ARGUMENT_ALIGN)
                .ok_or_else(|| Error::launch(metadata.name(), LaunchProblem::BadMetadata))?;
        let larger = |one: u32, other: u32| one.max(other) as usize;
        let group_items = match metadata.max_flat_workgroup_size() {
            0 => limits.group_items,
            limit => limit.min(limits.group_items),
        };
        // The metadata can list hidden arguments past the end of a segment that was cut short.
        let hidden = metadata
            .hidden_arguments()
            .filter(|argument| fits(argument, size));
        // Many kernels declare it, and it would keep their recordings from being resident.
        let is_grid_sync = |it: &&Argument<'_>| it.kind() == ArgumentKind::HiddenMultigridSyncArg;
        let moves = Hidden::new(hidden.clone().filter(|it| !is_grid_sync(it)));
        let ends = (metadata.explicit_arguments()).map(|it| (it.offset() + it.size()) as usize);
        let explicit_size = ends.max().unwrap_or(0);
        let max_groups =
            [0, 1, 2].map(|axis| metadata.max_num_workgroups()[axis].min(limits.groups[axis]));
        let needs = Vec::from_iter(hidden.filter_map(service));
        let target = gpu.target()?;
        let has_hardware_barrier = code.hardware_barrier(&target);
        let unsupported = if has_hardware_barrier && !barrier_setup::exists_for(target.generation())
        {
            Some(LaunchProblem::NotCooperative)
        } else {
            cluster(metadata)
        };
        let follows_pointers = (has_raw_externals && code.variables())
            || code.managed_variable().is_some()
            || parameters.iter().any(|it| it.known.points_to_pointers());
        let mut plan = Self {
            residency: None,
            has_hardware_barrier,
            metadata: metadata.clone(),
            gpu,
            gpu_set: GpuSet::of(gpu),
            object,
            dynamic_stack: metadata.uses_dynamic_stack() || descriptor.uses_dynamic_stack(),
            limits: Limits {
                group_items,
                ..limits
            },
            max_groups: Some(max_groups).filter(|&it| it != [u32::MAX; 3]),
            is_plain: unsupported.is_none() && !follows_pointers && needs.is_empty(),
            unsupported,
            follows_pointers,
            uses_variables: code.variables(),
            block_size: (size.max(descriptor.kernarg_size() as usize))
                .next_multiple_of(8)
                .max(align),
            explicit_size,
            checker: Checker::find(),
            written_size: explicit_size.next_multiple_of(8).max(moves.end()),
            group_memory: larger(
                metadata.group_segment_fixed_size(),
                descriptor.group_segment_fixed_size(),
            ),
            private_memory: larger(
                metadata.private_segment_fixed_size(),
                descriptor.private_segment_fixed_size(),
            ),
            parameters,
            needs,
            protocols,
            hidden: moves,
        };
        if code.grid_sync() && plan.unsupported.is_none() {
            plan.make_cooperative(*descriptor)?;
        }
        Ok(plan)
    }

    pub(crate) fn make_cooperative(&mut self, descriptor: KernelDescriptor) -> Result<()> {
        let residency = Residency::new(self.gpu, &self.metadata, descriptor)?;
        if self.residency.replace(Box::new(residency)).is_none() {
            let size = self.metadata.kernarg_segment_size() as usize;
            self.hidden = Hidden::new(self.metadata.hidden_arguments().filter(|it| fits(it, size)));
            self.written_size = self.written_size.max(self.hidden.end());
            self.needs.push(Service::GridSync);
            self.is_plain = false;
        }
        Ok(())
    }

    /// What a launch with these settings asks for.
    pub(crate) fn request(&self, settings: &Settings) -> Request<'_> {
        Request {
            kernel: self.metadata.name(),
            needs: &self.needs,
            protocols: &self.protocols,
            given: settings.services,
            groups: settings.grid.map_or(0, |grid| grid.group_count()),
            has_hardware_barrier: self.has_hardware_barrier,
        }
    }

    pub(crate) fn require_exact_types(&mut self) {
        let types = self.metadata.explicit_arguments().map(Argument::rust_type);
        for (parameter, exact) in self.parameters.iter_mut().zip(types) {
            (parameter.exact, parameter.plain) = (exact, Plain::default());
        }
    }

    #[cold]
    pub(crate) fn refuse(&self, problem: LaunchProblem) -> Error {
        Error::launch(self.metadata.name(), problem)
    }

    #[cold]
    pub(crate) fn refuse_argument(&self, index: usize, problem: ArgumentProblem) -> Error {
        let argument = self.metadata.explicit_arguments().nth(index);
        let words = argument.map(|argument| [argument.type_name(), argument.name()]);
        let words: Vec<_> = words.into_iter().flatten().flatten().collect();
        Error::Argument {
            kernel: self.metadata.name().into(),
            index,
            declaration: words.join(" "),
            problem,
        }
    }
}

fn cluster(metadata: &object::Kernel<'_>) -> Option<LaunchProblem> {
    let cluster = (metadata.cluster_dims()).filter(|it| it.iter().any(|&axis| axis > 1));
    cluster.map(|dimensions| LaunchProblem::Cluster { dimensions })
}

fn service(argument: &Argument<'_>) -> Option<Service> {
    match argument.kind() {
        ArgumentKind::HiddenPrintfBuffer => Some(Service::Printf),
        ArgumentKind::HiddenHostcallBuffer => Some(Service::Hostcall),
        ArgumentKind::HiddenHeapV1 => Some(Service::Heap),
        _ => None,
    }
}

fn fits(argument: &Argument<'_>, segment_size: usize) -> bool {
    u64::from(argument.offset()) + u64::from(argument.size()) <= segment_size as u64
}

fn parameter(
    argument: &Argument<'_>,
    known: object::Parameter,
    segment_size: usize,
) -> Option<Parameter> {
    let size = argument.size() as usize;
    let kind = match (argument.kind(), size) {
        (ArgumentKind::ByValue | ArgumentKind::Unknown, _) => ParameterKind::Value { size },
        (ArgumentKind::GlobalBuffer, 8) => ParameterKind::Tracked {
            role: Role::Buffer,
            written: known.is_written() == Some(true),
        },
        (ArgumentKind::Image, 8) => ParameterKind::Tracked {
            role: Role::Image(argument.type_name().and_then(Geometry::of_type)),
            written: (argument.access()).is_some_and(|access| access != object::Access::ReadOnly),
        },
        (ArgumentKind::Sampler, 8) => ParameterKind::Tracked {
            role: Role::Sampler,
            written: false,
        },
        (ArgumentKind::DynamicSharedPointer, 4..) => ParameterKind::Local {
            align: argument.pointee_align().unwrap_or(16).max(1) as usize,
        },
        (_, 8) => ParameterKind::Handle,
        _ => return None,
    };
    let (mut plain, passing) = (Plain::default(), Scalars::passing_for(&known));
    match argument.kind() {
        ArgumentKind::ByValue => (plain.size, plain.values) = (size, passing),
        ArgumentKind::GlobalBuffer if known.is_written() == Some(false) => {
            (plain.shared_buffers, plain.mutable_buffers) = (passing, passing);
        }
        ArgumentKind::GlobalBuffer => plain.mutable_buffers = passing,
        _ => {}
    }
    fits(argument, segment_size).then_some(Parameter {
        offset: argument.offset() as usize,
        kind,
        known,
        exact: None,
        plain,
    })
}
