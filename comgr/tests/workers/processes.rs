//! Tests that need a process of their own, in which this program plays a role.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, mem, thread};

use comgr::Cache;
use comgr::sys::ComgrEntryPoints;

use super::*;

pub const ROLE: &str = "WORKERS_TEST_ROLE";

pub fn play(role: &str) {
    let cached = |build: Build| {
        build
            .cache(&Cache::new(env::temp_dir()))
            .executable()
            .unwrap()
    };
    match role {
        "busy" => {
            // SAFETY: this sets no handler. A shell starts background jobs with Ctrl-C ignored.
            unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
            drop(opencl(&workers(), &endless()).executable());
        }
        "drop" => drop(opencl(&workers(), IDLE).executable().unwrap()),
        "forget" => {
            let workers = workers();
            opencl(&workers, IDLE).executable().unwrap();
            mem::forget(workers);
        }
        "crash" => drop(death(
            opencl(&workers(), "#pragma clang __debug crash").executable(),
        )),
        "miss" => assert!(!cached(opencl(&workers(), IDLE)).is_cached()),
        "hit" => {
            let build = Build::new(Source::opencl("k.cl", IDLE));
            assert!(cached(build.target("gfx900".parse().unwrap())).is_cached());
            assert!(ComgrEntryPoints::loaded().is_none());
            assert!(
                !fs::read_to_string("/proc/self/maps")
                    .unwrap()
                    .contains("libamd_comgr")
            );
        }
        "no library" => {
            let error = death(opencl(&workers(), IDLE).executable());
            assert!(error.to_string().contains("absent.so"), "{error}");
        }
        "in process" => {
            let source = Source::assembly("a.s", "bogus");
            let build = Build::new(source).target("gfx900".parse().unwrap());
            let error = build.executable().unwrap_err().to_string();
            assert!(error.contains("\na.s:1:1: error"), "{error}");

            let build = Build::new(Source::opencl("k.cl", IDLE));
            let built = build
                .target("gfx900".parse().unwrap())
                .preprocessed()
                .unwrap();
            assert!(!built.text().contains("/comgr-"), "{}", built.text());
        }
        "variable" => variable(),
        "reuse" => reuse(),
        "rebuild" => rebuild(),
        "soak" => soak(),
        _ => panic!("unknown role {role}"),
    }
}

fn actor(role: &str, temporary: &Path) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.env(ROLE, role).env("TMPDIR", temporary);
    command
}

#[track_caller]
fn passes(command: &mut Command) {
    assert!(command.status().unwrap().success(), "{command:?}");
}

#[track_caller]
fn wait_until(what: &str, is_so: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !is_so() {
        assert!(Instant::now() < deadline, "never: {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

fn count(folder: impl AsRef<Path>) -> usize {
    fs::read_dir(folder).map_or(0, Iterator::count)
}

/// The `/proc` folders of the workers whose own folders are in `temporary`.
fn workers_under(temporary: &Path) -> Vec<std::path::PathBuf> {
    let folder = temporary.join("comgr-worker-");
    let is_ours = |line: String| line.contains(folder.to_str().unwrap());
    let all = fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .map(|entry| entry.path());
    all.filter(|process| fs::read_to_string(process.join("cmdline")).is_ok_and(is_ours))
        .collect()
}

pub fn nothing_is_left_however_the_parent_ends() {
    let temporary = tempfile::Builder::new().prefix("é ").tempdir().unwrap();
    let temporary = temporary.path();
    let is_clear = || count(temporary) == 0 && workers_under(temporary).is_empty();

    for role in ["drop", "crash"] {
        passes(&mut actor(role, temporary));
        assert!(is_clear(), "after {role}");
    }
    passes(&mut actor("forget", temporary));
    wait_until("clear after forgetting", is_clear);

    // Ctrl-C signals the whole group.
    for signal in [libc::SIGINT, libc::SIGKILL] {
        let mut parent = actor("busy", temporary).process_group(0).spawn().unwrap();
        let folders = || fs::read_dir(temporary).unwrap().flatten();
        wait_until("compiling", || {
            folders().any(|folder| count(folder.path()) > 0)
        });
        // SAFETY: `killpg` takes no pointers, and the group is that of our own unreaped child.
        unsafe { libc::killpg(parent.id() as i32, signal) };
        assert_eq!(parent.wait().unwrap().signal(), Some(signal));
        wait_until("clear after a signal", is_clear);
    }
}

pub fn a_header_in_the_current_folder_is_not_taken_for_the_base_header() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("opencl-c-base.h"), "#error stray").unwrap();
    passes(actor("drop", folder.path()).current_dir(&folder));
}

pub fn temporary_paths_are_hidden_wherever_llvm_puts_them() {
    let temporary = tempfile::Builder::new().prefix("é ").tempdir().unwrap();
    let mut actor = actor("in process", temporary.path());
    passes(actor.env_remove("TMPDIR").env("TMP", temporary.path()));
}

pub fn an_empty_tmpdir_is_the_current_folder_as_it_is_for_llvm() {
    let folder = tempfile::tempdir().unwrap();
    passes(actor("drop", Path::new("")).current_dir(&folder));
    assert_eq!(count(&folder), 0);
}

pub fn a_worker_that_lost_its_folder_does_not_run_main() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path().join("comgr-worker-0");
    fs::create_dir(&folder).unwrap();
    let mut worker = actor("drop", temporary.path());
    let ended = worker.arg("--comgr-worker").arg(&folder).output().unwrap();
    assert_eq!((ended.status.code(), folder.exists()), (Some(2), true));
}

