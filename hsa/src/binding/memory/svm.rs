//! Shared virtual memory (SVM): pages that the driver can move between the host and GPUs.

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ops::Range;

use hsa_sys::{hsa_agent_t, hsa_amd_svm_attribute_pair_t, hsa_amd_svm_attribute_t};
use memmap2::{MmapMut, MmapRaw};

use crate::binding::address::Address;
use crate::binding::agent::Agent;
use crate::binding::call::call;
use crate::binding::error::{Result, RuntimeError, check_within};
use crate::binding::feature::Feature;
use crate::binding::process;
use crate::binding::signal::SignalRef;

/// A hint on how pages will be used. It changes their speed, and not what they hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "hsa_amd_svm_attribute_t", alias = "hipMemoryAdvise")]
pub enum Advice {
    /// Whether they are seldom written, so that each GPU may keep a copy.
    ReadMostly(bool),
    /// Where they should stay, if anywhere.
    PreferredLocation(Option<Agent>),
    /// This agent is to use them where they are, without moving them.
    AccessedBy(Agent),
    /// Whether they need to be coherent only between kernels, which lets a GPU cache them and do
    /// every kind of atomic on them.
    CoarseGrained(bool),
}

/// What holds for all of a range of [`SvmMemory`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SvmState {
    /// See [`Advice::ReadMostly`].
    pub is_read_mostly: bool,
    /// See [`Advice::CoarseGrained`].
    pub is_coarse_grained: bool,
    /// See [`Advice::PreferredLocation`].
    pub preferred_location: Option<Agent>,
    /// Where the pages were last prefetched to.
    pub prefetch_location: Option<Agent>,
}

/// Zeroed pages with one address for the host and for GPUs, until this is dropped. Whoever gives the
/// address to a GPU must keep this until that work has finished.
///
/// Its methods take ranges of bytes, which they round out to whole pages.
///
/// ```
/// # let runtime = hsa::Runtime::init()?;
/// # let gpu = runtime.gpus().next().unwrap();
/// if runtime.supports(hsa::Feature::Svm) {
///     let memory = hsa::SvmMemory::new(8192)?;
///     memory.allow_access(&[gpu])?;
///     memory.advise(0..4096, hsa::Advice::ReadMostly(true))?;
///     assert!(memory.state(0..4096)?.is_read_mostly);
/// }
/// # Ok::<(), hsa::RuntimeError>(())
/// ```
#[derive(Debug)]
pub struct SvmMemory(ManuallyDrop<MmapRaw>);

fn pair(attribute: hsa_amd_svm_attribute_t, value: impl Into<u64>) -> hsa_amd_svm_attribute_pair_t {
    let (attribute, value) = (attribute.0.into(), value.into());
    hsa_amd_svm_attribute_pair_t { attribute, value }
}

impl SvmMemory {
    /// Maps `bytes` bytes, which without XNACK no GPU can use at first.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Unsupported`] without [`Feature::Svm`], and [`RuntimeError::OutOfMemory`] if
    /// there is no room.
    pub fn new(bytes: usize) -> Result<Self> {
        Feature::Svm.require()?;
        let pages = MmapMut::map_anon(bytes).map_err(|_| RuntimeError::OutOfMemory { bytes })?;
        // After a fork, the parent's first write to each page would stop its queues.
        #[cfg(target_os = "linux")]
        let _ = pages.advise(memmap2::Advice::DontFork);
        Ok(Self(ManuallyDrop::new(pages.into())))
    }

    /// Where it starts.
    pub fn address(&self) -> Address {
        Address::of(self.0.as_ptr())
    }

    /// Its size, in bytes.
    pub fn size(&self) -> usize {
        self.0.len()
    }

    fn locate(&self, range: Range<usize>) -> Result<(*mut c_void, usize)> {
        process::check_gpus_run()?;
        check_within(range.start, range.len(), self.size())?;
        if range.is_empty() {
            return Err(RuntimeError::NothingToCopy);
        }
        Ok((self.address().offset(range.start).as_ptr(), range.len()))
    }

    fn set(&self, range: Range<usize>, pairs: &mut [hsa_amd_svm_attribute_pair_t]) -> Result<()> {
        if range.is_empty() || pairs.is_empty() {
            return Ok(());
        }
        let (start, size) = self.locate(range)?;
        // SAFETY: the pages are ours, and the list has that length.
        unsafe {
            call!(hsa_amd_svm_attributes_set(
                start,
                size,
                pairs.as_mut_ptr(),
                pairs.len()
            ))
        }
    }

