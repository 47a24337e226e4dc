//! What a program and its workers say to each other.
//!
//! A message is its length and then MessagePack. Requests go to the worker's standard input.
//! Answers share one pipe with whatever LLVM prints, so each follows a marker: the random name of
//! the worker's temporary folder.

use std::ffi::OsString;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::path::Path;
use std::process;
use std::time::Instant;

use amdgpu_code_object::TargetId;
use serde::{Deserialize, Serialize};

use crate::binding::{ArgumentError, Comgr, Instruction, Version};
use crate::build::error::{BuildError, Cause, Error, InputError, Stage, WorkerError};
use crate::build::job::{Job, target_name};

/// Makes a process a worker, if it holds this crate's [`BUILDER`](crate::build::store::BUILDER) and
/// `TMPDIR` is a worker's folder. A worker's first message is empty, and tells that it has started.
pub(super) const VARIABLE: &str = "COMGR_WORKER";

/// A worker's argument, followed by its folder. It tells people what the process is.
pub(super) const FLAG: &str = "--comgr-worker";

#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    /// Where relative paths start.
    pub(super) folder: Option<OsString>,
    /// The Comgr to try first.
    pub(super) library: Option<OsString>,
    pub(super) task: Task,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Task {
    Build(Job),
    Disassemble {
        #[serde(with = "target_name")]
        target: TargetId,
        #[serde(with = "serde_bytes")]
        code: Vec<u8>,
        address: u64,
    },
    Symbolize {
        #[serde(with = "serde_bytes")]
        object: Vec<u8>,
        addresses: Vec<u64>,
    },
}

impl Task {
    /// Whether the worker must exit after this task, because an option asks for a report. LLVM
    /// flushes its standard output and prints its last timers only at exit. They would otherwise
    /// turn up in a later build's log.
    pub(super) fn is_last(&self) -> bool {
        let Self::Build(job) = self else { return false };
        let prints = |option: &String| {
            option.starts_with('-')
                && !NEVER_PRINT.iter().any(|start| option.starts_with(start))
                && REPORT_WORDS.iter().any(|word| option.contains(word))
        };
        job.options.iter().any(prints)
    }
}

/// An option that contains one of these may make LLVM print a report.
const REPORT_WORDS: [&str; 7] = [
    "dump",
    "print-",
    "-report",
    "-help",
    "-version",
    "stats",
    "time-passes",
];

/// These options print nothing, though their names or values may contain such a word.
const NEVER_PRINT: [&str; 8] = [
    "-D",
    "-U",
    "-I",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-mcode",
    "--hip-version",
];

const FOLDER_PREFIX: &str = "comgr-worker-";

/// A name for a worker's temporary folder that no one can guess.
pub(super) fn new_folder_name() -> String {
    // Processes that were forked from one have the same random state.
    let number = RandomState::new().hash_one((process::id(), Instant::now()));
    format!("{FOLDER_PREFIX}{number:016x}")
}

pub(super) fn is_worker_folder(folder: &Path) -> bool {
    let name = folder.file_name().and_then(|name| name.to_str());
    name.is_some_and(|name| name.starts_with(FOLDER_PREFIX))
}

/// The line before each answer.
pub(super) fn marker(folder: &Path) -> Vec<u8> {
    let name = folder.file_name().unwrap_or_default();
    [b"\0", name.as_encoded_bytes(), b"\n"].concat()
}

pub(super) fn send(mut to: impl Write, message: &impl Serialize) -> io::Result<()> {
    let bytes = rmp_serde::to_vec(message).map_err(io::Error::other)?;
    to.write_all(&(bytes.len() as u64).to_le_bytes())?;
    to.write_all(&bytes)?;
    to.flush()
}

pub(super) fn receive(mut from: impl Read) -> io::Result<Vec<u8>> {
    let (mut length, mut bytes) = ([0; 8], Vec::new());
    from.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    if from.take(length).read_to_end(&mut bytes)? as u64 == length {
        Ok(bytes)
    } else {
        Err(io::ErrorKind::UnexpectedEof.into())
    }
}

// The binding's types are free of serde, so these stand in for them.

#[derive(Serialize, Deserialize)]
pub(super) struct Decoded(u64, usize, String, Option<u64>);

impl From<Instruction> for Decoded {
    fn from(each: Instruction) -> Self {
        Self(
            each.address(),
            each.size(),
            each.text().into(),
            each.branch_target(),
        )
    }
}

impl From<Decoded> for Instruction {
    fn from(Decoded(address, size, text, branch_target): Decoded) -> Self {
        Self::new(address, size, text, branch_target)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) enum Failure {
    Build(Stage, String),
    UnknownTarget(String, Vec<String>),
    Unsupported(String, usize, usize),
    InvalidInput(InputError),
    Nul(String),
    Empty,
    UnknownFeature(String),
    NoDisassembler(String),
    Io(String, Option<i32>, String),
    Load(String),
    Other(String),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Build(error) => Self::Build(error.stage(), error.log().into()),
            Error::UnknownTarget { target, nearest } => Self::UnknownTarget(target, nearest),
            Error::Unsupported { what, version } => {
                Self::Unsupported(what, version.major(), version.minor())
            }
            Error::InvalidInput(InputError::Argument(error)) => match error {
                ArgumentError::Nul { text } => Self::Nul(text),
                ArgumentError::Empty => Self::Empty,
                ArgumentError::UnknownFeature { target } => Self::UnknownFeature(target),
                ArgumentError::NoDisassembler { isa_name } => Self::NoDisassembler(isa_name),
                other => Self::Other(other.to_string()),
            },
            Error::InvalidInput(error) => Self::InvalidInput(error),
            Error::Io { operation, source } => {
                Self::Io(operation, source.raw_os_error(), source.to_string())
            }
            other => Self::Other(format!("{other:?}")),
        }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let other = |message| WorkerError::new(Cause::Other(message), String::new()).into();
        match failure {
            Failure::Build(stage, log) => BuildError::new(stage, log).into(),
            Failure::UnknownTarget(target, nearest) => Self::UnknownTarget { target, nearest },
            Failure::Unsupported(what, major, minor) => Self::Unsupported {
                what,
                version: Version::new(major, minor),
            },
            Failure::InvalidInput(error) => error.into(),
            Failure::Nul(text) => ArgumentError::Nul { text }.into(),
            Failure::Empty => ArgumentError::Empty.into(),
            Failure::UnknownFeature(target) => ArgumentError::UnknownFeature { target }.into(),
            Failure::NoDisassembler(isa_name) => ArgumentError::NoDisassembler { isa_name }.into(),
            Failure::Io(operation, code, message) => Self::Io {
                operation,
                source: code
                    .map_or_else(|| io::Error::other(message), io::Error::from_raw_os_error),
            },
            // The search fails here too, and gives its error with each place that it tried.
            Failure::Load(message) => Comgr::load().map_or_else(Self::from, |_| other(message)),
            Failure::Other(message) => other(message),
        }
    }
}
