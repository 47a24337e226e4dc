use std::borrow::Cow;

use super::{Argument, KernelKind, owned, required};
use crate::Result;
use crate::msgpack::Reader;

/// One kernel's arguments, resources and launch limits.
///
/// ```
/// # let bytes = samples::code_for_gfx90a();
/// # let metadata = amdgpu_code_object::CodeObject::parse(&bytes)?.metadata()?;
/// let saxpy = metadata.kernel("saxpy").unwrap();
/// let sizes: Vec<_> = saxpy.explicit_arguments().map(|argument| argument.size()).collect();
/// assert_eq!(sizes, [4, 8, 8]);
/// # Ok::<(), amdgpu_code_object::Error>(())
/// ```
#[doc(alias = "hipFuncGetAttributes", alias = "clGetKernelWorkGroupInfo")]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel<'a> {
    name: Cow<'a, str>,
    symbol: Cow<'a, str>,
    kind: KernelKind,
    language: Option<Cow<'a, str>>,
    language_version: Option<[u32; 2]>,
    kernarg_segment_size: u32,
    kernarg_segment_align: u32,
    group_segment_fixed_size: u32,
    private_segment_fixed_size: u32,
    uses_dynamic_stack: bool,
    wavefront_size: u32,
    sgpr_count: u32,
    vgpr_count: u32,
    agpr_count: u32,
    sgpr_spill_count: u32,
    vgpr_spill_count: u32,
    max_flat_workgroup_size: u32,
    required_workgroup_size: Option<[u32; 3]>,
    workgroup_size_hint: Option<[u32; 3]>,
    uniform_workgroup_size: bool,
    max_num_workgroups: [u32; 3],
    cluster_dims: Option<[u32; 3]>,
    workgroup_processor_mode: bool,
    device_enqueue_symbol: Option<Cow<'a, str>>,
    gfx1250_revision: Option<Cow<'a, str>>,
    arguments: Vec<Argument<'a>>,
    pub(super) needs_whole_groups: bool,
    /// The words for its parameters in the `comgr` crate's record.
    pub(super) recorded: Option<Cow<'a, str>>,
}

impl<'a> Kernel<'a> {
    /// The name in the source, mangled if it is C++.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The symbol of its descriptor, by which HSA finds it: usually the name plus `.kd`.
    pub fn symbol(&self) -> &str {
        &self.symbol
    }

    /// Whether it is an ordinary kernel, or runs global constructors or destructors.
    pub fn kind(&self) -> KernelKind {
        self.kind
    }

    /// The source language, such as `OpenCL C`. Clang gives that for HIP too.
    pub fn language(&self) -> Option<&str> {
        self.language.as_deref()
    }

    /// The source language's major and minor version.
    pub fn language_version(&self) -> Option<[u32; 2]> {
        self.language_version
    }

    /// The size of the kernarg segment, which holds the arguments, in bytes.
    ///
    /// Hidden arguments may be listed past its end. A launcher must not write those.
    pub fn kernarg_segment_size(&self) -> u32 {
        self.kernarg_segment_size
    }

    /// The alignment that the kernarg segment needs, in bytes.
    pub fn kernarg_segment_align(&self) -> u32 {
        self.kernarg_segment_align
    }

    /// Bytes of group memory (LDS) per work-group, without the dynamic LDS of a launch.
    pub fn group_segment_fixed_size(&self) -> u32 {
        self.group_segment_fixed_size
    }

    /// Bytes of private memory (scratch) per work-item, without a dynamic stack.
    pub fn private_segment_fixed_size(&self) -> u32 {
        self.private_segment_fixed_size
    }

    /// Whether it needs a stack of unknown size, as recursion and indirect calls do.
    pub fn uses_dynamic_stack(&self) -> bool {
        self.uses_dynamic_stack
    }

    /// Lanes per wavefront: 32 or 64.
    pub fn wavefront_size(&self) -> u32 {
        self.wavefront_size
    }

    /// Scalar registers (SGPRs) per wavefront.
    pub fn sgpr_count(&self) -> u32 {
        self.sgpr_count
    }

    /// Vector registers (VGPRs) per work-item.
    pub fn vgpr_count(&self) -> u32 {
        self.vgpr_count
    }

    /// Accumulation registers (AGPRs) per work-item; 0 where there are none.
    pub fn agpr_count(&self) -> u32 {
        self.agpr_count
    }

    /// How many scalar registers the compiler spilled.
    pub fn sgpr_spill_count(&self) -> u32 {
        self.sgpr_spill_count
    }

    /// How many vector registers the compiler spilled.
    pub fn vgpr_spill_count(&self) -> u32 {
        self.vgpr_spill_count
    }

    /// The most work-items that a work-group may have.
    pub fn max_flat_workgroup_size(&self) -> u32 {
        self.max_flat_workgroup_size
    }

