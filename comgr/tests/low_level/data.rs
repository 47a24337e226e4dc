#[cfg(unix)]
use std::io::Write;

use super::*;

#[test]
fn loading_twice_gives_one_library() {
    assert!(Comgr::is_available());
    let other = std::thread::spawn(comgr).join().unwrap();
    assert!(std::ptr::eq(other.as_raw(), comgr().as_raw()));
    let name = comgr().status_name(comgr::Status::INVALID_ARGUMENT);
    assert_eq!(name.unwrap(), "INVALID_ARGUMENT");
    let unknown = comgr::Status::from_raw(comgr::sys::amd_comgr_status_t(9));
    assert!(comgr().status_name(unknown).is_err() && unknown.code() == 9);
}

#[test]
fn bytes_name_and_kind_come_back() {
    let data = comgr()
        .named_data(DataKind::Bytes, "-é x", b"a\0b")
        .unwrap();
    assert_eq!(data.to_vec().unwrap(), b"a\0b");
    assert_eq!(data.name().unwrap(), "-é x");
    assert_eq!(data.kind().unwrap(), DataKind::Bytes);
}

#[test]
fn empty_and_unnamed_data_can_be_asked_anything() {
    let data = comgr().data(DataKind::Executable, b"").unwrap();
    assert_eq!(data.to_vec().unwrap(), b"");
    assert!(data.name().unwrap().ends_with(".so"));
    assert!(matches!(
        data.metadata(),
        Err(BindingError::InvalidInput(_))
    ));
    assert!(matches!(
        data.isa_name(),
        Err(BindingError::InvalidInput(_))
    ));
    assert!(matches!(
        data.symbol("a"),
        Err(BindingError::InvalidInput(_))
    ));
}

#[test]
fn a_name_cannot_leave_the_temporary_folder() {
    let long = "x".repeat(300);
    for name in [
        "../x",
        "a/../../x",
        "/x",
        "",
        ".",
        "a//b",
        "..\\x",
        "a\0",
        &long,
    ] {
        let made = comgr().named_data(DataKind::Include, name, "x");
        assert!(
            matches!(made, Err(BindingError::InvalidInput(_))),
            "{name:?}"
        );
    }
    assert!(comgr().named_data(DataKind::Include, "a/b.h", "x").is_ok());
    assert!(comgr().named_data(DataKind::Source, "a/b.cl", "x").is_err());
}

#[test]
fn a_set_and_its_members_keep_each_other_valid() {
    let mut set = set_of(&comgr().data(DataKind::Source, "kept").unwrap());
    let member = set.get(DataKind::Source, 0).unwrap();
    set.add(&member).unwrap();
    assert_eq!(set.count(DataKind::Source).unwrap(), 1);
    assert!(set.get(DataKind::Source, 1).is_err());

    set.remove(DataKind::Source).unwrap();
    assert_eq!(set.iter(DataKind::Source).unwrap().len(), 0);
    drop(set);
    assert_eq!(member.to_vec().unwrap(), b"kept");
}

#[cfg(unix)]
#[test]
fn a_range_of_a_file_is_checked_and_outlives_the_file() {
    let bytes: Vec<u8> = (0..1 << 20).map(|n: u32| (n % 251) as u8).collect();
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(&bytes).unwrap();
    let read = |range| comgr().data_from_file(DataKind::Bytes, &file, range);

    assert!(matches!(
        read(8..2 << 20),
        Err(BindingError::InvalidInput(_))
    ));
    let data = read(5..900_000).unwrap();
    assert!(read(7..7).unwrap().is_empty().unwrap());
    // SAFETY: the objects are dropped before the file changes.
    let map = |range| unsafe { comgr().map_data(DataKind::Bytes, &file, range) };
    assert!(map(8..2 << 20).is_err() && map(7..7).unwrap().is_empty().unwrap());
    match map(5..900_000) {
        Err(BindingError::MissingFunction(_)) => assert!(
            comgr()
                .as_raw()
                .amd_comgr_set_data_from_file_slice
                .is_none()
        ),
        mapped => assert!(mapped.unwrap().to_vec().unwrap() == bytes[5..900_000]),
    }
    file.set_len(0).unwrap();
    assert_eq!(data.to_vec().unwrap(), bytes[5..900_000]);
}

#[cfg(unix)]
#[test]
fn a_file_that_shrinks_during_the_call_is_an_error() {
    const SIZE: u64 = 4 << 20;
    let file = tempfile::tempfile().unwrap();
    let read = || comgr().data_from_file(DataKind::Bytes, &file, 0..SIZE);
    std::thread::scope(|scope| {
        let resizing = scope.spawn(|| {
            for length in [SIZE, 0].repeat(100) {
                file.set_len(length).unwrap();
                std::thread::sleep(std::time::Duration::from_micros(300));
            }
        });
        while !resizing.is_finished() {
            match read() {
                Ok(data) => assert_eq!(data.len().unwrap() as u64, SIZE),
                Err(error) => assert!(matches!(
                    error,
                    BindingError::Io { .. } | BindingError::InvalidInput(_)
                )),
            }
        }
    });
}
