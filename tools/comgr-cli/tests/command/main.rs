//! Runs the `comgr` command as a user would, on the Comgr that `COMGR_LIBRARY` names.

mod build;
mod containers;
mod disasm;
#[allow(dead_code)]
#[path = "../../../../code-object/tests/reader/elf_writer.rs"]
mod elf_writer;
mod extract;
#[path = "../../../../code-object/tests/reader/forge.rs"]
mod forge;
mod inspect;
mod messages;
#[cfg(target_os = "linux")]
mod processes;
#[cfg(target_os = "linux")]
mod writing;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use amdgpu_code_object::BundleWriter;
use serde_json::Value;
use tempfile::TempDir;

const IDLE: &str = "kernel void idle() {}";

const SAXPY: &str = "
kernel void saxpy(float a, global const float *restrict x, global float *y, uint n) {
    local float tile[64];
    size_t i = get_global_id(0);
    tile[i % 64] = x[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < n) y[i] += a * tile[63 - i % 64];
}";

const FILL: &str = "
namespace ops { template <class T> __global__ void fill(T *out, T value) { *out = value; } }
template __global__ void ops::fill<int>(int *, int);
template __global__ void ops::fill<float>(float *, float);";

/// [`SAXPY`] and [`FILL`] for `gfx1030`, `gfx90a:xnack+` and `gfx90a:xnack-`.
static BUNDLE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let folder = Folder::new().with("saxpy.cl", SAXPY).with("fill.hip", FILL);
    folder.succeed(
        "build saxpy.cl fill.hip --target gfx1030 --target gfx90a:xnack+,gfx90a:xnack- -o out \
         -- -cl-kernel-arg-info",
    );
    folder.read("out")
});

/// The `gfx1030` object of [`BUNDLE`].
static OBJECT: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut images = amdgpu_code_object::Container::new(&BUNDLE).images();
    images.next().unwrap().unwrap().bytes().to_vec()
});

/// A bundle with `code` for `gfx1030`.
fn bundled(code: &[u8]) -> Vec<u8> {
    BundleWriter::new()
        .add("gfx1030".parse().unwrap(), code)
        .to_vec()
}

fn program() -> OsString {
    env::var_os("TEST_COMGR_COMMAND").unwrap_or(env!("CARGO_BIN_EXE_comgr").into())
}

/// A working folder, with the command's `cache` and `tmp` inside it.
struct Folder(TempDir);

struct Run {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        fs::create_dir(folder.path("tmp")).unwrap();
        folder
    }

    fn with(self, name: &str, bytes: impl AsRef<[u8]>) -> Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        self
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn list(&self, name: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(name)).unwrap();
        let mut names =
            Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
        names.sort();
        names
    }

    /// `line` is split at ASCII spaces, and a `␣` in it is a space within a word.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(program());
        command
            .args(
                line.split_ascii_whitespace()
                    .map(|word| word.replace('␣', " ")),
            )
            .current_dir(&self.0)
            .env("COMGR_CACHE_DIR", self.path("cache"))
            .env("TMPDIR", self.path("tmp"));
        // These must work without ROCm.
        if line.starts_with("inspect") || line.starts_with("extract") {
            command.env("COMGR_LIBRARY", "/no/such/library");
        }
        command
    }

    fn run(&self, line: &str) -> Run {
        let output = self.command(line).output().unwrap();
        assert_eq!(self.list("tmp"), [""; 0], "{line} left temporary files");
        Run {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// Gives the standard output of a run that must succeed with nothing on standard error.
    #[track_caller]
    fn succeed(&self, line: &str) -> String {
        let run = self.run(line);
        assert_eq!((run.code, &*run.stderr), (Some(0), ""), "{line}");
        run.stdout
    }

    /// Expects exit code `code`, no output, and `words` in the message.
    #[track_caller]
    fn fail(&self, line: &str, code: i32, words: &str) {
        let run = self.run(line);
        assert_eq!(
            (run.code, &*run.stdout),
            (Some(code), ""),
            "{line}: {}",
            run.stderr
        );
        assert_has(&run.stderr, words);
    }

    #[track_caller]
    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.succeed(&format!("{line} --json"))).unwrap()
    }

    /// The kernel names in the first code object of a file, sorted.
    fn kernels(&self, file: &str) -> Vec<String> {
        let mut names = column(
            &self.json(&format!("inspect {file}"))["code_objects"][0]["kernels"],
            "name",
        );
        names.sort();
        names
    }
}

/// One string field of each object in a JSON list.
fn column(list: &Value, key: &str) -> Vec<String> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item[key].as_str().unwrap().to_owned())
        .collect()
}

/// Asserts that `text` contains `words`, however many spaces align them.
#[track_caller]
fn assert_has(text: &str, words: &str) {
    let squeezed = Vec::from_iter(text.split_whitespace()).join(" ");
    assert!(squeezed.contains(words), "{words:?} is not in:\n{text}");
}

#[test]
fn wrong_usage_exits_with_2() {
    let folder = Folder::new();
    folder.fail("", 2, "Usage");
    folder.fail("build a.cl", 2, "--target");
    folder.fail("build a.cl --target 1030", 2, "did you mean gfx1030?");
    folder.fail("build a.cl --target gfx1030 -O4", 2, "0..=3");
    folder.fail("build a.cl --target gfx1030 -j0", 2, "--jobs");
    folder.fail("extract a.hsaco", 2, "--output");
}

#[test]
fn info_describes_the_library_or_says_why_there_is_none() {
    let folder = Folder::new();
    let info = folder.json("info");
    assert!(info["library"].as_str().unwrap().contains("amd_comgr"));
    assert_eq!(info["cache"].as_str(), folder.path("cache").to_str());
    assert!(
        info["targets"]
            .as_array()
            .unwrap()
            .contains(&"gfx1030".into())
    );
    assert_has(
        &folder.succeed("info"),
        &format!("Comgr {}", info["version"].as_str().unwrap()),
    );

    let folder = folder.with("a.cl", SAXPY);
    for line in ["info", "build a.cl --target gfx1030"] {
        let output = folder
            .command(line)
            .env("COMGR_LIBRARY", "/no/such.so")
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert_has(&String::from_utf8_lossy(&output.stderr), "/no/such.so");
    }
}
