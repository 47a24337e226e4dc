//! Looks a build up in the cache, and stores it after a miss.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::evidence::Evidence;
use super::key::{self, Key};
use super::search::Search;
use super::watch::Watch;
use crate::binding::Comgr;
use crate::build::error::Result;
use crate::build::job::scan::{ASSEMBLER_INCLUDE, has_hidden_inputs, tested_names};
use crate::build::job::{Input, Job, Kind, Options, Output, environment};
use crate::build::store::Store;

/// What the cache did for a build.
#[derive(Clone)]
pub(crate) enum Caching {
    Unused,
    Hit(Search),
    Kept(Search),
    NotKept(String),
}

/// Gives the job's output from the store, or else from `build`. `comgr` is the library that `build`
/// would use, if the caller chose one.
pub(crate) fn through(
    store: Store,
    mut job: Job,
    comgr: Option<Comgr>,
    build: impl FnOnce(Job) -> Result<Output>,
) -> Result<(Output, Caching)> {
    let key = key::of(&job, comgr);
    if let Some(hit) = key.as_ref().and_then(|key| read(&store, key)) {
        return Ok(hit);
    }
    let pending = (key.ok_or_else(|| "the file of the Comgr library is unknown".into()))
        .and_then(|key| PendingEntry::new(&job, key));
    job.store = Some(store.clone());
    let output = build(job)?;
    let kept = pending.and_then(|pending| pending.write(&store, &output));
    Ok((output, kept.map_or_else(Caching::NotKept, Caching::Kept)))
}

/// The key covers this crate's source, so no other version reads an entry. This layout can
/// therefore change without a new store format.
#[derive(Serialize, Deserialize)]
struct Entry<'a> {
    evidence: Evidence,
    log: &'a str,
    lowered_names: BTreeMap<String, String>,
    #[serde(with = "serde_bytes")]
    bytes: &'a [u8],
}

fn read(store: &Store, key: &Key) -> Option<(Output, Caching)> {
    let stored = store.read(&key.digest).ok()?;
    let entry: Entry<'_> = rmp_serde::from_slice(&stored).ok()?;
    entry.evidence.still_holds().then(|| {
        let output = Output {
            bytes: entry.bytes.into(),
            log: entry.log.into(),
            lowered_names: entry.lowered_names,
            reads: entry.evidence.reads,
        };
        (output, Caching::Hit(entry.evidence.search))
    })
}

/// What is recorded before a build, so that its entry can be written afterwards. Each error is the
/// reason why the build cannot be cached.
struct PendingEntry {
    key: Key,
    search: Search,
    watch: Watch,
    current_folder: Option<PathBuf>,
}

impl PendingEntry {
    fn new(job: &Job, key: Key) -> Result<Self, String> {
        let words = [&job.options[..], &environment::appended_options()].concat();
        let options = Options::parse(&words).map_err(|error| error.to_string())?;
        if options.is_opaque {
            let option = first_opaque(&words).join(" ");
            return Err(format!(
                "the option {option} may read or write more than the cache sees"
            ));
        }
        let folders: Vec<_> = (options.include_dirs.iter().map(PathBuf::from))
            .chain(options.includes_from_current_folder.then(|| ".".into()))
            .chain(environment::include_folders())
            .collect();
        let beside_sources = job.inputs.iter().filter_map(Input::folder);
        Ok(Self {
            key,
            watch: Watch::start(beside_sources.chain(folders.iter().map(PathBuf::as_path))),
            search: Search {
                tested: tested_in(job, &words)?
                    .into_iter()
                    .map(Into::into)
                    .collect(),
                folders: folders.into_iter().map(Into::into).collect(),
            },
            current_folder: env::current_dir().ok(),
        })
    }

    fn write(self, store: &Store, output: &Output) -> Result<Search, String> {
        let reads = &output.reads;
        if let Some(doubt) = &reads.doubt {
            return Err(doubt.clone());
        }
        if let Some(library) = &self.key.library
            && !reads
                .libraries
                .iter()
                .any(|file| Path::new(file) == library)
        {
            return Err(format!(
                "it ran on another Comgr than {}",
                library.display()
            ));
        }
        let entry = Entry {
            evidence: Evidence::gather(reads.clone(), self.search, self.watch)?,
            log: &output.log,
            lowered_names: output.lowered_names.clone(),
            bytes: &output.bytes,
        };
        if env::current_dir().ok() != self.current_folder {
            return Err("the current folder changed during the build".into());
        }
        let payload = rmp_serde::to_vec(&entry).map_err(|error| error.to_string())?;
        (store.write(&self.key.digest, &payload))
            .map_err(|error| format!("cannot write to {}: {error}", store.folder().display()))?;
        Ok(entry.evidence.search)
    }
}

/// The first option, with its value, that sets [`Options::is_opaque`].
fn first_opaque(mut words: &[String]) -> &[String] {
    // An option that takes a value does not parse without it.
    let parse =
        |words: &[String], length| Some((length, Options::parse(words.get(..length)?).ok()?));
    while let Some((length, options)) = parse(words, 1).or_else(|| parse(words, 2)) {
        if options.is_opaque {
            return &words[..length];
        }
        words = &words[length..];
    }
    words
}

/// The names that the job's own texts test with `__has_include`.
fn tested_in(job: &Job, options: &[String]) -> Result<Vec<PathBuf>, String> {
    let mut names = Vec::new();
    let mut add = |source: &str, tested: Result<Vec<PathBuf>, &str>| {
        names.extend(tested.map_err(|what| format!("{source} uses {what}"))?);
        Ok::<_, String>(())
    };
    for input in &job.inputs {
        if input.kind.is_c() {
            add(&input.name, tested_names(input.bytes()))?;
        } else if input.kind != Kind::Relocatable && has_hidden_inputs(input.bytes()) {
            add(&input.name, Err(ASSEMBLER_INCLUDE))?;
        }
    }
    for expression in job.inputs.iter().flat_map(|input| &input.name_expressions) {
        add(expression, tested_names(expression.as_bytes()))?;
    }
    for (name, text) in &job.headers {
        add(name, tested_names(text.as_bytes()))?;
    }
    for option in options {
        add(option, tested_names(format!("#define {option}").as_bytes()))?;
    }
    Ok(names)
}
