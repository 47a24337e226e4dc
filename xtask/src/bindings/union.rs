//! Merges the releases' declarations.

use anyhow::{Result, ensure};

use super::api::Api;
use super::parse::{Declarations, Item, Kind, text};

/// Every declaration of the releases, which come oldest first, in its newest form.
/// A constant or signature that changed is an error, unless its enum is known to be renumbered.
pub fn merge(api: &Api, releases: Vec<Declarations>) -> Result<Vec<Item>> {
    let mut all: Vec<Item> = Vec::new();
    let mut conflicts = Vec::new();
    for release in releases {
        // A new item goes after its neighbour in the header.
        let mut next = 0;
        for mut item in release.items {
            let renumbered = is_renumbered(api, &item);
            if renumbered {
                item.module = if release.version.0 < 3 { "v2" } else { "v3" };
            }
            let same =
                |it: &Item| it.name == item.name && (!renumbered || it.module == item.module);
            if let Some(index) = all.iter().position(same) {
                if contract(&all[index]) != contract(&item) {
                    conflicts.push(format!("{} in {:?}", item.name, release.version));
                }
                let known = &mut all[index];
                known.releases.1 = item.releases.1;
                (known.kind, known.module) = (item.kind, item.module);
                next = index + 1;
            } else {
                all.insert(next, item);
                next += 1;
            }
        }
    }
    ensure!(
        conflicts.is_empty(),
        "these changed between releases: {}",
        conflicts.join(", ")
    );
    let functions = all
        .iter()
        .filter(|it| matches!(it.kind, Kind::Function(_)))
        .count();
    ensure!(
        functions == api.functions,
        "found {functions} functions, not {}",
        api.functions
    );
    Ok(all)
}

fn is_renumbered(api: &Api, item: &Item) -> bool {
    matches!(&item.kind, Kind::Constant { of, .. } if api.renumbered.contains(&of.as_str()))
}

/// What must be the same in every release. The -sys crates' tests compare the structures.
fn contract(item: &Item) -> Vec<String> {
    match &item.kind {
        // An enum can turn from signed to unsigned, so compare the bits.
        Kind::Constant { value, .. } => vec![(*value as u32).to_string()],
        Kind::Function(signature) => (signature.inputs.iter())
            .map(|argument| match argument {
                // ROCr 7.2 gives one `int` this name.
                syn::FnArg::Typed(argument) if text(&argument.ty) == "hsa_handle_t" => "i32".into(),
                syn::FnArg::Typed(argument) => text(&argument.ty).replace("* const", "* mut"),
                syn::FnArg::Receiver(receiver) => text(receiver),
            })
            .chain([text(&signature.output)])
            .collect(),
        Kind::Enum { .. } | Kind::Type(_) => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::super::api::COMGR;
    use super::*;

    fn release(major: u32, of: &str, value: i64) -> Declarations {
        let kind = Kind::Constant {
            of: of.into(),
            value,
        };
        Declarations {
            version: (major, 0),
            items: vec![Item {
                name: "X".into(),
                module: "amd_comgr",
                releases: ("", ""),
                kind,
            }],
        }
    }

    #[test]
    fn a_declaration_takes_its_newest_shape() {
        let api = Api {
            functions: 0,
            ..COMGR
        };
        let releases = [("1", "u8"), ("2", "u16"), ("3", "u32")].map(|(name, integer)| {
            let mut release = release(3, "", 0);
            let integer = integer.into();
            release.items[0].kind = Kind::Enum { integer };
            release.items[0].releases = (name, name);
            release
        });
        let merged = merge(&api, releases.into()).unwrap();
        assert!(matches!(&merged[0].kind, Kind::Enum { integer } if integer == "u32"));
        assert_eq!(merged[0].releases, ("1", "3"));
    }

    #[test]
    fn only_known_enums_may_be_renumbered() {
        let api = Api {
            functions: 0,
            ..COMGR
        };
        let both = |of| merge(&api, vec![release(2, of, 4), release(3, of, 3)]);
        let modules: Vec<_> = both("amd_comgr_language_t")
            .unwrap()
            .iter()
            .map(|it| it.module)
            .collect();
        assert_eq!(modules, ["v3", "v2"]);
        assert!(
            both("amd_comgr_status_t")
                .unwrap_err()
                .to_string()
                .contains("X in (3, 0)")
        );
    }
}
