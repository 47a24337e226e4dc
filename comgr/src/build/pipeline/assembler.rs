//! From assembly to an object.

use std::path::Path;
use std::{fs, iter};

use super::actions::Actions;
use super::arguments::strings;
use super::frontend::Unit;
use super::part::Part;
use super::settings::Settings;
use crate::binding::{Action, DataKind};
use crate::build::error::{Result, Stage};
use crate::build::job::scan::assembler_includes;
use crate::build::job::{Output, Reads};

pub(super) fn assemble(
    actions: &mut Actions,
    settings: &Settings,
    unit: Unit<'_>,
) -> Result<Output> {
    let input = unit.input;
    let named = settings.options.include_dirs.iter().map(Path::new);
    let folders: Vec<_> = input.folder().into_iter().chain(named).collect();
    let mut options = strings(["-Qunused-arguments"]);
    options.extend(settings.compiler_options());
    options.extend(
        folders
            .iter()
            .map(|folder| format!("-I{}", folder.display())),
    );

    let part = Part {
        name: input.name.clone(),
        kind: input.kind,
        bytes: input.bytes().into(),
    };
    let source = actions.input(DataKind::Source, &part)?;
    let mut set = actions.set([&source])?;
    for (name, text) in unit.each_header() {
        set.add(&actions.comgr().named_data(DataKind::Include, name, text)?)?;
    }
    let action = (Action::Assemble, DataKind::Relocatable);
    Ok(Output {
        bytes: actions.run(Stage::Assemble, action, actions.info(options)?, &set)?,
        reads: included_files(input.bytes(), &folders),
        ..Output::default()
    })
}

/// The assembler does not list the files that it reads, so this repeats its search for them.
fn included_files(text: &[u8], folders: &[&Path]) -> Reads {
    let mut reads = Reads::default();
    let mut waiting = Vec::from_iter(assembler_includes(text).flatten());
    while let Some(name) = waiting.pop() {
        let mut paths = iter::once(name.clone()).chain(folders.iter().map(|f| f.join(&name)));
        if let Some(path) = paths.find(|path| path.is_file())
            && reads.files.insert(path.clone().into())
            && let Ok(text) = fs::read(path)
        {
            waiting.extend(assembler_includes(&text).flatten());
        }
    }
    reads
}
