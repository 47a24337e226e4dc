//! Samplers that launches keep alive.

use std::mem::ManuallyDrop;

use hsa_sys::hsa_ext_sampler_t;

use crate::binding::{Addressing, Agent, Filter, NativeSampler, SamplerSettings};
use crate::launch::error::Result;
use crate::launch::work::usage::Usage;

/// The settings of a new [`Sampler`], from [`Agent::sampler`].
#[derive(Clone, Debug)]
#[must_use = "call `build` to get the sampler"]
pub struct SamplerBuilder {
    gpu: Agent,
    settings: SamplerSettings,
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
#[doc(alias = "cl_sampler")]
pub struct Sampler {
    native: ManuallyDrop<NativeSampler>,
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
            settings: SamplerSettings::default(),
        }
    }
}

impl SamplerBuilder {
    /// Sets whether coordinates run from 0 to 1, rather than count pixels.
    pub fn normalized(mut self, enabled: bool) -> Self {
        self.settings.normalized = enabled;
        self
    }

    /// Sets what a read outside the image gives.
    pub fn addressing(mut self, addressing: Addressing) -> Self {
        self.settings.addressing = addressing;
        self
    }

    /// Sets what a read between the centres of pixels gives.
    pub fn filter(mut self, filter: Filter) -> Self {
        self.settings.filter = filter;
        self
    }

    /// Creates the sampler.
    ///
    /// # Errors
    ///
    /// [`ImageProblem::NoImages`](crate::ImageProblem::NoImages) if the agent does not [support
    /// images](Agent::supports_images).
    #[doc(alias = "clCreateSampler")]
    pub fn build(self) -> Result<Sampler> {
        let native = ManuallyDrop::new(NativeSampler::new(self.gpu, self.settings)?);
        let usage = Usage::default();
        Ok(Sampler { native, usage })
    }
}

impl Sampler {
    /// The native handle, valid while the sampler lives.
    pub fn as_raw(&self) -> hsa_ext_sampler_t {
        self.native.as_raw()
    }

    /// The GPU that has the sampler.
    pub fn agent(&self) -> Agent {
        self.native.agent()
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let native = unsafe { ManuallyDrop::take(&mut self.native) };
        self.usage.after_all(|| drop(native));
    }
}
