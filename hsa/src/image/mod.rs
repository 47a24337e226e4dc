//! Images and samplers.
//!
//! An image is a buffer, and a descriptor that ROCr makes for it. A kernel gets the descriptor's
//! address. Pixels lie in rows, not tiles, so that ordinary copies can move them.

mod format;
mod sampler;
mod shape;

use std::fmt;

use bytemuck::Pod;
use hsa_sys::hsa_ext_image_t;

pub use format::{ChannelOrder, ChannelType, ImageFormat};
pub use sampler::{Addressing, Filter, Sampler, SamplerBuilder};
pub use shape::{Geometry, ImageShape};

use crate::call::call;
use crate::sync::Usage;
use crate::{Agent, Buffer, DeviceKind, Error, Result, Status, process};

/// Texture units need each row to start at a multiple of this many bytes.
const ROW_ALIGN: usize = 256;

/// Why an image cannot be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ImageProblem {
    /// The GPU does not have that format for that geometry.
    #[error("the GPU lacks that format; pick one from `Agent::image_formats`")]
    Format,
    /// An axis is 0, or over the GPU's limit.
    #[error("the GPU does not offer that size; most take 1 to 16,384 pixels, and 8,192 layers")]
    Size,
    /// From gfx12 on, arrays and volumes have rows that are padded to 128 bytes, within layers
    /// that are sized for 256. Only widths for which the two agree are offered.
    #[error("on this GPU the rows of an array or a volume must be a multiple of 256 bytes")]
    RowLength,
}

/// Pixels in a GPU's memory, which kernels reach through its texture units.
///
/// Pass `&image` for a `read_only` parameter and `&mut image` for the others. An image is ordered
/// and kept alive as a [`Buffer`] is.
///
/// ```
/// use hsa::{ChannelOrder, ChannelType, ImageFormat, ImageShape};
///
/// # let gpu = hsa::Runtime::get()?.first_gpu()?;
/// let format = ImageFormat::new(ChannelOrder::Rgba, ChannelType::Unorm8);
/// let mut image = gpu.image(ImageShape::d2(2, 1), format)?;
/// image.write(&[[255u8, 0, 0, 255], [0, 0, 255, 255]])?;
/// assert_eq!(image.to_vec::<u8>()?, [255, 0, 0, 255, 0, 0, 255, 255]);
/// # Ok::<(), hsa::Error>(())
/// ```
#[doc(alias = "hsa_ext_image_t")]
pub struct Image {
    raw: hsa_ext_image_t,
    gpu: Agent,
    shape: ImageShape,
    format: ImageFormat,
    pub(crate) is_writable: bool,
    pub(crate) rows: Buffer<u8>,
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
    /// [`Error::NoImages`].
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

    /// Allocates an image whose bytes are zero.
    ///
    /// # Errors
    ///
    /// [`Error::NoImages`], [`Error::Image`] or [`Error::OutOfMemory`].
    #[doc(alias = "hsa_ext_image_create_with_layout")]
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

    fn require_images(&self) -> Result<()> {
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

const TOO_LARGE: Status = Status::from_raw(hsa_sys::hsa_status_t(
    hsa_sys::HSA_EXT_STATUS_ERROR_IMAGE_SIZE_UNSUPPORTED.0,
));

impl Image {
    /// The native handle, valid while the image lives.
    pub fn as_raw(&self) -> hsa_ext_image_t {
        self.raw
    }

    /// The GPU that has the image.
    pub fn agent(&self) -> Agent {
        self.gpu
    }

    /// The geometry and size.
    pub fn shape(&self) -> ImageShape {
        self.shape
    }

    /// The pixels' format.
    pub fn format(&self) -> ImageFormat {
        self.format
    }

    /// Waits for all work on the image, then copies in every pixel: row after row, with no gaps.
    ///
    /// `T` can be a pixel, a channel or a byte.
    ///
    /// # Errors
    ///
    /// [`Error::LengthMismatch`], which counts bytes, or the fault of that work.
    pub fn write<T: Pod>(&mut self, pixels: &[T]) -> Result<()> {
        let (row, pitch, count) = self.layout();
        check_length(size_of_val(pixels), row * count)?;
        let (packed, mut padded) = (bytemuck::cast_slice(pixels), Vec::new());
        if row < pitch {
            padded = zeroed(pitch * count)?;
            for (to, from) in padded.chunks_mut(pitch).zip(packed.chunks(row)) {
                to[..row].copy_from_slice(from);
            }
        }
        let bytes = if row < pitch { &padded } else { packed };
        self.rows.slice_mut(..pitch * count)?.write(bytes)
    }

    /// Waits for the last writer, then copies out every pixel, laid out as for [`Image::write`].
    ///
    /// # Errors
    ///
    /// [`Error::LengthMismatch`], which counts bytes, or the fault of that writer.
    pub fn read<T: Pod>(&self, out: &mut [T]) -> Result<()> {
        let (row, pitch, count) = self.layout();
        check_length(row * count, size_of_val(out))?;
        let (rows, packed) = (
            self.rows.slice(..pitch * count)?,
            bytemuck::cast_slice_mut(out),
        );
        if row == pitch {
            return rows.read(packed);
        }
        for (to, from) in packed.chunks_mut(row).zip(rows.to_vec()?.chunks(pitch)) {
            to.copy_from_slice(&from[..row]);
        }
        Ok(())
    }

    /// Like [`Image::read`], into a new vector.
    ///
    /// # Errors
    ///
    /// As for that, if the image is no whole number of `T`.
    pub fn to_vec<T: Pod>(&self) -> Result<Vec<T>> {
        let (row, _, count) = self.layout();
        let mut pixels = zeroed((row * count).checked_div(size_of::<T>()).unwrap_or(0))?;
        self.read(&mut pixels).map(|()| pixels)
    }

    /// A row's bytes without and with its padding, and the number of rows.
    fn layout(&self) -> (usize, usize, usize) {
        let [width, height, layers] = self.shape.size();
        let row = width * self.format.pixel_size();
        (row, row.next_multiple_of(ROW_ALIGN), height * layers)
    }
}

fn check_length(from: usize, to: usize) -> Result<()> {
    (from == to)
        .then_some(())
        .ok_or(Error::LengthMismatch { from, to })
}

fn zeroed<T: Pod>(len: usize) -> Result<Vec<T>> {
    let bytes = len * size_of::<T>();
    bytemuck::try_zeroed_vec(len).map_err(|()| Error::OutOfMemory { bytes })
}

/// Frees a descriptor once no launch uses it. Never blocks.
fn destroy_after(usage: &Usage, destroy: impl FnOnce() -> Result<()> + Send + 'static) {
    usage.after_all(|| drop(process::may_free().then(destroy)));
}

impl Drop for Image {
    fn drop(&mut self) {
        let (agent, raw) = (self.gpu.as_raw(), self.raw);
        // SAFETY: nothing uses the descriptor any more, and destroying it does not touch the pixels.
        destroy_after(&self.rows.storage.usage, move || unsafe {
            call!(hsa_ext_image_destroy(agent, raw))
        });
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Image")
            .field("gpu", &self.gpu)
            .field("shape", &self.shape)
            .field("format", &self.format)
            .finish_non_exhaustive()
    }
}
