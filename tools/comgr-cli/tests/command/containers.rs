//! Libraries that refer to kpack archives, static libraries, and code that cannot be read.

use std::fs::{self, File};

use serde_json::{Value, json};

use crate::elf_writer::{self, PROGBITS, Section};
use crate::forge::{kpack, kpack_reference, offload, static_library};
use crate::{Folder, OBJECT, assert_has, column};

#[test]
fn a_librarys_kpack_archives_are_followed() {
    let reference = kpack_reference("a.so", &["../.kpack/a_@GFXARCH@.kpack"]);
    let library = elf_writer::write(62, &[Section::new(".rocm_kpack_ref", PROGBITS, reference)]);
    let entries = [
        ("b.so#0", "gfx1030", &b"b's"[..]),
        ("a.so#0", "gfx1030", &OBJECT),
    ];
    let folder = Folder::new()
        .with("lib/a.so", library)
        .with(".kpack/a_gfx1030.kpack", kpack("zstd-per-kernel", &entries))
        .with(
            ".kpack/a_gfx942.kpack",
            kpack("none", &[("a.so#0", "gfx942", b"text")]),
        );

    let objects = &folder.json("inspect lib/a.so")["code_objects"];
    assert_eq!(column(objects, "target"), ["gfx1030", "gfx942"]);
    assert!(column(objects, "archive")[1].ends_with("a_gfx942.kpack"));
    assert_has(
        &folder.succeed("disasm lib/a.so --target gfx1030"),
        "saxpy:",
    );
    folder.succeed("extract lib/a.so -o out");
    assert_eq!(folder.read("out/a.so-000-gfx1030.hsaco"), *OBJECT);
    folder.fail(
        "inspect lib/a.so --target gfx900",
        1,
        "only for gfx1030, gfx942",
    );

    fs::rename(folder.path(".kpack"), folder.path("moved")).unwrap();
    folder.fail("inspect lib/a.so", 1, "no such kpack archive was found");
    assert_has(
        &folder.run("inspect lib/a.so --json").stdout,
        "\"unreadable\"",
    );
    for variable in ["ROCM_KPACK_PATH", "ROCM_KPACK_PATH_PREFIX"] {
        let mut command = folder.command("inspect lib/a.so");
        let output = command
            .env(variable, "moved/a_gfx1030.kpack")
            .output()
            .unwrap();
        assert_has(&String::from_utf8_lossy(&output.stdout), "saxpy");
    }
}

#[test]
fn unreadable_code_is_reported_and_fails_if_it_is_all() {
    let spirv = offload(&[("spirv64-amd-amdhsa", "amdgcnspirv", b"code")]);
    let folder = Folder::new()
        .with(
            "mixed.a",
            static_library(&[("s.o", &spirv), ("k.o", &OBJECT)]),
        )
        .with("only.a", static_library(&[("s.o", &spirv)]));
    let form = "SPIR-V for \"spirv64-amd-amdhsa--amdgcnspirv\"";
    for (file, code, members) in [("mixed.a", 0, &["k.o"][..]), ("only.a", 1, &[])] {
        let run = folder.run(&format!("inspect {file} --json"));
        let json: Value = serde_json::from_str(&run.stdout).unwrap();
        assert_eq!(json["unreadable"], json!([{"member": "s.o", "form": form}]));
        assert_eq!(column(&json["code_objects"], "member"), members);
        assert_eq!(run.code, Some(code));
        assert_has(&run.stderr, "(s.o): GPU code that cannot be read: SPIR-V");
    }
    for line in ["inspect only.a", "disasm only.a", "extract only.a -o out"] {
        folder.fail(line, 1, "has GPU code, but none that can be read");
    }
}

#[test]
fn a_dash_is_standard_input() {
    let folder = Folder::new().with("one", &*OBJECT);
    for (line, words) in [
        ("inspect -", "saxpy"),
        ("disasm -", "s_endpgm"),
        ("extract - -o .", "stdin-000"),
    ] {
        let input = File::open(folder.path("one")).unwrap();
        let output = folder.command(line).stdin(input).output().unwrap();
        assert_has(&String::from_utf8_lossy(&output.stdout), words);
    }
    folder.fail("inspect -", 1, "standard input: expected");
}
