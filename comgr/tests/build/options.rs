use super::*;

#[test]
fn targets_are_read_as_people_type_them() {
    for (typed, meant) in [
        ("GFX90A:XNACK-", "gfx90a:xnack-"),
        (
            "amdgcn-amd-amdhsa--gfx906:xnack-:sramecc+",
            "gfx906:sramecc+:xnack-",
        ),
    ] {
        let built = on(typed, opencl(IDLE)).executable().unwrap();
        assert_eq!(object(&built).target().to_string(), meant);
    }
}

#[test]
fn an_unknown_target_gets_the_nearest_names() {
    let error = on("gfx1039", opencl(IDLE)).executable().unwrap_err();
    assert!(matches!(&error, Error::UnknownTarget { nearest, .. } if nearest[0] == "gfx1030"));
    assert!(refusal(on("gfx1030:sramecc+", opencl(IDLE)).executable()).contains("feature"));
    assert!(refusal(Build::new(Source::opencl("k", IDLE)).executable()).contains("no target"));
}

#[test]
fn a_generic_target_builds_as_version_6() {
    let built = on("gfx10-3-generic", opencl(IDLE)).executable();
    if since(2, 8) {
        assert_eq!(object(&built.unwrap()).version(), 6)
    } else {
        assert!(matches!(built, Err(Error::UnknownTarget { .. })))
    }
}

#[test]
fn each_code_object_version_reaches_the_device_libraries() {
    let text = "kernel void k(global int *x) { *x = get_num_groups(0); }";
    for (version, known) in [(3, !since(2, 8)), (4, true), (5, true), (6, since(2, 8))] {
        let built = opencl(text).code_object_version(version).executable();
        if !known {
            assert!(matches!(built, Err(Error::Unsupported { .. })), "{version}");
            continue;
        }
        let built = built.unwrap();
        assert_eq!(object(&built).version(), version.into());
        // From version 5 the count is a hidden argument. Before, it takes a division.
        let assembly = opencl(text)
            .code_object_version(version)
            .assembly()
            .unwrap();
        assert_eq!(assembly.text().contains("v_rcp"), version < 5, "{version}");
    }
}

#[test]
fn the_wavefront_size_reaches_the_kernel_and_the_device_libraries() {
    // Only the library for 64 lanes counts the upper half of the mask.
    let text = "uint __ockl_lane_u32(void); kernel void k(global uint *x) { *x = __ockl_lane_u32(); }
        uint __ockl_activelane_u32(void); kernel void a(global uint *x) { *x = __ockl_activelane_u32(); }";
    let wide = opencl(text).wavefront_size(64);
    for (build, lanes) in [
        (opencl(text), 32),
        (wide, 64),
        (on("gfx90a", opencl(text)), 64),
    ] {
        let assembly = build.assembly().unwrap();
        assert!(
            assembly
                .text()
                .contains(&format!(".wavefront_size: {lanes}"))
        );
        let counts_upper = |line: &str| line.contains("v_mbcnt_hi") && line.contains("exec_hi");
        assert_eq!(
            assembly.text().lines().any(counts_upper),
            lanes == 64,
            "{}",
            assembly.text()
        );
    }
    let narrow = on("gfx900", opencl(IDLE)).wavefront_size(32);
    assert!(refusal(narrow.executable()).contains("64 lanes"));
}

#[test]
fn library_functions_with_features_of_their_own_get_64_lanes_too() {
    let text = "kernel void k(global int *x) {
        x[get_global_id(0)] = work_group_scan_inclusive_add(x[get_global_id(0)]);
    }";
    let target = if since(2, 6) { "gfx1100" } else { "gfx1030" };
    let build = on(target, opencl(text))
        .standard("CL2.0")
        .wavefront_size(64);
    let assembly = build.assembly().unwrap();
    assert_eq!(assembly.log(), "");
    assert!(assembly.text().contains("saveexec_b64") || assembly.text().contains("v_cmpx"));
    assert!(!assembly.text().contains("saveexec_b32"));
}

