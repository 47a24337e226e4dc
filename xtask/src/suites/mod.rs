//! `cargo xtask suites`: other people's test programs, unmodified, on the emulator.

mod ggml;
mod gtest;
mod runner;
mod triton;

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use kfd_sim_rocm::{Options, PROCESSORS, Rocm};

use crate::sim::Simulator;
use crate::{table, workspace};
use runner::{Programs, Runner, Verdict};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The suites to run [default: all]
    #[arg(ignore_case = true)]
    suites: Vec<Suite>,
    /// The GPUs to run them on, one after another
    #[arg(long, default_value = "gfx1100", value_delimiter = ',')]
    #[arg(value_parser = PROCESSORS, ignore_case = true)]
    gpu: Vec<String>,
    /// Only the cases that have this in their own name or their program's
    #[arg(long, default_value = "", hide_default_value = true)]
    filter: String,
    /// At most this many cases, evenly spaced, of each operation or program
    #[arg(long, default_value_t = 5, value_name = "CASES")]
    sample: usize,
    /// The CPU time after which a case is given up
    #[arg(long, default_value_t = 3, value_name = "SECONDS")]
    time_limit: u64,
    /// Adds to the last run's log, and counts the cases that passed there without running them
    #[arg(long)]
    resume: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Suite {
    Triton,
    Ggml,
    Rocrand,
    Rocblas,
}

impl Suite {
    /// Whether its packages are built for this GPU.
    fn has_code_for(self, gpu: &str) -> bool {
        match self {
            Self::Triton => gpu != "gfx1030",
            Self::Ggml => ["gfx1030", "gfx1100", "gfx90a"].contains(&gpu),
            Self::Rocrand | Self::Rocblas => gpu != "gfx950",
        }
    }

    fn programs(self, machine: Machine) -> Result<Programs> {
        match self {
            Self::Triton => triton::programs(machine),
            Self::Ggml => ggml::programs(machine),
            Self::Rocrand => gtest::rocrand(machine),
            Self::Rocblas => gtest::rocblas(machine),
        }
    }
}

/// A simulated machine with one GPU.
#[derive(Clone, Copy)]
struct Machine<'a> {
    simulator: &'a Simulator,
    gpu: &'a str,
}

impl Machine<'_> {
    /// The named release, or else the one that `kfd-sim` would fetch for this GPU.
    fn rocm(&self, name: Option<&str>) -> Result<Rocm> {
        let options = Options {
            rocm: name.map(Into::into),
            ..self.options()
        };
        options.release(Rocm::fetched_or_installed)
    }

    fn options(&self) -> Options {
        Options {
            gpu: vec![self.gpu.into()],
            ..Options::default()
        }
    }

    /// Runs `program` on one thread, and has it write each line at once.
    fn command(&self, rocm: &Rocm, program: &Path) -> Command {
        let mut command = Command::new("stdbuf");
        command.arg("--output=L").arg(&self.simulator.0);
        command.args(self.options().arguments(rocm)).arg(program);
        command.envs(["KFD_SIM_THREADS", "OMP_THREAD_LIMIT"].map(|name| (name, "1")));
        command
    }
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let simulator = &Simulator::build()?;
    let logs = workspace::target_dir()?.join("suites");
    fs::create_dir_all(&logs)?;
    let suites = match &args.suites[..] {
        [] => Suite::value_variants(),
        chosen => chosen,
    };

    let titles = ["Suite", "GPU"].into_iter();
    let titles = titles.chain(Verdict::ALL.map(Verdict::title));
    let mut rows = vec![Vec::from_iter(titles.map(String::from))];
    let mut verdicts = Vec::new();
    for suite in suites {
        for gpu in args.gpu.iter().map(|gpu| gpu.to_lowercase()) {
            let name = format!("{suite:?}").to_lowercase();
            if !suite.has_code_for(&gpu) {
                eprintln!("== {name} has no code for {gpu}");
                continue;
            }
            let log = logs.join(format!("{name}-{gpu}.log"));
            eprintln!("== {name} on {gpu}, with its output in {}", log.display());
            let mut log = (File::options().read(true).write(true).create(true))
                .truncate(!args.resume)
                .open(log)?;
            let mut runner = Runner {
                earlier: &io::read_to_string(&mut log)?,
                filter: &args.filter,
                sample: args.sample,
                time_limit: Duration::from_secs(args.time_limit),
                log,
                verdicts: Vec::new(),
            };
            let gpu = &gpu;
            for program in suite.programs(Machine { simulator, gpu })? {
                runner.run(&*program)?;
            }
            let count = |verdict| runner.verdicts.iter().filter(|it| **it == verdict).count();
            let counts = Verdict::ALL.map(|verdict| count(verdict).to_string());
            rows.push([&[name, gpu.clone()], &counts[..]].concat());
            verdicts.append(&mut runner.verdicts);
        }
    }
    print!("{}", table::render(&rows));
    if verdicts.iter().any(|verdict| verdict.is_bad()) {
        return Ok(ExitCode::FAILURE);
    }
    ensure!(verdicts.contains(&Verdict::Passed), "no case finished");
    Ok(ExitCode::SUCCESS)
}
