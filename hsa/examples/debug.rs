//! Finds a bug in a HIP kernel: `assert` stops it, and `printf` shows why.

use anyhow::{Result, bail, ensure};
use comgr::{Build, Source};
use hsa::{Error, Fault, Grid, Runtime};

/// A byte over 127 is a negative `char`, and so counts in a bin before the first.
const SOURCE: &str = r#"
#include <hip/hip_runtime.h>
#include <assert.h>

__global__ void histogram(const BYTE *text, int length, unsigned *bins) {
    int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= length) return;
    int bin = text[index] / 64;
#ifdef TRACE
    if (bin < 0) printf("  text[%d] is %d (%#hhx), so bin is %d\n", index, text[index], text[index], bin);
#endif
    assert(bin >= 0 && bin < 4);
    atomicAdd(&bins[bin], 1);
}"#;

const TEXT: &str = "naïve café";

fn histogram(build: Build) -> Result<hsa::Result<Vec<u32>>> {
    let gpu = Runtime::get()?.first_gpu()?;
    let built = build.target(gpu.target()?).executable()?;
    // SAFETY: the code was compiled just now, from the source above.
    let kernel = unsafe { gpu.load(built.bytes()) }?.kernel("histogram")?;
    let (queue, text, mut bins) = (
        gpu.queue().build()?,
        gpu.upload(TEXT.as_bytes())?,
        gpu.zeroed(4)?,
    );
    let launch = queue.launch(&kernel).grid(Grid::covering(TEXT.len(), 64)?);
    // SAFETY: the kernel reads `length` bytes, and asserts before it would leave `bins`.
    unsafe {
        launch
            .arg(&text)
            .arg(TEXT.len() as i32)
            .arg(&mut bins)
            .submit()
    }?;
    Ok(bins.to_vec())
}

pub(crate) fn main() -> Result<()> {
    let build = |byte| Build::new(Source::hip("histogram.hip", SOURCE)).define("BYTE", byte);

    println!("With `char`, the assertion fails:");
    let Err(Error::Fault(Fault::Assertion { message, .. })) = histogram(build("char"))? else {
        bail!("it did not");
    };
    println!("  caught: {message}");

    println!("A printf before it shows why:");
    ensure!(histogram(build("char").define("TRACE", 1))?.is_err());

    let bins = histogram(build("unsigned char"))??;
    println!("With `unsigned char`, the bins are {bins:?}");
    ensure!(bins == [1, 7, 2, 2], "the bins are wrong");
    Ok(())
}
