//! What a full run checks besides the test programs.

use std::fs;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::report::{Outcome, Report};
use crate::capture::capture;
use crate::rocm::describe_to_tests;
use crate::sim::Simulator;
use crate::workspace::{self, cargo};
use kfd_sim_rocm::Options;
use kfd_sim_rocm::Rocm;
use kfd_sim_rocm::fetch::Recipe;
use kfd_sim_rocm::release::{DEFAULT, RELEASES};

/// Long enough to compile the workspace on a slow machine.
const TIME_LIMIT: Duration = Duration::from_secs(1200);

pub fn run(releases: &[Rocm], simulator: &Simulator, selection: &[String], report: &mut Report) {
    let fetched = |name| releases.iter().find(|rocm| rocm.name == name);
    let mut check = |name, rocm: Option<&Rocm>, command: Option<Result<Command>>| {
        let start = Instant::now();
        let outcome = command.map_or_else(Outcome::skipped, |command| {
            Outcome::of_cargo(
                command.and_then(|mut it| capture(&mut it, TIME_LIMIT)),
                start,
            )
        });
        report.add(name, rocm.map(|rocm| rocm.name), outcome);
    };

    let clippy = "clippy --quiet --workspace --all-targets --all-features -- --deny warnings";
    let mut rustdoc = cargo_with("doc --quiet --workspace --all-features --no-deps");
    rustdoc.env("RUSTDOCFLAGS", "--deny warnings");
    check(
        "check: format",
        None,
        Some(Ok(cargo_with("fmt --all --check"))),
    );
    check("check: clippy", None, Some(Ok(cargo_with(clippy))));
    check("check: rustdoc", None, Some(Ok(rustdoc)));
    for tool in [
        "ruff format --no-cache --check",
        "ruff check --no-cache",
        // Triton is too large to fetch for its types.
        "mypy --cache-dir=/dev/null --strict --ignore-missing-imports --allow-untyped-decorators",
    ] {
        check("check: Python", None, Some(on_python_sources(tool)));
    }
    // Each by itself, since Cargo would give one the features that the other's tests turn on.
    for (name, package) in [
        ("check: comgr's binding", "comgr"),
        ("check: hsa's binding", "hsa"),
    ] {
        let alone = |command| {
            cargo_with(&format!(
                "{command} --quiet -p {package} --no-default-features"
            ))
        };
        let (mut clippy, mut rustdoc) = (alone("clippy --all-targets"), alone("doc --no-deps"));
        clippy.args(["--", "--deny", "warnings"]);
        rustdoc.env("RUSTDOCFLAGS", "--deny warnings");
        for command in [clippy, rustdoc] {
            check(name, None, Some(Ok(command)));
        }
    }
    let has_all_headers = RELEASES
        .iter()
        .all(|release| fetched(release.name).is_some());
    check(
        "check: bindings",
        None,
        has_all_headers.then(|| Ok(xtask(&["bindgen", "--check"]))),
    );

    let rocm = fetched(DEFAULT.name).or(releases.iter().rfind(|rocm| rocm.hsa.is_some()));
    check(
        "doctests",
        rocm,
        rocm.map(|rocm| cargo_on_emulator(simulator, rocm, "test --doc", selection)),
    );
    for (name, package) in [
        ("comgr's binding alone", "comgr"),
        ("hsa's binding alone", "hsa"),
    ] {
        let arguments = ["-p", package, "--no-default-features"].map(String::from);
        check(
            name,
            rocm,
            rocm.map(|rocm| cargo_on_emulator(simulator, rocm, "test", &arguments)),
        );
    }
    check(
        "feature link",
        fetched(DEFAULT.name),
        fetched(DEFAULT.name).map(link),
    );
    let compiler = fetched(DEFAULT.name);
    check(
        "check: format, example crate",
        None,
        Some(example_crate("fmt --check")),
    );
    check(
        "check: clippy, example crate",
        None,
        compiler.map(lint_example_crate),
    );
    for rocm in releases.iter().filter(|rocm| rocm.hsa.is_some()) {
        check(
            "example crate",
            Some(rocm),
            compiler.map(|compiler| test_example_crate(simulator, compiler, rocm)),
        );
        check("dispatch", Some(rocm), Some(dispatch(simulator, rocm)));
        check(
            "demo",
            Some(rocm),
            Some(Ok(demo(simulator, &["--rocm", rocm.name]))),
        );
        // xtask itself cannot load a release that needs another C library.
        if rocm.c_library.is_none() {
            check(
                "demo, as installed",
                Some(rocm),
                Some(demo_as_installed(simulator, rocm)),
            );
        }
    }
}

