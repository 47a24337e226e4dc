//! From OpenCL source to checked results: compile, load, launch, read back.

use anyhow::bail;
use comgr::{Comgr, Source};
use hsa::{Grid, Runtime};

const SOURCE: &str = "
kernel void vector_add(global const float *a, global const float *b, global float *sum, uint n) {
    size_t i = get_global_id(0);
    if (i < n) sum[i] = a[i] + b[i];
}";

const N: usize = 100_000;

fn main() -> anyhow::Result<()> {
    let gpu = Runtime::get()?.first_gpu()?;
    let (name, target) = (gpu.product_name()?, gpu.target()?);
    println!("Compiling vector_add for {name}, {target}");
    let source = Source::opencl("vector_add.cl", SOURCE);
    let built = Comgr::load()?.build(source).target(target).executable()?;

    // SAFETY: the code was compiled just now, from the source above.
    let kernel = unsafe { gpu.load(built.bytes()) }?.kernel("vector_add")?;
    let a: Vec<f32> = (1..=N).map(|i| i as f32).collect();
    let b: Vec<f32> = a.iter().map(|a| a * 2.0).collect();
    let (device_a, device_b, mut sums) = (gpu.upload(&a)?, gpu.upload(&b)?, gpu.zeroed::<f32>(N)?);

    let queue = gpu.queue().build()?;
    let launch = queue.launch(&kernel).grid(Grid::covering(N, 64)?);
    let launch = launch
        .arg(&device_a)
        .arg(&device_b)
        .arg(&mut sums)
        .arg(N as u32);
    // SAFETY: the kernel touches the first `n` elements of each buffer, and each has `N`.
    unsafe { launch.submit() }?.wait()?;
    println!("The dispatch of {N} work-items has finished");

    let sums = sums.to_vec()?;
    match (0..N).find(|&i| sums[i] != a[i] + b[i]) {
        None => println!("All {N} sums are right: {:?} and so on", &sums[..4]),
        Some(i) => bail!("sum {i} is {}, not {}", sums[i], a[i] + b[i]),
    }
    Ok(())
}