    /// Lets these agents use all of it, besides any that already can.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Call`] if one is listed twice.
    #[doc(alias = "hsa_amd_svm_attributes_set")]
    pub fn allow_access(&self, agents: &[Agent]) -> Result<()> {
        let grant = |it: &Agent| {
            pair(
                hsa_sys::HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE,
                it.as_raw().handle,
            )
        };
        self.set(
            0..self.size(),
            &mut Vec::from_iter(agents.iter().map(grant)),
        )
    }

    /// Gives the driver a hint.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::OutOfBounds`] if the range is not within the memory.
    pub fn advise(&self, range: Range<usize>, advice: Advice) -> Result<()> {
        let handle = |agent: Agent| agent.as_raw().handle;
        let pair = match advice {
            Advice::ReadMostly(is_on) => pair(hsa_sys::HSA_AMD_SVM_ATTRIB_READ_MOSTLY, is_on),
            Advice::PreferredLocation(agent) => pair(
                hsa_sys::HSA_AMD_SVM_ATTRIB_PREFERRED_LOCATION,
                agent.map_or(0, handle),
            ),
            Advice::AccessedBy(agent) => pair(
                hsa_sys::HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE_IN_PLACE,
                handle(agent),
            ),
            Advice::CoarseGrained(is_on) => {
                let grain = if is_on {
                    hsa_sys::HSA_AMD_SVM_GLOBAL_FLAG_COARSE_GRAINED
                } else {
                    hsa_sys::HSA_AMD_SVM_GLOBAL_FLAG_FINE_GRAINED
                };
                pair(hsa_sys::HSA_AMD_SVM_ATTRIB_GLOBAL_FLAG, grain.0)
            }
        };
        self.set(range, &mut [pair])
    }

    /// What the driver has been told about a range.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::OutOfBounds`] if the range is not within the memory.
    #[doc(alias = "hsa_amd_svm_attributes_get")]
    pub fn state(&self, range: Range<usize>) -> Result<SvmState> {
        if range.is_empty() {
            return Ok(SvmState::default());
        }
        let (start, size) = self.locate(range)?;
        let mut pairs = [
            hsa_sys::HSA_AMD_SVM_ATTRIB_READ_MOSTLY,
            hsa_sys::HSA_AMD_SVM_ATTRIB_GLOBAL_FLAG,
            hsa_sys::HSA_AMD_SVM_ATTRIB_PREFERRED_LOCATION,
            hsa_sys::HSA_AMD_SVM_ATTRIB_PREFETCH_LOCATION,
        ]
        .map(|attribute| pair(attribute, 0_u64));
        // SAFETY: the pages are ours, and the list has that length.
        unsafe {
            call!(hsa_amd_svm_attributes_get(
                start,
                size,
                pairs.as_mut_ptr(),
                pairs.len()
            ))
        }?;
        let [read_mostly, grain, preferred, prefetch] = pairs.map(|pair| pair.value);
        let agent = |handle| Agent::from_raw(hsa_agent_t { handle });
        Ok(SvmState {
            is_read_mostly: read_mostly != 0,
            is_coarse_grained: grain == hsa_sys::HSA_AMD_SVM_GLOBAL_FLAG_COARSE_GRAINED.0.into(),
            preferred_location: agent(preferred)?,
            prefetch_location: agent(prefetch)?,
        })
    }

    /// Starts to move a range to `agent`, once each of `after` is 0. When that has ended, whether
    /// or not it worked, 1 is subtracted from `done`. It holds up ROCr's handler thread meanwhile.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::OutOfBounds`] if the range is not within the memory, and
    /// [`RuntimeError::NothingToCopy`] if it is empty.
    ///
    /// # Safety
    ///
    /// The memory and the signals stay alive until the move has ended.
    #[doc(alias = "hsa_amd_svm_prefetch_async")]
    pub unsafe fn prefetch(
        &self,
        range: Range<usize>,
        agent: Agent,
        after: &[&SignalRef],
        done: &SignalRef,
    ) -> Result<()> {
        // ROCr would follow the null handle here.
        if agent.is_stale() {
            return Err(RuntimeError::Unloaded);
        }
        let ((start, size), (count, after)) = (self.locate(range)?, SignalRef::list(after));
        // SAFETY: the pages are ours, and the caller vouches for how long they and the signals last.
        unsafe {
            call!(hsa_amd_svm_prefetch_async(
                start,
                size,
                agent.as_raw(),
                count,
                after,
                done.as_raw()
            ))
        }
    }
}

impl Drop for SvmMemory {
    fn drop(&mut self) {
        // A forked child does not have the pages, and may have others at their address.
        if process::may_free() {
            // SAFETY: the field is not used again.
            unsafe { ManuallyDrop::drop(&mut self.0) }
        }
    }
}
