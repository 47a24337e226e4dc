//! Memory that ROCr has allocated or pinned, and who frees it.

use std::any::Any;
use std::sync::{Arc, Mutex, MutexGuard};
use std::{fmt, mem};

use bytemuck::Pod;

use super::chunks::Chunks;
use super::exposure::Exposure;
use crate::binding::{
    Address, Agent, Allocation, DeviceKind, IpcMemoryHandle, LockedMemory, MemoryPool, PoolAccess,
    SvmMemory,
};
use crate::common::lock;
use crate::launch::context::Context;
use crate::launch::copy::place::Place;
use crate::launch::error::buffer::BufferProblem;
use crate::launch::error::{Error, Result};
use crate::launch::ring::kernargs;
use crate::launch::sync::health::check_not_forked;
use crate::launch::track::gpus::GpuSet;

/// Owns memory, and frees it when dropped. Its holder must make sure that no GPU still uses it.
pub(crate) struct Block {
    pub(crate) place: Place,
    pub(super) backing: Backing,
    pub(crate) exposure: Exposure,
}

pub(super) enum Backing {
    /// ROCr refuses a size of zero, so an empty buffer has no memory.
    Empty,
    Pool(MemoryPool, Allocation),
    /// An allocation that shares no page with another, and its IPC handle once that has been made.
    Exported(MemoryPool, Allocation, Option<Box<IpcMemoryHandle>>),
    /// What keeps another process's memory mapped.
    Imported(#[expect(dead_code, reason = "it is only dropped")] Box<dyn Send + Sync>),
    Growable(Box<Chunks>),
    Svm(Arc<SvmMemory>),
    /// A `Vec` whose elements are page-locked.
    Pinned(LockedMemory, Box<dyn Any + Send + Sync>),
    /// A part of an allocation. The allocation is freed with its last part.
    Part(Arc<Mutex<Block>>),
    /// Whatever keeps another library's memory allocated. The mutex only makes it `Sync`.
    Foreign(Mutex<Box<dyn Send>>),
}

impl Block {
    pub(super) fn of(place: Place, backing: Backing) -> Self {
        Self {
            place,
            exposure: Exposure::default(),
            backing,
        }
    }

    /// Notes that the program has been given an address in the block.
    #[inline]
    pub(super) fn expose(&self) {
        if self.place.host != 0 {
            self.exposure.set(self.place.device);
        }
    }

    pub(crate) fn empty(owner: Agent) -> Self {
        let place = Place {
            access: GpuSet::ALL,
            ..Place::on(owner, Address::NULL)
        };
        let backing = Backing::Empty;
        Self::of(place, backing)
    }

    /// Allocates uninitialised memory.
    pub(crate) fn new(pool: MemoryPool, bytes: usize) -> Result<Self> {
        let (context, owner) = (Context::get()?, pool.agent());
        context.hub.health.check()?;
        if !pool.can_allocate()? {
            return Err(Error::Buffer(BufferProblem::UnsuitablePool));
        }
        if bytes == 0 {
            return Ok(Self::empty(owner));
        }
        let memory = context.frees.allocate(pool, bytes, MemoryPool::allocate)?;
        let mut place = Place::on(owner, memory.address());
        if owner.kind() == DeviceKind::Cpu {
            place.host = memory.address().get() as usize;
        }
        let backing = Backing::Pool(pool, memory);
        Ok(Self::of(place, backing))
    }

    /// A copy of `bytes`, where `gpu` reads kernargs from.
    pub(crate) fn kernargs(gpu: Agent, bytes: &[u8]) -> Result<Self> {
        let pool = Context::get()?.pools.kernargs(gpu)?;
        if bytes.is_empty() {
            return Ok(Self::empty(pool.agent()));
        }
        let memory = kernargs::allocate(gpu, pool, bytes.len())?;
        // SAFETY: the memory is new, and has that size.
        unsafe { kernargs::deliver(memory.address(), bytes) };
        let place = Place::on(pool.agent(), memory.address());
        let backing = Backing::Pool(pool, memory);
        Ok(Self::of(place, backing))
    }

    /// Locks the elements of `values` in memory, for every GPU. They then behave as `pool`'s memory
    /// does. Without a pool, ROCr 6.3 makes them fine grained, where others make them coarse grained.
    pub(crate) fn pin<T: Pod + Send + Sync>(mut values: Vec<T>, pool: MemoryPool) -> Result<Self> {
        Context::get()?.hub.health.check()?;
        let (bytes, cpu) = (size_of_val(values.as_slice()), pool.agent());
        if bytes == 0 {
            return Ok(Self::empty(cpu));
        }
        let host = std::ptr::slice_from_raw_parts_mut(values.as_mut_ptr().cast(), bytes);
        // SAFETY: the vector is ours, and is leaked unless it has been unlocked.
        let locked = unsafe { LockedMemory::new(host, Some(pool), &[]) }?;
        let place = Place {
            device: locked.address(),
            host: host.expose_provenance(),
            owner: cpu,
            access: GpuSet::ALL,
        };
        let backing = Backing::Pinned(locked, Box::new(values));
        Ok(Self::of(place, backing))
    }

