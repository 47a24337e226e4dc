//! ggml's `test-backend-ops`, which compares its HIP backend with its CPU backend.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use kfd_sim_rocm::Rocm;
use kfd_sim_rocm::fetch::{Recipe, library_folder};
use kfd_sim_rocm::process::CommandExt;
use kfd_sim_rocm::release::SID;

use super::Machine;
use super::runner::{Case, Program, Programs, Verdict};

struct Ggml<'a> {
    machine: Machine<'a>,
    rocm: Rocm,
    root: PathBuf,
}

pub fn programs(machine: Machine) -> Result<Programs> {
    Ok(vec![Box::new(Ggml {
        machine,
        rocm: machine.rocm(Some(SID.name))?,
        root: Recipe::AddedTo(SID, &["libggml0-backend-hip"]).fetch("suite-ggml")?,
    })])
}

impl Ggml<'_> {
    fn in_mode(&self, mode: &str) -> Command {
        let program = "usr/libexec/x86_64-linux-gnu/ggml/test-backend-ops";
        let libraries = library_folder(&self.root);
        let mut command = self.machine.command(&self.rocm, &self.root.join(program));
        command.args([mode, "-b", "ROCm0"]);
        // It looks for backends in the current folder.
        command.current_dir(libraries.join("ggml/backends0"));
        command.env("LD_LIBRARY_PATH", libraries);
        command
    }
}

/// Splits a line such as `  ADD(type=f16): OK`. Details of a failure may come first.
fn name_and_result(line: &str) -> Option<(&str, &str)> {
    let (before, result) = line.rsplit_once("): ")?;
    let start = before.rfind("  ")?;
    Some((line[start..=before.len()].trim_start(), result))
}

impl Program for Ggml<'_> {
    fn cases(&self) -> Result<Vec<Case>> {
        let list = self.in_mode("support").read()?;
        let cases = list.lines().filter_map(|line| {
            let (name, result) = name_and_result(line)?;
            Some(Case {
                group: name.split_once('(')?.0.into(),
                name: name.into(),
                is_supported: !result.contains("NOT"),
            })
        });
        let cases = Vec::from_iter(cases);
        ensure!(!cases.is_empty(), "ggml lists no cases:\n{list}");
        Ok(cases)
    }

    fn command(&self, names: &[&str]) -> Result<Command> {
        let mut command = self.in_mode("test");
        command.args(["-o", &names.join(",")]);
        Ok(command)
    }

    fn verdict<'a>(&self, line: &'a str) -> Option<(&'a str, Verdict)> {
        let (name, result) = name_and_result(line)?;
        let verdicts = [
            ("OK", Verdict::Passed),
            ("FAIL", Verdict::Failed),
            ("not supported", Verdict::Unsupported),
        ];
        let (_, verdict) = verdicts.iter().find(|(word, _)| result.contains(word))?;
        Some((name, *verdict))
    }
}
