//! What a wave starts with, and the trace of what it then does.

use amdgpu_code_object::CodeObject;
use comgr::{Build, Source};

use crate::support::{Program, gpus, grid, in_own_process, name, submit};

/// Stores its third argument, which is in s4 if the last three words are preloaded.
const ASSEMBLY: &str = r#"
    .text
    .globl store
    .p2align 8
    .type store,@function
store:
    s_endpgm
    .p2align 8
    v_mov_b32 v1, s4
    global_store_dword v0, v1, s[2:3]
    s_endpgm

    .rodata
    .p2align 6
    .amdhsa_kernel store
        .amdhsa_user_sgpr_kernarg_segment_ptr 1
        .amdhsa_system_sgpr_workgroup_id_x 0
        .amdhsa_next_free_vgpr 4
        .amdhsa_next_free_sgpr 8
        .amdhsa_accum_offset 4
    .end_amdhsa_kernel

    .amdgpu_metadata
amdhsa.version: [1, 1]
amdhsa.kernels:
  - { .name: store, .symbol: store.kd, .kernarg_segment_size: 20, .kernarg_segment_align: 8,
      .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .wavefront_size: 64,
      .sgpr_count: 8, .vgpr_count: 4, .max_flat_workgroup_size: 64,
      .args: [{ .offset: 0, .size: 8, .value_kind: by_value },
              { .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global },
              { .offset: 16, .size: 4, .value_kind: by_value }] }
    .end_amdgpu_metadata
"#;

fn store_a_preloaded_argument() {
    let gpu = gpus().find(|gpu| name(*gpu) == "gfx90a").unwrap();
    let build = Build::new(Source::assembly("store.s", ASSEMBLY)).target(gpu.target().unwrap());
    let mut code = build.executable().unwrap().into_bytes();
    // By hand, since an older assembler has no directive for it: three words, after the first two.
    let descriptor = CodeObject::parse(&code)
        .unwrap()
        .descriptor("store")
        .unwrap()
        .unwrap();
    let at = code
        .windows(64)
        .position(|it| it == descriptor.as_bytes())
        .unwrap();
    code[at + 58..][..2].copy_from_slice(&(3u16 | 2 << 7).to_le_bytes());
    // They count among the user SGPRs.
    code[at + 52] += 3 << 1;

    let (program, mut word) = (Program::load(gpu, 64, &code), gpu.zeroed::<u32>(1).unwrap());
    let kernel = program.kernel("store");
    let launch = program.queue.launch(&kernel).grid(grid(1, 1));
    submit(launch.arg(0u64).arg(&mut word).arg(42u32)).unwrap();
    assert_eq!(word.to_vec().unwrap(), [42]);
}

#[test]
fn arguments_are_preloaded_and_the_code_that_would_load_them_is_skipped() {
    store_a_preloaded_argument();
}

#[test]
fn a_trace_shows_each_instruction_with_its_registers_and_accesses() {
    let test = "start::a_trace_shows_each_instruction_with_its_registers_and_accesses";
    let variables = [("KFD_SIM_TRACE", "store")];
    let Some(trace) = in_own_process(test, "", &variables, store_a_preloaded_argument) else {
        return;
    };
    for text in [
        "group [0, 0, 0] wave 0: v_mov_b32_e32 v1, s4; from s4=0x2a; to v1=0x2a\n",
        "s[2:3]; by v0=0x0 s2=0x",
        "; from v1=0x2a; a 4-byte write of global memory in 1 lanes, first at 0x",
        "wave 0: s_endpgm\n",
    ] {
        assert!(trace.contains(text), "no {text:?} in:\n{trace}");
    }
}
