//! What a HIP source is compiled with: only HIP's keywords, or all of hipRTC's header.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hasher};
use std::path::Path;
use std::sync::Arc;

use super::actions::Actions;
use super::arguments::{for_frontend, labelled, strings};
use super::bitcode;
use super::frontend::{self, Prelude, Recipe, Unit};
use super::hip_runtime::{HipRuntime, is_hip_header};
use super::lean::LeanHeader;
use super::reuse::Reuse;
use super::settings::Settings;
use crate::binding::Language;
use crate::build::error::{Error, Result, Stage};
use crate::build::job::{BITCODE_MAGIC, Emit, Output, Reads, environment, macro_name, scan};

/// Starts the name of the variable that holds the address of a name expression.
const NAME_VARIABLE: &str = "__comgr_name_";

/// Compiles a source either bare, with only HIP's keywords, or with the runtime header. It gets the
/// header if the build asks for that, or if it includes one of HIP's headers. If the first choice
/// was a guess and fails, the other is tried.
pub(super) fn compile(
    actions: &mut Actions,
    settings: &Settings,
    reuse: &Reuse<'_>,
    unit: Unit<'_>,
) -> Result<Output> {
    // Each attempt has its own log. The files that both read count for the cache, since the first
    // one's failure chose the second.
    let attempt = |has_runtime, mut reads: Reads| {
        let mut actions = actions.clone();
        let bytes = if has_runtime {
            with_runtime(&mut actions, settings, reuse, unit, &mut reads)
        } else {
            bare(&mut actions, settings, unit, &mut reads)
        };
        (bytes, actions, reads)
    };
    let starts_with_runtime = settings.hip_runtime || surely_includes_hip(settings, unit);
    let (bytes, used, reads) = match attempt(starts_with_runtime, Reads::default()) {
        failed @ (Err(_), ..) if starts_with_runtime && !settings.hip_runtime => {
            // AMD's headers on disk may work where hipRTC's is missing or lacks the host API.
            let bare = attempt(false, failed.2.clone());
            if bare.0.is_ok() { bare } else { failed }
        }
        (Err(error), _, reads) if !starts_with_runtime && wanted_hip(&error, &reads) => {
            // Clang lists no files after a missing header. The build can still be cached, since the
            // cache watches the names of the stand-in headers.
            attempt(
                true,
                Reads {
                    doubt: None,
                    ..reads
                },
            )
        }
        outcome => outcome,
    };
    *actions = used;
    let bytes = bytes?;
    Ok(Output {
        lowered_names: lowered_names(actions, unit, &bytes)?,
        bytes,
        reads,
        log: String::new(),
    })
}

/// Whether the source includes one of HIP's headers, and not some header of the user's by its name.
fn surely_includes_hip(settings: &Settings, unit: Unit<'_>) -> bool {
    let names = scan::leading_includes(unit.input.bytes());
    let mut hips = (names.iter()).filter(|name| name.starts_with("hip") && is_hip_header(name));
    hips.any(|name| !is_the_users(name, settings, unit))
}

/// Whether a header of this name is in memory, or in an include folder that is not AMD's.
fn is_the_users(name: &Path, settings: &Settings, unit: Unit<'_>) -> bool {
    let named = settings.options.include_dirs.iter().map(Path::new);
    let mut folders = unit.input.folder().into_iter().chain(named);
    let found = folders.find(|folder| folder.join(name).is_file());
    unit.header(&name.to_string_lossy()).is_some()
        || found.is_some_and(|folder| !folder.join("hip/amd_detail").is_dir())
}

/// Whether a bare compilation that failed had looked for one of HIP's headers.
fn wanted_hip(error: &Error, reads: &Reads) -> bool {
    // After a header that it cannot find, Clang lists no files. Its log shows the way there.
    let log = error.to_string();
    let includers = log
        .lines()
        .filter_map(|line| line.strip_prefix("In file included from "));
    let includers = includers.filter_map(|place| place.rsplitn(3, ':').last());
    let mut files = reads
        .files
        .iter()
        .map(Path::new)
        .chain(includers.map(Path::new));
    missing_header(error).is_some_and(|name| name.starts_with("hip/")) || files.any(is_hip_header)
}

/// The header that a compilation did not find.
fn missing_header(error: &Error) -> Option<&str> {
    let Error::Build(error) = error else {
        return None;
    };
    error.diagnostics().iter().find_map(|diagnostic| {
        let (name, _) = diagnostic
            .message()
            .strip_prefix('\'')?
            .split_once("' file not found")?;
        Some(name)
    })
}

fn bare(
    actions: &mut Actions,
    settings: &Settings,
    unit: Unit<'_>,
    reads: &mut Reads,
) -> Result<Vec<u8>> {
    let prelude = Prelude::Text(include_bytes!("hip-prelude.h"));
    let output = run(actions, settings, unit, prelude, Vec::new(), reads);
    output.map_err(|error| {
        let names = ["threadIdx", "blockIdx", "blockDim", "gridDim", "__syncthreads"];
        let log = error.to_string();
        match names.iter().find(|name| log.contains(&format!("undeclared identifier '{name}'"))) {
            Some(name) => actions.fail(Stage::Compile, &format!(
                "{name} needs #include <hip/hip_runtime.h>, or the switch hip_runtime (--hip-runtime)"
            )),
            None => error,
        }
    })
}

