//! Clang's front end: from a source to bitcode or preprocessed text.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::iter;

use super::actions::Actions;
use super::listing::Listing;
use super::log::temporary_name;
use super::settings::Settings;
use super::{Stage, for_frontend, strings, temporary_file};
use crate::job::{Emit, Input, Reads, without_byte_order_mark};
use crate::{Action, DataKind, Error, Language, Result};

/// Included before each source. Clang looks for it in the current folder first, so it has a name
/// that no file there will have.
const PRELUDE: &str = "__comgr-prelude.h";

/// The file that Comgr is given, which only holds or points to the user's. Its name is replaced
/// in logs, so it must not look like an identifier.
const WRAPPER: &str = "__wrapped-source";

/// One source, and the headers from memory that it can include.
#[derive(Clone, Copy)]
pub(super) struct Unit<'a> {
    pub(super) input: &'a Input,
    pub(super) headers: &'a [(String, String)],
}

impl<'a> Unit<'a> {
    pub(super) fn header(self, name: &str) -> Option<&'a [u8]> {
        let (_, text) = self.headers.iter().find(|(its, _)| its == name)?;
        Some(without_byte_order_mark(text.as_bytes()))
    }

    /// Each header's name and text.
    pub(super) fn each_header(self) -> impl Iterator<Item = (&'a str, &'a [u8])> {
        (self.headers.iter())
            .map(|(name, text)| (&**name, without_byte_order_mark(text.as_bytes())))
    }

    /// The source and each header, as text.
    pub(super) fn texts(self) -> impl Iterator<Item = Cow<'a, str>> {
        let headers = self.headers.iter().map(|(_, text)| text.into());
        iter::once(String::from_utf8_lossy(self.input.bytes())).chain(headers)
    }
}

