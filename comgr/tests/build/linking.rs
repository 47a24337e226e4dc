//! What linked parts must agree on.

use comgr::code_object::BundleWriter;

use super::*;

const CALLER: &str = "void callee(global float *); kernel void k(global float *p) { callee(p); }";

fn callee(body: &str) -> Build {
    opencl(&format!("void callee(global float *p) {{ {body} }}"))
}

fn as_object(build: &Build) -> Source {
    Source::relocatable("part.o", build.relocatable().unwrap().bytes())
}

fn as_bitcode(build: &Build) -> Source {
    Source::bitcode("part.bc", build.bitcode().unwrap().bytes())
}

#[track_caller]
fn assert_refused(build: &Build, words: &str) {
    let error = failure(build);
    assert!(error.log().contains(words), "{error}");
}

#[test]
fn a_callee_in_another_object_must_fit_the_kernels_registers() {
    let library = opencl(&format!(
        "__attribute__((noinline)) static void heavy(global float *p) {{ {HEAVY} }}
        void callee(global float *p) {{ heavy(p); }}
        void light(global float *p) {{ *p = 1; }}"
    ));
    for target in ["gfx1030", "gfx90a"] {
        let caller = on(target, opencl(CALLER)).source(as_object(&on(target, library.clone())));
        assert_refused(&caller, "the kernel k calls heavy in part.o, which uses");
        assert_eq!(kernels(&caller.define("callee", "light")), ["k"]);
    }
    assert_eq!(kernels(&opencl(CALLER).source(as_bitcode(&library))), ["k"]);
}

#[test]
fn a_callee_in_assembly_is_checked_too() {
    let with = |instruction: &str| {
        let text = format!(".globl callee\ncallee:\n{instruction}\ns_setpc_b64 s[30:31]");
        on("gfx908", opencl(CALLER)).source(Source::assembly("a.s", text))
    };
    assert_eq!(kernels(&with("v_mov_b32 v1, s4")), ["k"]);
    assert_refused(&with("v_lshlrev_b64 v[98:99], 1, v[0:1]"), "100 VGPRs");
    assert_refused(&with("v_accvgpr_write_b32 a200, v0"), "201 AGPRs");
    assert_refused(&with("s_mov_b32 s99, 0"), "100 SGPRs");
    assert_refused(&with("ds_write_b32 v0, v1"), "LDS");
}

#[test]
fn a_callees_stack_is_refused_or_announced() {
    let deep = callee("volatile float a[5000]; a[(int)*p] = 1; *p = a[7];");
    let of_version = |version| {
        let part = as_object(&deep.clone().code_object_version(version));
        opencl(CALLER).source(part)
    };
    for version in [4, 5] {
        let (is_dynamic, log) = match of_version(version).executable() {
            Ok(built) => {
                let metadata = object(&built).metadata().unwrap();
                (
                    metadata.kernels()[0].uses_dynamic_stack(),
                    built.log().into(),
                )
            }
            Err(error) => (false, error.to_string()),
        };
        assert!(log.contains("takes the stack to 200"), "{log}");
        assert_eq!(log.starts_with("warning"), is_dynamic, "{log}");
    }
}

#[test]
fn a_frame_of_unknown_size_is_not_taken_for_none() {
    let log_with = |body| {
        let foreign = callee(body).option("-fno-stack-size-section");
        let built = opencl(CALLER).source(as_object(&foreign)).executable();
        built.map_or_else(|error| error.to_string(), |built| built.log().into())
    };
    let log = log_with("volatile float a[5000]; a[(int)*p] = 1; *p = a[7];");
    assert!(log.contains("may overrun its stack"), "{log}");
    assert_eq!(log_with("*p = 1;"), "");
}

#[test]
fn a_callee_must_suit_the_kernels_wavefronts() {
    for part in [as_object, as_bitcode] {
        let with = |option| opencl(CALLER).source(part(&callee("*p = 1;").option(option)));
        assert_refused(&with("-mwavefrontsize64"), "for 64 lanes, not for 32");
        assert_refused(&with("-mcumode"), "-mcumode");
        assert_eq!(kernels(&with("-O3").option("-mcumode")), ["k"]);

        let unsplit = part(&on("gfx90a", callee("*p = 1;")));
        let split = on("gfx90a", opencl(CALLER)).option("-mtgsplit");
        assert_refused(&split.source(unsplit), "-mtgsplit");
    }
    let wide = as_object(&opencl("kernel void wide() {}").wavefront_size(64));
    assert_eq!(kernels(&opencl(IDLE).source(wide)), ["idle", "wide"]);
}

#[test]
fn a_part_must_run_wherever_the_target_does() {
    for part in [as_object, as_bitcode] {
        let link = |theirs, ours| on(ours, opencl(CALLER)).source(part(&on(theirs, callee(""))));
        assert_eq!(kernels(&link("gfx90a", "gfx90a:xnack+")), ["k"]);
        assert_refused(&link("gfx90a:xnack-", "gfx90a:xnack+"), "gfx90a:xnack-");
        assert_refused(&link("gfx90a:sramecc+", "gfx90a"), "gfx90a:sramecc+");
    }
}

