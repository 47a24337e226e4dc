//! Single instructions, against values worked out from AMD's manuals.

use std::array;

use crate::snippets::Snippets;
use crate::support::{gpus, name};

/// The GPUs that have it, its assembly, v0 to v3 of a lane before, and v0 and v1 afterwards.
type Case = (
    &'static str,
    &'static str,
    fn(u32) -> [u32; 4],
    fn(u32) -> [u32; 2],
);

const ALL: &str = "gfx1030 gfx1100 gfx1151 gfx1201 gfx90a gfx942 gfx950";
const HALVES: &str = "gfx1100 gfx1151 gfx1201";
const ONE: u32 = 0x3f80_0000;
const TWO: u32 = 0x4000_0000;
const SIGN: u32 = 1 << 31;
/// 2 to the power of -30.
const TINY: u32 = 0x3080_0000;

fn check(cases: &[Case]) {
    for gpu in gpus() {
        let cases: Vec<_> = cases
            .iter()
            .filter(|it| it.0.contains(&name(gpu)))
            .collect();
        if cases.is_empty() {
            continue;
        }
        let lanes = if gpu.target().unwrap().has_wave32() {
            32
        } else {
            64
        };
        let snippets = Snippets::new(gpu, lanes, cases.iter().map(|case| case.1));
        for (index, (_, text, before, after)) in cases.into_iter().enumerate() {
            let registers = array::from_fn(|lane| array::from_fn(|it| before(lane as u32)[it % 4]));
            for (lane, found) in (0..).zip(snippets.run(index, &registers)) {
                let (found, expected) = (&found[..2], after(lane));
                let place = format!("lane {lane} on {}", snippets.0);
                assert!(
                    found == expected,
                    "{text} gives {found:x?}, not {expected:x?}, in {place}"
                );
            }
        }
    }
}

#[rustfmt::skip]
#[test]
fn floats_round_and_convert_as_the_mode_and_the_format_say() {
    check(&[
        // Up, down and toward zero. The first two bits of the mode are for single precision.
        (ALL, "s_setreg_imm32_b32 hwreg(1, 0, 4), 1; v_add_f32 v0, v2, v3; v_sub_f32 v1, -v2, v3",
            |_| [0, 0, ONE, TINY], |_| [ONE + 1, SIGN | ONE]),
        (ALL, "s_setreg_imm32_b32 hwreg(1, 0, 4), 2; v_fma_f32 v0, v2, v2, -v3; v_sub_f32 v1, v2, v2",
            |_| [0, 0, ONE, TINY], |_| [ONE - 1, SIGN]),
        (ALL, "s_setreg_imm32_b32 hwreg(1, 0, 4), 3; v_mul_f32 v0, 2.0, v2; v_cvt_f32_u32 v1, v3",
            |_| [0, 0, 0x7f00_0000, u32::MAX], |_| [0x7f7f_ffff, 0x4f7f_ffff]),
        (ALL, "s_setreg_imm32_b32 hwreg(1, 0, 4), 4; v_add_f64 v[0:1], v[2:3], 1.0",
            |_| [0, 0, 1, 0], |_| [1, 0x3ff0_0000]),
        (ALL, "s_setreg_imm32_b32 hwreg(1, 0, 4), 4; v_add_f32 v1, v2, v3; v_pk_add_f16 v0, v0, v2",
            |_| [0x0001_0001, 0, ONE, TINY], |_| [0x3f81_0001, ONE]),
        // With FP16_OVFL, only an infinity stays infinite.
        (ALL, "s_setreg_imm32_b32 hwreg(1, 23, 1), 1; v_pk_add_f16 v0, v2, v2",
            |_| [0, 0, 0x7c00_7bff, 0], |_| [0x7c00_7bff, 0]),

        // 1.5 * 2 + 3 * -1, plus 4.
        ("gfx1100 gfx1151 gfx1201 gfx950", "v_dot2_f32_bf16 v0, v2, v3, 4.0",
            |_| [0, 0, 0x4040_3fc0, 0xbf80_4000], |_| [0x4080_0000, 0]),
        // Ties go to even.
        ("gfx950", "v_cvt_pk_bf16_f32 v0, v2, v3; v_cvt_pk_f16_f32 v1, v2, v3",
            |_| [0, 0, 0x3f80_8000, 0x3f81_8000], |_| [0x3f82_3f80, 0x3c0c_3c04]),

        // 1 and -448, which is past gfx942's largest.
        ("gfx942", "v_cvt_pk_fp8_f32 v0, v2, v3 op_sel:[0,0,1]; v_cvt_pk_bf8_f32 v1, v2, v3",
            |_| [7, 7 << 16, ONE, 0xc3e0_0000], |_| [0x8040_0007, 0x0007_e340]),
        ("gfx950 gfx1201", "v_cvt_pk_fp8_f32 v0, v2, v3 op_sel:[0,0,1]; v_cvt_pk_bf8_f32 v1, v2, v3",
            |_| [7, 7 << 16, ONE, 0xc3e0_0000], |_| [0xfe38_0007, 0x0007_df3c]),
        ("gfx942", "s_setreg_imm32_b32 hwreg(1, 23, 1), 1; v_cvt_pk_fp8_f32 v0, v2, v3",
            |_| [0, 0, SIGN | TINY, 0xc3e0_0000], |_| [0xff00, 0]),
        // 2 to the power of -10, which is a denormal, and 240.
        ("gfx942", "v_cvt_f32_fp8_sdwa v0, v2 src0_sel:BYTE_1; v_cvt_f32_fp8 v1, v2",
            |_| [0, 0, 0x017f, 0], |_| [0x3a80_0000, 0x4370_0000]),
        ("gfx1201", "v_cvt_f32_fp8_e64 v0, v2 byte_sel:1; v_cvt_f32_bf8_e64 v1, v2 byte_sel:2",
            |_| [0, 0, 0x007c_0100, 0], |_| [0x3b00_0000, 0x7f80_0000]),
        ("gfx950 gfx1201", "v_cvt_pk_f32_fp8 v[0:1], v2", |_| [0, 0, 0xc038, 0], |_| [ONE, SIGN | TWO]),
        // A quarter of the way from 1 to 1.125 rounds up for a quarter of the random numbers.
        ("gfx942", "v_cvt_sr_fp8_f32 v0, v2, v3",
            |lane| [0, 0, 0x3f84_0000, lane << 26], |lane| [0x40 + lane / 48, 0]),
        ("gfx950", "v_cvt_scalef32_pk_fp4_f32 v0, v2, v3, 2.0 op_sel:[0,0,1,0]; v_cvt_scalef32_f32_fp8 v1, v1, 4.0",
            |_| [7, 0x38, 0x40c0_0000, 0xc300_0000], |_| [0xf507, 0x4080_0000]),
    ]);
}

