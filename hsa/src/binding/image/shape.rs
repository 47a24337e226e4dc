//! An image's kind and size.

use hsa_sys::*;

use super::format::ImageFormat;

/// The kinds of image, one for each of OpenCL's types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias = "hsa_ext_image_geometry_t")]
pub enum Geometry {
    /// `image1d_t`.
    D1,
    /// `image1d_buffer_t`, which can be longer, and takes no sampler.
    D1Buffer,
    /// `image1d_array_t`.
    D1Array,
    /// `image2d_t` or `image2d_depth_t`.
    D2,
    /// `image2d_array_t` or `image2d_array_depth_t`.
    D2Array,
    /// `image3d_t`.
    D3,
}

impl Geometry {
    /// The geometry of an OpenCL type, if that is one of the names above.
    pub fn of_type(name: &str) -> Option<Self> {
        use Geometry::*;
        let name = name.replace("_depth", "");
        [D1, D1Buffer, D1Array, D2, D2Array, D3]
            .into_iter()
            .find(|it| it.type_name() == name)
    }

    /// The OpenCL type, such as `image2d_t`.
    pub fn type_name(self) -> &'static str {
        self.describe().0
    }

    pub(super) fn to_raw(self) -> hsa_ext_image_geometry_t {
        self.describe().1
    }

    fn describe(self) -> (&'static str, hsa_ext_image_geometry_t) {
        match self {
            Self::D1 => ("image1d_t", HSA_EXT_IMAGE_GEOMETRY_1D),
            Self::D1Buffer => ("image1d_buffer_t", HSA_EXT_IMAGE_GEOMETRY_1DB),
            Self::D1Array => ("image1d_array_t", HSA_EXT_IMAGE_GEOMETRY_1DA),
            Self::D2 => ("image2d_t", HSA_EXT_IMAGE_GEOMETRY_2D),
            Self::D2Array => ("image2d_array_t", HSA_EXT_IMAGE_GEOMETRY_2DA),
            Self::D3 => ("image3d_t", HSA_EXT_IMAGE_GEOMETRY_3D),
        }
    }
}

/// An image's geometry and its size in pixels.
///
/// ```
/// let shape = hsa::ImageShape::d2(640, 480);
/// assert_eq!((shape.geometry(), shape.size()), (hsa::Geometry::D2, [640, 480, 1]));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "hsa_ext_image_descriptor_t", alias = "cl_image_desc")]
pub struct ImageShape {
    geometry: Geometry,
    size: [usize; 3],
}

impl ImageShape {
    /// One row.
    pub const fn d1(width: usize) -> Self {
        Self::new(Geometry::D1, [width, 1, 1])
    }

    /// One row, as an `image1d_buffer_t`.
    pub const fn d1_buffer(width: usize) -> Self {
        Self::new(Geometry::D1Buffer, [width, 1, 1])
    }

    /// Layers of one row each.
    pub const fn d1_array(width: usize, layers: usize) -> Self {
        Self::new(Geometry::D1Array, [width, 1, layers])
    }

    /// A rectangle.
    pub const fn d2(width: usize, height: usize) -> Self {
        Self::new(Geometry::D2, [width, height, 1])
    }

    /// Layers of rectangles.
    pub const fn d2_array(width: usize, height: usize, layers: usize) -> Self {
        Self::new(Geometry::D2Array, [width, height, layers])
    }

    /// A volume.
    pub const fn d3(width: usize, height: usize, depth: usize) -> Self {
        Self::new(Geometry::D3, [width, height, depth])
    }

    const fn new(geometry: Geometry, size: [usize; 3]) -> Self {
        Self { geometry, size }
    }

    /// The kind of image.
    pub const fn geometry(self) -> Geometry {
        self.geometry
    }

    /// The width, the height, and the depth or number of layers. An unused axis is 1.
    pub const fn size(self) -> [usize; 3] {
        self.size
    }

    /// A volume as a 2D array, and any other shape as it is.
    pub(super) fn layered(self) -> Self {
        match self.geometry {
            Geometry::D3 => Self::new(Geometry::D2Array, self.size),
            _ => self,
        }
    }

    pub(super) fn to_raw(self, format: ImageFormat) -> hsa_ext_image_descriptor_t {
        use Geometry::*;
        let [width, height, layers] = self.size;
        // HSA wants 0 for an unused axis.
        let axis = |size, users: &[Geometry]| size * usize::from(users.contains(&self.geometry));
        hsa_ext_image_descriptor_t {
            geometry: self.geometry.to_raw(),
            width,
            height: axis(height, &[D2, D2Array, D3]),
            depth: axis(layers, &[D3]),
            array_size: axis(layers, &[D1Array, D2Array]),
            format: format.to_raw(),
        }
    }
}
