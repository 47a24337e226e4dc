use serde_json::{Value, json};

use crate::{BUNDLE, Folder, OBJECT, assert_has, bundled, column};

fn folder() -> Folder {
    Folder::new().with("lib", &*BUNDLE).with("one", &*OBJECT)
}

#[test]
fn a_small_file_lists_its_kernels() {
    let text = folder().succeed("inspect lib");
    assert_has(&text, "Code object 2: gfx90a:xnack-, version");
    assert_has(&text, "0 0 256 0 32 saxpy");
    assert_has(&text, "0 0 0 0 64 ops::fill<float>");
}

#[test]
fn overloads_are_told_apart() {
    let folder = Folder::new().with(
        "a.hip",
        "__global__ void f(int) {} __global__ void f(float) {}",
    );
    folder.succeed("build a.hip --target gfx900");
    let text = folder.succeed("inspect a.hsaco");
    assert_has(&text, "64 f(int)");
    assert_has(&text, "64 f(float)");
}

#[test]
fn a_big_library_gets_a_line_for_each_code_object() {
    let folder = Folder::new().with("lib", BUNDLE.repeat(20));
    let text = folder.succeed("inspect lib");
    assert_eq!(text.lines().filter(|line| line.contains("gfx")).count(), 60);
    assert_has(&text, "60 code objects, 180 kernels");
    assert!(!text.contains("saxpy"));
    assert_eq!(
        folder
            .succeed("inspect lib --target gfx90a")
            .matches("saxpy")
            .count(),
        40
    );
}

#[test]
fn a_kernel_shows_its_arguments() {
    let text = folder().succeed("inspect one --kernel saxpy");
    assert_has(&text, "256 bytes of LDS");
    assert_has(
        &text,
        "0 4 by_value a float 8 8 global_buffer x global const float* restrict",
    );
    assert_has(&text, "hidden_global_offset_x");
    assert!(!text.contains("fill"));
}

#[test]
fn kernels_are_found_by_any_of_their_names() {
    let folder = folder();
    for (name, count) in [
        ("saxpy.kd", 1),
        ("_ZN3ops4fillIiEEvPT_S1_", 1),
        ("fill", 2),
        ("ops::fill", 2),
        ("fill<int>", 1),
        ("void␣ops::fill<int>(int*,␣int)", 1),
    ] {
        let found = folder.json(&format!("inspect one --kernel {name}"));
        assert_eq!(
            column(&found["code_objects"][0]["kernels"], "name").len(),
            count,
            "{name}"
        );
    }
    for line in [
        "inspect one --kernel ill",
        "inspect one --kernel ill --json",
    ] {
        folder.fail(
            line,
            1,
            "the kernels include ops::fill<float>, ops::fill<int>, saxpy",
        );
    }
}

#[test]
fn a_target_picks_all_that_could_run_on_it() {
    let folder = folder();
    let targets = |target| {
        column(
            &folder.json(&format!("inspect lib --target {target}"))["code_objects"],
            "target",
        )
    };
    assert_eq!(targets("GFX90A"), ["gfx90a:xnack+", "gfx90a:xnack-"]);
    assert_eq!(targets("gfx90a:sramecc+:xnack-"), ["gfx90a:xnack-"]);
    folder.fail(
        "inspect lib --target gfx900 --json",
        1,
        "only for gfx1030, gfx90a:xnack+",
    );
}

#[test]
fn json_has_the_details() {
    let found = folder().json("inspect lib --kernel saxpy");
    let object = &found["code_objects"][0];
    assert_eq!(object["entry_id"], "hipv4-amdgcn-amd-amdhsa--gfx1030");
    assert_eq!(
        (&object["size"], &object["file_offset"]),
        (&json!(OBJECT.len()), &json!(4096))
    );
    let kernel = &object["kernels"][0];
    assert_eq!(kernel["group_segment_fixed_size"], 256);
    assert_eq!(
        kernel["arguments"][3],
        json!({"offset": 24, "size": 4, "kind": "by_value", "name": "n", "type_name": "uint"})
    );
    assert!(kernel["descriptor"]["entry_offset"].as_i64().unwrap() > 0);
}

