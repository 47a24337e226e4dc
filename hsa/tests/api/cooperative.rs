//! Launches whose work-groups wait for each other.

use std::sync::atomic::Ordering::Release;

use comgr::{Build, Source};
use hsa::{Error, Grid, HardwareQueue, Kernel, KernelDispatch, LaunchProblem, Packet};
use hsa::{Queue, Recording, Service, Signal};
use kfd_sim_control::QueueError;

use crate::recordings::replay;
use crate::support::*;
use crate::{assert_fails, tests};

tests! {
    RealGpu => [
        every_work_group_sees_what_the_others_wrote,
        a_kernel_can_be_made_cooperative,
        a_grid_behind_a_signal_holds_up_no_other,
    ];
    EmulatedMachine(&[("KFD_SIM_GPUS", "gfx942")]) => [mi300_synchronises_its_grid];
    EmulatedMachine(&[("KFD_SIM_GPUS", "gfx90a")]) => [gfx90a_has_its_barrier_set_up];
    EmulatedMachine(&[("KFD_SIM_GPUS", "gfx1030")]) => [gfx10_has_its_barrier_set_up];
    EmulatedMachine(&[("KFD_SIM_GPUS", "gfx90a")]) => [a_setup_of_anothers_stays_next_to_its_launch];
    Simulator => [a_grid_that_cannot_be_resident_is_refused];
    Process(&[]) => [nothing_comes_between_a_gate_and_its_grid];
    Process(&[("KFD_SIM_VRAM_MIB", "256")]) => [a_grid_without_room_for_its_scratch_is_refused];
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

fn a_grid_behind_a_signal_holds_up_no_other() -> Outcome {
    let (kernel, [gated, free], gate) = (rotate(source())?, [queue(), queue()], Signal::new(1)?);
    gated.barrier_and([&gate])?;
    let later = start(&gated, &kernel, 3, 64)?;
    assert_eq!(start(&free, &kernel, 4, 64)?.to_vec()?, rotated(4, 2));
    gate.store(0, Release)?;
    assert_eq!(later.to_vec()?, rotated(3, 2));
    Ok(())
}

fn gfx90a_has_its_barrier_set_up() -> Outcome {
    every_work_group_sees_what_the_others_wrote()?;
    a_grid_behind_a_signal_holds_up_no_other()?;

    let (queue, kernel) = (queue(), rotate(source())?);
    let mut numbers = gpu().upload(&[0u32])?;
    let launch = queue.launch(&kernel).grid(Grid::SINGLE);
    let launch = launch.service(Service::GridSync, hsa::Address::NULL);
    assert_fails!(
        submit(launch.arg(&mut numbers).arg(1u32)),
        Error::Launch {
            problem: LaunchProblem::OwnGridSync,
            ..
        }
    );

    // A launch behind one that fails never runs.
    let shared = HardwareQueue::cooperative(gpu())?;
    let (gate, before) = (hold(&queue), shared.write_index()?);
    nothing(&queue)?;
    let lost = start(&queue, &kernel, 2, 64)?;
    gate.next()?.fail(QueueError::Trap);
    assert_fails!(lost.to_vec(), Error::Fault(_));
    assert_eq!(shared.write_index()?, before);
    Ok(())
}

fn gfx10_has_its_barrier_set_up() -> Outcome {
    every_work_group_sees_what_the_others_wrote()
}

fn a_setup_of_anothers_stays_next_to_its_launch() -> Outcome {
    let (shared, queue, idle) = (
        HardwareQueue::cooperative(gpu())?,
        queue(),
        kernel("nothing"),
    );
    let (kernel, arguments) = (rotate(source())?, gpu().host_zeroed::<u8>(512)?);
    let setup = Packet::from(KernelDispatch {
        kernel_object: idle.address(),
        kernarg_address: arguments.address(),
        dimensions: 1,
        grid_size: [1; 3],
        workgroup_size: [1; 3],
        ..Default::default()
    });
    // SAFETY: the kernel does nothing, and our launch's end shows that it has finished.
    unsafe { shared.submit(setup) }?;
    let numbers = start(&queue, &kernel, 3, 64)?;
    assert_pending(&queue.flush()?);
    assert_eq!(shared.write_index()?, 1);
    // SAFETY: the packet names nothing.
    unsafe { shared.submit(Packet::MARKER) }?;
    assert_eq!(numbers.to_vec()?, rotated(3, 2));
    Ok(())
}

fn a_grid_without_room_for_its_scratch_is_refused() -> Outcome {
    crate::hardware::require_rocr([6, 0], "this ROCr does not tell how much memory is free")?;
    let source = "kernel void k() { volatile int big[15000]; big[get_global_id(0)] = 1; }";
    let (kernel, queue) = (crate::hardware::opencl(source)?.cooperative()?, queue());
    let launch = |groups| submit(queue.launch(&kernel).grid(Grid::groups(groups, 256)?));
    let most = kernel.max_resident_groups(256, 0).unwrap();
    assert_fails!(launch(most), Error::OutOfMemory { .. });
    Ok(launch(1)?.wait()?)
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

/// With room for the gate alone, that room goes to another thread's launch.
fn nothing_comes_between_a_gate_and_its_grid() -> Outcome {
    let (queue, signal) = (&*Box::leak(Box::new(queue())), Signal::new(1)?);
    let cooperative = kernel("nothing").cooperative()?;
    let grid = move || submit(queue.launch(&cooperative).grid(Grid::SINGLE))?.wait();
    grid()?;
    queue.barrier_and([&signal])?;
    for _ in 2..queue.size() {
        nothing(queue)?;
    }
    let grid = std::thread::spawn(grid);
    std::thread::sleep(50 * MOMENT);
    let plain = std::thread::spawn(|| nothing(queue).map(drop));
    eventually(|| plain.is_finished());
    signal.store(0, Release)?;
    plain.join().unwrap()?;
    Ok(grid.join().unwrap()?)
}

fn two_grids_never_run_at_once() -> Outcome {
    let cooperative = kernel("nothing").cooperative()?;
    for (fails, has_own_record) in [(false, false), (true, false), (false, true)] {
        let launch = |queue: &Queue| {
            let mut launch = queue.launch(&cooperative).grid(Grid::SINGLE);
            if has_own_record {
                launch = launch.service(Service::GridSync, hsa::Address::NULL);
            }
            submit(launch)
        };
        let [first, second, other] = [queue(), queue(), queue()];
        let (gate, earlier) = (hold(&first), launch(&first)?);
        let (held, later) = (gate.next()?, launch(&second)?);
        // As a launch of HIP's would be.
        let (shared, theirs) = (HardwareQueue::cooperative(gpu())?, Signal::new(1)?);
        // SAFETY: the packet names only the signal, and we wait for it.
        unsafe { shared.submit(Packet::MARKER.completing(&theirs)) }?;
        nothing(&other)?.wait()?;
        assert_pending(&later);
        assert!(
            theirs
                .wait_timeout(hsa::Condition::Equal(0), MOMENT)
                .is_err()
        );
        if fails {
            held.fail(QueueError::Trap);
        } else {
            held.release();
        }
        later.wait_timeout(PATIENCE)?;
        theirs.wait_timeout(hsa::Condition::Equal(0), PATIENCE)?;
        assert_eq!(earlier.wait().is_err(), fails);
    }
    Ok(())
}
