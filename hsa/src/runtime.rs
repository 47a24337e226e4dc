//! Starting the runtime.

use std::ffi::{CStr, c_char};
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use hsa_sys::HsaEntryPoints;
use once_cell::sync::OnceCell;

use crate::call::{self, call};
use crate::release::Release;
use crate::{Agent, DeviceKind, Error, Result, Status, attribute, callback, fault, process};

static RUNTIME: OnceCell<Runtime> = OnceCell::new();

/// The process's HSA runtime, ROCr, which lists the machine's [agents](Agent).
///
/// It starts on the first call of [`Runtime::get`]. It is never shut down or unloaded, because ROCr
/// does not reliably survive either. In a child that is forked after the start, this crate's
/// functions fail with [`Error::Forked`].
///
/// # Examples
///
/// ```
/// let runtime = hsa::Runtime::get()?;
/// for gpu in runtime.gpus() {
///     println!("{}: {} compute units", gpu.name()?, gpu.compute_units()?);
/// }
/// assert_eq!(runtime.gpus().next(), Some(runtime.first_gpu()?));
/// # Ok::<(), hsa::Error>(())
/// ```
#[derive(Debug)]
#[doc(alias = "hsa_system_get_info", alias = "cl_platform_id")]
pub struct Runtime {
    table: &'static HsaEntryPoints,
    agents: Vec<Agent>,
    ticks_per_second: u64,
    pub(crate) release: Release,
}

impl Runtime {
    /// Finds ROCr and starts it, or returns the runtime that has already started.
    ///
    /// # Errors
    ///
    /// - [`Error::Load`] if the library is not found, or cannot be loaded.
    /// - [`Error::NoDriver`] if `/dev/kfd` is missing.
    /// - [`Error::NoPermission`] if this user may not open `/dev/kfd`.
    /// - [`Error::NoGpu`] if ROCr fails to start for another reason.
    ///
    /// A failure is not remembered, so the next call tries again.
    #[doc(alias = "hsa_init", alias = "hipInit")]
    pub fn get() -> Result<&'static Self> {
        process::check_not_forked()?;
        RUNTIME.get_or_try_init(|| match call::table() {
            Some(table) => Self::start(table),
            None => Self::start(HsaEntryPoints::load()?),
        })
    }

    /// Starts the runtime from a function table of your own. [`Runtime::get`] returns that runtime
    /// from then on.
    ///
    /// # Errors
    ///
    /// [`Error::AlreadyStarted`] if the process has used another table. Otherwise, as for
    /// [`Runtime::get`].
    ///
    /// # Safety
    ///
    /// Every function in `table` must behave as ROCr's function of that name does.
    pub unsafe fn with_entry_points(table: &'static HsaEntryPoints) -> Result<&'static Self> {
        call::install(table)?;
        Self::get()
    }

    fn start(table: &'static HsaEntryPoints) -> Result<Self> {
        call::install(table)?;
        // SAFETY: `hsa_init` has no conditions. We never release the reference that it counts.
        unsafe { call!(hsa_init()) }.map_err(|error| match error {
            Error::Call { status, .. } => diagnose(status),
            other => other,
        })?;
        process::watch_for_fork();
        fault::install_handler()?;
        let frequency: u64 = attribute::of_system(hsa_sys::HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY)?;
        Ok(Self {
            table,
            agents: Agent::discover()?,
            ticks_per_second: frequency.max(1),
            release: Release::detect(),
        })
    }

    /// The runtime, if it has started.
    pub(crate) fn started() -> Option<&'static Self> {
        RUNTIME.get()
    }

    /// The CPUs, GPUs and other devices, in the runtime's order.
    #[doc(alias = "hsa_iterate_agents")]
    pub fn agents(&self) -> impl Iterator<Item = Agent> {
        self.agents.iter().copied()
    }

    /// The GPUs. There may be none.
    #[doc(alias = "hipGetDeviceCount", alias = "clGetDeviceIDs")]
    pub fn gpus(&self) -> impl Iterator<Item = Agent> {
        self.agents()
            .filter(|agent| agent.kind() == DeviceKind::Gpu)
    }

    /// The CPUs: one for each NUMA node.
    pub fn cpus(&self) -> impl Iterator<Item = Agent> {
        self.agents()
            .filter(|agent| agent.kind() == DeviceKind::Cpu)
    }

    /// The first GPU.
    ///
    /// # Errors
    ///
    /// [`Error::NoGpu`] if there is none.
    pub fn first_gpu(&self) -> Result<Agent> {
        self.gpus().next().ok_or(Error::NoGpu { status: None })
    }

    /// Calls `visit` with each agent.
    ///
    /// # Errors
    ///
    /// [`Error::Forked`] in a forked child.
    pub fn for_each_agent(&self, visit: impl FnMut(Agent)) -> Result<()> {
        process::check_not_forked().map(|()| self.agents().for_each(visit))
    }

    /// Calls `visit` with each agent until it breaks, and returns the value that it broke with.
    ///
    /// # Errors
    ///
    /// The first error of `visit`, or [`Error::Forked`] in a forked child.
    pub fn try_for_each_agent<B, E: From<Error>>(
        &self,
        visit: impl FnMut(Agent) -> Result<ControlFlow<B>, E>,
    ) -> Result<Option<B>, E> {
        process::check_not_forked()?;
        callback::try_for_each(self.agents(), visit)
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
    /// Only the [errors common to the crate](crate::Error).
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
    /// Only the [errors common to the crate](crate::Error).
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
    /// Only the [errors common to the crate](crate::Error).
    pub fn timestamp(&self) -> Result<Duration> {
        attribute::of_system(hsa_sys::HSA_SYSTEM_INFO_TIMESTAMP).map(|ticks| self.duration(ticks))
    }

    /// Makes copies between buffers record [`Timestamps`](crate::Timestamps) from now on.
    ///
    /// Fills, 2D copies with gaps and copies within host memory record none.
    ///
    /// # Errors
    ///
    /// Only the [errors common to the crate](crate::Error).
    #[doc(alias = "hsa_amd_profiling_async_copy_enable")]
    pub fn enable_copy_profiling(&self) -> Result<()> {
        crate::memory::enable_copy_profiling()
    }

    pub(crate) fn duration(&self, ticks: u64) -> Duration {
        let rest = u128::from(ticks % self.ticks_per_second);
        let nanos = rest * 1_000_000_000 / u128::from(self.ticks_per_second);
        Duration::new(ticks / self.ticks_per_second, nanos as u32)
    }

    pub(crate) fn ticks(&self, duration: Duration) -> u64 {
        (duration.as_secs_f64() * self.ticks_per_second as f64) as u64
    }
}

/// Finds out why `hsa_init` failed: it reports nearly every cause as "out of resources".
fn diagnose(status: Status) -> Error {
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
            return Error::NoPermission { group, source };
        }
        // WSL reaches the GPU through /dev/dxg, and never has /dev/kfd.
        if !Path::new("/dev/dxg").exists() {
            return Error::NoDriver { source };
        }
    }
    Error::NoGpu {
        status: Some(status),
    }
}
