//! What a launch checks, and the packet and explicit arguments that it produces.

use comgr::Source;
use hsa::{Address, AnyArg, ArgumentProblem as Bad, Bytes, Error, Grid, LaunchProblem, Local};
use kfd_sim_control::Scope;

use crate::support::*;
use crate::{assert_fails, tests};

tests! {
    Gpu => [
        count_size_and_kind_are_checked,
        a_typed_kernel_takes_only_exact_types,
        impossible_grids_are_refused,
        work_group_rules_are_checked,
        version_4_code_that_assumes_whole_groups_gets_them,
        group_memory_and_stack_are_limited,
    ];
    Simulator => [
        the_packet_describes_the_launch,
        a_refused_launch_takes_no_slot,
        arguments_can_be_listed_at_run_time,
        a_list_of_any_arguments_is_tracked_and_allocates_nothing,
        a_packed_block_is_passed_whole,
        local_pointers_are_laid_out,
        large_aligned_arguments_get_room,
        private_memory_and_stacks_reach_the_packet,
    ];
    TwoGpus => [a_kernel_and_its_buffers_belong_to_a_gpu];
    Undelayed(&Simulator) => [an_empty_grid_runs_nothing];
}

macro_rules! assert_refused {
    ($launch:expr, $problem:pat $(, $words:expr)*) => {
        assert_fails!(submit($launch), Error::Launch { problem: $problem, .. } $(, $words)*)
    };
}

macro_rules! assert_bad_argument {
    ($launch:expr, $index:literal, $problem:pat $(, $words:expr)*) => {
        assert_fails!(submit($launch), Error::Argument { index: $index, problem: $problem, .. } $(, $words)*)
    };
}

fn a_typed_kernel_takes_only_exact_types() -> Outcome {
    let text = "typedef int id;
        kernel void mixed(float a, global float *x, uint n, constant uchar3 *v, id other) {}";
    let untyped = load_build(build(gpu(), Source::opencl("mixed.cl", text)))?.kernel("mixed")?;
    let (queue, typed) = (queue(), untyped.clone().typed());
    let (mut x, mut bytes) = (gpu().zeroed::<f32>(1)?, gpu().zeroed::<u8>(4)?);
    let (v, bytes_too) = (gpu().zeroed::<[u8; 4]>(1)?, gpu().zeroed::<u8>(4)?);
    macro_rules! launch {
        ($kernel:ident, $($arg:expr),*) => {
            queue.launch(&$kernel).grid(Grid::SINGLE)$(.arg($arg))*
        };
    }
    submit(launch!(untyped, 2f32, &mut bytes, 1, &bytes_too, 0))?;
    submit(launch!(typed, 2f32, &mut x, 1u32, &v, 0f32))?;
    submit(launch!(
        typed,
        Bytes::new(&[0; 4]),
        Address::NULL,
        1u32,
        bytes.slice(..)?.cast::<[u8; 4]>()?,
        0
    ))?
    .wait()?;

    let wrong = launch!(typed, 2, &mut x, 1u32, &v, 0);
    assert_bad_argument!(wrong, 0, Bad::Type { .. }, "takes f32, but was given i32");
    let swapped = launch!(typed, AnyArg::value(1u32), &mut x, 2f32, &v, 0);
    assert_bad_argument!(swapped, 0, Bad::Type { given: "u32", .. });
    let wrong = launch!(typed, 2f32, &mut bytes, 1u32, &v, 0);
    assert_bad_argument!(wrong, 1, Bad::Type { given: "u8", .. }, "float*");
    let wrong = launch!(typed, 2f32, &mut x, 1u32, bytes.slice(..)?, 0);
    assert_bad_argument!(wrong, 3, Bad::Type { .. }, "takes [u8; 4]");

    let mut recording = hsa::Recording::new();
    let (x, v, bytes) = (recording.keep(x), recording.keep(v), recording.keep(bytes));
    let step = launch!(typed, 2f32, x.write(), 1u32, v.read(), 0).record(&mut recording)?;
    for (index, arg) in [(0, AnyArg::value(3)), (1, bytes.write())] {
        assert_fails!(
            recording.set_arg(step, index, arg),
            Error::Argument {
                problem: Bad::Type { .. },
                ..
            }
        );
    }
    Ok(recording.set_arg(step, 0, 3f32)?)
}

