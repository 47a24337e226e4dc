//! Clang's front end: from a source to bitcode or preprocessed text.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::iter;

use super::actions::Actions;
use super::arguments::{for_frontend, labelled, strings, temporary_file};
use super::listing::Listing;
use super::log::temporary_name;
use super::settings::Settings;
use crate::binding::{Action, DataKind, Language};
use crate::build::error::{Result, SourceFault, Stage};
use crate::build::job::{Content, Emit, Input, Reads, without_byte_order_mark};
use crate::build::quirks::Quirks;

/// Included before each source. Clang looks for it in the current folder first, so it has a name
/// that no file there will have.
const PRELUDE: &str = "__comgr-prelude.h";

/// The source file that Comgr is given. It holds the user's text, or includes the user's file. Its
/// name is replaced in logs, so it must not look like an identifier.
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

/// The options and headers with which a language compiles a source.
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
    input: &Input,
    recipe: Recipe<'_>,
    reads: &mut Reads,
) -> Result<Vec<u8>> {
    let (comgr, is_preprocessing) = (actions.comgr(), settings.emit == Emit::Preprocessed);
    let mut stage = Stage::Compile;
    let mut action = (Action::CompileToBitcode, DataKind::Bitcode);
    let source = [&wrapper(input)?, recipe.epilogue].concat();
    let mut set = actions.set([&comgr.named_data(DataKind::Source, WRAPPER, source)?])?;
    for (name, text) in &recipe.headers {
        set.add(&comgr.named_data(DataKind::Include, name, text)?)?;
    }
    let precompiled;
    let mut options = match recipe.prelude {
        Prelude::Text(text) => {
            set.add(&comgr.named_data(DataKind::Include, PRELUDE, text)?)?;
            // Preprocessed text gets only the macros, so that it builds with the prelude again.
            if is_preprocessing {
                strings(["-imacros", PRELUDE])
            } else {
                strings(["-include", PRELUDE])
            }
        }
        // It goes in a file. Given it as data, the Comgr of ROCm 7.2 would spend a sixth of the
        // build on hashing it.
        Prelude::Precompiled(bytes) => {
            precompiled = temporary_file(bytes)?;
            action = Quirks(comgr).single_run();
            let path = precompiled.path().to_string_lossy();
            let mut options = for_frontend(["-include-pch", &path, "-fno-validate-pch"]);
            options.extend(for_frontend(["-emit-llvm-bc", "-emit-llvm-uselists"]));
            options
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
    let output = actions.run(stage, action, info, &set);
    reads.merge(listing.into_reads());
    // No file on disk can take the place of these, so a cache hit need not look for one.
    (reads.from_memory).retain(|name| name != PRELUDE && name != WRAPPER);
    if is_preprocessing {
        Ok(without_temporary_markers(&output?))
    } else {
        output
    }
}

/// Precompiles a prelude, for sources that get the same options.
pub(super) fn precompile(
    actions: &mut Actions,
    language: Language,
    options: &[String],
    prelude: &[u8],
) -> Result<Vec<u8>> {
    let comgr = actions.comgr();
    let source = comgr.named_data(DataKind::Source, WRAPPER, b"\n")?;
    let header = comgr.named_data(DataKind::Include, PRELUDE, prelude)?;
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
    let action = Quirks(comgr).single_run();
    actions.run(Stage::Compile, action, info, &set)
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

/// A source file is included from its own folder and not copied, so that `#include "../x.h"` in it
/// works.
fn wrapper(input: &Input) -> Result<Vec<u8>> {
    match (&input.path, &input.content) {
        (Some(path), Content::Given(_)) => include(path),
        _ => Ok(labelled(&input.name, input.bytes())),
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
        None => Err(SourceFault::UnquotablePath.of(format!("{path:?}")).into()),
    }
}
