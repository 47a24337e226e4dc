//! Runs the program as a child, so as to fail if it or any of its own children made a mistake.

use std::fs::File;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{self, Command, ExitCode, ExitStatus};
use std::{io, mem, ptr};

use anyhow::{Context, Result, ensure};
use kfd_sim_control::abi::{TALLY_FILE, TALLY_VARIABLE};
use kfd_sim_rocm::process::cannot_start;

use crate::preload;

pub fn run(mut command: Command) -> Result<ExitCode> {
    // SAFETY: the name is a C string.
    let fd = unsafe { libc::memfd_create(TALLY_FILE.as_ptr(), libc::MFD_CLOEXEC) };
    ensure!(fd >= 0, io::Error::last_os_error());
    // SAFETY: the descriptor is new, so nothing else owns it.
    let tally = unsafe { File::from_raw_fd(fd) };
    let path = format!("/proc/{}/fd/{}", process::id(), tally.as_raw_fd());
    preload::append(&mut command, TALLY_VARIABLE, path);

    let status = stand_in_for(&mut command).with_context(|| cannot_start(&command))?;
    if let Some(signal) = status.signal() {
        die_of(signal);
    }
    let mistakes = tally.metadata()?.len();
    ensure!(
        mistakes == 0 || !status.success(),
        "the program succeeded, but the checks found {mistakes} mistake{}",
        if mistakes == 1 { "" } else { "s" }
    );
    Ok(ExitCode::from(status.code().unwrap_or(1) as u8))
}

/// Waits for the program, and passes it the signals that other processes send this one. Those from
/// the terminal reach it by themselves.
fn stand_in_for(command: &mut Command) -> io::Result<ExitStatus> {
    let parent = process::id();
    // SAFETY: zeroes are valid for these types, and the child makes only system calls.
    unsafe {
        let (mut passed, mut before, mut info) = mem::zeroed();
        libc::sigfillset(&mut passed);
        for stop in [libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU] {
            libc::sigdelset(&mut passed, stop);
        }
        libc::sigprocmask(libc::SIG_BLOCK, &passed, &mut before);
        let on_child = libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        command.pre_exec(move || {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            if libc::getppid() as u32 != parent {
                libc::raise(libc::SIGKILL);
            }
            libc::signal(libc::SIGCHLD, on_child);
            libc::sigprocmask(libc::SIG_SETMASK, &before, ptr::null_mut());
            Ok(())
        });
        let mut child = command.spawn()?;
        // Whoever is at their other ends must see the program close them.
        libc::close(libc::STDIN_FILENO);
        libc::close(libc::STDOUT_FILENO);
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            let (signal, id) = (libc::sigwaitinfo(&passed, &mut info), child.id() as i32);
            if signal > 0 && info.si_code <= libc::SI_USER && info.si_pid() != id {
                libc::kill(id, signal);
            }
        }
    }
}

fn die_of(signal: i32) {
    // SAFETY: zeroes are an empty set of signals.
    unsafe {
        // The program's core file is the one to keep.
        libc::prctl(libc::PR_SET_DUMPABLE, 0);
        libc::signal(signal, libc::SIG_DFL);
        let mut only = mem::zeroed();
        libc::sigaddset(&mut only, signal);
        libc::sigprocmask(libc::SIG_UNBLOCK, &only, ptr::null_mut());
        libc::raise(signal);
    }
}
