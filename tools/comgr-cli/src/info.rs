//! `comgr info`.

use std::io::Write;

use anyhow::Result;
use comgr::{Cache, Comgr, TargetId};
use serde_json::json;

use crate::output::{printable, printable_json};

/// Show which Comgr library is in use, and what it can build for
#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let comgr = Comgr::load()?;
    let version = comgr.version().to_string();
    let library = comgr.path().map(|path| path.display().to_string());
    let cache = Cache::for_user().map(|cache| cache.folder().display().to_string());
    let missing = comgr.as_raw().missing();
    let targets: Vec<TargetId> = comgr
        .isa_names()?
        .iter()
        .filter_map(|isa| isa.parse().ok())
        .collect();
    let mut processors = Vec::from_iter(
        targets
            .iter()
            .map(|target| (target.generation(), target.processor())),
    );
    processors.sort_unstable();
    processors.dedup();

    if args.json {
        let info = json!({
            "version": version,
            "library": library,
            "cache": cache,
            "targets": Vec::from_iter(processors.iter().map(|(_, name)| name)),
            "missing_functions": missing,
        });
        return Ok(writeln!(out, "{}", printable_json(&format!("{info:#}")))?);
    }
    writeln!(out, "Comgr    {version}")?;
    writeln!(
        out,
        "Library  {}",
        printable(library.as_deref().unwrap_or("unknown"))
    )?;
    writeln!(
        out,
        "Cache    {}",
        printable(cache.as_deref().unwrap_or("none"))
    )?;
    let mut label = "Targets";
    for generation in processors.chunk_by(|a, b| a.0 == b.0) {
        for line in generation.chunks(8) {
            let names = Vec::from_iter(line.iter().map(|&(_, name)| name));
            writeln!(out, "{:8} {}", std::mem::take(&mut label), names.join(" "))?;
        }
    }
    Ok(())
}
