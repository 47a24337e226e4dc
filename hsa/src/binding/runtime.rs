//! Starting and stopping the runtime.

use std::ffi::{CStr, c_char, c_void};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use hsa_sys::HsaEntryPoints;

use super::agent::{Agent, DeviceKind};
use super::call::call;
use super::error::{Result, RuntimeError};
use super::release::Release;
use super::status::Status;
use super::{attribute, callback, clock, lease, process, table, visible};
use crate::common::{iterate, lock};

/// How many of ROCr's references are ours.
static REFERENCES: AtomicUsize = AtomicUsize::new(0);
static STARTS: AtomicUsize = AtomicUsize::new(0);

/// A reference to the process's HSA runtime, ROCr, which lists the machine's [agents](Agent).
///
/// Dropping it leaves the runtime running, since agents and other handles do not borrow it. Only
/// [`Runtime::shut_down`] gives the reference back. In a child that is forked after the start,
/// calls fail with [`RuntimeError::Forked`].
///
/// # Examples
///
/// ```
/// let runtime = hsa::Runtime::init()?;
/// for gpu in runtime.gpus() {
///     println!("{}: {} compute units", gpu.name()?, gpu.compute_units()?);
/// }
/// # Ok::<(), hsa::RuntimeError>(())
/// ```
#[derive(Debug)]
#[doc(alias = "hsa_system_get_info", alias = "cl_platform_id")]
pub struct Runtime {
    table: &'static HsaEntryPoints,
    agents: Vec<Agent>,
    gpus: Vec<Agent>,
}

impl Runtime {
    /// Finds ROCr, and starts it or takes one more reference to it. In a [tool](mod@crate::tool), this
    /// gives the runtime that loaded the tool, and takes no reference.
    ///
    /// # Errors
    ///
    /// - [`RuntimeError::Load`] if the library is not found, or cannot be loaded.
    /// - [`RuntimeError::NoDriver`] if `/dev/kfd` is missing.
    /// - [`RuntimeError::NoPermission`] if this user may not open `/dev/kfd`.
    /// - [`RuntimeError::NoGpu`] if ROCr fails to start for another reason.
    #[doc(alias = "hsa_init")]
    pub fn init() -> Result<Self> {
        Self::start(|| Ok(table::installed().map_or_else(HsaEntryPoints::load, Ok)?))
    }

    /// Like [`Runtime::init`], with a function table of your own, which all later calls then use.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::AlreadyStarted`] if the process has used another table. Otherwise, as for
    /// [`Runtime::init`].
    ///
    /// # Safety
    ///
    /// Every function in `table` must behave as ROCr's function of that name does.
    pub unsafe fn init_with(table: &'static HsaEntryPoints) -> Result<Self> {
        Self::start(|| Ok(table))
    }

    fn start(load: impl FnOnce() -> Result<&'static HsaEntryPoints>) -> Result<Self> {
        process::check_not_forked()?;
        // Loading and starting take locks, which another thread's fork would leave held.
        let watch = process::ForkWatch::new();
        let table = load()?;
        if !table::install(table) {
            return Err(RuntimeError::AlreadyStarted);
        }
        // ROCr loads a tool from inside `hsa_init`, where another would deadlock.
        if !lease::is_tool() {
            // On ROCr 6.3, two first calls at once can fail, or return before the runtime is ready.
            static STARTING: Mutex<()> = Mutex::new(());
            let _turn = lock(&STARTING);
            // SAFETY: `hsa_init` has no conditions.
            unsafe { call!(hsa_init()) }.map_err(|error| error.status().map_or(error, diagnose))?;
            std::mem::forget(watch);
            if REFERENCES.load(Ordering::Acquire) == 0 {
                Self::note_start()?;
            }
            REFERENCES.fetch_add(1, Ordering::Release);
        }
        let agents = Agent::discover()?;
        let gpus = agents.iter().filter(|it| it.kind() == DeviceKind::Gpu);
        let gpus = visible::select(gpus.copied().collect());
        Ok(Self {
            table,
            agents,
            gpus,
        })
    }

