use std::sync::atomic::{AtomicUsize, Ordering};

use comgr::{Cache, sys};

use super::*;

const ADD: &str = "kernel void add(global float *x) { x[get_global_id(0)] += 1; }";
const MATH: &str = "kernel void math(global float *x) {
    local float shared[64];
    shared[get_local_id(0)] = sqrt(*x) + sin(x[1]) * exp(x[2]);
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = shared[3];
}";

/// Changes no code, but a build with a linker option reuses no subset.
const REUSE_NOTHING: &str = "-Wl,--no-undefined";

/// How often the whole device libraries were asked for, through the library below.
static WHOLE_LINKS: AtomicUsize = AtomicUsize::new(0);

/// The real library, with subsets of its own, counting the calls that bring the libraries in.
fn counting() -> Comgr {
    unsafe extern "C" fn do_action(
        kind: sys::amd_comgr_action_kind_t,
        info: sys::amd_comgr_action_info_t,
        input: sys::amd_comgr_data_set_t,
        output: sys::amd_comgr_data_set_t,
    ) -> sys::amd_comgr_status_t {
        if !since(3, 0) && kind == sys::v2::AMD_COMGR_ACTION_ADD_DEVICE_LIBRARIES {
            WHOLE_LINKS.fetch_add(1, Ordering::Relaxed);
        }
        // SAFETY: the arguments are passed on as they came.
        unsafe { real().amd_comgr_do_action.unwrap()(kind, info, input, output) }
    }
    unsafe extern "C" fn set_linking(
        info: sys::amd_comgr_action_info_t,
        on: bool,
    ) -> sys::amd_comgr_status_t {
        WHOLE_LINKS.fetch_add(1, Ordering::Relaxed);
        // SAFETY: the arguments are passed on as they came.
        unsafe { real().amd_comgr_action_info_set_device_lib_linking.unwrap()(info, on) }
    }
    fn real() -> &'static sys::ComgrEntryPoints {
        Comgr::load().unwrap().as_raw()
    }

    let mut table = real().clone();
    table.amd_comgr_do_action = Some(do_action);
    table.amd_comgr_action_info_set_device_lib_linking = Some(set_linking);
    // SAFETY: both replacements call the real functions.
    unsafe { Comgr::from_raw(table) }.unwrap()
}

#[test]
fn subsets_are_cut_reused_and_grown_and_change_no_code() {
    let comgr = counting();
    let of = |text: &str| on("gfx1030", comgr.build(Source::opencl("k.cl", text)));
    let own_sin = format!("float __ocml_sin_f32(float x) {{ return 42; }}\n{MATH}");

    for (step, (build, whole_links)) in [
        (of(IDLE), 0), // needs no library
        (of(ADD), 1),
        (of(ADD).define("UNUSED", 1), 0), // reuses
        (of(MATH), 1),                    // grows
        (of(MATH), 0),
        (of(ADD), 0),
        (of(MATH).option("-cl-fast-relaxed-math"), 1), // other variants
        (of(MATH).wavefront_size(64), 1),
    ]
    .into_iter()
    .enumerate()
    {
        let before = WHOLE_LINKS.load(Ordering::Relaxed);
        let code = machine_code(&build);
        assert_eq!(
            WHOLE_LINKS.load(Ordering::Relaxed) - before,
            whole_links,
            "step {step}"
        );
        assert_eq!(
            code,
            machine_code(&build.option(REUSE_NOTHING)),
            "step {step}"
        );
    }

    for replaced in [
        of(&own_sin),
        of(&format!("__attribute__((weak)) {own_sin}")),
    ] {
        assert_eq!(
            machine_code(&replaced),
            machine_code(&replaced.option(REUSE_NOTHING))
        );
    }
    let undefined = of("void nowhere(void); kernel void k() { nowhere(); }");
    assert!(failure(&undefined).log().contains("nowhere"));

    // Each `counting` library starts with an empty memory, as a new process does.
    let folder = tempfile::tempdir().unwrap();
    let anew = |step: u32| {
        let build = on("gfx1030", counting().build(Source::opencl("k.cl", ADD)));
        let before = WHOLE_LINKS.load(Ordering::Relaxed);
        let code = machine_code(&build.define("STEP", step).cache(&Cache::new(folder.path())));
        (WHOLE_LINKS.load(Ordering::Relaxed) - before, code)
    };
    let code = machine_code(&of(ADD));
    assert_eq!([anew(0), anew(1)], [(1, code.clone()), (0, code.clone())]);
    damage_entries(folder.path());
    assert_eq!([anew(2), anew(3)], [(1, code.clone()), (0, code)]);
}

