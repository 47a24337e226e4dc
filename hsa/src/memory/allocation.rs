//! Memory that ROCr has allocated or pinned, and who frees it.

use std::any::Any;
use std::ffi::c_void;
use std::sync::{Arc, Mutex};
use std::{fmt, mem, ptr};

use bytemuck::Pod;

use super::Place;
use crate::agent::GpuSet;
use crate::call::call;
use crate::process::lock;
use crate::sync::CLOSURES;
use crate::{Agent, DeviceKind, Error, MemoryPool, PoolAccess, Result, Runtime, Status, process};

/// Owns memory, and frees it when dropped. Its holder must make sure that no GPU still uses it.
pub(crate) struct Allocation {
    pub(crate) place: Place,
    backing: Backing,
}

enum Backing {
    /// ROCr refuses a size of zero, so an empty buffer has no memory.
    Empty,
    Pool(MemoryPool),
    /// A `Vec` whose elements are page-locked.
    Pinned(Box<dyn Any + Send + Sync>),
    /// A part of an allocation. The allocation is freed with its last part.
    Part(Arc<Mutex<Allocation>>),
    /// Whatever keeps another library's memory allocated. The mutex only makes it `Sync`.
    Foreign(Mutex<Box<dyn Send>>),
}

impl Allocation {
    pub(crate) fn empty(owner: Agent) -> Self {
        let place = Place {
            access: GpuSet::ALL,
            ..Place::on(owner, 0)
        };
        let backing = Backing::Empty;
        Self { place, backing }
    }

    /// Allocates uninitialised memory, rounded up to whole 32-bit words for `fill`.
    pub(crate) fn new(pool: MemoryPool, bytes: usize) -> Result<Self> {
        process::check_healthy()?;
        if !pool.can_allocate()? {
            return Err(Error::UnsuitablePool);
        }
        let owner = pool.agent();
        if bytes == 0 {
            return Ok(Self::empty(owner));
        }
        if bytes > pool.max_allocation()?.min(isize::MAX as usize) {
            return Err(Error::OutOfMemory { bytes });
        }
        let (size, mut pointer) = (bytes.next_multiple_of(4), ptr::null_mut());
        // SAFETY: pools live for ever, and this one allows allocation.
        unsafe {
            call!(hsa_amd_memory_pool_allocate(
                pool.as_raw(),
                size,
                0,
                &mut pointer
            ))
        }
        .map_err(|error| match error {
            Error::Call { status, .. } if status == Status::OUT_OF_RESOURCES => {
                Error::OutOfMemory { bytes }
            }
            other => other,
        })?;
        let address = pointer.expose_provenance();
        let mut place = Place::on(owner, address as u64);
        if owner.kind() == DeviceKind::Cpu {
            place.host = address;
        }
        let backing = Backing::Pool(pool);
        Ok(Self { place, backing })
    }

    /// Locks the elements of `values` in memory, for every GPU.
    pub(crate) fn pin<T: Pod + Send + Sync>(mut values: Vec<T>, cpu: Agent) -> Result<Self> {
        process::check_healthy()?;
        let bytes = size_of_val(values.as_slice());
        if bytes == 0 {
            return Ok(Self::empty(cpu));
        }
        let (host, mut device) = (values.as_mut_ptr().cast::<c_void>(), ptr::null_mut());
        // SAFETY: the vector is ours until it is unlocked. A null list means every GPU.
        unsafe {
            call!(hsa_amd_memory_lock(
                host,
                bytes,
                ptr::null_mut(),
                0,
                &mut device
            ))
        }?;
        let place = Place {
            device: device.expose_provenance() as u64,
            host: host.expose_provenance(),
            owner: cpu,
            access: GpuSet::ALL,
        };
        let backing = Backing::Pinned(Box::new(values));
        Ok(Self { place, backing })
    }

    pub(super) fn foreign(place: Place, owner: Box<dyn Send>) -> Self {
        let backing = Backing::Foreign(Mutex::new(owner));
        Self { place, backing }
    }

