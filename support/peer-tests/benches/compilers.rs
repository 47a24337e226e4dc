//! Builds of a changed vector add, beside AMD's runtimes. Prints `NAME OURS_NS PEER_NS` for each.
//!
//! The two sides take turns, without caches on disk. Each figure is a median of wall time.

use std::env;
use std::process::Command;

use anyhow::{Result, ensure};
use comgr::code_object::CodeObject;
use comgr::{Build, Comgr, Source};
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

/// Set in a new process to have it time its first HIP build: whose it is, a space, and the source.
const FIRST_BUILD: &str = "BENCH_FIRST_BUILD";

fn main() -> Result<()> {
    let target = env::var("KFD_SIM_GPUS")?;
    let ours = |build: Build| check(build.target(target.parse()?).executable()?.bytes());
    let our_hip = |text: &str| {
        let build = Build::new(Source::hip("peer.hip", text));
        ours(build.hip_runtime(true).name_expression("add"))
    };
    let hiprtc = |text: &str| {
        Comgr::load()?;
        check(&hiprtc::compile(text, "add", &[&format!("--offload-arch={target}")])?.0)
    };
    if let Some((whose, text)) = env::var(FIRST_BUILD).unwrap_or_default().split_once(' ') {
        let build = || {
            if whose == "ours" {
                our_hip(text)
            } else {
                hiprtc(text)
            }
        };
        println!("{}", wall_time(build)?);
        return Ok(());
    }
    time_builds(
        ("hip-first", HIP),
        |text| in_new_process("ours", text),
        |text| in_new_process("peer", text),
    )?;
    time_builds(
        ("hip-vs-hiprtc", HIP),
        |text| wall_time(|| our_hip(text)),
        |text| wall_time(|| hiprtc(text)),
    )?;
    if env::var_os("TEST_OPENCL_LIBRARY").is_some() {
        time_builds(
            ("build-vs-opencl", OPENCL),
            |text| wall_time(|| ours(Build::new(Source::opencl("peer.cl", text)))),
            |text| wall_time(|| opencl::Program::build(text, "").map(drop)),
        )?;
    }
    Ok(())
}

/// From before either side has loaded a library to the end of one build.
fn in_new_process(whose: &str, text: &str) -> Result<f64> {
    let mut command = Command::new(env::current_exe()?);
    let output = command
        .env(FIRST_BUILD, format!("{whose} {text}"))
        .output()?;
    ensure!(output.status.success(), "{output:?}");
    Ok(String::from_utf8(output.stdout)?.trim().parse()?)
}

fn check(code: &[u8]) -> Result<()> {
    let metadata = CodeObject::parse(code)?.metadata()?;
    ensure!(metadata.kernel("add").is_some(), "the kernel is missing");
    Ok(())
}

fn time_builds(
    (name, source): (&str, &str),
    ours: impl Fn(&str) -> Result<f64>,
    peer: impl Fn(&str) -> Result<f64>,
) -> Result<()> {
    let mut filters = env::args().skip(1).filter(|word| !word.starts_with('-'));
    if filters.next().is_some_and(|filter| !name.contains(&filter)) {
        return Ok(());
    }
    let text = |round: usize| source.replace("NUMBER", &round.to_string());
    let mut ours = |round| ours(&text(round));
    let mut peer = |round| peer(&text(round));
    let [ours, peer] = bench::compare(1, ROUNDS, [&mut ours, &mut peer])?;
    let [first, peers] = [ours, peer].map(|times| times.first / 1e6);
    eprintln!("{name}: first {first:.2}ms, peer's {peers:.2}ms");
    bench::report(name, ours, peer);
    Ok(())
}
