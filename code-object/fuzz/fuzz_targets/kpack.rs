//! kpack archives and references, each in a sound wrapper so that every input reaches its reader.

#![no_main]

#[allow(dead_code)]
#[path = "../../tests/reader/elf_writer.rs"]
mod elf_writer;
#[allow(dead_code)]
#[path = "../../tests/reader/exercise.rs"]
mod exercise;

use elf_writer::{PROGBITS, Section};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let section = Section::new(".rocm_kpack_ref", PROGBITS, bytes);
    exercise::container(&elf_writer::write(62, &[section]));
    exercise::container(&[b"KPAK", bytes.get(4..).unwrap_or_default()].concat());
});
