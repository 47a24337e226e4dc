//! Moving pixels with ROCr's own kernels, which know an image's tiling.

use hsa_sys::{hsa_dim3_t, hsa_ext_image_region_t};

use super::native::NativeImage;
use crate::binding::address::Address;
use crate::binding::call::call;
use crate::binding::error::Result;
use crate::binding::process;

/// A box of an image's pixels. The layers of a 1D array count as its rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "hsa_ext_image_region_t")]
pub struct ImageRegion {
    /// The first pixel.
    pub origin: [u32; 3],
    /// How many pixels there are along each axis, with 1 for an unused one.
    pub size: [u32; 3],
}

fn dim3([x, y, z]: [u32; 3]) -> hsa_dim3_t {
    hsa_dim3_t { x, y, z }
}

impl ImageRegion {
    fn to_raw(self) -> Result<hsa_ext_image_region_t> {
        let (offset, range) = (dim3(self.origin), dim3(self.size));
        process::check_gpus_run().map(|()| hsa_ext_image_region_t { offset, range })
    }
}

/// # Moving pixels
///
/// These block until the GPU has finished, which is never if it faults meanwhile. They have only the
/// [common errors](crate::RuntimeError).
#[expect(clippy::missing_errors_doc, reason = "the section lists them")]
impl NativeImage {
    /// Fills `region` from memory, in which rows and layers are `pitches` bytes apart. A pitch of 0
    /// means that there is no gap.
    ///
    /// # Safety
    ///
    /// The region is in the image, and not empty. The GPU has that many pixels mapped at the address,
    /// and each pitch is a whole number of them. Nothing else touches the destination or writes the
    /// source meanwhile.
    #[doc(alias = "hsa_ext_image_import")]
    pub unsafe fn import(
        &self,
        region: ImageRegion,
        from: Address,
        pitches: [usize; 2],
    ) -> Result<()> {
        let (gpu, region, [row, layer]) = (self.agent().as_raw(), region.to_raw()?, pitches);
        // SAFETY: the image is live, and the caller vouches for the rest.
        unsafe {
            call!(hsa_ext_image_import(
                gpu,
                from.as_ptr(),
                row,
                layer,
                self.as_raw(),
                &region
            ))
        }
    }

    /// Copies `region` to memory, as the reverse of [`import`](Self::import).
    ///
    /// # Safety
    ///
    /// As for [`import`](Self::import).
    #[doc(alias = "hsa_ext_image_export")]
    pub unsafe fn export(
        &self,
        region: ImageRegion,
        to: Address,
        pitches: [usize; 2],
    ) -> Result<()> {
        let (gpu, region, [row, layer]) = (self.agent().as_raw(), region.to_raw()?, pitches);
        // SAFETY: the image is live, and the caller vouches for the rest.
        unsafe {
            call!(hsa_ext_image_export(
                gpu,
                self.as_raw(),
                to.as_ptr(),
                row,
                layer,
                &region
            ))
        }
    }

    /// Fills `region` with the pixels of `from` that start at `origin`.
    ///
    /// # Safety
    ///
    /// The images have one format. Each box is in its image and not empty, and they do not overlap.
    /// Nothing else touches the destination or writes the source meanwhile.
    #[doc(alias = "hsa_ext_image_copy")]
    pub unsafe fn copy_from(
        &self,
        region: ImageRegion,
        from: &Self,
        origin: [u32; 3],
    ) -> Result<()> {
        let (gpu, to, origin) = (self.agent().as_raw(), region.to_raw()?, dim3(origin));
        // SAFETY: the images are live, and the caller vouches for the rest.
        unsafe {
            call!(hsa_ext_image_copy(
                gpu,
                from.as_raw(),
                &origin,
                self.as_raw(),
                &to.offset,
                &to.range
            ))
        }
    }

    /// Sets `region` to a colour: the bits of the four floats or integers that a kernel would write.
    ///
    /// # Safety
    ///
    /// The region is in the image and not empty, and nothing else touches it meanwhile.
    #[doc(alias = "hsa_ext_image_clear")]
    pub unsafe fn clear(&self, region: ImageRegion, colour: [u32; 4]) -> Result<()> {
        let (gpu, region) = (self.agent().as_raw(), region.to_raw()?);
        // SAFETY: the image is live, no colour has more channels, and the caller vouches for the rest.
        unsafe {
            call!(hsa_ext_image_clear(
                gpu,
                self.as_raw(),
                colour.as_ptr().cast(),
                &region
            ))
        }
    }
}
