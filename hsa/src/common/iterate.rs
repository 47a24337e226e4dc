//! Closure-taking iterators.

use std::ops::ControlFlow;

/// Visits items until the closure breaks or fails.
pub(crate) fn try_for_each<T, B, E>(
    items: impl IntoIterator<Item = T>,
    mut visit: impl FnMut(T) -> Result<ControlFlow<B>, E>,
) -> Result<Option<B>, E> {
    for item in items {
        if let ControlFlow::Break(value) = visit(item)? {
            return Ok(Some(value));
        }
    }
    Ok(None)
}

/// Defines `for_each_x` and `try_for_each_x` over a method that returns `Result<impl Iterator>`.
macro_rules! closure_iterators {
    ($name:ident: $item:ty, $list:ident, $error:ty) => {
        paste::paste! {
            #[doc = concat!("Calls `visit` with each item of [`Self::", stringify!($list), "`].")]
            ///
            /// # Errors
            ///
            #[doc = concat!("Those of [`Self::", stringify!($list), "`].")]
            pub fn [<for_each_ $name>](&self, visit: impl FnMut($item)) -> Result<(), $error> {
                self.$list().map(|items| items.for_each(visit))
            }

            #[doc = concat!("Calls `visit` with each item of [`Self::", stringify!($list), "`]")]
            /// until it breaks, and returns the value that it broke with.
            ///
            /// # Errors
            ///
            /// The first error of `visit`, or one of
            #[doc = concat!("[`Self::", stringify!($list), "`].")]
            pub fn [<try_for_each_ $name>]<B, E: From<$error>>(
                &self,
                visit: impl FnMut($item) -> Result<std::ops::ControlFlow<B>, E>,
            ) -> Result<Option<B>, E> {
                $crate::common::iterate::try_for_each(self.$list()?, visit)
            }
        }
    };
}

pub(crate) use closure_iterators;
