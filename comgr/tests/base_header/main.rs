//! Our OpenCL base header on the real Comgr: what it declares compiles cleanly, and links.

use comgr::code_object::CodeObject;
use comgr::{Build, Source};

fn build(text: &str, standard: &str, target: &str) -> Build {
    Build::new(Source::opencl("builtins.cl", text))
        .standard(standard)
        .options(["-Wall", "-Wextra"])
        .target(target.parse().unwrap())
}

/// Builds `builtins.cl`, and checks that `last_kernel` was not left out by the preprocessor.
fn assert_links(standard: &str, target: &str, options: &[&str], last_kernel: &str) {
    let build = build(include_str!("builtins.cl"), standard, target);
    let built = build.options(options.iter().copied()).executable().unwrap();
    assert!(built.diagnostics().is_empty(), "{}", built.log());
    let object = CodeObject::parse(built.bytes()).unwrap();
    assert!(object.metadata().unwrap().kernel(last_kernel).is_some());
}

#[test]
fn built_ins_of_1_2_and_every_media_operation_link() {
    assert_links("CL1.2", "gfx1030", &["-DEVERY_WIDTH"], "media16");
}

#[test]
fn built_ins_of_2_0_link() {
    assert_links("CL2.0", "gfx900", &[], "enqueue");
}

#[test]
fn built_ins_of_3_0_link() {
    assert_links("CL3.0", "gfx1030", &[], "enqueue");
}

#[test]
fn opencl_3_0_announces_the_features_that_link() {
    let features = "generic_address_space program_scope_global_variables images read_write_images \
                    pipes device_enqueue subgroups work_group_collective_functions fp64 int64 \
                    atomic_order_acq_rel atomic_order_seq_cst atomic_scope_device \
                    atomic_scope_all_devices";
    let check = |name| format!("_Static_assert(__opencl_c_{name} == 1, \"{name}\");\n");
    let source: String = features.split(' ').map(check).collect();
    build(&source, "CL3.0", "gfx900").bitcode().unwrap();
}

#[test]
fn a_1_2_program_may_use_the_names_that_2_0_takes() {
    let source = "typedef int memory_order, memory_scope, ndrange_t;
                  enum { CL_COMPLETE, CLK_SUCCESS, MAX_WORK_DIM, memory_order_relaxed };";
    build(source, "CL1.2", "gfx900").bitcode().unwrap();
    let error = build(source, "CL2.0", "gfx900").bitcode().unwrap_err();
    assert!(error.to_string().contains("redefinition"), "{error}");
}

#[test]
fn bytealign_shifts_by_whole_bytes() {
    // On gfx10, LLVM 21 gets the header's own version, whose result the optimiser can work out.
    let source =
        "kernel void k(global uint *out) { *out = amd_bytealign(0x11223344u, 0x55667788u, 5u); }";
    let built = build(source, "CL1.2", "gfx1030").assembly().unwrap();
    let assembly = built.text();
    assert!(
        assembly.contains("v_alignbyte_b32") || assembly.contains("0x44556677"),
        "{assembly}"
    );
}
