//! Runs one test program on one release.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::Args;
use super::inputs::Input;
use super::report::{Outcome, Report};
use super::suites::{Machine, Need, Suite};
use crate::artifacts::Program;
use crate::capture::capture;
use crate::sim::Simulator;
use crate::{llvm, rocm, workspace};
use kfd_sim_rocm::Rocm;
use kfd_sim_rocm::{Options, process};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gpus {
    None,
    /// The release's default GPU, and with 2 a gfx90a beside it.
    Simulated(usize),
    /// Those of these processors that the release knows, or without any its default one.
    Emulated(&'static [&'static str]),
    Real,
}

/// Picks a sample of piglit.
pub const PIGLIT_SEED: &str = "PIGLIT_SEED";

#[derive(Clone, Debug)]
pub struct Job {
    pub program: Program,
    pub suite: &'static Suite,
    pub release: Option<&'static str>,
    pub gpus: Gpus,
    pub passes: u32,
    pub variables: Vec<(&'static str, String)>,
}

/// What all jobs share.
pub struct Setting<'a> {
    args: &'a Args,
    pub releases: Vec<Rocm>,
    pub simulator: Option<Simulator>,
    llvm_bin: Option<PathBuf>,
    comgr_command: Option<PathBuf>,
    /// Each input that a job reads, with its folder unless it could not be fetched.
    inputs: Vec<(&'static Input, Option<PathBuf>)>,
}

impl<'a> Setting<'a> {
    pub fn prepare(
        args: &'a Args,
        programs: &[Program],
        jobs: &[Job],
        releases: Vec<Rocm>,
        report: &mut Report,
    ) -> Result<Self> {
        ensure!(
            !args.valgrind || process::which("valgrind").is_some(),
            "install valgrind"
        );
        // Tests look for examples and commands beside their own executable.
        for rocm in &releases {
            for program in programs.iter().filter(|it| !it.is_test) {
                rocm.runnable(&program.path)?;
            }
        }
        let simulated = (jobs.iter()).any(|it| !matches!(it.gpus, Gpus::None | Gpus::Real));
        let simulator = || Simulator::among(programs).map_or_else(Simulator::build, Ok);
        let needs = || jobs.iter().flat_map(|job| job.suite.needs);
        // Without LLVM the tests that need it fail, and the others still run.
        let llvm = (needs().any(|it| *it == Need::Llvm).then(llvm::prefix)).and_then(|prefix| {
            prefix
                .inspect_err(|error| eprintln!("warning: {error:#}"))
                .ok()
        });
        let is_command =
            |it: &&Program| it.package == "comgr-cli" && it.kind == "bin" && !it.is_test;
        let mut inputs = Vec::new();
        for need in needs() {
            if let Need::Files(input) = *need
                && inputs.iter().all(|(known, _)| *known != input)
            {
                inputs.push((input, report.fetched(input.fetch())));
            }
        }
        Ok(Self {
            args,
            inputs,
            releases,
            simulator: simulated.then(simulator).transpose()?,
            llvm_bin: llvm.map(|prefix| prefix.join("bin")),
            comgr_command: programs.iter().find(is_command).map(|it| it.path.clone()),
        })
    }
}

impl Job {
    pub fn is_all_of_piglit(&self) -> bool {
        let is_sample = self.variables.iter().any(|it| it.0 == PIGLIT_SEED);
        self.suite.machine == Machine::Piglit && !is_sample
    }

    /// Its row in the report.
    pub fn title(&self) -> String {
        let name = match self.program.kind.as_str() {
            "test" => &self.program.name,
            _ => "unit tests",
        };
        let mut parts = vec![format!("{} {name}", self.program.package)];
        match self.gpus {
            Gpus::Simulated(count @ 2..) => parts.push(format!("{count} GPUs")),
            Gpus::Emulated([gpu]) => parts.push(format!("emulated {gpu}")),
            Gpus::Emulated(_) => parts.push("emulated".into()),
            _ => {}
        }
        parts.extend(self.variables.iter().map(|(name, value)| match *name {
            PIGLIT_SEED => "sample".into(),
            _ => value.clone(),
        }));
        parts.extend((self.passes > 1).then(|| format!("{} times", self.passes)));
        parts.join(", ")
    }

