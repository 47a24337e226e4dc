//! Finds what a text depends on without compiling it.

use std::collections::HashSet;
use std::iter;
use std::path::{Path, PathBuf};

use super::input::without_byte_order_mark;
use crate::build::text::path_from_bytes;

/// The files that `.include` and `.incbin` name. `None` stands for a name that is not plain.
pub(crate) fn assembler_includes(text: &[u8]) -> impl Iterator<Item = Option<PathBuf>> {
    let dots = (0..text.len()).filter(|&at| text[at] == b'.');
    dots.filter_map(|at| {
        let (word, rest) = split_word(&text[at + 1..]);
        let is_member = match text[..at] {
            // Inline assembly follows `\n` in C, and `\0A` in LLVM IR.
            [.., b'\\', _] | [.., b'\\', _, _] | [] => false,
            [.., last] => is_word_byte(last),
        };
        let is_directive = [&b"include"[..], b"incbin"].map(|d| word.eq_ignore_ascii_case(d));
        (is_directive.contains(&true) && !is_member).then(|| header_name(rest))
    })
}

/// Whether assembly, or a text that can hold some, reads other files.
pub(crate) fn has_hidden_inputs(text: &[u8]) -> bool {
    assembler_includes(text).next().is_some()
}

pub(crate) const ASSEMBLER_INCLUDE: &str = ".include or .incbin";

/// The names that C or C++ tests with `__has_include`: Clang lists only those that it found.
///
/// The error is something in the text whose inputs cannot be known.
pub(crate) fn tested_names(text: &[u8]) -> Result<Vec<PathBuf>, &'static str> {
    let text = spliced(text);
    let mut names = Vec::new();
    let (mut directive, mut before): (&[u8], [&[u8]; 2]) = (b"", [b"\n"; 2]);
    for (token, rest) in tokens(&text) {
        if matches!(before, [b"\n", b"#" | b"%:"]) || token == b"\n" {
            directive = token;
        }
        let is_evaluated = matches!(directive, b"if" | b"elif" | b"define");
        let is_only_named = matches!(before, [_, b"defined" | b"define"] | [b"defined", b"("]);
        match token {
            b"__DATE__" | b"__TIME__" | b"__TIMESTAMP__" => return Err("the date or time"),
            b"embed" if directive == token => return Err("#embed"),
            b"__has_include" | b"__has_include_next" | b"__has_embed"
                if is_evaluated && !is_only_named =>
            {
                let operand = tokens(rest).next().filter(|(open, _)| open == b"(");
                let name = operand.and_then(|(_, rest)| header_name(rest));
                names.push(name.ok_or("__has_include on a name that a macro gives")?);
            }
            // A macro can turn these tokens into a string of assembly.
            b"incbin" | b"include" if before[1] == b"." && header_name(rest).is_some() => {
                return Err(ASSEMBLER_INCLUDE);
            }
            [.., b'"'] if has_hidden_inputs(token) => return Err(ASSEMBLER_INCLUDE),
            _ => {}
        }
        before = [before[1], token];
    }
    Ok(names)
}

/// The headers that C or C++ includes before its first condition, and so includes for certain.
pub(crate) fn leading_includes(text: &[u8]) -> Vec<PathBuf> {
    let (text, mut names) = (spliced(text), Vec::new());
    for (name, rest) in directives(&text) {
        match name {
            b"if" | b"ifdef" | b"ifndef" => break,
            b"include" => names.extend(header_name(rest)),
            _ => {}
        }
    }
    names
}

/// The macros that C or C++ tests or defines: those whose earlier values can change it.
pub(crate) fn macros_of_interest(text: &[u8]) -> HashSet<Vec<u8>> {
    let (text, mut names) = (spliced(text), HashSet::new());
    for (name, rest) in directives(&text) {
        let count = match name {
            b"if" | b"ifdef" | b"ifndef" | b"elif" => usize::MAX,
            b"define" | b"undef" => 1,
            _ => 0,
        };
        let line = tokens(rest).take_while(|(token, _)| token != b"\n");
        names.extend(line.take(count).map(|(token, _)| token.into()));
    }
    names
}

/// The macros that C or C++ defines.
pub(crate) fn defined_macros(text: &[u8]) -> Vec<Vec<u8>> {
    let text = spliced(text);
    let definitions = directives(&text).filter(|(name, _)| name == b"define");
    Vec::from_iter(definitions.filter_map(|(_, rest)| Some(tokens(rest).next()?.0.into())))
}

/// The identifiers and keywords of C or C++.
pub(crate) fn words(text: &[u8]) -> HashSet<Vec<u8>> {
    let text = spliced(text);
    let is_word = |token: &&[u8]| matches!(token, [b'_' | b'a'..=b'z' | b'A'..=b'Z', ..]);
    let words: HashSet<_> = tokens(&text)
        .map(|(token, _)| token)
        .filter(is_word)
        .collect();
    words.into_iter().map(Into::into).collect()
}

/// Whether C or C++ can use other [`words`] than its own: by pasting tokens, or by including a
/// header that is not `known`.
pub(crate) fn may_hide_words(text: &[u8], known: impl Fn(&Path) -> bool) -> bool {
    let text = spliced(text);
    let pastes =
        |(token, rest): (&[u8], &[u8])| matches!(token, b"#" | b"%:") && rest.starts_with(token);
    let includes = |(name, rest): (&[u8], &[u8])| {
        matches!(name, b"include" | b"include_next" | b"import")
            && header_name(rest).is_none_or(|name| !known(&name))
    };
    tokens(&text).any(pastes) || directives(&text).any(includes)
}

