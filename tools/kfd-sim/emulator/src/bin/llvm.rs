//! Keeps LLVM out of the process that the emulator runs in.
//!
//! A request is a line, `disassemble PROCESSOR LENGTH` or `symbolize ADDRESS LENGTH`, and then
//! that many bytes. Its answer is some lines, and then an empty one.

use std::fmt::Write as _;
use std::io::{self, BufRead, Read, Write};

use anyhow::{Result, bail};
use comgr::{Comgr, DataKind, Disassembler};

fn main() -> Result<()> {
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
            disassemble(&disassembler, bytes, &mut answer)?;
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

fn disassemble(disassembler: &Disassembler, mut bytes: Vec<u8>, answer: &mut String) -> Result<()> {
    const WIDE_COMPARISON: u8 = 0xd4;
    const EXEC: u8 = 0x7e;
    let mut at = 0;
    loop {
        let Some(instruction) = disassembler.instructions(&bytes[at..], 0).next() else {
            return Ok(());
        };
        let (size, text) = instruction.map(|it| (it.size(), it.to_string()))?;
        match &mut bytes[at..] {
            // LLVM 15 leaves the unused destination of `v_cmpx` at 0. LLVM 22 decodes only EXEC.
            [destination @ 0, _, _, WIDE_COMPARISON, ..] if text.starts_with(".long") => {
                *destination = EXEC
            }
            _ => {
                writeln!(answer, "{size} {text}")?;
                at += size;
            }
        }
    }
}
