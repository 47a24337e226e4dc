//! One work-group, whose waves take turns.

use std::mem;

use kfd_sim_control::QueueError;

use crate::checker::GroupState;
use crate::device::Status;
use crate::failure::{Failure, Place, Step, Stop};
use crate::memory::{Local, Memory};
use crate::runner::Runner;
use crate::start::{Kernel, Shape};
use crate::wave::Wave;

/// About how many instructions a wave runs before the next has its turn.
pub const TURN: u64 = 1 << 12;
/// A group that has run this long may be waiting for another, though it shows no sign of that.
const PATIENCE: u64 = 1 << 26;

#[derive(Debug)]
pub struct Group {
    shape: Shape,
    local: Local,
    checked: Option<Box<GroupState>>,
    waves: Vec<(Wave, State)>,
    pub executed: u64,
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
pub struct Incident {
    pub failure: Box<Failure>,
    pub place: Place,
}

impl Group {
    pub fn new(kernel: &Kernel, shape: Shape) -> Self {
        let wave = |index| (kernel.wave(shape, index), State::Ready);
        let waves: Vec<_> = (0..kernel.wave_count(shape)).map(wave).collect();
        let local = kernel.local(shape);
        let state = || GroupState::new(kernel, shape.index, &local, waves.iter().map(|it| &it.0));
        Self {
            shape,
            checked: kernel.is_checked().then(state).map(Box::new),
            local,
            waves,
            executed: 0,
        }
    }

    pub fn wave_count(&self) -> usize {
        self.waves.len()
    }

    pub fn has_ended(&self) -> bool {
        self.waves.iter().all(|wave| wave.1 == State::Ended)
    }

    pub fn is_overdue(&self) -> bool {
        self.executed > PATIENCE
    }

    /// Runs about so many instructions, and returns whether any wave could go on at once. The
    /// order of the waves' turns does not depend on how many are asked for.
    pub fn run(
        &mut self,
        kernel: &Kernel,
        runner: &mut Runner<'_>,
        instructions: u64,
    ) -> Result<bool, Incident> {
        let (until, mut is_awake) = (self.executed + instructions, Ok(true));
        self.swap(&mut runner.memory);
        while matches!(is_awake, Ok(true)) && self.executed < until {
            is_awake = self.run_waves(kernel.launch.instruction_limit, runner);
        }
        self.swap(&mut runner.memory);
        is_awake
    }

    fn swap(&mut self, memory: &mut Memory<'_>) {
        mem::swap(&mut memory.local, &mut self.local);
        if let (Some(checker), Some(state)) = (&mut memory.checker, &mut self.checked) {
            checker.swap_group(state);
        }
    }

    /// Gives each wave a turn.
    fn run_waves(&mut self, limit: u64, runner: &mut Runner<'_>) -> Result<bool, Incident> {
        for (wave, state) in &mut self.waves {
            if !matches!(state, State::Ready | State::Sleeping) {
                continue;
            }
            runner.memory.first_item = wave.index * wave.lanes;
            let until = limit.min(self.executed + TURN);
            let outcome = runner.run(wave, &mut self.executed, until);
            *state = match outcome.and_then(|()| check_limit(self.executed, limit)) {
                Ok(()) => State::Ready,
                Err(Stop::Sleep) => State::Sleeping,
                Err(Stop::Barrier) => State::AtBarrier,
                Err(Stop::End) => State::Ended,
                Err(Stop::Failed(failure)) => {
                    let first_active = wave.exec().trailing_zeros() as usize % 64;
                    let place = Place {
                        group: self.shape.index,
                        item: runner.memory.first_item + failure.lane.unwrap_or(first_active),
                        pc: failure.pc.unwrap_or(wave.pc),
                    };
                    return Err(Incident { failure, place });
                }
            };
        }
        // As on hardware, a barrier does not wait for waves that have ended.
        let has_arrived = |wave: &(_, State)| matches!(wave.1, State::AtBarrier | State::Ended);
        if self.waves.iter().all(has_arrived) && !self.has_ended() {
            let waiting = self.waves.iter_mut().filter(|it| it.1 == State::AtBarrier);
            waiting.for_each(|wave| wave.1 = State::Ready);
            let Memory { checker, local, .. } = &mut runner.memory;
            checker.iter_mut().for_each(|it| it.barrier());
            local.trace.iter_mut().for_each(|it| it.barrier());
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
