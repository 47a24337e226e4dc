//! A 256 by 256 matrix product: on the emulator, and as the same loops in scalar Rust.
//!
//! The emulator runs on one thread. The two take turns, and each is timed by the clock.

use std::hint::black_box;

use anyhow::{Result, ensure};
use comgr::{Build, Source};
use hsa::{Grid, Runtime};
use peer_tests::bench::{self, wall_time};

const SOURCE: &str = "
    kernel void multiply(global const float *a, global const float *b, global float *c, uint n) {
        uint column = get_global_id(0), row = get_global_id(1);
        float sum = 0;
        for (uint k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
        c[row * n + column] = sum;
    }";

const N: usize = 256;
const ROUNDS: usize = 11;

fn multiply(a: &[f32], b: &[f32], c: &mut [f32], n: usize) {
    for row in 0..n {
        for column in 0..n {
            let mut sum = 0.0;
            for k in 0..n {
                sum += a[row * n + k] * b[k * n + column];
            }
            c[row * n + column] = sum;
        }
    }
}

fn main() -> Result<()> {
    let gpu = Runtime::get()?.first_gpu()?;
    let build = Build::new(Source::opencl("multiply.cl", SOURCE)).target(gpu.target()?);
    // SAFETY: the code object is built from the source above.
    let kernel = unsafe { gpu.load(build.executable()?.bytes()) }?.kernel("multiply")?;
    let (queue, grid) = (gpu.queue().build()?, Grid::exact([N, N], [16, 16])?);

    // Small integers, so that every sum is exact whether or not it is fused.
    let matrix = |period| (0..N * N).map(|i| (i % period) as f32).collect::<Vec<_>>();
    let (a, b, mut c) = (matrix(13), matrix(7), vec![0.0; N * N]);
    let (device_a, device_b) = (gpu.upload(&a)?, gpu.upload(&b)?);

    multiply(&a, &b, &mut c, N);
    let expected = c.clone();

    let mut ours = |_| {
        let mut device_c = gpu.zeroed::<f32>(N * N)?;
        let time = wall_time(|| {
            let launch = queue.launch(&kernel).grid(grid).arg(&device_a);
            let launch = launch.arg(&device_b).arg(&mut device_c).arg(N as u32);
            // SAFETY: each buffer has `N` rows of `N` elements.
            Ok(unsafe { launch.submit() }?.wait()?)
        })?;
        ensure!(device_c.to_vec()? == expected, "the products differ");
        Ok(time)
    };
    let mut peer = |_| {
        wall_time(|| {
            let (a, b, c, n) = black_box((&a, &b, &mut c, N));
            multiply(a, b, c, n);
            Ok(())
        })
    };
    let [ours, peer] = bench::compare(0, ROUNDS, [&mut ours, &mut peer])?;
    bench::report("emulator", ours, peer);
    Ok(())
}
