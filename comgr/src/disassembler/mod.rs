//! Machine code to text, an instruction at a time.

mod wave64;

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::marker::PhantomData;
use std::{fmt, iter, slice};

use amdgpu_code_object::TargetId;
use comgr_sys::amd_comgr_disassembly_info_t;

use crate::error::found;
use crate::exclusive::lock;
use crate::library::call;
use crate::text::c_string;
use crate::{Comgr, Error, Result, Status};

/// Every instruction's size is a multiple of this many bytes.
const WORD: usize = 4;

/// Decodes instructions for one processor.
///
/// Bytes that are not code can make LLVM [crash](crate#what-can-end-the-process). For code of
/// unknown origin, use [`Workers::disassemble`](crate::Workers::disassemble).
///
/// ```
/// let disassembler = comgr::Comgr::load()?.disassembler(&"gfx900".parse()?)?;
/// for instruction in disassembler.instructions(&[0x00, 0x00, 0x81, 0xbf], 0x1000) {
///     assert_eq!(instruction?.text(), "s_endpgm");
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "amd_comgr_disassembly_info_t")]
#[doc(alias = "amd_comgr_destroy_disassembly_info")]
#[derive(Debug)]
pub struct Disassembler {
    comgr: Comgr,
    raw: amd_comgr_disassembly_info_t,
    not_sync: PhantomData<Cell<()>>,
}

/// A decoded instruction, or a word that is not one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub(crate) address: u64,
    pub(crate) size: usize,
    pub(crate) text: String,
    pub(crate) branch_target: Option<u64>,
}

impl Instruction {
    /// Where it starts.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// Its length in bytes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Its assembly. Bytes that are no instruction are shown as a `.long` or `.byte` directive.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The address that it branches to, if the instruction encodes one.
    pub fn branch_target(&self) -> Option<u64> {
        self.branch_target
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl Comgr {
    /// Makes a disassembler for a processor of generation gfx8 or later.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidInput`] for gfx6 and gfx7, which LLVM cannot disassemble.
    /// - [`Error::UnknownTarget`] if this release does not know the processor.
    #[doc(alias = "amd_comgr_create_disassembly_info")]
    #[doc(alias = "amd_comgr_destroy_disassembly_info")]
    pub fn disassembler(self, target: &TargetId) -> Result<Disassembler> {
        // Features do not change the encoding, and 2.4 to 2.8 garble a list of two.
        let isa = format!("amdgcn-amd-amdhsa--{}", target.processor());
        check_disassembles(&isa)?;
        let (isa, mut raw) = (c_string(&isa)?, amd_comgr_disassembly_info_t::default());
        let _lock = lock();
        // SAFETY: `isa` is a C string, and the callbacks all take a `Decoding`, as `decode` gives.
        let created = unsafe {
            call!(
                self,
                amd_comgr_create_disassembly_info(
                    isa.as_ptr(),
                    Some(read_code),
                    Some(keep_text),
                    Some(keep_branch_target),
                    &mut raw,
                )
            )
        };
        created.map_err(|error| self.check_target(target).err().unwrap_or(error))?;
        Ok(Disassembler {
            comgr: self,
            raw,
            not_sync: PhantomData,
        })
    }
}

impl Disassembler {
    /// The C handle, valid while `self` is. Its callbacks take user data of a private type.
    pub fn as_raw(&self) -> amd_comgr_disassembly_info_t {
        self.raw
    }

    /// Decodes all of `code`, whose first byte is at `address`.
    ///
    /// A word that is not an instruction becomes a `.long` directive, and decoding goes on after
    /// it.
    ///
    /// # Errors
    ///
    /// An item is an error only for the [common errors](crate::Error#common-errors), and is then
    /// the last.
    #[doc(alias = "amd_comgr_disassemble_instruction")]
    pub fn instructions(
        &self,
        mut code: &[u8],
        mut address: u64,
    ) -> impl Iterator<Item = Result<Instruction>> {
        iter::from_fn(move || {
            let next = (!code.is_empty()).then(|| self.decode(code, address))?;
            let size = next.as_ref().map_or(code.len(), Instruction::size);
            code = &code[size..];
            address = address.wrapping_add(size as u64);
            Some(next)
        })
    }

    fn decode(&self, code: &[u8], address: u64) -> Result<Instruction> {
        let mut decoding = Decoding {
            code,
            text: String::new(),
            branch_target: None,
        };
        let (data, mut size) = ((&raw mut decoding).cast(), 0);
        let _lock = lock();
        // SAFETY: the handle is live, and the callbacks use `decoding` only until this returns.
        let decoded = unsafe {
            call!(
                self.comgr,
                amd_comgr_disassemble_instruction(self.raw, address, data, &mut size)
            )
        };
        let size = size as usize;
        if found(decoded, Status::ERROR)?.is_some() && (1..=code.len()).contains(&size) {
            return Ok(Instruction {
                address,
                size,
                text: decoding.text,
                branch_target: decoding.branch_target,
            });
        }
        let (size, text) = match code.first_chunk() {
            Some(&word) => (WORD, format!(".long {:#010x}", u32::from_le_bytes(word))),
            None => (1, format!(".byte {:#04x}", code[0])),
        };
        Ok(Instruction {
            address,
            size,
            text,
            branch_target: None,
        })
    }
}

impl Drop for Disassembler {
    fn drop(&mut self) {
        // SAFETY: we own the handle, and nothing else refers to it.
        let _ = unsafe { call!(self.comgr, amd_comgr_destroy_disassembly_info(self.raw)) };
    }
}

/// LLVM has no disassembler for gfx6 and gfx7, and ends the process when asked for one.
pub(crate) fn check_disassembles(isa_name: &str) -> Result<()> {
    if isa_name.contains("--gfx6") || isa_name.contains("--gfx7") {
        let message = format!("{isa_name} cannot be disassembled: LLVM decodes gfx8 and later");
        return Err(Error::invalid(message));
    }
    Ok(())
}

/// What the callbacks share while one instruction is decoded.
struct Decoding<'a> {
    code: &'a [u8],
    text: String,
    branch_target: Option<u64>,
}

/// Pads with zeros, since Comgr 3 crashes on a literal that is cut short.
unsafe extern "C" fn read_code(_: u64, to: *mut c_char, size: u64, data: *mut c_void) -> u64 {
    // SAFETY: Comgr passes `size` writable bytes, zeroed here before they become a slice, and
    // the `Decoding` that `decode` passed as user data.
    let (to, decoding) = unsafe {
        to.write_bytes(0, size as usize);
        let to = slice::from_raw_parts_mut(to.cast::<u8>(), size as usize);
        (to, &*data.cast::<Decoding<'_>>())
    };
    let count = to.len().min(decoding.code.len());
    to[..count].copy_from_slice(&decoding.code[..count]);
    size
}

unsafe extern "C" fn keep_text(text: *const c_char, data: *mut c_void) {
    // SAFETY: Comgr passes a C string, and the `Decoding` that `decode` passed as user data.
    let (text, decoding) = unsafe { (CStr::from_ptr(text), &mut *data.cast::<Decoding<'_>>()) };
    text.to_string_lossy().trim().clone_into(&mut decoding.text);
}

unsafe extern "C" fn keep_branch_target(address: u64, data: *mut c_void) {
    // SAFETY: Comgr passes the `Decoding` that `decode` passed as user data.
    unsafe { (*data.cast::<Decoding<'_>>()).branch_target = Some(address) };
}
