//! Which test program runs where, and how often.

use std::env;
use std::process::Command;

use super::Args;
use super::job::{Gpus, Job, PIGLIT_SEED};
use crate::artifacts::Program;
use crate::process::CommandExt;
use crate::release::{DEFAULT, NEWEST, Release};
use crate::workspace;

/// The GPUs whose instructions the emulator runs, the default first.
static EMULATED: [&str; 5] = ["gfx1100", "gfx1030", "gfx90a", "gfx942", "gfx1201"];

/// What a test program needs.
#[derive(Debug, PartialEq)]
enum Needs {
    Nothing,
    /// Any Comgr, however old.
    AnyComgr,
    Comgr,
    Rocr,
    /// ROCr with one GPU and with two, many times over, to bring out races.
    RocrRepeatedly,
    Rocminfo,
    Hip,
    /// The emulator, with every GPU that it and the release know.
    Emulator,
    /// The emulator with the default GPU, and the HIP that has both forms of `printf`.
    EmulatedHip,
    /// The emulator with the default GPU, and AMD's OpenCL runtime.
    EmulatedOpenCl,
    /// The emulator with the default GPU, and a hipRTC that works: conda's 6.0 and 6.1 do not.
    EmulatedHiprtc,
    Piglit,
}

fn needs(program: &Program) -> Needs {
    match (program.package.as_str(), program.name.as_str()) {
        (_, "compile_fail" | "base_header_clang") => Needs::Nothing,
        ("comgr-sys", _) | ("comgr", "low_level") => Needs::AnyComgr,
        ("comgr" | "comgr-cli", _) => Needs::Comgr,
        ("kfd-sim", _) if program.kind == "test" => Needs::Rocr,
        ("kfd-emulator", _) if program.kind == "test" => Needs::Emulator,
        ("hsa", "model") => Needs::Emulator,
        ("piglit", "execute") => Needs::Piglit,
        ("hsa-sys", _) | ("hsa", "stress") => Needs::Rocr,
        ("hsa", _) => Needs::RocrRepeatedly,
        ("peer-tests", "hip" | "hip_memory") => Needs::Hip,
        ("peer-tests", "hip_services") => Needs::EmulatedHip,
        ("peer-tests", "hiprtc") => Needs::EmulatedHiprtc,
        ("peer-tests", "opencl") => Needs::EmulatedOpenCl,
        ("peer-tests", "programs") => Needs::Emulator,
        ("peer-tests", _) => Needs::Rocminfo,
        _ => Needs::Nothing,
    }
}

/// Whether programs with these needs run on the release, which may be `installed`.
fn runs_on(needs: &Needs, name: &str) -> bool {
    let release = Release::named(name).ok();
    match needs {
        Needs::Nothing => false,
        Needs::Hip | Needs::EmulatedHiprtc => [DEFAULT.name, NEWEST.name].contains(&name),
        Needs::EmulatedHip => release.is_some_and(|it| it.complete) && name != "5.2.3",
        Needs::EmulatedOpenCl => name == NEWEST.name,
        Needs::Rocminfo => release.is_some_and(Release::has_rocminfo),
        Needs::AnyComgr => true,
        _ => release.is_none_or(|release| release.complete),
    }
}

