//! The driver's side of `kfd-sim-control`.

use std::ffi::c_void;
use std::ptr;
use std::sync::Mutex;

use kfd_sim_control::abi::{AllocationVisitor, Control, Observer, Taker};
use kfd_sim_control::{QueueSettings, Traffic};

use crate::NEVER_POISONED;
use crate::driver::Driver;
use crate::memory::Access;

#[unsafe(no_mangle)]
static KFD_SIM_CONTROL_4: Control = Control {
    observe,
    offer_mistakes,
    wake,
    queue_count,
    queue_settings,
    traffic,
    set_batching,
    allocations,
    read,
    write,
};

static OBSERVER: Mutex<Option<Observer>> = Mutex::new(None);

pub fn observer() -> Option<Observer> {
    *OBSERVER.lock().expect(NEVER_POISONED)
}

extern "C" fn observe(observer: Option<Observer>) {
    *OBSERVER.lock().expect(NEVER_POISONED) = observer;
}

static TAKER: Mutex<Option<Taker>> = Mutex::new(None);

pub fn taker() -> Option<Taker> {
    *TAKER.lock().expect(NEVER_POISONED)
}

extern "C" fn offer_mistakes(taker: Option<Taker>) {
    *TAKER.lock().expect(NEVER_POISONED) = taker;
}

extern "C" fn wake() {
    if let Some(driver) = Driver::running() {
        driver.engine.wake();
    }
}

extern "C" fn queue_count() -> usize {
    Driver::running().map_or(0, |driver| driver.engine.queue_count())
}

extern "C" fn queue_settings(address: u64, out: &mut QueueSettings) -> bool {
    let found = Driver::running().and_then(|driver| driver.engine.settings(address));
    found.map(|settings| *out = settings).is_some()
}

#[allow(
    improper_ctypes_definitions,
    reason = "the table's name fixes the fields"
)]
extern "C" fn traffic() -> Traffic {
    Driver::running().map_or_else(Traffic::default, |driver| *driver.traffic())
}

extern "C" fn set_batching(is_on: bool) -> u64 {
    Driver::running().map_or(0, |driver| driver.engine.batches.set(is_on))
}

unsafe extern "C" fn allocations(context: *mut c_void, visit: AllocationVisitor) {
    let Some(driver) = Driver::running() else {
        return;
    };
    let mut live = driver.memory.allocations();
    live.retain(|it| !(driver.allocations).is_only_quarantined(it.address..it.address + it.len));
    for allocation in &live {
        // SAFETY: the caller made `visit` for this context.
        unsafe { visit(context, allocation) };
    }
}

unsafe extern "C" fn read(address: u64, bytes: *mut u8, len: usize) -> bool {
    for_each_piece(address, len, false, |at, host, len| {
        // SAFETY: the piece is live, and lies within the length of the caller's buffer.
        unsafe { ptr::copy(host, bytes.add(at), len) }
    })
}

unsafe extern "C" fn write(address: u64, bytes: *const u8, len: usize) -> bool {
    for_each_piece(address, len, true, |at, host, len| {
        // SAFETY: the piece is live, and lies within the length of the caller's buffer.
        unsafe { ptr::copy(bytes.add(at), host, len) }
    })
}

/// Visits the whole range or, if part of it is not allocated, none of it.
fn for_each_piece(
    address: u64,
    len: usize,
    write: bool,
    visit: impl FnMut(usize, *mut u8, usize),
) -> bool {
    let access = Access { gpu: None, write };
    Driver::running().is_some_and(|driver @ Driver { memory, .. }| {
        let whole = memory.for_each_piece(access, address, len, |_, _, _| ());
        if write && whole.is_ok() {
            driver.note_written(address, len as u64);
        }
        whole.is_ok()
            && (driver.as_kernel(|| memory.for_each_piece(access, address, len, visit))).is_ok()
    })
}
