//! What all handles have in common: a way to C and back, and a borrowed form.

use std::fmt;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::Deref;

/// A handle that someone else owns. It has every `&self` method of `T`, and frees nothing.
///
/// Each handle's `borrow_raw` makes one.
///
/// ```
/// use comgr::{Comgr, Data, DataKind};
///
/// let comgr = Comgr::load()?;
/// let theirs = comgr.data(DataKind::Bytes, "text")?;
/// // SAFETY: the handle is named, stays on this thread, and outlives the borrow.
/// let borrowed = unsafe { Data::borrow_raw(comgr, theirs.as_raw()) };
/// assert_eq!(borrowed.to_vec()?, b"text");
/// # Ok::<(), comgr::BindingError>(())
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

/// Gives a type with the fields `comgr` and `raw` the methods that go with its `from_raw`.
macro_rules! handle {
    ($owned:ty, $raw:ty $(, $more:ident: $its:ty)?) => {
        impl $owned {
            /// The library that it belongs to.
            pub fn comgr(&self) -> Comgr {
                self.comgr
            }

            /// The C handle, valid while `self` is.
            pub fn as_raw(&self) -> $raw {
                self.raw
            }

            /// The C handle, which the caller must now free.
            pub fn into_raw(self) -> $raw {
                std::mem::ManuallyDrop::new(self).raw
            }

            /// Wraps a handle that stays its owner's to free.
            ///
            /// # Safety
            ///
            /// As for [`from_raw`](Self::from_raw), but the owner may go on reading it on this
            /// thread. It must neither change nor free it during `'owner`.
            pub unsafe fn borrow_raw<'owner>(
                comgr: Comgr,
                raw: $raw,
                $($more: $its,)?
            ) -> $crate::binding::handle::Borrowed<'owner, Self> {
                // SAFETY: the caller's promise, and the result is never dropped or changed.
                $crate::binding::handle::Borrowed::new(unsafe { Self::from_raw(comgr, raw $(, $more)?) })
            }
        }
    };
}
pub(super) use handle;
