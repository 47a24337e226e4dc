use std::ffi::c_void;

use crate::abi::Control;
use crate::{Allocation, Error, Gate, Recorder, Scope};

/// The simulated driver in this process.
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
    /// [`Error::NotPreloaded`] if the process runs without it.
    pub fn attach() -> Result<Self, Error> {
        let control = find_control().ok_or(Error::NotPreloaded)?;
        Ok(Self { control })
    }

    /// Starts recording the work in `scope`.
    pub fn record(self, scope: Scope) -> Recorder {
        Recorder::start(self.control, scope)
    }

    /// Starts holding the work in `scope`.
    pub fn hold(self, scope: Scope) -> Gate {
        Gate::close(self.control, scope)
    }

    /// How many queues exist, the runtime's own included.
    pub fn queue_count(self) -> usize {
        (self.control.queue_count)()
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

    /// The live allocation that holds a device address.
    pub fn allocation(self, address: u64) -> Option<Allocation> {
        let holds = |each: &Allocation| address.wrapping_sub(each.address) < each.len;
        self.allocations().into_iter().find(holds)
    }

    /// Reads at a device address, as a kernel would, even where the CPU has no access.
    ///
    /// # Errors
    /// [`Error::NotAllocated`] if part of the range is in no live allocation.
    ///
    /// # Safety
    /// Nothing may write the range meanwhile. If it is locked host memory, that must still exist.
    pub unsafe fn read(self, address: u64, bytes: &mut [u8]) -> Result<(), Error> {
        let len = bytes.len();
        // SAFETY: `bytes` has room for `len` bytes, and the caller vouches for the source.
        let done = unsafe { (self.control.read)(address, bytes.as_mut_ptr(), len) };
        done.then_some(())
            .ok_or(Error::NotAllocated { address, len })
    }

    /// Writes at a device address, to play the effect of a kernel that is being held.
    ///
    /// # Errors
    /// [`Error::NotAllocated`] if part of the range is in no live allocation.
    ///
    /// # Safety
    /// As for a kernel: the range must be one that its owner lets the GPU write at this moment.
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
