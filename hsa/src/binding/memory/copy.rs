//! Copies that wait for signals, and complete one.

use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use hsa_sys::{hsa_amd_sdma_engine_id_t, hsa_dim3_t, hsa_pitched_ptr_t};

use crate::binding::address::Address;
use crate::binding::agent::{Agent, DeviceKind};
use crate::binding::call::call;
use crate::binding::error::{Result, RuntimeError};
use crate::binding::runtime::Runtime;
use crate::binding::signal::SignalRef;
use crate::binding::{lease, process};

/// Read while a copy starts, and written for a call that no starting copy may overlap.
static COPIES: RwLock<Copies> = RwLock::new(Copies {
    is_profiling: false,
    known: Vec::new(),
});

struct Copies {
    is_profiling: bool,
    /// The routes that have succeeded, each with the [start](Runtime::starts) in which it did.
    known: Vec<(usize, Route)>,
}

/// A function, and the two agents that it is given.
type Route = (&'static str, [Agent; 2]);

fn copies() -> Result<RwLockReadGuard<'static, Copies>> {
    process::check_gpus_run()?;
    Ok(COPIES.read().unwrap_or_else(PoisonError::into_inner))
}

impl Runtime {
    /// Sets whether later copies leave [their times](SignalRef::copy_times) in their completion
    /// signals. In a [tool](mod@crate::tool) it does nothing, since the program may be starting one.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hsa_amd_profiling_async_copy_enable")]
    pub fn set_copy_profiling(&self, enabled: bool) -> Result<()> {
        process::check_not_forked()?;
        if lease::is_tool() {
            return Ok(());
        }
        let mut copies = COPIES.write().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the lock keeps our other threads from starting copies meanwhile.
        unsafe { call!(hsa_amd_profiling_async_copy_enable(enabled)) }?;
        copies.is_profiling = enabled;
        Ok(())
    }

    /// Whether [`Runtime::set_copy_profiling`] has turned profiling on.
    pub fn profiles_copies(&self) -> bool {
        copies().is_ok_and(|copies| copies.is_profiling)
    }
}

/// A copy that a GPU's copy engine runs while the host goes on.
///
/// An engine runs its copies in order, and the whole process shares it. So a dependency that is
/// slow holds up other copies, and one that never becomes 0 stops them for good. A full engine
/// blocks the thread that starts a copy, and with it the first copy between any GPU and CPU.
///
/// # Examples
///
/// ```
/// use hsa::{AsyncCopy, Condition, MemoryFlags, Signal};
///
/// # let gpu = hsa::Runtime::init()?.gpus().next().unwrap();
/// let vram = gpu.find_pool(MemoryFlags::COARSE_GRAINED)?.unwrap();
/// let (to, from) = (vram.allocate(4096)?, vram.allocate(4096)?);
/// let (gate, done) = (Signal::new(1)?, Signal::new(1)?);
/// let copy = AsyncCopy { to: (to.address(), gpu), from: (from.address(), gpu), bytes: 4096 };
/// // SAFETY: we keep the memory and the signals, and leave them alone, until the copy has ended.
/// unsafe { copy.start(&[&gate], &done) }?;
/// gate.store(0, std::sync::atomic::Ordering::Release)?;
/// done.wait(Condition::Less(1))?;
/// # Ok::<(), hsa::RuntimeError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AsyncCopy {
    /// The destination, and an agent that reaches it. ROCr picks the engine from the two agents.
    pub to: (Address, Agent),
    /// The source, and an agent that reaches it.
    pub from: (Address, Agent),
    /// How many bytes to copy.
    pub bytes: usize,
}

impl AsyncCopy {
    /// The GPU that copies, unless both agents are CPUs. ROCr then starts a thread for the copy.
    pub fn gpu(&self) -> Option<Agent> {
        let mut agents = [self.from.1, self.to.1].into_iter();
        agents.find(|agent| agent.kind() == DeviceKind::Gpu)
    }

    /// From 6.3 on, ROCr looks an agent up in a GPU's map of engines without a lock, and the first
    /// lookup of a CPU inserts it. So such a call runs alone. The query cannot fill the map ahead of
    /// time, since ROCr 6 lacks it.
    fn choosing_engine(&self, name: &'static str, run: impl FnOnce() -> Result<()>) -> Result<()> {
        let (to, from, shared) = (self.to.1, self.from.1, copies()?);
        let route = (Runtime::starts(), (name, [to, from]));
        if to.kind() == from.kind() || shared.known.contains(&route) {
            return run();
        }
        drop(shared);
        let mut alone = COPIES.write().unwrap_or_else(PoisonError::into_inner);
        run()?;
        alone.known.retain(|it| it.0 == route.0 && *it != route);
        alone.known.push(route);
        Ok(())
    }

    /// Starts the copy once each of `after` is 0. When it has ended, 1 is subtracted from `done`.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::NothingToCopy`] for 0 bytes, whose end
    /// ROCr would never signal.
    ///
    /// # Safety
    ///
    /// Both places have the bytes, do not overlap, and are mapped for the GPU that copies. Until
    /// the copy has ended, they and all the signals stay alive, nothing else touches the
    /// destination, and nothing writes the source.
    #[doc(alias = "hsa_amd_memory_async_copy")]
    pub unsafe fn start(&self, after: &[&SignalRef], done: &SignalRef) -> Result<()> {
        let ((to, to_agent), (from, from_agent)) = (self.to, self.from);
        let (count, after) = SignalRef::list(after);
        check_not_empty(self.bytes)?;
        // SAFETY: the caller vouches for the memory and the signals.
        self.choosing_engine("copy", || unsafe {
            call!(hsa_amd_memory_async_copy(
                to.as_ptr(),
                to_agent.as_raw(),
                from.as_ptr(),
                from_agent.as_raw(),
                self.bytes,
                count,
                after,
                done.as_raw()
            ))
        })
    }