    /// Does what must come first, each time that ROCr may have started afresh.
    pub(super) fn note_start() -> Result<()> {
        STARTS.fetch_add(1, Ordering::Relaxed);
        // The answer is kept, so it must not first be asked for after a stop or a fork.
        Release::loaded();
        Agent::discover()?.iter().for_each(Agent::measure_clock);
        Ok(())
    }

    /// Tells one start of ROCr from the next, whose agents can have the same handles.
    pub(super) fn starts() -> usize {
        STARTS.load(Ordering::Relaxed)
    }

    /// Starts the runtime, unless we hold a reference to it.
    pub(super) fn ensure_started() -> Result<()> {
        match REFERENCES.load(Ordering::Acquire) {
            0 if !lease::is_tool() => Self::init().map(drop),
            _ => Ok(()),
        }
    }

    /// Gives this reference back. With the process's last one, ROCr frees everything and stops.
    /// On a release that [cannot do that](Release::shuts_down), the reference is kept.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Fault`] after a GPU fault, when ROCr could wait for ever.
    ///
    /// # Safety
    ///
    /// If this is the last reference, no GPU work may be running, and no handle may be used or
    /// dropped from then on, even after another start. That includes agents, pools and signals.
    #[doc(alias = "hsa_shut_down")]
    pub unsafe fn shut_down(self) -> Result<()> {
        process::check_gpus_run()?;
        if lease::is_tool() {
            return Ok(());
        }
        if !self.release().shuts_down() {
            return Ok(());
        }
        REFERENCES.fetch_sub(1, Ordering::Release);
        // SAFETY: the reference is ours, and the caller vouches for the rest.
        unsafe { call!(hsa_shut_down()) }
    }

    /// Has ROCr's handler thread call `task` soon. It must be as brief as a
    /// [signal's handler](crate::Signal::on_value).
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hsa_amd_async_function")]
    pub fn run_on_handler_thread<F: FnOnce() + Send + 'static>(&self, task: F) -> Result<()> {
        unsafe extern "C" fn run<F: FnOnce()>(task: *mut c_void) {
            // SAFETY: this is the box leaked below, and ROCr calls this once.
            callback::run_handler(unsafe { Box::from_raw(task.cast::<F>()) });
        }

