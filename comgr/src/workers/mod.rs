//! Builds in child processes, where a crash or a hang costs only that build.

mod child;
mod error;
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

use crate::build::Runner;
use crate::job::{Job, Output};
use crate::{Build, BuildError, Error, Instruction, Result, Source, llvm_options};
use child::Child;
pub use error::WorkerError;
use pool::Pool;
use protocol::{Decoded, Failure, Request, Task};
pub use serve::serve_if_worker;

/// A pool of child processes that run Comgr.
///
/// An input that would [end the process](crate#what-can-end-the-process) ends only a worker, and
/// becomes a [`WorkerError`]. Builds from several threads also run side by side, which Comgr does
/// not allow within one process.
///
/// Workers start when they are needed, and stay for the next build. They end, and their temporary
/// folders go, when the last clone of the pool is dropped or the program ends in any way.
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
    /// Workers that are copies of this program, whose `main` must begin with
    /// [`serve_if_worker`].
    pub fn new() -> Result<Self> {
        if !serve::is_offered() {
            return Err(Error::invalid(
                "to be its own worker, a program must call `comgr::serve_if_worker()` first in `main`",
            ));
        }
        let program = env::current_exe().map_err(Error::io("find this program's file"))?;
        Ok(Self::with_program(program))
    }

    /// Workers that run another program: the `comgr` command, or one that calls
    /// [`serve_if_worker`], built from the same source of this crate.
    ///
    /// A bare name is looked for in `PATH`.
    pub fn with_program(program: impl Into<PathBuf>) -> Self {
        Self {
            program: program.into(),
            count: thread::available_parallelism().map_or(1, NonZero::get),
            time_limit: Duration::from_secs(600),
            pool: Arc::default(),
        }
    }

    /// Sets how many may work at once, at least one. The default is one for each processor.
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

    /// Starts a build that runs in these workers. Its sources are compiled side by side.
    pub fn build(&self, source: Source) -> Build {
        Build::on(Runner::Workers(self.clone()), source)
    }

    /// Has a worker decode all of `code`, whose first byte is at `address`.
    pub fn disassemble(
        &self,
        target: &TargetId,
        code: &[u8],
        address: u64,
    ) -> Result<Vec<Instruction>> {
        let task = Task::Disassemble {
            target: target.to_string(),
            code: code.into(),
            address,
        };
        let (decoded, _): (Vec<Decoded>, _) = self.ask(task)?;
        Ok(decoded.into_iter().map(Instruction::from).collect())
    }

    /// Has a worker describe addresses of a code object's instructions, as
    /// [`Symbolizer::code`](crate::Symbolizer::code) does.
    ///
    /// # Errors
    ///
    /// [`Error::Worker`], if Comgr cannot read the object or its debug information.
    pub fn symbolize(&self, code_object: &[u8], addresses: &[u64]) -> Result<Vec<String>> {
        let (object, addresses) = (code_object.into(), addresses.into());
        Ok(self.ask(Task::Symbolize { object, addresses })?.0)
    }

    fn run_whole(&self, job: Job) -> Result<Output> {
        let (mut output, printed): (Output, _) = self.ask(Task::Build(job))?;
        output.log += &printed;
        Ok(output)
    }

    /// Gives a worker's answer, and what it printed meanwhile.
    fn ask<T: DeserializeOwned>(&self, task: Task) -> Result<(T, String)> {
        let llvm_options = match &task {
            Task::Build(job) => llvm_options::among(&job.options),
            Task::Disassemble { .. } | Task::Symbolize { .. } => Vec::new(),
        };
        let llvm_options = llvm_options.into_iter().map(String::from).collect();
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
