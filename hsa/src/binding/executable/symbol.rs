//! The symbols of a loaded executable.

use std::ffi::{CString, c_void};
use std::marker::PhantomData;
use std::ops::ControlFlow;

use bytemuck::Pod;
use hsa_sys::{
    hsa_agent_t, hsa_executable_symbol_info_t, hsa_executable_symbol_t, hsa_executable_t,
    hsa_status_t,
};

use super::native::NativeExecutable;
use crate::binding::address::Address;
use crate::binding::agent::Agent;
use crate::binding::call::call;
use crate::binding::error::{Result, RuntimeError};
use crate::binding::status::Status;
use crate::binding::{attribute, callback};
use crate::common::iterate;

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

/// The memory that a kernel needs, as ROCr reads it from the kernel's descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct KernelSegments {
    /// The bytes of its arguments, hidden ones included.
    pub kernarg_size: u32,
    /// The bytes of LDS for each work-group, without any dynamic part.
    pub group_size: u32,
    /// The bytes of scratch memory for each work-item, without any dynamic stack.
    pub private_size: u32,
}

/// A kernel or variable that an executable exports, from [`NativeExecutable::symbols`].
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

/// # Symbols
impl NativeExecutable {
    /// The kernels and variables that are loaded on `gpu`, in no particular order. Their addresses
    /// are null until the executable is frozen.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hsa_executable_iterate_agent_symbols")]
    pub fn symbols(&self, gpu: Agent) -> Result<Vec<Symbol<'_>>> {
        unsafe extern "C" fn visit(
            _: hsa_executable_t,
            _: hsa_agent_t,
            symbol: hsa_executable_symbol_t,
            data: *mut c_void,
        ) -> hsa_status_t {
            // SAFETY: `data` comes from the `collect` below, which gathers symbols.
            unsafe { callback::push(symbol, data) }
        }

        let raw = self.as_raw();
        // SAFETY: the executable is live, and `visit` takes `collect`'s data.
        let handles = callback::collect(|_, data| unsafe {
            call!(hsa_executable_iterate_agent_symbols(
                raw,
                gpu.as_raw(),
                Some(visit),
                data
            ))
        })?;
        // SAFETY: these are symbols of `self`.
        handles
            .into_iter()
            .map(|raw| unsafe { Symbol::from_raw(raw) })
            .collect()
    }

    /// The symbols that belong to no agent. Code from today's compilers neither has nor sees any.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hsa_executable_iterate_program_symbols")]
    pub fn program_symbols(&self) -> Result<Vec<Symbol<'_>>> {
        unsafe extern "C" fn visit(
            _: hsa_executable_t,
            symbol: hsa_executable_symbol_t,
            data: *mut c_void,
        ) -> hsa_status_t {
            // SAFETY: `data` comes from the `collect` below, which gathers symbols.
            unsafe { callback::push(symbol, data) }
        }

        // SAFETY: the executable is live, and `visit` takes `collect`'s data.
        let handles = callback::collect(|_, data| unsafe {
            call!(hsa_executable_iterate_program_symbols(
                self.as_raw(),
                Some(visit),
                data
            ))
        })?;
        // SAFETY: these are symbols of `self`.
        let wrap = |raw| unsafe { Symbol::from_raw(raw) };
        handles.into_iter().map(wrap).collect()
    }

    /// Calls `visit` with each of the [symbols](Self::symbols).
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    pub fn for_each_symbol(&self, gpu: Agent, visit: impl FnMut(Symbol<'_>)) -> Result<()> {
        self.symbols(gpu).map(|all| all.into_iter().for_each(visit))
    }

    /// Calls `visit` with each of the [symbols](Self::symbols) until it breaks, and returns the
    /// value that it broke with.
    ///
    /// # Errors
    ///
    /// The first error of `visit`, or a [common one](crate::RuntimeError).
    pub fn try_for_each_symbol<B, E: From<RuntimeError>>(
        &self,
        gpu: Agent,
        visit: impl FnMut(Symbol<'_>) -> Result<ControlFlow<B>, E>,
    ) -> Result<Option<B>, E> {
        iterate::try_for_each(self.symbols(gpu)?, visit)
    }

    /// Finds a symbol on `gpu`. A kernel's name ends in `.kd`.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hsa_executable_get_symbol_by_name")]
    pub fn symbol(&self, gpu: Agent, name: &str) -> Result<Option<Symbol<'_>>> {
        let Ok(name) = CString::new(name) else {
            return Ok(None);
        };
        let (raw, agent) = (self.as_raw(), gpu.as_raw());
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
            // SAFETY: it is a symbol of `self`.
            Ok(()) => unsafe { Symbol::from_raw(symbol) }.map(Some),
            Err(error) if error.status() == Some(unknown) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

/// # Safety
///
/// The symbol's executable is live.
unsafe fn get<T: Pod>(
    raw: hsa_executable_symbol_t,
    key: hsa_executable_symbol_info_t,
) -> Result<T> {
    // SAFETY: the symbol is live, and `out` has room for any attribute.
    attribute::read(|out| unsafe { call!(hsa_executable_symbol_get_info(raw, key, out)) })
}

impl Symbol<'_> {
    /// Reads the symbol with this C handle.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    ///
    /// # Safety
    ///
    /// `raw` is a symbol of an executable that outlives the result.
    pub unsafe fn from_raw(raw: hsa_executable_symbol_t) -> Result<Self> {
        // SAFETY: the caller vouches for the symbol.
        let word = |key| unsafe { get::<u32>(raw, key) };
        // SAFETY: likewise.
        let address = |key| unsafe { get::<u64>(raw, key) };
        let len = word(hsa_sys::HSA_EXECUTABLE_SYMBOL_INFO_NAME_LENGTH)?;
        // SAFETY: the symbol is live, and `out` has room for the name, which has no NUL.
        let name = attribute::text(len as usize, |out| unsafe {
            call!(hsa_executable_symbol_get_info(
                raw,
                hsa_sys::HSA_EXECUTABLE_SYMBOL_INFO_NAME,
                out
            ))
        })?;
        let kind = word(hsa_sys::HSA_EXECUTABLE_SYMBOL_INFO_TYPE)?;
        let (kind, address, size) = match hsa_sys::hsa_symbol_kind_t(kind) {
            hsa_sys::HSA_SYMBOL_KIND_KERNEL => (
                SymbolKind::Kernel,
                address(hsa_sys::HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT)?,
                64,
            ),
            hsa_sys::HSA_SYMBOL_KIND_VARIABLE => (
                SymbolKind::Variable,
                address(hsa_sys::HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS)?,
                word(hsa_sys::HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE)?,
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

    /// The C handle.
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

    /// The memory that a kernel needs, or `None` for another kind of symbol.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    pub fn kernel_segments(&self) -> Result<Option<KernelSegments>> {
        if self.kind != SymbolKind::Kernel {
            return Ok(None);
        }
        // SAFETY: the symbol borrows its executable.
        let word = |key| unsafe { get(self.raw, key) };
        Ok(Some(KernelSegments {
            kernarg_size: word(hsa_sys::HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE)?,
            group_size: word(hsa_sys::HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE)?,
            private_size: word(hsa_sys::HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE)?,
        }))
    }
}
