//! What keeps a tool's handles sound, when the runtime is its program's to stop.
//!
//! A query holds the runtime up only while it runs. Any other call may give the tool something that
//! ROCr would free, so it keeps the runtime for good.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU16, AtomicUsize};
use std::thread;
use std::time::Duration;

use super::error::{Result, RuntimeError};

/// How often ROCr has loaded this library as a tool.
static STARTS: AtomicU16 = AtomicU16::new(0);
/// How many calls are running, and the bit [`CLOSED`].
static USERS: AtomicUsize = AtomicUsize::new(0);
static IS_KEPT: AtomicBool = AtomicBool::new(false);

const CLOSED: usize = 1 << (usize::BITS - 1);

/// The functions that do not block, and give no handle but an agent or one that is borrowed.
const QUERIES: [&str; 11] = [
    "hsa_amd_profiling_",
    "_get_info",
    "_query_",
    "_extension",
    "_executable_iterate_",
    "hsa_amd_pointer_info",
    "hsa_amd_queue_cu_get_mask",
    "hsa_amd_register_system_event_handler",
    "hsa_executable_get_symbol_by_name",
    "hsa_iterate_agents",
    "hsa_ven_amd_loader_iterate_executables",
];

/// Keeps the runtime from stopping.
pub(super) struct Running(());

impl Drop for Running {
    fn drop(&mut self) {
        USERS.fetch_sub(1, SeqCst);
    }
}

/// Which of the runtime's starts this is, or 0 if this is no tool.
#[inline]
pub(super) fn start() -> u16 {
    STARTS.load(SeqCst)
}

#[inline]
pub(super) fn is_tool() -> bool {
    start() != 0
}

/// Fails once the runtime has stopped.
pub(super) fn enter() -> Result<Running> {
    let entered = USERS.fetch_update(SeqCst, SeqCst, |it| (it < CLOSED).then_some(it + 1));
    entered
        .map(|_| Running(()))
        .map_err(|_| RuntimeError::Unloaded)
}

/// To be held while `function` runs.
#[inline]
pub(super) fn admit(function: &str) -> Result<Option<Running>> {
    if is_tool() {
        return admit_in_tool(function).map(Some);
    }
    Ok(None)
}

/// To be held from looking at an agent's handle until a query has used it.
pub(super) fn hold() -> Result<Option<Running>> {
    is_tool().then(enter).transpose()
}

#[cold]
fn admit_in_tool(function: &str) -> Result<Running> {
    let running = enter()?;
    if !QUERIES.iter().any(|query| function.contains(query)) {
        IS_KEPT.store(true, SeqCst);
    }
    Ok(running)
}

/// Notes that ROCr has loaded the tool. No agent from before is valid.
pub(super) fn begin() {
    STARTS.store(start().checked_add(1).unwrap_or(1), SeqCst);
    reopen();
}

/// Waits for the running calls and refuses new ones, unless the runtime must be kept. Returns
/// whether it may stop.
pub(super) fn close() -> bool {
    if !IS_KEPT.load(SeqCst) {
        USERS.fetch_or(CLOSED, SeqCst);
    }
    while USERS.load(SeqCst) != CLOSED && !IS_KEPT.load(SeqCst) {
        thread::sleep(Duration::from_micros(50));
    }
    if IS_KEPT.load(SeqCst) {
        reopen();
        return false;
    }
    true
}

pub(super) fn reopen() {
    USERS.fetch_and(!CLOSED, SeqCst);
}
