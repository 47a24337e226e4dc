//! Runs work-groups on several cores, with the results that they give one after another.
//!
//! A *round* gives each thread a stretch of the next groups, whose stores go to a journal. If no
//! stretch read what an earlier one wrote, committing the journals in order is the same as having
//! run the groups in order. Anything else, a failure too, is thrown away and left to be run in turn.
//! So a launch goes on with one thread once it uses a global atomic, a volatile load or `s_sleep`,
//! writes fine-grained memory, or has a group read what another wrote.

use std::ops::Range;
use std::sync::OnceLock;

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::device::Device;
use crate::group::Group;
use crate::memory::{Journal, Sites};
use crate::start::Kernel;

/// About how many instructions a thread runs between two returns to the driver.
const QUANTUM: u64 = 1 << 18;
/// Fewer instructions than this are not worth waking a thread for.
const LEAST_WORK: u64 = 1 << 17;
/// How often a launch may have to run a round again, with more of its sites exact.
const MOST_RETRIES: u32 = 4;

#[derive(Debug)]
pub struct Parallel {
    pool: &'static ThreadPool,
    exact: Sites,
    retries: u32,
    round: Vec<Stretch>,
}

#[derive(Debug)]
struct Stretch {
    /// The groups that have not started.
    waiting: Range<u64>,
    running: Option<Group>,
    journal: Option<Journal>,
    executed: u64,
    has_failed: bool,
}

#[derive(Debug)]
pub enum Progress {
    /// Some of the round's groups have not ended.
    Running,
    /// All groups before this one are done, and those of the round ran so many instructions.
    Reached { group: u64, executed: u64 },
    /// The rest of the launch must run in turn.
    GaveUp,
}

impl Parallel {
    /// `None` if there is one thread, or the groups that are `left` are too little work.
    pub fn new(kernel: &Kernel, left: u64, instructions_each: u64) -> Option<Self> {
        static POOL: OnceLock<Option<ThreadPool>> = OnceLock::new();
        let threads = kernel.threads();
        if threads < 2 || left < 2 || left.saturating_mul(instructions_each) < LEAST_WORK {
            return None;
        }
        // The driver's own thread is one of them.
        let builder = ThreadPoolBuilder::new().num_threads(threads - 1);
        let builder = builder.thread_name(|_| "kfd-emulator".into());
        Some(Self {
            pool: POOL.get_or_init(|| builder.build().ok()).as_ref()?,
            exact: [false; 256],
            retries: 0,
            round: Vec::new(),
        })
    }

    /// Runs a quantum. A new round takes its groups from the start of those that are `left`.
    pub fn resume(
        &mut self,
        kernel: &Kernel,
        device: &dyn Device,
        left: Range<u64>,
        instructions_each: u64,
    ) -> Progress {
        let threads = self.pool.current_num_threads() as u64 + 1;
        if self.round.is_empty() {
            let share = (left.end - left.start).div_ceil(threads);
            // So that most stretches end within one quantum.
            let len = (QUANTUM / 2 / instructions_each.max(1)).clamp(1, share);
            let starts = left.clone().step_by(len as usize).take(threads as usize);
            self.round.extend(starts.map(|start| Stretch {
                waiting: start..left.end.min(start + len),
                running: None,
                journal: Some(Journal::new(self.exact)),
                executed: 0,
                has_failed: false,
            }));
        }
        self.pool.in_place_scope(|scope| {
            let mut unfinished = self.round.iter_mut().filter(|it| !it.has_ended());
            let own = unfinished.next();
            unfinished.for_each(|stretch| scope.spawn(|_| stretch.run(kernel, device)));
            own.into_iter()
                .for_each(|stretch| stretch.run(kernel, device));
        });

        let journals: Vec<_> = self.round.iter().flat_map(|it| &it.journal).collect();
        let (mut has_suspects, mut depends) = (false, false);
        for (index, journal) in journals.iter().enumerate() {
            // A site that is not exact misses its own stretch's stores too.
            for writer in &journals[..=index] {
                has_suspects |= journal.suspect_sites(writer, &mut self.exact);
            }
            depends |= journals[..index].iter().any(|it| journal.depends_on(it));
        }
        if has_suspects && !depends && self.retries < MOST_RETRIES {
            self.retries += 1;
            self.round.clear();
            Progress::Running
        } else if has_suspects || depends || self.round.iter().any(|it| it.has_failed) {
            Progress::GaveUp
        } else if self.round.iter().all(Stretch::has_ended) {
            self.commit(kernel, device).unwrap_or(Progress::GaveUp)
        } else {
            Progress::Running
        }
    }

    /// Fails only if the program has freed memory that the launch uses.
    fn commit(&mut self, kernel: &Kernel, device: &dyn Device) -> Option<Progress> {
        let (mut memory, mut group, mut executed) = (kernel.memory(device), 0, 0);
        for stretch in self.round.drain(..) {
            stretch.journal?.commit(&mut memory).ok()?;
            (group, executed) = (stretch.waiting.end, executed + stretch.executed);
        }
        Some(Progress::Reached { group, executed })
    }
}

impl Stretch {
    fn has_ended(&self) -> bool {
        self.waiting.is_empty() && self.running.is_none()
    }

    fn run(&mut self, kernel: &Kernel, device: &dyn Device) {
        let mut runner = kernel.runner(device);
        runner.memory.journal = self.journal.take();
        let until = self.executed + QUANTUM;
        while self.executed < until && !self.has_failed {
            let next = || Some(Group::new(kernel, kernel.shape(self.waiting.next()?)));
            let Some(mut group) = self.running.take().or_else(next) else {
                break;
            };
            let before = group.executed;
            let outcome = group.run(kernel, &mut runner, until - self.executed);
            self.executed += group.executed - before;
            let is_full = runner.memory.journal.as_ref().is_some_and(Journal::is_full);
            self.has_failed = outcome.is_err() || group.is_overdue() || is_full;
            self.running = Some(group).filter(|group| !group.has_ended());
        }
        self.journal = runner.memory.journal.take();
    }
}