fn with_runtime(
    actions: &mut Actions,
    settings: &Settings,
    reuse: &Reuse<'_>,
    unit: Unit<'_>,
    reads: &mut Reads,
) -> Result<Vec<u8>> {
    let runtime = reuse.hip_runtime().inspect_err(|_| {
        reads.doubt = Some("installing hipRTC's header would change the build".into());
    })?;
    reads.libraries.insert(runtime.file.display().to_string());
    let precompiled = precompiled(actions, settings, reuse, &runtime, unit);
    let text;
    let prelude = match &precompiled {
        Some(bytes) => Prelude::Precompiled(bytes),
        None => {
            text = shielded(&runtime, settings);
            Prelude::Text(&text)
        }
    };
    let headers = stand_ins(&runtime, settings, unit);
    let output = run(actions, settings, unit, prelude, headers, reads);
    output.map_err(|error| match missing_header(&error).and_then(advice) {
        Some(message) => actions.fail(Stage::Compile, &message),
        None => error,
    })
}

/// What to do about a missing header that is HIP's, or named like those of the C++ library.
fn advice(header: &str) -> Option<String> {
    if header.starts_with("hip/") {
        return Some(format!(
            "{header} is not part of hipRTC's header: install hip-dev (AMD's packages) or \
             libamdhip64-dev (Debian and Ubuntu), and add its folder with -I"
        ));
    }
    (!header.contains(['.', '/'])).then(|| {
        format!(
            "device code has no C++ standard library, as with hipRTC: remove #include <{header}>, \
             since <hip/hip_runtime.h> declares printf, the math functions and the sized integers"
        )
    })
}

/// The runtime header, precompiled for this build's options. Even a first build uses one, so that
/// its output equals that of later builds. With `None`, the caller compiles the header as text,
/// which reports any error.
fn precompiled(
    actions: &Actions,
    settings: &Settings,
    reuse: &Reuse<'_>,
    runtime: &HipRuntime,
    unit: Unit<'_>,
) -> Option<Arc<[u8]>> {
    let macros = settings.options.macros.iter();
    let macros = macros.filter(|[_, value]| runtime.depends_on(macro_name(value)));
    // Clang does not check that a header suits the options, so we must understand them all.
    if settings.emit == Emit::Preprocessed || settings.options.is_opaque {
        return None;
    }
    let mut options = [options(settings), settings.compiler_options()].concat();
    options.extend(macros.flatten().cloned());
    let lean = lean_header(runtime, settings, unit);
    let text = lean.map_or(&*runtime.prelude, |lean| lean.text.as_bytes());
    let key = (
        ("header", lean.is_some()),
        settings.target.to_string(),
        &options,
        runtime.file.as_os_str(),
        (&runtime.stamp, &runtime.version[..]),
    );
    reuse.get(&key, |_| true).or_else(|| {
        let made = frontend::precompile(&mut actions.clone(), Language::Hip, &options, text);
        let made: Arc<[u8]> = made.ok()?.into();
        reuse.put(&key, made.clone());
        Some(made)
    })
}

/// The lean form of the header, if it suits the source.
fn lean_header<'a>(
    runtime: &'a HipRuntime,
    settings: &Settings,
    unit: Unit<'_>,
) -> Option<&'a LeanHeader> {
    let options = &settings.options;
    if options.includes_from_current_folder || !environment::appended_options().is_empty() {
        return None;
    }
    let is_stand_in = |name: &Path| {
        let mut names = runtime.headers.iter().map(Path::new);
        names.any(|its| its == name) && !is_the_users(name, settings, unit)
    };
    let macros = options.macros.iter().map(|[_, value]| value);
    let others = macros.chain(&unit.input.name_expressions);
    let mut texts = others.map(String::as_bytes).chain([unit.input.bytes()]);
    (runtime.lean()).filter(|lean| texts.all(|text| lean.suits(text, is_stand_in)))
}

/// The runtime header as text. The user's macros that a precompiled header would not see are
/// undefined around it, so that both forms give the same result.
fn shielded(runtime: &HipRuntime, settings: &Settings) -> Vec<u8> {
    let names = settings.options.macros.iter().map(|[_, v]| macro_name(v));
    let (mut before, mut after) = (String::new(), String::from("\n"));
    for name in names.filter(|name| !runtime.depends_on(name)) {
        before += &format!("#pragma push_macro(\"{name}\")\n#undef {name}\n");
        after += &format!("#pragma pop_macro(\"{name}\")\n");
    }
    [before.as_bytes(), &runtime.prelude, after.as_bytes()].concat()
}

