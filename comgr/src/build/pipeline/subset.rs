//! Subsets of the device libraries.
//!
//! Most of a small build goes into reading megabytes of libraries to use a few functions. A subset
//! is a bitcode module with only the functions that builds have needed so far. To *cut* one is to
//! link a stub, which names those functions, with the whole libraries.
//!
//! Linking takes the same functions from a shared subset as from one cut for that build alone, so
//! the optimiser sees the same module.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde::{Deserialize, Serialize};

use super::actions::Actions;
use super::arguments::{for_frontend, strings};
use super::bitcode::{self, Symbols};
use super::modules::{KEEP_AS_IR, link_bitcode, parse_ir};
use super::reuse::Reuse;
use super::settings::Settings;
use crate::binding::{Action, DataKind, DataSet, Language};
use crate::build::error::{Result, Stage};
use crate::build::quirks::{DeviceLibraries, Quirks};
use crate::build::text::into_text;

/// A subset that has been asked for more names than this starts afresh.
const MAX_NAMES: usize = 4096;

/// An array of pointers that pulls the wanted functions in, when a subset is cut.
const ANCHOR: &str = "__device_library_subset";

/// The names in the libraries that every language has start with these.
const COMMON_PREFIXES: [&str; 3] = ["__ocml_", "__ockl_", "__oclc_"];

/// Some Clangs define this in every module. The libraries give it the code object version times 100.
const ABI_VERSION: &str = "__oclc_ABI_version";

/// The choices that are baked into the device libraries.
pub(super) struct Variant {
    /// Each math choice, as an option of the action that adds the libraries and as a Clang option.
    math: Vec<(&'static str, &'static str)>,
    is_wave64: bool,
    is_hip: bool,
    code_object_version: u8,
}

impl Variant {
    /// The variant for a module, which may come from a build with other options.
    pub(super) fn of(settings: &Settings, module: &[u8]) -> Self {
        let math = settings.choices;
        let flush = math.flush_denormals
            || bitcode::origin(module).is_some_and(|it| it.flushes == Some(true));
        let exact = "-cl-fp32-correctly-rounded-divide-sqrt";
        let choices = [
            (math.finite_only, "finite_only", "-cl-finite-math-only"),
            (
                math.unsafe_math,
                "unsafe_math",
                "-cl-unsafe-math-optimizations",
            ),
            (flush, "daz_opt", "-cl-denorms-are-zero"),
            (math.exact_sqrt, "correctly_rounded_sqrt", exact),
        ];
        let chosen = choices.into_iter().filter(|(on, ..)| *on);
        Self {
            math: chosen.map(|(_, word, option)| (word, option)).collect(),
            is_wave64: settings.choices.modes.wave64,
            is_hip: settings.is_hip_alone,
            code_object_version: settings.code_object_version,
        }
    }

    fn has(&self, word: &str) -> bool {
        self.math.iter().any(|&(its, _)| its == word)
    }

    /// Makes the options choose it, where code generation does the linking.
    pub(super) fn choose_in(&self, options: &mut Vec<String>) {
        let has = |word| self.has(word);
        // The driver goes by these even when a later option has undone part of them.
        options.retain(|option| match option.as_str() {
            "-ffast-math" => has("finite_only") && has("unsafe_math"),
            "-ffinite-math-only" => has("finite_only"),
            "-funsafe-math-optimizations" => has("unsafe_math"),
            _ => true,
        });
        options.extend(self.math.iter().map(|&(_, option)| option.into()));
    }

    /// The options that choose it when a HIP stub is compiled, and keep all else out of the stub.
    fn for_hip(&self) -> Vec<String> {
        let choices = [
            ("finite_only", "finite-math-only"),
            ("unsafe_math", "unsafe-math-optimizations"),
            ("daz_opt", "gpu-flush-denormals-to-zero"),
            (
                "correctly_rounded_sqrt",
                "hip-fp32-correctly-rounded-divide-sqrt",
            ),
        ];
        let spell = |(word, flag)| format!("-f{}{flag}", if self.has(word) { "" } else { "no-" });
        [
            strings(["-nogpuinc", "-g0", "-w"]),
            choices.map(spell).into(),
        ]
        .concat()
    }

    /// Adds the libraries to `modules`, on releases that have an action for it.
    pub(super) fn with_libraries(&self, actions: &Actions, modules: &DataSet) -> Result<DataSet> {
        // Version 3 has no word of its own, but passes arguments as 4 does.
        let version = format!("code_object_v{}", self.code_object_version.max(4));
        let words = (self.math.iter().map(|&(word, _)| word))
            // Without this word, a wave64 GPU silently gets the wave32 library.
            .chain(self.is_wave64.then_some("wavefrontsize64"))
            .chain([version.as_str()]);
        let mut info = actions.info(words)?;
        info.set_language(if self.is_hip {
            Language::Hip
        } else {
            Language::OpenCl12
        })?;
        Ok(info.run(Action::AddDeviceLibraries, modules)?)
    }
}

