//! The `device_runtime` example: a bitcode library behind a header, on the real Comgr.

use comgr::code_object::CodeObject;
use comgr::{Build, Error, Source, Stage};

const HEADER: &str = include_str!("../examples/device_runtime/runtime.h");
const AMDGCN: &str = include_str!("../examples/device_runtime/amdgcn.cl");
const REDUCE: &str = include_str!("../examples/device_runtime/reduce.cl");
const COMPACT: &str = include_str!("../examples/device_runtime/compact.cl");

fn build(text: &str, target: &str) -> Build {
    Build::new(Source::opencl("test.cl", text))
        .header("runtime.h", HEADER)
        .standard("CL2.0")
        .options(["-Wall", "-Wextra", "-Werror"])
        .target(target.parse().unwrap())
}

fn library(build: Build) -> Source {
    Source::bitcode("runtime.bc", build.bitcode().unwrap().into_bytes())
}

/// A kernel that calls every function in the header.
fn call_everything() -> String {
    let call = |declaration: &str| {
        let (head, parameters) = declaration.strip_suffix(");")?.split_once('(')?;
        let (result, name) = head.split_once(' ')?;
        let arguments: Vec<_> = (parameters.split(", "))
            .filter(|parameter| *parameter != "void")
            // Values differ between lanes, or shuffles would be optimised away.
            .map(|parameter| {
                if parameter.contains('*') {
                    "p"
                } else {
                    "p[get_local_id(0)]"
                }
            })
            .collect();
        let store = if result == "void" { "" } else { "*out += " };
        Some(format!("{store}{name}({});", arguments.join(", ")))
    };
    let calls: Vec<_> = HEADER.lines().filter_map(call).collect();
    assert_eq!(calls.len(), HEADER.matches('(').count());
    format!(
        "#include \"runtime.h\"\nkernel void everything(global ulong *out, global uint *p) {{ {} }}",
        calls.join("\n")
    )
}

/// Links programs against one build of the runtime, and returns the assembly of all its functions.
fn assert_links(target: &str, lanes: u32) -> String {
    let build = |text| build(text, target).wavefront_size(lanes);
    let runtime = library(build(AMDGCN));
    let everything = call_everything();

    for (name, text) in [("sum", REDUCE), ("compact", COMPACT)] {
        let built = build(text).source(runtime.clone()).executable().unwrap();
        let object = CodeObject::parse(built.bytes()).unwrap();
        let metadata = object.metadata().unwrap();
        let kernel = metadata.kernel(name).unwrap();
        assert_eq!(kernel.wavefront_size(), lanes);
        assert_eq!(kernel.private_segment_fixed_size(), 0, "{name} has a stack");
    }

    let assembly = build(&everything).source(runtime).assembly().unwrap();
    let assembly = assembly.text().into_owned();
    let left = (assembly.lines()).find(|line| line.contains("rt_") && line.contains("@"));
    assert_eq!(left, None, "every function should be inlined and dropped");
    assert!(!assembly.contains("s_swappc"));
    for instruction in ["s_barrier", "v_mbcnt_lo", "s_memrealtime", "atomic_cmpswap"] {
        assert!(assembly.contains(instruction), "no {instruction}");
    }
    assembly
}

#[test]
fn gfx90a_has_64_lanes() {
    let assembly = assert_links("gfx90a", 64);
    assert!(assembly.contains("v_mbcnt_hi") && assembly.contains("ds_bpermute"));
}

#[test]
fn gfx1030_has_32_lanes() {
    let assembly = assert_links("gfx1030", 32);
    assert!(!assembly.contains("v_mbcnt_hi") && assembly.contains("ds_bpermute"));
}

#[test]
fn gfx1030_with_64_lanes_shuffles_across_both_halves() {
    let assembly = assert_links("gfx1030", 64);
    assert!(assembly.contains("v_mbcnt_hi") && assembly.contains("v_readlane"));
    assert!(!assembly.contains("ds_bpermute"));
}

#[test]
fn a_function_that_the_target_omits_is_named() {
    for target in ["gfx90a", "gfx1030"] {
        let incomplete = library(build(AMDGCN, target).define("rt_ticks", "something_else"));
        let link = |text| build(text, target).source(incomplete.clone()).executable();

        let Err(Error::Build(error)) = link(COMPACT) else {
            panic!("compact calls rt_ticks, so it should not link");
        };
        assert_eq!(error.stage(), Stage::Link);
        let message = error.to_string();
        assert!(message.contains("rt_ticks"), "{message}");
        assert!(!message.contains("rt_shuffle"), "{message}");

        link(REDUCE).expect("sum does not call rt_ticks");
    }
}
