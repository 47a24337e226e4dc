//! One worker process, as its parent sees it.

use std::io::{self, BufRead, BufReader, PipeReader, Read};
use std::path::{self, Path, PathBuf};
use std::process::{self, Command};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;
use std::{env, fs, mem, thread};

use comgr_sys::ComgrEntryPoints;
use serde::de::DeserializeOwned;

use super::protocol::{self, Request};
use crate::build::error::{Cause, Error, Result, WorkerError};
use crate::build::job::environment::{self, Variables};
use crate::build::pipeline::without_temporary_paths;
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
    variables: Variables,
}

/// What a worker printed, and then its answer unless it ended first.
struct Heard {
    printed: Vec<u8>,
    answer: Option<Vec<u8>>,
}

impl Child {
    pub(super) fn start(program: &Path) -> Result<Self> {
        let failed = Error::io(format!("start the worker {}", program.display()));
        let mut child = Self::spawn(program).map_err(failed)?;
        let fault = match child.hear::<String>(START_LIMIT) {
            Ok((greeting, _)) if greeting == protocol::GREETING => return Ok(child),
            Ok((greeting, _)) => format!("it is {greeting}"),
            Err(error) => error.to_string(),
        };
        let (program, ours) = (program.display(), protocol::GREETING);
        let message = format!("{program} did not start as a worker for {ours}: {fault}");
        Err(WorkerError::new(Cause::Other(message), String::new()).into())
    }

    fn spawn(program: &Path) -> io::Result<Self> {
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
            .spawn(move || unsent.iter().try_for_each(|r| protocol::send(&pipe, &r)))?;

        let mut command = Command::new(program);
        command
            .arg(protocol::FLAG)
            .arg(&folder)
            .envs([("TMPDIR", &folder), ("TMP", &folder)])
            // Comgr 3's own cache grows with every build, and never saves the compile step.
            .env("AMD_COMGR_CACHE", "0")
            .env_remove("AMD_COMGR_REDIRECT_LOGS")
            .stdin(input)
            .stdout(writer.try_clone()?)
            .stderr(writer);
        if let Some(library) = ComgrEntryPoints::loaded().and_then(ComgrEntryPoints::path) {
            command.env("COMGR_LIBRARY", library);
        }
        // Ctrl-C then ends only the parent, and the worker lives to clean up after itself.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        Ok(Self {
            variables: environment::variables(),
            process: command.spawn()?,
            requests,
            answers,
            folder,
            requests_made: 0,
        })
    }

    /// Keeps a worker that is alive, is not yet due to be replaced, and has our current environment
    /// variables.
    pub(super) fn if_reusable(mut self) -> Option<Self> {
        let is_alive = matches!(self.process.try_wait(), Ok(None));
        let is_current = self.variables == environment::variables();
        (is_alive && is_current && self.requests_made < MAX_REQUESTS).then_some(self)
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
                let _ = self.process.kill();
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
        // This does not change the status of a process that is already on its way out.
        let _ = self.process.kill();
        self.process.wait()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = self.end();
        let _ = fs::remove_dir_all(&self.folder);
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
