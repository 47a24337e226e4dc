//! Blocking copies between ordinary Rust memory and a GPU.
//!
//! They pass through staging buffers of our own. ROCr's blocking copy would give the GPU access to
//! the caller's memory, and would never return after a fault.

use std::sync::Mutex;

use bytemuck::Pod;

use super::transfer::Transfer;
use super::{Allocation, Place};
use crate::process::{self, lock};
use crate::sync::Event;
use crate::{Agent, Error, Result};

/// The most bytes that move at once.
pub(super) const CHUNK: usize = 1 << 20;

/// The staging buffers that are not in use. There are two for each thread that has copied at the
/// same time as others.
static IDLE: Mutex<Vec<(Agent, Allocation)>> = Mutex::new(Vec::new());

/// A staging buffer: `CHUNK` bytes of host memory that one GPU can reach.
struct Stage {
    gpu: Agent,
    memory: Option<Allocation>,
    place: Place,
    copy: Option<Event>,
}

impl Stage {
    fn new(gpu: Agent) -> Result<Self> {
        process::check_healthy()?;
        let idle = {
            let mut idle = lock(&IDLE);
            let index = idle.iter().position(|(agent, _)| *agent == gpu);
            index.map(|index| idle.swap_remove(index).1)
        };
        let mut memory = idle.map_or_else(|| Allocation::new(gpu.host_pool()?, CHUNK), Ok)?;
        memory.allow(gpu)?;
        Ok(Self {
            gpu,
            place: memory.place,
            memory: Some(memory),
            copy: None,
        })
    }

    /// Waits for the stage's last copy, and returns its memory.
    fn ready(&mut self) -> Result<*mut u8> {
        if let Some(copy) = &self.copy {
            copy.wait_for_copy()?;
        }
        self.copy = None;
        Ok(std::ptr::with_exposed_provenance_mut(self.place.host))
    }

    /// Starts a copy to or from the stage.
    ///
    /// # Safety
    ///
    /// The stage is idle, and is one of the two places. The other place has `bytes` bytes, and
    /// outlives the stage.
    unsafe fn start(&mut self, to: Place, from: Place, bytes: usize) -> Result<()> {
        let done = Event::new()?;
        // SAFETY: the stage holds its memory and `done` until it has waited, or leaks them.
        unsafe { Transfer::new(to, from, bytes)?.start(&done) }?;
        self.copy = Some(done);
        Ok(())
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        let memory = self.memory.take();
        match self.ready() {
            Ok(_) => lock(&IDLE).extend(memory.map(|memory| (self.gpu, memory))),
            Err(_) => std::mem::forget((memory, self.copy.take())),
        }
    }
}

/// Copies `chunks`, each of at most `CHUNK` bytes, to consecutive addresses.
///
/// # Safety
///
/// `to` has room for them all, and nothing else touches it if it is host memory.
pub(super) unsafe fn upload_chunks<'a>(
    mut to: Place,
    chunks: impl Iterator<Item = &'a [u8]>,
) -> Result<()> {
    // One stage is filled while the other is copied.
    let mut stages = Vec::new();
    for (index, chunk) in chunks.enumerate() {
        if let Some(host) = to.host_ptr() {
            // SAFETY: the caller vouches for the room and that it is ours alone.
            unsafe { host.copy_from_nonoverlapping(chunk.as_ptr(), chunk.len()) };
        } else {
            if index < 2 {
                stages.push(Stage::new(to.owner)?);
            }
            let stage = &mut stages[index % 2];
            // SAFETY: the stage is idle with room for a chunk, and is dropped before we return.
            unsafe {
                (stage.ready()?).copy_from_nonoverlapping(chunk.as_ptr(), chunk.len());
                stage.start(to, stage.place, chunk.len())?;
            }
        }
        to = to.offset(chunk.len());
    }
    stages
        .iter_mut()
        .try_for_each(|stage| stage.ready().map(drop))
}

/// Copies `bytes` to `to`, and blocks until that is done.
///
/// # Safety
///
/// `to` has room for `bytes`, and nothing else touches it if it is host memory.
pub(crate) unsafe fn upload(to: Place, bytes: &[u8]) -> Result<()> {
    // SAFETY: the chunks add up to `bytes`.
    unsafe { upload_chunks(to, bytes.chunks(CHUNK)) }
}

/// Fills `out` from `from`, and blocks until that is done.
///
/// # Safety
///
/// `from` has as many bytes as `out`, and nothing writes them if it is host memory.
pub(crate) unsafe fn download(from: Place, out: &mut [u8]) -> Result<()> {
    if let Some(host) = from.host_ptr() {
        // SAFETY: the caller vouches for the bytes, which `out` cannot overlap as it is exclusive.
        unsafe { host.copy_to_nonoverlapping(out.as_mut_ptr(), out.len()) };
        return Ok(());
    }
    let total = out.len();
    let request = |stage: &mut Stage, index: usize| match total.checked_sub(index * CHUNK) {
        // SAFETY: the chunk lies within `from`, and the stages are dropped before we return.
        Some(left @ 1..) => unsafe {
            stage.start(stage.place, from.offset(index * CHUNK), left.min(CHUNK))
        },
        _ => Ok(()),
    };
    // One stage is emptied while the other is copied.
    let mut stages = Vec::new();
    for index in 0..total.div_ceil(CHUNK).min(2) {
        stages.push(Stage::new(from.owner)?);
        request(&mut stages[index], index)?;
    }
    for (index, chunk) in out.chunks_mut(CHUNK).enumerate() {
        let stage = &mut stages[index % 2];
        // SAFETY: the stage's copy of this chunk has finished.
        unsafe { (stage.ready()?).copy_to_nonoverlapping(chunk.as_mut_ptr(), chunk.len()) };
        request(stage, index + 2)?;
    }
    Ok(())
}

/// A vector to download into. Unlike `vec!`, this does not abort if the host has no room.
pub(crate) fn zeroed_vec<T: Pod>(len: usize) -> Result<Vec<T>> {
    let bytes = len * size_of::<T>();
    bytemuck::try_zeroed_vec(len).map_err(|()| Error::OutOfMemory { bytes })
}
