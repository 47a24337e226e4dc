//! Virtual memory: addresses and memory that are had apart, and mappings that join them.

use std::ffi::c_void;
#[cfg(unix)]
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::ptr;
use std::sync::{Arc, Mutex, MutexGuard};

use hsa_sys::{hsa_amd_memory_access_desc_t, hsa_amd_vmem_alloc_handle_t};

use crate::binding::address::Address;
use crate::binding::agent::Agent;
use crate::binding::call::call;
use crate::binding::error::{Result, RuntimeError, check_within};
use crate::binding::feature::Feature;
use crate::binding::handle::owned_handle;
use crate::binding::pool::MemoryPool;
use crate::binding::process;
use crate::binding::status::Status;
use crate::common::lock;

/// Several of ROCr's functions here take no lock of their own.
fn turn() -> Result<MutexGuard<'static, ()>> {
    static TURN: Mutex<()> = Mutex::new(());
    process::check_gpus_run().map(|()| lock(&TURN))
}

/// Addresses with no memory behind them, until some is [mapped](Self::map). Clones are the same
/// range, which is freed with the last of them and of its mappings.
///
/// # Examples
///
/// ```
/// # let gpu = hsa::Runtime::init()?.gpus().next().unwrap();
/// let vram = gpu.find_pool(hsa::MemoryFlags::COARSE_GRAINED)?.unwrap();
/// let range = hsa::AddressRange::reserve(1 << 28, 2 << 20)?;
/// let mut mapping = range.map(4 << 20, &vram.allocate_physical(2 << 20)?)?;
/// mapping.allow_access(&[gpu])?;
/// assert_eq!(mapping.address(), range.address().offset(4 << 20));
/// # Ok::<(), hsa::RuntimeError>(())
/// ```
#[derive(Clone, Debug)]
pub struct AddressRange(Arc<Reserved>);

#[derive(Debug)]
struct Reserved {
    start: Address,
    size: usize,
}

impl AddressRange {
    /// Reserves `bytes` addresses, a multiple of the page size. From ROCr 6.2 on, they start at a
    /// multiple of `align`, a power of two. Before 6.4, ROCr allocates that much host memory.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Unsupported`] without [`Feature::VirtualMemory`],
    /// [`RuntimeError::OutOfMemory`] if there are not that many, and [`RuntimeError::Call`] for none.
    #[doc(alias("hsa_amd_vmem_address_reserve", "hsa_amd_vmem_address_reserve_align"))]
    #[doc(alias("hsa_amd_vmem_address_free", "hipMemAddressReserve"))]
    pub fn reserve(bytes: usize, align: usize) -> Result<Self> {
        Feature::VirtualMemory.require()?;
        // ROCr's rounding up would overflow.
        if bytes.max(align) > 1 << 62 {
            return Err(RuntimeError::OutOfMemory { bytes });
        }
        let (mut raw, _turn) = (ptr::null_mut(), turn()?);
        // SAFETY: no address is asked for, and ROCr checks the sizes.
        let reserved = unsafe {
            match call!(hsa_amd_vmem_address_reserve_align(
                &mut raw,
                bytes,
                0,
                align as u64,
                0
            )) {
                Err(RuntimeError::MissingFunction(_)) => {
                    call!(hsa_amd_vmem_address_reserve(&mut raw, bytes, 0, 0))
                }
                outcome => outcome,
            }
        };
        reserved.map_err(|error| error.allocating(bytes))?;
        // SAFETY: the range is new.
        Ok(unsafe { Self::from_raw(raw, bytes) })
    }

    /// Takes ownership of reserved addresses.
    ///
    /// # Safety
    ///
    /// ROCr reserved exactly this range, and nothing else frees it.
    pub unsafe fn from_raw(raw: *mut c_void, size: usize) -> Self {
        let start = Address::of(raw);
        Self(Arc::new(Reserved { start, size }))
    }

    /// The C handle, valid while `self` is.
    pub fn as_raw(&self) -> *mut c_void {
        self.0.start.as_ptr()
    }

    /// Where it starts.
    pub fn address(&self) -> Address {
        self.0.start
    }

    /// Its size, in bytes.
    pub fn size(&self) -> usize {
        self.0.size
    }

    /// Puts all of `memory` at `offset`, where no GPU has [access](Mapping::allow_access) at first.
    /// The memory lasts as long as the mapping, even if it is dropped.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::OutOfBounds`] if it does not fit, and [`RuntimeError::Call`] if it would
    /// overlap another mapping.
    #[doc(alias("hsa_amd_vmem_map", "hsa_amd_vmem_unmap", "hipMemMap"))]
    pub fn map(&self, offset: usize, memory: &PhysicalMemory) -> Result<Mapping> {
        let (start, size) = (self.address().offset(offset), memory.size);
        check_within(offset, size, self.size())?;
        let _turn = turn()?;
        // SAFETY: both are live, and the sizes are right. ROCr counts the memory's mappings.
        unsafe { call!(hsa_amd_vmem_map(start.as_ptr(), size, 0, memory.raw, 0)) }?;
        let _range = self.clone();
        Ok(Mapping {
            start,
            size,
            _range,
        })
    }
}

