use std::borrow::Cow;

use super::{Access, AddressSpace, ArgumentKind, RustType, owned, required};
use crate::Result;
use crate::msgpack::{Reader, text};

/// One argument of a [`Kernel`](crate::Kernel): where it goes and what it is.
#[doc(alias = "clGetKernelArgInfo")]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Argument<'a> {
    name: Option<Cow<'a, str>>,
    type_name: Option<Cow<'a, str>>,
    offset: u32,
    size: u32,
    address_space: Option<AddressSpace>,
    pointee_align: Option<u32>,
    access: Option<Access>,
    actual_access: Option<Access>,
    is_const: bool,
    is_restrict: bool,
    is_volatile: bool,
    is_pipe: bool,
    kind: ArgumentKind,
    /// The keyword, if `kind` is `Unknown`.
    unknown_kind: Option<Box<str>>,
}

impl<'a> Argument<'a> {
    /// The name in the source. OpenCL keeps it only with `-cl-kernel-arg-info`.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The type in the source, such as `float*`. Only OpenCL records it.
    pub fn type_name(&self) -> Option<&str> {
        self.type_name.as_deref()
    }

    /// The Rust type of the value or, for a pointer, of its elements.
    ///
    /// `None` unless [`type_name`](Self::type_name) is one of OpenCL's numbers or vectors: so for
    /// HIP, and for a structure, a `typedef`, `void *` and `half`, which stable Rust lacks.
    pub fn rust_type(&self) -> Option<RustType> {
        RustType::from_opencl(self.type_name()?)
    }

    /// Its offset in the kernarg segment, in bytes.
    pub fn offset(&self) -> u32 {
        self.offset
    }

    /// Its size in bytes.
    pub fn size(&self) -> u32 {
        self.size
    }

    /// The memory that it points into, if it is a pointer.
    pub fn address_space(&self) -> Option<AddressSpace> {
        self.address_space
    }

    /// The alignment of the LDS behind an [`ArgumentKind::DynamicSharedPointer`].
    pub fn pointee_align(&self) -> Option<u32> {
        self.pointee_align
    }

    /// The access that the source declares, for an image or a pipe.
    ///
    /// Compilers up to ROCm 6.1 also put a buffer's [`actual_access`](Self::actual_access) here.
    pub fn access(&self) -> Option<Access> {
        self.access
    }

    /// The access that the compiler proved, if it proved any.
    pub fn actual_access(&self) -> Option<Access> {
        self.actual_access
    }

    /// Whether it points to `const`.
    pub fn is_const(&self) -> bool {
        self.is_const
    }

    /// Whether it is a `restrict` pointer.
    pub fn is_restrict(&self) -> bool {
        self.is_restrict
    }

    /// Whether it points to `volatile`.
    pub fn is_volatile(&self) -> bool {
        self.is_volatile
    }

    /// Whether it has OpenCL's `pipe` qualifier.
    pub fn is_pipe(&self) -> bool {
        self.is_pipe
    }

    /// What a launcher must put in it.
    pub fn kind(&self) -> ArgumentKind {
        self.kind
    }

    /// The [`kind`](Self::kind) as the metadata spells it, even if it is unknown.
    pub fn kind_name(&self) -> &str {
        self.unknown_kind.as_deref().unwrap_or(self.kind.as_str())
    }

    /// Whether the launcher supplies it, rather than the kernel's caller.
    pub fn is_hidden(&self) -> bool {
        self.kind_name().starts_with("hidden_")
    }

    /// Copies the text, so that the result outlives the object's bytes.
    pub fn into_owned(self) -> Argument<'static> {
        Argument {
            name: self.name.map(owned),
            type_name: self.type_name.map(owned),
            offset: self.offset,
            size: self.size,
            address_space: self.address_space,
            pointee_align: self.pointee_align,
            access: self.access,
            actual_access: self.actual_access,
            is_const: self.is_const,
            is_restrict: self.is_restrict,
            is_volatile: self.is_volatile,
            is_pipe: self.is_pipe,
            kind: self.kind,
            unknown_kind: self.unknown_kind,
        }
    }

    pub(super) fn read(reader: &mut Reader<'a>) -> Result<Self> {
        let at = reader.offset();
        let mut name = None;
        let mut type_name = None;
        let mut offset = None;
        let mut size = None;
        let mut address_space = None;
        let mut pointee_align = None;
        let mut access = None;
        let mut actual_access = None;
        let mut is_const = false;
        let mut is_restrict = false;
        let mut is_volatile = false;
        let mut is_pipe = false;
        let mut keyword = None;
        reader.map(|value, key| {
            match key {
                b".name" => name = Some(value.string()?),
                b".type_name" => type_name = Some(value.string()?),
                b".offset" => offset = Some(value.number()?),
                b".size" => size = Some(value.number()?),
                b".address_space" => address_space = Some(AddressSpace::from_word(value.word()?)),
                b".pointee_align" => pointee_align = Some(value.number()?),
                b".access" => access = Some(Access::from_word(value.word()?)),
                b".actual_access" => actual_access = Some(Access::from_word(value.word()?)),
                b".is_const" => is_const = value.flag()?,
                b".is_restrict" => is_restrict = value.flag()?,
                b".is_volatile" => is_volatile = value.flag()?,
                b".is_pipe" => is_pipe = value.flag()?,
                b".value_kind" => keyword = Some(value.word()?),
                _ => value.skip()?,
            }
            Ok(())
        })?;
        let keyword = required(keyword, ".value_kind", at)?;
        let kind = ArgumentKind::from_word(keyword);
        Ok(Self {
            name,
            type_name,
            offset: required(offset, ".offset", at)?,
            size: required(size, ".size", at)?,
            address_space,
            pointee_align,
            access,
            actual_access,
            is_const,
            is_restrict,
            is_volatile,
            is_pipe,
            kind,
            unknown_kind: (kind == ArgumentKind::Unknown).then(|| text(keyword).into()),
        })
    }
}
