//! Running a program under tools, and reading what they leave.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::LazyLock;
use std::{env, fs};

use anyhow::{Result, ensure};
use comgr::{Build, Source};
use serde_json::Value;

/// Names the function of `programs` that a child runs.
pub const PROGRAM: &str = "TOOLS_PROGRAM";
/// Names the file that has the kernels.
pub const CODE: &str = "TOOLS_CODE";

static KERNELS: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let gpu = env::var("KFD_SIM_GPUS").unwrap();
    let build = Build::new(Source::opencl("kernels.cl", include_str!("kernels.cl")));
    let build = build.target(gpu.parse().unwrap()).code_object_version(4);
    let built = build.options(["-g", "-cl-kernel-arg-info"]).executable();
    built.unwrap().into_bytes()
});

/// One of `programs`.
pub fn program(name: &str) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.env(PROGRAM, name);
    command
}

/// One of `hsa`'s examples.
pub fn example(name: &str) -> Command {
    let folder = env::current_exe().unwrap().with_file_name("../examples");
    Command::new(folder.join(name))
}

/// Libraries are not copied beside a test that is patched for a release.
fn library(name: &str) -> PathBuf {
    let program = env::current_exe().unwrap();
    let profile = program.ancestors().nth(2).unwrap().file_name().unwrap();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name(profile);
    folder.join(format!("examples/lib{name}.so"))
}

pub struct Ran {
    pub status: ExitStatus,
    /// What the program printed.
    pub output: String,
    pub errors: String,
    /// What the probe printed.
    pub probe: Vec<String>,
    /// The trace's events.
    pub events: Vec<Value>,
}

/// `probe` is what the tool of that name is to do, if it is among `tools`.
pub fn under(tools: &[&str], probe: &str, mut command: Command) -> Result<Ran> {
    let folder = tempfile::Builder::new().prefix("tools é ").tempdir()?;
    let (code, trace) = (folder.path().join("code"), folder.path().join("out.json"));
    fs::write(&code, &*KERNELS)?;
    let libraries = tools
        .iter()
        .map(|it| format!("\"{}\"", library(it).display()));
    command.env("HSA_TOOLS_LIB", Vec::from_iter(libraries).join(" "));
    command.env("HSA_TOOLS_REPORT_LOAD_FAILURE", "1");
    command.env(CODE, code).env("TRACE_FILE", &trace);
    // A core dump would be left in the repository.
    command.current_dir(&folder).env("RUST_BACKTRACE", "0");
    let ended = command.env("PROBE", probe).output()?;
    let output = String::from_utf8(ended.stdout)?;
    let (probe, output): (Vec<_>, Vec<_>) =
        output.lines().partition(|it| it.starts_with("probe: "));
    let errors = String::from_utf8_lossy(&ended.stderr).into_owned();
    let mut events = Vec::new();
    if tools.contains(&"trace") {
        ensure!(trace.exists(), "{errors}");
        let mut file: Value = serde_json::from_slice(&fs::read(trace)?)?;
        events = serde_json::from_value(file["traceEvents"].take())?;
    }
    Ok(Ran {
        status: ended.status,
        output: output.join("\n"),
        errors,
        probe: probe.iter().map(|line| line[7..].into()).collect(),
        events,
    })
}

impl Ran {
    pub fn succeeded(self) -> Result<Self> {
        ensure!(
            self.status.success(),
            "{}\n{}\n{}",
            self.status,
            self.output,
            self.errors
        );
        Ok(self)
    }

    pub fn spans(&self, category: &str) -> Vec<&Value> {
        let is_wanted = |it: &&Value| it["ph"] == "X" && it["cat"] == category;
        self.events.iter().filter(is_wanted).collect()
    }

    /// Checks that the trace is well formed, and has just the dispatches that the witness saw.
    /// Returns how many those are.
    pub fn check_trace(&self) -> usize {
        let mut spans = Vec::from_iter(self.events.iter().filter(|it| it["ph"] == "X").map(|it| {
            let nanos = |key: &str| (it[key].as_f64().unwrap() * 1e3).round() as u64;
            (it["tid"].as_u64().unwrap(), nanos("ts"), nanos("dur"))
        }));
        spans.sort_unstable();
        for track in spans.chunk_by(|a, b| a.0 == b.0) {
            let names = |it: &Value| it["name"] == "thread_name" && it["tid"] == track[0].0;
            assert!(self.events.iter().any(names));
            let is_apart = |pair: &[(u64, u64, u64)]| pair[0].1 + pair[0].2 <= pair[1].1 + 1;
            assert!(track.windows(2).all(is_apart));
        }
        let mut traced = Vec::from_iter(self.spans("kernel").into_iter().map(|it| {
            let (args, name) = (&it["args"], it["name"].as_str().unwrap());
            assert!(
                args["sgprs"].as_u64() > Some(0) && args["lds"].is_u64(),
                "{it}"
            );
            format!("{name} {}", args["grid"].to_string().replace(',', ", "))
        }));
        let mut seen = self.probe.clone();
        traced.sort();
        seen.sort();
        assert_eq!(traced, seen, "{}", self.errors);
        seen.len()
    }
}
