//! `cargo xtask demo`: from OpenCL source to checked results.

use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::rocm::{self, Rocm};
use crate::sim::Simulator;
use crate::{artifacts, workspace};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The release, such as 6.3.3 or 7.2 [default: the installed one, or else 6.3.3]
    #[arg(long, value_name = "RELEASE")]
    rocm: Option<String>,
}

pub fn run(args: &Args) -> Result<()> {
    let rocm = match &args.rocm {
        Some(name) => Rocm::select(Some(name))?,
        None => installed_or_fetched()?,
    };
    eprintln!("Building the examples");
    let examples = artifacts::build(
        (workspace::cargo().args(["build", "--package=comgr", "--package=hsa"]))
            .args(["--example=compile_opencl", "--example=vector_add"]),
    )?;
    let example = |name: &str| {
        let example = examples.iter().find(|it| it.name == name);
        rocm.command(
            &example
                .with_context(|| format!("Cargo did not build {name}"))?
                .path,
        )
    };

    println!("== Compiling OpenCL with Comgr (ROCm: {})", rocm.name);
    show(&mut example("compile_opencl")?)?;

    let mut launch = example("vector_add")?;
    if rocm::machine_has_gpu() {
        println!("\n== Launching a kernel on this machine's GPU");
        return show(&mut launch);
    }
    let simulator = Simulator::build(true)?;
    simulator.preload(&mut launch, &rocm, &[]);
    simulator.emulate(&mut launch, &rocm)?;
    println!("\n== Launching a kernel on an emulated GPU, as this machine has none from AMD");
    show(&mut launch)
}

fn installed_or_fetched() -> Result<Rocm> {
    match Rocm::installed() {
        // These variables are final, here as everywhere.
        Err(_) if !is_set("COMGR_LIBRARY") && !is_set("HSA_LIBRARY") => Rocm::select(None),
        installed => installed,
    }
}

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}

fn show(example: &mut Command) -> Result<()> {
    let status = example.status()?;
    ensure!(status.success(), "the example failed ({status})");
    Ok(())
}
