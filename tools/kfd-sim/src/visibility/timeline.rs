//! What one queue's headers and signals say about the order of its packets.
//!
//! The host's waits cannot be seen. So a packet is taken to come after every signal that had fired
//! when its doorbell was noticed, or when an earlier packet of its queue ended a wait.

use std::collections::VecDeque;
use std::fmt;

use kfd_sim_control::Traffic;

use super::User;

/// How many of a queue's signals are remembered. Older ones count as having always fired.
const SIGNALS_KEPT: usize = 1024;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    #[default]
    None,
    Agent,
    System,
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["unscoped", "agent-scope", "system-scope"][*self as usize])
    }
}

/// What a packet that has done its work did for ordering.
#[derive(Clone, Copy, Debug)]
pub struct Retired {
    /// It started after all earlier packets of its queue had finished.
    barrier_bit: bool,
    pub(super) acquire: Scope,
    pub(super) release: Scope,
    /// Later packets start after it has finished, as for a barrier packet.
    blocks: bool,
    /// It waited for a signal.
    waits: bool,
    pub(super) signals: bool,
}

impl Retired {
    pub fn aql(header: u16, blocks: bool, waits: bool, signals: bool) -> Self {
        let scope = |shift: u16| match header >> shift & 3 {
            0 => Scope::None,
            1 => Scope::Agent,
            _ => Scope::System,
        };
        Self {
            barrier_bit: header >> 8 & 1 == 1,
            acquire: scope(9),
            release: scope(11),
            blocks,
            waits,
            signals,
        }
    }

    pub fn count(self, traffic: &mut Traffic) {
        traffic.packets += 1;
        traffic.system_acquires += u64::from(self.acquire == Scope::System);
        traffic.system_releases += u64::from(self.release == Scope::System);
    }

    /// A copy engine works in order, and has no cache.
    pub fn sdma(waits: bool, signals: bool) -> Self {
        Self {
            barrier_bit: true,
            acquire: Scope::System,
            release: Scope::System,
            blocks: true,
            waits,
            signals,
        }
    }
}

/// By scope, how many of a queue's packets, from its first, have finished and been released.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress([u64; 3]);

impl Progress {
    pub fn covers(self, user: &User, scope: Scope) -> bool {
        let needed = if user.release >= scope {
            Scope::None
        } else {
            scope
        };
        user.index < self.0[needed as usize]
    }

    /// A release reaches what had finished before its packet started.
    fn release(&mut self, scope: Scope) {
        let finished = self.0[0];
        self.0[..=scope as usize].fill(finished);
    }
}

/// What comes before a point of a queue.
#[derive(Clone, Copy, Debug, Default)]
pub struct View {
    pub own: Progress,
    /// And whatever any queue had signalled by this time.
    pub time: u64,
}

#[derive(Debug, Default)]
pub struct Timeline {
    packets: u64,
    /// The limit and time of each doorbell with packets yet to retire.
    doorbells: VecDeque<(u64, u64)>,
    /// By scope, the view of the last acquire. Every packet counts as one without a scope.
    views: [View; 3],
    /// The widest release of the packets that may still be running.
    running_release: Scope,
    /// The time of each signal, and what it and those before it vouched for.
    signals: VecDeque<(u64, Progress)>,
}

impl Timeline {
    pub fn submitted(&mut self, limit: u64, now: u64) {
        self.doorbells.push_back((limit, now));
    }

    /// Returns the packet's index.
    pub fn start(&mut self, position: u64, packet: Retired, now: u64) -> u64 {
        while (self.doorbells.front()).is_some_and(|&(limit, _)| limit <= position) {
            self.doorbells.pop_front();
        }
        let mut view = self.views[0];
        view.time = match self.doorbells.front() {
            Some(&(_, rung)) if !packet.waits => view.time.max(rung),
            _ => now,
        };
        if packet.barrier_bit {
            view.own.release(std::mem::take(&mut self.running_release));
            view.own.0[0] = self.packets;
        }
        self.views[..=packet.acquire as usize].fill(view);
        self.packets
    }

    pub fn end(&mut self, packet: Retired, now: u64) {
        self.packets += 1;
        let mut after = self.views[0].own;
        after.release(packet.release);
        if packet.blocks {
            self.views[0].own = after;
        } else {
            self.running_release = self.running_release.max(packet.release);
        }
        if packet.signals {
            let earlier = self.signals.back().map_or([0; 3], |(_, last)| last.0);
            let vouched = std::array::from_fn(|scope| after.0[scope].max(earlier[scope]));
            self.signals.push_back((now, Progress(vouched)));
            if self.signals.len() > SIGNALS_KEPT {
                self.signals.pop_front();
                self.signals[0].0 = 0;
            }
        }
    }

    pub fn view(&self, acquire: Scope) -> View {
        self.views[acquire as usize]
    }

    /// Whether by `time` a signal had said that `user`, of this queue, was released at `scope`.
    pub fn has_signalled(&self, user: &User, scope: Scope, time: u64) -> bool {
        let fired = self.signals.partition_point(|&(when, _)| when <= time);
        (user.release >= scope && user.signalled.is_some_and(|when| when <= time))
            || (fired.checked_sub(1)).is_some_and(|last| self.signals[last].1.covers(user, scope))
    }
}
