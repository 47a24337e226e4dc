//! hipRTC's header without two parts that take 40% of the time to precompile it: `__half`, and the
//! `make_` functions of the rarer vector types. It is for sources that cannot name anything in them.

use std::collections::HashSet;
use std::path::Path;

use crate::build::job::scan;

const HALF_GUARD: &str = "HIP_INCLUDE_HIP_AMD_DETAIL_HIP_FP16_H";
const RARE_ELEMENTS: [&str; 6] = ["char", "uchar", "short", "ushort", "long", "ulong"];

pub(super) struct LeanHeader {
    /// Each line keeps its number, for diagnostics.
    pub(super) text: String,
    /// The words that only the missing parts give a meaning to. Their overloads of other functions,
    /// such as `__shfl`, apply only to values that one of these words has made.
    missing: HashSet<Vec<u8>>,
}

impl LeanHeader {
    pub(super) fn of(header: &str) -> Option<Self> {
        let start = header.find(&format!("#ifndef {HALF_GUARD}"))?;
        let end = header.rfind(&format!("// {HALF_GUARD}"))?;
        let half = header.get(start..end)?;
        let kept = trait_of_float16(half)?;
        let blank = "\n".repeat(half.matches('\n').count() - kept.matches('\n').count());
        let rest = [&header[..start], kept, &blank, &header[end..]].concat();

        let lines = || rest.split_inclusive('\n');
        let others = String::from_iter(lines().filter(|line| rare_maker(line).is_none()));
        let used = scan::words(others.as_bytes());
        let mut missing = &scan::words(half.as_bytes()) - &used;
        missing.extend(scan::defined_macros(half.as_bytes()));
        let text = String::from_iter(lines().map(|line| match rare_maker(line) {
            Some(name) if !used.contains(name.as_bytes()) => {
                missing.insert(name.into());
                "\n"
            }
            _ => line,
        }));
        Some(Self { text, missing })
    }

    /// Whether it means the same to a text as the whole header does. The `known` headers name
    /// nothing that is missing.
    pub(super) fn suits(&self, text: &[u8], known: impl Fn(&Path) -> bool) -> bool {
        !scan::may_hide_words(text, known) && scan::words(text).is_disjoint(&self.missing)
    }
}

/// The namespace in which the part makes `_Float16` a floating-point type, which needs no `__half`.
fn trait_of_float16(half: &str) -> Option<&str> {
    let at = half.find("struct is_floating_point<_Float16>")?;
    let (close, _) = half[at..].match_indices('}').nth(1)?;
    Some(&half[half[..at].rfind("namespace")?..=at + close])
}

/// The name of the function, if the line is just the definition of one such as `make_short3`.
fn rare_maker(line: &str) -> Option<&str> {
    let (name, body) = line[line.find(" make_")? + 1..].split_once('(')?;
    let vector = name.strip_prefix("make_")?;
    let is_rare = RARE_ELEMENTS.iter().any(|it| vector.starts_with(it));
    let is_whole = body.trim_end().ends_with("};") && line.matches('{').count() == 2;
    (line.starts_with("static inline ") && is_rare && is_whole).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_way_to_name_what_is_missing_counts() {
        let maker =
            |of| format!("static inline {of} make_{of}(int x) {{ {of} r{{x}}; return r; }};\n");
        let header = format!(
            "// No __half yet.\n#define BOTH 1\n{}int shared(int) {{ make_long1(0); }}\n\
             #ifndef {HALF_GUARD}\n#define {HALF_GUARD}\n#define BOTH 2\n\
             namespace n {{ template <> struct is_floating_point<_Float16> : yes {{}};\n}}\n\
             struct __half; __half hexp(__half), shared(__half);\n#endif // {HALF_GUARD}\nint last;\n",
            ["char1", "long1", "int1"].map(maker).concat()
        );
        let lean = LeanHeader::of(&header).unwrap();
        assert_eq!(lean.text.lines().count(), header.lines().count());
        for (word, is_kept) in [
            ("hexp", false),
            ("make_char1", false),
            ("long1 make_", true),
        ] {
            assert_eq!(lean.text.contains(word), is_kept, "{word}");
        }
        for (text, suits) in [
            ("#include <known.h>\nint x = shared(1); // __half", true),
            ("auto x = make_int1(1), y = make_long1(1);", true),
            ("auto x = make_char1(1);", false),
            ("__half x;", false),
            ("auto x = he\\\nxp(1);", false),
            ("int x = BOTH;", false),
            ("#define T(x) __##x", false),
            ("#define T(x) __%:%:x", false),
            ("#include \"other.h\"", false),
            ("# /**/ include NAME", false),
            (&format!("#ifdef {HALF_GUARD}"), false),
        ] {
            let known = |name: &Path| name == Path::new("known.h");
            assert_eq!(lean.suits(text.as_bytes(), known), suits, "{text}");
        }
    }
}
