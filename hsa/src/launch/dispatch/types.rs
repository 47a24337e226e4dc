//! Which Rust types pass for a kernel's.
//!
//! What is refused is numbers that the kernel would read as other numbers: integers as floats, or
//! one width as another. A structure, bytes, and the other sign all pass.

use amdgpu_code_object::{Parameter, RustType, Scalar};
use bytemuck::Pod;

use super::any::AnyArg;
use super::arg::GivenType;
use crate::binding::Address;
use crate::launch::memory::buffer::Buffer;
use crate::launch::memory::kind::Memory;
use crate::launch::memory::slice::{Slice, SliceMut};

/// A set of scalars, and of the types that have none.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Scalars(u16);

impl Scalars {
    /// Those that pass for `parameter` in any number of lanes.
    pub(crate) fn passing_for(parameter: &Parameter) -> Self {
        let all = Scalar::ALL.iter().copied().map(Some).chain([None]);
        let passing = all.filter(|&given| always_passes(parameter, given));
        Self(passing.map(Self::bit).sum())
    }

    #[inline(always)]
    fn bit(scalar: Option<Scalar>) -> u16 {
        scalar.map_or(1, |scalar| 2 << scalar as u16)
    }

    #[inline(always)]
    pub(crate) fn contains(self, given: GivenType) -> bool {
        self.0 & Self::bit(given.and_then(|of| of().scalar())) != 0
    }
}

fn always_passes(parameter: &Parameter, given: Option<Scalar>) -> bool {
    let Some((expected, given)) = parameter.scalar().zip(given) else {
        return true;
    };
    given.size() == 1
        || (expected.size() == 1 && parameter.lanes() == 1)
        || (expected.size() == given.size() && has_integer_form(expected) != given.is_float())
}

/// Rust has no `half`, so programs keep its bits in an integer.
fn has_integer_form(scalar: Scalar) -> bool {
    !scalar.is_float() || scalar == Scalar::F16
}

pub(crate) fn passes(parameter: &Parameter, given: RustType) -> bool {
    // Integers may be split or packed, as a pixel of `u32` is for a `uchar4`.
    let is_repacked = |(expected, scalar): (Scalar, Scalar)| {
        let lanes = parameter.lanes().next_power_of_two() as usize;
        has_integer_form(expected) && !scalar.is_float() && expected.size() * lanes == given.size()
    };
    always_passes(parameter, given.scalar())
        || (parameter.scalar().zip(given.scalar())).is_some_and(is_repacked)
}

/// A Rust type that a generated function takes for a HIP kernel's number `T`, or as the elements of
/// a buffer for a `T *`.
///
/// It is `T`, an integer of the other sign, `u8`, or an array of those. Implement it for a wrapper of
/// your own.
#[diagnostic::on_unimplemented(message = "the kernel takes `{T}`, but was given `{Self}`")]
pub trait PassesFor<T> {}

macro_rules! passes_for {
    ($($given:ty),* => $expected:tt) => {$(passes_for!(@ $given => $expected);)*};
    (@ $given:ty => [$($expected:ty),*]) => {$(impl PassesFor<$expected> for $given {})*};
}

passes_for!(u8, i8 => [i8, u8]);
passes_for!(u8, i16, u16 => [i16, u16]);
passes_for!(u8, i32, u32 => [i32, u32]);
passes_for!(u8, i64, u64, isize, usize => [i64, u64]);
passes_for!(u8, f32 => [f32]);
passes_for!(u8, f64 => [f64]);

impl<T, E: PassesFor<T>, const N: usize> PassesFor<T> for [E; N] {}

/// What a generated function takes for a HIP kernel's `T *`: a buffer or slice whose elements
/// [pass for](PassesFor) `T`, an [`Address`], or an [`AnyArg`], which is checked at the launch.
pub trait Pointer<'a, T>: Into<AnyArg<'a>> {}

impl<'a, T, E: Pod + PassesFor<T>, M: Memory> Pointer<'a, T> for &'a Buffer<E, M> {}
impl<'a, T, E: Pod + PassesFor<T>, M: Memory> Pointer<'a, T> for &'a mut Buffer<E, M> {}
impl<'a, T, E: Pod + PassesFor<T>> Pointer<'a, T> for Slice<'a, E> {}
impl<'a, T, E: Pod + PassesFor<T>> Pointer<'a, T> for SliceMut<'a, E> {}
impl<'a, T> Pointer<'a, T> for AnyArg<'a> {}
impl<T> Pointer<'_, T> for Address {}
