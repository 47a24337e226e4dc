//! Mangled names and name expressions.

use comgr_sys::amd_comgr_data_t;

use super::data::Data;
use super::data_kind::DataKind;
use super::error::{Result, found};
use super::exclusive::{lock, with_large_stack};
use super::library::{Comgr, call};
use super::status::Status;
use super::text::{c_string, into_text, read_text};

/// The demangler recurses once a character at worst; this many fit on the large stack.
const MAX_MANGLED_NAME: usize = 64 << 10;

impl Comgr {
    /// Demangles a C++ name. A name that is not mangled, or is longer than 64 KiB, is returned
    /// unchanged.
    ///
    /// ```
    /// assert_eq!(comgr::Comgr::load()?.demangle("_Z5scalePfi")?, "scale(float*, int)");
    /// # Ok::<(), comgr::BindingError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - [`BindingError::MissingFunction`](crate::BindingError::MissingFunction) before Comgr 2.2.
    /// - [`BindingError::Io`](crate::BindingError::Io) if the thread that gives the demangler its large stack
    ///   cannot be started.
    #[doc(alias = "amd_comgr_demangle_symbol_name")]
    pub fn demangle(self, name: &str) -> Result<String> {
        if !name.starts_with('_') || name.len() > MAX_MANGLED_NAME {
            return Ok(name.to_owned());
        }
        with_large_stack(|| {
            let mangled = self.data(DataKind::Bytes, name)?;
            let mut raw = amd_comgr_data_t::default();
            // SAFETY: the input is live, and success stores a new object, which stays here.
            let demangled = unsafe {
                call!(
                    self,
                    amd_comgr_demangle_symbol_name(mangled.as_raw(), &mut raw)
                )?;
                Data::from_raw(self, raw)
            };
            demangled.to_vec().map(into_text)
        })?
    }
}

impl Data {
    /// The names of all symbols in bitcode or an executable.
    ///
    /// # Errors
    ///
    /// - [`BindingError::InvalidInput`](crate::BindingError::InvalidInput) if the bytes are neither binary
    ///   bitcode nor an AMD GPU code object.
    /// - [`BindingError::Call`](crate::BindingError::Call) if the object is of another kind, or is damaged.
    /// - [`BindingError::MissingFunction`](crate::BindingError::MissingFunction) before Comgr 2.5.
    #[doc(alias = "amd_comgr_populate_mangled_names")]
    #[doc(alias = "amd_comgr_get_mangled_name")]
    pub fn mangled_names(&self) -> Result<Vec<String>> {
        let (comgr, data, mut count) = (self.comgr(), self.raw_of_its_format()?, 0);
        let _lock = lock();
        // SAFETY: the object is live, named, and confined to this thread while its list changes.
        unsafe { call!(comgr, amd_comgr_populate_mangled_names(data, &mut count)) }?;
        let name = |index| {
            // SAFETY: the list was just filled, and `read_text` passes the size reported.
            read_text(|size, to| unsafe {
                call!(comgr, amd_comgr_get_mangled_name(data, index, size, to))
            })
        };
        (0..count).map(name).collect()
    }

    /// Finds the symbol of a name expression, such as `scale<float>`, in bitcode or an executable
    /// that hipRTC compiled.
    ///
    /// Comgr trusts each `__amdgcn_name_expr_` variable to be as hipRTC defines it, and can
    /// [crash](crate#what-can-end-the-process) on any other.
    ///
    /// # Errors
    ///
    /// - [`BindingError::InvalidInput`](crate::BindingError::InvalidInput) if the bytes are neither binary
    ///   bitcode nor an AMD GPU code object.
    /// - [`BindingError::Call`](crate::BindingError::Call) if the object is of another kind, or is damaged.
    /// - [`BindingError::MissingFunction`](crate::BindingError::MissingFunction) before Comgr 2.6.
    #[doc(alias = "amd_comgr_populate_name_expression_map")]
    #[doc(alias = "amd_comgr_map_name_expression_to_symbol_name")]
    pub fn name_expression_symbol(&self, expression: &str) -> Result<Option<String>> {
        let (comgr, data, mut count) = (self.comgr(), self.raw_of_its_format()?, 0);
        let expression = c_string(expression)?;
        if self.kind()? == DataKind::Executable && !self.has_name_expressions()? {
            return Ok(None);
        }
        let _lock = lock();
        // SAFETY: the object is live, named, and confined to this thread while its map changes.
        // An executable has the sections that Comgr reads without looking.
        unsafe {
            call!(
                comgr,
                amd_comgr_populate_name_expression_map(data, &mut count)
            )
        }?;
        let key = expression.as_ptr().cast_mut();
        // SAFETY: Comgr only reads the C string, and `read_text` passes the size reported.
        let symbol = read_text(|size, to| unsafe {
            call!(
                comgr,
                amd_comgr_map_name_expression_to_symbol_name(data, size, key, to)
            )
        });
        found(symbol, Status::INVALID_ARGUMENT)
    }

    /// Comgr reads uninitialised memory if an executable lacks relocations or constants. One
    /// with a name expression has both: its stub points to the expression's text.
    fn has_name_expressions(&self) -> Result<bool> {
        let mut has_stub = false;
        self.for_each_symbol(|symbol| {
            has_stub |= !symbol.is_undefined() && symbol.name().contains("__amdgcn_name_expr_");
        })?;
        let bytes = self.to_vec()?;
        let has_section = |name: &[u8]| bytes.windows(name.len()).any(|window| window == name);
        Ok(has_stub && has_section(b"\0.rela.dyn\0") && has_section(b"\0.rodata\0"))
    }
}
