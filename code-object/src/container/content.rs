//! What a container holds: images, and GPU code that is elsewhere or unreadable.

use std::fmt;
use std::sync::Arc;

use super::{Image, KpackReference};

/// Something for a GPU in a [`Container`](crate::Container).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Content<'a> {
    /// Code for one AMD GPU.
    Image(Image<'a>),
    /// A library's reference to the kpack archives that hold its code.
    Kpack(KpackReference),
    /// GPU code that this crate cannot read, such as SPIR-V.
    Unreadable(Unreadable),
}

/// GPU code in a form that this crate cannot read. It displays as a description.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unreadable {
    pub(super) form: String,
    pub(super) member: Option<Arc<str>>,
}

impl Unreadable {
    /// A description of the form, such as `a CUDA fat binary`. The wording may change.
    pub fn form(&self) -> &str {
        &self.form
    }

    /// The member of a static library that holds it.
    pub fn member(&self) -> Option<&str> {
        self.member.as_deref()
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.form)?;
        (self.member()).map_or(Ok(()), |member| write!(f, ", in {member:?}"))
    }
}