fn count_size_and_kind_are_checked() -> Outcome {
    let (queue, store, image) = (queue(), kernel("store"), kernel("image"));
    let (mut out, mut other) = (gpu().zeroed::<u32>(1)?, gpu().zeroed::<u32>(1)?);
    let launch = || queue.launch(&store).grid(Grid::SINGLE);
    assert_refused!(
        queue.launch(&store).arg(&mut out).arg(1u32),
        LaunchProblem::NoGrid
    );
    assert_refused!(
        launch().arg(&mut out),
        LaunchProblem::ArgumentCount {
            expected: 2,
            given: 1,
            ..
        },
        "`store`"
    );
    assert_refused!(
        launch().arg(&mut out).arg(1u32).arg(2u32),
        LaunchProblem::ArgumentCount { given: 3, .. }
    );
    assert_bad_argument!(
        launch().arg(&mut out).arg(1u64),
        1,
        Bad::Size {
            expected: 4,
            given: 8,
            ..
        },
        "`store`",
        "uint"
    );
    assert_bad_argument!(
        launch().arg(1u64).arg(1u32),
        0,
        Bad::Kind { .. },
        "takes a buffer",
        "given a value"
    );
    assert_bad_argument!(launch().arg(&mut out).arg(&mut other), 1, Bad::Kind { .. });
    assert_bad_argument!(launch().arg(Local::bytes(4)).arg(1u32), 0, Bad::Kind { .. });
    assert_bad_argument!(launch().arg(&out).arg(1u32), 0, Bad::NotMutable, "&mut");
    assert_bad_argument!(launch().arg(out.slice(..)?).arg(1u32), 0, Bad::NotMutable);
    assert_bad_argument!(
        queue.launch(&image).grid(Grid::SINGLE).arg(&out),
        0,
        Bad::Kind { .. }
    );
    Ok(submit(queue.launch(&image).grid(Grid::SINGLE).arg(Address::NULL))?.wait()?)
}

fn impossible_grids_are_refused() -> Outcome {
    let most = u32::MAX as usize;
    for grid in [
        Grid::covering(64, 0),
        Grid::exact([1, 0], [1, 0]),
        Grid::exact(1 << 20, 1 << 16),
        Grid::exact(most + 1, 64),
        Grid::covering(most, 64),
        Grid::groups(1 << 26, 64),
        Grid::groups(usize::MAX, 2),
    ] {
        assert_fails!(grid, Error::InvalidGrid { .. });
    }
    assert_eq!(Grid::exact(most, 64)?.items(), [u32::MAX, 1, 1]);
    let huge = Grid::exact([most; 3], [1; 3])?;
    assert_refused!(
        queue().launch(&kernel("nothing")).grid(huge),
        LaunchProblem::GridTooLarge { .. }
    );
    Ok(())
}

fn work_group_rules_are_checked() -> Outcome {
    let (queue, any, fixed) = (queue(), kernel("nothing"), kernel("fixed_group"));
    let too_large = Grid::groups([1, 1], [32, 16])?;
    assert_refused!(
        queue.launch(&any).grid(too_large),
        LaunchProblem::GroupTooLarge { limit: 256, .. }
    );
    let transposed = Grid::groups([1, 1], [4, 8])?;
    assert_refused!(
        queue.launch(&fixed).grid(transposed),
        LaunchProblem::RequiredGroup { .. },
        "[8, 4, 1]"
    );
    submit(queue.launch(&fixed).grid(Grid::groups([2, 2], [8, 4])?))?;
    submit(queue.launch(&any).grid(Grid::exact(100, 64)?))?;

    // Compilers before LLVM 16 do not record the rule, so this kernel states it in assembly.
    let uniform = crate::hidden::assembly_kernel(8, "    .uniform_work_group_size: 1", &[])?;
    let partial = queue.launch(&uniform).grid(Grid::exact(100, 64)?);
    assert_refused!(
        partial,
        LaunchProblem::PartialGroup { .. },
        "Grid::covering"
    );
    Ok(submit(queue.launch(&uniform).grid(Grid::covering(100, 64)?))?.wait()?)
}

/// Loads a build as it is, and by way of assembly, which leaves it as any other compiler would.
fn with_and_without_record(own: comgr::Build) -> Outcome<[hsa::Executable; 2]> {
    let own = own.code_object_version(4);
    let assembly = String::from_utf8(own.assembly()?.into_bytes())?;
    let other = build(gpu(), Source::assembly("k.s", assembly)).code_object_version(4);
    Ok([load_build(own)?, load_build(other)?])
}

