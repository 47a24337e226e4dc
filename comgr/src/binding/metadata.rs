//! Metadata trees, as Comgr reads them from code objects and ISAs.

use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;
use std::ops::ControlFlow;

use comgr_sys::{amd_comgr_metadata_node_t as Node, amd_comgr_status_t};

use super::callback::{CONTINUE, trampoline, visit};
use super::data::Data;
use super::error::{BindingError, Result, found};
use super::handle::handle;
use super::library::{Comgr, call};
use super::status::Status;
use super::text::{c_string, read_text};

/// What a [`Metadata`] node is.
#[doc(alias = "amd_comgr_metadata_kind_t")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MetadataKind {
    /// Nothing.
    Null,
    /// A scalar. Numbers are given as text too, and booleans as `0` or `1`.
    String,
    /// Keys with values.
    Map,
    /// Values in order.
    List,
}

/// A node of a metadata tree. It keeps the tree alive, so it can outlive its parent node and its
/// data object.
///
/// For kernel metadata, prefer [`code_object`](crate::code_object), which is typed and faster, and
/// needs no ROCm.
///
/// It is neither `Send` nor `Sync`, because old releases change a tree as they read it.
///
/// ```
/// let isa = comgr::Comgr::load()?.isa_metadata("amdgcn-amd-amdhsa--gfx900")?;
/// isa.for_each_entry(|key, value| println!("{key}: {value:?}"))?;
/// assert_eq!(isa.get("LocalMemorySize")?.unwrap().text()?, "65536");
/// # Ok::<(), comgr::BindingError>(())
/// ```
#[doc(alias = "amd_comgr_metadata_node_t")]
#[doc(alias = "amd_comgr_destroy_metadata")]
pub struct Metadata {
    comgr: Comgr,
    raw: Node,
    not_send_or_sync: PhantomData<*const ()>,
}

impl Data {
    /// The root of a code object's metadata.
    ///
    /// # Errors
    ///
    /// - [`BindingError::InvalidInput`] if the object is empty.
    /// - [`BindingError::Call`] if it is not a code object, or has no metadata.
    #[doc(alias = "amd_comgr_get_data_metadata")]
    #[doc(alias = "amd_comgr_destroy_metadata")]
    pub fn metadata(&self) -> Result<Metadata> {
        let (comgr, data, mut raw) = (self.comgr(), self.raw_to_parse()?, Node::default());
        // SAFETY: the object is live and has bytes, and success stores a node for us to destroy.
        unsafe {
            call!(comgr, amd_comgr_get_data_metadata(data, &mut raw))?;
            Ok(Metadata::from_raw(comgr, raw))
        }
    }
}

handle!(Metadata, Node);

impl Metadata {
    /// Takes over a node, and destroys it when dropped.
    ///
    /// # Safety
    ///
    /// `raw` must be a live node of `comgr` that nothing else uses afterwards. No other thread may use
    /// its tree.
    pub unsafe fn from_raw(comgr: Comgr, raw: Node) -> Self {
        Self {
            comgr,
            raw,
            not_send_or_sync: PhantomData,
        }
    }

    /// What this node is.
    ///
    /// # Errors
    ///
    /// Only the [common errors](crate::BindingError#common-errors).
    #[doc(alias = "amd_comgr_get_metadata_kind")]
    pub fn kind(&self) -> Result<MetadataKind> {
        let mut kind = comgr_sys::AMD_COMGR_METADATA_KIND_NULL;
        // SAFETY: the node is live and `kind` is writable.
        unsafe { call!(self.comgr, amd_comgr_get_metadata_kind(self.raw, &mut kind)) }?;
        Ok(match kind {
            comgr_sys::AMD_COMGR_METADATA_KIND_STRING => MetadataKind::String,
            comgr_sys::AMD_COMGR_METADATA_KIND_MAP => MetadataKind::Map,
            comgr_sys::AMD_COMGR_METADATA_KIND_LIST => MetadataKind::List,
            _ => MetadataKind::Null,
        })
    }

    /// The text of a scalar.
    ///
    /// # Errors
    ///
    /// [`BindingError::Call`] if the node is not a scalar.
    #[doc(alias = "amd_comgr_get_metadata_string")]
    pub fn text(&self) -> Result<String> {
        // SAFETY: the node is live, and `read_text` passes the size reported.
        read_text(|size, to| unsafe {
            call!(
                self.comgr,
                amd_comgr_get_metadata_string(self.raw, size, to)
            )
        })
    }

    /// How many entries a map has.
    ///
    /// # Errors
    ///
    /// [`BindingError::Call`] if the node is not a map.
    #[doc(alias = "amd_comgr_get_metadata_map_size")]
    pub fn entry_count(&self) -> Result<usize> {
        let (comgr, mut count) = (self.comgr, 0);
        // SAFETY: the node is live and `count` is writable.
        unsafe { call!(comgr, amd_comgr_get_metadata_map_size(self.raw, &mut count)) }?;
        Ok(count)
    }

