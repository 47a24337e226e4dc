//! Static libraries, and the host objects in them. Every input gets the magic.

#![no_main]

#[allow(dead_code)]
#[path = "../../tests/reader/exercise.rs"]
mod exercise;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    exercise::container(&[b"!<arch>\n", bytes.get(8..).unwrap_or_default()].concat());
});
