//! The settings with which actions run.

use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use comgr_sys::{amd_comgr_action_info_t, amd_comgr_language_t};

use super::action::Language;
use super::data_kind::DataKind;
#[cfg(doc)]
use super::error::BindingError;
use super::error::{ArgumentError, Result};
use super::handle::handle;
use super::library::{Comgr, call};
use super::text::{c_string, read_text, with_c_strings};

/// The ISA, language and options with which [actions](crate::Action) run.
///
/// It is `Send` but not `Sync`, because running an action may write to it.
///
/// ```
/// use comgr::{Action, Comgr, DataKind};
///
/// let comgr = Comgr::load()?;
/// let mut input = comgr.data_set()?;
/// input.add(&comgr.named_data(DataKind::Source, "end.s", "s_endpgm")?)?;
///
/// let mut info = comgr.action_info()?;
/// info.set_isa_name("amdgcn-amd-amdhsa--gfx900")?;
/// let object = info.run(Action::Assemble, &input)?.get(DataKind::Relocatable, 0)?;
/// assert!(object.to_vec()?.starts_with(b"\x7fELF"));
/// # Ok::<(), comgr::BindingError>(())
/// ```
#[doc(alias = "amd_comgr_action_info_t")]
#[doc(alias = "amd_comgr_destroy_action_info")]
pub struct ActionInfo {
    comgr: Comgr,
    raw: amd_comgr_action_info_t,
    set: StringsSet,
    not_sync: PhantomData<Cell<()>>,
}

/// Which strings of an [`ActionInfo`] have been set. Comgr crashes when asked for one that has not,
/// and has no way to tell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StringsSet {
    /// Whether it has an ISA name that is not empty.
    pub isa_name: bool,
    /// Whether it has a working directory.
    pub working_directory: bool,
}

handle!(ActionInfo, amd_comgr_action_info_t, set: StringsSet);

/// Calls a function whose first argument is this action info.
macro_rules! on_info {
    ($info:expr, $function:ident($($argument:expr),*)) => {
        call!($info.comgr, $function($info.raw, $($argument),*))
    };
}

impl Comgr {
    /// Makes an [`ActionInfo`] with logging on, and nothing else set.
    ///
    /// # Errors
    ///
    /// Only the [common errors](crate::BindingError#common-errors).
    #[doc(alias = "amd_comgr_create_action_info")]
    #[doc(alias = "amd_comgr_destroy_action_info")]
    pub fn action_info(self) -> Result<ActionInfo> {
        let mut raw = amd_comgr_action_info_t::default();
        // SAFETY: success stores a new handle, with nothing set, in `raw`.
        let mut info = unsafe {
            call!(self, amd_comgr_create_action_info(&mut raw))?;
            ActionInfo::from_raw(self, raw, StringsSet::default())
        };
        info.set_logging(true)?;
        Ok(info)
    }
}

impl ActionInfo {
    /// Takes over a handle, and destroys it when dropped.
    ///
    /// # Safety
    ///
    /// `raw` must be a live action info of `comgr` that nothing else uses afterwards. It must have the
    /// strings that `set` says, and only bundle entry IDs that
    /// [`set_bundle_entry_ids`](Self::set_bundle_entry_ids) accepts.
    pub unsafe fn from_raw(comgr: Comgr, raw: amd_comgr_action_info_t, set: StringsSet) -> Self {
        Self {
            comgr,
            raw,
            set,
            not_sync: PhantomData,
        }
    }

    /// Sets the ISA, such as `amdgcn-amd-amdhsa--gfx90a:xnack-`. An empty name unsets it.
    ///
    /// # Errors
    ///
    /// [`BindingError::Call`] if the name is not one of [`Comgr::isa_names`], or has a feature that the
    /// processor lacks.
    #[doc(alias = "amd_comgr_action_info_set_isa_name")]
    pub fn set_isa_name(&mut self, name: &str) -> Result<()> {
        let text = c_string(name)?;
        // SAFETY: the handle is live and Comgr copies the C string.
        unsafe { on_info!(self, amd_comgr_action_info_set_isa_name(text.as_ptr())) }?;
        self.set.isa_name = !name.is_empty();
        Ok(())
    }

    /// The ISA, if one is set.
    ///
    /// # Errors
    ///
    /// Only the [common errors](crate::BindingError#common-errors).
    #[doc(alias = "amd_comgr_action_info_get_isa_name")]
    pub fn isa_name(&self) -> Result<Option<String>> {
        // SAFETY: this runs only once the name is set, and `read_text` passes the size reported.
        let get = |size: &mut _, to| unsafe {
            on_info!(self, amd_comgr_action_info_get_isa_name(size, to))
        };
        self.set.isa_name.then(|| read_text(get)).transpose()
    }

    /// Sets the language of sources.
    ///
    /// # Errors
    ///
    /// [`BindingError::Unsupported`] if this release lacks the language.
    #[doc(alias = "amd_comgr_action_info_set_language")]
    pub fn set_language(&mut self, language: Language) -> Result<()> {
        let raw = amd_comgr_language_t(self.comgr.release().language(language)?);
        // SAFETY: the handle is live and the number is this release's.
        unsafe { on_info!(self, amd_comgr_action_info_set_language(raw)) }
    }