#[derive(Serialize, Deserialize)]
struct Subset {
    wanted: BTreeSet<String>,
    #[serde(with = "serde_bytes")]
    bitcode: Vec<u8>,
    /// Functions of which it has private copies, which a build's own could not replace.
    private: BTreeSet<String>,
}

/// How a subset is cut.
#[derive(Clone, Copy, PartialEq, Serialize)]
enum Route {
    /// Before Comgr 3, an action adds the libraries and another links them.
    Linker,
    /// Code generation links them all, OpenCL's too.
    Codegen,
    /// Compiling HIP links all but OpenCL's, which takes nine tenths of the time to read.
    Hip,
}

/// Finds or cuts a subset for a module with these symbols, whose code generation gets these
/// `options`. With `None`, the caller links the whole libraries.
pub(super) fn find(
    actions: &Actions,
    settings: &Settings,
    reuse: &Reuse<'_>,
    (variant, options): (&Variant, &[String]),
    (module, symbols): (&[u8], &Symbols),
) -> Option<Vec<u8>> {
    // No other name is in the libraries, and these need no quotes in IR.
    let is_plain = |name: &&String| name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_');
    let needed: BTreeSet<_> = symbols.undefined.iter().filter(is_plain).cloned().collect();
    let is_common = |name: &String| COMMON_PREFIXES.iter().any(|it| name.starts_with(it));
    let route = match Quirks(actions.comgr()).device_libraries() {
        DeviceLibraries::Added => Route::Linker,
        _ if variant.is_hip && needed.iter().all(is_common) => Route::Hip,
        _ => Route::Codegen,
    };
    // The log of a cut is dropped, since it is not about the user's program.
    let cut = |wanted| {
        cut(
            &mut actions.clone(),
            settings,
            (variant, options),
            route,
            wanted,
        )
    };

    let is_librarys = |name: &String| {
        let value = u64::from(settings.code_object_version) * 100;
        name == ABI_VERSION && bitcode::integer(module, name) == Some(value)
    };
    let serves = |subset: &Subset| {
        route == Route::Linker
            || subset
                .private
                .intersection(&symbols.defined)
                .all(is_librarys)
    };
    // Unused library code may otherwise stay in the output, and would depend on earlier builds.
    let drops_unused = settings.is_whole_program && !settings.options.unoptimised;
    if drops_unused && !settings.options.is_opaque {
        let target = settings.target.to_string();
        let key = (
            "subset",
            target,
            variant.is_hip,
            route,
            options,
            &variant.math,
        );
        let subset = shared(reuse, &key, &needed, cut)?;
        if serves(&subset) {
            return Some(subset.bitcode);
        }
    }
    // That route gives what linking the whole libraries does.
    if route == Route::Codegen {
        return None;
    }
    Some(cut(needed).ok()?.filter(serves)?.bitcode)
}

/// The subset that builds with this key share, cut again if it lacks something.
fn shared(
    reuse: &Reuse<'_>,
    key: &impl Serialize,
    needed: &BTreeSet<String>,
    cut: impl Fn(BTreeSet<String>) -> Result<Option<Subset>>,
) -> Option<Subset> {
    let read = |bytes: &[u8]| rmp_serde::from_slice::<Subset>(bytes).ok();
    let is_enough = |subset: &Subset| needed.is_subset(&subset.wanted);
    let known = reuse.get(key, |bytes| read(bytes).is_some_and(|it| is_enough(&it)));
    let mut wanted = match known.and_then(|bytes| read(&bytes)) {
        Some(subset) if is_enough(&subset) => return Some(subset),
        Some(subset) if subset.wanted.len() < MAX_NAMES => subset.wanted,
        _ => BTreeSet::new(),
    };
    wanted.extend(needed.iter().cloned());
    let subset = cut(wanted).ok()??;
    reuse.put(key, rmp_serde::to_vec(&subset).ok()?.into());
    Some(subset)
}

