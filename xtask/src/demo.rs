//! `cargo xtask demo`: from OpenCL source to checked results.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use kfd_sim_rocm::{Options, Rocm};

use crate::sim::Simulator;
use crate::{artifacts, rocm, workspace};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The release, such as 6.3.3 or 7.2 [default: the installed one, or else 6.3.3]
    #[arg(long, value_name = "RELEASE")]
    rocm: Option<String>,
    /// A `kfd-sim` that is built already
    #[arg(long, hide = true)]
    simulator: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let rocm = match &args.rocm {
        Some(name) => Rocm::named(name)?,
        None => Rocm::installed_or_fetched()?,
    };
    eprintln!("Building the examples");
    let examples = artifacts::build(
        (workspace::cargo().args(["build", "--package=comgr", "--package=hsa"]))
            .args(["--example=compile_opencl", "--example=vector_add"]),
    )?;
    let example = |name: &str| {
        let example = examples.iter().find(|it| it.name == name);
        anyhow::Ok(
            &example
                .with_context(|| format!("Cargo did not build {name}"))?
                .path,
        )
    };

    println!("== Compiling OpenCL with Comgr (ROCm: {})", rocm.name);
    show(&mut rocm.command(example("compile_opencl")?)?)?;

    if rocm::machine_has_gpu() {
        println!("\n== Launching a kernel on this machine's GPU");
        return show(&mut rocm.command(example("vector_add")?)?);
    }
    let simulator = (args.simulator.clone().map(Simulator)).map_or_else(Simulator::build, Ok)?;
    println!("\n== Launching a kernel on an emulated GPU, as this machine has none from AMD");
    show(
        simulator
            .command(&rocm, &Options::default())?
            .arg(example("vector_add")?),
    )
}

fn show(example: &mut Command) -> Result<()> {
    let status = example.status()?;
    ensure!(status.success(), "the example failed ({status})");
    Ok(())
}
