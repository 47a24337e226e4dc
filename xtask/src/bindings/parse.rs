//! Reads one release's headers through bindgen, and tidies what it writes.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ForeignItem, Ident, Lit, UseTree, parse_quote};

use super::api::Api;

/// What one release declares, in its headers' order.
#[derive(Debug)]
pub struct Declarations {
    pub version: (u32, u32),
    pub items: Vec<Item>,
}

#[derive(Clone)]
pub struct Item {
    pub name: String,
    /// The header's name without `.h` or, once merged, the module's.
    pub module: &'static str,
    /// The first and the last release that declare it.
    pub releases: (&'static str, &'static str),
    pub kind: Kind,
}

#[derive(Clone)]
pub enum Kind {
    Function(Box<syn::Signature>),
    /// `of` is the enum's name.
    Constant {
        of: String,
        value: i64,
    },
    Enum {
        integer: String,
    },
    /// A structure or union with its `impl`s, or an alias.
    Type(Vec<syn::Item>),
}

impl std::fmt::Debug for Item {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}

/// A type declared before each `#include`, which tells in bindgen's output where a header starts.
const MARKER: &str = "xtask_start_of_";
/// How bindgen's name for an unnamed enum starts.
const UNNAMED: &str = "_bindgen_ty_";

pub fn release(
    api: &Api,
    release: &'static str,
    include: &Path,
    builtin_headers: &Path,
) -> Result<Declarations> {
    let mut file = syn::parse_file(&run_bindgen(api, include, builtin_headers)?)?;
    Tidy {
        typedefs: take_typedefs(&mut file),
    }
    .visit_file_mut(&mut file);
    inline_unnamed_structures(&mut file);

    let mut version = (0, 0);
    let mut items: Vec<Item> = Vec::new();
    let mut module = None;
    for item in file.items {
        if let syn::Item::Impl(block) = &item {
            let owner = items.iter_mut().rfind(|it| it.name == text(&block.self_ty));
            if let Some(Item {
                kind: Kind::Type(parts),
                ..
            }) = owner
            {
                parts.push(item);
            }
            continue;
        }
        let (name, kind) = classify(item)?;
        if let Some(header) = name.strip_prefix(MARKER) {
            module = api.headers.iter().copied().find(|it| *it == header);
            continue;
        }
        match (name.strip_prefix(api.version_macro), &kind, module) {
            (Some("_MAJOR"), Kind::Constant { value, .. }, _) => version.0 = *value as u32,
            (Some("_MINOR"), Kind::Constant { value, .. }, _) => version.1 = *value as u32,
            (_, Kind::Enum { .. }, _) if name.starts_with(UNNAMED) => {}
            // Each release has its own last value.
            (_, Kind::Constant { .. }, _) if name.split('_').any(|word| word == "LAST") => {}
            (_, _, Some(module)) => items.push(Item {
                name,
                module,
                releases: (release, release),
                kind,
            }),
            (_, _, None) => bail!("{name} comes from no known header"),
        }
    }
    ensure!(version > (0, 0), "no {}", api.version_macro);
    Ok(Declarations { version, items })
}

fn run_bindgen(api: &Api, include: &Path, builtin_headers: &Path) -> Result<String> {
    let folder = Some(include.join(api.folder))
        .filter(|it| it.is_dir())
        .unwrap_or(include.into());
    let mut source = String::new();
    for header in api
        .headers
        .iter()
        .filter(|it| folder.join(format!("{it}.h")).exists())
    {
        writeln!(
            source,
            "typedef int {MARKER}{header};\n#include <{header}.h>"
        )?;
    }
    // One target and no system headers, so that every machine writes the same code.
    let mut builder = bindgen::builder()
        .header_contents("all.h", &source)
        .clang_args([
            "--target=x86_64-unknown-linux-gnu",
            "-ffreestanding",
            "-nostdinc",
        ])
        .clang_args([builtin_headers, &folder].map(|it| format!("-I{}", it.display())))
        .detect_include_paths(false)
        .allowlist_function("(amd|hsa)_.*")
        .allowlist_type(format!("(amd|hsa)_.*|{MARKER}.*"))
        .allowlist_var(format!("{}_.*|HSA_.*(STATUS|_INFO)_.*", api.version_macro))
        .default_enum_style(bindgen::EnumVariation::NewType {
            is_bitfield: false,
            is_global: true,
        })
        .prepend_enum_name(false)
        .derive_default(true)
        .generate_comments(false)
        .layout_tests(false)
        .formatter(bindgen::Formatter::None);
    for pattern in api.excluded {
        builder = builder.blocklist_item(pattern);
    }
    for pattern in api.unexported {
        builder = builder.blocklist_function(pattern);
    }
    Ok(builder.generate()?.to_string())
}

/// Removes each `typedef struct x_s x_t`, and returns the `_t` name of each tag.
fn take_typedefs(file: &mut syn::File) -> HashMap<String, String> {
    let tags: Vec<_> = (file.items.iter())
        .filter_map(|item| match item {
            syn::Item::Struct(it) => Some(it.ident.to_string()),
            syn::Item::Union(it) => Some(it.ident.to_string()),
            _ => None,
        })
        .collect();
    let mut typedefs = HashMap::new();
    file.items.retain(|item| {
        let (tag, name) = match item {
            syn::Item::Type(alias) => (text(&alias.ty), alias.ident.to_string()),
            syn::Item::Use(syn::ItemUse {
                tree: UseTree::Path(path),
                ..
            }) => match &*path.tree {
                UseTree::Rename(it) => (it.ident.to_string(), it.rename.to_string()),
                _ => return true,
            },
            _ => return true,
        };
        let names_a_tag =
            tags.contains(&tag) && !tag.ends_with("_t") && !typedefs.contains_key(&tag);
        if names_a_tag {
            typedefs.insert(tag, name);
        }
        !names_a_tag
    });
    typedefs
}