fn cut(
    actions: &mut Actions,
    settings: &Settings,
    (variant, options): (&Variant, &[String]),
    route: Route,
    wanted: BTreeSet<String>,
) -> Result<Option<Subset>> {
    let comgr = actions.comgr();
    // The anchor must not stay, or each build would take the whole subset.
    let bitcode = match route {
        Route::Linker => {
            let stub = comgr.data(DataKind::Bitcode, stub(&wanted))?;
            // On Comgr 2.4 this byte reaches relocatable objects, which must still link together.
            let overriding = ir(&format!("@{ANCHOR} = common hidden global i8 0"));
            let stubs = actions.set([&stub, &comgr.data(DataKind::Bitcode, overriding)?])?;
            let all = variant.with_libraries(actions, &stubs)?;
            let bitcode = link_bitcode(actions, &all)?;
            let is_widened = settings.choices.modes.wave64 && settings.target.has_wave32();
            if is_widened && !Quirks(comgr).gives_libraries_our_features() {
                edited(actions, bitcode, None, for_64_lanes)?
            } else {
                bitcode
            }
        }
        Route::Codegen => {
            let stub = stub(&wanted).into();
            edited(actions, stub, Some(options), |line| exported(line, &wanted))?
        }
        Route::Hip => {
            let stub = comgr.named_data(DataKind::Source, "stub", hip_stub(&wanted))?;
            let unoptimised = for_frontend(["-disable-llvm-passes"]);
            let mut info = actions.info([options, &variant.for_hip(), &unoptimised].concat())?;
            info.set_language(Language::Hip)?;
            info.set_device_library_linking(true)?;
            let action = (Action::CompileToBitcode, DataKind::Bitcode);
            let bitcode = actions.run(Stage::Codegen, action, info, &actions.set([&stub])?)?;
            // The stub's flags could clash with those of the user's module.
            edited(actions, bitcode, None, |line| {
                exported(line, &wanted).filter(|_| !line.starts_with("!llvm.module.flags"))
            })?
        }
    };
    Ok(bitcode::symbols(&bitcode).map(|symbols| Subset {
        wanted,
        bitcode,
        private: symbols.private,
    }))
}

/// Replaces or drops each line of a module's IR. With `libraries`, it is first linked with the
/// device libraries that those options choose.
fn edited(
    actions: &mut Actions,
    module: Vec<u8>,
    libraries: Option<&[String]>,
    edit: impl Fn(&str) -> Option<String>,
) -> Result<Vec<u8>> {
    let comgr = actions.comgr();
    let mut info = actions.info([libraries.unwrap_or_default(), &strings(KEEP_AS_IR)].concat())?;
    if libraries.is_some() {
        info.set_device_library_linking(true)?;
    }
    let module = actions.set([&comgr.data(DataKind::Bitcode, module)?])?;
    let action = (Action::CodegenToAssembly, DataKind::Source);
    let text = into_text(actions.run(Stage::Codegen, action, info, &module)?);
    let text: String = text.split_inclusive('\n').filter_map(edit).collect();
    parse_ir(actions, &comgr.data(DataKind::Bitcode, text)?)
}

/// Before Comgr 2.8, a library function with target features of its own does not get the build's,
/// and would be compiled for wave32. This adds the wavefront size to a feature list that has none.
fn for_64_lanes(line: &str) -> Option<String> {
    const LIST: &str = "\"target-features\"=\"";
    if line.starts_with("attributes ") && !line.contains("+wavefrontsize") {
        return Some(line.replace(LIST, &format!("{LIST}+wavefrontsize64,")));
    }
    Some(line.into())
}

fn ir(body: &str) -> String {
    format!("target triple = \"amdgcn-amd-amdhsa\"\n{body}\n")
}

/// Linking replaces each declaration by its definition, whatever the type.
fn stub(wanted: &BTreeSet<String>) -> String {
    let pointers: Vec<_> = wanted.iter().map(|name| format!("ptr @{name}")).collect();
    let (count, pointers) = (pointers.len(), pointers.join(", "));
    let mut body = format!("@{ANCHOR} = weak global [{count} x ptr] [{pointers}]\n");
    for name in wanted {
        let _ = writeln!(body, "declare void @{name}()");
    }
    ir(&body)
}

fn hip_stub(wanted: &BTreeSet<String>) -> String {
    let (mut text, mut pointers) = (String::new(), String::new());
    for (index, name) in wanted.iter().enumerate() {
        let _ = writeln!(
            text,
            "__attribute__((device)) void f{index}() __asm(\"{name}\");"
        );
        let _ = write!(pointers, "f{index}, ");
    }
    format!("{text}__attribute__((device, used)) void (*{ANCHOR}[])() = {{{pointers}}};")
}

/// Clang makes what it links `internal`. This offers the wanted symbols again, and drops the anchor.
fn exported(line: &str, wanted: &BTreeSet<String>) -> Option<String> {
    let name = (line.split_once('@')).and_then(|(_, rest)| rest.split(['(', ' ']).next());
    let defines = line.starts_with("define ") || line.starts_with('@');
    if defines && name.is_some_and(|name| wanted.contains(name)) {
        return Some(line.replacen(" internal ", " linkonce_odr hidden ", 1));
    }
    (!line.contains(ANCHOR)).then(|| line.into())
}
