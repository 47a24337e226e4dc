//! A job is a build as plain data, which the cache can hash and a worker can receive.

pub(crate) mod environment;
mod input;
mod options;
mod reads;
pub(crate) mod scan;

use std::collections::{BTreeMap, HashSet};

use amdgpu_code_object::TargetId;
use serde::{Deserialize, Serialize};

pub(crate) use input::{
    BITCODE_MAGIC, Content, ELF_MAGIC, Input, Kind, check_size, without_byte_order_mark,
};
pub(crate) use options::{Options, macro_name};
pub(crate) use reads::{Reads, Stamp, loaded_libraries};

use crate::binding::DataKind;
use crate::build::error::{InputError, Result, SourceFault};
use crate::build::store::Store;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Emit {
    Executable,
    Relocatable,
    Assembly,
    Bitcode,
    Preprocessed,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Job {
    pub(crate) inputs: Vec<Input>,
    pub(crate) headers: Vec<(String, String)>,
    #[serde(with = "target_name")]
    pub(crate) target: TargetId,
    pub(crate) options: Vec<String>,
    pub(crate) emit: Emit,
    pub(crate) hip_runtime: bool,
    /// The cache's store, where subsets and precompiled headers are kept too.
    pub(crate) store: Option<Store>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Output {
    #[serde(with = "serde_bytes")]
    pub(crate) bytes: Vec<u8>,
    pub(crate) log: String,
    pub(crate) reads: Reads,
    /// The symbol for each name expression.
    pub(crate) lowered_names: BTreeMap<String, String>,
}

impl Job {
    /// Finds the mistakes that need no compiler.
    pub(crate) fn check(&self) -> Result<()> {
        let mut names = HashSet::new();
        for (name, text) in &self.headers {
            DataKind::Include.check_name(name)?;
            check_size(name, text.len() as u64)?;
            if !names.insert(name.as_str()) {
                return Err(InputError::DuplicateHeader { name: name.clone() }.into());
            }
        }
        for (name, _) in &self.headers {
            let mut folders = name.match_indices('/').map(|(at, _)| &name[..at]);
            if let Some(folder) = folders.find(|folder| names.contains(folder)) {
                let (folder, header) = (folder.into(), name.clone());
                return Err(InputError::HeaderIsFolder { folder, header }.into());
            }
        }
        for input @ Input { kind, name, .. } in &self.inputs {
            let fault = match self.emit {
                Emit::Preprocessed if !kind.is_c() => SourceFault::NotPreprocessed,
                Emit::Bitcode | Emit::Assembly if kind.is_machine_code() => {
                    SourceFault::MachineCode
                }
                _ if *kind == Kind::Assembly && has_directives(input.bytes()) => {
                    SourceFault::Directives
                }
                _ => continue,
            };
            return Err(fault.of(name).into());
        }
        Ok(())
    }
}

/// The assembler takes these for comments, and so would assemble both arms of an `#if`.
fn has_directives(assembly: &[u8]) -> bool {
    let directives: [&[u8]; 5] = [b"#if", b"#ifdef", b"#ifndef", b"#define", b"#include"];
    assembly.split(|&byte| byte == b'\n').any(|line| {
        let first = line
            .trim_ascii_start()
            .split(u8::is_ascii_whitespace)
            .next();
        first.is_some_and(|word| directives.contains(&word))
    })
}

/// Lets serde take a target as its name.
pub(crate) mod target_name {
    use amdgpu_code_object::TargetId;
    use serde::de::{Deserialize, Deserializer, Error};

    pub(crate) fn serialize<S: serde::Serializer>(
        target: &TargetId,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        to.collect_str(target)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<TargetId, D::Error> {
        String::deserialize(from)?.parse().map_err(Error::custom)
    }
}