pub fn comgrs_own_cache_does_not_hide_a_changed_file() {
    let temporary = tempfile::tempdir().unwrap();
    let mut actor = actor("rebuild", temporary.path());
    actor.env("AMD_COMGR_CACHE_DIR", temporary.path());
    passes(actor.env_remove("AMD_COMGR_CACHE"));
}

fn rebuild() {
    let script = env::temp_dir().join("symbols.ld");
    let output = |code: &str, value: u8| {
        fs::write(&script, format!("symbol = {value};")).unwrap();
        let build = Build::new(Source::assembly("a.s", ".include \"a.inc\""))
            .target("gfx900".parse().unwrap())
            .header("a.inc", code)
            .option(format!("-Wl,{}", script.display()));
        build.executable().unwrap().into_bytes()
    };
    let first = output("s_nop 1", 1);
    assert!(output("s_nop 1", 1) == first);
    assert!(output("s_nop 2", 1) != first);
    assert!(output("s_nop 1", 2) != first);
}

/// Workers that send `greeting` as the real ones do, and then read nothing.
fn deaf_workers(folder: &Path, greeting: &str) -> Workers {
    let length = greeting.len();
    let script = format!(
        "#!/bin/sh\nprintf '\\n\\000%s\\n\\{:03o}\\0\\0\\0\\0\\0\\0\\0\\331\\{length:03o}%s' \
         \"${{2##*/}}\" '{greeting}'\nexec sleep 100\n",
        length + 2
    );
    // Written by another process, since our threads' children could hold the file open.
    let mut write = Command::new("sh");
    write.args(["-c", "printf %s \"$0\" >worker && chmod +x worker", &script]);
    passes(write.current_dir(folder));
    Workers::with_program(folder.join("worker")).time_limit(Duration::from_millis(200))
}

pub fn the_time_limit_covers_sending() {
    let folder = tempfile::tempdir().unwrap();
    let (version, source) = (env!("CARGO_PKG_VERSION"), env!("COMGR_SOURCE_HASH"));
    let workers = deaf_workers(folder.path(), &format!("comgr {version} (source {source})"));
    let error = death(opencl(&workers, &" ".repeat(4 << 20)).executable());
    assert!(error.is_timeout(), "{error}");
}

pub fn a_worker_of_another_source_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let greeting = concat!("comgr ", env!("CARGO_PKG_VERSION"));
    let error = death(opencl(&deaf_workers(folder.path(), greeting), IDLE).executable());
    assert!(
        error.to_string().ends_with(&format!("it is {greeting}")),
        "{error}"
    );
}

