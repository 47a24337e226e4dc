//! Builds in child processes, where a crash or a hang costs only that build.

mod child;
mod pool;
mod protocol;
mod serve;
mod spread;

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use std::{env, thread};

use amdgpu_code_object::TargetId;
use serde::de::DeserializeOwned;

use crate::build::job::{Job, Output};
use child::Child;

use pool::Pool;
use protocol::{Decoded, Failure, Request, Task};

use crate::binding::{Instruction, LlvmOption};
use crate::build::error::{BuildError, Cause, Error, Result, WorkerError};
pub use serve::serve_if_worker;

/// A pool of child processes that run Comgr.
///
/// An input that would [end the process](crate#what-can-end-the-process) ends only a worker, and
/// becomes a [`WorkerError`]. Builds from several threads also run in parallel, which Comgr does
/// not allow within one process.
///
/// Workers start when they are needed, and stay for the next build. They exit and remove their
/// temporary folders when the last clone of the pool is dropped, or when the program ends in any
/// way.
///
/// ```standalone_crate
/// use comgr::{Error, Source, Workers};
///
/// fn main() -> Result<(), Box<dyn std::error::Error>> {
///     comgr::serve_if_worker();
///
///     let build = Workers::new()?
///         .build(Source::opencl("idle.cl", "kernel void idle() {}"))
///         .target("gfx1030".parse()?);
///     let fatal = build.clone().options(["-mllvm", "-no-such-option"]);
///     assert!(matches!(fatal.executable(), Err(Error::Worker(_))));
///     build.executable()?;
///     Ok(())
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Workers {
    program: PathBuf,
    count: usize,
    time_limit: Duration,
    pool: Arc<Pool>,
}

impl Workers {
    /// Makes a pool whose workers are copies of this program. Its `main` must begin with
    /// [`serve_if_worker`].
    ///
    /// # Errors
    ///
    /// - [`Error::Worker`] if the program has not called [`serve_if_worker`].
    /// - [`Error::Io`] if the program's own file cannot be found.
    pub fn new() -> Result<Self> {
        if !serve::is_offered() {
            let message = "to be its own worker, a program must call `comgr::serve_if_worker()` first in `main`";
            return Err(WorkerError::new(Cause::Other(message.into()), String::new()).into());
        }
        let program = env::current_exe().map_err(Error::io("find this program's file"))?;
        Ok(Self::with_program(program))
    }

    /// Makes a pool whose workers run another program: the `comgr` command, or any that calls
    /// [`serve_if_worker`]. That program must be built from the same source of this crate.
    ///
    /// A bare name is looked for in `PATH`. Nothing starts until the first request.
    pub fn with_program(program: impl Into<PathBuf>) -> Self {
        Self {
            program: program.into(),
            count: thread::available_parallelism().map_or(1, NonZero::get),
            time_limit: Duration::from_secs(600),
            pool: Arc::default(),
        }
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
    /// - [`Error::Worker`] if the bytes crash LLVM, the time limit passes, or the worker cannot
    ///   load Comgr.
    /// - [`Error::Io`] if the worker cannot be started.
    /// - The errors of [`Comgr::disassembler`](crate::Comgr::disassembler).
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
    ///   passes, or the worker cannot load Comgr.
    /// - [`Error::InvalidInput`] if `code_object` is empty.
    /// - [`Error::Io`] if the worker cannot be started.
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
        let llvm_options = llvm_options
            .into_iter()
            .map(|o| o.as_str().into())
            .collect();
        let request = Request {
            folder: env::current_dir().ok().map(PathBuf::into_os_string),
            task,
        };
        let mut turn = self.pool.take_turn(self.count, llvm_options);
        let mut child = match turn.child.take() {
            Some(child) => child,
            None => Child::start(&self.program)?,
        };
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
