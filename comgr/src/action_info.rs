//! The settings with which actions run.

use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use comgr_sys::{amd_comgr_action_info_t, amd_comgr_language_t};

use crate::data::check_name;
use crate::library::call;
use crate::text::{c_string, read_text, with_c_strings};
use crate::{Comgr, Error, Result, llvm_options};

/// The language of the sources given to an action.
///
/// Releases number them differently, so they have no public numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Language {
    /// OpenCL C 1.2.
    OpenCl12,
    /// OpenCL C 2.0.
    OpenCl20,
    /// HIP.
    Hip,
    /// LLVM IR. From Comgr 2.7.
    LlvmIr,
}

impl Language {
    const ALL: [Self; 4] = [Self::OpenCl12, Self::OpenCl20, Self::Hip, Self::LlvmIr];
}

/// The ISA, language and options with which [actions](crate::Action) run.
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
/// # Ok::<(), comgr::Error>(())
/// ```
///
/// It can move between threads, but not be shared, since running an action may write to it:
///
/// ```compile_fail,E0277
/// let info = comgr::Comgr::load()?.action_info()?;
/// std::thread::scope(|scope| drop(scope.spawn(|| info.options())));
/// # Ok::<(), comgr::Error>(())
/// ```
pub struct ActionInfo {
    comgr: Comgr,
    raw: amd_comgr_action_info_t,
    // Comgr's getters for these two crash while they are unset.
    has_isa_name: bool,
    has_working_directory: bool,
    /// The `-mllvm` option that would outlast an action, if the options have one.
    lasting_option: Option<String>,
    not_sync: PhantomData<Cell<()>>,
}

/// Calls a function whose first argument is this action info.
macro_rules! on_info {
    ($info:expr, $function:ident($($argument:expr),*)) => {
        call!($info.comgr, $function($info.raw, $($argument),*))
    };
}

impl Comgr {
    /// Makes settings with logging on, and nothing else set.
    pub fn action_info(self) -> Result<ActionInfo> {
        let mut raw = amd_comgr_action_info_t::default();
        // SAFETY: `raw` is writable.
        unsafe { call!(self, amd_comgr_create_action_info(&mut raw)) }?;
        let mut info = ActionInfo {
            comgr: self,
            raw,
            has_isa_name: false,
            has_working_directory: false,
            lasting_option: None,
            not_sync: PhantomData,
        };
        info.set_logging(true)?;
        Ok(info)
    }
}

impl ActionInfo {
    /// The C handle, valid while `self` is.
    pub fn as_raw(&self) -> amd_comgr_action_info_t {
        self.raw
    }

    pub(crate) fn comgr(&self) -> Comgr {
        self.comgr
    }

    pub(crate) fn note_llvm_options(&self) {
        self.lasting_option
            .iter()
            .for_each(|o| llvm_options::note(o));
    }

    /// Sets the ISA, spelled as [`Comgr::isa_names`] does, with any features after it.
    pub fn set_isa_name(&mut self, name: &str) -> Result<()> {
        let text = c_string(name)?;
        // SAFETY: the handle is live and Comgr copies the C string.
        unsafe { on_info!(self, amd_comgr_action_info_set_isa_name(text.as_ptr())) }?;
        self.has_isa_name = !name.is_empty();
        Ok(())
    }

    /// The ISA, if one is set.
    pub fn isa_name(&self) -> Result<Option<String>> {
        // SAFETY: this runs only once the name is set, and `read_text` passes the size reported.
        let get = |size: &mut _, to| unsafe {
            on_info!(self, amd_comgr_action_info_get_isa_name(size, to))
        };
        self.has_isa_name.then(|| read_text(get)).transpose()
    }

    /// Sets the language of sources.
    pub fn set_language(&mut self, language: Language) -> Result<()> {
        let raw = amd_comgr_language_t(self.comgr.release().language(language)?);
        // SAFETY: the handle is live and the number is this release's.
        unsafe { on_info!(self, amd_comgr_action_info_set_language(raw)) }
    }

    /// The language, if one is set.
    pub fn language(&self) -> Result<Option<Language>> {
        let mut raw = amd_comgr_language_t(0);
        // SAFETY: the handle is live and `raw` is writable.
        unsafe { on_info!(self, amd_comgr_action_info_get_language(&mut raw)) }?;
        let is_it = |each: &Language| self.comgr.release().language(*each).ok() == Some(raw.0);
        Ok(Language::ALL.into_iter().find(is_it))
    }

