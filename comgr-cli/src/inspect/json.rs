//! JSON for programs, written one code object at a time so that memory stays flat.

use std::collections::HashMap;
use std::io::Write;

use amdgpu_code_object::{
    self as reader, Binding, Error, Image, KernelDescriptor, Symbol, SymbolKind,
};
use anyhow::Result;
use serde::Serialize;

use crate::input::Input;
use crate::names::KernelFilter;
use crate::output::printable_json;

pub fn print(input: &Input, filter: &mut KernelFilter<'_>, out: &mut impl Write) -> Result<()> {
    let mut is_open = false;
    let outcome = input.for_each(|index, image| {
        let object = image.is_code_object().then(|| image.parse()).transpose()?;
        let (metadata, symbols) = match &object {
            Some(object) => (object.metadata()?, object.symbols()?),
            None => Default::default(),
        };
        let kernels = filter.pick(metadata.kernels());
        if filter.is_set() && kernels.is_empty() {
            return Ok(());
        }
        let entry = CodeObject::new(index, image, object.as_ref(), &metadata, &kernels, &symbols);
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
    if is_open {
        writeln!(out, "\n]}}")?;
    } else if outcome.is_ok() && !filter.is_set() {
        writeln!(out, "{{\"code_objects\":[]}}")?;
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
    file_offset: Option<u64>,
    kernels: Vec<Kernel<'a>>,
    globals: Vec<Global<'a>>,
    undefined_symbols: Vec<&'a str>,
    printf: Vec<&'a str>,
}

impl<'a> CodeObject<'a> {
    fn new(
        index: usize,
        image: &'a Image<'_>,
        object: Option<&reader::CodeObject<'_>>,
        metadata: &'a reader::Metadata<'_>,
        kernels: &[&'a reader::Kernel<'_>],
        symbols: &'a [Symbol<'_>],
    ) -> Self {
        let (descriptors, globals): (Vec<_>, Vec<_>) = (symbols.iter())
            .filter(|symbol| symbol.kind() == SymbolKind::Object && symbol.is_defined())
            .partition(|symbol| symbol.name().ends_with(".kd"));
        let descriptors: HashMap<_, _> = (descriptors.into_iter())
            .filter_map(|symbol| Some((symbol.name(), *symbol.bytes()?.first_chunk()?)))
            .collect();
        let descriptor = |symbol| {
            descriptors
                .get(symbol)
                .copied()
                .map(KernelDescriptor::from_bytes)
        };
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
            file_offset: image.file_offset(),
            kernels: kernels
                .iter()
                .map(|kernel| Kernel::new(kernel, descriptor(kernel.symbol())))
                .collect(),
            globals: globals.into_iter().map(Global::new).collect(),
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
    kernarg_segment_size: u32,
    kernarg_segment_align: u32,
    arguments: Vec<Argument<'a>>,
    descriptor: Option<Descriptor>,
}

impl<'a> Kernel<'a> {
    fn new(kernel: &'a reader::Kernel<'_>, descriptor: Option<KernelDescriptor>) -> Self {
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
            kernarg_segment_size: kernel.kernarg_segment_size(),
            kernarg_segment_align: kernel.kernarg_segment_align(),
            arguments: kernel.arguments().iter().map(Argument::new).collect(),
            descriptor: descriptor.map(Descriptor::new),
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
