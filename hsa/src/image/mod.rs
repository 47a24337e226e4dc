//! Images and samplers.
//!
//! An image is a buffer plus a descriptor that ROCr makes for it. A kernel gets the descriptor's
//! address. Pixels lie in rows, not tiles, so that ordinary copies can move them.

mod create;
mod format;
mod sampler;
mod shape;

use std::fmt;

use bytemuck::Pod;
use hsa_sys::hsa_ext_image_t;

pub use create::ImageProblem;
pub use format::{ChannelOrder, ChannelType, ImageFormat};
pub use sampler::{Addressing, Filter, Sampler, SamplerBuilder};
pub use shape::{Geometry, ImageShape};

use crate::call::call;
use crate::memory::{same_length, zeroed_vec};
use crate::sync::Usage;
use crate::{Agent, Buffer, Result, process};

/// Texture units need each row to start at a multiple of this many bytes.
const ROW_ALIGN: usize = 256;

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
#[doc(alias = "hsa_ext_image_t", alias = "hsa_ext_image_destroy")]
pub struct Image {
    raw: hsa_ext_image_t,
    gpu: Agent,
    shape: ImageShape,
    format: ImageFormat,
    pub(crate) is_writable: bool,
    pub(crate) rows: Buffer<u8>,
}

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

    /// Waits for all work on the image, then copies in every pixel.
    ///
    /// `pixels` holds one row after another, with no gaps. `T` can be a pixel, a channel or a byte.
    ///
    /// # Errors
    ///
    /// - [`Error::LengthMismatch`](crate::Error::LengthMismatch) if `pixels` does not have the
    ///   image's size. Its lengths are in bytes.
    /// - [`Error::OutOfMemory`](crate::Error::OutOfMemory) if the host has no room for a copy with
    ///   padded rows.
    /// - [`Error::Fault`](crate::Error::Fault) if work on the image has failed.
    #[doc(alias = "clEnqueueWriteImage")]
    pub fn write<T: Pod>(&mut self, pixels: &[T]) -> Result<()> {
        let (row, pitch, count) = self.layout();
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
        let (row, pitch, count) = self.layout();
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
    /// [`Error::LengthMismatch`](crate::Error::LengthMismatch) if the image is not a whole number
    /// of `T`. Otherwise, as for [`Image::write`].
    pub fn to_vec<T: Pod>(&self) -> Result<Vec<T>> {
        let (row, _, count) = self.layout();
        let mut pixels = zeroed_vec((row * count).checked_div(size_of::<T>()).unwrap_or(0))?;
        self.read(&mut pixels).map(|()| pixels)
    }

    /// The bytes in a row, the bytes in a row with its padding, and the number of rows.
    fn layout(&self) -> (usize, usize, usize) {
        let [width, height, layers] = self.shape.size();
        let row = width * self.format.pixel_size();
        (row, row.next_multiple_of(ROW_ALIGN), height * layers)
    }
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
