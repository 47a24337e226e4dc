use amdgpu_code_object::{BundleWriter, CodeObject, Container, Content, Error};

use crate::elf_writer::{self, PROGBITS, Section};
use crate::llvm::{self, EXECUTABLE, Folder};
use crate::{assert_fails, images, target};

/// A bundle with any IDs, and entries at any `(offset, size)`.
fn forged(entries: &[(&str, u64, u64)]) -> Vec<u8> {
    let mut bundle = b"__CLANG_OFFLOAD_BUNDLE__".to_vec();
    bundle.extend((entries.len() as u64).to_le_bytes());
    for &(id, offset, size) in entries {
        bundle.extend(
            [offset, size, id.len() as u64]
                .map(u64::to_le_bytes)
                .concat(),
        );
        bundle.extend(id.bytes());
    }
    bundle.resize(1024, 0);
    bundle
}

#[test]
fn a_bare_object_is_its_own_container() {
    let [image] = &images(&EXECUTABLE).unwrap()[..] else {
        panic!()
    };
    assert_eq!(
        (image.target(), image.bytes()),
        (&target("gfx90a:xnack-"), &EXECUTABLE[..])
    );
    assert_eq!(
        (image.bundle_index(), image.entry_id(), image.file_offset()),
        (None, None, Some(0))
    );
}

#[test]
fn clangs_bundle_is_read() {
    let bundle = llvm::bundle("");
    let [first, second] = &images(&bundle).unwrap()[..] else {
        panic!()
    };
    assert_eq!(
        first.entry_id(),
        Some("hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-")
    );
    assert_eq!(first.bytes(), *EXECUTABLE);
    // Entries are not aligned in this bundle.
    first.parse().unwrap().validate().unwrap();
    assert_eq!(
        (second.target(), second.bytes()),
        (&target("gfx1030"), &b"other"[..])
    );
    assert_fails(CodeObject::parse(&bundle), "found an offload bundle");
}

#[test]
fn clang_accepts_our_bundle() {
    let bundle = BundleWriter::new()
        .add(target("gfx11-generic"), b"replaced")
        .add(target("gfx90a:xnack-"), &EXECUTABLE)
        .add(target("gfx11-generic"), b"generic")
        .to_vec();
    let folder = Folder::with(&[("in", &bundle)]);
    assert_eq!(
        folder
            .run("clang-offload-bundler --type=o --list --input=in")
            .lines()
            .count(),
        3
    );
    folder.run(
        "clang-offload-bundler --type=o --unbundle --input=in --output=a --output=b \
         --targets=hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-,hipv4-amdgcn-amd-amdhsa--gfx11-generic",
    );
    assert_eq!(
        (folder.read("a"), folder.read("b")),
        (EXECUTABLE.clone(), b"generic".to_vec())
    );
    assert!(
        images(&bundle)
            .unwrap()
            .iter()
            .all(|image| image.file_offset().unwrap() % 4096 == 0)
    );
}

#[test]
fn a_hip_library_has_a_bundle_for_each_source() {
    let [a, b] = ["first", "second"]
        .map(|name| format!("extern \"C\" __attribute__((global)) void {name}() {{}}"));
    let folder = Folder::with(&[("a.hip", a.as_bytes()), ("b.hip", b.as_bytes())]);
    folder.run(
        "clang --target=x86_64-linux-gnu -nogpuinc -nogpulib -fno-hip-new-launch-api -fPIC -O1 \
         --offload-arch=gfx90a:xnack+ --offload-arch=gfx90a:xnack- -c a.hip b.hip",
    );
    folder.run("ld.lld -shared a.o b.o -o library");

    let library = folder.read("library");
    let found = images(&library).unwrap().into_iter().map(|image| {
        let metadata = image.parse().unwrap().metadata().unwrap();
        format!(
            "{:?} {} {}",
            image.bundle_index(),
            image.target(),
            metadata.kernels()[0].name()
        )
    });
    assert_eq!(
        Vec::from_iter(found),
        [
            "Some(0) gfx90a:xnack+ first",
            "Some(0) gfx90a:xnack- first",
            "Some(1) gfx90a:xnack+ second",
            "Some(1) gfx90a:xnack- second",
        ]
    );
}

#[test]
fn the_magic_string_alone_makes_no_bundle() {
    let inner = BundleWriter::new().add(target("gfx803"), b"inner").to_vec();
    let outer = BundleWriter::new().add(target("gfx900"), &inner).to_vec();
    let twice = [&outer[..], &[0; 100], &outer, &[0]].concat();
    assert!(
        images(&twice)
            .unwrap()
            .iter()
            .map(|image| image.bytes())
            .eq([&inner, &inner])
    );

    let host = elf_writer::write(62, &[Section::new(".rodata", PROGBITS, outer)]);
    assert!(matches!(images(&host), Err(Error::NoDeviceCode)));
}

