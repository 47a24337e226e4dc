//! Executables.

use std::ffi::c_char;

use hsa_sys::*;

use super::next::{replacements, session};
use crate::binding::executable::NativeExecutable;

/// # Safety
///
/// The executable is live if the status is success.
unsafe fn after_load(executable: hsa_executable_t, status: hsa_status_t) -> hsa_status_t {
    if status == HSA_STATUS_SUCCESS {
        // SAFETY: the program is in a call on it.
        let executable = unsafe { NativeExecutable::borrow_raw(executable) };
        let _ = (session().watcher.code).note_load(&session().loader, &executable);
    }
    status
}

replacements! { next:
    fn hsa_executable_load_agent_code_object(
        executable: hsa_executable_t,
        agent: hsa_agent_t,
        reader: hsa_code_object_reader_t,
        options: *const c_char,
        loaded: *mut hsa_loaded_code_object_t,
    ) -> hsa_status_t {
        // SAFETY: the arguments are the program's.
        unsafe { after_load(executable, next(executable, agent, reader, options, loaded)) }
    }

    fn hsa_executable_load_program_code_object(
        executable: hsa_executable_t,
        reader: hsa_code_object_reader_t,
        options: *const c_char,
        loaded: *mut hsa_loaded_code_object_t,
    ) -> hsa_status_t {
        // SAFETY: the arguments are the program's.
        unsafe { after_load(executable, next(executable, reader, options, loaded)) }
    }

    fn hsa_executable_load_code_object(
        executable: hsa_executable_t,
        agent: hsa_agent_t,
        code: hsa_code_object_t,
        options: *const c_char,
    ) -> hsa_status_t {
        // SAFETY: the arguments are the program's.
        unsafe { after_load(executable, next(executable, agent, code, options)) }
    }

    fn hsa_executable_freeze(raw: hsa_executable_t, options: *const c_char) -> hsa_status_t {
        // SAFETY: the arguments are the program's.
        let (status, session) = (unsafe { next(raw, options) }, session());
        if status == HSA_STATUS_SUCCESS {
            // SAFETY: the program is in a call on it.
            let executable = unsafe { NativeExecutable::borrow_raw(raw) };
            if let Ok(code) = session.watcher.code.add(&session.loader, &executable) {
                session.hooks().tell(|tool| tool.executable_frozen(&executable, &code));
            }
        }
        status
    }

    fn hsa_executable_destroy(raw: hsa_executable_t) -> hsa_status_t {
        let session = session();
        let code = session.watcher.code.code_of(raw);
        if !code.is_empty() {
            // SAFETY: we have seen it frozen, and not yet destroyed.
            let executable = unsafe { NativeExecutable::borrow_raw(raw) };
            session.hooks().tell(|tool| tool.executable_destroyed(&executable, &code));
        }
        session.watcher.code.remove(raw);
        // SAFETY: the argument is the program's.
        unsafe { next(raw) }
    }
}
