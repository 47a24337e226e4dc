//! Launches whose work-groups wait for each other.

use std::sync::atomic::Ordering::Release;

use comgr::{Build, Source};
use hsa::{Error, Grid, Kernel, LaunchProblem, Queue, Recording, Signal};
use kfd_sim_control::QueueError;

use crate::recordings::replay;
use crate::support::*;
use crate::{assert_fails, tests};

tests! {
    RealGpu => [every_work_group_sees_what_the_others_wrote, a_kernel_can_be_made_cooperative];
    EmulatedMachine(&[("KFD_SIM_GPUS", "gfx942")]) => [mi300_synchronises_its_grid];
    EmulatedMachine(&[("KFD_SIM_GPUS", "gfx90a")]) => [the_hardwares_barrier_is_refused];
    Simulator => [a_grid_that_cannot_be_resident_is_refused];
    Process(&[]) => [two_grids_never_run_at_once];
}

/// In each round a work-group takes its neighbour's number, so that the numbers go round.
const SOURCE: &str = r#"
    extern "C" __device__ void __ockl_grid_sync();
    extern "C" __device__ int __ockl_grid_is_valid();
    __attribute__((noinline)) __device__ void wait() { __ockl_grid_sync(); }
    extern "C" __global__ void rotate(unsigned *numbers, unsigned count) {
        unsigned group = __builtin_amdgcn_workgroup_id_x();
        for (int round = 0; round < 2; round++) {
            unsigned next = numbers[(group + 1) % count];
            __ockl_grid_sync();
            numbers[group] = next;
            wait();
        }
    }
    extern "C" __global__ void asking(int *valid) { *valid = __ockl_grid_is_valid(); }"#;

fn source() -> Build {
    build(gpu(), Source::hip("sync.hip", SOURCE))
}

fn rotate(build: Build) -> Outcome<Kernel> {
    if ["gfx90a", "gfx1030"].contains(&&*gpu().name()?) {
        return skip("this GPU has its barrier in hardware");
    }
    Ok(load_build(build)?.kernel("rotate")?)
}

/// Launches `rotate` on numbers of its own, and returns them.
fn start(
    queue: &Queue,
    kernel: &Kernel,
    groups: usize,
    size: usize,
) -> hsa::Result<hsa::Buffer<u32>> {
    let mut numbers = gpu().upload(&Vec::from_iter(0..groups as u32))?;
    let launch = queue.launch(kernel).grid(Grid::groups(groups, size)?);
    submit(launch.arg(&mut numbers).arg(groups as u32))?;
    Ok(numbers)
}

fn rotated(count: usize, by: usize) -> Vec<u32> {
    (0..count)
        .map(|index| ((index + by) % count) as u32)
        .collect()
}

fn every_work_group_sees_what_the_others_wrote() -> Outcome {
    let (kernel, queue) = (rotate(source())?, gpu().queue().overlap(true).build()?);
    let most = kernel.max_resident_groups(256, 0).unwrap();
    for groups in [most, 1, 5, 5] {
        assert_eq!(
            start(&queue, &kernel, groups, 256)?.to_vec()?,
            rotated(groups, 2)
        );
    }
    for build in [source().option("-O0"), source().code_object_version(4)] {
        assert_eq!(
            start(&queue, &rotate(build)?, 3, 64)?.to_vec()?,
            rotated(3, 2)
        );
    }

    let mut recording = Recording::new();
    let numbers = recording.keep(gpu().upload(&rotated(7, 0))?);
    for _ in 0..2 {
        let launch = queue.launch(&kernel).grid(Grid::groups(7, 64)?);
        launch
            .arg(numbers.write())
            .arg(7u32)
            .record(&mut recording)?;
    }
    replay(&queue, &mut recording)?;
    replay(&crate::support::queue(), &mut recording)?;
    assert_eq!(recording.get(numbers)?.to_vec()?, rotated(7, 8));
    Ok(())
}

fn mi300_synchronises_its_grid() -> Outcome {
    crate::hardware::require_rocr([6, 0], "this ROCr does not know the GPU")?;
    let kernel = rotate(source())?;
    let most = kernel.max_resident_groups(512, 0).unwrap();
    assert_eq!(
        start(&queue(), &kernel, most, 512)?.to_vec()?,
        rotated(most, 2)
    );
    Ok(())
}

fn a_kernel_can_be_made_cooperative() -> Outcome {
    let (asking, queue) = (load_build(source())?.kernel("asking")?, queue());
    for (kernel, expected) in [
        (asking.clone(), 0),
        (asking.cooperative()?.cooperative()?, 1),
    ] {
        let mut valid = gpu().upload(&[-1])?;
        submit(queue.launch(&kernel).grid(Grid::SINGLE).arg(&mut valid))?;
        assert_eq!(valid.to_vec()?, [expected]);
    }
    Ok(())
}

fn the_hardwares_barrier_is_refused() -> Outcome {
    for build in [source(), source().option("-O0")] {
        assert_fails!(
            start(&queue(), &load_build(build)?.kernel("rotate")?, 2, 64),
            Error::Launch {
                problem: LaunchProblem::NotCooperative,
                ..
            }
        );
    }
    Ok(())
}

fn a_grid_that_cannot_be_resident_is_refused() -> Outcome {
    let (kernel, queue) = (kernel("nothing").cooperative()?, queue());
    // The simulated GPU has 4 pairs of compute units, each with 64 waves and 128 KiB of LDS.
    for (size, lds, most) in [(256, 0, 32), (256, 40 << 10, 12), (32, 0, 256)] {
        assert_eq!(kernel.max_resident_groups(size, lds), Some(most));
        let launch = |items| {
            let launch = queue.launch(&kernel).dynamic_group_memory(lds);
            submit(launch.grid(Grid::exact(items, [size, 1])?))
        };
        launch([most / 2 * size, 2])?.wait()?;
        assert_fails!(
            launch([most / 2 * size + 1, 2]),
            Error::Launch {
                problem: LaunchProblem::NotResident { .. },
                ..
            },
            &format!("only {most} of its {}", most + 2),
        );
    }
    let masked = gpu().queue().cu_mask(&[3]).build()?;
    assert_fails!(
        submit(masked.launch(&kernel).grid(Grid::SINGLE)),
        Error::Launch {
            problem: LaunchProblem::MaskedQueue,
            ..
        }
    );
    Ok(())
}

fn two_grids_never_run_at_once() -> Outcome {
    let cooperative = kernel("nothing").cooperative()?;
    let launch = |queue: &Queue| submit(queue.launch(&cooperative).grid(Grid::SINGLE));
    for fails in [false, true] {
        let ([first, second, other], open) = ([queue(), queue(), queue()], Signal::new(1)?);
        let gate = hold(&first);
        first.barrier_and([&open])?;
        let (earlier, later) = (launch(&first)?, launch(&second)?);
        open.store(0, Release)?;
        let held = gate.next()?;
        nothing(&other)?.wait()?;
        assert_pending(&later);
        if fails {
            held.fail(QueueError::Trap);
        } else {
            held.release();
        }
        later.wait_timeout(PATIENCE)?;
        assert_eq!(earlier.wait().is_err(), fails);
    }
    Ok(())
}