/// Stand-ins for the HIP headers whose contents the runtime header already has, so that including
/// them succeeds. Most are empty.
fn stand_ins(
    runtime: &HipRuntime,
    settings: &Settings,
    unit: Unit<'_>,
) -> Vec<(&'static str, Vec<u8>)> {
    let has_includes = unit.texts().any(|text| text.contains("include"));
    if !has_includes && !settings.options.includes_from_current_folder {
        return Vec::new();
    }
    let text = |name| match name {
        "hip/hip_runtime.h" => {
            let mut text = String::from(include_str!("hip-runtime-rest.h"));
            // HIP 6 declares these, and a source written for hipRTC 7 may have its own.
            for (name, builtin) in [
                ("int64_t", "__INT64_TYPE__"),
                ("uint64_t", "__UINT64_TYPE__"),
            ] {
                if runtime.version[0] >= 7 && !unit.texts().any(|text| declares(&text, name)) {
                    text += &format!("typedef {builtin} {name};\n");
                }
            }
            text
        }
        "hip/hip_runtime_api.h" | "hip/hip_version.h" => "#include <hip/hip_runtime.h>\n".into(),
        _ => String::new(),
    };
    let names =
        (runtime.headers.iter()).filter(|name| !is_the_users(name.as_ref(), settings, unit));
    names.map(|&name| (name, text(name).into())).collect()
}

/// Whether C++ has a `typedef` or an alias that declares this type's name.
fn declares(text: &str, name: &str) -> bool {
    text.match_indices(name).any(|(at, _)| {
        let (before, after) = (&text[..at], text[at + name.len()..].trim_start());
        let statement = before.rsplit([';', '\n']).next().unwrap_or_default();
        before.ends_with(char::is_whitespace)
            && match after.chars().next() {
                Some(';') => statement.contains("typedef"),
                Some('=') => statement.trim_end().ends_with("using"),
                _ => false,
            }
    })
}

fn run<'a>(
    actions: &mut Actions,
    settings: &Settings,
    unit: Unit<'a>,
    prelude: Prelude<'a>,
    mut headers: Vec<(&'a str, Vec<u8>)>,
    reads: &mut Reads,
) -> Result<Vec<u8>> {
    headers.extend(
        unit.each_header()
            .map(|(name, text)| (name, labelled(name, text))),
    );
    // Clang would derive this ID, which ends up in symbol names, from the temporary path.
    let mut id = DefaultHasher::new();
    id.write(unit.input.name.as_bytes());
    id.write(unit.input.bytes());
    let recipe = Recipe {
        language: Language::Hip,
        options: [vec![format!("-cuid={:x}", id.finish())], options(settings)].concat(),
        prelude,
        headers,
        epilogue: &name_variables(unit),
    };
    frontend::run(actions, settings, unit.input, recipe, reads)
}

fn options(settings: &Settings) -> Vec<String> {
    let mut options = strings(["-nogpuinc", "-std=c++17"]);
    // Functions stay visible to the other sources; code generation hides them later.
    options.extend(strings(["-mllvm", "-amdgpu-internalize-symbols=false"]));
    // This also gives each static kernel a suffix, to tell it from those of other sources.
    let (rdc, others): (Vec<_>, _) = (settings.options.hip.iter()).partition(|o| *o == "-fgpu-rdc");
    if !settings.is_lone_source || !rdc.is_empty() {
        options.extend(for_frontend(["-fgpu-rdc"]));
    }
    options.extend(others.into_iter().cloned());
    options
}

/// For each name expression, a variable that holds its address and so instantiates it.
fn name_variables(unit: Unit<'_>) -> Vec<u8> {
    let mut text = Vec::new();
    for (index, expression) in unit.input.name_expressions.iter().enumerate() {
        // A cast, as to one of several overloads, is an address already.
        let is_address = expression.starts_with(['&', '(']) || expression.ends_with(')');
        let take = if is_address { "" } else { "&" };
        // Only the host's side can choose among overloaded kernels.
        let variable = format!(
            "static constexpr auto __comgr_address_{index} = (\n{take}{expression}\n);\n\
             __attribute__((device, used)) static const void *const {NAME_VARIABLE}{index}_ = \
             (const void *)__comgr_address_{index};\n"
        );
        // The first break may only end a line that a backslash continues.
        text.extend(b"\n\n");
        text.extend(labelled("<name expression>", variable.as_bytes()));
    }
    text
}

fn lowered_names(
    actions: &Actions,
    unit: Unit<'_>,
    output: &[u8],
) -> Result<BTreeMap<String, String>> {
    let expressions = &unit.input.name_expressions;
    if expressions.is_empty() || !output.starts_with(BITCODE_MAGIC) {
        return Ok(BTreeMap::new());
    }
    let pointers = bitcode::pointers(output).unwrap_or_default().into_iter();
    let by_index: BTreeMap<usize, _> = pointers
        .filter_map(|(variable, symbol)| {
            let (index, _) = variable.split_once(NAME_VARIABLE)?.1.split_once('_')?;
            Some((index.parse().ok()?, symbol))
        })
        .collect();
    let lowered = |(index, expression): (usize, &String)| match by_index.get(&index) {
        Some(&symbol) => Ok((expression.clone(), symbol.into())),
        None => {
            let message = format!("the name expression {expression} is no kernel or variable");
            Err(actions.fail(Stage::Compile, &message))
        }
    };
    expressions.iter().enumerate().map(lowered).collect()
}
