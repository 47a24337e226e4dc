//! A tool's state for one start of the runtime.
//!
//! # Locks
//!
//! A ring's gate comes first, and is the only one that is held while a hook runs. Then come the
//! list of rings, a track's state, and then any one of the rest.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::time::{Duration, Instant};
use std::{mem, ptr, thread};

use hsa_sys::{ApiFunctions, hsa_agent_t, hsa_signal_t};

use super::code::{Code, CodeMap, Kernel};
use super::event::{Dispatch, Memory, MemoryOrigin};
use super::hooks::{Hooks, LoadError};
use super::reporter::Reporter;
use super::ring::{Ring, Watcher};
use super::track::{Shared, Track, Work};
use crate::binding::address::Address;
use crate::binding::agent::{Agent, DeviceKind};
use crate::binding::executable::LoaderExtension;
use crate::binding::memory::PointerInfo;
use crate::binding::process;
use crate::binding::runtime::Runtime;
use crate::common::lock;

/// How much finished work may wait for a slow hook, give or take as much again.
const MAX_BACKLOG: usize = 4096;
/// How long running work has to finish when the program is done.
const GRACE: Duration = Duration::from_secs(1);

static CURRENT: AtomicPtr<Session> = AtomicPtr::new(ptr::null_mut());

/// It is never freed, since ROCr's functions have no user data to say which one a call is for.
pub(super) struct Session {
    /// ROCr's functions, or those of the tool that was loaded before this one.
    pub(super) next: &'static ApiFunctions,
    pub(super) watcher: Watcher,
    pub(super) loader: LoaderExtension,
    pub(super) reporter: Reporter,
    pub(super) copies: Arc<Track>,
    /// By the address that the program frees it with. Memory can be locked several times.
    pub(super) memory: Mutex<BTreeMap<(MemoryOrigin, Address), Vec<Memory>>>,
    /// How many references to ROCr the program has, or fewer.
    pub(super) references: Mutex<u64>,
    gpus: Vec<Agent>,
    /// Each with its doorbell's handle, until the queue is being destroyed.
    rings: RwLock<Vec<(Option<hsa_signal_t>, Arc<Ring>)>>,
    /// How often work was added to a long backlog.
    late: AtomicUsize,
}

/// The kernel with this kernel object. With the feature `metadata`, the address of any of its
/// instructions finds it too. Outside a tool there is none.
pub fn kernel_at(address: Address) -> Option<Arc<Kernel>> {
    let code = &Session::unless_forked()?.watcher.code;
    let kernel = code.kernel(address);
    #[cfg(feature = "metadata")]
    let kernel = kernel.or_else(|| code.kernel_around(address));
    kernel
}

/// The code object that a GPU's address lies in. Outside a tool there is none: ask the
/// [`LoaderExtension`].
pub fn code_at(address: Address) -> Option<Arc<Code>> {
    Session::unless_forked()?.watcher.code.code_at(address)
}

/// The program's memory, as [`Tool::memory_allocated`](crate::tool::Tool::memory_allocated) was told
/// of it. Outside a tool there is none.
pub fn live_memory() -> Vec<Memory> {
    let all = Session::unless_forked().map(|session| lock(&session.memory));
    all.map_or(Vec::new(), |all| all.values().flatten().copied().collect())
}

pub(super) fn next_queue_number() -> u64 {
    static QUEUES: AtomicU64 = AtomicU64::new(0);
    QUEUES.fetch_add(1, Ordering::Relaxed)
}

