//! The command's workers, and the command as a worker.

use std::io::Write;
use std::os::fd::AsRawFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::{Folder, bundled};

/// An `#if` that expands to 2^40 macros, in little memory.
fn endless_source() -> String {
    let doubling = (1..=40).map(|n| format!("#define M{n} M{0} M{0}\n", n - 1));
    format!(
        "#define M0\n{}#if M40 1\n#endif\n",
        String::from_iter(doubling)
    )
}

/// How many processes were given a folder in `tmp` as an argument, as workers are.
fn workers_in(folder: &Folder) -> usize {
    let tmp = folder.path("tmp");
    let processes = fs::read_dir("/proc").unwrap().flatten();
    let lines =
        processes.filter_map(|process| fs::read_to_string(process.path().join("cmdline")).ok());
    lines
        .filter(|line| line.contains(tmp.to_str().unwrap()))
        .count()
}

#[track_caller]
fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60), "waited in vain");
        thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn ctrl_c_leaves_no_process_and_no_file() {
    let folder = Folder::new().with("a.cl", endless_source());
    let mut command = folder.command("build a.cl --target gfx900,gfx906,gfx908 -j2 --no-cache");
    // A shell starts background jobs, perhaps this test, with Ctrl-C ignored.
    // SAFETY: the closure calls only `signal`, which is async-signal-safe.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            Ok(())
        })
    };
    let mut child = command
        .process_group(0)
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    // Both workers are compiling once Comgr has made files in their folders.
    let is_busy = |name: &&String| !folder.list(&format!("tmp/{name}")).is_empty();
    wait_until(|| folder.list("tmp").iter().filter(is_busy).count() == 2);
    let workers = workers_in(&folder);

    // SAFETY: `killpg` takes no pointers, and the group is that of our own unreaped child.
    unsafe { libc::killpg(child.id() as i32, libc::SIGINT) };
    assert_eq!(
        (child.wait().unwrap().signal(), workers),
        (Some(libc::SIGINT), 2)
    );
    wait_until(|| workers_in(&folder) == 0 && folder.list("tmp").is_empty());
    assert_eq!(folder.list("."), ["a.cl", "tmp"]);
}

#[test]
fn an_interrupted_extraction_leaves_only_whole_files() {
    let code = vec![1; 256 << 10];
    let folder = Folder::new().with("lib", bundled(&code).repeat(100));
    // Its listing goes to a pipe that is already full, so it cannot finish before the signal.
    let (_reader, mut writer) = std::io::pipe().unwrap();
    // SAFETY: `fcntl` takes no pointer here, and the descriptor is open.
    let room = unsafe { libc::fcntl(writer.as_raw_fd(), libc::F_GETPIPE_SZ) };
    writer.write_all(&vec![0; room as usize]).unwrap();
    let mut child = folder
        .command("extract lib -o tmp")
        .stdout(writer)
        .spawn()
        .unwrap();
    wait_until(|| !folder.list("tmp").is_empty());

    // SAFETY: `kill` takes no pointers, and the process is our own unreaped child.
    unsafe { libc::kill(child.id() as i32, libc::SIGTERM) };
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
    for name in folder.list("tmp") {
        assert!(
            name.starts_with("lib-") && folder.read(&format!("tmp/{name}")) == code,
            "{name}"
        );
    }
}

#[test]
fn an_endless_build_stops_at_the_time_limit() {
    let folder = Folder::new().with("a.cl", endless_source());
    folder.fail("build a.cl --target gfx900 --time-limit 1", 1, "time limit");
    assert_eq!(workers_in(&folder), 0);
}
