//! Particular GPUs, links and drivers, each as strict on the simulator as AMD documents it to be.

use std::sync::mpsc;

use comgr::Source;
use hsa::sys::HSA_FENCE_SCOPE_SYSTEM;
use hsa::{Error, Grid, LaunchProblem, Output, Recording};
use kfd_sim_control::Scope;

use crate::recordings::replay;
use crate::support::*;
use crate::{assert_fails, tests};

const GFX12: (&str, &str) = ("KFD_SIM_GPUS", "gfx1201");
const MI300: (&str, &str) = ("KFD_SIM_GPUS", "gfx942");
const EXECUTABLE_KERNARGS: (&str, &str) = ("KFD_SIM_KERNARGS", "executable");

tests! {
    AloneOnRealGpu(&[]) => [atomics_that_pcie_lacks_work_in_pinned_memory];
    EmulatedMachine(&[GFX12]) => [gfx12_tells_65536_groups_apart_in_y_and_z];
    EmulatedMachine(&[("KFD_SIM_ATOMICS", "off")]) => [buffered_printf_needs_no_pcie_atomics];
    EmulatedMachine(&[GFX12, ("KFD_SIM_UNCACHED", "off")]) => [gfx12_sees_each_write_of_the_host];
    EmulatedMachine(&[EXECUTABLE_KERNARGS]) => [kernargs_on_the_host_are_fresh_and_executable];
    EmulatedMachine(&[MI300, EXECUTABLE_KERNARGS]) => [kernargs_in_vram_are_fresh_and_executable];
    EmulatedMachine(&[MI300, ("KFD_SIM_VRAM_MIB", "256")]) => [malloc_gives_null_when_mi300_is_full];
}

const UNKNOWN_GPU: &str = "this ROCr does not know the GPU";

/// Skips the test on an older ROCr.
pub fn require_rocr(version: [u32; 2], reason: &str) -> Outcome {
    if harness::rocr_version() < version {
        return skip(reason);
    }
    Ok(())
}

pub fn opencl(text: &str) -> Outcome<hsa::Kernel> {
    let build = build(gpu(), Source::opencl("hardware.cl", text)).standard("CL2.0");
    Ok(load_build(build)?.kernel("k")?)
}

fn gfx12_tells_65536_groups_apart_in_y_and_z() -> Outcome {
    require_rocr([6, 3], UNKNOWN_GPU)?;
    let kernel =
        opencl("kernel void k(global uint *seen) { seen[get_group_id(1) + get_group_id(2)]++; }")?;
    let (queue, most) = (queue(), 1 << 16);
    for along in [|count| [1, count, 1], |count| [1, 1, count]] {
        let mut seen = gpu().zeroed::<u32>(most + 1)?;
        let mut launch = |count| {
            let grid = Grid::groups(along(count), [1, 1, 1])?;
            submit(queue.launch(&kernel).grid(grid).arg(&mut seen))
        };
        assert_fails!(
            launch(most + 1),
            Error::Launch {
                problem: LaunchProblem::TooManyGroups { .. },
                ..
            },
            "65536",
        );
        launch(most)?;
        assert!(seen.to_vec()?[..most].iter().all(|count| *count == 1));
    }
    // The limit is on groups, not on work-items.
    let tall = Grid::groups([1, 300, 1], [1, 256, 1])?;
    Ok(submit(queue.launch(&crate::support::kernel("nothing")).grid(tall))?.wait()?)
}