    /// Runs the program `passes` times, or until it fails.
    pub fn run(&self, setting: &Setting) -> Outcome {
        let start = Instant::now();
        let rocm = setting
            .releases
            .iter()
            .find(|rocm| Some(rocm.name) == self.release);
        let lacks_input = (setting.inputs.iter()).any(|(input, folder)| {
            folder.is_none() && self.suite.needs.contains(&Need::Files(input))
        });
        if lacks_input || self.release.is_some() && rocm.is_none() {
            return Outcome::skipped();
        }
        let limit = setting.args.time_limit() * if self.is_all_of_piglit() { 6 } else { 1 };
        let mut outcome = Outcome::skipped();
        for pass in 1..=self.passes {
            let finished =
                (self.command(setting, rocm)).and_then(|mut command| capture(&mut command, limit));
            outcome = Outcome::of_tests(finished, start);
            if outcome.has_failed() {
                outcome.log += &format!("\n(pass {pass} of {})", self.passes);
                break;
            }
        }
        outcome
    }

    /// The simulated machine that it runs on, if any.
    fn machine(&self, rocm: &Rocm) -> Option<Options> {
        let mut gpus = match self.gpus {
            Gpus::Simulated(count) => [rocm.default_gpu(), "gfx90a"][..count].to_vec(),
            Gpus::Emulated(gpus) => gpus.to_vec(),
            Gpus::None | Gpus::Real => return None,
        };
        gpus.retain(|it| rocm.processors.contains(it));
        Some(Options {
            gpu: gpus.into_iter().map(String::from).collect(),
            skip_kernels: matches!(self.gpus, Gpus::Simulated(_)),
            ..Options::default()
        })
    }

    fn command(&self, setting: &Setting, rocm: Option<&Rocm>) -> Result<Command> {
        let runnable = |path: &PathBuf| rocm.map_or(Ok(path.clone()), |rocm| rocm.runnable(path));
        let mut words = Vec::new();
        if setting.args.valgrind {
            words.extend(valgrind());
        }
        words.push(runnable(&self.program.path)?.into());
        let mut command = match (
            rocm,
            &setting.simulator,
            rocm.and_then(|it| self.machine(it)),
        ) {
            (Some(rocm), Some(simulator), Some(options)) => simulator.command(rocm, &options)?,
            _ => Command::new(words.remove(0)),
        };
        command.args(words);
        command
            .args(&setting.args.filter)
            .current_dir(&self.program.folder);
        command.env("CARGO_MANIFEST_DIR", &self.program.folder);
        command.env("CARGO_PKG_NAME", &self.program.package);
        command.env("AMD_COMGR_CACHE", "0");
        command.env_remove(PIGLIT_SEED).envs(self.variables.clone());
        if let Some(folder) = &setting.llvm_bin {
            command.env("TEST_LLVM_BIN", folder);
        }
        for (input, folder) in &setting.inputs {
            command.envs(folder.iter().map(|folder| (input.variable, folder)));
        }
        if let Some(path) = &setting.comgr_command {
            command.env("TEST_COMGR_COMMAND", runnable(path)?);
        }
        if let Some(rocm) = rocm {
            rocm::describe_to_tests(rocm, &mut command)?;
        }
        if self.gpus == Gpus::Real {
            command.env("TEST_REAL_GPU", "1");
        }
        Ok(command)
    }
}

fn valgrind() -> impl Iterator<Item = OsString> {
    let mut suppressions = OsString::from("--suppressions=");
    suppressions.push(workspace::root().join("xtask/valgrind.supp"));
    // Without fair scheduling a thread that spins on a signal starves the simulated GPU.
    let words = "valgrind --quiet --error-exitcode=99 --num-callers=50 --leak-check=full \
                 --show-leak-kinds=definite --errors-for-leak-kinds=definite --fair-sched=yes";
    words.split(' ').map(OsString::from).chain([suppressions])
}
