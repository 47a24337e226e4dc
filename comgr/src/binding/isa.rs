//! The instruction sets that a release knows.

use std::ptr;

use amdgpu_code_object::TargetId;
use comgr_sys::amd_comgr_metadata_node_t;

use super::error::{ArgumentError, BindingError, Result};
use super::library::{Comgr, call};
use super::metadata::Metadata;
use super::text::{c_string, static_text};

impl Comgr {
    /// The names of all ISAs, such as `amdgcn-amd-amdhsa--gfx1030`.
    ///
    /// # Errors
    ///
    /// Only the [common errors](crate::BindingError#common-errors).
    #[doc(alias = "amd_comgr_get_isa_count")]
    #[doc(alias = "amd_comgr_get_isa_name")]
    pub fn isa_names(self) -> Result<Vec<&'static str>> {
        let mut count = 0;
        // SAFETY: `count` is writable.
        unsafe { call!(self, amd_comgr_get_isa_count(&mut count)) }?;
        let name = |index| {
            let mut name = ptr::null();
            // SAFETY: success points `name` into a constant table of a library that stays loaded.
            unsafe {
                call!(self, amd_comgr_get_isa_name(index, &mut name))?;
                static_text("amd_comgr_get_isa_name", name)
            }
        };
        (0..count).map(name).collect()
    }

    /// An ISA's features and limits, such as `LocalMemorySize`, the size of its LDS.
    ///
    /// # Errors
    ///
    /// [`BindingError::Call`] if this release does not know the ISA. Spell it as
    /// [`isa_names`](Self::isa_names) does.
    #[doc(alias = "amd_comgr_get_isa_metadata")]
    pub fn isa_metadata(self, isa_name: &str) -> Result<Metadata> {
        let name = c_string(isa_name)?;
        let mut raw = amd_comgr_metadata_node_t::default();
        // SAFETY: `name` is a C string, and success stores a node for us to destroy.
        unsafe {
            call!(self, amd_comgr_get_isa_metadata(name.as_ptr(), &mut raw))?;
            Ok(Metadata::from_raw(self, raw))
        }
    }

    /// Checks that this release has the target's processor and features.
    ///
    /// # Errors
    ///
    /// - [`BindingError::UnknownTarget`], with the nearest names, if it lacks the processor.
    /// - [`BindingError::InvalidInput`] if the processor lacks a feature.
    pub fn check_target(self, target: &TargetId) -> Result<()> {
        if self.action_info()?.set_isa_name(&target.isa_name()).is_ok() {
            return Ok(());
        }
        let wanted = target.processor();
        let mut nearest: Vec<_> = (self.isa_names()?.into_iter())
            .filter_map(|name| Some(name.split_once("--")?.1.to_owned()))
            .collect();
        if nearest.iter().any(|processor| processor == wanted) {
            return Err(ArgumentError::UnknownFeature {
                target: target.to_string(),
            }
            .into());
        }
        nearest.sort_by_cached_key(|name| {
            let same_start = name.bytes().zip(wanted.bytes()).take_while(|(a, b)| a == b);
            let distance = strsim::damerau_levenshtein(name, wanted);
            (distance, std::cmp::Reverse(same_start.count()))
        });
        nearest.truncate(3);
        Err(BindingError::UnknownTarget {
            target: target.to_string(),
            nearest,
        })
    }
}
