//! Turns the table of suites and the command line into jobs.

use std::env;
use std::process::Command;

use super::Args;
use super::job::{Gpus, Job, PIGLIT_SEED};
use super::suites::{self, Machine, Need, Releases, Suite};
use crate::artifacts::Program;
use crate::workspace;
use kfd_sim_rocm::PROCESSORS;
use kfd_sim_rocm::process::CommandExt;
use kfd_sim_rocm::release::{NEWEST, Release};

const DEFAULT_GPU: Gpus = Gpus::Emulated(&[]);

/// Where the newest release runs a sample of piglit, and with which `PIGLIT_RUNTIME`.
/// Piglit needs images, which are not emulated for gfx942 and gfx1201.
const PIGLIT_SAMPLES: [(Gpus, Option<&str>); 4] = [
    (Gpus::Emulated(&["gfx1030"]), None),
    (Gpus::Emulated(&["gfx90a"]), None),
    (DEFAULT_GPU, Some("wave64")),
    (DEFAULT_GPU, Some("amd")),
];

pub fn jobs(args: &Args, programs: &[Program], releases: &[&'static str]) -> Vec<Job> {
    let packages = args.packages();
    let is_selected = |it: &&Program| {
        it.is_test && (packages.is_empty() || packages.contains(&it.package.as_str()))
    };
    let mut jobs = Vec::new();
    for program in programs.iter().filter(is_selected) {
        for suite in suites::of(program) {
            for release in releases_of(args, suite, releases) {
                jobs.extend(jobs_on(args, program, suite, release));
            }
        }
    }
    // The slowest must not be left for last: all of piglit, then the programs that run once.
    jobs.sort_by_key(|job| (!job.is_all_of_piglit(), job.release.is_some()));
    jobs
}

/// Those of the releases that the suite runs on. `None` stands for a run without ROCm.
fn releases_of(args: &Args, suite: &Suite, releases: &[&'static str]) -> Vec<Option<&'static str>> {
    let needs = |need| suite.needs.contains(&need);
    if args.gpu && needs(Need::Simulator) || args.valgrind && needs(Need::NoValgrind) {
        return Vec::new();
    }
    if suite.releases == Releases::NoRocm && args.rocm.is_empty() && !args.gpu && !args.valgrind {
        return vec![None];
    }
    // These run on the release that the Comgr is borrowed from.
    let is_about_comgr = suite.machine == Machine::NoGpu || needs(Need::OwnComgr);
    let is_repeat =
        |name: &str| is_about_comgr && Release::named(name).is_ok_and(Release::is_rocr_alone);
    let releases = (releases.iter()).filter(|it| suite.releases.contain(it) && !is_repeat(it));
    releases.copied().map(Some).collect()
}

fn jobs_on(
    args: &Args,
    program: &Program,
    suite: &'static Suite,
    release: Option<&'static str>,
) -> Vec<Job> {
    let passes = match suite.machine {
        Machine::Repeated => args.repeat.unwrap_or(if args.valgrind { 1 } else { 2 }),
        _ => 1,
    };
    let job = |gpus| Job {
        program: program.clone(),
        suite,
        release,
        gpus,
        passes,
        variables: Vec::new(),
    };
    let mut jobs = match suite.machine {
        Machine::NoGpu => vec![job(Gpus::None)],
        _ if args.gpu => vec![job(Gpus::Real)],
        Machine::Simulated => vec![job(Gpus::Simulated(1))],
        Machine::Repeated => vec![job(Gpus::Simulated(1)), job(Gpus::Simulated(2))],
        Machine::Emulated | Machine::Piglit => vec![job(DEFAULT_GPU)],
        Machine::EmulatedAll if release == Some(NEWEST.name) => {
            vec![job(Gpus::Emulated(&PROCESSORS))]
        }
        // The last two differ little from others, and each GPU costs as many builds again.
        Machine::EmulatedAll => vec![job(Gpus::Emulated(&PROCESSORS[..5]))],
    };
    if suite.machine == Machine::Piglit {
        let is_newest = release == Some(NEWEST.name);
        if is_newest && !args.gpu {
            jobs.extend(PIGLIT_SAMPLES.map(|(gpus, runtime)| Job {
                variables: Vec::from_iter(runtime.map(|it| ("PIGLIT_RUNTIME", it.into()))),
                ..job(gpus)
            }));
        }
        if !args.all_piglit && args.filter.is_none() {
            // The newest release's first job runs all of piglit, and every other job a sample.
            for sample in jobs.iter_mut().skip(is_newest.into()) {
                sample.variables.push((PIGLIT_SEED, seed()));
            }
        }
    }
    jobs
}

/// The last commit's time, so that the sample rotates and yet a rerun repeats it.
fn seed() -> String {
    let mut git = Command::new("git");
    git.current_dir(workspace::root())
        .args(["log", "-1", "--format=%ct"]);
    (env::var(PIGLIT_SEED).or_else(|_| git.read())).map_or("0".into(), |seed| seed.trim().into())
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    #[derive(Parser)]
    struct Line {
        #[command(flatten)]
        args: Args,
    }

    /// Each run of one test program, as `release gpus passes`.
    fn plan(options: &[&str], package: &str, name: &str) -> Vec<String> {
        let show = |job: &Job| {
            let release = job.release.unwrap_or("-");
            format!("{release} {:?} {}", job.gpus, job.passes)
        };
        jobs_of(options, package, name).iter().map(show).collect()
    }

    fn jobs_of(options: &[&str], package: &str, name: &str) -> Vec<Job> {
        let args = Line::parse_from([&["test"], options].concat()).args;
        let program = Program {
            package: package.into(),
            folder: "".into(),
            name: name.into(),
            kind: "test".into(),
            is_test: true,
            path: "".into(),
        };
        jobs(&args, &[program], &args.releases().unwrap())
    }

    #[test]
    fn all_of_piglit_runs_on_one_release_unless_asked_for() {
        let whole = |options| {
            let jobs = jobs_of(options, "piglit", "execute").into_iter();
            Vec::from_iter(
                jobs.filter(Job::is_all_of_piglit)
                    .flat_map(|job| job.release),
            )
        };
        assert_eq!(whole(&[]), ["7.2"]);
        assert_eq!(whole(&["--rocm=5", "--all-piglit"]), ["5.2.3"]);
    }

    #[test]
    fn each_program_runs_on_the_releases_that_it_needs() {
        assert_eq!(plan(&[], "piglit", "piglit"), ["- None 1"]);
        assert_eq!(plan(&[], "comgr", "low_level").len(), 7);
        assert_eq!(plan(&[], "comgr", "build").len(), 6);
        assert_eq!(plan(&[], "hsa", "stress").len(), 7);
        assert_eq!(
            plan(&[], "peer-tests", "hip"),
            ["6.3.3 Simulated(1) 1", "7.2 Simulated(1) 1"]
        );
        assert_eq!(
            plan(&["--rocm=6.4"], "hsa", "api"),
            [
                "sid Simulated(1) 2",
                "sid Simulated(2) 2",
                "sid Emulated([]) 1"
            ]
        );
        assert_eq!(plan(&["--gpu"], "hsa", "api"), ["installed Real 2"]);
        assert_eq!(plan(&["--valgrind"], "hsa", "api").len(), 2);
        assert!(plan(&["--gpu"], "kfd-sim", "rocr").is_empty());
        assert!(plan(&["--gpu"], "comgr", "low_level").is_empty());
    }
}
