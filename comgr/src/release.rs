//! Every difference between Comgr releases. No other module compares versions.

use std::fmt;

use comgr_sys::{v2, v3};

use crate::{Action, DataKind, Error, Language, Result, Status};

/// A Comgr interface version, which differs from the version of ROCm.
///
/// | ROCm | 5.2 | 6.0 | 6.1 | 6.3 | 7.0 and 7.2 |
/// | --- | --- | --- | --- | --- | --- |
/// | Comgr | 2.4 | 2.6 | 2.7 | 2.8 | 3.0 |
///
/// ```
/// use comgr::{Comgr, Version};
///
/// assert!(Comgr::load()?.version() >= Version::new(2, 4));
/// # Ok::<(), comgr::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    major: usize,
    minor: usize,
}

impl Version {
    /// Makes a version, to compare with [`Comgr::version`](crate::Comgr::version).
    pub const fn new(major: usize, minor: usize) -> Self {
        Self { major, minor }
    }

    /// The major version.
    pub const fn major(self) -> usize {
        self.major
    }

    /// The minor version.
    pub const fn minor(self) -> usize {
        self.minor
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

impl fmt::Debug for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// How a release supplies its device libraries.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum DeviceLibraries {
    /// Before Comgr 3, an action adds them to a data set, and linking bitcode takes what is needed.
    Added,
    /// From Comgr 3, code generation links them when a flag is set.
    LinkedByCodegen,
}

/// What one release supports, and the numbers that it gives to actions and languages.
pub(crate) struct Release(Version);

impl Release {
    pub(crate) fn new(version: Version) -> Result<Self> {
        match version.major {
            1..=3 => Ok(Self(version)),
            _ => Err(Error::UnknownVersion(version)),
        }
    }

    pub(crate) fn version(&self) -> Version {
        self.0
    }

    fn since(&self, major: usize, minor: usize) -> bool {
        self.0 >= Version::new(major, minor)
    }

    /// The only 2.9 known to have shipped, in a Windows driver, already has 3.0's numbers.
    fn is_renumbered(&self) -> bool {
        self.since(2, 9)
    }

    fn require(&self, supported: bool, what: impl fmt::Display) -> Result<()> {
        supported.then_some(()).ok_or_else(|| self.lacks(what))
    }

    fn lacks(&self, what: impl fmt::Display) -> Error {
        Error::Unsupported {
            what: what.to_string(),
            version: self.0,
        }
    }

