//! What an OpenCL source is compiled with.

use std::ffi::OsStr;
use std::path::{self, Path};

use super::actions::Actions;
use super::arguments::{for_frontend, labelled, strings};
use super::frontend::{self, Prelude, Recipe, Unit, include};
use super::settings::Settings;
use crate::binding::{Comgr, Language, OPENCL_BASE_HEADER};
use crate::build::error::{Error, Result};
use crate::build::job::{Kind, Output};
use crate::build::quirks::Quirks;

/// The name of Clang's header of OpenCL's types and macros. Comgr's precompiled one names a file on
/// the machine that built it, so we bring our own.
const BASE_HEADER: &str = "opencl-c-base.h";

/// Newer Comgrs include a base header of their own. Defining its guard empties it, so that every
/// release builds with the same declarations and a user's header can still replace ours.
const BASE_GUARD: &str = "_OPENCL_BASE_H_";

/// What the device libraries implement. Without these, OpenCL 3.0's atomics take pointers of
/// named address spaces, for which they have no definitions.
const OPENCL_FEATURES: &str = "-cl-ext=+__opencl_c_generic_address_space,\
    +__opencl_c_program_scope_global_variables,+__opencl_c_read_write_images,\
    +__opencl_c_subgroups,+__opencl_c_pipes,+__opencl_c_device_enqueue,+cl_khr_depth_images";

pub(super) fn compile(
    actions: &mut Actions,
    settings: &Settings,
    unit: Unit<'_>,
) -> Result<Output> {
    // The user's base header goes into the prelude, since Comgrs after ROCm 10.0 refuse a second
    // file of that name.
    let users = unit.each_header().filter(|(name, _)| *name != BASE_HEADER);
    let mut headers = Vec::from_iter(users.map(|(name, text)| (name, labelled(name, text))));
    // A source may include the base header again. An empty one will do, after the prelude.
    let comgr = actions.comgr();
    if Quirks(comgr).takes_base_header() && unit.texts().any(|text| text.contains(BASE_HEADER)) {
        headers.push((BASE_HEADER, Vec::new()));
    }
    let text = prelude(settings, unit)?;
    let recipe = Recipe {
        language: Language::OpenCl12,
        options: options(comgr, settings, unit),
        prelude: Prelude::Text(&text),
        headers,
        epilogue: b"",
    };
    let mut output = Output::default();
    let reads = &mut output.reads;
    output.bytes = frontend::run(actions, settings, unit.input, recipe, reads)?;
    if !settings.options.include_dirs.is_empty() {
        // A base header that later appears in one of those folders would change the build.
        reads.from_memory.insert(BASE_HEADER.into());
    } else if reads.files.is_empty() && !settings.options.includes_from_current_folder {
        // From ROCm 7.2 Clang lists Comgr's own, which no file on disk can replace in this build.
        reads.from_memory.remove(OsStr::new(BASE_HEADER));
    }
    Ok(output)
}

/// The base header: the user's from memory or from an include folder, or else ours.
fn prelude(settings: &Settings, unit: Unit<'_>) -> Result<Vec<u8>> {
    let folders = settings.options.include_dirs.iter();
    let mut paths = folders.map(|folder| Path::new(folder).join(BASE_HEADER));
    let header = match (unit.header(BASE_HEADER), paths.find(|path| path.is_file())) {
        (Some(text), _) => labelled(BASE_HEADER, text),
        (None, Some(path)) => {
            let absolute = path::absolute(path).map_err(Error::io("find a header"))?;
            include(absolute.as_os_str())?
        }
        (None, None) => labelled(BASE_HEADER, OPENCL_BASE_HEADER.as_bytes()),
    };
    let open = format!("#undef {BASE_GUARD}\n");
    let close = format!("\n#ifndef {BASE_GUARD}\n#define {BASE_GUARD}\n#endif\n");
    Ok([open.as_bytes(), &header, close.as_bytes()].concat())
}

fn options(comgr: Comgr, settings: &Settings, unit: Unit<'_>) -> Vec<String> {
    let mut options = for_frontend(["-fdeclare-opencl-builtins", OPENCL_FEATURES]);
    // The optimiser may then call library functions that the source does not, such as one `sincos`
    // for a `sin` and a `cos`.
    options.extend(strings(["-mllvm", "-amdgpu-prelink"]));
    options.push(format!("-D{BASE_GUARD}"));

    let mut standards = settings.options.opencl.iter().map(String::as_str);
    let standard = match unit.input.kind {
        Kind::OpenClCpp => standards
            .rfind(|s| s.contains("++"))
            .or(Some("-cl-std=clc++")),
        _ => standards.next_back(),
    };
    options.extend(standard.map(String::from));

    // The macros that describe the device, with the values that AMD's OpenCL runtime gives them.
    let has_variables = standard.is_some_and(|s| !s.to_ascii_lowercase().contains("cl1."));
    let macros = [
        Some(("__OPENCL_VERSION__", 200)),
        (Quirks(comgr).has_images(&settings.target)).then_some(("__IMAGE_SUPPORT__", 1)),
        // The runtime gives most of the GPU's memory, which a build cannot know.
        has_variables.then_some(("CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE", 1 << 30)),
        (!may_name_media_ops(settings, unit)).then_some(("__NO_AMD_MEDIA_OPS", 1)),
    ];
    let ours =
        (macros.into_iter().flatten()).filter(|(name, _)| !settings.options.sets_macro(name));
    options.extend(ours.map(|(name, value)| format!("-D{name}={value}")));
    options
}

/// Whether the source might use AMD's media operations, whose declarations are slow to parse. An
/// include or pasted tokens could hide a use.
fn may_name_media_ops(settings: &Settings, unit: Unit<'_>) -> bool {
    let (source, options) = (
        String::from_utf8_lossy(unit.input.bytes()),
        &settings.options,
    );
    let words = (options.macros.iter().flatten())
        .chain(&options.frontend)
        .chain(&options.compiler);
    let mut texts = words.map(String::as_str).chain([&*source]);
    texts.any(|text| {
        ["amd_", "include", "imacros", "##"]
            .iter()
            .any(|word| text.contains(word))
    })
}
