//! An error that gives a buffer back.

use std::{error, fmt};

use crate::launch::error::Error;

/// The error of a call that took a buffer by value. It gives the buffer back.
///
/// The `?` operator converts it to an [`Error`], and drops the buffer.
///
/// # Examples
///
/// ```
/// # let gpu = hsa::Runtime::get()?.first_gpu()?;
/// let refused = gpu.upload(&[1u8, 2, 3])?.cast::<u16>().unwrap_err();
/// assert_eq!(refused.into_buffer().to_vec()?, [1, 2, 3]);
/// # Ok::<(), hsa::Error>(())
/// ```
pub struct Refused<B>(Box<(Error, B)>);

impl<B> Refused<B> {
    pub(super) fn new(error: Error, buffer: B) -> Self {
        Self(Box::new((error, buffer)))
    }

    /// Why the call failed.
    pub fn error(&self) -> &Error {
        &self.0.0
    }

    /// The buffer, as it was.
    pub fn into_buffer(self) -> B {
        self.0.1
    }
}

impl<B> fmt::Display for Refused<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self.error(), f)
    }
}

impl<B> fmt::Debug for Refused<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.error(), f)
    }
}

impl<B> error::Error for Refused<B> {}

impl<B> From<Refused<B>> for Error {
    fn from(refused: Refused<B>) -> Self {
        refused.0.0
    }
}
