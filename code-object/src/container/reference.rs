//! A library's reference to the kpack archives that hold its code.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::Container;
use crate::msgpack::Reader;
use crate::{Error, Limits, Result, TargetId};

const PLACEHOLDER: &str = "@GFXARCH@";
/// AMD's loader reads no more of a reference.
const MAX_SIZE: usize = 64 << 10;

/// Where a library from ROCm 7.13 or later keeps its GPU code, from [`Container::contents`].
///
/// ```standalone_crate
/// use amdgpu_code_object::{Container, Content};
/// use std::{fs, path::Path};
///
/// # let _folder = samples::file("librocrand.so", samples::code_for_gfx90a());
/// let (library, mut images) = (Path::new("librocrand.so"), 0);
/// for content in Container::new(&fs::read(library)?).contents() {
///     match content? {
///         Content::Image(_) => images += 1,
///         Content::Kpack(reference) => {
///             for archive in reference.find_archives(library, |_| true) {
///                 images += reference.container(&fs::read(archive)?).images().count();
///             }
///         }
///         other => eprintln!("passed over: {other:?}"),
///     }
/// }
/// assert!(images > 0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KpackReference {
    name: String,
    search_paths: Vec<String>,
}

impl KpackReference {
    /// The name under which archives list the library.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The archives' paths, relative to the library's folder. `@GFXARCH@` stands for a target.
    pub fn search_paths(&self) -> &[String] {
        &self.search_paths
    }

    /// A container of this library's code in `archive`. Other libraries' code in it is skipped.
    pub fn container<'a>(&'a self, archive: &'a [u8]) -> Container<'a> {
        Container {
            library: Some(&self.name),
            ..Container::new(archive)
        }
    }

    /// The archives that exist for the library at `library`, in the order that HIP tries them.
    ///
    /// Where a path has `@GFXARCH@`, `is_wanted` chooses among the targets that have a file.
    ///
    /// As in HIP, the files in `ROCM_KPACK_PATH` replace the search, and those in
    /// `ROCM_KPACK_PATH_PREFIX` come before it. This is the only function of the crate that looks
    /// at the disk.
    pub fn find_archives(
        &self,
        library: &Path,
        mut is_wanted: impl FnMut(&TargetId) -> bool,
    ) -> Vec<PathBuf> {
        let listed = |name| {
            let list = env::var_os(name).filter(|list| !list.is_empty())?;
            Some(Vec::from_iter(env::split_paths(&list)))
        };
        let paths = listed("ROCM_KPACK_PATH").unwrap_or_else(|| {
            let library = fs::canonicalize(library).unwrap_or_else(|_| library.into());
            let folder = library.parent().unwrap_or(&library);
            let searched =
                (self.search_paths.iter()).flat_map(|path| expand(folder, path, &mut is_wanted));
            let before = listed("ROCM_KPACK_PATH_PREFIX").unwrap_or_default();
            before.into_iter().chain(searched).collect()
        });
        let mut seen = HashSet::new();
        (paths.into_iter().flat_map(fs::canonicalize))
            .filter(|path| path.is_file() && seen.insert(path.clone()))
            .collect()
    }

    pub(super) fn read(bytes: &[u8], offset: u64, limits: Limits) -> Result<Self> {
        let (mut name, mut paths) = (None, Vec::new());
        let bytes = &bytes[..bytes.len().min(MAX_SIZE)];
        Reader::new(bytes, offset, "the kpack reference", limits).map(|value, key| {
            match key {
                b"kernel_name" => name = Some(value.string()?),
                b"kpack_search_paths" => value.list(&mut paths, Reader::string)?,
                _ => value.skip()?,
            }
            Ok(())
        })?;
        let lacks = || Error::malformed(offset, "the kpack reference lacks kernel_name");
        Ok(Self {
            name: name.ok_or_else(lacks)?.into(),
            search_paths: paths.into_iter().map(String::from).collect(),
        })
    }
}

/// The paths that `pattern` stands for, among the names in its folder.
fn expand(
    base: &Path,
    pattern: &str,
    is_wanted: &mut impl FnMut(&TargetId) -> bool,
) -> Vec<PathBuf> {
    let Some((before, after)) = pattern.split_once(PLACEHOLDER) else {
        return vec![base.join(pattern)];
    };
    let (folder, prefix) = before.split_at(before.rfind('/').map_or(0, |slash| slash + 1));
    let suffix = after.split('/').next().unwrap_or(after);
    let entries = fs::read_dir(base.join(folder))
        .into_iter()
        .flatten()
        .flatten();
    let mut paths = Vec::from_iter(entries.filter_map(|entry| {
        let name = entry.file_name().into_string().ok()?;
        let target = name.strip_prefix(prefix)?.strip_suffix(suffix)?;
        is_wanted(&target.parse().ok()?).then(|| base.join([before, target, after].concat()))
    }));
    paths.sort();
    paths
}