#[test]
fn the_best_match_is_a_code_object_and_a_miss_names_both_sides() {
    let bundle = BundleWriter::new()
        .add(target("gfx90a"), &EXECUTABLE)
        .add(target("gfx90a:xnack-"), &EXECUTABLE)
        .add(target("gfx90a:sramecc+:xnack-"), b"BC\xc0\xde")
        .add(target("gfx1030"), b"BC\xc0\xde")
        .to_vec();
    let best = |isa| Container::new(&bundle).best_match(&[target(isa)]);
    assert_eq!(
        best("gfx90a:sramecc+:xnack-").unwrap().target(),
        &target("gfx90a:xnack-")
    );
    assert_eq!(
        best("gfx90a:sramecc+:xnack+").unwrap().target(),
        &target("gfx90a")
    );
    assert_fails(best("gfx1030").unwrap().parse(), "found LLVM bitcode");
    assert_fails(
        best("gfx1100"),
        "runs on gfx1100: the file has code for gfx1030, gfx90a, ",
    );
}

#[test]
fn entries_for_other_machines_are_left_out() {
    let bundle = forged(&[
        ("host-x86_64-unknown-linux--", 900, 8),
        ("hipv4-spirv64-amd-amdhsa--amdgcnspirv", 908, 8),
        ("hip-amdgcn-amd-amdhsa-gfx900", 916, 8),
        ("openmp-amdgcn-amd-amdhsa--gfx906", 924, 0),
    ]);
    assert!(
        images(&bundle)
            .unwrap()
            .iter()
            .map(|image| image.target())
            .eq([&target("gfx900")])
    );
}

#[test]
fn damaged_bundles_are_errors() {
    const ID: &str = "hipv4-amdgcn-amd-amdhsa--gfx900";
    assert_fails(images(&forged(&[(ID, 1000, 25)])), "is cut short");
    assert_fails(images(&forged(&[(ID, u64::MAX, 2)])), "is cut short");
    assert_fails(
        images(&forged(&[(ID, 200, 800), (ID, 200, 800)])),
        "overlaps another",
    );
    assert_fails(
        images(&forged(&[(&format!("{ID}/../../x"), 200, 8)])),
        "cannot be read: code for",
    );

    let mut endless = forged(&[]);
    endless[24..32].fill(0xff);
    assert_fails(
        images(&endless),
        "at byte 0x20: a bundle entry's ID has 0 bytes",
    );

    let junk_after = [forged(&[(ID, 200, 8)]), vec![b'x'; 40]].concat();
    let items = Vec::from_iter(Container::new(&junk_after).images());
    assert!(matches!(
        items[..],
        [Ok(_), Err(Error::Malformed { offset: 1024, .. })]
    ));
}

#[test]
fn other_files_are_named() {
    assert_fails(images(b""), "found an empty file");
    assert_fails(
        images(b"kernel void k() {}"),
        "starts with \"kernel void k() \"",
    );
    assert_fails(images(b"!<arch>\n"), "static library");
    assert_fails(images(b"\x7fELF\x02\x01"), "header is cut short");
}

#[test]
fn clangs_text_bundles_are_read_however_they_were_saved() {
    let folder = llvm::Folder::with(&[("host", b"ret\n"), ("a", b"one\n"), ("b", b"two\n")]);
    for kind in ["s", "ll", "hipi"] {
        folder.run(&format!(
            "clang-offload-bundler --type={kind} --input=host --input=a --input=b --output=out \
             --targets=host-x86_64-unknown-linux,hip-amdgcn-amd-amdhsa--gfx900,hip-amdgcn-amd-amdhsa--gfx1030"
        ));
        let text = String::from_utf8(folder.read("out")).unwrap();
        for saved in [
            text.clone(),
            text.replace('\n', "\r"),
            format!("\u{feff}{}", text.replace('\n', "\r\n")),
        ] {
            let found = images(saved.as_bytes()).unwrap();
            let found = found
                .iter()
                .map(|it| (it.target().processor(), it.bytes().trim_ascii()));
            assert!(
                found.eq([("gfx900", &b"one"[..]), ("gfx1030", b"two")]),
                "{saved}"
            );
        }
        assert_fails(images(&text.as_bytes()[..text.len() - 9]), "cut short");
        assert_fails(images((text + "more").as_bytes()), "outside its entries");
    }
}

#[test]
fn an_entry_with_an_odd_name_hides_no_other() {
    let renamed = |from: &str, to: &str| {
        let mut bundle = llvm::bundle("");
        let at = bundle
            .windows(from.len())
            .position(|it| it == from.as_bytes())
            .unwrap();
        bundle[at..][..to.len()].copy_from_slice(to.as_bytes());
        bundle
    };
    // A code object says what it is for.
    let bundle = renamed("--gfx90a:xnack-", "-gfx90a-:xnack?");
    let found = images(&bundle).unwrap();
    assert!(
        found
            .iter()
            .map(|it| it.target().to_string())
            .eq(["gfx90a:xnack-", "gfx1030"])
    );

    let bundle = renamed("--gfx1030", "-gfx1030-");
    let contents = Vec::from_iter(Container::new(&bundle).contents());
    assert!(matches!(
        contents[..],
        [Ok(Content::Image(_)), Ok(Content::Unreadable(_))]
    ));
}
