//! The inputs of a build.

use std::path::{self, Path, PathBuf};
use std::{fmt, fs, slice};

use amdgpu_code_object::{Container, TargetId};

use super::error::{Error, Result, SourceFault};
use super::job::{
    BITCODE_MAGIC, Content, ELF_MAGIC, Input, Kind, check_size, without_byte_order_mark,
};
use super::text::with_causes;

/// One input of a [`Build`](crate::Build).
///
/// Its name is only a label for diagnostics and `__FILE__`, so it can be any text. Bitcode,
/// objects and [containers](Container) are known by their content, whatever the source claims to be.
/// From each bundle in a container, a build takes the entry for its target.
///
/// ```
/// use comgr::Source;
///
/// let from_memory = Source::opencl("idle.cl", "kernel void idle() {}");
/// let from_disk = Source::file("kernels/blur.cl")?;
/// # Ok::<(), comgr::Error>(())
/// ```
#[derive(Clone)]
pub struct Source {
    kind: Kind,
    origin: Origin,
    name_expressions: Vec<String>,
}

#[derive(Clone)]
enum Origin {
    Memory { name: String, bytes: Vec<u8> },
    File(PathBuf),
}

impl Source {
    /// OpenCL C. It needs no header from ROCm or Clang.
    pub fn opencl(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self::new(Kind::OpenCl, name.into(), text.into().into())
    }

    /// HIP device code. Attributes such as `__global__` are defined. The rest of HIP comes with
    /// `#include <hip/hip_runtime.h>` or [`Build::hip_runtime`](crate::Build::hip_runtime).
    pub fn hip(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self::new(Kind::Hip, name.into(), text.into().into())
    }

    /// LLVM IR as text.
    pub fn llvm_ir(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self::new(Kind::LlvmIr, name.into(), text.into().into())
    }

    /// LLVM bitcode, from an LLVM no newer than Comgr's.
    pub fn bitcode(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self::new(Kind::Bitcode, name.into(), bytes.into())
    }

    /// Assembly. It does not go through the C preprocessor, so `#if` and the like are refused.
    pub fn assembly(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self::new(Kind::Assembly, name.into(), text.into().into())
    }

    /// A relocatable code object.
    pub fn relocatable(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self::new(Kind::Relocatable, name.into(), bytes.into())
    }

    /// A file, which is read when the build runs. It can include files by paths relative to itself.
    ///
    /// Its ending, in any letter case, gives the language: `.cl`, `.clcpp`, `.hip` (or `.cu`,
    /// `.cpp`), `.ll`, `.bc`, `.s` (or `.asm`) or `.o`.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidInput`] if the file has any other ending. A missing file is reported by the
    /// build.
    pub fn file(path: impl Into<PathBuf>) -> Result<Self> {
        let path = path.into();
        let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
        let kind = match ending.to_str() {
            Some("cl") => Kind::OpenCl,
            Some("clcpp") => Kind::OpenClCpp,
            Some("hip" | "cu" | "cpp") => Kind::Hip,
            Some("ll") => Kind::LlvmIr,
            Some("bc") => Kind::Bitcode,
            Some("s" | "asm") => Kind::Assembly,
            Some("o") => Kind::Relocatable,
            _ => {
                return Err(SourceFault::UnknownEnding
                    .of(path.display().to_string())
                    .into());
            }
        };
        Ok(Self::from_origin(kind, Origin::File(path)))
    }

    fn new(kind: Kind, name: String, bytes: Vec<u8>) -> Self {
        Self::from_origin(kind, Origin::Memory { name, bytes })
    }

    fn from_origin(kind: Kind, origin: Origin) -> Self {
        Self {
            kind,
            origin,
            name_expressions: Vec::new(),
        }
    }

    /// Its name expressions, if it is of a language that has them.
    pub(super) fn name_expressions(&mut self) -> Option<&mut Vec<String>> {
        (self.kind == Kind::Hip).then_some(&mut self.name_expressions)
    }

    fn name(&self) -> String {
        match &self.origin {
            Origin::Memory { name, .. } => name.clone(),
            Origin::File(path) => path.display().to_string(),
        }
    }

    /// Reads it. A container gives an input for each of its bundles.
    pub(super) fn open(&self, target: &TargetId) -> Result<Vec<Input>> {
        let name = self.name();
        let (bytes, path) = match &self.origin {
            Origin::Memory { bytes, .. } => {
                check_size(&name, bytes.len() as u64)?;
                (bytes.clone(), None)
            }
            Origin::File(path) => {
                let (bytes, absolute) = read(path, &name)?;
                (bytes, Some(absolute.into()))
            }
        };
        if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
            return Err(SourceFault::WideText.of(name).into());
        }
        let input = |kind, content| Input {
            kind,
            name: name.clone(),
            path: path.clone(),
            content,
            name_expressions: self.name_expressions.clone(),
        };
        let container = Container::new(&bytes);
        if !container.is_wrapper() {
            let kind = binary_kind(&bytes).unwrap_or(self.kind);
            return Ok(vec![input(kind, Content::Given(bytes))]);
        }
        let refuse = |reason| SourceFault::Container { reason }.of(&name);
        let images = container.best_of_each_bundle(slice::from_ref(target));
        let images = images.map_err(|error| refuse(with_causes(&error)))?;
        if images.is_empty() {
            return Err(refuse("it has no GPU code".into()).into());
        }
        // A text bundle starts with a comment in the language of its entries.
        let text_kind = match without_byte_order_mark(&bytes).trim_ascii_start() {
            [b'#', ..] => Kind::Assembly,
            [b';', ..] => Kind::LlvmIr,
            [b'/', ..] if !self.kind.is_c() => Kind::Hip,
            _ => self.kind,
        };
        let unpacked = images.iter().map(|image| {
            let kind = binary_kind(image.bytes()).unwrap_or(text_kind);
            input(kind, Content::Unpacked(image.bytes().into()))
        });
        Ok(unpacked.collect())
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}({:?})", self.kind, self.name())
    }
}

/// The contents overrule the name: hipcc's `.o` may hold bitcode.
fn binary_kind(bytes: &[u8]) -> Option<Kind> {
    let kinds = [
        (BITCODE_MAGIC, Kind::Bitcode),
        (ELF_MAGIC, Kind::Relocatable),
    ];
    (kinds.into_iter()).find_map(|(magic, kind)| bytes.starts_with(magic).then_some(kind))
}

fn read(path: &Path, name: &str) -> Result<(Vec<u8>, PathBuf)> {
    let failed = || Error::io(format!("read {name}"));
    let metadata = fs::metadata(path).map_err(failed())?;
    if !metadata.is_file() {
        return Err(SourceFault::NotAFile.of(name).into());
    }
    check_size(name, metadata.len())?;
    let bytes = fs::read(path).map_err(failed())?;
    Ok((bytes, path::absolute(path).map_err(failed())?))
}
