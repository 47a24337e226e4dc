//! Runs each of piglit's files as one test, on the first GPU.
//!
//! | Variable | Value |
//! | --- | --- |
//! | `TEST_PIGLIT` | The folder that has `tests` and `generated_tests`. |
//! | `PIGLIT_SEED` | Runs the sample of files that this number picks, in place of all. |
//! | `PIGLIT_RUNTIME` | `wave64` for 64 lanes, or `amd` for AMD's OpenCL runtime in place of ours. |

mod amd;
mod exceptions;
mod ours;

use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Context, Result, bail, ensure};
use libtest_mimic::{Arguments, Trial};
use piglit::{Case, Program};
use walkdir::WalkDir;

const SAMPLE_FILES: usize = 32;

/// Runs a case of a built program, and gives what each argument holds afterwards.
type Launcher = Box<dyn Fn(&Case) -> Result<Vec<Vec<u8>>>>;
type Runtime = fn(&Program) -> Result<Launcher>;

static CASES: AtomicUsize = AtomicUsize::new(0);
static PASSED: AtomicUsize = AtomicUsize::new(0);

fn main() -> Result<ExitCode> {
    let root = env::var_os("TEST_PIGLIT").context("run this through `cargo xtask test`")?;
    let runtime: Runtime = match env::var("PIGLIT_RUNTIME").unwrap_or_default().as_str() {
        "" => |program| ours::build(program, None),
        "wave64" => |program| ours::build(program, Some(64)),
        "amd" => amd::build,
        other => bail!("PIGLIT_RUNTIME is `wave64` or `amd`, not `{other}`"),
    };
    let mut files = files(root.as_ref())?;
    if let Ok(seed) = env::var("PIGLIT_SEED") {
        println!("A sample, with PIGLIT_SEED={seed}");
        fastrand::Rng::with_seed(seed.parse()?).shuffle(&mut files);
        files.truncate(SAMPLE_FILES);
    }
    let trials = files.into_iter().map(|file| {
        let name = file.file_stem().unwrap_or_default().display().to_string();
        Trial::test(name.clone(), move || {
            run(runtime, &name, &file).map_err(|error| format!("{error:#}").into())
        })
    });
    let conclusion = libtest_mimic::run(&Arguments::from_args(), trials.collect());
    let [passed, cases] = [&PASSED, &CASES].map(|count| count.load(Relaxed));
    println!("summary: {passed} of {cases} cases pass");
    Ok(conclusion.exit_code())
}

fn files(root: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for folder in ["tests/cl/program/execute", "generated_tests/cl"] {
        for entry in WalkDir::new(root.join(folder)).sort_by_file_name() {
            let path = entry?.into_path();
            if (path.extension()).is_some_and(|it| it == "cl" || it == "program_test") {
                files.push(path);
            }
        }
    }
    Ok(files)
}

fn run(runtime: Runtime, name: &str, file: &Path) -> Result<()> {
    let mut program = Program::read(file)?;
    program.options.extend(exceptions::options(name));
    CASES.fetch_add(program.cases.len(), Relaxed);
    (program.cases).retain(|case| !exceptions::is_left_out(name, case));
    (program.cases.iter_mut()).for_each(|case| exceptions::mend(name, case));
    let launch = runtime(&program)?;

    let non_finite = exceptions::non_finite(name);
    let check = |case: &Case| {
        for (index, (argument, found)) in case.arguments.iter().zip(launch(case)?).enumerate() {
            if let Some(expected) = &argument.expected {
                (expected.check(&found, non_finite))
                    .with_context(|| format!("argument {index}"))?;
            }
        }
        anyhow::Ok(())
    };
    let failures: Vec<_> = (program.cases.iter())
        .filter_map(|case| Some(format!("{}: {:#}", case.name, check(case).err()?)))
        .collect();
    PASSED.fetch_add(program.cases.len() - failures.len(), Relaxed);
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}
