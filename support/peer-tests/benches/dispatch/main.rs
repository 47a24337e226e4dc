//! The submitting thread's CPU time for one launch of a kernel with three buffers: through `hsa`,
//! through HIP, and as unchecked AQL. Then the same for 100 such launches that were recorded.
//!
//! This is host cost on the simulated driver, where a doorbell is plain memory. It says nothing
//! about a GPU's latency.
//!
//! The contenders take turns at batches that fill a ring once. Waiting for a batch to drain is not
//! timed. For `hsa` that wait goes around the crate, which would otherwise recycle its slots
//! meanwhile, and the flush before it is timed, so all of its work per launch is counted.

mod raw;

use std::hint::black_box;

use anyhow::{Result, ensure};
use comgr::{Build, Source};
use hsa::{Grid, Queue, Recording, Runtime};
use kfd_sim_control::{Scope, Simulator};
use peer_tests::bench::{self, Contender, Times};
use peer_tests::{Hip, Size, argument};

use raw::RawQueue;

const SOURCE: &str = "
    kernel void add(global const float *a, global const float *b, global float *sum, uint count) {
        size_t i = get_global_id(0);
        if (i < count) sum[i] = a[i] + b[i];
    }";

const ITEMS: u32 = 1024;
const GROUP: u32 = 64;
const BATCH: u32 = 1024;
const RECORDED: u32 = 100;
const REPLAYS: u32 = BATCH / RECORDED;
const WARM_UP_ROUNDS: usize = 20;
const ROUNDS: usize = 501;

