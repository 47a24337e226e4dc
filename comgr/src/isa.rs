//! The instruction sets that a release knows.

use std::ptr;

use amdgpu_code_object::TargetId;
use comgr_sys::amd_comgr_metadata_node_t;

use crate::library::call;
use crate::text::{c_string, static_text};
use crate::{Comgr, Error, Metadata, Result};

impl Comgr {
    /// The names of all ISAs, such as `amdgcn-amd-amdhsa--gfx1030`.
    ///
    /// # Errors
    ///
    /// Only the [common errors](crate::Error#common-errors).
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
                static_text(name)
            }
        };
        (0..count).map(name).collect()
    }

    /// An ISA's features and limits, such as `LocalMemorySize`, the size of its LDS.
    ///
    /// # Errors
    ///
    /// [`Error::Call`] if this release does not know the ISA. Spell it as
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

    /// Whether kernels for `target` can use images.
    pub(crate) fn has_images(self, target: &TargetId) -> bool {
        let stated = || {
            let isa = self.isa_metadata(&target.isa_name()).ok()?;
            isa.get("ImageSupport").ok()??.text().ok()
        };
        // Comgr reports this from ROCm 7.2. In earlier releases, only the MI300 family has no
        // images.
        let is_mi300 = ["gfx94", "gfx95", "gfx9-4"].map(|n| target.processor().starts_with(n));
        stated().map_or(!is_mi300.contains(&true), |text| text != "0")
    }

    /// Fails with the nearest names unless this release has the processor and its features.
    pub(crate) fn check_target(self, target: &TargetId) -> Result<()> {
        if self.action_info()?.set_isa_name(&target.isa_name()).is_ok() {
            return Ok(());
        }
        let wanted = target.processor();
        let mut nearest: Vec<_> = (self.isa_names()?.into_iter())
            .filter_map(|name| Some(name.split_once("--")?.1.to_owned()))
            .collect();
        if nearest.iter().any(|processor| processor == wanted) {
            return Err(Error::invalid(format!(
                "{target} sets a feature that {wanted} does not have"
            )));
        }
        nearest.sort_by_cached_key(|name| {
            let same_start = name.bytes().zip(wanted.bytes()).take_while(|(a, b)| a == b);
            let distance = strsim::damerau_levenshtein(name, wanted);
            (distance, std::cmp::Reverse(same_start.count()))
        });
        nearest.truncate(3);
        Err(Error::UnknownTarget {
            target: target.to_string(),
            nearest,
        })
    }
}

/// Parses the target of a job or of a worker's request, which hold it as text.
pub(crate) fn parse_target(text: &str) -> Result<TargetId> {
    text.parse()
        .map_err(|error| Error::invalid(format!("{error}")))
}
