//! Tests that need a process of their own, in which this program plays a role.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use comgr::sys::ComgrEntryPoints;
use comgr::{Action, Cache, DataKind};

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
        "default" => drop(by_default(idle()).executable().unwrap()),
        "exit while building" => {
            thread::spawn(|| by_default(Source::opencl("k.cl", endless())).executable());
            wait_until("compiling", || count(env::temp_dir()) > 0);
        }
        "removed" => {
            fs::remove_file(env::current_exe().unwrap()).unwrap();
            play("default");
        }
        "no worker" => {
            let error = death(by_default(idle()).executable());
            assert!(
                format!("{error:?}").contains("`Comgr::load()?.build(source)`"),
                "{error}"
            );
            here(idle()).executable().unwrap();
        }
        "no room" => no_room(),
        "stopped" => stopped(),
        "fork" => fork(),
        "main" => std::process::exit(7),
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
            let error = by_default(idle()).executable().unwrap_err();
            assert!(matches!(error, Error::Load(_)), "{error}");
            assert!(error.to_string().contains("absent.so"), "{error}");
        }
        "in process" => {
            let build = here(Source::assembly("a.s", "bogus"));
            let error = build.executable().unwrap_err().to_string();
            assert!(error.contains("\na.s:1:1: error"), "{error}");

            let built = here(idle()).preprocessed().unwrap();
            assert!(!built.text().contains("/comgr-"), "{}", built.text());
        }
        "variable" => variable(),
        "descriptors" => descriptors(),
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
    passes(&mut actor("default", temporary));
    assert_eq!(count(temporary), 0);
    wait_until("clear after the shared workers", is_clear);
    passes(&mut actor("exit while building", temporary));
    wait_until("clear after an exit", is_clear);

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

pub fn the_hook_does_nothing_unasked() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path().join("comgr-worker-0");
    fs::create_dir(&folder).unwrap();
    let (version, source) = (env!("CARGO_PKG_VERSION"), env!("COMGR_SOURCE_HASH"));
    let ours = format!("comgr {version} (source {source})");
    for (builder, folder, code) in [
        ("", &*folder, 7),
        ("comgr 0.0.0", &folder, 7),
        (&ours, temporary.path(), 7),
        (&ours, &folder, 0),
    ] {
        let mut actor = actor("main", folder);
        actor
            .env("COMGR_WORKER", builder)
            .arg("--comgr-worker")
            .arg(folder);
        let ended = actor.output().unwrap().status.code();
        assert_eq!(
            (ended, folder.exists()),
            (Some(code), code == 7),
            "{builder}"
        );
    }
}

/// An actor that runs a copy of this program.
fn copied_actor(role: &str, folder: &Path, mode: u32) -> Command {
    let copy = folder.join("a copy");
    // Written by another process, since our threads' children could hold the file open.
    passes(Command::new("cp").args([&env::current_exe().unwrap(), &copy]));
    fs::set_permissions(&copy, fs::Permissions::from_mode(mode)).unwrap();
    let mut command = Command::new(copy);
    command.env(ROLE, role).env("TMPDIR", folder);
    command
}

pub fn a_program_that_was_removed_or_run_by_its_loader_still_builds() {
    let folder = tempfile::tempdir().unwrap();
    passes(&mut copied_actor("removed", folder.path(), 0o700));

    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let line = maps.lines().find(|line| line.contains("/ld-")).unwrap();
    let mut loader = Command::new(&line[line.find('/').unwrap()..]);
    passes(
        loader
            .arg(env::current_exe().unwrap())
            .arg("word")
            .env(ROLE, "default"),
    );
}

pub fn a_program_that_cannot_be_a_worker_is_told_what_to_call() {
    let folder = tempfile::tempdir().unwrap();
    passes(&mut copied_actor("no worker", folder.path(), 0o4700));
    passes(actor("no worker", folder.path()).env("COMGR_WORKER", "another"));
}

