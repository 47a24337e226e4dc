//! Memory that another library allocated.

use bytemuck::Pod;

use super::block::Block;
use super::buffer::Buffer;
use super::storage::Storage;
use crate::binding::{Address, Agent, DeviceKind, PointerInfo, PointerKind};
use crate::launch::context::Context;
use crate::launch::copy::place::Place;
use crate::launch::error::buffer::BufferProblem;
use crate::launch::error::{Error, Result};
use crate::launch::track::gpus::GpuSet;

/// # Memory of other libraries
impl Agent {
    /// Makes a buffer of `len` elements in memory that HIP, PyTorch or another user of ROCr
    /// allocated.
    ///
    /// `owner` is whatever keeps the memory allocated, or `()`. It is dropped on a thread of this
    /// crate's, once the buffer has been dropped and the GPU is done with it.
    ///
    /// The GPUs that have the memory mapped now can use the buffer. [`Buffer::allow_access`] cannot
    /// add others.
    ///
    /// # Errors
    ///
    /// - [`RuntimeError::NotAGpu`](crate::RuntimeError::NotAGpu) if this agent is not a GPU.
    /// - [`BufferProblem::NotAdoptable`](crate::BufferProblem::NotAdoptable) unless all the bytes lie in one allocation of ROCr's that this GPU
    ///   has mapped.
    /// - [`BufferProblem::Cast`](crate::BufferProblem::Cast) if `address` is not aligned for `T`.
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
    pub unsafe fn adopt<T: Pod>(
        &self,
        address: Address,
        len: usize,
        owner: impl Send + 'static,
    ) -> Result<Buffer<T>> {
        Context::get()?.hub.health.check()?;
        self.require_gpu()?;
        let (address, bytes) = (address.get(), len.saturating_mul(size_of::<T>()));
        // An empty tensor's pointer may be anything.
        let place = match bytes {
            0 => Block::empty(*self).place,
            _ => locate(*self, address, bytes)?,
        };
        let (size, align) = (size_of::<T>(), align_of::<T>());
        if !place.is_aligned(align) {
            return Err(Error::Buffer(BufferProblem::Cast {
                address,
                bytes,
                size,
                align,
            }));
        }
        let block = Block::foreign(place, Box::new(owner));
        Ok(Buffer::new(Storage::new(block), len))
    }
}

fn locate(gpu: Agent, address: u64, bytes: usize) -> Result<Place> {
    let Some(info) = PointerInfo::of(Address::new(address))? else {
        return Err(Error::Buffer(BufferProblem::NotAdoptable {
            address,
            bytes,
        }));
    };
    let access = info
        .accessible
        .into_iter()
        .fold(GpuSet::default(), GpuSet::with);
    let [device, host] = [info.device_base, info.host_base].map(|base| base.get() as usize);
    // Locked memory can be named by either of its addresses.
    let offset = [device, host].into_iter().find_map(|base| {
        let offset = (address as usize).checked_sub(base)?;
        (base != 0 && offset.checked_add(bytes)? <= info.size).then_some(offset)
    });
    let offset = offset.filter(|_| access.contains(gpu));
    let offset = offset.ok_or(Error::Buffer(BufferProblem::NotAdoptable {
        address,
        bytes,
    }))?;
    let owner = match info.kind {
        PointerKind::Locked => Context::get()?.pools.host(gpu)?.agent(),
        _ => info.owner.unwrap_or(gpu),
    };
    let place = match owner.kind() {
        DeviceKind::Cpu if host != 0 => Place {
            host,
            ..Place::on(owner, info.device_base)
        },
        // Copies are staged for the owner, so that must be a GPU which reaches the memory.
        _ if access.contains(owner) => Place::on(owner, info.device_base),
        _ => Place::on(gpu, info.device_base),
    };
    Ok(Place { access, ..place }.offset(offset))
}
