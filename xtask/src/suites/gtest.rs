//! The GoogleTest programs of rocRAND and rocBLAS.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use kfd_sim_rocm::fetch::{Recipe, library_folder};
use kfd_sim_rocm::process::CommandExt;
use kfd_sim_rocm::release::NEWEST;
use kfd_sim_rocm::{Rocm, cache};

use super::Machine;
use super::runner::{Case, Program, Programs, Verdict};

/// rocBLAS gets one in so many of its `quick` cases. A prime does not keep step with their parameters.
const ROCBLAS_STRIDE: usize = 97;

struct Gtest<'a> {
    machine: Machine<'a>,
    rocm: Rocm,
    libraries: PathBuf,
    program: PathBuf,
    /// The file that rocBLAS reads its cases from.
    data: Option<PathBuf>,
}

pub fn rocrand(machine: Machine) -> Result<Programs> {
    let rocm = machine.rocm(Some(NEWEST.name))?;
    let root = Recipe::AddedTo(NEWEST, &["librocrand1-tests"]).fetch("suite-rocrand")?;
    let mut files = Vec::new();
    for entry in root.join("usr/libexec/rocm/librocrand1-tests").read_dir()? {
        files.push(entry?.path());
    }
    files.retain(|file| !file.ends_with("run-tests"));
    files.sort();
    let programs = files.into_iter().map(|program| -> Box<dyn Program> {
        Box::new(Gtest {
            machine,
            rocm: rocm.clone(),
            libraries: library_folder(&root),
            program,
            data: None,
        })
    });
    Ok(programs.collect())
}

pub fn rocblas(machine: Machine) -> Result<Programs> {
    let root = Recipe::AddedTo(NEWEST, &["librocblas5-tests"]).fetch("suite-rocblas")?;
    let all = root.join("usr/share/librocblas5-tests/data/rocblas_gtest.data");
    let data = cache::derived("sample", &all, &format!(".{ROCBLAS_STRIDE}"), |sample| {
        thin_out(&all, sample)
    })?;
    Ok(vec![Box::new(Gtest {
        machine,
        rocm: machine.rocm(Some(NEWEST.name))?,
        libraries: library_folder(&root),
        program: root.join("usr/libexec/rocm/librocblas5-tests/rocblas-test"),
        data: Some(data),
    })])
}

/// With all 1.5 million cases, the program takes minutes to start.
///
/// The file has one record between two marks, then a record of that size for each case. A record
/// starts with its function, name and category, in 64 bytes each.
fn thin_out(all: &Path, sample: &Path) -> Result<()> {
    const MARK: &[u8] = b"ROCblas\0";
    let all = fs::read(all)?;
    let end = all.windows(MARK.len()).position(|bytes| bytes == MARK);
    let end = end.context("rocBLAS's cases are in an unknown format")?;
    let (header, records) = all.split_at(end + MARK.len());
    let records = records.chunks_exact(end - MARK.len());
    let quick = records.filter(|record| record[128..].starts_with(b"quick\0"));
    let kept = [header].into_iter().chain(quick.step_by(ROCBLAS_STRIDE));
    Ok(fs::write(sample, Vec::from_iter(kept).concat())?)
}

impl Gtest<'_> {
    fn with(&self, option: &str) -> Result<Command> {
        let mut command = self.machine.command(&self.rocm, &self.program);
        if let Some(data) = &self.data {
            command.arg("--data").arg(data);
            command.env("GTEST_LISTENER", "PASS_LINE_IN_LOG");
        }
        let search = env::join_paths([&self.libraries, &self.libraries.join("blas")])?;
        command.arg(option).env("LD_LIBRARY_PATH", search);
        Ok(command)
    }
}

impl Program for Gtest<'_> {
    fn cases(&self) -> Result<Vec<Case>> {
        let program = self.program.file_name().context("not a file")?;
        let list = self.with("--gtest_list_tests")?.read()?;
        let (mut suite, mut cases) = ("", Vec::new());
        for line in list.lines() {
            let word = line.split_whitespace().next().unwrap_or_default();
            if !line.starts_with("  ") {
                suite = word;
            } else if suite.ends_with('.') {
                let name = format!("{suite}{word}");
                cases.push(Case {
                    // rocBLAS has one program, with a suite for each function.
                    group: match self.data {
                        Some(_) => suite.into(),
                        None => program.to_string_lossy().into(),
                    },
                    is_supported: !name.contains("DISABLED_"),
                    name,
                });
            }
        }
        Ok(cases)
    }

    fn command(&self, names: &[&str]) -> Result<Command> {
        self.with(&format!("--gtest_filter={}", names.join(":")))
    }

    fn verdict<'a>(&self, line: &'a str) -> Option<(&'a str, Verdict)> {
        let (result, rest) = line.split_once("] ")?;
        let verdict = match result.rsplit_once('[')?.1.trim() {
            "OK" => Verdict::Passed,
            "FAILED" => Verdict::Failed,
            "SKIPPED" => Verdict::Unsupported,
            _ => return None,
        };
        // The summary has such lines with a count in place of the name.
        let name = rest.split([' ', ',', '\n']).next()?;
        name.contains('.').then_some((name, verdict))
    }
}
