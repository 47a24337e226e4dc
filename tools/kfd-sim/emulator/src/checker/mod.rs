//! Finds a kernel's mistakes while it runs, from its machine code alone.
//!
//! A block whose sources are all defined runs at full speed, and only its accesses come here. Each
//! access is cut into runs, which are checked for their `bounds`, carry `values` and are compared
//! with the `history` of their bytes. Any other block is stepped through.
//!
//! A false alarm is worse than a miss. Where the code does not show what the source meant, it passes.

mod access;
mod allocation;
mod bounds;
mod check;
mod clock;
mod effects;
mod heap;
mod history;
mod polling;
mod races;
mod registers;
mod run;
mod site;
mod values;
mod waits;

use std::mem;

pub use allocation::{Allocation, Origin};
pub use check::{Check, Checks};
pub use effects::Effects;
pub use heap::Allocator;
pub use values::Culprit;
pub use waits::Counting;

use crate::code::{Block, Instruction};
use crate::device::{Device, Touch};
use crate::failure::{Detail, Place, Step};
use crate::isa::{File, Rule, Use};
use crate::memory::{Local, Role, Space};
use crate::start::Kernel;
use crate::target::Target;
use crate::wave::{EXEC, Wave, join};
use access::Reach;
use bounds::Bounds;
use clock::{Clock, Horizon, Shared, Stamp};
use heap::Call;
use history::{History, Page};
use races::{Conflict, Deferred, Suspect};
use registers::Undefined;
use site::Sites;
use values::{Cause, LocalByte, UNWRITTEN};
use waits::{Outstanding, Waits};

/// Checks one launch, whose work-groups run in turn.
#[derive(Debug)]
pub struct Checker {
    target: Target,
    bounds: Bounds,
    /// Whether the kernel is one of those with which HIP and OpenCL copy.
    is_runtimes: bool,
    allocator: Allocator,
    waits: Waits,
    sites: Sites,
    history: History,
    clock: Clock,
    /// Those of the access in hand.
    conflicts: Vec<Conflict>,
    suspects: Vec<Suspect>,
    pub culprits: Vec<Culprit>,
    /// Whether a wave has made an atomic or volatile access to global memory.
    pub communicates: bool,
    /// The last page that the host was found not to have touched.
    untouched_page: u64,
    twin: Option<Box<Wave>>,
    /// Set by a load, after which the rest of its block must be stepped through.
    pub has_loaded_undefined: bool,
    /// The running ones'.
    group: Box<GroupState>,
    wave: Box<WaveState>,
}

/// What a work-group takes with it from one turn to the next.
#[derive(Debug, Default)]
pub struct GroupState {
    number: u64,
    shared: Shared,
    lds: Vec<LocalByte>,
    lds_history: Vec<Page>,
    deferred: Vec<Deferred>,
    last_lds_write: Stamp,
    scratch: Vec<LocalByte>,
    causes: Vec<Cause>,
    #[expect(clippy::vec_box, reason = "they are swapped at each turn")]
    waves: Vec<Box<WaveState>>,
}

#[derive(Debug, Default)]
struct WaveState {
    index: usize,
    undefined: Undefined,
    outstanding: Outstanding,
    horizon: Horizon,
    call: Option<Call>,
}

impl GroupState {
    pub fn new<'a>(
        kernel: &Kernel,
        number: u64,
        local: &Local,
        waves: impl Iterator<Item = &'a Wave>,
    ) -> Self {
        let checks_values = kernel.launch.checks.has(Check::Uninitialised);
        let bytes =
            |words: &[u32]| vec![if checks_values { UNWRITTEN } else { [0; 2] }; 4 * words.len()];
        let state = |wave: &Wave| WaveState {
            index: wave.index,
            undefined: Undefined::new(wave, checks_values.then(|| kernel.initial_registers())),
            ..WaveState::default()
        };
        Self {
            number,
            lds: bytes(&local.lds),
            lds_history: Page::covering(4 * local.lds.len()),
            scratch: bytes(&local.scratch),
            waves: waves.map(state).map(Box::new).collect(),
            ..Self::default()
        }
    }

    #[inline(always)]
    fn local(&mut self, space: Space) -> &mut [LocalByte] {
        if space == Space::Lds {
            &mut self.lds
        } else {
            &mut self.scratch
        }
    }
}

impl Checker {
    pub fn new(kernel: &Kernel) -> Self {
        let launch = &kernel.launch;
        let is_runtimes = launch.name.starts_with("__amd_rocclr_");
        // HIP 6.3 sets its heap up with a race, which its users cannot mend.
        let applies = |it: &Check| launch.checks.has(*it) && !(is_runtimes && *it == Check::Race);
        Self {
            target: kernel.target,
            bounds: Bounds {
                checks: Check::ALL.into_iter().filter(applies).collect(),
                arguments: launch.arguments.clone(),
            },
            is_runtimes,
            allocator: launch.allocator,
            waits: Waits::new(kernel.target),
            sites: Sites::new(),
            history: History::new(),
            clock: Clock::default(),
            conflicts: Vec::new(),
            suspects: Vec::new(),
            culprits: Vec::new(),
            communicates: false,
            untouched_page: 0,
            twin: None,
            has_loaded_undefined: false,
            group: Box::default(),
            wave: Box::default(),
        }
    }

    #[inline(always)]
    pub fn has(&self, check: Check) -> bool {
        self.bounds.checks.has(check)
    }

    /// Call it before a group runs, and again after.
    pub fn swap_group(&mut self, group: &mut Box<GroupState>) {
        self.group.shared = self.clock.shared;
        mem::swap(&mut self.group, group);
        self.clock.shared = self.group.shared;
    }

