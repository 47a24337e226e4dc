//! Global variables on the device.

use bytemuck::Pod;

use super::Executable;
use crate::memory::{self, Place};
use crate::sync::Access;
use crate::{Address, Error, Lost, Result};

/// A global variable of an [`Executable`], which it keeps loaded.
///
/// Every access covers the whole variable, and first waits for the executable's launches.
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

    /// Reads the variable as a `T`, which must have its size.
    pub fn read<T: Pod>(&self) -> Result<T> {
        let mut value = T::zeroed();
        self.read_bytes(bytemuck::bytes_of_mut(&mut value))?;
        Ok(value)
    }

    /// Reads the variable as an array of `T`, whose size must divide its own.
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

    /// Sets the variable to `value`, which must have its size.
    ///
    /// The compiler may have copied a constant's first value into the code that uses it.
    pub fn write<T: Pod>(&self, value: &T) -> Result<()> {
        self.write_slice(std::slice::from_ref(value))
    }

    /// Sets the variable to `values`, which together must have its size.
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
