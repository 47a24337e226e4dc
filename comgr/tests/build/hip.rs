//! HIP as people write it for hipRTC.

use comgr::Cache;

use super::*;

const SUM: &str = r#"extern "C" __global__ void sum(const __half *x, float *total) {
    float own = sqrtf(__half2float(x[blockIdx.x * blockDim.x + threadIdx.x]));
    __syncthreads();
    atomicAdd(total, __shfl_down(own, warpSize / 2));
}"#;

const HEADERS: &str = "#include <hip/hip_runtime.h>\n#include \"hip/hip_fp16.h\"\n";

fn hip(text: &str) -> Build {
    build(Source::hip("k.hip", text))
}

#[test]
fn the_runtime_comes_by_a_switch_or_by_any_include() {
    assert!(failure(&hip(SUM)).log().contains("hip_runtime"));
    let code = machine_code(&hip(SUM).hip_runtime(true));

    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "library.h", HEADERS);
    for start in [
        HEADERS,
        &format!("#ifndef __HIPCC_RTC__\n{HEADERS}#endif\n"),
        "#include <library.h>\n",
    ] {
        let build = hip(&format!("{start}{SUM}")).include_dir(folder.path());
        assert_eq!(kernels(&build), ["sum"]);
        assert_eq!(machine_code(&build), code);
    }
    let types = "using index = int64_t; typedef unsigned long long uint64_t;
        extern \"C\" __global__ void k(uint8_t *a, index b, uint64_t c) { a[hipThreadIdx_x] = HIP_VERSION > b + c; }";
    assert_eq!(kernels(&hip(&format!("{HEADERS}{types}"))), ["k"]);

    write(folder.path(), "hip/hip_common.h", "#define sum own");
    let mixed = hip(&format!("{HEADERS}#include <hip/hip_common.h>\n{SUM}"));
    assert_eq!(kernels(&mixed.include_dir(folder.path())), ["own"]);
}

#[test]
fn amds_headers_on_disk_give_way_and_a_users_own_do_not() {
    let folder = tempfile::tempdir().unwrap();
    let own = "struct { int x; } constexpr threadIdx = {0};\n#define NAME own";
    write(folder.path(), "hip/hip_runtime.h", own);
    let text = "#include <hip/hip_runtime.h>\nextern \"C\" __global__ void NAME(int *p) { *p = threadIdx.x; }";
    let from_disk = hip(text).include_dir(folder.path());
    assert_eq!(kernels(&from_disk), ["own"]);
    assert_eq!(
        kernels(&hip(text).header("hip/hip_runtime.h", own)),
        ["own"]
    );
    let unused = format!(
        "#if 0\n{HEADERS}#endif\n{own}\n{}",
        text.replace("#include", "//")
    );
    assert_eq!(kernels(&hip(&unused)), ["own"]);

    write(folder.path(), "hip/amd_detail/any.h", "");
    assert_eq!(kernels(&from_disk), ["NAME"]);

    // What fails with hipRTC's header is built as it stands, and the cache knows why it was.
    let cache = tempfile::tempdir().unwrap();
    let why = write(folder.path(), "why.h", "#error no");
    let text = format!("{text}\n#ifdef __HIPCC_RTC__\n#include <why.h>\n#endif");
    let fallen_back = hip(&text)
        .include_dir(folder.path())
        .cache(&Cache::new(cache.path()));
    assert_eq!(kernels(&fallen_back), ["own"]);
    fs::write(why, "").unwrap();
    assert_eq!(kernels(&fallen_back), ["NAME"]);

    // Like AMD's, this one needs more than is there unless it is compiled as for hipRTC.
    write(
        folder.path(),
        "hip/hip_fp8.h",
        "#include \"amd_detail/fp8.h\"",
    );
    write(
        folder.path(),
        "hip/amd_detail/fp8.h",
        "#ifndef __HIPCC_RTC__\n#include <absent.h>\n#endif",
    );
    for start in ["", "#if 1\n#endif\n"] {
        let build = hip(&format!("{start}#include <hip/hip_fp8.h>\n{SUM}"));
        assert_eq!(kernels(&build.include_dir(folder.path())), ["sum"]);
    }
}