pub fn a_temporary_folder_that_is_full_or_missing_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    passes(&mut actor("no room", &folder.path().join("missing")));
}

fn no_room() {
    let error = by_default(idle()).executable().unwrap_err();
    assert!(
        matches!(error, Error::Io { .. }) && error.to_string().ends_with("missing"),
        "{error}"
    );
    fs::create_dir(env::temp_dir()).unwrap();
    by_default(idle()).executable().unwrap();

    let limit = libc::rlimit {
        rlim_cur: 512,
        rlim_max: 512,
    };
    // SAFETY: the limit is live. With the signal ignored, a write past it fails as on a full disk.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        libc::setrlimit(libc::RLIMIT_FSIZE, &limit);
    }
    let error = opencl(&workers(), IDLE).executable().unwrap_err();
    assert!(
        matches!(error, Error::Worker(_) | Error::Build(_)),
        "{error}"
    );
}

pub fn a_forked_child_has_workers_of_its_own() {
    let temporary = tempfile::tempdir().unwrap();
    let mut parent = actor("fork", temporary.path())
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    let _keeps_the_last_child = parent.stdin.take();
    assert!(parent.wait().unwrap().success());
    wait_until("no worker is left", || {
        workers_under(temporary.path()).is_empty()
    });
}

fn fork() {
    let builds = [opencl(&workers(), IDLE), by_default(idle())];
    let build_all = |builds: &[Build]| {
        builds
            .iter()
            .for_each(|build| drop(build.executable().unwrap()));
        workers_under(&env::temp_dir())
    };
    let ours = build_all(&builds);
    // SAFETY: the only other threads are the workers', which are idle.
    let fork = || unsafe { libc::fork() };
    for _sibling in 0..2 {
        if fork() == 0 {
            let all = build_all(&builds);
            assert_eq!(all.len(), 4);
            // No two may share a folder, whose name ends the command line.
            for worker in all.iter().filter(|it| !ours.contains(it)) {
                let line = fs::read_to_string(worker.join("cmdline")).unwrap();
                let folder = line.split_terminator('\0').next_back().unwrap();
                fs::File::create_new(format!("{folder}.seen")).unwrap();
            }
            return;
        }
        let mut status = -1;
        // SAFETY: the status is writable.
        unsafe { libc::wait(&mut status) };
        assert_eq!(status, 0);
        wait_until("only ours are left", || {
            workers_under(&env::temp_dir()) == ours
        });
    }
    assert_eq!(build_all(&builds), ours);

    // This one outlives us, with copies of our pipes.
    if fork() == 0 {
        io::read_to_string(io::stdin()).unwrap();
    }
}

pub fn comgrs_own_cache_neither_grows_nor_hides_a_changed_file() {
    let [temporary, cache] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let mut actor = actor("rebuild", temporary.path());
    actor.env("AMD_COMGR_CACHE_DIR", cache.path());
    passes(actor.env_remove("AMD_COMGR_CACHE"));
    let entries = fs::read_dir(&cache)
        .unwrap()
        .map(|it| it.unwrap().file_name());
    let kept = Vec::from_iter(entries.filter(|name| name != "llvmcache.timestamp"));
    assert!(kept.is_empty(), "{kept:?}");
}

