//! Runs the work-groups of one dispatch, a quantum at a time.
//!
//! Work-groups run one after another. One that communicates and does not end within its turn may
//! be waiting for a later one, so more are then started, up to what the GPU holds. Until one does,
//! [`Parallel`] may get the same results sooner.

use std::collections::VecDeque;
use std::mem;
use std::time::{Duration, Instant};

use crate::checker::{Check, Checker, Culprit};
use crate::code::Code;
use crate::device::{Device, Launch, Status, Touch};
use crate::failure::{Place, Stop};
use crate::group::{Group, Incident, TURN};
use crate::parallel::{Parallel, Progress};
use crate::report::report;
use crate::runner::Runner;
use crate::start::Kernel;

/// How many instructions run between two returns to the driver.
const QUANTUM: u64 = 1 << 17;
/// While every wave sleeps, time counts towards the instruction limit at this rate.
const NANOS_PER_IDLE_INSTRUCTION: u64 = 100;
/// A longer gap between quanta means that the process was stopped, or starved.
const LONGEST_IDLE: Duration = Duration::from_millis(10);

/// A launch that is running.
#[derive(Debug)]
pub struct Dispatch {
    kernel: Kernel,
    checker: Option<Box<Checker>>,
    /// The groups that have started and not ended, the oldest first.
    groups: VecDeque<Group>,
    started: u64,
    /// By all groups together.
    executed: u64,
    /// The group whose turn is next in this round.
    next: usize,
    /// Whether a wave has done more than sleep in this round.
    progressed: bool,
    /// Whether a group may have been waiting in this round.
    waited: bool,
    idle_since: Option<Instant>,
    order: Order,
    incident: Option<Incident>,
}

#[derive(Debug)]
enum Order {
    /// No group has shown that it needs the others to wait for their turn.
    Free,
    Parallel(Box<Parallel>),
    InTurn,
}

impl Dispatch {
    /// One that has run nothing yet.
    pub fn new(launch: Launch) -> Self {
        let kernel = Kernel::new(launch);
        Self {
            checker: kernel.is_checked().then(|| Box::new(Checker::new(&kernel))),
            kernel,
            groups: VecDeque::new(),
            started: 0,
            executed: 0,
            next: 0,
            progressed: false,
            waited: false,
            idle_since: None,
            order: Order::Free,
            incident: None,
        }
    }

    /// Runs a quantum: a bounded number of instructions.
    pub fn resume(&mut self, device: &dyn Device) -> Status {
        Code::lock().begin_quantum();
        let left = self.started..self.kernel.group_count();
        let instructions_each = self.executed / self.started.max(1);
        let Order::Parallel(parallel) = &mut self.order else {
            let mut runner = self.kernel.runner(device);
            runner.memory.checker = self.checker.take();
            let outcome = self.run_in_turn(&mut runner);
            self.checker = runner.memory.checker;
            return outcome.unwrap_or_else(|it| self.incident.insert(it).failure.status);
        };
        match parallel.resume(&self.kernel, device, left.clone(), instructions_each) {
            Progress::Running => {}
            Progress::Reached { group, .. } if group == left.end => return Status::Done,
            Progress::Reached { group, executed } => {
                (self.started, self.executed) = (group, self.executed + executed);
            }
            Progress::GaveUp => self.order = Order::InTurn,
        }
        Status::Running
    }

