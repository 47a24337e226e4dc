//! The symbols of a code object.

use std::cell::Cell;
use std::ffi::c_void;
use std::ops::ControlFlow;

use comgr_sys::{amd_comgr_status_t, amd_comgr_symbol_t};

use super::callback::{CONTINUE, trampoline, visit};
use super::data::Data;
use super::error::{ArgumentError, BindingError, Result, found};
use super::library::{Comgr, call};
use super::status::Status;
use super::text::{c_string, into_text};

/// What a [`Symbol`] names.
#[doc(alias = "amd_comgr_symbol_type_t")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SymbolKind {
    /// No type is given.
    Untyped,
    /// A variable or a kernel descriptor.
    Object,
    /// A function or a kernel.
    Function,
    /// A section.
    Section,
    /// A source file.
    File,
    /// A common block.
    Common,
    /// A kernel of code object version 2.
    HsaKernel,
    /// A type that Comgr does not know.
    Unknown,
}

/// A symbol of a code object. It is a copy, because Comgr frees its own at the next look-up.
///
/// ```
/// # use comgr::{Action, Comgr, DataKind, Language};
/// # let comgr = Comgr::load()?;
/// # let mut info = comgr.action_info()?;
/// # info.set_isa_name("amdgcn-amd-amdhsa--gfx900")?;
/// # info.set_language(Language::OpenCl12)?;
/// # info.set_options(["-g"])?;
/// # let source = comgr.named_data(DataKind::Source, "idle.cl", "kernel void idle() {}")?;
/// # let bitcode = info.run(Action::CompileToBitcode, &comgr.data_set_of([&source])?)?;
/// # let objects = info.run(Action::CodegenToRelocatable, &bitcode)?;
/// let data = info.run(Action::LinkToExecutable, &objects)?.get(DataKind::Executable, 0)?;
/// data.for_each_symbol(|symbol| println!("{}", symbol.name()))?;
/// assert_eq!(data.symbol("idle.kd")?.unwrap().size(), 64);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "amd_comgr_symbol_t")]
#[doc(alias = "amd_comgr_symbol_info_t")]
#[doc(alias = "amd_comgr_symbol_get_info")]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    name: String,
    kind: SymbolKind,
    value: u64,
    size: u64,
    is_undefined: bool,
}

impl Symbol {
    /// Its name, mangled if it is C++.
    #[doc(alias = "amd_comgr_symbol_get_info")]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it names.
    pub fn kind(&self) -> SymbolKind {
        self.kind
    }

    /// Its address in an executable, or its offset within its section in a relocatable.
    pub fn value(&self) -> u64 {
        self.value
    }

    /// Its size in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Whether something else must define it.
    pub fn is_undefined(&self) -> bool {
        self.is_undefined
    }

    /// Copies a symbol, which stays Comgr's to free.
    ///
    /// # Errors
    ///
    /// Only the [common errors](crate::BindingError#common-errors).
    ///
    /// # Safety
    ///
    /// `raw` must be a symbol of `comgr` that stays live during the call.
    pub unsafe fn from_raw(comgr: Comgr, raw: amd_comgr_symbol_t) -> Result<Self> {
        use comgr_sys::*;

        let get = |attribute, to: *mut c_void| {
            // SAFETY: the symbol is live, and each use below passes a place of the attribute's
            // type. That for the name has room for its length and a NUL.
            unsafe { call!(comgr, amd_comgr_symbol_get_info(raw, attribute, to)) }
        };
        let (mut length, mut value, mut size) = (0_usize, 0_u64, 0_u64);
        let (mut kind, mut undefined) = (AMD_COMGR_SYMBOL_TYPE_NOTYPE, false);
        get(AMD_COMGR_SYMBOL_INFO_NAME_LENGTH, (&raw mut length).cast())?;
        let mut name = vec![0_u8; length + 1];
        get(AMD_COMGR_SYMBOL_INFO_NAME, name.as_mut_ptr().cast())?;
        name.pop();
        get(AMD_COMGR_SYMBOL_INFO_TYPE, (&raw mut kind).cast())?;
        get(AMD_COMGR_SYMBOL_INFO_VALUE, (&raw mut value).cast())?;
        get(AMD_COMGR_SYMBOL_INFO_SIZE, (&raw mut size).cast())?;
        get(
            AMD_COMGR_SYMBOL_INFO_IS_UNDEFINED,
            (&raw mut undefined).cast(),
        )?;

        Ok(Self {
            name: into_text(name),
            kind: match kind {
                AMD_COMGR_SYMBOL_TYPE_NOTYPE => SymbolKind::Untyped,
                AMD_COMGR_SYMBOL_TYPE_OBJECT => SymbolKind::Object,
                AMD_COMGR_SYMBOL_TYPE_FUNC => SymbolKind::Function,
                AMD_COMGR_SYMBOL_TYPE_SECTION => SymbolKind::Section,
                AMD_COMGR_SYMBOL_TYPE_FILE => SymbolKind::File,
                AMD_COMGR_SYMBOL_TYPE_COMMON => SymbolKind::Common,
                AMD_COMGR_SYMBOL_TYPE_AMDGPU_HSA_KERNEL => SymbolKind::HsaKernel,
                _ => SymbolKind::Unknown,
            },
            value,
            size,
            is_undefined: undefined,
        })
    }
}

