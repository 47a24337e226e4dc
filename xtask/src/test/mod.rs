//! `cargo xtask test`: the checks, then the tests on every release.

mod checks;
mod inputs;
mod job;
mod machine;
mod plan;
mod report;
mod suites;

use std::process::ExitCode;
use std::sync::Mutex;
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, ensure};

use crate::artifacts::{self, Package};
use crate::workspace;
use job::Job;
use kfd_sim_rocm::Rocm;
use kfd_sim_rocm::release::{DEFAULT, DISTRIBUTION, RELEASES, Release};
use report::Report;
use suites::{Need, SUITES};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Only the tests on this release, such as 6.3.3, sid or installed; may be repeated
    #[arg(long, value_name = "RELEASE")]
    rocm: Vec<String>,
    /// Only this package's tests; may be repeated
    #[arg(long, short)]
    package: Vec<String>,
    /// Only the hsa suite and piglit, on real hardware, with the installed ROCm unless --rocm names another
    #[arg(long, conflicts_with = "valgrind")]
    gpu: bool,
    /// Only the comgr and hsa suites, under valgrind, on 6.3.3 unless --rocm names another
    #[arg(long)]
    valgrind: bool,
    /// Only the checks: formatting, clippy, rustdoc, generated code, doctests and feature `link`
    #[arg(long, exclusive = true)]
    checks: bool,
    /// How often the hsa suite runs on each release [default: 2, or 1 under valgrind]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    repeat: Option<u32>,
    /// All of piglit in place of each sample, which takes minutes for each release and GPU
    #[arg(long)]
    all_piglit: bool,
    /// Kill a test program after this long; all of piglit gets six times as long [default: 300,
    /// or 3600 under valgrind]
    #[arg(long, value_name = "SECONDS")]
    time_limit: Option<u64>,
    /// Only tests whose names contain this
    filter: Option<String>,
}

impl Args {
    /// Whether nothing narrows the run, in which case the checks run too.
    fn is_full(&self) -> bool {
        self.rocm.is_empty()
            && self.package.is_empty()
            && self.filter.is_none()
            && !self.gpu
            && !self.valgrind
    }

    fn packages(&self) -> Vec<&str> {
        if self.package.is_empty() && self.gpu {
            vec!["hsa", "piglit"]
        } else if self.package.is_empty() && self.valgrind {
            vec!["comgr", "hsa"]
        } else {
            self.package.iter().map(String::as_str).collect()
        }
    }

    fn releases(&self) -> Result<Vec<&'static str>> {
        let canonical = |name: &String| match name.as_str() {
            "installed" => Ok("installed"),
            name => Release::named(name).map(|release| release.name),
        };
        if !self.rocm.is_empty() {
            self.rocm.iter().map(canonical).collect()
        } else if self.gpu {
            Ok(vec!["installed"])
        } else if self.valgrind {
            Ok(vec![DEFAULT.name])
        } else {
            Ok(RELEASES.iter().map(|release| release.name).collect())
        }
    }

    fn time_limit(&self) -> Duration {
        Duration::from_secs(
            self.time_limit
                .unwrap_or(if self.valgrind { 3600 } else { 300 }),
        )
    }
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let mut releases = args.releases()?;
    ensure!(
        !args.gpu || crate::rocm::machine_has_gpu(),
        "no AMD GPU: /dev/kfd does not exist"
    );
    let packages = Package::all()?;
    suites::check(SUITES, &packages)?;
    let selection = selection(&packages, &args.packages())?;
    let mut report = Report::new(env::var_os("CI").is_some_and(|it| !it.is_empty()));

    eprintln!("Building the tests");
    let programs = artifacts::build(
        workspace::cargo()
            .args(["test", "--no-run"])
            .args(&selection),
    )?;
    let mut jobs = plan::jobs(args, &programs, &releases);
    ensure!(
        !jobs.is_empty(),
        "those packages have no tests on those releases"
    );

    releases.retain(|name| jobs.iter().any(|job| job.release == Some(name)));
    let fetch = |name: &&str| report.fetched(Rocm::named(name));
    let mut fetched: Vec<_> = releases.iter().filter_map(fetch).collect();
    if fetched.is_empty() && !releases.is_empty() {
        ensure!(
            args.rocm.is_empty() && !args.gpu,
            "{}",
            report.unfetched().join("\n")
        );
        let other = (Rocm::installed().or_else(|_| Rocm::fetch(&DISTRIBUTION)))
            .context("no release could be fetched; install micromamba, or ROCm itself")?;
        let on_other = plan::jobs(args, &programs, &[other.name]);
        jobs.extend(on_other.into_iter().filter(|job| job.release.is_some()));
        fetched.push(other);
    }

    let setting = job::Setting::prepare(args, &programs, &jobs, fetched, &mut report)?;
    if args.is_full() {
        let simulator = setting
            .simulator
            .as_ref()
            .context("no test needs the simulator")?;
        checks::run(&setting.releases, simulator, &selection, &mut report);
    }
    if !args.checks {
        run_in_parallel(&setting, &jobs, &mut report);
    }
    let verdict = report.finish();
    if args.gpu {
        let summary = report.summary(machine::describe(&setting.releases));
        println!("\nTo report how it went, paste this:\n\n{summary}");
    }
    Ok(verdict)
}

/// Cargo's options for these packages, or for all, with every feature but `link`.
fn selection(packages: &[Package], names: &[&str]) -> Result<Vec<String>> {
    for name in names {
        let known: Vec<_> = packages.iter().map(|it| it.name.as_str()).collect();
        ensure!(
            known.contains(name),
            "no package `{name}`; choose from {}",
            known.join(", ")
        );
    }
    let needs = (SUITES.iter())
        .filter(|suite| names.contains(&suite.package))
        .flat_map(|suite| suite.needs);
    let helpers = needs.filter_map(|need| match need {
        Need::ProgramsOf(package) => Some(*package),
        _ => None,
    });
    let wanted: Vec<_> = helpers.chain(names.iter().copied()).collect();
    let mut options = Vec::new();
    for package in packages
        .iter()
        .filter(|it| names.is_empty() || wanted.contains(&it.name.as_str()))
    {
        options.push(format!("--package={}", package.name));
        let features = package
            .features()
            .into_iter()
            .filter(|feature| *feature != "link");
        options.extend(features.map(|feature| format!("--features={}/{feature}", package.name)));
    }
    Ok(options)
}

fn run_in_parallel(setting: &job::Setting, jobs: &[Job], report: &mut Report) {
    let (queue, report) = (Mutex::new(jobs.iter()), Mutex::new(report));
    let next = || queue.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some(job) = next() {
                    let outcome = job.run(setting);
                    report
                        .lock()
                        .unwrap()
                        .add(&job.title(), job.release, outcome);
                }
            });
        }
    });
}