pub fn standard_input_is_not_the_request_pipe() {
    let workers = workers().time_limit(Duration::from_secs(60));
    opencl(&workers, "#include \"/dev/stdin\"")
        .executable()
        .unwrap();
}

pub fn a_changed_variable_reaches_the_workers() {
    let temporary = tempfile::tempdir().unwrap();
    passes(&mut actor("variable", temporary.path()));
}

fn variable() {
    let build = opencl(&workers(), "#include <a.h>").cache(&Cache::new(env::temp_dir()));
    for name in ["first", "second"] {
        let folder = env::temp_dir().join(name);
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join("a.h"), name).unwrap();
        // SAFETY: the only other threads are the workers', which read no variable.
        unsafe { env::set_var("CPATH", folder) };
        assert!(
            build
                .preprocessed()
                .unwrap()
                .text()
                .contains(&format!("\n{name}"))
        );
    }
}

pub fn only_an_option_that_prints_a_report_ends_a_worker() {
    let temporary = tempfile::tempdir().unwrap();
    passes(&mut actor("reuse", temporary.path()));
}

fn reuse() {
    let build = opencl(&workers().count(1), IDLE);
    let workers_after = |option: &str| {
        build.clone().option(option).bitcode().unwrap();
        workers_under(&env::temp_dir())
    };
    let first = workers_after("-O3");
    assert_eq!(first.len(), 1);
    for option in [
        "--hip-version=6.0.0",
        "-mcode-object-version=4",
        "-Ustats",
        "-isystemdump",
    ] {
        assert_eq!(workers_after(option), first, "{option}");
    }
    assert!(workers_after("-ftime-report").is_empty());
}

pub fn a_hit_does_not_load_comgr() {
    let temporary = tempfile::tempdir().unwrap();
    passes(&mut actor("miss", temporary.path()));
    passes(&mut actor("hit", temporary.path()));

    // Another library has other entries.
    let copy = temporary.path().join("libamd_comgr.so");
    fs::write(&copy, "").unwrap();
    let elsewhere = actor("hit", temporary.path())
        .env("COMGR_LIBRARY", copy)
        .output();
    assert!(!elsewhere.unwrap().status.success());
}

pub fn a_library_that_fails_to_load_is_explained() {
    let temporary = tempfile::tempdir().unwrap();
    let absent = temporary.path().join("absent.so");
    passes(actor("no library", temporary.path()).env("COMGR_LIBRARY", absent));
}

pub fn memory_and_open_files_stay_flat() {
    let temporary = tempfile::tempdir().unwrap();
    passes(&mut actor("soak", temporary.path()));
}

/// Makes `SOAK_BUILDS` builds, with a killing input every 50th.
fn soak() {
    let builds = env::var("SOAK_BUILDS").map_or(100, |count| count.parse().unwrap());
    let workers = workers().count(1);
    let usage = |process: &Path| {
        let pages = fs::read_to_string(process.join("statm")).unwrap();
        let resident: usize = pages.split(' ').nth(1).unwrap().parse().unwrap();
        (resident * 4, count(process.join("fd")))
    };
    let mut first = None;
    for n in 1..=builds {
        let text = format!("kernel void k(global int *x) {{ x[get_global_id(0)] = {n}; }}");
        if n % 50 != 0 {
            opencl(&workers, &text).executable().unwrap();
            continue;
        }
        let [worker] = &workers_under(&env::temp_dir())[..] else {
            panic!("not one worker")
        };
        let now = [usage(Path::new("/proc/self")), usage(worker)];
        let first = *first.get_or_insert(now);
        for ((first_kib, first_files), (kib, files), slack) in
            [(first[0], now[0], 1 << 10), (first[1], now[1], 32 << 10)]
        {
            assert!(
                kib <= first_kib + slack && files == first_files,
                "{first:?} became {now:?}"
            );
        }
        if n == builds && env::var_os("SOAK_BUILDS").is_some() {
            println!("(KiB, files) of this process and its worker: {first:?}, then {now:?}");
        }
        death(
            opencl(&workers, &text)
                .options(["-mllvm", "-no-such"])
                .executable(),
        );
    }
}