    pub(crate) fn action(&self, action: Action) -> Result<u32> {
        // Distributions' 2.7 passes its LLVM an unknown option in the one-step compile actions,
        // and LLVM then exits the process.
        let one_step = self.0 != Version::new(2, 7);
        let (old, new) = (!self.is_renumbered(), self.is_renumbered());
        macro_rules! number {
            ($name:ident if $present:expr) => {
                $present.then_some(if new { v3::$name.0 } else { v2::$name.0 })
            };
            ($name:ident) => {
                number!($name if true)
            };
        }
        let number = match action {
            Action::Preprocess => number!(AMD_COMGR_ACTION_SOURCE_TO_PREPROCESSOR),
            Action::AddPrecompiledHeaders => number!(AMD_COMGR_ACTION_ADD_PRECOMPILED_HEADERS),
            Action::CompileToBitcode => number!(AMD_COMGR_ACTION_COMPILE_SOURCE_TO_BC),
            Action::LinkBitcode => number!(AMD_COMGR_ACTION_LINK_BC_TO_BC),
            Action::CodegenToRelocatable => number!(AMD_COMGR_ACTION_CODEGEN_BC_TO_RELOCATABLE),
            Action::CodegenToAssembly => number!(AMD_COMGR_ACTION_CODEGEN_BC_TO_ASSEMBLY),
            Action::LinkToRelocatable => number!(AMD_COMGR_ACTION_LINK_RELOCATABLE_TO_RELOCATABLE),
            Action::LinkToExecutable => number!(AMD_COMGR_ACTION_LINK_RELOCATABLE_TO_EXECUTABLE),
            Action::Assemble => number!(AMD_COMGR_ACTION_ASSEMBLE_SOURCE_TO_RELOCATABLE),
            Action::DisassembleRelocatable => {
                number!(AMD_COMGR_ACTION_DISASSEMBLE_RELOCATABLE_TO_SOURCE)
            }
            Action::DisassembleExecutable => {
                number!(AMD_COMGR_ACTION_DISASSEMBLE_EXECUTABLE_TO_SOURCE)
            }
            Action::DisassembleBytes => number!(AMD_COMGR_ACTION_DISASSEMBLE_BYTES_TO_SOURCE),
            Action::CompileWithDeviceLibraries => number!(
                AMD_COMGR_ACTION_COMPILE_SOURCE_WITH_DEVICE_LIBS_TO_BC if self.since(1, 7) && one_step
            ),
            Action::CompileToRelocatable => {
                number!(AMD_COMGR_ACTION_COMPILE_SOURCE_TO_RELOCATABLE if self.since(2, 7) && one_step)
            }
            Action::CompileToExecutable => {
                number!(AMD_COMGR_ACTION_COMPILE_SOURCE_TO_EXECUTABLE if self.since(2, 7) && one_step)
            }
            Action::Unbundle => number!(AMD_COMGR_ACTION_UNBUNDLE if self.since(2, 8)),
            Action::AddDeviceLibraries => {
                old.then_some(v2::AMD_COMGR_ACTION_ADD_DEVICE_LIBRARIES.0)
            }
            Action::CompileToFatBinary => {
                (old && self.since(1, 6)).then_some(v2::AMD_COMGR_ACTION_COMPILE_SOURCE_TO_FATBIN.0)
            }
            Action::SpirvToRelocatable => {
                new.then_some(v3::AMD_COMGR_ACTION_COMPILE_SPIRV_TO_RELOCATABLE.0)
            }
            Action::SpirvToBitcode => new.then_some(v3::AMD_COMGR_ACTION_TRANSLATE_SPIRV_TO_BC.0),
        };
        number.ok_or_else(|| self.lacks(format_args!("the action {action:?}")))
    }

    pub(crate) fn language(&self, language: Language) -> Result<u32> {
        let number = match (language, self.is_renumbered()) {
            (Language::OpenCl12, _) => Some(v2::AMD_COMGR_LANGUAGE_OPENCL_1_2.0),
            (Language::OpenCl20, _) => Some(v2::AMD_COMGR_LANGUAGE_OPENCL_2_0.0),
            (Language::Hip, true) => Some(v3::AMD_COMGR_LANGUAGE_HIP.0),
            (Language::Hip, false) => self.since(1, 6).then_some(v2::AMD_COMGR_LANGUAGE_HIP.0),
            (Language::LlvmIr, true) => Some(v3::AMD_COMGR_LANGUAGE_LLVM_IR.0),
            (Language::LlvmIr, false) => {
                self.since(2, 7).then_some(v2::AMD_COMGR_LANGUAGE_LLVM_IR.0)
            }
        };
        number.ok_or_else(|| self.lacks(format_args!("the language {language:?}")))
    }

    pub(crate) fn check_data_kind(&self, kind: DataKind) -> Result<()> {
        let present = match kind {
            DataKind::FatBinary => self.since(1, 6),
            DataKind::Archive | DataKind::BitcodeBundle | DataKind::ArchiveBundle => {
                self.since(2, 5)
            }
            DataKind::ObjectBundle => self.since(2, 8),
            DataKind::Spirv => self.since(3, 0),
            _ => true,
        };
        self.require(present, format_args!("data of kind {kind:?}"))
    }

    /// Up to 2.6, linking a bundle overwrites and then deletes the file of the same name in the
    /// current directory.
    pub(crate) fn check_bundle_linking(&self) -> Result<()> {
        self.require(self.since(2, 7), "linking bundles safely")
    }

    /// Compilers before Comgr 2.4 lack options that the build pipeline needs.
    pub(crate) fn check_builder(&self) -> Result<()> {
        self.require(
            self.since(2, 4),
            "the builder, which needs ROCm 5.2 or later",
        )
    }

