use amdgpu_code_object::{BundleWriter, CodeObject, TargetId};

use crate::forge::{map, text};
use crate::{elf_writer, images, llvm, target};

#[test]
fn spellings_of_one_target_are_equal() {
    for spelling in [
        "gfx90a:sramecc+:xnack+",
        "GFX90A:XNACK+:SramEcc+",
        " amdgcn-amd-amdhsa--gfx90a:xnack+:sramecc+\r\n",
        "AMDGCN-AMD-AMDHSA-unknown-gfx90a:xnack+:sramecc+",
        "amdgcn-amd-amdhsa-gfx90a+xnack+sram-ecc",
    ] {
        assert_eq!(
            target(spelling).isa_name(),
            "amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack+"
        );
    }
    let parsed = target("gfx9-4-generic:sramecc-");
    assert_eq!(parsed.processor(), "gfx9-4-generic");
    assert_eq!(
        (parsed.sramecc(), parsed.xnack(), parsed.is_generic()),
        (Some(false), None, true)
    );
}

#[test]
fn bad_targets_say_what_is_wrong() {
    for (text, words) in [
        ("", "such as gfx1100"),
        ("gfx", "such as gfx1100"),
        ("sm_80", "such as gfx1100"),
        ("gfx900,gfx906", "one processor"),
        ("gfx900/../x", "one processor"),
        ("gxf1030", "did you mean gfx1030?"),
        ("90a", "did you mean gfx90a?"),
        ("gfx90a:xnack", "must end in + or -"),
        ("gfx90a:turbo+", "not a feature"),
        ("gfx90a:xnack+:xnack-", "both on and off"),
    ] {
        let message = text.parse::<TargetId>().unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn generation_decides_wave32() {
    for (name, generation, wave32) in [
        ("gfx803", 8, false),
        ("gfx90a", 9, false),
        ("gfx9-4-generic", 9, false),
        ("gfx1010", 10, true),
        ("gfx11-generic", 11, true),
        ("gfx1370", 13, true),
    ] {
        assert_eq!(
            (target(name).generation(), target(name).has_wave32()),
            (Some(generation), wave32)
        );
    }
}

#[test]
fn a_generic_processor_is_of_its_members_family() {
    use amdgpu_code_object::Family::*;
    for (names, family) in [
        ("gfx700 gfx810 gfx906 gfx90c gfx9-generic", Some(Gcn)),
        ("gfx908", Some(Cdna1)),
        ("gfx90a", Some(Cdna2)),
        ("gfx940 gfx942 gfx9-4-generic", Some(Cdna3)),
        ("gfx950", Some(Cdna4)),
        ("gfx1013 gfx10-1-generic", Some(Rdna1)),
        ("gfx1036 gfx10-3-generic", Some(Rdna2)),
        ("gfx1100 gfx1151 gfx11-generic gfx11-7-generic", Some(Rdna3)),
        ("gfx1201 gfx12-generic", Some(Rdna4)),
        ("gfx1250 gfx1250-strict gfx12-5-generic", Some(Gfx125)),
        ("gfx1310 gfx13-generic gfxa gfx-unknown-0x99", None),
    ] {
        for name in names.split(' ') {
            assert_eq!(target(name).family(), family, "{name}");
        }
    }
}

#[test]
fn compatibility_follows_the_runtime() {
    for (code, device, runs) in [
        ("gfx90a", "gfx90a:sramecc+:xnack-", true),
        ("gfx90a:xnack-", "gfx90a:sramecc+:xnack-", true),
        ("gfx90a:xnack+", "gfx90a:sramecc+:xnack-", false),
        ("gfx90a:sramecc-", "gfx90a:sramecc+:xnack-", false),
        ("gfx90a:xnack-", "gfx90a", false),
        ("gfx1030", "gfx1031", false),
        ("gfx10-3-generic", "gfx1031", true),
        ("gfx1031", "gfx10-3-generic", false),
        ("gfx9-generic", "gfx906:xnack-", true),
        ("gfx9-generic:xnack+", "gfx906:xnack-", false),
        ("gfx9-generic", "gfx90a", false),
        ("gfx9-generic", "gfx908", false),
        ("gfx9-4-generic", "gfx950", true),
    ] {
        assert_eq!(
            target(code).runs_on(&target(device)),
            runs,
            "{code} on {device}"
        );
    }
}

#[test]
fn the_closest_candidate_wins() {
    let candidates = [
        "gfx9-generic:xnack-",
        "gfx906",
        "gfx906:xnack-",
        "gfx13-generic",
    ]
    .map(target);
    let best = |isas: &[&str]| {
        TargetId::best_match(
            &candidates,
            &Vec::from_iter(isas.iter().copied().map(target)),
        )
    };
    assert_eq!(best(&["gfx906:sramecc+:xnack-"]), Some(2));
    assert_eq!(best(&["gfx906:xnack+"]), Some(1));
    assert_eq!(best(&["gfx900:xnack-"]), Some(0));
    assert_eq!(best(&["gfx1300", "gfx13-generic"]), Some(3));
    assert_eq!(best(&["gfx1100"]), None);
}

#[test]
fn every_processor_that_llvm_knows_is_read_from_the_header() {
    let folder = llvm::Folder::with(&[("empty.s", b"")]);
    let listing = folder.run("clang --target=amdgcn-amd-amdhsa -nogpulib --print-supported-cpus");
    let names = listing
        .split_whitespace()
        .filter(|word| word.starts_with("gfx"));
    let featured = [
        "gfx90a:sramecc-:xnack+",
        "gfx906:sramecc+",
        "gfx1010:xnack-",
    ];
    let names: Vec<_> = names.chain(featured).collect();
    assert!(names.len() > 45, "{listing}");
    for name in names {
        folder.run(&format!(
            "clang --target=amdgcn-amd-amdhsa -mcpu={name} -mcode-object-version=6 -c empty.s -o out"
        ));
        let bytes = folder.read("out");
        assert_eq!(
            CodeObject::parse(&bytes).unwrap().target().to_string(),
            name
        );
    }
}

fn with_flags(mut object: Vec<u8>, abi: u8, flags: u32) -> Vec<u8> {
    object[8] = abi;
    object[48..52].copy_from_slice(&flags.to_le_bytes());
    object
}

#[test]
fn version_3_has_one_bit_for_each_feature() {
    for (flags, name) in [
        (0x22f, "gfx906:sramecc+:xnack-"),
        (0x12c, "gfx900:xnack+"),
        (0x36, "gfx1030"),
    ] {
        let bytes = with_flags(elf_writer::with_notes(&[]), 1, flags);
        let object = CodeObject::parse(&bytes).unwrap();
        assert_eq!((object.version(), object.target()), (3, &target(name)));
    }
}

#[test]
fn a_processor_newer_than_the_table_is_named_as_well_as_can_be() {
    let nameless = with_flags(elf_writer::with_notes(&[]), 4, 0x3ee);
    assert_eq!(
        CodeObject::parse(&nameless).unwrap().target(),
        &target("gfx-unknown-0xee:xnack+")
    );

    let bundle = BundleWriter::new()
        .add(target("gfx1400:xnack+"), &nameless)
        .to_vec();
    assert_eq!(
        images(&bundle).unwrap()[0].parse().unwrap().target(),
        &target("gfx1400:xnack+")
    );

    let note = map(&[("amdhsa.target", text("amdgcn-amd-amdhsa--gfx1401"))]);
    let named = with_flags(elf_writer::with_notes(&[&note]), 4, 0xee);
    assert_eq!(
        CodeObject::parse(&named).unwrap().target(),
        &target("gfx1401")
    );
}

#[test]
fn the_new_triples_name_a_target_with_or_without_a_processor() {
    for (text, plain) in [
        ("amdgpu9.08-amd-amdhsa--gfx908:xnack+", "gfx908:xnack+"),
        (
            "amdgpu9.4-amd-amdhsa-unknown-gfx9-4-generic",
            "gfx9-4-generic",
        ),
        ("amdgpu-amd-amdhsa--gfx1100", "gfx1100"),
        ("amdgpu14.00-amd-amdhsa--gfx1400", "gfx1400"),
        ("amdgpu9.0a-amd-amdhsa", "gfx90a"),
        ("amdgpu9.42-amd-amdhsa--:xnack-", "gfx942:xnack-"),
        ("amdgpu10.3-amd-amdhsa-unknown", "gfx10-3-generic"),
        ("amdgpu12-amd-amdhsa-", "gfx12-generic"),
    ] {
        assert_eq!(target(text).to_string(), plain);
    }
    assert!("amdgpu-amd-amdhsa".parse::<TargetId>().is_err());
}

#[test]
fn the_newest_processors_have_their_families_and_gfx12_5_no_xnack_setting() {
    let read = |flags| {
        let bytes = with_flags(crate::elf_writer::with_notes(&[]), 4, flags);
        CodeObject::parse(&bytes).unwrap().target().clone()
    };
    for (processor, generic, generation) in [(0x57, 0x54, 11), (0x5c, 0x62, 11), (0x50, 0x63, 13)] {
        assert!(read(generic).runs_on(&read(processor)));
        assert_eq!(read(processor).generation(), Some(generation));
    }
    assert!(!target("gfx11-generic").runs_on(&target("gfx1170")));
    assert_eq!(read(0xeb).generation(), Some(12));

    assert_eq!(read(0x49 | 0x300 | 0xc00).to_string(), "gfx1250:sramecc+");
    assert!(target("gfx12-5-generic:xnack+").runs_on(&target("gfx1251")));
}

#[test]
fn an_error_that_main_returns_shows_its_message() {
    let error = "sm_80".parse::<TargetId>().unwrap_err();
    assert_eq!(format!("{error:?}"), error.to_string());
    let error = CodeObject::parse(b"").unwrap_err();
    assert_eq!(format!("{error:?}"), error.to_string());
}