    /// A map's value for `key`, or `None` if it has no such key.
    ///
    /// # Errors
    ///
    /// [`BindingError::Call`] if the node is not a map.
    #[doc(alias = "amd_comgr_metadata_lookup")]
    pub fn get(&self, key: &str) -> Result<Option<Self>> {
        let (comgr, key, mut raw) = (self.comgr, c_string(key)?, Node::default());
        // SAFETY: the node is live, and success stores a node for us to destroy.
        let value = unsafe {
            call!(
                comgr,
                amd_comgr_metadata_lookup(self.raw, key.as_ptr(), &mut raw)
            )
            .map(|()| Self::from_raw(comgr, raw))
        };
        found(value, Status::ERROR)
    }

    /// The items of a list.
    ///
    /// # Errors
    ///
    /// [`BindingError::Call`] if the node is not a list.
    #[doc(alias = "amd_comgr_get_metadata_list_size")]
    #[doc(alias = "amd_comgr_index_list_metadata")]
    pub fn items(&self) -> Result<impl ExactSizeIterator<Item = Result<Self>>> {
        let (comgr, mut count) = (self.comgr, 0);
        // SAFETY: the node is live and `count` is writable.
        unsafe {
            call!(
                comgr,
                amd_comgr_get_metadata_list_size(self.raw, &mut count)
            )
        }?;
        Ok((0..count).map(move |index| {
            let mut raw = Node::default();
            // SAFETY: the iterator borrows the node, and success stores one for us to destroy.
            unsafe {
                call!(
                    comgr,
                    amd_comgr_index_list_metadata(self.raw, index, &mut raw)
                )?;
                Ok(Self::from_raw(comgr, raw))
            }
        }))
    }

    /// Calls `visitor` with each key and value of a map.
    ///
    /// The visitor only borrows the value, which Comgr frees after each call. To keep one, use
    /// [`get`](Self::get).
    ///
    /// # Errors
    ///
    /// [`BindingError::Call`] if the node is not a map.
    ///
    /// # Panics
    ///
    /// If `visitor` panics, the panic resumes here.
    #[doc(alias = "amd_comgr_iterate_map_metadata")]
    pub fn for_each_entry(&self, mut visitor: impl FnMut(&str, &Self)) -> Result<()> {
        self.try_for_each_entry(|key, value| {
            visitor(key, value);
            CONTINUE
        })
        .map(drop)
    }

    /// Calls `visitor` with each key and value of a map, until it breaks or fails. Returns the
    /// value that it broke with, if any.
    ///
    /// # Errors
    ///
    /// The visitor's error, or [`BindingError::Call`] converted to `E` if the node is not a map.
    ///
    /// # Panics
    ///
    /// If `visitor` panics, the panic resumes here.
    #[doc(alias = "amd_comgr_iterate_map_metadata")]
    pub fn try_for_each_entry<B, E: From<BindingError>>(
        &self,
        mut visitor: impl FnMut(&str, &Self) -> Result<ControlFlow<B>, E>,
    ) -> Result<Option<B>, E> {
        unsafe extern "C" fn each(key: Node, value: Node, data: *mut c_void) -> amd_comgr_status_t {
            // SAFETY: `data` comes from the `visit` below, whose items are pairs of nodes.
            unsafe { trampoline((key, value), data) }
        }

        let comgr = self.comgr;
        // SAFETY: the node lives until its callback returns, and Comgr destroys it, not we.
        let borrowed = |raw| unsafe { Self::borrow_raw(comgr, raw) };
        visit(
            |(key, value): (Node, Node)| visitor(&borrowed(key).text()?, &borrowed(value)),
            // SAFETY: the node is live, and `each` is called only until this returns.
            |data| unsafe {
                call!(
                    comgr,
                    amd_comgr_iterate_map_metadata(self.raw, Some(each), data)
                )
            },
        )
    }
}

impl Drop for Metadata {
    fn drop(&mut self) {
        // SAFETY: we own this node; other nodes of the tree hold references of their own.
        let _ = unsafe { call!(self.comgr, amd_comgr_destroy_metadata(self.raw)) };
    }
}

/// Shows a scalar's text, and only the size of a map or list, which may be nested without limit.
impl fmt::Debug for Metadata {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Ok(text) = self.text() {
            write!(f, "{text:?}")
        } else if let Ok(count) = self.entry_count() {
            write!(f, "{{{count} entries}}")
        } else if let Ok(items) = self.items() {
            write!(f, "[{} items]", items.len())
        } else {
            f.write_str("null")
        }
    }
}
