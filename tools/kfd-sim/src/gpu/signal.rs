//! Signals, whose handles are the addresses of their state.

use std::mem::offset_of;
use std::sync::atomic::{AtomicU64, Ordering};

use bytemuck::{Pod, Zeroable};
use hsa_sys::hsa_signal_condition_t;

use super::Gpu;
use crate::memory::Fault;

/// The negative value for a copy that has failed. What waits for it on a GPU goes on, since its
/// queue may be shared.
pub const FAILED: u64 = 0xbad0_c0de_8000_0000;

/// Other copies may have counted the value down since.
pub fn has_failed(value: u64) -> bool {
    value >> 32 == FAILED >> 32
}

/// Whether `seen` meets a condition. It is `None` if HSA has no condition of that number.
pub fn meets(seen: i64, condition: u32, value: i64) -> Option<bool> {
    match hsa_signal_condition_t(condition) {
        hsa_sys::HSA_SIGNAL_CONDITION_EQ => Some(seen == value),
        hsa_sys::HSA_SIGNAL_CONDITION_NE => Some(seen != value),
        hsa_sys::HSA_SIGNAL_CONDITION_LT => Some(seen < value),
        hsa_sys::HSA_SIGNAL_CONDITION_GTE => Some(seen >= value),
        _ => None,
    }
}

/// The start of `amd_signal_t`.
#[repr(C)]
struct State {
    kind: i64,
    value: i64,
    interrupt: Interrupt,
    start_ticks: u64,
    end_ticks: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Interrupt {
    /// Null if the signal can only be polled.
    mailbox: u64,
    event: u32,
    reserved: u32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct Signal(pub u64);

impl Signal {
    /// The one whose value holds an address.
    pub fn around(address: u64) -> Self {
        Self((address & !7).wrapping_sub(offset_of!(State, value) as u64))
    }

    pub fn non_null(self) -> Option<Self> {
        (self.0 != 0).then_some(self)
    }

    fn field(self, offset: usize) -> u64 {
        self.0.wrapping_add(offset as u64)
    }

    pub fn load(self, gpu: Gpu<'_>) -> Result<i64, Fault> {
        let value = gpu.load_u64(self.field(offset_of!(State, value)))?;
        Ok(value.cast_signed())
    }

    pub fn store(self, gpu: Gpu<'_>, value: u64) -> Result<(), Fault> {
        self.change(gpu, |word| word.swap(value, Ordering::AcqRel))
    }

    pub fn decrement(self, gpu: Gpu<'_>) -> Result<(), Fault> {
        self.change(gpu, |word| word.fetch_sub(1, Ordering::AcqRel))
    }

    pub fn stamp(self, gpu: Gpu<'_>, start_ticks: u64, end_ticks: u64) -> Result<(), Fault> {
        gpu.store_u64(self.field(offset_of!(State, start_ticks)), start_ticks)?;
        gpu.store_u64(self.field(offset_of!(State, end_ticks)), end_ticks)
    }

    fn change(self, gpu: Gpu<'_>, change: impl Fn(&AtomicU64) -> u64) -> Result<(), Fault> {
        // Read first: once the value changes, the owner may destroy the signal.
        let interrupt: Interrupt = gpu.read(self.field(offset_of!(State, interrupt)))?;
        gpu.update_u64(self.field(offset_of!(State, value)), change)?;
        if interrupt.mailbox != 0 {
            gpu.store_u64(interrupt.mailbox, interrupt.event.into())?;
            gpu.interrupt(interrupt.event);
        }
        Ok(())
    }
}