#[test]
fn a_damaged_object_fails_the_run_but_hides_no_other() {
    let file = [bundled(&OBJECT), bundled(&OBJECT[..100]), bundled(&OBJECT)].concat();
    let run = Folder::new().with("lib", file).run("inspect lib --json");
    assert_eq!(run.code, Some(1));
    assert_has(&run.stderr, "lib: code object 1 (gfx1030): damaged at byte");
    let found: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(found["code_objects"][1]["index"], 2);
}

#[test]
fn other_files_are_explained() {
    let mut host = OBJECT.clone();
    host[18] = 62;
    let bomb = [
        b"CCOB\x02\0\x01\0\x18\0\0\0".as_slice(),
        &[0, 0, 0x20, 0],
        &[0; 8],
    ]
    .concat();
    let folder = Folder::new()
        .with("empty", "")
        .with("host", host)
        .with("cut", &BUNDLE[..5000])
        .with("bomb", bomb)
        .with(
            "deep",
            [&b"KPAK\x01\0\0\0"[..], &16u64.to_le_bytes(), &[0x81; 40]].concat(),
        )
        .with("bitcode", bundled(b"BC\xc0\xde"));
    folder.fail("inspect missing", 1, "cannot read missing");
    folder.fail("inspect tmp", 1, "cannot read tmp");
    folder.fail("inspect empty --json", 1, "found an empty file");
    folder.fail("inspect cut", 1, "is cut short");
    folder.fail(
        "inspect bomb --max-decompressed 1",
        1,
        "needs a higher --max-decompressed",
    );
    folder.fail("inspect deep", 1, "error: deep: the kpack table's nesting");
    folder.fail("inspect bitcode --kernel k", 1, "bitcode is not searched");
    folder.fail("inspect host", 1, "no GPU code");
    assert_eq!(folder.json("inspect host"), json!({"code_objects": []}));
}

#[test]
fn names_cannot_drive_the_terminal() {
    let mut object = OBJECT.clone();
    let at = object
        .windows(6)
        .position(|bytes| bytes == b"\xa5saxpy")
        .unwrap();
    object[at + 1..][..5].copy_from_slice(b"\x1b[2J\n");
    assert_has(
        &Folder::new().with("one", object).succeed("inspect one"),
        r"\u{1b}[2J\n",
    );
}

#[cfg(unix)]
#[test]
fn a_pipe_is_read_too() {
    use std::io::Write;
    use std::process::Stdio;

    let folder = folder();
    let mut command = folder.command("inspect /dev/stdin");
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(&BUNDLE).unwrap();
    assert_eq!(
        child.wait_with_output().unwrap().stdout,
        folder.succeed("inspect lib").as_bytes()
    );
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let folder = Folder::new().with("lib", BUNDLE.repeat(20));
    for line in [
        "inspect lib",
        "inspect lib --json",
        "extract lib -o out",
        "disasm lib",
        "info",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = folder.command(line).stdout(writer).output().unwrap();
        assert_eq!(
            (
                output.status.code(),
                &*String::from_utf8_lossy(&output.stderr)
            ),
            (Some(0), ""),
            "{line}"
        );
    }
    assert_eq!(folder.list("out").len(), 60);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_a_failure() {
    let full = std::fs::File::create("/dev/full").unwrap();
    let output = folder()
        .command("inspect lib")
        .stdout(full)
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_has(
        &String::from_utf8_lossy(&output.stderr),
        "cannot write to standard output",
    );
}

#[test]
fn occupancy_follows_the_launch() {
    let folder = folder();
    assert_has(&folder.succeed("inspect one"), "KERNEL 16/16");
    let line = "inspect one --kernel saxpy --workgroup-size 64 --dynamic-lds 16000";
    assert_has(
        &folder.succeed(line),
        "Occupancy 4 of 16 waves per SIMD; 8 work-groups of 64 at a time \
         Limited by 16256 bytes of LDS: 1920 fewer would gain a wave",
    );
    assert_eq!(
        folder.json(line)["code_objects"][0]["kernels"][0]["occupancy"],
        json!({
            "workgroup_size": 64, "waves_per_simd": 4, "max_waves_per_simd": 16,
            "resident_workgroups": 8, "resident_waves": 16,
            "bottlenecks": [{"resource": "lds", "used": 16256, "enough": 14336}],
        })
    );
}