/// On Comgr 3 a subset for HIP is cut by compiling HIP, unless the module needs another name too.
#[test]
fn hip_gets_the_same_libraries_by_any_route() {
    let text = r#"extern "C" __device__ float __ocml_pow_f32(float, float), __ocml_exp_f32(float);
        extern "C" __device__ float __ocml_sqrt_f32(float);
        extern "C" __device__ unsigned __ockl_activelane_u32();
        __device__ float opencls(float) __asm("_Z4fabsf");
        __attribute__((used)) __device__ float unused(float x) { return MORE; }
        __global__ void k(float *x) {
            x[__ockl_activelane_u32()] = __ocml_pow_f32(x[1], x[2]) + __ocml_exp_f32(x[3]);
            x[4] = __ocml_sqrt_f32(x[5]);
        }"#;
    let options: [&[&str]; 5] = [
        &[],
        &["-ffast-math"],
        &["-fgpu-flush-denormals-to-zero"],
        &["-fno-hip-fp32-correctly-rounded-divide-sqrt", "-g"],
        &["-mwavefrontsize64", "-ffinite-math-only"],
    ];
    for options in options
        .into_iter()
        .filter(|_| since(3, 0))
        .chain([&["-O2"][..]])
    {
        let of = |more| {
            let build = build(Source::hip("k.hip", text)).define("MORE", more);
            build.options(options.iter().copied())
        };
        let code = machine_code(&of("x"));
        assert!(
            code == machine_code(&of("x").option(REUSE_NOTHING)),
            "{options:?}"
        );
        if since(3, 0) {
            let kernel = |more| {
                let text = of(more).assembly().unwrap().text().into_owned();
                let (_, body) = text.split_once("_Z1kPf:").unwrap();
                let lines = body.lines().map(str::trim);
                let lines = lines.take_while(|line| *line != "s_endpgm");
                Vec::from_iter(
                    lines
                        .filter(|it| !it.starts_with(['.', ';']))
                        .map(String::from),
                )
            };
            assert_eq!(kernel("x"), kernel("opencls(x)"), "{options:?}");
        }
    }
}

#[test]
fn a_modules_own_control_has_the_same_effect_with_a_subset() {
    let folder = tempfile::tempdir().unwrap();
    for (control, value) in [("ABI_version", "i32 400"), ("finite_only_opt", "i8 1")] {
        let ir = format!(
            "target triple = \"amdgcn-amd-amdhsa\"
            @__oclc_{control} = protected addrspace(4) constant {value}
            declare i64 @__ockl_get_local_size(i32)
            declare float @__ocml_pow_f32(float, float)
            define amdgpu_kernel void @k(ptr addrspace(1) %p, float %x) {{
              %n = call i64 @__ockl_get_local_size(i32 0)
              %y = uitofp i64 %n to float
              %z = call float @__ocml_pow_f32(float %x, float %y)
              store float %z, ptr addrspace(1) %p
              ret void
            }}"
        );
        let build = build(Source::llvm_ir("k.ll", ir));
        let whole = machine_code(&build.clone().option(REUSE_NOTHING));
        assert!(
            machine_code(&build.cache(&Cache::new(folder.path()))) == whole,
            "{control}"
        );
    }
}