#[test]
fn parts_decide_the_code_object_version_or_must_have_the_builds() {
    for part in [as_object, as_bitcode] {
        // LLVM 15's bitcode names only version 5.
        let pairs = [(5, 4), (4, 5)].into_iter();
        for (version, other) in pairs.take(if since(2, 5) { 2 } else { 1 }) {
            let part = part(&opencl(IDLE).code_object_version(version));
            let build = opencl("kernel void k() {}").source(part);
            let built = build.executable().unwrap();
            assert_eq!(object(&built).version(), version.into());
            let words = format!("code object version {version}, and the build has {other}");
            assert_refused(&build.code_object_version(other), &words);
        }
    }
    let of = |version| as_object(&opencl("").code_object_version(version));
    assert_refused(&build(of(4)).source(of(5)), "code object version 5");
}

#[test]
fn ir_reads_a_hidden_argument_where_the_metadata_puts_it() {
    let ir = "target triple = \"amdgcn-amd-amdhsa\"
        declare i64 @__ockl_get_global_offset(i32)
        define amdgpu_kernel void @k(ptr addrspace(1) %p) {
          %n = call i64 @__ockl_get_global_offset(i32 0)
          store i64 %n, ptr addrspace(1) %p
          ret void
        }\n";
    let flag = "!llvm.module.flags = !{!0}
        !0 = !{i32 1, !\"amdgpu_code_object_version\", i32 400}";
    let of = |text: &str| build(Source::llvm_ir("k.ll", text));
    for (build, offset) in [
        (of(ir).code_object_version(4), 8),
        (of(ir).code_object_version(5), 48),
        (of(&format!("{ir}{flag}")), 8),
    ] {
        let built = build.executable().unwrap();
        let metadata = object(&built).metadata().unwrap();
        let mut hidden = metadata.kernels()[0].hidden_arguments();
        let first = hidden.find(|each| each.kind_name() == "hidden_global_offset_x");
        assert_eq!(first.unwrap().offset(), offset);
        let reads_48 = build.assembly().unwrap().text().contains(", 0x30\n");
        assert_eq!(reads_48, offset == 48);
    }
}

#[test]
fn a_bundle_gives_the_targets_part() {
    type Output = fn(&Build) -> comgr::Result<Built>;
    let outputs: [(Output, &str); 4] = [
        (Build::bitcode, "a.bc"),
        (Build::bitcode, "a.o"),
        (Build::relocatable, "a.o"),
        (Build::assembly, "a.s"),
    ];
    let (folder, targets) = (tempfile::tempdir().unwrap(), ["gfx90a", "gfx1030"]);
    for (output, name) in outputs {
        let parts = targets.map(|target| output(&on(target, opencl(IDLE))).unwrap());
        let mut bundle = BundleWriter::new();
        for (target, part) in targets.iter().zip(&parts) {
            bundle.add(target.parse().unwrap(), part.bytes());
        }
        let build = build(Source::file(write(folder.path(), name, bundle.to_vec())).unwrap());
        assert_eq!(kernels(&build), ["idle"]);
        let message = refusal(on("gfx900", build).executable());
        assert!(message.contains(name) && message.contains("gfx90a"));
    }
}

#[test]
fn content_overrules_a_name_and_every_bundle_counts() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name, bytes: &[u8]| build(Source::file(write(folder.path(), name, bytes)).unwrap());
    let [module, object] =
        [Build::bitcode, Build::relocatable].map(|output| output(&opencl(IDLE)).unwrap());
    for (name, built) in [
        ("a.o", &module),
        ("a.s", &module),
        ("a.bc", &object),
        ("a.cl", &object),
    ] {
        assert_eq!(kernels(&file(name, built.bytes())), ["idle"], "{name}");
    }

    let like_a_bundle = opencl("CCOB void idle() {}").define("CCOB", "kernel");
    assert_eq!(kernels(&like_a_bundle), ["idle"]);

    let other = opencl("kernel void other() {}").bitcode().unwrap();
    let bundle = |built: &Built| {
        BundleWriter::new()
            .add("gfx1030".parse().unwrap(), built.bytes())
            .to_vec()
    };
    let both = [bundle(&module), bundle(&other)].concat();
    assert_eq!(kernels(&file("a.ll", &both)), ["idle", "other"]);

    let assembly = opencl(IDLE).assembly().unwrap();
    for (name, sign, text) in [
        ("a.bc", "#", &*assembly.text()),
        ("a.hip", "//", "extern \"C\" __global__ void idle() {}"),
    ] {
        let entry = |id, text| {
            let mark = format!("\n{sign} __CLANG_OFFLOAD_BUNDLE____");
            format!("{mark}START__ {id}\n{text}{mark}END__ {id}\n")
        };
        let text = entry("host-x86_64-unknown-linux-gnu", "ret")
            + &entry("hip-amdgcn-amd-amdhsa--gfx1030", text);
        assert_eq!(kernels(&file(name, text.as_bytes())), ["idle"], "{name}");
    }
}

#[test]
fn damaged_bitcode_is_read_without_a_panic() {
    // The bad header name ends each build before LLVM sees the bytes.
    let mut bytes = opencl(IDLE).bitcode().unwrap().into_bytes();
    for at in 0..bytes.len().min(3000) {
        bytes[at] ^= 0x55;
        let damaged = build(Source::bitcode("a.bc", &*bytes)).header("..", "");
        assert!(refusal(damaged.executable()).contains(".."));
        bytes[at] ^= 0x55;
    }
}
