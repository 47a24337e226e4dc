//! From OpenCL or HIP to bitcode or preprocessed text.

use std::ffi::OsStr;
use std::hash::{DefaultHasher, Hasher};
use std::path::{self, Path};

use super::Stage;
use super::dependencies::Listing;
use super::log::temporary_name;
use super::source::{Input, Kind, without_byte_order_mark};
use super::steps::Steps;
use crate::{Action, Data, DataKind, DataSet, Error, Language, Result};

/// The name of Clang's header of OpenCL's types and macros. Comgr's precompiled one names a file on
/// the machine that built it, so we bring our own.
const BASE_HEADER: &str = "opencl-c-base.h";

/// Newer Comgrs include a base header of their own. Defining its guard empties it, so that every
/// release builds with the same declarations and a user's header can still replace ours.
const BASE_GUARD: &str = "_OPENCL_BASE_H_";

/// Included before each source. Clang looks for it in the current folder first, so it has a name
/// that no file there will have.
const PRELUDE: &str = "__comgr-prelude.h";

/// What the device libraries implement. Without these, OpenCL 3.0's atomics take pointers of
/// named address spaces, for which they have no definitions.
const OPENCL_FEATURES: &str = "-cl-ext=+__opencl_c_generic_address_space,\
    +__opencl_c_program_scope_global_variables,+__opencl_c_read_write_images,\
    +__opencl_c_subgroups,+__opencl_c_pipes,+__opencl_c_device_enqueue,+cl_khr_depth_images";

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
        // That one goes into the prelude: newer Comgrs refuse a second file of the name.
        for (name, text) in self.job.headers.iter().filter(|h| h.0 != BASE_HEADER) {
            let text = prepare(name, without_byte_order_mark(text.as_bytes()));
            set.add(&self.comgr.named_data(DataKind::Include, name, text)?)?;
        }
        Ok(set)
    }

    fn frontend(&mut self, stage: Stage, input: &Input) -> Result<Data> {
        let (language, prelude) = match input.kind {
            Kind::Hip => (Language::Hip, include_bytes!("hip-prelude.h").into()),
            _ => (Language::OpenCl12, self.opencl_prelude()?),
        };
        let mut set = self.headers(labelled)?;
        let mut add =
            |kind, name, bytes: &[u8]| set.add(&self.comgr.named_data(kind, name, bytes)?);
        add(DataKind::Source, WRAPPER, &wrapper(input)?)?;
        add(DataKind::Include, PRELUDE, &prelude)?;
        // For a source that includes it again. The prelude has said all that it would.
        let may_include = |text: &str| text.contains(BASE_HEADER);
        if self.comgr.release().takes_base_header()
            && (may_include(&String::from_utf8_lossy(input.bytes()))
                || self.job.headers.iter().any(|(_, text)| may_include(text)))
        {
            add(DataKind::Include, BASE_HEADER, b"")?;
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

    /// The base header: the user's from memory or from an include folder, or else ours.
    fn opencl_prelude(&mut self) -> Result<Vec<u8>> {
        // A file that gets this name later would change the build.
        self.reads.from_memory.insert(BASE_HEADER.into());
        let folders = self.options.include_dirs.iter();
        let mut on_disk = folders.map(|folder| Path::new(folder).join(BASE_HEADER));
        let header = match self
            .job
            .headers
            .iter()
            .find(|(name, _)| name == BASE_HEADER)
        {
            Some((name, text)) => labelled(name, without_byte_order_mark(text.as_bytes())),
            None => match on_disk.find(|path| path.is_file()) {
                Some(path) => {
                    let absolute = path::absolute(path).map_err(Error::io("find a header"))?;
                    include(absolute.as_os_str())?
                }
                None => labelled(BASE_HEADER, include_bytes!("opencl-c-base.h")),
            },
        };
        let open = format!("#undef {BASE_GUARD}\n");
        let close = format!("\n#ifndef {BASE_GUARD}\n#define {BASE_GUARD}\n#endif\n");
        Ok([open.as_bytes(), &header, close.as_bytes()].concat())
    }

    /// The macros that describe the device, with the values that AMD's OpenCL runtime gives them.
    fn device_macros(&self) -> impl Iterator<Item = String> {
        let standard = self.options.opencl.last().map(|s| s.to_ascii_lowercase());
        let has_variables = standard.is_some_and(|standard| !standard.contains("cl1."));
        let macros = [
            Some(("__OPENCL_VERSION__", 200)),
            (self.comgr.has_images(&self.target)).then_some(("__IMAGE_SUPPORT__", 1)),
            // The runtime gives most of the GPU's memory, which a build cannot know.
            has_variables.then_some(("CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE", 1 << 30)),
        ];
        let is_the_users = |name| self.options.frontend.iter().any(|o| o.contains(name));
        (macros.into_iter().flatten())
            .filter(move |(name, _)| !is_the_users(*name))
            .map(|(name, value)| format!("-D{name}={value}"))
    }

    fn opencl_options(&self, input: &Input) -> Vec<String> {
        let mut options = for_frontend(["-fdeclare-opencl-builtins", OPENCL_FEATURES]);
        options.push(format!("-D{BASE_GUARD}"));
        options.extend(self.device_macros());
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
    match &input.path {
        Some(path) => include(path),
        None => Ok(labelled(&input.name, input.bytes())),
    }
}

/// The line that includes a file.
fn include(path: &OsStr) -> Result<Vec<u8>> {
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
