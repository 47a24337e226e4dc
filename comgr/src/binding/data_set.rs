//! Data sets: the inputs and results of actions.

use std::collections::HashSet;
use std::fmt;
use std::marker::PhantomData;

use comgr_sys::{amd_comgr_data_set_t, amd_comgr_data_t};

use super::data::Data;
use super::data_kind::DataKind;
#[cfg(doc)]
use super::error::BindingError;
use super::error::{ArgumentError, Result};
use super::handle::handle;
use super::library::{Comgr, call};
use super::text::into_text;

/// An ordered set of data objects: the input or the result of an action. It holds a reference to
/// each member, which keeps the member alive.
///
/// Like its members, it is neither `Send` nor `Sync`.
///
/// ```
/// use comgr::{Comgr, DataKind};
///
/// let comgr = Comgr::load()?;
/// let mut set = comgr.data_set()?;
/// set.add(&comgr.named_data(DataKind::Source, "a.cl", "kernel void a() {}")?)?;
/// for source in set.iter(DataKind::Source)? {
///     assert_eq!(source?.name()?, "a.cl");
/// }
/// # Ok::<(), comgr::BindingError>(())
/// ```
#[doc(alias = "amd_comgr_data_set_t")]
#[doc(alias = "amd_comgr_destroy_data_set")]
pub struct DataSet {
    comgr: Comgr,
    raw: amd_comgr_data_set_t,
    not_send_or_sync: PhantomData<*const ()>,
}

impl Comgr {
    /// Makes an empty data set.
    ///
    /// # Errors
    ///
    /// Only the [common errors](crate::BindingError#common-errors).
    #[doc(alias = "amd_comgr_create_data_set")]
    #[doc(alias = "amd_comgr_destroy_data_set")]
    pub fn data_set(self) -> Result<DataSet> {
        let mut raw = amd_comgr_data_set_t::default();
        // SAFETY: success stores a new, empty set in `raw`.
        unsafe {
            call!(self, amd_comgr_create_data_set(&mut raw))?;
            Ok(DataSet::from_raw(self, raw))
        }
    }

    /// Makes a data set with these members.
    ///
    /// # Errors
    ///
    /// Those of [`DataSet::add`].
    pub fn data_set_of<'a>(self, members: impl IntoIterator<Item = &'a Data>) -> Result<DataSet> {
        let mut set = self.data_set()?;
        members.into_iter().try_for_each(|data| set.add(data))?;
        Ok(set)
    }
}

handle!(DataSet, amd_comgr_data_set_t);

impl DataSet {
    /// Takes over a set, and destroys it when dropped.
    ///
    /// # Safety
    ///
    /// `raw` must be a live set of `comgr` that nothing else uses afterwards. Each member must be as
    /// [`Data::from_raw`] demands.
    pub unsafe fn from_raw(comgr: Comgr, raw: amd_comgr_data_set_t) -> Self {
        Self {
            comgr,
            raw,
            not_send_or_sync: PhantomData,
        }
    }

    /// Adds `data`, unless the set already holds the same object.
    ///
    /// # Errors
    ///
    /// [`BindingError::InvalidInput`] if `data` was made from another [`Comgr`].
    #[doc(alias = "amd_comgr_data_set_add")]
    pub fn add(&mut self, data: &Data) -> Result<()> {
        self.comgr.check_same(data.comgr())?;
        // SAFETY: both handles are live, of one library, and confined to this thread.
        unsafe { call!(self.comgr, amd_comgr_data_set_add(self.raw, data.as_raw())) }
    }

    /// Removes every object of a kind.
    ///
    /// # Errors
    ///
    /// [`BindingError::Call`] if this release lacks the kind.
    #[doc(alias = "amd_comgr_data_set_remove")]
    pub fn remove(&mut self, kind: DataKind) -> Result<()> {
        let kind = kind.as_raw();
        // SAFETY: the set is live, and each `Data` holds a reference of its own.
        unsafe { call!(self.comgr, amd_comgr_data_set_remove(self.raw, kind)) }
    }

    /// How many objects of a kind it holds.
    ///
    /// # Errors
    ///
    /// Only the [common errors](crate::BindingError#common-errors).
    #[doc(alias = "amd_comgr_action_data_count")]
    pub fn count(&self, kind: DataKind) -> Result<usize> {
        if self.comgr.release().check_data_kind(kind).is_err() {
            return Ok(0);
        }
        let (kind, mut count) = (kind.as_raw(), 0);
        // SAFETY: the set is live and `count` is writable.
        unsafe {
            call!(
                self.comgr,
                amd_comgr_action_data_count(self.raw, kind, &mut count)
            )?;
        }
        Ok(count)
    }

    /// The object at `index` among those of its kind.
    ///
    /// # Errors
    ///
    /// [`BindingError::Call`] if the index is out of range.
    #[doc(alias = "amd_comgr_action_data_get_data")]
    pub fn get(&self, kind: DataKind, index: usize) -> Result<Data> {
        let mut raw = amd_comgr_data_t::default();
        // SAFETY: Comgr checks the index. Success gives a new reference to an object, and only
        // named objects get into sets.
        unsafe {
            call!(
                self.comgr,
                amd_comgr_action_data_get_data(self.raw, kind.as_raw(), index, &mut raw)
            )?;
            Ok(Data::from_raw(self.comgr, raw))
        }
    }

    /// The objects of a kind, in the order in which they were added.
    ///
    /// # Errors
    ///
    /// Only the [common errors](crate::BindingError#common-errors).
    pub fn iter(&self, kind: DataKind) -> Result<impl ExactSizeIterator<Item = Result<Data>>> {
        Ok((0..self.count(kind)?).map(move |index| self.get(kind, index)))
    }

    /// The text of all its logs.
    ///
    /// # Errors
    ///
    /// Only the [common errors](crate::BindingError#common-errors).
    pub fn log(&self) -> Result<String> {
        self.iter(DataKind::Log)?
            .map(|log| Ok(into_text(log?.to_vec()?)))
            .collect()
    }

    /// Objects of one name would overwrite each other's files in Comgr's temporary folder.
    pub(super) fn check_distinct_names(&self) -> Result<()> {
        let mut seen = HashSet::new();
        for &kind in DataKind::ALL.iter().filter(|&&kind| kind != DataKind::Log) {
            let in_include_folder = matches!(kind, DataKind::Include | DataKind::PrecompiledHeader);
            for data in self.iter(kind)? {
                if let Some((_, name)) = seen.replace((in_include_folder, data?.name()?)) {
                    return Err(ArgumentError::DuplicateName { name }.into());
                }
            }
        }
        Ok(())
    }
}

impl Drop for DataSet {
    fn drop(&mut self) {
        // SAFETY: we own the set, and its members' counts belong to this thread.
        let _ = unsafe { call!(self.comgr, amd_comgr_destroy_data_set(self.raw)) };
    }
}

impl fmt::Debug for DataSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds = DataKind::ALL.iter().flat_map(|&kind| self.iter(kind));
        f.debug_list().entries(kinds.flatten().flatten()).finish()
    }
}