    /// A bit for each engine that is free for a copy between these agents.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Call`] if none is.
    #[doc(alias = "hsa_amd_memory_copy_engine_status")]
    pub fn free_engines(&self) -> Result<u32> {
        self.gpu().ok_or(RuntimeError::NotAGpu)?;
        let (to, from, mut mask) = (self.to.1.as_raw(), self.from.1.as_raw(), 0);
        // SAFETY: agents last, and one is a GPU.
        unsafe { call!(hsa_amd_memory_copy_engine_status(to, from, &mut mask)) }?;
        Ok(mask)
    }

    /// The engines that are fastest for this copy, a bit for each, or 0 if ROCr has no preference.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::MissingFunction`] before ROCm 7.
    #[doc(alias = "hsa_amd_memory_get_preferred_copy_engine")]
    pub fn preferred_engines(&self) -> Result<u32> {
        self.gpu().ok_or(RuntimeError::NotAGpu)?;
        let (to, from, mut mask) = (self.to.1.as_raw(), self.from.1.as_raw(), 0);
        // SAFETY: agents last, and one is a GPU.
        self.choosing_engine("query", || unsafe {
            call!(hsa_amd_memory_get_preferred_copy_engine(
                to, from, &mut mask
            ))
        })?;
        Ok(mask)
    }

    /// Like [`AsyncCopy::start`], on the engine whose bit is `engine`.
    ///
    /// # Errors
    ///
    /// As for [`AsyncCopy::start`].
    ///
    /// # Safety
    ///
    /// As for [`AsyncCopy::start`], and `engine` is one bit that [`AsyncCopy::free_engines`] gave.
    #[doc(alias = "hsa_amd_memory_async_copy_on_engine")]
    pub unsafe fn start_on(
        &self,
        engine: u32,
        after: &[&SignalRef],
        done: &SignalRef,
    ) -> Result<()> {
        let ((to, to_agent), (from, from_agent)) = (self.to, self.from);
        check_not_empty(self.bytes)?;
        let ((count, after), _shared) = (SignalRef::list(after), copies()?);
        let engine = hsa_amd_sdma_engine_id_t(engine);
        // SAFETY: the caller vouches for the memory, the signals and the engine.
        unsafe {
            call!(hsa_amd_memory_async_copy_on_engine(
                to.as_ptr(),
                to_agent.as_raw(),
                from.as_ptr(),
                from_agent.as_raw(),
                self.bytes,
                count,
                after,
                done.as_raw(),
                engine,
                false
            ))
        }
    }
}

fn check_not_empty(bytes: usize) -> Result<()> {
    if bytes == 0 {
        return Err(RuntimeError::NothingToCopy);
    }
    Ok(())
}

/// One side of a [`RectCopy`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias = "hsa_pitched_ptr_t")]
pub struct Pitched {
    /// The first byte to copy.
    pub start: Address,
    /// The bytes from one row to the next: a multiple of 4, up to 256 MiB.
    pub row_pitch: usize,
    /// The bytes from one layer to the next: a multiple of 4, or 0 if there is one layer.
    pub layer_pitch: usize,
    /// Whether this is host memory.
    pub on_host: bool,
}

impl Pitched {
    /// The base must be aligned, so what is left over goes in the offset.
    fn to_raw(self) -> (hsa_pitched_ptr_t, hsa_dim3_t) {
        let x = self.start.get() as u32 % 4;
        let base = self
            .start
            .as_ptr::<std::ffi::c_void>()
            .wrapping_byte_sub(x as usize);
        let (pitch, slice) = (self.row_pitch, self.layer_pitch);
        (
            hsa_pitched_ptr_t { base, pitch, slice },
            hsa_dim3_t { x, y: 0, z: 0 },
        )
    }
}

/// An [`AsyncCopy`] of rows, or of layers of rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RectCopy {
    /// The destination.
    pub to: Pitched,
    /// The source.
    pub from: Pitched,
    /// The bytes in a row, the rows in a layer, and the layers.
    pub size: [u32; 3],
    /// The GPU that copies.
    pub gpu: Agent,
}

impl RectCopy {
    /// As [`AsyncCopy::start`].
    ///
    /// # Errors
    ///
    /// As for [`AsyncCopy::start`], and [`RuntimeError::Call`] if no engine can do the copy: the
    /// engines are turned off, or a pitch does not suit.
    ///
    /// # Safety
    ///
    /// As for [`AsyncCopy::start`].
    #[doc(alias = "hsa_amd_memory_async_copy_rect")]
    pub unsafe fn start(&self, after: &[&SignalRef], done: &SignalRef) -> Result<()> {
        let ((to, to_offset), (from, from_offset)) = (self.to.to_raw(), self.from.to_raw());
        let direction = match (self.from.on_host, self.to.on_host) {
            (false, false) => hsa_sys::hsaDeviceToDevice,
            (false, true) => hsa_sys::hsaDeviceToHost,
            (true, _) => hsa_sys::hsaHostToDevice,
        };
        let ([x, y, z], (count, after)) = (self.size, SignalRef::list(after));
        check_not_empty(x.min(y).min(z) as usize)?;
        let _shared = copies()?;
        // SAFETY: the caller vouches for the memory and the signals.
        unsafe {
            call!(hsa_amd_memory_async_copy_rect(
                &to,
                &to_offset,
                &from,
                &from_offset,
                &hsa_dim3_t { x, y, z },
                self.gpu.as_raw(),
                direction,
                count,
                after,
                done.as_raw()
            ))
        }
    }
}
