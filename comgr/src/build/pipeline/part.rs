//! What passes between stages.

use crate::build::job::Kind;

/// What one stage hands to the next, under the name that the user knows it by.
pub(super) struct Part {
    pub(super) name: String,
    pub(super) kind: Kind,
    pub(super) bytes: Vec<u8>,
}
