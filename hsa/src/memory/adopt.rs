//! Memory that another library allocated.

use std::cell::RefCell;
use std::ffi::c_void;
use std::ptr;

use bytemuck::Pod;
use hsa_sys::{hsa_agent_t, hsa_amd_pointer_info_t};

use super::{Address, Allocation, Buffer, Place, Storage};
use crate::agent::GpuSet;
use crate::call::call;
use crate::{Agent, DeviceKind, Error, Result, process};

/// # Memory of other libraries
impl Agent {
    /// Makes a buffer of `len` elements in memory that HIP, PyTorch or another user of ROCr
    /// allocated.
    ///
    /// `owner` is whatever keeps the memory allocated, or `()`. It is dropped on a thread of this
    /// crate's, once the buffer has been dropped and its work has finished. If that work fails,
    /// `owner` is leaked.
    ///
    /// The GPUs that have the memory mapped now can use the buffer. [`Buffer::allow_access`] cannot
    /// add others.
    ///
    /// # Errors
    ///
    /// - [`Error::NotAGpu`] if this agent is not a GPU.
    /// - [`Error::NotAdoptable`] unless all the bytes lie in one allocation of ROCr's that this GPU
    ///   has mapped.
    /// - [`Error::Cast`] if `address` is not aligned for `T`.
    ///
    /// After an error, `owner` has been dropped.
    ///
    /// # Safety
    ///
    /// - The memory must stay allocated, writable and mapped until `owner` is dropped.
    /// - The buffer and other users of the memory must take turns, unless all of them only read.
    ///   Others may use it before the buffer's first use, and between a call of
    ///   [`Buffer::synchronize`] and the buffer's next use. Their work must have finished by that
    ///   use: with HIP, synchronise the stream.
    /// - If it is host memory, it must be initialised.
    ///
    /// # Examples
    ///
    /// ```
    /// # let gpu = hsa::Runtime::get()?.first_gpu()?;
    /// # let tensor = gpu.upload(&[1.0f32, 2.0])?;
    /// # let address = tensor.address();
    /// // SAFETY: `tensor` has two floats at `address`, and nothing else uses them.
    /// let buffer = unsafe { gpu.adopt::<f32>(address, 2, tensor) }?;
    /// assert_eq!(buffer.to_vec()?, [1.0, 2.0]);
    /// # Ok::<(), hsa::Error>(())
    /// ```
    #[doc(alias = "hsa_amd_pointer_info")]
    pub unsafe fn adopt<T: Pod>(
        &self,
        address: Address,
        len: usize,
        owner: impl Send + 'static,
    ) -> Result<Buffer<T>> {
        process::check_healthy()?;
        self.require_gpu()?;
        let (address, bytes) = (address.get(), len.saturating_mul(size_of::<T>()));
        // An empty tensor's pointer may be anything.
        let place = match bytes {
            0 => Allocation::empty(*self).place,
            _ if address == 0 => return Err(Error::NotAdoptable { address, bytes }),
            _ => locate(*self, address, bytes)?,
        };
        let (size, align) = (size_of::<T>(), align_of::<T>());
        if !place.is_aligned(align) {
            return Err(Error::Cast {
                address,
                bytes,
                size,
                align,
            });
        }
        let allocation = Allocation::foreign(place, Box::new(owner));
        Ok(Buffer::new(Storage::new(allocation), len))
    }
}

fn locate(gpu: Agent, address: u64, bytes: usize) -> Result<Place> {
    let (info, access) = pointer_info(address)?;
    let [device, host] =
        [info.agentBaseAddress, info.hostBaseAddress].map(|base| base.expose_provenance());
    // Locked memory can be named by either of its addresses.
    let offset = [device, host].into_iter().find_map(|base| {
        let offset = (address as usize).checked_sub(base)?;
        (base != 0 && offset.checked_add(bytes)? <= info.sizeInBytes).then_some(offset)
    });
    let is_known = info.type_ != hsa_sys::HSA_EXT_POINTER_TYPE_UNKNOWN;
    let offset = offset.filter(|_| is_known && access.contains(gpu));
    let offset = offset.ok_or(Error::NotAdoptable { address, bytes })?;
    let owner = match info.type_ {
        hsa_sys::HSA_EXT_POINTER_TYPE_LOCKED => gpu.host_pool()?.agent(),
        _ => Agent::find(info.agentOwner).unwrap_or(gpu),
    };
    let place = match owner.kind() {
        DeviceKind::Cpu if host != 0 => Place {
            host,
            ..Place::on(owner, device as u64)
        },
        // Copies are staged for the owner, so that must be a GPU which reaches the memory.
        _ if access.contains(owner) => Place::on(owner, device as u64),
        _ => Place::on(gpu, device as u64),
    };
    Ok(Place { access, ..place }.offset(offset))
}

/// What ROCr knows of an address, and the GPUs that have it mapped.
fn pointer_info(address: u64) -> Result<(hsa_amd_pointer_info_t, GpuSet)> {
    thread_local! {
        /// The room for ROCr's list of agents. It is here because `allocate` gets no user data.
        static AGENTS: RefCell<Vec<hsa_agent_t>> = const { RefCell::new(Vec::new()) };
    }

    extern "C" fn allocate(bytes: usize) -> *mut c_void {
        let room = AGENTS.try_with(|agents| {
            let mut agents = agents.borrow_mut();
            agents.resize(
                bytes.div_ceil(size_of::<hsa_agent_t>()),
                hsa_agent_t::default(),
            );
            agents.as_mut_ptr().cast()
        });
        room.unwrap_or(ptr::null_mut())
    }

    let mut info = hsa_amd_pointer_info_t {
        size: size_of::<hsa_amd_pointer_info_t>() as u32,
        ..Default::default()
    };
    let (pointer, mut count, mut list) = (
        ptr::without_provenance(address as usize),
        0,
        ptr::null_mut(),
    );
    // SAFETY: the pointer is only looked up, `info` states its size, and `allocate` gives the room
    // that is asked of it.
    unsafe {
        call!(hsa_amd_pointer_info(
            pointer,
            &mut info,
            Some(allocate),
            &mut count,
            &mut list
        ))
    }?;
    let agents = AGENTS.try_with(RefCell::take).unwrap_or_default();
    let agents = agents
        .into_iter()
        .take(count as usize)
        .filter_map(Agent::find);
    Ok((info, agents.fold(GpuSet::default(), GpuSet::with)))
}
