//! Offload binaries. Every input gets the magic.

#![no_main]

#[allow(dead_code)]
#[path = "../../tests/reader/exercise.rs"]
mod exercise;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    exercise::container(&[b"\x10\xff\x10\xad", bytes.get(4..).unwrap_or_default()].concat());
});
