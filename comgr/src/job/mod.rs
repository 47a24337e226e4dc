//! A job is a build as plain data, which the cache can hash and a worker can receive.

pub(crate) mod environment;
mod input;
mod options;
mod reads;
pub(crate) mod scan;

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

pub(crate) use input::{Content, Input, Kind, check_size, without_byte_order_mark};
pub(crate) use options::{Options, macro_name};
pub(crate) use reads::{Reads, Stamp, loaded_libraries};

use crate::data::check_name;
use crate::store::Store;
use crate::{Error, Result};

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
    pub(crate) target: String,
    pub(crate) options: Vec<String>,
    pub(crate) emit: Emit,
    pub(crate) use_subsets: bool,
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
            check_name(name, true)?;
            check_size(name, text.len() as u64)?;
            if !names.insert(name.as_str()) {
                return Err(Error::invalid(format!("two headers are named {name:?}")));
            }
        }
        for (name, _) in &self.headers {
            let mut folders = name.match_indices('/').map(|(at, _)| &name[..at]);
            if let Some(folder) = folders.find(|folder| names.contains(folder)) {
                let message = format!("{folder:?} is both a header and the folder of {name:?}");
                return Err(Error::invalid(message));
            }
        }
        for input @ Input { kind, name, .. } in &self.inputs {
            let fault = match self.emit {
                Emit::Preprocessed if !kind.is_c() => "only OpenCL and HIP can be preprocessed",
                Emit::Bitcode | Emit::Assembly if kind.is_machine_code() => {
                    "assembly and objects build only into a relocatable or an executable"
                }
                _ if *kind == Kind::Assembly && has_directives(input.bytes()) => {
                    "assembly does not go through the C preprocessor: use .if, .set and .include"
                }
                _ => continue,
            };
            return Err(Error::invalid(format!("{name}: {fault}")));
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
