//! The `comgr` command: builds, inspects and disassembles AMD GPU code objects.

mod build;
mod destination;
mod disasm;
mod extract;
mod info;
mod input;
mod inspect;
mod kernels;
mod output;

use std::env;
use std::io::{self, BufWriter, Write};
use std::process::{self, ExitCode};

use anyhow::Result;
use clap::Parser;

/// Builds, inspects and disassembles AMD GPU code objects
#[derive(Parser)]
#[command(name = "comgr", version, after_help = AFTER_HELP)]
enum Command {
    Build(build::Args),
    Inspect(inspect::Args),
    Extract(extract::Args),
    Disasm(disasm::Args),
    Info(info::Args),
}

const AFTER_HELP: &str = "\
Environment:
  COMGR_LIBRARY    The Comgr library to use, in place of the search
  COMGR_CACHE_DIR  Where finished builds are kept

Exit codes: 0 done, 1 failed, 2 wrong usage";

fn main() -> ExitCode {
    let Err(mut error) = run(parse_arguments()) else {
        return ExitCode::SUCCESS;
    };
    if let Some(cause) = error.downcast_ref::<io::Error>() {
        // The reader, such as `head`, has all that it wants.
        if cause.kind() == io::ErrorKind::BrokenPipe {
            return ExitCode::SUCCESS;
        }
        // Every other write and read has added its file's name.
        if error.chain().len() == 1 {
            error = error.context("cannot write to standard output");
        }
    }
    output::print_error(&error);
    ExitCode::FAILURE
}

fn parse_arguments() -> Command {
    Command::try_parse().unwrap_or_else(|error| {
        // Clap quotes a wrong argument as it is, and a glob can bring in any name.
        let has_control =
            env::args_os().any(|word| word.to_string_lossy().contains(char::is_control));
        if has_control && error.use_stderr() {
            output::print_stderr(&error.to_string());
            process::exit(error.exit_code());
        }
        error.exit()
    })
}

fn run(command: Command) -> Result<()> {
    let out = &mut BufWriter::with_capacity(64 << 10, io::stdout().lock());
    match command {
        Command::Build(args) => build::run(&args),
        Command::Inspect(args) => inspect::run(&args, out),
        Command::Extract(args) => extract::run(&args, out),
        Command::Disasm(args) => disasm::run(&args, out),
        Command::Info(args) => info::run(&args, out),
    }?;
    Ok(out.flush()?)
}
