//! Running an action.

use comgr_sys::{amd_comgr_action_kind_t, amd_comgr_data_t};

use super::action::Action;
use super::action_info::ActionInfo;
use super::data::Data;
use super::data_kind::DataKind;
use super::data_set::DataSet;
use super::disassembler::check_disassembles;
use super::error::{ArgumentError, BindingError, Result};
use super::exclusive::{lock, with_large_stack};
use super::library::{Comgr, call};
use super::llvm_options::LlvmOption;

// Every Comgr keeps pointers into its lists of some inputs' paths. A list that grows past its limit
// is reallocated, and Comgr then reads freed memory.
const MAX_PRECOMPILED_HEADERS: usize = 2;

impl ActionInfo {
    /// The most relocatables that one action can link.
    pub const MAX_LINKED: usize = 128;

    /// Runs an action on `input`, and returns its results and its log in a new set.
    ///
    /// A process runs one action at a time, on a thread with a large stack. Some inputs make Comgr
    /// [end the process](crate#what-can-end-the-process). Comgr 3's own cache is not used, since
    /// it overlooks some of the files that an action reads.
    ///
    /// # Errors
    ///
    /// - [`BindingError::Action`], with the log, if the action fails.
    /// - [`BindingError::Unsupported`] if this release lacks the action, or is asked to link bundles
    ///   before Comgr 2.7.
    /// - [`BindingError::InvalidInput`] if the input would crash Comgr. The causes are two objects of one
    ///   name, over 128 relocatables to link, over two precompiled headers, an object that is empty
    ///   or not of its kind, a missing ISA name, gfx6 or gfx7 code to disassemble, and a set from
    ///   another [`Comgr`](crate::Comgr).
    /// - [`BindingError::Io`] if the thread cannot be started.
    #[doc(alias = "amd_comgr_do_action")]
    pub fn run(&self, action: Action, input: &DataSet) -> Result<DataSet> {
        let comgr = self.comgr();
        let kind = amd_comgr_action_kind_t(comgr.release().action(action)?);
        self.check(action, input)?;
        self.note_llvm_options();

        let output = comgr.data_set()?;
        let (info, from, to) = (self.as_raw(), input.as_raw(), output.as_raw());
        let call = || {
            let _lock = lock();
            // SAFETY: the handles are live and of this library. The only thread that can reach
            // them waits for this one, so their reference counts see no race.
            unsafe { call!(comgr, amd_comgr_do_action(kind, info, from, to)) }
        };
        let uncached = comgr.release().without_own_cache(action);
        match self.with_options(uncached, || with_large_stack(call))?? {
            Err(BindingError::Call { status, .. }) => {
                let log = output.log()?;
                if log.is_empty() {
                    comgr.release().check_silent_failure(action, status)?;
                }
                Err(BindingError::Action {
                    action,
                    status,
                    log,
                })
            }
            other => other.map(|()| output),
        }
    }

    /// LLVM keeps some options after the action, which later users of the library should know.
    fn note_llvm_options(&self) {
        let flat = || {
            Some(
                self.flat_options()
                    .ok()?
                    .split(' ')
                    .map(String::from)
                    .collect(),
            )
        };
        LlvmOption::note_lasting(&self.options().ok().or_else(flat).unwrap_or_default());
    }

    /// Refuses what would crash Comgr or damage files.
    fn check(&self, action: Action, input: &DataSet) -> Result<()> {
        self.comgr().check_same(input.comgr())?;
        input.check_distinct_names()?;
        let isa = || {
            Ok::<_, BindingError>(
                self.isa_name()?
                    .ok_or(ArgumentError::NoIsaName { action })?,
            )
        };
        let each = |kind, check: fn(&Data) -> Result<amd_comgr_data_t>| {
            input
                .iter(kind)?
                .try_for_each(|data| check(&data?).map(drop))
        };
        let at_most = |limit, kind| {
            if input.count(kind)? > limit {
                return Err(BindingError::from(ArgumentError::TooManyInputs {
                    action,
                    kind,
                    limit,
                }));
            }
            Ok(())
        };
        let disassembles = |kind| {
            check_disassembles(&isa()?)?;
            each(kind, Data::raw_of_its_format)
        };
        at_most(MAX_PRECOMPILED_HEADERS, DataKind::PrecompiledHeader)?;
        match action {
            Action::AddDeviceLibraries => isa().map(drop),
            Action::LinkBitcode => {
                if input.count(DataKind::BitcodeBundle)? + input.count(DataKind::ArchiveBundle)? > 0
                {
                    self.comgr().release().check_bundle_linking()?;
                }
                each(DataKind::ArchiveBundle, Data::raw_of_its_format)?;
                each(DataKind::Bitcode, Data::raw_to_parse)
            }
            Action::LinkToRelocatable | Action::LinkToExecutable => {
                at_most(Self::MAX_LINKED, DataKind::Relocatable)
            }
            Action::DisassembleRelocatable => disassembles(DataKind::Relocatable),
            Action::DisassembleExecutable => disassembles(DataKind::Executable),
            Action::DisassembleBytes => disassembles(DataKind::Bytes),
            Action::Unbundle => each(DataKind::ArchiveBundle, Data::raw_of_its_format),
            _ => Ok(()),
        }
    }
}

impl Comgr {
    /// Whether [`ActionInfo::run`] takes this action on this release.
    pub fn has_action(self, action: Action) -> bool {
        self.release().action(action).is_ok()
    }
}
