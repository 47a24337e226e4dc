//! The command, as a user has it: one file, wherever they put it.

use std::io::Read;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::{env, fs};

use tempfile::TempDir;

const BUILD_SCRIPT: &str = r#"
    unsafe extern "C" {
        fn dlopen(path: *const u8, flags: i32) -> *const u8;
        fn dlsym(library: *const u8, name: *const u8) -> extern "C" fn(&mut usize, &mut usize);
    }
    fn main() {
        let path = std::env::var("COMGR_LIBRARY").unwrap() + "\0";
        let library = unsafe { dlopen(path.as_ptr(), 2) };
        assert!(!library.is_null(), "cannot load {path}");
        let (mut major, mut minor) = (0, 0);
        unsafe { dlsym(library, c"amd_comgr_get_version".as_ptr().cast())(&mut major, &mut minor) };
        println!("cargo::rustc-env=VERSION=({major}, {minor})");
    }"#;

const PROGRAM: &str = r#"
    fn main() {
        std::fs::File::open("/dev/kfd").unwrap();
        let arguments = Vec::from_iter(std::env::args().skip(1));
        println!("{} {arguments:?}", option_env!("VERSION").unwrap_or("none"));
    }"#;

/// A crate, with a copy of the command in it.
struct Project(TempDir);

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::with_prefix("caf\u{e9} au lait").unwrap();
        let manifest = r#"
            package = { name = "project", edition = "2024" }
            bin = [{ name = "project", path = "main.rs" }]"#;
        for (name, text) in [("Cargo.toml", manifest), ("main.rs", PROGRAM)]
            .iter()
            .chain(files)
        {
            fs::write(folder.path().join(name), text).unwrap();
        }
        // Were we to write it, another thread's child could inherit the file and keep it busy.
        let mut copy = Command::new("cp");
        copy.arg(env!("CARGO_BIN_EXE_kfd-sim")).arg(folder.path());
        assert!(copy.status().unwrap().success());
        Self(folder)
    }

    fn kfd_sim(&self) -> PathBuf {
        self.0.path().join("kfd-sim")
    }

    fn run(&self, program: impl Into<PathBuf>, arguments: &[&str]) -> Output {
        let mut command = Command::new(program.into());
        command
            .env_remove("COMGR_LIBRARY")
            .env_remove("HSA_LIBRARY");
        command.env_remove("CARGO_TARGET_DIR").current_dir(&self.0);
        command.args(arguments).output().unwrap()
    }
}

fn release() -> String {
    let name = env::var("TEST_ROCM").expect("run these tests with `cargo xtask test`");
    format!("--rocm={name}")
}

#[track_caller]
fn assert_prints(output: &Output, expected: &str) {
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert_eq!(stdout.trim_end(), expected, "{stderr}");
}

#[test]
fn under_cargo_the_program_has_a_gpu_and_its_build_script_the_releases_comgr() {
    let project = Project::new(&[("build.rs", BUILD_SCRIPT)]);
    let arguments = [&release(), "--", "cargo", "run", "--", "--gpu", "a b"];
    let version = comgr::Comgr::load().unwrap().version();
    let expected = format!(
        r#"({}, {}) ["--gpu", "a b"]"#,
        version.major(),
        version.minor()
    );
    assert_prints(&project.run(project.kfd_sim(), &arguments), &expected);
}

