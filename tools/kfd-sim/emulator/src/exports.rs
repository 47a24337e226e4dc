//! What the driver calls. A panic here aborts the process, as one in the driver does.

use std::ffi::c_void;

use kfd_sim_control::executor::{Bus, Executor, Launch, Status, Text};

use crate::dispatch::Dispatch;

/// The emulator's entry points.
pub static EXECUTOR: Executor = Executor {
    start,
    resume,
    finish,
};

extern "C" fn start(launch: &Launch, kernel: Text<'_>) -> *mut c_void {
    let name = String::from_utf8_lossy(kernel.get()).into_owned();
    Box::into_raw(Box::new(Dispatch::new(*launch, name))).cast()
}

unsafe extern "C" fn resume(dispatch: *mut c_void, bus: &Bus<'_>) -> Status {
    // SAFETY: the driver passes what `start` returned, from one thread at a time.
    let dispatch = unsafe { &mut *dispatch.cast::<Dispatch>() };
    dispatch.resume(bus)
}

unsafe extern "C" fn finish(dispatch: *mut c_void, report: Option<extern "C" fn(Text<'_>)>) {
    // SAFETY: the driver passes what `start` returned, and does not use it again.
    let dispatch = unsafe { Box::from_raw(dispatch.cast::<Dispatch>()) };
    if let Some(report) = report
        && let Some(message) = dispatch.explain()
    {
        report(Text::new(message.as_bytes()));
    }
}
