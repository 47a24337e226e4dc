//! The numbers that kernels take.

use std::any::TypeId;

macro_rules! scalars {
    ($($variant:ident = $rust:ident $(| $alias:ident)?,)*) => {
        /// A number, or each lane of a vector.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Scalar {
            $(#[doc = concat!("`", stringify!($rust), "`")] $variant,)*
            /// `half` or `bfloat16`, which stable Rust lacks.
            F16,
        }

        impl Scalar {
            /// Every one.
            pub const ALL: &[Self] = &[$(Self::$variant,)* Self::F16];

            /// The name in Rust, such as `u32`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => stringify!($rust),)*
                    Self::F16 => "f16",
                }
            }

            /// The size in bytes.
            pub fn size(self) -> usize {
                match self {
                    $(Self::$variant => size_of::<$rust>(),)*
                    Self::F16 => 2,
                }
            }

            /// What `T` is, or is a vector of. This compiles to a constant.
            #[inline]
            pub(super) fn of<T: 'static>() -> Option<Self> {
                $(if is_made_of::<T, $rust>() $(|| is_made_of::<T, $alias>())? {
                    return Some(Self::$variant);
                })*
                None
            }
        }
    };
}

scalars! {
    I8 = i8,
    U8 = u8,
    I16 = i16,
    U16 = u16,
    I32 = i32,
    U32 = u32,
    I64 = i64 | isize,
    U64 = u64 | usize,
    F32 = f32,
    F64 = f64,
}

#[inline]
fn is_made_of<T: 'static, S: 'static>() -> bool {
    TypeId::of::<T>()
        == match const { size_of::<T>() / size_of::<S>() } {
            2 => TypeId::of::<[S; 2]>(),
            3 => TypeId::of::<[S; 3]>(),
            4 => TypeId::of::<[S; 4]>(),
            8 => TypeId::of::<[S; 8]>(),
            16 => TypeId::of::<[S; 16]>(),
            _ => TypeId::of::<S>(),
        }
}

impl Scalar {
    /// Whether it is a floating-point number.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// Reads a name of OpenCL's or of a demangler's.
    pub(super) fn from_c(name: &str) -> Option<Self> {
        Some(match name {
            "char" | "signed char" => Self::I8,
            "uchar" | "unsigned char" => Self::U8,
            "short" => Self::I16,
            "ushort" | "unsigned short" => Self::U16,
            "int" => Self::I32,
            "uint" | "unsigned int" => Self::U32,
            "long" | "long long" => Self::I64,
            "ulong" | "unsigned long" | "unsigned long long" => Self::U64,
            "half" | "__half" | "_Float16" | "hip_bfloat16" | "__hip_bfloat16" => Self::F16,
            "float" => Self::F32,
            "double" => Self::F64,
            _ => return None,
        })
    }
}
