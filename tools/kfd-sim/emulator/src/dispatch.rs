//! Runs the work-groups of one dispatch, a quantum at a time.
//!
//! Work-groups run one after another while each ends within its turn. One that does not may be
//! waiting for a later one, so more are then started, up to what the GPU holds.

use std::collections::VecDeque;
use std::mem;
use std::time::{Duration, Instant};

use kfd_sim_control::QueueError;
use kfd_sim_control::executor::{Bus, Launch, Status};

use crate::code::Code;
use crate::failure::{Failure, Step, Stop};
use crate::isa::Context;
use crate::memory::Memory;
use crate::source_line;
use crate::start::{Kernel, Shape};
use crate::wave::Wave;

/// How many instructions run between two returns to the driver.
const QUANTUM: u64 = 1 << 16;
/// Instructions that a wave runs before the next has its turn.
const TURN: u64 = 1 << 12;
/// While every wave sleeps, time counts towards the instruction limit at this rate.
const NANOS_PER_IDLE_INSTRUCTION: u64 = 100;
/// A longer gap between quanta means that the process was stopped, or starved.
const LONGEST_IDLE: Duration = Duration::from_millis(10);

#[derive(Debug)]
pub struct Dispatch {
    kernel: Kernel,
    name: String,
    /// The groups that have started and not ended, the oldest first.
    groups: VecDeque<Group>,
    started: u64,
    /// The group whose turn is next in this round.
    next: usize,
    /// Whether a wave has done more than sleep in this round.
    progressed: bool,
    idle_since: Option<Instant>,
    incident: Option<Incident>,
}

#[derive(Debug)]
struct Group {
    shape: Shape,
    lds: Vec<u32>,
    waves: Vec<(Wave, State)>,
    executed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Ready,
    Sleeping,
    AtBarrier,
    Ended,
}

/// A failure, and where it happened.
#[derive(Debug)]
struct Incident {
    failure: Box<Failure>,
    shape: Shape,
    item: usize,
    pc: u64,
}

impl Dispatch {
    pub fn new(launch: Launch, name: String) -> Self {
        Self {
            kernel: Kernel::new(launch),
            name,
            groups: VecDeque::new(),
            started: 0,
            next: 0,
            progressed: false,
            idle_since: None,
            incident: None,
        }
    }

    pub fn resume(&mut self, bus: &Bus<'_>, code: &mut Code) -> Status {
        if let (Some(since), Some(oldest)) = (self.idle_since.take(), self.groups.front_mut()) {
            let idle = since.elapsed().min(LONGEST_IDLE);
            oldest.executed += idle.as_nanos() as u64 / NANOS_PER_IDLE_INSTRUCTION;
        }
        code.begin_quantum();
        let mut context = Context::new(Memory::new(bus, self.kernel.lds_bytes()));
        let mut executed = 0;
        while executed < QUANTUM {
            if self.next == self.groups.len() {
                self.next = 0;
                let progressed = mem::take(&mut self.progressed) | self.start_group();
                if self.groups.is_empty() {
                    return Status::Done;
                } else if !progressed {
                    self.idle_since = Some(Instant::now());
                    return Status::Waiting;
                }
            }
            match self.take_turn(&mut context, code) {
                Ok(count) => executed += count,
                Err(incident) => return self.incident.insert(incident).failure.status,
            }
        }
        Status::Running
    }

    fn start_group(&mut self) -> bool {
        let Some(shape) = self.kernel.shape(self.started) else {
            return false;
        };
        let count = self.kernel.wave_count(shape);
        let resident: usize = self.groups.iter().map(|group| group.waves.len()).sum();
        if resident + count > self.kernel.launch.resident_waves as usize {
            return false;
        }
        let waves = (0..count).map(|index| (self.kernel.wave(shape, index), State::Ready));
        self.groups.push_back(Group {
            shape,
            lds: self.kernel.lds(),
            waves: waves.collect(),
            executed: 0,
        });
        self.started += 1;
        true
    }

