//! A GPU's way to memory, to interrupts, and to a watching test.

use std::ptr;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use bytemuck::Pod;
use kfd_sim_control::abi::{Operation, Verdict};

use super::Stall;
use crate::control;
use crate::driver::Driver;
use crate::memory::{Access, Cause, Fault};
use crate::model::Model;

/// One GPU, at work on one position of one queue.
#[derive(Clone, Copy, Debug)]
pub struct Gpu<'a> {
    pub(super) driver: &'a Driver,
    pub(super) index: usize,
    pub(super) queue: u32,
    pub(super) position: u64,
}

impl<'a> Gpu<'a> {
    pub fn new(driver: &'a Driver, index: usize, queue: u32) -> Self {
        Self {
            driver,
            index,
            queue,
            position: 0,
        }
    }

    pub(super) fn at(self, position: u64) -> Self {
        Self { position, ..self }
    }

    pub(super) fn model(self) -> &'static Model {
        self.driver.config.gpus[self.index]
    }

    pub(super) fn for_each_piece(
        self,
        address: u64,
        len: usize,
        write: bool,
        visit: impl FnMut(usize, *mut u8, usize),
    ) -> Result<(), Fault> {
        let gpu = Some(self.index);
        let memory = &self.driver.memory;
        memory.for_each_piece(Access { gpu, write }, address, len, visit)
    }

    /// Faults unless the whole range can be read.
    pub(super) fn probe(self, address: u64, len: u64) -> Result<(), Fault> {
        self.for_each_piece(address, len as usize, false, |_, _, _| ())
    }

    pub(super) fn read_into(self, address: u64, bytes: &mut [u8]) -> Result<(), Fault> {
        self.for_each_piece(address, bytes.len(), false, |at, host, len| {
            // SAFETY: the piece is live, and no longer than what is left of `bytes`.
            unsafe { ptr::copy(host, bytes[at..].as_mut_ptr(), len) }
        })
    }

    /// Reads a range whose length came from memory, allocating only for what is really there.
    pub(super) fn read_bytes(self, address: u64, len: u64) -> Result<Vec<u8>, Fault> {
        self.probe(address, len)?;
        let mut bytes = vec![0; len as usize];
        self.read_into(address, &mut bytes)?;
        Ok(bytes)
    }

    pub(super) fn read<T: Pod>(self, address: u64) -> Result<T, Fault> {
        let mut value = T::zeroed();
        self.read_into(address, bytemuck::bytes_of_mut(&mut value))?;
        Ok(value)
    }

    /// Calls `action` with the host location of a word, which is live and aligned.
    fn with_word<W, T>(
        self,
        address: u64,
        write: bool,
        action: impl Fn(*mut W) -> T,
    ) -> Result<T, Fault> {
        let mut result = None;
        self.for_each_piece(address, size_of::<W>(), write, |_, host, len| {
            let word = host.cast::<W>();
            result = (len == size_of::<W>() && word.is_aligned()).then(|| action(word));
        })?;
        let cause = Cause::Misaligned;
        result.ok_or(Fault { address, cause })
    }

    pub(super) fn load_u32(self, address: u64) -> Result<u32, Fault> {
        self.with_word(address, false, |word| {
            // SAFETY: `with_word` passes a live, aligned location.
            unsafe { AtomicU32::from_ptr(word) }.load(Ordering::Acquire)
        })
    }

    pub(super) fn store_u32(self, address: u64, value: u32) -> Result<(), Fault> {
        self.with_word(address, true, |word| {
            // SAFETY: `with_word` passes a live, aligned, writable location.
            unsafe { AtomicU32::from_ptr(word) }.store(value, Ordering::Release);
        })
    }

    pub(super) fn load_u64(self, address: u64) -> Result<u64, Fault> {
        self.with_word(address, false, |word| {
            // SAFETY: `with_word` passes a live, aligned location.
            unsafe { AtomicU64::from_ptr(word) }.load(Ordering::Acquire)
        })
    }

    pub(super) fn store_u64(self, address: u64, value: u64) -> Result<(), Fault> {
        self.update_u64(address, |word| word.store(value, Ordering::Release))
    }

    pub(super) fn update_u64<T>(
        self,
        address: u64,
        update: impl Fn(&AtomicU64) -> T,
    ) -> Result<(), Fault> {
        self.with_word(address, true, |word| {
            // SAFETY: `with_word` passes a live, aligned, writable location.
            update(unsafe { AtomicU64::from_ptr(word) });
        })
    }

    /// Wakes whoever waits on an event. As on hardware, an event that is gone is ignored.
    pub(super) fn interrupt(self, event: u32) {
        let _ = self.driver.events.set(event);
    }

    pub(super) fn raise_fault(self, fault: Fault) {
        if !self.driver.config.quiet {
            crate::report(format_args!("GPU {}: {fault}", self.index));
        }
        self.driver.events.report_fault(self.index, fault);
    }

    /// Lets a watching test see the work that is about to run, and decide its fate.
    pub(super) fn admit(self, operation: Operation<'_>) -> Result<(), Stall> {
        let Some(observer) = control::observer() else {
            return Ok(());
        };
        let cause = Cause::Injected;
        match observer(&self.request(operation)) {
            Verdict::Run => Ok(()),
            Verdict::Hold => Err(Stall::Waiting),
            Verdict::Fault(address) => Err(Fault { address, cause }.into()),
            Verdict::Fail(error) => Err(error.into()),
        }
    }
}
