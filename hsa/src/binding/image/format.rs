//! How an image's pixels are stored.

use hsa_sys::*;

/// Defines an enumeration whose variants stand for HSA's constants, each with a size.
macro_rules! native_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$each:meta])* $variant:ident = $native:ident, $size:literal;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$each])* $variant,)*
        }

        impl $name {
            pub(super) const ALL: &[Self] = &[$(Self::$variant),*];

            const fn native_and_size(self) -> (u32, usize) {
                match self {
                    $(Self::$variant => ($native.0, $size),)*
                }
            }
        }
    };
}

native_enum! {
    /// A pixel's channels, in their order in memory. A kernel always sees red, green, blue, alpha.
    #[doc(alias = "hsa_ext_image_channel_order_t")]
    ChannelOrder {
        /// Alpha.
        A = HSA_EXT_IMAGE_CHANNEL_ORDER_A, 1;
        /// Red.
        R = HSA_EXT_IMAGE_CHANNEL_ORDER_R, 1;
        /// Red, green.
        Rg = HSA_EXT_IMAGE_CHANNEL_ORDER_RG, 2;
        /// Red, alpha.
        Ra = HSA_EXT_IMAGE_CHANNEL_ORDER_RA, 2;
        /// Red, green and blue, packed into one number.
        Rgb = HSA_EXT_IMAGE_CHANNEL_ORDER_RGB, 1;
        /// Red, green, blue, alpha.
        Rgba = HSA_EXT_IMAGE_CHANNEL_ORDER_RGBA, 4;
        /// Blue, green, red, alpha.
        Bgra = HSA_EXT_IMAGE_CHANNEL_ORDER_BGRA, 4;
        /// Alpha, red, green, blue.
        Argb = HSA_EXT_IMAGE_CHANNEL_ORDER_ARGB, 4;
        /// Red, green and blue in the sRGB encoding, then alpha. Kernels can only read it.
        Srgba = HSA_EXT_IMAGE_CHANNEL_ORDER_SRGBA, 4;
        /// One value, read as all four channels.
        Intensity = HSA_EXT_IMAGE_CHANNEL_ORDER_INTENSITY, 1;
        /// One value, read as red, green and blue.
        Luminance = HSA_EXT_IMAGE_CHANNEL_ORDER_LUMINANCE, 1;
        /// One value, for `image2d_depth_t`.
        Depth = HSA_EXT_IMAGE_CHANNEL_ORDER_DEPTH, 1;
    }
}

native_enum! {
    /// How a channel is stored. A kernel sees a *unorm* as 0 to 1, and an *snorm* as -1 to 1.
    #[doc(alias = "hsa_ext_image_channel_type_t")]
    ChannelType {
        /// An `i8`, normalised.
        Snorm8 = HSA_EXT_IMAGE_CHANNEL_TYPE_SNORM_INT8, 1;
        /// An `i16`, normalised.
        Snorm16 = HSA_EXT_IMAGE_CHANNEL_TYPE_SNORM_INT16, 2;
        /// A `u8`, normalised.
        Unorm8 = HSA_EXT_IMAGE_CHANNEL_TYPE_UNORM_INT8, 1;
        /// A `u16`, normalised.
        Unorm16 = HSA_EXT_IMAGE_CHANNEL_TYPE_UNORM_INT16, 2;
        /// Three normalised channels of 5 bits in a `u16`.
        Unorm555 = HSA_EXT_IMAGE_CHANNEL_TYPE_UNORM_SHORT_555, 2;
        /// Normalised channels of 5, 6 and 5 bits in a `u16`.
        Unorm565 = HSA_EXT_IMAGE_CHANNEL_TYPE_UNORM_SHORT_565, 2;
        /// Three normalised channels of 10 bits in a `u32`.
        Unorm101010 = HSA_EXT_IMAGE_CHANNEL_TYPE_UNORM_SHORT_101010, 4;
        /// An `i8`.
        Int8 = HSA_EXT_IMAGE_CHANNEL_TYPE_SIGNED_INT8, 1;
        /// An `i16`.
        Int16 = HSA_EXT_IMAGE_CHANNEL_TYPE_SIGNED_INT16, 2;
        /// An `i32`.
        Int32 = HSA_EXT_IMAGE_CHANNEL_TYPE_SIGNED_INT32, 4;
        /// A `u8`.
        Uint8 = HSA_EXT_IMAGE_CHANNEL_TYPE_UNSIGNED_INT8, 1;
        /// A `u16`.
        Uint16 = HSA_EXT_IMAGE_CHANNEL_TYPE_UNSIGNED_INT16, 2;
        /// A `u32`.
        Uint32 = HSA_EXT_IMAGE_CHANNEL_TYPE_UNSIGNED_INT32, 4;
        /// A 16-bit float.
        Half = HSA_EXT_IMAGE_CHANNEL_TYPE_HALF_FLOAT, 2;
        /// An `f32`.
        Float = HSA_EXT_IMAGE_CHANNEL_TYPE_FLOAT, 4;
    }
}

/// The format of an image's pixels. [`Agent::image_formats`](crate::Agent::image_formats) lists
/// those that a GPU has.
///
/// ```
/// use hsa::{ChannelOrder, ChannelType, ImageFormat};
///
/// assert_eq!(ImageFormat::new(ChannelOrder::Rgba, ChannelType::Float).pixel_size(), 16);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "hsa_ext_image_format_t")]
pub struct ImageFormat {
    order: ChannelOrder,
    channel_type: ChannelType,
}

impl ImageFormat {
    /// The format with these channels, each stored in this way.
    pub const fn new(order: ChannelOrder, channel_type: ChannelType) -> Self {
        Self {
            order,
            channel_type,
        }
    }

    /// The channels.
    pub const fn order(self) -> ChannelOrder {
        self.order
    }

    /// How each channel is stored.
    pub const fn channel_type(self) -> ChannelType {
        self.channel_type
    }

    /// The size of one pixel, in bytes.
    pub const fn pixel_size(self) -> usize {
        self.order.native_and_size().1 * self.channel_type.native_and_size().1
    }

    pub(super) fn to_raw(self) -> hsa_ext_image_format_t {
        hsa_ext_image_format_t {
            channel_type: self.channel_type.native_and_size().0,
            channel_order: self.order.native_and_size().0,
        }
    }
}