    /// The language, if one is set.
    ///
    /// # Errors
    ///
    /// Only the [common errors](crate::BindingError#common-errors).
    #[doc(alias = "amd_comgr_action_info_get_language")]
    pub fn language(&self) -> Result<Option<Language>> {
        let mut raw = amd_comgr_language_t(0);
        // SAFETY: the handle is live and `raw` is writable.
        unsafe { on_info!(self, amd_comgr_action_info_get_language(&mut raw)) }?;
        let is_it = |each: &Language| self.comgr.release().language(*each).ok() == Some(raw.0);
        Ok(Language::ALL.into_iter().find(is_it))
    }

    /// Replaces the options. Each item is one argument, whatever spaces it holds.
    ///
    /// # Errors
    ///
    /// [`BindingError::InvalidInput`] if an option contains a NUL character. The earlier options then
    /// stay.
    #[doc(alias = "amd_comgr_action_info_set_option_list")]
    pub fn set_options(&mut self, options: impl IntoIterator<Item: AsRef<str>>) -> Result<()> {
        self.replace_options(options)
    }

    /// Does `work` with more options. This type is not `Sync`, so nothing else sees them.
    pub(super) fn with_options<T>(&self, more: &[&str], work: impl FnOnce() -> T) -> Result<T> {
        if more.is_empty() {
            return Ok(work());
        }
        let own = self.options()?;
        self.replace_options(own.iter().map(String::as_str).chain(more.iter().copied()))?;
        let result = work();
        self.replace_options(own).map(|()| result)
    }

    fn replace_options(&self, options: impl IntoIterator<Item: AsRef<str>>) -> Result<()> {
        // SAFETY: the handle is live and Comgr copies the `count` C strings.
        with_c_strings(options, |list, count| unsafe {
            on_info!(self, amd_comgr_action_info_set_option_list(list, count))
        })
    }

    /// The options that [`set_options`](Self::set_options) set.
    ///
    /// # Errors
    ///
    /// [`BindingError::Call`] if they were last set by [`set_flat_options`](Self::set_flat_options).
    #[doc(alias = "amd_comgr_action_info_get_option_list_count")]
    #[doc(alias = "amd_comgr_action_info_get_option_list_item")]
    pub fn options(&self) -> Result<Vec<String>> {
        let mut count = 0;
        // SAFETY: the handle is live and `count` is writable.
        unsafe {
            on_info!(
                self,
                amd_comgr_action_info_get_option_list_count(&mut count)
            )
        }?;
        let item = |index| {
            // SAFETY: the index is in range, and `read_text` passes the size reported.
            read_text(|size, to| unsafe {
                on_info!(
                    self,
                    amd_comgr_action_info_get_option_list_item(index, size, to)
                )
            })
        };
        (0..count).map(item).collect()
    }

    /// Replaces the options with one string, which Comgr splits at spaces.
    ///
    /// # Errors
    ///
    /// [`BindingError::MissingFunction`] on Comgr 3, which removed the function.
    #[doc(alias = "amd_comgr_action_info_set_options")]
    pub fn set_flat_options(&mut self, options: &str) -> Result<()> {
        let text = c_string(options)?;
        // SAFETY: the handle is live and Comgr copies the C string.
        unsafe { on_info!(self, amd_comgr_action_info_set_options(text.as_ptr())) }
    }

    /// The string that [`set_flat_options`](Self::set_flat_options) set.
    ///
    /// # Errors
    ///
    /// - [`BindingError::MissingFunction`] on Comgr 3, which removed the function.
    /// - [`BindingError::Call`] if the options were last set by [`set_options`](Self::set_options).
    #[doc(alias = "amd_comgr_action_info_get_options")]
    pub fn flat_options(&self) -> Result<String> {
        // SAFETY: the handle is live, and `read_text` passes the size reported.
        read_text(|size, to| unsafe { on_info!(self, amd_comgr_action_info_get_options(size, to)) })
    }

    /// Sets the entries to unbundle, such as `hip-amdgcn-amd-amdhsa--gfx900`.
    ///
    /// # Errors
    ///
    /// - [`BindingError::InvalidInput`] if an ID has fewer than five parts, or could not be part of a file
    ///   name.
    /// - [`BindingError::MissingFunction`] before Comgr 2.8.
    #[doc(alias = "amd_comgr_action_info_set_bundle_entry_ids")]
    pub fn set_bundle_entry_ids(&mut self, ids: impl IntoIterator<Item: AsRef<str>>) -> Result<()> {
        let ids: Vec<_> = ids.into_iter().map(|id| id.as_ref().to_owned()).collect();
        ids.iter().try_for_each(|id| check_bundle_entry_id(id))?;
        // SAFETY: the handle is live and Comgr copies the `count` C strings.
        with_c_strings(ids, |list, count| unsafe {
            on_info!(
                self,
                amd_comgr_action_info_set_bundle_entry_ids(list, count)
            )
        })
    }

