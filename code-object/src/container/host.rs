//! The sections in which a host's library, program or object carries GPU code.

use memchr::memmem;
use object::LittleEndian as LE;
use object::read::elf::SectionHeader as _;

use super::entry::Entry;
use super::part::Part;
use super::{Content, KpackReference, MAX_NAME, bundle};
use crate::elf::{Elf, Section};
use crate::{Limits, Result};

const SHT_LLVM_OFFLOADING: u32 = 0x6fff_4c0b;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Bundles,
    OffloadBinaries,
    /// One entry of a `-fgpu-rdc` object's bundle, whose ID follows the magic in its name.
    BundleEntry,
    KpackReference,
    OpenMpEntries,
    Cuda,
}

pub(super) fn parts<'a>(elf: &Elf<'a>, limits: Limits) -> Result<Vec<Part<'a>>> {
    let unreadable = |form: &str| Part::Unreadable(form.into());
    if elf.sections.is_empty() {
        let form = "an ELF file without section headers";
        return Ok(Vec::from_iter(
            mentions_gpu_code(elf.bytes).then(|| unreadable(form)),
        ));
    }
    let names = elf.section_names()?;
    let name = |section: &Section| {
        let rest = names
            .get(section.sh_name(LE) as usize..)
            .unwrap_or_default();
        &rest[..rest
            .iter()
            .take(MAX_NAME)
            .take_while(|&&byte| byte != 0)
            .count()]
    };
    let role = |section: &Section| match name(section) {
        b".hip_fatbin" => Some(Role::Bundles),
        b".rocm_kpack_ref" => Some(Role::KpackReference),
        b"omp_offloading_entries" | b"llvm_offload_entries" => Some(Role::OpenMpEntries),
        b".nv_fatbin" | b"__nv_relfatbin" => Some(Role::Cuda),
        name if name.starts_with(bundle::MAGIC) => Some(Role::BundleEntry),
        name if name.starts_with(b".llvm.offloading") => Some(Role::OffloadBinaries),
        _ => (section.sh_type(LE).0 == SHT_LLVM_OFFLOADING).then_some(Role::OffloadBinaries),
    };
    let sections = elf.select(|section| role(section).is_some())?;

    // Moving code into a kpack archive leaves `.hip_fatbin` behind, empty or as zeros.
    let is_reference = |section| role(section) == Some(Role::KpackReference);
    let reference = sections
        .iter()
        .find(|(_, section, bytes)| is_reference(section) && !bytes.is_empty());
    let (mut parts, mut entries, mut has_openmp_regions) = (Vec::new(), Vec::new(), false);
    for &(_, section, bytes) in &sections {
        match role(section) {
            _ if section.sh_size(LE) == 0 => {}
            Some(Role::OpenMpEntries) => has_openmp_regions = true,
            Some(Role::Bundles) if reference.is_some() => {}
            _ if bytes.is_empty() => {
                parts.push(unreadable("a section whose contents were stripped"))
            }
            Some(Role::Bundles) => parts.push(Part::Bundles(bytes)),
            Some(Role::OffloadBinaries) => parts.push(Part::Offload(bytes)),
            Some(Role::BundleEntry) => {
                let id = String::from_utf8_lossy(&name(section)[bundle::MAGIC.len()..]);
                entries.extend(Entry::new(&id, bytes));
            }
            Some(Role::KpackReference) => {
                let reference = KpackReference::read(bytes, elf.offset_of(bytes), limits)?;
                parts.push(Part::Ready(Content::Kpack(reference)));
            }
            Some(Role::Cuda) => parts.push(unreadable("a CUDA fat binary")),
            None => {}
        }
    }
    if !entries.is_empty() {
        parts.push(Part::Entries(entries));
    }
    // Before LLVM 15, the linked images lay among the program's constants.
    if has_openmp_regions && parts.is_empty() {
        parts.push(unreadable(
            "OpenMP target regions without a .llvm.offloading section",
        ));
    }
    Ok(parts)
}

/// Whether a file that we cannot take apart seems to carry GPU code.
pub(super) fn mentions_gpu_code(bytes: &[u8]) -> bool {
    let marks: [&[u8]; 4] = [
        bundle::MAGIC,
        b"-amd-amdhsa",
        b".hip_fat",
        b".llvm.offloading",
    ];
    marks.iter().any(|mark| memmem::find(bytes, mark).is_some())
}
