//! Which test program runs where, and how often.

use super::Args;
use super::job::{Gpus, Job};
use crate::artifacts::Program;
use crate::release::{DEFAULT, NEWEST, Release};

/// What a test program needs.
#[derive(Debug, PartialEq)]
enum Needs {
    Nothing,
    /// Any Comgr, however old.
    LowerComgr,
    Comgr,
    Rocr,
    /// ROCr with one GPU and with two, many times over, to bring out races.
    RocrRepeatedly,
    Rocminfo,
    Hip,
}

fn needs(program: &Program) -> Needs {
    match (program.package.as_str(), program.name.as_str()) {
        (_, "compile_fail" | "base_header_clang") => Needs::Nothing,
        ("comgr-sys", _) | ("comgr", "lower") => Needs::LowerComgr,
        ("comgr" | "comgr-cli", _) => Needs::Comgr,
        ("kfd-sim", _) if program.kind == "test" => Needs::Rocr,
        ("hsa-sys", _) | ("hsa", "stress") => Needs::Rocr,
        ("hsa", _) => Needs::RocrRepeatedly,
        ("peer-tests", "hip" | "hip_memory") => Needs::Hip,
        ("peer-tests", _) => Needs::Rocminfo,
        _ => Needs::Nothing,
    }
}

/// Whether programs with these needs run on the release, which may be `installed`.
fn runs_on(needs: &Needs, name: &str) -> bool {
    let release = Release::named(name).ok();
    match needs {
        Needs::Nothing => false,
        Needs::Hip => [DEFAULT.name, NEWEST.name].contains(&name),
        Needs::Rocminfo => release.is_some_and(Release::has_rocminfo),
        Needs::LowerComgr => true,
        _ => release.is_none_or(|release| release.complete),
    }
}

pub fn jobs(args: &Args, programs: &[Program], releases: &[&'static str]) -> Vec<Job> {
    let packages = args.packages();
    let repeats = args.repeat.unwrap_or(if args.valgrind { 1 } else { 20 });
    let selected = |it: &&Program| {
        it.is_test
            && (packages.is_empty() || packages.contains(&it.package.as_str()))
            && !(args.gpu && ["kfd-sim", "peer-tests"].contains(&it.package.as_str()))
            // A million dispatches would take hours there.
            && !(args.valgrind && it.name == "stress")
    };

    let mut jobs = Vec::new();
    for program in programs.iter().filter(selected) {
        let needs = needs(program);
        let job = |release, gpus, passes| Job {
            program: program.clone(),
            release,
            gpus,
            passes,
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
                Needs::LowerComgr | Needs::Comgr => jobs.push(job(release, Gpus::None, 1)),
                Needs::RocrRepeatedly if args.gpu => jobs.push(job(release, Gpus::Real, repeats)),
                Needs::RocrRepeatedly => {
                    jobs.extend([1, 2].map(|count| job(release, Gpus::Simulated(count), repeats)));
                }
                _ if args.gpu => jobs.push(job(release, Gpus::Real, 1)),
                _ => jobs.push(job(release, Gpus::Simulated(1), 1)),
            }
        }
    }
    // The programs that run once include the slowest, which must not be left for last.
    jobs.sort_by_key(|job| job.release.is_some());
    jobs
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
        let args = Line::parse_from([&["test"], options].concat()).args;
        let program = Program {
            package: package.into(),
            folder: "".into(),
            name: name.into(),
            kind: "test".into(),
            is_test: true,
            path: "".into(),
        };
        let jobs = jobs(&args, &[program], &args.releases().unwrap());
        let show = |job: &Job| {
            format!(
                "{} {:?} {}",
                job.release.unwrap_or("-"),
                job.gpus,
                job.passes
            )
        };
        jobs.iter().map(show).collect()
    }

    #[test]
    fn each_program_runs_on_the_releases_that_it_needs() {
        assert_eq!(plan(&[], "comgr", "compile_fail"), ["- None 1"]);
        assert_eq!(plan(&[], "comgr", "lower").len(), 7);
        assert_eq!(plan(&[], "comgr", "upper").len(), 6);
        assert_eq!(plan(&[], "hsa", "stress").len(), 6);
        assert_eq!(
            plan(&[], "peer-tests", "hip"),
            ["6.3.3 Simulated(1) 1", "7.2 Simulated(1) 1"]
        );
        assert_eq!(
            plan(&["--rocm=6.4"], "hsa", "api"),
            ["sid Simulated(1) 20", "sid Simulated(2) 20"]
        );
        assert_eq!(plan(&["--gpu"], "hsa", "api"), ["installed Real 20"]);
        assert!(plan(&["--gpu"], "comgr", "lower").is_empty());
    }
}
