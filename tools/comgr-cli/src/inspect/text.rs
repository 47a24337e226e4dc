//! Tables for people.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

use amdgpu_code_object::{
    Argument, ArgumentKind, CodeObject, Kernel, KernelKind, Occupancy, names,
};
use anyhow::Result;
use indicatif::HumanBytes;

use super::Launch;
use crate::input::{Found, Input, is_bitcode};
use crate::kernels::{KernelFilter, descriptors};
use crate::output::Align::{Left, Right};
use crate::output::{counted, printable, table};

/// A file of several code objects with more kernels than this is only summarised.
const MAX_LISTED: usize = 100;

/// Lists the kernels of a small file or of one target, and otherwise only the code objects.
pub(super) fn print_overview(input: &Input, launch: &Launch, out: &mut impl Write) -> Result<()> {
    let (mut rows, mut total) = (Vec::new(), 0);
    // Which view suits is known only at the end, and reading twice would decompress twice.
    let mut listing = Some(Vec::new());
    let outcome = input.for_each(|found @ Found { index, image, .. }| {
        let object = image.is_code_object().then(|| image.parse()).transpose()?;
        let metadata = object
            .as_ref()
            .map(CodeObject::metadata)
            .transpose()?
            .unwrap_or_default();
        let kernels = metadata.kernels();
        total += kernels.len();
        if input.target.is_none() && !rows.is_empty() && total + rows.len() > MAX_LISTED {
            listing = None;
        }
        if let Some(listing) = &mut listing {
            print_heading(&found, object.as_ref(), !rows.is_empty(), listing)?;
            match &object {
                Some(object) => print_kernels(object, kernels, launch, listing)?,
                None => writeln!(listing, "  its kernels cannot be listed")?,
            }
        }
        rows.push([
            index.to_string(),
            image.target().to_string(),
            object
                .as_ref()
                .map_or("-".into(), |object| object.version().to_string()),
            HumanBytes(image.bytes().len() as u64).to_string(),
            object.map_or("?".into(), |_| kernels.len().to_string()),
            kernels
                .iter()
                .filter(|kernel| spills(kernel))
                .count()
                .to_string(),
        ]);
        Ok(())
    });

    let objects = counted(rows.len(), "code object");
    match listing {
        Some(_) if rows.is_empty() && outcome.is_ok() => writeln!(out, "{objects}")?,
        Some(listing) => out.write_all(&listing)?,
        None => {
            let columns = [
                ("#", Right),
                ("TARGET", Left),
                ("VERSION", Right),
                ("SIZE", Right),
                ("KERNELS", Right),
                ("SPILLING", Right),
            ];
            table(out, columns, rows)?;
            let kernels = counted(total, "kernel");
            writeln!(
                out,
                "\n{objects}, {kernels}. Add --target to list the kernels."
            )?;
        }
    }
    outcome
}

/// Shows all about each kernel that `filter` picks.
pub(super) fn print_arguments(
    input: &Input,
    launch: &Launch,
    filter: &mut KernelFilter<'_>,
    out: &mut impl Write,
) -> Result<()> {
    let mut has_printed = false;
    input.for_each(|found @ Found { image, .. }| {
        if !image.is_code_object() {
            return Ok(());
        }
        let object = image.parse()?;
        let metadata = object.metadata()?;
        let kernels = filter.pick(metadata.kernels());
        if kernels.is_empty() {
            return Ok(());
        }
        print_heading(&found, Some(&object), has_printed, out)?;
        has_printed = true;
        let symbols = object.symbols().unwrap_or_default();
        let descriptors = descriptors(&symbols);
        for kernel in kernels {
            print_kernel(
                kernel,
                launch.occupancy(object.target(), kernel, &descriptors),
                out,
            )?;
        }
        Ok(())
    })
}

fn spills(kernel: &Kernel<'_>) -> bool {
    kernel.vgpr_spill_count() > 0 || kernel.sgpr_spill_count() > 0
}

fn print_heading(
    &Found {
        index,
        image,
        archive,
    }: &Found<'_>,
    object: Option<&CodeObject<'_>>,
    follows_another: bool,
    out: &mut impl Write,
) -> io::Result<()> {
    let kind = match object {
        Some(object) if object.is_executable() => {
            format!("version {} executable", object.version())
        }
        Some(object) => format!("version {} relocatable", object.version()),
        None if is_bitcode(image) => "LLVM bitcode".into(),
        None => "not machine code".into(),
    };
    let gap = if follows_another { "\n" } else { "" };
    let size = HumanBytes(image.bytes().len() as u64);
    let holder = archive
        .map(Path::to_string_lossy)
        .or(image.member().map(Into::into));
    let holder = holder.map_or_else(String::new, |name| format!(", in {}", printable(&name)));
    writeln!(
        out,
        "{gap}Code object {index}: {}, {kind}, {size}{holder}",
        image.target()
    )
}

