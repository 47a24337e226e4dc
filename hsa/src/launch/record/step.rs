//! One recorded launch.

use super::kept::sealed::Resource;
use crate::binding::{Address, Agent, Packet};
use crate::launch::dispatch::arg::Arguments;
use crate::launch::dispatch::arg::sealed::{Describe, Described, Visit};
use crate::launch::dispatch::arg::{Arg, GivenType, KeptUse};
use crate::launch::dispatch::check::{check, locals_start};
use crate::launch::dispatch::encode;
use crate::launch::dispatch::grid::Grid;
use crate::launch::dispatch::plan::MAX_ARGUMENT_ALIGN;
use crate::launch::dispatch::settings::Settings;
use crate::launch::dispatch::untracked::reaches_host;
use crate::launch::dispatch::uses::{Use, Uses};
use crate::launch::error::Result;
use crate::launch::error::launch::LaunchProblem;
use crate::launch::executable::kernel::Kernel;
use crate::launch::memory::block::Block;
use crate::launch::memory::storage::Storage;
use crate::launch::ring::hardware::QueueFacts;
use crate::launch::track::exposed::Exposed;

/// An argument that borrows nothing.
pub(super) enum Recorded {
    Value(Box<[u8]>, GivenType),
    Packed(Box<[u8]>),
    Address(Address),
    Local(usize),
    Kept(KeptUse),
}

impl Recorded {
    pub(super) fn new(
        Described(arg): Described<'_>,
        recording: u64,
    ) -> Result<Self, LaunchProblem> {
        match arg {
            Arg::Value(bytes, given) => Ok(Self::Value(bytes.into(), given)),
            Arg::Packed(bytes) => Ok(Self::Packed(bytes.into())),
            Arg::Address(address) => Ok(Self::Address(address)),
            Arg::Local(bytes) => Ok(Self::Local(bytes)),
            Arg::Kept(kept) if kept.recording == recording => Ok(Self::Kept(kept)),
            Arg::Kept(_) => Err(LaunchProblem::KeptElsewhere),
            Arg::Read(..) | Arg::Write(..) => Err(LaunchProblem::NotKept),
        }
    }

    pub(super) fn kept(&self) -> Option<&KeptUse> {
        match self {
            Self::Kept(kept) => Some(kept),
            _ => None,
        }
    }
}

/// Recorded arguments together with the buffers that they name, to be checked like any others.
pub(super) struct Resolved<'a> {
    pub(super) args: &'a [Recorded],
    pub(super) kept: &'a mut [Box<dyn Resource>],
}

impl Arguments for Resolved<'_> {}

impl Visit for Resolved<'_> {
    fn visit<F: FnMut(Described<'_>) -> Result<()>>(&mut self, mut each: F) -> Result<F> {
        for arg in self.args {
            match arg {
                Recorded::Value(bytes, given) => each(Described(Arg::Value(bytes, *given))),
                Recorded::Packed(bytes) => each(Described(Arg::Packed(bytes))),
                &Recorded::Address(address) => each(Described(Arg::Address(address))),
                &Recorded::Local(bytes) => each(Described(Arg::Local(bytes))),
                Recorded::Kept(kept) => {
                    let resource = &mut self.kept[kept.index];
                    let mut arg = if kept.writes {
                        resource.to_write()
                    } else {
                        resource.to_read()
                    };
                    if !kept.is_argument {
                        arg = arg.indirect();
                    }
                    each(arg.describe())
                }
            }?;
        }
        Ok(each)
    }
}

/// How a launch uses a kept resource. Each is ordered after all that the one before it is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mode {
    Read,
    SharedWrite,
    Write,
}

/// Uses of the kept resources at some indices.
pub(super) struct KeptUses<'a> {
    pub(super) uses: &'a [(usize, Mode)],
    pub(super) kept: &'a mut [Box<dyn Resource>],
}

impl Uses for KeptUses<'_> {
    fn visit(&mut self, mut each: impl FnMut(Use<'_>) -> Result<()>) -> Result<()> {
        self.uses.iter().try_for_each(|&(index, mode)| {
            let mut arg = match mode {
                Mode::Write => self.kept[index].to_write(),
                Mode::Read | Mode::SharedWrite => self.kept[index].to_read(),
            };
            Use::of(arg.describe().0, mode == Mode::SharedWrite).map_or(Ok(()), &mut each)
        })
    }
}

pub(super) struct Step {
    /// The GPU of the queue that it was recorded on.
    gpu: Agent,
    pub(super) kernel: Kernel,
    pub(super) settings: Settings,
    pub(super) args: Vec<Recorded>,
    pub(super) uses: Vec<(usize, Mode)>,
    /// The start of the segment; the rest is zero.
    pub(super) kernargs: Vec<u8>,
    /// The grid, if the hidden arguments depend on the queue. They are then left out of `kernargs`,
    /// and each replay writes them.
    deferred_grid: Option<Grid>,
}

