//! The one owner of this layer's state, which starts when the layer is first used.
//!
//! # Locks
//!
//! A thread takes locks only in this order, and may skip any:
//!
//! 1. *Turns*, which guard no data but let one submitter at a time go on: a queue's printf buffers, the
//!    ring pool's turn, a ring's turn. Only these are held across a wait.
//! 2. The ring pool's list.
//! 3. A job's state, then that of earlier jobs.
//! 4. A ring's state.
//! 5. A buffer's list of readers, a queue's unprinted launches, or a ring's epilogue.
//! 6. Any one of the rest: the waiters, the signal pool, a signal's watch, a grave, the unheard
//!    errors, the copy schedule, started copies, staging buffers, pending frees, a heap, a
//!    shared queue, or `RUNTIME`.
//!
//! No closure of the user's runs under any of them.

mod exit;
mod faults;

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use hsa_sys::HsaEntryPoints;
use once_cell::sync::OnceCell;

pub(crate) use self::exit::AtExit;
use self::exit::Exit;

use super::copy::engine::Engines;
use super::copy::schedule::Schedule;
use super::copy::staging::Staging;
use super::error::Result;
use super::frees::Frees;
use super::heap::Heaps;
use super::pools::Pools;
use super::ring::pool::RingPool;
use super::shared_queue::SharedQueue;
use super::sync::health::check_not_forked;
use super::sync::hub::Hub;
use super::sync::worker::Worker;
use crate::binding::{Agent, Runtime, RuntimeError};
use crate::common::{contain, lock};

static RUNTIME: Mutex<Option<&'static Runtime>> = Mutex::new(None);
static HAS_STARTED: AtomicBool = AtomicBool::new(false);
static CONTEXT: OnceCell<Context> = OnceCell::new();

pub(crate) struct Context {
    pub(crate) hub: &'static Hub,
    pub(crate) pools: &'static Pools,
    pub(crate) rings: &'static RingPool,
    pub(crate) staging: &'static Staging,
    pub(crate) schedule: Schedule,
    pub(crate) frees: Frees,
    pub(crate) heaps: Heaps,
    pub(crate) exit: Exit,
    /// How many of ROCr's executables are ours.
    pub(crate) executables: &'static AtomicUsize,
    /// By the GPU's ordinal.
    shared_queues: Box<[OnceCell<SharedQueue>]>,
    closures: OnceCell<Worker>,
    finalisers: OnceCell<Worker>,
}

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

/// The runtime that an earlier call started. A tool's program may have restarted ROCr since then.
fn shared(start: impl FnOnce() -> Result<Runtime, RuntimeError>) -> Result<&'static Runtime> {
    check_not_forked()?;
    let is_current = |it: &&Runtime| !it.agents().any(|agent| agent.is_stale());
    // The lock is first taken once a fork would be noticed, and never held across the start.
    if HAS_STARTED.load(Ordering::Acquire)
        && let Some(current) = lock(&RUNTIME).filter(is_current)
    {
        return Ok(current);
    }
    let started = start()?;
    let mut shared = lock(&RUNTIME);
    let current = shared.filter(is_current).unwrap_or_else(|| leak(started));
    HAS_STARTED.store(true, Ordering::Release);
    Ok(*shared.insert(current))
}

impl Context {
    /// Fails in a forked child.
    #[inline]
    pub(crate) fn get() -> Result<&'static Self> {
        check_not_forked()?;
        CONTEXT.get_or_try_init(Self::start)
    }

    fn start() -> Result<Self> {
        let (pools, hub) = (leak(Pools::new(Runtime::get()?)), Hub::start()?);
        let (rings, engines) = (
            leak(RingPool::new(hub, pools)),
            leak(Engines::new(hub, pools)),
        );
        let (staging, executables) = (leak(Staging::new(engines)), leak(AtomicUsize::new(0)));
        faults::listen(rings, engines, executables)?;
        // Windows would run a DLL's handler after it has killed the threads that this waits for.
        #[cfg(unix)]
        {
            extern "C" fn at_exit() {
                if let Some(context) = CONTEXT.get().filter(|_| !Runtime::is_forked()) {
                    contain(|| context.exit.run(context.hub, &context.finalisers));
                }
            }
            // SAFETY: the function takes nothing and does not unwind. It runs before ROCr's own,
            // which were registered earlier.
            unsafe { libc::atexit(at_exit) };
        }
        Ok(Self {
            hub,
            pools,
            rings,
            staging,
            schedule: Schedule::new(staging),
            frees: Frees::new(hub, rings),
            heaps: Heaps::new(staging),
            exit: Exit::default(),
            executables,
            shared_queues: pools.runtime.agents().map(|_| OnceCell::new()).collect(),
            closures: OnceCell::new(),
            finalisers: OnceCell::new(),
        })
    }

    pub(crate) fn shared_queue(&self, gpu: Agent) -> Result<&SharedQueue> {
        self.shared_queues[gpu.ordinal()].get_or_try_init(|| SharedQueue::new(self.pools, gpu))
    }

    /// The thread for users' code, which may be slow: handlers of signals, and destructors.
    pub(crate) fn closures(&self) -> Result<&Worker> {
        self.closures
            .get_or_try_init(|| Worker::start("hsa-notify"))
    }

    /// The thread that runs the fini kernels of dropped executables, one at a time.
    pub(crate) fn finalisers(&self) -> Result<&Worker> {
        self.finalisers
            .get_or_try_init(|| Worker::start("hsa-fini"))
    }
}

/// # The shared runtime
impl Runtime {
    /// Finds ROCr and starts it, or returns the runtime that an earlier call started. That is never
    /// shut down.
    ///
    /// # Errors
    ///
    /// As for [`Runtime::init`]. A failure is not remembered, so the next call tries again.
    #[doc(alias = "hipInit")]
    pub fn get() -> Result<&'static Self> {
        shared(Self::init)
    }

    /// Starts the runtime from a function table of your own. [`Runtime::get`] returns that runtime
    /// from then on.
    ///
    /// # Errors
    ///
    /// As for [`Runtime::init_with`].
    ///
    /// # Safety
    ///
    /// As for [`Runtime::init_with`].
    pub unsafe fn with_entry_points(table: &'static HsaEntryPoints) -> Result<&'static Self> {
        // SAFETY: the conditions are the same.
        let runtime = shared(|| unsafe { Self::init_with(table) })?;
        if !std::ptr::eq(runtime.entry_points(), table) {
            return Err(RuntimeError::AlreadyStarted.into());
        }
        Ok(runtime)
    }

    /// The first of the [GPUs](Self::gpus).
    ///
    /// # Errors
    ///
    /// [`Error::NoGpu`](crate::Error::NoGpu) if there is none.
    pub fn first_gpu(&self) -> Result<Agent> {
        Ok(self
            .gpus()
            .next()
            .ok_or(RuntimeError::NoGpu { status: None })?)
    }

    /// Makes copies between buffers record [`Timestamps`](crate::Timestamps) from now on.
    ///
    /// Fills, 2D copies with gaps and copies within host memory record none.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::Error).
    pub fn enable_copy_profiling(&self) -> Result<()> {
        Ok(self.set_copy_profiling(true)?)
    }
}