fn buffered_printf_needs_no_pcie_atomics() -> Outcome {
    if crate::hidden::is_5_2() {
        return skip("ROCm 5.2 has no buffered printf");
    }
    let kernel = opencl(r#"kernel void k(int n) { printf("%d", n); }"#)?;
    let (queue, (sender, texts)) = (queue(), mpsc::channel());
    queue.set_output(move |output| match output {
        Output::Stdout(text) => sender.send(text.to_vec()).unwrap(),
        other => panic!("{other:?}"),
    })?;
    // More launches than buffers, so that the host empties some for reuse.
    for n in 0..40i32 {
        submit(queue.launch(&kernel).grid(Grid::groups(2, 1)?).arg(n))?;
    }
    queue.synchronize()?;
    let expected = String::from_iter((0..40).map(|n| format!("{n}{n}")));
    assert_eq!(
        String::from_utf8(texts.try_iter().flatten().collect())?,
        expected
    );
    Ok(())
}

/// The simulator aborts if a kernel could read kernargs from a cache, or faults if it cannot
/// execute them.
fn rewrite_kernargs() -> Outcome {
    let kernel = opencl("kernel void k(global uint *sum, uint n) { atomic_add(sum, n); }")?;
    let (overlapping, sum) = (
        gpu().queue().overlap(true).build()?,
        gpu().zeroed::<u32>(1)?,
    );
    let reads = opencl("kernel void k(global const uint *sum, uint n) {}")?;
    for n in 0..300u32 {
        submit(
            overlapping
                .launch(&reads)
                .grid(Grid::SINGLE)
                .arg(&sum)
                .arg(n),
        )?;
    }
    let (queue, mut sum) = (queue(), sum);
    for n in 0..300u32 {
        submit(
            queue
                .launch(&kernel)
                .grid(Grid::SINGLE)
                .arg(&mut sum)
                .arg(n),
        )?;
    }
    let mut recording = Recording::new();
    let sum = recording.keep(sum);
    for n in 0..3u32 {
        let launch = queue.launch(&kernel).grid(Grid::SINGLE);
        launch.arg(sum.write()).arg(n).record(&mut recording)?;
    }
    for n in 0..100u32 {
        recording.set_arg(0, 1, n)?;
        replay(&queue, &mut recording)?;
    }
    let expected = (0..300).sum::<u32>() + (0..100).sum::<u32>() + 100 * 3;
    assert_eq!(recording.get(sum)?.to_vec()?, [expected]);
    Ok(())
}

fn gfx12_sees_each_write_of_the_host() -> Outcome {
    require_rocr([6, 3], UNKNOWN_GPU)?;
    rewrite_kernargs()?;
    // The host can write coherent memory at any time, and a kernel may have its address.
    let (queue, kernel, mut recording) = (queue(), kernel("nothing"), Recording::new());
    let log = simulator().record(Scope::queue(queue.as_raw()));
    for _ in 0..4 {
        nothing(&queue)?;
        queue
            .launch(&kernel)
            .grid(Grid::SINGLE)
            .record(&mut recording)?;
    }
    replay(&queue, &mut recording)?.wait()?;
    let dispatches = log.dispatches();
    let scopes = dispatches.iter().map(|it| it.packet.header >> 9 & 3);
    assert_eq!(Vec::from_iter(scopes), [HSA_FENCE_SCOPE_SYSTEM.0 as u16; 8]);
    Ok(())
}

fn atomics_that_pcie_lacks_work_in_pinned_memory() -> Outcome {
    let kernel = opencl("kernel void k(global uint *word) { atomic_max(word, 6); }")?;
    let (queue, mut word) = (queue(), gpu().pin(vec![1u32])?);
    submit(queue.launch(&kernel).grid(Grid::SINGLE).arg(&mut word))?;
    assert_eq!(word.as_slice()?, [6]);
    Ok(())
}

fn kernargs_on_the_host_are_fresh_and_executable() -> Outcome {
    rewrite_kernargs()
}

fn kernargs_in_vram_are_fresh_and_executable() -> Outcome {
    require_rocr([6, 0], UNKNOWN_GPU)?;
    rewrite_kernargs()
}

/// From 6.4 on, an allocation that ROCr cannot serve waits for each kernel that uses scratch.
fn malloc_gives_null_when_mi300_is_full() -> Outcome {
    const SOURCE: &str = r#"
        extern "C" __device__ unsigned long __ockl_dm_alloc(unsigned long);
        extern "C" __global__ void fill_up(unsigned *count) {
            volatile unsigned spilled[64];
            for (unsigned i = 0; i < 64; i++) spilled[i] = 1;
            while (__ockl_dm_alloc(30 << 20)) *count += spilled[*count & 63];
        }"#;
    require_rocr([6, 0], UNKNOWN_GPU)?;
    let kernel = load_build(build(gpu(), Source::hip("full.hip", SOURCE)))?.kernel("fill_up")?;
    let mut count = gpu().zeroed::<u32>(1)?;
    submit(queue().launch(&kernel).grid(Grid::SINGLE).arg(&mut count))?.wait_timeout(PATIENCE)?;
    let blocks = count.to_vec()?[0];
    assert!((4..=8).contains(&blocks), "{blocks}");
    Ok(())
}
