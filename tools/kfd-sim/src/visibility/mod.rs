//! The `fence` check, of HSA's memory model.
//!
//! Simulated memory is coherent and packets run one at a time, so a missing fence or barrier bit
//! changes no result. This keeps the last uses of each byte instead, and asks of each new use
//! whether the packets' headers and signals would have made it safe on a GPU.
//!
//! The host's reads are not seen. That would take page protection, which breaks system calls on
//! those pages, signal handlers and debuggers.

mod history;
mod host_writes;
mod timeline;

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};
use std::{fmt, slice};

use history::History;
use host_writes::HostWrites;
use kfd_emulator::Touch;
pub use timeline::Retired;
use timeline::{Scope, Timeline};

use crate::NEVER_POISONED;
use crate::config::Config;
use crate::memory::{Access, Memory, Request, Source};

/// Of a longer store, it is not worth finding out whether it repeats the last one.
const MOST_DIGESTED_BYTES: u64 = 1 << 20;

/// One that has done its work.
#[derive(Debug)]
pub struct Packet<'a> {
    pub gpu: usize,
    pub queue: u32,
    pub position: u64,
    pub order: Retired,
    pub kernel: Option<&'a str>,
    pub kernargs: Option<(u64, &'a [u8])>,
    pub touches: &'a [Touch],
}

/// A packet that used memory.
#[derive(Debug)]
struct User {
    /// `None` for a copy or fill. ROCr may give those to a copy engine, outside the GPU's caches.
    kernel: Option<String>,
    gpu: usize,
    queue: u32,
    /// How many packets of its queue came before it.
    index: u64,
    release: Scope,
    /// When its own signal fired.
    signalled: Option<u64>,
}

impl fmt::Display for User {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kernel {
            Some(name) => write!(f, "kernel `{name}`")?,
            None => f.write_str("a copy or fill")?,
        }
        let (gpu, queue, index) = (self.gpu, self.queue, self.index);
        write!(f, " (GPU {gpu}, queue {queue}, packet {index})")
    }
}

#[derive(Debug, Default)]
struct Queue {
    timeline: Timeline,
    /// The kernarg segments that it has read since its last acquire at system scope.
    cached_kernargs: BTreeMap<u64, Vec<u8>>,
}

#[derive(Debug, Default)]
struct State {
    /// The time, counted in signals that GPUs have fired.
    now: u64,
    queues: HashMap<u32, Queue>,
    history: History,
    settlements: u64,
    host_writes: HostWrites,
    /// How many threads are in [`Visibility::as_kernel`]: the engine's, and those of tests.
    kernels_running: u32,
}

#[derive(Debug)]
pub struct Visibility {
    config: &'static Config,
    state: Mutex<State>,
}

impl Visibility {
    pub fn new(config: &'static Config) -> Self {
        let state = Mutex::default();
        Self { config, state }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect(NEVER_POISONED)
    }

    /// Notes a doorbell for the positions below `limit`.
    pub fn submitted(&self, queue: u32, limit: u64) {
        let State { now, queues, .. } = &mut *self.state();
        let timeline = &mut queues.entry(queue).or_default().timeline;
        timeline.submitted(limit, *now);
    }

    /// Runs instructions, or plays their effect, so that their accesses are not taken for the host's.
    pub fn as_kernel<R>(&self, run: impl FnOnce() -> R) -> R {
        let mut state = self.state();
        let by_host = state.kernels_running == 0;
        state.host_writes.look(by_host);
        state.kernels_running += 1;
        drop(state);

        let result = run();

        let mut state = self.state();
        state.host_writes.look(false);
        state.kernels_running -= 1;
        result
    }

    /// Returns the report of a packet's first mistake. An AQL packet's signal has not fired yet.
    pub fn retire(&self, memory: &Memory, packet: &Packet<'_>) -> Option<String> {
        let (state, order) = (&mut *self.state(), packet.order);
        let queue = state.queues.entry(packet.queue).or_default();
        let index = queue.timeline.start(packet.position, order, state.now);
        state.now += u64::from(order.signals);
        let user = Arc::new(User {
            kernel: packet.kernel.map(String::from),
            gpu: packet.gpu,
            queue: packet.queue,
            index,
            release: order.release,
            signalled: order.signals.then_some(state.now),
        });
        if order.acquire == Scope::System {
            state.host_writes.acquire(packet.gpu);
            queue.cached_kernargs.clear();
        }
        let mut first =
            (packet.kernargs).and_then(|it| self.check_kernargs(memory, queue, &user, it));
        let kernargs = (packet.kernargs).map_or(0..0, |(start, it)| start..start + it.len() as u64);
        let mut cached = Vec::new();
        for touch in packet.touches {
            let address = touch.bytes.start;
            // The program may have freed it under the packet, which is a mistake of another kind.
            if let Some(block) = memory.request_at(address)
                && !touch.bytes.is_empty()
                && !kernargs.contains(&address)
            {
                first = first.or(self.check(state, memory, &user, touch, block));
                cached.extend(
                    self.cached_from(&user, address, block)
                        .map(|it| (address, it)),
                );
            }
        }
        for (address, host_address) in cached.into_iter().take(host_writes::WATCHED) {
            state.host_writes.watch(&user, address, host_address);
        }
        let timeline = &mut state.queues.entry(packet.queue).or_default().timeline;
        timeline.end(order, state.now);
        first
    }

