//! C++ names: demangling, and finding a kernel by the name that its source gives it.
//!
//! ```
//! use amdgpu_code_object::names;
//!
//! let mangled = "_ZN4blas5scaleIfLj64EEEvPT_";
//! assert_eq!(names::signature("_ZN4blas4zeroEPf"), "blas::zero(float*)");
//! assert!(names::matches(mangled, "scale<float, 64>") && names::matches(mangled, "blas::scale"));
//! ```

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use cpp_demangle::{DemangleOptions, Symbol};

/// The whole signature, such as `void ns::scale<float>(float*)`.
///
/// A name that is not mangled is returned as it is. A suffix that a compiler added follows in
/// parentheses, as in `fill(int*) (.intern.5f2a)`.
pub fn signature(name: &str) -> Cow<'_, str> {
    let suffix = &name[without_suffix(name).len()..];
    match demangle(name, DemangleOptions::new()) {
        Cow::Owned(text) if !suffix.is_empty() => format!("{text} ({suffix})").into(),
        text => text,
    }
}

/// The name without its return and parameter types, such as `ns::scale<float>`.
pub fn short(name: &str) -> Cow<'_, str> {
    demangle(name, DemangleOptions::new().no_params().no_return_type())
}

/// Whether `wanted` is the symbol `name`, or its C++ form with or without namespaces, template
/// arguments, parameters, return type and a compiler's suffix.
///
/// The comparison ignores what demanglers and programmers spell differently: spaces, `const`, and
/// the type of a number in a template argument.
pub fn matches(name: &str, wanted: &str) -> bool {
    if name == wanted || without_suffix(name) == wanted {
        return true;
    }
    if !name.contains(identifier(wanted)) {
        return false;
    }
    let wanted = tokens(wanted);
    let is_wanted = |form: &[&str]| {
        let head = form.strip_suffix(wanted.as_slice());
        head.is_some_and(|head| matches!(head, [] | [.., ":", ":"]))
    };
    let short = short(name);
    let short = tokens(&short);
    let no_return_type = || demangle(name, DemangleOptions::new().no_return_type());
    is_wanted(&short)
        || is_wanted(without_template_arguments(&short))
        || (wanted.contains(&"(")
            && (is_wanted(&tokens(&no_return_type()))
                || [signature(name), signature(without_suffix(name))]
                    .iter()
                    .any(|whole| tokens(whole) == wanted)))
}

/// The part of a C++ name that a mangled one has in plain text. Looking for it saves demangling.
fn identifier(name: &str) -> &str {
    let path = name.split(['<', '(']).next().unwrap_or(name).trim();
    path.rsplit([':', ' ']).next().unwrap_or(path)
}

/// Finds what [`matches`](fn@matches) among many names, again and again.
///
/// A program that wants a few kernels of a large library should not pay for demangling all their
/// names. So searches go through the names, until that has cost as much as indexing them would.
#[derive(Debug, Default)]
pub struct Index {
    /// The work so far, counted in names that were passed over.
    spent: AtomicUsize,
    /// The positions of the names, by the hash of each way to write them.
    by_form: OnceLock<HashMap<u64, Vec<usize>>>,
}

impl Index {
    /// Demangling a name takes about as long as passing over this many.
    const DEMANGLING: usize = 64;

    /// The positions of the `items` whose `name` matches `wanted`, in order. Each call must be given
    /// the same items.
    pub fn find<T>(&self, items: &[T], name: fn(&T) -> &str, wanted: &str) -> Vec<usize> {
        let names = items.iter().map(name).enumerate();
        let mut found = if self.spent.load(Ordering::Relaxed) <= Self::DEMANGLING * items.len() {
            let identifier = identifier(wanted);
            let likely = names.filter(|(_, name)| name.contains(identifier));
            let likely = Vec::from_iter(likely.map(|(position, _)| position));
            let cost = items.len() + Self::DEMANGLING * likely.len();
            self.spent.fetch_add(cost, Ordering::Relaxed);
            likely
        } else {
            let by_form = self.by_form.get_or_init(|| Self::build(names));
            let whole = endings(&tokens(wanted)).last();
            (whole.and_then(|hash| by_form.get(&hash)).cloned()).unwrap_or_default()
        };
        found.retain(|&at| items.get(at).is_some_and(|it| matches(name(it), wanted)));
        found
    }

    fn build<'a>(names: impl Iterator<Item = (usize, &'a str)>) -> HashMap<u64, Vec<usize>> {
        let mut by_form = HashMap::<_, Vec<_>>::new();
        for (position, name) in names {
            let (stem, short) = (without_suffix(name), short(name));
            let no_return_type = demangle(name, DemangleOptions::new().no_return_type());
            let whole = [signature(name), signature(stem)];
            let forms = [&*short, &no_return_type, &whole[0], &whole[1], name, stem].map(tokens);
            let bare = without_template_arguments(&forms[0]);
            for hash in forms
                .iter()
                .map(Vec::as_slice)
                .chain([bare])
                .flat_map(endings)
            {
                let positions = by_form.entry(hash).or_default();
                if positions.last() != Some(&position) {
                    positions.push(position);
                }
            }
        }
        by_form
    }
}

/// The hash of what follows each `::`, from the last one on, and then of the whole.
fn endings<'a>(tokens: &'a [&str]) -> impl Iterator<Item = u64> + 'a {
    let mut hasher = DefaultHasher::new();
    (0..tokens.len()).rev().filter_map(move |start| {
        tokens[start].hash(&mut hasher);
        matches!(tokens[..start], [] | [.., ":", ":"]).then(|| hasher.finish())
    })
}

