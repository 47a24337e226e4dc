//! Two processes share a model's weights, and one runs it over a cache that grows in place.
//!
//! ```sh
//! cargo xtask sim -- cargo run -p hsa --example inference
//! ```

use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::{env, io};

use anyhow::{Context, Result, ensure};
use comgr::{Build, Source};
use hsa::{Agent, Grid, Priority, Runtime};

/// The floats that each token adds to the cache.
const WIDTH: usize = 64 << 10;
const TOKENS: usize = 10;

/// Each token's row is the previous one, times the weights, plus the token.
const SOURCE: &str = "
    kernel void step(global const float *weights, global float *cache, uint token) {
        size_t column = get_global_id(0), width = get_global_size(0);
        float previous = token ? cache[(token - 1) * width + column] : 0;
        cache[token * width + column] = previous * weights[column] + token;
    }";

fn weight(column: usize) -> f32 {
    (column % 5) as f32 - 2.0
}

/// Is the server or, given the argument `worker`, the worker.
pub fn main() -> Result<()> {
    let gpu = Runtime::get()?.first_gpu()?;
    match env::args().nth(1).as_deref() {
        Some("worker") => work(gpu),
        _ => serve(gpu),
    }
}

/// Uploads the weights, and hands them to a worker.
fn serve(gpu: Agent) -> Result<()> {
    let weights = Vec::from_iter((0..WIDTH).map(weight));
    let mut weights = gpu.upload(&weights)?.into_shared()?;
    let mut command = Command::new(env::current_exe()?);
    let mut worker = command.arg("worker").stdin(Stdio::piped()).spawn()?;
    let mut pipe = worker.stdin.take().context("no pipe")?;
    pipe.write_all(&weights.ipc_handle()?)?;
    ensure!(worker.wait()?.success(), "the worker failed");
    Ok(())
}

fn work(gpu: Agent) -> Result<()> {
    let mut handle = [0; 64];
    io::stdin().read_exact(&mut handle)?;
    // SAFETY: the server made the handle, and keeps the weights until we have ended.
    let weights = unsafe { gpu.import::<f32>(&handle) }?;

    let build = Build::new(Source::opencl("step.cl", SOURCE)).target(gpu.target()?);
    // SAFETY: we have just compiled the code.
    let step = unsafe { gpu.load(build.executable()?.bytes()) }?.kernel("step")?;
    let queue = gpu.queue().priority(Priority::High).build()?;

    // Addresses for a thousand tokens, and memory for none.
    let mut cache = gpu.reserve::<f32>(1000 * WIDTH)?;
    let address = cache.address();
    for token in 0..TOKENS {
        // This does not wait for the earlier steps.
        cache.resize((token + 1) * WIDTH)?;
        let launch = queue.launch(&step).grid(Grid::covering(WIDTH, 256)?);
        // SAFETY: each work-item reads one weight, and touches its column of this row and the last.
        unsafe {
            launch
                .arg(&weights)
                .arg(&mut cache)
                .arg(token as u32)
                .submit()
        }?;
    }

    let last = pollster::block_on(cache.slice((TOKENS - 1) * WIDTH..)?.to_vec_async()?)?;
    let expected = |column| (0..TOKENS).fold(0.0, |sum, token| sum * weight(column) + token as f32);
    ensure!(
        last.into_iter().eq((0..WIDTH).map(expected)),
        "wrong results"
    );
    ensure!(cache.address() == address, "the cache has moved");
    println!(
        "{TOKENS} tokens are right, in {} KiB of cache",
        (4 * cache.len()) >> 10
    );
    Ok(())
}
