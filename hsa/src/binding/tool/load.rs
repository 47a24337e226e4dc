//! Being loaded and unloaded.

use std::io::Write;
use std::sync::{Once, OnceLock};

use hsa_sys::HsaApiTable;

use super::hooks::{ApiTables, Hooks, LoadError, Tool, Watch};
use super::intercept;
use super::session::Session;
use crate::binding::call::call;
use crate::binding::event::SystemEvent;
use crate::binding::runtime::Runtime;
use crate::binding::{callback, lease, process, table};

/// The body of `OnLoad`.
///
/// # Safety
///
/// ROCr has called that with `root`.
pub unsafe fn on_load<T: Tool>(root: *mut HsaApiTable) {
    callback::run_handler(|| {
        if let Err(error) = start::<T>(&ApiTables(root)) {
            let name = std::any::type_name::<T>();
            let _ = writeln!(
                std::io::stderr(),
                "hsa: the tool {name} did not load: {error}"
            );
        }
    });
}

/// The body of `OnUnload`, where from ROCr 7 on no function works any more.
///
/// # Safety
///
/// ROCr has called that.
pub unsafe fn on_unload() {
    lease::close();
    if let Some(session) = Session::current() {
        session.watcher.shared.stand_ins.stop();
        session.watcher.code.clear();
        session.reporter.wake();
    }
}

fn start<T: Tool>(tables: &ApiTables) -> Result<(), LoadError> {
    static TOOL: OnceLock<&'static dyn Tool> = OnceLock::new();
    static PROCESS: Once = Once::new();

    let next = &*Box::leak(Box::new(tables.functions()));
    if next.hsa_init.is_none() || next.hsa_amd_signal_create.is_none() {
        return Err("this ROCr's API tables are newer than any that it knows".into());
    }
    table::replace(next);
    lease::begin();
    PROCESS.call_once(|| {
        std::mem::forget(process::ForkWatch::new());
        #[cfg(unix)]
        unix::stay_until_exit(tables.as_raw().cast());
    });
    // Even a tool that fails to load may have made handles that keep the runtime.
    intercept::guard_shut_down(tables, next);

    let runtime = Runtime::init()?;
    Runtime::note_start()?;
    let tool = match TOOL.get() {
        Some(&tool) => tool,
        None => {
            let tool = T::load(&runtime)?;
            *TOOL.get_or_init(|| Box::leak(Box::new(tool)))
        }
    };
    let session = Session::start(&runtime, next, Hooks::new(tool))?;
    if session.hooks().watches(Watch::COPIES) {
        // SAFETY: the program has yet to start a copy.
        unsafe { call!(hsa_amd_profiling_async_copy_enable(true)) }?;
    }
    runtime.on_system_event(|event| {
        if let SystemEvent::Fault(fault) = event {
            let in_flight = session.in_flight();
            session.reporter.catch_up();
            (session.hooks()).tell(|tool| tool.gpu_faulted(fault, &in_flight));
            session.hooks().tell(|tool| tool.flush());
        }
        // Whether the process lives on is the program's choice.
        false
    })?;
    intercept::install(tables, session);
    session.hooks().tell(|tool| tool.patch(tables));
    Ok(())
}

#[cfg(unix)]
mod unix {
    use std::ffi::c_void;
    use std::mem::MaybeUninit;

    use crate::binding::tool::session::Session;
    use crate::common::contain;

    extern "C" fn at_exit() {
        if let Some(session) = Session::unless_forked() {
            contain(|| session.finish(|| {}));
        }
    }

    /// ROCr closes a tool's library when it stops, and the program may close ROCr's. But our threads
    /// and tables outlive both.
    pub(super) fn stay_until_exit(in_rocr: *const c_void) {
        for address in [at_exit as *const c_void, in_rocr] {
            let mut library = MaybeUninit::<libc::Dl_info>::uninit();
            let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
            // SAFETY: `dladdr` fills the structure if it succeeds, and nothing new is loaded.
            unsafe {
                if libc::dladdr(address, library.as_mut_ptr()) != 0 {
                    libc::dlopen(library.assume_init().dli_fname, flags);
                }
            }
        }
        // SAFETY: the function takes nothing, does not unwind, and stays loaded.
        unsafe { libc::atexit(at_exit) };
    }
}
