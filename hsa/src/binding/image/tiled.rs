//! Images whose pixels lie in an order that ROCr or a graphics driver chooses.

use hsa_sys::{hsa_access_permission_t, hsa_ext_image_data_info_t, hsa_ext_image_t};

use super::format::ImageFormat;
use super::native::{NativeImage, check_size, size_error, widest_access};
use super::shape::ImageShape;
use crate::binding::address::Address;
use crate::binding::agent::Agent;
use crate::binding::call::call;
use crate::binding::error::Result;

/// The memory that a tiled image needs, from [`Agent::tiled_image_layout`]. Only kernels and
/// [`NativeImage`]'s methods can make sense of its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TiledLayout {
    gpu: Agent,
    shape: ImageShape,
    format: ImageFormat,
    access: hsa_access_permission_t,
    size: usize,
    alignment: usize,
}

impl TiledLayout {
    /// The bytes of memory that the image needs.
    pub fn size(&self) -> usize {
        self.size
    }

    /// What its address must be a multiple of.
    pub fn alignment(&self) -> usize {
        self.alignment
    }
}

impl Agent {
    /// Like [`Agent::image_layout`], for the tiling that ROCr thinks best.
    ///
    /// # Errors
    ///
    /// As for [`Agent::image_layout`].
    #[doc(
        alias = "hsa_ext_image_get_capability",
        alias = "hsa_ext_image_data_get_info"
    )]
    pub fn tiled_image_layout(
        &self,
        shape: ImageShape,
        format: ImageFormat,
    ) -> Result<TiledLayout> {
        self.require_images()?;
        check_size(shape)?;
        let (gpu, image) = (self.as_raw(), shape.to_raw(format));
        let (mut mask, mut info) = (0, hsa_ext_image_data_info_t::default());
        // SAFETY: the agent has images, and the geometry and format are among HSA's.
        unsafe {
            call!(hsa_ext_image_get_capability(
                gpu,
                image.geometry,
                &image.format,
                &mut mask
            ))
        }?;
        let access = widest_access(mask)?;
        // SAFETY: the format and geometry are supported, and no axis is 0.
        unsafe { call!(hsa_ext_image_data_get_info(gpu, &image, access, &mut info)) }
            .map_err(size_error)?;
        Ok(TiledLayout {
            gpu: *self,
            shape,
            format,
            access,
            size: info.size,
            alignment: info.alignment,
        })
    }
}

impl NativeImage {
    /// Describes the memory at `pixels` as a tiled image.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    ///
    /// # Safety
    ///
    /// As for [`NativeImage::new`], and the address has the layout's alignment.
    #[doc(alias = "hsa_ext_image_create")]
    pub unsafe fn tiled(layout: &TiledLayout, pixels: Address) -> Result<Self> {
        let (gpu, image) = (layout.gpu.as_raw(), layout.shape.to_raw(layout.format));
        let mut raw = hsa_ext_image_t::default();
        // SAFETY: ROCr has accepted the layout, and the caller vouches for the memory.
        unsafe {
            call!(hsa_ext_image_create(
                gpu,
                &image,
                pixels.as_ptr(),
                layout.access,
                &mut raw
            ))?;
            Ok(Self::from_raw(raw, layout.gpu))
        }
    }

    /// Describes a graphics driver's image, whose memory came as a dma-buf. `metadata` is that
    /// buffer's, and gives the tiling in place of the layout.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Call`](crate::RuntimeError::Call) if the metadata is for another GPU, or the
    /// address is no multiple of 256.
    ///
    /// # Safety
    ///
    /// The metadata describes an image of the layout's shape and format, which its GPU has mapped at
    /// `pixels` for as long as the result lives.
    #[doc(alias = "hsa_amd_image_create")]
    pub unsafe fn from_graphics(
        layout: &TiledLayout,
        metadata: &[u32; 64],
        pixels: Address,
    ) -> Result<Self> {
        let (gpu, image) = (layout.gpu.as_raw(), layout.shape.to_raw(layout.format));
        let (metadata, mut raw) = (metadata.as_ptr().cast(), hsa_ext_image_t::default());
        // SAFETY: no buffer has more metadata, and the caller vouches for it and the memory.
        unsafe {
            call!(hsa_amd_image_create(
                gpu,
                &image,
                metadata,
                pixels.as_ptr(),
                layout.access,
                &mut raw
            ))?;
            Ok(Self::from_raw(raw, layout.gpu))
        }
    }
}
