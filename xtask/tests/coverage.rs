//! Checks `docs/coverage.md` and the safe crates' search aliases against the source.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

/// The only reasons for which a function may lack a wrapper.
const REASONS: [&str; 3] = [
    "Deprecated.",
    "In no tested release.",
    "Needs hardware that cannot be simulated.",
];

#[test]
fn comgr_is_covered_as_documented() {
    check("comgr", "## Comgr", "amd_comgr_");
}

#[test]
fn hsa_is_covered_as_documented() {
    check("hsa", "## HSA", "hsa_");
}

/// Compares the tables under `heading` with the crate. They leave `prefix` off each C name.
fn check(safe_crate: &str, heading: &str, prefix: &str) {
    let bindings = code(&format!("{safe_crate}-sys/src/generated"));
    let slots = code(&format!("{safe_crate}-sys/src/generated/entry_points.rs"));
    let functions = BTreeSet::from_iter(declared(&slots, "pub fn "));
    let source = code(&format!("{safe_crate}/src"));
    let called = identifiers(&source);
    // Rustdoc 1.95 loses the aliases of a re-exported type, but keeps those of its methods and
    // variants, whose attributes are indented.
    let member_aliases = aliases(&source, "    #[doc(");
    let page = code("docs/coverage.md");
    let rows = rows(&page, heading);
    assert!(!functions.is_empty() && !rows.is_empty());

    let mut problems = Vec::new();
    // Each function that a pattern matches, and whether it is in the table of wrapped ones.
    let mut listed = Vec::new();
    let types = BTreeSet::from_iter(
        ["pub struct ", "pub enum ", "pub type "]
            .iter()
            .flat_map(|keyword| declared(&source, keyword)),
    );
    for row in rows {
        let (safe_types, cell, is_wrapped) = match row[..] {
            [_, safe_types, wrapped] => (safe_types, wrapped, true),
            [raw, why] if REASONS.iter().any(|it| why.trim().starts_with(it)) => ("", raw, false),
            [" Raw only ", _] | [" --- ", _] => continue,
            _ => panic!("{row:?} has neither safe types nor one of {REASONS:?}"),
        };
        for name in between(safe_types, '`').filter(|name| !types.contains(name)) {
            problems.push(format!("{safe_crate} has no type {name}"));
        }
        for pattern in between(cell, '`') {
            let (pattern, before) = (format!("{prefix}{pattern}"), listed.len());
            let found = functions.iter().filter(|name| matches(&pattern, name));
            listed.extend(found.map(|&name| (name, is_wrapped)));
            if listed.len() == before {
                problems.push(format!("{pattern} matches no function"));
            }
        }
    }
    for name in functions {
        let is_called = called.contains(name);
        let listings = listed.iter().filter(|(listed, _)| *listed == name);
        if !listings.eq([&(name, is_called)]) {
            let column = if is_called { "Wrapped" } else { "Raw only" };
            problems.push(format!(
                "list {name} once in docs/coverage.md, under {column}"
            ));
        }
        if is_called && !member_aliases.contains(name) {
            problems.push(format!("put doc(alias = {name:?}) on a public method"));
        }
    }
    let c_names = identifiers(&bindings);
    for alias in aliases(&source, "#[doc(") {
        if alias.starts_with(prefix) && !c_names.contains(alias) {
            problems.push(format!(
                "the alias {alias} is not a name in {safe_crate}-sys"
            ));
        }
    }
    assert!(problems.is_empty(), "\n{}", problems.join("\n"));
}

/// The text of a file, or of all the Rust files in a folder, without comment lines and unit tests.
fn code(path: &str) -> String {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path);
    if let Ok(entries) = file.read_dir() {
        let entries = entries.map(|entry| entry.unwrap().path());
        let wanted = entries.filter(|it| it.is_dir() || it.extension() == Some("rs".as_ref()));
        // To pass on a program's call is not to wrap the function.
        let wanted = wanted.filter(|it| !it.ends_with("tool/intercept"));
        return wanted.map(|it| code(it.to_str().unwrap())).collect();
    }
    let text = fs::read_to_string(file).unwrap();
    let lines = text.lines().take_while(|&line| line != "mod tests {");
    let lines = lines.filter(|line| !line.trim_start().starts_with("//"));
    lines.flat_map(|line| [line, "\n"]).collect()
}

/// The cells of each row of the tables under `heading`.
fn rows<'a>(page: &'a str, heading: &str) -> Vec<Vec<&'a str>> {
    let section = page.lines().skip_while(|&line| line != heading).skip(1);
    let section = section.take_while(|line| !line.starts_with('#'));
    let cells = |row: &'a str| Vec::from_iter(row.trim_matches('|').split('|'));
    section
        .filter(|line| line.starts_with('|'))
        .map(cells)
        .collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}

/// The parts of `text` that stand between two `quote`s.
fn between(text: &str, quote: char) -> impl Iterator<Item = &str> {
    text.split(quote).skip(1).step_by(2)
}

/// The name that follows each `keyword`.
fn declared<'a>(code: &'a str, keyword: &'a str) -> impl Iterator<Item = &'a str> {
    let rests = code.split(keyword).skip(1);
    rests.filter_map(|rest| words(rest).next())
}

/// The words outside string literals. A C function counts as called if its name is one of them, so
/// a macro must not paste such a name together.
fn identifiers(code: &str) -> BTreeSet<&str> {
    let unquoted = code.lines().flat_map(|line| line.split('"').step_by(2));
    unquoted.flat_map(words).collect()
}

/// The strings in the attributes that begin with `opening`.
fn aliases<'a>(code: &'a str, opening: &str) -> BTreeSet<&'a str> {
    let attributes = code.split(opening).skip(1);
    let attributes = attributes.filter_map(|rest| Some(rest.split_once(")]")?.0));
    attributes.flat_map(|text| between(text, '"')).collect()
}

/// Whether `name` fits `pattern`, in which `{a,b}` is either alternative and `*` is any text.
fn matches(pattern: &str, name: &str) -> bool {
    if let Some((head, rest)) = pattern.split_once('{') {
        let (alternatives, tail) = rest.split_once('}').unwrap();
        let mut alternatives = alternatives.split(',');
        return alternatives.any(|middle| matches(&[head, middle, tail].concat(), name));
    }
    match pattern.split_once('*') {
        Some((head, tail)) => name
            .strip_prefix(head)
            .is_some_and(|rest| (0..=rest.len()).any(|skipped| matches(tail, &rest[skipped..]))),
        None => pattern == name,
    }
}
