//! Making and changing a recording.

use std::any::Any;
use std::collections::BTreeSet;
use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering};

use super::kept::sealed::Resource;
use super::kept::{Keep, Kept};
use super::step::{Encoded, Recorded, Step};
use super::summary::Summary;
use crate::launch::builder::Launch;
use crate::launch::dispatch::arg::Arguments;
use crate::launch::dispatch::arg::KernelArg;
use crate::launch::dispatch::grid::Grid;
use crate::launch::error::{Error, Result};
use crate::launch::memory::storage::Storage;
use crate::launch::work::completion::Completion;

type Start = dyn Fn(&mut [Box<dyn Resource>]) -> Result<Completion> + Send + Sync;

/// A recorded copy or fill.
pub(super) struct Transfer {
    /// How many launches were recorded before it.
    pub(super) position: usize,
    pub(super) start: Box<Start>,
}

/// A sequence of launches, copies and fills that [`Queue::replay`](crate::Queue::replay) submits at once, like a HIP
/// graph.
///
/// Each launch is checked and encoded when it is recorded, not at every replay. The recording owns
/// the buffers that the launches use, and keeps their code loaded. Changing or dropping it does not
/// affect replays that were already submitted.
///
/// # Examples
///
/// ```
/// # let (gpu, queue, saxpy) = (samples::gpu(), samples::queue(), &samples::kernel("saxpy"));
/// // kernel void saxpy(float a, global const float *x, global float *y)
/// let mut recording = hsa::Recording::new();
/// let x = recording.keep(gpu.upload(&[1.0f32; 256])?);
/// let y = recording.keep(gpu.zeroed::<f32>(256)?);
/// let launch = queue.launch(saxpy).grid(hsa::Grid::covering(256, 64)?);
/// let step = launch.arg(0.0f32).arg(x.read()).arg(y.write()).record(&mut recording)?;
/// for a in [2.0f32, 3.0] {
///     recording.set_arg(step, 0, a)?;
///     // SAFETY: each of the 256 work-items touches one element of `x` and of `y`.
///     unsafe { queue.replay(&mut recording) }?;
/// }
/// assert_eq!(recording.get(y)?.to_vec()?, [5.0; 256]);
/// # Ok::<(), hsa::Error>(())
/// ```
#[doc(alias = "hipGraph_t", alias = "hipGraphExec_t", alias = "graph")]
pub struct Recording {
    id: u64,
    pub(super) kept: Vec<Box<dyn Resource>>,
    /// The indices in `kept` of what may have been replaced since its launches were encoded.
    maybe_replaced: BTreeSet<usize>,
    pub(super) steps: Vec<Step>,
    /// One for each step. A replay reads little else, so they lie together in few cache lines.
    pub(super) encoded: Vec<Encoded>,
    pub(super) transfers: Vec<Transfer>,
    /// Worked out by the first replay after a change to what the launches use.
    pub(super) summary: Option<Summary>,
    /// The steps' kernargs, where the GPU can read them. The first replay after a step is added
    /// allocates this.
    pub(super) resident: Option<Storage>,
}

/// # Recording
impl<A: Arguments> Launch<'_, A> {
    /// Checks the launch and adds it to `recording`, instead of submitting it. Returns its *step*,
    /// which is its position in the recording, from 0.
    ///
    /// To pass a buffer, give it to [`Recording::keep`], and use [`Kept::read`] or [`Kept::write`]
    /// as the argument.
    ///
    /// # Errors
    ///
    /// - [`Error::Launch`] or [`Error::Argument`] if [`Launch::submit`] would refuse the grid or
    ///   the arguments.
    /// - [`Error::Launch`] if an argument borrows a buffer, or belongs to another recording.
    #[doc(alias = "hipGraphAddKernelNode")]
    pub fn record(mut self, recording: &mut Recording) -> Result<usize> {
        let (mut args, plan) = (Vec::new(), self.kernel.plan());
        (self.args)
            .visit(|arg| {
                args.push(Recorded::new(arg, recording.id).map_err(|it| plan.refuse(it))?);
                Ok(())
            })
            .map(drop)?;
        let mut step = Step::new(self.queue.agent(), self.kernel, self.settings, args);
        let mut encoded = Encoded::blank();
        step.encode(&mut recording.kept, &mut encoded)?;
        recording.encoded.push(encoded);
        recording.steps.push(step);
        (recording.summary, recording.resident) = (None, None);
        Ok(recording.steps.len() - 1)
    }
}

