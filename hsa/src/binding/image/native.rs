//! Images' descriptors, and which ones a GPU supports.

use hsa_sys::{HSA_EXT_IMAGE_DATA_LAYOUT_LINEAR, hsa_access_permission_t, hsa_ext_image_t};

use super::format::{ChannelOrder, ChannelType, ImageFormat};
use super::shape::{Geometry, ImageShape};
use crate::binding::address::Address;
use crate::binding::agent::{Agent, DeviceKind};
use crate::binding::call::call;
use crate::binding::error::{ImageProblem, Result, RuntimeError};
use crate::binding::handle::owned_handle;
use crate::binding::status::Status;
use crate::binding::{attribute, process};

const TOO_LARGE: Status = Status::from_raw(hsa_sys::hsa_status_t(
    hsa_sys::HSA_EXT_STATUS_ERROR_IMAGE_SIZE_UNSUPPORTED.0,
));

pub(super) fn size_error(error: RuntimeError) -> RuntimeError {
    match error.status() {
        Some(TOO_LARGE) => ImageProblem::Size.into(),
        _ => error,
    }
}

/// ROCr would abort on a size of 0.
pub(super) fn check_size(shape: ImageShape) -> Result<()> {
    if (shape.size().iter()).any(|&axis| axis == 0 || axis > u32::MAX as usize / 16) {
        return Err(ImageProblem::Size.into());
    }
    Ok(())
}

pub(super) fn widest_access(capability: u32) -> Result<hsa_access_permission_t> {
    match hsa_sys::hsa_ext_image_capability_t(capability) {
        hsa_sys::HSA_EXT_IMAGE_CAPABILITY_NOT_SUPPORTED => Err(ImageProblem::Format.into()),
        hsa_sys::HSA_EXT_IMAGE_CAPABILITY_READ_ONLY => Ok(hsa_sys::HSA_ACCESS_PERMISSION_RO),
        _ => Ok(hsa_sys::HSA_ACCESS_PERMISSION_RW),
    }
}

/// Texture units need each row to start at a multiple of this many bytes.
const ROW_ALIGN: usize = 256;

/// How an image's pixels lie in memory, from [`Agent::image_layout`]. They lie in rows, not tiles,
/// so that ordinary copies can move them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias = "hsa_ext_image_data_info_t")]
pub struct ImageLayout {
    gpu: Agent,
    shape: ImageShape,
    format: ImageFormat,
    access: hsa_access_permission_t,
    row_pitch: usize,
    size: usize,
}

impl ImageLayout {
    /// The geometry and size.
    pub fn shape(&self) -> ImageShape {
        self.shape
    }

    /// The pixels' format.
    pub fn format(&self) -> ImageFormat {
        self.format
    }

    /// The bytes from one row to the next. Layers follow each other without a gap.
    pub fn row_pitch(&self) -> usize {
        self.row_pitch
    }

    /// The bytes of memory that the image needs.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Whether kernels can write the format, besides reading it.
    pub fn is_writable(&self) -> bool {
        self.access == hsa_sys::HSA_ACCESS_PERMISSION_RW
    }
}

/// The descriptor of an image, which is destroyed when this is dropped. A kernel is passed its
/// handle. It does not own the pixels.
///
/// ```
/// use hsa::{ChannelOrder, ChannelType, ImageFormat, ImageShape, MemoryFlags, NativeImage};
///
/// # let gpu = hsa::Runtime::init()?.gpus().next().unwrap();
/// let format = ImageFormat::new(ChannelOrder::Rgba, ChannelType::Unorm8);
/// let layout = gpu.image_layout(ImageShape::d2(100, 10), format)?;
/// let pixels = gpu.find_pool(MemoryFlags::COARSE_GRAINED)?.unwrap().allocate(layout.size())?;
/// // SAFETY: the memory has the layout's size, and outlives the image.
/// let image = unsafe { NativeImage::new(&layout, pixels.address()) }?;
/// assert_eq!((layout.row_pitch(), image.agent()), (512, gpu));
/// # Ok::<(), hsa::RuntimeError>(())
/// ```
#[derive(Debug)]
#[doc(alias = "hsa_ext_image_t")]
pub struct NativeImage {
    raw: hsa_ext_image_t,
    gpu: Agent,
}