    pub(super) fn foreign(place: Place, owner: Box<dyn Send>) -> Self {
        let backing = Backing::Foreign(Mutex::new(owner));
        Self::of(place, backing)
    }

    /// Returns a second owner of the memory, for the bytes from `offset` on.
    pub(super) fn share(&mut self, offset: usize) -> Self {
        let (place, backing) = (self.place, mem::replace(&mut self.backing, Backing::Empty));
        let whole = match backing {
            Backing::Part(whole) => whole,
            backing => Arc::new(Mutex::new(Self::of(place, backing))),
        };
        self.backing = Backing::Part(Arc::clone(&whole));
        let part = Self::of(place.offset(offset), Backing::Part(whole));
        if self.exposure.is_set() {
            part.expose();
        }
        part
    }

    /// Checks that `next` is the part of the same allocation that starts `bytes` after this one,
    /// and takes on the access of the whole allocation.
    pub(super) fn extend(&mut self, bytes: usize, next: &Self) -> Result<()> {
        match (&self.backing, &next.backing) {
            (Backing::Part(whole), Backing::Part(theirs))
                if Arc::ptr_eq(whole, theirs)
                    && self.place.offset(bytes).device == next.place.device =>
            {
                self.place.access = lock_whole(whole)?.place.access;
                if next.exposure.is_set() {
                    self.expose();
                }
                Ok(())
            }
            _ => Err(Error::Buffer(BufferProblem::NotAdjacent)),
        }
    }

    /// Unlocks pinned memory and returns its vector. Returns `None` unless this is a whole, unsplit
    /// `Vec<T>`.
    pub(super) fn unpin<T: 'static>(&mut self) -> Result<Option<Vec<T>>> {
        match mem::replace(&mut self.backing, Backing::Empty) {
            Backing::Pinned(locked, values) if values.is::<Vec<T>>() => Ok(unlock(locked, values)?
                .downcast()
                .ok()
                .map(|values| *values)),
            other => {
                self.backing = other;
                Ok(None)
            }
        }
    }

    /// The whole allocation that this is, or is a part of, if that is shared virtual memory.
    pub(super) fn svm(&self) -> Result<Option<Arc<SvmMemory>>> {
        match &self.backing {
            Backing::Svm(memory) => Ok(Some(Arc::clone(memory))),
            Backing::Part(whole) => lock_whole(whole)?.svm(),
            _ => Ok(None),
        }
    }

    /// Maps the memory on `gpu` too.
    pub(crate) fn allow(&mut self, gpu: Agent) -> Result<()> {
        gpu.require_gpu()?;
        let access = self.place.access.with(gpu);
        match &mut self.backing {
            _ if self.place.access.contains(gpu) => {}
            Backing::Pool(pool, memory) | Backing::Exported(pool, memory, _)
                if pool.access(gpu)? != PoolAccess::Never =>
            {
                // The call replaces the set of agents, so it must name the earlier ones again.
                memory.allow_access(&Vec::from_iter(Context::get()?.pools.members(access)))?;
            }
            Backing::Growable(chunks) => chunks.allow(gpu)?,
            Backing::Svm(memory) => memory.allow_access(&[gpu])?,
            Backing::Part(whole) => lock_whole(whole)?.allow(gpu)?,
            _ => return Err(Error::Buffer(BufferProblem::NoPeerAccess)),
        }
        self.place.access = access;
        Ok(())
    }
}

/// In a forked child, another part's thread may hold the lock for ever.
fn lock_whole(whole: &Mutex<Block>) -> Result<MutexGuard<'_, Block>> {
    check_not_forked().map(|()| lock(whole))
}

/// A vector that is still locked must not go back to the allocator.
fn unlock<V>(locked: LockedMemory, values: V) -> Result<V> {
    let values = mem::ManuallyDrop::new(values);
    locked.unlock()?;
    Ok(mem::ManuallyDrop::into_inner(values))
}

impl fmt::Debug for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place.fmt(f)
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let context = Context::get().ok().filter(|it| it.hub.health.may_free());
        match (mem::replace(&mut self.backing, Backing::Empty), context) {
            (backing, None) => mem::forget(backing),
            (Backing::Pinned(locked, values), _) => drop(unlock(locked, values)),
            // Its destructor is the user's, and may wait for the GPU, as `hipFree` does.
            (Backing::Foreign(owner), Some(context)) => match context.closures() {
                Ok(closures) => {
                    closures.run(context.frees.pending(self.place.owner, Vec::new(), owner))
                }
                Err(_) => mem::forget(owner),
            },
            (backing, Some(_)) => drop(backing),
        }
    }
}