#[rustfmt::skip]
#[test]
fn code_from_a_newer_llvm_and_its_register_halves_are_understood() {
    // As bits, since the installed LLVM may not assemble them. Unused sources are the constant 0.
    const BEFORE: [u32; 4] = [0x1111_2222, 0x3333_4444, 0x4000_3c00, TWO];
    check(&[
        // v_add_f32_e64 v0, v3, v3; v_mov_b32_e64 v1, 0
        ("gfx1030", ".long 0xd5030000, 0x02020703, 0xd5810001, 0x02010080", |_| BEFORE, |_| [0x4080_0000, 0]),
        (HALVES, ".long 0xd5030000, 0x02020703, 0xd5810001, 0x02010080", |_| BEFORE, |_| [0x4080_0000, 0]),
        // v_mov_b16_e32 v0.h, v2.l; v_mov_b16_e64 v1.l, v2.h
        (HALVES, ".long 0x7f003902, 0xd59c0801, 0x02010102", |_| BEFORE, |_| [0x3c00_2222, 0x3333_4000]),
        // v_cvt_f16_f32_e32 v0.h, v3; v_cvt_f32_f16_e32 v1, v2.h
        (HALVES, ".long 0x7f001503, 0x7e021782", |_| BEFORE, |_| [0x4000_2222, TWO]),
        // v_add_f16_e32 v0.l, v2.l, v2.h; v_or_b16 v1.h, v0.h, v1.l
        (HALVES, ".long 0x64010502, 0xd7634801, 0x02020300", |_| BEFORE, |_| [0x1111_4200, 0x5555_4444]),
        // v_cmp_lt_f16_e32 vcc_lo, v2.l, v2.h; v_cndmask_b16 v0.h, v1.l, v1.h, vcc_lo
        (HALVES, ".long 0x7c030502, 0xd65d5000, 0x01aa0301", |_| BEFORE, |_| [0x3333_2222, 0x3333_4444]),
        // v_swap_b16 v0.h, v1.l
        (HALVES, ".long 0x7f00cd01", |_| BEFORE, |_| [0x4444_2222, 0x3333_1111]),
    ]);
}

/// Makes s[20:23] a buffer of the first 70 words of memory.
macro_rules! with_buffer {
    ($text:literal) => {
        concat!(
            "s_mov_b64 s[20:21], s[16:17]; s_mov_b32 s22, 280; s_mov_b32 s23, 0x31027000;",
            $text
        )
    };
}