    fn run_in_turn(&mut self, runner: &mut Runner<'_>) -> Result<Status, Incident> {
        if self.started == 0
            && let Err(Stop::Failed(failure)) = self.kernel.preload(&runner.memory)
        {
            let (group, item, pc) = (0, 0, self.kernel.entry());
            let place = Place { group, item, pc };
            return Err(Incident { failure, place });
        }
        if let (Some(since), Some(oldest)) = (self.idle_since.take(), self.groups.front_mut()) {
            let idle = since.elapsed().min(LONGEST_IDLE);
            oldest.executed += idle.as_nanos() as u64 / NANOS_PER_IDLE_INSTRUCTION;
        }
        let until = self.executed + QUANTUM;
        while self.executed < until {
            if self.next == self.groups.len() {
                self.next = 0;
                if let Some(parallel) = self.parallel() {
                    self.order = Order::Parallel(Box::new(parallel));
                    break;
                }
                let has_room = mem::take(&mut self.waited) || self.groups.is_empty();
                let progressed = mem::take(&mut self.progressed) | (has_room && self.start_group());
                if self.groups.is_empty() {
                    return Ok(Status::Done);
                } else if !progressed {
                    self.idle_since = Some(Instant::now());
                    return Ok(Status::Waiting);
                }
            }
            self.take_turn(runner)?;
        }
        Ok(Status::Running)
    }

    /// The groups that have ended show how much work the others are.
    fn parallel(&self) -> Option<Parallel> {
        let is_free = matches!(self.order, Order::Free) && self.groups.is_empty();
        let instructions_each = self
            .executed
            .checked_div(self.started)
            .filter(|_| is_free)?;
        let left = self.kernel.group_count() - self.started;
        Parallel::new(&self.kernel, left, instructions_each)
    }

    fn start_group(&mut self) -> bool {
        if self.started == self.kernel.group_count() {
            return false;
        }
        let shape = self.kernel.shape(self.started);
        let resident: usize = self.groups.iter().map(Group::wave_count).sum();
        if resident + self.kernel.wave_count(shape) > self.kernel.launch.resident_waves as usize {
            return false;
        }
        self.groups.push_back(Group::new(&self.kernel, shape));
        self.started += 1;
        true
    }

    fn take_turn(&mut self, runner: &mut Runner<'_>) -> Result<(), Incident> {
        // The oldest gets half of the time, so that an endless loop soon reaches the limit.
        let shares = if self.next == 0 { self.groups.len() } else { 1 };
        let group = &mut self.groups[self.next];
        let (before, turns) = (group.executed, (group.wave_count() * shares).min(256));
        let is_awake = group.run(&self.kernel, runner, TURN * turns as u64)?;
        self.executed += group.executed - before;

        let may_wait = mem::take(&mut runner.memory.communicated) || group.is_overdue();
        if may_wait {
            self.order = Order::InTurn;
        }
        self.progressed |= is_awake | group.has_ended() | mem::take(&mut runner.memory.written);
        if group.has_ended() {
            self.groups.remove(self.next);
        } else {
            self.waited |= may_wait;
            self.next += 1;
        }
        Ok(())
    }

    /// The global memory that it has used, but for atomic and volatile accesses. That is known
    /// only with [`Check::Fence`].
    pub fn footprint(&self) -> Vec<Touch> {
        let checker = self.checker.as_ref().filter(|it| it.has(Check::Fence));
        checker.map(|it| it.footprint()).unwrap_or_default()
    }

    /// Whether it has made an atomic or volatile access to global memory so far. That is known only
    /// if it is checked.
    pub fn communicates(&self) -> bool {
        self.checker.as_ref().is_some_and(|it| it.communicates)
    }

    /// Says what failed, if something did.
    pub fn explain(&self) -> Option<String> {
        let Incident { failure, place } = self.incident.as_ref()?;
        Some(report(
            &self.kernel,
            &failure.cause,
            *place,
            &failure.details,
        ))
    }
}

/// Garbage may reach the host after its kernel has been unloaded, so its report is written now.
impl Drop for Dispatch {
    fn drop(&mut self) {
        for culprit in self.checker.iter().flat_map(|it| &it.culprits) {
            let Culprit {
                allocation,
                bytes,
                place,
                details,
            } = culprit;
            allocation.blame(
                bytes.clone(),
                report(&self.kernel, "the store:", *place, details),
            );
        }
    }
}
