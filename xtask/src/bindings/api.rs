//! What is generated for each library.

use kfd_sim_rocm::release::Versions;

#[derive(Debug)]
pub struct Api {
    pub package: &'static str,
    pub table: &'static str,
    /// The library's name in `rocm-loader`.
    pub component: &'static str,
    /// A function that every release exports.
    pub anchor: &'static str,
    /// The folder of the headers, where a release has one.
    pub folder: &'static str,
    /// Without `.h`, each after those that it includes.
    pub headers: &'static [&'static str],
    /// Whether it also covers the release on which only Comgr's low-level API is supported.
    pub reads_oldest_release: bool,
    /// The macro with the interface version, less `_MAJOR` and `_MINOR`.
    pub version_macro: &'static str,
    /// The ROCm version of a release's headers.
    pub rocm_version: fn(Versions) -> &'static str,
    /// How many functions the union has. A wrong filter would otherwise lose some silently.
    pub functions: usize,
    /// Patterns of the names that are left out.
    pub excluded: &'static [&'static str],
    /// Patterns of the functions that are declared but not exported.
    pub unexported: &'static [&'static str],
    /// Enums that major version 3 renumbered.
    pub renumbered: &'static [&'static str],
}

pub static COMGR: Api = Api {
    package: "comgr-sys",
    table: "ComgrEntryPoints",
    component: "COMGR",
    anchor: "amd_comgr_get_version",
    folder: "amd_comgr",
    headers: &["amd_comgr"],
    reads_oldest_release: true,
    version_macro: "AMD_COMGR_INTERFACE_VERSION",
    rocm_version: |versions| versions.comgr,
    functions: 66,
    excluded: &[],
    unexported: &[],
    renumbered: &["amd_comgr_action_kind_t", "amd_comgr_language_t"],
};

pub static HSA: Api = Api {
    package: "hsa-sys",
    table: "HsaEntryPoints",
    component: "HSA",
    anchor: "hsa_init",
    folder: "hsa",
    headers: &[
        "hsa",
        "hsa_ext_image",
        "hsa_ext_finalize",
        "hsa_ven_amd_pc_sampling",
        "hsa_ext_amd",
        "hsa_ven_amd_loader",
        "amd_hsa_queue",
        "amd_hsa_signal",
    ],
    reads_oldest_release: false,
    version_macro: "HSA_AMD_INTERFACE_VERSION",
    rocm_version: |versions| versions.rocr,
    functions: 260,
    excluded: &[
        // ROCr 7 reshapes these.
        "hsa_amd_aie_.*",
        // Bit fields, whose layout depends on the C compiler.
        "perf_sample_.*",
    ],
    // These are reached through the loader extension's table.
    unexported: &["hsa_ven_amd_loader_.*"],
    renumbered: &[],
};
