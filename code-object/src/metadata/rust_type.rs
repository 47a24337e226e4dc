//! The Rust types that stand for OpenCL's built-in types.

use std::any::{self, TypeId};
use std::fmt;

use super::Scalar;
use super::parameter::number;

/// A Rust type, from [`Argument::rust_type`](crate::Argument::rust_type). It displays as Rust
/// source spells it.
///
/// | OpenCL | Rust |
/// | --- | --- |
/// | `char`, `short`, `int`, `long` | `i8`, `i16`, `i32`, `i64` |
/// | `uchar`, `ushort`, `uint`, `ulong` | `u8`, `u16`, `u32`, `u64` |
/// | `float`, `double` | `f32`, `f64` |
/// | `float2`, `uint16` and the other vectors | `[f32; 2]`, `[u32; 16]` |
/// | `float3`, which is as large as `float4` | `[f32; 4]` |
/// | `atomic_int` and its kin | `i32` and so on |
#[derive(Clone, Copy, Debug)]
pub struct RustType {
    id: TypeId,
    name: &'static str,
    scalar: Option<Scalar>,
    size: usize,
}

impl RustType {
    /// The type `T`, to compare with an argument's.
    #[inline]
    pub fn of<T: 'static>() -> Self {
        Self::named::<T>(any::type_name::<T>())
    }

    #[inline]
    fn named<T: 'static>(name: &'static str) -> Self {
        Self {
            id: TypeId::of::<T>(),
            name,
            scalar: Scalar::of::<T>(),
            size: size_of::<T>(),
        }
    }

    /// Reads the metadata's name of a type, or of a pointer to it.
    pub(super) fn from_opencl(name: &str) -> Option<Self> {
        let (scalar, lanes) = number(name.strip_suffix('*').unwrap_or(name))?;
        macro_rules! scalar_or_vector {
            ($rust:ty) => {
                scalar_or_vector!($rust, 2 => 2, 3 | 4 => 4, 8 => 8, 16 => 16)
            };
            ($rust:ty, $($suffix:pat => $len:literal),*) => {
                match lanes {
                    1 => Some(Self::named::<$rust>(stringify!($rust))),
                    $($suffix => Some(Self::named::<[$rust; $len]>(
                        concat!("[", stringify!($rust), "; ", $len, "]"),
                    )),)*
                    _ => None,
                }
            };
        }
        match scalar {
            Scalar::I8 => scalar_or_vector!(i8),
            Scalar::U8 => scalar_or_vector!(u8),
            Scalar::I16 => scalar_or_vector!(i16),
            Scalar::U16 => scalar_or_vector!(u16),
            Scalar::I32 => scalar_or_vector!(i32),
            Scalar::U32 => scalar_or_vector!(u32),
            Scalar::I64 => scalar_or_vector!(i64),
            Scalar::U64 => scalar_or_vector!(u64),
            Scalar::F32 => scalar_or_vector!(f32),
            Scalar::F64 => scalar_or_vector!(f64),
            Scalar::F16 => None,
        }
    }

    /// The number that the type is, or is an array of 2, 3, 4, 8 or 16 of.
    #[inline]
    pub fn scalar(self) -> Option<Scalar> {
        self.scalar
    }

    /// The size in bytes.
    #[inline]
    pub fn size(self) -> usize {
        self.size
    }

    /// The name, such as `f32` or `[u8; 4]`.
    pub fn name(self) -> &'static str {
        self.name
    }
}

impl PartialEq for RustType {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for RustType {}

impl fmt::Display for RustType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::RustType;

    #[test]
    fn built_in_types_and_pointers_to_them_are_known() {
        let known = |opencl| RustType::from_opencl(opencl).map(|it| (it, it.name()));
        assert_eq!(known("float"), Some((RustType::of::<f32>(), "f32")));
        assert_eq!(known("char*"), Some((RustType::of::<i8>(), "i8")));
        assert_eq!(known("atomic_uint*"), Some((RustType::of::<u32>(), "u32")));
        let three = Some((RustType::of::<[u64; 4]>(), "[u64; 4]"));
        assert_eq!(known("ulong3*"), three);
        assert_ne!(RustType::of::<f32>(), RustType::of::<u32>());
        for other in ["", "*", "half", "void*", "float**", "int32", "real4", "é2"] {
            assert_eq!(known(other), None, "{other}");
        }
    }
}
