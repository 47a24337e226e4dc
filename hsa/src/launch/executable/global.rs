//! Global variables on the device.

use bytemuck::Pod;

use super::loaded::Executable;
use crate::binding::{Address, SymbolKind};
use crate::launch::context::Context;
use crate::launch::copy::place::Place;
use crate::launch::copy::staging::zeroed_vec;
use crate::launch::error::code::CodeProblem;
use crate::launch::error::fault::Lost;
use crate::launch::error::{Error, Result};
use crate::launch::track::usage::Access;
use crate::launch::work::usage::Usage;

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
    executable: Executable,
    name: String,
    address: Address,
    size: usize,
}

/// # Globals
impl Executable {
    /// Finds a global variable, or a buffer that was given to [`Loader::define`](crate::Loader::define).
    ///
    /// If several code objects of a library have the name, this gives the first. [`Kernel::global`](crate::Kernel::global)
    /// gives the one that a particular kernel uses.
    ///
    /// # Errors
    ///
    /// [`CodeProblem::NoSuchGlobal`](crate::CodeProblem::NoSuchGlobal) if no such variable is exported, or an error of [`Loader::load`](crate::Loader::load) if
    /// its code object fails to load.
    #[doc(alias = "hipModuleGetGlobal")]
    pub fn global(&self, name: &str) -> Result<Global> {
        let mut modules = self.0.modules.iter();
        let module = modules.position(|module| module.exports.contains(name));
        self.global_in(module.unwrap_or(0), name)
    }

    pub(super) fn global_in(&self, module: usize, name: &str) -> Result<Global> {
        let found = if let Some(external) = self.0.site.external(name) {
            (external.owned.as_ref()).map(|(_, size)| (external.address, *size))
        } else if let Some(memory) = self.0.load(module)?.managed.get(name) {
            Some((memory.storage.block.place.device, memory.len()))
        } else {
            (self.0.load(module)?.native.symbol(self.agent(), name)?)
                .filter(|symbol| symbol.kind() == SymbolKind::Variable)
                .map(|symbol| (symbol.address(), symbol.size()))
        };
        let name = name.to_owned();
        match found {
            Some((address, size)) => Ok(Global {
                executable: self.clone(),
                name,
                address,
                size,
            }),
            None => Err(Error::Code(CodeProblem::NoSuchGlobal { name })),
        }
    }
}

impl Global {
    /// The variable's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where the variable is on the GPU. The host has a `__managed__` one at that address too.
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
    /// [`CodeProblem::GlobalSize`](crate::CodeProblem::GlobalSize) if `T` has another size than the variable, and [`Error::Fault`] if a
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
    /// [`CodeProblem::GlobalSize`](crate::CodeProblem::GlobalSize) if the variable is not a whole number of `T`, [`Error::OutOfMemory`]
    /// if the host has no room for the vector, and [`Error::Fault`] if a launch of the executable
    /// has failed.
    pub fn to_vec<T: Pod>(&self) -> Result<Vec<T>> {
        let bytes = self.size;
        if !bytes.is_multiple_of(size_of::<T>()) {
            return Err(self.wrong_size(size_of::<T>()));
        }
        let len = bytes.checked_div(size_of::<T>()).unwrap_or(0);
        let mut values = zeroed_vec(len)?;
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
    /// [`CodeProblem::GlobalSize`](crate::CodeProblem::GlobalSize) if the elements add up to another size than the variable's, and
    /// [`Error::Fault`] if a launch of the executable has failed.
    pub fn write_slice<T: Pod>(&self, values: &[T]) -> Result<()> {
        let (place, usage) = self.place(size_of_val(values))?;
        usage.wait(Access::Write).map_err(lose_executable)?;
        // SAFETY: the variable has that many bytes, and only GPUs touch it.
        unsafe {
            Context::get()?
                .staging
                .upload(place, bytemuck::cast_slice(values))
        }
    }

    fn read_bytes(&self, out: &mut [u8]) -> Result<()> {
        let (place, usage) = self.place(out.len())?;
        // SAFETY: the variable has that many bytes, and only GPUs touch it.
        unsafe {
            Context::get()?
                .staging
                .download(place, out, usage, Access::Write)
        }
        .map_err(lose_executable)
    }

    /// Where the variable is, and the launches that may use it.
    fn place(&self, bytes: usize) -> Result<(Place, &Usage)> {
        if bytes != self.size {
            return Err(self.wrong_size(bytes));
        }
        let site = &self.executable.0.site;
        Ok((Place::on(site.gpu, self.address), &site.usage))
    }

    fn wrong_size(&self, given: usize) -> Error {
        Error::Code(CodeProblem::GlobalSize {
            name: self.name.clone(),
            size: self.size,
            given,
        })
    }
}

fn lose_executable(error: Error) -> Error {
    match error {
        Error::Fault(fault) => fault.losing(Lost::Executable).into(),
        other => other,
    }
}