fn version_4_code_that_assumes_whole_groups_gets_them() -> Outcome {
    let takes_partial = |program: hsa::Executable| {
        let (queue, k) = (queue(), program.kernel("k").unwrap());
        let launch = |grid| submit(queue.launch(&k).grid(grid).arg(1));
        launch(Grid::exact(128, 64).unwrap()).unwrap();
        let partial = launch(Grid::exact(100, 64).unwrap());
        assert!(matches!(
            partial,
            Ok(_)
                | Err(Error::Launch {
                    problem: LaunchProblem::PartialGroup { .. },
                    ..
                })
        ));
        partial.is_ok()
    };
    let opencl = || build(gpu(), Source::opencl("k.cl", "kernel void k(int n) {}"));
    let hip = r#"extern "C" __device__ float __ocml_sin_f32(float);
        __device__ float sine;
        extern "C" __global__ void k(int n) { sine = __ocml_sin_f32(n); }"#;
    for (build, expected) in [
        (build(gpu(), Source::hip("k.hip", hip)), false),
        (opencl(), false),
        (opencl().standard("CL2.0"), true),
    ] {
        assert_eq!(
            with_and_without_record(build)?.map(takes_partial),
            [expected; 2]
        );
    }
    let asked = (opencl().standard("CL2.0")).option("-cl-uniform-work-group-size");
    assert!(!takes_partial(load_build(asked.code_object_version(4))?));
    Ok(())
}

fn an_empty_grid_runs_nothing() -> Outcome {
    let (queue, store, mut out) = (queue(), kernel("store"), gpu().zeroed::<u32>(0)?);
    let log = simulator().record(Scope::queue(queue.as_raw()));
    let grids = [
        Grid::covering(0, 64)?,
        Grid::groups([3, 0], [8, 8])?,
        Grid::exact([5, 5, 0], [2; 3])?,
    ];
    for grid in grids {
        assert!(submit(queue.launch(&store).grid(grid).arg(&mut out).arg(1))?.is_done()?);
        assert_refused!(
            queue.launch(&store).grid(grid),
            LaunchProblem::ArgumentCount { .. }
        );
    }
    assert_eq!(log.count(), 0);

    let gate = hold(&queue);
    nothing(&queue)?;
    let after = submit(queue.launch(&store).grid(grids[0]).arg(&mut out).arg(1))?;
    assert_pending(&after);
    drop(gate);
    Ok(after.wait()?)
}

fn group_memory_and_stack_are_limited() -> Outcome {
    let (queue, locals, mut out) = (queue(), kernel("locals"), gpu().zeroed::<f32>(1)?);
    for (dynamic, local) in [(1 << 20, 0), (0, 1 << 20), (usize::MAX, usize::MAX)] {
        let launch = queue
            .launch(&locals)
            .grid(Grid::SINGLE)
            .dynamic_group_memory(dynamic);
        let launch = launch
            .arg(&mut out)
            .arg(Local::bytes(local))
            .arg(Local::bytes(16));
        assert_refused!(launch, LaunchProblem::GroupMemory { .. });
    }
    let (recursive, mut out) = (recursive_kernel()?, gpu().zeroed::<u32>(1)?);
    let launch = queue
        .launch(&recursive)
        .grid(Grid::SINGLE)
        .stack_size(1 << 30);
    assert_refused!(launch.arg(&mut out), LaunchProblem::Stack { .. });
    Ok(())
}

/// Only version 5 records a dynamic stack, and OpenCL has no recursion.
pub fn recursive_kernel() -> Outcome<hsa::Kernel> {
    const SOURCE: &str = r#"
        __attribute__((noinline)) __device__ static unsigned fibonacci(unsigned n) {
            return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
        }
        extern "C" __global__ void recursive(unsigned *out) { *out = fibonacci(*out); }
    "#;
    let build = build(gpu(), Source::hip("recursive.hip", SOURCE)).code_object_version(5);
    Ok(load_build(build)?.kernel("recursive")?)
}