    /// The entries to unbundle.
    ///
    /// # Errors
    ///
    /// [`BindingError::MissingFunction`] before Comgr 2.8.
    #[doc(alias = "amd_comgr_action_info_get_bundle_entry_id_count")]
    #[doc(alias = "amd_comgr_action_info_get_bundle_entry_id")]
    pub fn bundle_entry_ids(&self) -> Result<Vec<String>> {
        let mut count = 0;
        // SAFETY: the handle is live and `count` is writable.
        unsafe {
            on_info!(
                self,
                amd_comgr_action_info_get_bundle_entry_id_count(&mut count)
            )
        }?;
        let item = |index| {
            // SAFETY: the index is in range, and `read_text` passes the size reported.
            read_text(|size, to| unsafe {
                on_info!(
                    self,
                    amd_comgr_action_info_get_bundle_entry_id(index, size, to)
                )
            })
        };
        (0..count).map(item).collect()
    }

    /// Sets a folder that is searched for headers before those in the input set.
    ///
    /// # Errors
    ///
    /// [`BindingError::InvalidInput`] if the path is not UTF-8.
    #[doc(alias = "amd_comgr_action_info_set_working_directory_path")]
    pub fn set_working_directory(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let not_text = || ArgumentError::FolderNotUtf8 {
            folder: path.into(),
        };
        let text = c_string(path.to_str().ok_or_else(not_text)?)?;
        let path = text.as_ptr();
        // SAFETY: the handle is live and Comgr copies the C string.
        unsafe { on_info!(self, amd_comgr_action_info_set_working_directory_path(path)) }?;
        self.set.working_directory = true;
        Ok(())
    }

    /// The folder that [`set_working_directory`](Self::set_working_directory) set, if any.
    ///
    /// # Errors
    ///
    /// Only the [common errors](crate::BindingError#common-errors).
    #[doc(alias = "amd_comgr_action_info_get_working_directory_path")]
    pub fn working_directory(&self) -> Result<Option<PathBuf>> {
        // SAFETY: this runs only once the path is set, and `read_text` passes the size reported.
        let get = |size: &mut _, to| unsafe {
            on_info!(
                self,
                amd_comgr_action_info_get_working_directory_path(size, to)
            )
        };
        self.set
            .working_directory
            .then(|| read_text(get).map(PathBuf::from))
            .transpose()
    }

    /// Sets whether results include a log.
    ///
    /// # Errors
    ///
    /// Only the [common errors](crate::BindingError#common-errors).
    #[doc(alias = "amd_comgr_action_info_set_logging")]
    pub fn set_logging(&mut self, on: bool) -> Result<()> {
        // SAFETY: the handle is live.
        unsafe { on_info!(self, amd_comgr_action_info_set_logging(on)) }
    }

    /// Whether results include a log.
    ///
    /// # Errors
    ///
    /// Only the [common errors](crate::BindingError#common-errors).
    #[doc(alias = "amd_comgr_action_info_get_logging")]
    pub fn logging(&self) -> Result<bool> {
        let mut on = false;
        // SAFETY: the handle is live and `on` is writable.
        unsafe { on_info!(self, amd_comgr_action_info_get_logging(&mut on)) }?;
        Ok(on)
    }

    /// Sets whether compiling and code generation link the device libraries.
    ///
    /// # Errors
    ///
    /// [`BindingError::MissingFunction`] before Comgr 2.9.
    #[doc(alias = "amd_comgr_action_info_set_device_lib_linking")]
    pub fn set_device_library_linking(&mut self, on: bool) -> Result<()> {
        // SAFETY: the handle is live.
        unsafe { on_info!(self, amd_comgr_action_info_set_device_lib_linking(on)) }
    }

    /// Sets whether the device libraries stay in memory rather than in files.
    ///
    /// With it off, the newest releases write them into Clang's real resource folder.
    ///
    /// # Errors
    ///
    /// [`BindingError::MissingFunction`] before Comgr 3.
    #[doc(alias = "amd_comgr_action_info_set_vfs")]
    pub fn set_virtual_file_system(&mut self, on: bool) -> Result<()> {
        // SAFETY: the handle is live.
        unsafe { on_info!(self, amd_comgr_action_info_set_vfs(on)) }
    }
}

impl Drop for ActionInfo {
    fn drop(&mut self) {
        // SAFETY: we own the handle, and nothing else refers to it.
        let _ = unsafe { on_info!(self, amd_comgr_destroy_action_info()) };
    }
}

impl fmt::Debug for ActionInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ActionInfo")
            .field("isa_name", &self.isa_name().ok().flatten())
            .field("language", &self.language().ok().flatten())
            .field("options", &self.options().unwrap_or_default())
            .finish_non_exhaustive()
    }
}

/// An ID becomes part of a file name. Comgr 3's bundler also reads five parts of it without
/// checking that there are so many.
fn check_bundle_entry_id(id: &str) -> Result<()> {
    if id.split('-').count() < 5 {
        return Err(ArgumentError::BundleEntryId { id: id.into() }.into());
    }
    DataKind::Bytes.check_name(id)
}
