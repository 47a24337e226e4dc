//! Links the variants of AMD's device libraries that a build's options imply.

use std::io::Write;

use tempfile::NamedTempFile;

use super::bitcode;
use super::frontend::for_frontend;
use super::source::Kind;
use super::steps::Steps;
use crate::release::DeviceLibraries;
use crate::{Action, ActionInfo, Data, DataKind, Language, Result};

/// A choice of library, as an action's word and as a Clang option.
type Variant = (&'static str, &'static str);

impl Steps<'_> {
    /// Links into `module` what it needs of the libraries, or has `codegen` do that.
    pub(super) fn with_device_libraries(
        &mut self,
        module: Data,
        codegen: &mut ActionInfo,
    ) -> Result<Data> {
        let symbols = bitcode::symbols(&module.to_vec()?);
        if (symbols.as_ref()).is_some_and(|symbols| symbols.undefined.is_empty()) {
            return Ok(module);
        }
        let slice = symbols.and_then(|symbols| self.slice_for(&symbols));
        // A slice goes in the same way as the libraries do. Any other would change the order in
        // which LLVM keeps values' uses, and with it the choice of registers.
        match (self.comgr.release().device_libraries(), slice) {
            (DeviceLibraries::Added, None) => self.link_libraries(&[&module]),
            (DeviceLibraries::Added, Some(slice)) => {
                let slice = self.comgr.data(DataKind::Bitcode, slice.bitcode())?;
                self.link_bitcode(&self.set([&module, &slice])?)
            }
            (DeviceLibraries::LinkedByCodegen, slice) => {
                match slice.and_then(|slice| self.as_file(slice.bitcode())) {
                    Some(path) => {
                        let link = for_frontend(["-mlink-builtin-bitcode", &path]);
                        codegen.set_options([codegen.options()?, link].concat())?;
                    }
                    None => codegen.set_device_library_linking(true)?,
                }
                Ok(module)
            }
        }
    }

    /// Writes a file that lasts as long as the build, and gives its path.
    fn as_file(&mut self, bytes: &[u8]) -> Option<String> {
        let mut file = NamedTempFile::new().ok()?;
        file.write_all(bytes).ok()?;
        self.slice_file
            .insert(file)
            .path()
            .to_str()
            .map(String::from)
    }

    /// Links `modules` and the libraries, where an action hands the libraries out.
    pub(super) fn link_libraries(&mut self, modules: &[&Data]) -> Result<Data> {
        // Version 3 has no word of its own, but passes arguments as 4 does.
        let version = format!("code_object_v{}", self.code_object_version.max(4));
        let words = (self.math_variants().map(|(word, _)| word))
            // Without this word, a wave64 GPU silently gets the wave32 library.
            .chain(self.modes.wave64.then_some("wavefrontsize64"))
            .chain([version.as_str()]);
        let mut info = self.info(words)?;
        info.set_language(match self.is_hip_alone() {
            true => Language::Hip,
            false => Language::OpenCl12,
        })?;
        let set = info.run(
            Action::AddDeviceLibraries,
            &self.set(modules.iter().copied())?,
        )?;
        self.link_bitcode(&set)
    }

    /// The options by which code generation chooses variants, where it links the libraries.
    pub(super) fn math_options(&self) -> impl Iterator<Item = String> {
        let chooses = self.comgr.release().device_libraries() == DeviceLibraries::LinkedByCodegen;
        (self.math_variants().filter(move |_| chooses)).map(|(_, option)| option.into())
    }

    pub(super) fn is_hip_alone(&self) -> bool {
        let has = |kind| self.job.inputs.iter().any(|input| input.kind == kind);
        has(Kind::Hip) && !has(Kind::OpenCl)
    }

    fn math_variants(&self) -> impl Iterator<Item = Variant> + use<> {
        let (math, is_hip) = (&self.options.math, self.is_hip_alone());
        // As in Clang, OpenCL flushes where denormals are slow, and HIP's square root is exact.
        let has_slow_denormals = self.target.generation().is_some_and(|number| number < 9)
            && self.target.processor() != "gfx801";
        let flush = (math.flush_denormals).unwrap_or(has_slow_denormals && !is_hip);
        [
            (math.finite_only, ("finite_only", "-cl-finite-math-only")),
            (
                math.unsafe_math,
                ("unsafe_math", "-cl-unsafe-math-optimizations"),
            ),
            (flush, ("daz_opt", "-cl-denorms-are-zero")),
            (
                math.exact_sqrt.unwrap_or(is_hip),
                (
                    "correctly_rounded_sqrt",
                    "-cl-fp32-correctly-rounded-divide-sqrt",
                ),
            ),
        ]
        .into_iter()
        .filter_map(|(on, variant)| on.then_some(variant))
    }
}
