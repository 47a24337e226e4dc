//! Cooperative launches beside HIP's, in the queue that they share.

use anyhow::Result;
use comgr::{Build, Source};
use hsa::{Agent, Grid, Runtime};
use peer_tests::{Hip, argument};

/// Each work-group takes its neighbour's number.
const SOURCE: &str = r#"
    extern "C" __device__ void __ockl_grid_sync();
    extern "C" __global__ void rotate(unsigned *numbers, unsigned count) {
        unsigned group = __builtin_amdgcn_workgroup_id_x(), next = numbers[(group + 1) % count];
        __ockl_grid_sync();
        numbers[group] = next;
    }"#;
const ROUNDS: u32 = 23;

fn rotated(count: u32, by: u32) -> Vec<u32> {
    (0..count).map(|index| (index + by) % count).collect()
}

fn in_hip(gpu: Agent, code: &[u8], count: u32) -> Result<Vec<u32>> {
    let (hip, mut numbers) = (
        Hip::open_on(gpu.ordinal())?,
        gpu.upload(&rotated(count, 0))?,
    );
    numbers.synchronize()?;
    let address = numbers.address().get();
    // SAFETY: the code is ours, and has a number for each work-group until the stream has finished.
    unsafe {
        let kernel = hip.load(code, "rotate")?;
        for _ in 0..ROUNDS {
            hip.launch_cooperative(
                kernel,
                count,
                64,
                &mut [argument(&address), argument(&count)],
            )?;
        }
    }
    hip.synchronize()?;
    Ok(numbers.to_vec()?)
}

fn in_ours(gpu: Agent, code: &[u8], count: u32) -> Result<Vec<u32>> {
    let (queue, mut numbers) = (gpu.queue().build()?, gpu.upload(&rotated(count, 0))?);
    // SAFETY: the code is ours, and has a number for each work-group.
    unsafe {
        let kernel = gpu.load(code)?.kernel("rotate")?;
        for _ in 0..ROUNDS {
            let launch = queue
                .launch(&kernel)
                .grid(Grid::groups(count as usize, 64)?);
            launch.arg(&mut numbers).arg(count).submit()?;
        }
    }
    Ok(numbers.to_vec()?)
}

/// The grids differ, so a launch would go wrong if the other side had set its barrier up.
#[test]
fn both_synchronise_their_grids_at_once() -> Result<()> {
    let mut gpus = 0;
    for gpu in Runtime::get()?.gpus() {
        if !["gfx1100", "gfx1030", "gfx90a"].contains(&&*gpu.name()?) {
            continue;
        }
        let build = Build::new(Source::hip("rotate.hip", SOURCE)).target(gpu.target()?);
        let code = build.executable()?.into_bytes();
        let (hips, ours) = std::thread::scope(|scope| {
            let hips = scope.spawn(|| in_hip(gpu, &code, 5));
            let ours = (0..4)
                .map(|_| in_ours(gpu, &code, 7))
                .collect::<Result<Vec<_>>>();
            (hips.join().unwrap(), ours)
        });
        assert_eq!(
            (hips?, ours?),
            (rotated(5, ROUNDS), vec![rotated(7, ROUNDS); 4])
        );
        gpus += 1;
    }
    assert_eq!(gpus, 3);
    Ok(())
}