impl Data {
    /// Finds a symbol of a relocatable, or a dynamic symbol of an executable.
    ///
    /// The result is `None` if there is no such symbol, and also if the bytes are not a code
    /// object.
    ///
    /// # Errors
    ///
    /// - [`BindingError::InvalidInput`] if the object is empty, or if a `tracing` subscriber calls this
    ///   during another look-up.
    /// - [`BindingError::Call`] if the object is of another kind.
    #[doc(alias = "amd_comgr_symbol_lookup")]
    pub fn symbol(&self, name: &str) -> Result<Option<Symbol>> {
        thread_local! {
            /// A tracing subscriber runs between native calls, and could look up a symbol too.
            static LOOKING_UP: Cell<bool> = const { Cell::new(false) };
        }
        let (comgr, data, name) = (self.comgr(), self.raw_to_parse()?, c_string(name)?);
        let mut raw = amd_comgr_symbol_t::default();
        if LOOKING_UP.replace(true) {
            return Err(ArgumentError::NestedLookUp.into());
        }
        // SAFETY: the object is live and has bytes. It owns the symbol until its next look-up,
        // which neither this thread nor another can make meanwhile.
        let symbol = unsafe {
            call!(
                comgr,
                amd_comgr_symbol_lookup(data, name.as_ptr(), &mut raw)
            )
            .and_then(|()| Symbol::from_raw(comgr, raw))
        };
        LOOKING_UP.set(false);
        found(symbol, Status::ERROR)
    }

    /// Calls `visitor` with each symbol of a relocatable, or each dynamic symbol of an executable.
    ///
    /// # Errors
    ///
    /// - [`BindingError::InvalidInput`] if the object is empty.
    /// - [`BindingError::Call`] if it is not a relocatable or an executable.
    ///
    /// # Panics
    ///
    /// If `visitor` panics, the panic resumes here.
    #[doc(alias = "amd_comgr_iterate_symbols")]
    pub fn for_each_symbol(&self, mut visitor: impl FnMut(Symbol)) -> Result<()> {
        self.try_for_each_symbol(|symbol| {
            visitor(symbol);
            CONTINUE
        })
        .map(drop)
    }

    /// Calls `visitor` with each symbol, until it breaks or fails. Returns the value that it broke
    /// with, if any.
    ///
    /// # Errors
    ///
    /// The visitor's error, or one of [`for_each_symbol`](Self::for_each_symbol) converted to `E`.
    ///
    /// # Panics
    ///
    /// If `visitor` panics, the panic resumes here.
    #[doc(alias = "amd_comgr_iterate_symbols")]
    pub fn try_for_each_symbol<B, E: From<BindingError>>(
        &self,
        mut visitor: impl FnMut(Symbol) -> Result<ControlFlow<B>, E>,
    ) -> Result<Option<B>, E> {
        unsafe extern "C" fn each(
            raw: amd_comgr_symbol_t,
            data: *mut c_void,
        ) -> amd_comgr_status_t {
            // SAFETY: `data` comes from the `visit` below, whose items are symbols.
            unsafe { trampoline(raw, data) }
        }

        let (comgr, object) = (self.comgr(), self.raw_to_parse()?);
        visit(
            |raw: amd_comgr_symbol_t| {
                // SAFETY: the symbol lives until its callback returns.
                let symbol = unsafe { Symbol::from_raw(comgr, raw) }?;
                // Comgr 1.3 also lists the table's null entry.
                if symbol.name.is_empty() && symbol.is_undefined {
                    Ok(ControlFlow::Continue(()))
                } else {
                    visitor(symbol)
                }
            },
            // SAFETY: the object's bytes never change, and `each` is called only until this returns.
            |data| unsafe { call!(comgr, amd_comgr_iterate_symbols(object, Some(each), data)) },
        )
    }
}