fn rebuild() {
    let script = env::temp_dir().join("symbols.ld");
    let output = |code: &str, value: u8| {
        fs::write(&script, format!("symbol = {value};")).unwrap();
        let build = here(Source::assembly("a.s", ".include \"a.inc\""))
            .header("a.inc", code)
            .option(format!("-Wl,{}", script.display()));
        build.executable().unwrap().into_bytes()
    };
    let first = output("s_nop 1", 1);
    assert!(output("s_nop 1", 1) == first);
    assert!(output("s_nop 2", 1) != first);
    assert!(output("s_nop 1", 2) != first);

    let comgr = Comgr::load().unwrap();
    let mut info = comgr.action_info().unwrap();
    info.set_isa_name("amdgcn-amd-amdhsa--gfx900").unwrap();
    info.set_options(["-w"]).unwrap();
    let [first, second] = ["s_nop 1", "s_nop 2"].map(|code| {
        fs::write(&script, code).unwrap();
        let text = format!(".include {script:?}");
        let source = comgr.named_data(DataKind::Source, "a.s", text).unwrap();
        let objects = info.run(Action::Assemble, &comgr.data_set_of([&source]).unwrap());
        let object = objects.unwrap().get(DataKind::Relocatable, 0).unwrap();
        object.to_vec().unwrap()
    });
    assert!(first != second && info.options().unwrap() == ["-w"]);

    let opencl = "kernel void k(global int *x) { x[get_global_id(0)] = 1; }";
    let hip = "#include <hip/hip_runtime.h>\n__global__ void k(int *x) { x[threadIdx.x] = 1; }";
    for source in [Source::opencl("k.cl", opencl), Source::hip("k.hip", hip)] {
        by_default(source.clone()).executable().unwrap();
        let build = here(source).option("-ffast-math");
        let object = Source::relocatable("k.o", build.relocatable().unwrap().into_bytes());
        for build in [&build, &build, &here(object)] {
            build.executable().unwrap();
        }
    }
}

pub fn the_time_limit_covers_sending() {
    let temporary = tempfile::tempdir().unwrap();
    passes(&mut actor("stopped", temporary.path()));
}

fn stopped() {
    let workers = workers();
    opencl(&workers, IDLE).executable().unwrap();
    let worker = workers_under(&env::temp_dir()).remove(0);
    let id = worker
        .file_name()
        .unwrap()
        .to_str()
        .unwrap()
        .parse()
        .unwrap();
    // SAFETY: the process is our child, and no handler is set. A C program leaves SIGPIPE so.
    unsafe {
        libc::kill(id, libc::SIGSTOP);
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
    }
    let hasty = workers.clone().time_limit(Duration::from_millis(200));
    let error = death(opencl(&hasty, &" ".repeat(4 << 20)).executable());
    assert!(error.is_timeout(), "{error}");
    opencl(&workers, IDLE).executable().unwrap();
}

pub fn standard_input_is_not_the_request_pipe() {
    let workers = workers().time_limit(Duration::from_secs(60));
    opencl(&workers, "#include \"/dev/stdin\"")
        .executable()
        .unwrap();
}

pub fn a_worker_keeps_no_descriptor_of_the_programs_but_can_be_given_one() {
    let temporary = tempfile::tempdir().unwrap();
    passes(&mut actor("descriptors", temporary.path()));
}

fn descriptors() {
    use std::io::{Read, Write};
    use std::os::fd::AsRawFd;

    let workers = workers().count(1);
    let (mut reader, writer) = io::pipe().unwrap();
    // SAFETY: both are open. Without its flag, a child inherits the writer.
    unsafe {
        libc::fcntl(writer.as_raw_fd(), libc::F_SETFD, 0);
        libc::fcntl(reader.as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK);
    }
    opencl(&workers, IDLE).executable().unwrap();
    drop(writer);
    assert_eq!(reader.read(&mut [0]).unwrap(), 0, "the pipe has ended");

    // These are newer than the worker.
    for spelling in ["-include @", "-include@", "--include=@"] {
        let (reader, mut writer) = io::pipe().unwrap();
        writer.write_all(b"#define N 77\n").unwrap();
        drop(writer);
        let header = format!("/dev/fd/{}", reader.as_raw_fd());
        let options = format!("{} -DM={header}", spelling.replace('@', &header));
        let build = opencl(&workers, "N M").options(options.split(' '));
        let built = build.preprocessed().unwrap();
        assert!(
            built.text().contains(&format!("\n77 {header}")),
            "{options}"
        );
    }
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