/// What comes before the source.
#[derive(Clone, Copy)]
pub(super) enum Prelude<'a> {
    Text(&'a [u8]),
    Precompiled(&'a [u8]),
}

/// How a language has a source compiled.
pub(super) struct Recipe<'a> {
    pub(super) language: Language,
    /// These come before the user's.
    pub(super) options: Vec<String>,
    pub(super) prelude: Prelude<'a>,
    /// Every header from memory, by name.
    pub(super) headers: Vec<(&'a str, Vec<u8>)>,
    /// What comes after the source.
    pub(super) epilogue: &'a [u8],
}

/// Compiles or preprocesses `input`. What Clang read goes to `reads` even if that fails.
pub(super) fn run(
    actions: &mut Actions,
    settings: &Settings,
    (input, recipe): (&Input, Recipe<'_>),
    reads: &mut Reads,
) -> Result<Vec<u8>> {
    let is_preprocessing = settings.emit == Emit::Preprocessed;
    let (mut stage, mut action) = (
        Stage::Compile,
        (Action::CompileToBitcode, DataKind::Bitcode),
    );
    let source = [&wrapper(input)?, recipe.epilogue].concat();
    let mut set =
        actions.set([&actions
            .comgr()
            .named_data(DataKind::Source, WRAPPER, source)?])?;
    for (name, text) in &recipe.headers {
        set.add(&actions.comgr().named_data(DataKind::Include, name, text)?)?;
    }
    let precompiled;
    let mut options = match recipe.prelude {
        Prelude::Text(text) => {
            set.add(
                &actions
                    .comgr()
                    .named_data(DataKind::Include, PRELUDE, text)?,
            )?;
            // Preprocessed text gets only the macros, so that it builds with the prelude again.
            strings([
                if is_preprocessing {
                    "-imacros"
                } else {
                    "-include"
                },
                PRELUDE,
            ])
        }
        // Given it as data, Comgr 7.2 would spend a sixth of the build on hashing it.
        Prelude::Precompiled(bytes) => {
            precompiled = temporary_file(bytes)?;
            action = actions.comgr().release().single_run();
            let path = precompiled.path().to_string_lossy();
            let (include, emit) = ("-include-pch", "-emit-llvm-bc");
            for_frontend([
                include,
                &path,
                "-fno-validate-pch",
                emit,
                "-emit-llvm-uselists",
            ])
        }
    };
    options.extend(recipe.options);
    options.extend(settings.compiler_options());
    options.extend(settings.options.macros.concat());
    options.extend(settings.options.frontend.iter().cloned());
    if is_preprocessing {
        stage = Stage::Preprocess;
        // The action meant for this fails for HIP on 2.6 to 2.8.
        options.extend(for_frontend(["-E"]));
    }
    let listing = Listing::request(&mut options);

    let mut info = actions.info(options)?;
    info.set_language(recipe.language)?;
    actions.rename(WRAPPER.into(), &input.name);
    actions.rename(format!("In file included from {WRAPPER}:1:\n"), "");
    let output = actions.run(stage, action, &info, &set);
    reads.merge(listing.into_reads());
    match is_preprocessing {
        true => Ok(without_temporary_markers(&output?)),
        false => output,
    }
}

/// Precompiles a prelude, for sources that get the same options.
pub(super) fn precompile(
    actions: &mut Actions,
    (language, options): (Language, &[String]),
    prelude: &[u8],
) -> Result<Vec<u8>> {
    let source = actions
        .comgr()
        .named_data(DataKind::Source, WRAPPER, b"\n")?;
    let header = actions
        .comgr()
        .named_data(DataKind::Include, PRELUDE, prelude)?;
    let set = actions.set([&source, &header])?;
    // Its text goes in too, for diagnostics: Comgr is about to remove the file.
    let emit = [
        "-emit-pch",
        "-fmodules-embed-all-files",
        "-fpch-instantiate-templates",
    ];
    let options = [
        &strings(["-include", PRELUDE]),
        options,
        &for_frontend(emit),
    ]
    .concat();
    let mut info = actions.info(options)?;
    info.set_language(language)?;
    let action = actions.comgr().release().single_run();
    actions.run(Stage::Compile, action, &info, &set)
}

fn without_temporary_markers(text: &[u8]) -> Vec<u8> {
    let mut clean = Vec::with_capacity(text.len());
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        let marker = str::from_utf8(line).ok().filter(|l| l.starts_with("# "));
        let parts = marker.and_then(|marker| marker.split_once('"'));
        match parts.and_then(|(start, path)| Some((start, temporary_name(path)?))) {
            Some((start, name)) => clean.extend([start, "\"", name].concat().bytes()),
            None => clean.extend(line),
        }
    }
    clean
}

/// Has diagnostics, `__FILE__` and debug information give `name`, not a temporary path.
pub(super) fn labelled(name: &str, text: &[u8]) -> Vec<u8> {
    let escape = |c: char| match c {
        '"' | '\\' | '?' => format!("\\{c}"),
        c if c.is_ascii_control() => "_".into(),
        c => c.into(),
    };
    let name: String = name.chars().map(escape).collect();
    [format!("#line 1 \"{name}\"\n").as_bytes(), text].concat()
}

/// A file is included where it lies, so that `#include "../x.h"` in it means what it should.
fn wrapper(input: &Input) -> Result<Vec<u8>> {
    match &input.path {
        Some(path) => include(path),
        None => Ok(labelled(&input.name, input.bytes())),
    }
}

/// The line that includes a file.
pub(super) fn include(path: &OsStr) -> Result<Vec<u8>> {
    let bytes = path.as_encoded_bytes();
    let fits = |close| {
        !bytes
            .iter()
            .any(|byte| [close, b'\n', b'\r'].contains(byte))
    };
    match [b"\"\"", b"<>"].into_iter().find(|pair| fits(pair[1])) {
        Some(&[open, close]) => Ok([b"#include ", &[open][..], bytes, &[close, b'\n']].concat()),
        None => Err(Error::invalid(format!(
            "Clang cannot open {path:?}: its path has a line break, or both `\"` and `>`"
        ))),
    }
}
