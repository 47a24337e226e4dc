//! `comgr extract`.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use amdgpu_code_object::Image;
use anyhow::{Context, Result, ensure};

use crate::destination::{Destination, replace_file};
use crate::input::{Found, Input, is_bitcode};
use crate::output::printable;

/// Write each code object in a file to a file of its own (needs no ROCm)
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,

    /// The folder to write to, which is created if it does not exist
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let source = if args.input.is_standard_input() {
        "stdin".into()
    } else {
        args.input
            .file
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
    };
    // Leaves room for the rest of the name in a file system's 255 bytes.
    let stem = source.char_indices().take_while(|&(at, _)| at < 128);
    let stem: String = stem.map(|(_, letter)| letter).collect();

    let mut written = Vec::new();
    let outcome = args.input.for_each(|Found { index, image, .. }| {
        // The index makes the name unique. A target has only letters, digits, `+`, `-` and `:`.
        let target = image.target().to_string().replace(':', "_");
        let path = args
            .output
            .join(format!("{stem}-{index:03}-{target}.{}", ending(image)));
        ensure!(
            Destination::File(path.clone())
                .replaces([&*args.input.file])
                .is_none(),
            "{} would overwrite the input: give -o another folder",
            path.display()
        );
        fs::create_dir_all(&args.output)
            .and_then(|()| replace_file(&path, image.bytes()))
            .with_context(|| format!("cannot write {}", path.display()))?;
        written.push(path);
        Ok(())
    });
    // Listed afterwards, so that a closed pipe cannot cut the work short.
    let listed: io::Result<()> = written
        .iter()
        .try_for_each(|path| writeln!(out, "{}", printable(&path.to_string_lossy())));
    outcome?;
    ensure!(
        !written.is_empty(),
        "{} has no code objects",
        args.input.name()
    );
    Ok(listed?)
}

fn ending(image: &Image<'_>) -> &'static str {
    match image.parse() {
        Ok(object) if !object.is_executable() => "o",
        _ if image.is_code_object() => "hsaco",
        _ if is_bitcode(image) => "bc",
        _ => "bin",
    }
}
