//! Images and samplers that launches order and keep alive.

pub(crate) mod pixels;
pub(crate) mod sampler;
