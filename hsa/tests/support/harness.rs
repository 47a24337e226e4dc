//! Runs tests where they can run, and counts the others as skipped.

use std::process::{Command, ExitCode, Output};
use std::{env, fmt, panic};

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
    /// A process of its own on any GPU, with these variables set.
    Alone(&'static [(&'static str, &'static str)]),
    /// The same, on a GPU that runs instructions.
    AloneOnRealGpu(&'static [(&'static str, &'static str)]),
    /// A process of its own on a GPU that runs instructions, whose end this function judges.
    EndingOnRealGpu(fn(&Output) -> bool),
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
    /// What this needs, for a test that counts flushes. A thread that is delayed for some
    /// milliseconds rightly gets one more, so the test has three tries.
    Undelayed(&'static Needs),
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
    let (real, executes) = (is_real(), kernels_run());
    let two = hsa::Runtime::init().expect(NEEDS_ROCR).gpus().count() > 1;
    if real {
        describe_machine().unwrap();
    }
    let trials = tests.into_iter().filter_map(|mut test| {
        let mut tries = 1;
        if let Needs::Undelayed(&needs) = test.needs {
            (test.needs, tries) = (needs, 3);
        }
        let can_run = match test.needs {
            Needs::Gpu | Needs::Alone(_) => true,
            // The simulator's run with two GPUs has these.
            Needs::TwoGpus | Needs::TwoSimulatedGpus if !real && !two => return None,
            Needs::TwoGpus => two,
            // The run on the emulator has these.
            Needs::RealGpu
            | Needs::EmulatedProcess
            | Needs::EmulatedMachine(_)
            | Needs::AloneOnRealGpu(_)
            | Needs::EndingOnRealGpu(_)
                if !executes =>
            {
                return None;
            }
            Needs::RealGpu | Needs::AloneOnRealGpu(_) | Needs::EndingOnRealGpu(_) => true,
            // These play the kernels' part themselves, so they belong to the runs without it.
            Needs::Simulator | Needs::TwoSimulatedGpus if executes && !real => return None,
            Needs::Simulator | Needs::TwoSimulatedGpus => !real,
            Needs::Process(_)
            | Needs::EmulatedProcess
            | Needs::EmulatedMachine(_)
            | Needs::Ending(_)
            | Needs::Undelayed(_) => !real,
        };
        let name = test.path.split_once("::").unwrap().1;
        let passes = move |_| panic::catch_unwind(|| run(test)).is_ok_and(|it| it.is_ok());
        let run = move || {
            if (1..tries).any(passes) {
                Ok(())
            } else {
                run(test)
            }
        };
        let run = move || match skipped_because(run()) {
            Ok(Some(reason)) => Ok(Completion::ignored_with(reason)),
            Ok(None) => Ok(Completion::Completed),
            Err(error) => Err(format!("{error:?}").into()),
        };
        Some(Trial::ignorable_test(name, run).with_ignored_flag(!can_run))
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

/// Whether this is `cargo xtask test --gpu`.
pub fn is_real() -> bool {
    env::var_os("TEST_REAL_GPU").is_some()
}

/// Prints the lines that xtask puts in its summary.
fn describe_machine() -> Outcome {
    for gpu in hsa::Runtime::init()?.gpus() {
        let (name, units) = (gpu.product_name()?, gpu.compute_units()?);
        let isa = gpu.isas()?.next().unwrap().name()?;
        println!("machine: GPU {}: {name}, {isa}, {units} CUs", gpu.ordinal());
    }
    Ok(())
}

/// The ROCm release of the loaded ROCr, whatever xtask calls it. From 7.0 on, it is 7.0 or 7.15.
pub fn rocr_version() -> [u32; 2] {
    let (table, mut minor) = (hsa::Runtime::init().unwrap().entry_points(), 0u64);
    let key = hsa::sys::HSA_AMD_SYSTEM_INFO_EXT_VERSION_MINOR;
    // SAFETY: there is room for the attribute. A release that lacks it writes nothing.
    unsafe { table.hsa_system_get_info.unwrap()(key, (&raw mut minor).cast()) };
    match minor as u32 {
        0 if table.hsa_amd_vmem_map.is_none() => [5, 2],
        minor @ ..=7 => [6, minor.saturating_sub(3)],
        ..29 => [7, 0],
        _ => [7, 15],
    }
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
        Needs::Process(variables)
        | Needs::EmulatedMachine(variables)
        | Needs::Alone(variables)
        | Needs::AloneOnRealGpu(variables) => (variables, has_passed),
        Needs::EmulatedProcess => (&[][..], has_passed),
        Needs::Ending(is_right) | Needs::EndingOnRealGpu(is_right) => (&[][..], is_right),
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
