//! How the C API differs between releases. No other module of the binding compares versions.

use std::fmt;

use comgr_sys::{v2, v3};

use super::action::{Action, Language};
use super::data_kind::DataKind;
use super::error::{BindingError, Result};
use super::status::Status;
use super::version::Version;

/// What one release supports, and the numbers that it gives to actions and languages.
pub(super) struct Release(Version);

impl Release {
    pub(super) fn new(version: Version) -> Result<Self> {
        match version.major() {
            1..=3 => Ok(Self(version)),
            _ => Err(BindingError::UnknownVersion(version)),
        }
    }

    pub(super) fn version(&self) -> Version {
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

    fn lacks(&self, what: impl fmt::Display) -> BindingError {
        BindingError::Unsupported {
            what: what.to_string(),
            version: self.0,
        }
    }

    pub(super) fn action(&self, action: Action) -> Result<u32> {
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

    pub(super) fn language(&self, language: Language) -> Result<u32> {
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

    pub(super) fn check_data_kind(&self, kind: DataKind) -> Result<()> {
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
    pub(super) fn check_bundle_linking(&self) -> Result<()> {
        self.require(self.since(2, 7), "linking bundles safely")
    }

    /// Explains an action that failed with an empty log, if the release is the reason. From ROCm
    /// 7.2 the disassemble actions are stubs, though the version is still 3.0.
    pub(super) fn check_silent_failure(&self, action: Action, status: Status) -> Result<()> {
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

    /// Options that keep an action out of Comgr 3's own cache, which grows with every action, and
    /// gives stale code once a linker script or a file that assembly includes has changed. Only a
    /// variable switches it off, and a library cannot set one. But it skips any command with an
    /// argument that starts as a profiling option does, so each tool gets one that has no effect.
    pub(super) fn without_own_cache(&self, action: Action) -> &'static [&'static str] {
        const CLANG: [&str; 2] = ["-Xclang", "-ftime-trace-granularity=500"];
        const LINKER: &str = "-Wl,-L,-fprofile-none";
        match action {
            _ if !self.since(3, 0) => &[],
            Action::Assemble => &["-Xassembler", "-I", "-Xassembler", "-fprofile-none"],
            Action::LinkToExecutable => &[LINKER],
            Action::CompileToExecutable => &[CLANG[0], CLANG[1], LINKER],
            Action::Preprocess
            | Action::CompileToBitcode
            | Action::CompileWithDeviceLibraries
            | Action::CompileToRelocatable
            | Action::CodegenToRelocatable
            | Action::CodegenToAssembly => &CLANG,
            _ => &[],
        }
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
