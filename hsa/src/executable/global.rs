//! Global variables on the device.

use bytemuck::Pod;

use super::Executable;
use crate::memory::{self, Place};
use crate::sync::Access;
use crate::{Address, Error, Lost, Result};

/// A global variable on the GPU, from [`Executable::global`]. It keeps its executable loaded.
///
/// Each read or write covers the whole variable. It first waits for all launches of the
/// executable's kernels that have been submitted.
///
/// # Examples
///
/// ```
/// # let program = samples::program();
/// let counter = program.global("counter")?; // global uint counter = 41;
/// counter.write(&(counter.read::<u32>()? + 1))?;
/// assert_eq!(counter.read::<u32>()?, 42);
/// # Ok::<(), hsa::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Global {
    pub(super) executable: Executable,
    pub(super) name: String,
    pub(super) address: Address,
    pub(super) size: usize,
}

impl Global {
    /// The variable's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where the variable is on the GPU.
    pub fn address(&self) -> Address {
        self.address
    }

    /// The variable's size, in bytes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Reads the variable as a `T`.
    ///
    /// # Errors
    ///
    /// [`Error::GlobalSize`] if `T` has another size than the variable, and [`Error::Fault`] if a
    /// launch of the executable has failed.
    #[doc(alias = "hipMemcpyFromSymbol")]
    pub fn read<T: Pod>(&self) -> Result<T> {
        let mut value = T::zeroed();
        self.read_bytes(bytemuck::bytes_of_mut(&mut value))?;
        Ok(value)
    }

    /// Reads the variable as an array of `T`.
    ///
    /// # Errors
    ///
    /// [`Error::GlobalSize`] if the variable is not a whole number of `T`, [`Error::OutOfMemory`]
    /// if the host has no room for the vector, and [`Error::Fault`] if a launch of the executable
    /// has failed.
    pub fn to_vec<T: Pod>(&self) -> Result<Vec<T>> {
        let bytes = self.size;
        if !bytes.is_multiple_of(size_of::<T>()) {
            return Err(self.wrong_size(size_of::<T>()));
        }
        let len = bytes.checked_div(size_of::<T>()).unwrap_or(0);
        let mut values = memory::zeroed_vec(len)?;
        self.read_bytes(bytemuck::cast_slice_mut(&mut values))?;
        Ok(values)
    }

    /// Sets the variable to `value`.
    ///
    /// Writing a variable that is `const`, or OpenCL's `constant`, may have no effect, because the
    /// compiler may have copied its initial value into the code. HIP's `__constant__` can be written.
    ///
    /// # Errors
    ///
    /// As for [`Global::read`].
    #[doc(alias = "hipMemcpyToSymbol")]
    pub fn write<T: Pod>(&self, value: &T) -> Result<()> {
        self.write_slice(std::slice::from_ref(value))
    }

    /// Sets the variable to the elements of `values`.
    ///
    /// # Errors
    ///
    /// [`Error::GlobalSize`] if the elements add up to another size than the variable's, and
    /// [`Error::Fault`] if a launch of the executable has failed.
    pub fn write_slice<T: Pod>(&self, values: &[T]) -> Result<()> {
        let place = self.place_once_idle(size_of_val(values))?;
        // SAFETY: the variable has that many bytes, and only GPUs touch it.
        unsafe { memory::upload(place, bytemuck::cast_slice(values)) }
    }

    fn read_bytes(&self, out: &mut [u8]) -> Result<()> {
        let place = self.place_once_idle(out.len())?;
        // SAFETY: the variable has that many bytes, and only GPUs touch it.
        unsafe { memory::download(place, out) }
    }

    fn place_once_idle(&self, bytes: usize) -> Result<Place> {
        if bytes != self.size {
            return Err(self.wrong_size(bytes));
        }
        let loaded = &self.executable.0;
        loaded
            .usage
            .wait(Access::Write)
            .map_err(|error| match error {
                Error::Fault(fault) => fault.losing(Lost::Executable).into(),
                other => other,
            })?;
        Ok(Place::on(loaded.gpu, self.address.get()))
    }

    fn wrong_size(&self, given: usize) -> Error {
        Error::GlobalSize {
            name: self.name.clone(),
            size: self.size,
            given,
        }
    }
}
