//! Making images, and asking which ones a GPU supports.

use hsa_sys::hsa_ext_image_t;

use super::{ChannelOrder, ChannelType, Geometry, Image, ImageFormat, ImageShape, ROW_ALIGN};
use crate::call::call;
use crate::{Agent, DeviceKind, Error, Result, Status, process};

const TOO_LARGE: Status = Status::from_raw(hsa_sys::hsa_status_t(
    hsa_sys::HSA_EXT_STATUS_ERROR_IMAGE_SIZE_UNSUPPORTED.0,
));

/// Why an image cannot be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ImageProblem {
    /// The GPU does not have that format for that geometry.
    #[error("the GPU lacks that format; pick one from `Agent::image_formats`")]
    Format,
    /// An axis is 0, or is over the GPU's limit.
    #[error("the GPU does not offer that size; most take 1 to 16,384 pixels, and 8,192 layers")]
    Size,
    /// From gfx12 on, the width of a 2D array or a volume is not one that the GPU can address.
    ///
    /// These GPUs pad each row to 128 bytes, within layers that are sized for rows padded to 256
    /// bytes. Only widths for which both give the same length are accepted.
    #[error("on this GPU the rows of an array or a volume must be a multiple of 256 bytes")]
    RowLength,
}

/// # Images
impl Agent {
    /// Whether the agent has images and samplers. CPUs do not, nor do gfx942 and its successors.
    pub fn supports_images(&self) -> bool {
        let width = || self.attribute::<u32>(hsa_sys::HSA_EXT_AGENT_INFO_IMAGE_1D_MAX_ELEMENTS.0);
        self.kind() == DeviceKind::Gpu && width().is_ok_and(|width| width > 0)
    }

    /// The formats that kernels can read in images of this geometry.
    ///
    /// # Errors
    ///
    /// [`Error::NoImages`] if the agent does not [support images](Self::supports_images).
    #[doc(alias = "clGetSupportedImageFormats")]
    #[doc(alias = "hsa_ext_image_get_capability_with_layout")]
    pub fn image_formats(&self, geometry: Geometry) -> Result<Vec<ImageFormat>> {
        self.require_images()?;
        let mut formats = Vec::new();
        for &order in ChannelOrder::ALL {
            for format in ChannelType::ALL
                .iter()
                .map(|&each| ImageFormat::new(order, each))
            {
                if self.capability(geometry, format)? != 0 {
                    formats.push(format);
                }
            }
        }
        Ok(formats)
    }

    /// Allocates an image whose bytes are zero. [`Image`] has an example.
    ///
    /// # Errors
    ///
    /// - [`Error::NoImages`] if the agent does not [support images](Self::supports_images).
    /// - [`Error::Image`] if the GPU lacks that format or size. Its [`ImageProblem`] says which.
    /// - [`Error::OutOfMemory`] if there is no room for the pixels.
    #[doc(alias = "hsa_ext_image_create_with_layout")]
    #[doc(alias = "hsa_ext_image_data_get_info_with_layout")]
    #[doc(alias = "clCreateImage")]
    #[doc(alias = "hsa_ext_image_destroy")]
    pub fn image(&self, shape: ImageShape, format: ImageFormat) -> Result<Image> {
        use hsa_sys::{HSA_ACCESS_PERMISSION_RO, HSA_ACCESS_PERMISSION_RW};

        self.require_images()?;
        let refuse = |problem| Error::Image {
            shape,
            format,
            problem,
        };
        let capability = self.capability(shape.geometry(), format)?;
        if capability == 0 {
            return Err(refuse(ImageProblem::Format));
        }
        // ROCr would abort on a size of 0.
        if (shape.size().iter()).any(|&axis| axis == 0 || axis > u32::MAX as usize / 16) {
            return Err(refuse(ImageProblem::Size));
        }
        let ([width, height, layers], geometry) = (shape.size(), shape.geometry());
        let row = width * format.pixel_size();
        let pitch = row.next_multiple_of(ROW_ALIGN);
        let is_gfx12 = |name: String| name.starts_with("gfx1") && name.as_str() >= "gfx12";
        if matches!(geometry, Geometry::D2Array | Geometry::D3)
            && pitch != row.next_multiple_of(128)
            && is_gfx12(self.name()?)
        {
            return Err(refuse(ImageProblem::RowLength));
        }
        let is_writable = capability != hsa_sys::HSA_EXT_IMAGE_CAPABILITY_READ_ONLY.0;
        let access = if is_writable {
            HSA_ACCESS_PERMISSION_RW
        } else {
            HSA_ACCESS_PERMISSION_RO
        };
        let (agent, descriptor) = (self.as_raw(), shape.to_raw(format));
        let linear = hsa_sys::HSA_EXT_IMAGE_DATA_LAYOUT_LINEAR;
        let mut info = hsa_sys::hsa_ext_image_data_info_t::default();
        // SAFETY: the format and geometry are supported. A slice pitch of 0 means no gap.
        unsafe {
            call!(hsa_ext_image_data_get_info_with_layout(
                agent,
                &descriptor,
                access,
                linear,
                pitch,
                0,
                &mut info
            ))
        }
        .map_err(|error| match error {
            Error::Call { status, .. } if status == TOO_LARGE => refuse(ImageProblem::Size),
            other => other,
        })?;
        let rows = self.zeroed::<u8>(info.size.max(pitch * height * layers))?;
        let data = std::ptr::with_exposed_provenance(rows.address().get() as usize);
        let mut raw = hsa_ext_image_t::default();
        // SAFETY: the memory has the size that ROCr asked for, and ROCr checks its alignment.
        unsafe {
            call!(hsa_ext_image_create_with_layout(
                agent,
                &descriptor,
                data,
                access,
                linear,
                pitch,
                0,
                &mut raw
            ))
        }?;
        if geometry == Geometry::D3 {
            // SAFETY: the image is new.
            unsafe { make_volume(raw) };
        }
        Ok(Image {
            raw,
            gpu: *self,
            shape,
            format,
            is_writable,
            rows,
        })
    }

    pub(super) fn require_images(&self) -> Result<()> {
        process::check_not_forked()?;
        self.supports_images().then_some(()).ok_or(Error::NoImages)
    }

    fn capability(&self, geometry: Geometry, format: ImageFormat) -> Result<u32> {
        let (linear, mut mask) = (hsa_sys::HSA_EXT_IMAGE_DATA_LAYOUT_LINEAR, 0);
        // SAFETY: the agent has images, and the geometry and format are among HSA's.
        unsafe {
            call!(hsa_ext_image_get_capability_with_layout(
                self.as_raw(),
                geometry.to_raw(),
                &format.to_raw(),
                linear,
                &mut mask
            ))
        }?;
        Ok(mask)
    }
}

/// Turns the descriptor of a 2D array into that of a volume, which differs only in its type.
///
/// On gfx11 ROCr cannot lay out a volume in rows: 6.3 and 6.4 refuse the pitch, and 7.2 asserts.
///
/// # Safety
///
/// Nothing else uses the image.
unsafe fn make_volume(image: hsa_ext_image_t) {
    const VOLUME: u32 = 10;
    let descriptor = std::ptr::with_exposed_provenance_mut::<[u32; 8]>(image.handle as usize);
    // SAFETY: a handle is the address of the hardware's descriptor, in host memory.
    let word = unsafe { &mut (*descriptor)[3] };
    *word = *word & 0x0fff_ffff | VOLUME << 28;
}
