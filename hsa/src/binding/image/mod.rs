//! The descriptors of images and samplers.

mod format;
mod native;
mod sampler;
mod shape;
mod tiled;
mod transfer;

pub use format::{ChannelOrder, ChannelType, ImageFormat};
pub use native::{ImageLayout, NativeImage};
pub use sampler::{Addressing, Filter, NativeSampler, SamplerSettings};
pub use shape::{Geometry, ImageShape};
pub use tiled::TiledLayout;
pub use transfer::ImageRegion;
