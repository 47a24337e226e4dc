//! One code object, built on hipRTC's header, through AMD's HIP runtime and through `hsa`.

mod common;

use anyhow::Result;
use comgr::{Build, Source};
use common::printed_by;
use hsa::{Grid, Runtime};
use peer_tests::{Hip, Size, argument};

const SOURCE: &str = r#"
    extern "C" __global__ void print(int n) {
        int length = printf("%d %5i|%-5u|%+d %05d %#o %#x %c %% %lld %hhd %zu\n", -n, n, n, n, n, n, n, n, -(1ll << n), n * 5, sizeof n);
        printf("%f %.2f %10.3e %G %a %f %p\n", n / 8.f, n / 9., n * 1e3, n * 1e-9, n / 8., n / 0., (void *)(long)n);
        printf("%*d|%.*f|%s|%s\n", n / 7, n, 1, 0.25, "eighteen", "a string that is longer than the seven words of one packet");
    #ifdef HEAP
        // Both kinds of block, written and read back.
        for (size_t count = 8; count < 10000; count *= 300) {
            volatile int *block = (int *)malloc(count * sizeof(int));
            block[0] = length, block[count - 1] = n;
            printf("%d\n", block[0] + block[count - 1]);
            free((void *)block);
        }
    #endif
    }"#;

/// Returns the text, on which the runtimes agree.
fn print_both(test: &str, adjust: fn(Build) -> Build) -> Result<String> {
    let code = || -> Result<Vec<u8>> {
        let build = Build::new(Source::hip("print.hip", SOURCE)).hip_runtime(true);
        let build = adjust(build.target(Runtime::get()?.first_gpu()?.target()?));
        Ok(build.executable()?.into_bytes())
    };
    let ours = printed_by(test, "ours", || {
        let gpu = Runtime::get()?.first_gpu()?;
        // SAFETY: the code was compiled just now, and touches only what it allocates.
        unsafe {
            let (kernel, queue) = (gpu.load(&code()?)?.kernel("print")?, gpu.queue().build()?);
            Ok(queue
                .launch(&kernel)
                .grid(Grid::SINGLE)
                .arg(42i32)
                .submit()?
                .wait()?)
        }
    })?;
    let theirs = printed_by(test, "theirs", || {
        let hip = Hip::open()?;
        // SAFETY: likewise.
        unsafe {
            let kernel = hip.load(&code()?, "print")?;
            hip.launch(
                kernel,
                Size::Groups([1; 3]),
                [1; 3],
                0,
                &mut [argument(&42i32)],
            )?;
        }
        hip.synchronize()
    })?;
    assert_eq!(ours, theirs);
    Ok(ours)
}

#[test]
fn hostcall_printf_and_malloc() -> Result<()> {
    let text = print_both("hostcall_printf_and_malloc", |build| {
        build.define("HEAP", 1)
    })?;
    assert_eq!(text.lines().count(), 5, "{text}");
    Ok(())
}

#[test]
fn buffered_printf() -> Result<()> {
    let text = print_both("buffered_printf", |build| {
        build.option("-mprintf-kind=buffered")
    })?;
    assert_eq!(text.lines().count(), 3, "{text}");
    Ok(())
}