impl Drop for Reserved {
    fn drop(&mut self) {
        if let Ok(_turn) = turn() {
            // SAFETY: the range is ours, and its mappings have gone.
            let _ = unsafe { call!(hsa_amd_vmem_address_free(self.start.as_ptr(), self.size)) };
        }
    }
}

/// A GPU's memory with no address, until it is [mapped](AddressRange::map). It shares no page with
/// other memory, which makes it the safest kind to [export](Self::export).
#[derive(Debug)]
#[doc(alias = "hsa_amd_vmem_alloc_handle_t")]
pub struct PhysicalMemory {
    raw: hsa_amd_vmem_alloc_handle_t,
    size: usize,
}

owned_handle!(PhysicalMemory, hsa_amd_vmem_alloc_handle_t, size: usize);

impl MemoryPool {
    /// Allocates `bytes` bytes with no address: a multiple of the pool's [granule](Self::granule).
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Unsupported`] without [`Feature::VirtualMemory`], [`RuntimeError::NotAGpu`]
    /// for a CPU's pool, [`RuntimeError::OutOfMemory`] if there is no room, and
    /// [`RuntimeError::Call`] for another size.
    #[doc(alias(
        "hsa_amd_vmem_handle_create",
        "hsa_amd_vmem_handle_release",
        "hipMemCreate"
    ))]
    pub fn allocate_physical(&self, bytes: usize) -> Result<PhysicalMemory> {
        Feature::VirtualMemory.require()?;
        self.agent().require_gpu()?;
        if bytes > self.max_allocation()? {
            return Err(RuntimeError::OutOfMemory { bytes });
        }
        let (mut raw, kind, _turn) = (Default::default(), hsa_sys::MEMORY_TYPE_PINNED, turn()?);
        // SAFETY: pools last, and ROCr checks the rest.
        unsafe {
            call!(hsa_amd_vmem_handle_create(
                self.as_raw(),
                bytes,
                kind,
                0,
                &mut raw
            ))
        }
        .map_err(|error| error.allocating(bytes))?;
        // That is how ROCr 6.1 runs out.
        if raw == hsa_amd_vmem_alloc_handle_t::default() {
            return Err(RuntimeError::OutOfMemory { bytes });
        }
        Ok(PhysicalMemory { raw, size: bytes })
    }
}

impl PhysicalMemory {
    /// Takes over one reference to a C handle.
    ///
    /// # Safety
    ///
    /// `raw` is live and has `size` bytes, and nothing else releases that reference.
    pub unsafe fn from_raw(raw: hsa_amd_vmem_alloc_handle_t, size: usize) -> Self {
        Self { raw, size }
    }

    /// Its size, in bytes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The pool that it came from, unless that belongs to a GPU which this process cannot see.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    ///
    /// # Safety
    ///
    /// No other library, such as HIP or a tool's program, is making, mapping or freeing virtual
    /// memory meanwhile. ROCr takes no lock here.
    #[doc(alias = "hsa_amd_vmem_get_alloc_properties_from_handle")]
    pub unsafe fn pool(&self) -> Result<Option<MemoryPool>> {
        let (mut pool, mut kind, _turn) = (Default::default(), hsa_sys::MEMORY_TYPE_NONE, turn()?);
        // SAFETY: the handle is live.
        unsafe {
            call!(hsa_amd_vmem_get_alloc_properties_from_handle(
                self.raw, &mut pool, &mut kind
            ))
        }?;
        MemoryPool::from_raw(pool)
    }

    /// A dma-buf of the memory, which keeps it allocated. Whoever has that can write it at any time.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    ///
    /// # Safety
    ///
    /// No other library, such as HIP or a tool's program, is making, mapping or freeing virtual
    /// memory meanwhile. ROCr takes no lock here.
    #[cfg(unix)]
    #[doc(alias(
        "hsa_amd_vmem_export_shareable_handle",
        "hipMemExportToShareableHandle"
    ))]
    pub unsafe fn export(&self) -> Result<OwnedFd> {
        let (mut fd, _turn) = (-1, turn()?);
        // SAFETY: the handle is live, and the descriptor is new.
        unsafe {
            call!(hsa_amd_vmem_export_shareable_handle(&mut fd, self.raw, 0))?;
            Ok(OwnedFd::from_raw_fd(fd))
        }
    }

    /// The memory of a dma-buf.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Unsupported`] without [`Feature::VirtualMemory`], and [`RuntimeError::Call`]
    /// unless it is the memory of an AMD GPU.
    ///
    /// # Safety
    ///
    /// It has `size` bytes, which ROCr does not check.
    #[cfg(unix)]
    #[doc(alias(
        "hsa_amd_vmem_import_shareable_handle",
        "hipMemImportFromShareableHandle"
    ))]
    pub unsafe fn import(dma_buf: BorrowedFd<'_>, size: usize) -> Result<Self> {
        Feature::VirtualMemory.require()?;
        let (mut raw, _turn) = (Default::default(), turn()?);
        // SAFETY: the descriptor is open, and the driver checks what it is.
        unsafe {
            call!(hsa_amd_vmem_import_shareable_handle(
                dma_buf.as_raw_fd(),
                &mut raw
            ))
        }?;
        Ok(Self { raw, size })
    }
}