    /// The only work-group size that it may be launched with, if it has one.
    pub fn required_workgroup_size(&self) -> Option<[u32; 3]> {
        self.required_workgroup_size
    }

    /// The work-group size that its author suggests.
    pub fn workgroup_size_hint(&self) -> Option<[u32; 3]> {
        self.workgroup_size_hint
    }

    /// Whether the metadata says that the grid must be a whole number of work-groups. Only version 5
    /// and later do, so prefer [`needs_whole_groups`](Self::needs_whole_groups).
    pub fn uniform_workgroup_size(&self) -> bool {
        self.uniform_workgroup_size
    }

    /// Whether the kernel was compiled for a whole number of work-groups.
    ///
    /// Before version 5 this is exact for code that the `comgr` crate built. For other code it goes
    /// by Clang's default, which is to assume them for HIP and for OpenCL 1.
    pub fn needs_whole_groups(&self) -> bool {
        self.needs_whole_groups
    }

    /// The most work-groups that a grid may have in x, y and z: `u32::MAX` where any will do.
    pub fn max_num_workgroups(&self) -> [u32; 3] {
        self.max_num_workgroups
    }

    /// The work-groups in each cluster in x, y and z, if it must be launched in clusters.
    pub fn cluster_dims(&self) -> Option<[u32; 3]> {
        self.cluster_dims
    }

    /// Whether the metadata says that a work-group spreads over both compute units of a WGP.
    ///
    /// Only version 5 and later record it, for gfx10 and later.
    pub fn workgroup_processor_mode(&self) -> bool {
        self.workgroup_processor_mode
    }

    /// The variable in which a loader puts its address, if other kernels enqueue it.
    pub fn device_enqueue_symbol(&self) -> Option<&str> {
        self.device_enqueue_symbol.as_deref()
    }

    /// The revision of gfx1250 that it was compiled for, such as `B0`.
    pub fn gfx1250_revision(&self) -> Option<&str> {
        self.gfx1250_revision.as_deref()
    }

    /// All its arguments, explicit and hidden.
    pub fn arguments(&self) -> &[Argument<'a>] {
        &self.arguments
    }

