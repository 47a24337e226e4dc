//! Finding bytes within a bundle or an executable.

use std::ops::Range;

use comgr_sys::amd_comgr_code_object_info_t;

use super::data::Data;
#[cfg(doc)]
use super::error::BindingError;
use super::error::{ArgumentError, Result, found};
use super::library::call;
use super::status::Status;
use super::text::c_string;

/// Where a virtual address of an executable lies in its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileLocation {
    offset: u64,
    remaining: u64,
    is_zero_filled: bool,
}

impl FileLocation {
    /// The offset in the file. It means nothing for a zero-filled address.
    pub fn offset(self) -> u64 {
        self.offset
    }

    /// How many bytes of the loaded segment follow, any zero-filled ones at its end included.
    /// It is 0 for a zero-filled address.
    pub fn remaining(self) -> u64 {
        self.remaining
    }

    /// Whether the loader fills the address with zeros, so that the file has no bytes for it.
    pub fn is_zero_filled(self) -> bool {
        self.is_zero_filled
    }
}

impl Data {
    /// Finds the code object for an ISA in an uncompressed bundle or an executable, and gives the
    /// range of its bytes.
    ///
    /// Releases after ROCm 7.2 skip code objects of version 2 and 3, which
    /// [`Container`](crate::code_object::Container) still finds.
    ///
    /// # Errors
    ///
    /// - [`BindingError::InvalidInput`] if the object is empty, or the bundle's entry ends past its bytes.
    /// - [`BindingError::Call`] if Comgr cannot read the object, as with a compressed bundle.
    /// - [`BindingError::MissingFunction`] before Comgr 2.3.
    #[doc(alias = "amd_comgr_lookup_code_object")]
    #[doc(alias = "amd_comgr_code_object_info_t")]
    pub fn find_code_object(&self, isa_name: &str) -> Result<Option<Range<usize>>> {
        let (comgr, data, isa) = (self.comgr(), self.raw_to_parse()?, c_string(isa_name)?);
        // Each call has one query, because some releases drop matches from a batch.
        let mut query = amd_comgr_code_object_info_t {
            isa: isa.as_ptr(),
            size: 0,
            offset: 0,
        };
        // SAFETY: the object is live and has bytes, and `query` is a list of one.
        unsafe { call!(comgr, amd_comgr_lookup_code_object(data, &mut query, 1)) }?;
        if query.size == 0 {
            return Ok(None);
        }
        // Comgr repeats what the bundle says without checking it.
        let (start, length) = (query.offset as usize, self.len()?);
        match start.checked_add(query.size) {
            Some(end) if end <= length => Ok(Some(start..end)),
            _ => Err(ArgumentError::TruncatedBundle {
                isa_name: isa_name.into(),
                length,
            }
            .into()),
        }
    }

    /// Finds where a virtual address of an executable lies in its file. `None` means that no
    /// segment has the address.
    ///
    /// # Errors
    ///
    /// - [`BindingError::InvalidInput`] if the object is not an AMD GPU code object.
    /// - [`BindingError::MissingFunction`] before Comgr 2.7.
    #[doc(alias = "amd_comgr_map_elf_virtual_address_to_code_object_offset")]
    pub fn locate_address(&self, address: u64) -> Result<Option<FileLocation>> {
        let (comgr, data) = (self.comgr(), self.raw_of_its_format()?);
        let (mut offset, mut remaining, mut is_zero_filled) = (0, 0, false);
        // SAFETY: the object is live and has bytes, and the three outputs are writable.
        let mapped = unsafe {
            call!(
                comgr,
                amd_comgr_map_elf_virtual_address_to_code_object_offset(
                    data,
                    address,
                    &mut offset,
                    &mut remaining,
                    &mut is_zero_filled,
                )
            )
        };
        let location = mapped.map(|()| FileLocation {
            offset,
            // Comgr's subtraction wraps for zero-filled addresses.
            remaining: if is_zero_filled { 0 } else { remaining },
            is_zero_filled,
        });
        found(location, Status::INVALID_ARGUMENT)
    }
}