#[test]
fn it_is_a_target_runner() {
    let project = Project::new(&[]);
    let runner = format!(
        r#"--config=target.'cfg(unix)'.runner=["./kfd-sim", "{}"]"#,
        release()
    );
    let output = project.run("cargo", &["run", &runner, "--", "--help"]);
    assert_prints(&output, r#"none ["--help"]"#);
}

#[test]
fn the_exit_status_is_the_programs_and_a_mistake_is_named() {
    let project = Project::new(&[]);
    let run = |arguments: &[&str]| project.run(project.kfd_sim(), arguments);
    assert_eq!(
        run(&[&release(), "sh", "-c", "exit 7"]).status.code(),
        Some(7)
    );
    for (arguments, words) in [
        (
            [&release()[..], "no-such-program"],
            "no program no-such-program",
        ),
        (["--rocm=4", "true"], "choose from"),
        (["--gpu=gfx1", "true"], "gfx90a"),
        (["--allow=races", "true"], "bounds, contract"),
    ] {
        let output = run(&arguments);
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(
            !output.status.success() && stderr.contains(words),
            "{stderr}"
        );
    }
}

#[test]
fn signals_pass_both_ways() {
    let start = |script| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kfd-sim"));
        command.args([&release(), "sh", "-c", script]);
        let mut child = (command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()).unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        // Waiting would close it.
        (child.stdin.take(), child)
    };
    let (_input, mut child) = start("echo; kill -USR1 $$");
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGUSR1));

    let (_input, mut child) = start("trap 'exit 9' TERM; echo; while :; do sleep 0.01; done");
    // SAFETY: the process is our child, and has not been waited for.
    unsafe { libc::kill(child.id() as i32, libc::SIGTERM) };
    assert_eq!(child.wait().unwrap().code(), Some(9));

    // The output ends only with the program, which must not outlive the command.
    let (_input, mut child) = start("echo; read line");
    child.kill().unwrap();
    assert_eq!(child.wait_with_output().unwrap().stdout, b"");
}

/// It frees memory, fills it, ignores the error and succeeds. With an argument, its child does.
const CARELESS: &str = r#"
    type Function = unsafe extern "C" fn(usize, usize, usize, usize) -> i32;
    unsafe extern "C" {
        fn dlopen(path: *const u8, flags: i32) -> *const u8;
        fn dlsym(library: *const u8, name: *const u8) -> Function;
    }
    extern "C" fn keep_last(item: usize, last: &mut usize) -> i32 { *last = item; 0 }
    extern "C" fn keep_first(item: usize, first: &mut usize) -> i32 { *first = item; 1 }
    fn main() {
        if std::env::args().len() > 1 {
            let status = std::process::Command::new(std::env::current_exe().unwrap()).status();
            return assert!(status.unwrap().success());
        }
        let path = std::env::var("HSA_LIBRARY").unwrap() + "\0";
        let call = |name: &str, [a, b, c, d]: [usize; 4]| unsafe {
            dlsym(dlopen(path.as_ptr(), 2), format!("hsa_{name}\0").as_ptr())(a, b, c, d)
        };
        let (mut gpu, mut pool, mut memory) = (0, 0, 0);
        call("init", [0; 4]);
        call("iterate_agents", [keep_last as *const () as _, &raw mut gpu as _, 0, 0]);
        call("amd_agent_iterate_memory_pools", [gpu, keep_first as *const () as _, &raw mut pool as _, 0]);
        call("amd_memory_pool_allocate", [pool, 64, 0, &raw mut memory as _]);
        call("amd_memory_pool_free", [memory, 0, 0, 0]);
        call("amd_memory_fill", [memory, 0, 1, 0]);
        println!("done");
    }"#;

#[test]
fn a_mistake_that_the_program_ignores_fails_the_command() {
    let project = Project::new(&[("main.rs", CARELESS)]);
    let (release, kfd_sim) = (release(), project.kfd_sim());
    let runner = format!(r#"--config=target.'cfg(unix)'.runner=["./kfd-sim", "{release}"]"#);
    for output in [
        project.run(&kfd_sim, &[&release, "cargo", "run"]),
        project.run("cargo", &["run", &runner]),
        project.run(&kfd_sim, &[&release, "target/debug/project", "in a child"]),
    ] {
        assert_prints(&output, "done");
        let stderr = String::from_utf8_lossy(&output.stderr);
        let is_named = stderr.contains("kfd-sim: bounds: ") && stderr.contains("found 1 mistake\n");
        assert!(output.status.code() == Some(1) && is_named, "{stderr}");
    }
    let allowed = [
        &release,
        "--allow",
        "bounds, race:scale<float, 2>",
        "cargo",
        "run",
    ];
    let output = project.run(&kfd_sim, &allowed);
    assert!(output.status.success(), "{output:?}");
}
