//! The functions that we put in ROCr's tables.
//!
//! Each has the conditions of the function that it replaces, and passes its arguments on to that.

mod code;
mod copies;
mod doorbells;
mod memory;
mod next;
mod queues;
mod references;

pub(super) use references::guard_shut_down;

use super::hooks::{ApiTables, Watch};
use super::session::Session;

pub(super) fn install(tables: &ApiTables, session: &Session) {
    let mut functions = tables.functions();
    code::replace(&mut functions);
    memory::replace(&mut functions);
    queues::replace(&mut functions);
    if session.hooks().watches(Watch::PACKETS | Watch::DISPATCHES) {
        doorbells::replace(&mut functions);
    }
    if session.hooks().watches(Watch::COPIES) {
        copies::replace(&mut functions);
    }
    // SAFETY: each does what the one before did, and catches the panics of hooks.
    unsafe { tables.set_functions(functions) };
}
