//! Machine code to text, an instruction at a time.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::marker::PhantomData;
use std::{iter, slice};

use amdgpu_code_object::TargetId;
use comgr_sys::amd_comgr_disassembly_info_t;

#[cfg(doc)]
use super::error::BindingError;
use super::error::{ArgumentError, Result, found};
use super::exclusive::lock;
use super::handle::handle;
use super::instruction::Instruction;
use super::library::{Comgr, call};
use super::respell;
use super::status::Status;
use super::text::c_string;

/// Every instruction's size is a multiple of this many bytes.
const WORD: usize = 4;

/// Decodes instructions for one processor.
///
/// It also reads code from an LLVM that fills unused fields differently than Comgr's, or that uses
/// register halves where Comgr's does not. An upper half then shows as `.h` or in `op_sel`.
///
/// Bytes that are not code can make LLVM [crash](crate#what-can-end-the-process).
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
    /// The processor's, or 0 if that is not known.
    generation: u32,
    not_sync: PhantomData<Cell<()>>,
}

impl Comgr {
    /// Makes a disassembler for a processor of generation gfx8 or later.
    ///
    /// # Errors
    ///
    /// - [`BindingError::InvalidInput`] for gfx6 and gfx7, which LLVM cannot disassemble.
    /// - [`BindingError::UnknownTarget`] if this release does not know the processor.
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
        // SAFETY: the handle is new, and has our callbacks.
        let mut disassembler = unsafe { Disassembler::from_raw(self, raw) };
        disassembler.generation = target.generation().unwrap_or(0);
        Ok(disassembler)
    }
}

handle!(Disassembler, amd_comgr_disassembly_info_t);

impl Disassembler {
    /// Takes over a handle, and destroys it when dropped.
    ///
    /// The handle does not tell its processor, so the result decodes only what Comgr itself does.
    ///
    /// # Safety
    ///
    /// `raw` must be live, and come from [`into_raw`](Self::into_raw) on `comgr`: a handle keeps the
    /// callbacks that it was made with. Nothing else may use it afterwards.
    pub unsafe fn from_raw(comgr: Comgr, raw: amd_comgr_disassembly_info_t) -> Self {
        Self {
            comgr,
            raw,
            generation: 0,
            not_sync: PhantomData,
        }
    }

    /// Decodes all of `code`, whose first byte is at `address`.
    ///
    /// A word that is not an instruction becomes a `.long` directive, and decoding goes on after
    /// it, perhaps in the middle of an instruction: see [`Instruction::is_decoded`].
    ///
    /// # Errors
    ///
    /// An item is an error only for the [common errors](crate::BindingError#common-errors), and is then
    /// the last.
    #[doc(alias = "amd_comgr_disassemble_instruction")]
    pub fn instructions(
        &self,
        mut code: &[u8],
        mut address: u64,
    ) -> impl Iterator<Item = Result<Instruction>> {
        iter::from_fn(move || {
            let as_written = |code: &[u8]| self.decode(code, address);
            let next =
                (!code.is_empty()).then(|| respell::decode(self.generation, code, as_written))?;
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
            return Ok(Instruction::new(
                address,
                size,
                decoding.text,
                decoding.branch_target,
            ));
        }
        let (size, text) = match code.first_chunk() {
            Some(&word) => (WORD, format!(".long {:#010x}", u32::from_le_bytes(word))),
            None => (1, format!(".byte {:#04x}", code[0])),
        };
        Ok(Instruction::new(address, size, text, None))
    }
}

impl Drop for Disassembler {
    fn drop(&mut self) {
        // SAFETY: we own the handle, and nothing else refers to it.
        let _ = unsafe { call!(self.comgr, amd_comgr_destroy_disassembly_info(self.raw)) };
    }
}

/// LLVM has no disassembler for gfx6 and gfx7, and ends the process when asked for one.
pub(super) fn check_disassembles(isa_name: &str) -> Result<()> {
    // Comgr 1 appends features with a plus sign.
    let plain = isa_name.split(['+', ':']).next().unwrap_or_default();
    let generation = plain.parse().ok().as_ref().and_then(TargetId::generation);
    if generation.is_some_and(|number| number < 8) {
        return Err(ArgumentError::NoDisassembler {
            isa_name: isa_name.into(),
        }
        .into());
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
