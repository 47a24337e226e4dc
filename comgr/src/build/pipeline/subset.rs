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
use super::arguments::strings;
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

    /// Makes the options choose it, where code generation does the linking.
    pub(super) fn choose_in(&self, options: &mut Vec<String>) {
        let has = |word| self.math.iter().any(|&(its, _)| its == word);
        // The driver goes by these even when a later option has undone part of them.
        options.retain(|option| match option.as_str() {
            "-ffast-math" => has("finite_only") && has("unsafe_math"),
            "-ffinite-math-only" => has("finite_only"),
            "-funsafe-math-optimizations" => has("unsafe_math"),
            _ => true,
        });
        options.extend(self.math.iter().map(|&(_, option)| option.into()));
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

#[derive(Default, Serialize, Deserialize)]
struct Subset {
    state: State,
    wanted: BTreeSet<String>,
    #[serde(with = "serde_bytes")]
    bitcode: Vec<u8>,
    /// Functions of which it has private copies, which a build's own could not replace.
    private: BTreeSet<String>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
enum State {
    /// One build has linked the libraries whole. A second will cut a subset for the needs of both.
    #[default]
    Wanted,
    Cut,
    /// Cutting failed, as it does where LLVM's IR syntax differs from ours.
    Failed,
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
    // Before Comgr 3, cutting costs no more than linking the whole libraries would.
    let is_free = Quirks(actions.comgr()).device_libraries() == DeviceLibraries::Added;
    // The log of a cut is dropped, since it is not about the user's program.
    let cut = |wanted| cut(&mut actions.clone(), settings, (variant, options), wanted).ok()?;

    // Unused library code may otherwise stay in the output, and would depend on earlier builds.
    let drops_unused = settings.is_whole_program && !settings.options.unoptimised;
    if !drops_unused || settings.options.is_opaque {
        return is_free.then(|| cut(needed))?.map(|subset| subset.bitcode);
    }
    let (target, math) = (settings.target.to_string(), &variant.math);
    let key = ("subset", target, settings.is_hip_alone, options, math);
    let read = |bytes: &[u8]| rmp_serde::from_slice::<Subset>(bytes).ok();
    let is_enough = |subset: &Subset| match subset.state {
        State::Wanted => false,
        State::Cut => needed.is_subset(&subset.wanted),
        State::Failed => true,
    };
    let known = reuse.get(&key, |bytes| read(bytes).is_some_and(|s| is_enough(&s)));
    let subset = match known.and_then(|bytes| read(&bytes)) {
        Some(subset) if is_enough(&subset) => subset,
        known => {
            // A process that builds once, and leaves nothing on disk, should not pay for a cut.
            let pays = is_free || known.is_some() || reuse.outlasts_process();
            let earlier = known.map(|subset| subset.wanted);
            let mut wanted = (earlier.filter(|names| names.len() < MAX_NAMES)).unwrap_or_default();
            wanted.extend(needed);
            let uncut = |state, wanted| Subset {
                state,
                wanted,
                ..Subset::default()
            };
            let subset = match (pays, is_free) {
                (false, _) => uncut(State::Wanted, wanted),
                (true, true) => cut(wanted)?,
                (true, false) => cut(wanted).unwrap_or(uncut(State::Failed, BTreeSet::new())),
            };
            let bytes = rmp_serde::to_vec(&subset).ok()?.into();
            match subset.state {
                State::Cut => reuse.put(&key, bytes),
                _ => reuse.put_in_memory(&key, bytes),
            }
            subset
        }
    };
    let is_librarys = |name: &String| {
        let value = u64::from(settings.code_object_version) * 100;
        name == ABI_VERSION && bitcode::integer(module, name) == Some(value)
    };
    let mut replaced = subset.private.intersection(&symbols.defined);
    let serves = subset.state == State::Cut && replaced.all(|name| is_free || is_librarys(name));
    serves.then_some(subset.bitcode)
}

fn cut(
    actions: &mut Actions,
    settings: &Settings,
    (variant, options): (&Variant, &[String]),
    wanted: BTreeSet<String>,
) -> Result<Option<Subset>> {
    let comgr = actions.comgr();
    let stub = comgr.data(DataKind::Bitcode, stub(&wanted))?;
    // The anchor must not stay, or each build would take the whole subset.
    let bitcode = match Quirks(comgr).device_libraries() {
        DeviceLibraries::Added => {
            // On Comgr 2.4 this byte reaches relocatable objects, which must still link together.
            let overriding = ir(&format!("@{ANCHOR} = common hidden global i8 0"));
            let stubs = actions.set([&stub, &comgr.data(DataKind::Bitcode, overriding)?])?;
            let all = variant.with_libraries(actions, &stubs)?;
            let bitcode = link_bitcode(actions, &all)?;
            let is_widened = settings.choices.modes.wave64 && settings.target.has_wave32();
            if is_widened && !Quirks(comgr).gives_libraries_our_features() {
                for_64_lanes(actions, &bitcode)?
            } else {
                bitcode
            }
        }
        DeviceLibraries::LinkedByCodegen => {
            let mut info = actions.info([options, &strings(KEEP_AS_IR)].concat())?;
            info.set_device_library_linking(true)?;
            let action = (Action::CodegenToAssembly, DataKind::Source);
            let text = actions.run(Stage::Codegen, action, info, &actions.set([&stub])?)?;
            let text = exported(&into_text(text), &wanted);
            parse_ir(actions, &comgr.data(DataKind::Bitcode, text)?)?
        }
    };
    Ok(bitcode::symbols(&bitcode).map(|symbols| Subset {
        state: State::Cut,
        wanted,
        bitcode,
        private: symbols.private,
    }))
}

/// Before Comgr 2.8, a library function with target features of its own does not get the build's,
/// and would be compiled for wave32. This adds the wavefront size to each feature list that has
/// none.
fn for_64_lanes(actions: &mut Actions, bitcode: &[u8]) -> Result<Vec<u8>> {
    const LIST: &str = "\"target-features\"=\"";
    let comgr = actions.comgr();
    let module = actions.set([&comgr.data(DataKind::Bitcode, bitcode)?])?;
    let action = (Action::CodegenToAssembly, DataKind::Source);
    let text =
        into_text(actions.run(Stage::Codegen, action, actions.info(KEEP_AS_IR)?, &module)?);
    let widen = |line: &str| {
        if line.starts_with("attributes ") && !line.contains("+wavefrontsize") {
            line.replace(LIST, &format!("{LIST}+wavefrontsize64,"))
        } else {
            line.into()
        }
    };
    let text: String = text.split_inclusive('\n').map(widen).collect();
    parse_ir(actions, &comgr.data(DataKind::Bitcode, text)?)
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

/// Code generation makes what it links `internal`. This offers the wanted symbols again,
/// and drops the anchor.
fn exported(module: &str, wanted: &BTreeSet<String>) -> String {
    let defines_wanted = |line: &str| {
        let name = line
            .split_once('@')
            .and_then(|(_, rest)| rest.split(['(', ' ']).next());
        (line.starts_with("define ") || line.starts_with('@'))
            && name.is_some_and(|name| wanted.contains(name))
    };
    (module.split_inclusive('\n'))
        .filter(|line| !line.contains(ANCHOR))
        .map(|line| {
            if defines_wanted(line) {
                line.replacen(" internal ", " linkonce_odr hidden ", 1)
            } else {
                line.into()
            }
        })
        .collect()
}
