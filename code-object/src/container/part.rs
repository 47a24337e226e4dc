//! The pieces into which each format's reader divides a file.

use super::entry::Entry;
use super::{Content, kpack};

/// A piece of a container that has not been read yet. It borrows from the container's bytes.
#[derive(Clone)]
pub(super) enum Part<'a> {
    /// The whole file, or a member of a static library.
    File(&'a [u8]),
    /// Plain or compressed bundles, one after another.
    Bundles(&'a [u8]),
    /// Offload binaries, one after another.
    Offload(&'a [u8]),
    /// The entries of one bundle that has no table: a text, or a host object's sections.
    Entries(Vec<Entry<'a>>),
    /// An entry of a kpack archive, and the index of its bundle.
    Packed(kpack::Entry<'a>, usize),
    /// GPU code that cannot be read, and a description of it.
    Unreadable(String),
    /// A finished item for the iterator to return.
    Ready(Content<'a>),
}
