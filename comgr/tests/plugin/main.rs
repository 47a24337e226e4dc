//! Builds from a shared library. This program does not link `comgr`, so it has no hook of its own.
#![cfg(target_os = "linux")]

use std::fs;
use std::mem::ManuallyDrop;
use std::path::Path;

#[test]
fn a_library_is_its_own_worker_until_it_is_removed() {
    let built = Path::new(env!("OUT_DIR")).join("../../../examples/libplugin_library.so");
    let root = tempfile::tempdir().unwrap();
    for name in ["plain/a.so", "é: folder/lib/a.so", "plain/a b.so"] {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::copy(&built, &path).unwrap();
        // SAFETY: the library is ours, has this function, and is never unloaded.
        let build = unsafe {
            let library = ManuallyDrop::new(libloading::Library::new(&path).unwrap());
            *library.get::<extern "C" fn(bool) -> i32>("build").unwrap()
        };
        assert_eq!(
            [build(false), build(true), build(false)],
            [0, 1, 0],
            "{name}"
        );
        fs::remove_file(&path).unwrap();
        assert_eq!(build(true), 2, "{name}");
    }
}
