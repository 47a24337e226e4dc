use super::*;

impl<'a> Arguments<'a> for std::slice::Iter<'a, &'a [u8]> {
    fn next(&mut self, _: Wanted) -> Option<&'a [u8]> {
        Iterator::next(self).copied()
    }
}

fn text(format: &str, arguments: &[&[u8]]) -> Result<String, String> {
    let mut out = Vec::new();
    print(format.as_bytes(), &mut arguments.iter(), &mut out).map_err(|error| error.to_string())?;
    Ok(String::from_utf8_lossy(&out).into_owned())
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod beside_glibc {
    use std::ffi::CString;

    use super::text;

    /// Compares one conversion, whose argument is `$bytes` here and `$value` in C.
    macro_rules! compare {
        ($format:expr, $bytes:expr, $value:expr) => {{
            let (format, mut out) = (CString::new($format.as_str()).unwrap(), [0u8; 512]);
            let (start, value) = (out.as_mut_ptr().cast(), $value);
            // SAFETY: the format has one conversion, of the value's type.
            let len = unsafe { libc::snprintf(start, 512, format.as_ptr(), value) };
            let expected = String::from_utf8_lossy(&out[..len as usize]);
            assert_eq!(
                text(&$format, &[&$bytes]).unwrap(),
                expected,
                "{} of {:?}",
                $format,
                $value
            );
        }};
    }

    /// Every set of flags, with and without widths and precisions.
    fn prefixes() -> impl Iterator<Item = String> {
        (0..32).flat_map(|set| {
            let flags = "-+ #0"
                .chars()
                .enumerate()
                .filter(|(bit, _)| set >> bit & 1 == 1);
            let flags = String::from_iter(flags.map(|(_, flag)| flag));
            ["", "2", "24", ".0", "9.1", ".3", "30.17"].map(|field| format!("%{flags}{field}"))
        })
    }

    #[test]
    fn integers_characters_strings_and_pointers() {
        for prefix in prefixes() {
            for value in [
                0,
                1,
                -1,
                8,
                0x180,
                -70_000,
                i32::MIN.into(),
                i64::MIN,
                i64::MAX,
            ] {
                for letter in "diouxX".chars() {
                    for length in ["hh", "h", ""] {
                        let value = value as i32;
                        compare!(
                            format!("{prefix}{length}{letter}"),
                            value.to_le_bytes(),
                            value
                        );
                    }
                    compare!(format!("{prefix}l{letter}"), value.to_le_bytes(), value);
                }
                compare!(format!("{prefix}p"), value.to_le_bytes(), value);
            }
            compare!(format!("{prefix}c"), 0x141i32.to_le_bytes(), 0x141);
            for string in [c"", c"kernel"] {
                compare!(
                    format!("[{prefix}s]%%"),
                    *string.to_bytes_with_nul(),
                    string.as_ptr()
                );
            }
        }
    }

    #[test]
    fn floats_at_the_edges() {
        let ties = [0.5, 1.5, 2.5, 0.25, 9.5, 25.0, 1.03125, 0.000_099_999_95];
        let limits = [
            f64::MAX,
            f64::MIN_POSITIVE,
            5e-324,
            f64::INFINITY,
            f64::NAN,
            -f64::NAN,
        ];
        let values = [
            &ties[..],
            &limits,
            &[0.0, -0.0, 1e-4, 1e-5, 1e5, 1e6, -123.456],
        ]
        .concat();
        for prefix in prefixes() {
            for (letter, &value) in "aAeEfFgG"
                .chars()
                .flat_map(|c| values.iter().map(move |v| (c, v)))
            {
                compare!(format!("{prefix}{letter}"), value.to_le_bytes(), value);
            }
        }
    }

    #[test]
    fn floats_of_any_bits() {
        for index in 0..4000u64 {
            let bits = index.wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let format = format!(
                "%.{}{}",
                index % 23,
                ['a', 'e', 'f', 'g'][index as usize % 4]
            );
            let (double, float) = (f64::from_bits(bits), f32::from_bits((bits >> 32) as u32));
            compare!(format, double.to_le_bytes(), double);
            compare!(format, float.to_le_bytes(), f64::from(float));
        }
    }
}

#[test]
fn stars_take_arguments() {
    let [five, minus, seven] = [5, -4, 7].map(i32::to_le_bytes);
    let printed = text(
        "%*d|%*d|%.*d|%*.*d",
        &[
            &five, &seven, &minus, &seven, &minus, &seven, &seven, &five, &seven,
        ],
    );
    assert_eq!(printed.unwrap(), "    7|7   |7|  00007");
    assert_eq!(
        text("%.*s", &[&i32::MAX.to_le_bytes(), b"all\0"]).unwrap(),
        "all"
    );
}

#[test]
fn a_vectors_elements_have_the_size_that_was_stored() {
    let widened = bytemuck::bytes_of(&[-1i32, 2]);
    assert_eq!(
        text("%v2hhd %#v2hhx", &[widened, widened]).unwrap(),
        "-1,2 0xff,0x2"
    );
    assert_eq!(text("%3v3hhu", &[&[1, 2, 255, 9]]).unwrap(), "  1,  2,255");
    let halves = bytemuck::bytes_of(&[0xbe00u16, 1, 0x7bff, 0x7c00]);
    assert_eq!(
        text("%v4hg", &[halves]).unwrap(),
        "-1.5,5.96046e-08,65504,inf"
    );
}

#[test]
fn a_bad_format_is_an_error() {
    let most = i32::MIN.to_le_bytes();
    for (format, reason) in [
        ("%d %d", "too few"),
        ("50%", "ends inside"),
        ("%y", "do not offer"),
        ("%ls", "do not offer"),
        ("%v4s", "do not offer"),
        ("%v5d", "2, 3, 4, 8 or 16"),
        ("%v8d", "size"),
        ("%v4f", "size"),
        ("%*d", "over 32768"),
        ("%.99999999999999999999f", "over 32768"),
    ] {
        let error = text(format, &[&most]).unwrap_err();
        assert!(error.contains(reason) && error.contains(format), "{error}");
    }
    let error = text(&"%32768.32768g%32768d".repeat(40), &[&most[..]; 80]).unwrap_err();
    assert!(error.contains("over 1 MiB"), "{error}");
}
