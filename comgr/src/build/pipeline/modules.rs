//! From all of a build's bitcode and IR to one module.

use super::actions::Actions;
use super::agreement::{self, Module};
use super::part::Part;
use super::settings::Settings;
use crate::binding::{Action, Data, DataKind, DataSet};
use crate::build::error::{Result, Stage};
use crate::build::job::{Emit, Kind};

/// Options that make a code generation action write its module out unchanged, rather than compile
/// it.
pub(super) const KEEP_AS_IR: [&str; 3] = ["-emit-llvm", "-Xclang", "-disable-llvm-passes"];

pub(super) fn link(
    actions: &mut Actions,
    settings: &Settings,
    mut parts: Vec<Part>,
) -> Result<Part> {
    let mut inputs = Vec::new();
    for part in &mut parts {
        if part.bytes.is_empty() {
            return Err(actions.fail(Stage::LinkBitcode, &format!("{} is empty", part.name)));
        }
        if part.kind == Kind::LlvmIr {
            let text = actions.input(DataKind::Bitcode, part)?;
            part.bytes = parse_ir(actions, &text)?;
        }
        inputs.push(actions.input(DataKind::Bitcode, part)?);
    }
    let has_foreign = parts.iter().any(|part| !part.kind.is_c());
    // Our own modules are checked too, since an option can reach Clang in ways that we do not see.
    let ir = check(settings, &parts).map_err(|why| actions.fail(Stage::LinkBitcode, &why))?;
    let needs_settings = has_foreign || !settings.is_whole_program;
    if let Some(ir) = ir.filter(|_| needs_settings && settings.emit != Emit::Bitcode) {
        // It has no data layout, which LLVM lets pass only in the first module.
        inputs.insert(0, actions.comgr().data(DataKind::Bitcode, ir)?);
    }
    // Linking also verifies: code generation hangs on invalid IR.
    if inputs.len() == 1 && !has_foreign {
        return Ok(parts.remove(0));
    }
    Ok(Part {
        name: Vec::from_iter(parts.iter().map(|part| &*part.name)).join(" + "),
        kind: Kind::Bitcode,
        bytes: link_bitcode(actions, &actions.set(&inputs)?)?,
    })
}

/// Checks that the modules suit the build and each other, and gives the IR of their settings.
fn check(settings: &Settings, parts: &[Part]) -> Result<Option<String>, String> {
    let mut modules = Vec::new();
    for Part { name, bytes, .. } in parts {
        let module = Module::checked(name, bytes, settings);
        modules.push(module.map_err(|fault| format!("cannot link {name}: {fault}"))?);
    }
    agreement::check_calls(&modules)?;
    Ok(agreement::settings_ir(&modules, settings))
}

/// Converts IR text to bitcode. The link action reads IR text too, but gives no line number for an
/// error.
pub(super) fn parse_ir(actions: &mut Actions, text: &Data) -> Result<Vec<u8>> {
    let action = (Action::CodegenToRelocatable, DataKind::Relocatable);
    let (info, set) = (actions.info(KEEP_AS_IR)?, actions.set([text])?);
    actions.run(Stage::Compile, action, info, &set)
}

pub(super) fn link_bitcode(actions: &mut Actions, modules: &DataSet) -> Result<Vec<u8>> {
    let action = (Action::LinkBitcode, DataKind::Bitcode);
    actions.run(Stage::LinkBitcode, action, actions.info([""; 0])?, modules)
}
