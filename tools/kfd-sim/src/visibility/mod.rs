//! The check of HSA's memory model, which `KFD_SIM_VISIBILITY` turns on.
//!
//! Simulated memory is coherent and packets run one at a time, so a missing fence or barrier bit
//! changes no result. This keeps the last uses of each byte instead, and asks of each new use
//! whether the packets' headers and signals would have made it safe on a GPU.

mod history;
mod host_reads;
mod host_writes;
mod timeline;

pub use host_reads::set_is_device;

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard};

use history::History;
use host_writes::HostWrites;
pub use kfd_emulator::Touch;
pub use timeline::Retired;
use timeline::{Scope, Timeline};

use crate::NEVER_POISONED;
use crate::config::Config;
use crate::memory::{Memory, Request, Source};

/// What becomes of a mistake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Report,
    Abort,
}

impl Mode {
    fn raise(self, mistake: fmt::Arguments<'_>) {
        crate::report(format_args!("visibility: {mistake}"));
        if self == Self::Abort {
            std::process::abort();
        }
    }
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
    /// What the packet that is about to retire has done.
    kernel: Option<String>,
    touches: Vec<Touch>,
    kernargs: Option<(u64, Vec<u8>)>,
    /// The kernarg segments that it has read since its last acquire at system scope.
    cached_kernargs: HashMap<u64, Vec<u8>>,
}

#[derive(Debug, Default)]
struct State {
    /// The time, counted in signals that GPUs have fired.
    now: u64,
    queues: HashMap<u32, Queue>,
    history: History,
    host_writes: HostWrites,
    /// How many threads are in [`Visibility::as_kernel`]: the engine's, and those of tests.
    kernels_running: u32,
}

#[derive(Debug)]
pub struct Visibility {
    config: &'static Config,
    mode: Mode,
    state: Mutex<State>,
}