impl Recording {
    /// Creates a recording with no launches.
    #[doc(alias = "hipGraphCreate")]
    pub fn new() -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            kept: Vec::new(),
            maybe_replaced: BTreeSet::new(),
            steps: Vec::new(),
            encoded: Vec::new(),
            transfers: Vec::new(),
            summary: None,
            resident: None,
        }
    }

    /// Returns the number of launches.
    pub fn len(&self) -> usize {
        self.steps.len()
    }

    /// Returns whether there are no launches, copies or fills.
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty() && self.transfers.is_empty()
    }

    /// Takes ownership of a buffer, image or sampler for recorded launches to use.
    ///
    /// To share one that they only read, such as a model's weights, pass it in an `Arc`.
    pub fn keep<R: Keep>(&mut self, resource: R) -> Kept<R> {
        self.kept.push(Box::new(resource));
        Kept {
            recording: self.id,
            index: self.kept.len() - 1,
            resource: PhantomData,
        }
    }

    /// Borrows a resource that the recording owns, to read it or to pass it to other work. That use
    /// is ordered with replays, as it would be with launches.
    ///
    /// # Errors
    ///
    /// [`Error::NotRecorded`] if `kept` came from another recording.
    pub fn get<R: Keep>(&self, kept: Kept<R>) -> Result<&R> {
        let resource = (kept.recording == self.id).then(|| &*self.kept[kept.index] as &dyn Any);
        (resource.and_then(<dyn Any>::downcast_ref)).ok_or(Error::NotRecorded)
    }

    /// Like [`Recording::get`], but allows writing. If you assign another resource through the
    /// reference, later replays use that one.
    ///
    /// # Errors
    ///
    /// [`Error::NotRecorded`] if `kept` came from another recording.
    pub fn get_mut<R: Keep>(&mut self, kept: Kept<R>) -> Result<&mut R> {
        self.get(kept)?;
        self.maybe_replaced.insert(kept.index);
        let resource: &mut dyn Any = &mut *self.kept[kept.index];
        resource.downcast_mut().ok_or(Error::NotRecorded)
    }

    /// Changes one argument of one launch, for later replays.
    ///
    /// `step` is what [`Launch::record`] returned. `index` counts from 0 everything that the launch
    /// was given, including indirect buffers. A packed block counts as one.
    ///
    /// # Errors
    ///
    /// [`Error::NotRecorded`] if there is no such step or argument, and otherwise as for
    /// [`Launch::record`]. After an error the launch is unchanged.
    #[doc(alias = "hipGraphExecKernelNodeSetParams")]
    pub fn set_arg(&mut self, step: usize, index: usize, mut arg: impl KernelArg) -> Result<()> {
        let encoded = self.encoded.get_mut(step).ok_or(Error::NotRecorded)?;
        let step = &mut self.steps[step];
        let place = step.args.get_mut(index).ok_or(Error::NotRecorded)?;
        let new = Recorded::new(arg.describe(), self.id);
        let new = new.map_err(|problem| step.kernel.plan().refuse(problem))?;
        if matches!(new, Recorded::Kept(_) | Recorded::Address(_)) || place.kept().is_some() {
            self.summary = None;
        }
        let old = std::mem::replace(place, new);
        (step.encode(&mut self.kept, encoded)).inspect_err(|_| step.args[index] = old)
    }

    /// Changes the grid of one launch, for later replays.
    ///
    /// # Errors
    ///
    /// [`Error::NotRecorded`] if there is no such step, or [`Error::Launch`] if the kernel or the
    /// GPU does not allow the grid. After an error the launch is unchanged.
    pub fn set_grid(&mut self, step: usize, grid: Grid) -> Result<()> {
        let encoded = self.encoded.get_mut(step).ok_or(Error::NotRecorded)?;
        let step = &mut self.steps[step];
        let old = step.settings.grid.replace(grid);
        (step.encode(&mut self.kept, encoded)).inspect_err(|_| step.settings.grid = old)
    }

    /// Checks and encodes again the launches whose buffers may have been replaced.
    pub(super) fn refresh(&mut self) -> Result<()> {
        if self.maybe_replaced.is_empty() {
            return Ok(());
        }
        for (step, encoded) in self.steps.iter_mut().zip(&mut self.encoded) {
            if (step.uses.iter()).any(|(index, _)| self.maybe_replaced.contains(index)) {
                step.encode(&mut self.kept, encoded)?;
            }
        }
        self.maybe_replaced.clear();
        Ok(())
    }
}

impl Default for Recording {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kernels: Vec<_> = self.steps.iter().map(|step| step.kernel.name()).collect();
        f.debug_struct("Recording")
            .field("kernels", &kernels)
            .finish_non_exhaustive()
    }
}
