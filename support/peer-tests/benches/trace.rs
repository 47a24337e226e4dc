//! The time for one HIP launch under the example `trace`, beside that without a tool.
//!
//! A tool stays for the life of its process, so each contender is a child. The clock runs from the
//! first launch until the stream has drained and, since no more than a few thousand can wait for the
//! tool, nearly all are in the file. So the tool's own thread counts too. The driver is simulated, so
//! this says nothing about what a signal on each packet costs a GPU.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Result, ensure};
use comgr::{Build, Source};
use peer_tests::{Hip, Size, argument, bench};

const SOURCE: &str = "
    kernel void add(global const float *a, global const float *b, global float *sum, uint count) {
        size_t i = get_global_id(0);
        if (i < count) sum[i] = a[i] + b[i];
    }";

/// Names the code object, in a child.
const CODE: &str = "TRACE_BENCH_CODE";
const ITEMS: u32 = 1024;
const WARM_UP_LAUNCHES: usize = 20_000;
const LAUNCHES: usize = 200_000;
const ROUNDS: usize = 7;

fn main() -> Result<()> {
    if let Some(code) = env::var_os(CODE) {
        return launch_all(&fs::read(code)?);
    }
    let folder = tempfile::tempdir()?;
    let (code, trace) = (
        folder.path().join("add.co"),
        folder.path().join("trace.json"),
    );
    let build = Build::new(Source::opencl("add.cl", SOURCE));
    let build = build.target(env::var("KFD_SIM_GPUS")?.parse()?);
    fs::write(&code, build.code_object_version(5).executable()?.bytes())?;

    let child = |tool: &str| -> Result<f64> {
        let mut command = Command::new(env::current_exe()?);
        command.env(CODE, &code).env("TRACE_FILE", &trace);
        let ended = command.env("HSA_TOOLS_LIB", tool).output()?;
        ensure!(ended.status.success(), "{ended:?}");
        Ok(String::from_utf8(ended.stdout)?.trim().parse()?)
    };
    let tool =
        Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("release/examples/libtrace.so");
    let mut traced = |_| {
        let time = child(&format!("\"{}\"", tool.display()))?;
        let events = fs::read_to_string(&trace)?
            .matches(r#""name":"add""#)
            .count();
        ensure!(events == WARM_UP_LAUNCHES + LAUNCHES, "{events} events");
        Ok(time)
    };
    let [ours, peer] = bench::compare(0, ROUNDS, [&mut traced, &mut |_| child("")])?;
    bench::report("trace-overhead", ours, peer);
    Ok(())
}

/// Prints the nanoseconds for each launch.
fn launch_all(code: &[u8]) -> Result<()> {
    let hip = Hip::open()?;
    // SAFETY: the parent has built it from the source above.
    let function = unsafe { hip.load(code, "add") }?;
    let allocate = || hip.allocate(ITEMS as usize * size_of::<f32>());
    let pointers = [allocate()?, allocate()?, allocate()?];
    let launch = |count| {
        for _ in 0..count {
            let [a, b, sum] = pointers.each_ref().map(argument);
            let (size, arguments) = (
                Size::Groups([ITEMS / 64, 1, 1]),
                &mut [a, b, sum, argument(&ITEMS)],
            );
            // SAFETY: these are the kernel's arguments, and it stays within the buffers.
            unsafe { hip.launch(function, size, [64, 1, 1], 0, arguments) }?;
        }
        hip.synchronize()
    };
    launch(WARM_UP_LAUNCHES)?;
    println!(
        "{}",
        bench::wall_time(|| launch(LAUNCHES))? / LAUNCHES as f64
    );
    Ok(())
}
