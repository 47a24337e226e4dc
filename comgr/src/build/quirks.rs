//! How releases differ for a build. No other module of this layer compares versions.

use std::fmt;

use amdgpu_code_object::TargetId;

use super::error::{Error, Result};
use crate::binding::{Action, Comgr, DataKind, Version};

/// How a release supplies its device libraries.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum DeviceLibraries {
    /// Before Comgr 3, an action adds them to a data set, and linking bitcode takes what is needed.
    Added,
    /// From Comgr 3, code generation links them when a flag is set.
    LinkedByCodegen,
}

/// What a build must know of one release.
#[derive(Clone, Copy)]
pub(crate) struct Quirks(pub(crate) Comgr);

impl Quirks {
    fn since(self, major: usize, minor: usize) -> bool {
        self.0.version() >= Version::new(major, minor)
    }

    fn require(self, supported: bool, what: impl fmt::Display) -> Result<()> {
        supported.then_some(()).ok_or_else(|| Error::Unsupported {
            what: what.to_string(),
            version: self.0.version(),
        })
    }

    /// Compilers before Comgr 2.4 lack options that the build pipeline needs.
    pub(crate) fn check_builder(self) -> Result<()> {
        self.require(
            self.since(2, 4),
            "the builder, which needs ROCm 5.2 or later",
        )
    }

    /// Whether an input may be named `opencl-c-base.h`. Some release after 3.4 starts to refuse a
    /// second file of that name beside its own.
    pub(crate) fn takes_base_header(self) -> bool {
        !self.since(3, 5)
    }

    /// From LLVM 20, `-ftime-report` needs a timer that only Clang's own `main` makes, and crashes.
    pub(crate) fn times_passes(self) -> bool {
        !self.since(3, 0)
    }

    pub(crate) fn device_libraries(self) -> DeviceLibraries {
        if self.0.has_action(Action::AddDeviceLibraries) {
            DeviceLibraries::Added
        } else {
            DeviceLibraries::LinkedByCodegen
        }
    }

    /// Whether code generation can link a file of bitcode, as Clang can from LLVM 17. That saves an
    /// action. It also hides the linked symbols, which LLVM 19 needs: it does not inline through a
    /// visible alias.
    pub(crate) fn links_in_codegen(self) -> bool {
        self.since(2, 6)
    }

    /// Whether linking adds the build's target features to library functions that have their own.
    pub(crate) fn gives_libraries_our_features(self) -> bool {
        self.since(2, 8)
    }

    /// An action that runs Clang's front end exactly once, so that options can choose its output.
    /// Comgr 3's cache splits the compile action in two, so there it is the preprocess action.
    /// Comgr 2.6 to 2.8 cannot use that one, since it fails for HIP.
    pub(crate) fn single_run(self) -> (Action, DataKind) {
        if self.since(3, 0) {
            (Action::Preprocess, DataKind::Source)
        } else {
            (Action::CompileToBitcode, DataKind::Bitcode)
        }
    }

    /// Whether the header of this major version of HIP may suit the release's Clang.
    pub(crate) fn suits_hip(self, major: u32) -> bool {
        if self.since(3, 0) {
            major >= 6
        } else {
            major == if self.since(2, 6) { 6 } else { 5 }
        }
    }

    /// The code object version to build: the one `asked` for, or else the release's default.
    /// Generic targets need version 6.
    pub(crate) fn code_object_version(self, asked: Option<u8>, generic: bool) -> Result<u8> {
        let (known, usual) = if self.since(3, 0) {
            (4..=6, 6)
        } else if self.since(2, 8) {
            (4..=6, 5)
        } else {
            (3..=5, 4)
        };
        let version = asked.unwrap_or(if generic { 6 } else { usual });
        self.require(
            known.contains(&version),
            format_args!("code object version {version}"),
        )?;
        Ok(version)
    }

    /// Whether kernels for `target` can use images.
    pub(crate) fn has_images(self, target: &TargetId) -> bool {
        let stated = || {
            let isa = self.0.isa_metadata(&target.isa_name()).ok()?;
            isa.get("ImageSupport").ok()??.text().ok()
        };
        // Comgr reports this from ROCm 7.2.
        stated().map_or(target.has_images(), |text| text != "0")
    }
}
