//! The bindings against the library and headers of the release under test.

mod api_table;
mod generated;

use std::ptr;

use generated::INVENTORY;
use hsa_sys::*;

fn slots() -> Vec<String> {
    let mut names = Vec::new();
    // SAFETY: no address is given.
    unsafe {
        HsaEntryPoints::from_resolver(|name| {
            names.push(name.to_str().unwrap().to_owned());
            ptr::null_mut()
        })
    };
    names
}

#[test]
fn the_table_has_every_function_of_every_release() {
    assert_eq!(slots().len(), 260);
}

#[test]
fn the_filled_slots_are_the_exported_functions() {
    let table = HsaEntryPoints::load().unwrap();
    let filled = INVENTORY.check_exports(table.path().unwrap(), "hsa_", &slots(), &table.missing());
    assert!(filled >= 224, "{filled}");
}

#[test]
fn constants_match_the_headers() {
    let checked = INVENTORY.check_constants();
    assert!(checked >= 450, "{checked}");
}

#[test]
fn layouts_match_the_headers() {
    let checked = INVENTORY.check_layouts();
    assert!(checked >= 130, "{checked}");
}

#[test]
fn the_runtime_fills_the_loader_extension_table() {
    let hsa = HsaEntryPoints::load().unwrap();
    let mut loader = hsa_ven_amd_loader_1_03_pfn_t::default();
    // SAFETY: the runtime is initialised before the query, which writes at most the size given.
    let status = unsafe {
        assert_eq!(hsa.hsa_init.unwrap()(), HSA_STATUS_SUCCESS);
        hsa.hsa_system_get_major_extension_table.unwrap()(
            HSA_EXTENSION_AMD_LOADER.0 as u16,
            1,
            size_of_val(&loader),
            (&raw mut loader).cast(),
        )
    };
    assert_eq!((status, size_of_val(&loader)), (HSA_STATUS_SUCCESS, 56));
    assert!(loader.hsa_ven_amd_loader_query_host_address.is_some());
    assert!(loader.hsa_ven_amd_loader_iterate_executables.is_some());
}

#[test]
fn a_global_load_gives_the_same_table() {
    let table = HsaEntryPoints::load_global().unwrap();
    assert!(ptr::eq(table, HsaEntryPoints::load().unwrap()));
}
