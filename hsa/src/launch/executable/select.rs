//! Picks a GPU's code out of a file.

use std::fs;
use std::path::Path;

use amdgpu_code_object::{self as reader, Container, Image, KpackReference, TargetId};

use crate::binding::AlignedCode;
use crate::launch::error::code::CodeProblem;
use crate::launch::error::{Error, Result};

/// Copies the best code object of each bundle, for a GPU with these ISAs. The list is never empty,
/// and starts with the best match of all.
pub(super) fn from_bytes(bytes: &[u8], isas: &[TargetId]) -> Result<Vec<AlignedCode>> {
    let (container, mut chosen) = (Container::new(bytes), Vec::new());
    let mut images = container.images().peekable();
    while let Some(first) = images.next() {
        let mut bundle = vec![first?];
        let index = bundle[0].bundle_index();
        while let Some(Ok(image)) =
            images.next_if(|next| next.as_ref().is_ok_and(|next| next.bundle_index() == index))
        {
            bundle.push(image);
        }
        chosen.extend(best_of(&bundle, isas));
    }
    match best_first(chosen, isas) {
        Some(chosen) => Ok(chosen),
        // No bundle matches, so `best_match` fails, and its error says what the file holds.
        None => Ok(vec![AlignedCode::from(
            container.best_match(isas)?.parse()?.bytes(),
        )]),
    }
}

/// Like [`from_bytes`], for a file or the kpack archives that it refers to.
pub(super) fn from_file(path: &Path, isas: &[TargetId]) -> Result<Vec<AlignedCode>> {
    match from_bytes(&read(path)?, isas) {
        Err(Error::CodeObject(reader::Error::InKpack(reference))) => {
            from_archives(path, &reference, isas)
        }
        chosen => chosen,
    }
}

fn from_archives(
    library: &Path,
    reference: &KpackReference,
    isas: &[TargetId],
) -> Result<Vec<AlignedCode>> {
    let paths = reference.find_archives(library, |code| isas.iter().any(|isa| code.runs_on(isa)));
    let archives = paths
        .iter()
        .map(|path| read(path))
        .collect::<Result<Vec<_>>>()?;
    let images = archives
        .iter()
        .flat_map(|bytes| reference.container(bytes).images());
    let mut images = images.collect::<Result<Vec<_>, _>>()?;
    // A bundle's targets are spread over the archives. Its name ends in its number.
    images.sort_by_cached_key(|image| image.entry_id().map(|name| (name.len(), name.to_owned())));
    let bundles = images.chunk_by(|a, b| a.entry_id() == b.entry_id());
    let chosen = bundles.filter_map(|bundle| best_of(bundle, isas)).collect();
    best_first(chosen, isas).ok_or_else(|| {
        Error::Code(CodeProblem::NoKpackArchive {
            search_paths: reference.search_paths().into(),
            targets: isas.into(),
        })
    })
}

fn best_of(bundle: &[Image<'_>], isas: &[TargetId]) -> Option<(TargetId, AlignedCode)> {
    let objects = Vec::from_iter(bundle.iter().filter(|image| image.is_code_object()));
    let best = objects[TargetId::best_match(objects.iter().map(|image| image.target()), isas)?];
    Some((best.target().clone(), AlignedCode::from(best.bytes())))
}

fn best_first(
    mut chosen: Vec<(TargetId, AlignedCode)>,
    isas: &[TargetId],
) -> Option<Vec<AlignedCode>> {
    let best = TargetId::best_match(chosen.iter().map(|(target, _)| target), isas)?;
    chosen[..=best].rotate_right(1);
    Some(chosen.into_iter().map(|(_, code)| code).collect())
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(|source| {
        Error::Code(CodeProblem::File {
            path: path.into(),
            source,
        })
    })
}
