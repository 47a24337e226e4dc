//! The borrowed form of a handle.

use std::fmt;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::Deref;

/// A handle that someone else owns. It has every `&self` method of `T`, and frees nothing.
///
/// Each owned handle's `borrow_raw` makes one.
///
/// ```
/// # let gpu = hsa::Runtime::init()?.gpus().next().unwrap();
/// let theirs = hsa::HardwareQueue::new(gpu, 64, |status| eprintln!("{status}"))?;
/// // SAFETY: `theirs` outlives the borrow.
/// let borrowed = unsafe { hsa::HardwareQueue::borrow_raw(theirs.as_raw()) };
/// assert_eq!(borrowed.size(), 64);
/// # Ok::<(), hsa::RuntimeError>(())
/// ```
pub struct Borrowed<'owner, T> {
    handle: ManuallyDrop<T>,
    owner: PhantomData<&'owner T>,
}

impl<T> Borrowed<'_, T> {
    pub(super) fn new(handle: T) -> Self {
        Self {
            handle: ManuallyDrop::new(handle),
            owner: PhantomData,
        }
    }
}

impl<T> Deref for Borrowed<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.handle
    }
}

impl<T: fmt::Debug> fmt::Debug for Borrowed<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

/// Gives an owned handle with the field `raw` the methods that go with its `from_raw`.
macro_rules! owned_handle {
    ($owned:ident $(<$life:lifetime>)?, $raw:ty $(, $more:ident: $its:ty)*) => {
        impl $(<$life>)? $owned $(<$life>)? {
            /// The C handle, valid while `self` is.
            #[inline]
            pub fn as_raw(&self) -> $raw {
                self.raw
            }

            /// The C handle, which the caller must now free. What it depends on is leaked.
            pub fn into_raw(self) -> $raw {
                std::mem::ManuallyDrop::new(self).raw
            }

            /// Wraps a handle that stays its owner's to free.
            ///
            /// # Safety
            ///
            /// As for [`from_raw`](Self::from_raw), but the owner may go on using it as a shared
            /// reference would allow, and must not free it during `'owner`.
            pub unsafe fn borrow_raw<'owner>(
                raw: $raw,
                $($more: $its,)*
            ) -> $crate::binding::handle::Borrowed<'owner, Self> {
                // SAFETY: the caller's promise, and the result is never dropped or changed.
                $crate::binding::handle::Borrowed::new(unsafe { Self::from_raw(raw $(, $more)*) })
            }
        }
    };
}

/// Gives `as_raw` and `from_raw` to a wrapper of a handle that lives as long as the runtime.
macro_rules! lasting_handle {
    ($name:ty, $raw:ty) => {
        impl $name {
            /// The C handle.
            pub fn as_raw(&self) -> $raw {
                self.0
            }

            /// Wraps a C handle.
            ///
            /// # Safety
            ///
            /// The running runtime gave out `raw`.
            pub unsafe fn from_raw(raw: $raw) -> Self {
                Self(raw)
            }
        }
    };
}

pub(super) use {lasting_handle, owned_handle};