impl Drop for PhysicalMemory {
    fn drop(&mut self) {
        if let Ok(_turn) = turn() {
            // SAFETY: the reference is ours. ROCr keeps the memory until its last mapping has gone.
            let _ = unsafe { call!(hsa_amd_vmem_handle_release(self.raw)) };
        }
    }
}

/// [`PhysicalMemory`] at an address, until this is dropped. Whoever gives the address to a GPU must
/// keep this until that work has finished.
///
/// Access is only for GPUs, and always to read and write: the driver enforces no less, and ROCr 6
/// leaves a hole in the range when it withdraws a CPU's.
#[derive(Debug)]
pub struct Mapping {
    start: Address,
    size: usize,
    _range: AddressRange,
}

impl Mapping {
    /// Where it starts.
    pub fn address(&self) -> Address {
        self.start
    }

    /// Its size, in bytes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Lets these GPUs use it, besides any that already can. Not every release
    /// [can do so for a peer](crate::Release::maps_virtual_memory_for_peers).
    ///
    /// # Errors
    ///
    /// [`RuntimeError::NotAGpu`] for any other agent, and [`RuntimeError::Call`] for none.
    #[doc(alias("hsa_amd_vmem_set_access", "hipMemSetAccess"))]
    pub fn allow_access(&mut self, gpus: &[Agent]) -> Result<()> {
        gpus.iter().try_for_each(Agent::require_gpu)?;
        let grants = Vec::from_iter(gpus.iter().map(|gpu| hsa_amd_memory_access_desc_t {
            permissions: hsa_sys::HSA_ACCESS_PERMISSION_RW,
            agent_handle: gpu.as_raw(),
        }));
        let (start, _turn) = (self.start.as_ptr(), turn()?);
        // SAFETY: this is a whole mapping, and the list has that length.
        unsafe {
            call!(hsa_amd_vmem_set_access(
                start,
                self.size,
                grants.as_ptr(),
                grants.len()
            ))
        }
    }

    /// Whether `gpu` can use it.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::NotAGpu`] for any other agent.
    #[doc(alias = "hsa_amd_vmem_get_access")]
    pub fn is_accessible_from(&self, gpu: Agent) -> Result<bool> {
        gpu.require_gpu()?;
        let (mut access, _turn) = (hsa_sys::HSA_ACCESS_PERMISSION_NONE, turn()?);
        // SAFETY: the mapping is live.
        match unsafe {
            call!(hsa_amd_vmem_get_access(
                self.start.as_ptr(),
                &mut access,
                gpu.as_raw()
            ))
        } {
            // That is how ROCr 6.0 says no.
            Err(error) if error.status() == Some(Status::INVALID_ALLOCATION) => Ok(false),
            outcome => outcome.map(|()| access != hsa_sys::HSA_ACCESS_PERMISSION_NONE),
        }
    }

    /// A new reference to the memory.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    ///
    /// # Safety
    ///
    /// No other library, such as HIP or a tool's program, is making, mapping or freeing virtual
    /// memory meanwhile. ROCr takes no lock here.
    #[doc(alias = "hsa_amd_vmem_retain_alloc_handle")]
    pub unsafe fn memory(&self) -> Result<PhysicalMemory> {
        let (mut raw, size, _turn) = (Default::default(), self.size, turn()?);
        // SAFETY: the mapping is live.
        unsafe {
            call!(hsa_amd_vmem_retain_alloc_handle(
                &mut raw,
                self.start.as_ptr()
            ))
        }?;
        Ok(PhysicalMemory { raw, size })
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        if let Ok(_turn) = turn() {
            // SAFETY: the mapping is ours, and whoever gave it to a GPU promised to keep it.
            let _ = unsafe { call!(hsa_amd_vmem_unmap(self.start.as_ptr(), self.size)) };
        }
    }
}
