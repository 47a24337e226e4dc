//! The descriptors of images and samplers.

mod format;
mod native;
mod sampler;
mod shape;

pub use format::{ChannelOrder, ChannelType, ImageFormat};
pub use native::{ImageLayout, NativeImage};
pub use sampler::{Addressing, Filter, NativeSampler, SamplerSettings};
pub use shape::{Geometry, ImageShape};
