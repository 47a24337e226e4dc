//! Keeps LLVM out of the process that the emulator runs in.
//!
//! A request is a line, `disassemble PROCESSOR LENGTH` or `symbolize ADDRESS LENGTH`, and then
//! that many bytes. Its answer is some lines, and then an empty one.

use std::fmt::Write as _;
use std::io::{self, BufRead, Read, Write};

use anyhow::{Result, bail};
use comgr::{Comgr, DataKind};

/// A program may end in the middle of a request, which is no error of ours.
pub fn serve() -> Result<()> {
    use io::ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
    answer_all().or_else(|error| match error.downcast_ref().map(io::Error::kind) {
        Some(BrokenPipe | ConnectionReset | UnexpectedEof) => Ok(()),
        _ => Err(error),
    })
}

fn answer_all() -> Result<()> {
    let mut input = io::stdin().lock();
    while let Some(request) = (&mut input).lines().next().transpose()? {
        let [verb, argument, len] = request.split(' ').collect::<Vec<_>>()[..] else {
            bail!("this program serves the emulator, and is not run by hand");
        };
        let mut bytes = vec![0; len.parse()?];
        input.read_exact(&mut bytes)?;

        let (comgr, mut answer) = (Comgr::load()?, String::new());
        if verb == "disassemble" {
            let disassembler = comgr.disassembler(&argument.parse()?)?;
            for instruction in disassembler.instructions(&bytes, 0) {
                let instruction = instruction?;
                writeln!(answer, "{} {instruction}", instruction.size())?;
            }
        } else {
            let object = comgr.data(DataKind::Executable, &bytes)?;
            let text = object.symbolizer()?.code(argument.parse()?)?;
            for line in text.lines().filter(|line| !line.is_empty()) {
                writeln!(answer, "{line}")?;
            }
        }
        answer.push('\n');
        io::stdout().write_all(answer.as_bytes())?;
    }
    Ok(())
}
