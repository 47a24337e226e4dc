//! The API tables of `hsa_api_trace.h`, through which every exported function jumps.
//!
//! A table is as long as its release made it, and its slots have moved. So there is no structure for
//! one: a slot is found from the version at the table's start.

mod functions;
mod slots;

use std::ffi::c_void;
use std::mem::offset_of;

pub use functions::*;
use slots::Slot;

/// The start of each table. In `hsa_api_trace.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ApiTableVersion {
    /// Changes when slots are moved, or should.
    pub major_id: u32,
    /// The table's size in bytes.
    pub minor_id: u32,
    /// Changes when slots are added.
    pub step_id: u32,
    /// Unused.
    pub reserved: u32,
}

/// The root of the tables, which ROCr gives to a tool's `OnLoad`. In `hsa_api_trace.h` of ROCm 5.2.3
/// to 7.2.4.
///
/// An older release's is shorter, so make no reference to one.
#[repr(C)]
#[derive(Debug)]
pub struct HsaApiTable {
    /// Says how many of the other fields there are.
    pub version: ApiTableVersion,
    /// [`ApiTable::Core`].
    pub core_: *mut ApiTableVersion,
    /// [`ApiTable::AmdExt`].
    pub amd_ext_: *mut ApiTableVersion,
    /// [`ApiTable::FinalizerExt`].
    pub finalizer_ext_: *mut ApiTableVersion,
    /// [`ApiTable::ImageExt`].
    pub image_ext_: *mut ApiTableVersion,
    /// From 6.1 on, callbacks for scratch memory.
    pub tools_: *mut ApiTableVersion,
    /// From 6.2 on, [`ApiTable::PcSamplingExt`].
    pub pc_sampling_ext_: *mut ApiTableVersion,
}

/// One of the tables of functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ApiTable {
    /// The functions of `hsa.h`.
    #[doc(alias = "CoreApiTable")]
    Core,
    /// Those of `hsa_ext_amd.h`.
    #[doc(alias = "AmdExtTable")]
    AmdExt,
    /// Those of `hsa_ext_finalize.h`.
    #[doc(alias = "FinalizerExtTable")]
    FinalizerExt,
    /// Those of `hsa_ext_image.h`.
    #[doc(alias = "ImageExtTable")]
    ImageExt,
    /// Those of `hsa_ven_amd_pc_sampling.h`.
    #[doc(alias = "PcSamplingExtTable")]
    PcSamplingExt,
}

impl ApiTable {
    const ALL: [Self; 5] = [
        Self::Core,
        Self::AmdExt,
        Self::FinalizerExt,
        Self::ImageExt,
        Self::PcSamplingExt,
    ];

    /// The C names of the functions whose pointers follow `version`, in order. There are none for
    /// an unknown major version, and the newest release's last ones may be missing.
    pub fn slots(self, version: ApiTableVersion) -> Vec<&'static str> {
        self.layout(version).map(|slot| slot.0).collect()
    }

    fn layout(self, version: ApiTableVersion) -> impl Iterator<Item = &'static Slot> {
        let (all, newest_major) = match self {
            Self::Core => (slots::CORE, 2),
            Self::AmdExt => (slots::AMD_EXT, 2),
            Self::FinalizerExt => (slots::FINALIZER_EXT, 2),
            Self::ImageExt => (slots::IMAGE_EXT, 2),
            Self::PcSamplingExt => (slots::PC_SAMPLING_EXT, 1),
        };
        let is_known = (1..=newest_major).contains(&version.major_id);
        let is_absent = move |name: &str| {
            let mut insertions = slots::AMD_EXT_INSERTIONS.iter();
            insertions.any(|&(size, start)| version.minor_id < size && name.starts_with(start))
        };
        let bytes = (version.minor_id as usize).saturating_sub(size_of::<ApiTableVersion>());
        (all.iter()
            .filter(move |slot| is_known && !is_absent(slot.0)))
        .take(bytes / size_of::<*mut c_void>())
    }

    fn offset_in_root(self) -> usize {
        match self {
            Self::Core => offset_of!(HsaApiTable, core_),
            Self::AmdExt => offset_of!(HsaApiTable, amd_ext_),
            Self::FinalizerExt => offset_of!(HsaApiTable, finalizer_ext_),
            Self::ImageExt => offset_of!(HsaApiTable, image_ext_),
            Self::PcSamplingExt => offset_of!(HsaApiTable, pc_sampling_ext_),
        }
    }
}

impl HsaApiTable {
    /// Copies the functions that the tables hold now. A table of an unknown major version gives none.
    ///
    /// # Safety
    ///
    /// `root` is ROCr's, or laid out as its versions say, and no other thread writes the tables.
    pub unsafe fn functions(root: *const Self) -> ApiFunctions {
        let mut functions = ApiFunctions::none();
        // SAFETY: the caller vouches for the tables, where each slot has its function's type.
        unsafe {
            for (field, slot) in Self::fields(root) {
                *field(&mut functions) = slot.read();
            }
        }
        functions
    }

    /// Makes all later calls in the process go to `functions`. One that is `None`, or that has no
    /// slot in this release, is passed over.
    ///
    /// # Safety
    ///
    /// As for [`functions`](Self::functions), and no other thread calls ROCr, as in `OnLoad`. Each
    /// function must behave as the one that it replaces, on any thread and until ROCr stops.
    pub unsafe fn set_functions(root: *mut Self, mut functions: ApiFunctions) {
        // SAFETY: the caller vouches for the tables and the functions.
        unsafe {
            for (field, slot) in Self::fields(root) {
                let function = *field(&mut functions);
                if !function.is_null() && function != slot.read() {
                    slot.write(function);
                }
            }
        }
    }

    unsafe fn fields(root: *const Self) -> Vec<(slots::Field, *mut *mut c_void)> {
        let mut fields = Vec::new();
        // SAFETY: our callers vouch for the versions, and nothing is read beyond their sizes.
        unsafe {
            let version = (*root).version;
            let offsets = ApiTable::ALL.map(|table| (table, table.offset_in_root()));
            for (table, offset) in offsets {
                if !(1..=3).contains(&version.major_id) || offset >= version.minor_id as usize {
                    continue;
                }
                let start = root.byte_add(offset).cast::<*mut ApiTableVersion>().read();
                if start.is_null() {
                    continue;
                }
                let first = start.add(1).cast::<*mut c_void>();
                let layout = table.layout(start.read()).enumerate();
                fields.extend(layout.filter_map(|(at, slot)| Some((slot.1?, first.add(at)))));
            }
        }
        fields
    }
}
