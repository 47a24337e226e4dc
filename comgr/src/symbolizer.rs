//! From addresses to function names and source lines.

use std::ffi::{CStr, c_char, c_void};

use comgr_sys::amd_comgr_symbolizer_info_t;

use crate::exclusive::lock;
use crate::library::call;
use crate::{Data, Result};

/// Maps addresses of a code object to functions, variables and source lines, as `llvm-symbolizer`
/// does.
///
/// It borrows the data object, whose bytes Comgr reads in place.
///
/// ```
/// use comgr::{Comgr, DataKind, Source};
///
/// let comgr = Comgr::load()?;
/// let source = Source::opencl("idle.cl", "kernel void idle() {}");
/// let built = comgr.build(source).target("gfx900".parse()?).option("-g").executable()?;
///
/// let data = comgr.data(DataKind::Executable, built.bytes())?;
/// let address = data.symbol("idle")?.unwrap().value();
/// assert!(data.symbolizer()?.code(address)?.contains("idle.cl:1"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "amd_comgr_symbolizer_info_t")]
#[doc(alias = "amd_comgr_destroy_symbolizer_info")]
#[derive(Debug)]
pub struct Symbolizer<'data> {
    data: &'data Data,
    raw: amd_comgr_symbolizer_info_t,
}

impl Data {
    /// Makes a symbolizer for a relocatable or an executable.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidInput`](crate::Error::InvalidInput) if the object is empty.
    /// - [`Error::Call`](crate::Error::Call) if it is not a code object.
    /// - [`Error::MissingFunction`](crate::Error::MissingFunction) before Comgr 2.4.
    #[doc(alias = "amd_comgr_create_symbolizer_info")]
    #[doc(alias = "amd_comgr_destroy_symbolizer_info")]
    pub fn symbolizer(&self) -> Result<Symbolizer<'_>> {
        let (comgr, data) = (self.comgr(), self.raw_to_parse()?);
        let mut raw = amd_comgr_symbolizer_info_t::default();
        // SAFETY: the result borrows the object, whose bytes never change.
        unsafe {
            call!(
                comgr,
                amd_comgr_create_symbolizer_info(data, Some(keep), &mut raw)
            )
        }?;
        Ok(Symbolizer { data: self, raw })
    }
}

impl Symbolizer<'_> {
    /// The C handle, valid while `self` is. Its callback takes a `*mut String` as user data.
    pub fn as_raw(&self) -> amd_comgr_symbolizer_info_t {
        self.raw
    }

    /// The function and source line of an instruction. An address in no function gets the name
    /// of a nearby one, or `??`.
    ///
    /// # Errors
    ///
    /// Only the [common errors](crate::Error#common-errors).
    #[doc(alias = "amd_comgr_symbolize")]
    pub fn code(&self, address: u64) -> Result<String> {
        self.describe(address, true)
    }

    /// The variable at an address, with its start and size.
    ///
    /// # Errors
    ///
    /// Only the [common errors](crate::Error#common-errors).
    #[doc(alias = "amd_comgr_symbolize")]
    pub fn data(&self, address: u64) -> Result<String> {
        self.describe(address, false)
    }

    fn describe(&self, address: u64, is_code: bool) -> Result<String> {
        let (comgr, mut text) = (self.data.comgr(), String::new());
        let to = (&raw mut text).cast();
        let _lock = lock();
        // SAFETY: the symbolizer and its object are live, and `keep` gets the string it expects.
        unsafe { call!(comgr, amd_comgr_symbolize(self.raw, address, is_code, to)) }?;
        Ok(text)
    }
}

impl Drop for Symbolizer<'_> {
    fn drop(&mut self) {
        let comgr = self.data.comgr();
        // SAFETY: we own the handle, and its object is still borrowed.
        let _ = unsafe { call!(comgr, amd_comgr_destroy_symbolizer_info(self.raw)) };
    }
}

unsafe extern "C" fn keep(text: *const c_char, to: *mut c_void) {
    // SAFETY: Comgr passes a C string, and the `String` that `describe` passed as user data.
    let (text, to) = unsafe { (CStr::from_ptr(text), &mut *to.cast::<String>()) };
    to.push_str(text.to_string_lossy().trim_end());
}
