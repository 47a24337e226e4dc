//! Instruction sets.

use amdgpu_code_object::TargetId;
use bytemuck::Pod;
use hsa_sys::{hsa_isa_info_t, hsa_isa_t};

use crate::attribute::{self, attributes};
use crate::call::call;
use crate::{Error, Result};

/// An instruction set that a GPU runs, from [`Agent::isas`](crate::Agent::isas).
///
/// # Examples
///
/// ```
/// for isa in hsa::Runtime::get()?.first_gpu()?.isas()? {
///     assert!(isa.name()?.starts_with("amdgcn-amd-amdhsa--gfx"));
/// }
/// # Ok::<(), hsa::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "hsa_isa_t", alias = "hsa_isa_get_info_alt")]
pub struct Isa(hsa_isa_t);

impl Isa {
    pub(crate) fn new(raw: hsa_isa_t) -> Self {
        Self(raw)
    }

    /// The native handle.
    pub fn as_raw(&self) -> hsa_isa_t {
        self.0
    }

    /// The full name, such as `amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-`.
    ///
    /// # Errors
    ///
    /// Only the [errors common to the crate](crate::Error).
    #[doc(alias = "hsa_isa_get_info_alt")]
    pub fn name(&self) -> Result<String> {
        // The length counts the NUL, though ROCr's header says otherwise.
        let len: u32 = self.attribute(hsa_sys::HSA_ISA_INFO_NAME_LENGTH.0)?;
        // SAFETY: ISAs live for ever, and `out` has room for the name and more.
        attribute::text(len as usize, |out| unsafe {
            call!(hsa_isa_get_info_alt(
                self.0,
                hsa_sys::HSA_ISA_INFO_NAME,
                out
            ))
        })
    }

    /// The name, as a target to compile for or to match code objects against.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownIsa`] if the name is not a target ID.
    pub fn target(&self) -> Result<TargetId> {
        let name = self.name()?;
        name.parse().map_err(|_| Error::UnknownIsa { name })
    }

    attributes! {
        /// The most work-items in a work-group.
        max_workgroup_size: u32 = HSA_ISA_INFO_WORKGROUP_MAX_SIZE;
        /// The most work-items along each axis of a work-group.
        max_workgroup_dimensions: [u16; 3] = HSA_ISA_INFO_WORKGROUP_MAX_DIM;
        /// The most work-items in a grid.
        max_grid_size: u64 = HSA_ISA_INFO_GRID_MAX_SIZE;
        /// The most work-items along each axis of a grid.
        max_grid_dimensions: [u32; 3] = HSA_ISA_INFO_GRID_MAX_DIM;
    }

    fn attribute<T: Pod>(&self, key: u32) -> Result<T> {
        // SAFETY: ISAs live for ever, and `out` has room for any attribute.
        attribute::read(|out| unsafe {
            call!(hsa_isa_get_info_alt(self.0, hsa_isa_info_t(key), out))
        })
    }
}
