//! Images: a buffer, and the descriptor that ROCr makes for it.

use std::fmt;
use std::mem::ManuallyDrop;

use bytemuck::Pod;
use hsa_sys::hsa_ext_image_t;

use crate::binding::{
    Agent, Geometry, ImageFormat, ImageLayout, ImageProblem, ImageShape, NativeImage, RuntimeError,
};
use crate::launch::copy::staging::zeroed_vec;
use crate::launch::error::{Error, Result};
use crate::launch::memory::buffer::Buffer;
use crate::launch::memory::span::same_length;

/// Pixels in a GPU's memory, which kernels reach through its texture units. [`Agent::image`] makes
/// one.
///
/// Pass `&image` for a `read_only` parameter, and `&mut image` for any other. Work on an image is
/// ordered as work on a [`Buffer`] is, and an image too can be dropped while launches use it.
///
/// # Examples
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
pub struct Image {
    native: ManuallyDrop<NativeImage>,
    pub(crate) layout: ImageLayout,
    pub(crate) rows: Buffer<u8>,
}

/// # Images with their pixels
impl Agent {
    /// Allocates an image whose bytes are zero. [`Image`] has an example.
    ///
    /// # Errors
    ///
    /// - [`Error::Image`] if the GPU lacks images, that format or that size. Its [`ImageProblem`]
    ///   says which.
    /// - [`Error::OutOfMemory`] if there is no room for the pixels.
    #[doc(alias = "clCreateImage")]
    pub fn image(&self, shape: ImageShape, format: ImageFormat) -> Result<Image> {
        let refuse = |problem| Error::Image {
            shape,
            format,
            problem,
        };
        let layout = self
            .image_layout(shape, format)
            .map_err(|error| match error {
                RuntimeError::Image(problem) => refuse(problem),
                other => other.into(),
            })?;
        let row = shape.size()[0] * format.pixel_size();
        if matches!(shape.geometry(), Geometry::D2Array | Geometry::D3)
            && layout.row_pitch() != row.next_multiple_of(128)
            && self.target()?.generation() >= Some(12)
        {
            return Err(refuse(ImageProblem::RowLength));
        }
        let rows = self.zeroed::<u8>(layout.size())?;
        // SAFETY: the buffer has the layout's size. Destroying a descriptor does not touch it.
        let native = ManuallyDrop::new(unsafe { NativeImage::new(&layout, rows.address()) }?);
        Ok(Image {
            native,
            layout,
            rows,
        })
    }
}

impl Image {
    /// The native handle, valid while the image lives.
    pub fn as_raw(&self) -> hsa_ext_image_t {
        self.native.as_raw()
    }

    /// The GPU that has the image.
    pub fn agent(&self) -> Agent {
        self.native.agent()
    }

    /// The geometry and size.
    pub fn shape(&self) -> ImageShape {
        self.layout.shape()
    }

    /// The pixels' format.
    pub fn format(&self) -> ImageFormat {
        self.layout.format()
    }

    /// Waits for all work on the image, then copies in every pixel.
    ///
    /// `pixels` holds one row after another, with no gaps. `T` can be a pixel, a channel or a byte.
    ///
    /// # Errors
    ///
    /// - [`BufferProblem::LengthMismatch`](crate::BufferProblem::LengthMismatch) if `pixels` does not have the
    ///   image's size. Its lengths are in bytes.
    /// - [`Error::OutOfMemory`](crate::Error::OutOfMemory) if the host has no room for a copy with
    ///   padded rows.
    /// - [`Error::Fault`](crate::Error::Fault) if work on the image has failed.
    #[doc(alias = "clEnqueueWriteImage")]
    pub fn write<T: Pod>(&mut self, pixels: &[T]) -> Result<()> {
        let (row, pitch, count) = self.rows();
        same_length(row * count, size_of_val(pixels))?;
        let (packed, mut padded) = (bytemuck::cast_slice(pixels), Vec::new());
        if row < pitch {
            padded = zeroed_vec(pitch * count)?;
            for (to, from) in padded.chunks_mut(pitch).zip(packed.chunks(row)) {
                to[..row].copy_from_slice(from);
            }
        }
        let bytes = if row < pitch { &padded } else { packed };
        self.rows.slice_mut(..pitch * count)?.write(bytes)
    }

    /// Waits for the work that writes the image, then copies out every pixel, laid out as for
    /// [`Image::write`].
    ///
    /// # Errors
    ///
    /// As for [`Image::write`].
    #[doc(alias = "clEnqueueReadImage")]
    pub fn read<T: Pod>(&self, out: &mut [T]) -> Result<()> {
        let (row, pitch, count) = self.rows();
        same_length(size_of_val(out), row * count)?;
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
    /// [`BufferProblem::LengthMismatch`](crate::BufferProblem::LengthMismatch) if the image is not a whole number
    /// of `T`. Otherwise, as for [`Image::write`].
    pub fn to_vec<T: Pod>(&self) -> Result<Vec<T>> {
        let (row, _, count) = self.rows();
        let mut pixels = zeroed_vec((row * count).checked_div(size_of::<T>()).unwrap_or(0))?;
        self.read(&mut pixels).map(|()| pixels)
    }

    /// The bytes in a row, the bytes in a row with its padding, and the number of rows.
    fn rows(&self) -> (usize, usize, usize) {
        let [width, height, layers] = self.shape().size();
        let row = width * self.format().pixel_size();
        (row, self.layout.row_pitch(), height * layers)
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let native = unsafe { ManuallyDrop::take(&mut self.native) };
        self.rows.storage.usage.after_all(|| drop(native));
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Image")
            .field("gpu", &self.agent())
            .field("shape", &self.shape())
            .field("format", &self.format())
            .finish_non_exhaustive()
    }
}
