//! What a tool implements.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hsa_sys::{ApiFunctions, HsaApiTable};

use super::code::Code;
use super::event::{Dispatch, Memory, QueueId, Submission, Transfer};
use crate::binding::callback;
use crate::binding::executable::NativeExecutable;
use crate::binding::fault::GpuFault;
use crate::binding::queue::HardwareQueue;
use crate::binding::runtime::Runtime;
use crate::binding::status::Status;
use crate::binding::timing::Timestamps;

/// Why a tool cannot start. It is printed, and the program runs without the tool.
pub type LoadError = Box<dyn std::error::Error>;

bitflags::bitflags! {
    /// The hooks that cost the program something at each launch or copy, for [`Tool::watch`].
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Watch: u32 {
        /// [`Tool::packet_submitted`].
        const PACKETS = 1;
        /// [`Tool::dispatch_finished`], and the lists of dispatches in flight.
        const DISPATCHES = 1 << 1;
        /// [`Tool::copy_finished`].
        const COPIES = 1 << 2;
    }
}

/// A tracer, profiler or crash reporter. [`tool!`](crate::tool!) exports it.
///
/// There is one for the process, which is never dropped. Its hooks run on the program's threads
/// unless they say otherwise, and several may run at once. A panic in one is printed, and ends only
/// that call.
///
/// A hook may use all of this crate, and its calls reach no hook of this tool. It holds up whoever
/// called it, so it must not wait for the program or for the program's GPU work.
#[allow(unused_variables)]
pub trait Tool: Send + Sync + 'static {
    /// Makes the tool, inside the program's first `hsa_init`. `runtime` is no reference of the
    /// tool's own: ROCr stops when the program is done with it.
    ///
    /// # Errors
    ///
    /// Any that should leave the program running without the tool.
    #[doc(alias = "OnLoad")]
    fn load(runtime: &Runtime) -> Result<Self, LoadError>
    where
        Self: Sized;

    /// The program is shutting ROCr down, or exiting. Work that was still running has had a second
    /// to finish. Afterwards the tool's calls may fail with
    /// [`RuntimeError::Unloaded`](crate::RuntimeError::Unloaded).
    ///
    /// If the program starts ROCr again, the hooks go on with new agents, and this is called again.
    #[doc(alias = "OnUnload")]
    fn unload(&self) {}

    /// The moment to write out what the tool has buffered: the GPUs have gone idle, or the process may
    /// be about to end. It also follows a fault's hook, and comes before [`Tool::unload`].
    fn flush(&self) {}

    /// Which of the costly hooks the tool wants. This is asked each time that ROCr starts.
    fn watch(&self) -> Watch {
        Watch::all()
    }

    /// The chance to replace any of ROCr's functions, each time that it starts.
    fn patch(&self, tables: &ApiTables) {}

    /// The program has made a queue for a GPU, and has yet to get its handle.
    fn queue_created(&self, id: QueueId, queue: &HardwareQueue) {}

    /// The program is about to destroy a queue.
    fn queue_destroyed(&self, id: QueueId, queue: &HardwareQueue) {}

    /// The program has rung a doorbell for a packet. A queue's packets come in order, one at a time.
    fn packet_submitted(&self, submission: &Submission) {}

    /// A kernel has finished. This runs on a thread of the tool's, about a millisecond later, and
    /// holds the program up only if thousands are waiting for it.
    fn dispatch_finished(&self, dispatch: &Dispatch, times: Timestamps) {}

    /// A copy has finished. This runs on the same thread as [`Tool::dispatch_finished`].
    fn copy_finished(&self, copy: &Transfer, times: Timestamps) {}

    /// The program has frozen an executable, whose kernels can now run.
    fn executable_frozen(&self, executable: &NativeExecutable, code: &[Arc<Code>]) {}

    /// The program is about to destroy an executable that it has frozen.
    fn executable_destroyed(&self, executable: &NativeExecutable, code: &[Arc<Code>]) {}

    /// The program has allocated, locked or mapped memory.
    fn memory_allocated(&self, memory: Memory) {}

    /// The program is about to free, unlock or unmap memory, or to shut ROCr down with it.
    fn memory_freed(&self, memory: Memory) {}

    /// A fault has ended the process's GPU work, and the process may abort as soon as this returns.
    /// It runs on a thread of ROCr's.
    ///
    /// `in_flight` has the dispatches that had not finished, with each queue's oldest first.
    fn gpu_faulted(&self, fault: GpuFault, in_flight: &[Dispatch]) {}

    /// Like [`Tool::gpu_faulted`], when ROCr has stopped one queue, as at a trap. Some releases
    /// tell of a memory fault both ways.
    fn queue_failed(&self, id: QueueId, status: Status, in_flight: &[Dispatch]) {}
}

/// The tables through which every call of ROCr in the process jumps, for [`Tool::patch`].
#[derive(Debug)]
#[doc(alias = "HsaApiTable")]
pub struct ApiTables(pub(super) *mut HsaApiTable);

impl ApiTables {
    /// The functions that calls go to now. A replacement usually ends by calling the one from here.
    pub fn functions(&self) -> ApiFunctions {
        // SAFETY: this is lent only on the thread that ROCr has given its tables to.
        unsafe { HsaApiTable::functions(self.0) }
    }

    /// Makes the program's calls go to `functions`. One that this release lacks is passed over.
    ///
    /// # Safety
    ///
    /// Each function behaves as the one that it replaces, on any thread, and does not unwind.
    pub unsafe fn set_functions(&self, functions: ApiFunctions) {
        // SAFETY: ROCr is still starting, and the caller vouches for the functions.
        unsafe { HsaApiTable::set_functions(self.0, functions) }
    }

    /// The C root of the tables, valid while `self` is.
    pub fn as_raw(&self) -> *mut HsaApiTable {
        self.0
    }
}

/// The one way to a tool's hooks.
pub(super) struct Hooks {
    tool: &'static dyn Tool,
    watch: Watch,
    is_unloaded: AtomicBool,
}

impl Hooks {
    pub(super) fn new(tool: &'static dyn Tool) -> Self {
        Self {
            tool,
            watch: callback::run_handler(|| tool.watch()).unwrap_or(Watch::empty()),
            is_unloaded: AtomicBool::new(false),
        }
    }

    /// Whether the tool wants any of these now.
    #[inline]
    pub(super) fn watches(&self, any: Watch) -> bool {
        self.watch.intersects(any) && !self.is_unloaded()
    }

    #[inline]
    pub(super) fn tell(&self, hook: impl FnOnce(&dyn Tool)) {
        if !self.is_unloaded() {
            callback::run_handler(|| hook(self.tool));
        }
    }

    pub(super) fn is_unloaded(&self) -> bool {
        self.is_unloaded.load(Ordering::Relaxed)
    }

    /// Tells the tool, and then nothing more until [`Hooks::resume`].
    pub(super) fn unload(&self) {
        if !self.is_unloaded.swap(true, Ordering::Relaxed) {
            callback::run_handler(|| self.tool.flush());
            callback::run_handler(|| self.tool.unload());
        }
    }

    pub(super) fn resume(&self) {
        self.is_unloaded.store(false, Ordering::Relaxed);
    }
}