    /// Replaces the options. Each item is one argument, whatever spaces it holds.
    pub fn set_options(&mut self, options: impl IntoIterator<Item: AsRef<str>>) -> Result<()> {
        let options: Vec<_> = options.into_iter().map(|o| o.as_ref().to_owned()).collect();
        self.lasting_option = llvm_options::first_lasting(&options).map(Into::into);
        // SAFETY: the handle is live and Comgr copies the `count` C strings.
        with_c_strings(options, |list, count| unsafe {
            on_info!(self, amd_comgr_action_info_set_option_list(list, count))
        })
    }

    /// The options. This fails if they were last set by [`set_flat_options`](Self::set_flat_options).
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

    /// Replaces the options with one string, which is split at spaces. Gone in Comgr 3.
    pub fn set_flat_options(&mut self, options: &str) -> Result<()> {
        let text = c_string(options)?;
        let words: Vec<_> = options.split(' ').map(String::from).collect();
        self.lasting_option = llvm_options::first_lasting(&words).map(Into::into);
        // SAFETY: the handle is live and Comgr copies the C string.
        unsafe { on_info!(self, amd_comgr_action_info_set_options(text.as_ptr())) }
    }

    /// What [`set_flat_options`](Self::set_flat_options) set. Gone in Comgr 3.
    pub fn flat_options(&self) -> Result<String> {
        // SAFETY: the handle is live, and `read_text` passes the size reported.
        read_text(|size, to| unsafe { on_info!(self, amd_comgr_action_info_get_options(size, to)) })
    }

    /// Sets the entries to unbundle, such as `hip-amdgcn-amd-amdhsa--gfx900`. From Comgr 2.8.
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

    /// The entries to unbundle. From Comgr 2.8.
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

    /// Sets a folder that is searched for headers before the input's own.
    pub fn set_working_directory(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let not_text = || Error::invalid(format!("the folder name {path:?} is not UTF-8"));
        let text = c_string(path.to_str().ok_or_else(not_text)?)?;
        let path = text.as_ptr();
        // SAFETY: the handle is live and Comgr copies the C string.
        unsafe { on_info!(self, amd_comgr_action_info_set_working_directory_path(path)) }?;
        self.has_working_directory = true;
        Ok(())
    }

    /// That folder, if one is set.
    pub fn working_directory(&self) -> Result<Option<PathBuf>> {
        // SAFETY: this runs only once the path is set, and `read_text` passes the size reported.
        let get = |size: &mut _, to| unsafe {
            on_info!(
                self,
                amd_comgr_action_info_get_working_directory_path(size, to)
            )
        };
        self.has_working_directory
            .then(|| read_text(get).map(PathBuf::from))
            .transpose()
    }

    /// Sets whether results include a log.
    pub fn set_logging(&mut self, on: bool) -> Result<()> {
        // SAFETY: the handle is live.
        unsafe { on_info!(self, amd_comgr_action_info_set_logging(on)) }
    }

    /// Whether results include a log.
    pub fn logging(&self) -> Result<bool> {
        let mut on = false;
        // SAFETY: the handle is live and `on` is writable.
        unsafe { on_info!(self, amd_comgr_action_info_get_logging(&mut on)) }?;
        Ok(on)
    }

    /// Sets whether compiling and code generation link the device libraries. From Comgr 2.9.
    pub fn set_device_library_linking(&mut self, on: bool) -> Result<()> {
        // SAFETY: the handle is live.
        unsafe { on_info!(self, amd_comgr_action_info_set_device_lib_linking(on)) }
    }

    /// Sets whether the device libraries stay in memory rather than in files. From Comgr 3.
    ///
    /// With it off, the newest releases write them into Clang's real resource folder.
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

/// An ID becomes part of a file name, and Comgr 3's bundler takes five parts of it uncounted.
fn check_bundle_entry_id(id: &str) -> Result<()> {
    if id.split('-').count() < 5 {
        return Err(Error::invalid(format!(
            "{id:?} is not a bundle entry ID, such as hipv4-amdgcn-amd-amdhsa--gfx900"
        )));
    }
    check_name(id, false)
}
