//! Requests about events.

use std::time::{Duration, Instant};

use bytemuck::{Pod, Zeroable};

use super::Array;
use crate::driver::Driver;
use crate::errno::Errno;
use crate::events::{Awaited, Kind, Outcome};
use crate::memory::Cause;
use crate::{backing, config};

/// A wait that took less has not slept.
const SHORTEST_SLEEP: Duration = Duration::from_micros(20);

#[repr(C)]
pub struct Create {
    mailbox_page: u64,
    trigger: u32,
    kind: u32,
    auto_reset: u32,
    node: u32,
    id: u32,
    slot: u32,
}

pub fn create(driver: &Driver, arguments: &mut Create) -> Result<(), Errno> {
    let kind = match arguments.kind {
        0 => Kind::Signal,
        8 => Kind::MemoryFault,
        _ => Kind::Other,
    };
    let id = driver.events.create(kind, arguments.auto_reset != 0)?;
    (arguments.id, arguments.trigger) = (id, id);
    if kind == Kind::Signal {
        arguments.slot = id;
        // Even a runtime that has the page already gives a signal no mailbox if this is zero.
        arguments.mailbox_page = backing::MAILBOX_OFFSET;
    }
    Ok(())
}

pub fn set(driver: &Driver, id: u32) -> Result<(), Errno> {
    // The host has changed a signal, which a barrier or a copy may be waiting for.
    driver.engine.wake();
    driver.events.set(id)
}

#[repr(C)]
pub struct Wait {
    entries: Array<Entry>,
    all: u32,
    milliseconds: u32,
    timed_out: u32,
}

#[repr(C)]
struct Entry {
    /// A signal's age in the first word, or a [`MemoryException`].
    data: [u64; 4],
    extension: u64,
    id: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct MemoryException {
    not_present: u32,
    read_only: u32,
    no_execute: u32,
    imprecise: u32,
    address: u64,
    gpu_id: u32,
    hardware_error: u32,
}

pub fn wait(driver: &Driver, arguments: &mut Wait) -> Result<(), Errno> {
    // The caller has most likely just rung a doorbell.
    driver.engine.wake();
    let timeout = match arguments.milliseconds {
        u32::MAX => Duration::MAX,
        milliseconds => Duration::from_millis(milliseconds.into()),
    };
    let entries = arguments.entries.items();
    let awaited = entries.iter().map(|entry| Awaited {
        id: entry.id,
        known_age: entry.data[0],
        outcome: None,
    });
    let mut awaited: Vec<_> = awaited.collect();
    let all = arguments.all != 0;
    let started = Instant::now();
    let woken = driver.events.wait(&mut awaited, all, timeout)?;
    // ROCr 6.4's handler thread spins on this call while HIP waits for a kernel.
    if driver.config.runs_kernels && started.elapsed() < SHORTEST_SLEEP {
        driver.engine.give_way();
    }
    arguments.timed_out = (!woken).into();

    for (entry, awaited) in entries.iter_mut().zip(awaited) {
        match awaited.outcome {
            Some(Outcome::Signalled { age }) if awaited.known_age != 0 => entry.data[0] = age,
            Some(Outcome::Faulted { gpu, fault }) => {
                let read_only = fault.cause == Cause::ReadOnly;
                let no_execute = fault.cause == Cause::NotExecutable;
                entry.data = bytemuck::cast(MemoryException {
                    not_present: (!read_only && !no_execute).into(),
                    no_execute: no_execute.into(),
                    read_only: read_only.into(),
                    address: fault.address,
                    gpu_id: config::gpu_id(gpu),
                    ..Zeroable::zeroed()
                });
            }
            _ => {}
        }
    }
    Ok(())
}
