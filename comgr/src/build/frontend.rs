//! From OpenCL or HIP to bitcode or preprocessed text.

use std::hash::{DefaultHasher, Hasher};
use std::path::Path;

use super::Stage;
use super::dependencies::Listing;
use super::log::temporary_name;
use super::source::{Input, Kind, without_byte_order_mark};
use super::steps::Steps;
use crate::{Action, Data, DataKind, DataSet, Error, Language, Result};

/// Comgr's precompiled header names a file on the machine that built it, so we bring our own.
const BASE_HEADER: (&str, &str) = ("opencl-c-base.h", include_str!("opencl-c-base.h"));

/// Included before each source. Clang looks for it in the current folder first, so it has a name
/// that no file there will have.
const PRELUDE: &str = "__comgr-prelude.h";

/// What the device libraries implement. Without these, OpenCL 3.0's atomics take pointers of
/// named address spaces, for which they have no definitions.
const OPENCL_FEATURES: &str = "-cl-ext=+__opencl_c_generic_address_space,\
    +__opencl_c_program_scope_global_variables,+__opencl_c_read_write_images,\
    +__opencl_c_subgroups,+__opencl_c_pipes,+__opencl_c_device_enqueue";

/// The file that Comgr is given, which only holds or points to the user's. Its name is replaced
/// in logs, so it must not look like an identifier.
const WRAPPER: &str = "__wrapped-source";

