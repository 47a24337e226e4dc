use crate::{BUNDLE, Folder, IDLE, assert_has, column};

#[test]
fn several_files_link_and_several_targets_bundle() {
    let folder = Folder::new().with("out", &*BUNDLE);
    let targets = column(&folder.json("inspect out")["code_objects"], "target");
    assert_eq!(targets, ["gfx1030", "gfx90a:xnack+", "gfx90a:xnack-"]);
    assert_eq!(folder.kernels("out").len(), 3);
}

#[test]
fn one_target_named_twice_gives_a_bare_object_named_after_the_source() {
    let folder = Folder::new().with("é dir/My Kernel.v2.CL", format!("\u{feff}{IDLE}\r\n"));
    folder.succeed(
        "build é␣dir/My␣Kernel.v2.CL --target GFX1030 --target amdgcn-amd-amdhsa--gfx1030",
    );
    assert!(folder.read("My Kernel.v2.hsaco").starts_with(b"\x7fELF"));
}

#[test]
fn options_reach_the_compiler() {
    let source = "#include <found.h>\nFOUND FLAG VALUE LATE __OPENCL_C_VERSION__ __OPTIMIZE__";
    let folder = Folder::new()
        .with("a.cl", source)
        .with("inc/found.h", "#define FOUND yes");
    let line = "build a.cl --target gfx900 --emit pp -I inc -DFLAG -D VALUE=a=b";
    assert_has(&folder.succeed(line), "yes 1 a=b LATE 120 1");
    let line = format!("{line} --std cl2.0 -O0 -- -DLATE=late");
    assert_has(&folder.succeed(&line), "yes 1 a=b late 200 __OPTIMIZE__");
}

#[test]
fn each_intermediate_form_builds_on_into_an_executable() {
    let folder = Folder::new().with("a.cl", IDLE);
    for (emit, file) in [("obj", "a.o"), ("bc", "a.bc"), ("asm", "a.s")] {
        folder.succeed(&format!("build a.cl --target gfx900 --emit {emit}"));
        folder.succeed(&format!("build {file} --target gfx900 -o {emit}.out"));
        assert_eq!(folder.kernels(&format!("{emit}.out")), ["idle"]);
    }
}

#[test]
fn a_failed_build_says_why_once_and_leaves_the_output() {
    let source = "kernel void k() {\n#ifdef __gfx900__\n  flaot x;\n#endif\n}";
    let folder = Folder::new().with("a.cl", source).with("out", "precious");
    let run = folder.run("build a.cl --target gfx900:xnack+,gfx1030,gfx900:xnack- -o out");
    assert_eq!(run.code, Some(1));
    assert_has(
        &run.stderr,
        "error: gfx900:xnack+, gfx900:xnack-: compiling failed",
    );
    assert_eq!(
        run.stderr.matches("a.cl:3:3: error").count(),
        1,
        "{}",
        run.stderr
    );

    folder.fail("build a.cl --target gfx1039 -o out", 1, "gfx1030");
    folder.fail("build b.cl --target gfx1030 -o out", 1, "b.cl");
    folder.fail(
        "build a.cl --target gfx1030 -o out -- -mllvm -no-such",
        1,
        "-no-such",
    );
    assert_eq!(folder.read("out"), b"precious");
    assert_eq!(folder.list("."), ["a.cl", "cache", "out", "tmp"]);
}

#[test]
fn the_cache_is_on_unless_refused_and_sees_changed_headers() {
    let source = "#include \"name.h\"\n#warning careful\nkernel void NAME() {}";
    let folder = Folder::new()
        .with("a.cl", source)
        .with("name.h", "#define NAME first");
    let build = |folder: &Folder, more| {
        let run = folder.run(&format!("build a.cl --target gfx900,gfx906 -o out {more}"));
        assert_eq!(run.code, Some(0));
        assert_eq!(
            run.stderr.matches("a.cl:2:2: warning: careful").count(),
            1,
            "{}",
            run.stderr
        );
        folder.kernels("out")
    };
    assert_eq!(build(&folder, "--no-cache -j1"), ["first"]);
    assert!(!folder.path("cache").exists());
    assert_eq!(build(&folder, ""), ["first"]);
    assert_eq!(
        build(&folder.with("name.h", "#define NAME second"), ""),
        ["second"]
    );
}

#[test]
fn a_forced_include_that_appears_in_the_current_folder_is_a_miss() {
    let folder = Folder::new().with("a.cl", "kernel void NAME() {}");
    let line = "build a.cl --target gfx900 -o out -- -include opencl-c-base.h";
    // Only some releases have a header of that name in memory, so this may fail.
    folder.run(line);
    let folder = folder.with("opencl-c-base.h", "#define NAME own");
    folder.succeed(line);
    assert_eq!(folder.kernels("out"), ["own"]);
}

#[test]
fn a_cache_hit_starts_no_worker() {
    let folder = Folder::new().with("a.cl", IDLE);
    let line = "build a.cl --target gfx900 -o out";
    folder.succeed(line);
    // No worker can start without a temporary folder.
    let works = |line: &str| {
        folder
            .command(line)
            .env("TMPDIR", folder.path("gone"))
            .output()
            .unwrap()
            .status
            .success()
    };
    assert!(works(line));
    assert!(!works(&format!("{line} --no-cache")));
}

#[test]
fn verbose_says_what_the_cache_did_and_comgrs_variables_count() {
    let folder = Folder::new().with("a.cl", IDLE);
    let said = |appended: &str| {
        let mut command = folder.command("build a.cl --target gfx900 --verbose");
        command.env("AMD_COMGR_DRIVER_OPTIONS_APPEND", appended);
        String::from_utf8(command.output().unwrap().stderr).unwrap()
    };
    for appended in ["-DA=1", "-DA=2"] {
        assert_eq!(said(appended), "gfx900: built\n");
        assert_eq!(said(appended), "gfx900: from the cache\n");
    }
    assert_has(&said("-DA -Xclang -w"), "not kept: the option -Xclang -w");
}

#[test]
fn hip_gets_its_runtime_and_names_its_kernels() {
    let text = "template <int N> __global__ void fill(int *p) { p[threadIdx.x] = N; }";
    let folder = Folder::new().with("a.hip", text);
    let line = "build a.hip --target gfx900 --name-expression fill<1␣+␣2>";
    folder.fail(line, 1, "--hip-runtime");
    let names = folder.succeed(&format!("{line} --hip-runtime"));
    assert_eq!(names, "_Z4fillILi3EEvPi\tfill<1 + 2>\n");
    assert_eq!(folder.kernels("a.hsaco"), ["_Z4fillILi3EEvPi"]);
}

#[test]
fn opencl_takes_an_option_string_and_cxx() {
    let text = "template <class T> T one() { return 1; } kernel void NAME(global int *p) { *p = one<int>(); }";
    let folder = Folder::new().with("a.clcpp", text);
    folder.succeed("build a.clcpp --target gfx900 --opencl-options -D␣NAME=k␣-cl-mad-enable");
    assert_eq!(folder.kernels("a.hsaco"), ["k"]);
}