pub fn jobs(args: &Args, programs: &[Program], releases: &[&'static str]) -> Vec<Job> {
    let packages = args.packages();
    let repeats = args.repeat.unwrap_or(if args.valgrind { 1 } else { 10 });
    let selected = |it: &&Program| {
        it.is_test
            && (packages.is_empty() || packages.contains(&it.package.as_str()))
            && !(args.gpu && ["kfd-sim", "kfd-emulator", "peer-tests"].contains(&&*it.package))
            // A million dispatches would take hours there.
            && !(args.valgrind && it.name == "stress")
            // It needs the simulator's visibility check.
            && !((args.gpu || args.valgrind) && it.name == "model")
    };

    let mut jobs = Vec::new();
    for program in programs.iter().filter(selected) {
        let needs = needs(program);
        let job = |release, gpus, passes| Job {
            program: program.clone(),
            release,
            gpus,
            passes,
            variables: Vec::new(),
        };
        if needs == Needs::Nothing && args.rocm.is_empty() && !args.gpu && !args.valgrind {
            jobs.push(job(None, Gpus::None, 1));
        }
        for release in releases
            .iter()
            .filter(|name| runs_on(&needs, name))
            .map(|it| Some(*it))
        {
            match needs {
                Needs::AnyComgr | Needs::Comgr => jobs.push(job(release, Gpus::None, 1)),
                Needs::Piglit => jobs.extend(piglit(args, &job(release, Gpus::Real, 1))),
                Needs::RocrRepeatedly if args.gpu => jobs.push(job(release, Gpus::Real, repeats)),
                Needs::RocrRepeatedly => {
                    jobs.extend([1, 2].map(|count| job(release, Gpus::Simulated(count), repeats)));
                    if program.kind == "test" && !args.valgrind {
                        jobs.push(job(release, Gpus::Emulated(&[]), 1));
                    }
                }
                Needs::Emulator => jobs.push(job(release, Gpus::Emulated(&EMULATED), 1)),
                Needs::EmulatedHip | Needs::EmulatedOpenCl | Needs::EmulatedHiprtc => {
                    jobs.push(job(release, Gpus::Emulated(&[]), 1))
                }
                _ if args.gpu => jobs.push(job(release, Gpus::Real, 1)),
                _ => jobs.push(job(release, Gpus::Simulated(1), 1)),
            }
        }
    }
    // The slowest must not be left for last: all of piglit, then the programs that run once.
    jobs.sort_by_key(|job| (!job.is_all_of_piglit(), job.release.is_some()));
    jobs
}

/// All of piglit on the newest release's first GPU, and a sample everywhere else.
fn piglit(args: &Args, base: &Job) -> Vec<Job> {
    let is_newest = base.release == Some(NEWEST.name);
    let mut runs = vec![(
        if args.gpu {
            Gpus::Real
        } else {
            Gpus::Emulated(&[])
        },
        "",
    )];
    if is_newest && !args.gpu {
        // Piglit has images, which are not emulated for the last two GPUs.
        runs.extend(
            EMULATED[1..3]
                .chunks(1)
                .map(|gpu| (Gpus::Emulated(gpu), "")),
        );
        runs.extend(["wave64", "amd"].map(|runtime| (Gpus::Emulated(&[]), runtime)));
    }
    let job = |(index, (gpus, runtime)): (usize, (Gpus, &str))| {
        let is_whole = args.all_piglit || args.filter.is_some() || is_newest && index == 0;
        let mut variables = Vec::new();
        variables.extend((!runtime.is_empty()).then(|| ("PIGLIT_RUNTIME", runtime.into())));
        variables.extend((!is_whole).then(|| (PIGLIT_SEED, seed())));
        Job {
            gpus,
            variables,
            ..base.clone()
        }
    };
    runs.into_iter().enumerate().map(job).collect()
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
        assert_eq!(plan(&[], "comgr", "compile_fail"), ["- None 1"]);
        assert_eq!(plan(&[], "comgr", "low_level").len(), 7);
        assert_eq!(plan(&[], "comgr", "upper").len(), 6);
        assert_eq!(plan(&[], "hsa", "stress").len(), 6);
        assert_eq!(
            plan(&[], "peer-tests", "hip"),
            ["6.3.3 Simulated(1) 1", "7.2 Simulated(1) 1"]
        );
        assert_eq!(
            plan(&["--rocm=6.4"], "hsa", "api"),
            [
                "sid Simulated(1) 10",
                "sid Simulated(2) 10",
                "sid Emulated([]) 1"
            ]
        );
        assert_eq!(plan(&["--gpu"], "hsa", "api"), ["installed Real 10"]);
        assert!(plan(&["--gpu"], "comgr", "low_level").is_empty());
    }
}