impl Steps<'_> {
    pub(super) fn compile(&mut self, input: &Input) -> Result<Vec<u8>> {
        self.frontend(Stage::Compile, input)?.to_vec()
    }

    pub(super) fn preprocess(&mut self, input: &Input) -> Result<Vec<u8>> {
        let text = self.frontend(Stage::Preprocess, input)?.to_vec()?;
        let mut clean = Vec::with_capacity(text.len());
        for line in text.split_inclusive(|&byte| byte == b'\n') {
            let marker = str::from_utf8(line).ok().filter(|l| l.starts_with("# "));
            let parts = marker.and_then(|marker| marker.split_once('"'));
            match parts.and_then(|(start, path)| Some((start, temporary_name(path)?))) {
                Some((start, name)) => clean.extend([start, "\"", name].concat().bytes()),
                None => clean.extend(line),
            }
        }
        Ok(clean)
    }

    /// The headers from memory, each as `prepare` makes it from its name and text.
    pub(super) fn headers(&self, prepare: fn(&str, &[u8]) -> Vec<u8>) -> Result<DataSet> {
        let mut set = self.comgr.data_set()?;
        for (name, text) in &self.job.headers {
            let text = prepare(name, without_byte_order_mark(text.as_bytes()));
            set.add(&self.comgr.named_data(DataKind::Include, name, text)?)?;
        }
        Ok(set)
    }

    fn frontend(&mut self, stage: Stage, input: &Input) -> Result<Data> {
        let (language, prelude) = match input.kind {
            Kind::Hip => (Language::Hip, include_str!("hip-prelude.h")),
            _ => (Language::OpenCl12, "#include <opencl-c-base.h>\n"),
        };
        let mut set = self.headers(labelled)?;
        let mut add =
            |kind, name, bytes: &[u8]| set.add(&self.comgr.named_data(kind, name, bytes)?);
        add(DataKind::Source, WRAPPER, &wrapper(input)?)?;
        add(DataKind::Include, PRELUDE, prelude.as_bytes())?;
        if !self.user_has_header(BASE_HEADER.0) {
            add(DataKind::Include, BASE_HEADER.0, BASE_HEADER.1.as_bytes())?;
        }

        // Preprocessed text gets only the macros, so that it can be built with the header again.
        let include = if stage == Stage::Preprocess {
            "-imacros"
        } else {
            "-include"
        };
        let mut options = strings([include, PRELUDE]);
        options.extend(match language {
            Language::Hip => self.hip_options(input),
            _ => self.opencl_options(input),
        });
        options.extend(self.compiler_options());
        options.extend(self.options.frontend.iter().cloned());
        if stage == Stage::Preprocess {
            // The action meant for this fails for HIP on 2.6 to 2.8.
            options.extend(for_frontend(["-E"]));
        }
        let listing = Listing::request(&mut options);

        let mut info = self.info(options)?;
        info.set_language(language)?;
        self.rename_wrapper(input);
        let output = self.run(
            stage,
            Action::CompileToBitcode,
            &info,
            &set,
            DataKind::Bitcode,
        )?;
        self.reads.add_listed(listing);
        Ok(output)
    }

    fn user_has_header(&self, name: &str) -> bool {
        let in_folder = |folder| Path::new(folder).join(name).is_file();
        self.job.headers.iter().any(|(theirs, _)| theirs == name)
            || self.options.include_dirs.iter().any(in_folder)
    }

    fn opencl_options(&self, input: &Input) -> Vec<String> {
        let mut options = for_frontend(["-fdeclare-opencl-builtins", OPENCL_FEATURES]);
        let may_name_media_ops = |text: &str| {
            ["amd_", "include", "imacros", "##"]
                .iter()
                .any(|word| text.contains(word))
        };
        if !may_name_media_ops(&String::from_utf8_lossy(input.bytes()))
            && !self
                .job
                .options
                .iter()
                .any(|option| may_name_media_ops(option))
        {
            options.push("-D__NO_AMD_MEDIA_OPS".into());
        }
        options.extend(self.options.opencl.iter().cloned());
        options
    }

    fn hip_options(&self, input: &Input) -> Vec<String> {
        // Clang would derive this ID, which ends up in symbol names, from the temporary path.
        let mut unit = DefaultHasher::new();
        unit.write(input.name.as_bytes());
        unit.write(input.bytes());
        let unit = format!("-cuid={:x}", unit.finish());
        let mut options = strings(["-nogpuinc", "-std=c++17", &unit]);
        // Functions stay visible to the other sources; code generation hides them later.
        options.extend(for_frontend(["-fgpu-rdc"]));
        options.extend(strings(["-mllvm", "-amdgpu-internalize-symbols=false"]));
        options.extend(self.options.hip.iter().cloned());
        options
    }

    /// Has logs speak of the source as the user named it, and not of its wrapper.
    fn rename_wrapper(&mut self, input: &Input) {
        self.renames.retain(|(ours, _)| !ours.contains(WRAPPER));
        let mut rename = |ours: String, theirs: &str| self.renames.push((ours, theirs.into()));
        rename(format!("In file included from {WRAPPER}:1:\n"), "");
        rename(WRAPPER.into(), &input.name);
    }
}

/// Has diagnostics, `__FILE__` and debug information give `name`, not a temporary path.
fn labelled(name: &str, text: &[u8]) -> Vec<u8> {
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
    let Some(path) = &input.path else {
        return Ok(labelled(&input.name, input.bytes()));
    };
    let path = path.as_encoded_bytes();
    let fits = |close| !path.iter().any(|byte| [close, b'\n', b'\r'].contains(byte));
    match [b"\"\"", b"<>"].into_iter().find(|pair| fits(pair[1])) {
        Some(&[open, close]) => Ok([b"#include ", &[open][..], path, &[close, b'\n']].concat()),
        None => Err(Error::invalid(format!(
            "Clang cannot open {:?}: its path has a line break, or both `\"` and `>`",
            input.name
        ))),
    }
}

pub(super) fn strings<const N: usize>(words: [&str; N]) -> Vec<String> {
    words.map(String::from).into()
}

/// Passes each word straight to Clang's front end, past its driver.
pub(super) fn for_frontend<const N: usize>(words: [&str; N]) -> Vec<String> {
    words
        .iter()
        .flat_map(|word| strings(["-Xclang", word]))
        .collect()
}
