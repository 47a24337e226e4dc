use super::*;

const HELPER: &str = "int twice(int n) { return 2 * n; }";
const CALLER: &str = "int twice(int);
    kernel void caller(global int *x) { x[get_global_id(0)] = twice(*x); }";

#[test]
fn opencl_builds_in_each_standard() {
    let text = "kernel void k(global float *x) {
        _Static_assert(__OPENCL_C_VERSION__ == EXPECTED, \"\");
        local float shared[64];
        shared[get_local_id(0)] = M_PI_F * sin(*x);
        barrier(CLK_LOCAL_MEM_FENCE);
        *x = shared[1];
    }";
    assert_eq!(kernels(&opencl(text).define("EXPECTED", 120)), ["k"]);
    for (standard, number) in [("CL1.1", 110), ("cl2.0", 200), ("3.0", 300)] {
        let build = opencl(text).standard(standard).define("EXPECTED", number);
        assert_eq!(kernels(&build), ["k"]);
    }
}

#[test]
fn cxx_for_opencl_has_all_the_built_ins() {
    let text = r#"template <class T> T twice(T x) { return x + x; }
        kernel void k(global float4 *p, global atomic_int *count, read_only image2d_t image) {
            static_assert(__OPENCL_CPP_VERSION__ == EXPECTED);
            global float4 *none = NULL;
            p[get_global_id(0)] = twice(sqrt(*p)) + read_imagef(image, int2(0));
            atomic_fetch_add_explicit(count, amd_bfm(1u, 2u), memory_order_relaxed, memory_scope_device);
            work_group_barrier(CLK_GLOBAL_MEM_FENCE);
            if (p == none) printf("%s %d", "none", twice(1));
        #if EXPECTED > 100
            __remove_address_space<global int>::type own = 0;
        #endif
        }"#;
    for (standard, number) in [("CLC++", 100), ("clc++2021", 202100)] {
        let build = opencl(text).standard(standard).define("EXPECTED", number);
        assert_eq!(kernels(&build.option("-Wno-deprecated")), ["k"]);
    }
}

#[test]
fn opencl_is_as_small_as_from_amds_runtime() {
    let size = |body| {
        let text = format!("kernel void k(global float *x) {{ float a = *x; {body}; }}");
        machine_code(&opencl(&text)).len()
    };
    // One argument reduction serves both.
    assert!(size("*x = sin(a) * cos(a)") < size("*x = sin(a)") * 5 / 4);

    let text = "kernel void k(global uint4 *x) { x[0] = min(x[1], x[2]); }";
    assert!(!opencl(text).assembly().unwrap().text().contains("s_swappc"));
}

#[test]
fn hip_sources_call_each_other_and_the_device_libraries() {
    let helper = "extern \"C\" __device__ float __ocml_sin_f32(float);
        __device__ float wave(float x) { return __ocml_sin_f32(x); }";
    let kernel = "__device__ float wave(float);
        extern \"C\" __device__ __SIZE_TYPE__ __ockl_get_local_id(unsigned);
        extern \"C\" __global__ void __launch_bounds__(128) k(float *x) {
            if constexpr (sizeof *x == 4) x[__ockl_get_local_id(0)] = wave(*x);
        }";
    let build = build(Source::hip("k.hip", kernel)).source(Source::hip("wave.hip", helper));
    let built = build.executable().unwrap();
    let metadata = object(&built).metadata().unwrap();
    assert_eq!(metadata.kernel("k").unwrap().max_flat_workgroup_size(), 128);
    assert_eq!(built.log(), "");
    assert_eq!(build.executable().unwrap().bytes(), built.bytes());
    assert!(
        build
            .preprocessed()
            .unwrap()
            .text()
            .contains("__attribute__((global)) void")
    );
}

#[test]
fn ir_gets_the_device_libraries() {
    let ir = "\u{feff}target triple = \"amdgcn-amd-amdhsa\"\r
        declare float @__ocml_exp_f32(float)\r
        define amdgpu_kernel void @k(ptr addrspace(1) %x, float %a) {\r
          %e = call float @__ocml_exp_f32(float %a)\r
          store float %e, ptr addrspace(1) %x\r
          ret void\r
        }";
    let build = build(Source::llvm_ir("k.ll", ir));
    assert!(build.assembly().unwrap().text().contains("v_exp_f32"));
    for version in [4, 5] {
        let built = build
            .clone()
            .code_object_version(version)
            .executable()
            .unwrap();
        assert_eq!(object(&built).version(), version.into());
    }
}

#[test]
fn ir_with_typed_pointers_builds_or_says_why_not() {
    let ir = "target triple = \"amdgcn-amd-amdhsa\"
        declare i64 @__ockl_get_local_id(i32)
        define amdgpu_kernel void @k(i64 addrspace(1)* %x) {
          %id = call i64 @__ockl_get_local_id(i32 0)
          store i64 %id, i64 addrspace(1)* %x
          ret void
        }";
    let build = build(Source::llvm_ir("k.ll", ir));
    if since(2, 5) {
        assert_eq!(kernels(&build), ["k"]);
    } else {
        // LLVM 15 keeps them typed, and its device libraries' are opaque.
        assert!(failure(&build).log().contains("Opaque pointers"));
    }
}

#[test]
fn each_output_builds_into_the_same_code() {
    let build = opencl(CALLER).source(Source::opencl("twice.cl", HELPER));
    let direct = machine_code(&build);
    let bytes = |built: comgr::Result<Built>| built.unwrap().into_bytes();
    let text = |built| String::from_utf8(bytes(built)).unwrap();

    let library = Source::bitcode("twice.bc", bytes(opencl(HELPER).bitcode()));
    assert_eq!(machine_code(&opencl(CALLER).source(library)), direct);
    let assembly = Source::assembly("k.s", format!("\u{feff}{}", text(build.assembly())));
    assert_eq!(machine_code(&super::build(assembly)), direct);

    let preprocessed = text(build.preprocessed());
    assert!(!preprocessed.contains("/comgr-"), "{preprocessed}");
    assert_eq!(kernels(&opencl(&preprocessed)), ["caller"]);
}

