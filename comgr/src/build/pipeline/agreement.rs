//! What the parts of one program must agree on. LLVM and LLD would link most of it regardless.

use std::collections::BTreeSet;

use amdgpu_code_object::{CodeObject, TargetId};

use super::bitcode::{self, VERSION_FLAGS};
use super::modes::{MODES_SYMBOL, Modes};
use super::settings::Settings;
use crate::build::job::{Input, Kind};

/// The code object version that an input was made for, if it says.
fn declared_version(input: &Input) -> Option<u8> {
    let number_after = |words: &str| {
        let text = String::from_utf8_lossy(input.bytes());
        let lines = text.lines().filter_map(|line| line.split(';').next());
        let (_, rest) = lines.filter_map(|line| line.split_once(words)).next()?;
        let rest = rest.trim_start_matches([',', ' ', '\t']);
        let digit = rest.trim_start_matches("i32").trim_start().get(..1)?;
        digit.parse().ok()
    };
    match input.kind {
        Kind::OpenCl | Kind::OpenClCpp | Kind::Hip => None,
        Kind::LlvmIr => (VERSION_FLAGS.iter()).find_map(|f| number_after(&format!("!\"{f}\""))),
        Kind::Bitcode => bitcode::origin(input.bytes())?.code_object_version,
        Kind::Assembly => number_after(".amdhsa_code_object_version"),
        Kind::Relocatable => (CodeObject::parse(input.bytes()).ok()?.version().try_into()).ok(),
    }
}

/// The version that the inputs decide on, for a build that asks for none and has code to generate.
pub(crate) fn implied_version(inputs: &[Input]) -> Option<u8> {
    let generates = inputs.iter().any(|input| input.kind != Kind::Relocatable);
    (inputs.iter().filter(|_| generates)).find_map(declared_version)
}

/// Fails unless a part that was made for version `theirs` can join a build of `ours`.
pub(super) fn check_version(theirs: u32, ours: u32) -> Result<(), String> {
    if theirs == ours {
        Ok(())
    } else {
        Err(format!(
            "it has code object version {theirs}, and the build has {ours}"
        ))
    }
}

/// Fails unless code for `theirs` runs on every device that `ours` stands for.
pub(super) fn check_target(theirs: &TargetId, ours: &TargetId) -> Result<(), String> {
    if theirs.processor() == ours.processor() && theirs.runs_on(ours) {
        Ok(())
    } else {
        Err(format!("it is for {theirs}, not for {ours}"))
    }
}

/// One module of a build, and what it was compiled for.
pub(super) struct Module<'a> {
    name: &'a str,
    bitcode: &'a [u8],
    modes: BTreeSet<Modes>,
    has_version: bool,
}

impl<'a> Module<'a> {
    /// Reads a module, and fails unless it suits the build. Settings that the module does not state
    /// are taken from the build.
    pub(super) fn checked(
        name: &'a str,
        bitcode: &'a [u8],
        settings: &Settings,
    ) -> Result<Self, String> {
        let (target, modes) = (&settings.target, settings.choices.modes);
        let version = settings.code_object_version;
        let origin = bitcode::origin(bitcode).unwrap_or_default();
        for processor in &origin.processors {
            if processor != target.processor() {
                return Err(format!("it is for {processor}, not for {target}"));
            }
        }
        let mut own_modes = BTreeSet::new();
        for features in &origin.features {
            let switches = features.split(',').filter_map(|feature| {
                let (sign, name) = feature.split_at_checked(1)?;
                matches!(name, "sramecc" | "xnack").then(|| format!(":{name}{sign}"))
            });
            let theirs = format!("{}{}", target.processor(), String::from_iter(switches));
            (theirs.parse().iter()).try_for_each(|theirs| check_target(theirs, target))?;
            // The device libraries are chosen by the build's wavefront size.
            let theirs = Modes::of_features(features, target);
            let wave64 = modes.wave64;
            if let Some(how) = theirs.unfit_for(Modes { wave64, ..theirs }) {
                return Err(format!("it was compiled {how}"));
            }
            own_modes.insert(theirs);
        }
        if own_modes.is_empty() {
            own_modes.insert(modes);
        }
        // Versions 3 and 4 pass arguments alike.
        if let Some(theirs) = origin.code_object_version.filter(|&n| n > 4 || version > 4) {
            check_version(theirs.into(), version.into())?;
        }
        Ok(Self {
            name,
            bitcode,
            modes: own_modes,
            has_version: origin.code_object_version.is_some(),
        })
    }

    fn may_call(&self, other: &Self) -> bool {
        let symbols = bitcode::symbols(self.bitcode).zip(bitcode::symbols(other.bitcode));
        symbols.is_none_or(|(ours, theirs)| !ours.undefined.is_disjoint(&theirs.defined))
    }
}

/// Fails if one module calls another whose modes do not suit it.
pub(super) fn check_calls(modules: &[Module<'_>]) -> Result<(), String> {
    for (at, caller) in modules.iter().enumerate() {
        for callee in modules[..at].iter().chain(&modules[at + 1..]) {
            let unfit = |theirs: &Modes| caller.modes.iter().find_map(|&m| theirs.unfit_for(m));
            if let Some(how) = callee.modes.iter().find_map(unfit)
                && caller.may_call(callee)
            {
                let (caller, callee) = (caller.name, callee.name);
                return Err(format!("{caller} calls {callee}, which was compiled {how}"));
            }
        }
    }
    Ok(())
}

/// IR to link with the modules before code generation, if they need any.
///
/// It names the code object version, without which LLVM 17 lays arguments out for its default
/// whatever the option says. For an object that is to be linked, it records the modes.
pub(super) fn settings_ir(modules: &[Module<'_>], settings: &Settings) -> Option<String> {
    let (version, is_whole) = (settings.code_object_version, settings.is_whole_program);
    let mut ir = String::new();
    if !modules.iter().any(|module| module.has_version) && version > 4 {
        // Later LLVMs translate the old name.
        let flag = format!("!\"{}\", i32 {version}00", VERSION_FLAGS[0]);
        ir += &format!("!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, {flag}}}\n");
    }
    let modes: BTreeSet<_> = modules.iter().flat_map(|module| &module.modes).collect();
    if let (false, [only]) = (is_whole, &Vec::from_iter(modes)[..]) {
        ir += &format!("module asm \".set {MODES_SYMBOL}, {}\"\n", only.bits());
    }
    (!ir.is_empty()).then_some(ir)
}
