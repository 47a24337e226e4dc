//! Builds in child processes, where a crash or a hang costs only that build.

mod child;
mod pool;
mod program;
mod protocol;
mod serve;
mod spread;

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use std::{env, thread};

use amdgpu_code_object::TargetId;
use child::Child;
use comgr_sys::ComgrEntryPoints;
use once_cell::race::OnceBox;
use pool::{Pool, Setup};
pub(super) use program::as_seen_by_worker;
use protocol::{Decoded, Failure, Request, Task};
use serde::de::DeserializeOwned;

use crate::binding::{Instruction, LlvmOption};
use crate::build::error::{BuildError, Error, Result, WorkerError};
use crate::build::job::{Job, Output, environment};

/// A pool of child processes that run Comgr. [`Build::new`](crate::Build::new) uses one that the
/// whole program shares. Make your own to set its size or time limit, or to end its workers early.
///
/// An input that would [end the process](crate#what-can-end-the-process) ends only a worker, and
/// becomes a [`WorkerError`]. Builds from several threads also run in parallel, which Comgr does
/// not allow within one process.
///
/// A worker is a copy of this program, which serves from a start-up hook and never reaches `main`.
/// Workers start when they are needed, and stay for the next build. They exit when the last clone
/// of the pool is dropped, or when the program ends in any way. After a `fork`, the child starts
/// workers of its own.
///
/// ```
/// use std::time::Duration;
///
/// use comgr::{Error, Source, Workers};
///
/// let workers = Workers::new()?.count(2).time_limit(Duration::from_secs(60));
/// let build = workers
///     .build(Source::opencl("idle.cl", "kernel void idle() {}"))
///     .target("gfx1030".parse()?);
/// let fatal = build.clone().options(["-mllvm", "-no-such-option"]);
/// assert!(matches!(fatal.executable(), Err(Error::Worker(_))));
/// build.executable()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Workers {
    count: usize,
    time_limit: Duration,
    pool: Arc<Pool>,
}

impl Workers {
    /// Makes a pool. Nothing starts until the first request.
    ///
    /// # Errors
    ///
    /// [`Error::Worker`] if this program cannot be its own worker, as when it is set-user-ID.
    pub fn new() -> Result<Self> {
        child::command().map_err(|error| WorkerError::not_started(&error))?;
        Ok(Self::unchecked())
    }

    fn unchecked() -> Self {
        Self {
            count: thread::available_parallelism().map_or(1, NonZero::get),
            time_limit: Duration::from_secs(600),
            pool: Arc::default(),
        }
    }

    /// The pool of [`Build::new`](crate::Build::new). It takes no lock, so it is safe after a `fork`.
    pub(super) fn shared() -> &'static Self {
        static SHARED: OnceBox<Workers> = OnceBox::new();
        SHARED.get_or_init(|| Box::new(Self::unchecked()))
    }

    /// Sets how many workers may run at once, at least one. The default is one for each CPU.
    #[must_use]
    pub fn count(mut self, count: usize) -> Self {
        self.count = count.max(1);
        self
    }

    /// Sets how long a worker may take to receive and answer a request.
    ///
    /// The default is ten minutes.
    #[must_use]
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.time_limit = limit;
        self
    }

    /// Disassembles all of `code` in a worker. Its first byte is at `address`.
    ///
    /// # Errors
    ///
    /// - [`Error::Worker`] if the bytes crash LLVM, the time limit passes, or no worker can start.
    /// - The errors of [`Comgr::load`](crate::Comgr::load) and
    ///   [`Comgr::disassembler`](crate::Comgr::disassembler).
    pub fn disassemble(
        &self,
        target: &TargetId,
        code: &[u8],
        address: u64,
    ) -> Result<Vec<Instruction>> {
        let task = Task::Disassemble {
            target: target.clone(),
            code: code.into(),
            address,
        };
        let (decoded, _): (Vec<Decoded>, _) = self.ask(task)?;
        Ok(decoded.into_iter().map(Instruction::from).collect())
    }

    /// Maps instruction addresses of a code object to functions and source lines in a worker, as
    /// [`Symbolizer::code`](crate::Symbolizer::code) does.
    ///
    /// # Errors
    ///
    /// - [`Error::Worker`] if Comgr cannot read the object or its debug information, the time limit
    ///   passes, or no worker can start.
    /// - [`Error::InvalidInput`] if `code_object` is empty.
    /// - The errors of [`Comgr::load`](crate::Comgr::load).
    pub fn symbolize(&self, code_object: &[u8], addresses: &[u64]) -> Result<Vec<String>> {
        let (object, addresses) = (code_object.into(), addresses.into());
        Ok(self.ask(Task::Symbolize { object, addresses })?.0)
    }

    pub(crate) fn run(&self, job: Job) -> Result<Output> {
        spread::run(job, self.count, |job| self.run_whole(job))
    }

    fn run_whole(&self, job: Job) -> Result<Output> {
        let (mut output, printed): (Output, _) = self.ask(Task::Build(job))?;
        output.log += &printed;
        Ok(output)
    }

    /// Gives a worker's answer, and what it printed meanwhile.
    fn ask<T: DeserializeOwned>(&self, task: Task) -> Result<(T, String)> {
        let llvm_options = match &task {
            Task::Build(job) => LlvmOption::among(&job.options),
            Task::Disassemble { .. } | Task::Symbolize { .. } => Vec::new(),
        };
        let library = first_candidate();
        let setup = Setup {
            llvm_options: llvm_options.iter().map(|o| o.as_str().into()).collect(),
            variables: environment::variables(),
            library: library.clone(),
            temporary_folder: env::temp_dir(),
        };
        let request = Request {
            folder: env::current_dir().ok().map(PathBuf::into_os_string),
            library: library.map(PathBuf::into_os_string),
            task,
        };
        let mut turn = self.pool.take_turn(self.count, setup);
        let mut child = turn.child.take().map_or_else(Child::start, Ok)?;
        let (answer, printed) = child.ask::<Result<T, Failure>>(request, self.time_limit)?;
        turn.child = Some(child);
        match answer.map_err(Error::from) {
            Ok(answer) => Ok((answer, printed)),
            // LLVM prints the details of an error in inline assembly, rather than log them.
            Err(Error::Build(error)) => {
                Err(BuildError::new(error.stage(), format!("{}{printed}", error.log())).into())
            }
            Err(other) => Err(other),
        }
    }
}

/// The Comgr that this process has, such as PyTorch's, or else the first that it would try.
fn first_candidate() -> Option<PathBuf> {
    match ComgrEntryPoints::loaded() {
        Some(loaded) => loaded.path().map(Into::into),
        None => ComgrEntryPoints::candidates().into_iter().next(),
    }
}