    /// Returns a second owner of the memory, for the bytes from `offset` on.
    pub(super) fn share(&mut self, offset: usize) -> Self {
        let (place, backing) = (self.place, mem::replace(&mut self.backing, Backing::Empty));
        let whole = match backing {
            Backing::Part(whole) => whole,
            backing => Arc::new(Mutex::new(Self { place, backing })),
        };
        self.backing = Backing::Part(Arc::clone(&whole));
        let (place, backing) = (place.offset(offset), Backing::Part(whole));
        Self { place, backing }
    }

    /// Checks that `next` is the part of the same allocation that starts `bytes` after this one,
    /// and takes on the access of the whole allocation.
    pub(super) fn extend(&mut self, bytes: usize, next: &Self) -> Result<()> {
        match (&self.backing, &next.backing) {
            (Backing::Part(whole), Backing::Part(theirs))
                if Arc::ptr_eq(whole, theirs)
                    && self.place.offset(bytes).device == next.place.device =>
            {
                self.place.access = lock(whole).place.access;
                Ok(())
            }
            _ => Err(Error::NotAdjacent),
        }
    }

    /// Unlocks pinned memory and returns its vector. Returns `None` unless this is a whole, unsplit
    /// `Vec<T>`.
    pub(super) fn unpin<T: 'static>(&mut self) -> Result<Option<Vec<T>>> {
        if !matches!(&self.backing, Backing::Pinned(values) if values.is::<Vec<T>>()) {
            return Ok(None);
        }
        self.unlock()?;
        Ok(match mem::replace(&mut self.backing, Backing::Empty) {
            Backing::Pinned(values) => values.downcast().ok().map(|values| *values),
            _ => None,
        })
    }

    fn unlock(&self) -> Result<()> {
        let host = ptr::with_exposed_provenance_mut(self.place.host);
        // SAFETY: `pin` locked this address, and our holder has waited for the GPUs.
        unsafe { call!(hsa_amd_memory_unlock(host)) }
    }

    /// Maps the memory on `gpu` too.
    pub(crate) fn allow(&mut self, gpu: Agent) -> Result<()> {
        gpu.require_gpu()?;
        match &self.backing {
            _ if self.place.access.contains(gpu) => return Ok(()),
            Backing::Pool(pool) if pool.access(gpu)? != PoolAccess::Never => {}
            Backing::Part(whole) => {
                lock(whole).allow(gpu)?;
                self.place.access = self.place.access.with(gpu);
                return Ok(());
            }
            _ => return Err(Error::NoPeerAccess),
        }
        // The call replaces the set of agents, so it must name the earlier ones again.
        let access = self.place.access.with(gpu);
        let allowed = Runtime::get()?.gpus().filter(|&gpu| access.contains(gpu));
        let agents: Vec<_> = allowed.map(|gpu| gpu.as_raw()).collect();
        // SAFETY: the pointer is the start of a live allocation, and the flags must be null.
        unsafe {
            call!(hsa_amd_agents_allow_access(
                agents.len() as u32,
                agents.as_ptr(),
                ptr::null(),
                self.place.device_ptr()
            ))
        }?;
        self.place.access = access;
        Ok(())
    }
}

impl fmt::Debug for Allocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place.fmt(f)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        match mem::replace(&mut self.backing, Backing::Empty) {
            backing if !process::may_free() => mem::forget(backing),
            Backing::Empty | Backing::Part(_) => {}
            Backing::Pool(_) => {
                // SAFETY: the memory came from a pool, and our holder has waited for the GPUs.
                let _ = unsafe { call!(hsa_amd_memory_pool_free(self.place.device_ptr())) };
            }
            // A vector that is still locked must not go back to the allocator.
            Backing::Pinned(values) if self.unlock().is_err() => mem::forget(values),
            Backing::Pinned(_) => {}
            // Its destructor is the user's, and may wait for the GPU, as `hipFree` does.
            Backing::Foreign(owner) => drop(CLOSURES.run(move || drop(owner))),
        }
    }
}
