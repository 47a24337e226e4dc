//! Matrix instructions against a product on the host. The layouts are those of AMD's matrix
//! instruction calculator, read from the register to the element, where the emulator goes the other way.

use half::{bf16, f16};

use crate::snippets::{Registers, Snippets};
use crate::support::{gpus, name};

/// The GPUs that have it, the mnemonic, `[m, k, blocks]`, the types of A, B and C, and modifiers.
type Case = (
    &'static str,
    &'static str,
    [usize; 3],
    [&'static str; 3],
    &'static str,
);

const WMMA: &str = "gfx1100 gfx1151 gfx1201";
const MI300: &str = "gfx942 gfx950";

#[rustfmt::skip]
const CASES: &[Case] = &[
    (WMMA, "v_wmma_f32_16x16x16_f16", [16, 16, 1], ["f16", "f16", "f32"], ""),
    (WMMA, "v_wmma_f32_16x16x16_bf16", [16, 16, 1], ["bf16", "bf16", "f32"], ""),
    (WMMA, "v_wmma_f16_16x16x16_f16", [16, 16, 1], ["f16", "f16", "f16"], ""),
    ("gfx1100", "v_wmma_bf16_16x16x16_bf16", [16, 16, 1], ["bf16", "bf16", "bf16"], "op_sel:[0,0,1]"),
    (WMMA, "v_wmma_i32_16x16x16_iu8", [16, 16, 1], ["i8", "u8", "i32"], "neg_lo:[1,0,0]"),
    ("gfx1100", "v_wmma_i32_16x16x16_iu8", [16, 16, 1], ["i8", "i8", "i32"], "neg_lo:[1,1,1]"),
    (WMMA, "v_wmma_i32_16x16x16_iu4", [16, 16, 1], ["u4", "i4", "i32"], "neg_lo:[0,1,0]"),
    ("gfx1201", "v_wmma_f32_16x16x16_fp8_bf8", [16, 16, 1], ["fp8", "bf8", "f32"], ""),
    ("gfx90a", "v_mfma_f32_32x32x8f16", [32, 8, 1], ["f16", "f16", "f32"], ""),
    ("gfx90a", "v_mfma_f32_16x16x16bf16_1k", [16, 16, 1], ["bf16", "bf16", "f32"], ""),
    ("gfx90a", "v_mfma_f32_32x32x1f32", [32, 1, 2], ["f32", "f32", "f32"], ""),
    ("gfx90a", "v_mfma_f32_16x16x4f16", [16, 4, 4], ["f16", "f16", "f32"], "cbsz:1 abid:1 blgp:3"),
    ("gfx90a", "v_mfma_i32_4x4x4i8", [4, 4, 16], ["i8", "i8", "i32"], ""),
    ("gfx90a", "v_mfma_f64_16x16x4f64", [16, 4, 1], ["f64", "f64", "f64"], ""),
    ("gfx90a", "v_mfma_f64_4x4x4f64", [4, 4, 4], ["f64", "f64", "f64"], ""),
    (MI300, "v_mfma_f32_16x16x4_f32", [16, 4, 1], ["f32", "f32", "f32"], ""),
    (MI300, "v_mfma_f32_4x4x4_16b_bf16", [4, 4, 16], ["bf16", "bf16", "f32"], ""),
    (MI300, "v_mfma_i32_32x32x16_i8", [32, 16, 1], ["i8", "i8", "i32"], ""),
    ("gfx942", "v_mfma_f32_16x16x8_xf32", [16, 8, 1], ["f32", "f32", "f32"], ""),
    ("gfx942", "v_mfma_f32_16x16x32_bf8_fp8", [16, 32, 1], ["bf8z", "fp8z", "f32"], ""),
    ("gfx950", "v_mfma_f32_32x32x16_f16", [32, 16, 1], ["f16", "f16", "f32"], ""),
    ("gfx950", "v_mfma_f32_16x16x128_f8f6f4", [16, 128, 1], ["fp8", "fp4", "f32"], "blgp:4"),
    ("gfx950", "v_mfma_f32_32x32x64_f8f6f4", [32, 64, 1], ["fp6", "bf8", "f32"], "cbsz:2 blgp:1"),
];

/// The first registers of A, B and C. The result replaces C.
const FIRST: [usize; 3] = [0, 8, 32];

fn bits(format: &str) -> usize {
    format.trim_matches(char::is_alphabetic).parse().unwrap()
}

fn encode(format: &str, value: i32) -> u64 {
    // The codes of 0, 1, 2 and 3.
    let small = |codes: [u64; 4]| {
        codes[value.unsigned_abs() as usize] | u64::from(value < 0) << (bits(format) - 1)
    };
    match format {
        "f64" => f64::from(value).to_bits(),
        "f32" => (value as f32).to_bits().into(),
        "f16" => f16::from_f32(value as f32).to_bits().into(),
        "bf16" => bf16::from_f32(value as f32).to_bits().into(),
        "fp8" => small([0, 0x38, 0x40, 0x44]),
        "bf8" => small([0, 0x3c, 0x40, 0x42]),
        "fp8z" => small([0, 0x40, 0x48, 0x4c]),
        "bf8z" => small([0, 0x40, 0x44, 0x46]),
        "fp6" => small([0, 0x08, 0x10, 0x14]),
        "fp4" => small([0, 2, 4, 5]),
        _ => value as u64,
    }
}

struct Layout {
    generation: u32,
    lanes: usize,
    case: &'static Case,
}

impl Layout {
    /// How many elements of A, B or C a lane has, and how many bits apart.
    fn elements(&self, matrix: usize) -> (usize, usize) {
        let ([m, k, blocks], bits) = (self.case.2, bits(self.case.3[matrix]));
        match (matrix, self.generation) {
            (2, 11) => (m * m / self.lanes, 32),
            (2, _) => (m * m * blocks / self.lanes, bits),
            (_, 11) => (k, bits),
            _ => ((m * k * blocks / self.lanes).max(32 / bits), bits),
        }
    }

    fn text(&self) -> String {
        let [a, b, c] = [0, 1, 2].map(|matrix| {
            let (count, stride) = self.elements(matrix);
            format!(
                "v[{}:{}]",
                FIRST[matrix],
                FIRST[matrix] + count * stride / 32 - 1
            )
        });
        format!("{} {c}, {a}, {b}, {c} {}", self.case.1, self.case.4)
    }

    /// The block, the row of A or column of B, and `k`.
    fn factor(&self, matrix: usize, lane: usize, element: usize) -> [usize; 3] {
        let ([m, _, blocks], (count, bits)) = (self.case.2, self.elements(matrix));
        let group = lane / (m * blocks);
        let k = match (self.generation, self.lanes, bits) {
            (11, ..) => element,
            (12, 32, 16) => 8 * (element / 4) + 4 * group + element % 4,
            (12, 64, 8) => 8 * (group % 2) + 4 * (group / 2) + element,
            (9, _, 8) if count == 32 => 1024 / m * (element / 16) + 16 * group + element % 16,
            _ => count * group + element,
        };
        [lane / m % blocks, lane % m, k]
    }

    /// The block, row and column.
    fn result(&self, lane: usize, element: usize) -> [usize; 3] {
        let (m, group) = (self.case.2[0], lane / 16);
        let (block, row) = match (self.generation, self.lanes, m, self.case.3[2]) {
            (11, ..) => (0, self.lanes / 16 * element + group),
            (12, 32, ..) => (0, 8 * group + element),
            (12, ..) => (0, 8 * (group % 2) + 4 * (group / 2) + element),
            (.., 16, "f64") => (0, 4 * element + group),
            (.., "f64") => (lane / 4 % 4, group),
            (.., 32, _) => (
                element / 16,
                8 * (element / 4 % 4) + 4 * (lane / 32) + element % 4,
            ),
            (.., 16, _) => (element / 4, 4 * group + element % 4),
            _ => (lane / 4, element),
        };
        [block, row, lane % m]
    }

    fn fill(&self, registers: &mut Registers, matrix: usize, value: impl Fn(usize, usize) -> i32) {
        let (format, (count, stride)) = (self.case.3[matrix], self.elements(matrix));
        let start =
            32 * FIRST[matrix] + 16 * usize::from(matrix == 2 && self.case.4.contains("op_sel"));
        for (lane, element) in (0..self.lanes).flat_map(|lane| (0..count).map(move |it| (lane, it)))
        {
            let code = encode(format, value(lane, element));
            for (bit, at) in (start + element * stride..).take(bits(format)).enumerate() {
                let word = &mut registers[lane][at / 32];
                *word = *word & !(1 << (at % 32)) | ((code >> bit & 1) as u32) << (at % 32);
            }
        }
    }

    /// The registers before and after. The elements are small integers, so every sum is exact.
    fn example(&self) -> (Registers, Registers) {
        let value = |matrix: usize, [block, index, k]: [usize; 3]| {
            let seed = ((matrix * 16 + block) * 32 + index) * 128 + k;
            let value = fastrand::Rng::with_seed(seed as u64).i32(-3..=3);
            if self.case.3[matrix].starts_with('u') {
                value + 12
            } else {
                value
            }
        };
        let mut before = [[0xdead_beef; 64]; 64];
        for matrix in [0, 1] {
            self.fill(&mut before, matrix, |lane, it| {
                value(matrix, self.factor(matrix, lane, it))
            });
        }
        self.fill(&mut before, 2, |lane, it| value(2, self.result(lane, it)));
        let mut after = before;
        self.fill(&mut after, 2, |lane, element| {
            let [block, row, column] = self.result(lane, element);
            // Each pair of blocks shares its second's A, and B is rotated by one block.
            let [a, b] = if self.case.4.contains("abid") {
                [block | 1, (block + 1) % 4]
            } else {
                [block; 2]
            };
            let products =
                (0..self.case.2[1]).map(|k| value(0, [a, row, k]) * value(1, [b, column, k]));
            products.sum::<i32>() + value(2, [block, row, column])
        });
        (before, after)
    }
}

#[test]
fn each_lane_and_register_holds_the_element_that_amd_describes() {
    for gpu in gpus() {
        let generation = gpu.target().unwrap().generation().unwrap();
        for lanes in [32, 64]
            .into_iter()
            .filter(|it| *it == 64 || generation > 9)
        {
            let cases = CASES.iter().filter(|case| case.0.contains(&name(gpu)));
            let layouts: Vec<_> = cases
                .map(|case| Layout {
                    generation,
                    lanes,
                    case,
                })
                .collect();
            if layouts.is_empty() {
                continue;
            }
            let snippets = Snippets::new(gpu, lanes, layouts.iter().map(Layout::text));
            for (index, layout) in layouts.iter().enumerate() {
                let (before, after) = layout.example();
                for (lane, found) in snippets.run(index, &before).into_iter().enumerate() {
                    assert_eq!(
                        found,
                        after[lane],
                        "{} in lane {lane} on {}",
                        layout.text(),
                        snippets.0
                    );
                }
            }
        }
    }
}

#[test]
fn accumulation_registers_take_a_product_and_a_constant() {
    let gpu = gpus().find(|gpu| name(*gpu) == "gfx90a").unwrap();
    let text = "v_mfma_f32_16x16x4f32 a[0:3], v0, v1, 0.5; s_nop 15; v_accvgpr_read_b32 v2, a3";
    let registers = Snippets::new(gpu, 64, [text].iter()).run(0, &[[3f32.to_bits(); 64]; 64]);
    assert!(registers.iter().all(|lane| f32::from_bits(lane[2]) == 36.5));
}
