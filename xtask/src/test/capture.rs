//! Running a program within a time limit.

use std::io::{Read, Seek};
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
    // A pipe would be held open by any descendant that outlives the program.
    let mut log = tempfile::tempfile()?;
    command
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log.try_clone()?);
    let mut child = command.spawn().with_context(|| cannot_start(command))?;
    let start = Instant::now();
    let failure = loop {
        match child.try_wait()? {
            Some(status) => break (!status.success()).then(|| status.to_string()),
            None if start.elapsed() < limit => thread::sleep(Duration::from_millis(10)),
            None => {
                #[cfg(unix)]
                kill_with_descendants(child.id());
                child.kill()?;
                child.wait()?;
                break Some(format!("killed: still running after {limit:?}"));
            }
        }
    };
    let mut output = Vec::new();
    log.rewind()?;
    log.read_to_end(&mut output)?;
    Ok(Finished {
        output: String::from_utf8_lossy(&output).into(),
        failure,
    })
}

/// A process group would do this in one call, but would keep Ctrl-C from reaching the program.
#[cfg(unix)]
fn kill_with_descendants(process: u32) {
    // SAFETY: sending a signal touches no memory.
    let send = |signal| unsafe { libc::kill(process as libc::pid_t, signal) };
    // Once stopped it starts and reaps no children, so the numbers below stay theirs.
    send(libc::SIGSTOP);
    for entry in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
        let status = std::fs::read_to_string(entry.path().join("status")).unwrap_or_default();
        if status.contains(&format!("\nPPid:\t{process}\n"))
            && let Ok(child) = entry.file_name().to_string_lossy().parse()
        {
            kill_with_descendants(child);
        }
    }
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