impl Visibility {
    pub fn new(config: &'static Config, mode: Mode) -> Self {
        let state = Mutex::default();
        Self {
            config,
            mode,
            state,
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect(NEVER_POISONED)
    }

    /// Notes, on the engine's thread, a doorbell for the positions below `limit`.
    pub fn submitted(&self, queue: u32, limit: u64) {
        host_reads::set_is_device(true);
        let State { now, queues, .. } = &mut *self.state();
        let timeline = &mut queues.entry(queue).or_default().timeline;
        timeline.submitted(limit, *now);
    }

    /// Notes what the queue's current packet does. It is checked when the packet retires.
    pub fn touched(&self, queue: u32, kernel: Option<&str>, touches: impl Iterator<Item = Touch>) {
        let mut state = self.state();
        let queue = state.queues.entry(queue).or_default();
        queue.kernel = kernel.map(str::to_owned);
        queue.touches.extend(touches);
    }

    pub fn read_kernargs(&self, queue: u32, address: u64, bytes: Vec<u8>) {
        self.state().queues.entry(queue).or_default().kernargs = Some((address, bytes));
    }

    /// Runs instructions, or plays their effect, so that their accesses are not taken for the host's.
    pub fn as_kernel<R>(&self, run: impl FnOnce() -> R) -> R {
        let mut state = self.state();
        let by_host = state.kernels_running == 0;
        state.host_writes.look(by_host);
        state.kernels_running += 1;
        drop(state);

        let was_device = host_reads::set_is_device(true);
        let result = run();
        host_reads::set_is_device(was_device);

        let mut state = self.state();
        state.host_writes.look(false);
        state.kernels_running -= 1;
        result
    }

    /// Checks a packet that has done its work. An AQL packet's signal must not have fired yet.
    pub fn retire(&self, memory: &Memory, gpu: usize, id: u32, position: u64, packet: Retired) {
        let state = &mut *self.state();
        let queue = state.queues.entry(id).or_default();
        let index = queue.timeline.start(position, packet, state.now);
        state.now += u64::from(packet.signals);
        let touches = std::mem::take(&mut queue.touches);
        let user = Arc::new(User {
            kernel: queue.kernel.take(),
            gpu,
            queue: id,
            index,
            release: packet.release,
            signalled: packet.signals.then_some(state.now),
        });
        if packet.acquire == Scope::System {
            state.host_writes.acquire(id);
            queue.cached_kernargs.clear();
        }
        self.check_kernargs(memory, queue, &user);
        for touch in &touches {
            // The program may have freed it under the packet, which is a mistake of another kind.
            if let Some(block) = memory.request_at(touch.bytes.start) {
                self.check(state, &user, touch, block);
            }
        }
        let timeline = &mut state.queues.entry(id).or_default().timeline;
        if packet.release == Scope::System {
            host_reads::release(id, timeline.finished());
        }
        timeline.end(packet, state.now);
    }

    fn check_kernargs(&self, memory: &Memory, queue: &mut Queue, user: &User) {
        let can_go_stale = |block: Request| block.can_go_stale(self.config, user.gpu);
        if let Some((address, bytes)) = queue.kernargs.take()
            && memory.request_at(address).is_some_and(can_go_stale)
            && let Some(cached) = queue.cached_kernargs.insert(address, bytes)
            && (cached.iter().zip(&queue.cached_kernargs[&address])).any(|(old, new)| old != new)
        {
            self.mode.raise(format_args!(
                "{user} reads its kernargs at {address:#x}, but the host writes them, and no \
                 system-scope acquire follows"
            ));
        }
    }

    fn check(&self, state: &mut State, user: &Arc<User>, touch: &Touch, block: Request) {
        let (address, queues) = (touch.bytes.start, &state.queues);
        let verb = |writes| if writes { "writes" } else { "reads" };
        let can_go_stale = block.can_go_stale(self.config, user.gpu);
        let mut first = None;
        state.history.add(user, touch, |earlier, wrote| {
            let reads = touch.reads.then_some((block.source, can_go_stale));
            if first.is_none()
                && let Some(lack) = lack_between(queues, earlier, wrote, user, reads)
            {
                first = Some(format!("{earlier} {} it, and {lack}", verb(wrote)));
            }
        });
        let host_address = match block.source {
            Source::UserPointer { host_address } => Some(host_address + (address - block.address)),
            Source::System => Some(address),
            Source::Vram { .. } | Source::Registers | Source::Svm => None,
        };
        if let (Some(host_address), Some(_)) = (host_address, &user.kernel) {
            if can_go_stale && state.host_writes.cache(user.queue, host_address) && touch.reads {
                first.get_or_insert(
                    "the host writes it, and no system-scope acquire follows".into(),
                );
            }
            // Locked memory has two addresses, and shares its pages with the host's other data.
            if touch.writes && user.release < Scope::System && host_address == address {
                host_reads::forbid(address, user, self.mode);
            }
        }
        if let Some(earlier) = first {
            let verb = verb(touch.writes);
            (self.mode).raise(format_args!("{user} {verb} {address:#x}, but {earlier}"));
        }
    }

    /// Forgets memory that was freed.
    pub fn forget(&self, block: Request) {
        let mut state = self.state();
        let range = block.address..block.address + block.len;
        host_reads::forget(&range);
        for queue in state.queues.values_mut() {
            (queue.cached_kernargs).retain(|address, _| !range.contains(address));
        }
        state.history.forget(range);
        let start = match block.source {
            Source::UserPointer { host_address } => host_address,
            _ => block.address,
        };
        state.host_writes.forget(start..start + block.len);
    }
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
    let [theirs, ours] = [earlier, later].map(|user| &queues[&user.queue].timeline);
    let has_seen = |view: timeline::View, scope| {
        (earlier.queue == later.queue && view.own.covers(earlier, scope))
            || theirs.has_signalled(earlier, scope, view.time)
    };
    if !has_seen(ours.view(Scope::None), Scope::None) {
        return Some("they may overlap: no barrier bit or signal orders them".into());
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