    fn check_kernargs(
        &self,
        memory: &Memory,
        queue: &mut Queue,
        user: &User,
        (address, bytes): (u64, &[u8]),
    ) -> Option<String> {
        (memory.request_at(address)).filter(|it| it.can_go_stale(self.config, user.gpu))?;
        let cached = queue.cached_kernargs.insert(address, bytes.into())?;
        (cached.iter().zip(bytes).any(|(old, new)| old != new)).then(|| {
            format!(
                "the host writes kernargs that a launch reads, and no system-scope acquire \
                 follows\n    {user} reads them at {address:#x}"
            )
        })
    }

    /// Where the host has a byte that a kernel leaves in its GPU's cache.
    fn cached_from(&self, user: &User, address: u64, block: Request) -> Option<u64> {
        match block.source {
            _ if user.kernel.is_none() || !block.can_go_stale(self.config, user.gpu) => None,
            Source::UserPointer { host_address } => Some(host_address + (address - block.address)),
            Source::System => Some(address),
            Source::Vram { .. } | Source::Registers | Source::Svm => None,
        }
    }

    fn check(
        &self,
        state: &mut State,
        memory: &Memory,
        user: &Arc<User>,
        touch: &Touch,
        block: Request,
    ) -> Option<String> {
        let verb = |writes| if writes { "writes" } else { "reads" };
        let reads =
            (touch.reads).then(|| (block.source, block.can_go_stale(self.config, user.gpu)));
        let is_plain_store = user.kernel.is_some() && self.config.runs_kernels && !touch.reads;
        let digest = is_plain_store
            .then(|| digest(memory, &touch.bytes))
            .flatten();
        let (queues, mut first) = (&state.queues, None);
        state
            .history
            .add(user, touch, digest, |earlier, wrote, address| {
                if first.is_none()
                    && let Some(lack) = lack_between(queues, earlier, wrote, user, reads)
                {
                    let (theirs, ours) = (verb(wrote), verb(touch.writes));
                    first = Some(format!(
                        "one packet {theirs} what another {ours}, and {lack}\n    \
                     {earlier} {theirs} {address:#x}\n    {user} {ours} it"
                    ));
                }
            });
        first.or_else(|| {
            let stale = state.host_writes.stale_in(user, &touch.bytes);
            let address = stale.filter(|_| touch.reads && user.kernel.is_some())?;
            Some(format!(
                "the host writes what a kernel reads, and no system-scope acquire follows\n    \
                 {user} reads {address:#x}"
            ))
        })
    }

    /// Takes all that has happened to come before all that follows.
    ///
    /// That is for a kernel with atomic or volatile accesses. Through those and fences of its own,
    /// it may have waited for anything, and told anyone.
    pub fn settle(&self) {
        let state = &mut *self.state();
        (state.history, state.host_writes) = Default::default();
        state.settlements += 1;
    }

    pub fn settlements(&self) -> u64 {
        self.state().settlements
    }

    /// Forgets memory that was freed.
    pub fn forget(&self, range: Range<u64>) {
        let mut state = self.state();
        for Queue {
            cached_kernargs, ..
        } in state.queues.values_mut()
        {
            while let Some((&address, _)) = cached_kernargs.range(range.clone()).next() {
                cached_kernargs.remove(&address);
            }
        }
        state.host_writes.forget(&range);
        state.history.forget(range);
    }

    /// What a queue that has failed or gone has done comes before all else.
    pub fn forget_queue(&self, queue: u32) {
        self.state().queues.remove(&queue);
    }
}

/// Of a range's place and contents.
fn digest(memory: &Memory, bytes: &Range<u64>) -> Option<u64> {
    let len = Some(bytes.end - bytes.start).filter(|len| *len <= MOST_DIGESTED_BYTES)?;
    let (gpu, write, mut hasher) = (None, false, DefaultHasher::new());
    bytes.hash(&mut hasher);
    let add = |_, host: *mut u8, len| {
        // SAFETY: the piece is live, and a kernel has just written it.
        hasher.write(unsafe { slice::from_raw_parts(host, len) });
    };
    (memory.for_each_piece(Access { gpu, write }, bytes.start, len as usize, add)).ok()?;
    Some(hasher.finish())
}

/// What is missing between two conflicting uses, if anything. If the later one reads, `reads` says
/// where the bytes are and whether they can go stale.
fn lack_between(
    queues: &HashMap<u32, Queue>,
    earlier: &User,
    wrote: bool,
    later: &User,
    reads: Option<(Source, bool)>,
) -> Option<String> {
    let (theirs, ours) = (
        &queues.get(&earlier.queue)?.timeline,
        &queues[&later.queue].timeline,
    );
    let has_seen = |view: timeline::View, scope| {
        (earlier.queue == later.queue && view.own.covers(earlier, scope))
            || theirs.has_signalled(earlier, scope, view.time)
    };
    if !has_seen(ours.view(Scope::None), Scope::None) {
        return Some("no barrier bit or signal orders them".into());
    }
    if !wrote {
        return None;
    }
    let share_a_cache =
        earlier.gpu == later.gpu && earlier.kernel.is_some() && later.kernel.is_some();
    let release = if share_a_cache {
        Scope::Agent
    } else {
        Scope::System
    };
    if !has_seen(ours.view(Scope::None), release) {
        return Some(format!("no {release} release covers that"));
    }
    // HIP relies on both of these: memory that bypasses the cache, and a GPU's own copies into its
    // own memory, need no acquire at system scope.
    let ((source, can_go_stale), gpu) = (reads?, later.gpu);
    let is_coherent = !can_go_stale || (earlier.gpu == gpu && source == Source::Vram { gpu });
    let acquire = if is_coherent { Scope::Agent } else { release };
    (!has_seen(ours.view(acquire), release)).then(|| format!("no {acquire} acquire follows"))
}
