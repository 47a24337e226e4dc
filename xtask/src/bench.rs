//! `cargo xtask bench`: each benchmark beside its peer, on every release.

use std::collections::BTreeMap;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::sim::Simulator;
use crate::{artifacts, rocm, table, workspace};
use kfd_sim_rocm::Options;
use kfd_sim_rocm::Rocm;
use kfd_sim_rocm::process::CommandExt;
use kfd_sim_rocm::release::{DEFAULT, NEWEST, RELEASES, Release};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Print each benchmark's result on its worst release, as JSON
    #[arg(long)]
    json: bool,
    /// Run Comgr's benchmarks on this release only; may be repeated
    #[arg(long, value_name = "RELEASE")]
    rocm: Vec<String>,
    /// Only benchmarks whose names contain this
    filter: Option<String>,
}

/// A Cargo bench target.
struct Target {
    package: &'static str,
    name: &'static str,
    benchmarks: &'static [&'static str],
    /// Whether it runs on the simulator, on two releases and not on each.
    simulated: bool,
}

const TARGETS: [Target; 6] = [
    Target {
        package: "comgr",
        name: "metadata",
        benchmarks: &["metadata"],
        simulated: false,
    },
    Target {
        package: "comgr",
        name: "build",
        benchmarks: &[
            "build-small",
            "build-math",
            "build-first",
            "build-next-process",
            "cache-hit",
            "parallel",
        ],
        simulated: false,
    },
    Target {
        package: "peer-tests",
        name: "compilers",
        benchmarks: &["hip-first", "hip-vs-hiprtc", "build-vs-opencl"],
        simulated: true,
    },
    Target {
        package: "peer-tests",
        name: "dispatch",
        benchmarks: &["dispatch-vs-hip", "dispatch-vs-raw", "replay-vs-hip-graph"],
        simulated: true,
    },
    Target {
        package: "peer-tests",
        name: "emulator",
        benchmarks: &["emulator", "emulator-checked"],
        simulated: true,
    },
    Target {
        package: "peer-tests",
        name: "trace",
        benchmarks: &["trace-overhead"],
        simulated: true,
    },
];

/// Times are in nanoseconds.
#[derive(Debug, Serialize)]
struct Measurement {
    #[serde(skip)]
    name: String,
    #[serde(skip)]
    release: &'static str,
    ours: f64,
    peer: f64,
    speedup: f64,
}

pub fn run(args: &Args) -> Result<()> {
    let wanted = |name: &str| name.contains(args.filter.as_deref().unwrap_or_default());
    let releases: Vec<_> = if args.rocm.is_empty() {
        RELEASES
            .iter()
            .filter(|it| it.complete && !it.is_rocr_alone())
            .collect()
    } else {
        args.rocm
            .iter()
            .map(|name| Release::named(name))
            .collect::<Result<_>>()?
    };
    let targets: Vec<_> = TARGETS
        .iter()
        .filter(|it| it.benchmarks.iter().any(|name| wanted(name)))
        .collect();
    let all = TARGETS.map(|target| target.benchmarks).concat();
    ensure!(
        !targets.is_empty(),
        "no such benchmark; choose from {}",
        all.join(", ")
    );

    eprintln!("Building the benchmarks");
    let mut cargo = workspace::cargo();
    cargo.args(["bench", "--no-run"]);
    for target in &targets {
        cargo.args(["--package", target.package, "--bench", target.name]);
    }
    let programs = artifacts::build(&mut cargo)?;
    if targets.iter().any(|target| target.name == "trace") {
        let tool = ["build", "--quiet", "--release", "-p=hsa", "--example=trace"];
        workspace::cargo().args(tool).run()?;
    }

    let mut results = Vec::new();
    for target in targets {
        let program = (programs
            .iter()
            .find(|it| it.kind == "bench" && it.name == target.name))
        .with_context(|| format!("Cargo did not build {}", target.name))?;
        let simulator = target.simulated.then(Simulator::build).transpose()?;
        let times_host_code = !target.name.starts_with("emulator");
        let options = Options {
            skip_kernels: times_host_code,
            allow: Vec::from_iter(times_host_code.then(|| "all".into())),
            ..Options::default()
        };
        for release in if target.simulated {
            vec![DEFAULT, NEWEST]
        } else {
            releases.clone()
        } {
            let rocm = Rocm::fetch(release)?;
            let mut command = match &simulator {
                Some(simulator) => simulator.command(&rocm, &options)?,
                None => rocm::command(&rocm, &program.path)?,
            };
            command.args(simulator.as_ref().map(|_| &program.path));
            command.env("KFD_SIM_THREADS", "1");
            eprintln!("Running {} on {}", target.name, release.name);
            command
                .arg("--bench")
                .args(&args.filter)
                .current_dir(&program.folder);
            let output = command
                .env("AMD_COMGR_CACHE", "0")
                .stderr(Stdio::inherit())
                .read()?;
            let measured = parse(&output, release.name)?;
            let has_peer = |name: &str| name != "build-vs-opencl" || rocm.opencl.is_some();
            for name in (target.benchmarks.iter()).filter(|name| wanted(name) && has_peer(name)) {
                ensure!(
                    measured.iter().any(|it| it.name == *name),
                    "no result for {name}"
                );
            }
            results.extend(measured.into_iter().filter(|it| wanted(&it.name)));
        }
    }

    results.sort_by(|a, b| a.name.cmp(&b.name));
    if args.json {
        eprint!("{}", render(&results));
        println!("{}", serde_json::to_string_pretty(&lowest(&results))?);
    } else {
        print!("{}", render(&results));
    }
    Ok(())
}

