use crate::{BUNDLE, Folder, OBJECT, bundled};

#[test]
fn repeated_targets_get_names_of_their_own() {
    let folder = Folder::new().with("in/lib.so", BUNDLE.repeat(2));
    let listed = folder.succeed("extract in/lib.so -o new/out");
    assert_eq!(
        (listed.lines().count(), folder.list("new/out").len()),
        (6, 6)
    );
    assert_eq!(folder.read("new/out/lib.so-003-gfx1030.hsaco"), *OBJECT);

    folder.succeed("extract in/lib.so --target gfx90a:xnack- -o some");
    assert_eq!(
        folder.list("some"),
        [
            "lib.so-002-gfx90a_xnack-.hsaco",
            "lib.so-005-gfx90a_xnack-.hsaco"
        ]
    );
}

#[test]
fn the_ending_follows_the_content_and_a_long_name_is_cut() {
    let name = "é".repeat(125);
    let folder = Folder::new().with(&name, [bundled(b"BC\xc0\xde"), bundled(b"text")].concat());
    folder.succeed(&format!("extract {name} -o out"));
    let stem = &name[..128];
    assert_eq!(
        folder.list("out"),
        [
            format!("{stem}-000-gfx1030.bc"),
            format!("{stem}-001-gfx1030.bin")
        ]
    );
}

#[test]
fn an_entry_id_cannot_lead_out_of_the_folder() {
    let mut bundle = bundled(b"code");
    let at = bundle
        .windows(7)
        .position(|bytes| bytes == b"gfx1030")
        .unwrap();
    bundle[at..][..7].copy_from_slice(b"gfx/../");
    let folder = Folder::new().with("lib", bundle);
    folder.fail("extract lib -o out", 1, "none that can be read");
    assert_eq!(folder.list("."), ["lib", "tmp"]);
}

#[cfg(unix)]
#[test]
fn a_link_in_the_folder_is_not_followed() {
    let folder = Folder::new()
        .with("lib", &*OBJECT)
        .with("victim", "safe")
        .with("out/other", "");
    std::os::unix::fs::symlink("../victim", folder.path("out/lib-000-gfx1030.hsaco")).unwrap();
    folder.succeed("extract lib -o out");
    assert_eq!(folder.read("victim"), b"safe");
    assert_eq!(folder.read("out/lib-000-gfx1030.hsaco"), *OBJECT);
}
