//! A 256 by 256 matrix product: on the emulator, and as the same loops in scalar Rust.
//!
//! The emulator runs on one thread. The two take turns, and each is timed by the clock. If
//! Oclgrind is installed, it runs the kernel too, once and on one thread.

use std::fs;
use std::hint::black_box;
use std::io::ErrorKind;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use comgr::{Build, Source};
use hsa::{Grid, Runtime};
use peer_tests::bench::{self, Times, wall_time};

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

/// `None` if Oclgrind is not installed. About a hundredth of its time goes to compiling.
fn oclgrind(a: &[f32], b: &[f32], expected: &[f32]) -> Result<Option<Times>> {
    let folder = tempfile::tempdir()?;
    let list = |matrix: &[f32]| matrix.iter().map(|it| format!("{it} ")).collect::<String>();
    let (a, b, buffer) = (
        list(a),
        list(b),
        format!("size={} float", size_of_val(expected)),
    );
    let launch = format!(
        "multiply.cl multiply {N} {N} 1 16 16 1
        <{buffer}> {a}\n<{buffer}> {b}\n<{buffer} fill=0 dump>\n<size=4 uint> {N}\n"
    );
    fs::write(folder.path().join("multiply.cl"), SOURCE)?;
    fs::write(folder.path().join("launch"), launch)?;

    let mut command = Command::new("oclgrind-kernel");
    command
        .args(["--num-threads", "1", "launch"])
        .current_dir(&folder);
    // It uses the machine's own libraries.
    command
        .env_remove("LD_PRELOAD")
        .env_remove("LD_LIBRARY_PATH");
    let start = Instant::now();
    let output = match command.output() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        output => String::from_utf8(output?.stdout)?,
    };
    let (first, median) = [start.elapsed().as_nanos() as f64; 2].into();
    let product = output
        .lines()
        .filter_map(|line| line.split_once(" = ")?.1.parse::<f32>().ok());
    ensure!(
        product.eq(expected.iter().copied()),
        "Oclgrind's product differs"
    );
    Ok(Some(Times { first, median }))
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
    match oclgrind(&a, &b, &expected)? {
        Some(oclgrind) => bench::report("emulator-vs-oclgrind", ours, oclgrind),
        None => eprintln!("Install oclgrind to get its time too"),
    }
    Ok(())
}
