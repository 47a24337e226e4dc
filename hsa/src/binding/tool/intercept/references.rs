//! Noticing the program's last `hsa_shut_down`. `OnUnload` comes too late to collect results, or to
//! keep the runtime for a tool that has handles of its own.

use hsa_sys::{ApiFunctions, HSA_STATUS_ERROR, HSA_STATUS_SUCCESS, hsa_status_t};

use crate::binding::table::call_value;
use crate::binding::tool::hooks::ApiTables;
use crate::binding::tool::session::Session;
use crate::binding::{lease, process};
use crate::common::lock;

pub(in crate::binding::tool) fn guard_shut_down(tables: &ApiTables, next: &ApiFunctions) {
    let mut functions = next.clone();
    functions.hsa_init = Some(init);
    functions.hsa_shut_down = Some(shut_down);
    // SAFETY: they count as ROCr's do, except that the tool may keep the last reference.
    unsafe { tables.set_functions(functions) };
}

fn running_session() -> Option<&'static Session> {
    Session::current()
        .filter(|it| !it.watcher.shared.stand_ins.is_stopped() && !process::is_forked())
}

unsafe extern "C" fn init() -> hsa_status_t {
    // If ROCr stops meanwhile, this call is the first of another session, which counts it.
    let session = running_session();
    // SAFETY: `hsa_init` has no conditions.
    let status = unsafe { call_value!(hsa_init()) }.unwrap_or(HSA_STATUS_ERROR);
    if let Some(session) = session.filter(|_| status == HSA_STATUS_SUCCESS) {
        *lock(&session.references) += 1;
        if !session.watcher.shared.stand_ins.is_stopped() {
            session.hooks().resume();
        }
    }
    status
}

unsafe extern "C" fn shut_down() -> hsa_status_t {
    // SAFETY: the conditions are the program's to meet.
    let next = || unsafe { call_value!(hsa_shut_down()) }.unwrap_or(HSA_STATUS_ERROR);
    if process::is_forked() {
        return next();
    }
    let session = running_session();
    // The lock is held to the end, so that the call that we take for the last one is.
    let mut references = session.map(|it| lock(&it.references));
    let had_none = references.as_deref() == Some(&0);
    if let Some(count) = &mut references {
        **count = count.saturating_sub(1);
        if **count > 0 {
            return next();
        }
    }
    if let Some(session) = session {
        session.finish(|| {
            let left = std::mem::take(&mut *lock(&session.memory));
            for memory in left.into_values().flatten() {
                session.hooks().tell(|tool| tool.memory_freed(memory));
            }
        });
    }
    if !lease::close() {
        return if had_none {
            hsa_sys::HSA_STATUS_ERROR_NOT_INITIALIZED
        } else {
            HSA_STATUS_SUCCESS
        };
    }
    let stand_ins = session.map(|it| &it.watcher.shared.stand_ins);
    // SAFETY: the runtime has yet to stop, and the lease keeps our threads out.
    stand_ins.inspect(|it| unsafe { it.destroy() });
    let status = next();
    // We miss an `hsa_init` that was waiting while we were loaded, and another tool may keep the runtime.
    if let Some(session) = session.filter(|_| stand_ins.is_some_and(|it| !it.is_stopped())) {
        lease::reopen();
        session.hooks().resume();
    }
    status
}