#[rustfmt::skip]
#[test]
fn loads_reach_lds_and_sgprs_and_give_zeros_past_a_buffer() {
    check(&[
        (ALL, with_buffer!("s_buffer_load_dwordx4 s[24:27], s[20:23], 0x110; s_waitcnt lgkmcnt(0); v_mov_b32 v0, s25; v_mov_b32 v1, s26"),
            |_| [7; 4], |_| [69, 0]),
        ("gfx1030 gfx1100 gfx90a gfx942 gfx950", with_buffer!("buffer_load_dwordx2 v[0:1], v0, s[20:23], 0 offen offset:12; s_waitcnt vmcnt(0)"),
            |lane| [12 * lane; 4], |lane| [3 * lane + 3, 3 * lane + 4].map(|it| if it < 70 { it } else { 0 })),
        // Each lane's word goes to M0, plus the offset, plus four times the lane.
        ("gfx1030 gfx90a gfx942 gfx950", with_buffer!("s_mov_b32 m0, 32; buffer_load_dword v2, s[20:23], 0 offen offset:8 lds; s_waitcnt vmcnt(0); ds_read_b32 v0, v3 offset:40; s_waitcnt lgkmcnt(0)"),
            |lane| [7, 7, 12 * lane, 4 * lane], |lane| [if lane < 23 { 3 * lane + 2 } else { 0 }, 7]),
        ("gfx942 gfx950", "s_mov_b32 m0, 0; global_load_lds_ushort v2, s[16:17]; s_waitcnt vmcnt(0); ds_read_b32 v0, v3; s_waitcnt lgkmcnt(0)",
            |lane| [7, 7, 8 * lane, 4 * lane], |lane| [2 * lane, 7]),
        // Of 16 lanes, each four load a row, and each one gets a column. Odd columns are 0 here.
        ("gfx950", "s_mov_b32 m0, 0; global_load_lds_dwordx4 v2, s[16:17]; s_waitcnt vmcnt(0); ds_read_b64_tr_b16 v[0:1], v3; s_waitcnt lgkmcnt(0)",
            |lane| [7, 7, 16 * lane, 8 * lane], |lane| {
                let at = |row: u32| (lane / 16 * 32 + row * 8 + lane % 16 / 2) * (1 - lane % 2);
                [at(0) | at(1) << 16, at(2) | at(3) << 16]
            }),
        // Of 8 lanes, each loads a row and gets a column.
        ("gfx1201", "global_load_tr_b64 v[0:1], v2, s[16:17]; s_wait_loadcnt 0",
            |lane| [7, 7, 8 * lane, 0], |lane| [0, 4].map(|row| {
                let byte = |row: u32| (lane / 8 * 16 + 2 * row + lane % 8 / 4) * u32::from(lane % 4 == 0);
                (0..4).map(|it| byte(row + it) << (8 * it)).sum()
            })),
        ("gfx950", "v_permlane32_swap_b32 v0, v1",
            |lane| [lane, 100 + lane, 0, 0], |lane| if lane < 32 { [lane, lane + 32] } else { [lane + 68, lane + 100] }),
        ("gfx950", "v_bitop3_b32 v0, v1, v2, v3 bitop3:0x6c", |_| [0, 0xf0, 0xcc, 0xaa], |_| [0x6c, 0xf0]),
        // Two additions that make one of 64 bits, with the carry out of each half.
        ("gfx1030 gfx1100 gfx1151 gfx1201", "v_add_co_u32 v2, vcc_lo, -1, v2; v_add_co_ci_u32 v3, vcc_lo, -1, v3, vcc_lo; v_mov_b32 v0, v3; v_cndmask_b32 v1, 0, 1, vcc_lo",
            |lane| [0, 0, lane % 2, lane / 2], |lane| [(lane / 2 + lane % 2).wrapping_sub(1), (lane > 0).into()]),
        ("gfx1030 gfx1100 gfx1151 gfx1201", "v_add_co_u32 v0, s20, v2, v0; v_add_co_ci_u32 v1, null, v1, v3, s20; v_cndmask_b32 v0, 0, 1, s20",
            |lane| [!3, 7, lane, 1], |lane| [(lane > 3).into(), 8 + u32::from(lane > 3)]),
        // The second half of a wave64 still sees the SGPR that the first half's carries replace.
        ("gfx90a gfx942 gfx950", "s_mov_b32 s20, -1; v_add_co_u32 v0, s[20:21], s20, v0; v_mov_b32 v1, s21",
            |_| [5; 4], |_| [4, u32::MAX]),
    ]);
}

#[rustfmt::skip]
#[test]
fn loads_give_the_zeros_that_rocblas_counts_on() {
    const HALF_LOADS: &str = "global_load_short_d16 v0, v2, s[16:17]; global_load_short_d16_hi v1, v2, s[16:17]; s_waitcnt vmcnt(0)";
    check(&[
        ("gfx1030", HALF_LOADS, |lane| [!0, !0, 4 * lane, 0], |lane| [0xffff_0000 | lane, lane << 16 | 0xffff]),
        ("gfx90a gfx942 gfx950", HALF_LOADS, |lane| [!0, !0, 4 * lane, 0], |lane| [lane, lane << 16]),
        ("gfx1030 gfx1100 gfx90a gfx942 gfx950", with_buffer!("s_mov_b32 s24, 200; buffer_load_dword v0, v0, s[20:23], s24 offen; s_waitcnt vmcnt(0)"),
            |lane| [4 * lane, 7, 0, 0], |lane| [if lane < 20 { 50 + lane } else { 0 }, 7]),
        ("gfx1030 gfx1100 gfx90a gfx942 gfx950", "ds_write_b64 v2, v[0:1]; ds_read_b64 v[0:1], v2; s_waitcnt lgkmcnt(0)",
            |lane| [7, 7, 8 * lane + lane % 2 * 0xf0_0000, 0], |lane| [7 - lane % 2 * 7; 2]),
    ]);
}