fn the_packet_describes_the_launch() -> Outcome {
    let (queue, add) = (queue(), kernel("add"));
    let (a, b) = (gpu().zeroed::<f32>(64)?, gpu().pin(vec![0f32; 64])?);
    let mut sum = gpu().host_zeroed::<f32>(64)?;
    let addresses = [
        a.address().get() + 16,
        b.address().get(),
        sum.address().get() + 8,
    ];
    let launch = queue
        .launch(&add)
        .grid(Grid::groups([5, 3], [8, 4])?)
        .arg(a.slice(4..)?)
        .arg(&b);
    let seen = observe(&queue, launch.arg(sum.slice_mut(2..)?).arg(40u32))?;
    let packet = seen.packet;
    assert_eq!((packet.header, packet.setup), (0x1502, 2));
    assert_eq!(
        (packet.grid_size, packet.workgroup_size),
        ([40, 12, 1], [8, 4, 1])
    );
    assert_eq!(
        (packet.kernel_object, packet.reserved0, packet.reserved2),
        (add.address().get(), 0, 0)
    );
    assert_eq!(
        (packet.group_segment_size, packet.private_segment_size),
        (0, 0)
    );
    assert_eq!(
        (seen.argument(0), seen.argument(24)),
        (Some(addresses), Some([40u32, 0]))
    );
    Ok(())
}

fn a_refused_launch_takes_no_slot() -> Outcome {
    let (queue, store) = (queue(), kernel("store"));
    let log = simulator().record(Scope::queue(queue.as_raw()));
    for _ in 0..2 * queue.size() {
        assert!(submit(queue.launch(&store).grid(Grid::SINGLE)).is_err());
    }
    nothing(&queue)?.wait()?;
    assert_eq!(log.count(), 1);
    Ok(())
}

fn arguments_can_be_listed_at_run_time() -> Outcome {
    let (queue, add) = (queue(), kernel("add"));
    let (a, mut sum) = (gpu().zeroed::<f32>(1)?, gpu().zeroed::<f32>(1)?);
    let addresses = [a.address().get(), a.address().get(), sum.address().get()];
    let mut list: Vec<AnyArg<'_>> = vec![(&a).into(), (&mut sum).into()];
    list.push(Bytes::new(&[1, 0, 0, 0]).into());
    let seen = observe(
        &queue,
        queue
            .launch(&add)
            .grid(Grid::SINGLE)
            .arg(&a)
            .args(&mut list),
    )?;
    assert_eq!(
        (seen.argument(0), seen.argument(24)),
        (Some(addresses), Some(1u32))
    );
    Ok(())
}

fn a_list_of_any_arguments_is_tracked_and_allocates_nothing() -> Outcome {
    let (queue, other, add) = (queue(), queue(), kernel("add"));
    let [a, mut sum, mut extra] = std::array::from_fn(|_| gpu().zeroed::<f32>(2).unwrap());
    let mut b = gpu().zeroed(2)?;
    let addresses = [
        a.address().get() + 4,
        b.address().get(),
        sum.address().get(),
    ];
    let gate = hold(&queue);
    let mut list = Vec::with_capacity(6);
    nothing(&queue)?;

    let before = allocator::allocations();
    list.extend([AnyArg::from(a.slice(1..)?), b.address().into()]);
    list.extend([AnyArg::from(&b), (&mut extra).into()].map(AnyArg::indirect));
    list.extend([(&mut sum).into(), AnyArg::value(1u32)]);
    submit(queue.launch(&add).grid(Grid::SINGLE).args(&mut list))?;
    assert_eq!(allocator::allocations(), before);

    gate.next()?.release();
    let held = gate.next()?;
    let seen = held.dispatch().unwrap();
    assert_eq!(
        (seen.argument(0), seen.argument(24)),
        (Some(addresses), Some(1u32))
    );
    let mut readers = [gpu().host_zeroed(2)?, gpu().host_zeroed(2)?];
    assert_pending(&readers[0].copy_from_async(&sum)?);
    assert_pending(&readers[1].copy_from_async(&extra)?);
    let overwritten = store(&other, &mut b)?;
    assert_pending(&overwritten);
    held.release();
    Ok(overwritten.wait()?)
}

fn a_packed_block_is_passed_whole() -> Outcome {
    let (queue, store, mut out) = (queue(), kernel("store"), gpu().zeroed::<u32>(1)?);
    let address = out.address().get();
    let block: [u8; 24] = bytemuck::cast([address, 0xdead_beef_0000_0007, 0]);
    let launch = |len| {
        queue
            .launch(&store)
            .grid(Grid::SINGLE)
            .packed(&block[..len])
    };
    for len in [12, 16] {
        let seen = observe(&queue, launch(len).writes(&mut out))?;
        assert_eq!(seen.argument(0), Some([address, 7]));
    }
    for len in [11, 17] {
        assert_refused!(launch(len), LaunchProblem::PackedSize { expected: 12, .. });
    }
    assert_refused!(
        launch(12).arg(1u32),
        LaunchProblem::ArgumentCount { given: 3, .. }
    );
    Ok(())
}

