//! One entry of a bundle or an offload binary, and the target that its ID names.

use crate::{CodeObject, Error, Result, TargetId};

/// The longest ID that is accepted, in bytes.
pub(super) const MAX_ID: usize = 1024;

/// An entry that holds something for a GPU.
#[derive(Clone)]
pub(super) struct Entry<'a> {
    pub id: String,
    pub kind: Kind,
    pub bytes: &'a [u8],
}

#[derive(Clone)]
pub(super) enum Kind {
    Amd(TargetId),
    Unreadable(String),
}

impl<'a> Entry<'a> {
    /// Classifies an entry that is listed at offset `at`. Returns `None` for the host's entry.
    ///
    /// An ID is an offload kind (`hip`, `hipv4`, `openmp`, `host`), a triple and perhaps a target,
    /// joined by dashes.
    pub fn new(id: &str, bytes: &'a [u8], at: u64) -> Result<Option<Self>> {
        let isa = id.split_once('-').map_or(id, |(_kind, isa)| isa);
        let is_for =
            |architectures: &[&str]| architectures.iter().any(|name| isa.starts_with(name));
        let is_hsa = is_for(&["amdgcn", "amdgpu"]) && isa.contains("-amd-amdhsa");
        let kind = if is_hsa && isa.contains("-gfx") {
            let fault =
                |error| Error::malformed(at, format!("bundle entry {id:?} is unreadable: {error}"));
            Kind::Amd(isa.parse().map_err(fault)?)
        } else if let Ok(object) = CodeObject::parse(bytes) {
            Kind::Amd(object.target().clone())
        } else if let Some(target) = isa.parse().ok().filter(|_| is_hsa) {
            Kind::Amd(target)
        } else if is_for(&["spir"]) {
            Kind::Unreadable(format!("SPIR-V for {isa:?}"))
        } else if is_for(&["amdgcn", "amdgpu", "r600", "nvptx", "-"]) {
            Kind::Unreadable(format!("code for {isa:?}"))
        } else {
            return Ok(None);
        };
        Ok(Some(Self {
            id: id.into(),
            kind,
            bytes,
        }))
    }
}