        let task = Box::into_raw(Box::new(task));
        // SAFETY: `run` expects a box of this `F`.
        unsafe { call!(hsa_amd_async_function(Some(run::<F>), task.cast())) }
            // SAFETY: ROCr has refused the box, so it is still ours.
            .inspect_err(|_| drop(unsafe { Box::from_raw(task) }))
    }

    /// Has ROCr log these topics, and no others, on standard error.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::MissingFunction`] up to ROCm 6.1.
    ///
    /// # Safety
    ///
    /// No other thread is calling ROCr.
    #[doc(alias = "hsa_amd_enable_logging")]
    pub unsafe fn set_logging(&self, topics: &[hsa_sys::hsa_amd_log_flag_t]) -> Result<()> {
        let bits = topics.iter().filter_map(|topic| 1u64.checked_shl(topic.0));
        let mut mask = bits.fold(0, |all, bit| all | bit).to_le_bytes();
        // SAFETY: ROCr copies eight bytes, and takes no file for standard error.
        unsafe {
            call!(hsa_amd_enable_logging(
                mask.as_mut_ptr(),
                std::ptr::null_mut()
            ))
        }
    }

    /// Whether this process was forked from one that had started the runtime.
    #[inline]
    pub fn is_forked() -> bool {
        process::is_forked()
    }

    /// What is particular to the loaded release.
    pub fn release(&self) -> Release {
        Release::loaded()
    }

    /// The CPUs, GPUs and other devices, in the runtime's order. That includes any GPUs which
    /// [`Runtime::gpus`] leaves out.
    #[doc(alias = "hsa_iterate_agents")]
    pub fn agents(&self) -> impl Iterator<Item = Agent> {
        self.agents.iter().copied()
    }

    /// The GPUs that HIP would use, in its order. There may be none.
    ///
    /// If `HIP_VISIBLE_DEVICES`, or else `CUDA_VISIBLE_DEVICES`, was set at the start, they are
    /// those that it lists by [ordinal](Agent::ordinal) or [UUID](Agent::uuid). The list ends at the
    /// first entry that names no GPU, so an empty value hides them all.
    #[doc(alias = "hipGetDeviceCount", alias = "clGetDeviceIDs")]
    pub fn gpus(&self) -> impl Iterator<Item = Agent> {
        self.gpus.iter().copied()
    }

    /// The CPUs: one for each NUMA node.
    pub fn cpus(&self) -> impl Iterator<Item = Agent> {
        self.agents()
            .filter(|agent| agent.kind() == DeviceKind::Cpu)
    }

    /// Calls `visit` with each agent.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Forked`] in a forked child.
    pub fn for_each_agent(&self, visit: impl FnMut(Agent)) -> Result<()> {
        process::check_not_forked().map(|()| self.agents().for_each(visit))
    }

    /// Calls `visit` with each agent until it breaks, and returns the value that it broke with.
    ///
    /// # Errors
    ///
    /// The first error of `visit`, or [`RuntimeError::Forked`] in a forked child.
    pub fn try_for_each_agent<B, E: From<RuntimeError>>(
        &self,
        visit: impl FnMut(Agent) -> Result<ControlFlow<B>, E>,
    ) -> Result<Option<B>, E> {
        process::check_not_forked()?;
        iterate::try_for_each(self.agents(), visit)
    }

    /// The file that ROCr was loaded from, if that is known.
    pub fn library_path(&self) -> Option<&Path> {
        self.table.path()
    }

    /// The raw functions, for what this crate does not wrap.
    pub fn entry_points(&self) -> &'static HsaEntryPoints {
        self.table
    }

    /// The major and minor version of the HSA specification that the runtime implements.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hsa_system_get_info")]
    pub fn version(&self) -> Result<(u16, u16)> {
        Ok((
            attribute::of_system(hsa_sys::HSA_SYSTEM_INFO_VERSION_MAJOR)?,
            attribute::of_system(hsa_sys::HSA_SYSTEM_INFO_VERSION_MINOR)?,
        ))
    }

    /// ROCr's description of its own build, or an empty string if it has none.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    pub fn build_version(&self) -> Result<String> {
        let address: usize = attribute::of_system(hsa_sys::HSA_AMD_SYSTEM_INFO_BUILD_VERSION)?;
        let text = std::ptr::with_exposed_provenance::<c_char>(address);
        if text.is_null() {
            return Ok(String::new());
        }
        // SAFETY: this attribute points to a string constant of the library, which stays loaded.
        let text = unsafe { CStr::from_ptr(text) };
        Ok(text.to_string_lossy().trim_matches('"').to_owned())
    }

    /// The time now, on the clock of [`Timestamps`](crate::Timestamps).
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    pub fn timestamp(&self) -> Result<Duration> {
        clock::duration(attribute::of_system(hsa_sys::HSA_SYSTEM_INFO_TIMESTAMP)?)
    }
}

/// Finds out why `hsa_init` failed: it reports nearly every cause as "out of resources".
fn diagnose(status: Status) -> RuntimeError {
    #[cfg(unix)]
    if let Err(source) = std::fs::File::options()
        .read(true)
        .write(true)
        .open("/dev/kfd")
    {
        use std::io::ErrorKind::PermissionDenied;
        use std::os::unix::fs::MetadataExt;

        if source.kind() == PermissionDenied {
            let group = std::fs::metadata("/dev/kfd").ok().map(|node| node.gid());
            return RuntimeError::NoPermission { group, source };
        }
        // WSL reaches the GPU through /dev/dxg, and never has /dev/kfd.
        if !Path::new("/dev/dxg").exists() {
            return RuntimeError::NoDriver { source };
        }
    }
    RuntimeError::NoGpu {
        status: Some(status),
    }
}
