//! Hidden arguments.

use comgr::Source;
use hsa::code_object::CodeObject;
use hsa::{Address, Error, Grid, ImplicitArgs, Kernel, Service};

use crate::support::*;
use crate::{assert_fails, tests};

tests! {
    Gpu => [the_public_block_has_the_abis_layout_and_stays_in_bounds, ordinary_kernels_need_no_service];
    Simulator => [
        version_4_gets_offsets_and_zeroes,
        versions_5_and_6_get_the_whole_shape,
        fields_go_to_their_metadata_offsets_and_only_where_they_fit,
        a_supplied_service_wins_over_a_provided_one,
    ];
}

/// An empty kernel whose metadata has this segment size, this extra line and these hidden arguments.
pub fn assembly_kernel(size: u32, extra: &str, hidden: &[(&str, u32, u32)]) -> Outcome<Kernel> {
    let arguments = hidden.iter().map(|(kind, offset, size)| {
        format!("{{.value_kind: hidden_{kind}, .offset: {offset}, .size: {size}}}")
    });
    let arguments = arguments.collect::<Vec<_>>().join(", ");
    let target = gpu().target()?;
    let has_accumulators = ["gfx90a", "gfx94", "gfx95"]
        .iter()
        .any(|name| target.processor().starts_with(name));
    let accumulators = if has_accumulators {
        ".amdhsa_accum_offset 4"
    } else {
        ""
    };
    let text = format!(
        "
.text
.globl empty
.p2align 8
.type empty, @function
empty: s_endpgm
.rodata
.p2align 6
.amdhsa_kernel empty
  .amdhsa_kernarg_size {size}
  .amdhsa_next_free_vgpr 4
  .amdhsa_next_free_sgpr 8
  {accumulators}
.end_amdhsa_kernel
.amdgpu_metadata
---
amdhsa.version: [1, 1]
amdhsa.kernels:
  - .name: empty
    .symbol: empty.kd
    .args: [{arguments}]
    .kernarg_segment_size: {size}
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 8
    .vgpr_count: 4
    .max_flat_workgroup_size: 256
{extra}
...
.end_amdgpu_metadata
"
    );
    Ok(load_build(build(gpu(), Source::assembly("empty.s", text)))?.kernel("empty")?)
}

/// The segment of `shape`, for a 3-D grid with partial groups, on a queue whose blocks are dirty.
fn shape_segment(kernel: &Kernel, version: u8) -> Outcome<(Vec<u8>, u64)> {
    let (queue, mut out) = (queue(), gpu().zeroed::<u64>(10)?);
    let dirty = crate::support::kernel("large");
    for _ in 0..queue.size() {
        submit(
            queue
                .launch(&dirty)
                .grid(Grid::SINGLE)
                .arg(0xffu8)
                .arg([0xffu8; 2048])
                .arg(out.slice_mut(..)?.cast::<u32>()?),
        )?;
    }
    let mut launch = queue
        .launch(kernel)
        .grid(Grid::exact([1000, 13, 4], [64, 2, 2])?);
    // ROCm 5.2 can be asked for version 5, but then declares services for ordinary kernels.
    if version > 4 && is_5_2() {
        launch = launch
            .service(Service::Hostcall, Address::NULL)
            .service(Service::Heap, Address::NULL);
    }
    let seen = observe(&queue, launch.global_offset([7, 8, 9]).arg(&mut out))?;
    assert_eq!(seen.argument(0), Some(out.address().get()));
    Ok((seen.arguments, queue.as_raw().addr() as u64))
}

pub fn is_5_2() -> bool {
    harness::rocr_version() < [6, 0]
}

fn is_before_6_2() -> bool {
    harness::rocr_version() < [6, 2]
}

