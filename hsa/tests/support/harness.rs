//! Runs tests where they can run, and counts the others as skipped.

use std::process::{Command, ExitCode, Output};
use std::{env, fmt};

use anyhow::ensure;
use libtest_mimic::{Arguments, Completion, Trial};

pub type Outcome<T = ()> = anyhow::Result<T>;

/// Long enough that only a hang exceeds it.
pub const PATIENCE: std::time::Duration = std::time::Duration::from_secs(60);

const NEEDS_ROCR: &str = "these tests need ROCr: run them with `cargo xtask test`";
/// Names the one test that a child process runs.
const CHILD: &str = "HSA_TEST_CHILD";
const CHILD_PASSED: &str = "the child's test passed";
const CHILD_SKIPPED: &str = "the child's test was skipped: ";

/// The error that makes a test count as skipped.
#[derive(Debug)]
struct Skipped(String);

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Ends a test that finds it cannot run here, from any depth: `return skip("why")`.
pub fn skip<T>(reason: &str) -> Outcome<T> {
    Err(anyhow::Error::msg(Skipped(reason.into())))
}

#[derive(Clone, Copy)]
pub enum Needs {
    /// Any GPU, simulated or real.
    Gpu,
    TwoGpus,
    /// A GPU that runs instructions: a real one, or the emulator.
    RealGpu,
    Simulator,
    TwoSimulatedGpus,
    /// A process of its own on the simulator, with these variables set.
    Process(&'static [(&'static str, &'static str)]),
    /// A process of its own on the emulator.
    EmulatedProcess,
    /// The same, with these variables set.
    EmulatedMachine(&'static [(&'static str, &'static str)]),
    /// A process of its own on the simulator, whose end this function judges.
    Ending(fn(&Output) -> bool),
    /// The same on the emulator.
    EmulatedEnding(fn(&Output) -> bool),
}

#[derive(Clone, Copy)]
pub struct Test {
    pub path: &'static str,
    pub needs: Needs,
    pub run: fn() -> Outcome,
}

/// Lists a module's tests by what they need. One that is left out is reported as dead code.
#[macro_export]
macro_rules! tests {
    ($($needs:expr => [$($name:ident),* $(,)?];)*) => {
        pub(crate) const TESTS: &[$crate::support::harness::Test] = {
            use $crate::support::harness::{Needs::*, Test};
            &[$($(Test {
                path: concat!(module_path!(), "::", stringify!($name)),
                needs: $needs,
                run: $name,
            },)*)*]
        };
    };
}

pub fn main(modules: &[&[Test]]) -> ExitCode {
    let tests = modules.concat();
    if let Ok(path) = env::var(CHILD) {
        let test = tests.iter().find(|test| test.path == path).unwrap();
        std::thread::spawn(|| {
            std::thread::sleep(2 * PATIENCE);
            eprintln!("the test hangs");
            std::process::abort();
        });
        match skipped_because((test.run)()).unwrap() {
            Some(reason) => println!("{CHILD_SKIPPED}{reason}"),
            None => println!("{CHILD_PASSED}"),
        }
        return ExitCode::SUCCESS;
    }
    let real = env::var_os("TEST_REAL_GPU").is_some();
    let executes = kernels_run();
    let two = hsa::Runtime::init().expect(NEEDS_ROCR).gpus().count() > 1;
    let trials = tests.into_iter().filter_map(|test| {
        let can_run = match test.needs {
            Needs::Gpu => true,
            // The simulator's run with two GPUs has these.
            Needs::TwoGpus | Needs::TwoSimulatedGpus if !real && !two => return None,
            Needs::TwoGpus => two,
            // The run on the emulator has these.
            Needs::RealGpu
            | Needs::EmulatedProcess
            | Needs::EmulatedMachine(_)
            | Needs::EmulatedEnding(_)
                if !executes =>
            {
                return None;
            }
            Needs::RealGpu => true,
            // These play the kernels' part themselves, so they belong to the runs without it.
            Needs::Simulator | Needs::TwoSimulatedGpus if executes && !real => return None,
            Needs::Simulator | Needs::TwoSimulatedGpus => !real,
            Needs::Process(_)
            | Needs::EmulatedProcess
            | Needs::EmulatedMachine(_)
            | Needs::Ending(_)
            | Needs::EmulatedEnding(_) => !real,
        };
        let name = test.path.split_once("::").unwrap().1;
        let run = move || match skipped_because(run(test)) {
            Ok(Some(reason)) => Ok(Completion::ignored_with(reason)),
            Ok(None) => Ok(Completion::Completed),
            Err(error) => Err(format!("{error:?}").into()),
        };
        Some(Trial::ignorable_test(name, run).with_ignored_flag(!can_run))
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

pub fn kernels_run() -> bool {
    env::var_os("KFD_SIM_KERNELS").is_none_or(|it| it != "skip")
}

fn skipped_because(outcome: Outcome) -> Outcome<Option<Skipped>> {
    outcome.err().map(anyhow::Error::downcast).transpose()
}

pub fn has_passed(child: &Output) -> bool {
    child.status.success() && String::from_utf8_lossy(&child.stdout).contains(CHILD_PASSED)
}

pub fn has_said(child: &Output, words: &str) -> bool {
    String::from_utf8_lossy(&child.stderr).contains(words)
}

fn run(test: Test) -> Outcome {
    let (variables, is_right): (_, fn(&Output) -> bool) = match test.needs {
        Needs::Process(variables) | Needs::EmulatedMachine(variables) => (variables, has_passed),
        Needs::EmulatedProcess => (&[][..], has_passed),
        Needs::Ending(is_right) | Needs::EmulatedEnding(is_right) => (&[][..], is_right),
        _ => return (test.run)(),
    };
    let mut child = Command::new(env::current_exe()?);
    let output = child
        .env(CHILD, test.path)
        .envs(variables.iter().copied())
        .output()?;
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    if let Some((_, reason)) = stdout.split_once(CHILD_SKIPPED)
        && output.status.success()
    {
        return skip(reason.trim());
    }
    ensure!(
        is_right(&output),
        "the child ended with {}\n{stdout}{stderr}",
        output.status
    );
    Ok(())
}
