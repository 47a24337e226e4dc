//! What a data object can hold.

use comgr_sys::amd_comgr_data_kind_t;

macro_rules! data_kinds {
    ($($(#[$doc:meta])* $kind:ident = $raw:ident, $ending:literal;)*) => {
        /// What a data object holds.
        #[doc(alias = "amd_comgr_data_kind_t")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum DataKind {
            $($(#[$doc])* $kind,)*
        }

        impl DataKind {
            pub(super) const ALL: &[Self] = &[$(Self::$kind),*];

            /// The C value.
            pub fn as_raw(self) -> amd_comgr_data_kind_t {
                match self {
                    $(Self::$kind => comgr_sys::$raw,)*
                }
            }

            /// The file ending, by which Clang recognises bitcode and objects.
            pub fn ending(self) -> &'static str {
                match self {
                    $(Self::$kind => $ending,)*
                }
            }
        }
    };
}

data_kinds! {
    /// Source text, assembly included.
    #[doc(alias = "AMD_COMGR_DATA_KIND_SOURCE")]
    Source = AMD_COMGR_DATA_KIND_SOURCE, "s";
    /// A header, which sources include by its name.
    #[doc(alias = "AMD_COMGR_DATA_KIND_INCLUDE")]
    Include = AMD_COMGR_DATA_KIND_INCLUDE, "h";
    /// A precompiled header.
    #[doc(alias = "AMD_COMGR_DATA_KIND_PRECOMPILED_HEADER")]
    PrecompiledHeader = AMD_COMGR_DATA_KIND_PRECOMPILED_HEADER, "pch";
    /// A diagnostic. No known release produces one.
    #[doc(alias = "AMD_COMGR_DATA_KIND_DIAGNOSTIC")]
    Diagnostic = AMD_COMGR_DATA_KIND_DIAGNOSTIC, "txt";
    /// An action's log.
    #[doc(alias = "AMD_COMGR_DATA_KIND_LOG")]
    Log = AMD_COMGR_DATA_KIND_LOG, "log";
    /// LLVM bitcode or IR text.
    #[doc(alias = "AMD_COMGR_DATA_KIND_BC")]
    Bitcode = AMD_COMGR_DATA_KIND_BC, "bc";
    /// A relocatable code object.
    #[doc(alias = "AMD_COMGR_DATA_KIND_RELOCATABLE")]
    Relocatable = AMD_COMGR_DATA_KIND_RELOCATABLE, "o";
    /// An executable code object.
    #[doc(alias = "AMD_COMGR_DATA_KIND_EXECUTABLE")]
    Executable = AMD_COMGR_DATA_KIND_EXECUTABLE, "so";
    /// Any bytes.
    #[doc(alias = "AMD_COMGR_DATA_KIND_BYTES")]
    Bytes = AMD_COMGR_DATA_KIND_BYTES, "bin";
    /// An offload bundle of executables, to look code objects up in.
    #[doc(alias = "AMD_COMGR_DATA_KIND_FATBIN")]
    FatBinary = AMD_COMGR_DATA_KIND_FATBIN, "fatbin";
    /// An archive.
    #[doc(alias = "AMD_COMGR_DATA_KIND_AR")]
    Archive = AMD_COMGR_DATA_KIND_AR, "a";
    /// An offload bundle of bitcode.
    #[doc(alias = "AMD_COMGR_DATA_KIND_BC_BUNDLE")]
    BitcodeBundle = AMD_COMGR_DATA_KIND_BC_BUNDLE, "bc";
    /// An archive of offload bundles.
    #[doc(alias = "AMD_COMGR_DATA_KIND_AR_BUNDLE")]
    ArchiveBundle = AMD_COMGR_DATA_KIND_AR_BUNDLE, "a";
    /// An offload bundle of code objects, to unbundle.
    #[doc(alias = "AMD_COMGR_DATA_KIND_OBJ_BUNDLE")]
    ObjectBundle = AMD_COMGR_DATA_KIND_OBJ_BUNDLE, "o";
    /// A SPIR-V module.
    #[doc(alias = "AMD_COMGR_DATA_KIND_SPIRV")]
    Spirv = AMD_COMGR_DATA_KIND_SPIRV, "spv";
}