fn put<T: bytemuck::Pod>(segment: &mut [u8], offset: usize, value: T) {
    segment[offset..][..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
}

fn version_4_gets_offsets_and_zeroes() -> Outcome {
    let kernel = load_build(kernels(gpu()).code_object_version(4))?.kernel("shape")?;
    let mut expected = [0; 56];
    put(&mut expected, 0, [7u64, 8, 9]);
    assert_eq!(shape_segment(&kernel, 4)?.0[8..], expected);
    Ok(())
}

fn versions_5_and_6_get_the_whole_shape() -> Outcome {
    let version_5 = kernels(gpu())
        .code_object_version(5)
        .executable()?
        .into_bytes();
    let mut programs = vec![load(gpu(), &version_5)?];
    if is_before_6_2() {
        // These compilers lack version 6, which differs only in allowing generic targets.
        let mut version_6 = version_5.clone();
        version_6[8] = 4;
        assert_eq!(CodeObject::parse(&version_6)?.version(), 6);
        assert_fails!(
            load(gpu(), &version_6),
            Error::Code(hsa::CodeProblem::TooNew { .. }),
            "-mcode-object-version=5"
        );
    } else {
        programs.push(load_build(kernels(gpu()).code_object_version(6))?);
        // The last instruction set is the generic one, where the runtime lists it.
        let target = gpu().isas()?.last().unwrap().target()?;
        let empty = build(gpu(), Source::opencl("empty.cl", "kernel void empty() {}"));
        let generic = load_build(empty.target(target.clone()).option("-nogpulib"))?;
        assert_eq!(generic.target(), &target);
    }
    for program in programs {
        let kernel = program.kernel("shape")?;
        let (segment, queue) = shape_segment(&kernel, 5)?;
        let mut expected = [0; 256];
        put(&mut expected, 0, [15u32, 6, 2]);
        put(&mut expected, 12, [64u16, 2, 2, 40, 1, 0]);
        put(&mut expected, 40, [7u64, 8, 9]);
        put(&mut expected, 64, 3u16);
        if kernel
            .metadata()
            .arguments()
            .iter()
            .any(|it| it.kind_name() == "hidden_queue_ptr")
        {
            put(&mut expected, 200, queue);
        }
        assert_eq!(segment[8..], expected);
    }
    Ok(())
}

/// Assembly kernels have partial, unaligned blocks, and compilers list fields past the segment.
fn fields_go_to_their_metadata_offsets_and_only_where_they_fit() -> Outcome {
    // Older assemblers refuse this kind of argument.
    let (lds_kind, lds_size) = if is_before_6_2() {
        ("none", 0u32)
    } else {
        ("dynamic_lds_size", 48)
    };
    let hidden = [
        ("group_size_y", 1, 2),
        ("block_count_x", 3, 4),
        (lds_kind, 8, 4),
        ("queue_ptr", 12, 8),
        ("shared_base", 20, 4),
        ("private_base", 24, 4),
        ("global_offset_x", 28, 8),
        ("hostcall_buffer", 80, 8),
        ("grid_dims", 512, 2),
    ];
    let (queue, kernel) = (queue(), assembly_kernel(32, "", &hidden)?);
    let gate = hold(&queue);
    let launch = queue.launch(&kernel).grid(Grid::groups([5, 3], [8, 4])?);
    submit(
        launch
            .global_offset([0x5a5a_5a5a_5a5a_5a5a; 3])
            .dynamic_group_memory(48),
    )?;
    let held = gate.next()?;
    let seen = held.dispatch().unwrap();
    let mut expected = [0; 32];
    put(&mut expected, 1, 4u16);
    put(&mut expected, 3, 5u32);
    put(&mut expected, 8, lds_size);
    put(&mut expected, 12, queue.as_raw().addr() as u64);
    // The high halves of the apertures that the simulated driver reports.
    put(&mut expected, 20, [1u32 << 16, 2 << 16]);
    assert_eq!(seen.arguments, expected);

    let mut beyond = [0; 4];
    // SAFETY: the dispatch is held, so nothing writes its argument block.
    unsafe { simulator().read(seen.packet.kernarg_address + 32, &mut beyond) }?;
    assert_ne!(
        beyond, [0x5a; 4],
        "the offset that was cut in half has been written"
    );
    Ok(())
}

fn a_supplied_service_wins_over_a_provided_one() -> Outcome {
    let hidden = [
        ("printf_buffer", 0, 8),
        ("hostcall_buffer", 8, 8),
        ("heap_v1", 16, 8),
        ("default_queue", 24, 8),
    ];
    let (queue, kernel) = (queue(), assembly_kernel(32, "", &hidden)?);
    let launch = || {
        queue
            .launch(&kernel)
            .grid(Grid::SINGLE)
            .service(Service::Printf, Address::new(0x1000))
    };
    let [printf, hostcall, heap, queue_of_device]: [u64; 4] =
        observe(&queue, launch())?.argument(0).unwrap();
    assert_eq!((printf, queue_of_device), (0x1000, 0));
    assert!(simulator().allocation(hostcall).is_some() && heap != 0);
    let launch = || launch().service(Service::Hostcall, Address::NULL);
    let seen = observe(
        &queue,
        launch().service(Service::Heap, Address::new(0x3000)),
    )?;
    assert_eq!(seen.argument(0), Some([0x1000u64, 0, 0x3000, 0]));
    Ok(())
}

fn ordinary_kernels_need_no_service() -> Outcome {
    const SOURCE: &str = "
        __attribute__((noinline)) float helper(float x) { return x + get_local_id(0); }
        kernel void ordinary(global float *out, uint axis) {
            local float shared[64];
            shared[get_local_id(0)] = helper(sin(out[0])) + get_num_groups(axis);
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(axis)] = pow(shared[0], get_global_size(axis) + get_work_dim());
        }
    ";
    let program = load_build(build(gpu(), Source::opencl("ordinary.cl", SOURCE)))?;
    let (queue, ordinary) = (queue(), program.kernel("ordinary")?);
    let launch = queue.launch(&ordinary).grid(Grid::SINGLE);
    Ok(submit(launch.arg(&mut gpu().zeroed::<f32>(1)?).arg(0u32))?.wait()?)
}

fn the_public_block_has_the_abis_layout_and_stays_in_bounds() -> Outcome {
    let mut block = ImplicitArgs::new(Grid::exact(1000, 64)?);
    (block.global_offset, block.dynamic_lds_size) = ([1, 2, 3], 4);
    (
        block.printf_buffer,
        block.hostcall_buffer,
        block.multigrid_sync_arg,
    ) = (5, 6, 7);
    (block.heap_v1, block.default_queue, block.completion_action) = (8, 9, 10);
    (block.private_base, block.shared_base, block.queue_ptr) = (11, 12, 13);
    let mut expected = [0; 256];
    put(&mut expected, 0, [15u32, 1, 1]);
    put(&mut expected, 12, [64u16, 1, 1, 40, 0, 0]);
    put(&mut expected, 40, [1u64, 2, 3, 1, 5, 6, 7, 8, 9, 10, 4]);
    put(&mut expected, 192, [11u32, 12, 13]);
    for (size, written) in [(0, 0), (14, 0), (24, 8), (188, 172), (272, 256), (300, 256)] {
        let mut guarded = [0xee; 320];
        assert_eq!(block.write_after(12, &mut guarded[..size]), written);
        assert_eq!(guarded[16..16 + written], expected[..written]);
        assert!(
            guarded[..16]
                .iter()
                .chain(&guarded[16 + written..])
                .all(|&byte| byte == 0xee)
        );
    }
    assert_eq!(block.write_after(usize::MAX, &mut [0; 8]), 0);
    Ok(())
}