#[test]
fn errors_are_the_users_own_and_name_what_is_missing() {
    let error = failure(&hip(&format!(
        "{HEADERS}__global__ void k() {{ __shfl(); }}"
    )));
    let first = &error.diagnostics()[0];
    assert_eq!((first.file(), first.line()), (Some("k.hip"), Some(3)));
    assert_eq!(error.log().matches("error: ").count(), 1, "{error}");
    assert!(!error.log().contains("/comgr-"), "{error}");

    let error = failure(&hip("#include <hip/no_such.h>"));
    assert!(error.log().contains("libamdhip64-dev"), "{error}");
    assert_eq!(format!("{error:?}"), error.to_string());

    let error = failure(&hip(&format!("{HEADERS}#include <cstdio>")).option("-nostdinc++"));
    assert!(error.log().contains("remove #include <cstdio>"), "{error}");
}

#[test]
fn a_macro_reaches_the_header_only_if_that_tests_it() {
    let text = "extern \"C\" __global__ void k(__half *h, T *x) { *x = N; *h = 1.0f; }";
    let build = hip(text).hip_runtime(true).define("T", "float");
    assert_eq!(kernels(&build.clone().define("N", 1)), ["k"]);
    // With this option the header is not precompiled.
    let as_text = build.clone().define("N", 1).option("-Wl,--no-undefined");
    assert_eq!(
        machine_code(&as_text),
        machine_code(&build.clone().define("N", 1))
    );
    assert_ne!(
        machine_code(&build.clone().define("N", 1)),
        machine_code(&build.clone().define("N", 2))
    );
    if since(2, 6) {
        let strict = build
            .define("N", 1)
            .define("__HIP_NO_HALF_CONVERSIONS__", 1);
        assert!(failure(&strict).log().contains("'='"));
    }
}

#[test]
fn the_precompiled_header_is_kept_and_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let large_entries = || {
        let entries = fs::read_dir(folder.path().join("v1")).unwrap().flatten();
        let is_large = |entry: &fs::DirEntry| entry.metadata().unwrap().len() > 1 << 20;
        let id = |entry: fs::DirEntry| (entry.path(), fs::read(entry.path()).unwrap());
        Vec::from_iter(entries.filter(is_large).map(id))
    };
    // A library of its own starts with an empty memory, as a new process does.
    let anew = |step: u32| {
        // SAFETY: the table is that of the loaded library.
        let comgr = unsafe { Comgr::from_raw(Comgr::load().unwrap().as_raw().clone()) }.unwrap();
        let build = on("gfx1030", comgr.build(Source::hip("k.hip", SUM))).hip_runtime(true);
        let build = build.define("STEP", step).cache(&Cache::new(folder.path()));
        let built = build.executable().unwrap();
        assert_eq!((built.why_not_kept(), built.log()), (None, ""));
        built.into_bytes()
    };
    let plain = hip(SUM).hip_runtime(true).executable().unwrap();
    assert_eq!(anew(0), plain.bytes());
    let kept = large_entries();
    assert_eq!(kept.len(), 1);
    assert_eq!(anew(1), plain.bytes());
    // One made again would name another temporary folder.
    assert!(large_entries() == kept);

    damage_entries(folder.path());
    assert_eq!(anew(2), plain.bytes());
    assert!(large_entries() != kept);
}

/// Most sources get a header without some parts. Pasting could name anything, so it gets the whole.
#[test]
fn a_source_has_all_of_the_header_that_it_names() {
    let of = |body: &str| {
        let text = format!("__global__ void k(float *x) {{ {body}; }}");
        hip(&text).hip_runtime(true)
    };
    let traits = if since(3, 0) { "__hip_internal" } else { "std" };
    let is_float = format!("*x = {traits}::is_floating_point<_Float16>::value");
    for body in [
        &is_float,
        "uchar4 v(1, 2, 3, 4); *x = (v + v).y + make_float2(x[1], x[2]).y * sinf(x[threadIdx.x])",
        "*x = make_short3(1, 2, x[1]).z",
        "*x = sizeof(__half)",
        "*x = sizeof(half2)",
        "*x = hsqrt(x[1])",
    ] {
        let whole = of(body).define("PASTE(a, b)", "a##b");
        assert!(machine_code(&of(body)) == machine_code(&whole), "{body}");
    }
    kernels(&of("*x = sizeof(T)").define("T", "__half"));
}

