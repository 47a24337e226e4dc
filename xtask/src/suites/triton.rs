//! Matrix products and attention from Triton's compiler, which `peer-tests` launches and checks.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use kfd_sim_rocm::fetch::Recipe;
use kfd_sim_rocm::process::CommandExt;
use kfd_sim_rocm::{Rocm, cache};

use super::Machine;
use super::runner::{Case, Program, Programs, Verdict};
use crate::{artifacts, workspace};

/// Each kernel with its element types, as Triton names them.
const KERNELS: [(&str, &[&str]); 2] = [
    ("product", &["fp32", "fp16", "bf16", "fp8e5", "i8"]),
    ("attention", &["fp32", "fp16", "bf16"]),
];
const TILE_SIZES: [u32; 2] = [16, 64];

struct Triton<'a> {
    machine: Machine<'a>,
    rocm: Rocm,
    packages: PathBuf,
    launcher: artifacts::Program,
}

pub fn programs(machine: Machine) -> Result<Programs> {
    let mut cargo = workspace::cargo();
    cargo.args(["build", "--package=peer-tests", "--example=triton"]);
    let launcher = artifacts::build(&mut cargo)?.pop();
    Ok(vec![Box::new(Triton {
        machine,
        rocm: machine.rocm(None)?,
        packages: Recipe::Python(&["triton==3.9.0"]).fetch("suite-triton")?,
        launcher: launcher.context("Cargo did not build the example")?,
    })])
}

impl Program for Triton<'_> {
    fn cases(&self) -> Result<Vec<Case>> {
        let mut cases = Vec::new();
        for (kernel, elements) in KERNELS {
            for element in elements {
                cases.extend(TILE_SIZES.map(|size| Case {
                    group: format!("{kernel} {element}"),
                    name: format!("{kernel} {element} {size}"),
                    is_supported: true,
                }));
            }
        }
        Ok(cases)
    }

    fn batch(&self) -> usize {
        1
    }

    fn command(&self, names: &[&str]) -> Result<Command> {
        let words = names[0].split(' ');
        let file = format!("suites/triton-{} {}.hsaco", self.machine.gpu, names[0]);
        let file = workspace::target_dir()?.join(file.replace(' ', "-"));
        let group = Command::new("python3")
            .arg(self.launcher.folder.join("examples/triton/kernels.py"))
            .arg(self.machine.gpu)
            .args(words.clone())
            .arg(&file)
            .env("PYTHONPATH", &self.packages)
            .env("TRITON_CACHE_DIR", cache::folder()?.join("triton-cache"))
            .read()?;
        let mut command = self.machine.command(&self.rocm, &self.launcher.path);
        command.args(words).arg(file).args(group.split_whitespace());
        Ok(command)
    }

    fn verdict<'a>(&self, line: &'a str) -> Option<(&'a str, Verdict)> {
        Some((line.strip_suffix(" is right\n")?, Verdict::Passed))
    }
}
