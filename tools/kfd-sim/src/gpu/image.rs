//! A code object as it lies loaded in device memory: segments at their addresses, and no sections.

use std::collections::HashMap;
use std::ffi::CStr;

use bytemuck::{Pod, Zeroable, pod_read_unaligned};

use super::Gpu;
use super::dispatch::Descriptor;
use crate::memory::PAGE_BYTES;

const MACHINE_AMDGPU: u16 = 224;
const NOTE_AMDGPU_METADATA: u32 = 32;
const DYNAMIC_HASH: u64 = 4;
const DYNAMIC_STRINGS: u64 = 5;
const DYNAMIC_SYMBOLS: u64 = 6;
const DYNAMIC_STRING_BYTES: u64 = 10;
const DYNAMIC_GNU_HASH: u64 = 0x6fff_fef5;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct FileHeader {
    identity: [u8; 16],
    kind: u16,
    machine: u16,
    version: u32,
    entry: u64,
    segments_offset: u64,
    sections_offset: u64,
    flags: u32,
    header_bytes: u16,
    segment_entry_bytes: u16,
    segment_count: u16,
    section_table: [u16; 3],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Segment {
    kind: u32,
    flags: u32,
    file_offset: u64,
    address: u64,
    physical_address: u64,
    file_bytes: u64,
    memory_bytes: u64,
    alignment: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct NoteHeader {
    name_bytes: u32,
    content_bytes: u32,
    kind: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct DynamicEntry {
    tag: u64,
    value: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Symbol {
    name_offset: u32,
    info: u8,
    visibility: u8,
    section: u16,
    address: u64,
    bytes: u64,
}

fn records<T: Pod>(bytes: &[u8]) -> impl Iterator<Item = T> {
    bytes.chunks_exact(size_of::<T>()).map(pod_read_unaligned)
}

pub struct Image<'a> {
    gpu: Gpu<'a>,
    base: u64,
    header: FileHeader,
}

impl<'a> Image<'a> {
    /// The image that holds `address`. Its first segment starts a page, with the ELF header.
    pub fn around(gpu: Gpu<'a>, address: u64) -> Option<Self> {
        let pages = (0..=address / PAGE_BYTES).rev();
        let candidate = |page| {
            let base = page * PAGE_BYTES;
            let header = gpu.read(base).ok()?;
            Some(Self { gpu, base, header })
        };
        pages.map_while(candidate).find(|Self { header, .. }| {
            header.identity.starts_with(b"\x7fELF") && header.machine == MACHINE_AMDGPU
        })
    }

    fn bytes(&self, offset: u64, len: u64) -> Option<Vec<u8>> {
        let address = self.base.checked_add(offset)?;
        self.gpu.read_bytes(address, len).ok()
    }

    fn segments(&self, kind: u32) -> Option<Vec<Vec<u8>>> {
        let table_bytes = u64::from(self.header.segment_count) * size_of::<Segment>() as u64;
        let table = self.bytes(self.header.segments_offset, table_bytes)?;
        records::<Segment>(&table)
            .filter(|segment| segment.kind == kind)
            .map(|segment| self.bytes(segment.address, segment.file_bytes))
            .collect()
    }

    /// The MessagePack content of each metadata note.
    pub fn metadata_notes(&self) -> Option<Vec<Vec<u8>>> {
        let mut notes = Vec::new();
        for segment in self.segments(libc::PT_NOTE)? {
            let mut rest = &segment[..];
            while let Some(note) = records::<NoteHeader>(rest).next() {
                let start = size_of_val(&note) + (note.name_bytes as usize).next_multiple_of(4);
                let end = start + note.content_bytes as usize;
                if note.kind == NOTE_AMDGPU_METADATA {
                    notes.push(rest.get(start..end)?.to_vec());
                }
                rest = rest.get(end.next_multiple_of(4)..).unwrap_or_default();
            }
        }
        Some(notes)
    }

    /// The device address of each symbol that is the size of a kernel descriptor.
    pub fn descriptors(&self) -> Option<HashMap<String, u64>> {
        let dynamic = self.segments(libc::PT_DYNAMIC)?.pop()?;
        let entries = || records::<DynamicEntry>(&dynamic);
        let value = |tag| Some(entries().find(|entry| entry.tag == tag)?.value);
        let strings = self.bytes(value(DYNAMIC_STRINGS)?, value(DYNAMIC_STRING_BYTES)?)?;

        // Nothing states the symbol table's length: it ends where the next table begins.
        let start = value(DYNAMIC_SYMBOLS)?;
        let tables = [DYNAMIC_HASH, DYNAMIC_GNU_HASH, DYNAMIC_STRINGS].map(value);
        let end = tables
            .into_iter()
            .flatten()
            .filter(|at| *at > start)
            .min()?;
        let symbols = self.bytes(start, end - start)?;

        let locate = |symbol: Symbol| {
            let name = strings.get(symbol.name_offset as usize..)?;
            let name = CStr::from_bytes_until_nul(name).ok()?.to_str().ok()?;
            Some((name.to_owned(), self.base.checked_add(symbol.address)?))
        };
        let is_descriptor = |symbol: &Symbol| symbol.bytes == size_of::<Descriptor>() as u64;
        let descriptors = records(&symbols).filter(is_descriptor);
        Some(descriptors.filter_map(locate).collect())
    }
}
