//! The real table with a slot replaced, to force what no real release does.

use comgr::Status;
use comgr::sys::{self, ComgrEntryPoints};

use super::*;

fn altered(alter: impl FnOnce(&mut ComgrEntryPoints)) -> Result<Comgr> {
    let mut table = comgr().as_raw().clone();
    alter(&mut table);
    // SAFETY: each replacement below keeps its function's contract.
    unsafe { Comgr::from_raw(table) }
}

#[test]
fn an_unknown_major_version_is_refused() {
    unsafe extern "C" fn version_4(major: *mut usize, minor: *mut usize) {
        // SAFETY: the caller passes two writable integers.
        unsafe { (*major, *minor) = (4, 1) };
    }
    let error = altered(|table| table.amd_comgr_get_version = Some(version_4)).unwrap_err();
    assert!(
        matches!(error, BindingError::UnknownVersion(version) if version == Version::new(4, 1))
    );
}

#[test]
fn an_error_names_the_function() {
    extern "C" fn no_memory(_: *mut sys::amd_comgr_data_set_t) -> sys::amd_comgr_status_t {
        sys::AMD_COMGR_STATUS_ERROR_OUT_OF_RESOURCES
    }
    let comgr = altered(|table| table.amd_comgr_create_data_set = Some(no_memory)).unwrap();
    let error = comgr.data_set().unwrap_err();
    assert!(matches!(
        error,
        BindingError::Call {
            status: Status::OUT_OF_RESOURCES,
            ..
        }
    ));
    assert_eq!(
        error.to_string(),
        "amd_comgr_create_data_set failed: out of resources"
    );
    assert_eq!(format!("{error:?}"), error.to_string());
}

#[test]
fn handles_of_two_libraries_do_not_mix() {
    let theirs = altered(|_| ()).unwrap().data(DataKind::Bytes, "x").unwrap();
    let added = comgr().data_set().unwrap().add(&theirs);
    assert!(matches!(
        added,
        Err(BindingError::InvalidInput(ArgumentError::OtherLibrary))
    ));
}

#[test]
fn what_may_cross_threads_does() {
    fn shared<T: Send + Sync + 'static>() {}
    fn moved<T: Send>() {}
    shared::<(Comgr, BindingError)>();
    #[cfg(feature = "build")]
    shared::<(
        comgr::Error,
        comgr::Build,
        comgr::Built,
        comgr::Workers,
        comgr::Cache,
    )>();
    moved::<(ActionInfo, comgr::Disassembler)>();
    let info = info();
    let isa = std::thread::spawn(move || info.isa_name()).join().unwrap();
    assert_eq!(isa.unwrap().unwrap(), ISA);
}