fn print_kernels(
    object: &CodeObject<'_>,
    kernels: &[Kernel<'_>],
    launch: &Launch,
    out: &mut impl Write,
) -> io::Result<()> {
    if kernels.is_empty() {
        return writeln!(out, "  no kernels");
    }
    let columns = [
        ("OCCUPANCY", Right),
        ("LIMIT", Left),
        ("VGPR", Right),
        ("AGPR", Right),
        ("SGPR", Right),
        ("V-SPILL", Right),
        ("S-SPILL", Right),
        ("LDS", Right),
        ("SCRATCH", Right),
        ("WAVE", Right),
        ("KERNEL", Left),
    ];
    let symbols = object.symbols().unwrap_or_default();
    let descriptors = descriptors(&symbols);
    let short_names = Vec::from_iter(kernels.iter().map(|kernel| names::short(kernel.name())));
    let mut uses = HashMap::new();
    for name in &short_names {
        *uses.entry(name).or_insert(0) += 1;
    }
    let rows = kernels.iter().zip(&short_names).map(|(kernel, short)| {
        // Only their parameters tell overloads apart.
        let name = if uses[short] > 1 {
            names::signature(kernel.name())
        } else {
            short.clone()
        };
        let more = if kernel.uses_dynamic_stack() { "+" } else { "" };
        let occupancy = launch.occupancy(object.target(), kernel, &descriptors);
        let (waves, limit) =
            occupancy.map_or_else(|| ("?".into(), String::new()), |(_, it)| summary(&it));
        [
            waves,
            limit,
            kernel.vgpr_count().to_string(),
            kernel.agpr_count().to_string(),
            kernel.sgpr_count().to_string(),
            kernel.vgpr_spill_count().to_string(),
            kernel.sgpr_spill_count().to_string(),
            kernel.group_segment_fixed_size().to_string(),
            format!("{}{more}", kernel.private_segment_fixed_size()),
            kernel.wavefront_size().to_string(),
            name.into_owned(),
        ]
    });
    table(out, columns, rows)
}

/// The cells of the columns `OCCUPANCY` and `LIMIT`.
fn summary(occupancy: &Occupancy) -> (String, String) {
    let resources = occupancy
        .bottlenecks()
        .iter()
        .map(|it| it.resource().as_str());
    let (waves, most) = (occupancy.waves_per_simd(), occupancy.max_waves_per_simd());
    (
        format!("{waves}/{most}"),
        Vec::from_iter(resources).join("+"),
    )
}

fn print_occupancy(size: u32, occupancy: &Occupancy, out: &mut impl Write) -> io::Result<()> {
    let (waves, most) = (occupancy.waves_per_simd(), occupancy.max_waves_per_simd());
    let groups = counted(occupancy.resident_workgroups() as usize, "work-group");
    writeln!(
        out,
        "  Occupancy   {waves} of {most} waves per SIMD; {groups} of {size} at a time"
    )?;
    let mut bottlenecks = occupancy.bottlenecks().iter();
    bottlenecks.try_for_each(|bottleneck| writeln!(out, "  Limited by  {bottleneck}"))
}

fn print_kernel(
    kernel: &Kernel<'_>,
    occupancy: Option<(u32, Occupancy)>,
    out: &mut impl Write,
) -> io::Result<()> {
    writeln!(out, "\n{}", printable(&names::signature(kernel.name())))?;
    writeln!(out, "  Symbol      {}", printable(kernel.symbol()))?;
    if kernel.kind() != KernelKind::Normal {
        writeln!(out, "  Kind        {}", kernel.kind())?;
    }
    let (vector, accumulation, scalar) = (
        kernel.vgpr_count(),
        kernel.agpr_count(),
        kernel.sgpr_count(),
    );
    writeln!(
        out,
        "  Registers   {vector} VGPR, {accumulation} AGPR, {scalar} SGPR"
    )?;
    let (vector, scalar) = (kernel.vgpr_spill_count(), kernel.sgpr_spill_count());
    writeln!(out, "  Spills      {vector} VGPR, {scalar} SGPR")?;

    let (lds, scratch) = (
        kernel.group_segment_fixed_size(),
        kernel.private_segment_fixed_size(),
    );
    let stack = if kernel.uses_dynamic_stack() {
        " and a dynamic stack"
    } else {
        ""
    };
    writeln!(
        out,
        "  Memory      {lds} bytes of LDS, {scratch} bytes of scratch{stack}"
    )?;

    let size = match kernel.required_workgroup_size() {
        Some([x, y, z]) => format!("exactly {x}x{y}x{z}"),
        None => format!("up to {}", kernel.max_flat_workgroup_size()),
    };
    let uniform = if kernel.uniform_workgroup_size() {
        ", all full"
    } else {
        ""
    };
    writeln!(
        out,
        "  Work-group  {size} work-items{uniform}, in waves of {}",
        kernel.wavefront_size()
    )?;
    if let Some([x, y, z]) = kernel.cluster_dims() {
        writeln!(out, "  Cluster     {x}x{y}x{z} work-groups")?;
    }
    if let Some((size, occupancy)) = occupancy {
        print_occupancy(size, &occupancy, out)?;
    }

    let (size, align) = (
        kernel.kernarg_segment_size(),
        kernel.kernarg_segment_align(),
    );
    writeln!(out, "  Arguments   {size} bytes, aligned to {align}")?;
    if kernel.arguments().is_empty() {
        return Ok(());
    }
    writeln!(out)?;
    let columns = [
        ("OFFSET", Right),
        ("SIZE", Right),
        ("KIND", Left),
        ("NAME", Left),
        ("TYPE", Left),
    ];
    let rows = kernel.arguments().iter().map(|argument| {
        [
            argument.offset().to_string(),
            argument.size().to_string(),
            argument.kind_name().into(),
            argument.name().unwrap_or_default().into(),
            declaration(argument),
        ]
    });
    table(out, columns, rows)
}

/// The type much as OpenCL would spell it, such as `global const float* restrict`.
fn declaration(argument: &Argument<'_>) -> String {
    let has_access = matches!(argument.kind(), ArgumentKind::Image | ArgumentKind::Pipe);
    let words = [
        argument
            .access()
            .filter(|_| has_access)
            .map(|access| access.as_str()),
        argument.address_space().map(|space| space.as_str()),
        argument.is_const().then_some("const"),
        argument.is_volatile().then_some("volatile"),
        argument.type_name(),
        argument.is_restrict().then_some("restrict"),
    ];
    Vec::from_iter(words.into_iter().flatten()).join(" ")
}
