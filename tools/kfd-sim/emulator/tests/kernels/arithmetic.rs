//! Expressions against the same in Rust, bit for bit, on edge cases and random bits.

use std::fmt::Write;

use half::f16;

use crate::support::{grid, programs};

/// An OpenCL expression of `a`, `b` and `c`, and its value in Rust.
type Case<T> = (&'static str, fn(T, T, T) -> T);

trait Number: bytemuck::Pod + std::fmt::Debug + PartialEq {
    const OPENCL: &str;
    fn edges() -> Vec<Self>;
    fn is_same(self, other: Self) -> bool;
}

macro_rules! numbers {
    (floats: $($float:ty = $float_name:literal),*; integers: $($integer:ty = $name:literal),*) => {
        $(impl Number for $float {
            const OPENCL: &str = $float_name;

            fn edges() -> Vec<Self> {
                let least = Self::MIN_POSITIVE;
                let limits = [least, Self::MAX, Self::INFINITY, Self::NAN];
                let small = [0, 1, 3, least.to_bits() - 1].map(Self::from_bits);
                let positive = [limits, small, [1u8, 2, 3, 6].map(Self::from)].concat();
                positive.into_iter().flat_map(|it| [it, -it]).collect()
            }

            fn is_same(self, other: Self) -> bool {
                self.to_bits() == other.to_bits() || self.is_nan() && other.is_nan()
            }
        })*
        $(impl Number for $integer {
            const OPENCL: &str = $name;

            fn edges() -> Vec<Self> {
                let positive = [0, 1, 2, 15, 31, 32, 63, 64, 255, Self::MAX / 2, Self::MAX];
                positive.into_iter().flat_map(|it| [it, !it]).collect()
            }

            fn is_same(self, other: Self) -> bool {
                self == other
            }
        })*
    };
}

numbers! {
    floats: f16 = "half", f32 = "float", f64 = "double";
    integers: i16 = "short", u16 = "ushort", i32 = "int", u32 = "uint", i64 = "long", u64 = "ulong"
}

/// Every pair of edge cases, then random bits. Each row is `a`, `b`, `c`.
fn inputs<T: Number>() -> Vec<[T; 3]> {
    let (edges, mut random) = (T::edges(), fastrand::Rng::with_seed(1));
    let pairs = edges.iter().flat_map(|a| edges.iter().map(move |b| (a, b)));
    let mut rows: Vec<_> = pairs
        .map(|(a, b)| [*a, *b, edges[random.usize(..edges.len())]])
        .collect();
    let first_random = rows.len();
    rows.resize(4096, [T::zeroed(); 3]);
    random.fill(bytemuck::cast_slice_mut(&mut rows[first_random..]));
    rows
}

/// Runs each case three ways: a row for each lane, two for each lane, which packs what can be
/// packed, and one for each wave, which uses the scalar ALU where it can.
fn check<T: Number>(options: &[&str], cases: &[Case<T>]) {
    let rows = inputs::<T>();
    let (name, count) = (T::OPENCL, rows.len());
    let mut source = String::from("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
    source += "#pragma OPENCL FP_CONTRACT OFF\n";
    for (kernel, width, index) in [
        ("lane", 1, "global"),
        ("pair", 2, "global"),
        ("wave", 1, "group"),
    ] {
        let vector = if width == 2 { "2" } else { "" };
        source += &format!(
            "#define T {name}{vector}
            kernel void {kernel}(global T *data) {{
                global T *row = data + get_{index}_id(0);
                T a = row[0], b = row[{count} / {width}], c = row[2 * {count} / {width}];\n"
        );
        for (column, (expression, _)) in (3..).zip(cases) {
            writeln!(source, "row[{column} * {count} / {width}] = {expression};").unwrap();
        }
        source += "}\n#undef T\n";
    }

    let columns = (0..3).flat_map(|column| rows.iter().map(move |row| row[column]));
    let mut data: Vec<T> = columns.collect();
    data.resize((3 + cases.len()) * count, T::zeroed());
    for program in programs(&source, options) {
        for (kernel, items, group, checked) in [
            ("lane", count, 64, count),
            ("pair", count / 2, 64, count),
            ("wave", 768, 1, 768),
        ] {
            let results = program.run(kernel, grid(items, group), &data);
            for ((expression, formula), found) in cases.iter().zip(results.chunks(count).skip(3)) {
                for (&[a, b, c], &found) in rows.iter().zip(found).take(checked) {
                    let expected = formula(a, b, c);
                    assert!(
                        found.is_same(expected),
                        "{expression} of {a:?}, {b:?}, {c:?} is {expected:?}, not {found:?} \
                         ({kernel} on {program})"
                    );
                }
            }
        }
    }
}

macro_rules! float_cases {
    () => {
        [
            ("a / b", |a, b, _| a / b),
            ("a - fabs(b)", |a, b, _| a - b.abs()),
            ("-a * b + c", |a, b, c| -a * b + c),
            ("fma(a, -b, c)", |a, b, c| a.mul_add(-b, c)),
            ("rint(a)", |a, _, _| a.round_ties_even()),
            ("floor(a) + trunc(b)", |a, b, _| a.floor() + b.trunc()),
            ("a < b ? c : -a", |a, b, c| if a < b { c } else { -a }),
            (
                "isnormal(a) ? b : c",
                |a, b, c| if a.is_normal() { b } else { c },
            ),
            ("sqrt(a)", |a, _, _| a.sqrt()),
        ]
    };
}

#[test]
fn single_precision_is_ieee() {
    check::<f32>(&["-cl-fp32-correctly-rounded-divide-sqrt"], &float_cases!());
}

#[test]
fn double_precision_is_ieee() {
    check::<f64>(&[], &float_cases!());
}

#[test]
fn half_precision_is_ieee() {
    fn in_double(formula: fn(f64, f64, f64) -> f64, row: [f16; 3]) -> f16 {
        let [a, b, c] = row.map(f64::from);
        // `from_f64` ignores the low bits, so they first go into one that it does not ignore.
        let bits = formula(a, b, c).to_bits();
        f16::from_f64_const(f64::from_bits(bits | u64::from(bits as u32 != 0) << 32))
    }
    check::<f16>(
        &[],
        &[
            ("a + b", |a, b, _| a + b),
            ("-a * b - c", |a, b, c| -a * b - c),
            ("fma(a, b, -c)", |a, b, c| {
                in_double(|a, b, c| a * b - c, [a, b, c])
            }),
            ("ceil(a)", |a, _, _| f16::from_f32(a.to_f32().ceil())),
            ("a >= b ? c : a", |a, b, c| if a >= b { c } else { a }),
            (
                "isnormal(a) ? b : c",
                |a, b, c| if a.is_normal() { b } else { c },
            ),
        ],
    );
}

#[test]
fn denormals_are_flushed_when_the_kernel_asks() {
    fn flush(value: f32) -> f32 {
        if value.is_subnormal() {
            value * 0.0
        } else {
            value
        }
    }
    check::<f32>(
        &["-cl-denorms-are-zero"],
        &[
            ("a + b", |a, b, _| flush(flush(a) + flush(b))),
            ("a * b", |a, b, _| flush(flush(a) * flush(b))),
        ],
    );
}

macro_rules! integer_tests {
    ($($test:ident: $integer:ty),*) => {$(
        #[test]
        fn $test() {
            check::<$integer>(&["-fwrapv"], &[
                ("a * b - c", |a, b, c| a.wrapping_mul(b).wrapping_sub(c)),
                ("a / (b & (T)0x7ffd | (T)2)", |a, b, _| a / (b & 0x7ffd | 2)),
                ("add_sat(a, b)", |a, b, _| a.saturating_add(b)),
                ("sub_sat(a, b)", |a, b, _| a.saturating_sub(b)),
                ("a >> (b & (T)15) ^ c << (a & (T)15)", |a, b, c| a >> (b & 15) ^ c << (a & 15)),
                ("a & b | ~a & c", |a, b, c| a & b | !a & c),
                ("max(min(a, b), c)", |a, b, c| a.min(b).max(c)),
                ("a <= b ? c : a", |a, b, c| if a <= b { c } else { a }),
                ("clz(a) + popcount(b)", |a, b, _| (a.leading_zeros() + b.count_ones()) as _),
                ("rotate(a, b)", |a, b, _| a.rotate_left(b as _)),
                ("mul_hi(a, b)", |a, b, _| {
                    (i128::from(a).wrapping_mul(b.into()) >> <$integer>::BITS) as _
                }),
            ]);
        }
    )*};
}

integer_tests!(shorts: i16, unsigned_shorts: u16, ints: i32, unsigned_ints: u32, longs: i64, unsigned_longs: u64);

#[test]
fn huge_angles_are_reduced_exactly() {
    let source = "kernel void sine(global double *x) { x += get_global_id(0); *x = sin(*x); }";
    let angles: Vec<f64> = (0..1024).map(|power| 1.2345 * 2f64.powi(power)).collect();
    for program in programs(source, &[]) {
        for (angle, sine) in angles
            .iter()
            .zip(program.run("sine", grid(1024, 64), &angles))
        {
            assert!((sine - angle.sin()).abs() < 1e-15, "{angle:e} on {program}");
        }
    }
}
