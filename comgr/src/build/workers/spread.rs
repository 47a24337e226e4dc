//! Spreads the sources of one build over the workers.

use std::collections::BTreeMap;
use std::iter;
use std::panic::resume_unwind;
use std::sync::Mutex;
use std::thread::{self, ScopedJoinHandle};

use crate::build::error::{BuildError, Error, Result};
use crate::build::job::{Content, Emit, Input, Job, Output};

/// Runs a job in up to `count` parts at once.
pub(super) fn run(
    mut job: Job,
    count: usize,
    run_whole: impl Fn(Job) -> Result<Output> + Sync,
) -> Result<Output> {
    let sources = job.inputs.iter().filter(|input| input.needs_compiling());
    if sources.count() < 2 || count < 2 || job.emit == Emit::Preprocessed {
        return run_whole(job);
    }
    let mut whole = Output::default();
    let mut absorb = |output: Result<Output>| match output {
        Ok(output) => {
            whole.log += &output.log;
            whole.reads.merge(output.reads);
            whole.lowered_names.extend(output.lowered_names);
            Ok(output.bytes)
        }
        Err(Error::Build(error)) => {
            Err(BuildError::new(error.stage(), whole.log.clone() + error.log()).into())
        }
        Err(other) => Err::<_, Error>(other),
    };
    for (index, compiled) in compile_each(&job, count, &run_whole) {
        job.inputs[index].content = Content::Compiled(absorb(compiled)?);
    }
    let bytes = absorb(run_whole(job))?;
    Ok(Output { bytes, ..whole })
}

/// The bitcode of each source that needs compiling, in order, by its index among the inputs.
fn compile_each(
    job: &Job,
    count: usize,
    run_whole: &(impl Fn(Job) -> Result<Output> + Sync),
) -> BTreeMap<usize, Result<Output>> {
    let sources = job.inputs.iter().enumerate();
    let waiting = Mutex::new(sources.filter(|(_, input)| input.needs_compiling()));
    let next = || waiting.lock().ok()?.next();
    let compile = |(index, input): (usize, &Input)| {
        let part = Job {
            inputs: vec![input.clone()],
            headers: job.headers.clone(),
            target: job.target.clone(),
            options: job.options.clone(),
            emit: Emit::Bitcode,
            store: job.store.clone(),
            ..*job
        };
        (index, run_whole(part))
    };
    let work = || iter::from_fn(next).map(compile).collect::<Vec<_>>();
    thread::scope(|scope| {
        // This thread works too, so a failure to start the others costs only speed.
        let others: Vec<_> = (1..count.min(job.inputs.len()))
            .flat_map(|_| thread::Builder::new().spawn_scoped(scope, work))
            .collect();
        let theirs = others.into_iter().map(ScopedJoinHandle::join);
        let theirs = theirs.flat_map(|done| done.unwrap_or_else(|panic| resume_unwind(panic)));
        work().into_iter().chain(theirs).collect()
    })
}
