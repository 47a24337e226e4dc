//! The symbols of a loaded executable.

use std::ffi::{CString, c_void};
use std::marker::PhantomData;

use bytemuck::Pod;
use hsa_sys::{
    hsa_agent_t, hsa_executable_symbol_info_t, hsa_executable_symbol_t, hsa_executable_t,
    hsa_status_t,
};

use super::native::NativeExecutable;
use crate::call::call;
use crate::{Address, Error, Result, Status, attribute, callback};

/// What a [`Symbol`] names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias = "hsa_symbol_kind_t")]
pub enum SymbolKind {
    /// A kernel's descriptor. Its name ends in `.kd`.
    Kernel,
    /// A global variable.
    Variable,
    /// Something else, such as a function.
    Other,
}

/// A kernel or variable that an [`Executable`](crate::Executable) exports, from
/// [`Executable::symbols`](crate::Executable::symbols).
///
/// # Examples
///
/// ```
/// # let program = samples::program();
/// let mut names = Vec::new();
/// program.for_each_symbol(|symbol| names.push(symbol.name().to_owned()))?;
/// assert!(names.iter().any(|name| name == "saxpy.kd"));
/// # Ok::<(), hsa::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(alias = "hsa_executable_symbol_t")]
#[doc(alias = "hsa_executable_symbol_get_info")]
pub struct Symbol<'a> {
    raw: hsa_executable_symbol_t,
    name: String,
    kind: SymbolKind,
    address: Address,
    size: usize,
    executable: PhantomData<&'a ()>,
}

impl<'a> Symbol<'a> {
    pub(super) fn all(executable: &'a NativeExecutable) -> Result<Vec<Self>> {
        unsafe extern "C" fn visit(
            _: hsa_executable_t,
            _: hsa_agent_t,
            symbol: hsa_executable_symbol_t,
            data: *mut c_void,
        ) -> hsa_status_t {
            // SAFETY: `data` comes from the `collect` below, which gathers symbols.
            unsafe { callback::push(symbol, data) }
        }

        let (raw, agent) = (executable.raw, executable.gpu.as_raw());
        // SAFETY: the executable is live, and `visit` takes `collect`'s data.
        let handles = callback::collect(|_, data| unsafe {
            call!(hsa_executable_iterate_agent_symbols(
                raw,
                agent,
                Some(visit),
                data
            ))
        })?;
        handles
            .into_iter()
            .map(|raw| Self::read(executable, raw))
            .collect()
    }

    pub(super) fn find(executable: &'a NativeExecutable, name: &str) -> Result<Option<Self>> {
        let Ok(name) = CString::new(name) else {
            return Ok(None);
        };
        let (raw, agent) = (executable.raw, executable.gpu.as_raw());
        let mut symbol = hsa_executable_symbol_t::default();
        let unknown = Status::from_raw(hsa_sys::HSA_STATUS_ERROR_INVALID_SYMBOL_NAME);
        // SAFETY: the executable is live, and the name ends in a NUL.
        match unsafe {
            call!(hsa_executable_get_symbol_by_name(
                raw,
                name.as_ptr(),
                &agent,
                &mut symbol
            ))
        } {
            Ok(()) => Self::read(executable, symbol).map(Some),
            Err(Error::Call { status, .. }) if status == unknown => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Reads the attributes of `raw`, which must be a symbol of `_executable`.
    fn read(_executable: &'a NativeExecutable, raw: hsa_executable_symbol_t) -> Result<Self> {
        fn get<T: Pod>(
            raw: hsa_executable_symbol_t,
            key: hsa_executable_symbol_info_t,
        ) -> Result<T> {
            // SAFETY: the symbol is live, and `out` has room for any attribute.
            attribute::read(|out| unsafe { call!(hsa_executable_symbol_get_info(raw, key, out)) })
        }

        let len: u32 = get(raw, hsa_sys::HSA_EXECUTABLE_SYMBOL_INFO_NAME_LENGTH)?;
        // SAFETY: the symbol is live, and `out` has room for the name, which has no NUL.
        let name = attribute::text(len as usize, |out| unsafe {
            call!(hsa_executable_symbol_get_info(
                raw,
                hsa_sys::HSA_EXECUTABLE_SYMBOL_INFO_NAME,
                out
            ))
        })?;
        let kind = get(raw, hsa_sys::HSA_EXECUTABLE_SYMBOL_INFO_TYPE)?;
        let (kind, address, size): (_, u64, u32) = match hsa_sys::hsa_symbol_kind_t(kind) {
            hsa_sys::HSA_SYMBOL_KIND_KERNEL => (
                SymbolKind::Kernel,
                get(raw, hsa_sys::HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT)?,
                64,
            ),
            hsa_sys::HSA_SYMBOL_KIND_VARIABLE => (
                SymbolKind::Variable,
                get(raw, hsa_sys::HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS)?,
                get(raw, hsa_sys::HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE)?,
            ),
            _ => (SymbolKind::Other, 0, 0),
        };
        Ok(Self {
            raw,
            name,
            kind,
            address: Address::new(address),
            size: size as usize,
            executable: PhantomData,
        })
    }

    /// The native handle.
    pub fn as_raw(&self) -> hsa_executable_symbol_t {
        self.raw
    }

    /// The name, mangled if the language mangles.
    #[doc(alias = "hsa_executable_symbol_get_info")]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether this is a kernel or a variable.
    pub fn kind(&self) -> SymbolKind {
        self.kind
    }

    /// Where the variable or the kernel's descriptor is on the GPU.
    pub fn address(&self) -> Address {
        self.address
    }

    /// The size of the variable or the descriptor, in bytes. ROCr gives 0 for an external variable.
    pub fn size(&self) -> usize {
        self.size
    }
}
