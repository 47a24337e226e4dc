//! Builds of a changed vector add, beside AMD's runtimes. Prints `NAME OURS_NS PEER_NS` for each.
//!
//! The two sides take turns, without caches on disk. Each figure is a median of wall time.

use std::env;

use anyhow::{Result, ensure};
use comgr::code_object::CodeObject;
use comgr::{Build, Source};
use peer_tests::bench::{self, wall_time};
use peer_tests::{hiprtc, opencl};

const ROUNDS: usize = 21;

const HIP: &str = r#"extern "C" __global__ void add(const float *a, const float *b, float *c) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    c[i] = a[i] + b[i] + NUMBER;
}"#;

const OPENCL: &str =
    "kernel void add(global const float *a, global const float *b, global float *c) {
    size_t i = get_global_id(0);
    c[i] = a[i] + b[i] + NUMBER;
}";

fn main() -> Result<()> {
    let target = env::var("KFD_SIM_GPUS")?;
    let ours = |build: Build| check(build.target(target.parse()?).executable()?.bytes());
    let architecture = format!("--offload-arch={target}");
    time_builds(
        ("hip-vs-hiprtc", HIP),
        |text| {
            let build = Build::new(Source::hip("peer.hip", text));
            ours(build.hip_runtime(true).name_expression("add"))
        },
        |text| check(&hiprtc::compile(text, "add", &[&architecture])?.0),
    )?;
    if env::var_os("TEST_OPENCL_LIBRARY").is_some() {
        time_builds(
            ("build-vs-opencl", OPENCL),
            |text| ours(Build::new(Source::opencl("peer.cl", text))),
            |text| opencl::Program::build(text, "").map(drop),
        )?;
    }
    Ok(())
}

fn check(code: &[u8]) -> Result<()> {
    let metadata = CodeObject::parse(code)?.metadata()?;
    ensure!(metadata.kernel("add").is_some(), "the kernel is missing");
    Ok(())
}

fn time_builds(
    (name, source): (&str, &str),
    ours: impl Fn(&str) -> Result<()>,
    peer: impl Fn(&str) -> Result<()>,
) -> Result<()> {
    let mut filters = env::args().skip(1).filter(|word| !word.starts_with('-'));
    if filters.next().is_some_and(|filter| !name.contains(&filter)) {
        return Ok(());
    }
    let time = |build: &dyn Fn(&str) -> Result<()>, round: usize| {
        let text = source.replace("NUMBER", &round.to_string());
        wall_time(|| build(&text))
    };
    let mut ours = |round| time(&ours, round);
    let mut peer = |round| time(&peer, round);
    let [ours, peer] = bench::compare(1, ROUNDS, [&mut ours, &mut peer])?;
    let [first, peers] = [ours, peer].map(|times| times.first / 1e6);
    eprintln!("{name}: first {first:.2}ms, peer's {peers:.2}ms");
    bench::report(name, ours, peer);
    Ok(())
}
