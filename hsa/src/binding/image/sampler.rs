//! Samplers' descriptors.

use hsa_sys::*;

use crate::binding::agent::Agent;
use crate::binding::call::call;
use crate::binding::error::Result;
use crate::binding::feature::Feature;
use crate::binding::handle::owned_handle;
use crate::binding::process;
use crate::binding::release::Release;

/// What a sampler reads outside the image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias = "hsa_ext_sampler_addressing_mode_t")]
pub enum Addressing {
    /// The result is undefined, so the kernel should stay inside. OpenCL's `CLK_ADDRESS_NONE`.
    None,
    /// The nearest pixel of the edge.
    #[default]
    ClampToEdge,
    /// Zeros. OpenCL's `CLK_ADDRESS_CLAMP`.
    ClampToBorder,
    /// The image again. As in OpenCL, the result is defined only for normalised coordinates.
    Repeat,
    /// Like [`Addressing::Repeat`], but every other copy of the image is flipped.
    MirroredRepeat,
}

/// What a sampler reads between the centres of pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias = "hsa_ext_sampler_filter_mode_t")]
pub enum Filter {
    /// The nearest pixel.
    #[default]
    Nearest,
    /// A weighted mean of the pixels around.
    Linear,
}

/// How a sampler reads an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[doc(alias = "hsa_ext_sampler_descriptor_t")]
pub struct SamplerSettings {
    /// Whether coordinates run from 0 to 1, rather than count pixels.
    pub normalized: bool,
    /// What a read outside the image gives.
    pub addressing: Addressing,
    /// What a read between the centres of pixels gives.
    pub filter: Filter,
}

impl Addressing {
    fn to_raw(self) -> u32 {
        match self {
            Self::None => HSA_EXT_SAMPLER_ADDRESSING_MODE_UNDEFINED.0,
            Self::ClampToEdge => HSA_EXT_SAMPLER_ADDRESSING_MODE_CLAMP_TO_EDGE.0,
            Self::ClampToBorder => HSA_EXT_SAMPLER_ADDRESSING_MODE_CLAMP_TO_BORDER.0,
            Self::Repeat => HSA_EXT_SAMPLER_ADDRESSING_MODE_REPEAT.0,
            Self::MirroredRepeat => HSA_EXT_SAMPLER_ADDRESSING_MODE_MIRRORED_REPEAT.0,
        }
    }
}

impl SamplerSettings {
    fn to_raw(self) -> hsa_ext_sampler_descriptor_t {
        hsa_ext_sampler_descriptor_t {
            coordinate_mode: if self.normalized {
                HSA_EXT_SAMPLER_COORDINATE_MODE_NORMALIZED.0
            } else {
                HSA_EXT_SAMPLER_COORDINATE_MODE_UNNORMALIZED.0
            },
            filter_mode: match self.filter {
                Filter::Nearest => HSA_EXT_SAMPLER_FILTER_MODE_NEAREST.0,
                Filter::Linear => HSA_EXT_SAMPLER_FILTER_MODE_LINEAR.0,
            },
            address_mode: self.addressing.to_raw(),
        }
    }
}

/// The descriptor of a sampler, which is destroyed when this is dropped. A kernel is passed its
/// handle.
#[derive(Debug)]
#[doc(alias = "hsa_ext_sampler_t")]
pub struct NativeSampler {
    raw: hsa_ext_sampler_t,
    gpu: Agent,
}

owned_handle!(NativeSampler, hsa_ext_sampler_t, gpu: Agent);

impl NativeSampler {
    /// Creates a sampler on `gpu`.
    ///
    /// # Errors
    ///
    /// [`ImageProblem::NoImages`](crate::ImageProblem::NoImages) if the agent does not [support
    /// images](Agent::supports_images).
    #[doc(alias = "hsa_ext_sampler_create", alias = "hsa_ext_sampler_destroy")]
    pub fn new(gpu: Agent, settings: SamplerSettings) -> Result<Self> {
        gpu.require_images()?;
        let descriptor = settings.to_raw();
        let mut raw = hsa_ext_sampler_t::default();
        // SAFETY: the agent has images, and each mode is one of HSA's.
        unsafe { call!(hsa_ext_sampler_create(gpu.as_raw(), &descriptor, &mut raw)) }?;
        Ok(Self { raw, gpu })
    }

    /// Like [`NativeSampler::new`], but the addressing of `settings` is only for x, and y and z have
    /// their own.
    ///
    /// # Errors
    ///
    /// As for [`NativeSampler::new`], and [`RuntimeError::Unsupported`](crate::RuntimeError::Unsupported)
    /// without [`Feature::SamplerAxes`].
    #[doc(alias = "hsa_ext_sampler_create_v2")]
    pub fn per_axis(
        gpu: Agent,
        settings: SamplerSettings,
        [y, z]: [Addressing; 2],
    ) -> Result<Self> {
        gpu.require_images()?;
        Feature::SamplerAxes.require()?;
        let (all, mut raw) = (settings.to_raw(), hsa_ext_sampler_t::default());
        let mut words = vec![all.coordinate_mode, all.filter_mode];
        if Release::loaded().samplers_filter_mipmaps() == Some(true) {
            const NO_FILTER: u32 = 2;
            words.push(NO_FILTER);
        }
        words.extend([all.address_mode, y.to_raw(), z.to_raw()]);
        let descriptor = words.as_ptr().cast();
        // SAFETY: the agent has images, the layout is this release's, and each mode is one of HSA's.
        unsafe {
            call!(hsa_ext_sampler_create_v2(
                gpu.as_raw(),
                descriptor,
                &mut raw
            ))
        }?;
        Ok(Self { raw, gpu })
    }

    /// Takes ownership of a C handle.
    ///
    /// # Safety
    ///
    /// `raw` is a live sampler of `gpu`, which nothing else destroys.
    pub unsafe fn from_raw(raw: hsa_ext_sampler_t, gpu: Agent) -> Self {
        Self { raw, gpu }
    }

    /// The GPU that has the sampler.
    pub fn agent(&self) -> Agent {
        self.gpu
    }
}

impl Drop for NativeSampler {
    fn drop(&mut self) {
        if process::may_free() {
            // SAFETY: whoever passed it to a kernel promised to keep it.
            let _ = unsafe { call!(hsa_ext_sampler_destroy(self.gpu.as_raw(), self.raw)) };
        }
    }
}
