//! The source lines that instructions came from.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Write};

use amdgpu_code_object::CodeObject;
use anyhow::{Context, Result};
use comgr::{Frame, Workers};

use super::function::Function;
use crate::output::{printable, printable_lines};

/// The largest source that is read. Debug information can name any file, however large.
const MAX_SOURCE: u64 = 64 << 20;

pub struct SourceLines {
    /// The file and line of each section and address that has one.
    places: HashMap<(usize, u64), (String, usize)>,
    /// The lines of each file that was needed, or none if it cannot be read.
    files: HashMap<String, Vec<String>>,
    last: Option<(String, usize)>,
}

impl SourceLines {
    /// `None` if the code object has no line for any of these functions.
    pub fn find(
        workers: &Workers,
        object: &CodeObject<'_>,
        functions: &[Function<'_>],
    ) -> Result<Option<Self>> {
        // Comgr knows only addresses, and until an object is linked all its sections start at 0.
        let base = |section: usize| {
            if object.is_executable() {
                0
            } else {
                (section as u64) << 32
            }
        };
        let mut bytes = object.bytes().to_vec();
        for section in object
            .code_sections()?
            .iter()
            .filter(|_| !object.is_executable())
        {
            set_section_address(&mut bytes, section.index(), base(section.index()));
        }
        let words = Vec::from_iter(functions.iter().flat_map(|function| {
            let addresses = function.address..function.address + function.code.len() as u64;
            addresses
                .step_by(4)
                .map(|address| (function.section, address))
        }));
        let addresses = Vec::from_iter(
            words
                .iter()
                .map(|&(section, at)| base(section).wrapping_add(at)),
        );
        let descriptions =
            (workers.symbolize(&bytes, &addresses)).context("cannot read the line table")?;
        let places = words.into_iter().zip(descriptions);
        let places: HashMap<_, _> = places
            .filter_map(|(at, text)| Some((at, place(&text)?)))
            .collect();
        Ok((!places.is_empty()).then(|| Self {
            places,
            files: HashMap::new(),
            last: None,
        }))
    }

    /// Prints the line of the instruction at `address`, unless that was printed last.
    pub fn print(&mut self, section: usize, address: u64, out: &mut impl Write) -> io::Result<()> {
        let new = self
            .places
            .get(&(section, address))
            .filter(|&place| Some(place) != self.last.as_ref());
        let Some(place @ (file, line)) = new else {
            return Ok(());
        };
        self.last = Some(place.clone());
        let lines = self
            .files
            .entry(file.clone())
            .or_insert_with(|| read_lines(file));
        let name = printable(file.rsplit(['/', '\\']).next().unwrap_or(file));
        let text = lines.get(line - 1).map_or("", |text| text.trim());
        writeln!(out, "{}", format!("; {name}:{line}: {text}").trim_end())
    }
}

/// `elf` was parsed, so its section headers are within it.
fn set_section_address(elf: &mut [u8], section: usize, address: u64) {
    const E_SHOFF: usize = 0x28;
    const SH_ADDR: usize = 0x10;
    let headers = u64::from_le_bytes(std::array::from_fn(|byte| elf[E_SHOFF + byte])) as usize;
    elf[headers + 64 * section + SH_ADDR..][..8].copy_from_slice(&address.to_le_bytes());
}

/// The innermost of the frames that has a line.
fn place(description: &str) -> Option<(String, usize)> {
    let mut frames = Frame::all_in(description).into_iter();
    frames.find_map(|frame| Some((frame.file?, frame.line? as usize)))
}

fn read_lines(path: &str) -> Vec<String> {
    // Files in /proc have no size, and some never end.
    let is_source =
        fs::metadata(path).is_ok_and(|it| it.is_file() && (1..=MAX_SOURCE).contains(&it.len()));
    let bytes = is_source
        .then(|| fs::read(path).ok())
        .flatten()
        .unwrap_or_default();
    let text = printable_lines(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'));
    text.lines().map(String::from).collect()
}
