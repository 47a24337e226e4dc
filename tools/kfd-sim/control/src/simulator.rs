use std::ffi::c_void;
use std::panic::{self, AssertUnwindSafe};

use crate::abi::Control;
use crate::{Allocation, Error, Gate, Mistakes, QueueSettings, Recorder, Scope, Traffic};

/// A handle to the simulated driver in this process.
///
/// # Examples
///
/// ```standalone_crate
/// let simulator = kfd_sim_control::Simulator::attach()?;
/// # let gpu = samples::gpu();
/// let allocated = || simulator.allocations().iter().map(|each| each.len).sum::<u64>();
/// let before = allocated();
/// let buffer = gpu.zeroed::<u8>(8 << 20)?;
/// assert!(allocated() >= before + (8 << 20));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Simulator {
    control: &'static Control,
}

impl Simulator {
    /// Finds the preloaded driver. The HSA runtime need not have started yet.
    ///
    /// # Errors
    /// [`Error::NotPreloaded`] if the process runs without the driver, or with a version of it that
    /// this crate cannot talk to. On any system but Linux, that is always so.
    pub fn attach() -> Result<Self, Error> {
        let control = find_control().ok_or(Error::NotPreloaded)?;
        Ok(Self { control })
    }

    /// Records the work in `scope` that runs from now on, until the [`Recorder`] is dropped.
    pub fn record(self, scope: Scope) -> Recorder {
        Recorder::start(self.control, scope)
    }

    /// Holds the work in `scope` that reaches the GPU from now on, until the [`Gate`] is dropped.
    ///
    /// Call this before you submit the work. Earlier work may or may not have run already.
    pub fn hold(self, scope: Scope) -> Gate {
        Gate::close(self.control, scope)
    }

    /// Takes the mistakes that checks find in `scope` from now on, until [`Mistakes`] is dropped.
    pub fn expect_mistakes(self, scope: Scope) -> Mistakes {
        Mistakes::expect(self.control, scope)
    }

    /// How many hardware queues exist, the runtime's own compute and copy queues included.
    pub fn queue_count(self) -> usize {
        (self.control.queue_count)()
    }

    /// The settings of the live queue with this `hsa_queue_t`, if there is one.
    pub fn queue_settings<T>(self, queue: *const T) -> Option<QueueSettings> {
        let mut settings = QueueSettings::default();
        (self.control.queue_settings)(queue.addr() as u64, &mut settings).then_some(settings)
    }

    /// What the process has had its GPUs do so far.
    pub fn traffic(self) -> Traffic {
        (self.control.traffic)()
    }

    /// Runs `program`, and counts how often the GPUs ran out of work before it gave them more.
    ///
    /// Meanwhile a GPU hears no doorbell until the host has rung none for 10 ms, and then runs
    /// just what was submitted by then. So a program that submits everything and waits once counts
    /// as 1. A thread that is starved can raise the count, but nothing lowers it: take the least of
    /// a few runs. The count covers the whole process, whose runtime must have started.
    ///
    /// # Examples
    ///
    /// ```standalone_crate
    /// # let queue = samples::queue();
    /// # let launch_saxpy_and_wait = || samples::launch_saxpy(&queue).wait().unwrap();
    /// let (trips, ()) = kfd_sim_control::Simulator::attach()?.round_trips(|| {
    ///     launch_saxpy_and_wait();
    ///     launch_saxpy_and_wait();
    /// });
    /// assert!(trips >= 2);
    /// # Ok::<(), kfd_sim_control::Error>(())
    /// ```
    pub fn round_trips<T>(self, program: impl FnOnce() -> T) -> (u64, T) {
        let before = (self.control.set_batching)(true);
        let outcome = panic::catch_unwind(AssertUnwindSafe(program));
        let trips = (self.control.set_batching)(false) - before;
        (
            trips,
            outcome.unwrap_or_else(|cause| panic::resume_unwind(cause)),
        )
    }

