//! JSON for programs, written one code object at a time so that memory stays flat.

use std::borrow::Cow;
use std::io::Write;
use std::path::Path;

use amdgpu_code_object::{self as reader, Binding, Error, KernelDescriptor, Symbol, SymbolKind};
use anyhow::Result;
use serde::Serialize;

use super::Launch;
use crate::input::{Found, Input};
use crate::kernels::{KernelFilter, descriptors};
use crate::output::printable_json;

pub(super) fn print(
    input: &Input,
    launch: &Launch,
    filter: &mut KernelFilter<'_>,
    out: &mut impl Write,
) -> Result<()> {
    let mut is_open = false;
    let (outcome, unread) = input.walk(|found| {
        let image = found.image;
        let object = image.is_code_object().then(|| image.parse()).transpose()?;
        let (metadata, symbols) = match &object {
            Some(object) => (object.metadata()?, object.symbols()?),
            None => Default::default(),
        };
        let kernels = filter.pick(metadata.kernels());
        if filter.is_set() && kernels.is_empty() {
            return Ok(());
        }
        let entry = CodeObject::new(
            &found,
            launch,
            object.as_ref(),
            &metadata,
            &kernels,
            &symbols,
        );
        out.write_all(if is_open {
            b",\n"
        } else {
            b"{\"code_objects\":[\n"
        })?;
        is_open = true;
        Ok(out.write_all(printable_json(&serde_json::to_string(&entry)?).as_bytes())?)
    });

    // To a script that scans libraries, one without GPU code is an answer and not a failure.
    let outcome = outcome.or_else(|error| match error.downcast_ref() {
        Some(Error::NoDeviceCode) => Ok(()),
        _ => Err(error),
    });
    let rest = if unread.is_empty() {
        String::new()
    } else {
        format!(
            ",\"unreadable\":{}",
            printable_json(&serde_json::to_string(&unread)?)
        )
    };
    if is_open {
        writeln!(out, "\n]{rest}}}")?;
    } else if (outcome.is_ok() && !filter.is_set()) || !unread.is_empty() {
        writeln!(out, "{{\"code_objects\":[]{rest}}}")?;
    }
    outcome
}

#[derive(Serialize)]
struct CodeObject<'a> {
    index: usize,
    target: String,
    kind: &'static str,
    version: Option<u32>,
    generic_version: Option<u32>,
    size: usize,
    bundle: Option<usize>,
    entry_id: Option<&'a str>,
    member: Option<&'a str>,
    archive: Option<Cow<'a, str>>,
    file_offset: Option<u64>,
    kernels: Vec<Kernel<'a>>,
    globals: Vec<Global<'a>>,
    undefined_symbols: Vec<&'a str>,
    printf: Vec<&'a str>,
}

impl<'a> CodeObject<'a> {
    fn new(
        &Found {
            index,
            image,
            archive,
        }: &Found<'a>,
        launch: &Launch,
        object: Option<&reader::CodeObject<'_>>,
        metadata: &'a reader::Metadata<'_>,
        kernels: &[&'a reader::Kernel<'_>],
        symbols: &'a [Symbol<'_>],
    ) -> Self {
        let descriptors = descriptors(symbols);
        let globals = (symbols.iter())
            .filter(|symbol| symbol.kind() == SymbolKind::Object && symbol.is_defined())
            .filter(|symbol| !symbol.name().ends_with(".kd"));
        let undefined = symbols.iter().filter(|symbol| !symbol.is_defined());
        Self {
            index,
            target: image.target().to_string(),
            kind: match object {
                Some(object) if object.is_executable() => "executable",
                Some(_) => "relocatable",
                None => "other",
            },
            version: object.map(|object| object.version()),
            generic_version: object.and_then(|object| object.generic_version()),
            size: image.bytes().len(),
            bundle: image.bundle_index(),
            entry_id: image.entry_id(),
            member: image.member(),
            archive: archive.map(Path::to_string_lossy),
            file_offset: image.file_offset(),
            kernels: kernels
                .iter()
                .map(|kernel| {
                    let occupancy =
                        object.and_then(|it| launch.occupancy(it.target(), kernel, &descriptors));
                    Kernel::new(
                        kernel,
                        descriptors.get(kernel.symbol()).copied(),
                        occupancy.map(Occupancy::new),
                    )
                })
                .collect(),
            globals: globals.map(Global::new).collect(),
            undefined_symbols: undefined.map(Symbol::name).collect(),
            printf: metadata.printf_formats().collect(),
        }
    }
}

#[derive(Serialize)]
struct Kernel<'a> {
    name: &'a str,
    symbol: &'a str,
    kind: &'static str,
    language: Option<&'a str>,
    language_version: Option<[u32; 2]>,
    vgpr_count: u32,
    agpr_count: u32,
    sgpr_count: u32,
    vgpr_spill_count: u32,
    sgpr_spill_count: u32,
    group_segment_fixed_size: u32,
    private_segment_fixed_size: u32,
    uses_dynamic_stack: bool,
    wavefront_size: u32,
    max_flat_workgroup_size: u32,
    required_workgroup_size: Option<[u32; 3]>,
    workgroup_size_hint: Option<[u32; 3]>,
    uniform_workgroup_size: bool,
    max_num_workgroups: [u32; 3],
    cluster_dims: Option<[u32; 3]>,
    workgroup_processor_mode: bool,
    device_enqueue_symbol: Option<&'a str>,
    gfx1250_revision: Option<&'a str>,
    kernarg_segment_size: u32,
    kernarg_segment_align: u32,
    arguments: Vec<Argument<'a>>,
    descriptor: Option<Descriptor>,
    occupancy: Option<Occupancy>,
}