    /// The arguments in its signature, in order.
    pub fn explicit_arguments(&self) -> impl Iterator<Item = &Argument<'a>> + Clone {
        self.arguments
            .iter()
            .filter(|argument| !argument.is_hidden())
    }

    /// The arguments that the launcher supplies.
    pub fn hidden_arguments(&self) -> impl Iterator<Item = &Argument<'a>> + Clone {
        self.arguments
            .iter()
            .filter(|argument| argument.is_hidden())
    }

    /// Copies the text, so that the result outlives the object's bytes.
    pub fn into_owned(self) -> Kernel<'static> {
        Kernel {
            name: owned(self.name),
            symbol: owned(self.symbol),
            kind: self.kind,
            language: self.language.map(owned),
            language_version: self.language_version,
            kernarg_segment_size: self.kernarg_segment_size,
            kernarg_segment_align: self.kernarg_segment_align,
            group_segment_fixed_size: self.group_segment_fixed_size,
            private_segment_fixed_size: self.private_segment_fixed_size,
            uses_dynamic_stack: self.uses_dynamic_stack,
            wavefront_size: self.wavefront_size,
            sgpr_count: self.sgpr_count,
            vgpr_count: self.vgpr_count,
            agpr_count: self.agpr_count,
            sgpr_spill_count: self.sgpr_spill_count,
            vgpr_spill_count: self.vgpr_spill_count,
            max_flat_workgroup_size: self.max_flat_workgroup_size,
            required_workgroup_size: self.required_workgroup_size,
            workgroup_size_hint: self.workgroup_size_hint,
            uniform_workgroup_size: self.uniform_workgroup_size,
            max_num_workgroups: self.max_num_workgroups,
            cluster_dims: self.cluster_dims,
            workgroup_processor_mode: self.workgroup_processor_mode,
            device_enqueue_symbol: self.device_enqueue_symbol.map(owned),
            gfx1250_revision: self.gfx1250_revision.map(owned),
            arguments: self
                .arguments
                .into_iter()
                .map(Argument::into_owned)
                .collect(),
            needs_whole_groups: self.needs_whole_groups,
            recorded: self.recorded.map(owned),
        }
    }

    pub(super) fn read(reader: &mut Reader<'a>) -> Result<Self> {
        let at = reader.offset();
        let mut name = None;
        let mut symbol = None;
        let mut kind = KernelKind::Normal;
        let mut language = None;
        let mut language_version = None;
        let mut kernarg_segment_size = None;
        let mut kernarg_segment_align = None;
        let mut group_segment_fixed_size = None;
        let mut private_segment_fixed_size = None;
        let mut uses_dynamic_stack = false;
        let mut wavefront_size = None;
        let mut sgpr_count = None;
        let mut vgpr_count = None;
        let mut agpr_count = 0;
        let mut sgpr_spill_count = 0;
        let mut vgpr_spill_count = 0;
        let mut max_flat_workgroup_size = None;
        let mut required_workgroup_size = None;
        let mut workgroup_size_hint = None;
        let mut uniform_workgroup_size = false;
        let mut max_num_workgroups = [0; 3];
        let mut cluster_dims = None;
        let mut workgroup_processor_mode = false;
        let mut device_enqueue_symbol = None;
        let mut gfx1250_revision = None;
        let mut arguments = Vec::new();
        reader.map(|value, key| {
            match key {
                b".name" => name = Some(value.string()?),
                b".symbol" => symbol = Some(value.string()?),
                b".kind" => kind = KernelKind::from_word(value.word()?),
                b".language" => language = Some(value.string()?),
                b".language_version" => language_version = Some(value.numbers()?),
                b".kernarg_segment_size" => kernarg_segment_size = Some(value.number()?),
                b".kernarg_segment_align" => kernarg_segment_align = Some(value.number()?),
                b".group_segment_fixed_size" => group_segment_fixed_size = Some(value.number()?),
                b".private_segment_fixed_size" => {
                    private_segment_fixed_size = Some(value.number()?)
                }
                b".uses_dynamic_stack" => uses_dynamic_stack = value.flag()?,
                b".wavefront_size" => wavefront_size = Some(value.number()?),
                b".sgpr_count" => sgpr_count = Some(value.number()?),
                b".vgpr_count" => vgpr_count = Some(value.number()?),
                b".agpr_count" => agpr_count = value.number()?,
                b".sgpr_spill_count" => sgpr_spill_count = value.number()?,
                b".vgpr_spill_count" => vgpr_spill_count = value.number()?,
                b".max_flat_workgroup_size" => max_flat_workgroup_size = Some(value.number()?),
                b".reqd_workgroup_size" => required_workgroup_size = Some(value.numbers()?),
                b".workgroup_size_hint" => workgroup_size_hint = Some(value.numbers()?),
                b".uniform_work_group_size" => uniform_workgroup_size = value.flag()?,
                b".max_num_workgroups_x" => max_num_workgroups[0] = value.number()?,
                b".max_num_workgroups_y" => max_num_workgroups[1] = value.number()?,
                b".max_num_workgroups_z" => max_num_workgroups[2] = value.number()?,
                b".cluster_dims" => cluster_dims = Some(value.numbers()?),
                b".workgroup_processor_mode" => workgroup_processor_mode = value.flag()?,
                b".device_enqueue_symbol" => device_enqueue_symbol = Some(value.string()?),
                b".gfx1250_revision" => gfx1250_revision = Some(value.string()?),
                b".args" => value.list(&mut arguments, Argument::read)?,
                _ => value.skip()?,
            }
            Ok(())
        })?;
        // Zeros are the format's way to say that any size will do.
        let required_workgroup_size = required_workgroup_size.filter(|size| *size != [0; 3]);
        Ok(Self {
            name: required(name, ".name", at)?,
            symbol: required(symbol, ".symbol", at)?,
            kind,
            language,
            language_version,
            kernarg_segment_size: required(kernarg_segment_size, ".kernarg_segment_size", at)?,
            kernarg_segment_align: required(kernarg_segment_align, ".kernarg_segment_align", at)?,
            group_segment_fixed_size: required(
                group_segment_fixed_size,
                ".group_segment_fixed_size",
                at,
            )?,
            private_segment_fixed_size: required(
                private_segment_fixed_size,
                ".private_segment_fixed_size",
                at,
            )?,
            uses_dynamic_stack,
            wavefront_size: required(wavefront_size, ".wavefront_size", at)?,
            sgpr_count: required(sgpr_count, ".sgpr_count", at)?,
            vgpr_count: required(vgpr_count, ".vgpr_count", at)?,
            agpr_count,
            sgpr_spill_count,
            vgpr_spill_count,
            max_flat_workgroup_size: required(
                max_flat_workgroup_size,
                ".max_flat_workgroup_size",
                at,
            )?,
            required_workgroup_size,
            workgroup_size_hint,
            uniform_workgroup_size,
            max_num_workgroups: max_num_workgroups.map(|n| if n == 0 { u32::MAX } else { n }),
            cluster_dims: cluster_dims.filter(|size| *size != [0; 3]),
            workgroup_processor_mode,
            device_enqueue_symbol,
            gfx1250_revision,
            arguments,
            needs_whole_groups: uniform_workgroup_size,
            recorded: None,
        })
    }
}