    /// Runs the next group for a turn, and returns how many instructions that took.
    fn take_turn(&mut self, context: &mut Context<'_>, code: &mut Code) -> Result<u64, Incident> {
        // The oldest gets half of the time, so that an endless loop soon reaches the limit.
        let shares = if self.next == 0 { self.groups.len() } else { 1 };
        let group = &mut self.groups[self.next];
        let before = group.executed;
        let until = before + TURN * (group.waves.len() * shares).min(256) as u64;

        mem::swap(&mut context.memory.lds, &mut group.lds);
        let mut is_awake = true;
        while is_awake && group.executed < until {
            is_awake = group.run_waves(&self.kernel, context, code)?;
        }
        mem::swap(&mut context.memory.lds, &mut group.lds);

        let executed = group.executed - before;
        let has_ended = group.waves.iter().all(|wave| wave.1 == State::Ended);
        self.progressed |= is_awake | has_ended | mem::take(&mut context.memory.written);
        if has_ended {
            self.groups.remove(self.next);
        } else {
            self.next += 1;
        }
        Ok(executed)
    }

    /// Says what failed, if something did.
    pub fn explain(&self, code: &mut Code) -> Option<String> {
        let Incident {
            failure,
            shape,
            item,
            pc,
        } = self.incident.as_ref()?;
        let (target, local) = (self.kernel.target, shape.item_id(*item));
        let size = self.kernel.launch.packet.workgroup_size.map(u32::from);
        let global = [0, 1, 2].map(|axis| shape.id[axis] * size[axis] + local[axis]);
        let mut lines = vec![
            failure.cause.clone(),
            format!("kernel {} on {}", self.name, target.processor()),
            format!("work-item {global:?}: {local:?} of group {:?}", shape.id),
        ];
        let text = code.text(target, *pc).unwrap_or("no instruction");
        lines.push(format!("at {pc:#x}: {text}"));
        lines.extend(source_line::describe(&mut code.llvm, *pc));
        Some(lines.join("\n    "))
    }
}

impl Group {
    /// Gives each wave a turn, and returns whether any could go on at once.
    fn run_waves(
        &mut self,
        kernel: &Kernel,
        context: &mut Context<'_>,
        code: &mut Code,
    ) -> Result<bool, Incident> {
        let limit = kernel.launch.instruction_limit;
        for (index, (wave, state)) in self.waves.iter_mut().enumerate() {
            if !matches!(state, State::Ready | State::Sleeping) {
                continue;
            }
            let allowed = TURN.min(limit.saturating_sub(self.executed));
            let mut left = allowed;
            let outcome = code.run(kernel.target, wave, context, &mut left);
            self.executed += allowed - left;
            *state = match outcome.and_then(|()| check_limit(self.executed, limit)) {
                Ok(()) => State::Ready,
                Err(Stop::Sleep) => State::Sleeping,
                Err(Stop::Barrier) => State::AtBarrier,
                Err(Stop::End) => State::Ended,
                Err(Stop::Failed(failure)) => {
                    let first_active = wave.exec().trailing_zeros() as usize % 64;
                    return Err(Incident {
                        item: index * wave.lanes + failure.lane.unwrap_or(first_active),
                        failure,
                        shape: self.shape,
                        pc: wave.pc,
                    });
                }
            };
        }
        // As on hardware, a barrier does not wait for waves that have ended.
        let has_arrived = |wave: &(_, State)| matches!(wave.1, State::AtBarrier | State::Ended);
        if self.waves.iter().all(has_arrived) {
            let waiting = self.waves.iter_mut().filter(|it| it.1 == State::AtBarrier);
            waiting.for_each(|wave| wave.1 = State::Ready);
        }
        Ok(self.waves.iter().any(|wave| wave.1 == State::Ready))
    }
}

fn check_limit(executed: u64, limit: u64) -> Step {
    if executed < limit {
        return Ok(());
    }
    let cause = format!(
        "a work-group has not ended after {limit} instructions; if it is not in an endless loop, \
         raise KFD_SIM_INSTRUCTION_LIMIT"
    );
    Err(Stop::failed(Status::Error(QueueError::Trap), cause))
}