impl<'a> Kernel<'a> {
    fn new(
        kernel: &'a reader::Kernel<'_>,
        descriptor: Option<KernelDescriptor>,
        occupancy: Option<Occupancy>,
    ) -> Self {
        Self {
            name: kernel.name(),
            symbol: kernel.symbol(),
            kind: kernel.kind().as_str(),
            language: kernel.language(),
            language_version: kernel.language_version(),
            vgpr_count: kernel.vgpr_count(),
            agpr_count: kernel.agpr_count(),
            sgpr_count: kernel.sgpr_count(),
            vgpr_spill_count: kernel.vgpr_spill_count(),
            sgpr_spill_count: kernel.sgpr_spill_count(),
            group_segment_fixed_size: kernel.group_segment_fixed_size(),
            private_segment_fixed_size: kernel.private_segment_fixed_size(),
            uses_dynamic_stack: kernel.uses_dynamic_stack(),
            wavefront_size: kernel.wavefront_size(),
            max_flat_workgroup_size: kernel.max_flat_workgroup_size(),
            required_workgroup_size: kernel.required_workgroup_size(),
            workgroup_size_hint: kernel.workgroup_size_hint(),
            uniform_workgroup_size: kernel.uniform_workgroup_size(),
            max_num_workgroups: kernel.max_num_workgroups(),
            cluster_dims: kernel.cluster_dims(),
            workgroup_processor_mode: kernel.workgroup_processor_mode(),
            device_enqueue_symbol: kernel.device_enqueue_symbol(),
            gfx1250_revision: kernel.gfx1250_revision(),
            kernarg_segment_size: kernel.kernarg_segment_size(),
            kernarg_segment_align: kernel.kernarg_segment_align(),
            arguments: kernel.arguments().iter().map(Argument::new).collect(),
            descriptor: descriptor.map(Descriptor::new),
            occupancy,
        }
    }
}

/// A big library has millions of these, so keys that would be null or false are left out.
#[derive(Serialize)]
struct Argument<'a> {
    offset: u32,
    size: u32,
    kind: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    type_name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    address_space: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pointee_align: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    access: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    actual_access: Option<&'static str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_const: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_restrict: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_volatile: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_pipe: bool,
}

impl<'a> Argument<'a> {
    fn new(argument: &'a reader::Argument<'_>) -> Self {
        Self {
            offset: argument.offset(),
            size: argument.size(),
            kind: argument.kind_name(),
            name: argument.name(),
            type_name: argument.type_name(),
            address_space: argument.address_space().map(|space| space.as_str()),
            pointee_align: argument.pointee_align(),
            access: argument.access().map(|access| access.as_str()),
            actual_access: argument.actual_access().map(|access| access.as_str()),
            is_const: argument.is_const(),
            is_restrict: argument.is_restrict(),
            is_volatile: argument.is_volatile(),
            is_pipe: argument.is_pipe(),
        }
    }
}

#[derive(Serialize)]
struct Descriptor {
    entry_offset: i64,
    compute_pgm_rsrc1: u32,
    compute_pgm_rsrc2: u32,
    compute_pgm_rsrc3: u32,
    kernel_code_properties: u16,
}

impl Descriptor {
    fn new(descriptor: KernelDescriptor) -> Self {
        Self {
            entry_offset: descriptor.entry_offset(),
            compute_pgm_rsrc1: descriptor.compute_pgm_rsrc1(),
            compute_pgm_rsrc2: descriptor.compute_pgm_rsrc2(),
            compute_pgm_rsrc3: descriptor.compute_pgm_rsrc3(),
            kernel_code_properties: descriptor.kernel_code_properties(),
        }
    }
}

#[derive(Serialize)]
struct Occupancy {
    workgroup_size: u32,
    waves_per_simd: u32,
    max_waves_per_simd: u32,
    resident_workgroups: u32,
    resident_waves: u32,
    bottlenecks: Vec<Bottleneck>,
}

#[derive(Serialize)]
struct Bottleneck {
    resource: &'static str,
    used: u32,
    enough: Option<u32>,
}

impl Occupancy {
    fn new((workgroup_size, occupancy): (u32, reader::Occupancy)) -> Self {
        let bottlenecks = occupancy.bottlenecks().iter().map(|bottleneck| Bottleneck {
            resource: bottleneck.resource().as_str(),
            used: bottleneck.used(),
            enough: bottleneck.enough(),
        });
        Self {
            workgroup_size,
            waves_per_simd: occupancy.waves_per_simd(),
            max_waves_per_simd: occupancy.max_waves_per_simd(),
            resident_workgroups: occupancy.resident_workgroups(),
            resident_waves: occupancy.resident_waves(),
            bottlenecks: bottlenecks.collect(),
        }
    }
}

#[derive(Serialize)]
struct Global<'a> {
    name: &'a str,
    size: u64,
    is_writable: bool,
    is_local: bool,
}

impl<'a> Global<'a> {
    fn new(symbol: &'a Symbol<'_>) -> Self {
        Self {
            name: symbol.name(),
            size: symbol.size(),
            is_writable: symbol.is_writable(),
            is_local: symbol.binding() == Binding::Local,
        }
    }
}
