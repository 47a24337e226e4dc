//! From a module to machine code, with what it needs of AMD's device libraries.

use super::actions::Actions;
use super::arguments::{for_frontend, strings, temporary_file};
use super::modules::link_bitcode;
use super::part::Part;
use super::reuse::Reuse;
use super::settings::Settings;
use super::subset::{self, Variant};
use super::{bitcode, kernels};
use crate::binding::{Action, DataKind};
use crate::build::error::{Result, Stage};
use crate::build::job::{Emit, Kind};
use crate::build::quirks::{DeviceLibraries, Quirks};

pub(super) fn generate(
    actions: &mut Actions,
    settings: &Settings,
    reuse: &Reuse<'_>,
    module: Part,
) -> Result<Part> {
    let release = Quirks(actions.comgr());
    let variant = Variant::of(settings, &module.bytes);
    let mut options = options(settings);
    if release.links_in_codegen() {
        variant.choose_in(&mut options);
    }
    let symbols = bitcode::symbols(&module.bytes);
    let needs_libraries = (symbols.as_ref()).is_none_or(|symbols| !symbols.undefined.is_empty());
    let subset = (symbols.filter(|_| needs_libraries)).and_then(|symbols| {
        subset::find(
            actions,
            settings,
            reuse,
            (&variant, &options),
            (&module.bytes, &symbols),
        )
    });

    let mut input = actions.input(DataKind::Bitcode, &module)?;
    let (mut file, mut links_all) = (None, false);
    match subset {
        Some(subset) if release.links_in_codegen() => {
            let path = file.insert(temporary_file(&subset)?).path();
            let link = ["-mlink-builtin-bitcode", &path.to_string_lossy()];
            options.extend(for_frontend(link));
        }
        None if !needs_libraries => {}
        None if release.device_libraries() == DeviceLibraries::LinkedByCodegen => links_all = true,
        subset => {
            let set = match subset {
                Some(subset) => {
                    actions.set([&input, &actions.comgr().data(DataKind::Bitcode, subset)?])?
                }
                None => variant.with_libraries(actions, &actions.set([&input])?)?,
            };
            let bytes = link_bitcode(actions, &set)?;
            input = actions.comgr().data(DataKind::Bitcode, bytes)?;
        }
    }
    let mut info = actions.info(options)?;
    if links_all {
        info.set_device_library_linking(true)?;
    }
    let (action, output, kind) = match settings.emit {
        Emit::Assembly => (Action::CodegenToAssembly, DataKind::Source, Kind::Assembly),
        _ => (
            Action::CodegenToRelocatable,
            DataKind::Relocatable,
            Kind::Relocatable,
        ),
    };
    let set = actions.set([&input])?;
    let code = actions.run(Stage::Codegen, (action, output), info, &set)?;
    Ok(Part {
        bytes: kernels::record(&module.bytes, code),
        name: module.name,
        kind,
    })
}

fn options(settings: &Settings) -> Vec<String> {
    // Releases differ in when they hide symbols by themselves.
    let hide = format!("-amdgpu-internalize-symbols={}", settings.is_whole_program);
    let mut options = strings(["-Qunused-arguments", "-mllvm", &hide]);
    // Frames are recorded for the check of calls between objects.
    options.extend((!settings.is_whole_program).then(|| "-fstack-size-section".into()));
    options.extend(settings.compiler_options());
    options
}