/// The types of a function's parameters. `None` if the name is not mangled.
pub(crate) fn parameters(name: &str) -> Option<Vec<String>> {
    let Cow::Owned(text) = demangle(name, DemangleOptions::new().no_return_type()) else {
        return None;
    };
    let text = text.strip_suffix(')')?;
    let (mut types, mut depth, mut end) = (Vec::new(), 0, text.len());
    for (at, character) in text.char_indices().rev() {
        match character {
            ',' | '(' if depth == 0 => {
                types.push(text[at + 1..end].trim().to_owned());
                end = at;
                if character == '(' {
                    types.retain(|it| !it.is_empty());
                    types.reverse();
                    return Some(types);
                }
            }
            ')' | '>' => depth += 1,
            '(' | '<' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// Splits C++ into words and punctuation, in one spelling.
fn tokens(text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let (mut tokens, mut rest) = (Vec::new(), text.trim());
    while let Some(first) = rest.chars().next() {
        let length = if is_word(first) {
            rest.find(|c| !is_word(c)).unwrap_or(rest.len())
        } else {
            first.len_utf8()
        };
        let mut token = &rest[..length];
        rest = rest[length..].trim_start();
        if first.is_ascii_digit() || first == '-' {
            // `(unsigned int)64` and `64u` are `64`.
            token = token.trim_end_matches(['u', 'l', 'U', 'L']);
            if tokens.last() == Some(&")") {
                tokens.truncate(tokens.iter().rposition(|&open| open == "(").unwrap_or(0));
            }
        }
        if token != "const" && (token, tokens.last()) != ("int", Some(&"unsigned")) {
            tokens.push(token);
        }
    }
    tokens
}

fn without_template_arguments<'a, 't>(name: &'a [&'t str]) -> &'a [&'t str] {
    let mut depth = 0;
    let opening = name.iter().rposition(|&token| {
        depth += i32::from(token == ">") - i32::from(token == "<");
        depth <= 0
    });
    match opening {
        Some(index) if name[index] == "<" => &name[..index],
        _ => name,
    }
}

/// Compilers append `.intern.HASH` to static kernels, and `.llvm.HASH` or `.1` to copies.
fn without_suffix(name: &str) -> &str {
    match name.split_once('.') {
        Some((stem, _)) if !stem.is_empty() => stem,
        _ => name,
    }
}

fn demangle(name: &str, options: DemangleOptions) -> Cow<'_, str> {
    // Without the prefix, a kernel named `f` would be read as the type `float`.
    let symbol = name
        .starts_with("_Z")
        .then(|| Symbol::new(without_suffix(name)).ok())
        .flatten();
    let mut text = Bounded(String::new());
    match symbol.map(|symbol| symbol.structured_demangle(&mut text, &options)) {
        Some(Ok(())) => text.0.into(),
        _ => name.into(),
    }
}

/// Stops the demangler at 32 KiB. With back references, a short mangled name can stand for one of
/// exponential length.
struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > 32 << 10 {
            Err(fmt::Error)
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_compilers_suffix_is_shown_and_need_not_be_typed() {
        for suffix in [".intern.0f3a9c", ".static.b51e", ".llvm.1234", ".bs256"] {
            let name = format!("_ZL4fillPi{suffix}");
            assert_eq!(signature(&name), format!("fill(int*) ({suffix})"));
            assert_eq!(short(&name), "fill");
            for wanted in ["fill", "fill(int *)", "_ZL4fillPi", &signature(&name)] {
                assert!(matches(&name, wanted), "{name} is not {wanted}");
            }
        }
        assert!(matches("plain.1", "plain") && !matches("plain", "plain.1"));
        assert_eq!([signature("plain.1"), signature(".L1")], ["plain.1", ".L1"]);
    }

    #[test]
    fn a_name_matches_as_programmers_and_other_demanglers_write_it() {
        // template <unsigned N, class T, Mode M> void lib::detail::fill(const T *, unsigned)
        let fill = "_ZN3lib6detail4fillILj256ENS_3BoxIfEELNS_4ModeE1EEEvPKT0_j";
        let (names, index) = (["plain", fill], Index::default());
        index.spent.store(usize::MAX, Ordering::Relaxed);
        for wanted in [
            "fill",
            " detail::fill ",
            "lib::detail::fill",
            "fill<256,lib::Box<float>,1>",
            "fill<256, lib::Box<float>, 1>(const lib::Box<float> *, unsigned)",
            "void lib::detail::fill<256u, lib::Box<float>, (lib::Mode)1>(lib::Box<float> const*, unsigned int)",
        ] {
            assert!(matches(fill, wanted), "{wanted}");
            assert_eq!(index.find(&names, |it| it, wanted), [1], "{wanted}");
        }
        for other in [
            "",
            "ill",
            "lib::fill",
            "Box",
            "detail",
            "fill<256>",
            "fill()",
        ] {
            assert!(!matches(fill, other), "{other}");
            assert!(index.find(&names, |it| it, other).is_empty(), "{other}");
        }
        assert!(index.by_form.get().is_some());
        let types = ["lib::Box<float> const*", "unsigned int"];
        assert_eq!(parameters(fill).unwrap(), types);
        assert!(matches("_ZN12_GLOBAL__N_14stepEv", "step"));
        assert!(matches("_ZN3BoxIiE3runILin1EEEvv", "Box<int>::run<-1>"));
        assert!(matches("_ZN3BoxIiE3runILin1EEEvv", "run"));
    }
}
