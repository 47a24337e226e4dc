mod argument;
mod kernel;
mod kinds;
mod parameter;
mod record;
mod rust_type;
mod scalar;
mod value;

use std::borrow::Cow;
use std::sync::OnceLock;

pub use argument::Argument;
pub use kernel::Kernel;
pub use kinds::{Access, AddressSpace, ArgumentKind, KernelKind};
pub use parameter::Parameter;
pub use rust_type::RustType;
pub use scalar::Scalar;
pub use value::Value;
pub(crate) use value::read_tree;

use crate::msgpack::Reader;
use crate::{Error, Result};

/// What a compiler recorded about an object's kernels, from
/// [`CodeObject::metadata`](crate::CodeObject::metadata).
///
/// ```
/// # let bytes = samples::code_for_gfx90a();
/// let metadata = amdgpu_code_object::CodeObject::parse(&bytes)?.metadata()?;
/// for kernel in metadata.kernels() {
///     assert_eq!(kernel.vgpr_spill_count(), 0, "{} spills", kernel.name());
/// }
/// # Ok::<(), amdgpu_code_object::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Metadata<'a> {
    version: Option<[u32; 2]>,
    target: Option<Cow<'a, str>>,
    printf: Vec<Cow<'a, str>>,
    kernels: Vec<Kernel<'a>>,
    /// Indexes of `kernels`, sorted by name at the first lookup.
    by_name: OnceLock<Vec<usize>>,
    /// Likewise by symbol, at the first lookup that finds no name.
    by_symbol: OnceLock<Vec<usize>>,
}

impl<'a> Metadata<'a> {
    pub(crate) fn read(notes: impl Iterator<Item = Reader<'a>>) -> Result<Self> {
        let mut all = Self::default();
        for mut note in notes {
            note.map(|value, key| {
                match key {
                    b"amdhsa.kernels" => value.list(&mut all.kernels, Kernel::read)?,
                    b"amdhsa.printf" => value.list(&mut all.printf, Reader::string)?,
                    b"amdhsa.target" if all.target.is_none() => all.target = Some(value.string()?),
                    b"amdhsa.version" if all.version.is_none() => {
                        all.version = Some(value.numbers()?)
                    }
                    _ => value.skip()?,
                }
                Ok(())
            })?;
        }
        Ok(all)
    }

    /// The kernels, in file order.
    pub fn kernels(&self) -> &[Kernel<'a>] {
        &self.kernels
    }

    /// The kernel with this [`name`](Kernel::name) or [`symbol`](Kernel::symbol).
    pub fn kernel(&self, name: &str) -> Option<&Kernel<'a>> {
        let named = |name| self.find(&self.by_name, Kernel::name, name);
        let with_symbol = |symbol: &str| self.find(&self.by_symbol, Kernel::symbol, symbol);
        // Only in assembly can the symbol be other than the name plus ".kd".
        named(name)
            .or_else(|| named(name.strip_suffix(".kd")?))
            .or_else(|| with_symbol(name))
            .or_else(|| with_symbol(&format!("{name}.kd")))
    }

    /// The first kernel whose `key` is `wanted`. `order` keeps their indexes sorted by that key.
    fn find(
        &self,
        order: &OnceLock<Vec<usize>>,
        key: for<'k> fn(&'k Kernel<'a>) -> &'k str,
        wanted: &str,
    ) -> Option<&Kernel<'a>> {
        let order = order.get_or_init(|| {
            let mut indexes = Vec::from_iter(0..self.kernels.len());
            indexes.sort_by_key(|&index| key(&self.kernels[index]));
            indexes
        });
        let first = order.partition_point(|&index| key(&self.kernels[index]) < wanted);
        Some(&self.kernels[*order.get(first)?]).filter(|kernel| key(kernel) == wanted)
    }

    /// The metadata format's major and minor version, such as `[1, 2]`.
    pub fn version(&self) -> Option<[u32; 2]> {
        self.version
    }

    /// The ISA name that the compiler recorded. Assembled and version 3 objects lack it, so
    /// prefer [`CodeObject::target`](crate::CodeObject::target).
    pub fn target(&self) -> Option<&str> {
        self.target.as_deref()
    }

    /// The OpenCL `printf` calls, each as `ID:ARGUMENT-COUNT:SIZE:...:FORMAT`.
    pub fn printf_formats(&self) -> impl ExactSizeIterator<Item = &str> {
        self.printf.iter().map(|format| &**format)
    }

    /// Copies the text, so that the result outlives the object's bytes.
    pub fn into_owned(self) -> Metadata<'static> {
        Metadata {
            version: self.version,
            target: self.target.map(owned),
            printf: self.printf.into_iter().map(owned).collect(),
            kernels: self.kernels.into_iter().map(Kernel::into_owned).collect(),
            by_name: self.by_name,
            by_symbol: self.by_symbol,
        }
    }
}

/// Adds kernels, such as those of a library's other code objects.
impl<'a> Extend<Kernel<'a>> for Metadata<'a> {
    fn extend<I: IntoIterator<Item = Kernel<'a>>>(&mut self, kernels: I) {
        self.kernels.extend(kernels);
        self.by_name.take();
        self.by_symbol.take();
    }
}

fn owned(text: Cow<'_, str>) -> Cow<'static, str> {
    Cow::Owned(text.into_owned())
}

/// Unwraps the value of a key that the format requires of the map at `offset`.
#[inline]
fn required<T>(value: Option<T>, key: &str, offset: u64) -> Result<T> {
    value.ok_or_else(|| Error::malformed(offset, format!("a map in the metadata lacks {key}")))
}