owned_handle!(NativeImage, hsa_ext_image_t, gpu: Agent);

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
    /// [`ImageProblem::NoImages`] if the agent does not [support images](Self::supports_images).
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

    /// Works out the memory for an image of this shape and format.
    ///
    /// # Errors
    ///
    /// An [`ImageProblem`] if the agent lacks images, that format or that size.
    #[doc(alias = "hsa_ext_image_data_get_info_with_layout")]
    pub fn image_layout(&self, shape: ImageShape, format: ImageFormat) -> Result<ImageLayout> {
        self.require_images()?;
        let access = widest_access(self.capability(shape.geometry(), format)?)?;
        check_size(shape)?;
        let [width, height, layers] = shape.size();
        let row_pitch = (width * format.pixel_size()).next_multiple_of(ROW_ALIGN);
        let (descriptor, mut info) = (
            shape.layered().to_raw(format),
            hsa_sys::hsa_ext_image_data_info_t::default(),
        );
        let linear = HSA_EXT_IMAGE_DATA_LAYOUT_LINEAR;
        // SAFETY: the format and geometry are supported. A slice pitch of 0 means no gap.
        unsafe {
            call!(hsa_ext_image_data_get_info_with_layout(
                self.as_raw(),
                &descriptor,
                access,
                linear,
                row_pitch,
                0,
                &mut info
            ))
        }
        .map_err(size_error)?;
        Ok(ImageLayout {
            gpu: *self,
            shape,
            format,
            access,
            row_pitch,
            size: info.size.max(row_pitch * height * layers),
        })
    }

    /// The most pixels along each axis of an image, as [`ImageShape::size`] counts them.
    ///
    /// # Errors
    ///
    /// [`ImageProblem::NoImages`] if the agent does not [support images](Self::supports_images).
    #[doc(alias = "hsa_amd_image_get_info_max_dim")]
    pub fn max_image_size(&self, geometry: Geometry) -> Result<[u32; 3]> {
        self.require_images()?;
        let read = |key| {
            // SAFETY: the agent has images, and `out` has room for any attribute.
            attribute::read(|out| unsafe {
                call!(hsa_amd_image_get_info_max_dim(self.as_raw(), key, out))
            })
        };
        let mut size: [u32; 3] = read(match geometry {
            Geometry::D1 => hsa_sys::HSA_EXT_AGENT_INFO_IMAGE_1D_MAX_ELEMENTS,
            Geometry::D1Buffer => hsa_sys::HSA_EXT_AGENT_INFO_IMAGE_1DB_MAX_ELEMENTS,
            Geometry::D1Array => hsa_sys::HSA_EXT_AGENT_INFO_IMAGE_1DA_MAX_ELEMENTS,
            Geometry::D2 => hsa_sys::HSA_EXT_AGENT_INFO_IMAGE_2D_MAX_ELEMENTS,
            Geometry::D2Array => hsa_sys::HSA_EXT_AGENT_INFO_IMAGE_2DA_MAX_ELEMENTS,
            Geometry::D3 => hsa_sys::HSA_EXT_AGENT_INFO_IMAGE_3D_MAX_ELEMENTS,
        })?;
        if matches!(geometry, Geometry::D1Array | Geometry::D2Array) {
            size[2] = read(hsa_sys::HSA_EXT_AGENT_INFO_IMAGE_ARRAY_MAX_LAYERS)?[0];
        }
        Ok(size.map(|axis| axis.max(1)))
    }

    pub(super) fn require_images(&self) -> Result<()> {
        process::check_not_forked()?;
        Ok(self
            .supports_images()
            .then_some(())
            .ok_or(ImageProblem::NoImages)?)
    }

    fn capability(&self, geometry: Geometry, format: ImageFormat) -> Result<u32> {
        let (linear, mut mask) = (HSA_EXT_IMAGE_DATA_LAYOUT_LINEAR, 0);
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

impl NativeImage {
    /// Describes the memory at `pixels` as an image.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Call`] if the address is not aligned enough.
    ///
    /// # Safety
    ///
    /// The layout's GPU has that many bytes mapped there, for as long as the image lives.
    #[doc(
        alias = "hsa_ext_image_create_with_layout",
        alias = "hsa_ext_image_destroy"
    )]
    pub unsafe fn new(layout: &ImageLayout, pixels: Address) -> Result<Self> {
        let ImageLayout {
            gpu,
            shape,
            format,
            access,
            row_pitch,
            ..
        } = *layout;
        let (linear, mut raw) = (HSA_EXT_IMAGE_DATA_LAYOUT_LINEAR, hsa_ext_image_t::default());
        // SAFETY: ROCr has accepted the layout, and the caller vouches for the memory.
        unsafe {
            call!(hsa_ext_image_create_with_layout(
                gpu.as_raw(),
                &shape.layered().to_raw(format),
                pixels.as_ptr(),
                access,
                linear,
                row_pitch,
                0,
                &mut raw
            ))
        }?;
        if shape.geometry() == Geometry::D3 {
            // SAFETY: the image is new.
            unsafe { make_volume(raw) };
        }
        Ok(Self { raw, gpu })
    }

    /// Takes ownership of a C handle.
    ///
    /// # Safety
    ///
    /// `raw` is a live image of `gpu`, which nothing else destroys.
    pub unsafe fn from_raw(raw: hsa_ext_image_t, gpu: Agent) -> Self {
        Self { raw, gpu }
    }

    /// The GPU that has the image.
    pub fn agent(&self) -> Agent {
        self.gpu
    }
}

impl Drop for NativeImage {
    fn drop(&mut self) {
        if process::may_free() {
            // SAFETY: whoever passed it to a kernel promised to keep it. The pixels are not touched.
            let _ = unsafe { call!(hsa_ext_image_destroy(self.gpu.as_raw(), self.raw)) };
        }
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
