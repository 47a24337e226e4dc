//! Running a program within a time limit.

use std::fs;
use std::io::Read;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use kfd_sim_rocm::process::cannot_start;

/// What a program printed, on both streams, and why it failed if it did.
#[derive(Debug)]
pub struct Finished {
    pub output: String,
    pub failure: Option<String>,
}

/// Runs a program, and kills it and its descendants if it is still running after `limit`.
pub fn capture(command: &mut Command, limit: Duration) -> Result<Finished> {
    let start = Instant::now();
    capture_until(command, |_, _| {
        (start.elapsed() >= limit).then(|| format!("killed: still running after {limit:?}"))
    })
}

/// Runs a program, and kills it and its descendants once `watch` gives a reason. That gets the
/// process's ID, and what it has printed since the last call.
pub fn capture_until(
    command: &mut Command,
    mut watch: impl FnMut(u32, &str) -> Option<String>,
) -> Result<Finished> {
    // A pipe would be held open by any descendant that outlives the program.
    let log = tempfile::NamedTempFile::new()?;
    let mut reader = log.reopen()?;
    let log = log.into_file();
    command
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log);
    let mut child = command.spawn().with_context(|| cannot_start(command))?;
    let mut output = Vec::new();
    let failure = loop {
        if let Some(status) = child.try_wait()? {
            break (!status.success()).then(|| status.to_string());
        }
        let seen = output.len();
        reader.read_to_end(&mut output)?;
        if let Some(reason) = watch(child.id(), &String::from_utf8_lossy(&output[seen..])) {
            #[cfg(unix)]
            kill_with_descendants(child.id());
            child.kill()?;
            child.wait()?;
            break Some(reason);
        }
        thread::sleep(Duration::from_millis(20));
    };
    reader.read_to_end(&mut output)?;
    Ok(Finished {
        output: String::from_utf8_lossy(&output).into(),
        failure,
    })
}

/// What the process and its descendants have used. Unlike the clock's time, it does not depend on
/// how busy the machine is.
pub fn cpu_time(process: u32) -> Duration {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).unwrap_or_default();
    let fields = stat.rsplit(')').next().unwrap_or_default().split(' ');
    // User and system time, its own and its reaped children's, in hundredths of a second.
    let ticks: u64 = fields.skip(12).take(4).flat_map(str::parse::<u64>).sum();
    Duration::from_millis(10 * ticks) + children(process).into_iter().map(cpu_time).sum()
}

fn children(process: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter();
    let lists = (threads.flatten().flatten())
        .flat_map(|thread| fs::read_to_string(thread.path().join("children")));
    let lists = String::from_iter(lists);
    lists.split_whitespace().flat_map(str::parse).collect()
}

/// A process group would do this in one call, but would keep Ctrl-C from reaching the program.
#[cfg(unix)]
fn kill_with_descendants(process: u32) {
    // SAFETY: sending a signal touches no memory.
    let send = |signal| unsafe { libc::kill(process as libc::pid_t, signal) };
    // Once stopped it starts and reaps no children, so the numbers below stay theirs.
    send(libc::SIGSTOP);
    children(process)
        .into_iter()
        .for_each(kill_with_descendants);
    send(libc::SIGKILL);
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_hung_program_is_killed_with_its_children() {
        let mut shell = Command::new("sh");
        shell.args(["-c", "sleep 600 & echo $!; wait"]);
        let finished = capture(&mut shell, Duration::from_secs(2)).unwrap();
        assert!(finished.failure.unwrap().starts_with("killed"));

        let child: u32 = finished.output.trim().parse().unwrap();
        // A dead process has no command line, even before it is reaped.
        let is_gone = || {
            std::fs::read(format!("/proc/{child}/cmdline"))
                .unwrap_or_default()
                .is_empty()
        };
        let start = Instant::now();
        while !is_gone() {
            assert!(
                start.elapsed() < Duration::from_secs(10),
                "the child lives on"
            );
            thread::sleep(Duration::from_millis(10));
        }
    }
}
