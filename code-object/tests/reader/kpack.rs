//! No package has a kpack archive, so these are forged.

use std::fs;

use amdgpu_code_object::{Container, Content, Error, KpackReference};

use crate::elf_writer::{self, NOBITS, PROGBITS, Section};
use crate::forge::{kpack, kpack_reference};
use crate::{assert_fails, images, listing};

pub const ENTRIES: [(&str, &str, &[u8]); 4] = [
    ("lib/a.so#0", "gfx1100", b"one"),
    ("lib/a.so#0", "gfx942:xnack-", b"two"),
    ("lib/a.so.1#0", "gfx1100", b"another's"),
    ("lib/a.so#1", "gfx1100", b"three"),
];

pub fn library(paths: &[&str]) -> Vec<u8> {
    let reference = kpack_reference("lib/a.so", paths);
    let sections = [
        Section::new(".hip_fatbin", NOBITS, [0; 4096]),
        Section::new(".rocm_kpack_ref", PROGBITS, reference),
    ];
    elf_writer::write(62, &sections)
}

fn reference(paths: &[&str]) -> KpackReference {
    let library = library(paths);
    match &Vec::from_iter(Container::new(&library).contents())[..] {
        [Ok(Content::Kpack(reference))] => reference.clone(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn an_archive_gives_all_its_code_or_one_librarys() {
    let schemes = ["none", "zstd-per-kernel"];
    for scheme in &schemes[..1 + usize::from(cfg!(feature = "compression"))] {
        let archive = kpack(scheme, &ENTRIES);
        let all = images(&archive).unwrap();
        assert!(
            all.iter()
                .map(|image| image.bytes())
                .eq(ENTRIES.map(|entry| entry.2))
        );
        assert_eq!(all[0].file_offset(), (*scheme == "none").then_some(64));
        assert_eq!(
            listing(reference(&[]).container(&archive)),
            [
                "0 gfx1100 lib/a.so#0",
                "0 gfx942:xnack- lib/a.so#0",
                "1 gfx1100 lib/a.so#1"
            ]
        );
    }
}

#[test]
fn a_library_that_refers_to_archives_is_not_called_empty() {
    let library = library(&["../.kpack/a_@GFXARCH@.kpack"]);
    assert!(matches!(images(&library), Err(Error::InKpack(it)) if it.name() == "lib/a.so"));
    assert_fails(images(&library), "read ../.kpack/a_@GFXARCH@.kpack");
}

#[test]
fn archives_are_found_from_the_librarys_folder() {
    let root = tempfile::tempdir().unwrap();
    let root = root.path().canonicalize().unwrap();
    let files = [
        "k/a_gfx1100.kpack",
        "k/a_gfx90a.kpack",
        "k/a_notes.kpack",
        "lib/gfx1100/b",
        "lib/c",
    ];
    for path in files.map(|name| root.join(name)) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "").unwrap();
    }
    let reference = reference(&[
        "c",
        "../k/a_@GFXARCH@.kpack",
        "@GFXARCH@/b",
        "./c",
        "absent",
        ".",
    ]);
    let found = reference.find_archives(&root.join("lib/a.so"), |it| it.processor() == "gfx1100");
    assert_eq!(found, [4, 0, 3].map(|index| root.join(files[index])));
}

#[test]
fn newer_archives_are_unreadable_and_damaged_ones_are_errors() {
    let good = kpack("none", &ENTRIES);
    let edited = |from: &[u8], to: &[u8]| {
        let at = good
            .windows(from.len())
            .position(|bytes| bytes == from)
            .unwrap();
        [&good[..at], to, &good[at + from.len()..]].concat()
    };
    assert_fails(
        images(&edited(b"KPAK\x01", b"KPAK\x02")),
        "cannot be read: a kpack archive of version 2",
    );
    assert_fails(
        images(&kpack("lz4", &ENTRIES)),
        "cannot be read: a kpack archive compressed as \"lz4\"",
    );
    assert_fails(
        images(&kpack("none", &[("a#0", "amdgcnspirv", b"x")])),
        "entry for \"amdgcnspirv\"",
    );

    assert_fails(images(&good[..70]), "is outside the file");
    assert_fails(
        images(&good[..good.len() - 1]),
        "the kpack table is cut short",
    );
    assert_fails(
        images(&edited(b"ordinal\x03", b"ordinal\xc0")),
        "a number of 0 or more in the kpack table",
    );
    let host = elf_writer::write(62, &[Section::new(".rocm_kpack_ref", PROGBITS, [0xc0])]);
    assert_fails(images(&host), "expected a map in the kpack reference");
    assert_fails(
        images(&edited(b"ordinal\x03", b"ordinal\x04")),
        "is not there",
    );
    assert_fails(
        images(&edited(b"\xa4size\x03", b"\xa4size\xcd\xff\xff")),
        "points outside",
    );
    assert_fails(images(&edited(b"\xa3toc", b"\xa3tic")), "lacks toc");
    assert_fails(
        reference(&[])
            .container(b"\x7fELF")
            .images()
            .next()
            .unwrap(),
        "a kpack archive",
    );

    let mut shared = kpack(
        "none",
        &[("a#0", "gfx900", &[1; 999]), ("a#1", "gfx900", b"")],
    );
    let at = shared
        .windows(8)
        .position(|bytes| bytes == b"ordinal\x01")
        .unwrap();
    shared[at + 7] = 0;
    assert_fails(images(&shared), "entries that overlap");
}

#[cfg(feature = "compression")]
#[test]
fn the_entries_that_are_read_share_the_size_limit() {
    let (archive, reference) = (kpack("zstd-per-kernel", &ENTRIES), reference(&[]));
    let limits = amdgpu_code_object::Limits::default().with_decompressed_size(11);
    let all = Vec::from_iter(Container::new(&archive).with_limits(limits).images());
    assert!(matches!(all[..], [Err(Error::LimitExceeded { .. })]));
    assert_eq!(
        listing(reference.container(&archive).with_limits(limits)).len(),
        3
    );
}
