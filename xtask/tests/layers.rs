//! Keeps the two layers of `hsa` and `comgr` apart, and their imports running one way.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use syn::visit_mut::{self, VisitMut};

/// Each safe crate, and its upper layer: a module, and a default feature of the same name.
const CRATES: [(&str, &str); 2] = [("hsa", "launch"), ("comgr", "build")];

/// A path from the crate's root.
type Module = Vec<String>;
type Sources = BTreeMap<Module, String>;

#[test]
fn imports_run_one_way() {
    for (name, upper) in CRATES {
        let sources = sources(name);
        assert_eq!(cycles(&sources), [""; 0], "in {name}");
        // Then an import the other way would be a cycle.
        let edge = (upper.to_string(), "binding".to_string());
        assert!(imports(&sources)[&Module::new()].contains(&edge));
    }
}

#[test]
fn a_cycle_is_found_however_it_is_written() {
    for back in [
        "use crate::a::one::A;",
        "use super::{b::B as C, a::{one::*}};",
        "fn f() { crate::a::one::g() }",
        "use crate::A;",
    ] {
        let files = [
            ("", "pub use a::one::A;"),
            ("a", ""),
            ("a one", "use super::super::b::B;"),
            ("b", back),
        ];
        let module = |path: &str| Vec::from_iter(path.split_whitespace().map(String::from));
        let mut sources = Sources::from(files.map(|(path, text)| (module(path), text.into())));
        assert_eq!(cycles(&sources).len(), 1, "{back}");
        sources.insert(module("b"), format!("mod tests {{ {back} }}"));
        assert_eq!(cycles(&sources), [""; 0], "{back}");
    }
}

#[test]
fn no_dev_dependency_turns_the_upper_layer_on() {
    for (name, upper) in CRATES {
        let has_upper = |options: &[&str]| {
            let tree = tree(name, &[&["--edges=normal,build,dev"], options].concat());
            let (_, features) = tree[0].rsplit_once(' ').unwrap();
            features.split(',').any(|feature| feature == upper)
        };
        assert!(has_upper(&[]) && !has_upper(&["--no-default-features"]));
    }
}

#[test]
fn the_manual_counts_the_dependencies() {
    let page = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    for (name, _) in CRATES {
        let [binding, whole] = [&["--no-default-features"][..], &[]].map(|options| {
            let tree = tree(name, &[&["--edges=normal,build"], options].concat());
            let crates = tree[1..].iter().map(|line| line.split(' ').take(2));
            BTreeSet::from_iter(crates.map(String::from_iter)).len()
        });
        let cells = format!("| {binding} | {whole} |");
        let is_row =
            |line: &str| line.starts_with(&format!("| `{name}`")) && line.ends_with(&cells);
        assert!(page.lines().any(is_row), "{name} has {cells}");
        assert!(binding <= 20, "{name}'s binding needs {binding} crates");
    }
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A line for each package, with its features, starting with `package` itself.
fn tree(package: &str, options: &[&str]) -> Vec<String> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["tree", "--prefix=none", "--format={p} {f}", "-p", package]);
    let output = cargo.args(options).current_dir(root()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let text = String::from_utf8(output.stdout).unwrap();
    text.lines().map(String::from).collect()
}

fn sources(name: &str) -> Sources {
    let (mut sources, mut unread) = (
        Sources::new(),
        vec![(root().join(name).join("src"), vec![])],
    );
    while let Some((folder, parent)) = unread.pop() {
        for path in folder.read_dir().unwrap().map(|it| it.unwrap().path()) {
            let stem = path.file_stem().unwrap().to_str().unwrap();
            let mut module: Module = parent.clone();
            module.extend((!["mod", "lib"].contains(&stem)).then(|| stem.into()));
            if path.is_dir() {
                unread.push((path, module));
            } else if path.extension() == Some("rs".as_ref()) && !stem.ends_with("tests") {
                sources.insert(module, fs::read_to_string(path).unwrap());
            }
        }
    }
    sources
}

/// For each module, which of its children import which. `self` stands for the module's own file,
/// so that going through a re-export there hides no cycle.
fn imports(sources: &Sources) -> BTreeMap<Module, BTreeSet<(String, String)>> {
    let mut imports = BTreeMap::<_, BTreeSet<_>>::new();
    for (from, text) in sources {
        let mut paths = Paths::default();
        paths.visit_file_mut(&mut syn::parse_file(text).unwrap());
        for path in paths.0 {
            let mut to = from.clone();
            for word in path {
                match &word[..] {
                    "crate" => to.clear(),
                    "super" => drop(to.pop()),
                    "self" => {}
                    _ => to.push(word),
                }
            }
            while !sources.contains_key(&to) {
                to.pop();
            }
            let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
            let child = |module: &Module| module.get(shared).map_or("self".into(), String::clone);
            if *from != to {
                let edges = imports.entry(from[..shared].into()).or_default();
                edges.insert((child(from), child(&to)));
            }
        }
    }
    imports
}

fn cycles(sources: &Sources) -> Vec<String> {
    let left = imports(sources).into_iter().map(|(module, mut edges)| {
        loop {
            let all = edges.clone();
            edges.retain(|(from, to)| {
                all.iter().any(|it| it.1 == *from) && all.iter().any(|it| it.0 == *to)
            });
            if edges == all {
                return (module, edges);
            }
        }
    });
    let left = left.filter(|(_, edges)| !edges.is_empty());
    left.map(|(module, edges)| format!("crate::{}: {edges:?}", module.join("::")))
        .collect()
}

/// The paths that a file names, outside its unit tests.
#[derive(Default)]
struct Paths(Vec<Vec<String>>);

impl Paths {
    fn add(&mut self, prefix: &[String], tree: &syn::UseTree) {
        let with = |word: &syn::Ident| [prefix, &[word.to_string()]].concat();
        match tree {
            syn::UseTree::Path(it) => self.add(&with(&it.ident), &it.tree),
            syn::UseTree::Name(it) => self.0.push(with(&it.ident)),
            syn::UseTree::Rename(it) => self.0.push(with(&it.ident)),
            syn::UseTree::Glob(_) => self.0.push(prefix.into()),
            syn::UseTree::Group(it) => it.items.iter().for_each(|tree| self.add(prefix, tree)),
        }
    }
}

impl VisitMut for Paths {
    fn visit_item_use_mut(&mut self, item: &mut syn::ItemUse) {
        self.add(&[], &item.tree);
    }

    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        if path.segments.len() > 1 {
            let words = path.segments.iter().map(|it| it.ident.to_string());
            self.0.push(words.collect());
        }
        visit_mut::visit_path_mut(self, path);
    }

    fn visit_visibility_mut(&mut self, _: &mut syn::Visibility) {}

    fn visit_item_mod_mut(&mut self, module: &mut syn::ItemMod) {
        if module.ident != "tests" {
            visit_mut::visit_item_mod_mut(self, module);
        }
    }
}