fn local_pointers_are_laid_out() -> Outcome {
    let (queue, locals, mut out) = (queue(), kernel("locals"), gpu().zeroed::<f32>(1)?);
    assert_eq!(locals.metadata().group_segment_fixed_size(), 20);
    for (dynamic, offsets, total) in [(0, [20u32, 32], 96), (100, [120, 128], 192)] {
        let launch = queue
            .launch(&locals)
            .grid(Grid::SINGLE)
            .dynamic_group_memory(dynamic);
        let launch = launch
            .arg(&mut out)
            .arg(Local::bytes(3))
            .arg(Local::array::<[f32; 4]>(4));
        let seen = observe(&queue, launch)?;
        assert_eq!(
            (seen.argument(8), seen.packet.group_segment_size),
            (Some(offsets), total)
        );
    }
    Ok(())
}

/// ROCr reports an alignment of 16 for every kernel. The queue's first blocks are too small, and
/// an unfinished launch still uses them when they are replaced.
fn large_aligned_arguments_get_room() -> Outcome {
    let (queue, large) = (gpu().queue().size(256).build()?, kernel("large"));
    let (mut out, gate) = (gpu().zeroed::<u32>(1)?, hold(&queue));
    store(&queue, &mut out)?;
    let small = gate.next()?;
    let small_block = watch(Address::new(
        small.dispatch().unwrap().packet.kernarg_address,
    ));
    let words: [u32; 512] = std::array::from_fn(|index| index as u32);
    let done = submit(
        queue
            .launch(&large)
            .grid(Grid::SINGLE)
            .arg(1u8)
            .arg(words)
            .arg(&mut out),
    )?;
    assert!(small_block());
    small.release();
    let seen = gate.next()?.dispatch().unwrap().clone();
    // Older compilers drop the structure's alignment.
    let offset = large.metadata().arguments()[1].offset() as usize;
    assert_eq!(seen.packet.kernarg_address % 128, 0);
    assert!(seen.argument(offset) == Some(words));
    done.wait()?;
    assert!(done.is_done()? && !small_block());
    Ok(())
}

/// ROCr 5.2 never reports a dynamic stack.
fn private_memory_and_stacks_reach_the_packet() -> Outcome {
    let (queue, mut out) = (queue(), gpu().zeroed::<u32>(1)?);
    let (scratch, recursive) = (kernel("scratch"), recursive_kernel()?);
    assert!(!scratch.uses_dynamic_stack() && recursive.uses_dynamic_stack());
    let fixed = |kernel: &hsa::Kernel| kernel.metadata().private_segment_fixed_size();
    assert!(fixed(&scratch) >= 256);
    for (kernel, stack, expected) in [
        (&scratch, Some(4096), fixed(&scratch)),
        (&recursive, None, fixed(&recursive).max(1024)),
        (&recursive, Some(20_000), 20_000),
    ] {
        let mut launch = queue.launch(kernel).grid(Grid::SINGLE);
        if let Some(bytes) = stack {
            launch = launch.stack_size(bytes);
        }
        assert_eq!(
            observe(&queue, launch.arg(&mut out))?
                .packet
                .private_segment_size,
            expected
        );
    }
    Ok(())
}

fn a_kernel_and_its_buffers_belong_to_a_gpu() -> Outcome {
    let (queue, mut ours) = (
        second_gpu().queue().size(64).build()?,
        gpu().zeroed::<u32>(1)?,
    );
    assert_fails!(
        nothing(&queue),
        Error::Launch {
            problem: LaunchProblem::WrongGpu,
            ..
        }
    );
    let program = load(second_gpu(), kernels(second_gpu()).executable()?.bytes())?;
    let store = program.kernel("store")?;
    let launch = || queue.launch(&store).grid(Grid::SINGLE);
    assert_bad_argument!(launch().arg(&mut ours).arg(1u32), 0, Bad::NoAccess);
    assert_refused!(
        launch().arg(ours.address()).arg(1u32).writes(&mut ours),
        LaunchProblem::NoAccess
    );
    ours.allow_access(second_gpu())?;
    Ok(submit(launch().arg(&mut ours).arg(1u32))?.wait()?)
}