fn cargo_with(arguments: &str) -> Command {
    let mut cargo = cargo();
    cargo.args(arguments.split(' '));
    cargo
}

fn on_python_sources(tool: &str) -> Result<Command> {
    let tools = Recipe::Python(&["mypy==2.5.0", "ruff==0.17.8"]).fetch("python-checks")?;
    let mut python = Command::new("python3");
    python.env("PYTHONPATH", tools).arg("-m");
    python.args(tool.split(' ')).current_dir(workspace::root());
    python.arg("support/peer-tests/examples/triton");
    Ok(python)
}

fn xtask(arguments: &[&str]) -> Command {
    let mut xtask = Command::new(workspace::xtask());
    xtask.args(arguments);
    xtask
}

fn demo(simulator: &Simulator, arguments: &[&str]) -> Command {
    let mut demo = xtask(&["demo", "--simulator"]);
    demo.arg(&simulator.0).args(arguments);
    demo
}

/// The demo, left to find the release by the search and with no knowledge of which it is.
fn demo_as_installed(simulator: &Simulator, rocm: &Rocm) -> Result<Command> {
    let folder = rocm.hsa.as_deref().and_then(|file| file.parent());
    let mut demo = demo(simulator, &[]);
    demo.env("ROCM_PATH", folder.context("no ROCr")?);
    Ok(demo)
}

fn cargo_on_emulator(
    simulator: &Simulator,
    rocm: &Rocm,
    command: &str,
    selection: &[String],
) -> Result<Command> {
    let mut tests = simulator.command(rocm, &Options::default())?;
    tests
        .arg(cargo().get_program())
        .args(command.split(' '))
        .args(["--quiet", "--no-fail-fast"])
        .args(selection)
        .current_dir(workspace::root())
        .env("AMD_COMGR_CACHE", "0")
        .env("TEST_LLVM_BIN", crate::llvm::prefix()?.join("bin"));
    Ok(tests)
}

/// The example of that name, on the two bindings alone.
fn dispatch(simulator: &Simulator, rocm: &Rocm) -> Result<Command> {
    let mut cargo = cargo_with("run --quiet -p bindings-only");
    run_on_emulator(&mut cargo, simulator, rocm)?;
    Ok(cargo)
}

fn link(rocm: &Rocm) -> Result<Command> {
    let mut cargo = cargo_with("test --quiet -p comgr-sys -p hsa-sys --features link --test link");
    describe_to_tests(rocm, &mut cargo)?;
    // A linked program finds its libraries as any other does, through the system's search.
    let folder = rocm
        .comgr
        .as_deref()
        .and_then(|file| file.parent())
        .context("no Comgr")?;
    let search_path = format!("LD_LIBRARY_PATH={}", folder.display());
    set_runner(&mut cargo, &["env", &search_path])?;
    Ok(cargo)
}

/// Cargo in the crate that shows typed kernels. Its build script needs Comgr, so it is outside the
/// workspace, but it shares the workspace's versions and output folder.
fn example_crate(arguments: &str) -> Result<Command> {
    let folder = workspace::root().join("tools/comgr-build/example");
    fs::copy(
        workspace::root().join("Cargo.lock"),
        folder.join("Cargo.lock"),
    )?;
    let mut cargo = cargo_with(arguments);
    cargo.current_dir(folder);
    cargo.env("CARGO_TARGET_DIR", workspace::target_dir()?);
    Ok(cargo)
}

fn lint_example_crate(compiler: &Rocm) -> Result<Command> {
    let mut clippy = example_crate("clippy --quiet --all-targets -- --deny warnings")?;
    describe_to_tests(compiler, &mut clippy)?;
    Ok(clippy)
}

/// Kernels that one release built must run on every other.
fn test_example_crate(simulator: &Simulator, compiler: &Rocm, runtime: &Rocm) -> Result<Command> {
    let mut cargo = example_crate("test --quiet")?;
    describe_to_tests(compiler, &mut cargo)?;
    run_on_emulator(&mut cargo, simulator, runtime)?;
    Ok(cargo)
}

/// With `kfd-sim` as Cargo's runner, which leaves build scripts alone.
fn run_on_emulator(cargo: &mut Command, simulator: &Simulator, rocm: &Rocm) -> Result<()> {
    let runner = simulator.0.to_str().context("the path is not UTF-8")?;
    set_runner(cargo, &[runner, "--rocm", rocm.name])
}

/// Makes Cargo start test programs through these words, which may hold spaces.
fn set_runner(cargo: &mut Command, words: &[&str]) -> Result<()> {
    let runner = serde_json::to_string(words)?;
    cargo.arg(format!("--config=target.'cfg(unix)'.runner={runner}"));
    Ok(())
}
