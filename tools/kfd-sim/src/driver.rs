//! The driver's state. It lasts as long as the process, because the runtime keeps its descriptor
//! and its mailbox page across `hsa_shut_down`.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, OnceLock};

use kfd_emulator::Check;
use kfd_sim_control::Traffic;

use crate::NEVER_POISONED;
use crate::allocations::{Allocations, HostTouch, Loans};
use crate::backing::Backing;
use crate::config::Config;
use crate::copy_failures::CopyFailures;
use crate::engine::Engine;
use crate::errno::Errno;
use crate::events::Events;
use crate::memory::{Memory, Request};
use crate::visibility::Visibility;

static DRIVER: OnceLock<Result<Driver, Errno>> = OnceLock::new();

#[derive(Debug)]
pub struct Driver {
    pub config: &'static Config,
    pub backing: Backing,
    pub memory: Memory,
    pub events: Events,
    pub engine: Engine,
    pub allocations: Allocations,
    pub host_touch: HostTouch,
    pub loans: Loans,
    pub copy_failures: CopyFailures,
    pub visibility: Option<Visibility>,
    traffic: Mutex<Traffic>,
    process: u32,
}

impl Driver {
    /// The driver, started on first use so that programs that want no GPU pay nothing.
    pub fn start() -> Result<&'static Self, Errno> {
        let driver = DRIVER.get_or_init(Self::new).as_ref();
        let driver = driver.map_err(|errno| *errno)?;
        if driver.is_inherited() {
            crate::report("a forked child cannot use the GPU once its parent has; use exec");
            return Err(Errno(libc::ENODEV));
        }
        Ok(driver)
    }

    /// The driver, if this process has started it.
    pub fn running() -> Option<&'static Self> {
        let driver = DRIVER.get()?.as_ref().ok()?;
        (!driver.is_inherited()).then_some(driver)
    }

    fn new() -> Result<Self, Errno> {
        let config = Config::get()?;
        let backing = Backing::new()?;
        Ok(Self {
            config,
            memory: Memory::new(config.vram_bytes),
            events: Events::default(),
            engine: Engine::new(&backing, config.gpus.len())?,
            allocations: Allocations::default(),
            host_touch: HostTouch::new(),
            loans: Loans::default(),
            copy_failures: CopyFailures::default(),
            visibility: config.checks(Check::Fence).then(|| Visibility::new(config)),
            traffic: Mutex::default(),
            backing,
            process: std::process::id(),
        })
    }

    pub fn traffic(&self) -> MutexGuard<'_, Traffic> {
        self.traffic.lock().expect(NEVER_POISONED)
    }

    /// Notes that a block has gone.
    pub fn forget(&self, block: Request) {
        if block.address != 0 {
            self.allocations.forget(block.bytes());
            self.forget_uses(block.bytes());
        }
    }

    /// Notes that what packets have done with these bytes no longer matters.
    pub fn forget_uses(&self, bytes: Range<u64>) {
        self.loans.forget(bytes.clone());
        if let Some(visibility) = &self.visibility {
            visibility.forget(bytes);
        }
    }

    /// Notes a write that is neither a kernel's nor a copy.
    pub fn note_written(&self, address: u64, len: u64) {
        if let Some(record) = self.allocations.holding(address) {
            record.allocation.note_written(address..address + len);
        }
    }

    /// Says, once for each, that a call is not simulated. Returns the kernel's answer to such a call.
    pub fn refuse(&self, call: String) -> Errno {
        static NAMED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
        let message = format!("{call} is not simulated, and fails");
        if NAMED.lock().expect(NEVER_POISONED).insert(call) {
            crate::report(message);
        }
        Errno::INVALID
    }

    /// Runs instructions, or plays their effect: see [`Visibility::as_kernel`].
    pub fn as_kernel<R>(&self, run: impl FnOnce() -> R) -> R {
        match &self.visibility {
            Some(visibility) => visibility.as_kernel(run),
            None => run(),
        }
    }

    /// A forked child has no engine thread, and would share its parent's device memory.
    fn is_inherited(&self) -> bool {
        self.process != std::process::id()
    }
}
