//! One worker process, as its parent sees it.

use std::io::{self, BufRead, BufReader, PipeReader, Read};
use std::path::{self, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;
use std::{env, fs, mem, process, thread};

use serde::de::DeserializeOwned;

use super::protocol::{self, Request};
use super::{program, serve};
use crate::build::error::{Cause, Result, WorkerError};
use crate::build::pipeline::without_temporary_paths;
use crate::build::store::BUILDER;
use crate::build::text::into_text;

/// A worker is replaced after this many, since Comgr's heap grows by a few kilobytes with each
/// build.
const MAX_REQUESTS: usize = 1000;
/// How much is kept of what a worker prints during one request.
const MAX_OUTPUT: usize = 64 << 20;
const CUT_SHORT: &[u8] =
    b"\nwarning: the compiler printed more than 64 MiB, and the rest is left out\n";
const MAX_LINE: u64 = 64 << 10;
const START_LIMIT: Duration = Duration::from_secs(60);

pub(super) struct Child {
    process: process::Child,
    requests: Sender<Request>,
    answers: Receiver<Heard>,
    /// The worker makes this itself, so that it never exists without someone to remove it.
    folder: PathBuf,
    requests_made: usize,
}

/// What a worker printed, and then its answer unless it ended first.
struct Heard {
    printed: Vec<u8>,
    answer: Option<Vec<u8>>,
}

/// The command for a copy of this program that can serve.
pub(super) fn command() -> io::Result<process::Command> {
    // Otherwise a copy whose hook did not serve would start copies without end.
    if env::var_os(protocol::VARIABLE).is_some() {
        return Err(io::Error::other(format!("{} is set", protocol::VARIABLE)));
    }
    program::with_hook((&raw const serve::HOOK).cast())
}

impl Child {
    /// The worker starts while its first request is on its way, so [`ask`](Self::ask) may yet find
    /// that it has not.
    pub(super) fn start() -> Result<Self, WorkerError> {
        Self::spawn().map_err(|error| WorkerError::not_started(&error))
    }

    fn spawn() -> io::Result<Self> {
        let mut command = command()?;
        let folder = path::absolute(env::temp_dir().join(protocol::new_folder_name()))?;
        let (output, writer) = io::pipe()?;
        let (sender, answers) = mpsc::channel();
        let marker = protocol::marker(&folder);
        thread::Builder::new()
            .name("comgr-worker".into())
            .spawn(move || listen(output, &marker, &sender))?;
        // Requests are written on another thread, so that a worker that has stopped reading cannot
        // block its parent past the time limit. A failed write means that the worker has ended,
        // which the listening thread reports.
        let (input, pipe) = io::pipe()?;
        let (requests, unsent) = mpsc::channel();
        thread::Builder::new()
            .name("comgr-requests".into())
            .spawn(move || {
                #[cfg(unix)]
                block_sigpipe();
                unsent.iter().try_for_each(|r| protocol::send(&pipe, &r))
            })?;

        command
            .arg(protocol::FLAG)
            .arg(&folder)
            .env(protocol::VARIABLE, BUILDER)
            .envs([("TMPDIR", &folder), ("TMP", &folder)])
            // Comgr 3's own cache grows with every build, and never saves the compile step.
            .env("AMD_COMGR_CACHE", "0")
            .env_remove("AMD_COMGR_REDIRECT_LOGS")
            .stdin(input)
            .stdout(writer.try_clone()?)
            .stderr(writer);
        Ok(Self {
            process: command.spawn()?,
            requests,
            answers,
            folder,
            requests_made: 0,
        })
    }

    /// Keeps a worker that is alive, and is not yet due to be replaced.
    pub(super) fn if_reusable(mut self) -> Option<Self> {
        (self.is_alive() && self.requests_made < MAX_REQUESTS).then_some(self)
    }

    fn is_alive(&mut self) -> bool {
        matches!(self.process.try_wait(), Ok(None))
    }

    /// Gives its answer and what it printed. After an error, the worker is dead.
    pub(super) fn ask<T: DeserializeOwned>(
        &mut self,
        request: Request,
        limit: Duration,
    ) -> Result<(T, String), WorkerError> {
        self.requests_made += 1;
        let is_last = request.task.is_last();
        let _ = self.requests.send(request);
        if self.requests_made == 1 {
            (self.hear::<()>(START_LIMIT)).map_err(WorkerError::into_not_started)?;
        }
        let (answer, mut printed) = self.hear(limit)?;
        if is_last {
            let rest = self.answers.recv_timeout(limit).map(|heard| heard.printed);
            printed += &self.clean(rest.unwrap_or_default());
            let _ = self.end();
        }
        Ok((answer, printed))
    }

    fn clean(&self, printed: Vec<u8>) -> String {
        without_temporary_paths(&into_text(printed), &self.folder)
    }

    fn hear<T: DeserializeOwned>(&mut self, limit: Duration) -> Result<(T, String), WorkerError> {
        let (heard, timed_out) = match self.answers.recv_timeout(limit) {
            Err(RecvTimeoutError::Timeout) => {
                let _ = self.end();
                // Its pipe closes at once, unless a process that it started holds it open.
                (self.answers.recv_timeout(Duration::from_secs(1)).ok(), true)
            }
            heard => (heard.ok(), false),
        };
        let (printed, answer) = heard.map_or_else(Default::default, |h| (h.printed, h.answer));
        let printed = self.clean(printed);
        let cause = match answer.map(|bytes| rmp_serde::from_slice(&bytes)) {
            _ if timed_out => Cause::TimedOut(limit),
            Some(Ok(answer)) => return Ok((answer, printed)),
            Some(Err(error)) => Cause::Other(format!("the worker's answer is garbled: {error}")),
            None => match self.end() {
                Ok(status) => Cause::Ended(status),
                Err(error) => Cause::Other(format!("the Comgr worker ended: {error}")),
            },
        };
        Err(WorkerError::new(cause, printed))
    }

    fn end(&mut self) -> io::Result<process::ExitStatus> {
        // A program that reaps all its children has freed the ID for another process. The signal
        // does not change the status of one that is already on its way out.
        if self.is_alive() {
            let _ = self.process.kill();
        }
        self.process.wait()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = self.end();
        let _ = fs::remove_dir_all(&self.folder);
    }
}

/// Writing to a worker that has ended would otherwise end a program that does not ignore the signal.
#[cfg(unix)]
fn block_sigpipe() {
    // SAFETY: the set is plain numbers, and only this thread's mask changes.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigemptyset(&mut set);
        libc::sigaddset(&mut set, libc::SIGPIPE);
        libc::pthread_sigmask(libc::SIG_BLOCK, &set, std::ptr::null_mut());
    }
}

/// Splits a worker's output into what it printed and what it answered, until it ends.
fn listen(output: PipeReader, marker: &[u8], heard: &Sender<Heard>) {
    let mut output = BufReader::new(output);
    let (mut printed, mut line) = (Vec::new(), Vec::new());
    while let Ok(1..) = output.by_ref().take(MAX_LINE).read_until(b'\n', &mut line) {
        if line != marker {
            if printed.len() < MAX_OUTPUT {
                printed.extend(&line);
                if printed.len() >= MAX_OUTPUT {
                    printed.extend(CUT_SHORT);
                }
            }
        } else if let Ok(answer) = protocol::receive(&mut output) {
            // The worker puts a line break before the marker.
            printed.pop_if(|last| *last == b'\n');
            let (printed, answer) = (mem::take(&mut printed), Some(answer));
            let _ = heard.send(Heard { printed, answer });
        }
        line.clear();
    }
    let _ = heard.send(Heard {
        printed,
        answer: None,
    });
}