    pub fn begin_turn(&mut self, wave: usize) {
        mem::swap(&mut self.wave, &mut self.group.waves[wave]);
        self.clock.horizon = self.wave.horizon;
        self.clock.begin_turn(self.group.number, wave);
    }

    pub fn end_turn(&mut self) {
        let index = self.wave.index;
        self.wave.horizon = self.clock.horizon;
        mem::swap(&mut self.wave, &mut self.group.waves[index]);
    }

    /// Every wave of the group has reached a barrier or ended, and they go on.
    pub fn barrier(&mut self) {
        self.clock.barrier();
        self.group.deferred.clear();
    }

    /// The running wave follows all that has happened so far.
    pub fn synchronise(&mut self) {
        self.clock.acquire(self.clock.now, true);
        self.clock.tick();
    }

    /// The running wave is about to run a block.
    #[inline]
    pub fn enter(&mut self, device: &dyn Device, block: &Block, wave: &Wave) -> Step {
        let start = block.addresses.start;
        if self.wave.call.is_some() || self.allocator.starts_at(start) {
            self.follow_allocator(device, wave, start)?;
        }
        if self.has(Check::Wait) && self.wave.call.is_none() {
            let place = self.place(start, wave.exec().trailing_zeros() as usize % 64);
            self.wave.outstanding = self.waits.pass(block, self.wave.outstanding, place)?;
        }
        self.has_loaded_undefined = false;
        Ok(())
    }

    /// Whether some instructions can run unwatched, as they then must.
    #[inline]
    pub fn skip(&mut self, effects: &Effects, wave: &Wave) -> bool {
        self.wave.call.is_some() || self.wave.undefined.skip(effects, wave.exec())
    }

    /// Returns a twin on which to run the instruction too, if it needs one.
    #[inline]
    pub fn before(
        &mut self,
        device: &dyn Device,
        instruction: &Instruction,
        wave: &Wave,
    ) -> Step<Option<Box<Wave>>> {
        if self.skip(&instruction.effects, wave) {
            return Ok(None);
        }
        self.before_undefined(device, instruction, wave)
    }

    #[inline(never)]
    fn before_undefined(
        &mut self,
        device: &dyn Device,
        instruction: &Instruction,
        wave: &Wave,
    ) -> Step<Option<Box<Wave>>> {
        let has = |rule| instruction.flows.iter().any(|it| it.rule == rule);
        let reaches = has(Rule::Loads) || has(Rule::Stores);
        // Which lane a value comes from is only part of that value.
        let steers = has(Rule::Steers) && (reaches || !has(Rule::CrossesLanes));
        let is_idle = wave.exec() == 0 && !instruction.text.starts_with("s_");
        let steering = instruction
            .flows
            .iter()
            .filter(|it| it.rule == Rule::Steers);
        for used in steering
            .flat_map(|it| it.sources(wave))
            .filter(|_| steers && !is_idle)
        {
            let is_branch = instruction.text.starts_with("s_cbranch");
            if let Some((lane, mark)) = self.wave.undefined.find(used, wave, wave.exec())
                && !(is_branch && self.is_surely_set(used, wave))
            {
                let act = if is_branch {
                    "decides a branch"
                } else {
                    "decides an address"
                };
                let stop = self.misuse(device, mark, act);
                return Err(lane.into_iter().fold(stop, |it, lane| it.in_lane(lane)));
            }
        }
        if reaches || steers && !instruction.effects.is_indexed {
            let results = instruction.flows.iter().flat_map(|it| it.results(wave));
            results.for_each(|used| self.wave.undefined.define(used, wave));
            return Ok(None);
        }
        let mut twin = self.twin.take().unwrap_or_else(|| Box::new(wave.clone()));
        self.wave.undefined.prepare(&mut twin, instruction, wave);
        Ok(Some(twin))
    }

    /// Whether SGPRs are not 0, whatever their undefined bits are.
    fn is_surely_set(&self, used: Use, wave: &Wave) -> bool {
        let mut registers = used.numbers().map(|it| it as u8);
        used.file == File::Scalar
            && registers.any(|it| wave.sgpr(it) & !self.wave.undefined.sgpr(it).0 != 0)
    }

    /// The instruction has run on both waves, whose EXEC was `exec`.
    pub fn after(
        &mut self,
        device: &dyn Device,
        instruction: &Instruction,
        (wave, twin): (&Wave, Box<Wave>),
        exec: u64,
    ) -> Step {
        self.wave.undefined.compare(&twin, instruction, wave, exec);
        self.twin = Some(twin);
        let [low, high] = [EXEC, EXEC + 1].map(|it| self.wave.undefined.sgpr(it));
        match join(low.0, high.0) & u64::MAX >> (64 - wave.lanes) {
            0 => Ok(()),
            lanes => {
                let stop = self.misuse(device, low.1, "decides a branch");
                Err(stop.in_lane(lanes.trailing_zeros() as usize))
            }
        }
    }

    pub fn footprint(&self) -> Vec<Touch> {
        self.history
            .footprint(|site| self.sites[site].manner.role == Role::Data)
    }

    fn place(&self, pc: u64, lane: usize) -> Place {
        Place {
            group: self.group.number,
            item: self.wave.index * self.target.lanes + lane,
            pc,
        }
    }

    fn locate(&self, device: &dyn Device, space: Space, address: u64) -> Detail {
        Detail::Note(match space {
            Space::Global => self.bounds.locate(device, address),
            _ => format!("the access is at offset {address} of {}", space.name()),
        })
    }
}