impl Session {
    /// A forked child's copies of the session's locks may be held for ever.
    pub(super) fn unless_forked() -> Option<&'static Self> {
        Self::current().filter(|_| !process::is_forked())
    }

    pub(super) fn start(
        runtime: &Runtime,
        next: &'static ApiFunctions,
        hooks: Hooks,
    ) -> Result<&'static Self, LoadError> {
        let (shared, code) = (&*Box::<Shared>::leak(Box::default()), CodeMap::default());
        let session = &*Box::leak(Box::new(Self {
            next,
            watcher: Watcher {
                hooks,
                code,
                shared,
            },
            loader: runtime.loader_extension()?,
            reporter: Reporter::default(),
            copies: Track::new(shared),
            memory: Mutex::default(),
            references: Mutex::new(1),
            gpus: Vec::from_iter(runtime.agents().filter(|it| it.kind() == DeviceKind::Gpu)),
            rings: RwLock::default(),
            late: AtomicUsize::new(0),
        }));
        let thread = thread::Builder::new().name("hsa-tool".into());
        let mut has_news = false;
        thread.spawn(move || session.reporter.run(|| session.report(&mut has_news)))?;
        CURRENT.store(ptr::from_ref(session).cast_mut(), Ordering::Release);
        Ok(session)
    }

    #[inline]
    pub(super) fn current() -> Option<&'static Self> {
        // SAFETY: it is null, or was leaked.
        unsafe { CURRENT.load(Ordering::Acquire).as_ref() }
    }

    #[inline]
    pub(super) fn hooks(&self) -> &Hooks {
        &self.watcher.hooks
    }

    pub(super) fn gpu(&self, raw: hsa_agent_t) -> Option<Agent> {
        self.gpus.iter().copied().find(|gpu| gpu.as_raw() == raw)
    }

    /// The GPU whose memory an address lies in.
    pub(super) fn gpu_at(address: Address) -> Option<Agent> {
        let owner = PointerInfo::of(address).ok()??.owner;
        owner.filter(|owner| owner.kind() == DeviceKind::Gpu)
    }

    /// Calls `visit` with the ring that has this doorbell. It must not block.
    #[inline]
    pub(super) fn with_ring<R>(
        &self,
        doorbell: hsa_signal_t,
        visit: impl FnOnce(&Arc<Ring>) -> R,
    ) -> Option<R> {
        let rings = self.rings.read().unwrap_or_else(PoisonError::into_inner);
        let found = rings.iter().find(|it| it.0 == Some(doorbell));
        found.map(|(_, ring)| visit(ring))
    }

    pub(super) fn change_rings(
        &self,
        change: impl FnOnce(&mut Vec<(Option<hsa_signal_t>, Arc<Ring>)>),
    ) {
        change(&mut self.rings.write().unwrap_or_else(PoisonError::into_inner));
    }

    fn rings(&self) -> Vec<Arc<Ring>> {
        let rings = self.rings.read().unwrap_or_else(PoisonError::into_inner);
        rings.iter().map(|(_, ring)| Arc::clone(ring)).collect()
    }

    pub(super) fn tracks(&self) -> impl Iterator<Item = Arc<Track>> + use<> {
        let queues = self.rings().into_iter().map(|it| Arc::clone(&it.track));
        queues.chain([Arc::clone(&self.copies)])
    }

    pub(super) fn in_flight(&self) -> Vec<Dispatch> {
        self.tracks().flat_map(|track| track.in_flight()).collect()
    }

    /// To be called with a track's backlog after adding to it, and with no lock held.
    #[inline]
    pub(super) fn note_work(&self, backlog: usize) {
        self.reporter.wake();
        let late = || self.late.fetch_add(1, Ordering::Relaxed);
        if backlog > MAX_BACKLOG && late().is_multiple_of(MAX_BACKLOG) {
            self.reporter.catch_up();
        }
    }

    /// One round of the reporter. `has_news` is whether it has reported anything since a flush.
    fn report(&self, has_news: &mut bool) -> Option<bool> {
        let (stand_ins, mut is_busy) = (&self.watcher.shared.stand_ins, false);
        for ring in self.rings().into_iter().filter(|ring| ring.is_stalled()) {
            let _running = stand_ins.enter()?;
            ring.retry(&self.watcher);
            is_busy = true;
        }
        for track in self.tracks() {
            let finished = stand_ins.enter().map(|_running| track.take_finished())?;
            *has_news |= !finished.is_empty();
            for (work, times) in finished {
                self.hooks().tell(|tool| match &work {
                    Work::Dispatch(dispatch) => tool.dispatch_finished(dispatch, times),
                    Work::Copy(copy) => tool.copy_finished(copy, times),
                    Work::Other => {}
                });
                self.reporter.note_report();
            }
            is_busy |= track.is_busy();
        }
        if !is_busy && mem::take(has_news) {
            self.hooks().tell(|tool| tool.flush());
        }
        Some(is_busy)
    }

    /// Reports the last work, runs `then`, and tells the tool that the program is done.
    pub(super) fn finish(&self, then: impl FnOnce()) {
        if self.hooks().is_unloaded() {
            return;
        }
        let start = Instant::now();
        while self.tracks().any(|track| track.is_busy()) && start.elapsed() < GRACE {
            thread::sleep(Duration::from_micros(200));
        }
        self.reporter.catch_up();
        then();
        self.hooks().unload();
    }
}