#[test]
fn math_options_choose_the_library_variants() {
    // Comgr 3's libraries lose their flags for denormals and square roots, and go by the kernel.
    let text = "#define FLAG(name) ({ extern constant bool __oclc_##name; __oclc_##name; })
        kernel void k(global int *x) {
            *x = 0x7700 | FLAG(finite_only_opt) | FLAG(unsafe_math_opt) << 1 | (FLUSHES) << 2;
        }";
    let flushes = if since(3, 0) {
        "__builtin_canonicalizef(0x1p-149f) == 0"
    } else {
        "FLAG(daz_opt)"
    };
    let root = opencl("kernel void k(global float *x) { *x = sqrt(*x); }");
    let exact = root
        .clone()
        .option("-cl-fp32-correctly-rounded-divide-sqrt");
    assert!(machine_code(&exact) != machine_code(&root));
    for (target, option, flags) in [
        ("gfx1030", "-w", 0),
        ("gfx1030", "-cl-finite-math-only", 1),
        ("gfx1030", "-cl-unsafe-math-optimizations", 2),
        ("gfx1030", "-cl-fast-relaxed-math", 3),
        ("gfx1030", "-cl-denorms-are-zero", 4),
        ("gfx803", "-w", 4),
        ("gfx1030", "-Ofast -Wno-deprecated", 3),
        ("gfx1030", "-ffast-math -fno-finite-math-only", 2),
        ("gfx1030", "-fno-honor-nans -fno-honor-infinities", 1),
        (
            "gfx1030",
            "-Xclang -menable-no-nans -Xclang -menable-no-infs",
            1,
        ),
        ("gfx1030", "-Xclang -fdenormal-fp-math-f32=preserve-sign", 4),
    ] {
        let build = on(target, opencl(text)).define("FLUSHES", flushes);
        let assembly = build.options(option.split(' ')).assembly().unwrap();
        assert!(!assembly.text().contains("__oclc"), "a flag is undefined");
        assert!(
            assembly.text().contains(&format!("0x770{flags}")),
            "{target} {option}"
        );
    }
}

#[test]
fn an_options_other_spellings_and_routes_give_the_same_code() {
    let hip = build(Source::hip(
        "k.hip",
        "extern \"C\" __device__ float __ocml_log_f32(float);
         extern \"C\" __global__ void k(float *p) { *p = __ocml_log_f32(*p); }",
    ));
    let with = |line: &str| hip.clone().options(line.split(' '));
    for spellings in [
        [
            "-fgpu-flush-denormals-to-zero",
            "-fcuda-flush-denormals-to-zero",
            "-Xarch_device -fgpu-flush-denormals-to-zero",
        ],
        [
            "-mwavefrontsize64",
            "-Xarch_device -mwavefrontsize64",
            "-Xclang -target-feature -Xclang +wavefrontsize64",
        ],
    ] {
        let [usual, others @ ..] = spellings.map(|line| machine_code(&with(line)));
        assert!(usual != machine_code(&hip), "{spellings:?}");
        assert!(others.iter().all(|code| *code == usual), "{spellings:?}");
    }
    let flushing = with("-fgpu-flush-denormals-to-zero");
    let module = Source::bitcode("k.bc", flushing.bitcode().unwrap().into_bytes());
    assert!(machine_code(&build(module)) == machine_code(&flushing));
}

#[test]
fn the_optimisation_level_reaches_every_stage() {
    let build = opencl("kernel void k(global int *x) { x[get_global_id(0)] = 1; }");
    let size = |build: Build| {
        let built = build.executable().unwrap();
        let symbols = object(&built).symbols().unwrap();
        symbols
            .iter()
            .find(|symbol| symbol.name() == "k")
            .unwrap()
            .size()
    };
    assert!(size(build.clone()) < 128);
    assert!(size(build.clone().opt_level(0)) > 128);
    assert_eq!(
        size(build.clone().option("-cl-opt-disable")),
        size(build.opt_level(0))
    );
}

#[test]
fn a_macros_text_stays_text() {
    let build = opencl("constant char text[] = TEXT; NAME(k)")
        .define("TEXT", "\"a -O0 'b' $(c)\"")
        .define("NAME(x)", "kernel void x##_named() {}");
    assert!(
        build
            .preprocessed()
            .unwrap()
            .text()
            .contains("\"a -O0 'b' $(c)\"")
    );
    assert_eq!(kernels(&build), ["k_named"]);
}

