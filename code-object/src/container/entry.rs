//! One entry of a bundle or an offload binary, and the target that its ID names.

use crate::{CodeObject, TargetId};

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
    /// Classifies an entry. Returns `None` for the host's.
    ///
    /// An ID is an offload kind (`hip`, `hipv4`, `openmp`, `host`), a triple and perhaps a target,
    /// joined by dashes. Where it names no target, a code object's own header does.
    pub fn new(id: &str, bytes: &'a [u8]) -> Option<Self> {
        let isa = id.split_once('-').map_or(id, |(_kind, isa)| isa);
        let is_for =
            |architectures: &[&str]| architectures.iter().any(|name| isa.starts_with(name));
        let is_hsa = is_for(&["amdgcn", "amdgpu"]) && isa.contains("-amd-amdhsa");
        let named = isa.parse().ok().filter(|_| is_hsa);
        let own = || Some(CodeObject::parse(bytes).ok()?.target().clone());
        let target = (named.clone().filter(|_| isa.contains("-gfx")))
            .or_else(own)
            .or(named);
        let kind = if let Some(target) = target {
            Kind::Amd(target)
        } else if is_for(&["spir"]) {
            Kind::Unreadable(format!("SPIR-V for {isa:?}"))
        } else if is_for(&["amdgcn", "amdgpu", "r600", "nvptx", "-"]) || id.contains("gfx") {
            Kind::Unreadable(format!("code for {isa:?}"))
        } else {
            return None;
        };
        Some(Self {
            id: id.into(),
            kind,
            bytes,
        })
    }
}