    /// Whether an input may be named `opencl-c-base.h`. Some release after 3.4 starts to refuse a
    /// second file of that name beside its own.
    pub(crate) fn takes_base_header(&self) -> bool {
        !self.since(3, 5)
    }

    /// Explains an action that failed with an empty log, if the release is the reason. From ROCm
    /// 7.2 the disassemble actions are stubs, though the version is still 3.0.
    pub(crate) fn check_silent_failure(&self, action: Action, status: Status) -> Result<()> {
        use Action::{DisassembleBytes, DisassembleExecutable, DisassembleRelocatable};
        let is_stub = self.since(3, 0)
            && status == Status::INVALID_ARGUMENT
            && [
                DisassembleRelocatable,
                DisassembleExecutable,
                DisassembleBytes,
            ]
            .contains(&action);
        self.require(
            !is_stub,
            format_args!("the action {action:?}: use a `Disassembler`"),
        )
    }

    /// From LLVM 20, `-ftime-report` needs a timer that only Clang's own `main` makes, and crashes.
    pub(crate) fn times_passes(&self) -> bool {
        !self.since(3, 0)
    }

    pub(crate) fn device_libraries(&self) -> DeviceLibraries {
        match self.is_renumbered() {
            true => DeviceLibraries::LinkedByCodegen,
            false => DeviceLibraries::Added,
        }
    }

    /// Whether code generation can link a file of bitcode, as Clang can from LLVM 17. That saves an
    /// action. It also hides the linked symbols, which LLVM 19 needs: it does not inline through a
    /// visible alias.
    pub(crate) fn links_in_codegen(&self) -> bool {
        self.since(2, 6)
    }

    /// Whether linking adds the build's target features to library functions that have their own.
    pub(crate) fn gives_libraries_our_features(&self) -> bool {
        self.since(2, 8)
    }

    /// An action that runs Clang's front end exactly once, so that options can choose its output.
    /// Comgr 3's cache splits the compile action in two, so there it is the preprocess action.
    /// Comgr 2.6 to 2.8 cannot use that one, since it fails for HIP.
    pub(crate) fn single_run(&self) -> (Action, DataKind) {
        match self.since(3, 0) {
            true => (Action::Preprocess, DataKind::Source),
            false => (Action::CompileToBitcode, DataKind::Bitcode),
        }
    }

    /// Whether the header of this major version of HIP may suit the release's Clang.
    pub(crate) fn suits_hip(&self, major: u32) -> bool {
        match () {
            () if self.since(3, 0) => major >= 6,
            () if self.since(2, 6) => major == 6,
            () => major == 5,
        }
    }

    /// The code object version to build: the one `asked` for, or else the release's default.
    /// Generic targets need version 6.
    pub(crate) fn code_object_version(&self, asked: Option<u8>, generic: bool) -> Result<u8> {
        let (known, usual) = match () {
            () if self.since(3, 0) => (4..=6, 6),
            () if self.since(2, 8) => (4..=6, 5),
            () => (3..=5, 4),
        };
        let version = asked.unwrap_or(if generic { 6 } else { usual });
        self.require(
            known.contains(&version),
            format_args!("code object version {version}"),
        )?;
        Ok(version)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn release(major: usize, minor: usize) -> Release {
        Release::new(Version::new(major, minor)).unwrap()
    }

    #[test]
    fn numbers_follow_the_reported_version() {
        for (major, minor, link, hip) in [(2, 4, 9, 4), (2, 8, 9, 4), (2, 9, 7, 3), (3, 6, 7, 3)] {
            let release = release(major, minor);
            assert_eq!(release.action(Action::LinkToExecutable).unwrap(), link);
            assert_eq!(release.language(Language::Hip).unwrap(), hip);
        }
    }

    #[test]
    fn a_missing_action_is_not_given_a_neighbours_number() {
        let error = release(3, 0)
            .action(Action::AddDeviceLibraries)
            .unwrap_err();
        assert_eq!(
            error.to_string(),
            "Comgr 3.0 does not support the action AddDeviceLibraries"
        );
    }
}
