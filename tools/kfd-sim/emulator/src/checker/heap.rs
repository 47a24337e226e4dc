//! The device heap. Its blocks are learnt from calls of the device library's allocator, which
//! itself runs unchecked.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use amdgpu_code_object::CodeObject;

use super::allocation::Content;
use super::{Check, Checker};
use crate::device::Device;
use crate::failure::{Step, Stop};
use crate::source_line::code_object_at;
use crate::wave::{V0, Wave, join, lanes_of};

/// A function's return address is in this pair.
const RETURN_ADDRESS: u8 = 30;

/// Once code without symbols may have called the allocator, the blocks are not all known.
static HAS_UNSEEN_CALLS: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Debug)]
pub struct Block {
    pub bytes: Range<u64>,
    pub is_freed: bool,
}

/// Those of one allocation, by their start.
#[derive(Debug, Default)]
pub struct Blocks(BTreeMap<u64, Block>);

impl Blocks {
    /// The block that holds an address, or else the nearest that is live.
    pub fn block_near(&self, address: u64) -> Option<Block> {
        let below = self.0.range(..=address).map(|it| it.1).next_back();
        let above = self
            .0
            .range(address.saturating_add(1)..)
            .map(|it| it.1)
            .next();
        let nearest = below.into_iter().chain(above).min_by_key(|it| {
            let Range { start, end } = it.bytes;
            let distance = start.saturating_sub(address) + (address + 1).saturating_sub(end);
            (distance != 0, it.is_freed, distance)
        });
        nearest.filter(|_| !HAS_UNSEEN_CALLS.load(Relaxed)).cloned()
    }
}

/// Where the allocator's functions start in a kernel's code object, or 0.
#[derive(Clone, Copy, Debug, Default)]
pub struct Allocator {
    malloc: u64,
    free: u64,
}

impl Allocator {
    /// Reads the whole code object that holds a kernel, so keep the result.
    pub fn find(kernel: u64) -> Self {
        let find = || {
            let (base, bytes) = code_object_at(kernel)?;
            let object = CodeObject::parse(&bytes).ok()?;
            let symbols = object.symbols().ok()?;
            let start = |name| symbols.iter().find(|it| it.name() == name);
            let start = |name| start(name).map_or(0, |it| base + it.value());
            (symbols.len() > object.dynamic_symbols().ok()?.len()).then(|| Self {
                malloc: start("__ockl_dm_alloc"),
                free: start("__ockl_dm_dealloc"),
            })
        };
        find().unwrap_or_else(|| {
            HAS_UNSEEN_CALLS.store(true, Relaxed);
            Self::default()
        })
    }

    #[inline(always)]
    pub(super) fn starts_at(self, pc: u64) -> bool {
        pc == self.malloc || pc == self.free
    }
}

/// A wave's stay in the allocator.
#[derive(Debug)]
pub struct Call {
    returns_to: u64,
    /// For `malloc`, each lane and what it asked for.
    sizes: Vec<(usize, u64)>,
}

impl Checker {
    /// A wave that is in the allocator, or enters it, is about to run the block at `pc`.
    #[cold]
    pub(super) fn follow_allocator(&mut self, device: &dyn Device, wave: &Wave, pc: u64) -> Step {
        // The argument, and then the result.
        let value = |lane: usize| join(wave.vgpr(V0)[lane], wave.vgpr(V0 + 1)[lane]);
        if let Some(call) = self.wave.call.take_if(|it| it.returns_to == pc) {
            for (lane, size) in call.sizes {
                self.note_malloc(device, value(lane)..value(lane).saturating_add(size));
                (V0..V0 + 2).for_each(|it| self.wave.undefined.define_vgpr(it, 0b11, 1 << lane));
            }
            self.wave.outstanding = Default::default();
        } else if self.wave.call.is_none() {
            let mut sizes = Vec::new();
            for lane in lanes_of(wave.exec()) {
                if pc == self.allocator.malloc {
                    sizes.push((lane, value(lane)));
                } else {
                    // The call itself is the instruction before the return address.
                    let at_call = |it: Stop| it.in_lane(lane).at(wave.pair(RETURN_ADDRESS) - 4);
                    self.note_free(device, value(lane)).map_err(at_call)?;
                }
            }
            let returns_to = wave.pair(RETURN_ADDRESS);
            self.wave.call = Some(Call { returns_to, sizes });
        } else {
            return Ok(());
        }
        self.sites.close_windows();
        Ok(())
    }

    fn note_malloc(&mut self, device: &dyn Device, bytes: Range<u64>) {
        let allocation = device.allocation(bytes.start);
        let Some(allocation) = allocation.filter(|it| it.bytes.contains(&bytes.start)) else {
            return;
        };
        allocation.set(bytes.clone(), Content::Unwritten);
        self.history.forget(bytes.clone());
        let blocks = &mut allocation.heap().0;
        while let Some((&start, last)) = blocks.range(..bytes.end).next_back()
            && last.bytes.end > bytes.start
        {
            blocks.remove(&start);
        }
        blocks.insert(
            bytes.start,
            Block {
                bytes,
                is_freed: false,
            },
        );
    }

    fn note_free(&self, device: &dyn Device, address: u64) -> Step {
        let allocation = device.allocation(address).filter(|it| !it.is_freed());
        let was_freed = allocation.and_then(|it| {
            let mut blocks = it.heap();
            Some(std::mem::replace(
                &mut blocks.0.get_mut(&address)?.is_freed,
                true,
            ))
        });
        if was_freed == Some(true) && self.has(Check::Bounds) && !HAS_UNSEEN_CALLS.load(Relaxed) {
            let cause = format!("the block at {address:#x} of the device heap is freed twice");
            return Err(Stop::mistake(Check::Bounds, cause));
        }
        Ok(())
    }
}
