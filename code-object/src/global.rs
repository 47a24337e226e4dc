use object::LittleEndian as LE;
use object::read::elf::SectionHeader as _;

use crate::elf::Elf;
use crate::symbol::Table;
use crate::{Error, Result};

/// A global variable's size and initial value, read from an ELF file without loading it.
///
/// A pointer in the initial value reads as zero, since only the loader knows addresses.
///
/// ```standalone_crate
/// # let _folder = samples::file("kernels.hsaco", samples::code_for_gfx90a());
/// use amdgpu_code_object::Global;
///
/// let image = std::fs::read("kernels.hsaco")?;
/// let global = Global::find(&image, "block_size")?.ok_or("no such global")?;
/// let mut value = [0; 4];
/// global.copy_to(&mut value)?;
/// assert_eq!(u32::from_le_bytes(value), 256);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Global<'a> {
    size: u64,
    writable: bool,
    stored: Option<(u64, &'a [u8])>,
}

impl<'a> Global<'a> {
    /// Looks `name` up in any 64-bit little-endian ELF file: an AMD executable or relocatable
    /// object, or a CUDA cubin. Returns `None` if the file defines no such variable.
    ///
    /// # Errors
    ///
    /// - [`Error::WrongFormat`] if `image` is not a 64-bit little-endian ELF file.
    /// - [`Error::Malformed`] if its headers or symbols are damaged, or the variable lies outside
    ///   its section or the file.
    pub fn find(image: &'a [u8], name: &str) -> Result<Option<Self>> {
        Self::in_elf(Elf::parse(image, "an ELF image")?, name)
    }

    pub(crate) fn in_elf(elf: Elf<'a>, name: &str) -> Result<Option<Self>> {
        let Some(symbol) = Table::static_or_dynamic(elf)?.find(name)? else {
            return Ok(None);
        };
        let stored = match symbol.section {
            None if symbol.is_common() => None,
            None => return Ok(None),
            Some((_, section)) => {
                let outside =
                    || elf.fault(symbol.entry, format!("{name:?} ends outside its section"));
                elf.contents(section)?;
                let within = symbol.offset_in_section().ok_or_else(outside)?;
                symbol
                    .bytes()
                    .map(|bytes| (section.sh_offset(LE) + within, bytes))
            }
        };
        Ok(Some(Self {
            size: symbol.size(),
            writable: symbol.is_writable(),
            stored,
        }))
    }

    /// Its size in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Whether kernels may write it: false for `.rodata`.
    pub fn is_writable(&self) -> bool {
        self.writable
    }

    /// Its initial value as the file stores it. `None` for one in `.bss`, which starts as zeros.
    pub fn initial_bytes(&self) -> Option<&'a [u8]> {
        self.stored.map(|(_, bytes)| bytes)
    }

    /// Where [`initial_bytes`](Self::initial_bytes) lie in the file, for patching a copy of it.
    pub fn file_offset(&self) -> Option<u64> {
        self.stored.map(|(offset, _)| offset)
    }

    /// Fills `buffer` with the initial value, whether stored or zeros.
    ///
    /// # Errors
    ///
    /// [`Error::SizeMismatch`] unless `buffer` has the global's size.
    pub fn copy_to(&self, buffer: &mut [u8]) -> Result<()> {
        if buffer.len() as u64 != self.size {
            return Err(Error::SizeMismatch {
                global: self.size,
                buffer: buffer.len(),
            });
        }
        match self.initial_bytes() {
            Some(bytes) => buffer.copy_from_slice(bytes),
            None => buffer.fill(0),
        }
        Ok(())
    }
}