/// What a replay copies into the queue for one step.
pub(super) struct Encoded {
    pub(super) packet: Packet,
    /// The copy of the step's kernargs in the recording's own memory, if the packet points to one.
    pub(super) resident: Option<Address>,
    /// Whether the launch can reach untracked host memory even while none of ours is exposed.
    pub(super) reaches_host: bool,
}

impl Encoded {
    pub(super) fn blank() -> Self {
        Self {
            packet: Packet::from_bytes([0; 64]),
            resident: None,
            reaches_host: false,
        }
    }

    /// The packet, pointing to `segment` unless it stands in for an empty grid.
    pub(super) fn with_kernargs(&self, segment: Address) -> Packet {
        if self.packet == Packet::MARKER {
            return self.packet;
        }
        self.packet.with_kernargs(segment)
    }
}

impl Step {
    pub(super) fn new(
        gpu: Agent,
        kernel: &Kernel,
        settings: Settings,
        args: Vec<Recorded>,
    ) -> Self {
        Self {
            gpu,
            kernel: kernel.clone(),
            settings,
            args,
            uses: Vec::new(),
            kernargs: Vec::new(),
            deferred_grid: None,
        }
    }

    /// Checks the launch as it now is, and encodes it. If it is refused, nothing changes.
    pub(super) fn encode(
        &mut self,
        kept: &mut [Box<dyn Resource>],
        encoded: &mut Encoded,
    ) -> Result<()> {
        let (plan, settings) = (self.kernel.plan(), &self.settings);
        let args = &mut Resolved {
            args: &self.args,
            kept,
        };
        let checked = check(self.gpu, plan, settings, args)?;
        let deferred_grid = plan.hidden.depends_on_queue().then_some(checked.grid);
        let mut kernargs = vec![0; plan.written_size];
        let packet = if checked.grid.is_empty() {
            Packet::MARKER
        } else {
            encode::packet(plan, &checked)
        };
        if deferred_grid.is_none() {
            (plan.hidden).write(
                &QueueFacts::default(),
                settings,
                &checked.grid,
                &mut kernargs,
            );
        }
        encode::write_explicit(plan, locals_start(plan, settings), args, &mut kernargs)?;
        encoded.reaches_host = reaches_host(plan, &Exposed::default(), args)?;
        let is_same = kernargs == self.kernargs && packet == encoded.with_kernargs(Address::NULL);
        if !is_same || deferred_grid != self.deferred_grid {
            (self.kernargs, self.deferred_grid) = (kernargs, deferred_grid);
            (encoded.packet, encoded.resident) = (packet, None);
        }
        self.list_uses();
        Ok(())
    }

    fn list_uses(&mut self) {
        let mut parameters = self.kernel.plan().parameters.iter();
        self.uses.clear();
        for arg in &self.args {
            // Only indirect buffers can come with a packed block.
            let is_argument = arg.kept().is_none_or(|kept| kept.is_argument);
            let parameter = is_argument.then(|| parameters.next()).flatten();
            self.uses.extend(arg.kept().map(|kept| match parameter {
                _ if kept.writes => (kept.index, Mode::Write),
                Some(it) if it.may_write_shared() => (kept.index, Mode::SharedWrite),
                _ => (kept.index, Mode::Read),
            }));
        }
    }

    /// Fills a zeroed kernarg segment for a queue. `settings` has the services' addresses.
    pub(super) fn write_kernargs(
        &self,
        queue: &QueueFacts,
        settings: &Settings,
        segment: &mut [u8],
    ) {
        if let Some(grid) = &self.deferred_grid {
            (self.kernel.plan().hidden).write(queue, settings, grid, segment);
        }
        // An explicit argument may share a word with a hidden one.
        for (byte, recorded) in segment.iter_mut().zip(&self.kernargs) {
            *byte |= recorded;
        }
    }
}

/// Copies the steps' kernargs to memory that the GPU can read, and points their packets there.
///
/// Replays in flight may be reading it, so it is never written again. A step that changes later
/// goes back to the queue's own blocks.
pub(super) fn make_resident(
    steps: &[Step],
    encoded: &mut [Encoded],
    gpu: Agent,
) -> Result<Storage> {
    let mut end = 0_usize;
    let mut place = |step: &Step| {
        let size = step.kernel.plan().block_size;
        let start = end.next_multiple_of(size.next_power_of_two().min(MAX_ARGUMENT_ALIGN));
        end = start + size;
        start
    };
    let starts: Vec<_> = steps.iter().map(&mut place).collect();
    let mut bytes = vec![0; end];
    for (step, &start) in steps.iter().zip(&starts) {
        bytes[start..][..step.kernargs.len()].copy_from_slice(&step.kernargs);
    }
    let block = Block::kernargs(gpu, &bytes)?;
    for ((step, encoded), start) in steps.iter().zip(encoded).zip(starts) {
        let segment = block.place.device.offset(start);
        encoded.packet = encoded.with_kernargs(segment);
        encoded.resident = step.deferred_grid.is_none().then_some(segment);
    }
    Ok(Storage::new(block))
}
