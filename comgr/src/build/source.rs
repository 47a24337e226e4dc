//! The inputs of a build.

use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::{fmt, fs, slice};

use amdgpu_code_object::{Container, TargetId};
use serde::{Deserialize, Serialize};

use crate::data::{BITCODE_MAGIC, ELF_MAGIC};
use crate::{Error, Result};

/// The largest source or header that a build accepts.
const MAX_BYTES: u64 = 1 << 30;

/// How a plain offload bundle starts, and a compressed one.
const BUNDLE_MAGICS: [&[u8]; 2] = [b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Kind {
    OpenCl,
    Hip,
    LlvmIr,
    Bitcode,
    Assembly,
    Relocatable,
}

impl Kind {
    /// Whether Clang's preprocessor and front end read it.
    pub(crate) fn is_c(self) -> bool {
        matches!(self, Self::OpenCl | Self::Hip)
    }

    /// Whether it joins the build only at the final link.
    pub(crate) fn is_machine_code(self) -> bool {
        matches!(self, Self::Assembly | Self::Relocatable)
    }
}

/// One input of a [`Build`](crate::Build).
///
/// Its name is only a label for diagnostics and `__FILE__`, so any text will do. Bitcode,
/// assembly and objects may come in an offload bundle, from which a build takes its target's.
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

    /// HIP device code. Attributes such as `__global__` are defined, but HIP's headers are not
    /// built in.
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

    /// A file, which is read when the build runs. It can include the files around it.
    ///
    /// Its ending, in any letter case, gives the language: `.cl`, `.hip` (or `.cu`, `.cpp`),
    /// `.ll`, `.bc`, `.s` (or `.asm`) or `.o`. Any other is an error.
    pub fn file(path: impl Into<PathBuf>) -> Result<Self> {
        let path = path.into();
        let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
        let kind = match ending.to_str() {
            Some("cl") => Kind::OpenCl,
            Some("hip" | "cu" | "cpp") => Kind::Hip,
            Some("ll") => Kind::LlvmIr,
            Some("bc") => Kind::Bitcode,
            Some("s" | "asm") => Kind::Assembly,
            Some("o") => Kind::Relocatable,
            _ => {
                return Err(Error::invalid(format!(
                    "cannot tell the language of {}: its name must end in .cl, .hip, .ll, .bc, .s or .o",
                    path.display()
                )));
            }
        };
        let origin = Origin::File(path);
        Ok(Self { kind, origin })
    }

    fn new(kind: Kind, name: String, bytes: Vec<u8>) -> Self {
        let origin = Origin::Memory { name, bytes };
        Self { kind, origin }
    }

    fn name(&self) -> String {
        match &self.origin {
            Origin::Memory { name, .. } => name.clone(),
            Origin::File(path) => path.display().to_string(),
        }
    }

    pub(crate) fn open(&self, target: &TargetId) -> Result<Input> {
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
            let message = format!("{name} is UTF-16 or UTF-32 text: save it as UTF-8");
            return Err(Error::invalid(message));
        }
        let is_bundle = BUNDLE_MAGICS.iter().any(|magic| bytes.starts_with(magic));
        let (kind, bytes) = match is_bundle && !self.kind.is_c() {
            true => unbundle(self.kind, &bytes, target)
                .map_err(|error| Error::invalid(format!("{name}: {error}")))?,
            false => (self.kind, bytes),
        };
        Ok(Input {
            kind,
            name,
            path,
            content: Content::Given(bytes),
        })
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}({:?})", self.kind, self.name())
    }
}

/// A source with its bytes at hand.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Input {
    pub(crate) kind: Kind,
    pub(crate) name: String,
    /// The absolute path, if it came from a file.
    pub(crate) path: Option<OsString>,
    pub(crate) content: Content,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Content {
    Given(#[serde(with = "serde_bytes")] Vec<u8>),
    /// The bitcode that another worker compiled it to.
    Compiled(#[serde(with = "serde_bytes")] Vec<u8>),
}

impl Input {
    pub(crate) fn bytes(&self) -> &[u8] {
        let (Content::Given(bytes) | Content::Compiled(bytes)) = &self.content;
        without_byte_order_mark(bytes)
    }

    pub(crate) fn needs_compiling(&self) -> bool {
        self.kind.is_c() && matches!(self.content, Content::Given(_))
    }

    pub(crate) fn folder(&self) -> Option<&Path> {
        Path::new(self.path.as_ref()?).parent()
    }
}

/// Only Clang's front end would skip one, and only at the very start of a file.
pub(super) fn without_byte_order_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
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
        return Err(Error::invalid(format!("{name} is not a regular file")));
    }
    check_size(name, metadata.len())?;
    let bytes = fs::read(path).map_err(failed())?;
    Ok((bytes, path::absolute(path).map_err(failed())?))
}

pub(super) fn check_size(name: &str, size: u64) -> Result<()> {
    if size > MAX_BYTES {
        let message = format!("{name} has {size} bytes, and the limit is 1 GiB");
        return Err(Error::invalid(message));
    }
    Ok(())
}
