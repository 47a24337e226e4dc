//! How a worker fails.

use std::fmt;
use std::process::ExitStatus;
use std::time::Duration;

use crate::build::text::on_new_line;

/// The error of a worker that ended, ran out of time, or could not start. The pool is still usable.
#[derive(Clone, thiserror::Error)]
#[error("{cause}{}", on_new_line(output))]
pub struct WorkerError {
    cause: Cause,
    output: String,
}

#[derive(Clone, Debug)]
pub(crate) enum Cause {
    Ended(ExitStatus),
    TimedOut(Duration),
    NotStarted(String),
    Other(String),
}

impl WorkerError {
    pub(crate) fn new(cause: Cause, mut output: String) -> Self {
        let end = (0..=64 << 10).rfind(|&at| output.is_char_boundary(at));
        output.truncate(end.unwrap_or(0));
        Self { cause, output }
    }

    pub(crate) fn not_started(why: &impl fmt::Display) -> Self {
        Self::new(Cause::NotStarted(why.to_string()), String::new())
    }

    pub(crate) fn into_not_started(self) -> Self {
        Self::new(Cause::NotStarted(self.cause.to_string()), self.output)
    }

    /// The exit code or signal with which the worker ended, if it ended by itself.
    pub fn exit_status(&self) -> Option<ExitStatus> {
        match self.cause {
            Cause::Ended(status) => Some(status),
            _ => None,
        }
    }

    /// Whether the worker was stopped at the time limit.
    pub fn is_timeout(&self) -> bool {
        matches!(self.cause, Cause::TimedOut(_))
    }

    /// The first 64 KiB that it printed during the request, to standard error or output.
    pub fn output(&self) -> &str {
        &self.output
    }
}

impl fmt::Debug for WorkerError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ended(status) => write!(f, "the Comgr worker ended ({status})"),
            Self::TimedOut(limit) => {
                write!(f, "the Comgr worker passed its time limit of {limit:?}")
            }
            Self::NotStarted(why) => write!(
                f,
                "no worker process can start: {why}; \
                 `Comgr::load()?.build(source)` builds in this process instead"
            ),
            Self::Other(message) => f.write_str(message),
        }
    }
}