/// ROCr 7.2 wraps a packet's `header` and `setup` in an unnamed union, only to give the pair a
/// second name. C still reaches them as `packet.header`, and with this so does Rust.
fn inline_unnamed_structures(file: &mut syn::File) {
    let mut members = HashMap::new();
    for item in &file.items {
        if let syn::Item::Struct(it) = item
            && let Some(union) = it.ident.to_string().strip_suffix("__bindgen_ty_1")
            && union.contains("__bindgen_ty")
        {
            members.insert(union.to_owned(), it.fields.clone());
        }
    }
    let is_inlined = |name: String| members.keys().any(|union| name.starts_with(union));
    file.items.retain_mut(|item| match item {
        syn::Item::Struct(it) => {
            if let syn::Fields::Named(fields) = &mut it.fields {
                let inline = |field: &syn::Field| match members.get(&text(&field.ty)) {
                    Some(inner) => inner.iter().cloned().collect(),
                    None => vec![field.clone()],
                };
                let inlined: Vec<_> = fields.named.iter().flat_map(inline).collect();
                if inlined.len() > fields.named.len() {
                    it.attrs.push(parse_quote!(#[derive(Debug)]));
                }
                fields.named = inlined.into_iter().collect();
            }
            !is_inlined(it.ident.to_string())
        }
        syn::Item::Union(it) => !is_inlined(it.ident.to_string()),
        syn::Item::Impl(it) => !is_inlined(text(&it.self_ty)),
        _ => true,
    });
}

/// Renames tags to their typedefs, shortens paths, and fixes the width of C's integers.
struct Tidy {
    typedefs: HashMap<String, String>,
}

impl VisitMut for Tidy {
    fn visit_ident_mut(&mut self, ident: &mut Ident) {
        let name = ident.to_string();
        let (tag, nested) = name.split_at(name.find("__bindgen_ty").unwrap_or(name.len()));
        if let Some(typedef) = self.typedefs.get(tag) {
            *ident = Ident::new(&format!("{typedef}{nested}"), ident.span());
        }
    }

    fn visit_field_mut(&mut self, field: &mut syn::Field) {
        // Before 7.2 this `bool` is padding, which ROCr may fill with any byte.
        if text(&field.ident) == "registered" {
            field.ty = parse_quote!(u8);
        }
        visit_mut::visit_field_mut(self, field);
    }

    fn visit_type_path_mut(&mut self, ty: &mut syn::TypePath) {
        if let Some(last) = ty.path.segments.last().cloned() {
            match last.ident.to_string().as_str() {
                "c_uint" => *ty = parse_quote!(u32),
                "c_int" => *ty = parse_quote!(i32),
                "c_char" | "c_void" | "Option" => *ty = parse_quote!(#last),
                _ => {}
            }
        }
        visit_mut::visit_type_path_mut(self, ty);
    }
}

fn classify(item: syn::Item) -> Result<(String, Kind)> {
    Ok(match &item {
        syn::Item::ForeignMod(block) => match &block.items[..] {
            [ForeignItem::Fn(it)] => (
                it.sig.ident.to_string(),
                Kind::Function(it.sig.clone().into()),
            ),
            _ => bail!("unexpected: {}", text(&item)),
        },
        syn::Item::Const(it) => {
            let value = integer(&it.expr).with_context(|| format!("unexpected: {}", text(it)))?;
            let (name, of) = (it.ident.to_string(), text(&it.ty));
            // Extensions add to core enums through unnamed ones.
            let of = if !of.starts_with(UNNAMED) {
                of
            } else if name.contains("_STATUS_") {
                "hsa_status_t".into()
            } else if name.contains("_AGENT_INFO_") {
                "hsa_agent_info_t".into()
            } else {
                bail!("{name} extends no known enum")
            };
            (name, Kind::Constant { of, value })
        }
        syn::Item::Struct(syn::ItemStruct {
            ident,
            fields: syn::Fields::Unnamed(it),
            ..
        }) => (
            ident.to_string(),
            Kind::Enum {
                integer: text(&it.unnamed[0].ty),
            },
        ),
        syn::Item::Struct(syn::ItemStruct { ident, .. })
        | syn::Item::Union(syn::ItemUnion { ident, .. })
        | syn::Item::Type(syn::ItemType { ident, .. }) => {
            (ident.to_string(), Kind::Type(vec![item]))
        }
        _ => bail!("unexpected: {}", text(&item)),
    })
}

/// The number in `1`, `-1` or `newtype(1)`.
fn integer(expression: &Expr) -> Option<i64> {
    match expression {
        Expr::Lit(syn::ExprLit {
            lit: Lit::Int(number),
            ..
        }) => number.base10_parse().ok(),
        Expr::Unary(negation) => integer(&negation.expr).map(|number| -number),
        Expr::Call(newtype) => integer(newtype.args.first()?),
        _ => None,
    }
}

pub fn text(syntax: &impl ToTokens) -> String {
    syntax.to_token_stream().to_string()
}
