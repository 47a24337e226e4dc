//! Launches the kernels that `build.rs` built. It needs ROCr, but no Comgr.

use hsa::{Grid, Runtime};

mod blas {
    include!(concat!(env!("OUT_DIR"), "/blas.rs"));
}

/// The structure of `kernels/range.h`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Range {
    low: f32,
    high: f32,
}

/// Adds up `2 * i` for each `i` below `n`, with each term held to `range`.
fn clipped_sum(n: u32, range: Range) -> hsa::Result<f32> {
    let gpu = Runtime::get()?.first_gpu()?;
    // SAFETY: these are our kernels, and their globals have no constructors.
    let kernels = unsafe { blas::load(gpu) }?;
    let queue = gpu.queue().build()?;

    let x = gpu.upload(&Vec::from_iter((0..n).map(|i| i as f32)))?;
    let (mut y, mut total) = (gpu.zeroed(x.len())?, gpu.zeroed::<f32>(1)?);
    let grid = Grid::covering(x.len(), 256)?;
    // SAFETY: each kernel touches only the first `n` elements of `x` and `y`, and one of `total`.
    unsafe {
        // With `2` for `2.0`, `&y` for `&mut y` or buffers of `u8`, this would not compile.
        let saxpy = kernels.saxpy(&queue, 2.0, &x, &mut y, n);
        saxpy.grid(grid).submit()?;
        kernels.clip(&queue, &mut y, range, n).grid(grid).submit()?;
        // This one is HIP, and its types come from its C++ name.
        kernels.sum(&queue, &y, &mut total, n).grid(grid).submit()?;
    }
    Ok(total.to_vec()?[0])
}

fn main() -> hsa::Result<()> {
    let (low, high) = (10.0, 1000.0);
    println!("{}", clipped_sum(1000, Range { low, high })?);
    Ok(())
}

#[test]
fn the_gpu_agrees_with_the_cpu() -> hsa::Result<()> {
    let (low, high) = (10.0, 1000.0);
    let terms = (0..1000).map(|i| (2.0 * i as f32).clamp(low, high));
    assert_eq!(clipped_sum(1000, Range { low, high })?, terms.sum());
    Ok(())
}
