//! The bindings against the library and header of the release under test.

mod generated;

use std::ffi::c_void;
use std::path::Path;
use std::{env, ptr, thread};

use comgr_sys::ComgrEntryPoints;
use generated::INVENTORY;

fn slots() -> Vec<String> {
    let mut names = Vec::new();
    // SAFETY: no address is given.
    let table = unsafe {
        ComgrEntryPoints::from_resolver(|name| {
            names.push(name.to_str().unwrap().to_owned());
            ptr::null_mut()
        })
    };
    assert_eq!(table.missing(), names);
    names
}

#[test]
fn the_table_has_every_function_of_every_release() {
    assert_eq!(slots().len(), 66);
}

#[test]
fn the_filled_slots_are_the_exported_functions() {
    let table = ComgrEntryPoints::load().unwrap();
    let library = table.path().unwrap();
    let filled = INVENTORY.check_exports(library, "amd_comgr_", &slots(), &table.missing());
    assert!(filled >= 50, "{filled}");
}

#[test]
fn constants_match_the_header() {
    let checked = INVENTORY.check_constants();
    assert!(checked >= 45, "{checked}");
}

#[test]
fn layouts_match_the_header() {
    let checked = INVENTORY.check_layouts();
    assert!(checked >= 13, "{checked}");
}

#[test]
fn threads_share_one_table_for_the_named_file() {
    let threads = [(); 8].map(|()| thread::spawn(|| ComgrEntryPoints::load().unwrap()));
    for table in threads.map(|thread| thread.join().unwrap()) {
        assert!(ptr::eq(table, ComgrEntryPoints::loaded().unwrap()));
    }
    assert!(ComgrEntryPoints::is_available());

    let named = env::var_os("COMGR_LIBRARY").unwrap();
    let real = Path::new(&named).canonicalize().unwrap();
    assert_eq!(ComgrEntryPoints::load().unwrap().path(), Some(&*real));
    // SAFETY: this is the Comgr that is loaded already.
    let again = unsafe { ComgrEntryPoints::from_path(named) }.unwrap();
    assert_eq!(again.path(), Some(&*real));
}

#[test]
fn a_function_is_reached_by_its_name() {
    let table = ComgrEntryPoints::load().unwrap();
    let address = table.symbol(c"amd_comgr_get_version").unwrap().as_ptr();
    assert_eq!(address, table.amd_comgr_get_version.unwrap() as *mut c_void);
    assert_eq!(table.symbol(c"amd_comgr_no_such_function"), None);
}

#[test]
fn a_resolver_fills_only_the_slot_that_it_answers() {
    unsafe extern "C" fn get_version(major: *mut usize, _: *mut usize) {
        // SAFETY: the caller below passes a valid pointer.
        unsafe { *major = 9 };
    }
    // SAFETY: the one address is a function with its slot's signature.
    let table = unsafe {
        ComgrEntryPoints::from_resolver(|name| match name.to_bytes() {
            b"amd_comgr_get_version" => get_version as *mut c_void,
            _ => ptr::null_mut(),
        })
    };
    let (mut major, mut minor) = (0, 0);
    // SAFETY: both pointers are valid for a write.
    unsafe { table.amd_comgr_get_version.unwrap()(&mut major, &mut minor) };
    assert_eq!((major, table.missing().len(), table.path()), (9, 65, None));
}