fn main() -> Result<()> {
    let simulator = Simulator::attach()?;
    let gpu = Runtime::get()?.first_gpu()?;
    let build = Build::new(Source::opencl("add.cl", SOURCE)).target(gpu.name()?.parse()?);
    let built = build.code_object_version(5).executable()?;
    let buffer = || gpu.zeroed::<f32>(ITEMS as usize);

    // SAFETY: the code object was just built from the source above.
    let kernel = unsafe { gpu.load(built.bytes()) }?.kernel("add")?;
    let queue = gpu.queue().size(BATCH).build()?;
    let (a, b, mut sum) = (buffer()?, buffer()?, buffer()?);
    let mut ours = |_| {
        time_queue(&queue, BATCH, |items, group| {
            let grid = Grid::covering(items as usize, group as usize)?;
            let launch = queue.launch(&kernel).grid(grid);
            // SAFETY: the kernel stays below `items`, the length of each buffer.
            unsafe { launch.arg(&a).arg(&b).arg(&mut sum).arg(items).submit() }?;
            Ok(())
        })
    };

    let hip = Hip::open()?;
    // SAFETY: as above.
    let function = unsafe { hip.load(built.bytes(), "add") }?;
    let allocate = || hip.allocate(ITEMS as usize * size_of::<f32>());
    let pointers = [allocate()?, allocate()?, allocate()?];
    let hip_launch = |items: u32, group| {
        let [a, b, sum] = pointers.each_ref().map(argument);
        let size = Size::Groups([items.div_ceil(group), 1, 1]);
        let arguments = &mut [a, b, sum, argument(&items)];
        // SAFETY: these are the kernel's arguments, and it stays within the buffers.
        unsafe { hip.launch(function, size, [group, 1, 1], 0, arguments) }
    };
    let mut through_hip = |_| {
        let nanoseconds = time_batch(BATCH, hip_launch, || Ok(()));
        hip.synchronize().and(nanoseconds)
    };

    let buffers = [buffer()?, buffer()?, buffer()?];
    let addresses = buffers.each_ref().map(|buffer| buffer.address().get());
    let mut raw_queue = RawQueue::new(&kernel, BATCH)?;
    let mut unchecked = |_| {
        let launch = |items, group| {
            // SAFETY: the kernel and its buffers live until the queue has drained.
            unsafe { raw_queue.submit(addresses, items, group) };
            Ok(())
        };
        let nanoseconds = time_batch(BATCH, launch, || Ok(()));
        raw_queue.drain().and(nanoseconds)
    };

    let contenders: [Contender<'_>; 3] = [&mut ours, &mut through_hip, &mut unchecked];
    let [ours, theirs, raw] = check_and_compare(simulator, BATCH, contenders)?;
    bench::report("dispatch-vs-hip", ours, theirs);
    bench::report("dispatch-vs-raw", ours, raw);

    let mut recording = Recording::new();
    let [a, b, sum] = [a, b, sum].map(|buffer| recording.keep(buffer));
    for _ in 0..RECORDED {
        let launch = queue.launch(&kernel);
        let launch = launch.grid(Grid::covering(ITEMS as usize, GROUP as usize)?);
        let launch = launch.arg(a.read()).arg(b.read()).arg(sum.write());
        launch.arg(ITEMS).record(&mut recording)?;
    }
    let mut ours = |_| {
        // SAFETY: these are the launches above.
        let replay = |_, _| Ok(unsafe { queue.replay(&mut recording) }.map(drop)?);
        time_queue(&queue, REPLAYS, replay)
    };
    let graph = hip.capture(|| (0..RECORDED).try_for_each(|_| hip_launch(ITEMS, GROUP)))?;
    let mut through_hip = |_| {
        // SAFETY: likewise.
        let nanoseconds = time_batch(REPLAYS, |_, _| unsafe { hip.replay(graph) }, || Ok(()));
        hip.synchronize().and(nanoseconds)
    };
    let [ours, theirs] =
        check_and_compare(simulator, REPLAYS * RECORDED, [&mut ours, &mut through_hip])?;
    bench::report("replay-vs-hip-graph", ours, theirs);
    Ok(())
}

/// Makes sure that a contender really submits a batch of the launch that is being measured.
fn check_launches(simulator: Simulator, launches: u32, batch: Contender<'_>) -> Result<()> {
    let log = simulator.record(Scope::kernel("add"));
    batch(0)?;
    ensure!(
        log.count() == launches.into(),
        "{} launches ran",
        log.count()
    );
    for dispatch in log.dispatches() {
        let count_and_groups = (dispatch.argument(24), dispatch.argument(32));
        let is_right = dispatch.packet.grid_size == [ITEMS, 1, 1]
            && count_and_groups == (Some(ITEMS), Some(ITEMS / GROUP));
        ensure!(is_right, "a different launch ran: {dispatch:?}");
    }
    Ok(())
}

/// Each contender submits a batch of this many launches, waits for it, and gives the time per call.
fn check_and_compare<const N: usize>(
    simulator: Simulator,
    launches: u32,
    mut contenders: [Contender<'_>; N],
) -> Result<[Times; N]> {
    for contender in &mut contenders {
        check_launches(simulator, launches, contender)?;
    }
    bench::compare(WARM_UP_ROUNDS, ROUNDS, contenders)
}

fn time_queue(queue: &Queue, calls: u32, call: impl FnMut(u32, u32) -> Result<()>) -> Result<f64> {
    let nanoseconds = time_batch(calls, call, || Ok(queue.flush().map(drop)?));
    // SAFETY: `queue` is alive.
    unsafe { raw::drain(queue.as_raw()) }.and(nanoseconds)
}

/// Nanoseconds per call, `finish` included. The sizes are hidden from the optimiser, as a real
/// program's would be.
fn time_batch(
    calls: u32,
    mut call: impl FnMut(u32, u32) -> Result<()>,
    finish: impl FnOnce() -> Result<()>,
) -> Result<f64> {
    let start = thread_nanoseconds();
    for _ in 0..calls {
        call(black_box(ITEMS), black_box(GROUP))?;
    }
    finish()?;
    Ok((thread_nanoseconds() - start) as f64 / f64::from(calls))
}

#[cfg(target_os = "linux")]
fn thread_nanoseconds() -> i64 {
    let mut now = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `now` is a valid place for the result.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut now) };
    now.tv_sec * 1_000_000_000 + now.tv_nsec
}

#[cfg(not(target_os = "linux"))]
fn thread_nanoseconds() -> i64 {
    unreachable!("the simulator attaches only on Linux")
}