/// The name of each directive, with the text after it.
fn directives(spliced: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let mut before: [&[u8]; 2] = [b"\n"; 2];
    tokens(spliced).filter(move |(token, _)| {
        let is_name = matches!(before, [b"\n", b"#" | b"%:"]);
        before = [before[1], token];
        is_name
    })
}

/// The `"name"` or `<name>` that `text` starts with.
fn header_name(text: &[u8]) -> Option<PathBuf> {
    let (close, rest) = match text.trim_ascii_start() {
        [b'"', rest @ ..] => (b'"', rest),
        [b'<', rest @ ..] if !rest.first()?.is_ascii_whitespace() => (b'>', rest),
        _ => return None,
    };
    let end = (rest.iter().take(4096)).position(|&byte| byte == close || byte == b'\n')?;
    (rest[end] == close).then(|| path_from_bytes(rest[..end].into()))
}

/// Joins the lines that end in a backslash.
fn spliced(text: &[u8]) -> Vec<u8> {
    let text = without_byte_order_mark(text);
    let mut joined = Vec::with_capacity(text.len());
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        joined.extend(line.trim_ascii_end().strip_suffix(b"\\").unwrap_or(line));
    }
    joined
}

/// Preprocessing tokens and line ends, without comments, each with the text after it.
fn tokens(mut text: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    iter::from_fn(move || {
        loop {
            let (length, is_token) = match text {
                [] => return None,
                [b'\r', rest @ ..] => {
                    text = rest;
                    return Some((&b"\n"[..], rest));
                }
                [b' ' | b'\t' | 0x0b | 0x0c, ..] => (1, false),
                [b'/', b'/', ..] => (line_length(text), false),
                [b'/', b'*', rest @ ..] => (2 + length_through(rest, b"*/"), false),
                [b'%', b':', ..] => (2, true),
                [b'"' | b'\'', ..] => (literal_length(text), true),
                [b'0'..=b'9', ..] => (number_length(text), true),
                _ => (word_or_raw_string_length(text).max(1), true),
            };
            let token;
            (token, text) = text.split_at(length);
            if is_token {
                return Some((token, text));
            }
        }
    })
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn split_word(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|&&byte| is_word_byte(byte)).count())
}

fn line_length(text: &[u8]) -> usize {
    (text.iter().take_while(|byte| !b"\r\n".contains(byte))).count()
}

fn length_through(text: &[u8], end: &[u8]) -> usize {
    let found = text.windows(end.len()).position(|window| window == end);
    found.map_or(text.len(), |at| at + end.len())
}

/// One that is not closed, like the apostrophe in an `#error`, ends with its line.
fn literal_length(text: &[u8]) -> usize {
    let mut at = 1;
    loop {
        match text[at..] {
            [] | [b'\r' | b'\n', ..] => return at,
            [byte, ..] if byte == text[0] => return at + 1,
            [b'\\', _, ..] => at += 2,
            _ => at += 1,
        }
    }
}

/// In C++, an apostrophe may separate digits.
fn number_length(text: &[u8]) -> usize {
    let mut rest = split_word(text).1;
    while let [b'\'', next, ..] = rest
        && is_word_byte(*next)
    {
        rest = split_word(&rest[1..]).1;
    }
    text.len() - rest.len()
}

fn word_or_raw_string_length(text: &[u8]) -> usize {
    let (word, rest) = split_word(text);
    if let (b"R" | b"LR" | b"uR" | b"UR" | b"u8R", [b'"', quoted @ ..]) = (word, rest)
        && let Some(open) = quoted.iter().take(17).position(|&byte| byte == b'(')
    {
        let end = [b")", &quoted[..open], b"\""].concat();
        return word.len() + 1 + length_through(quoted, &end);
    }
    word.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mere_words_are_no_inputs() {
        for text in [
            "// __has_include(X), __DATE__ and .include \"a\"\n/* __TIME__\n#embed */",
            "#ifdef __has_include\n#endif // __has_include\n#error no __has_include",
            "#if defined(__has_include) || defined __has_include\n#define __has_include(x) 0",
            "s.include = t->u.included; struct s v = { .include = 1 }; int embed, __time__;",
            "if (s.include < a && b > c) puts(\"__DATE__ in a.include\");",
            "#include \"embed.h\"\n#define embed 1",
        ] {
            assert_eq!(tested_names(text.as_bytes()), Ok(vec![]), "{text}");
        }
    }

    #[test]
    fn tested_names_are_found_however_they_are_written() {
        let text = "\u{feff}#if __has_include(\"a b.h\") || \\\r\n __has_include_next ( <c/d.h> )\r\n\
                    /* */ # /*\n*/ define E __has_\\\ninclude(<e>)\r%:elif __has_include(<f>)";
        let names = ["a b.h", "c/d.h", "e", "f"].map(PathBuf::from);
        assert_eq!(tested_names(text.as_bytes()), Ok(names.into()));
    }

    #[test]
    fn nothing_hides_an_unknown_input() {
        for text in [
            "#if __has_include(NAME)",
            "#define HAS(x) __has_include(x)",
            "#define HAS __has_include",
            " # embed \"a\"",
            "\"/*\" __TIME__",
            "'\"' __TIME__",
            "\"\\\"//\" __TIME__",
            "1'000 __TIME__",
            "R\"x(\"/*)x\" __TIME__",
            "#error don't /*\n__DATE__",
            "asm(\"s_nop 0\\n.INCLUDE \" NAME);",
            "ASM(.incbin \"a\")",
        ] {
            assert!(tested_names(text.as_bytes()).is_err(), "{text}");
        }
    }
}
