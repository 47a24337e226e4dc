//! Seeded property tests. `PROPTEST_CASES` makes them longer.

use amdgpu_code_object::{BundleWriter, TargetId};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::elf_writer::{PROGBITS, Section};
use crate::llvm::{EXECUTABLE, RELOCATABLE};
use crate::{elf_writer, exercise, forge, images, kpack, target};

fn targets() -> impl Strategy<Value = TargetId> {
    let processors = select(&["gfx906", "gfx90a", "gfx9-generic", "gfx1100", "gfx1499"]);
    let xnack = select(&["", ":xnack+", ":xnack-"]);
    let sramecc = select(&["", ":sramecc+", ":sramecc-"]);
    (processors, xnack, sramecc).prop_map(|(a, b, c)| target(&[a, b, c].concat()))
}

/// Places, and bytes to write there. Runs of 0xff and 0 make the extreme lengths.
fn edits() -> impl Strategy<Value = Vec<(Index, Vec<u8>)>> {
    let patch = prop_oneof![
        vec(any::<u8>(), 1..3),
        vec(Just(0xff), 1..9),
        vec(Just(0), 1..9)
    ];
    vec((any::<Index>(), patch), 1..6)
}

fn damaged(bytes: &[u8], edits: &[(Index, Vec<u8>)]) -> Vec<u8> {
    // Most of a file is padding; aim at what is not.
    let places = Vec::from_iter((0..bytes.len()).filter(|&at| bytes[at] != 0));
    let mut bytes = bytes.to_vec();
    for (place, patch) in edits {
        let rest = bytes[*place.get(&places)..].iter_mut();
        rest.zip(patch).for_each(|(byte, new)| *byte = *new);
    }
    bytes
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1030),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damaged_objects_give_errors_or_consistent_answers(edits in edits()) {
        exercise::code_object(&damaged(&EXECUTABLE, &edits));
        exercise::code_object(&damaged(&RELOCATABLE, &edits));
    }

    #[test]
    fn damaged_bundles_give_errors_or_consistent_answers(edits in edits()) {
        let plain = BundleWriter::new().add(target("gfx900"), b"a").add(target("gfx906"), b"b").to_vec();
        exercise::container(&damaged(&plain, &edits));
        #[cfg(feature = "compression")]
        for (version, zstd) in [(1, true), (3, false)] {
            let packed = crate::compressed::pack(version, zstd, &plain, plain.len() as u64);
            exercise::container(&damaged(&packed, &edits));
        }
    }

    #[test]
    fn other_damaged_containers_give_errors_or_consistent_answers(edits in edits()) {
        let offload = forge::offload(&[("amdgcn-amd-amdhsa", "gfx900", b"a"), ("spirv64", "", b"b")]);
        let host = elf_writer::write(62, &[
            Section::new(".llvm.offloading", PROGBITS, offload.clone()),
            Section::new("__CLANG_OFFLOAD_BUNDLE__hip-amdgcn-amd-amdhsa--gfx906", PROGBITS, "c"),
        ]);
        for file in [
            forge::kpack("none", &kpack::ENTRIES),
            forge::kpack("zstd-per-kernel", &kpack::ENTRIES),
            kpack::library(&["a_@GFXARCH@.kpack"]),
            forge::static_library(&[("host.o", &host), ("packed", &offload)]),
            offload,
        ] {
            exercise::container(&damaged(&file, &edits));
        }
    }

    #[test]
    fn written_archives_and_binaries_read_back(entries in btree_map(targets(), vec(any::<u8>(), 1..50), 1..5)) {
        let names = Vec::from_iter(entries.keys().map(TargetId::to_string));
        let rows = |first| Vec::from_iter(names.iter().zip(entries.values()).map(|(name, code)| (first, &**name, &**code)));
        let offload = forge::offload(&rows("amdgcn-amd-amdhsa"));
        for file in [forge::kpack("none", &rows("a#0")), forge::static_library(&[("a", &offload)]), offload] {
            let found = images(&file).unwrap();
            prop_assert!(found.iter().map(|image| (image.target(), image.bytes())).eq(entries.iter().map(|(target, code)| (target, &**code))));
        }
    }

    #[test]
    fn any_bytes_in_a_note_are_survived(bytes in vec(any::<u8>(), 0..200)) {
        // A map with one key, so that the bytes are read as a value.
        let note = [b"\x81\xa1x".as_slice(), &bytes].concat();
        exercise::code_object(&elf_writer::with_notes(&[&note]));
    }

    #[test]
    fn any_text_is_a_target_that_prints_back_or_an_error(
        text in "(amd(gcn|gpu[019.é]{0,4})-amd-amdhsa--)?([gG]fx[0-9aé-]{0,5})?([:+](xnack|sramecc|.)[+-]?){0,3}",
    ) {
        exercise::container(text.as_bytes());
    }

    #[test]
    fn written_bundles_read_back(entries in btree_map(targets(), vec(any::<u8>(), 1..50), 0..5)) {
        let mut writer = BundleWriter::new();
        for (target, code) in &entries {
            writer.add(target.clone(), code);
        }
        let bundle = writer.to_vec();
        let found = images(&bundle).unwrap().into_iter();
        prop_assert!(found.map(|image| (image.target().clone(), image.bytes().to_vec())).eq(entries));
    }

    #[test]
    fn a_best_match_exists_exactly_when_something_runs(codes in vec(targets(), 0..6), device in targets()) {
        match TargetId::best_match(&codes, std::slice::from_ref(&device)) {
            Some(best) if codes.contains(&device) => prop_assert_eq!(&codes[best], &device),
            Some(best) => prop_assert!(codes[best].runs_on(&device)),
            None => prop_assert!(!codes.iter().any(|code| code.runs_on(&device))),
        }
    }
}