/// Reads lines of the form `NAME OURS_NS PEER_NS`.
fn parse(output: &str, release: &'static str) -> Result<Vec<Measurement>> {
    let time = |word: &str| {
        word.parse()
            .ok()
            .filter(|time: &f64| time.is_normal() && *time > 0.0)
    };
    let measurement = |line: &str| {
        let [name, ours, peer] = line.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        let (ours, peer) = (time(ours)?, time(peer)?);
        Some(Measurement {
            name: name.into(),
            release,
            ours,
            peer,
            speedup: peer / ours,
        })
    };
    output
        .lines()
        .map(|line| measurement(line).with_context(|| format!("not a result: {line}")))
        .collect()
}

/// Each benchmark's measurement with the lowest speedup.
fn lowest(results: &[Measurement]) -> BTreeMap<&str, &Measurement> {
    let mut lowest = BTreeMap::new();
    for result in results {
        let known = lowest.entry(result.name.as_str()).or_insert(result);
        if result.speedup < known.speedup {
            *known = result;
        }
    }
    lowest
}

fn render(results: &[Measurement]) -> String {
    let time = |nanoseconds: f64| {
        format!(
            "{:.1?}",
            std::time::Duration::from_secs_f64(nanoseconds / 1e9)
        )
    };
    let mut rows = vec![
        ["benchmark", "release", "ours", "peer", "speedup"]
            .map(String::from)
            .to_vec(),
    ];
    rows.extend(results.iter().map(|it| {
        let speedup = format!("{:.2}", it.speedup);
        vec![
            it.name.clone(),
            it.release.into(),
            time(it.ours),
            time(it.peer),
            speedup,
        ]
    }));
    table::render(&rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_speedup_is_reported() {
        let results = parse("a 10 50\na 4 8\na 1 3\nb 2 1\n", "sid").unwrap();
        let expected = serde_json::json!({
            "a": {"ours": 4.0, "peer": 8.0, "speedup": 2.0},
            "b": {"ours": 2.0, "peer": 1.0, "speedup": 0.5},
        });
        assert_eq!(serde_json::to_value(lowest(&results)).unwrap(), expected);
    }

    #[test]
    fn a_time_must_be_a_positive_number() {
        for line in ["a 0 1", "a 1 NaN", "a 1", "a -1 1"] {
            assert!(parse(line, "sid").is_err(), "{line}");
        }
    }
}
