//! The inputs of a build.

use std::path::{self, Path, PathBuf};
use std::{fmt, fs, slice};

use amdgpu_code_object::{Container, TargetId};

use super::error::{Error, Result, SourceFault};
use super::job::{BITCODE_MAGIC, ELF_MAGIC};
use super::job::{Content, Input, Kind, check_size};

/// How a plain offload bundle starts, and a compressed one.
const BUNDLE_MAGICS: [&[u8]; 2] = [b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB"];

/// One input of a [`Build`](crate::Build).
///
/// Its name is only a label for diagnostics and `__FILE__`, so it can be any text. Bitcode,
/// assembly and objects may come in an offload bundle, from which a build takes the entry for its
/// target.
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

    pub(super) fn open(&self, target: &TargetId) -> Result<Input> {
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
        let is_bundle = BUNDLE_MAGICS.iter().any(|magic| bytes.starts_with(magic));
        let (kind, bytes) = if is_bundle && !self.kind.is_c() {
            unbundle(self.kind, &bytes, target).map_err(|error| {
                SourceFault::Container {
                    reason: error.to_string(),
                }
                .of(&name)
            })?
        } else {
            (self.kind, bytes)
        };
        Ok(Input {
            kind,
            name,
            path,
            content: Content::Given(bytes),
            name_expressions: self.name_expressions.clone(),
        })
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}({:?})", self.kind, self.name())
    }
}

/// A bundle's entry for `target`. The contents tell its kind: hipcc's `.o` may hold bitcode.
fn unbundle(
    kind: Kind,
    bundle: &[u8],
    target: &TargetId,
) -> amdgpu_code_object::Result<(Kind, Vec<u8>)> {
    let image = Container::new(bundle).best_match(slice::from_ref(target))?;
    let kind = match image.bytes() {
        bytes if bytes.starts_with(BITCODE_MAGIC) => Kind::Bitcode,
        bytes if bytes.starts_with(ELF_MAGIC) => Kind::Relocatable,
        _ => kind,
    };
    Ok((kind, image.bytes().into()))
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