    /// Every live allocation, the runtime's own included, by rising address.
    pub fn allocations(self) -> Vec<Allocation> {
        unsafe extern "C" fn push(list: *mut c_void, allocation: &Allocation) {
            // SAFETY: `list` is the vector below, which nothing else uses during the call.
            unsafe { &mut *list.cast::<Vec<Allocation>>() }.push(*allocation);
        }
        let mut list = Vec::<Allocation>::new();
        // SAFETY: the driver only passes the pointer on to `push`, before it returns.
        unsafe { (self.control.allocations)((&raw mut list).cast(), push) };
        list
    }

    /// The live allocation that holds a device address, if there is one.
    pub fn allocation(self, address: u64) -> Option<Allocation> {
        let holds = |each: &Allocation| address.wrapping_sub(each.address) < each.len;
        self.allocations().into_iter().find(holds)
    }

    /// Fills `bytes` from a device address, as a kernel would, even where the CPU has no access.
    ///
    /// # Errors
    /// [`Error::NotAllocated`] if part of the range is in no live allocation.
    ///
    /// # Safety
    /// Nothing may write the range during the call. If the range is pinned host memory, the program
    /// must not have freed that memory.
    pub unsafe fn read(self, address: u64, bytes: &mut [u8]) -> Result<(), Error> {
        let len = bytes.len();
        // SAFETY: `bytes` has room for `len` bytes, and the caller vouches for the source.
        let done = unsafe { (self.control.read)(address, bytes.as_mut_ptr(), len) };
        done.then_some(())
            .ok_or(Error::NotAllocated { address, len })
    }

    /// Writes `bytes` at a device address, to stand in for the effect of a kernel that is held.
    ///
    /// # Errors
    /// [`Error::NotAllocated`] if part of the range is in no live allocation, or in one that is
    /// read-only for the GPU. Nothing is written then.
    ///
    /// # Safety
    /// As for a kernel: the range must be one that its owner lets the GPU write at this moment.
    ///
    /// # Examples
    ///
    /// ```standalone_crate
    /// # use kfd_sim_control::{Scope, Simulator};
    /// # let queue = samples::queue();
    /// # let launch_saxpy = || samples::launch_saxpy(&queue);
    /// let simulator = Simulator::attach()?;
    /// let gate = simulator.hold(Scope::kernel("saxpy"));
    /// launch_saxpy(); // saxpy(float a, global const float *x, global float *y)
    ///
    /// let held = gate.next()?;
    /// let y = held.dispatch().unwrap().argument::<u64>(16).unwrap();
    /// let mut first = [0; 4];
    /// // SAFETY: `y` is the held kernel's to write, and nothing else uses it.
    /// unsafe {
    ///     simulator.write(y, &1.5f32.to_le_bytes())?;
    ///     simulator.read(y, &mut first)?;
    /// }
    /// assert_eq!(f32::from_le_bytes(first), 1.5);
    /// # Ok::<(), kfd_sim_control::Error>(())
    /// ```
    pub unsafe fn write(self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        let len = bytes.len();
        // SAFETY: `bytes` holds `len` bytes, and the caller vouches for the destination.
        let done = unsafe { (self.control.write)(address, bytes.as_ptr(), len) };
        done.then_some(())
            .ok_or(Error::NotAllocated { address, len })
    }
}

#[cfg(target_os = "linux")]
fn find_control() -> Option<&'static Control> {
    // SAFETY: the name is a C string. Only the driver defines it, as an immutable `Control` of
    // this version, and a preloaded library is never unloaded.
    unsafe {
        let symbol = libc::dlsym(libc::RTLD_DEFAULT, crate::abi::SYMBOL.as_ptr());
        symbol.cast::<Control>().as_ref()
    }
}

#[cfg(not(target_os = "linux"))]
fn find_control() -> Option<&'static Control> {
    None
}
