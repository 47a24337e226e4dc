//! From addresses to function names and source lines.

use std::ffi::{CStr, c_char, c_void};

use amdgpu_code_object::{CodeObject, SymbolKind};
use comgr_sys::amd_comgr_symbolizer_info_t;

use super::data::Data;
use super::error::Result;
use super::exclusive::lock;
use super::frame::Frame;
use super::handle::Borrowed;
use super::library::call;

/// Maps addresses of a code object to functions, variables and source lines, as `llvm-symbolizer`
/// does.
///
/// It borrows the data object, whose bytes Comgr reads in place.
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
/// let address = data.symbol("idle")?.unwrap().value();
/// let frames = data.symbolizer()?.frames(address)?;
/// assert_eq!((frames[0].function.as_deref(), frames[0].line), (Some("idle"), Some(1)));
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
    /// - [`BindingError::InvalidInput`](crate::BindingError::InvalidInput) if the object is empty.
    /// - [`BindingError::Call`](crate::BindingError::Call) if it is not a code object.
    /// - [`BindingError::MissingFunction`](crate::BindingError::MissingFunction) before Comgr 2.4.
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

impl<'data> Symbolizer<'data> {
    /// Takes over a handle, and destroys it when dropped.
    ///
    /// # Safety
    ///
    /// `raw` must be live, and come from [`into_raw`](Self::into_raw) of a symbolizer for `data`: a
    /// handle keeps the callback that it was made with. Nothing else may use it afterwards.
    pub unsafe fn from_raw(data: &'data Data, raw: amd_comgr_symbolizer_info_t) -> Self {
        Self { data, raw }
    }

    /// Wraps a handle that stays its owner's to free.
    ///
    /// # Safety
    ///
    /// As for [`from_raw`](Self::from_raw), but the owner may go on using it on this thread. It must
    /// not free it during `'data`.
    pub unsafe fn borrow_raw(
        data: &'data Data,
        raw: amd_comgr_symbolizer_info_t,
    ) -> Borrowed<'data, Self> {
        Borrowed::new(Self { data, raw })
    }

    /// The C handle, valid while `self` is. Its callback takes a `*mut String` as user data.
    pub fn as_raw(&self) -> amd_comgr_symbolizer_info_t {
        self.raw
    }

    /// The C handle, which the caller must now free, before the data object.
    pub fn into_raw(self) -> amd_comgr_symbolizer_info_t {
        std::mem::ManuallyDrop::new(self).raw
    }

    /// Where an instruction came from: the innermost function first, and then each that it was
    /// inlined into. There are no frames for an address in no function.
    ///
    /// # Errors
    ///
    /// Only the [common errors](crate::BindingError#common-errors).
    pub fn frames(&self, address: u64) -> Result<Vec<Frame>> {
        let mut frames = Frame::all_in(&self.code(address)?);
        // Where it has no line, LLVM may name a symbol that is only near.
        if frames.iter().all(|frame| frame.line.is_none()) {
            let bytes = self.data.to_vec()?;
            let symbol = CodeObject::parse(&bytes).and_then(|object| object.symbol_at(address));
            if symbol.is_ok_and(|it| it.is_none_or(|it| it.kind() != SymbolKind::Function)) {
                frames.clear();
            }
        }
        Ok(frames)
    }

    /// The [frames](Self::frames) as Comgr words them, a line for each. An address in no function
    /// gets the name of a nearby one, or `??`.
    ///
    /// # Errors
    ///
    /// Only the [common errors](crate::BindingError#common-errors).
    #[doc(alias = "amd_comgr_symbolize")]
    pub fn code(&self, address: u64) -> Result<String> {
        self.describe(address, true)
    }

    /// The variable at an address, with its start and size.
    ///
    /// # Errors
    ///
    /// Only the [common errors](crate::BindingError#common-errors).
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
