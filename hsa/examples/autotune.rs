//! Builds 20 variants of a filter, drops those that spill or leave the GPU idle, and times the rest.

use std::thread;
use std::time::Duration;

use anyhow::Context;
use comgr::{Build, Source};
use hsa::code_object::{CodeObject, Footprint};
use hsa::{Buffer, Grid, Kernel, Queue, Runtime};

/// Each work-item keeps `TILE` sums in registers. Larger groups leave each of them fewer.
const SOURCE: &str = "
__attribute__((reqd_work_group_size(GROUP, 1, 1)))
kernel void filter(global const float *in, global float *out, uint taps) {
    uint first = get_group_id(0) * GROUP * TILE + get_local_id(0);
    float sums[TILE] = {0};
    for (uint tap = 0; tap < taps; tap++) {
        #pragma unroll
        for (uint i = 0; i < TILE; i++) sums[i] += in[first + i * GROUP + tap] * (tap + 1);
    }
    #pragma unroll
    for (uint i = 0; i < TILE; i++) out[first + i * GROUP] = sums[i];
}";

const GROUPS: [usize; 4] = [64, 128, 256, 1024];
const TILES: [usize; 5] = [1, 4, 16, 64, 256];
/// A multiple of every group times tile.
const N: usize = 1 << 20;
const TAPS: u32 = 8;
/// With fewer, a SIMD has little to run while its waves wait for memory.
const MIN_WAVES: u32 = 4;

fn main() -> anyhow::Result<()> {
    let gpu = Runtime::get()?.first_gpu()?;
    let queue = gpu.queue().profiling(true).build()?;
    let input = gpu.upload(&vec![1.0f32; N + TAPS as usize])?;
    let mut output = gpu.zeroed::<f32>(N)?;

    // All variants build at once, in workers, so one that crashes the compiler is only dropped.
    let source = Source::opencl("filter.cl", SOURCE);
    let build = Build::new(source).target(gpu.target()?);
    let variants = GROUPS.map(|group| TILES.map(|tile| (group, tile))).concat();
    let start = |&(group, tile): &(usize, usize)| {
        let build = build.clone().define("GROUP", group).define("TILE", tile);
        thread::spawn(move || build.executable())
    };
    let builds: Vec<_> = variants.iter().map(start).collect();

    println!("Tuning on {}", gpu.product_name()?);
    println!("group  tile  result");
    let mut results = Vec::new();
    for ((group, tile), build) in variants.into_iter().zip(builds) {
        print!("{group:>5} {tile:>5}  ");
        let built = match build.join().expect("a build does not panic") {
            Err(comgr::Error::Worker(error)) if error.exit_status().is_some() => {
                println!("dropped: {error}");
                continue;
            }
            built => built?,
        };
        let object = CodeObject::parse(built.bytes())?;
        let metadata = object.metadata()?;
        let variant = metadata.kernel("filter").context("the kernel is missing")?;
        let spills = variant.vgpr_spill_count() + variant.sgpr_spill_count();
        if spills > 0 {
            println!("dropped: spills {spills} registers");
            continue;
        }
        let descriptor = object
            .descriptor("filter")?
            .context("the descriptor is missing")?;
        let footprint = Footprint::new(object.target(), variant, descriptor);
        let occupancy = footprint.map(|it| it.occupancy(group as u32, 0));
        if let Some(low) = occupancy
            .as_ref()
            .filter(|it| it.waves_per_simd() < MIN_WAVES)
        {
            let (waves, cause) = (low.waves_per_simd(), low.bottlenecks()[0]);
            println!("dropped: {waves} waves per SIMD, for {cause}");
            continue;
        }
        // SAFETY: the code was compiled just now, from the source above.
        let kernel = unsafe { gpu.load(built.bytes()) }?.kernel("filter")?;
        let grid = Grid::exact(N / tile, group)?;
        let time = best_time(&queue, &kernel, grid, &input, &mut output)?;
        let waves = occupancy.map_or("?".into(), |it| it.waves_per_simd().to_string());
        println!(
            "{time:.1?} with {} VGPRs, {waves} waves per SIMD",
            variant.vgpr_count()
        );
        results.push((time, group, tile));
    }
    let (time, group, tile) = results.into_iter().min().context("no variant is left")?;
    println!("Fastest: group {group}, tile {tile}, {time:.1?}");
    Ok(())
}

fn best_time(
    queue: &Queue,
    kernel: &Kernel,
    grid: Grid,
    input: &Buffer<f32>,
    output: &mut Buffer<f32>,
) -> hsa::Result<Duration> {
    let mut best = Duration::MAX;
    for _ in 0..5 {
        let launch = queue.launch(kernel).grid(grid);
        // SAFETY: the grid's tiles cover `N` outputs, and read `TAPS` more inputs than that.
        let done = unsafe { launch.arg(input).arg(&mut *output).arg(TAPS).submit() }?;
        best = best.min(done.timestamps()?.elapsed());
    }
    Ok(best)
}
