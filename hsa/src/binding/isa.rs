//! Instruction sets, and their wavefronts.

use std::ffi::CString;

use bytemuck::Pod;
use hsa_sys::{hsa_isa_info_t, hsa_isa_t, hsa_wavefront_info_t, hsa_wavefront_t};

use super::agent::{Agent, DeviceKind};
use super::attribute::{self, attributes};
use super::call::call;
use super::callback;
use super::error::{Result, RuntimeError};
use super::handle::lasting_handle;
use crate::common::iterate::closure_iterators;

/// An instruction set that a GPU runs, from [`Agent::isas`].
///
/// # Examples
///
/// ```
/// for isa in hsa::Runtime::init()?.gpus().next().unwrap().isas()? {
///     assert!(isa.name()?.starts_with("amdgcn-amd-amdhsa--gfx"));
/// }
/// # Ok::<(), hsa::RuntimeError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "hsa_isa_t", alias = "hsa_isa_get_info_alt")]
pub struct Isa(hsa_isa_t);

lasting_handle!(Isa, hsa_isa_t);

impl Agent {
    /// The instruction sets that a GPU runs: its own, then any generic one. A CPU has none.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hsa_agent_iterate_isas")]
    pub fn isas(&self) -> Result<impl Iterator<Item = Isa> + use<>> {
        // A CPU's only entry would be a null handle.
        let handles = if self.kind() == DeviceKind::Gpu {
            // SAFETY: agents last, and `collect` pairs the visitor with its data.
            callback::collect(|visit, data| unsafe {
                call!(hsa_agent_iterate_isas(self.as_raw(), visit, data))
            })?
        } else {
            Vec::new()
        };
        Ok(handles.into_iter().map(Isa))
    }

    closure_iterators!(isa: Isa, isas, RuntimeError);
}

impl Isa {
    /// Finds an instruction set by its full [name](Self::name), whether or not a GPU here runs it.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Call`] if ROCr knows no such name, or has not started.
    #[doc(alias = "hsa_isa_from_name")]
    pub fn from_name(name: &str) -> Result<Self> {
        let name = CString::new(name).map_err(|_| RuntimeError::NulInName)?;
        let mut raw = hsa_isa_t::default();
        // SAFETY: the name ends in a NUL.
        unsafe { call!(hsa_isa_from_name(name.as_ptr(), &mut raw)) }?;
        Ok(Self(raw))
    }

    /// The full name, such as `amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-`.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hsa_isa_get_info_alt")]
    pub fn name(&self) -> Result<String> {
        // The length counts the NUL, though ROCr's header says otherwise.
        let len: u32 = self.attribute(hsa_sys::HSA_ISA_INFO_NAME_LENGTH.0)?;
        // SAFETY: ISAs last, and `out` has room for the name and more.
        attribute::text(len as usize, |out| unsafe {
            call!(hsa_isa_get_info_alt(
                self.0,
                hsa_sys::HSA_ISA_INFO_NAME,
                out
            ))
        })
    }

    /// The kinds of wavefront that it has.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hsa_isa_iterate_wavefronts")]
    pub fn wavefronts(&self) -> Result<impl Iterator<Item = Wavefront> + use<>> {
        // SAFETY: ISAs last, and `collect` pairs the visitor with its data.
        let handles = callback::collect(|visit, data| unsafe {
            call!(hsa_isa_iterate_wavefronts(self.0, visit, data))
        })?;
        Ok(handles.into_iter().map(Wavefront))
    }

    closure_iterators!(wavefront: Wavefront, wavefronts, RuntimeError);

    /// The mask of `hsa_exception_policy_t` that it has in `profile`. ROCr reports none.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Call`] if there is no such profile.
    #[doc(alias = "hsa_isa_get_exception_policies")]
    pub fn exception_policies(&self, profile: hsa_sys::hsa_profile_t) -> Result<u16> {
        let mut mask = 0;
        // SAFETY: ISAs last, and ROCr checks the profile.
        unsafe { call!(hsa_isa_get_exception_policies(self.0, profile, &mut mask)) }?;
        Ok(mask)
    }

    /// Whether HSAIL's `mad` rounds only once, for floats of 16, 32 or 64 `bits`.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Call`] for any other size.
    #[doc(alias = "hsa_isa_get_round_method")]
    pub fn fuses_mad(&self, bits: u32, flushes_denormals: bool) -> Result<bool> {
        let float = match bits {
            16 => hsa_sys::HSA_FP_TYPE_16,
            32 => hsa_sys::HSA_FP_TYPE_32,
            64 => hsa_sys::HSA_FP_TYPE_64,
            _ => hsa_sys::hsa_fp_type_t(0),
        };
        let flush = if flushes_denormals {
            hsa_sys::HSA_FLUSH_MODE_FTZ
        } else {
            hsa_sys::HSA_FLUSH_MODE_NON_FTZ
        };
        let mut method = hsa_sys::HSA_ROUND_METHOD_DOUBLE;
        // SAFETY: ISAs last, and ROCr checks the type.
        unsafe { call!(hsa_isa_get_round_method(self.0, float, flush, &mut method)) }?;
        Ok(method == hsa_sys::HSA_ROUND_METHOD_SINGLE)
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
        // SAFETY: ISAs last, and `out` has room for any attribute.
        attribute::read(|out| unsafe {
            call!(hsa_isa_get_info_alt(self.0, hsa_isa_info_t(key), out))
        })
    }
}

/// A kind of wavefront, from [`Isa::wavefronts`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "hsa_wavefront_t")]
pub struct Wavefront(hsa_wavefront_t);

lasting_handle!(Wavefront, hsa_wavefront_t);

impl Wavefront {
    attributes! {
        /// The number of work-items in it.
        #[doc(alias = "hsa_wavefront_get_info")]
        size: u32 = HSA_WAVEFRONT_INFO_SIZE;
    }

    fn attribute<T: Pod>(&self, key: u32) -> Result<T> {
        let key = hsa_wavefront_info_t(key);
        // SAFETY: wavefronts last, and `out` has room for any attribute.
        attribute::read(|out| unsafe { call!(hsa_wavefront_get_info(self.0, key, out)) })
    }
}