#[test]
fn name_expressions_give_their_symbols() {
    let text = "template <class T, int N> __global__ void scale(T *p) { *p *= N; }
        static __global__ void fill(int *p) { *p = 2; }
        namespace a { __global__ void two(int) {} __global__ void two(char) {} }
        template <class T> __device__ T table[4];";
    let names = [
        ("scale<float, 2>", "_Z5scaleIfLi2EEvPT_"),
        (" &scale<int,3>\n", "_Z5scaleIiLi3EEvPT_"),
        ("fill", "_ZL4fillPi"),
        ("static_cast<void (*)(char)>(a::two)", "_ZN1a3twoEc"),
        ("table<int>", "_Z5tableIiE"),
    ];
    let folder = tempfile::tempdir().unwrap();
    let build = (names.iter()).fold(hip(text), |build, (name, _)| build.name_expression(name));
    let cached = build.clone().cache(&Cache::new(folder.path()));
    let other = Source::hip("b.hip", "static __global__ void fill(int *) {}");
    for (build, is_alone) in [
        (&cached, true),
        (&cached, true),
        (&build.clone().source(other), false),
    ] {
        let built = build.executable().unwrap();
        let metadata = object(&built).metadata().unwrap();
        for (expression, symbol) in names {
            let lowered = built.lowered_name(expression).unwrap();
            assert!(lowered == symbol || (!is_alone && lowered.starts_with(symbol)));
            let is_variable = object(&built).global(lowered).is_ok_and(|g| g.is_some());
            assert!(
                metadata.kernel(lowered).is_some() || is_variable,
                "{lowered}"
            );
        }
        assert_eq!(built.lowered_name("scale<char, 2>"), None);
    }

    let error = failure(&hip(text).name_expression("scale<2>"));
    assert!(error.log().contains("<name expression>"), "{error}");
    let error = failure(&hip(text).name_expression("(0)"));
    assert!(error.log().contains("no kernel or variable"), "{error}");
    assert!(refusal(opencl(IDLE).name_expression("idle").executable()).contains("HIP source"));
}

#[test]
fn hiprtcs_options_work_or_are_refused_by_name() {
    let build =
        hip("extern \"C\" __global__ void k() { static_assert(__cplusplus < 201700, \"\"); }");
    let usual = "--offload-arch=gfx1030 --gpu-architecture=GFX1030 --std=c++14 -hip-pch -fgpu-rdc \
                 --hip-version=6.0.0 -nogpuinc -mcumode -munsafe-fp-atomics -ffast-math";
    assert_eq!(kernels(&build.clone().options(usual.split(' '))), ["k"]);
    for option in [
        "--gpu-architecture=gfx90a",
        "--hiprtc-no-builtin-header",
        "--save-temps",
    ] {
        assert!(refusal(build.clone().option(option).executable()).contains(option));
    }
}

/// AMD's wheels keep each library under its soname alone.
#[cfg(target_os = "linux")]
#[test]
fn a_wheel_has_hips_whole_version() {
    const IN_WHEEL: &str = "COMGR_TEST_IN_WHEEL";
    if std::env::var_os(IN_WHEEL).is_some() {
        let check = "static_assert(HIP_VERSION % 10000000 == 1460850, \"\");";
        return assert_eq!(kernels(&hip(&format!("{HEADERS}{check}{SUM}"))), ["sum"]);
    }
    let installed = Comgr::load()
        .unwrap()
        .path()
        .unwrap()
        .canonicalize()
        .unwrap();
    let files = fs::read_dir(installed.parent().unwrap()).unwrap();
    let (major, builtins) = (files.map(Result::unwrap))
        .find_map(|file| {
            let name = file.file_name().into_string().ok()?;
            let major: u32 = name.strip_prefix("libhiprtc-builtins.so.")?.parse().ok()?;
            Some((major, file))
        })
        .unwrap();
    let wheel = tempfile::tempdir().unwrap();
    let version = format!(
        "#define HIP_VERSION_MAJOR {major}\r\n#define HIP_VERSION_MINOR\t14\r\n\
         #define HIP_VERSION_PATCH 60850\r\n"
    );
    write(wheel.path(), "include/hip/hip_version.h", version);
    let library = fs::read(builtins.path()).unwrap();
    write(
        &wheel.path().join("lib"),
        builtins.file_name().to_str().unwrap(),
        library,
    );
    let copy = wheel.path().join("lib/libamd_comgr.so");
    fs::copy(&installed, &copy).unwrap();

    let child = std::process::Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "hip::a_wheel_has_hips_whole_version"])
        .env(IN_WHEEL, "1")
        .env("COMGR_LIBRARY", copy)
        .env("LD_LIBRARY_PATH", installed.parent().unwrap())
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&child.stdout);
    assert!(report.contains(" 1 passed"), "{report}");
}
