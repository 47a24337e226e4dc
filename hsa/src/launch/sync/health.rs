//! Failures, and whether the program has heard of them.

use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use super::worker::is_background;
use crate::binding::Runtime;
use crate::common::lock;
use crate::launch::error::fault::Fault;
use crate::launch::error::{Error, Result};

/// An error that is printed unless a call returns it.
#[derive(Debug)]
pub(crate) struct Notice {
    message: String,
    heard: AtomicBool,
}

impl Notice {
    /// Notes that the caller returns the error. On our own threads, nobody would see that.
    pub(crate) fn hear(&self) {
        self.heard.fetch_or(!is_background(), Ordering::Relaxed);
    }

    /// Notes that the error is reported another way.
    pub(crate) fn dismiss(&self) {
        self.heard.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_heard(&self) -> bool {
        self.heard.load(Ordering::Relaxed)
    }

    pub(crate) fn print_if_unheard(&self) {
        if !self.heard.swap(true, Ordering::Relaxed) {
            print_error(&self.message);
        }
    }
}

/// Prints an error that nobody can be handed.
pub(crate) fn print_error(error: impl Display) {
    let _ = writeln!(std::io::stderr(), "hsa: {error}");
}

/// A fault, shared by all the work that it ends. Turning it into an [`Error`] hears it.
#[derive(Clone, Debug)]
pub(crate) struct Failure(Arc<(Fault, Arc<Notice>)>);

impl Failure {
    pub(crate) fn notice(&self) -> &Notice {
        &self.0.1
    }
}

impl From<Failure> for Error {
    #[cold]
    fn from(failure: Failure) -> Self {
        failure.notice().hear();
        Self::Fault(failure.0.0.clone())
    }
}

/// How work ends.
pub(crate) type Outcome = Result<(), Failure>;

/// How far work has come: `None` while it is unfinished.
pub(crate) type Progress = Option<Outcome>;

#[derive(Default)]
pub(crate) struct Health {
    /// The fault after which the driver runs none of the process's queues.
    fatal: OnceLock<Failure>,
    unheard: Mutex<Vec<Arc<Notice>>>,
}

impl Health {
    /// Fails if a fork or a fault means that no new GPU work may start.
    #[inline]
    pub(crate) fn check(&self) -> Result<()> {
        check_not_forked()?;
        self.fatal
            .get()
            .map_or(Ok(()), |fatal| Err(fatal.clone().into()))
    }

    /// The progress of work that has not succeeded, and has this failure of its own, if any. A fatal
    /// fault comes first: a queue can report one too, but without the address.
    pub(crate) fn unfinished(&self, own: Option<&Failure>) -> Progress {
        self.fatal.get().or(own).cloned().map(Err)
    }

    /// Whether memory that the GPU has finished with may be reused.
    pub(crate) fn may_free(&self) -> bool {
        !Runtime::is_forked() && self.fatal.get().is_none()
    }

    pub(crate) fn notice(&self, error: &impl Display) -> Arc<Notice> {
        let (message, heard) = (error.to_string(), AtomicBool::new(false));
        let (notice, mut unheard) = (Arc::new(Notice { message, heard }), lock(&self.unheard));
        // No call can return one that only this list still holds.
        let ended = Vec::from_iter(
            unheard.extract_if(.., |it| it.is_heard() || Arc::strong_count(it) == 1),
        );
        unheard.push(Arc::clone(&notice));
        drop(unheard);
        ended.iter().for_each(|it| it.print_if_unheard());
        notice
    }

    pub(crate) fn failure(&self, fault: Fault) -> Failure {
        let notice = self.notice(&fault);
        Failure(Arc::new((fault, notice)))
    }

    /// Records a fault that ends all the process's GPU work. The first one stays.
    pub(super) fn poison(&self, fault: Fault) -> &Failure {
        self.fatal.get_or_init(|| self.failure(fault))
    }

    pub(crate) fn print_unheard(&self) {
        let unheard = std::mem::take(&mut *lock(&self.unheard));
        unheard.iter().for_each(|it| it.print_if_unheard());
    }
}

/// A child has none of the GPU's mappings, and its copies of our locks may be held for ever.
#[inline]
pub(crate) fn check_not_forked() -> Result<()> {
    if Runtime::is_forked() {
        return Err(Error::Forked);
    }
    Ok(())
}