#[test]
fn an_option_string_is_read_as_by_cl_build_program() {
    let folder = tempfile::Builder::new().prefix("a b").tempdir().unwrap();
    write(folder.path(), "k.h", "kernel void NAME(generic_test) {}");
    let line = format!(
        "-cl-std=CL2.0  -I \"{}\"\r\n-D NAME=k -D\"generic_test=global atomic_int *p\" -fno-bin-source",
        folder.path().display()
    );
    assert_eq!(
        kernels(&opencl("#include <k.h>").opencl_options(&line)),
        ["k"]
    );
}

#[test]
fn mistakes_in_settings_are_named() {
    for (build, words) in [
        (opencl(IDLE).define("A", "1\n2"), "one line"),
        (opencl(IDLE).define("A=1", 2), "macro name"),
        (opencl(IDLE).define("A B", 2), "macro name"),
        (opencl(IDLE).option("--target=amdgcn-amd-amdpal"), "target"),
        (opencl(IDLE).standard("cl9"), "not a standard"),
        (opencl(IDLE).opt_level(4), "0 to 3"),
        (opencl(IDLE).wavefront_size(16), "32 or 64"),
        (opencl(IDLE).option("-mllvm"), "needs a value"),
        (opencl(IDLE).option("-mcpu=gfx900"), "target"),
        (opencl(IDLE).option("-D\0"), "NUL"),
    ] {
        let message = refusal(build.executable());
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_linker_option_can_leave_variables_to_the_loader() {
    let text = "extern __attribute__((visibility(\"default\"))) global int outside;
        kernel void k(global int *x) { *x = outside; }";
    let build = opencl(text).standard("CL2.0");
    assert!(failure(&build).log().contains("outside"));
    let built = build.option("-Wl,--warn-unresolved-symbols").executable();
    assert_eq!(
        built.unwrap().diagnostics()[0].severity(),
        Severity::Warning
    );
}

#[test]
fn options_of_two_words_stay_together_in_their_stage() {
    let build = opencl("kernel void NAME() {}").options(["-x", "cl", "-Xpreprocessor", "-DNAME=k"]);
    assert_eq!(kernels(&build), ["k"]);
}

#[test]
fn options_that_would_lose_files_or_read_standard_input_are_refused_by_name() {
    for line in [
        "-",
        "-save-temps",
        "--save-temps=obj",
        "-Wl,--save-temps",
        "-MD",
        "-MF x.d",
        "-Wp,-MD,x.d",
        "-o x",
        "-ftime-trace=x.json",
        "-gsplit-dwarf",
        "-fsave-optimization-record",
        "@options.txt",
    ] {
        let message = refusal(opencl(IDLE).options(line.split(' ')).executable());
        let name = line.split([' ', ',']).find(|word| !word.starts_with("-W"));
        assert!(message.contains(name.unwrap()), "{message}");
    }
    let included = opencl(IDLE).options(["-include", "/dev/stdin"]);
    assert!(refusal(included.executable()).contains("standard input"));
    let harmless = ["-D", "A=/dev/stdin", "-DB=/dev/stdin", "-I", "-"];
    assert_eq!(kernels(&opencl(IDLE).options(harmless)), ["idle"]);
}

#[test]
fn an_option_that_llvm_would_keep_is_refused_in_this_process() {
    let with = |option| here(IDLE).options(["-mllvm", option]);
    let message = refusal(with("-vgpr-regalloc=basic").executable());
    assert!(message.contains("-vgpr-regalloc") && message.contains("Build::new"));
    assert_eq!(kernels(&with("-amdgpu-early-inline-all=true")), ["idle"]);
}

#[test]
fn an_option_cannot_change_the_kind_of_output() {
    for built in [
        opencl(IDLE).option("-flto").relocatable(),
        opencl(IDLE).option("-S").bitcode(),
    ] {
        let error = built.unwrap_err().to_string();
        assert!(error.contains("the output is not"), "{error}");
    }
}