#[test]
fn objects_link_with_each_other_and_with_sources() {
    let object = |text| Source::relocatable("x.o", opencl(text).relocatable().unwrap().bytes());
    assert_eq!(
        kernels(&build(object(CALLER)).source(object(HELPER))),
        ["caller"]
    );
    assert_eq!(kernels(&opencl(HELPER).source(object(CALLER))), ["caller"]);

    let other = "kernel void other(global int *x) { x[get_global_id(0)] = 1; }";
    let merged = opencl(other).source(object(CALLER)).relocatable().unwrap();
    let merged = Source::relocatable("both.o", merged.bytes());
    assert_eq!(kernels(&opencl(HELPER).source(merged)), ["caller", "other"]);
}

#[test]
fn more_objects_link_than_one_action_takes() {
    let bytes = |build: Build| build.relocatable().unwrap().into_bytes();
    let (nop, idle) = (
        bytes(build(Source::assembly("a.s", "s_nop 7"))),
        bytes(opencl(IDLE)),
    );
    let many = (0..300).fold(build(Source::relocatable("idle.o", idle)), |build, _| {
        build.source(Source::relocatable("nop.o", &*nop))
    });
    assert_eq!(kernels(&many), ["idle"]);
    let code = machine_code(&many);
    let nops = code.chunks(4).filter(|word| word == b"\x07\x00\x80\xbf");
    assert_eq!(nops.count(), 300);
}

#[test]
fn one_source_can_call_printf() {
    let printing =
        |name| format!("kernel void {name}(global int *x) {{ *x = printf(\"{name}\"); }}");
    let built = opencl(&printing("a")).executable().unwrap();
    let metadata = object(&built).metadata().unwrap();
    assert_eq!(metadata.printf_formats().collect::<Vec<_>>(), ["1:0:a"]);
    let two = opencl(&printing("a")).source(Source::opencl("b.cl", printing("b")));
    assert!(
        failure(&two)
            .log()
            .contains("more than one source calls printf")
    );
}

#[test]
fn an_executable_without_kernels_gets_a_warning() {
    let template = Source::hip("k.hip", "template <class T> __global__ void k(T *) {}");
    for build in [opencl(""), opencl(HELPER), build(template)] {
        let log = "warning: the executable has no kernels\n";
        assert_eq!(build.executable().unwrap().log(), log);
        assert_eq!(build.relocatable().unwrap().log(), "");
        assert_eq!(kernels(&build.option("-w")), [""; 0]);
    }
}

#[test]
fn opencl_sees_the_macros_of_amds_runtime() {
    let text = "#if __OPENCL_VERSION__ == 200 && cl_khr_depth_images
        kernel void version() {}
        #endif
        #if __IMAGE_SUPPORT__ == 1
        kernel void images(read_only image2d_depth_t from, global float *to) {
            *to = read_imagef(from, (int2)0);
        }
        #endif
        #if CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE >= 65536
        kernel void variables() {}
        #endif";
    assert_eq!(kernels(&opencl(text)), ["images", "version"]);
    let second = opencl(text).standard("CL2.0");
    assert_eq!(kernels(&second), ["images", "variables", "version"]);
    let own = opencl(text).define("__OPENCL_VERSION__", 120);
    assert_eq!(kernels(&own), ["images"]);
    if since(2, 6) {
        assert_eq!(kernels(&on("gfx942", opencl(text))), ["version"]);
    }
}

#[test]
fn launch_bounds_limit_registers() {
    let text =
        format!("extern \"C\" __global__ void __launch_bounds__(BOUNDS) k(float *p) {{ {HEAVY} }}");
    let text = text.replace("BOUNDS", "256 MORE");
    let vgprs = |more: &str| {
        let source = Source::hip("k.hip", text.replace("MORE", more));
        let built = on("gfx90a", build(source)).executable()?;
        let metadata = object(&built).metadata().unwrap();
        Ok::<_, Error>(metadata.kernels()[0].vgpr_count())
    };
    assert!(vgprs("").unwrap() > 64);
    assert!(vgprs(", 8").unwrap() <= 64);
    let error = vgprs(", 8, 2").unwrap_err().to_string();
    assert!(error.contains("one or two arguments"), "{error}");
}

#[test]
fn hip_may_have_many_buffered_printfs() {
    let text = r#"extern "C" __device__ int printf(const char *, ...);
        extern "C" __global__ void k(int n) { printf("a %d", n); printf("b %d", n); }"#;
    let build = build(Source::hip("k.hip", text)).option("-mprintf-kind=buffered");
    if !since(2, 6) {
        return assert!(failure(&build).log().contains("unknown argument"));
    }
    let built = build.executable().unwrap();
    assert_eq!(object(&built).metadata().unwrap().printf_formats().len(), 2);
}

#[test]
fn inputs_that_cannot_give_the_output_are_named() {
    let assembly = build(Source::assembly("end.s", "s_endpgm"));
    assert!(refusal(assembly.bitcode()).starts_with("end.s "));
    assert!(refusal(assembly.preprocessed()).starts_with("end.s "));

    let conditional = build(Source::assembly("a.S", "#ifdef A\ns_nop 0\n#endif"));
    assert!(refusal(conditional.executable()).contains("C preprocessor"));
    let commented = build(Source::assembly("a.s", "# if only\ns_endpgm"));
    assert_eq!(machine_code(&commented).len(), 4);
}
