//! Samplers.

use hsa_sys::*;

use super::destroy_after;
use crate::call::call;
use crate::sync::Usage;
use crate::{Agent, Result};

/// What a [`Sampler`] reads outside the image.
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

/// What a [`Sampler`] reads between the centres of pixels.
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

/// The settings of a new [`Sampler`], from [`Agent::sampler`].
#[derive(Clone, Debug)]
#[must_use = "call `build` to get the sampler"]
pub struct SamplerBuilder {
    gpu: Agent,
    normalized: bool,
    addressing: Addressing,
    filter: Filter,
}

/// How a kernel reads an image. Pass `&sampler` for a `sampler_t` parameter.
///
/// [`Agent::sampler`] makes one. It can be dropped while launches use it. You need none for a
/// sampler that is a constant in the kernel's source.
///
/// # Examples
///
/// ```
/// use hsa::{Addressing, Filter};
///
/// # let gpu = hsa::Runtime::get()?.first_gpu()?;
/// let tiling = gpu.sampler().normalized(true).addressing(Addressing::Repeat);
/// let sampler = tiling.filter(Filter::Linear).build()?;
/// assert_eq!(sampler.agent(), gpu);
/// # Ok::<(), hsa::Error>(())
/// ```
#[derive(Debug)]
#[doc(alias = "hsa_ext_sampler_t", alias = "hsa_ext_sampler_destroy")]
#[doc(alias = "cl_sampler")]
pub struct Sampler {
    raw: hsa_ext_sampler_t,
    gpu: Agent,
    pub(crate) usage: Usage,
}

/// # Samplers
impl Agent {
    /// Returns a builder for a [`Sampler`].
    ///
    /// By default, coordinates count pixels, reads are clamped to the edge, and they give the
    /// nearest pixel.
    pub fn sampler(&self) -> SamplerBuilder {
        SamplerBuilder {
            gpu: *self,
            normalized: false,
            addressing: Addressing::default(),
            filter: Filter::default(),
        }
    }
}

impl SamplerBuilder {
    /// Sets whether coordinates run from 0 to 1, rather than count pixels.
    pub fn normalized(mut self, enabled: bool) -> Self {
        self.normalized = enabled;
        self
    }

    /// Sets what a read outside the image gives.
    pub fn addressing(mut self, addressing: Addressing) -> Self {
        self.addressing = addressing;
        self
    }

    /// Sets what a read between the centres of pixels gives.
    pub fn filter(mut self, filter: Filter) -> Self {
        self.filter = filter;
        self
    }

    /// Creates the sampler.
    ///
    /// # Errors
    ///
    /// [`Error::NoImages`](crate::Error::NoImages) if the agent does not [support
    /// images](Agent::supports_images).
    #[doc(alias = "hsa_ext_sampler_create", alias = "clCreateSampler")]
    #[doc(alias = "hsa_ext_sampler_destroy")]
    pub fn build(self) -> Result<Sampler> {
        self.gpu.require_images()?;
        let descriptor = hsa_ext_sampler_descriptor_t {
            coordinate_mode: match self.normalized {
                true => HSA_EXT_SAMPLER_COORDINATE_MODE_NORMALIZED.0,
                false => HSA_EXT_SAMPLER_COORDINATE_MODE_UNNORMALIZED.0,
            },
            filter_mode: match self.filter {
                Filter::Nearest => HSA_EXT_SAMPLER_FILTER_MODE_NEAREST.0,
                Filter::Linear => HSA_EXT_SAMPLER_FILTER_MODE_LINEAR.0,
            },
            address_mode: match self.addressing {
                Addressing::None => HSA_EXT_SAMPLER_ADDRESSING_MODE_UNDEFINED.0,
                Addressing::ClampToEdge => HSA_EXT_SAMPLER_ADDRESSING_MODE_CLAMP_TO_EDGE.0,
                Addressing::ClampToBorder => HSA_EXT_SAMPLER_ADDRESSING_MODE_CLAMP_TO_BORDER.0,
                Addressing::Repeat => HSA_EXT_SAMPLER_ADDRESSING_MODE_REPEAT.0,
                Addressing::MirroredRepeat => HSA_EXT_SAMPLER_ADDRESSING_MODE_MIRRORED_REPEAT.0,
            },
        };
        let (gpu, mut raw) = (self.gpu, hsa_ext_sampler_t::default());
        // SAFETY: the agent has images, and each mode is one of HSA's.
        unsafe { call!(hsa_ext_sampler_create(gpu.as_raw(), &descriptor, &mut raw)) }?;
        let usage = Usage::default();
        Ok(Sampler { raw, gpu, usage })
    }
}

impl Sampler {
    /// The native handle, valid while the sampler lives.
    pub fn as_raw(&self) -> hsa_ext_sampler_t {
        self.raw
    }

    /// The GPU that has the sampler.
    pub fn agent(&self) -> Agent {
        self.gpu
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        let (agent, raw) = (self.gpu.as_raw(), self.raw);
        // SAFETY: nothing uses the descriptor any more.
        destroy_after(&self.usage, move || unsafe {
            call!(hsa_ext_sampler_destroy(agent, raw))
        });
    }
}
