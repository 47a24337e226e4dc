//! The final link, and the checks that the linker lacks.

use std::collections::HashSet;

use amdgpu_code_object::CodeObject;

use super::actions::Actions;
use super::arguments::strings;
use super::part::Part;
use super::settings::Settings;
use super::{agreement, calls};
use crate::binding::{Action, ActionInfo, BindingError, Data, DataKind, DataSet, Status};
use crate::build::error::{Result, Stage};
use crate::build::job::Emit;

const MERGE: (Action, DataKind) = (Action::LinkToRelocatable, DataKind::Relocatable);

pub(super) fn link(actions: &mut Actions, settings: &Settings, parts: &[Part]) -> Result<Vec<u8>> {
    if !settings.is_whole_program {
        check_parts(actions, settings, parts)?;
    }
    let linked = match (settings.emit, parts) {
        (Emit::Relocatable, [only]) => only.bytes.clone(),
        _ => run_linker(actions, settings, parts)?,
    };
    let Ok(object) = CodeObject::parse(&linked) else {
        let message = "the linker's output is not a code object: drop the option that changes it";
        return Err(actions.fail(Stage::Link, message));
    };
    if has_clashing_formats(&object) {
        let message = "more than one source calls printf: include them into a single one";
        return Err(actions.fail(Stage::Link, message));
    }
    // A kernel can vanish behind an `#if`, or be a template that nothing instantiates.
    if settings.emit == Emit::Executable
        && let Ok(symbols) = object.symbols()
        && !symbols.iter().any(|symbol| symbol.name().ends_with(".kd"))
    {
        actions.warn("the executable has no kernels");
    }
    Ok(linked)
}

fn run_linker(actions: &mut Actions, settings: &Settings, parts: &[Part]) -> Result<Vec<u8>> {
    let (mut action, mut options) = (MERGE, Vec::new());
    if settings.emit == Emit::Executable {
        action = (Action::LinkToExecutable, DataKind::Executable);
        // Comgr 2.4 would leave undefined symbols for the loader to fail on.
        options = strings(["-Wl,--no-undefined"]);
        options.extend(settings.options.linker.iter().cloned());
    }
    let objects = (parts.iter()).map(|part| actions.input(DataKind::Relocatable, part));
    let objects: Vec<_> = objects.collect::<Result<_>>()?;
    let (info, set) = (actions.info(options)?, few_enough(actions, &objects)?);
    let linked = actions.run(Stage::Link, action, info, &set)?;
    if objects.len() > 1 {
        check_kernels_kept(actions, &objects, &actions.comgr().data(action.1, &linked)?)?;
    }
    Ok(linked)
}

/// The objects as a set that one action can link, merged in batches if there are too many.
fn few_enough(actions: &mut Actions, objects: &[Data]) -> Result<DataSet> {
    if objects.len() <= ActionInfo::MAX_LINKED {
        return actions.set(objects);
    }
    let mut merged = Vec::new();
    for batch in objects.chunks(ActionInfo::MAX_LINKED) {
        let info = actions.info([""; 0])?;
        let object = actions.run(Stage::Link, MERGE, info, &actions.set(batch)?)?;
        merged.push(actions.comgr().data(DataKind::Relocatable, object)?);
    }
    few_enough(actions, &merged)
}

/// Checks that the objects suit the build and each other.
fn check_parts(actions: &mut Actions, settings: &Settings, parts: &[Part]) -> Result<()> {
    let mut version = settings.options.code_object_version.map(u32::from);
    let mut objects = Vec::new();
    for Part { name, bytes, .. } in parts {
        let object = relocatable(bytes).and_then(|object| {
            agreement::check_target(object.target(), &settings.target)?;
            agreement::check_version(object.version(), *version.get_or_insert(object.version()))?;
            Ok(object)
        });
        let refuse = |fault| actions.fail(Stage::Link, &format!("cannot link {name}: {fault}"));
        objects.push((name.as_str(), object.map_err(refuse)?));
    }
    let findings = calls::check(actions.comgr(), &objects)?;
    findings.warnings.iter().for_each(|each| actions.warn(each));
    if findings.errors.is_empty() {
        Ok(())
    } else {
        Err(actions.fail(Stage::Link, &findings.errors.join("\nerror: ")))
    }
}

/// Each OpenCL source numbers its `printf` formats from 1, so two would print each other's text.
/// HIP's buffered formats all have the number 0, and go by their hashes.
fn has_clashing_formats(object: &CodeObject<'_>) -> bool {
    object.metadata().is_ok_and(|metadata| {
        let mut numbers = HashSet::new();
        let mut formats = metadata.printf_formats().filter(|f| !f.starts_with("0:0:"));
        !formats.all(|format| numbers.insert(format.split(':').next()))
    })
}

/// The linker only concatenates the objects' metadata notes. Comgr, and so AMD's runtimes, then
/// skip any note that they cannot merge, as when two objects call `printf`.
fn check_kernels_kept(actions: &Actions, objects: &[Data], linked: &Data) -> Result<()> {
    let kept: HashSet<_> = kernels(linked)?.into_iter().collect();
    for object in objects {
        if let Some(lost) = kernels(object)?.iter().find(|name| !kept.contains(*name)) {
            let message =
                format!("linking lost the kernel {lost}: at most one object may call printf");
            return Err(actions.fail(Stage::Link, &message));
        }
    }
    Ok(())
}

/// Parses an object and checks its tables, since LLD exits the process on a truncated one.
fn relocatable(bytes: &[u8]) -> Result<CodeObject<'_>, String> {
    let checked = CodeObject::parse(bytes).and_then(|object| {
        object.symbols()?;
        object.code_sections()?;
        Ok(object)
    });
    match checked.map_err(|error| error.to_string())? {
        object if object.is_executable() => Err("it is an executable, not a relocatable".into()),
        object => Ok(object),
    }
}

/// The kernels that Comgr sees in an object.
fn kernels(object: &Data) -> Result<Vec<String>> {
    let list = match object.metadata() {
        Err(BindingError::Call {
            status: Status::INVALID_ARGUMENT,
            ..
        }) => None,
        root => root?.get("amdhsa.kernels")?,
    };
    let Some(list) = list else {
        return Ok(Vec::new());
    };
    let mut names = Vec::new();
    for kernel in list.items()? {
        names.extend(kernel?.get(".name")?.map(|name| name.text()).transpose()?);
    }
    Ok(names)
}
